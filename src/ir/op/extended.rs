//! The ops that MLIR has and HLO lacks. Passes rewrite them into the others.

use super::field::{AsField, Field, FieldMut, OpInfo, Record, Spelling, required};

ops! {
    /// An op with no HLO opcode.
    ExtendedOp;
    families {}

    DynamicIota "" "stablehlo.dynamic_iota" (1) {
        dimension: i64 = required("", 0, "iota_dimension"),
    }
}
