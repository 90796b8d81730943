//! The constraints on what only MLIR spells: the attributes that no [`Op`] holds.

use super::super::rewriter::short_name;
use super::{Checker, Outcome, Presented, pack};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{ApiVersion, CustomCall, ExtendedOp, ReplicaGroups, Transfer};
use crate::ir::{ArrayShape, Op, Shape, rules};
use crate::mlir::prelude::*;
use crate::mlir::result_layouts;
use melior::ir::{Attribute, OperationRef};
use std::rc::Rc;

/// Leaves the function with an error unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Diagnostic::new(format!($($message)*)));
        }
    };
}

impl<'c: 'a, 'a> Checker<'c, 'a> {
    pub(super) fn check_attributes(&self, operation: OperationRef<'c, 'a>, presented: &mut Presented) -> Outcome {
        let name = short_name(operation);
        let checked = match &presented.op {
            Op::Dot { .. } | Op::Convolution { .. } | Op::Extended { op: ExtendedOp::DynamicConvolution { .. } } => {
                product(name, presented)
            }
            Op::Rng { .. } => shape_operand(presented),
            Op::RngBitGenerator { .. } => {
                require!(
                    operation.result_count() == 2,
                    "{name}: expected 2 results, found {}",
                    operation.result_count()
                );
                Ok(())
            }
            Op::Call { is_composite: true } => composite(operation),
            Op::CustomCall { call } => custom_call(operation, call, presented),
            Op::AllToAll { dimensions, .. } if !dimensions.is_empty() => self.all_to_all(operation, presented),
            Op::Send { transfer } => channel(operation, transfer, ("DEVICE_TO_HOST", 2)),
            Op::Recv { transfer } => {
                channel(operation, transfer, ("HOST_TO_DEVICE", 3)).and_then(|()| received(operation, presented))
            }
            Op::AllGather { use_global_device_ids: true, .. } => {
                let found = channel_parameter(operation, "handle");
                require!(
                    found >= 0,
                    "{name}: use_global_device_ids needs a channel id of at least 0, found {found} [all_gather_c5]"
                );
                Ok(())
            }
            Op::Infeed { .. } => received(operation, presented),
            Op::Extended { op: ExtendedOp::AsyncStart } => asynchronous_body(operation),
            _ => Ok(()),
        };
        checked.map_err(|error| Diagnostic::new(format!("{name}: {error}")))
    }

    /// Checks the splitting and joining, and leaves the rest to the rule of HLO's op, which keeps shapes.
    fn all_to_all(&self, operation: OperationRef<'c, 'a>, presented: &mut Presented) -> Outcome {
        let integer = |name| {
            let value = operation.find(name).and_then(Attribute::as_integer);
            value.ok_or_else(|| Diagnostic::new(format!("the attribute {name} must be an integer")))
        };
        let (split, join, count) = (integer("split_dimension")?, integer("concat_dimension")?, integer("split_count")?);
        require!(count > 0, "split_count must be positive, found {count} [all_to_all_c4]");
        let groups = operation.find("replica_groups").and_then(|groups| self.codec.elements_dims(groups));
        if let (Op::AllToAll { collective, .. }, Some(&[_, size])) = (&presented.op, groups.as_deref()) {
            let is_open = size == 0 && count == 1 && collective.replica_groups == ReplicaGroups::default();
            require!(
                size == count || is_open,
                "a replica group must have {count} members, found {size} [all_to_all_c8]"
            );
        }
        let exchanged = |operand: &Rc<Shape>| {
            let mut array = operand
                .as_array()
                .cloned()
                .ok_or_else(|| Diagnostic::new(format!("an operand must be an array, found {operand}")))?;
            let rank = array.rank() as i64;
            require!(
                (0..rank).contains(&split) && (0..rank).contains(&join),
                "the dimensions must be in [0, {rank}), found {split} and {join} [all_to_all_c1]"
            );
            let (split, join) = (split as usize, join as usize);
            if !array.is_dynamic_dimension(split) {
                require!(
                    array.dims[split] % count == 0,
                    "the size to split must be a multiple of {count}, found {array} [all_to_all_c2]"
                );
                array.dims[split] /= count;
            }
            if !array.is_dynamic_dimension(join) {
                array.dims[join] = array.dims[join].saturating_mul(count);
            }
            Ok(Rc::new(array.into()))
        };
        let expected = pack(&presented.operands.iter().map(exchanged).collect::<Outcome<Vec<_>>>()?);
        require!(
            rules::compatible(&expected, &presented.result),
            "the result has the wrong shape: expected {expected}, found {} [all_to_all_c9]",
            presented.result
        );
        presented.operands = presented.result.leaves().cloned().map(Rc::new).collect();
        Ok(())
    }
}

fn operand_count(presented: &Presented, expected: usize) -> Outcome {
    require!(presented.operands.len() == expected, "expected {expected} operands, found {}", presented.operands.len());
    Ok(())
}

fn shape_operand(presented: &Presented) -> Outcome {
    operand_count(presented, 3)?;
    let (found, rank) = (&presented.operands[2], presented.result.as_array().map_or(0, ArrayShape::rank));
    let is_list = |list: &ArrayShape| list.element.is_integer() && list.dims[..] == [rank as i64];
    require!(found.as_array().is_some_and(is_list), "the shape must be a list of {rank} integers, found {found}");
    Ok(())
}

fn product(name: &str, presented: &Presented) -> Outcome {
    let mut arrays = presented.operands.iter().map(|operand| operand.as_array());
    let (Some(Some(lhs)), Some(Some(rhs))) = (arrays.next(), arrays.next()) else {
        return Ok(());
    };
    if name == "dot" {
        operand_count(presented, 2)?;
        require!(lhs.rank() <= 2 && rhs.rank() <= 2, "the operands must be vectors or matrices, found {lhs} and {rhs}");
    } else if name != "dot_general" {
        let alike = lhs.element == rhs.element || (lhs.element.is_float() && rhs.element.is_float());
        require!(alike, "the operands must have the same element type, found {lhs} and {rhs} [convolution_c27]");
    }
    Ok(())
}

fn composite<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> Outcome {
    let name = operation.find("name").and_then(Attribute::as_str).unwrap_or_default();
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_$".contains(letter))
    };
    let begins_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    require!(
        begins_well && name.contains('.') && name.split('.').all(is_word),
        "the name must be like \"namespace.op\", found {name:?} [composite_c1]"
    );
    Ok(())
}

fn custom_call<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, call: &CustomCall, presented: &Presented) -> Outcome {
    if let Some(config) = operation.find("backend_config") {
        match call.api_version {
            ApiVersion::TypedFfi => {
                // An empty string is the attribute's default.
                require!(
                    config.is_dictionary() || config.as_bytes() == Some(b""),
                    "with API_VERSION_TYPED_FFI, backend_config must be a dictionary, found {config}"
                );
            }
            _ => {
                require!(
                    config.is_string(),
                    "without API_VERSION_TYPED_FFI, backend_config must be a string, found {config}"
                );
            }
        }
    }
    let results = presented.result.as_tuple().unwrap_or(std::slice::from_ref(&presented.result));
    let layouts = result_layouts(operation)?;
    require!(
        layouts.is_some() == call.operand_layouts.is_some(),
        "operand_layouts and result_layouts must both be given, or neither"
    );
    if let Some(layouts) = layouts {
        require!(layouts.len() == results.len(), "expected {} result layouts, found {}", results.len(), layouts.len());
        for (layout, result) in layouts.iter().zip(results) {
            let rank = match result {
                Shape::Array(array) | Shape::Buffer(array) => Some(array.rank()),
                _ => (*result == Shape::Token).then_some(0),
            };
            require!(
                rank == Some(layout.minor_to_major.len()),
                "{:?} is not a layout of {result}",
                layout.minor_to_major
            );
        }
    }
    buffers(call, presented)
}

/// Buffers come only from `CreateBuffer` and `Pin`. Any other call gives back those that it takes.
fn buffers(call: &CustomCall, presented: &Presented) -> Outcome {
    let operands: Vec<&Shape> = presented.operands.iter().map(Rc::as_ref).collect();
    let fits = match (&call.target[..], &operands[..], &*presented.result) {
        (b"CreateBuffer", [], Shape::Buffer(_)) => true,
        (b"Pin", [Shape::Array(array)], Shape::Buffer(buffer))
        | (b"Unpin", [Shape::Buffer(buffer)], Shape::Array(array)) => {
            (array.element, &array.dims) == (buffer.element, &buffer.dims) && call.aliases.is_empty()
        }
        (b"CreateBuffer" | b"Pin" | b"Unpin", ..) => false,
        (_, _, result) => {
            let count = result.leaves().filter(|leaf| matches!(leaf, Shape::Buffer(_))).count();
            let is_buffer = |path: &[i64]| {
                let part = path.iter().try_fold(result, |shape, &index| shape.as_tuple()?.get(index as usize));
                matches!(part, Some(Shape::Buffer(_)))
            };
            let aliased = call.aliases.iter().filter(|alias| is_buffer(&alias.output_index)).count();
            require!(
                aliased == count,
                "each buffer among the results must alias an operand: expected {count} such aliases, found {aliased}"
            );
            true
        }
    };
    require!(
        fits,
        "{} cannot make {} from {}, and takes no aliases",
        call.target.escape_ascii(),
        presented.result,
        pack(&presented.operands)
    );
    Ok(())
}

fn channel_parameter<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, name: &str) -> i64 {
    let channel = operation.find("channel_handle").and_then(|channel| channel.parameters("channel_handle"));
    channel.and_then(|channel| channel.entry(name)?.as_integer()).unwrap_or(0)
}

/// `host` is the name and number of the kind of channel that a transfer with the host uses.
fn channel<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, transfer: &Transfer, host: (&str, i64)) -> Outcome {
    let found = channel_parameter(operation, "type");
    let (name, expected) = if transfer.is_host_transfer { host } else { ("DEVICE_TO_DEVICE", 1) };
    let is_checked = operation.full_name().starts_with("stablehlo.");
    require!(!is_checked || found == expected, "the channel's type must be {expected}, {name}, found {found}");
    Ok(())
}

/// The results of an infeed or a receive: arrays, and then a token.
fn received<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, presented: &Presented) -> Outcome {
    let data = presented.result.as_tuple().and_then(<[Shape]>::split_last).map_or(&[][..], |(_, data)| data);
    require!(
        data.iter().all(|shape| shape.as_array().is_some()),
        "all results but the last must be arrays, found {}",
        presented.result
    );
    if let Some(layouts) = operation.find("layout") {
        let is_list = |layout: &Attribute| {
            layout.as_array().is_some_and(|list| list.iter().all(|entry| entry.as_integer().is_some()))
        };
        let fits = layouts.as_array().is_some_and(|layouts| layouts.len() == data.len() && layouts.iter().all(is_list));
        require!(fits, "layout must be {} lists of integers, found {layouts}", data.len());
    }
    Ok(())
}

fn asynchronous_body<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> Outcome {
    let names: Vec<&str> = operation.body(0).into_iter().flat_map(BlockExt::operations).map(short_name).collect();
    let may_overlap = |name: &str| {
        name.starts_with("all_")
            || name.starts_with("collective_")
            || name == "reduce_scatter"
            || name.ends_with("slice")
    };
    require!(
        matches!(names[..], [only, _] if may_overlap(only)),
        "the region must hold one collective or slice, found {names:?}"
    );
    Ok(())
}
