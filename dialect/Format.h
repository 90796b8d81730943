// Reading and writing by a format. Schema.td describes formats.

#ifndef HLO_BRIDGE_FORMAT_H
#define HLO_BRIDGE_FORMAT_H

#include "Dialect.h"
#include "mlir/IR/OpImplementation.h"

namespace hlo_bridge {

// Reads the fields of one op or attribute.
struct Reader {
  Reader(AsmParser &parser, const Definition &definition, Slots &slots)
      : parser(parser), context(parser.getContext()), definition(definition), slots(slots) {}

  ParseResult read(ArrayRef<Element> format);
  ParseResult field(unsigned index);
  // The keywords and punctuation in a text.
  ParseResult text(StringRef text);
  // Takes the text only if it comes next. A comma at its start is held for later if the rest does not follow.
  FailureOr<bool> optionalText(StringRef text);
  ParseResult integers(SmallVectorImpl<int64_t> &list, char bracket = '[');
  // An attribute of the same dialect without its name.
  Attribute nested(StringRef mnemonic, bool bare = false);
  ParseResult error(const Twine &message) { return parser.emitError(parser.getCurrentLocation(), message); }
  Attribute &slot(const Element &element, unsigned argument = 0) { return slots[element.arguments[argument].field]; }

  AsmParser &parser;
  MLIRContext *context;
  const Definition &definition;
  Slots &slots;
  // Whether a comma has been read that belongs to what follows. MLIR's parser cannot look two tokens ahead.
  bool heldComma = false;
};

struct OpReader : Reader {
  OpReader(OpAsmParser &parser, const Definition &definition, OperationState &state)
      : Reader(parser, definition, state.getOrAddProperties<Slots>()), opParser(parser), state(state) {}

  OpAsmParser &opParser;
  OperationState &state;
  SmallVector<OpAsmParser::UnresolvedOperand, 4> operands;
  SmallVector<Type, 4> operandTypes;
  // The op that a `reduce` applies.
  std::optional<OperationName> applied;
};

// Writes the fields of one op or attribute. Each that the format names is null or of its kind.
struct Writer {
  void write(ArrayRef<Element> format) const;
  void field(unsigned index) const;
  void integers(ArrayRef<int64_t> list, char bracket = '[') const;
  Attribute slot(const Element &element, unsigned argument = 0) const {
    return slots[element.arguments[argument].field];
  }

  AsmPrinter &printer;
  const Definition &definition;
  ArrayRef<Attribute> slots;
  // Null for an attribute.
  Operation *op;
};

// The parts of an op besides its attributes.
enum Parts : unsigned { Operands = 1, Results = 2, Regions = 4 };

// Syntax that is more than one field.
struct Directive {
  StringRef name;
  ParseResult (*read)(Reader &, const Element &);
  void (*write)(const Writer &, const Element &);
  // Whether the syntax can say all that an op holds. Null if it always can.
  bool (*fits)(const Writer &, const Element &) = nullptr;
  // The parts of an op that it accounts for. An op with a part that its format leaves out is written in generic form.
  unsigned parts = 0;
};

ArrayRef<Directive> opDirectives();
ArrayRef<Directive> regionDirectives();
ArrayRef<Directive> attributeDirectives();

std::vector<Element> compileFormat(Definition &definition, StringRef format);

// What follows an attribute's name. Null after an error.
Attribute readAttribute(AsmParser &parser, const Definition &definition, ArrayRef<Element> format);
enum class Form { AfterName, Nested, Bare };
void writeAttribute(AsmPrinter &printer, TableAttr attribute, Form form);

} // namespace hlo_bridge

#endif
