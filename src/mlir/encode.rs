//! Makes an op from an [`Op`], by walking its row of the op table.

use super::spelling::{self, CARRIED, WindowNames};
use super::{Codec, Dialect, algorithm, devices};
use crate::diagnostic::Diagnostic;
use crate::ir::op::*;
use crate::ir::{Dims, ElementType, Op, Shape};
use melior::ir::{Attribute, Location, Operation, Region, Type, Value};
use smallvec::SmallVec;
use std::borrow::Cow;

/// The parts of an op to make.
pub struct NewOp<'c, 'r> {
    /// What it does.
    pub op: &'r Op,
    /// An op that StableHLO lacks is made in MHLO.
    pub dialect: Dialect,
    /// As MLIR has them: see [`Codec::decode`].
    pub operands: &'r [Value<'c, 'r>],
    /// The type of each result.
    pub results: &'r [Type<'c>],
    /// Its bodies.
    pub regions: Vec<Region<'c>>,
    /// Where it came from.
    pub location: Location<'c>,
}

type Attributes<'c> = SmallVec<[(&'static str, Attribute<'c>); 8]>;
type Outcome<T = ()> = Result<T, Diagnostic>;

impl<'c> Codec<'c> {
    /// An op that is in no block yet.
    pub fn create(&self, new: NewOp<'c, '_>) -> Outcome<Operation<'c>> {
        self.create_with(new, &[])
    }

    /// The same with more attributes, such as a call's `callee`.
    pub fn create_with(&self, new: NewOp<'c, '_>, more: &[(&str, Attribute<'c>)]) -> Outcome<Operation<'c>> {
        // The name or attributes of these follow from more than the `Op`, or seldom recur.
        if !more.is_empty() || matches!(new.op, Op::Conditional | Op::AfterAll | Op::Scan { .. } | Op::Constant { .. })
        {
            return self.encode(new, more);
        }
        let models = &self.models[new.dialect as usize];
        if let Some(model) = models.borrow().get(new.op) {
            return Ok(self.operation_like(model, new));
        }
        let model = self.encode(NewOp { operands: &[], results: &[], regions: Vec::new(), ..new }, &[])?;
        let op = new.op.clone();
        let operation = self.operation_like(&model, new);
        models.borrow_mut().insert(op, model);
        Ok(operation)
    }

    fn encode(&self, new: NewOp<'c, '_>, more: &[(&str, Attribute<'c>)]) -> Outcome<Operation<'c>> {
        let name = self.name_for(&new)?;
        let mut writer = Writer::new(self, &name);
        writer.op(&new).map_err(|error| Diagnostic::new(format!("{}: {error}", new.op.name())))?;
        let mut attributes: SmallVec<[(&str, Attribute); 8]> = more.into();
        attributes.extend(
            writer
                .own
                .iter()
                .map(|&(name, value)| (name, value))
                .filter(|&(name, _)| more.iter().all(|it| it.0 != name)),
        );
        if !writer.carried.is_empty() {
            attributes.push((CARRIED, self.dictionary(&writer.carried)));
        }
        Ok(self.operation(&name, new.operands, new.results, &attributes, new.regions, new.location))
    }

    fn name_for(&self, new: &NewOp<'c, '_>) -> Outcome<Cow<'static, str>> {
        let is_predicate = |&value| self.array_of(value).is_ok_and(|array| array.element == ElementType::Pred);
        let name = match new.op {
            Op::Conditional if new.operands.first().is_some_and(is_predicate) => "stablehlo.if",
            Op::AfterAll if new.operands.is_empty() => "stablehlo.create_token",
            Op::Call { is_composite: true } => "stablehlo.composite",
            Op::AllToAll { dimensions, .. } if dimensions.is_empty() => "mhlo.all_to_all",
            Op::CustomCall { call } if call.schedule != CustomCallSchedule::None => "mhlo.custom_call",
            op => op.info().mlir,
        };
        match name.strip_prefix("stablehlo") {
            _ if name.is_empty() => Err(Diagnostic::new(format!("the op {} has no form in MLIR", new.op.name()))),
            Some(bare) if new.dialect == Dialect::Mhlo => Ok(["mhlo", bare].concat().into()),
            _ => Ok(name.into()),
        }
    }
}

struct Writer<'r, 'c> {
    codec: &'r Codec<'c>,
    /// The op's name, and its dialect.
    name: &'r str,
    dialect: &'r str,
    /// That of the structured attribute being written, if any.
    mnemonic: &'r str,
    own: Attributes<'c>,
    carried: Attributes<'c>,
    is_carrying: bool,
}

impl<'r, 'c> Writer<'r, 'c> {
    fn new(codec: &'r Codec<'c>, name: &'r str) -> Self {
        let dialect = name.split_once('.').map_or(name, |(dialect, _)| dialect);
        Self {
            codec,
            name,
            dialect,
            mnemonic: "",
            own: Attributes::new(),
            carried: Attributes::new(),
            is_carrying: false,
        }
    }

    fn push(&mut self, name: &'static str, attribute: Attribute<'c>) {
        if self.is_carrying { &mut self.carried } else { &mut self.own }.push((name, attribute));
    }

    fn op(&mut self, new: &NewOp<'c, '_>) -> Outcome {
        let codec = self.codec;
        match new.op {
            Op::Call { .. } => return Ok(()),
            Op::Send { transfer } | Op::Recv { transfer } => {
                let from_host = matches!(new.op, Op::Recv { .. });
                let kind = if transfer.is_host_transfer { 2 + i64::from(from_host) } else { 1 };
                self.push("channel_handle", self.channel(transfer.channel_id.unwrap_or(0), kind)?);
                self.push("is_host_transfer", codec.boolean(transfer.is_host_transfer));
                return Ok(());
            }
            Op::AllToAll { collective, dimensions } if !dimensions.is_empty() => {
                let count = devices::group_size(&collective.replica_groups).unwrap_or(1);
                self.push("concat_dimension", codec.integer(dimensions[0]));
                self.push("split_count", codec.integer(count));
            }
            &Op::Scan { carries, .. } => {
                let segments = |all: usize| codec.integers32(&[all as i32 - carries as i32, carries as i32]);
                self.push("operandSegmentSizes", segments(new.operands.len()));
                self.push("resultSegmentSizes", segments(new.results.len()));
            }
            _ => {}
        }
        self.record(new.op)
    }

    fn record(&mut self, record: &dyn Record) -> Outcome {
        let mut outcome = Ok(());
        record.fields(&mut |spelling, field| {
            if outcome.is_ok() {
                outcome = self.field(spelling, field);
            }
        });
        outcome
    }

    fn field(&mut self, spelling: Spelling, field: Field) -> Outcome {
        let is_carried = match field {
            Field::Record(_) => spelling::is_carried_record(self.name, spelling),
            Field::OptionalRecord(_) => false,
            // Such a field follows from the op's other parts, or only says how HLO spelled it.
            _ if spelling.mlir.is_empty() && (spelling.required || spelling.hlo.is_empty()) => return Ok(()),
            _ => spelling.mlir.is_empty(),
        };
        let was_carrying = self.is_carrying;
        self.is_carrying |= is_carried;
        let name = if spelling.mlir.is_empty() { spelling.hlo } else { spelling.mlir };
        let is_required = spelling.required || !self.is_carrying && spelling::is_required(self.name, name);
        match field {
            Field::Record(record) => match spelling::record_mnemonic(name) {
                Some(mnemonic) => self.push(name, self.structure(mnemonic, record)?),
                None => self.record(record)?,
            },
            Field::Slice(slice) => self.columns(spelling::SLICE, slice, |it| [it.start, it.limit, it.stride]),
            Field::Padding(padding) => self.columns(spelling::PADDING, padding, |it| [it.low, it.high, it.interior]),
            Field::Ratio(&(kept, of)) => {
                spelling::RATIO
                    .into_iter()
                    .zip([kept, of])
                    .for_each(|(name, value)| self.push(name, self.codec.integer(value)));
            }
            Field::OptionalRecord(record) => {
                // The config of each side is named after the config of both.
                let mnemonic =
                    if self.mnemonic.is_empty() { name.to_owned() } else { format!("tensor_{}", self.mnemonic) };
                let attribute = record.get().map(|record| self.structure(&mnemonic, record)).transpose()?;
                attribute.into_iter().for_each(|attribute| self.push(name, attribute));
            }
            Field::Window(window) => self.window(window)?,
            _ if !is_required && is_default(name, field) => {}
            _ => self.value(name, field)?.into_iter().for_each(|attribute| self.push(name, attribute)),
        }
        self.is_carrying = was_carrying;
        Ok(())
    }

    fn structure(&self, mnemonic: &str, record: &dyn Record) -> Outcome<Attribute<'c>> {
        let mut inner = Writer { mnemonic, ..Writer::new(self.codec, self.name) };
        inner.record(record)?;
        inner.own.append(&mut inner.carried);
        self.codec.structure(self.dialect, mnemonic, &inner.own)
    }

    /// The attribute for a field that is one attribute.
    fn value(&self, name: &str, field: Field) -> Outcome<Option<Attribute<'c>>> {
        let codec = self.codec;
        let array = |elements: Outcome<Vec<_>>| elements.map(|elements| codec.array(&elements));
        Ok(Some(match field {
            Field::Keyword(keyword) => return self.keyword(keyword),
            Field::Bool(_) if spelling::is_unit(name) => codec.unit(),
            Field::Bool(&value) => codec.boolean(value),
            Field::Int(&value) if spelling::is_narrow(name) => codec.integer32(
                value.try_into().map_err(|_| Diagnostic::new(format!("{name}={value} does not fit in 32 bits")))?,
            ),
            Field::OptionalInt(&Some(handle)) if name == "channel_handle" => self.channel(handle, 0)?,
            Field::Int(&value) | Field::Dimension(&Dimension(value)) | Field::OptionalInt(&Some(value)) => {
                codec.integer(value)
            }
            Field::Ints(values) if name == "split_dimension" => codec.integer(values[0]),
            Field::Ints(values) => codec.integers(values),
            Field::Float(value) => codec.float32(f32::from_bits(value.0)),
            Field::Bytes(bytes) if bytes.is_empty() && name == "execution_thread" => codec.string("main"),
            Field::Bytes(bytes) => codec.string(bytes),
            Field::Literal(literal) => codec.elements(literal)?,
            Field::OptionalLiteral(Some(literal)) => codec.elements(literal)?,
            Field::Shapes(Some(shapes)) => array(shapes.iter().map(|shape| codec.layout_of(shape)).collect())?,
            Field::ConvolutionDims(Some(dims)) => self.structure("conv", &**dims)?,
            Field::Precisions(all) => array(all.iter().filter_map(|one| self.keyword(one).transpose()).collect())?,
            Field::Accuracy(Some(accuracy)) => self.accuracy(accuracy)?,
            Field::ReplicaGroups(groups) => devices::encode(codec, self.dialect, groups)?,
            Field::Pairs(pairs) => codec.matrix(&pairs.iter().map(|&(from, to)| [from, to]).collect::<Vec<_>>(), 2),
            Field::IntLists(lists) => array(Ok(lists.iter().map(|list| codec.integers(list)).collect()))?,
            Field::Aliases(aliases) => array(aliases.iter().map(|alias| self.alias(alias)).collect())?,
            _ => return Err(Diagnostic::new(format!("the attribute {name} has no form in MLIR"))),
        }))
    }

    fn keyword(&self, keyword: &dyn Keyword) -> Outcome<Option<Attribute<'c>>> {
        let (hlo, number, mlir) = keyword.choices()[keyword.chosen()];
        Ok(Some(match (keyword.mnemonic(), hlo) {
            ("dot_algorithm", _) => return algorithm::encode(self.codec, self.dialect, keyword.chosen()),
            ("api_version", _) => self.codec.integer32(number),
            ("", "true" | "false") => self.codec.boolean(hlo == "true"),
            ("", _) => self.codec.string(hlo),
            (mnemonic, _) => self.codec.keyword(self.dialect, mnemonic, mlir)?,
        }))
    }

    fn channel(&self, handle: i64, kind: i64) -> Outcome<Attribute<'c>> {
        let parameters = [("handle", self.codec.integer(handle)), ("type", self.codec.integer(kind))];
        self.codec.structure(self.dialect, "channel_handle", &parameters)
    }

    fn accuracy(&self, accuracy: &ResultAccuracy) -> Outcome<Attribute<'c>> {
        let codec = self.codec;
        let (mode, atol, rtol, ulps) = match *accuracy {
            ResultAccuracy::Highest => ("HIGHEST", 0, 0, 0),
            ResultAccuracy::Tolerance { atol, rtol, ulps } => ("TOLERANCE", atol, rtol, ulps),
        };
        let parameters = [
            ("atol", codec.float(f64::from_bits(atol))),
            ("rtol", codec.float(f64::from_bits(rtol))),
            ("ulps", codec.integer(ulps)),
            ("mode", codec.keyword(self.dialect, "result_accuracy_mode", mode)?),
        ];
        codec.structure(self.dialect, "result_accuracy", &parameters)
    }

    fn alias(&self, alias: &OutputAlias) -> Outcome<Attribute<'c>> {
        let parameters = [
            ("output_tuple_indices", self.codec.integers(&alias.output_index)),
            ("operand_index", self.codec.integer(alias.operand)),
            ("operand_tuple_indices", self.codec.integers(&alias.operand_index)),
        ];
        self.codec.structure(self.dialect, "output_operand_alias", &parameters)
    }

    fn columns<T>(&mut self, names: [&'static str; 3], rows: &[T], row: fn(&T) -> [i64; 3]) {
        for (column, name) in names.into_iter().enumerate() {
            self.push(name, self.codec.integers(&rows.iter().map(|it| row(it)[column]).collect::<Dims>()));
        }
    }

    fn window(&mut self, window: &[WindowDimension]) -> Outcome {
        let (codec, names) = (self.codec, WindowNames::of(self.name));
        let column = |get: fn(&WindowDimension) -> i64| window.iter().map(get).collect::<Dims>();
        if let Some(name) = names.sizes.filter(|_| !(self.is_carrying && window.is_empty())) {
            self.push(name, codec.integers(&column(|it| it.size)));
        }
        let steps = [
            ("window_strides", column(|it| it.stride)),
            (names.base_dilations, column(|it| it.base_dilation)),
            (names.window_dilations, column(|it| it.window_dilation)),
        ];
        for (name, values) in steps.into_iter().filter(|(_, values)| values.iter().any(|&value| value != 1)) {
            self.push(name, codec.integers(&values));
        }
        let padding: Vec<_> = window.iter().map(|it| [it.padding_low, it.padding_high]).collect();
        if padding.iter().any(|&pair| pair != [0, 0]) {
            self.push("padding", codec.matrix(&padding, 2));
        }
        if window.iter().any(|it| it.reversed) {
            self.push("window_reversal", codec.booleans(window.iter().map(|it| it.reversed)));
        }
        Ok(())
    }
}

impl<'c> Codec<'c> {
    /// The dimensions of an array from the minor one, or none for a token.
    pub fn layout_of(&self, shape: &Shape) -> Outcome<Attribute<'c>> {
        match shape {
            Shape::Array(array) | Shape::Buffer(array) => Ok(match &array.layout {
                Some(layout) => self.indices(layout.minor_to_major.iter().map(|&dimension| dimension.into())),
                None => self.indices((0..array.rank() as i64).rev()),
            }),
            Shape::Token | Shape::Opaque => Ok(self.indices([])),
            Shape::Tuple(_) => Err(Diagnostic::new(format!("MLIR cannot demand a layout of the tuple {shape}"))),
        }
    }
}

/// Whether an optional attribute can be left out.
fn is_default(name: &str, field: Field) -> bool {
    match field {
        Field::Keyword(keyword) => keyword.chosen() == 0,
        // Their defaults depend on the op.
        Field::Bool(_) if matches!(name, "largest" | "is_stable") => false,
        Field::Bool(value) => !value,
        Field::Int(&value) => value == 1 && name.ends_with("_group_count"),
        Field::Ints(values) => values.is_empty(),
        Field::Bytes(bytes) => bytes.is_empty(),
        Field::Precisions(precisions) => precisions.is_empty(),
        Field::IntLists(lists) => lists.is_empty(),
        Field::Aliases(aliases) => aliases.is_empty(),
        // An outfeed's shape is its operand's.
        Field::Shape(_) => true,
        Field::OptionalInt(None)
        | Field::Shapes(None)
        | Field::OptionalLiteral(None)
        | Field::ConvolutionDims(None)
        | Field::Accuracy(None) => true,
        _ => false,
    }
}
