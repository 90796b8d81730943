// A dialect whose ops, attributes and types are rows of a table.

#ifndef HLO_BRIDGE_DIALECT_H
#define HLO_BRIDGE_DIALECT_H

#include "Tables.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"

#include <array>
#include <vector>

namespace hlo_bridge {

using namespace mlir;

struct Directive;

// A field that a format names, with the key that stands before it in `keyed`.
struct Argument {
  StringRef key;
  unsigned field;
};

// A piece of a format. It is a directive if it has one, else an optional group if it has one, else a field if it has an
// argument, else text.
struct Element {
  StringRef text;
  const Directive *directive = nullptr;
  std::vector<Element> group;
  std::vector<Argument> arguments;
};

// A row, ready for use in one dialect.
struct Definition {
  Definition(const Row &row, StringRef dialect);

  // The place of a field, or -1.
  int find(StringRef field) const;

  const Row &row;
  StringRef dialect, mnemonic;
  // Sorted by name, which is their order in dictionaries and in bytecode.
  std::vector<Field> fields;
  std::vector<StringRef> names;
  std::vector<Element> format;
  // The format within its angle brackets.
  std::vector<Element> bareFormat;
  // A bit for each field that the format spells out.
  unsigned spelled = 0;
};

// The values of a definition's fields, null where there is none. An op's properties are the first of these.
using Slots = std::array<Attribute, MaxFields>;

// The definitions of one dialect, which all contexts share.
struct Definitions {
  explicit Definitions(StringRef name);

  // Null if it is not one of ours.
  static const Definitions *named(StringRef name);

  StringRef name;
  SelfOwningTypeID dialectId, attributeId, typeId;
  std::vector<Definition> ops, attributes, types;
};

namespace detail {
template <typename Base, typename Contents> struct TableStorage : Base {
  using KeyTy = std::pair<const Definition *, Contents>;
  explicit TableStorage(KeyTy key) : key(key) {}
  bool operator==(const KeyTy &other) const { return key == other; }
  template <typename Allocator> static TableStorage *construct(Allocator &allocator, const KeyTy &key) {
    return new (allocator.template allocate<TableStorage>()) TableStorage(key);
  }
  KeyTy key;
};
} // namespace detail

// Any attribute of these dialects.
class TableAttr : public Attribute {
public:
  using Attribute::Attribute;
  using ImplType = detail::TableStorage<AttributeStorage, DictionaryAttr>;

  // Fills in the defaults. Null if a field is missing or of the wrong kind.
  static TableAttr get(MLIRContext *context, const Definition &definition, Slots slots);
  static bool classof(Attribute attribute);

  const Definition &definition() const { return *static_cast<ImplType *>(impl)->key.first; }
  DictionaryAttr parameters() const { return static_cast<ImplType *>(impl)->key.second; }
};

// Any type of these dialects.
class TableType : public Type {
public:
  using Type::Type;
  using ImplType = detail::TableStorage<TypeStorage, TupleType>;

  static TableType get(const Definition &definition, TupleType members);
  static bool classof(Type type);

  const Definition &definition() const { return *static_cast<ImplType *>(impl)->key.first; }
  TupleType members() const { return static_cast<ImplType *>(impl)->key.second; }
};

// The attribute of a dialect that has this mnemonic, or null.
const Definition *findAttribute(StringRef dialect, StringRef mnemonic);

// Registers an op with its dialect.
void addOperation(Dialect &dialect, TypeID id, const Definition &definition);

// Fields.cpp

// Whether a value is of a field's kind.
bool accepts(const Definition &definition, const Field &field, Attribute value);
// What an attribute's optional field holds when it is left out, which may be null.
Attribute defaultValue(MLIRContext *context, const Field &field);
// A list of integers or booleans in the spelling that a dialect's ops use. Any other value is returned as it is.
Attribute respell(StringRef dialect, const Field &field, Attribute value);
// The numbers in an accepted Ints, Bools or Pairs.
SmallVector<int64_t> integers(Attribute value);
IntegerAttr integerAttr(MLIRContext *context, int64_t value, unsigned width = 64);
SmallVector<StringRef> words(const Field &field);

} // namespace hlo_bridge

#endif
