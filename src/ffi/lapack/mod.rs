//! The `lapack_*_ffi` targets that JAX emits for the CPU, with LAPACK's conventions, on faer.
//!
//! `handlers` checks each call and walks its batch. The other modules work on one column-major matrix.

mod handlers;
mod householder;
mod number;
mod sizes;
mod solve;
mod spectral;

use super::Registry;
use faer::{c32, c64};

pub(super) fn register(registry: &mut Registry) {
    handlers::register::<f32>(registry, 's');
    handlers::register::<f64>(registry, 'd');
    handlers::register::<c32>(registry, 'c');
    handlers::register::<c64>(registry, 'z');
}
