// The root of the TableGen files: it gathers every definition into the three tables of Tables.cpp.

include "llvm/TableGen/SearchableTable.td"
include "Schema.td"

defvar Stablehlo = "stablehlo";
defvar Mhlo = "mhlo";
defvar Hlo = "stablehlo mhlo";
defvar Chlo = "chlo";
defvar Sdy = "sdy";

include "Attributes.td"
include "HloOps.td"
include "ChloOps.td"
include "Shardy.td"

def OpRows : Table<"Op">;
def AttributeRows : Table<"Attribute">;
def TypeRows : Table<"DialectType">;
