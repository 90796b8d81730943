//! The ops that MLIR has and HLO lacks. Passes rewrite them into the others.

use super::attributes::*;
use super::field::{AsField, Field, FieldMut, OpInfo, Record, Spelling, optional, required};
use super::keywords::*;
use super::{BinaryOp, Domain, Op};
use crate::ir::{Dims, Literal};

ops! {
    /// An op with no HLO opcode.
    ExtendedOp;

    families {
        /// An elementwise function of CHLO.
        Special(SpecialOp) {}
        /// A collective of Shardy, which moves the shards of an array and leaves its value as it is.
        Resharding(ReshardingOp) {}
        /// An elementwise op of CHLO that broadcasts its two operands: as NumPy does, where `dimensions` is empty.
        Broadcasting(BroadcastingOp) {
            dimensions: Dims = optional("", 0, "broadcast_dimensions"),
        }
    }

    // The rest of CHLO
    BroadcastingCompare "" "chlo.broadcast_compare" (2) {
        dimensions: Dims = optional("", 0, "broadcast_dimensions"),
        direction: Direction = required("", 0, "comparison_direction"),
        order: ComparisonType = optional("", 0, "compare_type"),
    }
    BroadcastingSelect "" "chlo.broadcast_select" (3)
    /// `value` is a scalar.
    ConstantLike "" "chlo.constant_like" (1) {
        value: Box<Literal> = required("", 0, "value"),
    }

    // Ops that take as operands what others take as attributes
    DynamicIota "" "stablehlo.dynamic_iota" (1) {
        dimension: i64 = required("", 0, "iota_dimension"),
    }
    DynamicBroadcast "" "stablehlo.dynamic_broadcast_in_dim" (2) {
        dimensions: Dims = required("", 0, "broadcast_dimensions"),
    }
    DynamicReshape "" "stablehlo.dynamic_reshape" (2)
    DynamicPad "" "stablehlo.dynamic_pad" (5)
    RealDynamicSlice "" "stablehlo.real_dynamic_slice" (4)
    DynamicGather "" "stablehlo.dynamic_gather" (3) {
        dims: Box<GatherDims> = required("", 0, "dimension_numbers"),
        indices_are_sorted: bool = optional("", 0, "indices_are_sorted"),
    }
    /// The window's padding is the third operand.
    DynamicConvolution "" "stablehlo.dynamic_conv" (3) {
        convolution: Box<Convolution> = required("", 0, ""),
    }

    // Shorthands
    Einsum "" "stablehlo.einsum" (2) {
        equation: Vec<u8> = required("", 0, "einsum_config"),
    }
    UnaryEinsum "" "stablehlo.unary_einsum" (1) {
        equation: Vec<u8> = required("", 0, "einsum_config"),
    }
    IndexSelect "" "stablehlo.torch_index_select" (2) {
        dimension: i64 = required("", 0, "dim"),
        batch_dimensions: i64 = required("", 0, "batch_dims"),
    }
    CrossReplicaSum "" "stablehlo.cross-replica-sum" (1) {
        replica_groups: ReplicaGroups = required("", 0, "replica_groups"),
    }

    // Asynchronous ops
    /// Runs its region and gives a future, where MHLO's op of this name calls a function and gives a bundle.
    AsyncStart "" "stablehlo.async_start" () ["body"]
    AsyncDone "" "stablehlo.async_done" (1)

    // Quantization
    Quantize "" "stablehlo.uniform_quantize" (1)
    Dequantize "" "stablehlo.uniform_dequantize" (1)

    // Shardy
    ShardingConstraint "" "sdy.sharding_constraint" (1)
    Reshard "" "sdy.reshard" (1)
    PropagationBarrier "" "sdy.propagation_barrier" (1)
    ShardingGroup "" "sdy.sharding_group" (1)
    ManualComputation "" "sdy.manual_computation" () ["body"]
    NamedComputation "" "sdy.named_computation" () ["body"]
}

impl From<ExtendedOp> for Op {
    fn from(op: ExtendedOp) -> Self {
        Self::Extended { op }
    }
}

macro_rules! special_ops {
    ($($variant:ident $mlir:literal $operands:literal $domain:ident,)*) => {
        /// An elementwise function that only CHLO has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum SpecialOp { $(#[doc = concat!("`", $mlir, "`")] $variant,)* }

        impl SpecialOp {
            /// Every function.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),*].into_iter()
            }

            /// Its name and operand count.
            pub fn info(self) -> OpInfo {
                match self { $(Self::$variant => OpInfo { hlo: "", mlir: $mlir, operands: Some($operands), calls: &[] },)* }
            }

            /// The element types that it takes.
            pub fn domain(self) -> Domain {
                match self { $(Self::$variant => Domain::$domain,)* }
            }
        }
    };
}

special_ops! {
    AsinAcosKernel "chlo._asin_acos_kernel" 1 Inexact,
    Atan "chlo.atan" 1 Inexact,
    BesselI1e "chlo.bessel_i1e" 1 Float,
    Conj "chlo.conj" 1 Inexact,
    Digamma "chlo.digamma" 1 Float,
    ErfInv "chlo.erf_inv" 1 Float,
    Erfc "chlo.erfc" 1 Float,
    IsInf "chlo.is_inf" 1 Float,
    IsNegInf "chlo.is_neg_inf" 1 Float,
    IsPosInf "chlo.is_pos_inf" 1 Float,
    Lgamma "chlo.lgamma" 1 Float,
    NextAfter "chlo.next_after" 2 Float,
    Polygamma "chlo.polygamma" 2 Float,
    Square "chlo.square" 1 Number,
    Zeta "chlo.zeta" 2 Float,
}

impl From<SpecialOp> for Op {
    fn from(op: SpecialOp) -> Self {
        ExtendedOp::Special { op }.into()
    }
}

macro_rules! broadcasting_ops {
    ($($family:ident::$variant:ident $mlir:literal,)*) => {
        /// What a broadcasting op of CHLO does once its operands have one shape.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BroadcastingOp { $(#[doc = concat!("`", $mlir, "`")] $variant,)* }

        impl BroadcastingOp {
            /// Every op.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),*].into_iter()
            }

            /// Its name and operand count.
            pub fn info(self) -> OpInfo {
                OpInfo { hlo: "", mlir: match self { $(Self::$variant => $mlir,)* }, operands: Some(2), calls: &[] }
            }

            /// The same op without the broadcast.
            pub fn elementwise(self) -> Op {
                match self { $(Self::$variant => $family::$variant.into(),)* }
            }
        }
    };
}

broadcasting_ops! {
    BinaryOp::Add "chlo.broadcast_add",
    BinaryOp::And "chlo.broadcast_and",
    BinaryOp::Atan2 "chlo.broadcast_atan2",
    BinaryOp::Complex "chlo.broadcast_complex",
    BinaryOp::Divide "chlo.broadcast_divide",
    BinaryOp::Maximum "chlo.broadcast_maximum",
    BinaryOp::Minimum "chlo.broadcast_minimum",
    BinaryOp::Multiply "chlo.broadcast_multiply",
    BinaryOp::Or "chlo.broadcast_or",
    BinaryOp::Power "chlo.broadcast_power",
    BinaryOp::Remainder "chlo.broadcast_remainder",
    BinaryOp::ShiftLeft "chlo.broadcast_shift_left",
    BinaryOp::ShiftRightArithmetic "chlo.broadcast_shift_right_arithmetic",
    BinaryOp::ShiftRightLogical "chlo.broadcast_shift_right_logical",
    BinaryOp::Subtract "chlo.broadcast_subtract",
    BinaryOp::Xor "chlo.broadcast_xor",
    SpecialOp::NextAfter "chlo.broadcast_next_after",
    SpecialOp::Polygamma "chlo.broadcast_polygamma",
    SpecialOp::Zeta "chlo.broadcast_zeta",
}

/// One of Shardy's collectives, by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReshardingOp(&'static str);

impl ReshardingOp {
    /// Every collective.
    pub fn all() -> impl Iterator<Item = Self> {
        let names = [
            "sdy.all_gather",
            "sdy.all_reduce",
            "sdy.all_slice",
            "sdy.all_to_all",
            "sdy.collective_permute",
            "sdy.reduce_scatter",
            "sdy.replicated_to_unreduced",
            "sdy.sharded_to_unreduced",
        ];
        names.into_iter().map(Self)
    }

    /// Its name and operand count.
    pub fn info(self) -> OpInfo {
        OpInfo { hlo: "", mlir: self.0, operands: Some(1), calls: &[] }
    }
}

macro_rules! without_attributes {
    ($($name:ident),*) => {$(
        impl Record for $name {
            fn fields<'a>(&'a self, _: &mut dyn FnMut(Spelling, Field<'a>)) {}
            fn fields_mut<'a>(&'a mut self, _: &mut dyn FnMut(Spelling, FieldMut<'a>)) {}
        }
    )*};
}

without_attributes!(SpecialOp, BroadcastingOp, ReshardingOp);
