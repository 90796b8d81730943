//! Shared libraries of handlers, and which of their symbols a target may reach.

use super::Stages;
use super::abi::{Deleter, Handler, TypeInfo};
use libloading::os::unix;
use rustc_hash::FxHashMap;
use std::ffi::{CString, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

/// A shared library of handlers that was built for XLA. It stays loaded until the process ends.
#[derive(Clone, Debug)]
pub struct Library {
    handle: usize,
    execute: FxHashMap<Vec<u8>, Handler>,
    instantiate: FxHashMap<Vec<u8>, Handler>,
    deleters: FxHashMap<Vec<u8>, Option<Deleter>>,
}

/// Why a library, or a symbol in it, cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message shows what the fields are")]
pub enum LibraryError {
    /// The system's loader refused the file.
    #[error("cannot load the library: {0}")]
    Open(String),
    /// The library does not itself define the symbol.
    #[error("the library defines no {kind} `{symbol}`")]
    NoSymbol { kind: &'static str, symbol: String },
}

/// ELF's types of symbol.
const OBJECT: u8 = 1;
const FUNCTION: u8 = 2;

impl Library {
    /// Loads the file at `path`. No search path is consulted.
    ///
    /// # Safety
    /// The library's code runs in this process: its initializers now, and any function that it exports when a program
    /// names that as a target. Those must keep to XLA's FFI.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self, LibraryError> {
        // SAFETY: the caller's promise.
        match unsafe { unix::Library::open(Some(Path::new(".").join(path)), unix::RTLD_NOW | unix::RTLD_LOCAL) } {
            Ok(library) => {
                let handle = library.into_raw().expose_provenance();
                let (execute, instantiate, deleters) = Default::default();
                Ok(Self { handle, execute, instantiate, deleters })
            }
            Err(error) => Err(LibraryError::Open(std::error::Error::source(&error).unwrap_or(&error).to_string())),
        }
    }

    /// Binds `target` to the handler `symbol`. A target with no binding is looked up by its own name.
    ///
    /// `TARGET.instantiate` binds the stage that makes a call's state, and `TARGET.type_info` the `XLA_FFI_TypeInfo`
    /// variable whose deleter destroys it.
    pub fn bind(&mut self, target: &str, symbol: &str) -> Result<(), LibraryError> {
        let missing = |kind| LibraryError::NoSymbol { kind, symbol: symbol.to_owned() };
        if let Some(target) = target.strip_suffix(".type_info") {
            let info = self.own_symbol(symbol.as_bytes(), OBJECT).ok_or_else(|| missing("variable"))?;
            // SAFETY: the user says that the variable is one of these.
            self.deleters.insert(target.into(), unsafe { (*info.cast::<TypeInfo>()).deleter });
            return Ok(());
        }
        let handler = self.handler(symbol.as_bytes()).ok_or_else(|| missing("function"))?;
        match target.strip_suffix(".instantiate") {
            Some(target) => self.instantiate.insert(target.into(), handler),
            None => self.execute.insert(target.into(), handler),
        };
        Ok(())
    }

    /// Whether [`Self::bind`] was told of this target.
    pub(in crate::ffi) fn binds(&self, target: &[u8]) -> bool {
        self.execute.contains_key(target)
    }

    pub(in crate::ffi) fn stages(&self, target: &[u8]) -> Option<Stages> {
        Some(Stages {
            execute: self.execute.get(target).copied().or_else(|| self.handler(target))?,
            instantiate: self.instantiate.get(target).copied(),
            deleter: self.deleters.get(target).copied().flatten(),
        })
    }

    fn handler(&self, symbol: &[u8]) -> Option<Handler> {
        // SAFETY: it is a function, and the caller of `open` vouched for its signature.
        self.own_symbol(symbol, FUNCTION).map(|address| unsafe { std::mem::transmute::<*mut c_void, Handler>(address) })
    }

    /// `dlsym` also searches a library's dependencies, such as libc, so this asks where the address lies.
    fn own_symbol(&self, symbol: &[u8], kind: u8) -> Option<*mut c_void> {
        const RTLD_DL_SYMENT: c_int = 1;
        const RTLD_DL_LINKMAP: c_int = 2;
        let (symbol, handle) = (CString::new(symbol).ok()?, std::ptr::with_exposed_provenance_mut(self.handle));
        // SAFETY: the handle is never closed, and each call writes the one pointer that its flag asks for.
        unsafe {
            let address = libc::dlsym(handle, symbol.as_ptr());
            let about = |what| {
                let (mut info, mut answer) = (std::mem::zeroed(), null_mut());
                (libc::dladdr1(address, &mut info, &mut answer, what) != 0 && !answer.is_null()).then_some(answer)
            };
            let mut own: *mut c_void = null_mut();
            libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut own).cast());
            let entry = about(RTLD_DL_SYMENT)?.cast::<libc::Elf64_Sym>();
            (about(RTLD_DL_LINKMAP)? == own && (*entry).st_info & 0xf == kind).then_some(address)
        }
    }
}
