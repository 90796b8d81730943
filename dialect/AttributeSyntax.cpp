// The directives that need only fields, and so can stand in the format of an attribute.

#include "Format.h"

#include "llvm/ADT/StringExtras.h"

namespace hlo_bridge {
namespace {

// A list of integers that is left out if it is empty.
SmallVector<int64_t> integersOrNone(Attribute value) { return value ? integers(value) : SmallVector<int64_t>(); }

// `a = 1, b = [2]`

ParseResult readKeyed(Reader &reader, const Element &element) {
  do {
    SMLoc start = reader.parser.getCurrentLocation();
    StringRef key;
    if (reader.parser.parseOptionalKeyword(&key))
      return success();
    auto argument = llvm::find_if(element.arguments, [&](const Argument &argument) { return argument.key == key; });
    if (argument == element.arguments.end()) {
      auto keys = llvm::map_range(element.arguments, [](const Argument &argument) { return argument.key; });
      return reader.parser.emitError(start, "unknown key '" + key + "'; expected one of: " + llvm::join(keys, ", "));
    }
    if (reader.slots[argument->field])
      return reader.parser.emitError(start, "'" + key + "' is given twice");
    if (reader.text("=") || reader.field(argument->field))
      return failure();
  } while (succeeded(reader.parser.parseOptionalComma()));
  return success();
}

void writeKeyed(const Writer &writer, const Element &element) {
  llvm::ListSeparator comma;
  for (const Argument &argument : element.arguments) {
    if (writer.slots[argument.field]) {
      writer.printer.getStream() << comma << argument.key << " = ";
      writer.field(argument.field);
    }
  }
}

// An attribute without its angle brackets

ParseResult readBare(Reader &reader, const Element &element) {
  StringRef mnemonic = reader.definition.fields[element.arguments[0].field].detail;
  return success(bool(reader.slot(element) = reader.nested(mnemonic, /*bare=*/true)));
}

void writeBare(const Writer &writer, const Element &element) {
  writeAttribute(writer.printer, cast<TableAttr>(writer.slot(element)), Form::Bare);
}

// `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`, or `raw` and the fields by name. Each layout is three arguments: the
// dimensions with its two letters, and its spatial dimensions.

struct Layout {
  StringRef prefix, letters;
};
constexpr Layout Layouts[] = {{"", "bf"}, {"x", "io"}, {"->", "bf"}};

// The dimension of each of a layout's parts: its two letters, then the spatial ones.
SmallVector<int64_t> layoutParts(const Element &element, unsigned layout, function_ref<Attribute(Argument)> valueOf) {
  SmallVector<int64_t> parts;
  for (unsigned letter : {0, 1}) {
    Attribute value = valueOf(element.arguments[3 * layout + letter]);
    parts.push_back(value ? cast<IntegerAttr>(value).getInt() : 0);
  }
  parts.append(integersOrNone(valueOf(element.arguments[3 * layout + 2])));
  return parts;
}

bool layoutsArePermutations(const Element &element, function_ref<Attribute(Argument)> valueOf) {
  return llvm::all_of(llvm::seq(3u), [&](unsigned layout) {
    SmallVector<int64_t> parts = layoutParts(element, layout, valueOf);
    llvm::sort(parts);
    return llvm::equal(parts, llvm::seq<int64_t>(parts.size()));
  });
}

ParseResult readLayout(Reader &reader, const Element &element, unsigned layout) {
  AsmParser &parser = reader.parser;
  StringRef letters = Layouts[layout].letters;
  SMLoc start = parser.getCurrentLocation();
  // Each part, with the letters as -2 and -1, and its dimension.
  SmallVector<std::pair<int64_t, int64_t>> parts;
  int64_t dimension = 0;
  auto readPart = [&]() -> ParseResult {
    int64_t part = 0;
    if (succeeded(parser.parseOptionalQuestion()))
      return ++dimension, success();
    if (succeeded(parser.parseOptionalKeyword(letters.take_front())))
      part = -2;
    else if (succeeded(parser.parseOptionalKeyword(letters.take_back())))
      part = -1;
    else if (OptionalParseResult number = parser.parseOptionalInteger(part); !number.has_value() || part < 0)
      return reader.error("expected '" + letters.take_front() + "', '" + letters.take_back() +
                          "' or a spatial dimension");
    else if (*number)
      return failure();
    parts.emplace_back(part, dimension++);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, readPart))
    return failure();
  llvm::sort(parts);
  if (parts.size() < 2 || !llvm::equal(llvm::make_first_range(parts), llvm::seq<int64_t>(-2, parts.size() - 2)))
    return parser.emitError(start, "expected each of '" + letters.take_front() + "', '" + letters.take_back() +
                                       "' and the spatial dimensions from 0 exactly once");
  SmallVector<int64_t> dimensions(llvm::make_second_range(parts));
  reader.slot(element, 3 * layout) = integerAttr(reader.context, dimensions[0]);
  reader.slot(element, 3 * layout + 1) = integerAttr(reader.context, dimensions[1]);
  reader.slot(element, 3 * layout + 2) = DenseI64ArrayAttr::get(reader.context, ArrayRef(dimensions).drop_front(2));
  return success();
}

ParseResult readConvolutionLayouts(Reader &reader, const Element &element) {
  if (succeeded(reader.parser.parseOptionalKeyword("raw")))
    return readKeyed(reader, element);
  for (unsigned layout = 0; layout < 3; ++layout)
    if (reader.text(Layouts[layout].prefix) || readLayout(reader, element, layout))
      return failure();
  return success();
}

void writeConvolutionLayouts(const Writer &writer, const Element &element) {
  raw_ostream &out = writer.printer.getStream();
  auto valueOf = [&](Argument argument) { return writer.slots[argument.field]; };
  if (!layoutsArePermutations(element, valueOf)) {
    out << "raw ";
    return writeKeyed(writer, element);
  }
  for (unsigned layout = 0; layout < 3; ++layout) {
    SmallVector<int64_t> dimensions = layoutParts(element, layout, valueOf), parts(dimensions.size());
    for (auto [part, dimension] : llvm::enumerate(dimensions))
      parts[dimension] = part;
    out << Layouts[layout].prefix << '[';
    llvm::interleaveComma(parts, out,
                          [&](int64_t part) { part < 2 ? out << Layouts[layout].letters[part] : out << part - 2; });
    out << ']';
  }
}

// Without its brackets, the end of the raw form could not be told.
bool fitsBare(const Writer &writer, const Element &element) {
  auto attribute = cast<TableAttr>(writer.slot(element));
  auto valueOf = [&](Argument argument) { return attribute.parameters().get(argument.key); };
  const Definition &definition = attribute.definition();
  return definition.mnemonic != "conv" || layoutsArePermutations(definition.bareFormat.front(), valueOf);
}

// `@mesh` or `mesh<...>`

ParseResult readMesh(Reader &reader, const Element &element) {
  if (succeeded(reader.parser.parseOptionalKeyword("mesh")))
    return success(bool(reader.slot(element) = reader.nested("mesh")));
  return reader.field(element.arguments[0].field);
}

void writeMesh(const Writer &writer, const Element &element) {
  auto mesh = dyn_cast<TableAttr>(writer.slot(element));
  if (!mesh || &mesh.definition() != findAttribute("sdy", "mesh"))
    return writer.field(element.arguments[0].field);
  writer.printer << "mesh";
  writeAttribute(writer.printer, mesh, Form::Nested);
}

// `{"x", "y", ?}p1`

ParseResult readDimensionSharding(Reader &reader, const Element &element) {
  AsmParser &parser = reader.parser;
  SmallVector<Attribute> axes;
  bool closed = true;
  auto readAxis = [&]() -> ParseResult {
    if (!closed)
      return reader.error("expected no axis after '?'");
    closed = failed(parser.parseOptionalQuestion());
    return success(!closed || axes.emplace_back(reader.nested("axis_ref")));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Braces, readAxis))
    return failure();
  reader.slot(element, 0) = ArrayAttr::get(reader.context, axes);
  reader.slot(element, 1) = BoolAttr::get(reader.context, closed);
  if (StringRef word; succeeded(parser.parseOptionalKeyword(&word))) {
    int64_t priority;
    if (!word.consume_front("p") || word.getAsInteger(10, priority))
      return reader.error("expected a priority such as p1");
    reader.slot(element, 2) = integerAttr(reader.context, priority);
  }
  return success();
}

void writeDimensionSharding(const Writer &writer, const Element &element) {
  raw_ostream &out = writer.printer.getStream();
  llvm::ListSeparator comma;
  out << '{';
  for (Attribute axis : cast<ArrayAttr>(writer.slot(element, 0))) {
    out << comma;
    writeAttribute(writer.printer, cast<TableAttr>(axis), Form::Nested);
  }
  if (!cast<BoolAttr>(writer.slot(element, 1)).getValue())
    out << comma << '?';
  out << '}';
  if (Attribute priority = writer.slot(element, 2))
    out << 'p' << cast<IntegerAttr>(priority).getInt();
}

// The factors of a sharding rule are named i to z, then z_1, z_2 and so on.

constexpr int64_t LastLetterFactor = 'z' - 'i';

void writeFactor(raw_ostream &out, int64_t factor) {
  if (factor >= 0 && factor <= LastLetterFactor)
    out << char('i' + factor);
  else
    out << "z_" << int64_t(uint64_t(factor) - LastLetterFactor);
}

// One word of factor names, which are added to the list.
ParseResult readFactorNames(Reader &reader, SmallVectorImpl<int64_t> &factors) {
  StringRef names;
  if (reader.parser.parseKeyword(&names))
    return failure();
  while (!names.empty()) {
    if (uint32_t beyond; names.consume_front("z_") && !names.consumeInteger(10, beyond)) {
      factors.push_back(LastLetterFactor + beyond);
    } else if (!names.empty() && names.front() >= 'i' && names.front() <= 'z') {
      factors.push_back(names.front() - 'i');
      names = names.drop_front();
    } else {
      return reader.error("expected factors named i to z, or z_1 and up");
    }
  }
  return success();
}

ParseResult store(Reader &reader, const Element &element, ArrayRef<int64_t> list) {
  reader.slot(element) = DenseI64ArrayAttr::get(reader.context, list);
  return success();
}

// `ij`
ParseResult readFactorProduct(Reader &reader, const Element &element) {
  SmallVector<int64_t> factors;
  return failure(readFactorNames(reader, factors) || store(reader, element, factors));
}

void writeFactorProduct(const Writer &writer, const Element &element) {
  for (int64_t factor : integers(writer.slot(element)))
    writeFactor(writer.printer.getStream(), factor);
}

// `{i, j}`
ParseResult readFactors(Reader &reader, const Element &element) {
  SmallVector<int64_t> factors;
  auto readFactor = [&] { return readFactorNames(reader, factors); };
  return failure(reader.parser.parseCommaSeparatedList(AsmParser::Delimiter::Braces, readFactor) ||
                 store(reader, element, factors));
}

void writeFactors(const Writer &writer, const Element &element) {
  raw_ostream &out = writer.printer.getStream();
  out << '{';
  llvm::interleaveComma(integers(writer.slot(element)), out, [&](int64_t factor) { writeFactor(out, factor); });
  out << '}';
}

// `i=2, j=3`
ParseResult readFactorSizes(Reader &reader, const Element &element) {
  SmallVector<int64_t> factors, sizes;
  auto readSize = [&]() -> ParseResult {
    if (readFactorNames(reader, factors) || reader.text("=") || reader.parser.parseInteger(sizes.emplace_back()))
      return failure();
    bool inOrder = factors.size() == sizes.size() && factors.back() + 1 == int64_t(sizes.size());
    return inOrder ? success() : reader.error("expected the factors in order, from i");
  };
  return failure(reader.parser.parseCommaSeparatedList(readSize) || store(reader, element, sizes));
}

void writeFactorSizes(const Writer &writer, const Element &element) {
  raw_ostream &out = writer.printer.getStream();
  int64_t factor = 0;
  llvm::interleaveComma(integers(writer.slot(element)), out, [&](int64_t size) {
    writeFactor(out, factor++);
    out << '=' << size;
  });
}

// A boolean that is true where its optional group is there.
ParseResult readFlag(Reader &reader, const Element &element) {
  reader.slot(element) = BoolAttr::get(reader.context, true);
  return success();
}

constexpr Directive Directives[] = {
    {"bare", readBare, writeBare, fitsBare},
    {"convolution_layouts", readConvolutionLayouts, writeConvolutionLayouts},
    {"dimension_sharding", readDimensionSharding, writeDimensionSharding},
    {"factor_product", readFactorProduct, writeFactorProduct},
    {"factor_sizes", readFactorSizes, writeFactorSizes},
    {"factors", readFactors, writeFactors},
    {"flag", readFlag, [](const Writer &, const Element &) {}},
    {"keyed", readKeyed, writeKeyed},
    {"mesh", readMesh, writeMesh},
};

} // namespace

ArrayRef<Directive> attributeDirectives() { return Directives; }

} // namespace hlo_bridge
