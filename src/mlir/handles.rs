//! What melior's handles of ops, blocks and values cannot read.

use super::prelude::*;
use super::{position, sys};
use crate::diagnostic::{Diagnostic, Position};
use melior::ir::{Attribute, BlockRef, OperationRef, Value};
use mlir_sys::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::iter::successors;

/// The identity of an op, for use in maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperationKey(usize);

/// The identity of a value, for use in maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueKey(usize);

/// Something for each of some values.
pub type ValueMap<T> = FxHashMap<ValueKey, T>;

/// More ways to read an op.
pub trait OperationExt<'c, 'a>: Copy {
    /// Its name with its dialect, as in `stablehlo.add`.
    fn full_name(self) -> &'c str;
    /// Its identity.
    fn key(self) -> OperationKey;
    /// Where it stands in the user's file.
    fn position(self) -> Option<Position>;
    /// An error at its position.
    fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.position())
    }
    /// The attribute of this name.
    fn find(self, name: &str) -> Option<Attribute<'c>>;
    /// The attributes that its definition does not declare.
    fn annotations(self) -> impl Iterator<Item = (&'c str, Attribute<'c>)>;
    /// Its operands.
    fn inputs(self) -> SmallVec<[Value<'c, 'a>; 4]>;
    /// Its results.
    fn outputs(self) -> SmallVec<[Value<'c, 'a>; 4]>;
    /// The first block of one of its regions.
    fn body(self, region: usize) -> Option<BlockRef<'c, 'a>>;
    /// Whether it ends a function or a region.
    fn is_return(self) -> bool {
        self.full_name().ends_with(".return")
    }
    /// The symbol that it defines.
    fn symbol_name(self) -> Option<&'c str> {
        self.find("sym_name")?.as_str()
    }
    /// The functions that it calls by name.
    fn callees(self) -> SmallVec<[&'c str; 2]> {
        match self.full_name().split_once('.').map_or("", |(_, name)| name) {
            "call" => self.find("callee").into_iter().collect(),
            "composite" => self.find("decomposition").into_iter().collect(),
            "async_start" => self.find("called_computation").into_iter().collect(),
            "custom_call" => self.find("called_computations").and_then(Attribute::as_array).unwrap_or_default(),
            _ => Vec::new(),
        }
        .into_iter()
        .filter_map(Attribute::as_symbol)
        .collect()
    }
    /// Every op inside it, each before those inside that one.
    fn descendants(self) -> Vec<OperationRef<'c, 'a>>;
}

// SAFETY, for every block below: the handle is live for `'a`, indices are in range, and the context owns the names and
// attributes.
impl<'c: 'a, 'a> OperationExt<'c, 'a> for OperationRef<'c, 'a> {
    fn full_name(self) -> &'c str {
        unsafe { sys::name(mlirIdentifierStr(mlirOperationGetName(self.to_raw()))) }
    }

    fn key(self) -> OperationKey {
        OperationKey(self.to_raw().ptr.addr())
    }

    fn position(self) -> Option<Position> {
        position(self.location())
    }

    fn find(self, name: &str) -> Option<Attribute<'c>> {
        unsafe { Attribute::from_option_raw(mlirOperationGetAttributeByName(self.to_raw(), sys::lend(name))) }
    }

    fn annotations(self) -> impl Iterator<Item = (&'c str, Attribute<'c>)> {
        let raw = self.to_raw();
        let count = unsafe { mlirOperationGetNumDiscardableAttributes(raw) } as usize;
        listed(count, |index| unsafe { super::attribute::named(mlirOperationGetDiscardableAttribute(raw, index)) })
            .into_iter()
    }

    fn inputs(self) -> SmallVec<[Value<'c, 'a>; 4]> {
        let operand = |index| unsafe { Value::from_raw(mlirOperationGetOperand(self.to_raw(), index)) };
        listed(self.operand_count(), operand)
    }

    fn outputs(self) -> SmallVec<[Value<'c, 'a>; 4]> {
        let result = |index| unsafe { Value::from_raw(mlirOperationGetResult(self.to_raw(), index)) };
        listed(self.result_count(), result)
    }

    fn body(self, region: usize) -> Option<BlockRef<'c, 'a>> {
        (region < self.region_count()).then(|| self.region(region).ok()?.first_block())?
    }

    fn descendants(self) -> Vec<OperationRef<'c, 'a>> {
        let (mut all, mut pending) = (Vec::new(), vec![self]);
        while let Some(operation) = pending.pop() {
            let start = pending.len();
            for region in 0..operation.region_count() {
                let blocks = successors(operation.body(region), BlockLike::next_in_region);
                pending.extend(blocks.flat_map(BlockExt::operations));
            }
            pending[start..].reverse();
            if operation != self {
                all.push(operation);
            }
        }
        all
    }
}

/// Appends bytes that two ops of our dialects share only if they have the same name, attributes and types.
pub(crate) fn describe(operation: OperationRef, out: &mut Vec<u8>) {
    // SAFETY: the op is live, and the callback gets the vector that it expects.
    unsafe { sys::hloBridgeOperationDescribe(operation.to_raw(), Some(sys::append), std::ptr::from_mut(out).cast()) }
}

/// For the usual few items, pushing is several times quicker than collecting.
fn listed<T>(count: usize, item: impl Fn(isize) -> T) -> SmallVec<[T; 4]> {
    let mut items = SmallVec::with_capacity(count);
    (0..count as isize).for_each(|index| items.push(item(index)));
    items
}

/// More ways to read a block.
pub trait BlockExt<'c: 'a, 'a> {
    /// Its ops. The one that was just returned may be moved or erased.
    fn operations(self) -> impl Iterator<Item = OperationRef<'c, 'a>>;
    /// Its arguments.
    fn arguments(self) -> impl Iterator<Item = Value<'c, 'a>>;
}

impl<'c: 'a, 'a> BlockExt<'c, 'a> for BlockRef<'c, 'a> {
    fn operations(self) -> impl Iterator<Item = OperationRef<'c, 'a>> {
        // `successors` finds the next op before it returns this one. An op in no block has no next.
        successors(self.first_operation(), |operation: &OperationRef<'c, 'a>| {
            operation.block().and_then(|_| operation.next_in_block())
        })
    }

    fn arguments(self) -> impl Iterator<Item = Value<'c, 'a>> {
        (0..self.argument_count()).filter_map(move |index| self.argument(index).ok().map(Value::from))
    }
}

/// More ways to read a value.
pub trait ValueExt<'c: 'a, 'a>: Copy {
    /// Its identity.
    fn key(self) -> ValueKey;
    /// The op whose result it is, and which result. `None` for a block's argument.
    fn definition(self) -> Option<(OperationRef<'c, 'a>, usize)>;
    /// The block that defines it.
    fn owner_block(self) -> Option<BlockRef<'c, 'a>>;
    /// Each op that takes it, and as which operand.
    fn uses(self) -> impl Iterator<Item = (OperationRef<'c, 'a>, usize)>;
    /// Whether any op takes it.
    fn is_used(self) -> bool;
    /// Whether exactly one operand is this value.
    fn has_one_use(self) -> bool;
}

// SAFETY, for every block below: the handle is live for `'a`, and each accessor follows the test for its kind.
impl<'c: 'a, 'a> ValueExt<'c, 'a> for Value<'c, 'a> {
    fn key(self) -> ValueKey {
        ValueKey(self.to_raw().ptr.addr())
    }

    fn definition(self) -> Option<(OperationRef<'c, 'a>, usize)> {
        let raw = self.to_raw();
        self.is_operation_result().then(|| unsafe {
            (OperationRef::from_raw(mlirOpResultGetOwner(raw)), mlirOpResultGetResultNumber(raw) as usize)
        })
    }

    fn owner_block(self) -> Option<BlockRef<'c, 'a>> {
        match self.definition() {
            Some((operation, _)) => operation.block(),
            None => unsafe { BlockRef::from_option_raw(mlirBlockArgumentGetOwner(self.to_raw())) },
        }
    }

    fn uses(self) -> impl Iterator<Item = (OperationRef<'c, 'a>, usize)> {
        // Collected first, as an edit may free an operand.
        let owner = |operand| unsafe {
            (OperationRef::from_raw(mlirOpOperandGetOwner(operand)), mlirOpOperandGetOperandNumber(operand) as usize)
        };
        operands_that_use(self).map(owner).collect::<SmallVec<[_; 4]>>().into_iter()
    }

    fn is_used(self) -> bool {
        operands_that_use(self).next().is_some()
    }

    fn has_one_use(self) -> bool {
        operands_that_use(self).take(2).count() == 1
    }
}

fn operands_that_use(value: Value) -> impl Iterator<Item = MlirOpOperand> {
    let present = |operand: MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
    // SAFETY: the value is live, and callers finish with the list before anything changes it.
    unsafe {
        successors(present(mlirValueGetFirstUse(value.to_raw())), move |&last| present(mlirOpOperandGetNextUse(last)))
    }
}
