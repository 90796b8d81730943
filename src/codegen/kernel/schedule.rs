//! Chooses how a nest runs: which loop fills the vector lanes, which is unrolled beside it, and which threads share.

use super::{Access, Affine, Loop, Nest, set};
use crate::codegen::target::Target;
use crate::scalar::{Expr, Node, Primitive, Type};

/// The cost, in instructions, up to which one row of a kernel is worth its own call.
const ROW_COST: f64 = 4096.0;
/// A kernel that costs less than this in all is not worth the compile time of unrolling.
const WORTH_UNROLLING: f64 = 20_000.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// The loops around the stores, outermost first.
    pub loops: Vec<Loop>,
    /// The loop that fills the lanes, and their number. Its last step moves back to end with the loop.
    pub lanes: Option<(Loop, i64)>,
    /// A loop whose body is repeated, so that the copies share what does not depend on it. It ends in the same way.
    pub copies: Option<(Loop, i64)>,
    /// How many of the outermost loops together count the rows, of which a call runs a range.
    pub row_loops: usize,
}

impl Schedule {
    /// How far a loop's counter moves in one trip.
    pub fn step(&self, counter: Loop) -> i64 {
        [self.lanes, self.copies].into_iter().flatten().find(|&(along, _)| along == counter).map_or(1, |(_, step)| step)
    }

    /// A partial last step belongs to the row before it, which it overlaps.
    pub fn rows(&self, nest: &Nest) -> i64 {
        self.loops[..self.row_loops].iter().map(|&counter| nest.extent(counter) / self.step(counter)).product()
    }

    /// The largest number of equal bands of rows such that each touches only its own equal share of an array.
    pub fn bands(&self, nest: &Nest, access: &Access) -> i64 {
        let whole =
            self.loops[..self.row_loops].iter().take_while(|&&counter| nest.extent(counter) % self.step(counter) == 0);
        let rows: Vec<_> = whole.map(|&counter| (counter, self.step(counter))).collect();
        if access.guard.is_some() { 1 } else { bands(&access.index, access.len, &rows, &nest.extents) }
    }
}

/// As [`Schedule::bands`], for an index into `len` elements and the row loops with their steps.
pub fn bands(index: &Affine, len: i64, rows: &[(Loop, i64)], extents: &[i64]) -> i64 {
    let (mut rest, mut share, mut count, mut best) = (index.clone(), len, 1, 1);
    for &(counter, step) in rows {
        let extent = extents[counter.0 as usize];
        if share % extent != 0 || index.stride(counter) != share / extent {
            break;
        }
        (share, count) = (share / extent, count * (extent / step));
        rest = rest.plus(&super::Term::Counter(counter).into(), -share);
        let (least, most) = rest.range(|term| match term {
            super::Term::Counter(inner) => (0, extents[inner.0 as usize] - 1),
            super::Term::Value(_) => (i64::MIN, i64::MAX),
        });
        if least >= 0 && most < share {
            best = count;
        }
        if step > 1 {
            break;
        }
    }
    best
}

/// The schedule of a nest, and about how many instructions it then takes.
pub fn schedule(nest: &Nest, target: &Target) -> (Schedule, f64) {
    let body = nest.body();
    let scheduler = Scheduler { nest, target, dependencies: nest.dependencies(&body), body };
    let mut best = Schedule { loops: nest.loops.clone(), lanes: None, copies: None, row_loops: 0 };
    if target.optimize {
        let options = scheduler.lane_options().map(|lanes| Schedule { lanes: Some(lanes), ..best.clone() });
        let cheapest = options.chain([best.clone()]).min_by(|a, b| scheduler.cost(a).total_cmp(&scheduler.cost(b)));
        best = scheduler.unrolled(cheapest.unwrap_or(best));
    }
    let cost = scheduler.cost(&best);
    for counter in best.loops.clone().into_iter().take_while(|counter| nest.ordered & counter.bit() == 0) {
        let rows = best.rows(nest);
        if cost / rows as f64 <= ROW_COST && rows > 1 {
            break;
        }
        best.row_loops += 1;
        if nest.extent(counter) % best.step(counter) != 0 {
            break;
        }
    }
    (best, cost)
}

struct Scheduler<'a> {
    nest: &'a Nest,
    target: &'a Target,
    body: Vec<Expr>,
    dependencies: Vec<u64>,
}

impl Scheduler<'_> {
    fn varies(&self, expr: Expr, along: Loop) -> bool {
        self.dependencies[expr.index()] & along.bit() != 0
    }

    /// Whether several iterations of a loop can run as one.
    fn is_independent(&self, counter: Loop) -> bool {
        let moves_stores =
            self.nest.stores.iter().flat_map(|store| store.access.operands()).any(|expr| self.varies(expr, counter));
        self.nest.ordered & counter.bit() == 0 && !moves_stores
    }

    /// How many lanes fill one vector.
    fn width(&self, counter: Loop) -> i64 {
        let types = self.body.iter().filter(|&&expr| self.varies(expr, counter)).map(|&expr| self.nest.code.ty(expr));
        let stored = self.nest.stores.iter().map(|store| self.nest.code.ty(store.parts[0]));
        // 64-bit integers are mostly indices, and too few to halve the width for.
        let bits = types.filter(|&ty| ty != Type::I64).chain(stored).map(Type::bits).fold(8, u32::max);
        self.target.vector_bytes * 8 / i64::from(bits)
    }

    /// Each loop that could fill the lanes, innermost first.
    fn lane_options(&self) -> impl Iterator<Item = (Loop, i64)> {
        let folded = match &self.nest.fold {
            Some(fold) if fold.is_reorderable && (fold.running.is_none() || fold.loops.len() == 1) => &fold.loops[..],
            _ => &[],
        };
        let loops = self.nest.loops.iter().chain(folded).rev().copied().filter(|&counter| self.is_independent(counter));
        loops.map(|counter| (counter, self.width(counter).min(power_of_two_in(self.nest.extent(counter)))))
    }

    fn cost(&self, schedule: &Schedule) -> f64 {
        let nest = self.nest;
        let loops: Vec<Loop> = schedule.loops.iter().chain(nest.fold_loops()).copied().collect();
        let trips = |counter: &Loop| (nest.extent(*counter) as f64 / schedule.step(*counter) as f64).ceil();
        let runs = |set: u64| {
            loops[..loops.iter().rposition(|l| set & l.bit() != 0).map_or(0, |last| last + 1)]
                .iter()
                .map(trips)
                .product::<f64>()
        };
        let (lane_loop, lanes) = schedule.lanes.unzip();
        let (lanes, vectors) = (
            lanes.unwrap_or(1),
            lane_loop.map_or(1.0, |along| (schedule.step(along) as f64 / self.width(along) as f64).ceil()),
        );
        let instructions = |set: u64, access: Option<&Access>, parts: i64| {
            let copies = schedule.copies.filter(|(along, _)| set & along.bit() != 0).map_or(1, |(_, copies)| copies);
            let each = match (lane_loop.filter(|along| set & along.bit() != 0), access) {
                (None, _) => 1.0,
                (Some(_), None) => vectors,
                (Some(along), Some(access)) if access.index.values().any(|value| self.varies(value, along)) => {
                    2.0 * lanes as f64
                }
                (Some(along), Some(access)) => match access.index.stride(along).unsigned_abs() {
                    0 => 1.0,
                    _ if schedule
                        .copies
                        .is_some_and(|(copied, copies)| copies % lanes == 0 && access.index.stride(copied) == 1)
                        && parts == 1
                        && access.index.stride(along) != 1 =>
                    {
                        4.0
                    }
                    stride if stride == parts as u64 => vectors * parts as f64,
                    stride @ ..=4 if access.guard.is_none() => vectors * 2.0 * stride as f64,
                    _ => 2.0 * lanes as f64,
                },
            };
            runs(set) * copies as f64 * each
        };
        let computed = self.body.iter().map(|&expr| {
            let weight = match nest.code.nodes[expr.index()].0 {
                Node::Apply(Primitive::Div | Primitive::Sqrt | Primitive::UnsignedDiv | Primitive::UnsignedRem, _) => {
                    6.0
                }
                Node::Apply(..) => 1.0,
                Node::Input(_) if nest.load(expr).is_some() => 1.0,
                _ => 0.0,
            };
            weight * instructions(self.dependencies[expr.index()], nest.load(expr), 1)
        });
        let around_stores = set(if nest.is_scan() { &loops } else { &schedule.loops });
        let stored = nest
            .stores
            .iter()
            .map(|store| 2.0 * instructions(around_stores, Some(&store.access), store.parts.len() as i64));
        let merges = if lane_loop.is_some_and(|along| nest.fold_loops().contains(&along)) { lanes.ilog2() } else { 0 };
        computed.chain(stored).sum::<f64>() + 4.0 * f64::from(merges) * runs(around_stores) + runs(u64::MAX)
    }

    /// Takes several vectors or rows at a time, for a reduction's latency and for loads that can be shared.
    fn unrolled(&self, mut schedule: Schedule) -> Schedule {
        let nest = self.nest;
        let Some((along, width)) = schedule.lanes.filter(|_| self.cost(&schedule) >= WORTH_UNROLLING) else {
            return schedule;
        };
        if let Some(tiled) = self.transposing(&schedule, along, width.min(16)) {
            return tiled;
        }
        let varying = || self.body.iter().copied().filter(|&expr| self.varies(expr, along));
        let is_contiguous = |access: &Access| {
            access.index.stride(along).abs() <= 2 && access.index.values().all(|value| !self.varies(value, along))
        };
        let is_simple = varying()
            .filter_map(|expr| nest.load(expr))
            .chain(nest.stores.iter().map(|store| &store.access))
            .all(is_contiguous);
        let in_fold = |expr: &Expr| self.dependencies[expr.index()] & set(nest.fold_loops()) != 0;
        let size = if nest.fold.is_some() { varying().filter(in_fold).count() } else { varying().count() };
        let mut vectors = match size {
            _ if !is_simple || nest.is_scan() && nest.fold_loops().contains(&along) => 1,
            ..=10 if nest.fold.is_some() => 4,
            _ if size as i64 <= 8 * self.target.vector_registers => 2,
            _ => 1,
        };
        let shared_loads: Vec<Expr> = varying().filter(|&expr| nest.load(expr).is_some() && in_fold(&expr)).collect();
        let shares =
            |counter: &Loop| *counter != along && shared_loads.iter().any(|&load| !self.varies(load, *counter));
        let candidates = nest.loops.iter().copied().filter(|&counter| shares(&counter) && self.is_independent(counter));
        let wastes_little = |lanes: &i64| {
            nest.extent(along) >= *lanes && (lanes - nest.extent(along) % lanes) % lanes * 8 <= nest.extent(along)
        };
        let lanes_for = |vectors: i64| {
            [vectors, vectors / 2].map(|n| n.max(1) * width).into_iter().find(wastes_little).unwrap_or(width)
        };
        let tile_rows = self.target.product_rows(lanes_for(vectors.min(Target::PRODUCT_VECTORS)) / width);
        if let Some(counter) = candidates.max_by_key(|&counter| nest.extent(counter).min(2 * tile_rows))
            && size <= 8
            && !nest.is_scan()
        {
            let (extent, most) = (nest.extent(counter), if nest.fold_loops().contains(&along) { 4 } else { tile_rows });
            // With few rows there are registers for more vectors.
            vectors = vectors
                .min(Target::PRODUCT_VECTORS * if extent <= self.target.product_rows(4) && most > 4 { 2 } else { 1 });
            // A copy that overlaps the one before is wasted, and few copies leave the multipliers waiting.
            // Nor can a long loop that ends in an overlap be cut into bands.
            let uneven = |copies: i64| if extent >= 1024 && extent % copies != 0 { extent / 2 } else { 0 };
            let time = |copies: i64| (extent + copies - 1) / copies * (copies.max(4) * 8 + 3) + uneven(copies);
            schedule.copies =
                (2..=most.min(extent)).rev().min_by_key(|&copies| time(copies)).map(|copies| (counter, copies));
            self.keep_shared_loads_in_cache(&mut schedule, &shared_loads);
        }
        Schedule { lanes: Some((along, lanes_for(vectors))), ..schedule }
    }

    /// Works on squares if a load is contiguous along another loop than the stores are.
    fn transposing(&self, schedule: &Schedule, along: Loop, side: i64) -> Option<Schedule> {
        let nest = self.nest;
        let loads = self.body.iter().filter_map(|&expr| nest.load(expr));
        let mut across = loads.filter(|access| access.index.stride(along).unsigned_abs() > 4 && access.guard.is_none());
        let fits = |counter: &Loop| nest.extent(*counter) >= side && self.is_independent(*counter);
        let counter = across.find_map(|access| {
            nest.loops.iter().copied().filter(fits).find(|&counter| access.index.stride(counter) == 1)
        })?;
        // Two squares use up the cache lines that they read.
        let squares = if nest.extent(counter) % (2 * side) == 0 && self.body.len() <= 4 && side <= 8 { 2 } else { 1 };
        (nest.fold.is_none() && self.body.len() <= 48).then(|| Schedule {
            lanes: Some((along, side)),
            copies: Some((counter, squares * side)),
            ..schedule.clone()
        })
    }

    /// Where what the copies share is too large for the cache, each part of it serves all its users in turn.
    fn keep_shared_loads_in_cache(&self, schedule: &mut Schedule, loads: &[Expr]) {
        let Some((copied, _)) = schedule.copies else { return };
        let shared = loads.iter().filter(|&&load| !self.varies(load, copied));
        let bytes = |&&load: &&Expr| {
            self.nest.load(load).map_or(0, |access| access.len * i64::from(self.nest.code.ty(load).bits() / 8))
        };
        if let Some(&largest) = shared.max_by_key(bytes).filter(|load| bytes(load) > Target::CACHE_BYTES) {
            schedule.loops.sort_by_key(|&counter| !self.varies(largest, counter));
        }
    }
}

fn power_of_two_in(extent: i64) -> i64 {
    1 << extent.ilog2()
}
