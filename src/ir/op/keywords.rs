//! Attributes that are one of a few words.

use super::field::{AsField, Field, FieldMut, Keyword};

macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident $mnemonic:literal { $($variant:ident $hlo:literal $proto:literal $mlir:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $(#[doc = concat!("`", $hlo, "`")] $variant,)* }

        impl $name {
            /// Every choice, the default first.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl Keyword for $name {
            fn choices(&self) -> &'static [(&'static str, i32, &'static str)] {
                &[$(($hlo, $proto, $mlir)),*]
            }

            fn chosen(&self) -> usize {
                *self as usize
            }

            fn choose(&mut self, choice: usize) {
                *self = Self::ALL[choice];
            }

            fn mnemonic(&self) -> &'static str {
                $mnemonic
            }
        }

        impl AsField for $name {
            fn as_field(&self) -> Field<'_> {
                Field::Keyword(self)
            }

            fn as_field_mut(&mut self) -> FieldMut<'_> {
                FieldMut::Keyword(self)
            }
        }
    )*};
}

// A row is the variant, the HLO word, the proto number and the MLIR word. -1: the proto holds the HLO word itself.
keywords! {
    /// The relation that a comparison tests.
    Direction "comparison_direction" {
        Eq "EQ" -1 "EQ", Ne "NE" -1 "NE", Ge "GE" -1 "GE", Gt "GT" -1 "GT", Le "LE" -1 "LE", Lt "LT" -1 "LT",
    }

    /// How a comparison orders its operands. `Implied` is the usual order of their type.
    ComparisonType "comparison_type" {
        Implied "" -1 "NOTYPE",
        Float "FLOAT" -1 "FLOAT",
        TotalOrder "TOTALORDER" -1 "TOTALORDER",
        Signed "SIGNED" -1 "SIGNED",
        Unsigned "UNSIGNED" -1 "UNSIGNED",
        Weak "WEAK" -1 "WEAKORDER",
    }

    /// How exact an accelerator must be with an operand of a product.
    Precision "precision" { Default "default" 0 "DEFAULT", High "high" 1 "HIGH", Highest "highest" 2 "HIGHEST", }

    /// The types in which a product multiplies and accumulates.
    DotAlgorithm "dot_algorithm" {
        Unset "unset" 0 "",
        AnyF8AnyF8F32 "dot_any_f8_any_f8_f32" 1 "",
        AnyF8AnyF8F32FastAccum "dot_any_f8_any_f8_f32_fast_accum" 2 "",
        F16F16F16 "dot_f16_f16_f16" 3 "",
        F16F16F32 "dot_f16_f16_f32" 4 "",
        Bf16Bf16Bf16 "dot_bf16_bf16_bf16" 5 "",
        Bf16Bf16F32 "dot_bf16_bf16_f32" 6 "",
        Bf16Bf16F32X3 "dot_bf16_bf16_f32_x3" 7 "",
        Bf16Bf16F32X6 "dot_bf16_bf16_f32_x6" 8 "",
        Tf32Tf32F32 "dot_tf32_tf32_f32" 9 "",
        Tf32Tf32F32X3 "dot_tf32_tf32_f32_x3" 10 "",
        F32F32F32 "dot_f32_f32_f32" 11 "",
        F64F64F64 "dot_f64_f64_f64" 12 "",
        Bf16Bf16F32X9 "dot_bf16_bf16_f32_x9" 13 "",
        Bf16Bf16Fp8X3 "dot_bf16_bf16_fp8x3" 14 "",
        Bf16Bf16Fp8X4 "dot_bf16_bf16_fp8x4" 15 "",
    }

    /// The direction of a Fourier transform, and whether its signal is real.
    FftType "fft_type" { Fft "FFT" 0 "FFT", Ifft "IFFT" 1 "IFFT", Rfft "RFFT" 2 "RFFT", Irfft "IRFFT" 3 "IRFFT", }

    /// What a triangular solve does to its matrix first.
    Transposition "transpose" {
        Invalid "TRANSPOSE_INVALID" 0 "TRANSPOSE_INVALID",
        None "NO_TRANSPOSE" 1 "NO_TRANSPOSE",
        Transpose "TRANSPOSE" 2 "TRANSPOSE",
        Adjoint "ADJOINT" 3 "ADJOINT",
    }

    /// What `rng` draws from.
    RngDistribution "rng_distribution" { Uniform "rng_uniform" 1 "UNIFORM", Normal "rng_normal" 2 "NORMAL", }

    /// The generator behind `rng-bit-generator`.
    RngAlgorithm "rng_algorithm" {
        Default "rng_default" 0 "DEFAULT", ThreeFry "rng_three_fry" 1 "THREE_FRY", Philox "rng_philox" 2 "PHILOX",
    }

    /// The strategy that made a fusion.
    FusionKind "fusion_kind" {
        Loop "kLoop" -1 "kLoop", Input "kInput" -1 "kInput", Output "kOutput" -1 "kOutput", Custom "kCustom" -1 "kCustom",
    }

    /// The calling convention of a custom call.
    ApiVersion "api_version" {
        Original "API_VERSION_ORIGINAL" 1 "",
        Unspecified "API_VERSION_UNSPECIFIED" 0 "",
        StatusReturning "API_VERSION_STATUS_RETURNING" 2 "",
        StatusReturningUnified "API_VERSION_STATUS_RETURNING_UNIFIED" 3 "",
        TypedFfi "API_VERSION_TYPED_FFI" 4 "",
    }

    /// When a scheduler should run a custom call.
    CustomCallSchedule "custom_call_schedule" {
        None "SCHEDULE_NONE" 0 "NONE", Latest "SCHEDULE_LATEST" 1 "LATEST", Earliest "SCHEDULE_EARLIEST" 2 "EARLIEST",
    }

    /// The padding of a custom call that stands for a dynamic convolution.
    PaddingType "" { Invalid "PADDING_INVALID" 0 "", Valid "PADDING_VALID" 1 "", Same "PADDING_SAME" 2 "", }

    /// The part that a convolution plays in training.
    ConvolutionKind "" { Unset "unset" 0 "", Forward "fprop" 1 "", InputGradient "dgrad" 2 "", KernelGradient "wgrad" 3 "", }

    /// How a shuffle moves elements.
    ShuffleMode "" { Rotate "rotate" 1 "", }

    /// A boolean that may be left open.
    TriState "" { Unspecified "" 0 "", True "true" 1 "", False "false" 2 "", }
}
