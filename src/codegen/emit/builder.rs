//! Builds ops of the LLVM dialect at the end of a block.

use crate::scalar::{LibraryFunction, Type};
use melior::Context;
use melior::ir::attribute::{DenseI32ArrayAttribute, FlatSymbolRefAttribute, StringAttribute};
use melior::ir::operation::OperationBuilder;
use melior::ir::{self, Attribute, Block, BlockLike, BlockRef, Identifier, Location, Module, Region, RegionLike};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Scalar(Type),
    Half,
    Pointer,
    /// An integer of any width.
    Bits(i64),
}

impl From<Type> for Kind {
    fn from(ty: Type) -> Self {
        Self::Scalar(ty)
    }
}

/// A scalar, or a vector if it has more than one lane.
#[derive(Clone, Copy)]
pub struct Value<'c, 'a> {
    raw: ir::Value<'c, 'a>,
    pub kind: Kind,
    pub lanes: i64,
}

fn type_name(kind: Kind, lanes: i64) -> String {
    let element = match kind {
        Kind::Scalar(ty) => format!("{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits()),
        Kind::Half => "f16".into(),
        Kind::Pointer => "!llvm.ptr".into(),
        Kind::Bits(bits) => format!("i{bits}"),
    };
    if lanes == 1 { element } else { format!("vector<{lanes}x{element}>") }
}

/// A module under construction.
pub struct Unit<'c> {
    context: &'c Context,
    location: Location<'c>,
    module: Module<'c>,
    types: RefCell<FxHashMap<(Kind, i64), ir::Type<'c>>>,
    attributes: RefCell<FxHashMap<String, Attribute<'c>>>,
    called: RefCell<Vec<&'static LibraryFunction>>,
}

impl<'c> Unit<'c> {
    pub fn new(context: &'c Context) -> Self {
        let (location, (types, attributes, called)) = (Location::unknown(context), Default::default());
        Self { context, location, module: Module::new(location), types, attributes, called }
    }

    pub fn finish(self) -> (Module<'c>, Vec<&'static LibraryFunction>) {
        (self.module, self.called.into_inner())
    }

    fn ty(&self, kind: Kind, lanes: i64) -> ir::Type<'c> {
        let parse = || ir::Type::parse(self.context, &type_name(kind, lanes)).expect("we spell types correctly");
        *self.types.borrow_mut().entry((kind, lanes)).or_insert_with(parse)
    }

    pub fn attribute(&self, text: &str) -> Attribute<'c> {
        let known = self.attributes.borrow().get(text).copied();
        known.unwrap_or_else(|| {
            let attribute = Attribute::parse(self.context, text).expect("we spell attributes correctly");
            self.attributes.borrow_mut().insert(text.into(), attribute);
            attribute
        })
    }

    fn integers(&self, values: &[i32]) -> Attribute<'c> {
        DenseI32ArrayAttribute::new(self.context, values).into()
    }

    fn start(&self, name: &str, attributes: &[(&str, Attribute<'c>)]) -> OperationBuilder<'c> {
        let named: SmallVec<[_; 4]> =
            attributes.iter().map(|&(name, value)| (Identifier::new(self.context, name), value)).collect();
        OperationBuilder::new(name, self.location).add_attributes(&named)
    }

    /// Adds a function, whose body `build` writes from its parameters.
    pub fn function(
        &self,
        name: &str,
        parameters: &[Kind],
        result: Option<Type>,
        build: impl for<'a> FnOnce(&Builder<'c, 'a>, &[Value<'c, 'a>]),
    ) {
        let region = Region::new();
        let (entry, arguments) = self.block(&region, parameters.iter().map(|&kind| (kind, 1)));
        build(&Builder { unit: self, region: &region, entry, current: Cell::new(entry) }, &arguments);
        self.add_function(name, parameters, result, region);
    }

    fn add_function(&self, name: &str, parameters: &[Kind], result: Option<Type>, body: Region<'c>) {
        let parameters: Vec<String> = parameters.iter().map(|&kind| type_name(kind, 1)).collect();
        let result = result.map_or("void".into(), |ty| type_name(ty.into(), 1));
        let attributes = [
            ("sym_name", StringAttribute::new(self.context, name).into()),
            ("function_type", self.attribute(&format!("!llvm.func<{result} ({})>", parameters.join(", ")))),
            ("no_unwind", self.attribute("unit")),
        ];
        self.module.body().append_operation(
            self.start("llvm.func", &attributes).add_regions([body]).build().expect("it infers nothing"),
        );
    }

    fn block<'a>(
        &self,
        region: &'a Region<'c>,
        arguments: impl Iterator<Item = (Kind, i64)>,
    ) -> (BlockRef<'c, 'a>, Vec<Value<'c, 'a>>) {
        let block = region.append_block(Block::new(&[]));
        (
            block,
            arguments
                .map(|(kind, lanes)| Value {
                    raw: block.add_argument(self.ty(kind, lanes), self.location),
                    kind,
                    lanes,
                })
                .collect(),
        )
    }
}

/// Writes the body of a function.
pub struct Builder<'c, 'a> {
    pub unit: &'a Unit<'c>,
    region: &'a Region<'c>,
    entry: BlockRef<'c, 'a>,
    current: Cell<BlockRef<'c, 'a>>,
}

/// A block, and the values to pass it.
pub type Edge<'c, 'a, 'v> = (BlockRef<'c, 'a>, &'v [Value<'c, 'a>]);

impl<'c, 'a> Builder<'c, 'a> {
    fn append(&self, operation: OperationBuilder<'c>, operands: &[Value<'c, 'a>]) -> ir::OperationRef<'c, 'a> {
        let operands: SmallVec<[_; 4]> = operands.iter().map(|operand| operand.raw).collect();
        self.current.get().append_operation(operation.add_operands(&operands).build().expect("it infers nothing"))
    }

    /// Adds an op with a result.
    pub fn op(
        &self,
        name: &str,
        operands: &[Value<'c, 'a>],
        attributes: &[(&str, Attribute<'c>)],
        kind: Kind,
        lanes: i64,
    ) -> Value<'c, 'a> {
        let operation =
            self.append(self.unit.start(name, attributes).add_results(&[self.unit.ty(kind, lanes)]), operands);
        Value { raw: operation.result(0).expect("it has one").into(), kind, lanes }
    }

    /// Adds an op whose result is like its first operand.
    pub fn like(&self, name: &str, operands: &[Value<'c, 'a>]) -> Value<'c, 'a> {
        self.op(name, operands, &[], operands[0].kind, operands[0].lanes)
    }

    pub fn cast(&self, name: &str, value: Value<'c, 'a>, kind: impl Into<Kind>) -> Value<'c, 'a> {
        self.op(name, &[value], &[], kind.into(), value.lanes)
    }

    /// The constant with these bits in every lane.
    pub fn constant(&self, ty: Type, bits: u64, lanes: i64) -> Value<'c, 'a> {
        let number = match ty {
            Type::F32 | Type::F64 => format!("{bits:#x}"),
            _ => (bits & u64::MAX >> (64 - ty.bits())).to_string(),
        };
        self.literal(&if lanes == 1 { number } else { format!("dense<{number}>") }, ty.into(), lanes)
    }

    pub fn index(&self, value: i64) -> Value<'c, 'a> {
        self.constant(Type::I64, value as u64, 1)
    }

    /// The integers 0, `step`, `2 * step`, ...
    pub fn ramp(&self, ty: Type, step: i64, lanes: i64) -> Value<'c, 'a> {
        let numbers: Vec<u64> =
            (0..lanes).map(|lane| lane.wrapping_mul(step) as u64 & u64::MAX >> (64 - ty.bits())).collect();
        self.literal(&format!("dense<{numbers:?}>"), ty.into(), lanes)
    }

    pub fn literal(&self, text: &str, kind: Kind, lanes: i64) -> Value<'c, 'a> {
        let value = self.unit.attribute(&format!("{text} : {}", type_name(kind, lanes)));
        self.op("llvm.mlir.constant", &[], &[("value", value)], kind, lanes)
    }

    pub fn poison(&self, kind: Kind, lanes: i64) -> Value<'c, 'a> {
        self.op("llvm.mlir.poison", &[], &[], kind, lanes)
    }

    /// Repeats a scalar in every lane, and leaves a vector as it is.
    pub fn splat(&self, value: Value<'c, 'a>, lanes: i64) -> Value<'c, 'a> {
        if value.lanes >= lanes {
            return value;
        }
        let first = self.insert(self.poison(value.kind, lanes), 0, value);
        self.shuffle(first, first, (0..lanes).map(|_| 0))
    }

    pub fn insert(&self, vector: Value<'c, 'a>, lane: i64, value: Value<'c, 'a>) -> Value<'c, 'a> {
        self.like("llvm.insertelement", &[vector, value, self.index(lane)])
    }

    pub fn extract(&self, vector: Value<'c, 'a>, lane: i64) -> Value<'c, 'a> {
        if vector.lanes == 1 {
            vector
        } else {
            self.op("llvm.extractelement", &[vector, self.index(lane)], &[], vector.kind, 1)
        }
    }

    /// The chosen lanes of `a` followed by `b`. If only one is chosen it must be of `a`.
    pub fn shuffle(&self, a: Value<'c, 'a>, b: Value<'c, 'a>, chosen: impl IntoIterator<Item = i64>) -> Value<'c, 'a> {
        match &chosen.into_iter().map(|lane| lane as i32).collect::<Vec<_>>()[..] {
            &[lane] => self.extract(a, lane.into()),
            mask => {
                self.op("llvm.shufflevector", &[a, b], &[("mask", self.unit.integers(mask))], a.kind, mask.len() as i64)
            }
        }
    }

    /// Compares integers by the LLVM predicate of this name.
    pub fn compare(&self, predicate: &str, a: Value<'c, 'a>, b: Value<'c, 'a>) -> Value<'c, 'a> {
        let (name, predicates) = match a.kind {
            Kind::Scalar(ty) if ty.is_float() => (
                "llvm.fcmp",
                &["", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"]
                    [..],
            ),
            _ => ("llvm.icmp", &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"][..]),
        };
        let number = predicates.iter().position(|&known| known == predicate).expect("we spell predicates correctly");
        self.op(name, &[a, b], &[("predicate", self.unit.attribute(&number.to_string()))], Type::Bool.into(), a.lanes)
    }

    /// A scalar condition chooses whole vectors.
    pub fn select(&self, condition: Value<'c, 'a>, then: Value<'c, 'a>, otherwise: Value<'c, 'a>) -> Value<'c, 'a> {
        let lanes = condition.lanes.max(then.lanes).max(otherwise.lanes);
        let operands = [condition, then, otherwise].map(|operand| self.splat(operand, lanes));
        self.op("llvm.select", &operands, &[], then.kind, lanes)
    }

    /// `pointer + offset`, in elements of `kind`.
    pub fn advance(&self, pointer: Value<'c, 'a>, kind: Kind, offset: Value<'c, 'a>) -> Value<'c, 'a> {
        let attributes = [
            ("rawConstantIndices", self.unit.integers(&[i32::MIN])),
            ("elem_type", self.unit.attribute(&type_name(kind, 1))),
        ];
        self.op("llvm.getelementptr", &[pointer, offset], &attributes, Kind::Pointer, offset.lanes)
    }

    pub fn advance_by(&self, pointer: Value<'c, 'a>, kind: Kind, offset: i64) -> Value<'c, 'a> {
        if offset == 0 { pointer } else { self.advance(pointer, kind, self.index(offset)) }
    }

    fn alignment(&self, kind: Kind, ty: &str) -> (&'static str, Attribute<'c>) {
        let bytes = if let Kind::Scalar(element) = kind { element.bits() / 8 } else { usize::BITS / 8 };
        ("alignment", self.unit.attribute(&format!("{bytes} : {ty}")))
    }

    pub fn load(&self, pointer: Value<'c, 'a>, kind: Kind, lanes: i64) -> Value<'c, 'a> {
        self.op("llvm.load", &[pointer], &[self.alignment(kind, "i64")], kind, lanes)
    }

    /// Loads a pointer that no store changes, so that the load may leave a loop.
    pub fn load_fixed_pointer(&self, pointer: Value<'c, 'a>) -> Value<'c, 'a> {
        self.op("llvm.load", &[pointer], &[("invariant", self.unit.attribute("unit"))], Kind::Pointer, 1)
    }

    /// Loads the lanes of `mask`, from one pointer or from one for each lane.
    pub fn load_where(&self, pointer: Value<'c, 'a>, kind: Kind, mask: Value<'c, 'a>) -> Value<'c, 'a> {
        let name = if pointer.lanes == 1 { "llvm.intr.masked.load" } else { "llvm.intr.masked.gather" };
        self.op(name, &[pointer, mask], &[self.alignment(kind, "i32")], kind, mask.lanes)
    }

    pub fn store(&self, pointer: Value<'c, 'a>, value: Value<'c, 'a>) {
        self.append(self.unit.start("llvm.store", &[self.alignment(value.kind, "i64")]), &[value, pointer]);
    }

    /// The address may be anything.
    pub fn prefetch(&self, pointer: Value<'c, 'a>) {
        let attributes = [("rw", "0 : i32"), ("hint", "3 : i32"), ("cache", "1 : i32")]
            .map(|(name, text)| (name, self.unit.attribute(text)));
        self.append(self.unit.start("llvm.intr.prefetch", &attributes), &[pointer]);
    }

    /// Room on the stack for a value like this one.
    pub fn stack_slot(&self, like: Value<'c, 'a>) -> Value<'c, 'a> {
        let one = self.unit.start("llvm.mlir.constant", &[("value", self.unit.attribute("1 : i64"))]);
        let one = self.entry.insert_operation(
            0,
            one.add_results(&[self.unit.ty(Type::I64.into(), 1)]).build().expect("it infers nothing"),
        );
        let slot =
            self.unit.start("llvm.alloca", &[("elem_type", self.unit.attribute(&type_name(like.kind, like.lanes)))]);
        let slot = slot
            .add_operands(&[one.result(0).expect("it has one").into()])
            .add_results(&[self.unit.ty(Kind::Pointer, 1)]);
        let slot = self.entry.insert_operation_after(one, slot.build().expect("it infers nothing"));
        Value { raw: slot.result(0).expect("it has one").into(), kind: Kind::Pointer, lanes: 1 }
    }

    fn call_attributes(&self, operands: usize) -> [(&'static str, Attribute<'c>); 2] {
        [
            ("operandSegmentSizes", self.unit.integers(&[operands as i32, 0])),
            ("op_bundle_sizes", self.unit.integers(&[])),
        ]
    }

    /// Calls the function that the first operand points to.
    pub fn call(&self, operands: &[Value<'c, 'a>], result: Type) -> Value<'c, 'a> {
        self.op("llvm.call", operands, &self.call_attributes(operands.len()), result.into(), 1)
    }

    /// Calls an intrinsic of LLVM whose result is like its first operand.
    pub fn intrinsic(&self, name: &str, operands: &[Value<'c, 'a>]) -> Value<'c, 'a> {
        let [segments, bundles] = self.call_attributes(operands.len());
        let name = ("intrin", StringAttribute::new(self.unit.context, name).into());
        self.op("llvm.call_intrinsic", operands, &[segments, bundles, name], operands[0].kind, operands[0].lanes)
    }

    pub fn call_library(&self, function: &'static LibraryFunction, arguments: &[Value<'c, 'a>]) {
        if !self.unit.called.borrow().contains(&function) {
            self.unit.called.borrow_mut().push(function);
            self.unit.add_function(
                function.name,
                &arguments.iter().map(|argument| argument.kind).collect::<Vec<_>>(),
                None,
                Region::new(),
            );
        }
        let [segments, bundles] = self.call_attributes(arguments.len());
        let callee = ("callee", FlatSymbolRefAttribute::new(self.unit.context, function.name).into());
        self.append(self.unit.start("llvm.call", &[segments, bundles, callee]), arguments);
    }

    pub fn ret(&self, values: &[Value<'c, 'a>]) {
        self.append(self.unit.start("llvm.return", &[]), values);
    }

    /// A new block that takes values like these.
    pub fn block(&self, like: &[Value<'c, 'a>]) -> (BlockRef<'c, 'a>, Vec<Value<'c, 'a>>) {
        self.unit.block(self.region, like.iter().map(|value| (value.kind, value.lanes)))
    }

    pub fn enter(&self, block: BlockRef<'c, 'a>) {
        self.current.set(block);
    }

    pub fn jump(&self, (block, values): Edge<'c, 'a, '_>) {
        self.append(self.unit.start("llvm.br", &[]).add_successors(&[&block]), values);
    }

    pub fn branch(&self, condition: Value<'c, 'a>, then: Edge<'c, 'a, '_>, otherwise: Edge<'c, 'a, '_>, is_rare: bool) {
        let segments = ("operandSegmentSizes", self.unit.integers(&[1, then.1.len() as i32, otherwise.1.len() as i32]));
        let attributes = [segments, ("branch_weights", self.unit.integers(&[1, 1 << 12]))];
        let operation = self.unit.start("llvm.cond_br", &attributes[..1 + usize::from(is_rare)]);
        self.append(operation.add_successors(&[&then.0, &otherwise.0]), &[&[condition], then.1, otherwise.1].concat());
    }

    /// The values of `body`, which runs only if `condition` holds, or else `otherwise`.
    pub fn when(
        &self,
        condition: Value<'c, 'a>,
        is_rare: bool,
        otherwise: &[Value<'c, 'a>],
        body: impl FnOnce() -> Vec<Value<'c, 'a>>,
    ) -> Vec<Value<'c, 'a>> {
        let ((inside, _), (after, results)) = (self.block(&[]), self.block(otherwise));
        self.branch(condition, (inside, &[]), (after, otherwise), is_rare);
        self.enter(inside);
        self.jump((after, &body()));
        self.enter(after);
        results
    }

    /// Runs `body` for each counter from `start`, which is below `end`, and returns the last of the values that it carries.
    pub fn count(
        &self,
        [start, end]: [Value<'c, 'a>; 2],
        step: i64,
        carried: &[Value<'c, 'a>],
        body: impl FnOnce(Value<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
    ) -> Vec<Value<'c, 'a>> {
        let first = [&[start], carried].concat();
        let (top, arguments) = self.block(&first);
        self.jump((top, &first));
        self.enter(top);
        let carried = body(arguments[0], &arguments[1..]);
        let (next, (after, _)) = (self.like("llvm.add", &[arguments[0], self.index(step)]), self.block(&[]));
        self.branch(self.compare("slt", next, end), (top, &[&[next], &carried[..]].concat()), (after, &[]), false);
        self.enter(after);
        carried
    }
}
