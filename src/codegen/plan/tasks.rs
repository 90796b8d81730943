//! Tasks: calls of a generated kernel or a library on some buffers, by rows.

use super::BufferId;
use super::sequence::{Planned, Sequencer};
use crate::codegen::graph::{Kind, NodeId, Origin, Routine, product};
use crate::codegen::kernel::{self, Affine, Comparison, Loop, Nest, Schedule, Stage, Term};
use crate::runtime::Gemm;

/// How many bytes come from the cache in the time of one instruction.
const BYTES_PER_INSTRUCTION: f64 = 12.0;

/// A function to generate.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Kernel(Box<Nest>, Schedule),
    Comparator(Comparison),
}

#[derive(Debug)]
pub enum Work {
    /// By its place in [`super::Plan::functions`].
    Kernel(usize),
    Copy(usize),
    /// With the number of parts into which each matrix is split.
    Gemm(Box<Gemm>, usize),
    /// The node's routine, and its comparator if it has one.
    Routine(NodeId, Option<usize>),
    Call {
        call: usize,
        operands: usize,
    },
}

/// A task's use of a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub buffer: BufferId,
    /// Where in the buffer the task's address for it points.
    pub offset: i64,
    pub writes: bool,
    /// The task's rows fall into this many equal bands, each of which touches only its own equal share of the buffer.
    pub bands: i64,
}

#[derive(Debug)]
pub struct Task {
    pub work: Work,
    pub touches: Vec<Touch>,
    /// How many independent pieces the work comes in.
    pub rows: i64,
    /// About how many instructions it takes.
    pub cost: f64,
    /// The arithmetic of its products, for profiles.
    pub flops: f64,
    pub origin: Origin,
}

impl Sequencer<'_> {
    fn function(&mut self, function: Function) -> usize {
        let count = self.state.functions.len();
        *self.state.functions.entry(function).or_insert(count)
    }

    /// Runs a stage of `user` as a generated kernel.
    pub(super) fn kernel(&mut self, stage: &Stage, user: NodeId) -> Planned {
        let (mut nest, sources) = stage.nest(self.graph, self.fusion)?;
        let (schedule, cost) = kernel::schedule(&nest, &self.graph.target);
        let rows = schedule.rows(&nest);
        let touch = |(number, source)| Touch {
            buffer: self.buffer_of_source(source),
            offset: 0,
            writes: nest.writes(number),
            bands: rows,
        };
        let mut touches: Vec<Touch> = (0..).zip(sources).map(touch).collect();
        let loads = nest.body().into_iter().filter_map(|expr| nest.load(expr));
        for access in loads.chain(nest.stores.iter().map(|store| &store.access)) {
            let touch = &mut touches[access.source as usize];
            touch.bands = gcd(touch.bands, schedule.bands(&nest, access));
        }
        let steps: f64 =
            nest.loops.iter().chain(nest.fold_loops()).map(|&counter| nest.extent(counter) as f64).product();
        let is_product = matches!(self.graph[user].origin.op, "dot" | "convolution") || schedule.copies.is_some();
        let flops = if is_product && nest.fold.is_some() { 2.0 * steps } else { 0.0 };
        let bytes = touches.iter().map(|touch| (self.state.buffers[touch.buffer].bytes as f64).min(8.0 * steps));
        let cost = cost.max(bytes.sum::<f64>() / BYTES_PER_INSTRUCTION);
        let offsets = nest.take_offsets(touches.len());
        touches.iter_mut().zip(offsets).for_each(|(touch, offset)| touch.offset = offset);
        let work = Work::Kernel(self.function(Function::Kernel(Box::new(nest), schedule)));
        self.run(Task { work, touches, rows, cost, flops, origin: self.graph[user].origin });
        Ok(())
    }

    /// Copies a buffer to another, or to a new one.
    pub(super) fn copy(&mut self, from: BufferId, to: Option<BufferId>) -> BufferId {
        let bytes = self.state.buffers[from].bytes;
        let to = to.unwrap_or_else(|| self.state.buffers.temporary(bytes as i64));
        let rows = (1..=64).rev().find(|rows| bytes.is_multiple_of(*rows)).unwrap_or(1);
        let touches = [(from, false), (to, true)]
            .map(|(buffer, writes)| Touch { buffer, offset: 0, writes, bands: rows as i64 })
            .into();
        let origin = Origin { op: "copy", position: None };
        self.run(Task {
            work: Work::Copy(bytes / rows),
            touches,
            rows: rows as i64,
            cost: 2.0 * bytes as f64 / BYTES_PER_INSTRUCTION,
            flops: 0.0,
            origin,
        });
        to
    }

    /// Runs a node that a library computes, from whole buffers.
    pub(super) fn library(&mut self, id: NodeId) -> Planned {
        let (graph, node) = (self.graph, &self.graph[id]);
        let aliases = if let Kind::Call { aliases, .. } = &node.kind { &aliases[..] } else { &[] };
        let results = if let Kind::Gemm(_) = node.kind { &[id] } else { &node.results[..] };
        let mut buffers: Vec<BufferId> =
            node.operands.iter().map(|&operand| self.buffer_of(graph.storage(operand))).collect();
        for (number, &result) in results.iter().enumerate() {
            let alias = aliases.iter().find(|&&(result, _)| result == number).map(|&(_, operand)| operand);
            let home = match alias {
                Some(operand) => self.overwrite(result, node.operands[operand], id)?,
                None => self.new_home(result),
            };
            let home = self.buffer_of_source(home);
            alias.into_iter().for_each(|operand| buffers[operand] = home);
            buffers.push(home);
        }
        let (mut bands, mut flops) = (vec![1; buffers.len()], 0.0);
        let (work, rows, cost) = match &node.kind {
            Kind::Gemm(gemm) => {
                let (matrices, threads) = (product(&gemm.batch), graph.target.threads as i64);
                flops = [2, matrices, gemm.m, gemm.n, gemm.k].map(|factor| factor as f64).iter().product();
                let cost = flops / 2.0 * gemm.element.bytes() as f64 / graph.target.vector_bytes as f64;
                let parts = if matrices >= 4 * threads || cost < super::bands::WORTH_THREADS {
                    1
                } else {
                    threads / gcd(threads, matrices)
                };
                for (operand, &array) in node.operands.iter().chain([&id]).enumerate() {
                    bands[operand] = gemm_bands(gemm, operand, graph[array].len());
                }
                (Work::Gemm(gemm.clone(), parts as usize), matrices * parts, cost)
            }
            Kind::Routine(routine) => {
                let input = &graph[node.operands[0]];
                let (length, comparator) = (
                    input.dims[input.dims.len() - 1],
                    match *routine {
                        Routine::SortWith(scope) => Some(Comparison::new(graph, self.fusion, id, scope)?),
                        _ => None,
                    },
                );
                let comparator = comparator.map(|comparison| self.function(Function::Comparator(comparison)));
                bands.fill(input.len() / length);
                (Work::Routine(id, comparator), input.len() / length, input.len() as f64 * 16.0)
            }
            &Kind::Call { call, .. } => (Work::Call { call, operands: node.operands.len() }, 1, 0.0),
            _ => unreachable!("only these have a library"),
        };
        let touch =
            |(number, (buffer, bands))| Touch { buffer, offset: 0, writes: number >= node.operands.len(), bands };
        let touches = buffers.into_iter().zip(bands).enumerate().map(touch).collect();
        self.run(Task { work, touches, rows, cost, flops, origin: node.origin });
        Ok(())
    }
}

/// The bands of a product's operand of `len` elements, along the batch.
fn gemm_bands(gemm: &Gemm, operand: usize, len: i64) -> i64 {
    let (extents, operand) = ([&gemm.batch[..], &gemm.sizes()[operand]].concat(), &gemm.operands[operand]);
    let strides = operand.batch_strides.iter().chain(&operand.strides);
    let index = (0..)
        .zip(strides)
        .fold(Affine::from(operand.offset), |index, (n, &stride)| index.plus(&Term::Counter(Loop(n)).into(), stride));
    let rows: Vec<_> =
        (0..).zip(&gemm.batch).filter(|&(_, &size)| size > 1).map(|(number, _)| (Loop(number), 1)).collect();
    kernel::bands(&index, len, &rows, &extents)
}

pub(super) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
