// The directives for an op's operands, types and attributes.

#include "OpSyntax.h"

namespace hlo_bridge {

void Shortcuts::writeType(AsmPrinter &printer, Type type) {
  if (!current)
    return printer.printType(type);
  auto [entry, isNew] = current->texts.try_emplace(type);
  if (auto tensor = isNew ? dyn_cast<RankedTensorType>(type) : nullptr)
    if (!tensor.getEncoding() && tensor.getElementType().isIntOrFloat())
      llvm::raw_string_ostream(entry->second) << type;
  entry->second.empty() ? printer.printType(type) : void(printer.getStream() << entry->second);
}

void Shortcuts::writeElements(AsmPrinter &printer, Attribute elements) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(elements);
  bool isLarge = dense && dense.getRawData().size() >= (1 << 16) && !dense.getElementType().isInteger(1);
  if (!isLarge || !current || &printer.getStream() != &current->stream)
    return printer.printAttribute(elements);
  (current->stream << "dense<\"0x").flush();
  current->writeHex(dense.getRawData());
  printer << "\"> : " << dense.getType();
}

static void writeTypes(const Writer &writer, TypeRange types) {
  llvm::interleaveComma(types, writer.printer.getStream(),
                        [&](Type type) { Shortcuts::writeType(writer.printer, type); });
}

static void writeValues(const Writer &writer, ValueRange values) { opPrinter(writer).printOperands(values); }

bool allAre(ValueRange values, Type type) {
  return llvm::all_of(values, [&](Value value) { return value.getType() == type; });
}

// Operands and attributes

ParseResult readOperands(OpReader &reader, const Element &) {
  for (bool first = true; first || succeeded(reader.parser.parseOptionalComma()); first = false) {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult result = reader.opParser.parseOptionalOperand(operand);
    if (!result.has_value()) {
      reader.heldComma = !first;
      break;
    }
    if (*result)
      return failure();
    reader.operands.push_back(operand);
  }
  return success();
}

static void writeOperands(const Writer &writer, const Element &) { writeValues(writer, writer.op->getOperands()); }

// Those that the format does not spell out.
static SmallVector<NamedAttribute> otherAttributes(const Writer &writer) {
  SmallVector<NamedAttribute> attributes(writer.op->getRawDictionaryAttrs().getValue());
  ArrayRef<StringAttr> names = writer.op->getName().getAttributeNames();
  for (auto [index, value] : llvm::enumerate(writer.slots))
    if (value && !(writer.definition.spelled >> index & 1))
      attributes.emplace_back(names[index], value);
  DictionaryAttr::sortInPlace(attributes);
  return attributes;
}

static ParseResult readAttributes(OpReader &reader, const Element &) {
  return reader.parser.parseOptionalAttrDict(reader.state.attributes);
}

static void writeAttributes(const Writer &writer, const Element &) {
  opPrinter(writer).printOptionalAttrDict(otherAttributes(writer));
}

ParseResult readKeywordAttributes(OpReader &reader, const Element &) {
  return reader.parser.parseOptionalAttrDictWithKeyword(reader.state.attributes);
}

void writeKeywordAttributes(const Writer &writer, const Element &) {
  opPrinter(writer).printOptionalAttrDictWithKeyword(otherAttributes(writer));
}

// Types

static void takeSignature(OpReader &reader, FunctionType signature) {
  llvm::append_range(reader.operandTypes, signature.getInputs());
  reader.state.addTypes(signature.getResults());
}

ParseResult readSignature(OpReader &reader, const Element &) {
  FunctionType signature;
  if (reader.parser.parseType(signature))
    return failure();
  takeSignature(reader, signature);
  return success();
}

void writeSignature(const Writer &writer, const Element &) {
  if (writer.op->getNumResults() != 1 || !isa<TensorType>(writer.op->getResult(0).getType()))
    return opPrinter(writer).printFunctionalType(writer.op);
  writer.printer.getStream() << '(';
  writeTypes(writer, writer.op->getOperandTypes());
  writer.printer.getStream() << ") -> ";
  writeTypes(writer, writer.op->getResultTypes());
}

// A whole signature, or else one type, from which `derive` works out the others.
static ParseResult readShortSignature(OpReader &reader, function_ref<ParseResult(Type)> derive) {
  Type type;
  if (reader.parser.parseType(type))
    return failure();
  if (auto signature = dyn_cast<FunctionType>(type))
    return takeSignature(reader, signature), success();
  return derive(type);
}

static ParseResult setTypes(OpReader &reader, Type operands, Type result) {
  reader.operandTypes.resize(reader.operands.size(), operands);
  reader.state.addTypes(result);
  return success();
}

// Null unless the op has one result, whose type cannot be taken for a signature.
static Type soleResult(const Writer &writer) {
  Type type = writer.op->getNumResults() == 1 ? writer.op->getResult(0).getType() : Type();
  return isa_and_nonnull<FunctionType>(type) ? Type() : type;
}

static ParseResult readType(OpReader &reader, const Element &) {
  return readShortSignature(reader, [&](Type type) { return setTypes(reader, type, type); });
}

static void writeType(const Writer &writer, const Element &element) {
  Type result = soleResult(writer);
  result &&allAre(writer.op->getOperands(), result) ? Shortcuts::writeType(writer.printer, result)
                                                    : writeSignature(writer, element);
}

// The type of the parts of a complex tensor, or null.
static Type partType(Type type) {
  auto tensor = dyn_cast_if_present<TensorType>(type);
  auto complex = tensor ? dyn_cast<ComplexType>(tensor.getElementType()) : ComplexType();
  return complex ? tensor.cloneWith(std::nullopt, complex.getElementType()) : Type();
}

static ParseResult readComplexType(OpReader &reader, const Element &) {
  return readShortSignature(reader, [&](Type type) {
    Type part = partType(type);
    return part ? setTypes(reader, part, type) : reader.error("expected a tensor of complex numbers");
  });
}

static void writeComplexType(const Writer &writer, const Element &element) {
  Type result = soleResult(writer), part = partType(result);
  part &&allAre(writer.op->getOperands(), part) ? writer.printer.printType(result) : writeSignature(writer, element);
}

static ParseResult readSelectType(OpReader &reader, const Element &) {
  return readShortSignature(reader, [&](Type predicate) {
    Type type;
    reader.operandTypes.push_back(predicate);
    return failure(reader.text(",") || reader.parser.parseType(type) || setTypes(reader, type, type));
  });
}

static void writeSelectType(const Writer &writer, const Element &element) {
  OperandRange operands = writer.op->getOperands();
  Type result = soleResult(writer);
  if (!result || operands.empty() || !isa<TensorType>(operands[0].getType()) || !allAre(operands.drop_front(), result))
    return writeSignature(writer, element);
  writer.printer << operands[0].getType() << ", " << result;
}

static ParseResult readTupleType(OpReader &reader, const Element &) {
  TupleType tuple;
  if (reader.parser.parseType(tuple))
    return failure();
  llvm::append_range(reader.operandTypes, tuple.getTypes());
  reader.state.addTypes(tuple);
  return success();
}

static bool fitsTupleType(const Writer &writer, const Element &) {
  auto tuple = dyn_cast_if_present<TupleType>(soleResult(writer));
  return tuple && llvm::equal(tuple.getTypes(), writer.op->getOperandTypes());
}

ParseResult readOperandTypes(OpReader &reader, const Element &) {
  return reader.parser.parseTypeList(reader.operandTypes);
}

void writeOperandTypes(const Writer &writer, const Element &) { writeTypes(writer, writer.op->getOperandTypes()); }
bool hasOperands(const Writer &writer, const Element &) { return writer.op->getNumOperands(); }

static ParseResult readResultTypes(OpReader &reader, const Element &) {
  return reader.parser.parseTypeList(reader.state.types);
}
static void writeResultTypes(const Writer &writer, const Element &) { writeTypes(writer, writer.op->getResultTypes()); }
static bool hasResults(const Writer &writer, const Element &) { return writer.op->getNumResults(); }

// Ops that have a syntax of their own

// `{attributes} dense<1> : tensor<i32>`, or `() {value = ...} : () -> type`
static ParseResult readConstant(OpReader &reader, const Element &element) {
  if (succeeded(reader.parser.parseOptionalLParen()))
    return failure(reader.text(")") || readAttributes(reader, element) || reader.text(":") ||
                   readSignature(reader, element));
  ElementsAttr value;
  if (readAttributes(reader, element) || reader.parser.parseAttribute(value))
    return failure();
  reader.slot(element) = value;
  reader.state.addTypes(value.getType());
  return success();
}

static void writeConstant(const Writer &writer, const Element &element) {
  writeAttributes(writer, element);
  writer.printer << ' ';
  Shortcuts::writeElements(writer.printer, writer.slot(element));
}

static bool fitsConstant(const Writer &writer, const Element &element) {
  auto value = dyn_cast<ElementsAttr>(writer.slot(element));
  return value && value.getType() == soleResult(writer);
}

// `%a, %b {attributes} : types`
static ParseResult readReturned(OpReader &reader, const Element &element) {
  return failure(readOperands(reader, element) || readAttributes(reader, element) ||
                 (!reader.operands.empty() && (reader.text(":") || readOperandTypes(reader, element))));
}

static void writeReturned(const Writer &writer, const Element &element) {
  bool any = hasOperands(writer, element);
  writer.printer << (any ? " " : "");
  writeOperands(writer, element);
  writeAttributes(writer, element);
  writer.printer << (any ? " : " : "");
  writeOperandTypes(writer, element);
}

// `%a, %b : types`, which are those of the results too, or `()`
static ParseResult readPassedThrough(OpReader &reader, const Element &element) {
  if (succeeded(reader.parser.parseOptionalLParen()))
    return reader.text(")");
  if (readOperands(reader, element) || reader.text(":") || readOperandTypes(reader, element))
    return failure();
  reader.state.addTypes(reader.operandTypes);
  return success();
}

static void writePassedThrough(const Writer &writer, const Element &element) {
  if (!hasOperands(writer, element))
    return (void)(writer.printer << "()");
  opPrinter(writer) << ' ' << writer.op->getOperands() << " : ";
  writeOperandTypes(writer, element);
}

bool fitsPassedThrough(const Writer &writer, const Element &) {
  return llvm::equal(writer.op->getOperandTypes(), writer.op->getResultTypes());
}

static Type rngStateType(MLIRContext *context) {
  return RankedTensorType::get({2}, IntegerType::get(context, 64, IntegerType::Unsigned));
}

static ParseResult readRngState(OpReader &reader, const Element &) {
  return setTypes(reader, {}, rngStateType(reader.context));
}

static bool fitsRngState(const Writer &writer, const Element &) {
  return soleResult(writer) == rngStateType(writer.op->getContext());
}

// `e8m23`
static ParseResult readFloatFormat(OpReader &reader, const Element &element) {
  SMLoc start = reader.parser.getCurrentLocation();
  StringRef word;
  int32_t exponent, mantissa;
  if (reader.parser.parseOptionalKeyword(&word) || !word.consume_front("e") || word.consumeInteger(10, exponent) ||
      !word.consume_front("m") || word.getAsInteger(10, mantissa))
    return reader.parser.emitError(start, "expected a format such as e8m23");
  reader.slot(element, 0) = integerAttr(reader.context, exponent, 32);
  reader.slot(element, 1) = integerAttr(reader.context, mantissa, 32);
  return success();
}

static int64_t integerOf(const Writer &writer, const Element &element, unsigned argument) {
  return cast<IntegerAttr>(writer.slot(element, argument)).getInt();
}

static void writeFloatFormat(const Writer &writer, const Element &element) {
  writer.printer << 'e' << integerOf(writer, element, 0) << 'm' << integerOf(writer, element, 1);
}

static bool fitsFloatFormat(const Writer &writer, const Element &element) {
  return integerOf(writer, element, 0) >= 0 && integerOf(writer, element, 1) >= 0;
}

// `[0:4, 1:8:2]`
static ParseResult readRanges(OpReader &reader, const Element &element) {
  AsmParser &parser = reader.parser;
  SmallVector<int64_t> lists[3];
  auto readRange = [&] {
    int64_t &stride = lists[2].emplace_back(1);
    return failure(parser.parseInteger(lists[0].emplace_back()) || reader.text(":") ||
                   parser.parseInteger(lists[1].emplace_back()) ||
                   (succeeded(parser.parseOptionalColon()) && parser.parseInteger(stride)));
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, readRange))
    return failure();
  for (unsigned argument = 0; argument < 3; ++argument)
    reader.slot(element, argument) = DenseI64ArrayAttr::get(reader.context, lists[argument]);
  return success();
}

static void writeRanges(const Writer &writer, const Element &element) {
  auto starts = integers(writer.slot(element, 0)), limits = integers(writer.slot(element, 1)),
       strides = integers(writer.slot(element, 2));
  raw_ostream &out = writer.printer.getStream();
  out << '[';
  for (size_t dimension = 0; dimension < starts.size(); ++dimension) {
    out << (dimension ? ", " : "") << starts[dimension] << ':' << limits[dimension];
    if (strides[dimension] != 1)
      out << ':' << strides[dimension];
  }
  out << ']';
}

static bool fitsRanges(const Writer &writer, const Element &element) {
  auto length = [&](unsigned argument) { return integers(writer.slot(element, argument)).size(); };
  return length(0) == length(1) && length(0) == length(2);
}

// `%lhs, %rhs, [%scales], `
static ParseResult readDotOperands(OpReader &reader, const Element &element) {
  if (readOperands(reader, element) || reader.text(","))
    return failure();
  if (reader.parser.parseOptionalLSquare())
    return success();
  return failure(readOperands(reader, element) || reader.text("],"));
}

static void writeDotOperands(const Writer &writer, const Element &) {
  OperandRange operands = writer.op->getOperands();
  writeValues(writer, operands.take_front(2));
  if (operands.size() > 2)
    opPrinter(writer) << ", [" << operands.drop_front(2) << ']';
  writer.printer << ", ";
}

// `batching_dims = [0] x [0], contracting_dims = [2] x [1]`
static ParseResult readDotDimensions(OpReader &reader, const Element &element) {
  const Definition &dot = *findAttribute(reader.definition.dialect, "dot");
  Slots slots;
  Reader lists(reader.parser, dot, slots);
  auto readSides = [&](StringRef lhs, StringRef rhs) {
    return lists.text("=") || lists.field(dot.find(lhs)) || lists.text("x") || lists.field(dot.find(rhs));
  };
  if (succeeded(reader.parser.parseOptionalKeyword("batching_dims")) &&
      (readSides("lhs_batching_dimensions", "rhs_batching_dimensions") || lists.text(",")))
    return failure();
  if (lists.text("contracting_dims") || readSides("lhs_contracting_dimensions", "rhs_contracting_dimensions"))
    return failure();
  reader.slot(element) = TableAttr::get(reader.context, dot, slots);
  return success();
}

static void writeDotDimensions(const Writer &writer, const Element &element) {
  DictionaryAttr parameters = cast<TableAttr>(writer.slot(element)).parameters();
  auto list = [&](StringRef name) { return cast<DenseI64ArrayAttr>(parameters.get(name)).asArrayRef(); };
  auto writeSides = [&](StringRef key, ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
    writer.printer << key;
    writer.integers(lhs);
    writer.printer << " x ";
    writer.integers(rhs);
  };
  ArrayRef<int64_t> lhsBatch = list("lhs_batching_dimensions"), rhsBatch = list("rhs_batching_dimensions");
  if (!lhsBatch.empty() || !rhsBatch.empty()) {
    writeSides("batching_dims = ", lhsBatch, rhsBatch);
    writer.printer << ", ";
  }
  writeSides("contracting_dims = ", list("lhs_contracting_dimensions"), list("rhs_contracting_dimensions"));
}

constexpr Directive Directives[] = {
    {"attributes", ofOp<readAttributes>, writeAttributes},
    {"complex_type", ofOp<readComplexType>, writeComplexType, nullptr, Operands | Results},
    {"constant", ofOp<readConstant>, writeConstant, fitsConstant, Results},
    {"dot_dimensions", ofOp<readDotDimensions>, writeDotDimensions},
    {"dot_operands", ofOp<readDotOperands>, writeDotOperands, hasOperands},
    {"float_format", ofOp<readFloatFormat>, writeFloatFormat, fitsFloatFormat},
    {"keyword_attributes", ofOp<readKeywordAttributes>, writeKeywordAttributes},
    {"operand_types", ofOp<readOperandTypes>, writeOperandTypes, hasOperands, Operands},
    {"operands", ofOp<readOperands>, writeOperands},
    {"passed_through", ofOp<readPassedThrough>, writePassedThrough, fitsPassedThrough, Operands | Results},
    {"ranges", ofOp<readRanges>, writeRanges, fitsRanges},
    {"result_types", ofOp<readResultTypes>, writeResultTypes, hasResults, Results},
    {"returned", ofOp<readReturned>, writeReturned, nullptr, Operands},
    {"rng_state", ofOp<readRngState>, [](const Writer &, const Element &) {}, fitsRngState, Results},
    {"select_type", ofOp<readSelectType>, writeSelectType, nullptr, Operands | Results},
    {"signature", ofOp<readSignature>, writeSignature, nullptr, Operands | Results},
    {"tuple_type", ofOp<readTupleType>, writeResultTypes, fitsTupleType, Operands | Results},
    {"type", ofOp<readType>, writeType, nullptr, Operands | Results},
};

ArrayRef<Directive> opDirectives() { return Directives; }

} // namespace hlo_bridge
