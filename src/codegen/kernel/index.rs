//! Index arithmetic: sums of multiples of loop counters and of values computed at run time.

use crate::scalar::Expr;
use smallvec::SmallVec;

/// A loop of a nest, whose counter runs from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(pub u8);

impl Loop {
    /// The loop as a member of a set of loops.
    pub fn bit(self) -> u64 {
        1 << self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Term {
    Counter(Loop),
    /// A signed integer.
    Value(Expr),
}

/// A constant plus multiples of terms. Under a guard that is false it may be anything, so it wraps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    /// In order, with no zero factor.
    pub terms: SmallVec<[(Term, i64); 4]>,
    pub constant: i64,
}

impl From<i64> for Affine {
    fn from(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl From<Term> for Affine {
    fn from(term: Term) -> Self {
        Self { terms: smallvec::smallvec![(term, 1)], constant: 0 }
    }
}

impl Affine {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`
    pub fn plus(mut self, other: &Self, factor: i64) -> Self {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(term, by) in &other.terms {
            match self.terms.binary_search_by_key(&term, |&(term, _)| term) {
                Ok(place) => self.terms[place].1 = self.terms[place].1.wrapping_add(by.wrapping_mul(factor)),
                Err(place) => self.terms.insert(place, (term, by.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|(_, by)| *by != 0);
        self
    }

    pub fn offset(mut self, by: i64) -> Self {
        self.constant = self.constant.wrapping_add(by);
        self
    }

    /// The row-major position of an index in an array.
    pub fn flatten(index: &[Self], dims: &[i64]) -> Self {
        index.iter().zip(dims).fold(Self::default(), |outer, (index, &size)| index.clone().plus(&outer, size))
    }

    /// How far one step of a loop moves the index, leaving aside the values that it may change.
    pub fn stride(&self, along: Loop) -> i64 {
        self.terms.iter().find(|(term, _)| *term == Term::Counter(along)).map_or(0, |&(_, by)| by)
    }

    pub fn values(&self) -> impl Iterator<Item = Expr> {
        self.terms.iter().filter_map(|&(term, _)| if let Term::Value(value) = term { Some(value) } else { None })
    }

    /// The least and the greatest value, given those of each term.
    pub fn range(&self, of: impl Fn(Term) -> (i64, i64)) -> (i64, i64) {
        self.terms.iter().fold((self.constant, self.constant), |(least, most), &(term, by)| {
            let (low, high) = of(term);
            let (a, b) = (low.saturating_mul(by), high.saturating_mul(by));
            (least.saturating_add(a.min(b)), most.saturating_add(a.max(b)))
        })
    }
}
