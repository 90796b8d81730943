//! Makes asynchronous work happen where it starts. What was in flight becomes a tuple.

use super::functions::signature;
use super::rewriter::{Values, blocks_of, types_of};
use super::tuples::Flattener;
use super::{Outcome, Rewriter};
use crate::ir::{Op, Shape, rules};
use crate::mlir::functions;
use crate::mlir::prelude::*;
use melior::ir::{OperationRef, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub(super) fn make_synchronous<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    let tuples = Flattener { rewriter, drops_tokens: false };
    let functions = functions(rewriter.module());
    let mut changed = false;
    rewriter.rewrite(|operation| {
        let results = match operation.full_name() {
            "mhlo.async_start" => smallvec![start(tuples, operation, &functions)?],
            "mhlo.async_update" => operation.inputs().into_iter().take(1).collect(),
            "mhlo.async_done" => finish(tuples, operation, 1..2)?,
            "stablehlo.async_start" => {
                let results = rewriter.splice(operation, 0, &operation.inputs())?;
                rewriter.insert(&Op::Tuple, &results, &[rewriter.tuple_type(&types_of(&results))], &[])?.outputs()
            }
            "stablehlo.async_done" => finish(tuples, operation, 0..usize::MAX)?,
            _ => return Ok(None),
        };
        changed = true;
        Ok(Some(results))
    })?;
    if changed { respell_bundles(rewriter) } else { Ok(()) }
}

/// Calls the function, and makes the bundle of its operands, its results and zeros for the rest.
fn start<'c: 'a, 'a>(
    tuples: Flattener<'c, 'a>,
    operation: OperationRef<'c, 'a>,
    functions: &FxHashMap<&'c str, OperationRef<'c, 'a>>,
) -> Outcome<Value<'c, 'a>> {
    let rewriter = tuples.rewriter;
    let callee = operation.callees().first().and_then(|name| Some((*name, *functions.get(name)?)));
    let (name, callee) = callee.ok_or_else(|| operation.error("async_start names no function"))?;
    let (parameters, results) = signature(rewriter, callee)?;
    let mut leaves = tuples.unpack(&operation.inputs())?;
    let arguments = repack(tuples, &parameters, leaves.clone())?;
    let call = rewriter.insert_named("func.call", &arguments, &results, &[("callee", rewriter.symbol(name))], &[]);
    leaves.extend(tuples.unpack(&call.outputs())?);
    let bundle = rewriter.result_shape(operation)?;
    leaves.extend(
        bundle
            .leaves()
            .skip(leaves.len())
            .filter_map(Shape::as_array)
            .map(|context| rewriter.zeros(context.clone()).value()),
    );
    Ok(repack(tuples, &[rewriter.type_for(&bundle)?], leaves)?[0])
}

/// The op's results, from some members of its operand.
fn finish<'c: 'a, 'a>(
    tuples: Flattener<'c, 'a>,
    operation: OperationRef<'c, 'a>,
    members: std::ops::Range<usize>,
) -> Outcome<Values<'c, 'a>> {
    let (rewriter, bundle) = (tuples.rewriter, operation.inputs()[0]);
    let mut results = Values::new();
    for (member, index) in
        rewriter.shape_of(bundle)?.as_tuple().unwrap_or_default().iter().zip(0..).take(members.end).skip(members.start)
    {
        results.extend(
            rewriter.insert(&Op::GetTupleElement { index }, &[bundle], &[rewriter.type_for(member)?], &[])?.outputs(),
        );
    }
    repack(tuples, &types_of(&operation.outputs()), tuples.unpack(&results)?)
}

/// Packs leaves into values of some types, if they have the right shapes. The verifier leaves bundles open.
fn repack<'c: 'a, 'a>(
    tuples: Flattener<'c, 'a>,
    types: &[Type<'c>],
    leaves: Values<'c, 'a>,
) -> Outcome<Values<'c, 'a>> {
    let rewriter = tuples.rewriter;
    let (whole, found) =
        (rewriter.shape(rewriter.tuple_type(types))?, rewriter.shape(rewriter.tuple_type(&types_of(&leaves)))?);
    if !rules::compatible(&Shape::Tuple(whole.leaves().cloned().collect()), &found) {
        return Err(rewriter
            .anchor()
            .error(format!("the asynchronous op's values have the wrong shapes: expected {whole}, found {found}")));
    }
    tuples.pack(types, leaves)
}

/// Gives the type of a tuple to each value that carried work in flight, such as the state of a loop.
fn respell_bundles<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    rewriter.rewrite(|operation| {
        let parameters = blocks_of(operation).flat_map(BlockExt::arguments);
        for value in parameters.chain(operation.outputs()).filter(|value| !value.r#type().is_ranked_tensor()) {
            if let Ok(bundle @ Shape::Tuple(_)) = rewriter.shape_of(value) {
                value.set_type(rewriter.type_for(&bundle)?);
            }
        }
        if operation.full_name() == "func.func" && operation.body(0).is_some() {
            rewriter.update_signature(operation)?;
        }
        Ok(None)
    })
}
