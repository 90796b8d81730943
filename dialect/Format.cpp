// Compiles formats, and follows them to read and write fields.

#include "Format.h"

#include "llvm/ADT/StringExtras.h"

namespace hlo_bridge {
namespace {

bool isNameCharacter(char character) { return llvm::isAlnum(character) || character == '_'; }

StringRef takeName(StringRef &text) {
  StringRef name = text.take_while(isNameCharacter);
  text = text.drop_front(name.size());
  return name;
}

// The next keyword or punctuation of a text, or nothing at its end.
StringRef takeToken(StringRef &text) {
  text = text.ltrim(' ');
  if (text.empty() || isNameCharacter(text.front()))
    return takeName(text);
  StringRef token = text.take_front(text.starts_with("->") ? 2 : 1);
  text = text.drop_front(token.size());
  return token;
}

const Directive *findDirective(StringRef name) {
  for (ArrayRef<Directive> directives : {opDirectives(), regionDirectives(), attributeDirectives()})
    for (const Directive &directive : directives)
      if (directive.name == name)
        return &directive;
  llvm::report_fatal_error("a format names no field or directive: " + name);
}

Argument compileArgument(Definition &definition, StringRef text) {
  auto [key, name] = text.split(':');
  int field = definition.find(name.empty() ? key : name);
  if (field < 0)
    llvm::report_fatal_error("a format names no field: " + text);
  definition.spelled |= 1u << field;
  return {key, unsigned(field)};
}

Element compilePlaceholder(Definition &definition, StringRef &format) {
  Element element;
  if (format.consume_front("{")) {
    element.directive = findDirective(takeName(format));
    while (format.consume_front(" ")) {
      StringRef argument = format.take_until([](char character) { return character == ' ' || character == '}'; });
      element.arguments.push_back(compileArgument(definition, argument));
      format = format.drop_front(argument.size());
    }
    format.consume_front("}");
  } else if (StringRef name = takeName(format); definition.find(name) >= 0) {
    element.arguments.push_back(compileArgument(definition, name));
  } else {
    element.directive = findDirective(name);
  }
  return element;
}

std::vector<Element> compileGroup(Definition &definition, StringRef &format) {
  std::vector<Element> elements;
  while (!format.empty() && !format.consume_front("?)")) {
    if (format.consume_front("$")) {
      elements.push_back(compilePlaceholder(definition, format));
    } else if (format.consume_front("(?")) {
      elements.emplace_back().group = compileGroup(definition, format);
    } else {
      size_t end = std::min({format.find('$'), format.find("(?"), format.find("?)")});
      elements.emplace_back().text = format.take_front(end);
      format = format.substr(end);
    }
  }
  return elements;
}

ParseResult optionalToken(AsmParser &parser, StringRef token) {
  switch (token.front()) {
  case '(':
    return parser.parseOptionalLParen();
  case ')':
    return parser.parseOptionalRParen();
  case '[':
    return parser.parseOptionalLSquare();
  case ']':
    return parser.parseOptionalRSquare();
  case '{':
    return parser.parseOptionalLBrace();
  case '}':
    return parser.parseOptionalRBrace();
  case '<':
    return parser.parseOptionalLess();
  case '>':
    return parser.parseOptionalGreater();
  case ',':
    return parser.parseOptionalComma();
  case ':':
    return parser.parseOptionalColon();
  case '=':
    return parser.parseOptionalEqual();
  case '-':
    return parser.parseOptionalArrow();
  default:
    return parser.parseOptionalKeyword(token);
  }
}

char closing(char bracket) { return bracket == '(' ? ')' : bracket + 2; }

ParseResult readList(AsmParser &parser, char bracket, function_ref<ParseResult()> readElement) {
  using Delimiter = AsmParser::Delimiter;
  Delimiter delimiter = bracket == '['   ? Delimiter::Square
                        : bracket == '{' ? Delimiter::Braces
                        : bracket == '(' ? Delimiter::Paren
                                         : Delimiter::LessGreater;
  return parser.parseCommaSeparatedList(delimiter, readElement);
}

// Older files have 0 and 1.
ParseResult readBool(Reader &reader, bool &value) {
  APInt number;
  // MLIR reads `true` and `false` as integers of one bit.
  OptionalParseResult result = reader.parser.parseOptionalInteger(number);
  if (!result.has_value() || *result || number.getActiveBits() > 1)
    return reader.error("expected true or false");
  value = !number.isZero();
  return success();
}

// The place of the next word among a field's, if it is one of them.
std::optional<unsigned> readOptionalWord(AsmParser &parser, const Field &field) {
  SmallVector<StringRef> choices = words(field);
  StringRef word;
  if (parser.parseOptionalKeyword(&word, choices))
    return std::nullopt;
  return llvm::find(choices, word) - choices.begin();
}

Attribute readPairs(Reader &reader) {
  SmallVector<int64_t> numbers;
  auto readPair = [&]() -> ParseResult {
    size_t before = numbers.size();
    if (reader.integers(numbers))
      return failure();
    return numbers.size() == before + 2 ? success() : reader.error("expected a pair of integers");
  };
  if (readList(reader.parser, '[', readPair))
    return {};
  auto type = RankedTensorType::get({int64_t(numbers.size() / 2), 2}, IntegerType::get(reader.context, 64));
  return DenseElementsAttr::get(type, ArrayRef(numbers));
}

Attribute readAny(AsmParser &parser) {
  Attribute value;
  return parser.parseAttribute(value) ? Attribute() : value;
}

// Null after an error.
Attribute readValue(Reader &reader, const Field &field) {
  AsmParser &parser = reader.parser;
  MLIRContext *context = reader.context;
  switch (field.kind) {
  case Kind::Any:
  case Kind::Segments:
    return readAny(parser);
  case Kind::Bool: {
    bool value;
    return readBool(reader, value) ? Attribute() : BoolAttr::get(context, value);
  }
  case Kind::Bools: {
    SmallVector<bool> list;
    auto readElement = [&] { return readBool(reader, list.emplace_back()); };
    return readList(parser, '[', readElement) ? Attribute() : DenseBoolArrayAttr::get(context, list);
  }
  case Kind::Choice:
  case Kind::Word: {
    std::optional<unsigned> place = readOptionalWord(parser, field);
    if (!place)
      return (void)reader.error("expected one of: " + llvm::join(words(field), ", ")), Attribute();
    if (field.kind == Kind::Choice)
      return integerAttr(context, *place, 32);
    return StringAttr::get(context, words(field)[*place]);
  }
  case Kind::Float: {
    double value;
    return parser.parseFloat(value) ? Attribute() : FloatAttr::get(Float64Type::get(context), value);
  }
  case Kind::Int:
  case Kind::MaybeInt: {
    int64_t value;
    return parser.parseInteger(value) ? Attribute() : integerAttr(context, value);
  }
  case Kind::Int32: {
    int32_t value;
    return parser.parseInteger(value) ? Attribute() : integerAttr(context, value, 32);
  }
  case Kind::Ints: {
    SmallVector<int64_t> list;
    return reader.integers(list, field.bracket) ? Attribute() : DenseI64ArrayAttr::get(context, list);
  }
  case Kind::List: {
    SmallVector<Attribute> list;
    auto readElement = [&] {
      return success(bool(list.emplace_back(*field.detail ? reader.nested(field.detail) : readAny(parser))));
    };
    return readList(parser, field.bracket, readElement) ? Attribute() : ArrayAttr::get(context, list);
  }
  case Kind::Nested:
    return reader.nested(field.detail);
  case Kind::Pairs:
    return readPairs(reader);
  case Kind::String: {
    std::string value;
    return parser.parseString(&value) ? Attribute() : StringAttr::get(context, value);
  }
  case Kind::Symbol: {
    StringAttr name;
    return parser.parseSymbolName(name) ? Attribute() : name;
  }
  case Kind::Type: {
    Type type;
    return parser.parseType(type) ? Attribute() : TypeAttr::get(type);
  }
  }
  return {};
}

// A group starts with text, or else is one Choice.
ParseResult readGroup(Reader &reader, ArrayRef<Element> group) {
  if (group.front().text.trim().empty()) {
    unsigned index = group.back().arguments[0].field;
    if (std::optional<unsigned> place = readOptionalWord(reader.parser, reader.definition.fields[index]))
      reader.slots[index] = integerAttr(reader.context, *place, 32);
    return success();
  }
  FailureOr<bool> present = reader.optionalText(group.front().text);
  if (failed(present))
    return failure();
  return *present ? reader.read(group.drop_front()) : success();
}

void writeNested(AsmPrinter &printer, Attribute value) {
  writeAttribute(printer, cast<TableAttr>(value), Form::Nested);
}

} // namespace

std::vector<Element> compileFormat(Definition &definition, StringRef format) {
  return compileGroup(definition, format);
}

ParseResult Reader::read(ArrayRef<Element> format) {
  for (const Element &element : format) {
    if (element.directive            ? element.directive->read(*this, element)
        : !element.group.empty()     ? readGroup(*this, element.group)
        : !element.arguments.empty() ? field(element.arguments[0].field)
                                     : text(element.text))
      return failure();
  }
  return success();
}

ParseResult Reader::field(unsigned index) {
  slots[index] = readValue(*this, definition.fields[index]);
  return success(bool(slots[index]));
}

ParseResult Reader::text(StringRef text) {
  for (StringRef token = takeToken(text); !token.empty(); token = takeToken(text)) {
    if (std::exchange(heldComma, false)) {
      if (token != ",")
        return error("unexpected text after ','");
    } else if (optionalToken(parser, token)) {
      return error("expected '" + token + "'");
    }
  }
  return success();
}

FailureOr<bool> Reader::optionalText(StringRef rest) {
  StringRef token = takeToken(rest);
  if (token == ",") {
    heldComma = heldComma || succeeded(parser.parseOptionalComma());
    if (!heldComma)
      return false;
    token = takeToken(rest);
  } else if (heldComma) {
    return false;
  }
  if (!token.empty() && optionalToken(parser, token))
    return false;
  heldComma = false;
  if (text(rest))
    return failure();
  return true;
}

ParseResult Reader::integers(SmallVectorImpl<int64_t> &list, char bracket) {
  return readList(parser, bracket, [&]() -> ParseResult {
    int64_t &value = list.emplace_back(ShapedType::kDynamic);
    return succeeded(parser.parseOptionalQuestion()) ? success() : parser.parseInteger(value);
  });
}

Attribute Reader::nested(StringRef mnemonic, bool bare) {
  const Definition &inner = *findAttribute(definition.dialect, mnemonic);
  auto readStripped = [&](Attribute &value, Type) {
    return success(bool(value = readAttribute(parser, inner, bare ? inner.bareFormat : inner.format)));
  };
  SMLoc start = parser.getCurrentLocation();
  Attribute value;
  if (parser.parseCustomAttributeWithFallback(value, Type(), readStripped))
    return {};
  if (auto ours = dyn_cast<TableAttr>(value); ours && &ours.definition() == &inner)
    return value;
  parser.emitError(start, "expected a #") << inner.dialect << "." << mnemonic;
  return {};
}

Attribute readAttribute(AsmParser &parser, const Definition &definition, ArrayRef<Element> format) {
  SMLoc start = parser.getCurrentLocation();
  Slots slots;
  if (Reader(parser, definition, slots).read(format))
    return {};
  for (auto [field, value] : llvm::zip(definition.fields, slots)) {
    if (!value && !field.optional) {
      parser.emitError(start, "expected a value for '") << field.name << "'";
      return {};
    }
  }
  // Another spelling of an attribute has the same fields.
  return TableAttr::get(parser.getContext(), *findAttribute(definition.dialect, definition.mnemonic), slots);
}

void Writer::write(ArrayRef<Element> format) const {
  for (const Element &element : format) {
    if (element.directive) {
      element.directive->write(*this, element);
    } else if (!element.group.empty()) {
      auto last = llvm::find_if(llvm::reverse(element.group), [](const Element &inner) { return inner.text.empty(); });
      if (slot(*last))
        write(element.group);
    } else if (!element.arguments.empty()) {
      field(element.arguments[0].field);
    } else {
      printer.getStream() << element.text;
    }
  }
}

void Writer::field(unsigned index) const {
  const Field &field = definition.fields[index];
  Attribute value = slots[index];
  raw_ostream &out = printer.getStream();
  auto writeList = [&](size_t size, function_ref<void(size_t)> writeElement) {
    out << field.bracket;
    for (size_t place = 0; place < size; ++place) {
      out << (place ? ", " : "");
      writeElement(place);
    }
    out << closing(field.bracket);
  };
  switch (field.kind) {
  case Kind::Any:
  case Kind::Bool:
  case Kind::Segments:
  case Kind::String:
  case Kind::Type:
    return printer.printAttribute(value);
  case Kind::Bools: {
    SmallVector<int64_t> list = hlo_bridge::integers(value);
    return writeList(list.size(), [&](size_t place) { out << (list[place] ? "true" : "false"); });
  }
  case Kind::Choice:
    out << words(field)[cast<IntegerAttr>(value).getInt()];
    return;
  case Kind::Float:
    return printer.printFloat(cast<FloatAttr>(value).getValue());
  case Kind::Int:
  case Kind::Int32:
  case Kind::MaybeInt:
    out << cast<IntegerAttr>(value).getInt();
    return;
  case Kind::Ints:
    return integers(hlo_bridge::integers(value), field.bracket);
  case Kind::List: {
    ArrayRef<Attribute> list = cast<ArrayAttr>(value).getValue();
    return writeList(list.size(), [&](size_t place) {
      *field.detail ? writeNested(printer, list[place]) : printer.printAttribute(list[place]);
    });
  }
  case Kind::Nested:
    return writeNested(printer, value);
  case Kind::Pairs: {
    SmallVector<int64_t> list = hlo_bridge::integers(value);
    return writeList(list.size() / 2, [&](size_t place) { integers(ArrayRef(list).slice(2 * place, 2)); });
  }
  case Kind::Symbol:
    return printer.printSymbolName(cast<StringAttr>(value).getValue());
  case Kind::Word:
    out << cast<StringAttr>(value).getValue();
    return;
  }
}

void Writer::integers(ArrayRef<int64_t> list, char bracket) const {
  raw_ostream &out = printer.getStream();
  out << bracket;
  llvm::interleaveComma(list, out, [&](int64_t value) { value == ShapedType::kDynamic ? out << '?' : out << value; });
  out << closing(bracket);
}

void writeAttribute(AsmPrinter &printer, TableAttr attribute, Form form) {
  const Definition &definition = attribute.definition();
  Slots slots;
  for (auto [field, value] : llvm::zip(definition.fields, slots)) {
    value = attribute.parameters().get(field.name);
    if (field.optional && value == defaultValue(attribute.getContext(), field))
      value = {};
  }
  ArrayRef<Element> format = form == Form::Bare ? definition.bareFormat : definition.format;
  if (form == Form::Nested && format.front().text == " ")
    format = format.drop_front();
  Writer{printer, definition, slots, nullptr}.write(format);
}

} // namespace hlo_bridge
