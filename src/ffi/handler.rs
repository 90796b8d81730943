//! Makes a Rust function a handler: matches its parameters to a call once, and fills them in for each run.

use super::registry::Invoke;
use super::site::Buffer;
use super::{CallSite, FromAttribute, HandlerError, Run, TypeIdNameRegistry};
use crate::runtime::Array;
use std::sync::{Arc, Mutex};

/// A type that a handler can take as a parameter.
///
/// | parameter | takes |
/// | --- | --- |
/// | [`TensorRef`](super::TensorRef), the `*MemrefView`s | the next operand |
/// | [`TensorMut`](super::TensorMut), the `*MemrefViewMut`s | the next result |
/// | [`TensorInPlace`](super::TensorInPlace) | the next operand and the next result |
/// | [`RemainingOperands`](super::RemainingOperands), [`RemainingResults`](super::RemainingResults) | all that are left |
/// | a number, `bool`, `&str`, `&[T]`, or `&T` for any [`FromAttribute`] | the attribute with the next name |
/// | [`Attributes`](super::Attributes) | all the attributes |
/// | [`Threads`](super::Threads) | nothing |
pub trait Parameter {
    /// What is kept from compile time.
    #[doc(hidden)]
    type Bound: Send + Sync + 'static;
    /// The type itself, for the time of one call.
    #[doc(hidden)]
    type Borrowed<'a>;

    #[doc(hidden)]
    fn describe(signature: &mut Signature<'_>) -> String;

    #[doc(hidden)]
    fn bind(binder: &mut Binder<'_>) -> Result<Self::Bound, HandlerError>;

    /// # Safety
    /// `frame` must belong to the call that `bound` was bound to, and be used for it only once.
    #[doc(hidden)]
    unsafe fn get<'a>(bound: &'a Self::Bound, frame: Frame<'a>) -> Self::Borrowed<'a>;
}

/// A function or closure of up to 20 [`Parameter`]s that returns `Result<(), HandlerError>`.
pub trait Handler<Parameters>: Send + Sync + 'static {
    #[doc(hidden)]
    fn describe(signature: &mut Signature<'_>) -> String;

    #[doc(hidden)]
    fn bind(self: Arc<Self>, binder: Binder<'_>) -> Result<Box<dyn Invoke>, HandlerError>;
}

/// The pointers of one call. No result overlaps another, or an operand that is lent as a slice.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(super) operands: &'a [*const u8],
    pub(super) results: &'a [*mut u8],
    pub(super) run: Run,
}

/// What it takes to put a handler's parameters into words.
pub struct Signature<'a> {
    pub(super) types: &'a TypeIdNameRegistry,
    pub(super) attribute_names: std::slice::Iter<'a, String>,
}

/// Hands out a call's operands, results and attributes to a handler's parameters, in order.
pub struct Binder<'a> {
    pub(super) site: CallSite<'a>,
    /// The attributes that the handler takes as parameters.
    names: &'a [String],
    names_taken: usize,
    /// Unless the handler sees the whole map, an attribute that it does not name is a mistake.
    pub(super) sees_all_attributes: bool,
    /// For each operand that was taken, the result that it is updated in.
    pub(super) updated_in: Vec<Option<usize>>,
    results_taken: usize,
    signature: String,
}

impl<'a> Binder<'a> {
    pub(super) fn new(site: CallSite<'a>, names: &'a [String], signature: String) -> Self {
        Self {
            site,
            names,
            names_taken: 0,
            sees_all_attributes: false,
            updated_in: Vec::new(),
            results_taken: 0,
            signature,
        }
    }

    pub(super) fn operands_left(&self) -> usize {
        self.site.operands.len() - self.updated_in.len()
    }

    pub(super) fn results_left(&self) -> usize {
        self.site.results.len() - self.results_taken
    }

    pub(super) fn next_operand(&mut self) -> Result<Buffer, HandlerError> {
        let index = self.updated_in.len();
        let shape = self.site.operands.get(index).ok_or_else(|| self.wrong_count())?;
        self.updated_in.push(None);
        Buffer::new(index, shape)
    }

    pub(super) fn next_result(&mut self) -> Result<Buffer, HandlerError> {
        let index = self.results_taken;
        let shape = self.site.results.get(index).ok_or_else(|| self.wrong_count())?;
        self.results_taken += 1;
        Buffer::new(index, shape)
    }

    pub(super) fn next_attribute<T: FromAttribute>(&mut self) -> Result<T, HandlerError> {
        let name = self.names.get(self.names_taken).ok_or_else(|| self.wrong_names())?;
        self.names_taken += 1;
        self.site.attribute(name)
    }

    fn wrong_count(&self) -> HandlerError {
        let (operands, results) = (self.site.operands.len(), self.site.results.len());
        format!("the call has {operands} operand(s) and {results} result(s), but the handler is {}", self.signature)
            .into()
    }

    fn wrong_names(&self) -> HandlerError {
        format!("the handler {} was registered with the attribute names {:?}", self.signature, self.names).into()
    }

    fn finish<F>(self, call: F) -> Result<Box<dyn Invoke>, HandlerError>
    where
        F: Fn(Frame<'_>) -> Result<(), HandlerError> + Send + Sync + 'static,
    {
        if self.operands_left() + self.results_left() > 0 {
            return Err(self.wrong_count());
        }
        if self.names_taken < self.names.len() {
            return Err(self.wrong_names());
        }
        let unknown = self.site.attributes.keys().find(|name| !self.names.contains(name));
        if let Some(name) = unknown.filter(|_| !self.sees_all_attributes) {
            return Err(format!("the handler {} takes no attribute `{name}`", self.signature).into());
        }
        let operands = self.site.operands.iter().enumerate().map(|(index, shape)| Buffer::new(index, shape));
        let operands = operands.collect::<Result<_, _>>()?;
        Ok(Box::new(RustCall { call, operands, updated_in: self.updated_in, copies: Mutex::default() }))
    }
}

struct RustCall<F> {
    call: F,
    operands: Vec<Buffer>,
    updated_in: Vec<Option<usize>>,
    /// Kept between runs, one for each that runs at the same time.
    copies: Mutex<Vec<Copies>>,
}

/// Stand-ins for operands that share memory with a result: Rust cannot lend both at once.
#[derive(Default)]
struct Copies {
    arrays: Vec<Option<Array>>,
    operands: Vec<*const u8>,
}

// SAFETY: the pointers are written anew before each use, and owned by nobody in between.
unsafe impl Send for Copies {}

impl<F> RustCall<F> {
    fn needs_copy(&self, operand: usize, frame: Frame<'_>) -> bool {
        let shares = |(index, result): (usize, &*mut u8)| {
            result.cast_const() == frame.operands[operand] && self.updated_in[operand] != Some(index)
        };
        self.operands[operand].bytes > 0 && frame.results.iter().enumerate().any(shares)
    }

    /// # Safety
    /// As for [`Invoke::invoke`].
    unsafe fn copy_shared_operands(&self, frame: Frame<'_>, copies: &mut Copies) -> Result<(), HandlerError> {
        copies.arrays.resize_with(self.operands.len(), || None);
        copies.operands.clear();
        copies.operands.extend(frame.operands);
        for operand in self.operands.iter().filter(|operand| self.needs_copy(operand.index, frame)) {
            let copy = match &mut copies.arrays[operand.index] {
                Some(copy) => copy,
                slot => slot.insert(Array::zeros(operand.shape.clone())?),
            };
            // SAFETY: the operand is that long, and nothing writes it before the handler runs.
            copy.bytes_mut()
                .copy_from_slice(unsafe { std::slice::from_raw_parts(frame.operands[operand.index], operand.bytes) });
            copies.operands[operand.index] = copy.bytes().as_ptr();
        }
        Ok(())
    }
}

impl<F: Fn(Frame<'_>) -> Result<(), HandlerError> + Send + Sync> Invoke for RustCall<F> {
    unsafe fn invoke(&self, frame: Frame<'_>) -> Result<(), HandlerError> {
        if !(0..self.operands.len()).any(|operand| self.needs_copy(operand, frame)) {
            return (self.call)(frame);
        }
        let spare = || self.copies.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut copies = spare().pop().unwrap_or_default();
        // SAFETY: the caller's promise is passed on.
        unsafe { self.copy_shared_operands(frame, &mut copies) }?;
        let outcome = (self.call)(Frame { operands: &copies.operands, ..frame });
        spare().push(copies);
        outcome
    }
}

macro_rules! handlers {
    () => {};
    ($first:ident $first_value:ident $($parameter:ident $value:ident)*) => {
        handlers!(@one $first $first_value $($parameter $value)*);
        handlers!($($parameter $value)*);
    };
    (@one $($parameter:ident $value:ident)*) => {
        // The first bound lets the compiler infer the parameters; the second says that they live for one call only.
        impl<F, $($parameter: Parameter),*> Handler<($($parameter,)*)> for F
        where
            F: Fn($($parameter),*) -> Result<(), HandlerError> + Send + Sync + 'static,
            F: for<'a> Fn($($parameter::Borrowed<'a>),*) -> Result<(), HandlerError>,
        {
            fn describe(signature: &mut Signature<'_>) -> String {
                format!("({})", [$($parameter::describe(signature)),*].join(", "))
            }

            fn bind(self: Arc<Self>, mut binder: Binder<'_>) -> Result<Box<dyn Invoke>, HandlerError> {
                fn call<R, $($parameter),*>(function: impl Fn($($parameter),*) -> R, ($($value,)*): ($($parameter,)*)) -> R {
                    function($($value),*)
                }
                $(let $value = $parameter::bind(&mut binder)?;)*
                // SAFETY: `RustCall` passes this call's frames only, and each parameter has its own results.
                binder.finish(move |frame| call(&*self, unsafe { ($($parameter::get(&$value, frame),)*) }))
            }
        }
    };
}

handlers! {
    P0 p0 P1 p1 P2 p2 P3 p3 P4 p4 P5 p5 P6 p6 P7 p7 P8 p8 P9 p9
    P10 p10 P11 p11 P12 p12 P13 p13 P14 p14 P15 p15 P16 p16 P17 p17 P18 p18 P19 p19
}
