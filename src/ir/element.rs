//! Element types.

use std::fmt;

/// The family of an element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementKind {
    /// True or false.
    Pred,
    /// Two's complement integers.
    Signed,
    /// Integers from zero.
    Unsigned,
    /// Real floats of any width.
    Float,
    /// Pairs of floats.
    Complex,
}

/// How a float type spends its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFormat {
    /// Whether it has a sign bit.
    pub signed: bool,
    /// The width of the exponent.
    pub exponent_bits: u32,
    /// The width of the mantissa, without its implied bit.
    pub mantissa_bits: u32,
    /// The stored exponent of 1.
    pub bias: i32,
    /// Its infinities and NaNs.
    pub specials: Specials,
}

/// Which encodings of a float type are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Specials {
    /// The largest exponent holds the infinities and the NaNs.
    Ieee,
    /// No infinity. NaN has every exponent and mantissa bit set.
    NanAllOnes,
    /// No infinity. NaN takes the place of negative zero.
    NanNegativeZero,
    /// Every encoding is a finite number.
    None,
}

macro_rules! element_types {
    ($($variant:ident $hlo:literal $mlir:literal $proto:literal $kind:ident $bits:literal
        $(($exponent:literal $mantissa:literal $bias:literal $specials:ident))?;)*) => {
        /// The type of an array's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum ElementType { $(#[doc = concat!("`", $hlo, "`")] $variant,)* }

        impl ElementType {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in HLO text.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $hlo,)* }
            }

            /// The type with this name in HLO text.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($hlo => Some(Self::$variant),)* _ => None }
            }

            /// The name in MLIR.
            pub const fn mlir_name(self) -> &'static str {
                match self { $(Self::$variant => $mlir,)* }
            }

            /// The number in XLA's `PrimitiveType`, which its FFI uses too.
            pub const fn number(self) -> i32 {
                match self { $(Self::$variant => $proto,)* }
            }

            /// The type with this number in XLA's `PrimitiveType`.
            pub const fn from_number(number: i32) -> Option<Self> {
                match number { $($proto => Some(Self::$variant),)* _ => None }
            }

            /// The family that it belongs to.
            pub const fn kind(self) -> ElementKind {
                match self { $(Self::$variant => ElementKind::$kind,)* }
            }

            /// The bits that a value needs.
            pub const fn bits(self) -> u32 {
                match self { $(Self::$variant => $bits,)* }
            }

            /// `None` unless this is a real float type.
            pub const fn float_format(self) -> Option<FloatFormat> {
                match self {
                    $($(Self::$variant => Some(FloatFormat {
                        signed: $exponent + $mantissa < $bits,
                        exponent_bits: $exponent,
                        mantissa_bits: $mantissa,
                        bias: $bias,
                        specials: Specials::$specials,
                    }),)?)*
                    _ => None,
                }
            }
        }
    };
}

// Variant, HLO name, MLIR name, proto number, kind, bits, and for a float: (exponent, mantissa, bias, specials).
element_types! {
    Pred "pred" "i1" 1 Pred 1;
    S1 "s1" "i1" 30 Signed 1;
    S2 "s2" "i2" 26 Signed 2;
    S4 "s4" "i4" 21 Signed 4;
    S8 "s8" "i8" 2 Signed 8;
    S16 "s16" "i16" 3 Signed 16;
    S32 "s32" "i32" 4 Signed 32;
    S64 "s64" "i64" 5 Signed 64;
    U1 "u1" "ui1" 31 Unsigned 1;
    U2 "u2" "ui2" 27 Unsigned 2;
    U4 "u4" "ui4" 22 Unsigned 4;
    U8 "u8" "ui8" 6 Unsigned 8;
    U16 "u16" "ui16" 7 Unsigned 16;
    U32 "u32" "ui32" 8 Unsigned 32;
    U64 "u64" "ui64" 9 Unsigned 64;
    F4E2M1FN "f4e2m1fn" "f4E2M1FN" 32 Float 4 (2 1 1 None);
    F6E2M3FN "f6e2m3fn" "f6E2M3FN" 36 Float 6 (2 3 1 None);
    F6E3M2FN "f6e3m2fn" "f6E3M2FN" 35 Float 6 (3 2 3 None);
    F8E3M4 "f8e3m4" "f8E3M4" 29 Float 8 (3 4 3 Ieee);
    F8E4M3 "f8e4m3" "f8E4M3" 28 Float 8 (4 3 7 Ieee);
    F8E4M3FN "f8e4m3fn" "f8E4M3FN" 20 Float 8 (4 3 7 NanAllOnes);
    F8E4M3FNUZ "f8e4m3fnuz" "f8E4M3FNUZ" 25 Float 8 (4 3 8 NanNegativeZero);
    F8E4M3B11FNUZ "f8e4m3b11fnuz" "f8E4M3B11FNUZ" 23 Float 8 (4 3 11 NanNegativeZero);
    F8E5M2 "f8e5m2" "f8E5M2" 19 Float 8 (5 2 15 Ieee);
    F8E5M2FNUZ "f8e5m2fnuz" "f8E5M2FNUZ" 24 Float 8 (5 2 16 NanNegativeZero);
    F8E5M3FNU "f8e5m3fnu" "f8E5M3FNU" 37 Float 8 (5 3 15 NanAllOnes);
    F8E8M0FNU "f8e8m0fnu" "f8E8M0FNU" 33 Float 8 (8 0 127 NanAllOnes);
    BF16 "bf16" "bf16" 16 Float 16 (8 7 127 Ieee);
    F16 "f16" "f16" 10 Float 16 (5 10 15 Ieee);
    F32 "f32" "f32" 11 Float 32 (8 23 127 Ieee);
    F64 "f64" "f64" 12 Float 64 (11 52 1023 Ieee);
    C64 "c64" "complex<f32>" 15 Complex 64;
    C128 "c128" "complex<f64>" 18 Complex 128;
}

impl ElementType {
    /// Bytes per element in memory. A type narrower than a byte takes a whole one, with its high bits clear.
    pub const fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Whether it is signed or unsigned. A predicate is not an integer.
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), ElementKind::Signed | ElementKind::Unsigned)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self.kind(), ElementKind::Signed)
    }

    /// Whether it is a real float.
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), ElementKind::Float)
    }

    /// Whether it is complex.
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), ElementKind::Complex)
    }

    /// The type of a complex number's parts. Any other type is its own.
    pub const fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            real => real,
        }
    }

    /// The complex type with parts of this type.
    pub const fn complex(self) -> Option<Self> {
        match self {
            Self::F32 => Some(Self::C64),
            Self::F64 => Some(Self::C128),
            _ => None,
        }
    }

    /// The integer type of this many bits.
    pub fn integer(signed: bool, bits: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|ty| ty.is_integer() && ty.is_signed() == signed && ty.bits() == bits)
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
