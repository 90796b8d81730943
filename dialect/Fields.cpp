// Which builtin attributes hold each kind of field.

#include "Dialect.h"

namespace hlo_bridge {
namespace {

// A splat is expanded only up to this length, which is far above any rank.
constexpr int64_t MaxSplatLength = 1 << 16;

// Dense elements of one integer type that are cheap to list, or null.
DenseElementsAttr listable(Attribute value, unsigned width) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (!dense || !dense.getElementType().isSignlessInteger(width) || !isa<RankedTensorType>(dense.getType()))
    return {};
  return dense.isSplat() && uint64_t(dense.getNumElements()) > MaxSplatLength ? DenseElementsAttr() : dense;
}

bool isDenseList(Attribute value, unsigned width) {
  DenseElementsAttr dense = listable(value, width);
  return dense && dense.getType().getRank() == 1;
}

bool isInteger(Attribute value, unsigned width) {
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && integer.getType().isSignlessInteger(width);
}

bool isNested(const Definition &parent, const Field &field, Attribute value) {
  auto nested = dyn_cast<TableAttr>(value);
  return nested && nested.definition().dialect == parent.dialect && nested.definition().mnemonic == field.detail;
}

} // namespace

bool accepts(const Definition &definition, const Field &field, Attribute value) {
  switch (field.kind) {
  case Kind::Any:
    return true;
  case Kind::Bool:
    return isa<BoolAttr>(value);
  case Kind::Bools:
    return isa<DenseBoolArrayAttr>(value) || isDenseList(value, 1);
  case Kind::Choice:
    return isInteger(value, 32) && uint64_t(cast<IntegerAttr>(value).getInt()) < words(field).size();
  case Kind::Float:
    return isa<FloatAttr>(value) && cast<FloatAttr>(value).getType().isF64();
  case Kind::Int:
  case Kind::MaybeInt:
    return isInteger(value, 64);
  case Kind::Int32:
    return isInteger(value, 32);
  case Kind::Ints:
    return isa<DenseI64ArrayAttr>(value) || isDenseList(value, 64);
  case Kind::List:
    return isa<ArrayAttr>(value) && (!*field.detail || llvm::all_of(cast<ArrayAttr>(value), [&](Attribute element) {
             return isNested(definition, field, element);
           }));
  case Kind::Nested:
    return isNested(definition, field, value);
  case Kind::Pairs: {
    DenseElementsAttr dense = listable(value, 64);
    return dense && dense.getType().getRank() == 2 && dense.getType().getDimSize(1) == 2;
  }
  case Kind::Segments:
    return isa<DenseI32ArrayAttr>(value) && cast<DenseI32ArrayAttr>(value).size() == 2;
  case Kind::String:
    return isa<StringAttr>(value) && isa<NoneType>(cast<StringAttr>(value).getType());
  case Kind::Symbol:
    return isa<StringAttr>(value) && !cast<StringAttr>(value).empty();
  case Kind::Type:
    return isa<TypeAttr>(value);
  case Kind::Word:
    return isa<StringAttr>(value) && llvm::is_contained(words(field), cast<StringAttr>(value).getValue());
  }
  return false;
}

Attribute defaultValue(MLIRContext *context, const Field &field) {
  switch (field.kind) {
  case Kind::Bool:
    return BoolAttr::get(context, false);
  case Kind::Choice:
    return integerAttr(context, 0, 32);
  case Kind::Float:
    return FloatAttr::get(Float64Type::get(context), 0.0);
  case Kind::Int:
    return integerAttr(context, 0);
  case Kind::Ints:
    return DenseI64ArrayAttr::get(context, {});
  case Kind::List:
    return ArrayAttr::get(context, {});
  default:
    return {};
  }
}

Attribute respell(StringRef dialect, const Field &field, Attribute value) {
  if (!value || (field.kind != Kind::Ints && field.kind != Kind::Bools))
    return value;
  MLIRContext *context = value.getContext();
  unsigned width = field.kind == Kind::Ints ? 64 : 1;
  auto listType = [&](int64_t length) { return RankedTensorType::get({length}, IntegerType::get(context, width)); };
  if (dialect == "mhlo") {
    if (auto array = dyn_cast<DenseI64ArrayAttr>(value); array && width == 64)
      return DenseElementsAttr::get(listType(array.size()), array.asArrayRef());
    if (auto array = dyn_cast<DenseBoolArrayAttr>(value); array && width == 1)
      return DenseElementsAttr::get(listType(array.size()), array.asArrayRef());
    return value;
  }
  if (!isDenseList(value, width))
    return value;
  SmallVector<int64_t> list = integers(value);
  if (width == 64)
    return DenseI64ArrayAttr::get(context, list);
  return DenseBoolArrayAttr::get(context, SmallVector<bool>(list.begin(), list.end()));
}

SmallVector<int64_t> integers(Attribute value) {
  if (auto array = dyn_cast<DenseI64ArrayAttr>(value))
    return SmallVector<int64_t>(array.asArrayRef());
  if (auto array = dyn_cast<DenseBoolArrayAttr>(value))
    return SmallVector<int64_t>(array.asArrayRef());
  SmallVector<int64_t> list;
  for (const APInt &element : cast<DenseIntElementsAttr>(value))
    list.push_back(element.getZExtValue());
  return list;
}

IntegerAttr integerAttr(MLIRContext *context, int64_t value, unsigned width) {
  return IntegerAttr::get(IntegerType::get(context, width), value);
}

SmallVector<StringRef> words(const Field &field) {
  SmallVector<StringRef> list;
  StringRef(field.detail).split(list, ' ');
  return list;
}

} // namespace hlo_bridge
