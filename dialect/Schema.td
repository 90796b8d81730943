// How ops, attributes and types are declared. Each becomes a row of a C++ table, and one implementation serves them
// all, which keeps the dialects quick to compile and to load.
//
// A format is the text that is printed, with these in it:
//
//   $field               a field, in the short syntax of its kind
//   $directive           syntax from one of the files *Syntax.cpp
//   ${directive a b}     the same, for the fields a and b
//   ${keyed a key:b}     `a = ..., key = ...` for the fields that are there, read in any order
//   ${bare a}            an attribute without its angle brackets
//   (? ... ?)            printed if its last field is there

// An attribute of an op, or a parameter of an attribute.
class Field<string name_, string kind_, string detail_ = "", string brackets_ = "[", bit optional = 0> {
  string name = name_;
  string kind = kind_;
  string detail = detail_;
  string brackets = brackets_;
  string row = "{\"" # name # "\", Kind::" # kind # ", \"" # detail # "\", '" # brackets # "', " # optional # "}";
}

// An op may lack it. In an attribute, a number or a list that is left out is zero or empty.
class Optional<Field f> : Field<f.name, f.kind, f.detail, f.brackets, 1>;

class Any<string name> : Field<name, "Any">;
class Bool<string name> : Field<name, "Bool">;
class Bools<string name> : Field<name, "Bools">;
class Float<string name> : Field<name, "Float">;
class Int<string name> : Field<name, "Int">;
class Int32<string name> : Field<name, "Int32">;
class Ints<string name, string brackets = "["> : Field<name, "Ints", "", brackets>;
class String<string name> : Field<name, "String">;
class Type<string name> : Field<name, "Type">;
// An integer for which zero is not the same as none.
class MaybeInt<string name> : Field<name, "MaybeInt", "", "[", 1>;
// A tensor<Nx2xi64>.
class Pairs<string name> : Field<name, "Pairs">;
// A string that is written `@name`.
class Symbol<string name> : Field<name, "Symbol">;
// One of some words, held as a string.
class Word<string name, list<string> words> : Field<name, "Word", !interleave(words, " ")>;
// One of some words, held as its place among them.
class Choice<string name, list<string> words> : Field<name, "Choice", !interleave(words, " ")>;
// An attribute of the same dialect.
class Nested<string name, string mnemonic> : Field<name, "Nested", mnemonic>;
// An array of attributes of the same dialect, or of any attributes if the mnemonic is empty.
class List<string name, string mnemonic, string brackets = "["> : Field<name, "List", mnemonic, brackets>;
// The sizes of the groups of an op's operands or results.
class Segments<string name> : Field<name, "Segments">;

class Row<string dialects_, string mnemonic_, list<Field> fields_, string format_> {
  string dialects = dialects_;
  string mnemonic = mnemonic_;
  // What stands in the text, if that is not the mnemonic.
  string spelling = mnemonic_;
  string format = format_;
  // For an op that is in both dialects, whether MHLO has the format too.
  bit mhloFormat = 1;
  // For an op, a `Traits` of Tables.h.
  string traits = "Pure";
  string fields = "{" # !interleave(!foreach(f, fields_, f.row), ", ") # "}";
}

// An op with no format is written in the generic form.
class Op<string dialects, string mnemonic, list<Field> fields = [], string format = "">
    : Row<dialects, mnemonic, fields, format>;

class Attribute<string dialects, string mnemonic, list<Field> fields, string format>
    : Row<dialects, mnemonic, fields, format>;

// `#dialect.mnemonic<a = 1, b = 2>`
class Struct<string dialects, string mnemonic, list<Field> fields>
    : Attribute<dialects, mnemonic, fields, "<${keyed " # !interleave(!foreach(f, fields, f.name), " ") # "}>">;

// `#dialect<mnemonic WORD>`
class Enum<string dialects, string mnemonic, list<string> words, string format = " $value">
    : Attribute<dialects, mnemonic, [Word<"value", words>], format>;

// A type with a format is followed by `<type, ...>`.
class DialectType<string dialects, string mnemonic, string format = ""> : Row<dialects, mnemonic, [], format>;

class Table<string rows> : GenericTable {
  let FilterClass = rows;
  let CppTypeName = "Row";
  let Fields = ["dialects", "mnemonic", "spelling", "format", "mhloFormat", "traits", "fields"];
  string TypeOf_traits = "code";
  string TypeOf_fields = "code";
}
