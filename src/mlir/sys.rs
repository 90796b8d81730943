//! The C functions of `dialect/`, and strings as the C API passes them.

use mlir_sys::{MlirAttribute, MlirContext, MlirLocation, MlirModule, MlirStringRef, MlirType};
use std::ffi::c_void;

unsafe extern "C" {
    pub fn hloBridgeRegisterDialects(context: MlirContext);
    pub fn hloBridgeAttributeGet(
        dialect: MlirStringRef,
        mnemonic: MlirStringRef,
        parameters: MlirAttribute,
    ) -> MlirAttribute;
    pub fn hloBridgeAttributeGetMnemonic(attribute: MlirAttribute) -> MlirStringRef;
    pub fn hloBridgeAttributeGetParameters(attribute: MlirAttribute) -> MlirAttribute;
    pub fn hloBridgeTypeGet(dialect: MlirStringRef, mnemonic: MlirStringRef, members: MlirType) -> MlirType;
    pub fn hloBridgeTypeGetMnemonic(ty: MlirType) -> MlirStringRef;
    pub fn hloBridgeTypeGetMembers(ty: MlirType) -> MlirType;
    pub fn hloBridgeOperationGetProperty(name: MlirStringRef, position: isize, form: &mut u32) -> MlirStringRef;

    pub fn hloBridgeParse(
        context: MlirContext,
        source: MlirStringRef,
        name: MlirStringRef,
        place: Option<unsafe extern "C" fn(usize, usize, *const std::ffi::c_void) -> usize>,
        data: *const std::ffi::c_void,
    ) -> MlirModule;
    pub fn hloBridgePrint(
        operation: mlir_sys::MlirOperation,
        flags: mlir_sys::MlirOpPrintingFlags,
        write: mlir_sys::MlirStringCallback,
        write_hex: mlir_sys::MlirStringCallback,
        data: *mut std::ffi::c_void,
    );
    pub fn hloBridgeOperationCreateLike(
        model: mlir_sys::MlirOperation,
        location: MlirLocation,
        operand_count: usize,
        operands: *const mlir_sys::MlirValue,
        result_count: usize,
        results: *const MlirType,
        region_count: usize,
        regions: *const mlir_sys::MlirRegion,
    ) -> mlir_sys::MlirOperation;
    pub fn hloBridgeOperationDescribe(
        operation: mlir_sys::MlirOperation,
        write: mlir_sys::MlirStringCallback,
        data: *mut c_void,
    );
    pub fn hloBridgePlacedLocationGet(place: usize, location: MlirLocation) -> MlirLocation;
    pub fn hloBridgePlacedLocationSplit(location: MlirLocation, place: &mut usize) -> MlirLocation;
    pub fn hloBridgeElementsGetBytes(attribute: MlirAttribute, bytes: &mut MlirStringRef) -> bool;
    pub fn hloBridgeElidedElementsGet(ty: MlirType) -> MlirAttribute;
}

/// Lends bytes to a C function.
pub fn lend(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
///
/// The bytes must live for `'a`.
pub unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    // SAFETY: the caller's promise. An empty string may have a null pointer.
    if string.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(string.data.cast(), string.length) } }
}

/// A callback for MLIR's printers.
///
/// # Safety
///
/// `out` must point to a `Vec<u8>`.
pub unsafe extern "C" fn append(text: MlirStringRef, out: *mut c_void) {
    // SAFETY: the caller's promise, and `text` lives for this call.
    unsafe { (*out.cast::<Vec<u8>>()).extend_from_slice(bytes(text)) }
}

/// A name, up to its first byte that is not UTF-8.
///
/// # Safety
///
/// The bytes must live for `'a`.
pub unsafe fn name<'a>(string: MlirStringRef) -> &'a str {
    // SAFETY: the caller's promise.
    let bytes = unsafe { bytes(string) };
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8. Passes ask every op for its name, and this test is the quicker one.
        return unsafe { str::from_utf8_unchecked(bytes) };
    }
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}
