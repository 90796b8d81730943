// The only file that includes TableGen's output, so that a change to a definition recompiles nothing else.

#include "Tables.h"

using namespace llvm;

namespace hlo_bridge {

#define GET_OpRows_IMPL
#define GET_AttributeRows_IMPL
#define GET_TypeRows_IMPL
#include "Rows.inc"

ArrayRef<Row> opRows() { return OpRows; }
ArrayRef<Row> attributeRows() { return AttributeRows; }
ArrayRef<Row> typeRows() { return TypeRows; }

} // namespace hlo_bridge
