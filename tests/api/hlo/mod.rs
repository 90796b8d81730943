//! The HLO library, which needs no LLVM.

mod constants;
mod graph;
mod limits;
mod mutation;
mod proto;
mod round_trip;
mod text;

use hlo_bridge::hlo::{self, Module};
use hlo_bridge::ir::{ArrayLiteral, ArrayShape, Literal};

/// Modules that have nearly every piece of syntax between them.
const SAMPLES: [&str; 6] = [
    include_str!("../../lit/hlo/asynchronous.hlo"),
    include_str!("../../lit/hlo/devices.hlo"),
    include_str!("../../lit/hlo/early-spellings.hlo"),
    include_str!("../../lit/hlo/module.hlo"),
    include_str!("../../lit/hlo/ops.hlo"),
    include_str!("../../lit/hlo/shapes-and-literals.hlo"),
];

#[track_caller]
fn parse(text: &str) -> Module {
    hlo::parse(text).unwrap()
}

fn array_literal(shape: ArrayShape, dice: &mut Dice) -> Literal {
    let mask = u8::MAX >> (8 - shape.element.bits().min(8));
    let data = (0..shape.byte_size().unwrap()).map(|_| dice.bits() as u8 & mask).collect();
    Literal::Array(ArrayLiteral::new(shape, data).unwrap())
}

/// A seeded source of choices.
struct Dice(fastrand::Rng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.usize(..limit)
    }

    fn flip(&mut self) -> bool {
        self.0.bool()
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// Fewer than `limit` things.
    fn some<T, C: FromIterator<T>>(&mut self, limit: usize, mut make: impl FnMut(&mut Self) -> T) -> C {
        (0..self.below(limit)).map(|_| make(self)).collect()
    }
}
