//! Reads and writes an op's attributes by their kind, as the op tables list them.

use super::{Cursor, Output, Syntax};
use crate::hlo::Result;
use crate::ir::op::{Field, FieldMut, Precision, Record, Spelling};
use smallvec::SmallVec;

/// The attributes that the text has yet to give.
#[derive(Default)]
pub(super) struct Fields<'a>(SmallVec<[(&'static str, bool, FieldMut<'a>); 8]>);

impl<'a> Fields<'a> {
    /// Adds every attribute of a record that has a name in HLO text.
    pub fn add(&mut self, record: &'a mut dyn Record) {
        record.fields_mut(&mut |spelling, field| match field {
            FieldMut::Record(inner) => self.add(inner),
            _ if spelling.hlo.is_empty() => {}
            _ => self.0.push((spelling.hlo, spelling.required, field)),
        });
    }

    pub fn take(&mut self, name: &str) -> Option<FieldMut<'a>> {
        let place = self.0.iter().position(|(field, ..)| *field == name)?;
        Some(self.0.remove(place).2)
    }

    /// The names of the required attributes that are left.
    pub fn missing(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(|(_, required, _)| *required).map(|(name, ..)| *name)
    }
}

impl Cursor<'_> {
    pub fn field(&mut self, field: FieldMut) -> Result<()> {
        match field {
            FieldMut::Record(record) => self.record(record)?,
            FieldMut::OptionalRecord(record) => self.record(record.insert())?,
            FieldMut::Keyword(keyword) => self.keyword(keyword)?,
            FieldMut::Bool(place) => *place = self.read()?,
            FieldMut::Int(place) => *place = self.read()?,
            FieldMut::OptionalInt(place) => *place = Some(self.read()?),
            FieldMut::Ints(place) => *place = self.read()?,
            FieldMut::Dimension(place) => *place = self.read()?,
            FieldMut::Float(place) => *place = self.read()?,
            FieldMut::Bytes(place) => *place = self.string()?,
            FieldMut::Shape(place) => **place = self.read()?,
            FieldMut::Shapes(place) => *place = Some(self.read()?),
            FieldMut::Literal(place) => **place = self.shaped_literal()?,
            FieldMut::OptionalLiteral(place) => *place = Some(self.shaped_literal()?),
            FieldMut::Slice(place) => *place = self.read()?,
            FieldMut::Padding(place) => *place = self.read()?,
            FieldMut::Window(place) => *place = self.read()?,
            FieldMut::ConvolutionDims(place) => *place = Some(Box::new(self.read()?)),
            FieldMut::Precisions(place) => *place = self.read()?,
            FieldMut::Accuracy(place) => *place = self.read()?,
            FieldMut::ReplicaGroups(place) => *place = self.read()?,
            FieldMut::Ratio(place) => *place = self.pair(b'x')?,
            FieldMut::Pairs(place) => *place = self.read()?,
            FieldMut::IntLists(place) => *place = self.read()?,
            FieldMut::Aliases(place) => *place = self.read()?,
        }
        Ok(())
    }

    /// `{a=1 b=2x3}`
    fn record(&mut self, record: &mut dyn Record) -> Result<()> {
        let mut fields = Fields::default();
        fields.add(record);
        self.entries(|cursor, key| match fields.take(key.text).ok_or_else(|| key.unknown("this group"))? {
            FieldMut::Ints(place) => cursor.joined(b'x', i64::read).map(|values| *place = values),
            field => cursor.field(field),
        })
    }
}

/// Visits the attributes of a record that HLO text shows.
pub(super) fn shown_fields<'a>(record: &'a dyn Record, visit: &mut dyn FnMut(&'static str, Field<'a>)) {
    record.fields(&mut |spelling, field| match field {
        Field::Record(inner) => shown_fields(inner, visit),
        _ if is_shown(spelling, field) => visit(spelling.hlo, field),
        _ => {}
    });
}

fn is_shown(spelling: Spelling, field: Field) -> bool {
    let is_default = match field {
        Field::OptionalRecord(record) => record.get().is_none(),
        Field::Keyword(keyword) => keyword.chosen() == 0,
        Field::Bool(value) => !value,
        // The only numbers that may be left out are counts of groups.
        Field::Int(value) => *value == 1,
        Field::OptionalInt(value) => value.is_none(),
        Field::Ints(values) => values.is_empty(),
        Field::Bytes(bytes) => bytes.is_empty(),
        Field::Shapes(shapes) => shapes.is_none(),
        Field::OptionalLiteral(literal) => literal.is_none(),
        Field::Window(window) => window.is_empty(),
        Field::ConvolutionDims(dims) => dims.is_none(),
        Field::Precisions(precisions) => precisions.iter().all(|&precision| precision == Precision::Default),
        Field::Accuracy(accuracy) => accuracy.is_none(),
        Field::IntLists(lists) => lists.is_empty(),
        Field::Aliases(aliases) => aliases.is_empty(),
        _ => false,
    };
    !spelling.hlo.is_empty() && (spelling.shown || !is_default)
}

impl Output<'_> {
    pub fn field(&mut self, field: Field) -> &mut Self {
        match field {
            Field::Record(record) => self.record(record),
            Field::OptionalRecord(record) => self.join("", record.get(), Self::record),
            Field::Keyword(keyword) => self.keyword(keyword),
            Field::Bool(value) => self.put(value),
            Field::Int(value) => self.put(value),
            Field::OptionalInt(value) => self.join("", value, Self::put),
            Field::Ints(values) => self.put(values),
            Field::Dimension(dimension) => self.put(dimension),
            Field::Float(value) => self.put(value),
            Field::Bytes(bytes) => self.string(bytes),
            Field::Shape(shape) => self.put(&**shape),
            Field::Shapes(shapes) => self.join("", shapes, Self::put),
            Field::Literal(literal) => self.literal(literal, true, usize::MAX),
            Field::OptionalLiteral(literal) => self.join("", literal, |out, it| out.literal(it, true, usize::MAX)),
            Field::Slice(slice) => self.put(slice),
            Field::Padding(padding) => self.put(padding),
            Field::Window(window) => self.put(window),
            Field::ConvolutionDims(dims) => self.join("", dims.as_deref(), Self::put),
            Field::Precisions(precisions) => self.put(precisions),
            Field::Accuracy(accuracy) => self.put(accuracy),
            Field::ReplicaGroups(groups) => self.put(groups),
            Field::Ratio(&(kept, all)) => self.ints("x", &[kept, all]),
            Field::Pairs(pairs) => self.put(pairs),
            Field::IntLists(lists) => self.put(lists),
            Field::Aliases(aliases) => self.put(aliases),
        }
    }

    fn record(&mut self, record: &dyn Record) -> &mut Self {
        let mut fields = Vec::new();
        shown_fields(record, &mut |name, field| fields.push((name, field)));
        self.str("{");
        self.join(" ", fields, |out, (name, field)| match field {
            Field::Ints(values) => out.str(name).str("=").ints("x", values),
            _ => out.str(name).str("=").field(field),
        });
        self.str("}")
    }
}
