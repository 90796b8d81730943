//! Replaces tuples by their elements, depth first, and drops tokens if asked to.
//!
//! Each op that carries tuples is rebuilt on its own, between ops that take them apart and put them together again.
//! Those then cancel.

use super::functions::signature;
use super::rewriter::{Types, Values, blocks_of, defined_by, inner_first, short_name, types_of};
use super::{Outcome, Rewriter};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{CustomCall, OutputAlias};
use crate::ir::{Dims, Op, Shape};
use crate::mlir::prelude::*;
use melior::ir::{Attribute, OperationRef, Type, Value};
use smallvec::smallvec;

/// The attributes that say where a custom call's tokens stood.
const TOKEN_POSITIONS: [&str; 2] = ["hlo_bridge.token_operands", "hlo_bridge.token_results"];

/// Where a custom call had tokens before they were dropped: among its flattened operands, and among its results.
pub fn token_positions(call: OperationRef) -> (Dims, Dims) {
    TOKEN_POSITIONS.map(|name| call.find(name).and_then(Attribute::as_integers).unwrap_or_default()).into()
}

/// Takes tuples out of functions, calls, control flow and custom calls.
pub(super) fn flatten_tuples<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    Flattener { rewriter, drops_tokens: false }.run()
}

/// Takes out tuples and tokens. Side effects are then ordered by the order of their ops.
pub(super) fn drop_tokens<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    Flattener { rewriter, drops_tokens: true }.run()
}

#[derive(Clone, Copy)]
pub(super) struct Flattener<'c, 'a> {
    pub rewriter: &'a Rewriter<'c, 'a>,
    pub drops_tokens: bool,
}

impl<'c: 'a, 'a> Flattener<'c, 'a> {
    fn run(self) -> Outcome {
        let mut has_packing = false;
        self.rewriter.rewrite(|operation| {
            has_packing |= self.is_packing(operation);
            let replacement = self.flatten(operation)?;
            has_packing |= replacement.is_some();
            Ok(replacement)
        })?;
        if has_packing {
            self.cancel();
        }
        Ok(())
    }

    fn is_packing(self, operation: OperationRef<'c, 'a>) -> bool {
        match short_name(operation) {
            "tuple" | "get_tuple_element" => true,
            "after_all" | "create_token" => self.drops_tokens,
            _ => false,
        }
    }

    fn cancel(self) {
        let mut packing = inner_first(self.rewriter.module());
        packing.retain(|&operation| self.is_packing(operation));
        for &operation in &packing {
            if let Some(element) = element_of_tuple(operation) {
                self.rewriter.replace(operation, &[element]);
            }
        }
        let unused = packing.into_iter().rev().filter(|operation| !operation.outputs().into_iter().any(Value::is_used));
        unused.for_each(|operation| self.rewriter.erase(operation));
    }

    fn is_flat(self, types: &[Type<'c>]) -> bool {
        let is_token =
            |ty| !Type::is_ranked_tensor(&ty) && self.rewriter.shape(ty).is_ok_and(|shape| shape == Shape::Token);
        types.iter().all(|&ty| !(ty.is_tuple() || (self.drops_tokens && is_token(ty))))
    }

    fn is_kept(self, leaf: &Shape) -> bool {
        !(self.drops_tokens && *leaf == Shape::Token)
    }

    fn flat_types(self, types: &[Type<'c>]) -> Outcome<Types<'c>> {
        let mut flat = Types::new();
        for &ty in types {
            if self.is_flat(&[ty]) {
                flat.push(ty);
                continue;
            }
            for leaf in self.rewriter.shape(ty)?.leaves().filter(|leaf| self.is_kept(leaf)) {
                flat.push(self.rewriter.type_for(leaf)?);
            }
        }
        Ok(flat)
    }

    /// The leaves of some values.
    pub fn unpack(self, values: &[Value<'c, 'a>]) -> Outcome<Values<'c, 'a>> {
        let (mut leaves, mut pending) = (Values::new(), values.iter().rev().copied().collect::<Vec<_>>());
        while let Some(value) = pending.pop() {
            if self.is_flat(&[value.r#type()]) {
                leaves.push(value);
            } else if let Some(tuple) = defined_by(value, "tuple") {
                pending.extend(tuple.inputs().into_iter().rev());
            } else if let Shape::Tuple(elements) = self.rewriter.shape_of(value)? {
                let start = pending.len();
                for (element, index) in elements.iter().zip(0..) {
                    let result = self.rewriter.type_for(element)?;
                    pending.extend(
                        self.rewriter.insert(&Op::GetTupleElement { index }, &[value], &[result], &[])?.outputs(),
                    );
                }
                pending[start..].reverse();
            }
        }
        Ok(leaves)
    }

    /// Values of some types, made of leaves.
    pub fn pack(self, types: &[Type<'c>], leaves: Values<'c, 'a>) -> Outcome<Values<'c, 'a>> {
        let leaves = &mut leaves.into_iter();
        let pack = |&ty| {
            if self.is_flat(&[ty]) { next_leaf(leaves) } else { self.pack_shape(&self.rewriter.shape(ty)?, leaves) }
        };
        types.iter().map(pack).collect()
    }

    pub fn pack_shape(self, shape: &Shape, leaves: &mut impl Iterator<Item = Value<'c, 'a>>) -> Outcome<Value<'c, 'a>> {
        let (op, operands) = match shape {
            Shape::Tuple(elements) => {
                (Op::Tuple, elements.iter().map(|element| self.pack_shape(element, leaves)).collect::<Outcome<_>>()?)
            }
            leaf if self.is_kept(leaf) => return next_leaf(leaves),
            _ => (Op::AfterAll, Values::new()),
        };
        let ty = if op == Op::Tuple {
            self.rewriter.tuple_type(&types_of(&operands))
        } else {
            self.rewriter.type_for(shape)?
        };
        Ok(self.rewriter.insert(&op, &operands, &[ty], &[])?.outputs()[0])
    }

    fn flatten(self, operation: OperationRef<'c, 'a>) -> Outcome<Option<Values<'c, 'a>>> {
        let name = short_name(operation);
        match name {
            "func.func" => return self.function(operation),
            "while" | "if" | "case" | "optimization_barrier" | "custom_call" | "func.call" | "composite" | "fusion" => {
            }
            "copy" | "add_dependency" if self.drops_tokens => return Ok(Some(smallvec![operation.inputs()[0]])),
            _ => return Ok(None),
        }
        let (inputs, results) = (operation.inputs(), types_of(&operation.outputs()));
        if self.is_flat(&types_of(&inputs)) && self.is_flat(&results) {
            return Ok(None);
        }
        let flat = self.rebuild(operation, &self.unpack(&inputs)?, &self.flat_types(&results)?)?;
        if name == "custom_call" {
            self.renumber(operation, flat)?;
        }
        self.pack(&results, flat.outputs()).map(Some)
    }

    /// An op like another with other operands and results, and its regions flattened.
    fn rebuild(
        self,
        old: OperationRef<'c, 'a>,
        operands: &[Value<'c, 'a>],
        results: &[Type<'c>],
    ) -> Outcome<OperationRef<'c, 'a>> {
        let blocks = blocks_of(old);
        let nested: Vec<Types> =
            blocks.map(|block| block.arguments().map(|argument| argument.r#type()).collect()).collect();
        let flat: Vec<Types> = nested.iter().map(|types| self.flat_types(types)).collect::<Outcome<_>>()?;
        let new =
            self.rewriter.insert_like(old, operands, results, &flat.iter().map(Types::as_slice).collect::<Vec<_>>());
        for (region, parameters) in nested.iter().enumerate() {
            let body = |leaves| self.unpack(&self.rewriter.splice(old, region, &self.pack(parameters, leaves)?)?);
            self.rewriter.fill(new, region, body)?;
        }
        Ok(new)
    }

    fn function(self, function: OperationRef<'c, 'a>) -> Outcome<Option<Values<'c, 'a>>> {
        let (parameters, results) = signature(self.rewriter, function)?;
        if self.is_flat(&parameters) && self.is_flat(&results) {
            return Ok(None);
        }
        let has_body = function.body(0).is_some();
        let flat = if has_body { self.rebuild(function, &[], &[])? } else { function };
        self.rewriter.set_signature(flat, &self.flat_types(&parameters)?, &self.flat_types(&results)?);
        for (name, types) in [("arg_attrs", parameters), ("res_attrs", results)] {
            let Some(old) = function.find(name).and_then(Attribute::as_array) else { continue };
            let mut new = Vec::new();
            for (attributes, ty) in old.into_iter().zip(types) {
                let attributes = if self.is_flat(&[ty]) { attributes } else { self.rewriter.dictionary(&[]) };
                new.extend(self.flat_types(&[ty])?.iter().map(|_| attributes));
            }
            self.rewriter.set_attribute(flat, name, self.rewriter.array(&new));
        }
        Ok(has_body.then(Values::new))
    }

    /// Brings up to date the attributes of a custom call that count its operands and results.
    fn renumber(self, old: OperationRef<'c, 'a>, new: OperationRef<'c, 'a>) -> Outcome {
        let rewriter = self.rewriter;
        let Op::CustomCall { call } = rewriter.decode(old)? else { return Ok(()) };
        let operands =
            Shape::Tuple(old.inputs().into_iter().map(|operand| rewriter.shape_of(operand)).collect::<Outcome<_>>()?);
        let result = rewriter.result_shape(old)?;
        for ((shape, layouts), tokens) in
            [(&operands, "operand_layouts"), (&result, "result_layouts")].into_iter().zip(TOKEN_POSITIONS)
        {
            if let Some(all) = old.find(layouts).and_then(Attribute::as_array) {
                let kept = all
                    .into_iter()
                    .zip(shape.leaves())
                    .filter(|(_, leaf)| self.is_kept(leaf))
                    .map(|(layout, _)| layout);
                rewriter.set_attribute(new, layouts, rewriter.array(&kept.collect::<Vec<_>>()));
            }
            let dropped: Dims =
                shape.leaves().zip(0..).filter(|(leaf, _)| !self.is_kept(leaf)).map(|(_, place)| place).collect();
            if !dropped.is_empty() {
                rewriter.set_attribute(new, tokens, rewriter.integers(&dropped));
                rewriter.set_attribute(new, "has_side_effect", rewriter.boolean(true));
            }
        }
        if call.aliases.is_empty() {
            return Ok(());
        }
        let mut aliases = Vec::new();
        for alias in &call.aliases {
            let input = self.leaf_range(&operands, &[&[alias.operand][..], &alias.operand_index].concat());
            for (operand, output) in input.zip(self.leaf_range(&result, &alias.output_index)) {
                let output_index = if new.result_count() == 1 { Dims::new() } else { smallvec![output] };
                aliases.push(OutputAlias { output_index, operand, operand_index: Dims::new() });
            }
        }
        // An op of its own spells the attribute in the right dialect.
        let speller = rewriter.insert(
            &Op::CustomCall { call: Box::new(CustomCall { aliases, ..Default::default() }) },
            &[],
            &[],
            &[],
        )?;
        let aliases = speller.find("output_operand_aliases").unwrap_or_else(|| rewriter.array(&[]));
        rewriter.set_attribute(new, "output_operand_aliases", aliases);
        rewriter.erase(speller);
        Ok(())
    }

    /// The places, among the kept leaves of a shape, of those in the part at a path.
    fn leaf_range(self, mut shape: &Shape, path: &[i64]) -> std::ops::Range<i64> {
        let count = |shape: &Shape| shape.leaves().filter(|leaf| self.is_kept(leaf)).count() as i64;
        let mut start = 0;
        for &index in path {
            let Some((before, [part, ..])) = shape.as_tuple().and_then(|parts| parts.split_at_checked(index as usize))
            else {
                return 0..0;
            };
            start += before.iter().map(count).sum::<i64>();
            shape = part;
        }
        start..start + count(shape)
    }
}

fn next_leaf<'c, 'a>(leaves: &mut impl Iterator<Item = Value<'c, 'a>>) -> Outcome<Value<'c, 'a>> {
    leaves.next().ok_or_else(|| Diagnostic::new("there are too few values to fill the tuple"))
}

/// What a `get_tuple_element` gives, if its operand is made by a `tuple`.
pub(super) fn element_of_tuple<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> Option<Value<'c, 'a>> {
    (short_name(operation) == "get_tuple_element").then_some(())?;
    let index = usize::try_from(operation.find("index")?.as_integer()?).ok()?;
    defined_by(operation.operand(0).ok()?, "tuple")?.operand(index).ok()
}
