//! The program as the back end sees it: a dozen kinds of node, built from the MLIR module.
//!
//! Building it shares equal nodes, folds uniform constants, lifts invariant work out of loops and removes empty arrays.
//! Products, convolutions and windows become views and reductions, so that one emitter serves them all.

mod arithmetic;
mod bytes;
mod calls;
mod control;
mod convolution;
mod indexing;
mod movement;
mod product;
mod read;
mod reduction;
mod routines;
mod scan;
mod unroll;

pub use movement::View;
pub use read::read;

use super::target::Target;
use crate::diagnostic::{Diagnostic, Position};
use crate::ir::op::{BinaryOp, FftType, GatherDims, PaddingDimension, ScatterDims};
use crate::ir::{ArrayLiteral, Dims, ElementType, Op};
use crate::runtime::Gemm;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

pub type Nodes = SmallVec<[NodeId; 4]>;

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ScopeId {
    pub const ENTRY: Self = Self(0);
}

/// What a node computes. The kinds from `Reduce` on give their values through [`Kind::Result`] nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Argument(usize),
    Result(usize),
    Constant(ArrayLiteral),
    /// 0, 1, 2, ... in one dimension.
    Iota,
    /// An elementwise op, whose operands all have its dimensions. `Op::Dot` is [`Primitive::ByteDot`] on two `s32`.
    ///
    /// [`Primitive::ByteDot`]: crate::scalar::Primitive::ByteDot
    Map(Op),
    Reshape,
    View(View),
    /// Its operand, laid out in memory.
    Copy,
    Pad(Vec<PaddingDimension>),
    DynamicSlice,
    Gather(Box<GatherDims>, Dims),
    Concatenate(usize),
    /// A dynamic update of a slice.
    Update,
    /// A matrix product by the library, of two operands in memory.
    Gemm(Box<Gemm>),
    /// Combines the last dimensions of the first half of its operands. The other half are the initial values.
    Reduce {
        rank: usize,
        combiner: Combiner,
        order: Order,
    },
    /// The running combination along a dimension, from a scalar that may be combined any number of times.
    Scan {
        dimension: usize,
        reverse: bool,
        combiner: Combiner,
    },
    Scatter(Box<ScatterDims>, Combiner),
    /// A library kernel that works along the last dimension.
    Routine(Routine),
    /// A custom call, by its place in [`Graph::calls`]. `aliases` pairs a result with the operand that it overwrites.
    Call {
        call: usize,
        aliases: Vec<(usize, usize)>,
    },
    While {
        condition: ScopeId,
        body: ScopeId,
    },
    /// Runs the branch that its operand numbers, or the last one.
    Case(Vec<ScopeId>),
}

/// A function of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Op(BinaryOp),
    Scope(ScopeId),
}

/// How freely a reduction may be reordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Sequential,
    /// In any order, starting from the initial value any number of times.
    Any,
    /// Likewise, if of two partial results the one with the lower value of this operand goes first.
    By(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// Sorts the other operands by the first, or the first if it is alone.
    SortByKey,
    SortWith(ScopeId),
    TopK,
    Fft(FftType, i64),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub operands: Nodes,
    /// The values from outside that its combiner or comparator uses.
    pub captures: Nodes,
    /// For a node with results, these two describe the first.
    pub element: ElementType,
    pub dims: Dims,
    pub results: Nodes,
    pub scope: ScopeId,
    pub origin: Origin,
}

/// The op of the program that a node comes from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub op: &'static str,
    pub position: Option<Position>,
}

impl Node {
    /// At most `i64::MAX`, which [`Graph::check_sizes`] refuses.
    pub fn len(&self) -> i64 {
        product(&self.dims)
    }

    pub fn bytes(&self) -> i64 {
        self.len().saturating_mul(self.element.bytes() as i64)
    }

    pub fn splat(&self) -> Option<&[u8]> {
        match &self.kind {
            Kind::Constant(literal) => literal.splat(),
            _ => None,
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.origin.position)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Entry,
    Loop,
    Branch,
    /// A combiner or a comparator.
    Scalar,
}

/// A region of the program.
#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub depth: usize,
    /// Whether it is a loop or lies inside one.
    pub repeats: bool,
    /// The loop or branch node that runs it.
    pub owner: Option<NodeId>,
    pub arguments: Vec<NodeId>,
    pub results: Vec<NodeId>,
    /// The nodes that run, in this order, even if nothing uses them.
    pub effects: Vec<NodeId>,
    pub counter: Option<Counter>,
}

/// The argument of a loop's body that counts its trips, and the values that it takes there.
#[derive(Clone, Debug)]
pub struct Counter {
    pub number: usize,
    pub range: std::ops::Range<i64>,
}

type NodeKey = (Kind, Nodes, ElementType, Dims, ScopeId);

/// Each node comes after all that it uses, the nodes of its scopes included.
pub struct Graph {
    pub nodes: Vec<Node>,
    pub scopes: Vec<Scope>,
    pub calls: Vec<crate::ffi::Call>,
    pub target: Target,
    shared: FxHashMap<NodeKey, NodeId>,
    /// The scopes being built, outermost first.
    open: Vec<ScopeId>,
    origin: Origin,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<ScopeId> for Graph {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }
}

pub fn product(dims: &[i64]) -> i64 {
    dims.iter().fold(1, |count, &size| count.saturating_mul(size))
}

/// The distance between neighbours along each dimension of a row-major array.
pub fn row_major_strides(dims: &[i64]) -> Dims {
    (0..dims.len()).map(|dimension| product(&dims[dimension + 1..])).collect()
}

impl Graph {
    fn new(target: Target) -> Self {
        let (nodes, scopes, calls, shared, open, origin) = Default::default();
        Self { nodes, scopes, calls, target, shared, open, origin }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The node whose memory holds this one's elements in the same order.
    pub fn storage(&self, id: NodeId) -> NodeId {
        if self[id].kind == Kind::Reshape { self[id].operands[0] } else { id }
    }

    /// The node that computes this one: itself, or the one that it is a result of.
    pub fn producer(&self, id: NodeId) -> NodeId {
        if let Kind::Result(_) = self[id].kind { self[id].operands[0] } else { id }
    }

    /// The operands whose memory a node takes over, if nothing else needs them.
    pub fn overwritten(&self, id: NodeId) -> Nodes {
        let node = &self[id];
        match &node.kind {
            Kind::Update => node.operands[..1].into(),
            Kind::Scatter(..) | Kind::While { .. } => node.operands[..node.results.len()].into(),
            Kind::Call { aliases, .. } => aliases.iter().map(|&(_, operand)| node.operands[operand]).collect(),
            _ => Nodes::new(),
        }
    }

    /// Refuses arrays so large that index arithmetic on them could overflow.
    fn check_sizes(&self, from: usize) -> Result<(), Diagnostic> {
        match self.nodes[from..].iter().find(|node| node.bytes() > 1 << 56) {
            Some(node) => Err(node.error(format!("`{}` works on more than 2^56 bytes", node.origin.op))),
            None => Ok(()),
        }
    }

    fn dims(&self, id: NodeId) -> Dims {
        self[id].dims.clone()
    }

    fn current_scope(&self) -> ScopeId {
        self.open[self.open.len() - 1]
    }

    fn scope_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.scopes[id.0 as usize]
    }

    /// Starts a scope whose arguments have these shapes.
    fn open_scope(&mut self, kind: ScopeKind, arguments: impl IntoIterator<Item = (ElementType, Dims)>) -> ScopeId {
        let (id, depth) = (ScopeId(self.scopes.len() as u32), self.open.len());
        let repeats = kind == ScopeKind::Loop || self.open.last().is_some_and(|&outer| self[outer].repeats);
        let arguments = (arguments.into_iter().enumerate())
            .map(|(number, (element, dims))| self.push((Kind::Argument(number), Nodes::new(), element, dims, id)))
            .collect();
        self.scopes.push(Scope {
            kind,
            depth,
            repeats,
            owner: None,
            arguments,
            results: vec![],
            effects: vec![],
            counter: None,
        });
        self.open.push(id);
        id
    }

    fn close_scope(&mut self, results: Vec<NodeId>) {
        self.scope_mut(self.current_scope()).results = results;
        self.open.pop();
    }

    /// The outermost scope that has all of `inputs`. Work leaves a loop, but not a branch, which may never run.
    fn outermost_scope(&self, inputs: impl Iterator<Item = NodeId>) -> ScopeId {
        let branch = self.open.iter().rposition(|&scope| self[scope].kind == ScopeKind::Branch).unwrap_or(0);
        self.open[inputs.map(|input| self[self[input].scope].depth).fold(branch, usize::max)]
    }

    fn push(&mut self, (kind, operands, element, dims, scope): NodeKey) -> NodeId {
        let (captures, results, origin) = (Nodes::new(), Nodes::new(), self.origin);
        self.nodes.push(Node { kind, operands, captures, element, dims, results, scope, origin });
        NodeId(self.nodes.len() as u32 - 1)
    }

    fn intern(&mut self, key: NodeKey) -> NodeId {
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = self.push(key.clone());
            self.shared.insert(key, id);
            id
        })
    }

    /// Adds a pure node with one value.
    fn add(&mut self, kind: Kind, operands: &[NodeId], element: ElementType, dims: Dims) -> NodeId {
        if dims.contains(&0) {
            return self.zeros(element, &dims);
        }
        let scope = self.outermost_scope(operands.iter().copied());
        self.intern((kind, operands.into(), element, dims, scope))
    }

    /// Adds a pure node with results of these shapes, and returns them.
    fn add_with_results(&mut self, kind: Kind, operands: &[NodeId], shapes: &[(ElementType, Dims)]) -> Nodes {
        let captures = match kind {
            Kind::Reduce { combiner: Combiner::Scope(scope), .. }
            | Kind::Scan { combiner: Combiner::Scope(scope), .. }
            | Kind::Scatter(_, Combiner::Scope(scope))
            | Kind::Routine(Routine::SortWith(scope)) => self.captures(scope),
            _ => Nodes::new(),
        };
        let scope = self.outermost_scope(operands.iter().chain(&captures).copied());
        let (element, dims) = shapes[0].clone();
        let id = self.intern((kind, operands.into(), element, dims, scope));
        if self[id].results.is_empty() {
            self.nodes[id.index()].captures = captures;
            self.add_results(id, shapes);
        }
        self[id].results.clone()
    }

    /// Adds a node that stays where the program has it.
    fn add_in_order(
        &mut self,
        kind: Kind,
        operands: &[NodeId],
        shapes: &[(ElementType, Dims)],
        effect: bool,
    ) -> NodeId {
        let scope = self.current_scope();
        let id = self.push((kind, operands.into(), ElementType::Pred, Dims::new(), scope));
        self.add_results(id, shapes);
        if effect {
            self.scope_mut(scope).effects.push(id);
        }
        id
    }

    fn add_results(&mut self, id: NodeId, shapes: &[(ElementType, Dims)]) {
        for (number, (element, dims)) in shapes.iter().cloned().enumerate() {
            let result = self.push((Kind::Result(number), smallvec::smallvec![id], element, dims, self[id].scope));
            self.nodes[id.index()].results.push(result);
        }
    }

    /// The nodes of other scopes that a scalar scope uses.
    fn captures(&self, scope: ScopeId) -> Nodes {
        let first = self[scope].arguments.first().map_or(0, |argument| argument.index());
        let last = self[scope].results.iter().max().map_or(0, |result| result.index() + 1);
        let inner = self.nodes[first..last.max(first)].iter().filter(|node| node.scope == scope);
        let used = inner.flat_map(|node| node.operands.iter().chain(&node.captures)).chain(&self[scope].results);
        used.copied().filter(|&used| self[used].scope != scope).collect()
    }

    fn shapes(&self, ids: &[NodeId]) -> Vec<(ElementType, Dims)> {
        ids.iter().map(|&id| (self[id].element, self.dims(id))).collect()
    }
}
