//! Builds the graph from a function that has been prepared for code generation.

use super::{Graph, NodeId, Nodes, Origin, ScopeId, ScopeKind};
use crate::codegen::CompileOptions;
use crate::codegen::target::Target;
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayLiteral, ArrayShape, Dims, ElementType, Literal, Op};
use crate::mlir::prelude::*;
use crate::mlir::{Codec, ValueMap};
use crate::runtime::Array;
use melior::ir::{BlockRef, OperationRef, Value};

/// How deep loops and branches may nest once calls are inlined.
const MAX_DEPTH: usize = 256;

/// The graph of a function. Its entry scope has the function's arguments and results.
pub fn read<'c>(
    codec: &Codec<'c>,
    function: OperationRef<'c, '_>,
    options: &CompileOptions,
) -> Result<Graph, Diagnostic> {
    let graph = Graph::new(Target::host(options.threads, options.optimize));
    let mut reader = Reader { graph, codec, options, values: ValueMap::default() };
    reader.scope(ScopeKind::Entry, function, 0)?;
    Ok(reader.graph)
}

pub(super) struct Reader<'c, 'r> {
    pub graph: Graph,
    pub codec: &'r Codec<'c>,
    pub options: &'r CompileOptions,
    pub values: ValueMap<NodeId>,
}

impl<'c> Reader<'c, '_> {
    /// Reads a region that takes all its arguments.
    pub fn scope(
        &mut self,
        kind: ScopeKind,
        owner: OperationRef<'c, '_>,
        region: usize,
    ) -> Result<ScopeId, Diagnostic> {
        let block = body(owner, region)?;
        self.scope_with(kind, owner, block, &block.arguments().collect::<Vec<_>>())
    }

    pub fn scope_with(
        &mut self,
        kind: ScopeKind,
        owner: OperationRef<'c, '_>,
        block: BlockRef<'c, '_>,
        arguments: &[Value<'c, '_>],
    ) -> Result<ScopeId, Diagnostic> {
        if self.graph.open.len() >= MAX_DEPTH {
            return Err(owner.error(format!("loops and branches nest more than {MAX_DEPTH} deep")));
        }
        let (origin, first) = (self.graph.origin, self.graph.nodes.len());
        let shapes = self.shapes(arguments).map_err(|error| error.at(owner.position()))?;
        let scope = self.graph.open_scope(kind, shapes.iter().cloned());
        self.graph.check_sizes(first).map_err(|error| error.at(owner.position()))?;
        for (argument, node) in arguments.iter().zip(self.graph[scope].arguments.clone()) {
            self.define(*argument, node);
        }
        let results = self.block(block)?;
        self.graph.close_scope(results.to_vec());
        self.graph.origin = origin;
        Ok(scope)
    }

    /// Reads a block's ops into the current scope, and returns its results.
    pub fn block(&mut self, block: BlockRef<'c, '_>) -> Result<Nodes, Diagnostic> {
        for operation in block.operations() {
            if operation.is_return() {
                return self.operands(operation);
            }
            let first = self.graph.nodes.len();
            let results = self.operation(operation).map_err(|error| error.at(operation.position()))?;
            self.graph.check_sizes(first)?;
            for (value, node) in operation.outputs().into_iter().zip(results) {
                // XLA lets floats of different precisions mix, so the type that the program states decides.
                let node = self.graph.convert(node, self.codec.array_of(value)?.element);
                self.define(value, node);
            }
        }
        Ok(Nodes::new())
    }

    fn define(&mut self, value: Value<'c, '_>, node: NodeId) {
        let (element, dims) = (self.graph[node].element, self.graph.dims(node));
        self.values.insert(value.key(), if dims.contains(&0) { self.graph.zeros(element, &dims) } else { node });
    }

    pub fn shapes(&self, values: &[Value<'c, '_>]) -> Result<Vec<(ElementType, Dims)>, Diagnostic> {
        values.iter().map(|&value| self.static_shape(value).map(|shape| (shape.element, shape.dims))).collect()
    }

    pub fn static_shape(&self, value: Value<'c, '_>) -> Result<ArrayShape, Diagnostic> {
        let shape = self.codec.array_of(value)?;
        match shape.is_static() {
            true => Ok(shape),
            false => Err(Diagnostic::new(format!("cannot run with {shape}, whose size is not known until then"))),
        }
    }

    pub fn operands(&self, operation: OperationRef<'c, '_>) -> Result<Nodes, Diagnostic> {
        let node = |value: Value| self.values.get(&value.key()).copied();
        let operands: Option<Nodes> = operation.inputs().into_iter().map(node).collect();
        operands.ok_or_else(|| operation.error("an operand is used before it is defined"))
    }

    fn operation(&mut self, operation: OperationRef<'c, '_>) -> Result<Nodes, Diagnostic> {
        let op = self.codec.decode(operation)?;
        self.graph.origin = Origin { op: op.name(), position: operation.position() };
        let unsupported = || Diagnostic::new(format!("`{}` cannot run on the CPU", operation.full_name()));
        let in_scalar_scope = self.graph[self.graph.current_scope()].kind == ScopeKind::Scalar;
        let operands = self.operands(operation)?;
        match &op {
            Op::While if !in_scalar_scope => return self.while_loop(operation, &operands),
            Op::Conditional if in_scalar_scope => return self.select_branch(operation, operands[0]),
            Op::Conditional => return self.branch(operation, operands[0]),
            Op::CustomCall { call } if !in_scalar_scope => return self.custom_call(operation, call, &operands),
            Op::While | Op::CustomCall { .. } => {
                return Err(Diagnostic::new(format!("`{}` cannot run inside a reducer or a comparator", op.name())));
            }
            _ => {}
        }
        let result = self.static_shape(*operation.outputs().first().ok_or_else(unsupported)?)?;
        if operation.body(0).is_some() {
            return self.with_scalar_function(operation, &op, &operands, &result)?.ok_or_else(unsupported);
        }
        let graph = &mut self.graph;
        let node = match op {
            Op::Constant { literal } => {
                let literal = self.literal(*literal)?.ok_or_else(unsupported)?;
                self.graph.constant(literal)
            }
            Op::Iota { dimension } => graph.iota(result.element, &result.dims, dimension as usize),
            Op::Unary { op, .. } => graph.map(op.into(), &operands, result.element),
            op if op.is_elementwise() => graph.map(op, &operands, result.element),
            Op::BitcastConvert => graph.bitcast(operands[0], result.element),
            Op::Broadcast { dimensions } => graph.broadcast(operands[0], &result.dims, &dimensions),
            Op::Reshape { .. } => graph.reshape(operands[0], &result.dims),
            Op::Transpose { permutation } => graph.transpose(operands[0], &permutation),
            Op::Reverse { dimensions } => graph.reverse(operands[0], &dimensions),
            Op::Slice { slice } => graph.slice(operands[0], &slice),
            Op::Pad { padding } => {
                let operands = graph.convert_all(&operands, result.element);
                graph.pad(operands[0], operands[1], &padding)
            }
            Op::Concatenate { dimension } => {
                let operands = graph.convert_all(&operands, result.element);
                graph.concatenate(&operands, dimension.0 as usize)
            }
            Op::DynamicSlice { sizes } => graph.dynamic_slice(operands[0], &operands[1..], &sizes),
            Op::DynamicUpdateSlice => {
                let arrays = graph.convert_all(&operands[..2], result.element);
                graph.update(arrays[0], arrays[1], &operands[2..])
            }
            Op::Gather { dims, slice_sizes, .. } => {
                graph.gather(operands[0], operands[1], &dims, &slice_sizes, result.dims)
            }
            Op::Dot { dims, .. } if operands.len() == 2 => {
                let transposed = self.only_transposed(operation);
                self.graph.dot([operands[0], operands[1]], &dims, result.element, transposed.as_deref())
            }
            Op::Convolution { convolution, .. } if operands.len() == 2 => {
                let dims = convolution.dims.as_ref().ok_or_else(unsupported)?;
                graph.convolution([operands[0], operands[1]], &convolution, dims, &result)
            }
            Op::Fft { fft_type, lengths } => graph.fft(operands[0], fft_type, &lengths, &result),
            Op::TopK { k, largest, .. } => return graph.top_k(operands[0], k, largest).ok_or_else(unsupported),
            _ => return Err(unsupported()),
        };
        Ok(smallvec::smallvec![node])
    }

    /// Reads an op with a reducer or a comparator. `None` if it is no such op.
    fn with_scalar_function(
        &mut self,
        operation: OperationRef<'c, '_>,
        op: &Op,
        operands: &[NodeId],
        result: &ArrayShape,
    ) -> Result<Option<Nodes>, Diagnostic> {
        let scope = self.scope(ScopeKind::Scalar, operation, 0)?;
        let graph = &mut self.graph;
        let (combiner, count) = (graph.combiner(scope), operands.len() / 2);
        let types: Vec<ElementType> = graph[scope].arguments.iter().map(|&argument| graph[argument].element).collect();
        // A reducer may work in a wider type than its operands have.
        let mut promote = |arrays: &[NodeId]| -> Nodes {
            arrays.iter().zip(&types).map(|(&array, &element)| graph.convert(array, element)).collect()
        };
        let (first, second) = (&operands[..count], &operands[operands.len() - count..]);
        Ok(Some(match op {
            Op::Reduce { dimensions } => {
                let (inputs, initial) = (promote(first), promote(second));
                graph.reduce(&inputs, &initial, dimensions, combiner)
            }
            Op::ReduceWindow { window } => {
                let (inputs, initial) = (promote(first), promote(second));
                graph.reduce_window(&inputs, &initial, window, combiner, &result.dims)
            }
            Op::Scatter { dims, .. } => {
                let operands = [&promote(first), &operands[count..=count], &promote(second)].concat();
                graph.scatter(&operands, dims, combiner)
            }
            Op::Sort { dimension, .. } => graph.sort(operands, dimension.0, scope),
            _ => return Ok(None),
        }))
    }

    fn literal(&self, literal: Literal) -> Result<Option<ArrayLiteral>, Diagnostic> {
        match (literal, self.options.fill_elided) {
            (Literal::Array(array), _) => Ok(Some(array)),
            (Literal::Tuple(_), _) => Ok(None),
            (Literal::Elided(shape), Some(seed)) => {
                let seed = seed.wrapping_add(self.graph.nodes.len() as u64);
                let array = Array::random(shape.clone(), seed).map_err(|error| Diagnostic::new(error.to_string()))?;
                Ok(ArrayLiteral::new(shape, array.bytes().to_vec()))
            }
            (Literal::Elided(shape), None) => Err(Diagnostic::new(format!(
                "the values of this {shape} constant were elided, so the program cannot run; \
                 export it with its large constants, or fill them with random values by `--fill-elided`"
            ))),
        }
    }

    /// The permutation of the transpose that is an op's only user.
    fn only_transposed(&self, operation: OperationRef<'c, '_>) -> Option<Dims> {
        let result = operation.outputs()[0];
        let (user, _) = result
            .uses()
            .next()
            .filter(|(user, _)| result.has_one_use() && user.full_name().ends_with(".transpose"))?;
        match self.codec.decode(user) {
            Ok(Op::Transpose { permutation }) => Some(permutation),
            _ => None,
        }
    }
}

pub(super) fn body<'c, 'a>(owner: OperationRef<'c, 'a>, region: usize) -> Result<BlockRef<'c, 'a>, Diagnostic> {
    owner.body(region).ok_or_else(|| owner.error(format!("`{}` has no body", owner.full_name())))
}

impl Graph {
    fn convert_all(&mut self, operands: &[NodeId], element: ElementType) -> Nodes {
        operands.iter().map(|&operand| self.convert(operand, element)).collect()
    }
}
