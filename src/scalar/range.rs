//! Bounds on integer expressions. They remove the wrapping and clamping of indices that are plainly in range.

use super::{Expr, Exprs, Node, Predicate, Primitive, Type};
use Primitive::*;

/// The least and the greatest value, read as signed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    least: i64,
    most: i64,
}

impl Range {
    fn of_type(ty: Type) -> Self {
        let most = (ty.mask() >> 1) as i64;
        Self { least: !most, most }
    }

    /// `None` if there is nothing to know of the node, or it might wrap.
    fn of_node(exprs: &Exprs, node: &Node, ty: Type) -> Option<Self> {
        let (least, most) = match node {
            _ if ty.is_float() => return None,
            Node::Input(_) => return None,
            Node::Constant(bits) => (ty.signed(*bits).into(), ty.signed(*bits).into()),
            Node::Apply(primitive, operands) => {
                let last_two = [operands.len().saturating_sub(2), operands.len() - 1].map(|at| operands[at]);
                bounds(*primitive, exprs.ty(last_two[0]), last_two.map(|operand| exprs.range(operand)))?
            }
        };
        let (whole, least, most) = (Self::of_type(ty), least.try_into().ok()?, most.try_into().ok()?);
        (whole.least <= least && most <= whole.most).then_some(Self { least, most })
    }

    pub fn new(exprs: &Exprs, node: &Node, ty: Type) -> Self {
        Self::of_node(exprs, node, ty).unwrap_or(Self::of_type(ty))
    }
}

/// The bounds of a result before it wraps, from those of the last two operands, which have the type `from`.
fn bounds(primitive: Primitive, from: Type, operands: [Range; 2]) -> Option<(i128, i128)> {
    let [(a, z), (b, y)] = operands.map(|range| (i128::from(range.least), i128::from(range.most)));
    let unsigned_most = |least, most| if least >= 0 { most } else { from.mask().into() };
    let is_shift = b == y && (0..from.bits().into()).contains(&b);
    Some(match primitive {
        _ if from.is_float() => return None,
        Add => (a + b, z + y),
        Sub => (a - y, z - b),
        Mul => [a * y, z * b, z * y].iter().fold((a * b, a * b), |(least, most), &x| (least.min(x), most.max(x))),
        Select | Assume => (a.min(b), z.max(y)),
        Min => (a.min(b), z.min(y)),
        Max => (a.max(b), z.max(y)),
        And | UnsignedMin => (0, unsigned_most(a, z).min(unsigned_most(b, y))),
        Div if b == y && b > 0 => (a / b, z / b),
        Rem if b > 0 => (1 - y, y - 1),
        UnsignedDiv if b > 0 => (a.max(0) / y, unsigned_most(a, z) / b),
        UnsignedRem if b > 0 => (0, y - 1),
        ShiftRight if is_shift => (a >> b, z >> b),
        UnsignedShiftRight if is_shift => (a.max(0) >> b, unsigned_most(a, z) >> b),
        ZeroExtend => (a.max(0), unsigned_most(a, z)),
        Resize => (a, z),
        _ => return None,
    })
}

impl Exprs {
    /// An integer, under another name that is used only where it lies in a range.
    pub fn assume(&mut self, integer: Expr, least: i64, most: i64) -> Expr {
        let (ty, whole) = (self.ty(integer), Range::of_type(self.ty(integer)));
        if least < whole.least || most > whole.most {
            return integer;
        }
        let operands = [integer, self.int(ty, least), self.int(ty, most)];
        self.apply(Assume, ty, &operands)
    }

    pub(super) fn is_natural(&self, integer: Expr) -> bool {
        self.range(integer).least >= 0
    }

    /// A simpler form of a primitive on two integers, which their ranges allow.
    pub(super) fn fold_by_range(&mut self, primitive: Primitive, ty: Type, a: Expr, b: Expr) -> Option<Expr> {
        let (left, right) = (self.range(a), self.range(b));
        let is_natural = self.is_natural(a) && self.is_natural(b);
        // Whether `a < b`, or `a <= b`, if that is certain.
        let less = (left.most < right.least).then_some(true).or((left.least >= right.most).then_some(false));
        let at_most = (left.most <= right.least).then_some(true).or((left.least > right.most).then_some(false));
        let (first, second) = match at_most.or(less) {
            Some(true) => (Some(a), Some(b)),
            Some(false) => (Some(b), Some(a)),
            None => (None, None),
        };
        match primitive {
            Compare(Predicate::Lt) => less.map(|holds| self.bool(holds)),
            Compare(Predicate::Le) => at_most.map(|holds| self.bool(holds)),
            Compare(Predicate::UnsignedLt) if is_natural => less.map(|holds| self.bool(holds)),
            Compare(Predicate::UnsignedLe) if is_natural => at_most.map(|holds| self.bool(holds)),
            Compare(test @ (Predicate::Eq | Predicate::Ne)) if less == Some(true) || at_most == Some(false) => {
                Some(self.bool(test == Predicate::Ne))
            }
            Min => first,
            Max => second,
            UnsignedMin if is_natural => first,
            UnsignedMax if is_natural => second,
            Div if is_natural => Some(self.apply(UnsignedDiv, ty, &[a, b])),
            Rem if is_natural => Some(self.apply(UnsignedRem, ty, &[a, b])),
            _ => None,
        }
    }
}
