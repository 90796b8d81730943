//! Emits indices, loads and stores. None touches an element outside its array, not even in a lane that is unused.

use super::builder::{Kind, Value};
use super::values::{Bases, Copies, Values};
use crate::codegen::kernel::{Access, Affine, Store, Term};
use crate::codegen::target;
use crate::scalar::{Primitive, Type};
use smallvec::SmallVec;

type Terms = SmallVec<[(Term, i64); 4]>;

/// The address of a source plus some terms of an index, which several accesses may start from.
pub(super) struct Pointer<'c, 'a> {
    source: u32,
    terms: Terms,
    value: Value<'c, 'a>,
}

impl<'c, 'a> Values<'c, 'a, '_> {
    /// How far an index moves from lane to lane, and the number of lanes. `None` if it does not move evenly.
    fn lane_stride(&self, index: &Affine) -> Option<(i64, i64)> {
        let moving = self.lanes.map(|(along, lanes)| (index.stride(along), lanes)).filter(|&(stride, _)| stride != 0);
        index.values().all(|value| self.lanes_of(value) == 1).then_some(moving.unwrap_or((0, 1)))
    }

    fn constant_of(&self, index: &Affine, copy: usize) -> i64 {
        index.constant.wrapping_add(self.copies.map_or(0, |(along, _)| index.stride(along).wrapping_mul(copy as i64)))
    }

    /// The sum of some terms, in the first lane if they are counters. `None` is zero.
    fn sum(
        &self,
        terms: impl Iterator<Item = (Term, i64)>,
        ty: Type,
        copy: usize,
        lanes: i64,
    ) -> Option<Value<'c, 'a>> {
        let builder = self.builder;
        let products = terms.filter_map(|(term, by)| {
            let value = match term {
                Term::Counter(counter) => self.counters[counter.0 as usize]?,
                Term::Value(value) => self.get(value, copy, lanes),
            };
            let value = builder.primitive(Primitive::Resize, ty, &[value]);
            Some(if by == 1 {
                value
            } else {
                builder.like("llvm.mul", &[value, builder.constant(ty, by as u64, lanes)])
            })
        });
        products.reduce(|sum, product| builder.like("llvm.add", &[sum, product]))
    }

    pub(super) fn index(&self, index: &Affine, ty: Type, copy: usize) -> Value<'c, 'a> {
        let (builder, lanes) = (self.builder, self.lanes.map_or(1, |(_, lanes)| lanes));
        let (vectors, scalars): (Vec<_>, Vec<_>) =
            index.terms.iter().partition(|(term, _)| matches!(term, Term::Value(value) if self.lanes_of(*value) > 1));
        let stride = self.lanes.map_or(0, |(along, _)| index.stride(along));
        let parts = [
            self.sum(scalars.into_iter(), ty, copy, 1),
            (stride != 0).then(|| builder.ramp(ty, stride, lanes)),
            self.sum(vectors.into_iter(), ty, copy, lanes),
        ];
        parts.into_iter().flatten().fold(builder.constant(ty, self.constant_of(index, copy) as u64, 1), |sum, part| {
            let lanes = sum.lanes.max(part.lanes);
            builder.like("llvm.add", &[builder.splat(part, lanes), builder.splat(sum, lanes)])
        })
    }

    fn base(&self, source: u32) -> Value<'c, 'a> {
        match &self.bases {
            Bases::Fixed(pointers) => pointers[source as usize],
            Bases::Slots(table, slots) => {
                let (slot, changes) = slots[source as usize];
                let slot = self.builder.advance_by(*table, Kind::Pointer, slot);
                if changes { self.builder.load(slot, Kind::Pointer, 1) } else { self.builder.load_fixed_pointer(slot) }
            }
        }
    }

    /// The address of an access in the first lane.
    fn pointer(&mut self, access: &Access, kind: Kind, copy: usize) -> Value<'c, 'a> {
        let pointer = self.partial_pointer(access.source, &access.index.terms, kind, copy);
        self.builder.advance_by(pointer, kind, self.constant_of(&access.index, copy))
    }

    /// Computes here the part of an address that the loops in `open` decide, for the loops further in to start from.
    pub fn hoist_pointer(&mut self, access: &Access, ty: Type, open: u64) {
        let is_known = |term: Term| match term {
            Term::Counter(counter) => open & counter.bit() != 0,
            Term::Value(value) => self.is_emitted(value) && self.lanes_of(value) == 1 && !self.is_copied(value),
        };
        let terms: Terms = access.index.terms.iter().copied().filter(|&(term, _)| is_known(term)).collect();
        self.partial_pointer(access.source, &terms, ty.into(), 0);
    }

    /// A source's address plus some terms, starting from the known pointer that has most of them.
    fn partial_pointer(&mut self, source: u32, terms: &[(Term, i64)], kind: Kind, copy: usize) -> Value<'c, 'a> {
        let usable = self
            .pointers
            .iter()
            .rev()
            .take(256)
            .filter(|known| known.source == source && known.terms.iter().all(|term| terms.contains(term)));
        let known = usable.max_by_key(|known| known.terms.len());
        let missing = terms.iter().copied().filter(|term| known.is_none_or(|known| !known.terms.contains(term)));
        let start = known.map_or_else(|| self.base(source), |known| known.value);
        let Some(offset) = self.sum(missing, Type::I64, copy, 1) else { return start };
        let value = self.builder.advance(start, kind, offset);
        let is_copied = terms.iter().any(|&(term, _)| matches!(term, Term::Value(value) if self.is_copied(value)));
        if matches!(self.bases, Bases::Fixed(_)) && !is_copied {
            self.pointers.push(Pointer { source, terms: terms.into(), value });
        }
        value
    }

    /// Asks for the cache lines that a vector access will need this many elements further on.
    pub fn prefetch(&mut self, access: &Access, ty: Type, copy: usize, ahead: i64) {
        let Some((0 | 1, lanes)) = self.lane_stride(&access.index) else { return };
        let (pointer, per_line) = (self.pointer(access, ty.into(), copy), 512 / ty.bits() as usize);
        for offset in (0..lanes).step_by(per_line) {
            self.builder.prefetch(self.builder.advance_by(pointer, ty.into(), ahead.wrapping_add(offset)));
        }
    }

    pub(super) fn load(&mut self, access: &Access, ty: Type, copy: usize) -> Value<'c, 'a> {
        let (builder, kind) = (self.builder, Kind::from(ty));
        let guard = access.guard.map(|guard| self.get(guard, copy, 1));
        let (stride, lanes) = match (self.lane_stride(&access.index), guard) {
            (Some(even), None) => even,
            (Some((stride, lanes)), Some(guard))
                if guard.lanes == 1 && stride >= 0 && stride.saturating_mul(lanes - 1) < access.len =>
            {
                (stride, lanes)
            }
            (Some((1, _)), Some(guard)) if guard.lanes > 1 && ty.bits() >= target::masked_load_bits() => {
                return builder.load_where(self.pointer(access, kind, copy), kind, guard);
            }
            _ => {
                let mut index = self.index(&access.index, Type::I64, copy);
                index = guard.map_or(index, |guard| builder.select(guard, index, builder.index(0)));
                let pointers = builder.advance(self.base(access.source), kind, index);
                return match index.lanes {
                    1 => builder.load(pointers, kind, 1),
                    lanes => builder.load_where(pointers, kind, builder.constant(Type::Bool, 1, lanes)),
                };
            }
        };
        let pointer = self.pointer(access, kind, copy);
        let pointer = guard.map_or(pointer, |guard| builder.select(guard, pointer, self.base(access.source)));
        match stride {
            0 | 1 => builder.load(pointer, kind, lanes),
            -1 => self.reversed(builder.load(builder.advance_by(pointer, kind, 1 - lanes), kind, lanes)),
            2..=4 => {
                // Two overlapping loads cover the span exactly.
                let span = (lanes - 1) * stride + 1;
                let half = 1 << (span - 1).ilog2();
                let [low, high] =
                    [0, span - half].map(|start| builder.load(builder.advance_by(pointer, kind, start), kind, half));
                builder.shuffle(
                    low,
                    high,
                    (0..lanes).map(|lane| lane * stride).map(|at| if at < half { at } else { at + 2 * half - span }),
                )
            }
            _ => (0..lanes).fold(builder.poison(kind, lanes), |vector, lane| {
                builder.insert(
                    vector,
                    lane,
                    builder.load(builder.advance_by(pointer, kind, lane.wrapping_mul(stride)), kind, 1),
                )
            }),
        }
    }

    /// Whether a load runs along the copies and not along the lanes, in squares.
    pub(super) fn is_transposed(&self, access: &Access) -> bool {
        let Some(((across, lanes), (along, copies))) = self.lanes.zip(self.copies) else { return false };
        let is_even = access.guard.is_none()
            && access.index.values().all(|value| self.lanes_of(value) == 1 && !self.is_copied(value));
        is_even
            && copies % lanes == 0
            && access.index.stride(along) == 1
            && !(0..=1).contains(&access.index.stride(across))
    }

    /// Loads a square by rows and transposes it, which gives as many copies as there are lanes.
    pub(super) fn load_transposed(&mut self, access: &Access, ty: Type, first_copy: usize) -> Copies<'c, 'a> {
        let (builder, kind, (stride, lanes)) =
            (self.builder, Kind::from(ty), self.lane_stride(&access.index).unwrap_or_default());
        let pointer = self.pointer(access, kind, first_copy);
        let mut rows: Copies = (0..lanes)
            .map(|lane| builder.load(builder.advance_by(pointer, kind, lane * stride), kind, lanes))
            .collect();
        // Interleaving is one instruction only within 128 bits, so it transposes the blocks of that width.
        let side = lanes.min(128 / i64::from(ty.bits()));
        for _ in 0..side.ilog2() {
            let interleave = |row: i64| {
                let (upper, half) = (row - row % side + row % side / 2, row % 2 * side / 2);
                let chosen = (0..lanes).map(|lane| lane - lane % side + half + lane % side / 2 + lane % 2 * lanes);
                builder.shuffle(rows[upper as usize], rows[(upper + side / 2) as usize], chosen)
            };
            rows = (0..lanes).map(interleave).collect();
        }
        // Each further round swaps the off-diagonal blocks of one size.
        for size in (side.ilog2()..lanes.ilog2()).map(|power| 1 << power) {
            for upper in (0..lanes as usize).filter(|&row| row as i64 & size == 0) {
                let (a, b) = (rows[upper], rows[upper + size as usize]);
                let blocks = |from: i64| {
                    (0..lanes).map(move |lane| from + if lane & size == 0 { lane } else { lanes + lane - size })
                };
                (rows[upper], rows[upper + size as usize]) =
                    (builder.shuffle(a, b, blocks(0)), builder.shuffle(a, b, blocks(size)));
            }
        }
        rows
    }

    fn reversed(&self, vector: Value<'c, 'a>) -> Value<'c, 'a> {
        self.builder.shuffle(vector, vector, (0..vector.lanes).rev())
    }

    /// Emits stores. Lanes that are not `fresh` keep what memory holds.
    pub fn store_all(&mut self, stores: &[Store], fresh: Option<Value<'c, 'a>>) {
        self.force(stores.iter().flat_map(Store::operands));
        for (copy, store) in (0..self.copy_count()).flat_map(|copy| stores.iter().map(move |store| (copy, store))) {
            match store.access.guard.map(|guard| self.get(guard, copy, 1)) {
                None => self.store(store, copy, fresh),
                Some(guard) => drop(self.builder.when(guard, false, &[], || {
                    self.scoped(|values| values.store(store, copy, fresh));
                    Vec::new()
                })),
            }
        }
    }

    fn store(&mut self, store: &Store, copy: usize, fresh: Option<Value<'c, 'a>>) {
        let (builder, ty) = (self.builder, self.code.ty(store.parts[0]));
        let (stride, lanes) = self.lane_stride(&store.access.index).expect("the schedule keeps stores even");
        let mut parts: Vec<Value> = store.parts.iter().map(|&part| self.get(part, copy, lanes)).collect();
        for (offset, part, fresh) in (0..).zip(&mut parts).filter_map(|(offset, part)| Some((offset, part, fresh?))) {
            let old = Access { index: store.access.index.clone().offset(offset), guard: None, ..store.access.clone() };
            *part = builder.select(fresh, *part, self.load(&old, ty, copy));
        }
        let (kind, pointer) = (Kind::from(ty), self.pointer(&store.access, ty.into(), copy));
        match (&parts[..], stride) {
            (&[part], 1) => builder.store(pointer, part),
            (&[part], -1) => builder.store(builder.advance_by(pointer, kind, 1 - lanes), self.reversed(part)),
            (&[real, imaginary], 2) => builder
                .store(pointer, builder.shuffle(real, imaginary, (0..lanes).flat_map(|lane| [lane, lanes + lane]))),
            _ => {
                for (lane, (offset, &part)) in
                    (0..lanes).flat_map(|lane| (0..).zip(&parts).map(move |part| (lane, part)))
                {
                    builder
                        .store(builder.advance_by(pointer, kind, lane * stride + offset), builder.extract(part, lane));
                }
            }
        }
    }
}
