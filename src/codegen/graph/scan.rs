//! Running sums and the like, which arrive as windows that would take quadratic time.

use super::reduction::is_commutative;
use super::{Combiner, Graph, Kind, NodeId};
use crate::ir::Dims;
use crate::ir::op::WindowDimension;

/// Up to this length, a scan by a user's function stays a set of windows, which fill the lanes where it could not.
const SHORT: i64 = 16;
/// A longer one goes in blocks of this length, which keeps it accurate and gives lanes and threads something to share.
const BLOCK: i64 = 32;

impl Graph {
    /// Recognizes a window that covers all before, or all after, each element along one dimension.
    pub(super) fn scan(
        &mut self,
        input: NodeId,
        initial: NodeId,
        window: &[WindowDimension],
        combiner: Combiner,
    ) -> Option<NodeId> {
        let mut wide = window.iter().enumerate().filter(|(_, window)| **window != WindowDimension::default());
        let ((dimension, &window), None) = (wide.next()?, wide.next()) else { return None };
        let (size, reverse) = (self[input].dims[dimension], window.padding_low == 0);
        let (padding_low, padding_high) = if reverse { (0, size - 1) } else { (size - 1, 0) };
        let is_scan = window == WindowDimension { size, padding_low, padding_high, ..Default::default() };
        if !is_scan || self[input].len() == 0 {
            return None;
        }
        let suits = match combiner {
            Combiner::Op(op) => is_commutative(op) && self.is_repeatable(op, initial),
            Combiner::Scope(_) if size <= SHORT => false,
            Combiner::Scope(_) => {
                let twice = self.combine_arrays(combiner, &[initial, initial])?[0];
                self[twice].splat()? == self[initial].splat()?
            }
        };
        if suits { self.scan_along(input, initial, dimension, reverse, combiner) } else { None }
    }

    fn scan_along(
        &mut self,
        input: NodeId,
        initial: NodeId,
        dimension: usize,
        reverse: bool,
        combiner: Combiner,
    ) -> Option<NodeId> {
        let size = self[input].dims[dimension];
        if size <= 2 * BLOCK || matches!(combiner, Combiner::Op(_)) {
            let kind = Kind::Scan { dimension, reverse, combiner };
            return Some(self.add_with_results(kind, &[input, initial], &self.shapes(&[input]))[0]);
        }
        let padded = self.pad_along(input, initial, dimension, 0, (-size).rem_euclid(BLOCK));
        let blocks = self.restride(padded, dimension, 0, &[(self[padded].dims[dimension] / BLOCK, BLOCK), (BLOCK, 1)]);
        let within = self.scan_along(blocks, initial, dimension + 1, reverse, combiner)?;
        let totals = self.pick(within, dimension + 1, if reverse { 0 } else { BLOCK - 1 });
        let totals = self.scan_along(totals, initial, dimension, reverse, combiner)?;

        // Each block takes in the total of those that the scan has passed.
        let shift = if reverse { -1 } else { 1 };
        let passed = self.pad_along(totals, initial, dimension, shift, -shift);
        let dims = self.dims(within);
        let places: Dims = (0..dims.len() as i64).filter(|&place| place != dimension as i64 + 1).collect();
        let passed = self.broadcast(passed, &dims, &places);
        let whole = self.combine_arrays(combiner, &if reverse { [within, passed] } else { [passed, within] })?[0];
        let whole = self.reshape(whole, &self.dims(padded));
        Some(self.restride(whole, dimension, 0, &[(size, 1)]))
    }
}
