//! LLVM behind safe types: from the LLVM dialect to object code for this machine, and from there into memory.

use crate::diagnostic::Diagnostic;
use llvm_sys::core::*;
use llvm_sys::error::*;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::*;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::Once;

unsafe extern "C" {
    fn hloBridgeRegisterLlvm(context: mlir_sys::MlirContext);
}

/// Lets a context hold the LLVM dialect and translate it.
pub fn register(context: &melior::Context) {
    // SAFETY: the context is live.
    unsafe { hloBridgeRegisterLlvm(context.to_raw()) };
}

/// A program name, and options that have no other way in.
const OPTIONS: &[&CStr] = &[
    c"hlo-bridge",
    // We place address arithmetic ourselves, and going over it again would take two fifths of the compile time.
    c"-disable-lsr",
    // We order values so that few are live, and LLVM's count of them takes time in the square of a block's length.
    c"-misched-regpressure=false",
    // A program's selects depend on its data, so as branches they are mispredicted.
    #[cfg(target_arch = "x86_64")]
    c"-x86-cmov-converter=false",
];

/// Only the host's target is named, so only it is linked.
fn initialize() {
    use llvm_sys::target::*;
    static ONCE: Once = Once::new();
    // SAFETY: these only fill LLVM's table of targets, and `Once` keeps others out meanwhile.
    ONCE.call_once(|| unsafe {
        #[cfg(target_arch = "x86_64")]
        let steps = [
            LLVMInitializeX86TargetInfo,
            LLVMInitializeX86Target,
            LLVMInitializeX86TargetMC,
            LLVMInitializeX86AsmPrinter,
        ];
        #[cfg(target_arch = "aarch64")]
        let steps = [
            LLVMInitializeAArch64TargetInfo,
            LLVMInitializeAArch64Target,
            LLVMInitializeAArch64TargetMC,
            LLVMInitializeAArch64AsmPrinter,
        ];
        steps.into_iter().for_each(|step| step());
        llvm_sys::support::LLVMParseCommandLineOptions(
            OPTIONS.len() as i32,
            OPTIONS.iter().map(|option| option.as_ptr()).collect::<Vec<_>>().as_ptr(),
            c"".as_ptr(),
        );
    });
}

/// A string that LLVM allocated.
struct Message(*mut c_char);

impl Message {
    fn text(&self) -> String {
        // SAFETY: it is a C string, and live until we drop it.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned()
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        // SAFETY: it is ours to free.
        unsafe { LLVMDisposeMessage(self.0) };
    }
}

fn failure(what: &str) -> Diagnostic {
    Diagnostic::new(format!("LLVM failed: {what}"))
}

/// # Safety
/// `error` is null or ours to consume.
unsafe fn check(error: LLVMErrorRef) -> Result<(), Diagnostic> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the message is read before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let diagnostic = failure(&CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(diagnostic)
    }
}

/// LLVM IR in a context of its own.
pub struct IrModule(LLVMContextRef, LLVMModuleRef);

// SAFETY: nothing else refers to the context.
unsafe impl Send for IrModule {}

impl IrModule {
    /// Translates a module of the LLVM dialect.
    pub fn new(module: &melior::ir::Module) -> Result<Self, Diagnostic> {
        // SAFETY: the module is live, and what is made here is freed by `drop`.
        let translated = unsafe {
            let context = LLVMContextCreate();
            LLVMContextSetDiscardValueNames(context, 1);
            Self(context, mlir_sys::mlirTranslateModuleToLLVMIR(module.as_operation().to_raw(), context.cast()).cast())
        };
        if translated.1.is_null() { Err(failure("the generated code does not translate")) } else { Ok(translated) }
    }

    /// A loop over vectors. LLVM builds its tables, and is paged in, only when it first compiles something.
    pub fn sample() -> Self {
        // SAFETY: each handle is made here, in a context that `drop` frees.
        unsafe {
            let context = LLVMContextCreate();
            let (module, builder) =
                (LLVMModuleCreateWithNameInContext(c"".as_ptr(), context), LLVMCreateBuilderInContext(context));
            let (vector, unnamed) = (LLVMVectorType(LLVMFloatTypeInContext(context), 16), c"".as_ptr());
            let signature =
                LLVMFunctionType(LLVMVoidTypeInContext(context), &mut LLVMPointerTypeInContext(context, 0), 1, 0);
            let function = LLVMAddFunction(module, c"sample".as_ptr(), signature);
            let ([entry, body], address) = (
                [(); 2].map(|()| LLVMAppendBasicBlockInContext(context, function, unnamed)),
                LLVMGetParam(function, 0),
            );
            LLVMPositionBuilderAtEnd(builder, entry);
            LLVMBuildBr(builder, body);
            LLVMPositionBuilderAtEnd(builder, body);
            let value = LLVMBuildLoad2(builder, vector, address, unnamed);
            LLVMBuildStore(builder, LLVMBuildFMul(builder, value, value, unnamed), address);
            LLVMBuildBr(builder, body);
            LLVMDisposeBuilder(builder);
            Self(context, module)
        }
    }

    pub fn text(&self) -> String {
        // SAFETY: the module is live.
        Message(unsafe { LLVMPrintModuleToString(self.1) }).text()
    }
}

impl Drop for IrModule {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and frees its module.
        unsafe { LLVMContextDispose(self.0) };
    }
}

/// LLVM's code generator for this machine.
pub struct Machine {
    raw: LLVMTargetMachineRef,
    triple: Message,
    /// The processor that code is tuned for.
    cpu: String,
}

// SAFETY: it belongs to no thread, and is not `Sync`.
unsafe impl Send for Machine {}

impl Machine {
    pub fn host() -> Result<Self, Diagnostic> {
        initialize();
        // SAFETY: the target is used only if it is found, and the strings outlive the calls.
        unsafe {
            let (triple, cpu) = (Message(LLVMGetDefaultTargetTriple()), Message(LLVMGetHostCPUName()).text());
            #[cfg(target_arch = "x86_64")]
            let [base, features] = ["x86-64", &super::target::features()].map(c_string);
            #[cfg(not(target_arch = "x86_64"))]
            let [base, features] = [&*cpu, &Message(LLVMGetHostCPUFeatures()).text()].map(c_string);
            let (mut target, mut error) = (null_mut(), null_mut());
            if LLVMGetTargetFromTriple(triple.0, &mut target, &mut error) != 0 {
                return Err(failure(&Message(error).text()));
            }
            let (level, code) = (LLVMCodeGenOptLevel::LLVMCodeGenLevelLess, LLVMCodeModel::LLVMCodeModelSmall);
            let (base, features, relocation) = (base.as_ptr(), features.as_ptr(), LLVMRelocMode::LLVMRelocPIC);
            let raw = LLVMCreateTargetMachine(target, triple.0, base, features, level, relocation, code);
            Ok(Self { raw, triple, cpu })
        }
    }

    pub fn object(&self, module: &IrModule) -> Result<Vec<u8>, Diagnostic> {
        self.generate(module, LLVMCodeGenFileType::LLVMObjectFile)
    }

    pub fn assembly(&self, module: &IrModule) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.generate(module, LLVMCodeGenFileType::LLVMAssemblyFile)?).into_owned())
    }

    fn generate(&self, module: &IrModule, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Diagnostic> {
        let (mut buffer, mut error) = (null_mut(), null_mut());
        // SAFETY: the machine and the module are live, and the buffer is read only if it was made.
        unsafe {
            LLVMSetTarget(module.1, self.triple.0);
            let (key, cpu) = ("tune-cpu", &self.cpu);
            let tuning = LLVMCreateStringAttribute(
                module.0,
                key.as_ptr().cast(),
                key.len() as u32,
                cpu.as_ptr().cast(),
                cpu.len() as u32,
            );
            let mut function = LLVMGetFirstFunction(module.1);
            while !function.is_null() {
                LLVMAddAttributeAtIndex(function, llvm_sys::LLVMAttributeFunctionIndex, tuning);
                function = LLVMGetNextFunction(function);
            }
            if LLVMTargetMachineEmitToMemoryBuffer(self.raw, module.1, kind, &mut error, &mut buffer) != 0 {
                return Err(failure(&Message(error).text()));
            }
            let bytes =
                std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            Ok(bytes)
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: it is ours to free.
        unsafe { LLVMDisposeTargetMachine(self.raw) };
    }
}

/// Object code, linked into this process for as long as this lives.
pub struct Jit(LLVMOrcLLJITRef);

// SAFETY: an ORC session locks itself.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}

impl Jit {
    pub fn new() -> Result<Self, Diagnostic> {
        initialize();
        let mut jit = null_mut();
        // SAFETY: a null builder asks for the defaults.
        unsafe { check(LLVMOrcCreateLLJIT(&mut jit, null_mut()))? };
        Ok(Self(jit))
    }

    /// Gives an address to a name that objects refer to.
    pub fn define(&self, name: &str, address: usize) -> Result<(), Diagnostic> {
        let (name, flags) = (c_string(name), LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 });
        // SAFETY: the session takes over the interned name and the unit.
        unsafe {
            let symbol = LLVMJITEvaluatedSymbol { Address: address as u64, Flags: flags };
            let mut pair =
                LLVMOrcCSymbolMapPair { Name: LLVMOrcLLJITMangleAndIntern(self.0, name.as_ptr()), Sym: symbol };
            check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(self.0), LLVMOrcAbsoluteSymbols(&mut pair, 1)))
        }
    }

    pub fn add(&self, object: &[u8]) -> Result<(), Diagnostic> {
        // SAFETY: the session takes over the copy.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
            check(LLVMOrcLLJITAddObjectFile(self.0, LLVMOrcLLJITGetMainJITDylib(self.0), buffer))
        }
    }

    pub fn address(&self, name: &str) -> Result<*const (), Diagnostic> {
        let mut address = 0;
        // SAFETY: the session is live.
        unsafe { check(LLVMOrcLLJITLookup(self.0, &mut address, c_string(name).as_ptr()))? };
        Ok(std::ptr::with_exposed_provenance(address as usize))
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: the session is ours. A failure to unmap leaves nothing to be done.
        let _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}

fn c_string(name: &str) -> CString {
    CString::new(name).expect("our names have no NUL")
}
