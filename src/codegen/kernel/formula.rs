//! Scalar expressions together with the loads, indices and loops that they depend on.

use super::{Affine, Loop, Term};
use crate::codegen::graph::NodeId;
use crate::ir::ElementType;
use crate::scalar::{self, Expr, Exprs, Node, Primitive, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// An array in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Node(NodeId),
    /// A buffer of the plan, by its number.
    Buffer(u32),
}

/// A place in memory, in units of the type that is loaded or stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The place of the array in [`Formula::sources`].
    pub source: u32,
    /// The size of that array.
    pub len: i64,
    pub index: Affine,
    /// Where this is false the index may be out of bounds, and must not be touched.
    pub guard: Option<Expr>,
}

/// Writes adjacent values: one, or the two parts of a complex number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    pub access: Access,
    pub parts: SmallVec<[Expr; 2]>,
}

impl Store {
    pub fn operands(&self) -> impl Iterator<Item = Expr> {
        self.access.operands().chain(self.parts.iter().copied())
    }
}

impl Access {
    pub fn operands(&self) -> impl Iterator<Item = Expr> {
        self.index.values().chain(self.guard)
    }
}

/// What a [`Node::Input`] stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Index(Affine),
    Load(Access),
    /// A value that the code around the expressions provides, such as an accumulator.
    Variable,
}

/// The finished expressions of a [`Formula`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Code {
    pub nodes: Vec<(Node, Type)>,
    pub inputs: Vec<Input>,
}

impl Code {
    pub fn ty(&self, expr: Expr) -> Type {
        self.nodes[expr.index()].1
    }

    pub fn input(&self, expr: Expr) -> Option<&Input> {
        if let Node::Input(id) = self.nodes[expr.index()].0 { Some(&self.inputs[id as usize]) } else { None }
    }

    pub fn operands(&self, expr: Expr) -> SmallVec<[Expr; 4]> {
        match (&self.nodes[expr.index()].0, self.input(expr)) {
            (Node::Apply(_, operands), _) => operands.clone(),
            (_, Some(Input::Index(index))) => index.values().collect(),
            (_, Some(Input::Load(access))) => access.operands().collect(),
            _ => SmallVec::new(),
        }
    }

    /// `roots` and all that they depend on, operands first, but for those that are `known`.
    pub fn closure(&self, roots: impl IntoIterator<Item = Expr>, known: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let (mut pending, mut found): (Vec<Expr>, rustc_hash::FxHashSet<Expr>) =
            (roots.into_iter().collect(), Default::default());
        while let Some(expr) = pending.pop() {
            if !known(expr) && found.insert(expr) {
                pending.extend(self.operands(expr));
            }
        }
        let mut found: Vec<Expr> = found.into_iter().collect();
        found.sort_unstable();
        found
    }
}

/// Expressions under construction.
#[derive(Default)]
pub struct Formula {
    pub exprs: Exprs,
    pub sources: Vec<Source>,
    /// The trip count of each loop.
    pub extents: Vec<i64>,
    /// A loop that, were it split so that its inner part had this many trips, would spare a division.
    pub wanted_split: Option<(Loop, i64)>,
    inputs: Vec<Input>,
    input_ids: FxHashMap<Input, u32>,
    source_ids: FxHashMap<Source, u32>,
    ranges: FxHashMap<Expr, (i64, i64)>,
}

impl Formula {
    pub fn code(&self) -> Code {
        Code { nodes: self.exprs.nodes().to_vec(), inputs: self.inputs.clone() }
    }

    pub fn add_loop(&mut self, extent: i64) -> Loop {
        self.extents.push(extent);
        Loop(self.extents.len() as u8 - 1)
    }

    pub fn variable(&mut self, ty: Type) -> Expr {
        self.inputs.push(Input::Variable);
        self.exprs.input(ty, self.inputs.len() as u32 - 1)
    }

    fn input(&mut self, ty: Type, input: Input) -> Expr {
        let id = *self.input_ids.entry(input).or_insert_with_key(|input| {
            self.inputs.push(input.clone());
            self.inputs.len() as u32 - 1
        });
        self.exprs.input(ty, id)
    }

    /// The first part of the element at a row-major position of an array of `len` elements.
    pub fn access(
        &mut self,
        source: Source,
        element: ElementType,
        len: i64,
        index: &Affine,
        guard: Option<Expr>,
    ) -> Access {
        let source = *self.source_ids.entry(source).or_insert_with(|| {
            self.sources.push(source);
            self.sources.len() as u32 - 1
        });
        let parts = part_count(element);
        Access { source, len: len * parts, index: Affine::default().plus(index, parts), guard }
    }

    pub fn load(&mut self, access: &Access, element: ElementType) -> Value {
        let part = |part| Input::Load(Access { index: access.index.clone().offset(part), ..access.clone() });
        let parts: SmallVec<[Expr; 2]> =
            (0..part_count(element)).map(|n| self.input(scalar::storage_type(element), part(n))).collect();
        Value::from_storage(&mut self.exprs, element, &parts)
    }

    pub fn store(&mut self, access: Access, value: Value) -> Store {
        Store { access, parts: value.to_storage(&mut self.exprs) }
    }

    pub fn range(&self, index: &Affine) -> (i64, i64) {
        index.range(|term| match term {
            Term::Counter(counter) => (0, self.extents[counter.0 as usize] - 1),
            Term::Value(value) => self.ranges[&value],
        })
    }

    /// An index as an integer, of 32 bits where those are enough, since twice as many fit a vector.
    pub fn integer(&mut self, index: &Affine) -> Expr {
        self.integer_beside(index, 0)
    }

    /// The same, in a type that holds `other` too.
    fn integer_beside(&mut self, index: &Affine, other: i64) -> Expr {
        let (least, most) = self.range(index);
        let ty =
            if [least, most, other].iter().all(|&bound| i32::try_from(bound).is_ok()) { Type::I32 } else { Type::I64 };
        match index.as_constant() {
            Some(constant) => self.exprs.int(ty, constant),
            None => self.input(ty, Input::Index(index.clone())),
        }
    }

    /// An integer that is known to lie in a range, as an index.
    pub fn bounded(&mut self, value: Expr, range: (i64, i64)) -> Affine {
        if let Some(bits) = self.exprs.as_constant(value) {
            return Affine::from(if self.exprs.ty(value) == Type::I32 { (bits as i32).into() } else { bits as i64 });
        }
        let known = self.ranges.entry(value).or_insert(range);
        *known = (known.0.max(range.0), known.1.min(range.1));
        Term::Value(value).into()
    }

    /// Whether `0 <= index < limit`.
    pub fn is_below(&mut self, index: &Affine, limit: i64) -> Expr {
        match self.range(index) {
            (least, most) if least >= 0 && most < limit => self.exprs.bool(true),
            (least, most) if most < 0 || least >= limit => self.exprs.bool(false),
            _ => {
                let index = self.integer_beside(index, limit);
                let limit = self.exprs.int(self.exprs.ty(index), limit);
                self.exprs.unsigned_lt(index, limit)
            }
        }
    }

    /// An integer of the program as the nearest index from 0 to `last`, and whether it was one already.
    pub fn clamp(&mut self, value: Value, last: i64) -> (Affine, Expr) {
        let exprs = &mut self.exprs;
        let ty = if value.element.bits() <= 32 && i32::try_from(last).is_ok() { Type::I32 } else { Type::I64 };
        let (given, zero, limit) = (value.parts()[0], exprs.int(ty, 0), exprs.int(ty, last));
        let wide = if value.element.is_signed() { exprs.resize(given, ty) } else { exprs.zero_extend(given, ty) };
        let raised = if value.element.is_signed() { exprs.max(wide, zero) } else { wide };
        let (clamped, fits) =
            (exprs.apply(Primitive::UnsignedMin, ty, &[raised, limit]), exprs.unsigned_le(wide, limit));
        (if last == 0 { Affine::default() } else { self.bounded(clamped, (0, last)) }, fits)
    }

    /// The quotient, rounded down, and the remainder. Mostly they follow from the ranges, with no division.
    pub fn divide(&mut self, index: &Affine, divisor: i64) -> (Affine, Affine) {
        let (whole, rest): (SmallVec<_>, _) = index.terms.iter().copied().partition(|(_, by)| by % divisor == 0);
        let rest = Affine { terms: rest, constant: index.constant };
        let (least, most) = self.range(&rest);
        let floor = least.div_euclid(divisor);
        let quotient = Affine {
            terms: whole.into_iter().map(|(term, by): (Term, i64)| (term, by / divisor)).collect(),
            constant: floor,
        };
        let (rest, span) = (rest.offset(floor.wrapping_mul(-divisor)), most.div_euclid(divisor).saturating_sub(floor));
        if span == 0 {
            return (quotient, rest);
        }
        self.wanted_split = self.wanted_split.or_else(|| {
            rest.terms.iter().find_map(|&(term, by)| {
                let (Term::Counter(counter), inner) = (term, divisor / by.saturating_abs()) else { return None };
                let extent = self.extents[counter.0 as usize];
                (divisor % by == 0 && inner < extent && extent % inner == 0).then_some((counter, inner))
            })
        });
        let dividend = self.integer_beside(&rest, divisor);
        let ty = self.exprs.ty(dividend);
        let operands = [dividend, self.exprs.int(ty, divisor)];
        let [extra, remainder] =
            [Primitive::UnsignedDiv, Primitive::UnsignedRem].map(|op| self.exprs.apply(op, ty, &operands));
        (quotient.plus(&self.bounded(extra, (0, span)), 1), self.bounded(remainder, (0, divisor - 1)))
    }

    /// The index of the element at a row-major position.
    pub fn unflatten(&mut self, position: &Affine, dims: &[i64]) -> Vec<Affine> {
        let (mut index, mut outer) = (vec![Affine::default(); dims.len()], position.clone());
        let first = dims.iter().position(|&size| size > 1).unwrap_or(dims.len());
        for dimension in (first..dims.len()).rev() {
            match dimension == first {
                true => index[dimension] = std::mem::take(&mut outer),
                false => (outer, index[dimension]) = self.divide(&outer, dims[dimension]),
            }
        }
        index
    }
}

pub(super) fn part_count(element: ElementType) -> i64 {
    if element.is_complex() { 2 } else { 1 }
}
