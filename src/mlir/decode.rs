//! Reads an op's name and attributes into an [`Op`], by walking its row of the op table.

use super::prelude::*;
use super::spelling::{self, CARRIED, WindowNames};
use super::{Codec, algorithm, devices, extras};
use crate::diagnostic::Diagnostic;
use crate::ir::op::*;
use crate::ir::{ArrayShape, Dims, Layout, Op, Shape};
use melior::ir::{Attribute, OperationRef};

/// How to decode the ops of one name.
#[derive(Clone)]
pub(super) struct Decoder {
    blank: Op,
    /// Whether the op has attributes of its own in place of those of its row.
    is_shorthand: bool,
}

impl Decoder {
    fn for_name(name: &str) -> Option<Self> {
        let (dialect, bare) = name.split_once('.')?;
        let in_either = |bare| {
            Op::from_mlir_name(&format!("stablehlo.{bare}")).or_else(|| Op::from_mlir_name(&format!("mhlo.{bare}")))
        };
        let (blank, is_shorthand) = match (Op::from_mlir_name(name), dialect, bare) {
            (Some(op), ..) => (op, false),
            (_, "stablehlo" | "mhlo", "if") => (Op::Conditional, false),
            (_, "stablehlo" | "mhlo", "create_token") => (Op::AfterAll, false),
            (_, "stablehlo" | "mhlo", "composite") => (Op::Call { is_composite: true }, true),
            (_, "stablehlo" | "mhlo", "dot" | "broadcast") => (Op::from_opcode(bare)?, true),
            (_, "chlo", "top_k") => (in_either("topk")?, false),
            (_, "stablehlo" | "mhlo" | "chlo", _) | (_, "arith" | "sdy", "constant") => (in_either(bare)?, false),
            _ => return None,
        };
        Some(Self { blank, is_shorthand })
    }
}

impl<'c> Codec<'c> {
    /// The kind of op that [`Self::decode`] would give, with its attributes at their defaults.
    pub fn blank(&self, operation: OperationRef<'c, '_>) -> Option<Op> {
        self.decoder(operation).map(|decoder| decoder.blank)
    }

    fn decoder(&self, operation: OperationRef<'c, '_>) -> Option<Decoder> {
        let key = operation.name().to_raw().ptr.addr();
        self.decoders.borrow_mut().entry(key).or_insert_with(|| Decoder::for_name(operation.full_name())).clone()
    }

    /// The [`Op`] that an op of StableHLO, MHLO or CHLO, or a `func.call`, stands for.
    ///
    /// Its operands, results and regions stay as MLIR has them, which is not always as HLO does: a loop has many operands,
    /// branches capture their values, `rng` takes its shape too, and several results stand for a tuple.
    pub fn decode(&self, operation: OperationRef<'c, '_>) -> Result<Op, Diagnostic> {
        let Some(Decoder { blank: mut op, is_shorthand }) = self.decoder(operation) else {
            return Err(operation.error(format!("the op {} has no HLO counterpart", operation.full_name())));
        };
        let reader = Reader { codec: self, operation, source: Source::Own };
        let read = if is_shorthand { reader.shorthand(&mut op) } else { reader.op(&mut op) };
        match read {
            Ok(()) => Ok(op),
            Err(error) => Err(operation.error(format!("{}: {error}", operation.full_name()))),
        }
    }
}

/// Where attributes are looked up.
#[derive(Clone, Copy)]
enum Source<'c> {
    Own,
    /// The parameters of a structured attribute.
    Parameters(Attribute<'c>),
    /// The dictionary of what MLIR has no attribute for.
    Carried(Attribute<'c>),
}

#[derive(Clone, Copy)]
struct Reader<'r, 'c, 'a> {
    codec: &'r Codec<'c>,
    operation: OperationRef<'c, 'a>,
    source: Source<'c>,
}

type Outcome<T = ()> = Result<T, Diagnostic>;

fn wrong(name: &str, expected: &str) -> Diagnostic {
    Diagnostic::new(format!("the attribute {name} must be {expected}"))
}

fn missing(name: &str) -> Diagnostic {
    Diagnostic::new(format!("the attribute {name} is missing"))
}

impl<'c: 'a, 'a> Reader<'_, 'c, 'a> {
    fn op(self, op: &mut Op) -> Outcome {
        if let Op::Sort { dimension, is_stable } = op {
            let rank = self.operand_dims(0)?.len() as i64;
            let given = self.read("dimension", "an integer", Attribute::as_integer)?.unwrap_or(-1);
            dimension.0 = if (-rank..0).contains(&given) { given + rank } else { given };
            *is_stable = self.read("is_stable", "a boolean", Attribute::as_bool)?.unwrap_or(false);
            return Ok(());
        }
        self.record(op)?;
        match op {
            Op::Scan { carries, .. } => match self.list("operandSegmentSizes")?[..] {
                [_, count] => *carries = count,
                _ => return Err(wrong("operandSegmentSizes", "two integers")),
            },
            Op::AsyncStart { execution_thread, .. } if execution_thread == b"main" => execution_thread.clear(),
            _ => {}
        }
        Ok(())
    }

    fn shorthand(self, op: &mut Op) -> Outcome {
        match op {
            Op::Dot { dims, precision, .. } => {
                dims.lhs_contracting.push(self.operand_dims(0)?.len() as i64 - 1);
                dims.rhs_contracting.push(0);
                self.record(&mut **precision)
            }
            Op::Broadcast { dimensions } => {
                let (sizes, operand) = (self.list("broadcast_sizes")?, self.operand_dims(0)?);
                let result = self.codec.result_shape(self.operation)?;
                if !result.as_array().is_some_and(|result| result.dims.starts_with(&sizes)) {
                    return Err(Diagnostic::new(format!("the result {result} must begin with the sizes {sizes:?}")));
                }
                *dimensions = (sizes.len() as i64..).take(operand.len()).collect();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn record(self, record: &mut dyn Record) -> Outcome {
        let mut outcome = Ok(());
        record.fields_mut(&mut |spelling, field| {
            if outcome.is_ok() {
                outcome = self.field(spelling, field);
            }
        });
        outcome
    }

    fn field(self, spelling: Spelling, field: FieldMut) -> Outcome {
        let is_own = matches!(self.source, Source::Own);
        let is_carried = match field {
            FieldMut::Record(_) => is_own && spelling::is_carried_record(self.operation.full_name(), spelling),
            FieldMut::OptionalRecord(_) => false,
            _ => is_own && spelling.mlir.is_empty(),
        };
        if is_carried {
            let Some(carried) = self.operation.find(CARRIED) else { return Ok(()) };
            return Self { source: Source::Carried(carried), ..self }.field(spelling, field);
        }
        let name = if spelling.mlir.is_empty() { spelling.hlo } else { spelling.mlir };
        match field {
            FieldMut::Record(record) => self.nested(name, record)?,
            FieldMut::Slice(slice) => {
                let rows = self.columns(spelling::SLICE)?;
                *slice = rows.map(|[start, limit, stride]| SliceDimension { start, limit, stride }).collect();
            }
            FieldMut::Padding(padding) => {
                let rows = self.columns(spelling::PADDING)?;
                *padding = rows.map(|[low, high, interior]| PaddingDimension { low, high, interior }).collect();
            }
            FieldMut::Ratio(ratio) => {
                let [kept, of] = spelling::RATIO
                    .map(|name| self.read(name, "an integer", Attribute::as_integer)?.ok_or_else(|| missing(name)));
                *ratio = (kept?, of?);
            }
            FieldMut::Window(window) => *window = self.window()?,
            field => match self.find(name) {
                Some(attribute) => self.value(name, attribute, field)?,
                None if is_own && (spelling.required || spelling::is_required(self.operation.full_name(), name)) => {
                    return Err(missing(name));
                }
                None => {}
            },
        }
        Ok(())
    }

    fn nested(self, name: &str, record: &mut dyn Record) -> Outcome {
        let Some(mnemonic) = spelling::record_mnemonic(name) else { return self.record(record) };
        match (self.find(name), self.source) {
            (Some(attribute), _) => {
                let parameters =
                    attribute.parameters(mnemonic).ok_or_else(|| wrong(name, &format!("a {mnemonic}<...>")))?;
                Self { source: Source::Parameters(parameters), ..self }.record(record)
            }
            (None, Source::Own) => Err(missing(name)),
            // CHLO's ragged_dot lists the dimensions of its dot among its own.
            (None, _) => self.record(record),
        }
    }

    /// Reads a field that is one attribute.
    fn value(self, name: &str, attribute: Attribute<'c>, field: FieldMut) -> Outcome {
        let expect = |kind: &'static str| move || wrong(name, kind);
        let integer = || attribute.as_integer().ok_or_else(expect("an integer"));
        match field {
            FieldMut::Keyword(keyword) => {
                let choice = choice(attribute, keyword);
                keyword.choose(choice.ok_or_else(|| wrong(name, &format!("a known value, not {attribute}")))?);
            }
            FieldMut::Bool(value) => *value = attribute.as_bool().ok_or_else(expect("a boolean"))?,
            FieldMut::Int(value) | FieldMut::Dimension(Dimension(value)) => *value = integer()?,
            FieldMut::OptionalInt(value) if name == "channel_handle" => {
                let handle = attribute.parameters(name).and_then(|channel| channel.entry("handle")?.as_integer());
                *value = Some(handle.ok_or_else(expect("a channel_handle<...>"))?).filter(|&handle| handle > 0);
            }
            FieldMut::OptionalInt(value) => *value = Some(integer()?),
            FieldMut::Ints(values) if name == "split_dimension" => values.push(integer()?),
            FieldMut::Ints(values) => *values = self.flat_list(attribute).ok_or_else(expect("a list of integers"))?,
            FieldMut::Float(value) => value.0 = (attribute.as_float().ok_or_else(expect("a float"))? as f32).to_bits(),
            FieldMut::Bytes(bytes) => *bytes = attribute.as_bytes().ok_or_else(expect("a string"))?.to_vec(),
            FieldMut::Literal(literal) => **literal = self.codec.literal(attribute)?,
            FieldMut::OptionalLiteral(literal) => *literal = Some(self.codec.literal(attribute)?),
            FieldMut::Shapes(shapes) => *shapes = Some(self.operands_with_layouts(name, attribute)?),
            FieldMut::ConvolutionDims(dims) => {
                let parameters = attribute.parameters("conv").ok_or_else(expect("a conv<...>"))?;
                Self { source: Source::Parameters(parameters), ..self }.record(&mut **dims.insert(Box::default()))?;
            }
            FieldMut::OptionalRecord(record) => {
                let (_, parameters) = attribute.as_struct().ok_or_else(expect("a config<...>"))?;
                Self { source: Source::Parameters(parameters), ..self }.record(record.insert())?;
            }
            FieldMut::Precisions(precisions) => {
                let one = |it| choice(it, &Precision::Default).map(|choice| Precision::ALL[choice]);
                *precisions = each(attribute, one).ok_or_else(expect("an array of precisions"))?;
            }
            FieldMut::Accuracy(value) => {
                *value = accuracy(attribute).ok_or_else(expect("a valid result_accuracy<...>"))?
            }
            FieldMut::ReplicaGroups(groups) => *groups = devices::decode(self.codec, self.operation, attribute)?,
            FieldMut::Pairs(pairs) => *pairs = self.pairs(attribute).ok_or_else(expect("an N by 2 matrix"))?,
            FieldMut::IntLists(lists) => {
                *lists = each(attribute, Attribute::as_integers).ok_or_else(expect("an array of lists"))?;
            }
            FieldMut::Aliases(aliases) => {
                *aliases = each(attribute, alias).ok_or_else(expect("an array of aliases"))?
            }
            _ => return Err(Diagnostic::new(format!("the attribute {name} cannot be read"))),
        }
        Ok(())
    }

    fn find(self, name: &str) -> Option<Attribute<'c>> {
        match self.source {
            Source::Own => self.operation.find(name),
            Source::Parameters(entries) | Source::Carried(entries) => entries.entry(name),
        }
    }

    /// An attribute that may be absent, but not of another kind.
    fn read<T>(self, name: &str, kind: &str, read: impl Fn(Attribute<'c>) -> Option<T>) -> Outcome<Option<T>> {
        self.find(name).map(|attribute| read(attribute).ok_or_else(|| wrong(name, kind))).transpose()
    }

    fn flat_list(self, attribute: Attribute<'c>) -> Option<Dims> {
        attribute.as_integers().filter(|_| self.codec.elements_dims(attribute).is_none_or(|dims| dims.len() <= 1))
    }

    fn optional_list(self, name: &str) -> Outcome<Option<Dims>> {
        self.read(name, "a list of integers", |attribute| self.flat_list(attribute))
    }

    fn list(self, name: &str) -> Outcome<Dims> {
        self.optional_list(name)?.ok_or_else(|| missing(name))
    }

    fn pairs(self, attribute: Attribute<'c>) -> Option<Vec<(i64, i64)>> {
        let values = attribute.as_integers()?;
        let is_matrix = matches!(self.codec.elements_dims(attribute)?[..], [_, 2]);
        is_matrix.then(|| values.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect())
    }

    /// Three lists of one length, side by side.
    fn columns(self, names: [&str; 3]) -> Outcome<impl Iterator<Item = [i64; 3]> + use<>> {
        let lists = [self.list(names[0])?, self.list(names[1])?, self.list(names[2])?];
        if lists.iter().any(|list| list.len() != lists[0].len()) {
            let lengths = lists.each_ref().map(Dims::len);
            return Err(Diagnostic::new(format!("{} must have one length, not {lengths:?}", names.join(", "))));
        }
        Ok((0..lists[0].len()).map(move |row| lists.each_ref().map(|list| list[row])))
    }

    fn operand_dims(self, index: usize) -> Outcome<Dims> {
        let operand =
            self.operation.operand(index).map_err(|_| Diagnostic::new(format!("operand {index} is missing")))?;
        Ok(self.codec.array_of(operand)?.dims)
    }

    fn window(self) -> Outcome<Vec<WindowDimension>> {
        let names = WindowNames::of(self.operation.full_name());
        let sizes = match names.sizes {
            Some(name) if self.find(name).is_none() && matches!(self.source, Source::Carried(_)) => Dims::new(),
            Some(name) => self.list(name)?,
            None => self.kernel_sizes()?,
        };
        let mut window: Vec<_> = sizes.iter().map(|&size| WindowDimension { size, ..Default::default() }).collect();
        let check = |name: &str, length: usize| match length {
            _ if length == 0 || length == sizes.len() => Ok(()),
            _ => Err(wrong(name, &format!("of the window's rank {}, not of length {length}", sizes.len()))),
        };
        let mut fill = |name: &str, set: fn(&mut WindowDimension, i64)| -> Outcome {
            let values = self.optional_list(name)?.unwrap_or_default();
            window.iter_mut().zip(&values).for_each(|(dimension, &value)| set(dimension, value));
            check(name, values.len())
        };
        fill("window_strides", |dimension, value| dimension.stride = value)?;
        fill(names.base_dilations, |dimension, value| dimension.base_dilation = value)?;
        fill(names.window_dilations, |dimension, value| dimension.window_dilation = value)?;
        fill("window_reversal", |dimension, value| dimension.reversed = value != 0)?;
        let padding = self.read("padding", "an N by 2 matrix", |attribute| self.pairs(attribute))?.unwrap_or_default();
        check("padding", padding.len())?;
        for (dimension, (low, high)) in window.iter_mut().zip(padding) {
            (dimension.padding_low, dimension.padding_high) = (low, high);
        }
        Ok(window)
    }

    fn kernel_sizes(self) -> Outcome<Dims> {
        let spatial = |dims: Attribute<'c>| dims.parameters("conv")?.entry("kernel_spatial_dimensions")?.as_integers();
        let spatial =
            self.read("dimension_numbers", "a conv<...>", spatial)?.ok_or_else(|| missing("dimension_numbers"))?;
        let kernel = self.operand_dims(1)?;
        let size = |&dimension: &i64| kernel.get(usize::try_from(dimension).ok()?).copied();
        let sizes: Option<Dims> = spatial.iter().map(size).collect();
        sizes.ok_or_else(|| {
            Diagnostic::new(format!("a kernel of rank {} lacks the dimensions {spatial:?}", kernel.len()))
        })
    }

    fn operands_with_layouts(self, name: &str, attribute: Attribute<'c>) -> Outcome<Vec<Shape>> {
        let operands = self.operation.inputs();
        let layouts = each(attribute, extras::layout).filter(|layouts| layouts.len() == operands.len());
        let layouts = layouts.ok_or_else(|| wrong(name, "one permutation of dimensions for each operand"))?;
        let with_layout = |(operand, layout): (_, Layout)| match self.codec.shape_of(operand)? {
            Shape::Token if layout.minor_to_major.is_empty() => Ok(Shape::Token),
            Shape::Array(array) if array.rank() == layout.minor_to_major.len() => {
                Ok(Shape::Array(ArrayShape { layout: Some(layout), ..array }))
            }
            Shape::Buffer(array) if array.rank() == layout.minor_to_major.len() => {
                Ok(Shape::Buffer(ArrayShape { layout: Some(layout), ..array }))
            }
            shape => Err(Diagnostic::new(format!("{:?} is not a layout of {shape}", layout.minor_to_major))),
        };
        operands.into_iter().zip(layouts).map(with_layout).collect()
    }
}

fn each<'c, T>(array: Attribute<'c>, read: impl Fn(Attribute<'c>) -> Option<T>) -> Option<Vec<T>> {
    array.as_array()?.into_iter().map(read).collect()
}

/// The place among a keyword's choices of the one that an attribute names.
fn choice(attribute: Attribute, keyword: &dyn Keyword) -> Option<usize> {
    let mut choices = keyword.choices().iter();
    match keyword.mnemonic() {
        "dot_algorithm" => algorithm::decode(attribute),
        "api_version" => choices.position(|choice| attribute.as_integer() == Some(choice.1.into())),
        "" => {
            let word = attribute.as_bool().map(|value| if value { "true" } else { "false" }).or(attribute.as_str())?;
            choices.position(|choice| choice.0 == word)
        }
        mnemonic => {
            let word = attribute.parameters(mnemonic)?.entry("value")?.as_str()?;
            choices.position(|choice| choice.2 == word)
        }
    }
}

fn accuracy(attribute: Attribute) -> Option<Option<Box<ResultAccuracy>>> {
    let parameters = attribute.parameters("result_accuracy")?;
    let (atol, rtol) = (parameters.entry("atol")?.as_float()?, parameters.entry("rtol")?.as_float()?);
    let ulps = parameters.entry("ulps")?.as_integer()?;
    let is_exact = atol == 0.0 && rtol == 0.0 && ulps == 0;
    match parameters.entry("mode")?.parameters("result_accuracy_mode")?.entry("value")?.as_str()? {
        "DEFAULT" if is_exact => Some(None),
        "HIGHEST" if is_exact => Some(Some(Box::new(ResultAccuracy::Highest))),
        "TOLERANCE" if !is_exact && atol >= 0.0 && rtol >= 0.0 && ulps >= 0 => {
            Some(Some(Box::new(ResultAccuracy::Tolerance { atol: atol.to_bits(), rtol: rtol.to_bits(), ulps })))
        }
        _ => None,
    }
}

fn alias(attribute: Attribute) -> Option<OutputAlias> {
    let parameters = attribute.parameters("output_operand_alias")?;
    Some(OutputAlias {
        output_index: parameters.entry("output_tuple_indices")?.as_integers()?,
        operand: parameters.entry("operand_index")?.as_integer()?,
        operand_index: parameters.entry("operand_tuple_indices")?.as_integers()?,
    })
}
