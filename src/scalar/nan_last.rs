//! Recognizes how JAX orders floats for a search: it makes zeros and NaNs positive, and then compares in total order.
//!
//! The machine's own comparison gives the same answer in half the time, which a binary search waits for at each step.

use super::{Expr, Exprs, Node, Primitive};

impl Exprs {
    /// Whether `a < b` in total order, if neither can be a negative zero nor any NaN but the default one.
    pub(super) fn standardized_less(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let (a, b) = (self.before_standardizing(a)?, self.before_standardizing(b)?);
        let (is_at_least, is_number) = (self.le(b, a), self.eq(a, a));
        let is_less = self.not(is_at_least);
        Some(self.and(is_less, is_number))
    }

    /// `x`, if `expr` is `x != x ? NaN : x == 0 ? 0 : x`. A constant may be that already.
    fn before_standardizing(&mut self, expr: Expr) -> Option<Expr> {
        if let Some(value) = self.as_float(expr) {
            return (value.is_sign_positive() && !value.is_nan() || value < 0.0).then_some(expr);
        }
        let otherwise = |exprs: &Self, select| match exprs.node(select) {
            Node::Apply(Primitive::Select, operands) => Some(operands[2]),
            _ => None,
        };
        let x = otherwise(self, otherwise(self, expr)?)?;
        let [zero, nan] = [0.0, f64::NAN].map(|value| self.float(self.ty(x), value));
        let (is_zero, is_nan) = (self.eq(x, zero), self.ne(x, x));
        let number = self.select(is_zero, zero, x);
        (self.select(is_nan, nan, number) == expr).then_some(x)
    }
}
