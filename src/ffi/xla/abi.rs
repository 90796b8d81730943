//! The structs that cross XLA's C ABI. Their fields are in XLA's order, which is all that the two sides share.

use super::host::{Api, Context, Error, Future};
use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr::null;

/// The newest minor version of major version 0 that the host implements. The oldest is 1.
pub const MINOR_VERSION: c_int = 6;

pub const TOKEN: c_int = 17;
pub const BUFFER: c_int = 1;

pub type Handler = unsafe extern "C" fn(*mut CallFrame) -> *mut Error;
pub type Deleter = unsafe extern "C" fn(*mut c_void);

/// The start of most structs. Handlers compare `size` with their own figure, which ends at the last field they know.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Header {
    pub size: usize,
    pub extension: *const MetadataExtension,
}

impl Header {
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), extension: null() }
    }
}

#[repr(C)]
pub struct Version {
    pub header: Header,
    pub major: c_int,
    pub minor: c_int,
}

#[repr(C)]
pub struct Metadata {
    pub size: usize,
    pub version: Version,
    pub traits: u32,
    pub state_type: i64,
}

#[repr(C)]
pub struct MetadataExtension {
    pub size: usize,
    pub kind: c_int,
    pub next: *const c_void,
    pub metadata: *mut Metadata,
}

impl MetadataExtension {
    pub const KIND: c_int = 1;
}

#[repr(C)]
pub struct TypeInfo {
    pub header: Header,
    pub deleter: Option<Deleter>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Buffer {
    pub header: Header,
    pub element: c_int,
    pub data: *mut u8,
    pub rank: i64,
    pub dims: *const i64,
}

/// The operands, or the results.
#[repr(C)]
pub struct Buffers {
    pub header: Header,
    pub count: i64,
    pub kinds: *const c_int,
    pub buffers: *const *const Buffer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes {
    pub start: *const u8,
    pub length: usize,
}

impl Bytes {
    pub fn of(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr(), length: bytes.len() }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scalar {
    pub element: c_int,
    pub value: *const u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Array {
    pub element: c_int,
    pub count: usize,
    pub values: *const u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Attributes {
    pub header: Header,
    pub count: i64,
    pub kinds: *const AttributeKind,
    pub names: *const *const Bytes,
    pub values: *const *const AttributeValue,
}

impl Attributes {
    pub const EMPTY: Self =
        Self { header: Header::of::<Self>(), count: 0, kinds: null(), names: null(), values: null() };
}

#[repr(C)]
pub enum AttributeKind {
    Array = 1,
    Dictionary = 2,
    Scalar = 3,
    String = 4,
}

#[repr(C)]
pub union AttributeValue {
    pub array: Array,
    pub dictionary: Attributes,
    pub scalar: Scalar,
    pub string: Bytes,
}

pub const INSTANTIATE: c_int = 0;
pub const EXECUTE: c_int = 3;

#[repr(C)]
pub struct CallFrame {
    pub header: Header,
    pub api: *const Api,
    pub context: *const Context,
    pub stage: c_int,
    pub operands: Buffers,
    pub results: Buffers,
    pub attributes: Attributes,
    /// Set by a handler that finishes later.
    pub future: *const Future,
}

impl CallFrame {
    /// The size that handlers expect leaves out `future`.
    pub const HEADER: Header = Header { size: offset_of!(Self, future), extension: null() };
}
