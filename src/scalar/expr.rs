//! Pure expressions over machine types. Equal expressions are one node.

use super::range::Range;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A machine type. Integers have no sign: the primitives do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    /// The width of a value.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// Whether this is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer type of the same width.
    pub fn integer(self) -> Self {
        match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            integer => integer,
        }
    }

    /// The signed value of a constant's bits.
    pub(super) fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    /// A constant of this type with every bit set.
    pub(super) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

/// A comparison. On floats the plain orders are false for NaN, and `Ne` is true. On integers they are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq,
    Ne,
    Lt,
    Le,
    UnsignedLt,
    UnsignedLe,
    /// Either float is NaN.
    Unordered,
}

/// A Rust function that generated code calls on `count` lanes at once.
#[derive(Clone, Copy, Debug)]
pub struct LibraryFunction {
    /// Names the function in generated code, and identifies it.
    pub name: &'static str,
    /// Reads `count` values of the expression's type from `x` and `y`, and writes as many to `result`. A function of
    /// one argument gets it twice.
    pub apply: unsafe extern "C" fn(x: *const u8, y: *const u8, result: *mut u8, count: usize),
}

impl PartialEq for LibraryFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for LibraryFunction {}

impl std::hash::Hash for LibraryFunction {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// An operation that the machine has, or nearly. Floats round to nearest and are never contracted or reassociated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    // Integers, which wrap, and floats.
    Add,
    Sub,
    Mul,
    /// For integers it is signed. The divisor must not be zero nor the quotient overflow, even if the result is unused.
    Div,
    Compare(Predicate),
    /// The operands are a `Bool`, the value if true and the value if false.
    Select,

    // Integers. `Bool` has the bitwise ones. Divisors are as for `Div`.
    UnsignedDiv,
    Rem,
    UnsignedRem,
    And,
    Or,
    Xor,
    /// A shift by the width or more gives a value that only a `Select` may discard.
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    PopulationCount,
    CountLeadingZeros,
    /// On three `I32`: the first, plus the products of the second's four unsigned bytes and the third's signed ones.
    ByteDot,
    /// The first operand, which is known to lie from the second to the third.
    Assume,

    // Floats.
    Neg,
    Abs,
    CopySign,
    /// `a * b + c`, rounded once.
    Fma,
    Sqrt,
    Floor,
    Ceil,
    Truncate,
    RoundToEven,

    // Conversions to the expression's type.
    /// Integer to integer or float to float. Wider integers get copies of the sign bit.
    Resize,
    ZeroExtend,
    SignedToFloat,
    UnsignedToFloat,
    /// Rounds toward zero. Out of range, it gives a value that only a `Select` may discard.
    FloatToSigned,
    FloatToUnsigned,
    Bitcast,
    /// From the `I16` bits of an IEEE half to `F32`.
    HalfToFloat,
    /// From `F32` to the `I16` bits of the nearest IEEE half.
    FloatToHalf,

    /// The operands are `needed`, `otherwise`, `x` and `y`. It is `function(x, y)` where `needed` holds, and the call is
    /// skipped if no lane needs it: for the rare arguments that inline code does not cover.
    CallWhere(&'static LibraryFunction),
}

/// An expression in an [`Exprs`]. Each comes after its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

impl Expr {
    /// Its place in [`Exprs::nodes`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an expression is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The value's bits, with the unused high ones clear.
    Constant(u64),
    /// A value that the expression's user gives a meaning to, such as a load.
    Input(u32),
    Apply(Primitive, SmallVec<[Expr; 4]>),
}

/// An arena of expressions.
#[derive(Clone, Debug, Default)]
pub struct Exprs {
    nodes: Vec<(Node, Type)>,
    ranges: Vec<Range>,
    ids: FxHashMap<(Node, Type), Expr>,
}

impl Exprs {
    /// What `expr` is.
    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.index()].0
    }

    /// The type of `expr`.
    pub fn ty(&self, expr: Expr) -> Type {
        self.nodes[expr.index()].1
    }

    /// Every expression, in the order of [`Expr::index`].
    pub fn nodes(&self) -> &[(Node, Type)] {
        &self.nodes
    }

    /// The constant with these low bits.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Expr {
        self.intern(Node::Constant(bits & ty.mask()), ty)
    }

    /// The bits of an expression that is a constant.
    pub fn as_constant(&self, expr: Expr) -> Option<u64> {
        match self.node(expr) {
            Node::Constant(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The [`Node::Input`] with this number.
    pub fn input(&mut self, ty: Type, id: u32) -> Expr {
        self.intern(Node::Input(id), ty)
    }

    /// Applies a primitive, whose result has the type `ty`. Constants and exact identities fold.
    pub fn apply(&mut self, primitive: Primitive, ty: Type, operands: &[Expr]) -> Expr {
        self.fold(primitive, ty, operands).unwrap_or_else(|| self.intern(Node::Apply(primitive, operands.into()), ty))
    }

    pub(super) fn range(&self, expr: Expr) -> Range {
        self.ranges[expr.index()]
    }

    fn intern(&mut self, node: Node, ty: Type) -> Expr {
        let id = *self.ids.entry((node, ty)).or_insert_with_key(|key| {
            self.nodes.push(key.clone());
            Expr(self.nodes.len() as u32 - 1)
        });
        if id.index() == self.ranges.len() {
            self.ranges.push(Range::new(self, self.node(id), ty));
        }
        id
    }
}
