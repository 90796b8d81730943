//! The functions that a handler can call back: errors, state, futures, threads and scratch memory.
//!
//! SAFETY, for the whole module: a handler passes pointers that are valid as XLA's header describes, and hands back
//! errors, futures and contexts that came from here.

use super::abi::{self, Bytes, Deleter, Header, TypeInfo, Version};
use super::workers::{self, lock};
use crate::ffi::Run;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::offset_of;
use std::ptr::null;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

const INVALID_ARGUMENT: c_int = 3;
const NOT_FOUND: c_int = 5;
const RESOURCE_EXHAUSTED: c_int = 8;
const FAILED_PRECONDITION: c_int = 9;
const UNIMPLEMENTED: c_int = 12;

/// Crosses the ABI as a `Box`, where null is success.
pub struct Error {
    code: c_int,
    pub message: CString,
}

type Status = Option<Box<Error>>;

fn fail(code: c_int, message: &CStr) -> Status {
    Some(Box::new(Error { code, message: message.to_owned() }))
}

/// The outcome of a handler that finishes later. The handler and the waiting call each hold one `Arc` of it.
pub struct Future(pub OnceLock<Status>);

/// What a handler's instantiate stage made for one call.
pub struct State {
    type_id: i64,
    object: AtomicPtr<c_void>,
    deleter: Option<Deleter>,
}

impl Drop for State {
    fn drop(&mut self) {
        if let Some(deleter) = self.deleter {
            unsafe { deleter(*self.object.get_mut()) }
        }
    }
}

/// What all the runs of one call share.
#[derive(Default)]
pub struct Instance {
    pub minor_version: c_int,
    /// For a state whose type was never registered through the API.
    pub deleter: Option<Deleter>,
    pub state: OnceLock<State>,
}

/// What the host knows during one call of a handler.
pub struct Context {
    pub instance: *const Instance,
    pub run: Run,
}

/// Declares the table of functions, and for each the struct of its arguments. A function takes a raw pointer, since an
/// older handler's struct may end before the fields that were added later.
macro_rules! api {
    ($(fn $name:ident($arguments:pat_param => $fields:ident { $($field:ident: $type:ty),* }) $body:block)*) => {
        #[repr(C)]
        pub struct Api {
            header: Header,
            version: Version,
            internal: *const c_void,
            $($name: unsafe extern "C" fn(*mut $fields) -> Status,)*
        }

        const CURRENT: Api = Api {
            header: Header::of::<Api>(),
            version: Version { header: Header::of::<Version>(), major: 0, minor: abi::MINOR_VERSION },
            internal: null(),
            $($name,)*
        };

        $(
            #[repr(C)]
            struct $fields { header: Header, $($field: $type),* }

            unsafe extern "C" fn $name($arguments: *mut $fields) -> Status $body
        )*
    };
}

// SAFETY: the table never changes, and its pointers are null.
unsafe impl Sync for Api {}

impl Api {
    /// The table for a handler of this minor version.
    pub fn for_version(minor: c_int) -> &'static Self {
        unsafe extern "C" fn without_info(it: *mut TypeRegister) -> Status {
            unsafe { register_type((*it).name, &mut *(*it).type_id, None) }
        }
        static TABLES: [Api; 2] = [Api { type_register: without_info, ..CURRENT }, CURRENT];
        &TABLES[usize::from(minor > 1)]
    }
}

api! {
    fn error_create(it => ErrorCreate { message: *const c_char, code: c_int }) {
        let it = unsafe { &*it };
        fail(it.code, if it.message.is_null() { c"" } else { unsafe { CStr::from_ptr(it.message) } })
    }

    fn error_details(it => ErrorDetails { error: *const Error, message: *const c_char, code: c_int }) {
        unsafe {
            let error = &*(*it).error;
            (*it).message = error.message.as_ptr();
            if (*it).header.size > offset_of!(ErrorDetails, code) {
                (*it).code = error.code;
            }
        }
        None
    }

    fn error_destroy(it => ErrorDestroy { error: Status }) {
        unsafe { (*it).error = None };
        None
    }

    fn handler_register(_ => HandlerRegister {}) {
        fail(UNIMPLEMENTED, c"a handler is bound by its exported symbol, and cannot register itself")
    }

    fn stream_get(_ => StreamGet {}) {
        fail(UNIMPLEMENTED, c"the CPU has no stream")
    }

    fn type_register(it => TypeRegister { name: Bytes, type_id: *mut i64, info: *const TypeInfo }) {
        unsafe { register_type((*it).name, &mut *(*it).type_id, (*it).info.as_ref().and_then(|info| info.deleter)) }
    }

    fn user_data_get(_ => UserDataGet {}) {
        fail(NOT_FOUND, c"this run has no user data")
    }

    fn state_set(it => StateSet { context: *const Context, stage: c_int }) {
        let instance = unsafe { &*(*(*it).context).instance };
        let fields = unsafe { state_fields(instance, &raw mut (*it).stage) };
        let Some(fields) = fields else { return no_such_stage() };
        let (type_id, object) = unsafe { (*(*fields).type_id, AtomicPtr::new((*fields).object)) };
        let deleter = match instance.minor_version {
            1 => unsafe { (*fields).deleter },
            _ => lock(&TYPES).values().find(|known| known.0 == type_id).and_then(|known| known.1),
        };
        let state = State { type_id, object, deleter: deleter.or(instance.deleter) };
        instance.state.set(state).err().and_then(|_| fail(FAILED_PRECONDITION, c"the state is already set"))
    }

    fn state_get(it => StateGet { context: *const Context, stage: c_int }) {
        let instance = unsafe { &*(*(*it).context).instance };
        let fields = unsafe { state_fields(instance, &raw mut (*it).stage) };
        let Some(fields) = fields else { return no_such_stage() };
        match instance.state.get() {
            None => fail(NOT_FOUND, c"the state is not set; bind the stage that makes it as TARGET.instantiate=SYMBOL"),
            Some(state) if state.type_id != unsafe { *(*fields).type_id } => {
                fail(INVALID_ARGUMENT, c"the state has another type")
            }
            Some(state) => {
                unsafe { (*fields).object = state.object.load(Ordering::Relaxed) };
                None
            }
        }
    }

    fn allocate(it => Allocate { context: *const Context, size: usize, alignment: usize, data: *mut c_void }) {
        let it = unsafe { &mut *it };
        // C's allocator, because `free` is not told the alignment.
        match unsafe { libc::posix_memalign(&mut it.data, it.alignment.max(size_of::<usize>()), it.size.max(1)) } {
            0 => None,
            _ => fail(RESOURCE_EXHAUSTED, c"no scratch memory of that size and alignment"),
        }
    }

    fn free(it => Free { context: *const Context, size: usize, data: *mut c_void }) {
        unsafe { libc::free((*it).data) };
        None
    }

    fn schedule(it => Schedule { context: *const Context, task: unsafe extern "C" fn(*mut c_void), data: *mut c_void }) {
        let (threads, task, data) = unsafe { ((*(*it).context).run.threads, (*it).task, AtomicPtr::new((*it).data)) };
        let refused = workers::schedule(threads, Box::new(move || unsafe { task(data.into_inner()) })).err();
        refused.and_then(|_| fail(RESOURCE_EXHAUSTED, c"no thread could be started"))
    }

    fn thread_count(it => ThreadCount { context: *const Context, count: *mut i64 }) {
        unsafe { *(*it).count = (*(*it).context).run.threads as i64 };
        None
    }

    fn future_create(it => FutureCreate { future: *const Future }) {
        let future = Arc::new(Future(OnceLock::new()));
        std::mem::forget(future.clone());
        unsafe { (*it).future = Arc::into_raw(future) };
        None
    }

    fn future_set_available(it => FutureSetAvailable { future: *const Future }) {
        unsafe { Arc::from_raw((*it).future) }.0.get_or_init(|| None);
        None
    }

    fn future_set_error(it => FutureSetError { future: *const Future, error: Status }) {
        unsafe { Arc::from_raw((*it).future).0.get_or_init(|| (*it).error.take()) };
        None
    }

    fn run_id(it => RunId { context: *const Context, id: i64 }) {
        unsafe { (*it).id = (*(*it).context).run.id };
        None
    }

    fn device_ordinal(it => DeviceOrdinal { context: *const Context, ordinal: i32 }) {
        unsafe { (*it).ordinal = 0 };
        None
    }

    fn find_extension(it => FindExtension { context: *const Context, kind: i64, extension: *const c_void }) {
        unsafe { (*it).extension = null() };
        None
    }

    fn custom_options(it => CustomOptions { context: *const Context, options: *const abi::Attributes }) {
        unsafe { (*it).options = &abi::Attributes::EMPTY };
        None
    }

    fn logical_device(it => LogicalDevice { context: *const Context, ids: [i32; 2], counts: [i32; 2] }) {
        unsafe { ((*it).ids, (*it).counts) = ([0, 0], [1, 1]) };
        None
    }
}

/// The end of the arguments that set and get a state. Only version 0.1 has `deleter`, and only when it sets one.
#[repr(C)]
struct StateFields {
    type_id: *const i64,
    object: *mut c_void,
    deleter: Option<Deleter>,
}

/// Version 0.3 put a stage before the fields. `None` for a stage that the CPU does not have.
unsafe fn state_fields(instance: &Instance, stage: *mut c_int) -> Option<*mut StateFields> {
    match instance.minor_version {
        ..3 => Some(stage.cast()),
        _ => unsafe { (*stage == abi::INSTANTIATE).then(|| stage.cast::<usize>().add(1).cast()) },
    }
}

fn no_such_stage() -> Status {
    fail(UNIMPLEMENTED, c"on the CPU, only the instantiate stage has a state")
}

/// A type's id and deleter.
type KnownType = (i64, Option<Deleter>);

/// The registered types, by name. Ids live in the libraries, so they are the process's.
static TYPES: Mutex<BTreeMap<Vec<u8>, KnownType>> = Mutex::new(BTreeMap::new());

unsafe fn register_type(name: Bytes, type_id: &mut i64, deleter: Option<Deleter>) -> Status {
    let name = if name.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(name.start, name.length) } };
    let mut types = lock(&TYPES);
    let next = types.values().map(|known| known.0).fold(0, i64::max).saturating_add(1);
    let (id, _) = *types.entry(name.to_vec()).or_insert((if *type_id == 0 { next } else { *type_id }, deleter));
    if ![0, id].contains(type_id) {
        return fail(INVALID_ARGUMENT, c"a type of that name has another id");
    }
    *type_id = id;
    None
}
