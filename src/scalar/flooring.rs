//! Recognizes NumPy's `//` and `%` by a positive constant, which JAX spells with truncating division and corrections.
//!
//! Both corrections become a test for a negative remainder. By a power of two, they are a shift and a mask.

use super::{Expr, Exprs, Node, Predicate, Primitive};
use Primitive::*;

impl Exprs {
    /// `sign(x) != 1` is `x < 1`.
    pub(super) fn fold_sign_test(&mut self, sign: Expr, one: Expr) -> Option<Expr> {
        let raised = self.with_constant(sign, Min, 1).filter(|_| self.as_constant(one) == Some(1))?;
        Some(self.lt(self.with_constant(raised, Max, -1).unwrap_or(raised), one))
    }

    /// `x < 1 && r != 0` and `r < 0 && r != 0` are `r < 0`, where `r` is a remainder of `x`.
    pub(super) fn fold_correction_test(&mut self, is_low: Expr, is_inexact: Expr) -> Option<Expr> {
        let rest = self.with_constant(is_inexact, Compare(Predicate::Ne), 0)?;
        if self.with_constant(is_low, Compare(Predicate::Lt), 0) == Some(rest) {
            return Some(is_low);
        }
        let x = self.with_constant(is_low, Compare(Predicate::Lt), 1)?;
        let (dividend, _) =
            self.by_constant(rest, Rem).or(self.by_constant(rest, UnsignedRem).filter(|_| self.is_natural(x)))?;
        let zero = self.int(self.ty(x), 0);
        (dividend == x).then(|| self.lt(rest, zero))
    }

    /// `r < 0 ? q - 1 : q` and `r < 0 ? r + divisor : r`.
    pub(super) fn fold_correction(&mut self, is_negative: Expr, corrected: Expr, truncated: Expr) -> Option<Expr> {
        let rest = self.with_constant(is_negative, Compare(Predicate::Lt), 0)?;
        let (x, divisor) =
            self.by_constant(rest, Rem).filter(|&(_, divisor)| divisor > 0 && divisor.count_ones() == 1)?;
        let ty = self.ty(x);
        let (primitive, operand) = if truncated == rest && self.with_constant(corrected, Add, divisor) == Some(rest) {
            (And, divisor - 1)
        } else if self.with_constant(truncated, Div, divisor)? == x
            && self.with_constant(corrected, Sub, 1)? == truncated
        {
            (ShiftRight, divisor.ilog2().into())
        } else {
            return None;
        };
        let operand = self.int(ty, operand);
        Some(self.apply(primitive, ty, &[x, operand]))
    }

    /// The operands of `expr`, if it applies `primitive` to an integer and a constant.
    fn by_constant(&self, expr: Expr, primitive: Primitive) -> Option<(Expr, i64)> {
        match self.node(expr) {
            Node::Apply(applied, operands) if *applied == primitive && !self.ty(operands[0]).is_float() => {
                Some((operands[0], self.ty(operands[0]).signed(self.as_constant(*operands.get(1)?)?)))
            }
            _ => None,
        }
    }

    /// `x`, if `expr` is `primitive(x, constant)`.
    fn with_constant(&self, expr: Expr, primitive: Primitive, constant: i64) -> Option<Expr> {
        self.by_constant(expr, primitive).filter(|&(_, found)| found == constant).map(|(x, _)| x)
    }
}
