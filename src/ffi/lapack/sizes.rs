//! Checks the shapes and options of a call against its routine's signature.

use crate::ffi::{CallSite, HandlerError};
use crate::ir::ArrayShape;
use faer::{MatMut, MatRef};
use std::ops::Range;

/// The sizes that a call gives to the letters of a signature.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    by_letter: [Option<usize>; 26],
    /// How many problems there are to solve.
    count: usize,
}

impl Sizes {
    /// Each array has the same batch dimensions, and then one dimension per letter of its pattern.
    pub fn unify(site: &CallSite<'_>, operands: &[&str], results: &[&str]) -> Result<Self, HandlerError> {
        if (site.operands.len(), site.results.len()) != (operands.len(), results.len()) {
            let (wanted, found) = ((operands.len(), results.len()), (site.operands.len(), site.results.len()));
            return Err(format!(
                "expected {} operands and {} results, found {} and {}",
                wanted.0, wanted.1, found.0, found.1
            )
            .into());
        }
        let batch = &site.operands[0].dims[..site.operands[0].rank().saturating_sub(operands[0].len())];
        // However many there are, problems with empty results need no work.
        let has_work = site.results.iter().any(|shape| !shape.dims.contains(&0));
        let count = batch.iter().fold(usize::from(has_work), |count, &size| count.saturating_mul(size as usize));
        let mut sizes = Self { by_letter: [None; 26], count };
        for (role, shapes, patterns) in [("operand", site.operands, operands), ("result", site.results, results)] {
            for (index, (shape, pattern)) in shapes.iter().zip(patterns).enumerate() {
                if shape.dims.iter().any(|&size| size > i32::MAX.into()) {
                    return Err(format!("{role} {index} is {shape}, but LAPACK's sizes have 32 bits").into());
                }
                if !sizes.fit(shape, batch, pattern) {
                    return Err(
                        format!("{role} {index} is {shape}, expected [{}]", sizes.describe(batch, pattern)).into()
                    );
                }
            }
        }
        Ok(sizes)
    }

    fn fit(&mut self, shape: &ArrayShape, batch: &[i64], pattern: &str) -> bool {
        shape.dims.strip_prefix(batch).is_some_and(|own| {
            let mut pairs = own.iter().map(|&size| size as usize).zip(pattern.bytes());
            own.len() == pattern.len()
                && pairs.all(|(size, letter)| *self.by_letter[slot(letter)].get_or_insert(size) == size)
        })
    }

    fn describe(&self, batch: &[i64], pattern: &str) -> String {
        let own =
            pattern.bytes().map(|letter| self.by_letter[slot(letter)].map_or("?".into(), |size| size.to_string()));
        batch.iter().map(i64::to_string).chain(own).collect::<Vec<_>>().join(",")
    }

    /// The size of each letter.
    pub fn get<const N: usize>(&self, letters: &[u8; N]) -> [usize; N] {
        letters.map(|letter| self.by_letter[slot(letter)].unwrap_or(0))
    }

    /// The index of each problem in the batch.
    pub fn problems(&self) -> Range<usize> {
        0..self.count
    }

    /// The elements of one problem, in an array with the pattern `letters`.
    pub fn span<const N: usize>(&self, letters: &[u8; N], problem: usize) -> Range<usize> {
        let len: usize = self.get(letters).iter().product();
        problem * len..(problem + 1) * len
    }

    pub fn matrix<'a, T>(&self, stack: &'a [T], letters: &[u8; 2], problem: usize) -> MatRef<'a, T> {
        let [rows, columns] = self.get(letters);
        MatRef::from_column_major_slice(&stack[self.span(letters, problem)], rows, columns)
    }

    pub fn matrix_mut<'a, T>(&self, stack: &'a mut [T], letters: &[u8; 2], problem: usize) -> MatMut<'a, T> {
        let [rows, columns] = self.get(letters);
        MatMut::from_column_major_slice_mut(&mut stack[self.span(letters, problem)], rows, columns)
    }

    /// Checks that `letter` is the smaller of a matrix's two sizes, or with `at_most`, no larger.
    pub fn check_rank(&self, letter: u8, matrix: &[u8; 2], at_most: bool) -> Result<(), HandlerError> {
        let [found, rows, columns] = self.get(&[letter, matrix[0], matrix[1]]);
        match rows.min(columns) {
            rank if found == rank || (at_most && found < rank) => Ok(()),
            rank => {
                Err(format!("a {rows}x{columns} matrix has {rank} pivots, reflectors or values, not {found}").into())
            }
        }
    }
}

fn slot(letter: u8) -> usize {
    usize::from(letter - b'a')
}

/// An attribute that holds one of LAPACK's option letters.
pub(super) fn option(site: &CallSite<'_>, name: &str, choices: &str) -> Result<char, HandlerError> {
    match char::from(site.attribute::<u8>(name)?) {
        letter if choices.contains(letter) => Ok(letter),
        letter => Err(format!("the attribute `{name}` is {letter:?}, expected a letter of {choices:?}").into()),
    }
}
