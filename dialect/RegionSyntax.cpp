// The directives for ops that have regions.

#include "OpSyntax.h"

namespace hlo_bridge {
namespace {

using RegionArgument = OpAsmParser::Argument;

bool hasBlocks(const Writer &writer, unsigned regions) {
  return writer.op->getNumRegions() == regions &&
         llvm::all_of(writer.op->getRegions(), [](Region &region) { return region.hasOneBlock(); });
}

bool hasOneRegion(const Writer &writer, const Element &) { return hasBlocks(writer, 1); }

ParseResult readRegion(OpReader &reader, const Element &) {
  return reader.opParser.parseRegion(*reader.state.addRegion());
}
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
    {"loop", ofOp<readLoop>, writeLoop, fitsLoop, Operands | Results | Regions},
    {"reduce_operands", ofOp<readReduceOperands>, writeReduceOperands, fitsReduce},
    {"reducer", ofOp<readReducer>, writeReducer, nullptr, Regions},
    {"region", ofOp<readRegion>, writeRegion, hasOneRegion, Regions},
    {"region_with_arguments", ofOp<readRegionWithArguments>, writeRegionWithArguments, hasOneRegion, Regions},
    {"regions", ofOp<readRegions>, writeRegions, nullptr, Regions},
    {"scan_operands", ofOp<readScanOperands>, writeScanOperands},
    {"scan_signature", ofOp<readScanSignature>, writeSignature, fitsScan, Operands | Results},
};

} // namespace

ArrayRef<Directive> regionDirectives() { return Directives; }

} // namespace hlo_bridge
