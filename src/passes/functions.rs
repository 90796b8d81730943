//! Reading and changing the signatures of functions.

use super::rewriter::{Types, body_of, types_of};
use super::{Outcome, Rewriter};
use crate::diagnostic::Diagnostic;
use crate::mlir::prelude::*;
use crate::mlir::{Codec, functions};
use melior::ir::{Attribute, OperationRef, Type};

/// The types that a function declares for its parameters and its results.
pub(super) fn signature<'c: 'a, 'a>(
    codec: &Codec<'c>,
    function: OperationRef<'c, 'a>,
) -> Outcome<(Vec<Type<'c>>, Vec<Type<'c>>)> {
    let signature = function.find("function_type").and_then(|ty| codec.signature(ty.as_type()?));
    signature.ok_or_else(|| function.error("the function has no type"))
}

/// Whether a function can be called from outside its module. `main` always can.
pub(super) fn is_public<'c: 'a, 'a>(function: OperationRef<'c, 'a>) -> bool {
    function.symbol_name() == Some("main")
        || function.find("sym_visibility").and_then(Attribute::as_str).is_none_or(|word| word == "public")
}

impl<'c: 'a, 'a> Rewriter<'c, 'a> {
    /// The module's functions, in order.
    pub fn functions(&self) -> Vec<OperationRef<'c, 'a>> {
        let members = self.module().body(0).into_iter().flat_map(BlockExt::operations);
        members.filter(|member| member.full_name() == "func.func").collect()
    }

    /// The function of a name.
    pub fn function(&self, name: &str) -> Outcome<OperationRef<'c, 'a>> {
        let function = functions(self.module()).get(name).copied();
        function.ok_or_else(|| Diagnostic::new(format!("the module has no function @{name}")))
    }

    /// Gives a function the type of what its body takes and returns.
    pub fn update_signature(&self, function: OperationRef<'c, 'a>) -> Outcome {
        let (block, terminator) = body_of(function, 0)?;
        let parameters: Types = block.arguments().map(|argument| argument.r#type()).collect();
        self.set_signature(function, &parameters, &types_of(&terminator.inputs()));
        Ok(())
    }

    pub(super) fn set_signature(&self, function: OperationRef<'c, 'a>, parameters: &[Type<'c>], results: &[Type<'c>]) {
        self.set_attribute(function, "function_type", self.type_attribute(self.function_type(parameters, results)));
    }
}
