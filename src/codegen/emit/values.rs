//! Emits expressions, each once for as long as its block is in reach.
//!
//! A value is a vector only if it differs between lanes, and is repeated only if it differs between copies.

use super::builder::{Builder, Value};
use super::memory::Pointer;
use crate::codegen::kernel::{Affine, Code, Input, Loop};
use crate::scalar::{Expr, Node};
use smallvec::SmallVec;

/// Where the arrays of the expressions are.
pub enum Bases<'c, 'a> {
    /// One pointer for each source.
    Fixed(Vec<Value<'c, 'a>>),
    /// A table of pointers, and for each source its place there and whether that changes during a run.
    Slots(Value<'c, 'a>, Vec<(i64, bool)>),
}

/// An expression's value in each copy of the body, or its one value in all of them.
pub type Copies<'c, 'a> = SmallVec<[Value<'c, 'a>; 1]>;

pub struct Values<'c, 'a, 'b> {
    pub builder: &'b Builder<'c, 'a>,
    pub code: &'b Code,
    pub bases: Bases<'c, 'a>,
    /// The value of each loop's counter in the first lane and the first copy. `None` is zero.
    pub counters: Vec<Option<Value<'c, 'a>>>,
    pub lanes: Option<(Loop, i64)>,
    pub copies: Option<(Loop, i64)>,
    values: Vec<Copies<'c, 'a>>,
    is_copied: Vec<bool>,
    defined: Vec<Expr>,
    pub(super) pointers: Vec<Pointer<'c, 'a>>,
}

impl<'c, 'a, 'b> Values<'c, 'a, 'b> {
    pub fn new(builder: &'b Builder<'c, 'a>, code: &'b Code, bases: Bases<'c, 'a>) -> Self {
        let (values, is_copied) = (vec![Copies::new(); code.nodes.len()], vec![false; code.nodes.len()]);
        let (counters, defined, pointers) = Default::default();
        Self { builder, code, bases, counters, lanes: None, copies: None, values, is_copied, defined, pointers }
    }

    /// Forgets, after `emit`, what it defined.
    pub fn scoped<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let (defined, pointers) = (self.defined.len(), self.pointers.len());
        let result = emit(self);
        self.defined.drain(defined..).for_each(|expr| self.values[expr.index()].clear());
        self.pointers.truncate(pointers);
        result
    }

    pub fn bind(&mut self, variable: Expr, values: &[Value<'c, 'a>]) {
        (self.values[variable.index()], self.is_copied[variable.index()]) = (values.into(), values.len() > 1);
        self.defined.push(variable);
    }

    pub fn copy_count(&self) -> usize {
        self.copies.map_or(1, |(_, copies)| copies as usize)
    }

    /// An expression that has been emitted, with at least this many lanes.
    pub fn get(&self, expr: Expr, copy: usize, lanes: i64) -> Value<'c, 'a> {
        match self.code.nodes[expr.index()] {
            (Node::Constant(bits), ty) => self.builder.constant(ty, bits, lanes),
            _ => self
                .builder
                .splat(self.values[expr.index()][if self.is_copied[expr.index()] { copy } else { 0 }], lanes),
        }
    }

    pub fn is_emitted(&self, expr: Expr) -> bool {
        !self.values[expr.index()].is_empty()
    }

    pub fn lanes_of(&self, expr: Expr) -> i64 {
        self.values[expr.index()].first().map_or(1, |value| value.lanes)
    }

    /// Emits expressions that have no lanes and no copies, and returns them.
    pub fn scalars(&mut self, exprs: &[Expr]) -> Vec<Value<'c, 'a>> {
        self.force(exprs.iter().copied());
        exprs.iter().map(|&expr| self.get(expr, 0, 1)).collect()
    }

    /// Emits here whatever of these expressions has not been emitted.
    pub fn force(&mut self, exprs: impl IntoIterator<Item = Expr>) {
        let is_known =
            |expr: Expr| self.is_emitted(expr) || matches!(self.code.nodes[expr.index()].0, Node::Constant(_));
        let missing = self.code.closure(exprs, is_known);
        for &expr in &missing {
            let moves = match self.code.input(expr) {
                Some(Input::Index(index)) => self.moves_with_copies(index),
                Some(Input::Load(access)) => self.moves_with_copies(&access.index),
                _ => false,
            };
            self.is_copied[expr.index()] =
                moves || self.code.operands(expr).iter().any(|operand| self.is_copied[operand.index()]);
        }
        // One copy after another, so that few values are live at once.
        for copy in 0..self.copy_count() {
            for &expr in &missing {
                if self.values[expr.index()].len() == copy && (copy == 0 || self.is_copied[expr.index()]) {
                    let values = self.emit(expr, copy);
                    self.values[expr.index()].extend(values);
                }
            }
        }
        self.defined.extend(missing);
    }

    fn moves_with_copies(&self, index: &Affine) -> bool {
        self.copies.is_some_and(|(along, _)| index.stride(along) != 0)
    }

    pub(super) fn is_copied(&self, expr: Expr) -> bool {
        self.is_copied[expr.index()]
    }

    /// The value in one copy, and perhaps in the next ones too.
    fn emit(&mut self, expr: Expr, copy: usize) -> Copies<'c, 'a> {
        let (code, ty) = (self.code, self.code.ty(expr));
        smallvec::smallvec![match (&code.nodes[expr.index()].0, code.input(expr)) {
            (Node::Apply(primitive, operands), _) => {
                let lanes = operands.iter().map(|&operand| self.lanes_of(operand)).max().unwrap_or(1);
                let operands: SmallVec<[_; 4]> =
                    operands.iter().map(|&operand| self.get(operand, copy, lanes)).collect();
                self.builder.primitive(*primitive, ty, &operands)
            }
            (_, Some(Input::Index(index))) => self.index(index, ty, copy),
            (_, Some(Input::Load(access))) if self.is_transposed(access) =>
                return self.load_transposed(access, ty, copy),
            (_, Some(Input::Load(access))) => self.load(access, ty, copy),
            _ => unreachable!("variables are bound before they are used"),
        }]
    }
}
