// The directives for an op's operands, types, regions and other attributes.

#include "Format.h"

#include "mlir/IR/Builders.h"

namespace hlo_bridge {
namespace {

using Delimiter = AsmParser::Delimiter;
using RegionArgument = OpAsmParser::Argument;

OpAsmPrinter &opPrinter(const Writer &writer) { return static_cast<OpAsmPrinter &>(writer.printer); }

// Only an op's format has these directives, so its reader is an OpReader.
template <ParseResult (*read)(OpReader &, const Element &)> ParseResult ofOp(Reader &reader, const Element &element) {
  return read(static_cast<OpReader &>(reader), element);
}

void writeTypes(const Writer &writer, TypeRange types) { llvm::interleaveComma(types, writer.printer); }
void writeValues(const Writer &writer, ValueRange values) { opPrinter(writer).printOperands(values); }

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

void writeOperands(const Writer &writer, const Element &) { writeValues(writer, writer.op->getOperands()); }

// Those that the format does not spell out.
SmallVector<NamedAttribute> otherAttributes(const Writer &writer) {
  SmallVector<NamedAttribute> attributes(writer.op->getRawDictionaryAttrs().getValue());
  ArrayRef<StringAttr> names = writer.op->getName().getAttributeNames();
  for (auto [index, value] : llvm::enumerate(writer.slots))
    if (value && !(writer.definition.spelled >> index & 1))
      attributes.emplace_back(names[index], value);
  DictionaryAttr::sortInPlace(attributes);
  return attributes;
}

ParseResult readAttributes(OpReader &reader, const Element &) {
  return reader.parser.parseOptionalAttrDict(reader.state.attributes);
}

void writeAttributes(const Writer &writer, const Element &) {
  opPrinter(writer).printOptionalAttrDict(otherAttributes(writer));
}

ParseResult readKeywordAttributes(OpReader &reader, const Element &) {
  return reader.parser.parseOptionalAttrDictWithKeyword(reader.state.attributes);
}

void writeKeywordAttributes(const Writer &writer, const Element &) {
  opPrinter(writer).printOptionalAttrDictWithKeyword(otherAttributes(writer));
}

// Types

void takeSignature(OpReader &reader, FunctionType signature) {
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

void writeSignature(const Writer &writer, const Element &) { opPrinter(writer).printFunctionalType(writer.op); }

// A whole signature, or else one type, from which `derive` works out the others.
ParseResult readShortSignature(OpReader &reader, function_ref<ParseResult(Type)> derive) {
  Type type;
  if (reader.parser.parseType(type))
    return failure();
  if (auto signature = dyn_cast<FunctionType>(type))
    return takeSignature(reader, signature), success();
  return derive(type);
}

ParseResult setTypes(OpReader &reader, Type operands, Type result) {
  reader.operandTypes.resize(reader.operands.size(), operands);
  reader.state.addTypes(result);
  return success();
}

// Null unless the op has one result, whose type cannot be taken for a signature.
Type soleResult(const Writer &writer) {
  Type type = writer.op->getNumResults() == 1 ? writer.op->getResult(0).getType() : Type();
  return isa_and_nonnull<FunctionType>(type) ? Type() : type;
}

ParseResult readType(OpReader &reader, const Element &) {
  return readShortSignature(reader, [&](Type type) { return setTypes(reader, type, type); });
}

void writeType(const Writer &writer, const Element &element) {
  Type result = soleResult(writer);
  result && allAre(writer.op->getOperands(), result) ? writer.printer.printType(result) : writeSignature(writer, element);
}

// The type of the parts of a complex tensor, or null.
Type partType(Type type) {
  auto tensor = dyn_cast_if_present<TensorType>(type);
  auto complex = tensor ? dyn_cast<ComplexType>(tensor.getElementType()) : ComplexType();
  return complex ? tensor.cloneWith(std::nullopt, complex.getElementType()) : Type();
}

ParseResult readComplexType(OpReader &reader, const Element &) {
  return readShortSignature(reader, [&](Type type) {
    Type part = partType(type);
    return part ? setTypes(reader, part, type) : reader.error("expected a tensor of complex numbers");
  });
}

void writeComplexType(const Writer &writer, const Element &element) {
  Type result = soleResult(writer), part = partType(result);
  part && allAre(writer.op->getOperands(), part) ? writer.printer.printType(result) : writeSignature(writer, element);
}

ParseResult readSelectType(OpReader &reader, const Element &) {
  return readShortSignature(reader, [&](Type predicate) {
    Type type;
    reader.operandTypes.push_back(predicate);
    return failure(reader.text(",") || reader.parser.parseType(type) || setTypes(reader, type, type));
  });
}

void writeSelectType(const Writer &writer, const Element &element) {
  OperandRange operands = writer.op->getOperands();
  Type result = soleResult(writer);
  if (!result || operands.empty() || !isa<TensorType>(operands[0].getType()) || !allAre(operands.drop_front(), result))
    return writeSignature(writer, element);
  writer.printer << operands[0].getType() << ", " << result;
}

ParseResult readTupleType(OpReader &reader, const Element &) {
  TupleType tuple;
  if (reader.parser.parseType(tuple))
    return failure();
  llvm::append_range(reader.operandTypes, tuple.getTypes());
  reader.state.addTypes(tuple);
  return success();
}

bool fitsTupleType(const Writer &writer, const Element &) {
  auto tuple = dyn_cast_if_present<TupleType>(soleResult(writer));
  return tuple && llvm::equal(tuple.getTypes(), writer.op->getOperandTypes());
}

ParseResult readOperandTypes(OpReader &reader, const Element &) {
  return reader.parser.parseTypeList(reader.operandTypes);
}

void writeOperandTypes(const Writer &writer, const Element &) { writeTypes(writer, writer.op->getOperandTypes()); }
bool hasOperands(const Writer &writer, const Element &) { return writer.op->getNumOperands(); }

ParseResult readResultTypes(OpReader &reader, const Element &) { return reader.parser.parseTypeList(reader.state.types); }
void writeResultTypes(const Writer &writer, const Element &) { writeTypes(writer, writer.op->getResultTypes()); }
bool hasResults(const Writer &writer, const Element &) { return writer.op->getNumResults(); }

// Ops that have a syntax of their own

// `{attributes} dense<1> : tensor<i32>`, or `() {value = ...} : () -> type`
ParseResult readConstant(OpReader &reader, const Element &element) {
  if (succeeded(reader.parser.parseOptionalLParen()))
    return failure(reader.text(")") || readAttributes(reader, element) || reader.text(":") || readSignature(reader, element));
  ElementsAttr value;
  if (readAttributes(reader, element) || reader.parser.parseAttribute(value))
    return failure();
  reader.slot(element) = value;
  reader.state.addTypes(value.getType());
  return success();
}

void writeConstant(const Writer &writer, const Element &element) {
  writeAttributes(writer, element);
  writer.printer << ' ' << writer.slot(element);
}

bool fitsConstant(const Writer &writer, const Element &element) {
  auto value = dyn_cast<ElementsAttr>(writer.slot(element));
  return value && value.getType() == soleResult(writer);
}

// `%a, %b {attributes} : types`
ParseResult readReturned(OpReader &reader, const Element &element) {
  return failure(readOperands(reader, element) || readAttributes(reader, element) ||
                 (!reader.operands.empty() && (reader.text(":") || readOperandTypes(reader, element))));
}

void writeReturned(const Writer &writer, const Element &element) {
  bool any = hasOperands(writer, element);
  writer.printer << (any ? " " : "");
  writeOperands(writer, element);
  writeAttributes(writer, element);
  writer.printer << (any ? " : " : "");
  writeOperandTypes(writer, element);
}

// `%a, %b : types`, which are those of the results too, or `()`
ParseResult readPassedThrough(OpReader &reader, const Element &element) {
  if (succeeded(reader.parser.parseOptionalLParen()))
    return reader.text(")");
  if (readOperands(reader, element) || reader.text(":") || readOperandTypes(reader, element))
    return failure();
  reader.state.addTypes(reader.operandTypes);
  return success();
}

void writePassedThrough(const Writer &writer, const Element &element) {
  if (!hasOperands(writer, element))
    return (void)(writer.printer << "()");
  opPrinter(writer) << ' ' << writer.op->getOperands() << " : ";
  writeOperandTypes(writer, element);
}

bool fitsPassedThrough(const Writer &writer, const Element &) {
  return llvm::equal(writer.op->getOperandTypes(), writer.op->getResultTypes());
}

Type rngStateType(MLIRContext *context) {
  return RankedTensorType::get({2}, IntegerType::get(context, 64, IntegerType::Unsigned));
}

ParseResult readRngState(OpReader &reader, const Element &) { return setTypes(reader, {}, rngStateType(reader.context)); }

bool fitsRngState(const Writer &writer, const Element &) {
  return soleResult(writer) == rngStateType(writer.op->getContext());
}

// `e8m23`
ParseResult readFloatFormat(OpReader &reader, const Element &element) {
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

int64_t integerOf(const Writer &writer, const Element &element, unsigned argument) {
  return cast<IntegerAttr>(writer.slot(element, argument)).getInt();
}

void writeFloatFormat(const Writer &writer, const Element &element) {
  writer.printer << 'e' << integerOf(writer, element, 0) << 'm' << integerOf(writer, element, 1);
}

bool fitsFloatFormat(const Writer &writer, const Element &element) {
  return integerOf(writer, element, 0) >= 0 && integerOf(writer, element, 1) >= 0;
}

// `[0:4, 1:8:2]`
ParseResult readRanges(OpReader &reader, const Element &element) {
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

void writeRanges(const Writer &writer, const Element &element) {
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

bool fitsRanges(const Writer &writer, const Element &element) {
  auto length = [&](unsigned argument) { return integers(writer.slot(element, argument)).size(); };
  return length(0) == length(1) && length(0) == length(2);
}

// `%lhs, %rhs, [%scales], `
ParseResult readDotOperands(OpReader &reader, const Element &element) {
  if (readOperands(reader, element) || reader.text(","))
    return failure();
  if (reader.parser.parseOptionalLSquare())
    return success();
  return failure(readOperands(reader, element) || reader.text("],"));
}

void writeDotOperands(const Writer &writer, const Element &) {
  OperandRange operands = writer.op->getOperands();
  writeValues(writer, operands.take_front(2));
  if (operands.size() > 2)
    opPrinter(writer) << ", [" << operands.drop_front(2) << ']';
  writer.printer << ", ";
}

// `batching_dims = [0] x [0], contracting_dims = [2] x [1]`
ParseResult readDotDimensions(OpReader &reader, const Element &element) {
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

void writeDotDimensions(const Writer &writer, const Element &element) {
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

// Regions

bool hasBlocks(const Writer &writer, unsigned regions) {
  return writer.op->getNumRegions() == regions &&
         llvm::all_of(writer.op->getRegions(), [](Region &region) { return region.hasOneBlock(); });
}

bool hasOneRegion(const Writer &writer, const Element &) { return hasBlocks(writer, 1); }

ParseResult readRegion(OpReader &reader, const Element &) { return reader.opParser.parseRegion(*reader.state.addRegion()); }
void writeRegion(const Writer &writer, const Element &) { opPrinter(writer).printRegion(writer.op->getRegion(0)); }

// `({...}, {...})`, if there are any
ParseResult readRegions(OpReader &reader, const Element &element) {
  return reader.parser.parseCommaSeparatedList(Delimiter::OptionalParen, [&] { return readRegion(reader, element); });
}

void writeRegions(const Writer &writer, const Element &) {
  if (!writer.op->getNumRegions())
    return;
  OpAsmPrinter &printer = opPrinter(writer);
  printer << " (";
  llvm::interleaveComma(writer.op->getRegions(), printer, [&](Region &region) {
    printer.printRegion(region, /*printEntryBlockArgs=*/true, /*printBlockTerminators=*/true, /*printEmptyBlock=*/true);
  });
  printer << ')';
}

void writeArguments(const Writer &writer, ArrayRef<BlockArgument> arguments) {
  OpAsmPrinter &printer = opPrinter(writer);
  printer << '(';
  llvm::interleaveComma(arguments, printer, [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ") ";
}

void writeBody(const Writer &writer, unsigned region) {
  opPrinter(writer).printRegion(writer.op->getRegion(region), /*printEntryBlockArgs=*/false);
}

// `(%a: type) {...}`
ParseResult readRegionWithArguments(OpReader &reader, const Element &) {
  SmallVector<RegionArgument> arguments;
  return failure(reader.opParser.parseArgumentList(arguments, Delimiter::Paren, /*allowType=*/true) ||
                 reader.opParser.parseRegion(*reader.state.addRegion(), arguments, /*enableNameShadowing=*/true));
}

void writeRegionWithArguments(const Writer &writer, const Element &) {
  writeArguments(writer, writer.op->getRegion(0).getArguments());
  writeBody(writer, 0);
}

// `(%i = %a, %j = %b) : types attributes {...} cond {...} do {...}`
ParseResult readLoop(OpReader &reader, const Element &element) {
  OpAsmParser &parser = reader.opParser;
  SmallVector<RegionArgument> arguments;
  if (parser.parseAssignmentList(arguments, reader.operands) ||
      (!arguments.empty() && (reader.text(":") || readOperandTypes(reader, element))))
    return failure();
  if (arguments.size() != reader.operandTypes.size())
    return reader.error("expected " + Twine(arguments.size()) + " types");
  for (auto [argument, type] : llvm::zip(arguments, reader.operandTypes))
    argument.type = type;
  reader.state.addTypes(reader.operandTypes);
  return failure(readKeywordAttributes(reader, element) || reader.text("cond") ||
                 parser.parseRegion(*reader.state.addRegion(), arguments) || reader.text("do") ||
                 parser.parseRegion(*reader.state.addRegion(), arguments));
}

// One list names the arguments of both regions, to which the printer gives the same names.
void writeLoop(const Writer &writer, const Element &element) {
  OpAsmPrinter &printer = opPrinter(writer);
  printer << '(';
  llvm::interleaveComma(writer.op->getRegion(1).getArguments(), printer, [&](BlockArgument argument) {
    printer << argument << " = " << writer.op->getOperand(argument.getArgNumber());
  });
  printer << (hasOperands(writer, element) ? ") : " : ")");
  writeOperandTypes(writer, element);
  writeKeywordAttributes(writer, element);
  printer.printNewline();
  printer << "cond ";
  writeBody(writer, 0);
  printer << " do ";
  writeBody(writer, 1);
}

bool fitsLoop(const Writer &writer, const Element &element) {
  return hasBlocks(writer, 2) && fitsPassedThrough(writer, element) &&
         llvm::all_of(writer.op->getRegions(), [&](Region &region) {
           return llvm::equal(region.getArgumentTypes(), writer.op->getOperandTypes());
         });
}

// `(%input init: %zero) applies stablehlo.add` and no region, or `(%a init: %b), (%c init: %d)` and a `reducer`

bool canBeApplied(OperationName name, StringRef dialect) {
  static constexpr StringRef Commutative[] = {"add", "and", "maximum", "minimum", "multiply", "or", "xor"};
  return name.getDialectNamespace() == dialect && llvm::is_contained(Commutative, name.stripDialect());
}

// The type of the arguments of an applied op, or null.
Type scalarOf(Type input) {
  auto tensor = dyn_cast<TensorType>(input);
  return tensor ? RankedTensorType::get({}, tensor.getElementType()) : Type();
}

// The one op of a reducer that `applies` describes in full, or null.
Operation *appliedOp(const Writer &writer) {
  Block &block = writer.op->getRegion(0).front();
  if (writer.op->getNumOperands() != 2 || !llvm::hasNItems(block, 2))
    return nullptr;
  Operation &applied = block.front(), &yield = block.back();
  Type scalar = scalarOf(writer.op->getOperand(0).getType());
  StringRef dialect = writer.definition.dialect;
  auto isPlain = [](Operation &op) { return !op.getNumRegions() && op.getRawDictionaryAttrs().empty(); };
  bool described = canBeApplied(applied.getName(), dialect) && isPlain(applied) && isPlain(yield) &&
                   llvm::equal(applied.getOperands(), block.getArguments()) && allAre(block.getArguments(), scalar) &&
                   applied.getNumResults() == 1 && allAre(applied.getResults(), scalar) &&
                   yield.getName().getDialectNamespace() == dialect && yield.getName().stripDialect() == "return" &&
                   llvm::equal(yield.getOperands(), applied.getResults());
  return described ? &applied : nullptr;
}

ParseResult readReduceOperands(OpReader &reader, const Element &) {
  OpAsmParser &parser = reader.opParser;
  SmallVector<OpAsmParser::UnresolvedOperand> inits;
  auto readPair = [&] {
    return failure(reader.text("(") || parser.parseOperand(reader.operands.emplace_back()) || reader.text("init:") ||
                   parser.parseOperand(inits.emplace_back()) || reader.text(")"));
  };
  if (parser.parseCommaSeparatedList(readPair))
    return failure();
  reader.operands.append(inits);
  if (parser.parseOptionalKeyword("applies"))
    return success();
  SMLoc start = parser.getCurrentLocation();
  FailureOr<OperationName> name = parser.parseCustomOperationName();
  if (failed(name))
    return failure();
  if (!name->isRegistered() || name->getDialectNamespace() != reader.definition.dialect || inits.size() != 1)
    return parser.emitError(start, "expected one input, and an op of the same dialect to apply");
  reader.applied = *name;
  return success();
}

void writeReduceOperands(const Writer &writer, const Element &) {
  OpAsmPrinter &printer = opPrinter(writer);
  unsigned inputs = writer.op->getNumOperands() / 2;
  llvm::interleaveComma(llvm::seq(inputs), printer, [&](unsigned input) {
    printer << '(' << writer.op->getOperand(input) << " init: " << writer.op->getOperand(inputs + input) << ')';
  });
  if (Operation *applied = appliedOp(writer))
    printer << " applies " << applied->getName().getStringRef();
}

bool fitsReduce(const Writer &writer, const Element &) {
  unsigned operands = writer.op->getNumOperands();
  return hasBlocks(writer, 1) && operands && operands % 2 == 0 && writer.op->getRegion(0).getNumArguments() == operands;
}

ParseResult buildAppliedReducer(OpReader &reader) {
  OperationState &state = reader.state;
  Type scalar = reader.operandTypes.empty() ? Type() : scalarOf(reader.operandTypes[0]);
  if (!scalar)
    return reader.error("expected the input to be a tensor");
  // The op's location is its reducer's too.
  std::optional<Location> location;
  if (reader.opParser.parseOptionalLocationSpecifier(location))
    return failure();
  state.location = location.value_or(state.location);
  Block &block = state.addRegion()->emplaceBlock();
  for (int side = 0; side < 2; ++side)
    block.addArgument(scalar, state.location);
  block.push_back(Operation::create(OperationState(state.location, *reader.applied, block.getArguments(), scalar)));
  std::string yield = (reader.definition.dialect + ".return").str();
  block.push_back(Operation::create(OperationState(state.location, yield, block.front().getResults(), {})));
  return success();
}

ParseResult readReducer(OpReader &reader, const Element &) {
  if (reader.applied)
    return buildAppliedReducer(reader);
  OpAsmParser &parser = reader.opParser;
  SmallVector<RegionArgument> arguments, seconds;
  if (reader.text("reducer"))
    return failure();
  while (succeeded(parser.parseOptionalLParen()))
    if (parser.parseArgument(arguments.emplace_back(), /*allowType=*/true) || reader.text(",") ||
        parser.parseArgument(seconds.emplace_back(), /*allowType=*/true) || reader.text(")"))
      return failure();
  arguments.append(seconds);
  return parser.parseRegion(*reader.state.addRegion(), arguments);
}

void writeReducer(const Writer &writer, const Element &) {
  if (appliedOp(writer))
    return;
  ArrayRef<BlockArgument> arguments = writer.op->getRegion(0).getArguments();
  opPrinter(writer).printNewline();
  writer.printer << " reducer";
  for (size_t input = 0, inputs = arguments.size() / 2; input < inputs; ++input)
    writeArguments(writer, {arguments[input], arguments[inputs + input]});
  writer.printer << ' ';
  writeBody(writer, 0);
}

// `(%inputs) inits (%carries)`. The last results are the carries again.

ArrayRef<int32_t> segments(Attribute value) { return cast<DenseI32ArrayAttr>(value).asArrayRef(); }

ParseResult readScanOperands(OpReader &reader, const Element &element) {
  if (reader.text("(") || readOperands(reader, element))
    return failure();
  int32_t inputs = reader.operands.size();
  if (reader.text(") inits (") || readOperands(reader, element) || reader.text(")"))
    return failure();
  reader.slot(element) = DenseI32ArrayAttr::get(reader.context, {inputs, int32_t(reader.operands.size()) - inputs});
  return success();
}

void writeScanOperands(const Writer &writer, const Element &element) {
  int32_t inputs = segments(writer.slot(element))[0];
  OperandRange operands = writer.op->getOperands();
  opPrinter(writer) << '(' << operands.take_front(inputs) << ") inits (" << operands.drop_front(inputs) << ')';
}

ParseResult readScanSignature(OpReader &reader, const Element &element) {
  if (readSignature(reader, element))
    return failure();
  int32_t carries = segments(reader.slot(element, 0))[1], outputs = int32_t(reader.state.types.size()) - carries;
  if (outputs < 0)
    return reader.error("expected a result for each of the inits");
  reader.slot(element, 1) = DenseI32ArrayAttr::get(reader.context, {outputs, carries});
  return success();
}

bool fitsScan(const Writer &writer, const Element &element) {
  ArrayRef<int32_t> operands = segments(writer.slot(element, 0)), results = segments(writer.slot(element, 1));
  auto addsUp = [](ArrayRef<int32_t> sizes, int64_t total) {
    return sizes[0] >= 0 && sizes[1] >= 0 && int64_t(sizes[0]) + sizes[1] == total;
  };
  return addsUp(operands, writer.op->getNumOperands()) && addsUp(results, writer.op->getNumResults()) &&
         operands[1] == results[1];
}

constexpr Directive Directives[] = {
    {"attributes", ofOp<readAttributes>, writeAttributes},
    {"complex_type", ofOp<readComplexType>, writeComplexType, nullptr, Operands | Results},
    {"constant", ofOp<readConstant>, writeConstant, fitsConstant, Results},
    {"dot_dimensions", ofOp<readDotDimensions>, writeDotDimensions},
    {"dot_operands", ofOp<readDotOperands>, writeDotOperands, hasOperands},
    {"float_format", ofOp<readFloatFormat>, writeFloatFormat, fitsFloatFormat},
    {"keyword_attributes", ofOp<readKeywordAttributes>, writeKeywordAttributes},
    {"loop", ofOp<readLoop>, writeLoop, fitsLoop, Operands | Results | Regions},
    {"operand_types", ofOp<readOperandTypes>, writeOperandTypes, hasOperands, Operands},
    {"operands", ofOp<readOperands>, writeOperands},
    {"passed_through", ofOp<readPassedThrough>, writePassedThrough, fitsPassedThrough, Operands | Results},
    {"ranges", ofOp<readRanges>, writeRanges, fitsRanges},
    {"reduce_operands", ofOp<readReduceOperands>, writeReduceOperands, fitsReduce},
    {"reducer", ofOp<readReducer>, writeReducer, nullptr, Regions},
    {"region", ofOp<readRegion>, writeRegion, hasOneRegion, Regions},
    {"region_with_arguments", ofOp<readRegionWithArguments>, writeRegionWithArguments, hasOneRegion, Regions},
    {"regions", ofOp<readRegions>, writeRegions, nullptr, Regions},
    {"result_types", ofOp<readResultTypes>, writeResultTypes, hasResults, Results},
    {"returned", ofOp<readReturned>, writeReturned, nullptr, Operands},
    {"rng_state", ofOp<readRngState>, [](const Writer &, const Element &) {}, fitsRngState, Results},
    {"scan_operands", ofOp<readScanOperands>, writeScanOperands},
    {"scan_signature", ofOp<readScanSignature>, writeSignature, fitsScan, Operands | Results},
    {"select_type", ofOp<readSelectType>, writeSelectType, nullptr, Operands | Results},
    {"signature", ofOp<readSignature>, writeSignature, nullptr, Operands | Results},
    {"tuple_type", ofOp<readTupleType>, writeResultTypes, fitsTupleType, Operands | Results},
    {"type", ofOp<readType>, writeType, nullptr, Operands | Results},
};

} // namespace

ArrayRef<Directive> opDirectives() { return Directives; }

} // namespace hlo_bridge
