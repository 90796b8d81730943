//! The Rust functions that generated code calls for arguments too rare or too costly to cover inline.

use super::LibraryFunction;

macro_rules! library {
    ($($(#[$doc:meta])* $name:ident($ty:ty) = $function:expr;)*) => {$(
        $(#[$doc])*
        pub(super) static $name: LibraryFunction = {
            unsafe extern "C" fn apply(x: *const u8, y: *const u8, result: *mut u8, count: usize) {
                let function: fn($ty, $ty) -> $ty = $function;
                let (x, y, result) = (x.cast::<$ty>(), y.cast::<$ty>(), result.cast::<$ty>());
                for lane in 0..count {
                    // SAFETY: the caller passes `count` values behind each pointer.
                    unsafe {
                        let value = function(x.add(lane).read_unaligned(), y.add(lane).read_unaligned());
                        result.add(lane).write_unaligned(value);
                    }
                }
            }
            LibraryFunction { name: concat!("hlo_bridge_", stringify!($name)), apply }
        };
    )*};
}

library! {
    REMAINDER_F32(f32) = |x, y| x % y;
    REMAINDER_F64(f64) = |x, y| x % y;
    SIN_F32(f32) = |x, _| x.sin();
    SIN_F64(f64) = |x, _| x.sin();
    COS_F32(f32) = |x, _| x.cos();
    COS_F64(f64) = |x, _| x.cos();
    TAN_F32(f32) = |x, _| x.tan();
    TAN_F64(f64) = |x, _| x.tan();
    POWER_F64(f64) = f64::powf;
    /// The power modulo 2^64.
    INTEGER_POWER(u64) = |base, exponent| {
        let step = |power: u64, bit| power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 });
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, step)
    };
}
