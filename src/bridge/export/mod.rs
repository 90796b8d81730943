//! MLIR to HLO. Each function that `@main` reaches becomes a computation, and so does each region.

mod all_to_all;
mod annotations;
mod asynchronous;
mod builder;
mod control;
mod custom_call;
mod header;
mod locations;
mod ops;
mod order;
mod shardy;
mod top_k;
mod transfer;

use super::Outcome;
use crate::diagnostic::Diagnostic;
use crate::hlo::{self, ComputationId};
use crate::mlir::prelude::*;
use crate::mlir::{self, Codec};
use builder::Builder;
use locations::Locations;
use melior::ir::{Attribute, Module, OperationRef};
use rustc_hash::{FxHashMap, FxHashSet};

/// Converts a verified module of StableHLO, MHLO and Shardy ops. `@main` becomes the entry.
///
/// An op with no HLO opcode is refused, so the passes that expand those come first.
pub fn export(module: &Module) -> Result<hlo::Module, Diagnostic> {
    let root = module.as_operation();
    let mut exporter = Exporter {
        codec: Codec::of(module),
        functions: mlir::functions(root),
        exported: FxHashMap::default(),
        module: hlo::Module::default(),
        locations: Locations::default(),
        named: 0,
    };
    let main = exporter.functions.get("main").copied().ok_or_else(|| root.error("the module has no function @main"))?;
    for (name, function) in exporter.callees_first(main)? {
        let id = Builder::function(&mut exporter, name, function).map_err(|error| error.at(function.position()))?;
        exporter.exported.insert(name, id);
        exporter.module.entry = id;
    }
    exporter.header(root, main).map_err(|error| error.at(root.position()))?;
    exporter.module.stack_frames = exporter.locations.into_tables();
    Ok(exporter.module)
}

struct Exporter<'c, 'a> {
    codec: Codec<'c>,
    functions: FxHashMap<&'c str, OperationRef<'c, 'a>>,
    exported: FxHashMap<&'c str, ComputationId>,
    module: hlo::Module,
    locations: Locations<'c>,
    /// How many names have been made.
    named: usize,
}

impl<'c: 'a, 'a> Exporter<'c, 'a> {
    /// The functions that `main` reaches, each after those that it calls.
    fn callees_first(&self, main: OperationRef<'c, 'a>) -> Outcome<Vec<(&'c str, OperationRef<'c, 'a>)>> {
        let (mut order, mut done) = (Vec::new(), FxHashSet::default());
        let mut begun = FxHashSet::from_iter(["main"]);
        let mut path = vec![("main", main, self.calls_in(main).into_iter())];
        while let Some((name, function, calls)) = path.last_mut() {
            match calls.next() {
                Some((callee, _)) if done.contains(callee) => {}
                Some((callee, call)) if !begun.insert(callee) => {
                    return Err(call.error(format!("@{callee} calls itself, and HLO has no recursion")));
                }
                Some((callee, call)) => {
                    let function = self.functions.get(callee).filter(|function| function.body(0).is_some());
                    let function =
                        *function.ok_or_else(|| call.error(format!("the function @{callee} is not defined")))?;
                    path.push((callee, function, self.calls_in(function).into_iter()));
                }
                None => {
                    done.insert(*name);
                    order.push((*name, *function));
                    path.pop();
                }
            }
        }
        Ok(order)
    }

    /// Each function that a function needs as a computation, with the op that names it.
    fn calls_in(&self, function: OperationRef<'c, 'a>) -> Vec<(&'c str, OperationRef<'c, 'a>)> {
        let mut calls = Vec::new();
        for operation in function.descendants() {
            let callers = match self.dedicated_op(operation).filter(|_| operation.region_count() == 0) {
                Some(inner) => inner.descendants(),
                None => {
                    calls.extend(operation.callees().into_iter().map(|callee| (callee, operation)));
                    continue;
                }
            };
            calls.extend(callers.into_iter().flat_map(|it| it.callees().into_iter().map(move |callee| (callee, it))));
        }
        calls
    }

    fn computation(&self, function: &str) -> Outcome<ComputationId> {
        self.exported
            .get(function)
            .copied()
            .ok_or_else(|| Diagnostic::new(format!("the function @{function} is not defined")))
    }

    /// A name that no other instruction or computation has.
    fn fresh_name(&mut self, stem: &str) -> String {
        self.named += 1;
        [stem, ".", itoa::Buffer::new().format(self.named)].concat()
    }
}

/// A name with only the characters that HLO text allows.
fn identifier(name: &str) -> String {
    let mut name = name.to_owned();
    hlo::names::sanitize(&mut name);
    name
}

/// The value of an attribute that may be absent, but not of another kind.
fn optional<'c, T>(
    name: &str,
    attribute: Option<Attribute<'c>>,
    read: impl FnOnce(Attribute<'c>) -> Option<T>,
) -> Outcome<Option<T>> {
    attribute.map(|attribute| read(attribute).ok_or_else(|| malformed(name))).transpose()
}

/// The same for an attribute of an op.
fn read<'c, T>(
    operation: OperationRef<'c, '_>,
    name: &str,
    read: impl FnOnce(Attribute<'c>) -> Option<T>,
) -> Outcome<Option<T>> {
    optional(name, operation.find(name), read)
}

fn each<'c, T>(array: Attribute<'c>, read: impl FnMut(Attribute<'c>) -> Option<T>) -> Option<Vec<T>> {
    array.as_array()?.into_iter().map(read).collect()
}

fn malformed(name: &str) -> Diagnostic {
    Diagnostic::new(format!("the attribute {name} is malformed"))
}
