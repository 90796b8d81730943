//! The Rust types of arrays' elements.

use crate::ir::ElementType;
use bytemuck::{CheckedBitPattern, NoUninit};
use num_complex::Complex;

/// A Rust type that is laid out as the elements of an array are.
pub trait Element: NoUninit + CheckedBitPattern + Default + Send + Sync + sealed::Sealed {
    /// The element type that it stands for.
    const TYPE: ElementType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($rust:ty => $element:ident),*) => {$(
        impl sealed::Sealed for $rust {}
        impl Element for $rust {
            const TYPE: ElementType = ElementType::$element;
        }
    )*};
}

elements! {
    bool => Pred, i8 => S8, i16 => S16, i32 => S32, i64 => S64, u8 => U8, u16 => U16, u32 => U32, u64 => U64,
    F16 => F16, BF16 => BF16, f32 => F32, f64 => F64, Complex<f32> => C64, Complex<f64> => C128
}

macro_rules! half_floats {
    ($($name:ident),*) => {$(
        #[doc = concat!("The bits of an element of type [`ElementType::", stringify!($name), "`].")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub u16);

        impl $name {
            const FORMAT: crate::ir::FloatFormat = ElementType::$name.float_format().unwrap();

            /// The nearest value.
            pub fn from_f64(value: f64) -> Self {
                Self(Self::FORMAT.encode(value) as u16)
            }

            /// The same value.
            pub fn to_f64(self) -> f64 {
                Self::FORMAT.decode(self.0.into())
            }
        }

        // SAFETY: it is a `u16` and nothing more.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: likewise.
        unsafe impl bytemuck::Pod for $name {}
    )*};
}

half_floats!(F16, BF16);
