//! Compares arrays with what was expected.

use crate::ir::{ArrayShape, ElementType};
use std::fmt;

/// How far a finite float may be from the expected one: within either bound. Anything else must be equal, and a NaN
/// equals a NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    /// The bound is `absolute + relative * |expected|`.
    pub absolute: f64,
    /// See `absolute`.
    pub relative: f64,
    /// The bound in steps between neighbouring values.
    pub ulps: u64,
}

/// The element that is furthest from the expected one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// How many elements are out of tolerance.
    pub count: usize,
    /// Where the worst of them is.
    pub index: Vec<usize>,
    /// Its value.
    pub found: String,
    /// The value that it should have.
    pub expected: String,
}

/// Compares the row-major bytes of two arrays of `shape`. `None` if they agree.
pub fn worst_difference(shape: &ArrayShape, found: &[u8], expected: &[u8], tolerance: Tolerance) -> Option<Difference> {
    if found == expected {
        return None;
    }
    let (element, part) = (shape.element, shape.element.real());
    let (mut count, mut worst) = (0, None::<(f64, usize, &[u8], &[u8])>);
    for (place, (found, expected)) in found.chunks(element.bytes()).zip(expected.chunks(element.bytes())).enumerate() {
        let parts = found.chunks(part.bytes()).zip(expected.chunks(part.bytes()));
        let excesses = parts.filter_map(|(found, expected)| excess(part, found, expected, tolerance));
        if let Some(excess) = excesses.reduce(f64::max) {
            count += 1;
            worst = worst.filter(|&(most, ..)| most >= excess).or(Some((excess, place, found, expected)));
        }
    }
    let (_, mut place, found, expected) = worst?;
    let mut index = vec![0; shape.rank()];
    for (coordinate, &size) in index.iter_mut().zip(&shape.dims).rev() {
        (place, *coordinate) = (place / size as usize, place % size as usize);
    }
    let text = |bytes| {
        let mut text = String::new();
        element.write_text(bytes, &mut text);
        text
    };
    Some(Difference { count, index, found: text(found), expected: text(expected) })
}

/// By how much a real element misses the tolerance, if it does.
fn excess(element: ElementType, found: &[u8], expected: &[u8], tolerance: Tolerance) -> Option<f64> {
    let (left, right) = (element.read(found), element.read(expected));
    let (x, y) = (left.to_f64(), right.to_f64());
    if left == right || x.is_nan() && y.is_nan() {
        return None;
    }
    let Some(format) = element.float_format() else { return Some((x - y).abs()) };
    if !x.is_finite() || !y.is_finite() {
        return Some(f64::INFINITY);
    }
    let rank = |value: f64| i128::from(format.encode(value.abs())) * if value < 0.0 { -1 } else { 1 };
    let excess = (x - y).abs() - (tolerance.absolute + tolerance.relative * y.abs());
    (excess > 0.0 && rank(x).abs_diff(rank(y)) > tolerance.ulps.into()).then_some(excess)
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, index, found, expected } = self;
        write!(f, "{count} element(s) differ; the worst, at {index:?}, is {found} where {expected} was expected")
    }
}

impl std::error::Error for Difference {}
