//! `cpu_lgamma_ffi` and `cpu_digamma_ffi`, which JAX emits for the CPU. Every float type is computed in f64.

use super::{MemrefView, MemrefViewMut, Registry};
use std::f64::consts::PI;

pub(super) fn register(registry: &mut Registry) {
    for (target, function) in [("cpu_lgamma_ffi", libm::lgamma as fn(f64) -> f64), ("cpu_digamma_ffi", digamma)] {
        registry.register_with(target, move |site| {
            let format = match (site.operands, site.results) {
                ([x], [y]) if (x.element, &x.dims) == (y.element, &y.dims) => x.element.float_format(),
                _ => None,
            };
            let format = format.ok_or("expected one array of real floats, and a result of the same type and shape")?;
            Ok(move |x: MemrefView, y: MemrefViewMut| {
                let width = x.dtype.bytes();
                for (input, output) in x.data.chunks(width).zip(y.data.chunks_mut(width)) {
                    let bits = format.encode(function(x.dtype.read(input).to_f64()));
                    output.copy_from_slice(&bits.to_le_bytes()[..width]);
                }
                Ok(())
            })
        });
    }
}

fn digamma(x: f64) -> f64 {
    /// The Bernoulli numbers B₂ₖ over 2k.
    const SERIES: [f64; 7] = [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760., 1. / 12.];
    if x < 0.0 {
        let fraction = x - x.round();
        return if fraction == 0.0 { f64::NAN } else { digamma(1.0 - x) - PI / (PI * fraction).tan() };
    }
    // The series is exact to f64 from 10 up, and ψ(x) = ψ(x + 1) - 1 / x leads there.
    let steps = (10.0 - x).ceil() as u32;
    let skipped: f64 = (1..steps).rev().map(|step| (x + f64::from(step)).recip()).sum();
    let shifted = x + f64::from(steps);
    let tail = SERIES.iter().rfold(0.0, |sum, term| (sum + term) / (shifted * shifted));
    shifted.ln() - 0.5 / shifted - tail - skipped - if steps > 0 { x.recip() } else { 0.0 }
}
