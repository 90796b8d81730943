//! Respells a module in StableHLO or in MHLO. An op that the target dialect lacks stays as it is.

use super::rewriter::{blocks_of, short_name};
use super::{Outcome, Rewriter};
use crate::mlir::Dialect;
use crate::mlir::prelude::*;
use melior::ir::{Attribute, OperationRef};

pub(super) fn stablehlo_to_mhlo<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    legalize(rewriter, Dialect::Mhlo)
}

pub(super) fn mhlo_to_stablehlo<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    legalize(rewriter, Dialect::Stablehlo)
}

fn legalize<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, to: Dialect) -> Outcome {
    rewriter.rewrite(|operation| {
        let parameters = blocks_of(operation).flat_map(BlockExt::arguments);
        for value in parameters.chain(operation.outputs()) {
            value.set_type(rewriter.convert_type(value.r#type(), to)?);
        }
        if let Some(signature) = operation.find("function_type").and_then(Attribute::as_type) {
            rewriter.set_attribute(
                operation,
                "function_type",
                rewriter.type_attribute(rewriter.convert_type(signature, to)?),
            );
        }
        // A region ends in the return of its op's dialect.
        let owner = if operation.is_return() { operation.parent_operation().unwrap_or(operation) } else { operation };
        let moves = has_counterpart(rewriter, owner, to) || owner.full_name().starts_with(to.name());
        if !moves || !has_counterpart(rewriter, operation, to) {
            return Ok(None);
        }
        // An annotation belongs to whoever wrote it, and keeps its spelling.
        let is_annotation = |value| operation.annotations().any(|(_, annotation)| annotation == value);
        let convert = |(name, value)| {
            Ok((name, if is_annotation(value) { value } else { rewriter.convert_attribute(value, to)? }))
        };
        let attributes = operation
            .attributes()
            .filter(|(_, value)| !is_default_schedule(*value))
            .map(convert)
            .collect::<Outcome<Vec<_>>>()?;
        let (name, results) =
            (format!("{}.{}", to.name(), short_name(operation)), super::rewriter::types_of(&operation.outputs()));
        Ok(Some(rewriter.rebuild(operation, &name, &operation.inputs(), &results, &attributes).outputs()))
    })
}

fn is_default_schedule(attribute: Attribute) -> bool {
    attribute.parameters("custom_call_schedule").and_then(|schedule| schedule.entry("value")?.as_str()) == Some("NONE")
}

/// Whether an op is of the other dialect, and can be said in this one.
fn has_counterpart<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>, to: Dialect) -> bool {
    let name = short_name(operation);
    let is_shared = match name {
        "async_start" | "async_done" => false,
        "custom_call" => operation.find("custom_call_schedule").is_none_or(is_default_schedule),
        "all_to_all" => operation.find("split_dimension").is_some(),
        _ => name != operation.full_name(),
    };
    is_shared && Dialect::of(operation) != to && rewriter.has_operation(&format!("{}.{name}", to.name()))
}
