//! Each scalar primitive as LLVM, at any width.

use super::builder::{Builder, Kind, Value};
use crate::codegen::target;
use crate::scalar::{LibraryFunction, Predicate, Primitive, Type};

impl<'c, 'a> Builder<'c, 'a> {
    /// The operands all have the same number of lanes.
    pub fn primitive(&self, primitive: Primitive, ty: Type, operands: &[Value<'c, 'a>]) -> Value<'c, 'a> {
        use Primitive::*;
        let (first, Kind::Scalar(from)) = (operands[0], operands[0].kind) else {
            unreachable!("expressions have scalar types")
        };
        let by_type = |float, integer| if from.is_float() { float } else { integer };
        let by_size = |wider, narrower| if ty.bits() > from.bits() { wider } else { narrower };
        let name = match primitive {
            Add => by_type("llvm.fadd", "llvm.add"),
            Sub => by_type("llvm.fsub", "llvm.sub"),
            Mul => by_type("llvm.fmul", "llvm.mul"),
            Div => by_type("llvm.fdiv", "llvm.sdiv"),
            Select => "llvm.select",
            UnsignedDiv => "llvm.udiv",
            Rem => "llvm.srem",
            UnsignedRem => "llvm.urem",
            And => "llvm.and",
            Or => "llvm.or",
            Xor => "llvm.xor",
            ShiftLeft => "llvm.shl",
            ShiftRight => "llvm.ashr",
            UnsignedShiftRight => "llvm.lshr",
            Min => "llvm.intr.smin",
            Max => "llvm.intr.smax",
            UnsignedMin => "llvm.intr.umin",
            UnsignedMax => "llvm.intr.umax",
            PopulationCount => "llvm.intr.ctpop",
            Neg => "llvm.fneg",
            Abs => "llvm.intr.fabs",
            CopySign => "llvm.intr.copysign",
            Fma => "llvm.intr.fma",
            Sqrt => "llvm.intr.sqrt",
            Floor => "llvm.intr.floor",
            Ceil => "llvm.intr.ceil",
            Truncate => "llvm.intr.trunc",
            RoundToEven => "llvm.intr.roundeven",
            ByteDot => return self.byte_dot(first, operands[1], operands[2]),
            Assume => return first,
            Resize | ZeroExtend | Bitcast if from == ty => return first,
            Resize => by_type(by_size("llvm.fpext", "llvm.fptrunc"), by_size("llvm.sext", "llvm.trunc")),
            ZeroExtend => by_size("llvm.zext", "llvm.trunc"),
            SignedToFloat => "llvm.sitofp",
            UnsignedToFloat => "llvm.uitofp",
            FloatToSigned => "llvm.fptosi",
            FloatToUnsigned => "llvm.fptoui",
            Bitcast => "llvm.bitcast",
            HalfToFloat => return self.cast("llvm.fpext", self.cast("llvm.bitcast", first, Kind::Half), ty),
            FloatToHalf => return self.cast("llvm.bitcast", self.cast("llvm.fptrunc", first, Kind::Half), ty),
            CountLeadingZeros => {
                return self.op(
                    "llvm.intr.ctlz",
                    operands,
                    &[("is_zero_poison", self.unit.attribute("false"))],
                    first.kind,
                    first.lanes,
                );
            }
            Compare(predicate) => {
                let name = match predicate {
                    Predicate::Eq => by_type("oeq", "eq"),
                    Predicate::Ne => by_type("une", "ne"),
                    Predicate::Lt => by_type("olt", "slt"),
                    Predicate::Le => by_type("ole", "sle"),
                    Predicate::UnsignedLt => "ult",
                    Predicate::UnsignedLe => "ule",
                    Predicate::Unordered => "uno",
                };
                return self.compare(name, first, operands[1]);
            }
            CallWhere(function) => return self.call_where(function, operands),
        };
        self.op(name, operands, &[], ty.into(), first.lanes)
    }

    fn byte_dot(&self, sum: Value<'c, 'a>, unsigned: Value<'c, 'a>, signed: Value<'c, 'a>) -> Value<'c, 'a> {
        let (lanes, widest) = (sum.lanes, target::byte_dot_lanes());
        let split =
            |value, ty: Type| self.op("llvm.bitcast", &[value], &[], ty.into(), lanes * 32 / i64::from(ty.bits()));
        if lanes > widest && widest > 0 {
            let [low, high] = [0..lanes / 2, lanes / 2..lanes].map(|half| {
                let [sum, unsigned, signed] = [sum, unsigned, signed].map(|all| self.shuffle(all, all, half.clone()));
                self.byte_dot(sum, unsigned, signed)
            });
            return self.shuffle(low, high, 0..lanes);
        }
        if (4..=widest).contains(&lanes) {
            let name = format!("llvm.x86.avx512.vpdpbusd.{}", lanes * 32);
            return self.intrinsic(&name, &[sum, split(unsigned, Type::I8), split(signed, Type::I8)]);
        }
        // Even and odd bytes as 16-bit integers, in the form that LLVM knows as a multiply that adds pairs.
        let [unsigned, signed] = [unsigned, signed].map(|value| split(value, Type::I16));
        let shift = |name, value| self.like(name, &[value, self.constant(Type::I16, 8, 2 * lanes)]);
        let raised = [unsigned, signed].map(|value| shift("llvm.shl", value));
        [raised, [unsigned, signed]].into_iter().fold(sum, |sum, [unsigned, signed]| {
            let factors = [shift("llvm.lshr", unsigned), shift("llvm.ashr", signed)];
            let products = self.like("llvm.mul", &factors.map(|factor| self.cast("llvm.sext", factor, Type::I32)));
            let pairs = [0, 1].map(|first| self.shuffle(products, products, (first..2 * lanes).step_by(2)));
            self.like("llvm.add", &[sum, self.like("llvm.add", &pairs)])
        })
    }

    fn call_where(&self, function: &'static LibraryFunction, operands: &[Value<'c, 'a>]) -> Value<'c, 'a> {
        let &[needed, otherwise, x, y] = operands else { unreachable!("it has four operands") };
        let bits = self.op("llvm.bitcast", &[needed], &[], Kind::Bits(needed.lanes), 1);
        let any = self.compare("ne", bits, self.literal("0", bits.kind, 1));
        let called = self.when(any, true, &[otherwise], || {
            let [first, second, result] = [x, y, otherwise].map(|like| self.stack_slot(like));
            self.store(first, x);
            self.store(second, y);
            self.call_library(function, &[first, second, result, self.index(needed.lanes)]);
            vec![self.select(needed, self.load(result, otherwise.kind, otherwise.lanes), otherwise)]
        });
        called[0]
    }
}
