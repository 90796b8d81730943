//! HLO to MLIR. A computation that is called by name becomes a function, and any other a region at each use.

mod annotations;
mod body;
mod communication;
mod custom_call;
mod header;
mod locations;
mod ops;

use super::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{self, ComputationId};
use crate::ir::{Op, Shape};
use crate::mlir::prelude::*;
use crate::mlir::{Codec, Dialect};
use body::Body;
use locations::Locations;
use melior::Context;
use melior::ir::{Attribute, Location, Module, Operation, Region, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cell::RefCell;

/// How to import a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions {
    /// The dialect to write.
    pub dialect: Dialect,
    /// Whether names, metadata and stack frames become locations.
    pub debug_info: bool,
    /// Whether to save the time that it takes to give each op its [position](crate::mlir::position) in the HLO text, as when
    /// the module will only be printed. An error in the import itself has a position either way.
    pub forget_positions: bool,
}

/// Converts a [verified](hlo::verify) HLO module. Its entry becomes `@main`, and functions take and return no tuples.
pub fn import<'c>(
    context: &'c Context,
    module: &hlo::Module,
    options: &ImportOptions,
) -> Result<Module<'c>, Diagnostic> {
    let codec = Codec::new(context);
    let roles = roles(module);
    check_growth(module, &roles)?;
    let importer = Importer {
        locations: Locations::new(&codec, module, options)?,
        codec,
        module,
        options: *options,
        functions: RefCell::default(),
        symbols: RefCell::default(),
        taken: RefCell::new(FxHashSet::from_iter(["main".to_owned()])),
    };
    for ((id, _), role) in module.iter().zip(roles) {
        let symbol = if role == Role::Region { String::new() } else { importer.function(id, role)? };
        importer.symbols.borrow_mut().push(symbol);
    }
    let result = Module::new(importer.locations.unknown);
    for (name, value) in importer.header()? {
        importer.codec.set_attribute(result.as_operation(), name, value);
    }
    for function in importer.functions.take() {
        result.body().append_operation(function);
    }
    Ok(result)
}

type Attributes<'c> = SmallVec<[(&'static str, Attribute<'c>); 6]>;
type Values<'c> = SmallVec<[Value<'c, 'c>; 4]>;
type Types<'c> = SmallVec<[Type<'c>; 4]>;

struct Importer<'c, 'm> {
    codec: Codec<'c>,
    module: &'m hlo::Module,
    options: ImportOptions,
    locations: Locations<'c>,
    functions: RefCell<Vec<Operation<'c>>>,
    /// The function of each computation so far, or nothing if it has none.
    symbols: RefCell<Vec<String>>,
    taken: RefCell<FxHashSet<String>>,
}

/// How a computation is called. Of several ways, the last here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Uncalled,
    Region,
    Function,
    Asynchronous,
}

impl Role {
    fn of_callee(op: &Op) -> Self {
        match op {
            Op::Call { .. } | Op::CustomCall { .. } => Self::Function,
            Op::AsyncStart { .. } => Self::Asynchronous,
            _ => Self::Region,
        }
    }
}

fn roles(module: &hlo::Module) -> Vec<Role> {
    let mut roles = vec![Role::Uncalled; module.computations.len()];
    roles[module.entry.index()] = Role::Function;
    for instruction in module.computations.iter().flat_map(|computation| &computation.instructions) {
        for callee in &instruction.called {
            roles[callee.index()] = Role::of_callee(&instruction.op).max(roles[callee.index()]);
        }
    }
    roles
}

/// A region is copied for each use, so nested ones could grow exponentially.
fn check_growth(module: &hlo::Module, roles: &[Role]) -> Outcome {
    const MAX_GROWTH: usize = 64;
    const ALWAYS_ALLOWED: usize = 1 << 20;

    let mut sizes: Vec<usize> = Vec::with_capacity(roles.len());
    for computation in &module.computations {
        let with_regions = computation.instructions.iter().filter(|it| Role::of_callee(&it.op) == Role::Region);
        let regions = with_regions.flat_map(|it| &it.called).filter_map(|callee| sizes.get(callee.index()).copied());
        sizes.push(regions.fold(computation.instructions.len(), usize::saturating_add));
    }
    let before: usize = module.computations.iter().map(|computation| computation.instructions.len()).sum();
    let functions = sizes.into_iter().zip(roles).filter(|&(_, &role)| role != Role::Region);
    if functions.map(|(size, _)| size).fold(0, usize::saturating_add) <= ALWAYS_ALLOWED.max(before * MAX_GROWTH) {
        return Ok(());
    }
    let why =
        format!("copying each computation into its callers' regions grows the module more than {MAX_GROWTH} times");
    Err(module.entry_computation().root_instruction().locate(Diagnostic::new(why)))
}

impl<'c, 'm> Importer<'c, 'm> {
    /// Imports a computation as a function, and returns its name.
    fn function(&self, id: ComputationId, role: Role) -> Outcome<String> {
        let computation = &self.module[id];
        let (region, inputs, results) = Body::region(self, computation, None, "func.return", 0)?;
        let mut attributes = self.interface(computation)?;
        if !computation.execution_thread.is_empty() || role == Role::Asynchronous {
            attributes.push((names::EXECUTION_THREAD, self.thread(computation.execution_thread.as_bytes())));
        }
        if !computation.backend_config.is_empty() {
            attributes.push((names::BACKEND_CONFIG, self.codec.string(&computation.backend_config)));
        }
        let name = (id != self.module.entry).then_some(&*computation.name);
        let location = self.locations.place(&self.codec, computation.root_instruction());
        Ok(self.define(name, region, self.codec.function_type(&inputs, &results), attributes, location))
    }

    /// Adds `@main` or a private function, and returns the name that it got.
    fn define(
        &self,
        name: Option<&str>,
        region: Region<'c>,
        ty: Type<'c>,
        mut attributes: Attributes<'c>,
        location: Location<'c>,
    ) -> String {
        let symbol = name.map_or_else(|| "main".to_owned(), |name| self.fresh_symbol(name));
        attributes.push(("sym_name", self.codec.string(&symbol)));
        attributes.push(("function_type", self.codec.type_attribute(ty)));
        attributes.extend(name.map(|_| ("sym_visibility", self.codec.string("private"))));
        self.functions.borrow_mut().push(self.codec.operation(
            "func.func",
            &[],
            &[],
            &attributes,
            vec![region],
            location,
        ));
        symbol
    }

    fn fresh_symbol(&self, name: &str) -> String {
        let (mut taken, mut symbol) = (self.taken.borrow_mut(), name.to_owned());
        while !taken.insert(symbol.clone()) {
            symbol = format!("{symbol}_{}", taken.len());
        }
        symbol
    }

    fn symbol(&self, id: ComputationId) -> Outcome<Attribute<'c>> {
        let symbols = self.symbols.borrow();
        let symbol = symbols.get(id.index()).ok_or_else(|| Diagnostic::new("a computation comes after its caller"))?;
        Ok(self.codec.symbol(symbol))
    }

    fn thread(&self, name: &[u8]) -> Attribute<'c> {
        self.codec.string(if name.is_empty() { b"main" } else { name })
    }

    fn type_of(&self, shape: &Shape) -> Outcome<Type<'c>> {
        self.codec.type_of(shape, self.options.dialect)
    }

    fn leaf_types(&self, shape: &Shape) -> Outcome<Types<'c>> {
        shape.leaves().map(|leaf| self.type_of(leaf)).collect()
    }
}

/// The one shape, or else the tuple of them all.
fn one_or_tuple<'s>(shapes: impl Iterator<Item = &'s Shape>) -> Shape {
    match <[Shape; 1]>::try_from(shapes.cloned().collect::<Vec<_>>()) {
        Ok([shape]) => shape,
        Err(shapes) => Shape::Tuple(shapes),
    }
}

/// Whether any array in a shape is not plainly row-major.
fn has_layout(shape: &Shape) -> bool {
    shape.leaves().any(|leaf| match leaf {
        Shape::Array(array) | Shape::Buffer(array) => {
            array.layout.as_ref().is_some_and(|layout| layout.details.is_some() || !layout.is_row_major())
        }
        _ => false,
    })
}
