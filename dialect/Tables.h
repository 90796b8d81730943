// The rows that TableGen makes from the definitions. Schema.td says what their parts mean.

#ifndef HLO_BRIDGE_TABLES_H
#define HLO_BRIDGE_TABLES_H

#include "llvm/ADT/ArrayRef.h"

namespace hlo_bridge {

enum class Kind {
  Any,
  Bool,
  Bools,
  Choice,
  Float,
  Int,
  Int32,
  Ints,
  List,
  MaybeInt,
  Nested,
  Pairs,
  Segments,
  String,
  Symbol,
  Type,
  Word
};

enum Traits {
  // No side effects but those of the ops in its regions.
  Pure,
  SideEffects,
  // Side effects if its `has_side_effect` says so.
  DeclaredSideEffects,
  Terminator,
  // Pure, and its regions use no value from outside.
  Isolated,
  // Pure, and its result is printed as `%c` or `%cst`.
  Constant,
  // Pure, and the arguments of its regions are printed as `%iterArg`.
  Loop,
};

struct Field {
  const char *name;
  Kind kind;
  // The words of a Word or a Choice, or the mnemonic of what a Nested or a List holds.
  const char *detail;
  char bracket;
  bool optional;
};

constexpr unsigned MaxFields = 10;

struct Row {
  const char *dialects;
  const char *mnemonic;
  const char *spelling;
  const char *format;
  bool mhloFormat;
  Traits traits;
  // Ends at the first that has no name.
  Field fields[MaxFields];
};

llvm::ArrayRef<Row> opRows();
llvm::ArrayRef<Row> attributeRows();
llvm::ArrayRef<Row> typeRows();

} // namespace hlo_bridge

#endif
