//! Handlers by target name, and calls that are bound to one.

use super::handler::{Binder, Frame, Signature};
use super::xla::{self, Library};
use super::{AttributeMap, BindError, CallError, CallSite, Handler, HandlerError, TypeIdNameRegistry};
use crate::ir::{ArrayShape, Shape};
use rustc_hash::FxHashMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};

/// The handlers that a program may call. The default one has those that are built in.
#[derive(Clone)]
pub struct Registry {
    targets: FxHashMap<String, Target>,
    libraries: Vec<Library>,
    types: TypeIdNameRegistry,
}

/// A custom call that is ready to run, from any number of threads at once.
pub struct Call {
    target: String,
    handler: Box<dyn Invoke>,
    operands: usize,
    results: usize,
}

/// What handlers can know of the run that calls them.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub(super) threads: usize,
    pub(super) id: i64,
}

impl Run {
    /// A run that may use `threads` threads, with an id that no other has.
    pub fn new(threads: usize) -> Self {
        static NEXT_ID: AtomicI64 = AtomicI64::new(1);
        Self { threads, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) }
    }
}

/// A handler that has been prepared for one call.
pub trait Invoke: Send + Sync {
    /// # Safety
    /// As for [`Call::invoke`].
    unsafe fn invoke(&self, frame: Frame<'_>) -> Result<(), HandlerError>;
}

type Prepare = dyn Fn(CallSite<'_>, &[String], String) -> Result<Box<dyn Invoke>, HandlerError> + Send + Sync;

#[derive(Clone)]
struct Target {
    attribute_names: Arc<[String]>,
    describe: fn(&mut Signature<'_>) -> String,
    prepare: Arc<Prepare>,
}

impl Registry {
    /// A registry without even the built-in handlers.
    pub fn empty() -> Self {
        Self { targets: FxHashMap::default(), libraries: Vec::new(), types: TypeIdNameRegistry::default() }
    }

    /// Makes `handler` the one for `target`. `attribute_names` has a name for each of its parameters that is an
    /// attribute, in order. See [`Parameter`](super::Parameter) for what it can take.
    pub fn register<P, H: Handler<P>>(&mut self, target: &str, attribute_names: &[&str], handler: H) {
        let handler = Arc::new(handler);
        let attribute_names = attribute_names.iter().map(|&name| name.to_owned()).collect();
        let prepare: Arc<Prepare> =
            Arc::new(move |site, names, signature| handler.clone().bind(Binder::new(site, names, signature)));
        self.targets.insert(target.to_owned(), Target { attribute_names, describe: H::describe, prepare });
    }

    /// Has `instantiate` make a handler for each call of `target`, when that is compiled. It can check shapes and read
    /// attributes, and what the handler captures is that call's state, dropped with the executable.
    pub fn register_with<P, H: Handler<P>>(
        &mut self,
        target: &str,
        instantiate: impl Fn(&CallSite<'_>) -> Result<H, HandlerError> + Send + Sync + 'static,
    ) {
        let prepare: Arc<Prepare> = Arc::new(move |site, names, signature| {
            let mut binder = Binder::new(site, names, signature);
            binder.sees_all_attributes = true;
            Arc::new(instantiate(&site)?).bind(binder)
        });
        self.targets
            .insert(target.to_owned(), Target { attribute_names: Arc::new([]), describe: H::describe, prepare });
    }

    /// Makes a library's handlers available. They take precedence over Rust handlers of the same name.
    pub fn add_library(&mut self, library: Library) {
        self.libraries.push(library);
    }

    /// The names by which signatures and errors know types. Add your own here.
    pub fn type_names_mut(&mut self) -> &mut TypeIdNameRegistry {
        &mut self.types
    }

    /// What the Rust handler of `target` takes, such as `(operand __type_id_tensor_float, by: __type_id_float)`.
    pub fn signature(&self, target: &str) -> Option<String> {
        self.targets.get(target).map(|target| self.describe(target))
    }

    fn describe(&self, target: &Target) -> String {
        (target.describe)(&mut Signature { types: &self.types, attribute_names: target.attribute_names.iter() })
    }

    /// Finds the handler of a call and checks that it fits. Tuples count as their leaves, and each array has the
    /// layout that its buffer will have.
    pub fn bind(
        &self,
        target: &[u8],
        attributes: AttributeMap,
        operands: &[Shape],
        results: &[Shape],
    ) -> Result<Call, BindError> {
        let name = String::from_utf8_lossy(target).into_owned();
        let (arrays_in, arrays_out) = (arrays(operands), arrays(results));
        let mut bound_first = self.libraries.iter().filter(|library| library.binds(target)).chain(&self.libraries);
        let handler = if let Some(stages) = bound_first.find_map(|library| library.stages(target)) {
            xla::bind(stages, attributes, operands, results)
        } else if let Some(found) = str::from_utf8(target).ok().and_then(|name| self.targets.get(name)) {
            let site =
                CallSite { operands: &arrays_in, results: &arrays_out, attributes: &attributes, names: &self.types };
            without_panics(|| (found.prepare)(site, &found.attribute_names, self.describe(found)))
        } else {
            return Err(BindError::UnknownTarget(name));
        };
        match handler {
            Ok(handler) => Ok(Call { target: name, handler, operands: arrays_in.len(), results: arrays_out.len() }),
            Err(cause) => Err(BindError::Refused { target: name, cause }),
        }
    }
}

impl Default for Registry {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Registry> = LazyLock::new(|| {
            let mut registry = Registry::empty();
            for register in BUILT_IN_FAMILIES {
                register(&mut registry);
            }
            registry
        });
        BUILT_IN.clone()
    }
}

const BUILT_IN_FAMILIES: &[fn(&mut Registry)] = &[super::checks::register, super::lapack::register];

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.targets.keys()).finish()
    }
}

impl Call {
    /// Runs the handler. Tokens have no pointer.
    ///
    /// # Safety
    /// Each pointer must lead to initialized memory of its array's size, aligned for its elements, which nothing else
    /// touches until this returns (but operands may be read). No two results may overlap. An operand may overlap a
    /// result only by starting at the same address.
    #[inline]
    pub unsafe fn invoke(&self, operands: &[*const u8], results: &[*mut u8], run: Run) -> Result<(), CallError> {
        without_panics(|| {
            assert_eq!((operands.len(), results.len()), (self.operands, self.results), "a pointer for each array");
            // SAFETY: the caller's promise is passed on.
            unsafe { self.handler.invoke(Frame { operands, results, run }) }
        })
        .map_err(|cause| CallError { target: self.target.clone(), cause })
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.target).finish()
    }
}

fn arrays(shapes: &[Shape]) -> Vec<ArrayShape> {
    shapes.iter().flat_map(Shape::leaves).filter_map(Shape::as_array).cloned().collect()
}

/// A panic must not unwind into compiled code.
#[inline(always)]
fn without_panics<T>(run: impl FnOnce() -> Result<T, HandlerError>) -> Result<T, HandlerError> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("the handler panicked: {}", message.unwrap_or("(no message)")).into())
    })
}
