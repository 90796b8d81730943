//! Reads and writes an op's attributes by their kind, as the op tables list them.

use super::wire::malformed;
use super::{Message, Proto, Writer};
use crate::hlo::Result;
use crate::ir::Dims;
use crate::ir::op::*;

const CHANNEL_ID: u32 = 26;
const CONSTRAIN_LAYOUT: u32 = 56;

messages! {
    (i64, i64) { 1: 0 as int, 2: 1 as int, }
    SliceDimension { 1: start as int, 2: limit as int, 3: stride as int, }
    PaddingDimension { 1: low as int, 2: high as int, 3: interior as int, }
    OutputAlias { 1: output_index as ints, 2: operand as int, 3: operand_index as ints, }
    WindowDimension {
        1: size as int,
        2: stride as int,
        3: padding_low as int,
        4: padding_high as int,
        5: window_dilation as int,
        6: base_dilation as int,
        7: reversed as flag,
    }
}

impl Proto for Option<Box<ResultAccuracy>> {
    fn decode(message: &Message) -> Result<Self> {
        if !message.has(2) {
            return Ok(message.flag(1)?.then(|| ResultAccuracy::Highest.into()));
        }
        let tolerance = message.message(2)?;
        let (atol, rtol) = (u64::from_le_bytes(tolerance.fixed(1)?), u64::from_le_bytes(tolerance.fixed(2)?));
        Ok(Some(ResultAccuracy::Tolerance { atol, rtol, ulps: tolerance.int(3)? }.into()))
    }

    fn encode(&self, writer: &mut Writer) {
        match self.as_deref() {
            Some(ResultAccuracy::Tolerance { atol, rtol, ulps }) => writer.message(2, |tolerance| {
                tolerance.fixed(1, atol.to_le_bytes()).fixed(2, rtol.to_le_bytes()).int(3, *ulps);
            }),
            mode => writer.int(1, mode.is_some()),
        };
    }
}

/// Fills in each attribute that has a field number.
pub(super) fn decode_record(message: &Message, record: &mut dyn Record) -> Result<()> {
    let mut result = Ok(());
    record.fields_mut(&mut |spelling, field| {
        if result.is_ok() {
            result = decode_field(message, spelling, field);
        }
    });
    result
}

fn decode_field(message: &Message, spelling: Spelling, field: FieldMut) -> Result<()> {
    let number = spelling.proto;
    match field {
        FieldMut::Record(record) if number == 0 => decode_record(message, record)?,
        _ if number == 0 => {}
        FieldMut::Record(record) => decode_record(&message.message(number)?, record)?,
        FieldMut::OptionalRecord(record) if !message.bytes(number)?.is_empty() => {
            decode_record(&message.message(number)?, record.insert())?;
        }
        FieldMut::ConvolutionDims(place) if message.has(number) => {
            decode_record(&message.message(number)?, &mut **place.get_or_insert_default())?;
        }
        FieldMut::OptionalRecord(_) | FieldMut::ConvolutionDims(_) => {}
        FieldMut::Keyword(keyword) => decode_keyword(message, spelling, keyword)?,
        FieldMut::Bool(place) => *place = message.flag(number)?,
        // Only counts of groups may be left out of the text, and here they are absent or zero for one group.
        FieldMut::Int(place) if !spelling.shown => *place = message.int(number)?.max(1),
        FieldMut::Int(place) => *place = message.int(number)?,
        FieldMut::OptionalInt(place) => {
            *place = message.optional_int(number)?.filter(|&it| it > 0 || number != CHANNEL_ID)
        }
        FieldMut::Ints(place) => *place = message.ints(number)?,
        FieldMut::Dimension(place) => match message.ints::<Dims>(number)?[..] {
            [dimension] => *place = Dimension(dimension),
            _ => return Err(malformed("the op must name exactly one dimension")),
        },
        FieldMut::Float(place) => *place = Float32(u32::from_le_bytes(message.fixed(number)?)),
        FieldMut::Bytes(place) => *place = message.bytes(number)?.into(),
        FieldMut::Shape(place) => **place = message.get(number)?,
        FieldMut::Shapes(place) => {
            *place = message.flag(CONSTRAIN_LAYOUT)?.then(|| message.list(number)).transpose()?
        }
        FieldMut::OptionalLiteral(place) => *place = message.optional(number)?,
        FieldMut::Slice(place) => *place = message.list(number)?,
        FieldMut::Padding(place) => *place = message.message(number)?.list(1)?,
        FieldMut::Window(place) => *place = message.message(number)?.list(1)?,
        FieldMut::Precisions(place) => *place = decode_precisions(message.ints(number)?)?,
        FieldMut::Accuracy(place) => *place = message.get(number)?,
        FieldMut::ReplicaGroups(place) => *place = ReplicaGroups::decode(message)?,
        FieldMut::Ratio(place) => *place = (message.int(number)?, message.int(number + 1)?),
        FieldMut::Pairs(place) => *place = message.list(number)?,
        FieldMut::Aliases(place) => *place = message.list(number)?,
        // These take the shapes of the instruction and its operands to read.
        FieldMut::Literal(_) | FieldMut::IntLists(_) => {}
    }
    Ok(())
}

fn decode_keyword(message: &Message, spelling: Spelling, keyword: &mut dyn Keyword) -> Result<()> {
    let mut choices = keyword.choices().iter();
    let choice = if keyword.choices()[0].1 < 0 {
        let word = message.str(spelling.proto)?;
        choices.position(|choice| choice.0 == word)
    } else {
        let number = message.int(spelling.proto)?;
        choices.position(|choice| i64::from(choice.1) == number)
    };
    keyword.choose(choice.ok_or_else(|| malformed(format_args!("`{}` has no value that is known", spelling.hlo)))?);
    Ok(())
}

fn decode_precisions(numbers: Dims) -> Result<Vec<Precision>> {
    let precision = |&number| usize::try_from(number).ok().and_then(|number| Precision::ALL.get(number).copied());
    let given = if numbers.iter().all(|&number| number == 0) { &[] } else { &numbers[..] };
    given.iter().map(precision).collect::<Option<_>>().ok_or_else(|| malformed("a precision is not known"))
}

/// Writes each attribute that has a field number.
pub(super) fn encode_record(record: &dyn Record, writer: &mut Writer) {
    record.fields(&mut |spelling, field| _ = encode_field(spelling.proto, field, writer));
}

fn encode_field<'a>(number: u32, field: Field, writer: &'a mut Writer) -> &'a mut Writer {
    let record = |writer: &'a mut Writer, record: Option<&dyn Record>| {
        record.into_iter().fold(writer, |writer, record| writer.message(number, |inner| encode_record(record, inner)))
    };
    match field {
        Field::Record(inline) if number == 0 => {
            encode_record(inline, writer);
            writer
        }
        _ if number == 0 => writer,
        Field::Record(inner) => record(writer, Some(inner)),
        Field::OptionalRecord(inner) => record(writer, inner.get()),
        Field::ConvolutionDims(dims) => record(writer, dims.as_deref().map(|dims| dims as _)),
        Field::Keyword(keyword) => match keyword.choices()[keyword.chosen()] {
            (word, ..0, _) => writer.bytes(number, word),
            (_, value, _) => writer.int(number, value),
        },
        Field::Bool(&value) => writer.int(number, value),
        // Some of these fields are lists or may be absent, so a zero counts.
        Field::Int(&value) | Field::OptionalInt(&Some(value)) | Field::Dimension(&Dimension(value)) => {
            writer.explicit_int(number, value)
        }
        Field::Ints(values) => writer.slice(number, values),
        Field::Float(value) => writer.fixed(number, value.0.to_le_bytes()),
        Field::Bytes(bytes) => writer.bytes(number, bytes),
        Field::Shape(shape) => writer.put(number, &**shape),
        Field::Shapes(shapes) => writer.int(CONSTRAIN_LAYOUT, shapes.is_some()).list(number, shapes.iter().flatten()),
        Field::OptionalLiteral(literal) => writer.list(number, literal),
        Field::Slice(slice) => writer.list(number, slice),
        Field::Padding(padding) => writer.message(number, |inner| _ = inner.list(1, padding)),
        Field::Window(window) if !window.is_empty() => writer.message(number, |inner| _ = inner.list(1, window)),
        Field::Precisions(precisions) => writer.ints(number, precisions.iter().map(|&precision| precision as i64)),
        Field::Accuracy(accuracy) if accuracy.is_some() => writer.put(number, accuracy),
        Field::ReplicaGroups(groups) => {
            groups.encode(writer);
            writer
        }
        Field::Ratio(&(kept, all)) => writer.int(number, kept).int(number + 1, all),
        Field::Pairs(pairs) => writer.list(number, pairs),
        Field::IntLists(lists) => writer.ints(number, lists.iter().flatten().copied()),
        Field::Aliases(aliases) => writer.list(number, aliases),
        Field::OptionalInt(None) | Field::Window(_) | Field::Accuracy(_) | Field::Literal(_) => writer,
    }
}
