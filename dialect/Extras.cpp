// What MLIR's C API lacks: parsing that remembers where each op stood, buffered printing, ops made from a model or
// told apart by their parts, and the bytes of a constant.

#include "OpSyntax.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {

// The type of the opaque locations that hold a place in the user's file.
struct Place {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Place)
};

Location withPlace(uintptr_t place, Location location) { return OpaqueLoc::get(place, TypeID::get<Place>(), location); }

MlirStringRef wrapBytes(ArrayRef<char> bytes) { return mlirStringRefCreate(bytes.data(), bytes.size()); }

} // namespace

// `source` is followed by a NUL. With `place`, each op's location is wrapped around what it makes of the op's offset
// and length. Nothing is verified.
extern "C" MlirModule hloBridgeParse(MlirContext context, MlirStringRef source, MlirStringRef name,
                                     uintptr_t (*place)(size_t, size_t, const void *), const void *data) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(unwrap(source), unwrap(name), false), SMLoc());
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  AsmParserState state;
  Block block;
  if (failed(parseAsmSourceFile(sources, &block, config, place ? &state : nullptr)))
    return {nullptr};
  if (place)
    block.walk([&](Operation *op) {
      if (const auto *definition = state.getOpDef(op)) {
        const char *start = definition->loc.Start.getPointer(), *end = definition->loc.End.getPointer();
        op->setLoc(withPlace(place(start - source.data, end - start, data), op->getLoc()));
      }
    });
  return wrap(detail::constructContainerOpForParserIfNecessary<ModuleOp>(&block, unwrap(context),
                                                                         UnknownLoc::get(unwrap(context)))
                  .release());
}

// As `mlirOperationPrintWithFlags`, which calls `write` for every token. `writeHex` gets bytes to write as digits.
extern "C" void hloBridgePrint(MlirOperation op, MlirOpPrintingFlags flags, MlirStringCallback write,
                               MlirStringCallback writeHex, void *data) {
  detail::CallbackOstream stream(write, data);
  stream.SetBufferSize(1 << 16);
  auto passOn = [&](ArrayRef<char> bytes) { writeHex(wrapBytes(bytes), data); };
  hlo_bridge::Shortcuts shortcuts(stream, passOn);
  unwrap(op)->print(stream, *unwrap(flags));
  stream.flush();
}

// An op with the name and attributes of `model`, which is several times quicker than building one from its parts. It
// takes over the regions.
extern "C" MlirOperation hloBridgeOperationCreateLike(MlirOperation model, MlirLocation location, size_t operandCount,
                                                      const MlirValue *operands, size_t resultCount,
                                                      const MlirType *results, size_t regionCount,
                                                      const MlirRegion *regions) {
  SmallVector<Value> values;
  SmallVector<Type> types;
  Operation *like = unwrap(model);
  Operation *op = Operation::create(unwrap(location), like->getName(), unwrapList(resultCount, results, types),
                                    unwrapList(operandCount, operands, values), like->getRawDictionaryAttrs(),
                                    like->getPropertiesStorage(), {}, regionCount);
  for (size_t index = 0; index < regionCount; ++index)
    op->getRegion(index).takeBody(*std::unique_ptr<Region>(unwrap(regions[index])));
  return wrap(op);
}

// Passes on the addresses of the name, attributes and types of an op of ours. MLIR keeps one copy of each of those.
extern "C" void hloBridgeOperationDescribe(MlirOperation operation, MlirStringCallback write, void *data) {
  Operation *op = unwrap(operation);
  SmallVector<const void *, 32> parts{op->getName().getAsOpaquePointer(),
                                      op->getRawDictionaryAttrs().getAsOpaquePointer()};
  void **properties = op->getPropertiesStorage().as<void **>();
  parts.append(properties, properties + op->getPropertiesStorageSize() / sizeof(void *));
  for (Value operand : op->getOperands())
    parts.push_back(operand.getType().getAsOpaquePointer());
  parts.push_back(nullptr);
  for (Value result : op->getResults())
    parts.push_back(result.getType().getAsOpaquePointer());
  write(mlirStringRefCreate(reinterpret_cast<const char *>(parts.data()), parts.size_in_bytes()), data);
}

// A location that prints as `location` and also holds `place`.
extern "C" MlirLocation hloBridgePlacedLocationGet(uintptr_t place, MlirLocation location) {
  return wrap(withPlace(place, unwrap(location)));
}

// The two parts of such a location. Null for any other.
extern "C" MlirLocation hloBridgePlacedLocationSplit(MlirLocation location, uintptr_t *place) {
  auto placed = dyn_cast<OpaqueLoc>(unwrap(location));
  if (!placed || placed.getUnderlyingTypeID() != TypeID::get<Place>())
    return {nullptr};
  *place = placed.getUnderlyingLocation();
  return wrap(placed.getFallbackLocation());
}

// The bytes of a `dense` or `dense_resource` attribute. False if it has none.
extern "C" bool hloBridgeElementsGetBytes(MlirAttribute attribute, MlirStringRef *bytes) {
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute)))
    return *bytes = wrapBytes(dense.getRawData()), true;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute)))
    if (AsmResourceBlob *blob = resource.getRawHandle().getBlob())
      return *bytes = wrapBytes(blob->getData()), true;
  return false;
}

// `dense_resource<__elided__>`. Null if a resource of that name has data.
extern "C" MlirAttribute hloBridgeElidedElementsGet(MlirType type) {
  MLIRContext *context = unwrap(type).getContext();
  auto &resources = DenseResourceElementsHandle::getManagerInterface(context);
  auto *entry = resources.getBlobManager().lookup("__elided__");
  if (entry && entry->getBlob())
    return {nullptr};
  auto handle = entry ? DenseResourceElementsHandle(entry, context->getLoadedDialect<BuiltinDialect>())
                      : resources.insert("__elided__");
  return wrap(DenseResourceElementsAttr::get(cast<ShapedType>(unwrap(type)), handle));
}
