//! Emits a loop nest as `void kernel(ptr sources[], i64 first_row, i64 end_row)`.
//!
//! No loop has a tail: a last step that does not fit moves back, and computes some elements again.

use super::builder::{Builder, Kind, Unit, Value};
use super::values::{Bases, Values};
use crate::codegen::kernel::{Accumulator, Code, Comparison, Input, Loop, Nest, Schedule, set};
use crate::codegen::target::Target;
use crate::scalar::{Expr, Primitive, Type};

const PARAMETERS: [Kind; 3] = [Kind::Pointer, Kind::Scalar(Type::I64), Kind::Scalar(Type::I64)];

pub fn emit(unit: &Unit, name: &str, nest: &Nest, schedule: &Schedule) {
    let body = nest.body();
    let folded = nest.code.closure(nest.accumulators().iter().map(|accumulator| accumulator.next), |_| false);
    let kernel = Kernel { nest, schedule, dependencies: nest.dependencies(&body), body, folded };
    unit.function(name, &PARAMETERS, None, |builder, parameters| {
        let stored = nest.stores.iter().map(|store| store.access.source);
        let mut values = Values::new(builder, &nest.code, bases(builder, parameters[0], &nest.code, stored));
        (values.counters, values.lanes, values.copies) =
            (vec![None; nest.extents.len()], schedule.lanes, schedule.copies);
        kernel.rows(&mut values, parameters[1], parameters[2]);
        builder.ret(&[]);
    });
}

/// Emits `i8 less(ptr sources[], i64 i, i64 j)`.
pub fn emit_comparator(unit: &Unit, name: &str, comparison: &Comparison) {
    unit.function(name, &PARAMETERS, Some(Type::I8), |builder, parameters| {
        let mut values =
            Values::new(builder, &comparison.code, bases(builder, parameters[0], &comparison.code, std::iter::empty()));
        comparison.places.iter().zip(&parameters[1..]).for_each(|(&place, &value)| values.bind(place, &[value]));
        builder.ret(&[builder.primitive(Primitive::ZeroExtend, Type::I8, &values.scalars(&[comparison.is_less]))]);
    });
}

fn bases<'c, 'a>(
    builder: &Builder<'c, 'a>,
    table: Value<'c, 'a>,
    code: &Code,
    stored: impl Iterator<Item = u32>,
) -> Bases<'c, 'a> {
    let loaded =
        code.inputs.iter().filter_map(|input| if let Input::Load(access) = input { Some(access.source) } else { None });
    let count = loaded.chain(stored).max().map_or(0, |last| i64::from(last) + 1);
    Bases::Fixed(
        (0..count)
            .map(|source| builder.load(builder.advance_by(table, Kind::Pointer, source), Kind::Pointer, 1))
            .collect(),
    )
}

struct Kernel<'n> {
    nest: &'n Nest,
    schedule: &'n Schedule,
    body: Vec<Expr>,
    /// The part of the body that the reduction needs.
    folded: Vec<Expr>,
    dependencies: Vec<u64>,
}

/// Where in the nest we are.
#[derive(Clone, Copy, Default)]
struct Level<'c, 'a> {
    /// The set of loops around us.
    open: u64,
    /// The lanes that the step before did not cover, if it may have covered some.
    fresh: Option<Value<'c, 'a>>,
}

/// The value of each accumulator in each copy.
type Carried<'c, 'a> = Vec<Value<'c, 'a>>;

impl Kernel<'_> {
    /// Emits those of `exprs` that no loop further in changes.
    fn hoist(&self, values: &mut Values, exprs: &[Expr], level: Level) {
        values.force(exprs.iter().copied().filter(|expr| self.dependencies[expr.index()] & !level.open == 0));
        let pending: Vec<Expr> = exprs.iter().copied().filter(|&expr| !values.is_emitted(expr)).collect();
        let loads = pending.into_iter().filter_map(|expr| Some((self.nest.load(expr)?, expr)));
        let stores = self.nest.stores.iter().map(|store| (&store.access, store.parts[0]));
        let has_stores_inside = self.nest.is_scan() || set(&self.schedule.loops) & !level.open != 0;
        for (access, like) in loads.chain(stores.filter(|_| has_stores_inside)) {
            values.hoist_pointer(access, self.nest.code.ty(like), level.open);
        }
    }

    /// The hardware does not follow long strides through large arrays, so loads that take them ask ahead.
    fn prefetch(&self, values: &mut Values, exprs: &[Expr], loops: &[Loop]) {
        const TRIPS_AHEAD: i64 = 16;
        let Some(&innermost) = loops.iter().rfind(|&&counter| self.nest.extent(counter) > self.schedule.step(counter))
        else {
            return;
        };
        for (access, ty) in exprs.iter().filter_map(|&expr| Some((self.nest.load(expr)?, self.nest.code.ty(expr)))) {
            let (step, bytes) =
                (access.index.stride(innermost).wrapping_mul(self.schedule.step(innermost)), i64::from(ty.bits() / 8));
            let is_far = step.saturating_mul(bytes) >= 1024 && access.len * bytes > Target::CACHE_BYTES;
            if is_far && self.nest.extent(innermost) > 2 * TRIPS_AHEAD && access.operands().next().is_none() {
                values.prefetch(access, ty, 0, step.wrapping_mul(TRIPS_AHEAD));
            }
        }
    }

    /// A transpose writes many rows at once, and a store across two cache lines that are both missing holds up the rest.
    fn prefetch_squares(&self, values: &mut Values) {
        const BYTES_AHEAD: i64 = 128;
        for store in &self.nest.stores {
            let ty = self.nest.code.ty(store.parts[0]);
            let bytes = i64::from(ty.bits() / 8);
            if store.access.len * bytes > Target::CACHE_BYTES && store.access.operands().next().is_none() {
                (0..values.copy_count()).for_each(|copy| values.prefetch(&store.access, ty, copy, BYTES_AHEAD / bytes));
            }
        }
    }

    /// Runs a range of rows. All row loops but the last are one loop, from whose counter theirs follow.
    fn rows<'c, 'a>(&self, values: &mut Values<'c, 'a, '_>, first: Value<'c, 'a>, end: Value<'c, 'a>) {
        let (builder, (row_loops, inner)) = (values.builder, self.schedule.loops.split_at(self.schedule.row_loops));
        let Some((&last, outer)) = row_loops.split_last() else { return self.loops(values, inner, Level::default()) };
        let trips = |counter: Loop| self.nest.extent(counter) / self.schedule.step(counter);
        let apply = |name: &str, value: Value<'c, 'a>, by: i64| builder.like(name, &[value, builder.index(by)]);
        let last_loop = |values: &mut Values<'c, 'a, '_>, [first, end]: [Value<'c, 'a>; 2], level| {
            self.hoist(values, &self.body, level);
            let [first, mut end] = [first, end].map(|row| apply("llvm.mul", row, self.schedule.step(last)));
            if self.nest.extent(last) % self.schedule.step(last) != 0 {
                let is_last = builder.compare("eq", end, builder.index(trips(last) * self.schedule.step(last)));
                end = builder.select(is_last, builder.index(self.nest.extent(last)), end);
            }
            self.run(values, last, Some([first, end]), level, &[], |values, level, _| {
                self.loops(values, inner, level);
                Vec::new()
            });
        };
        if outer.is_empty() {
            return last_loop(values, [first, end], Level::default());
        }
        self.hoist(values, &self.body, Level::default());
        let range = [first, apply("llvm.add", end, trips(last) - 1)].map(|row| apply("llvm.udiv", row, trips(last)));
        builder.count(range, 1, &[], |number, _| {
            let mut rest = number;
            for (place, &counter) in outer.iter().enumerate().rev() {
                let trip = if place == 0 { rest } else { apply("llvm.urem", rest, trips(counter)) };
                values.counters[counter.0 as usize] = Some(apply("llvm.mul", trip, self.schedule.step(counter)));
                rest = apply("llvm.udiv", rest, trips(counter));
            }
            let [first, end] =
                [first, end].map(|row| builder.like("llvm.sub", &[row, apply("llvm.mul", number, trips(last))]));
            let range = [apply("llvm.intr.smax", first, 0), apply("llvm.intr.smin", end, trips(last))];
            values.scoped(|values| last_loop(values, range, Level { open: set(outer), fresh: None }));
            Vec::new()
        });
    }

    /// Emits one loop, over `range` or else all of it.
    fn run<'c, 'a>(
        &self,
        values: &mut Values<'c, 'a, '_>,
        counter: Loop,
        range: Option<[Value<'c, 'a>; 2]>,
        level: Level<'c, 'a>,
        carried: &[Value<'c, 'a>],
        body: impl FnOnce(&mut Values<'c, 'a, '_>, Level<'c, 'a>, &[Value<'c, 'a>]) -> Carried<'c, 'a>,
    ) -> Carried<'c, 'a> {
        let (builder, extent, step) = (values.builder, self.nest.extent(counter), self.schedule.step(counter));
        let mut level = Level { open: level.open | counter.bit(), ..level };
        if extent == step {
            return values.scoped(|values| body(values, level, carried));
        }
        builder.count(
            range.unwrap_or_else(|| [0, extent].map(|bound| builder.index(bound))),
            step,
            carried,
            |wanted, carried| {
                let mut start = wanted;
                if extent % step != 0 {
                    start = builder.like("llvm.intr.smin", &[wanted, builder.index(extent - step)]);
                    if self.schedule.lanes.is_some_and(|(along, _)| along == counter) {
                        let overlap = builder.cast("llvm.trunc", builder.like("llvm.sub", &[wanted, start]), Type::I32);
                        level.fresh = Some(builder.compare(
                            "sge",
                            builder.ramp(Type::I32, 1, step),
                            builder.splat(overlap, step),
                        ));
                    }
                }
                values.counters[counter.0 as usize] = Some(start);
                values.scoped(|values| body(values, level, carried))
            },
        )
    }

    fn loops<'c, 'a>(&self, values: &mut Values<'c, 'a, '_>, loops: &[Loop], level: Level<'c, 'a>) {
        if let Some((&counter, inner)) = loops.split_first() {
            self.hoist(values, &self.body, level);
            self.run(values, counter, None, level, &[], |values, level, _| {
                self.loops(values, inner, level);
                Vec::new()
            });
            return;
        }
        if self.nest.fold.is_none() {
            self.prefetch(values, &self.body, &self.schedule.loops);
            if self.schedule.copies.is_some() {
                self.prefetch_squares(values);
            }
        } else {
            let lanes = self.schedule.lanes.map_or(1, |(_, lanes)| lanes);
            let initial =
                self.each(values, lanes, self.nest.accumulators().iter().map(|accumulator| accumulator.initial));
            let totals = self.fold(values, self.nest.fold_loops(), Level { fresh: None, ..level }, &initial);
            if self.nest.is_scan() {
                return;
            }
            let totals = if self.reduces_lanes() { self.merge_lanes(values, totals) } else { totals };
            self.bind(values, &totals, |accumulator| accumulator.result);
        }
        values.store_all(&self.nest.stores, level.fresh.filter(|_| self.nest.updates()));
    }

    fn reduces_lanes(&self) -> bool {
        self.schedule.lanes.is_some_and(|(along, _)| self.nest.fold_loops().contains(&along))
    }

    /// Emits one expression for each accumulator.
    fn each<'c, 'a>(
        &self,
        values: &mut Values<'c, 'a, '_>,
        lanes: i64,
        exprs: impl Iterator<Item = Expr> + Clone,
    ) -> Carried<'c, 'a> {
        values.force(exprs.clone());
        exprs
            .flat_map(|expr| (0..values.copy_count()).map(move |copy| (expr, copy)))
            .map(|(expr, copy)| values.get(expr, copy, lanes))
            .collect()
    }

    /// Binds one variable of each accumulator.
    fn bind<'c, 'a>(
        &self,
        values: &mut Values<'c, 'a, '_>,
        carried: &[Value<'c, 'a>],
        variable: fn(&Accumulator) -> Expr,
    ) {
        for (accumulator, copies) in self.nest.accumulators().iter().zip(carried.chunks(values.copy_count())) {
            values.bind(variable(accumulator), copies);
        }
    }

    fn fold<'c, 'a>(
        &self,
        values: &mut Values<'c, 'a, '_>,
        loops: &[Loop],
        level: Level<'c, 'a>,
        current: &[Value<'c, 'a>],
    ) -> Carried<'c, 'a> {
        if let Some((&counter, inner)) = loops.split_first() {
            self.hoist(values, &self.folded, level);
            return self.run(values, counter, None, level, current, |values, level, current| {
                self.fold(values, inner, level, current)
            });
        }
        self.prefetch(values, &self.folded, self.nest.fold_loops());
        let running = self.nest.fold.as_ref().and_then(|fold| fold.running.as_ref());
        if let Some(elements) = running.filter(|_| self.reduces_lanes()) {
            return self.scan_lanes(values, elements, level, current);
        }
        self.bind(values, current, |accumulator| accumulator.current);
        let next =
            self.each(values, current[0].lanes, self.nest.accumulators().iter().map(|accumulator| accumulator.next));
        if running.is_some() {
            self.bind(values, &next, |accumulator| accumulator.result);
            values.store_all(&self.nest.stores, None);
        }
        keep_fresh(values.builder, level, next, current)
    }

    fn merge<'c, 'a>(
        &self,
        values: &mut Values<'c, 'a, '_>,
        first: &[Value<'c, 'a>],
        second: &[Value<'c, 'a>],
    ) -> Carried<'c, 'a> {
        values.scoped(|values| {
            self.bind(values, first, |accumulator| accumulator.current);
            self.bind(values, second, |accumulator| accumulator.other);
            self.each(values, first[0].lanes, self.nest.accumulators().iter().map(|accumulator| accumulator.merged))
        })
    }

    fn merge_lanes<'c, 'a>(&self, values: &mut Values<'c, 'a, '_>, mut partial: Carried<'c, 'a>) -> Carried<'c, 'a> {
        while partial[0].lanes > 1 {
            let half = partial[0].lanes / 2;
            let [low, high] = [0, half].map(|from| {
                partial.iter().map(|&all| values.builder.shuffle(all, all, from..from + half)).collect::<Vec<_>>()
            });
            partial = self.merge(values, &low, &high);
        }
        partial
    }

    /// One step of a scan along the lanes: each takes in those 1, 2, 4, ... before it, and then the total so far.
    fn scan_lanes<'c, 'a>(
        &self,
        values: &mut Values<'c, 'a, '_>,
        elements: &[Expr],
        level: Level<'c, 'a>,
        before: &[Value<'c, 'a>],
    ) -> Carried<'c, 'a> {
        let (builder, lanes) = (values.builder, before[0].lanes);
        let initial = self.each(values, lanes, self.nest.accumulators().iter().map(|accumulator| accumulator.initial));
        let mut running = keep_fresh(builder, level, self.each(values, lanes, elements.iter().copied()), &initial);
        for distance in (0..lanes.ilog2()).map(|power| 1 << power) {
            let shift = |(&vector, &fill)| builder.shuffle(fill, vector, lanes - distance..2 * lanes - distance);
            running = self.merge(values, &running.iter().zip(&initial).map(shift).collect::<Vec<_>>(), &running);
        }
        let results = self.merge(values, before, &running);
        self.bind(values, &results, |accumulator| accumulator.result);
        values.store_all(&self.nest.stores, level.fresh);
        let last = |&vector| builder.shuffle(vector, vector, (0..lanes).map(|_| lanes - 1));
        self.merge(values, before, &running.iter().map(last).collect::<Vec<_>>())
    }
}

/// `new` in the lanes that are fresh, and `old` in the others.
fn keep_fresh<'c, 'a>(
    builder: &Builder<'c, 'a>,
    level: Level<'c, 'a>,
    new: Carried<'c, 'a>,
    old: &[Value<'c, 'a>],
) -> Carried<'c, 'a> {
    new.into_iter()
        .zip(old)
        .map(|(new, &old)| level.fresh.map_or(new, |fresh| builder.select(fresh, new, old)))
        .collect()
}
