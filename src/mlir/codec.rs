//! The [`Codec`], which holds what translating between MLIR and [`crate::ir`] has worked out so far.

use super::decode::Decoder;
use super::prelude::*;
use super::{NewOp, sys};
use crate::ir::{ArrayShape, ElementType, Op, Shape};
use melior::ir::{Attribute, Location, Module, Operation, OperationRef, Region, Type, Value};
use melior::{Context, ContextRef};
use mlir_sys::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{OnceCell, RefCell};

/// One of the two dialects that spell HLO's ops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// StableHLO, with MHLO for the ops that it lacks.
    #[default]
    Stablehlo,
    /// MHLO.
    Mhlo,
}

impl Dialect {
    /// The prefix of its ops.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stablehlo => "stablehlo",
            Self::Mhlo => "mhlo",
        }
    }

    /// MHLO for one of its ops, or else StableHLO.
    pub fn of(operation: OperationRef) -> Self {
        if operation.full_name().starts_with("mhlo.") { Self::Mhlo } else { Self::Stablehlo }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Mhlo { Self::Stablehlo } else { Self::Mhlo }
    }
}

/// Translates types, attributes and ops to and from [`crate::ir`]. It caches, so keep one for a whole module.
pub struct Codec<'c> {
    context: ContextRef<'c>,
    loaded: RefCell<SmallVec<[String; 4]>>,
    pub(super) element_types: [OnceCell<Option<Type<'c>>>; ElementType::ALL.len()],
    /// By the address of the type: its shape, and how many shapes that is made of.
    pub(super) shapes: RefCell<FxHashMap<usize, (Shape, usize)>>,
    /// By the address of the op's name.
    pub(super) decoders: RefCell<FxHashMap<usize, Option<Decoder>>>,
    /// For each dialect, the ops to copy. They have no operands, and are in no block.
    pub(super) models: [RefCell<FxHashMap<Op, Operation<'c>>>; 2],
    /// Those of static arrays.
    pub(super) tensor_types: RefCell<FxHashMap<ArrayShape, Type<'c>>>,
}

impl<'c> Codec<'c> {
    /// A codec for a context that [`super::context`] made.
    pub fn new(context: &'c Context) -> Self {
        // SAFETY: the context lives for `'c`.
        Self::within(unsafe { ContextRef::from_raw(context.to_raw()) })
    }

    /// A codec for the context of a module.
    pub fn of(module: &Module<'c>) -> Self {
        Self::within(module.context())
    }

    pub(super) fn within(context: ContextRef<'c>) -> Self {
        Self {
            context,
            loaded: RefCell::default(),
            element_types: [const { OnceCell::new() }; _],
            shapes: RefCell::default(),
            decoders: RefCell::default(),
            models: Default::default(),
            tensor_types: RefCell::default(),
        }
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        // SAFETY: the reference points into `self`, and does not outlive it.
        unsafe { self.context.to_ref() }
    }

    pub(super) fn raw(&self) -> MlirContext {
        self.context().to_raw()
    }

    /// Loads a dialect, so that its ops and attributes can be made.
    pub(super) fn load(&self, dialect: &str) {
        let mut loaded = self.loaded.borrow_mut();
        if !loaded.iter().any(|name| name == dialect) {
            self.context().get_or_load_dialect(dialect);
            loaded.push(dialect.to_owned());
        }
    }

    /// Adds or changes an attribute of an op.
    pub fn set_attribute(&self, operation: OperationRef<'c, '_>, name: &str, value: Attribute<'c>) {
        // SAFETY: the op is live, and the context copies the name.
        unsafe { mlirOperationSetAttributeByName(operation.to_raw(), sys::lend(name), value.to_raw()) }
    }

    /// Whether an op of this name exists.
    pub fn has_operation(&self, name: &str) -> bool {
        self.load(name.split_once('.').map_or(name, |(dialect, _)| dialect));
        self.context().is_registered_operation(name)
    }

    /// An op that is in no block yet, from its name and parts.
    pub fn operation(
        &self,
        name: &str,
        operands: &[Value<'c, '_>],
        results: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
        regions: Vec<Region<'c>>,
        location: Location<'c>,
    ) -> Operation<'c> {
        self.load(name.split_once('.').map_or(name, |(dialect, _)| dialect));
        let operands: SmallVec<[_; 8]> = operands.iter().map(Value::to_raw).collect();
        let results: SmallVec<[_; 8]> = results.iter().map(Type::to_raw).collect();
        let regions: SmallVec<[_; 2]> = regions.into_iter().map(Region::into_raw).collect();
        let attributes = self.named_attributes(attributes);
        // SAFETY: slices go with their lengths and are copied. The op takes over the regions.
        unsafe {
            let mut state = mlirOperationStateGet(sys::lend(name), location.to_raw());
            if !operands.is_empty() {
                mlirOperationStateAddOperands(&mut state, operands.len() as isize, operands.as_ptr());
            }
            if !results.is_empty() {
                mlirOperationStateAddResults(&mut state, results.len() as isize, results.as_ptr());
            }
            if !regions.is_empty() {
                mlirOperationStateAddOwnedRegions(&mut state, regions.len() as isize, regions.as_ptr());
            }
            if !attributes.is_empty() {
                mlirOperationStateAddAttributes(&mut state, attributes.len() as isize, attributes.as_ptr());
            }
            Operation::from_raw(mlirOperationCreate(&mut state))
        }
    }

    /// An op with the name and attributes of another.
    pub(super) fn operation_like(&self, model: &Operation<'c>, new: NewOp<'c, '_>) -> Operation<'c> {
        let operands: SmallVec<[_; 8]> = new.operands.iter().map(Value::to_raw).collect();
        let results: SmallVec<[_; 8]> = new.results.iter().map(Type::to_raw).collect();
        let regions: Vec<_> = new.regions.into_iter().map(Region::into_raw).collect();
        // SAFETY: slices go with their lengths and are copied. The op takes over the regions.
        unsafe {
            Operation::from_raw(sys::hloBridgeOperationCreateLike(
                model.to_raw(),
                new.location.to_raw(),
                operands.len(),
                operands.as_ptr(),
                results.len(),
                results.as_ptr(),
                regions.len(),
                regions.as_ptr(),
            ))
        }
    }
}
