//! The ops that map each element, or pair of elements, to one.

use super::field::{Field, FieldMut, OpInfo, Record, Spelling};
use crate::ir::{ElementKind, ElementType};

/// The element types that an elementwise op takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Every type.
    Any,
    /// Integers, floats and complex numbers.
    Number,
    /// Signed integers, floats and complex numbers.
    SignedNumber,
    /// Floats and complex numbers.
    Inexact,
    /// Real floats.
    Float,
    /// Integers, signed or not.
    Integer,
    /// Predicates and integers.
    Bits,
}

impl Domain {
    /// Whether a type is one of these.
    pub fn contains(self, element: ElementType) -> bool {
        use ElementKind::*;
        let kinds: &[ElementKind] = match self {
            Self::Any => return true,
            Self::Number => &[Signed, Unsigned, Float, Complex],
            Self::SignedNumber => &[Signed, Float, Complex],
            Self::Inexact => &[Float, Complex],
            Self::Float => &[Float],
            Self::Integer => &[Signed, Unsigned],
            Self::Bits => &[Pred, Signed, Unsigned],
        };
        kinds.contains(&element.kind())
    }
}

macro_rules! elementwise {
    ($(#[$doc:meta])* $name:ident($operands:literal) { $($variant:ident $hlo:literal $mlir:literal $domain:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $(#[doc = concat!("`", $hlo, "`")] $variant,)* }

        impl $name {
            /// Every op of this kind.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),*].into_iter()
            }

            /// What is fixed about the opcode.
            pub fn info(self) -> OpInfo {
                let (hlo, mlir) = match self { $(Self::$variant => ($hlo, $mlir),)* };
                OpInfo { hlo, mlir, operands: Some($operands), calls: &[] }
            }

            /// The element types that it takes.
            pub fn domain(self) -> Domain {
                match self { $(Self::$variant => Domain::$domain,)* }
            }
        }

        impl Record for $name {
            fn fields<'a>(&'a self, _: &mut dyn FnMut(Spelling, Field<'a>)) {}
            fn fields_mut<'a>(&'a mut self, _: &mut dyn FnMut(Spelling, FieldMut<'a>)) {}
        }
    };
}

elementwise! {
    /// An elementwise op with one operand.
    UnaryOp(1) {
        Abs "abs" "stablehlo.abs" SignedNumber,
        Acos "acos" "mhlo.acos" Inexact,
        Acosh "acosh" "mhlo.acosh" Inexact,
        Asin "asin" "mhlo.asin" Inexact,
        Asinh "asinh" "mhlo.asinh" Inexact,
        Atanh "atanh" "mhlo.atanh" Inexact,
        Cbrt "cbrt" "stablehlo.cbrt" Inexact,
        Ceil "ceil" "stablehlo.ceil" Float,
        Cos "cosine" "stablehlo.cosine" Inexact,
        Cosh "cosh" "mhlo.cosh" Inexact,
        CountLeadingZeros "count-leading-zeros" "stablehlo.count_leading_zeros" Integer,
        Erf "erf" "mhlo.erf" Float,
        Exp "exponential" "stablehlo.exponential" Inexact,
        Exp2 "exp2" "stablehlo.exp2" Inexact,
        Expm1 "exponential-minus-one" "stablehlo.exponential_minus_one" Inexact,
        Floor "floor" "stablehlo.floor" Float,
        Imag "imag" "stablehlo.imag" Inexact,
        IsFinite "is-finite" "stablehlo.is_finite" Float,
        Log "log" "stablehlo.log" Inexact,
        Log1p "log-plus-one" "stablehlo.log_plus_one" Inexact,
        Log2 "log2" "stablehlo.log2" Inexact,
        Logistic "logistic" "stablehlo.logistic" Inexact,
        Negate "negate" "stablehlo.negate" Number,
        Not "not" "stablehlo.not" Bits,
        PopulationCount "popcnt" "stablehlo.popcnt" Integer,
        Real "real" "stablehlo.real" Inexact,
        RoundAwayFromZero "round-nearest-afz" "stablehlo.round_nearest_afz" Float,
        RoundToEven "round-nearest-even" "stablehlo.round_nearest_even" Float,
        Rsqrt "rsqrt" "stablehlo.rsqrt" Inexact,
        Sign "sign" "stablehlo.sign" SignedNumber,
        Sin "sine" "stablehlo.sine" Inexact,
        Sinh "sinh" "mhlo.sinh" Inexact,
        Sqrt "sqrt" "stablehlo.sqrt" Inexact,
        Tan "tan" "stablehlo.tan" Inexact,
        Tanh "tanh" "stablehlo.tanh" Inexact,
    }
}

elementwise! {
    /// An elementwise op with two operands of one type.
    BinaryOp(2) {
        Add "add" "stablehlo.add" Any,
        And "and" "stablehlo.and" Bits,
        Atan2 "atan2" "stablehlo.atan2" Inexact,
        Complex "complex" "stablehlo.complex" Float,
        Divide "divide" "stablehlo.divide" Number,
        Maximum "maximum" "stablehlo.maximum" Any,
        Minimum "minimum" "stablehlo.minimum" Any,
        Multiply "multiply" "stablehlo.multiply" Any,
        MultiplyHigh "mulhi" "mhlo.mulhi" Integer,
        Or "or" "stablehlo.or" Bits,
        Power "power" "stablehlo.power" Number,
        Remainder "remainder" "stablehlo.remainder" Number,
        ShiftLeft "shift-left" "stablehlo.shift_left" Integer,
        ShiftRightArithmetic "shift-right-arithmetic" "stablehlo.shift_right_arithmetic" Integer,
        ShiftRightLogical "shift-right-logical" "stablehlo.shift_right_logical" Integer,
        Subtract "subtract" "stablehlo.subtract" Number,
        Xor "xor" "stablehlo.xor" Bits,
    }
}
