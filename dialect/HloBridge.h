// The C API of the stablehlo, mhlo, chlo and sdy dialects.
//
// Ops are made and read with MLIR's own C API. An op stores an attribute that is a list of integers or booleans in its
// dialect's spelling, whichever it was given: `array<i64: 1>` in StableHLO and `dense<1> : tensor<1xi64>` in MHLO.
// Nothing here verifies an op: any attribute may be missing or of the wrong kind.

#ifndef HLO_BRIDGE_H
#define HLO_BRIDGE_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Adds stablehlo, mhlo, chlo, sdy, func and arith to a context. Each is loaded when it is first parsed; to build its
// ops, load it with `mlirContextGetOrLoadDialect`.
void hloBridgeRegisterDialects(MlirContext context);

// Loads the llvm dialect, with the translations of builtin and llvm to LLVM IR.
void hloBridgeRegisterLlvm(MlirContext context);

// An attribute of these dialects is a mnemonic and a dictionary of parameters, which Attributes.td lists:
//
//   #stablehlo<precision HIGH>                       precision        {value = "HIGH"}
//   #stablehlo.channel_handle<handle = 1, type = 0>  channel_handle   {handle = 1 : i64, type = 0 : i64}
//   #stablehlo.bounds<?, 4>                          bounds           {bounds = array<i64: INT64_MIN, 4>}
//   #stablehlo.dot<lhs_contracting_dimensions = [1]> dot              {lhs_contracting_dimensions = array<i64: 1>, ...}
//
// A parameter is an i64, a bool, an f64, an `array<i64>`, a string, a type, another attribute or an array of them. The
// dictionary that is read back has every parameter that is a number, a bool or a list: zero, false or empty if it was
// not given.

// Null if the dialect has no such attribute, or if a parameter is unknown, missing or of the wrong kind.
MlirAttribute hloBridgeAttributeGet(MlirStringRef dialect, MlirStringRef mnemonic, MlirAttribute parameters);

// Empty for an attribute of any other dialect. The text is static.
MlirStringRef hloBridgeAttributeGetMnemonic(MlirAttribute attribute);

// A DictionaryAttr, or null for an attribute of any other dialect.
MlirAttribute hloBridgeAttributeGetParameters(MlirAttribute attribute);

// A type of these dialects is a mnemonic and a tuple of types: `!stablehlo.token` and `!mhlo.token` have none, and
// `!mhlo.async_bundle<...>` and `!stablehlo.future<...>` have some.

// `members` is a TupleType. Null if the dialect has no such type.
MlirType hloBridgeTypeGet(MlirStringRef dialect, MlirStringRef mnemonic, MlirType members);

// Empty for a type of any other dialect. The text is static.
MlirStringRef hloBridgeTypeGetMnemonic(MlirType type);

// A TupleType, or null for a type of any other dialect.
MlirType hloBridgeTypeGetMembers(MlirType type);

// How bytecode holds an attribute that an op declares.
typedef enum { HloBridgePropertyRequired, HloBridgePropertyOptional, HloBridgePropertySegments } HloBridgePropertyForm;

// The name of an op's declared attribute at `position` in alphabetical order, and its form. Empty past the last, and
// for an op of any other dialect. The text is static.
MlirStringRef hloBridgeOperationGetProperty(MlirStringRef name, intptr_t position, HloBridgePropertyForm *form);

#ifdef __cplusplus
}
#endif

#endif
