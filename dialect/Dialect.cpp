// Makes dialects from the tables, and gives them the C API of HloBridge.h.

#include "Format.h"
#include "HloBridge.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"

namespace hlo_bridge {
namespace {

constexpr StringRef DialectNames[] = {"stablehlo", "mhlo", "chlo", "sdy"};

// The trait by which our attributes and types are known.
TypeID tableTrait() {
  static SelfOwningTypeID id;
  return id;
}

bool isTableTrait(TypeID trait) { return trait == tableTrait(); }

std::vector<Definition> definitionsIn(ArrayRef<Row> rows, StringRef dialect) {
  std::vector<Definition> definitions;
  for (const Row &row : rows)
    if (StringRef(row.dialects).contains(dialect))
      definitions.emplace_back(row, dialect);
  return definitions;
}

const Definition *findSpelled(ArrayRef<Definition> definitions, StringRef spelling) {
  auto found = llvm::find_if(definitions, [&](const Definition &other) { return spelling == other.row.spelling; });
  return found == definitions.end() ? nullptr : found;
}

TableAttr attributeWithParameters(const Definition &definition, DictionaryAttr parameters) {
  TypeID id = Definitions::named(definition.dialect)->attributeId;
  return mlir::detail::AttributeUniquer::getWithTypeID<TableAttr>(parameters.getContext(), id, &definition, parameters);
}

void walkAttribute(Attribute attribute, function_ref<void(Attribute)> visit, function_ref<void(Type)>) {
  visit(cast<TableAttr>(attribute).parameters());
}

Attribute replaceInAttribute(Attribute attribute, ArrayRef<Attribute> parameters, ArrayRef<Type>) {
  return attributeWithParameters(cast<TableAttr>(attribute).definition(), cast<DictionaryAttr>(parameters[0]));
}

void walkType(Type type, function_ref<void(Attribute)>, function_ref<void(Type)> visit) {
  visit(cast<TableType>(type).members());
}

Type replaceInType(Type type, ArrayRef<Attribute>, ArrayRef<Type> members) {
  return TableType::get(cast<TableType>(type).definition(), cast<TupleType>(members[0]));
}

// Serves func too, whose own interface would load three more dialects for the sake of functions with several blocks.
struct Inliner : DialectInlinerInterface {
  explicit Inliner(Dialect *dialect) : DialectInlinerInterface(dialect) {}

  bool isLegalToInline(Operation *call, Operation *callable, bool) const override {
    return !call->hasAttr("no_inline") && !callable->hasAttr("no_inline") && callable->getRegion(0).hasOneBlock();
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }

  void handleTerminator(Operation *terminator, ValueRange results) const override {
    for (auto [result, returned] : llvm::zip(results, terminator->getOperands()))
      result.replaceAllUsesWith(returned);
  }
};

struct InlineFunctions : DialectExtensionBase {
  InlineFunctions() : DialectExtensionBase({"func"}) {}

  void apply(MLIRContext *, MutableArrayRef<Dialect *> dialects) const override {
    dialects[0]->addInterface(std::make_unique<Inliner>(dialects[0]));
  }
  std::unique_ptr<DialectExtensionBase> clone() const override { return std::make_unique<InlineFunctions>(); }
};

class TableDialect final : public Dialect {
public:
  TableDialect(MLIRContext *context, const Definitions &definitions)
      : Dialect(definitions.name, context, definitions.dialectId), definitions(definitions) {
    addAttribute(definitions.attributeId,
                 AbstractAttribute::get(*this, {}, isTableTrait, walkAttribute, replaceInAttribute,
                                        definitions.attributeId, definitions.name));
    mlir::detail::AttributeUniquer::registerAttribute<TableAttr>(context, definitions.attributeId);
    addType(definitions.typeId,
            AbstractType::get(*this, {}, isTableTrait, walkType, replaceInType, definitions.typeId, definitions.name));
    mlir::detail::TypeUniquer::registerType<TableType>(context, definitions.typeId);
    for (const Definition &definition : definitions.ops)
      hlo_bridge::addOperation(*this, opIds.allocate(), definition);
    addInterface(std::make_unique<Inliner>(this));
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    const Definition *definition = parseName(parser, definitions.attributes, "attribute");
    return definition ? readAttribute(parser, *definition, definition->format) : Attribute();
  }

  void printAttribute(Attribute attribute, DialectAsmPrinter &printer) const override {
    printer << cast<TableAttr>(attribute).definition().row.spelling;
    writeAttribute(printer, cast<TableAttr>(attribute), Form::AfterName);
  }

  Type parseType(DialectAsmParser &parser) const override {
    const Definition *definition = parseName(parser, definitions.types, "type");
    SmallVector<Type> members;
    auto parseMember = [&] { return parser.parseType(members.emplace_back()); };
    if (!definition ||
        (*definition->row.format && parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, parseMember)))
      return {};
    return TableType::get(*definition, TupleType::get(getContext(), members));
  }

  void printType(Type type, DialectAsmPrinter &printer) const override {
    auto ours = cast<TableType>(type);
    printer << ours.definition().mnemonic;
    if (*ours.definition().row.format)
      printer << '<' << ours.members().getTypes() << '>';
  }

private:
  const Definition *parseName(DialectAsmParser &parser, ArrayRef<Definition> choices, StringRef what) const {
    StringRef name;
    if (parser.parseKeyword(&name))
      return nullptr;
    const Definition *definition = findSpelled(choices, name);
    if (!definition)
      parser.emitError(parser.getNameLoc()) << "unknown " << definitions.name << " " << what << " '" << name << "'";
    return definition;
  }

  const Definitions &definitions;
  TypeIDAllocator opIds;
};

Dialect *load(MLIRContext *context, const Definitions &definitions) {
  return context->getOrLoadDialect(definitions.name, definitions.dialectId,
                                   [&] { return std::make_unique<TableDialect>(context, definitions); });
}

template <unsigned index> const Definitions *definitionsAt() {
  static const Definitions definitions(DialectNames[index]);
  return &definitions;
}

} // namespace

Definition::Definition(const Row &row, StringRef dialect) : row(row), dialect(dialect), mnemonic(row.mnemonic) {
  llvm::copy_if(row.fields, std::back_inserter(fields), [](const Field &field) { return field.name; });
  llvm::sort(fields, [](const Field &lhs, const Field &rhs) { return StringRef(lhs.name) < rhs.name; });
  for (const Field &field : fields)
    names.push_back(field.name);
  StringRef text = row.mhloFormat || dialect != "mhlo" ? row.format : "";
  format = compileFormat(*this, text);
  if (text.consume_front("<") && text.consume_back(">"))
    bareFormat = compileFormat(*this, text);
}

int Definition::find(StringRef field) const {
  auto found = llvm::find(names, field);
  return found == names.end() ? -1 : found - names.begin();
}

Definitions::Definitions(StringRef name)
    : name(name), ops(definitionsIn(opRows(), name)), attributes(definitionsIn(attributeRows(), name)),
      types(definitionsIn(typeRows(), name)) {}

// Each is made when it is first needed.
const Definitions *Definitions::named(StringRef name) {
  static constexpr const Definitions *(*Getters[])() = {definitionsAt<0>, definitionsAt<1>, definitionsAt<2>,
                                                        definitionsAt<3>};
  for (auto [dialect, get] : llvm::zip_equal(DialectNames, Getters))
    if (dialect == name)
      return get();
  return nullptr;
}

const Definition *findAttribute(StringRef dialect, StringRef mnemonic) {
  const Definitions *definitions = Definitions::named(dialect);
  if (!definitions)
    return nullptr;
  const Definition *found = nullptr;
  for (const Definition &definition : definitions->attributes)
    if (definition.mnemonic == mnemonic && (!found || mnemonic == definition.row.spelling))
      found = &definition;
  return found;
}

TableAttr TableAttr::get(MLIRContext *context, const Definition &definition, Slots slots) {
  SmallVector<NamedAttribute, MaxFields> parameters;
  for (auto [field, given] : llvm::zip(definition.fields, slots)) {
    if (given ? !accepts(definition, field, given) : !field.optional)
      return {};
    if (Attribute value = given ? respell("", field, given) : defaultValue(context, field))
      parameters.emplace_back(StringAttr::get(context, field.name), value);
  }
  return attributeWithParameters(definition, DictionaryAttr::getWithSorted(context, parameters));
}

bool TableAttr::classof(Attribute attribute) { return attribute.getAbstractAttribute().hasTrait(tableTrait()); }

TableType TableType::get(const Definition &definition, TupleType members) {
  TypeID id = Definitions::named(definition.dialect)->typeId;
  return mlir::detail::TypeUniquer::getWithTypeID<TableType>(members.getContext(), id, &definition, members);
}

bool TableType::classof(Type type) { return type.getAbstractType().hasTrait(tableTrait()); }

} // namespace hlo_bridge

using namespace hlo_bridge;

void hloBridgeRegisterDialects(MlirContext context) {
  DialectRegistry registry;
  for (MlirDialectHandle handle : {mlirGetDialectHandle__func__(), mlirGetDialectHandle__arith__()})
    mlirDialectHandleInsertDialect(handle, wrap(&registry));
  static SelfOwningTypeID extension, dialects[std::size(DialectNames)];
  registry.addExtension(extension, std::make_unique<InlineFunctions>());
  for (auto [name, id] : llvm::zip(DialectNames, dialects))
    registry.insert(id, name, [name = name](MLIRContext *context) { return load(context, *Definitions::named(name)); });
  unwrap(context)->appendDialectRegistry(registry);
}

MlirAttribute hloBridgeAttributeGet(MlirStringRef dialect, MlirStringRef mnemonic, MlirAttribute parameters) {
  const Definition *definition = findAttribute(unwrap(dialect), unwrap(mnemonic));
  auto dictionary = dyn_cast_if_present<DictionaryAttr>(unwrap(parameters));
  if (!definition || !dictionary)
    return {};
  Slots slots;
  for (NamedAttribute parameter : dictionary) {
    int index = definition->find(parameter.getName());
    if (index < 0)
      return {};
    slots[index] = parameter.getValue();
  }
  load(dictionary.getContext(), *Definitions::named(definition->dialect));
  return wrap(Attribute(TableAttr::get(dictionary.getContext(), *definition, slots)));
}

MlirStringRef hloBridgeAttributeGetMnemonic(MlirAttribute attribute) {
  auto ours = dyn_cast_if_present<TableAttr>(unwrap(attribute));
  return wrap(ours ? ours.definition().mnemonic : StringRef(""));
}

MlirAttribute hloBridgeAttributeGetParameters(MlirAttribute attribute) {
  auto ours = dyn_cast_if_present<TableAttr>(unwrap(attribute));
  return wrap(ours ? ours.parameters() : Attribute());
}

MlirType hloBridgeTypeGet(MlirStringRef dialect, MlirStringRef mnemonic, MlirType members) {
  const Definitions *definitions = Definitions::named(unwrap(dialect));
  const Definition *definition = definitions ? findSpelled(definitions->types, unwrap(mnemonic)) : nullptr;
  auto tuple = dyn_cast_if_present<TupleType>(unwrap(members));
  if (!definition || !tuple || (!*definition->row.format && tuple.size()))
    return {};
  load(tuple.getContext(), *definitions);
  return wrap(Type(TableType::get(*definition, tuple)));
}

MlirStringRef hloBridgeTypeGetMnemonic(MlirType type) {
  auto ours = dyn_cast_if_present<TableType>(unwrap(type));
  return wrap(ours ? ours.definition().mnemonic : StringRef(""));
}

MlirType hloBridgeTypeGetMembers(MlirType type) {
  auto ours = dyn_cast_if_present<TableType>(unwrap(type));
  return wrap(ours ? ours.members() : Type());
}

MlirStringRef hloBridgeOperationGetProperty(MlirStringRef name, intptr_t position, HloBridgePropertyForm *form) {
  auto [dialect, mnemonic] = unwrap(name).split('.');
  const Definitions *definitions = Definitions::named(dialect);
  const Definition *definition = definitions ? findSpelled(definitions->ops, mnemonic) : nullptr;
  if (!definition || size_t(position) >= definition->fields.size())
    return wrap(StringRef(""));
  const Field &field = definition->fields[position];
  *form = field.kind == Kind::Segments ? HloBridgePropertySegments
          : field.optional             ? HloBridgePropertyOptional
                                       : HloBridgePropertyRequired;
  return wrap(definition->names[position]);
}
