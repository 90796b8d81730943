//! Dot products, by the library or as reductions of our own.

use super::bytes::word_product;
use super::movement::{Step, reshape_strides};
use super::reduction::Blocking;
use super::{Combiner, Graph, Kind, NodeId, ScopeId, Target, product, row_major_strides};
use crate::ir::op::{BinaryOp, DotDims};
use crate::ir::{Dims, ElementType, Op};
use crate::runtime::{Gemm, Matrices};

/// The sizes of a product's batch, row, column and summed dimensions.
struct Sizes {
    batch: Dims,
    rows: Dims,
    columns: Dims,
    depth: Dims,
}

enum Route {
    Library,
    Tiles,
    /// A plain sum of products, for vectors and tiny matrices.
    Reduction,
}

impl Graph {
    /// `transposed` is the permutation that the result's only user applies, if any: the library can write it that way.
    pub(super) fn dot(
        &mut self,
        operands: [NodeId; 2],
        dims: &DotDims,
        element: ElementType,
        transposed: Option<&[i64]>,
    ) -> NodeId {
        let (wide, bytes) = (self.product_type(operands, element), self.byte_factors(operands, element));
        let [lhs, rhs] = bytes.unwrap_or_else(|| operands.map(|operand| self.convert_in_place(operand, wide)));
        let (lhs, rows) = self.batch_free_summed(lhs, &dims.lhs_batch, &dims.lhs_contracting);
        let (rhs, columns) = self.batch_free_summed(rhs, &dims.rhs_batch, &dims.rhs_contracting);
        let (batch, rest) = self[lhs].dims.split_at(dims.lhs_batch.len());
        let sizes = Sizes { batch: batch.into(), depth: rest[rows.len()..].into(), rows, columns };
        let route = self.route(lhs, rhs, &sizes, transposed.is_some());
        if bytes.is_some() && matches!(route, Route::Tiles) && product(&sizes.rows) >= 8 {
            let result = self.byte_product(lhs, rhs, sizes);
            return self.convert_in_place(result, element);
        }
        // Only bytes have yet to be widened.
        let [lhs, rhs] = [lhs, rhs].map(|operand| self.convert_in_place(operand, wide));
        let result = match route {
            Route::Library => self.library_product(lhs, rhs, &sizes, transposed),
            Route::Tiles => self.tiled_product(BinaryOp::Multiply.into(), lhs, rhs, &sizes),
            Route::Reduction => self.reduced_product(lhs, rhs, &sizes),
        };
        self.convert_in_place(result, element)
    }

    /// Our tiles fuse with their neighbours and pack a loop's weights once. The library costs no compile time, takes any
    /// strides, and blocks both factors for the cache.
    fn route(&self, lhs: NodeId, rhs: NodeId, sizes: &Sizes, is_transposed: bool) -> Route {
        let [m, n, k] = [&sizes.rows, &sizes.columns, &sizes.depth].map(|dims| product(dims));
        if !self.target.optimize || self[lhs].len() == 0 || m.min(n) < 2 || k < 4 || product(&[m, n, k]) < 4096 {
            return Route::Reduction;
        }
        let (element, left, matrices) = (self[lhs].element, self.strided(lhs), product(&sizes.batch));
        let is_alone = [left.base, self.strided(rhs).base].iter().all(|&factor| self.is_given(factor));
        let are_large = self[lhs].bytes() / matrices > 16 * Target::CACHE_BYTES
            && self[rhs].bytes() / matrices > Target::CACHE_BYTES;
        let lanes = self.lanes(element);
        let fills_tiles = (-n).rem_euclid(lanes) * 8 <= n && !element.is_complex();
        let suits_tiles = fills_tiles && left.strides.last() == Some(&1) && !is_transposed && !are_large && !is_alone;
        match () {
            () if Gemm::supports(element) && m.min(n) >= 4 && !suits_tiles => Route::Library,
            () if n >= 8 => Route::Tiles,
            () => Route::Reduction,
        }
    }

    /// Whether a value is a parameter of the program, or just its conversion.
    fn is_given(&self, id: NodeId) -> bool {
        let node = &self[if self[id].kind == Kind::Map(Op::Convert) { self[id].operands[0] } else { id }];
        matches!(node.kind, Kind::Argument(_)) && node.scope == ScopeId::ENTRY
    }

    fn lanes(&self, element: ElementType) -> i64 {
        self.target.vector_bytes / element.bytes() as i64
    }

    /// The type in which to multiply and accumulate.
    pub(super) fn product_type(&self, operands: [NodeId; 2], result: ElementType) -> ElementType {
        let floats =
            operands.iter().map(|&operand| self[operand].element).filter(|ty| ty.is_float() && result.is_float());
        let widest = floats.fold(result, |widest, ty| if ty.bits() > widest.bits() { ty } else { widest });
        if widest.is_float() && widest.bits() < 32 { ElementType::F32 } else { widest }
    }

    /// Converts beneath a transpose or a broadcast, where the elements are fewer or in order.
    pub(super) fn convert_in_place(&mut self, operand: NodeId, element: ElementType) -> NodeId {
        let (strided, dims) = (self.strided(operand), self.dims(operand));
        if self[operand].element == element || self[strided.base].len() > self[operand].len() {
            return self.convert(operand, element);
        }
        let converted = self.convert(strided.base, element);
        let flat = self.reshape(converted, &[self[converted].len()]);
        let axes = dims.into_iter().zip(strided.strides).map(|(size, stride)| (size, Some((0, stride))));
        self.view_from(flat, [strided.offset].into_iter().collect(), axes)
    }

    /// Orders an operand's dimensions as batch, free and summed, and returns the sizes of the free ones too.
    fn batch_free_summed(&mut self, operand: NodeId, batch: &[i64], summed: &[i64]) -> (NodeId, Dims) {
        let free: Dims =
            (0..self[operand].dims.len() as i64).filter(|d| !batch.contains(d) && !summed.contains(d)).collect();
        let sizes = free.iter().map(|&dimension| self[operand].dims[dimension as usize]).collect();
        (self.transpose(operand, &[batch, &free, summed].concat()), sizes)
    }

    fn reduced_product(&mut self, lhs: NodeId, rhs: NodeId, sizes: &Sizes) -> NodeId {
        let [lhs, rhs] = [lhs, rhs].map(|factor| self.with_long_rows(factor));
        let repeat = |dims: &Dims| dims.iter().map(|&size| (size, None)).collect::<Vec<(i64, Step)>>();
        let (mut left, mut right) = (self.axes(lhs), self.axes(rhs));
        let after_rows = sizes.batch.len() + sizes.rows.len();
        left.splice(after_rows..after_rows, repeat(&sizes.columns));
        right.splice(sizes.batch.len()..sizes.batch.len(), repeat(&sizes.rows));
        let (m, n) = (product(&sizes.rows), product(&sizes.columns));
        let matrix = if m > n { lhs } else { rhs };
        let blocking = match self.strided(matrix).strides.last() {
            _ if m.min(n) > 1 || self[matrix].bytes() <= Target::CACHE_BYTES => Blocking::Products,
            Some(1) => Blocking::Rows,
            _ => Blocking::Columns,
        };
        let factors = [self.view(lhs, left), self.view(rhs, right)];
        self.sum_of_products(BinaryOp::Multiply.into(), factors, sizes.depth.len(), blocking)
    }

    /// Transposes, once, a matrix that a loop keeps using and whose rows would leave many lanes idle.
    fn with_long_rows(&mut self, factor: NodeId) -> NodeId {
        let (node, scope) = (&self[factor], self.current_scope());
        let is_reused = self.target.optimize && self[scope].repeats && self[node.scope].depth < self[scope].depth;
        let (row, column, order) = match (&node.dims[..], &self.strided(factor).strides[..]) {
            (&[column, row], [(2..), 1]) => (row, column, [1, 0]),
            (&[row, column], [1, (2..)]) => (row, column, [0, 1]),
            _ => return factor,
        };
        if !is_reused || row >= 4 * self.lanes(node.element) || column < 4 * row {
            return factor;
        }
        let turned = self.transpose(factor, &order);
        let turned = self.copy(turned);
        self.transpose(turned, &order)
    }

    fn byte_product(&mut self, lhs: NodeId, rhs: NodeId, sizes: Sizes) -> NodeId {
        let (batch, rows, depth) = (sizes.batch.len(), sizes.rows.len(), product(&sizes.depth));
        let [left, right] = [(lhs, &sizes.rows), (rhs, &sizes.columns)]
            .map(|(factor, free)| self.reshape(factor, &[&sizes.batch[..], free, &[depth]].concat()));
        let words = [left, right].map(|factor| {
            // Padding copies the bytes, which is quickest in the order that they are in.
            let strides = self.strided(factor).strides;
            let mut order: Dims = (0..strides.len() as i64).collect();
            order.sort_by_key(|&dimension| std::cmp::Reverse(strides[dimension as usize]));
            let (stored, summed) =
                (self.transpose(factor, &order), order.iter().position(|&d| d as usize + 1 == order.len()));
            let words = self.in_words(stored, summed.expect("each dimension has a place"));
            self.transpose_back(words, &order)
        });
        let raised = self.raised(words[0], self[lhs].element);
        let sizes = Sizes { depth: [(depth + 3) / 4].into_iter().collect(), ..sizes };
        let sum = self.tiled_product(word_product(), raised, words[1], &sizes);
        let places: Dims = (0..batch).chain(batch + rows..self[sum].dims.len()).map(|d| d as i64).collect();
        self.lowered(sum, [left, right], &[self[right].dims.len() as i64 - 1], &places)
    }

    /// A product whose right factor is laid out in tiles of columns, which a register tile then meets in order.
    fn tiled_product(&mut self, multiply: Op, lhs: NodeId, rhs: NodeId, sizes: &Sizes) -> NodeId {
        let ([m, n, k], batch) =
            ([&sizes.rows, &sizes.columns, &sizes.depth].map(|dims| product(dims)), sizes.batch.len());
        let lhs = self.reshape(lhs, &[&sizes.batch[..], &[m, k]].concat());
        let rhs = self.reshape(rhs, &[&sizes.batch[..], &[n, k]].concat());
        let rhs = self.transpose(rhs, &(0..batch as i64).chain([batch as i64 + 1, batch as i64]).collect::<Dims>());
        let (rhs, tile) = self.in_tiles(rhs, batch, true);
        let (mut left, mut right, tiles) = (self.axes(lhs), self.axes(rhs), self[rhs].dims[batch]);
        left.splice(batch + 1..batch + 1, [(tiles, None), (tile, None)]);
        right.swap(batch + 1, batch + 2);
        right.insert(batch, (m, None));
        let factors = [self.view(lhs, left), self.view(rhs, right)];
        let sum = self.sum_of_products(multiply, factors, 1, Blocking::Products);
        self.reshape(sum, &[&sizes.batch[..], &sizes.rows, &sizes.columns].concat())
    }

    /// Cuts the last dimension into tiles as wide as a product's registers, and counts them in a new dimension at `place`.
    /// Returns the size of a tile too. Unless the array is `packed` in that order and tiles fill it, it is all one tile.
    pub(super) fn in_tiles(&mut self, array: NodeId, place: usize, packed: bool) -> (NodeId, i64) {
        let (lanes, last) = (self.lanes(self[array].element), self[array].dims.len() - 1);
        let size = self[array].dims[last];
        let tile = Some(Target::PRODUCT_VECTORS * lanes).filter(|tile| packed && size % tile == 0).unwrap_or(size);
        let tiles = size / tile;
        let array = self.restride(array, last, 0, &[(tiles, tile), (tile, 1)]);
        let order: Dims = (0..place).chain([last]).chain(place..last).chain([last + 1]).map(|d| d as i64).collect();
        let array = self.transpose(array, &order);
        (if packed { self.copy(array) } else { array }, tile)
    }

    /// Multiplies two arrays and sums their last `rank` dimensions.
    pub(super) fn sum_of_products(
        &mut self,
        multiply: Op,
        factors: [NodeId; 2],
        rank: usize,
        blocking: Blocking,
    ) -> NodeId {
        let element = self[factors[0]].element;
        let (products, zero) = (self.map(multiply, &factors, element), self.zeros(element, &[]));
        self.reduce_last(&[products], &[zero], rank, Combiner::Op(BinaryOp::Add), blocking)[0]
    }

    fn library_product(&mut self, lhs: NodeId, rhs: NodeId, sizes: &Sizes, transposed: Option<&[i64]>) -> NodeId {
        let [m, n, k] = [&sizes.rows, &sizes.columns, &sizes.depth].map(|dims| product(dims));
        let (lhs, lhs_matrices) = self.matrices(lhs, &sizes.batch, [m, k]);
        let (rhs, mut rhs_matrices) = self.matrices(rhs, &sizes.batch, [n, k]);
        rhs_matrices.strides.reverse();

        let dims: Dims = [&sizes.batch[..], &sizes.rows, &sizes.columns].concat().into();
        let as_stored = |order: &[i64]| {
            let stored: Dims = order.iter().map(|&dimension| dims[dimension as usize]).collect();
            let mut strides = dims.clone();
            for (&dimension, stride) in order.iter().zip(row_major_strides(&stored)) {
                strides[dimension as usize] = stride;
            }
            Some((Dims::from(order), stored, as_matrices(&dims, &strides, 0, &sizes.batch, [m, n])?))
        };
        let in_order = || as_stored(&(0..dims.len() as i64).collect::<Dims>());
        let (order, stored, result) = transposed.and_then(as_stored).or_else(in_order).expect("row-major is a matrix");
        let (element, batch) = (self[lhs].element, sizes.batch.clone());
        let gemm = Gemm { element, batch, m, n, k, operands: [lhs_matrices, rhs_matrices, result] };
        let product = self.add(Kind::Gemm(Box::new(gemm)), &[lhs, rhs], element, stored);
        self.transpose_back(product, &order)
    }

    /// An array in memory that holds an operand as matrices, copied only if it must be.
    fn matrices(&mut self, operand: NodeId, batch: &[i64], size: [i64; 2]) -> (NodeId, Matrices) {
        let found = |graph: &Self, id: NodeId| {
            let strided = graph.strided(id);
            Some((strided.base, as_matrices(&graph[id].dims, &strided.strides, strided.offset, batch, size)?))
        };
        found(self, operand).unwrap_or_else(|| {
            let copy = self.copy(operand);
            found(self, copy).expect("row-major is a matrix")
        })
    }
}

/// The library wants rows or columns that are contiguous, and both running forward.
fn as_matrices(dims: &[i64], strides: &[i64], offset: i64, batch: &[i64], size: [i64; 2]) -> Option<Matrices> {
    let (batch_strides, strides) = strides.split_at(batch.len());
    let &[row, column] = &reshape_strides(&dims[batch.len()..], strides, &size)?[..] else { return None };
    (row.min(column) == 1).then(|| Matrices { offset, batch_strides: batch_strides.into(), strides: [row, column] })
}
