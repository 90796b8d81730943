// The one implementation behind every op: its properties, traits and interfaces.

#include "Format.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace hlo_bridge {
namespace {

const Definition &definitionOf(OperationName name);

MutableArrayRef<Attribute> slotsOf(const Definition &definition, OpaqueProperties properties) {
  return {properties.as<Attribute *>(), definition.fields.size()};
}

MutableArrayRef<Attribute> slotsOf(const Definition &definition, Operation *op) {
  return slotsOf(definition, op->getPropertiesStorage());
}

// Whether each field that the format spells out is of its kind, and is there unless the format can do without it.
bool fieldsFit(const Writer &writer) {
  for (auto [index, field] : llvm::enumerate(writer.definition.fields)) {
    Attribute value = writer.slots[index];
    if (writer.definition.spelled >> index & 1 && !(value ? accepts(writer.definition, field, value) : field.optional))
      return false;
  }
  return true;
}

// Whether the op's format would say all of it. Nothing has verified the op.
bool formatFits(const Writer &writer) {
  Operation *op = writer.op;
  if (writer.definition.format.empty() || op->getNumSuccessors() || !fieldsFit(writer))
    return false;
  unsigned missing = (op->getNumOperands() ? Operands : 0u) | (op->getNumResults() ? Results : 0u) |
                     (op->getNumRegions() ? Regions : 0u);
  for (const Element &element : writer.definition.format) {
    if (const Directive *directive = element.directive) {
      if (directive->fits && !directive->fits(writer, element))
        return false;
      missing &= ~directive->parts;
    }
  }
  return !missing;
}

ParseResult readOp(OpAsmParser &parser, OperationState &state) {
  const Definition &definition = definitionOf(state.name);
  if (definition.format.empty())
    return parser.emitError(parser.getNameLoc(), "has only the generic form, with its name in quotes");
  OpReader reader(parser, definition, state);
  if (reader.read(definition.format))
    return failure();
  if (reader.heldComma)
    return reader.error("unexpected text after ','");
  for (auto [field, value] : llvm::zip(definition.fields, reader.slots))
    value = respell(definition.dialect, field, value);
  return parser.resolveOperands(reader.operands, reader.operandTypes, parser.getNameLoc(), state.operands);
}

struct Effects : MemoryEffectOpInterface::FallbackModel<Effects> {
  void getEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    Traits traits = definitionOf(op->getName()).row.traits;
    auto declared = traits == DeclaredSideEffects ? op->getAttrOfType<BoolAttr>("has_side_effect") : BoolAttr();
    if (traits == SideEffects || (declared && declared.getValue())) {
      effects.emplace_back(MemoryEffects::Read::get());
      effects.emplace_back(MemoryEffects::Write::get());
    }
  }
};

struct Names : OpAsmOpInterface::FallbackModel<Names> {
  void getAsmResultNames(Operation *op, OpAsmSetValueNameFn setName) const {
    if (definitionOf(op->getName()).row.traits != Constant || op->getNumResults() != 1)
      return;
    auto tensor = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    setName(op->getResult(0), tensor && isa<IntegerType>(tensor.getElementType()) ? "c" : "cst");
  }

  void getAsmBlockArgumentNames(Operation *, Region &region, OpAsmSetValueNameFn setName) const {
    for (BlockArgument argument : region.getArguments())
      setName(argument, "iterArg");
  }

  void getAsmBlockNames(Operation *, OpAsmSetBlockNameFn) const {}
  static StringRef getDefaultDialect() { return ""; }
};

// Properties are laid out as mlir-tblgen does it: the attributes in order, and then the segment sizes.
struct Bytecode : BytecodeOpInterface::FallbackModel<Bytecode> {
  static LogicalResult readProperties(DialectBytecodeReader &reader, OperationState &state) {
    const Definition &definition = definitionOf(state.name);
    Slots &slots = state.getOrAddProperties<Slots>();
    for (auto [field, value] : llvm::zip(definition.fields, slots))
      if (field.kind != Kind::Segments &&
          failed(field.optional ? reader.readOptionalAttribute(value) : reader.readAttribute(value)))
        return failure();
    for (auto [field, value] : llvm::zip(definition.fields, slots)) {
      if (field.kind != Kind::Segments)
        continue;
      std::array<int32_t, 2> sizes{};
      if (failed(reader.readSparseArray(MutableArrayRef<int32_t>(sizes))))
        return failure();
      value = DenseI32ArrayAttr::get(state.getContext(), sizes);
    }
    return success();
  }

  // This cannot fail, so what an invalid op lacks is written as a value that no verifier accepts.
  void writeProperties(Operation *op, DialectBytecodeWriter &writer) const {
    const Definition &definition = definitionOf(op->getName());
    ArrayRef<Attribute> slots = slotsOf(definition, op);
    for (auto [field, value] : llvm::zip(definition.fields, slots)) {
      if (field.optional)
        writer.writeOptionalAttribute(value);
      else if (field.kind != Kind::Segments)
        writer.writeAttribute(value ? value : UnitAttr::get(op->getContext()));
    }
    for (auto [field, value] : llvm::zip(definition.fields, slots)) {
      if (field.kind != Kind::Segments)
        continue;
      std::array<int32_t, 2> sizes{};
      if (value && accepts(definition, field, value))
        llvm::copy(cast<DenseI32ArrayAttr>(value).asArrayRef(), sizes.begin());
      writer.writeSparseArray(ArrayRef<int32_t>(sizes));
    }
  }
};

class TableOp final : public OperationName::Impl {
public:
  TableOp(Dialect &dialect, TypeID id, const Definition &definition)
      : Impl((definition.dialect + "." + definition.mnemonic).str(), &dialect, id, {}), definition(definition) {
    interfaceMap.insertModels<Effects>();
    if (definition.row.traits == Constant || definition.row.traits == Loop)
      interfaceMap.insertModels<Names>();
    if (!definition.fields.empty())
      interfaceMap.insertModels<Bytecode>();
  }

  bool hasTrait(TypeID trait) override {
    Traits traits = definition.row.traits;
    return trait == TypeID::get<OpTrait::HasRecursiveMemoryEffects>() ||
           (traits == Terminator && trait == TypeID::get<OpTrait::IsTerminator>()) ||
           (traits == Isolated && trait == TypeID::get<OpTrait::IsIsolatedFromAbove>());
  }

  // Only what MLIR itself relies on.
  LogicalResult verifyInvariants(Operation *op) override {
    if (failed(OpTrait::impl::verifyZeroSuccessors(op)))
      return failure();
    return definition.row.traits == Terminator ? OpTrait::impl::verifyIsTerminator(op) : success();
  }

  LogicalResult verifyRegionInvariants(Operation *op) override {
    return definition.row.traits == Isolated ? OpTrait::impl::verifyIsIsolatedFromAbove(op) : success();
  }

  OperationName::ParseAssemblyFn getParseAssemblyFn() override { return readOp; }

  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) override {
    Writer writer{printer, definition, slotsOf(definition, op), op};
    if (!formatFits(writer))
      return printer.printGenericOp(op);
    printer.getStream() << name.getValue();
    writer.write(definition.format);
  }

  std::optional<Attribute> getInherentAttr(Operation *op, StringRef attribute) override {
    int index = definition.find(attribute);
    return index < 0 ? std::nullopt : std::optional(slotsOf(definition, op)[index]);
  }

  void setInherentAttr(Operation *op, StringAttr attribute, Attribute value) override {
    set(op->getPropertiesStorage(), attribute, value);
  }

  void populateInherentAttrs(Operation *op, NamedAttrList &attributes) override {
    for (auto [attribute, value] : llvm::zip(attributeNames, slotsOf(definition, op)))
      if (value)
        attributes.append(attribute, value);
  }

  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties properties, Attribute value,
                                      function_ref<InFlightDiagnostic()> emitError) override {
    auto dictionary = dyn_cast<DictionaryAttr>(value);
    if (!dictionary)
      return emitError() << "expected a dictionary";
    for (NamedAttribute entry : dictionary)
      set(properties, entry.getName(), entry.getValue());
    return success();
  }

  Attribute getPropertiesAsAttr(Operation *op) override {
    NamedAttrList attributes;
    populateInherentAttrs(op, attributes);
    return attributes.empty() ? Attribute() : attributes.getDictionary(op->getContext());
  }

  int getOpPropertyByteSize() override { return definition.fields.size() * sizeof(Attribute); }

  void initProperties(OperationName, OpaqueProperties properties, OpaqueProperties initial) override {
    if (initial)
      return copyProperties(properties, initial);
    llvm::fill(slotsOf(definition, properties), Attribute());
  }

  void copyProperties(OpaqueProperties to, OpaqueProperties from) override {
    llvm::copy(slotsOf(definition, from), to.as<Attribute *>());
  }

  bool compareProperties(OpaqueProperties lhs, OpaqueProperties rhs) override {
    return slotsOf(definition, lhs) == slotsOf(definition, rhs);
  }

  llvm::hash_code hashProperties(OpaqueProperties properties) override {
    return llvm::hash_combine_range(slotsOf(definition, properties));
  }

  // Folding, simplifying and verifying are done in Rust, and no attribute is filled in by default.
  LogicalResult foldHook(Operation *, ArrayRef<Attribute>, SmallVectorImpl<OpFoldResult> &) override {
    return failure();
  }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) override {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}

  const Definition &definition;

private:
  // As everywhere in MLIR, a property that the op does not declare means nothing.
  void set(OpaqueProperties properties, StringAttr attribute, Attribute value) {
    size_t index = llvm::find(attributeNames, attribute) - attributeNames.begin();
    if (index < attributeNames.size())
      slotsOf(definition, properties)[index] = respell(definition.dialect, definition.fields[index], value);
  }
};

const Definition &definitionOf(OperationName name) {
  return static_cast<TableOp *>(static_cast<OperationName::Impl *>(name.getAsOpaquePointer()))->definition;
}

} // namespace

void addOperation(Dialect &dialect, TypeID id, const Definition &definition) {
  RegisteredOperationName::insert(std::make_unique<TableOp>(dialect, id, definition), definition.names);
}

} // namespace hlo_bridge
