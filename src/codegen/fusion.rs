//! Decides which values are stored and which are computed where they are used.
//!
//! A node is fused into its users unless that would repeat real work. Each stored node then becomes one loop nest, or a
//! few scalar instructions if it is tiny.

use super::graph::{Graph, Kind, Node, NodeId, Nodes, ScopeId, ScopeKind, product};
use super::liveness::live_nodes;
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::ir::op::{BinaryOp, UnaryOp};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

/// The cost, in simple ops and loads per element, up to which computing a value again beats storing it.
const CHEAP: u32 = 3;
/// A reduction this short is written out, and fuses like an elementwise op.
pub const UNROLLED_LENGTH: i64 = 9;
/// How many copies of a value nested unrolling may make.
const MAX_COPIES: i64 = 32;
/// How long a chain of fused nodes may be, which bounds recursion and the size of a kernel.
const MAX_DEPTH: u32 = 192;

/// How many arrays a kernel may store beside its own.
const MAX_COMPANIONS: usize = 5;

/// Where a node's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Unused,
    Fused,
    /// In scalars of the function that runs the program.
    Registers,
    Memory,
}

pub struct Fusion {
    pub placements: Vec<Placement>,
    /// For each node that is not fused, the stored values that it reads, once for each way in which it reads them. A
    /// loop or a branch reads what its scopes read from outside.
    pub reads: Vec<Vec<NodeId>>,
    /// The stored nodes that a kernel computes on the way to its own, and for each of those, that kernel's node.
    pub companions: FxHashMap<NodeId, Vec<NodeId>>,
    hosts: FxHashMap<NodeId, NodeId>,
    /// How many operands each node is.
    users: Vec<u32>,
}

impl Fusion {
    pub fn placement(&self, id: NodeId) -> Placement {
        self.placements[id.index()]
    }

    pub fn is_stored(&self, id: NodeId) -> bool {
        matches!(self.placement(id), Placement::Registers | Placement::Memory)
    }

    /// The node whose step computes a stored value.
    pub fn root(&self, graph: &Graph, id: NodeId) -> NodeId {
        self.hosts.get(&id).copied().unwrap_or_else(|| graph.producer(id))
    }

    /// The results of a scope that its owner needs.
    pub fn live_results(&self, graph: &Graph, scope: ScopeId) -> Nodes {
        let results = graph[scope].results.iter().copied();
        match graph[scope].owner {
            Some(owner) if !matches!(graph[owner].kind, Kind::While { condition, .. } if condition == scope) => results
                .zip(&graph[owner].results)
                .filter(|&(_, &result)| self.is_stored(result))
                .map(|(id, _)| id)
                .collect(),
            _ => results.collect(),
        }
    }

    /// Whether a node is computed by its only user.
    pub fn is_single_use(&self, id: NodeId) -> bool {
        self.placement(id) == Placement::Fused && self.users[id.index()] == 1
    }
}

/// One way in which a stored node comes to need a value.
#[derive(Clone, Copy)]
struct Use {
    root: NodeId,
    /// Identifies the index arithmetic on the way: along the same path, an element is computed once.
    path: u64,
    /// How many elements the root asks for.
    count: f64,
    copies: i64,
    depth: u32,
    in_reduction: bool,
}

impl Use {
    /// The path of a value that the root takes element for element.
    const DIRECT: u64 = 0;

    fn through(self, node: NodeId, operand: usize) -> Self {
        Self { path: FxBuildHasher.hash_one((self.path, node, operand)) | 1, ..self }
    }
}

pub fn fuse(graph: &Graph) -> Result<Fusion, Diagnostic> {
    let (live, count) = (live_nodes(graph), graph.nodes.len());
    let mut users = vec![0; count];
    graph
        .ids()
        .filter(|id| live[id.index()])
        .flat_map(|id| &graph[id].operands)
        .for_each(|operand| users[operand.index()] += 1);
    let costs = costs(graph, &users);
    let fusion = Fusion {
        placements: vec![Placement::Unused; count],
        reads: vec![Vec::new(); count],
        companions: FxHashMap::default(),
        hosts: FxHashMap::default(),
        users,
    };
    let mut fuser = Fuser {
        graph,
        live,
        costs,
        fusion,
        uses: vec![Vec::new(); count],
        required: vec![false; count],
        reducing: FxHashSet::default(),
        index_vectors: graph.nodes.iter().filter_map(|node| joined_indices(graph, node)).collect(),
    };
    fuser.require_stored_values();
    for id in graph.ids().rev() {
        if graph[graph[id].scope].kind == ScopeKind::Scalar {
            fuser.place_scalar(id)?;
        } else if fuser.live[id.index()] {
            fuser.place(id);
        }
    }
    Ok(fuser.fusion)
}

/// Whether a value is so small that scalar code beats a kernel, to compile or, in a loop, to run.
pub fn is_tiny(graph: &Graph, id: NodeId) -> bool {
    graph.target.optimize && graph[id].len() <= if graph[graph[id].scope].repeats { 8 } else { 4 }
}

/// How many elements a reduction combines into each result.
pub fn reduced_length(graph: &Graph, node: &Node) -> i64 {
    product(&graph[node.operands[0]].dims[node.dims.len()..])
}

struct Fuser<'a> {
    graph: &'a Graph,
    live: Vec<bool>,
    costs: Vec<u32>,
    fusion: Fusion,
    uses: Vec<Vec<Use>>,
    /// The values that must be stored whatever that costs.
    required: Vec<bool>,
    /// The roots that have a reduction loop already.
    reducing: FxHashSet<NodeId>,
    /// The concatenations that [`joined_indices`] finds.
    index_vectors: FxHashSet<NodeId>,
}

impl Fuser<'_> {
    fn require(&mut self, id: NodeId) {
        self.required[self.graph.producer(self.graph.storage(id)).index()] = true;
    }

    fn require_stored_values(&mut self) {
        let graph = self.graph;
        graph[ScopeId::ENTRY].results.iter().for_each(|&result| self.require(result));
        let live: Vec<NodeId> = graph.ids().filter(|id| self.live[id.index()]).collect();
        let overwritten: FxHashSet<NodeId> =
            live.iter().flat_map(|&id| graph.overwritten(id)).map(|id| graph.storage(id)).collect();
        for id in live {
            let node = &graph[id];
            match node.kind {
                Kind::Gemm(_) | Kind::Routine(_) | Kind::Call { .. } => {
                    node.operands.iter().chain(&node.captures).for_each(|&operand| self.require(operand));
                }
                // What is written in place must not be read on the way.
                Kind::Update | Kind::Scatter(..) => {
                    let targets = graph.overwritten(id);
                    for &operand in node.operands[targets.len()..].iter().chain(&node.captures) {
                        if targets.iter().any(|&target| self.may_read(operand, graph.storage(target))) {
                            self.require(operand);
                        }
                    }
                }
                // A part read from an array that is updated in place is set aside, or the whole would have to be.
                Kind::View(_) | Kind::DynamicSlice | Kind::Gather(..) => {
                    let source = graph.storage(node.operands[0]);
                    if overwritten.contains(&source) && 2 * node.len() <= graph[source].len() {
                        self.require(id);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether computing `from` could read `source` directly. Past a bounded search, it could.
    fn may_read(&self, from: NodeId, source: NodeId) -> bool {
        let mut pending = vec![from];
        for _ in 0..256 {
            let Some(id) = pending.pop() else { return false };
            if id == source {
                return true;
            }
            if id > source && !self.required[id.index()] && is_fusible(&self.graph[id].kind) {
                pending.extend(self.graph[id].operands.iter().chain(&self.graph[id].captures));
            }
        }
        true
    }

    fn place_scalar(&mut self, id: NodeId) -> Result<(), Diagnostic> {
        let node = &self.graph[id];
        self.fusion.placements[id.index()] = Placement::Fused;
        match node.kind {
            Kind::Gemm(_) | Kind::Scan { .. } | Kind::Scatter(..) | Kind::Routine(_) => {}
            Kind::Reduce { .. } if reduced_length(self.graph, node) > UNROLLED_LENGTH => {}
            _ => return Ok(()),
        }
        Err(node.error(format!("`{}` cannot run inside a reducer or a comparator", node.origin.op)))
    }

    fn place(&mut self, id: NodeId) {
        let (graph, node) = (self.graph, &self.graph[id]);
        if let Kind::Result(_) = node.kind {
            // Its producer comes next, and decides for both.
            let uses = self.uses[id.index()].clone();
            return self.uses[node.operands[0].index()].extend(uses);
        }
        let uses = distinct(std::mem::take(&mut self.uses[id.index()]));
        let placement = self.choose(id, &uses);
        self.fusion.placements[id.index()] = placement;
        for (number, &result) in node.results.iter().enumerate().filter(|(_, result)| self.live[result.index()]) {
            let in_registers = match node.kind {
                Kind::While { body, .. } => is_tiny(graph, graph[body].arguments[number]),
                Kind::Case(_) => is_tiny(graph, result),
                _ => false,
            };
            self.fusion.placements[result.index()] = if in_registers { Placement::Registers } else { placement };
        }
        if placement == Placement::Fused {
            return uses.into_iter().for_each(|used| self.use_operands(id, Use { depth: used.depth + 1, ..used }));
        }
        if let Some(host) = self.host(id, &uses) {
            self.fusion.hosts.insert(id, host.root);
            self.fusion.companions.entry(host.root).or_default().push(id);
            uses.iter().filter(|used| used.root != host.root).for_each(|used| self.read(used.root, id));
            return self.use_operands(id, Use { depth: host.depth + 1, ..host });
        }
        if node.results.is_empty() {
            uses.iter().for_each(|used| self.read(used.root, id));
        }
        for &result in &node.results {
            distinct(std::mem::take(&mut self.uses[result.index()]))
                .iter()
                .for_each(|used| self.read(used.root, result));
        }
        self.use_operands(
            id,
            Use { root: id, path: Use::DIRECT, count: node.len() as f64, copies: 1, depth: 0, in_reduction: false },
        );
    }

    /// The use by a kernel that can store a node as a second output: its first user, if that takes it element for
    /// element. Every other user comes later, so none can be something that the kernel waits for.
    fn host(&self, id: NodeId, uses: &[Use]) -> Option<Use> {
        let first = *uses.first().filter(|first| uses.iter().filter(|used| used.root == first.root).count() == 1)?;
        let is_map =
            |id: NodeId| matches!(self.graph[id].kind, Kind::Map(_)) && self.fusion.placement(id) == Placement::Memory;
        let has_room =
            first.depth < MAX_DEPTH && self.fusion.companions.get(&first.root).map_or(0, Vec::len) < MAX_COMPANIONS;
        let is_beside = first.path == Use::DIRECT && self.graph[first.root].scope == self.graph[id].scope;
        (self.graph.target.optimize && is_map(id) && is_map(first.root) && has_room && is_beside).then_some(first)
    }

    /// Records that a root reads a stored value, and so do the loops and branches between them.
    fn read(&mut self, mut root: NodeId, value: NodeId) {
        loop {
            self.fusion.reads[root.index()].push(value);
            let (scope, home) = (&self.graph[self.graph[root].scope], &self.graph[self.graph[value].scope]);
            match scope.owner {
                Some(owner) if scope.depth > home.depth => root = owner,
                _ => return,
            }
        }
    }

    fn choose(&mut self, id: NodeId, uses: &[Use]) -> Placement {
        let (graph, node) = (self.graph, &self.graph[id]);
        let stored = if is_tiny(graph, id) { Placement::Registers } else { Placement::Memory };
        let is_forced = self.required[id.index()] || uses.iter().any(|used| used.depth > MAX_DEPTH);
        // Work that was lifted out of a loop stays out.
        let repeats = |used: &Use| graph[graph[used.root].scope].repeats && graph[used.root].scope != node.scope;
        let count: f64 = uses.iter().map(|used| if repeats(used) { 16.0 * used.count } else { used.count }).sum();
        let ratio = count / node.len() as f64;
        let is_once = uses.len() == 1 && ratio <= 1.0;
        let is_cheap = self.costs[id.index()] <= CHEAP && (ratio <= 4.0 || uses.iter().all(|used| !used.in_reduction));
        match node.kind {
            Kind::Argument(_) if node.scope != ScopeId::ENTRY => stored,
            Kind::Reshape => Placement::Fused,
            Kind::Constant(_) if node.splat().is_some() && !self.required[id.index()] => Placement::Fused,
            Kind::Constant(_) if node.splat().is_some() => stored,
            Kind::Iota | Kind::View(_) | Kind::DynamicSlice if !is_forced => Placement::Fused,
            Kind::Reduce { .. } if !graph.target.optimize => Placement::Memory,
            Kind::Reduce { .. } if reduced_length(graph, node) > UNROLLED_LENGTH => match uses {
                [used] if !is_forced && is_once && self.takes_reduction(id, used) => Placement::Fused,
                _ => Placement::Memory,
            },
            Kind::Reduce { .. } if uses.iter().any(|used| used.copies * reduced_length(graph, node) > MAX_COPIES) => {
                stored
            }
            Kind::Map(_) | Kind::Pad(_) | Kind::Gather(..) | Kind::Reduce { .. }
                if graph.target.optimize && !is_forced && stored == Placement::Memory && (is_once || is_cheap) =>
            {
                Placement::Fused
            }
            Kind::Concatenate(_) if !is_forced && stored == Placement::Memory && self.index_vectors.contains(&id) => {
                Placement::Fused
            }
            Kind::Update | Kind::Copy => stored,
            ref kind if is_fusible(kind) => stored,
            _ => Placement::Memory,
        }
    }

    /// Gives a root its one reduction loop, if the rest of it can be that loop's epilogue.
    fn takes_reduction(&mut self, id: NodeId, used: &Use) -> bool {
        let (root, node) = (&self.graph[used.root], &self.graph[id]);
        used.path == Use::DIRECT
            && matches!(root.kind, Kind::Map(_) | Kind::Copy)
            && self.fusion.placement(used.root) == Placement::Memory
            && root.scope == node.scope
            && self.reducing.insert(used.root)
    }

    /// Passes a use of a node on to what the node is computed from.
    fn use_operands(&mut self, id: NodeId, used: Use) {
        let (graph, node) = (self.graph, &self.graph[id]);
        let scopes = match &node.kind {
            &Kind::While { condition, body } => vec![condition, body],
            Kind::Case(branches) => branches.clone(),
            _ => Vec::new(),
        };
        let results: Nodes = scopes.into_iter().flat_map(|scope| self.fusion.live_results(graph, scope)).collect();
        for (number, result) in results.into_iter().enumerate() {
            self.require(result);
            if graph[graph[graph.storage(result)].scope].depth <= graph[node.scope].depth {
                self.uses[graph.storage(result).index()].push(used.through(result, usize::MAX - number));
            }
        }
        for (number, &operand) in node.operands.iter().chain(&node.captures).enumerate() {
            let moved = used.through(id, number);
            let whole = Use { count: graph[operand].len() as f64, ..moved };
            let passed = match node.kind {
                Kind::While { .. } if !self.live[node.results[number].index()] => continue,
                Kind::Map(_) | Kind::Reshape | Kind::Copy => used,
                Kind::View(_) => moved,
                Kind::DynamicSlice | Kind::Gather(..) if number == 0 => moved,
                Kind::Pad(_) if number == 0 => Use { count: used.count * whole.count / node.len() as f64, ..moved },
                Kind::Reduce { .. } if number < node.results.len() => {
                    let length = reduced_length(graph, node);
                    let copies = used.copies * if length <= UNROLLED_LENGTH { length } else { 1 };
                    Use { count: used.count * length as f64, copies, in_reduction: true, ..used.through(id, 0) }
                }
                _ => whole,
            };
            self.uses[operand.index()].push(passed);
        }
    }
}

/// The indices of a gather or a scatter, if they are a concatenation of their components, which it takes one by one.
fn joined_indices(graph: &Graph, node: &Node) -> Option<NodeId> {
    let (indices, vector) = match &node.kind {
        Kind::Gather(dims, _) => (node.operands[1], dims.index_vector_dim),
        Kind::Scatter(dims, _) => (node.operands[node.results.len()], dims.index_vector_dim),
        _ => return None,
    };
    (graph.target.optimize && graph[indices].kind == Kind::Concatenate(vector as usize)).then_some(indices)
}

fn distinct(mut uses: Vec<Use>) -> Vec<Use> {
    uses.sort_unstable_by_key(|used| (used.root, used.path, std::cmp::Reverse(used.depth)));
    uses.dedup_by_key(|used| (used.root, used.path));
    uses
}

fn is_fusible(kind: &Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Result(_)
            | Iota
            | Map(_)
            | Reshape
            | View(_)
            | Pad(_)
            | DynamicSlice
            | Gather(..)
            | Concatenate(_)
            | Reduce { .. }
    )
}

/// What an element of each node would cost to compute again, from the values that are likely to be stored anyway.
fn costs(graph: &Graph, users: &[u32]) -> Vec<u32> {
    let mut costs: Vec<u32> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let operand_cost = |&operand: &NodeId| match costs[operand.index()] {
            _ if graph[operand].len().saturating_mul(4) <= node.len() => 0,
            cost if cost > CHEAP && users[operand.index()] > 1 => 1,
            cost => cost,
        };
        let operands = node.operands.iter().map(operand_cost).fold(0, u32::saturating_add);
        costs.push(match &node.kind {
            Kind::Constant(_) if node.splat().is_some() => 0,
            Kind::Iota | Kind::Reshape | Kind::View(_) | Kind::DynamicSlice | Kind::Result(_) => operands,
            Kind::Map(op) => operands.saturating_add(op_cost(op)),
            Kind::Pad(_) | Kind::Gather(..) | Kind::Reduce { .. } => operands.saturating_add(CHEAP + 1),
            _ => 1,
        });
    }
    costs
}

fn op_cost(op: &Op) -> u32 {
    use {BinaryOp::*, UnaryOp::*};
    match op {
        Op::Unary { op: Abs | Ceil | Floor | Imag | Negate | Not | Real, .. } => 1,
        Op::Unary { .. } | Op::Binary { op: Atan2 | Divide | Power | Remainder } | Op::ReducePrecision { .. } => {
            CHEAP + 1
        }
        _ => 1,
    }
}
