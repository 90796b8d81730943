// Registers what the JIT needs of MLIR. It is a file of its own so that a program with no JIT links none of it.

#include "HloBridge.h"

#include "mlir-c/Dialect/LLVM.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

void hloBridgeRegisterLlvm(MlirContext context) {
  auto &unwrapped = *static_cast<mlir::MLIRContext *>(context.ptr);
  mlir::registerBuiltinDialectTranslation(unwrapped);
  mlir::registerLLVMDialectTranslation(unwrapped);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__llvm__(), context);
}
