// What the directives of ops share. OpSyntax.cpp defines it.

#ifndef HLO_BRIDGE_OP_SYNTAX_H
#define HLO_BRIDGE_OP_SYNTAX_H

#include "Format.h"

namespace hlo_bridge {

using Delimiter = AsmParser::Delimiter;

inline OpAsmPrinter &opPrinter(const Writer &writer) { return static_cast<OpAsmPrinter &>(writer.printer); }

// Only an op's format has these directives, so its reader is an OpReader.
template <ParseResult (*read)(OpReader &, const Element &)> ParseResult ofOp(Reader &reader, const Element &element) {
  return read(static_cast<OpReader &>(reader), element);
}

// While one exists, the ops that its thread prints to `stream` write the same text sooner.
class Shortcuts {
public:
  using HexWriter = llvm::function_ref<void(ArrayRef<char>)>;

  Shortcuts(raw_ostream &stream, HexWriter writeHex)
      : outer(std::exchange(current, this)), stream(stream), writeHex(writeHex) {}
  ~Shortcuts() { current = outer; }
  // MLIR spells each plain tensor type only once.
  static void writeType(AsmPrinter &printer, Type type);
  // The bytes of a large constant go to `writeHex`, where MLIR would make two copies of their digits.
  static void writeElements(AsmPrinter &printer, Attribute elements);

private:
  static inline thread_local Shortcuts *current = nullptr;
  Shortcuts *outer;
  raw_ostream &stream;
  HexWriter writeHex;
  // Empty for a type that may need an alias.
  DenseMap<Type, std::string> texts;
};

bool allAre(ValueRange values, Type type);
ParseResult readOperands(OpReader &reader, const Element &);
ParseResult readKeywordAttributes(OpReader &reader, const Element &);
void writeKeywordAttributes(const Writer &writer, const Element &);
ParseResult readSignature(OpReader &reader, const Element &);
void writeSignature(const Writer &writer, const Element &);
ParseResult readOperandTypes(OpReader &reader, const Element &);
void writeOperandTypes(const Writer &writer, const Element &);
bool hasOperands(const Writer &writer, const Element &);
bool fitsPassedThrough(const Writer &writer, const Element &);

} // namespace hlo_bridge

#endif
