//! Gives each stored node its steps and its buffer. A node overwrites its operand when nothing else needs that.

use super::order::order;
use super::{BufferId, Buffers, Evaluation, Function, Place, Plan, Step, Task};
use crate::codegen::fusion::{Fusion, Placement, is_tiny};
use crate::codegen::graph::{Graph, Kind, NodeId, ScopeId};
use crate::codegen::kernel::{Evaluator, Formula, Region, Registers, Source, Stage};
use crate::diagnostic::Diagnostic;
use crate::scalar::{Expr, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) type Planned<T = ()> = Result<T, Diagnostic>;

/// The plan but for its runs, and the tasks of each run.
pub(super) fn sequence(graph: &Graph, fusion: &Fusion) -> Planned<(Plan, Vec<Vec<Task>>)> {
    let mut roots = vec![Vec::new(); graph.scopes.len()];
    for id in graph.ids().filter(|&id| fusion.is_stored(id) && fusion.root(graph, id) == id) {
        if !matches!(graph[id].kind, Kind::Argument(_))
            && (graph[id].splat().is_some() || !matches!(graph[id].kind, Kind::Constant(_)))
        {
            roots[graph[id].scope.0 as usize].push(id);
        }
    }
    let mut sequencer = Sequencer { graph, fusion, roots, state: State::default(), block: Block::default() };
    let (steps, ()) = sequencer.entry()?;
    let sources =
        sequencer.state.formula.sources.clone().into_iter().map(|source| sequencer.buffer_of_source(source)).collect();
    let State { formula, evaluations, runs, functions, buffers, .. } = sequencer.state;
    let mut functions: Vec<(Function, usize)> = functions.into_iter().collect();
    functions.sort_unstable_by_key(|&(_, number)| number);
    let functions = functions.into_iter().map(|(function, _)| function).collect();
    Ok((
        Plan {
            steps,
            code: formula.code(),
            sources,
            evaluations,
            runs: Vec::new(),
            functions,
            buffers,
            arena_bytes: 0,
        },
        runs,
    ))
}

pub(super) struct Sequencer<'a> {
    pub graph: &'a Graph,
    pub fusion: &'a Fusion,
    /// The nodes that each scope computes.
    roots: Vec<Vec<NodeId>>,
    pub state: State,
    pub block: Block,
}

#[derive(Default)]
pub(super) struct State {
    pub formula: Formula,
    pub buffers: Buffers,
    pub homes: FxHashMap<NodeId, BufferId>,
    pub functions: FxHashMap<Function, usize>,
    registers: Registers,
    /// The evaluation that defines each value in registers, which also stores it if a kernel turns out to need it.
    definitions: FxHashMap<NodeId, usize>,
    evaluations: Vec<Evaluation>,
    runs: Vec<Vec<Task>>,
}

/// The scope being planned.
#[derive(Default)]
pub(super) struct Block {
    pub steps: Vec<Step>,
    /// The values whose memory is this scope's to overwrite.
    pub owned: FxHashSet<NodeId>,
    /// How many reads of each value are yet to come.
    pub reads_left: FxHashMap<NodeId, usize>,
}

impl Sequencer<'_> {
    fn entry(&mut self) -> Planned<(Vec<Step>, ())> {
        let (graph, scope) = (self.graph, ScopeId::ENTRY);
        for (number, &argument) in graph[scope].arguments.iter().enumerate() {
            self.state
                .homes
                .insert(argument, self.state.buffers.add(graph[argument].bytes(), Place::Parameter(number)));
        }
        self.scope(scope, FxHashSet::default(), |sequencer| {
            for (number, &result) in graph[scope].results.iter().enumerate() {
                let mut buffer = sequencer.take_result(result)?;
                if !sequencer.state.buffers.is_movable(buffer) {
                    buffer = sequencer.copy(buffer, None);
                }
                sequencer.state.buffers.place(buffer, Place::Result(number));
            }
            Ok(())
        })
    }

    /// Plans a scope, and then its results by `finish`.
    pub fn scope<T>(
        &mut self,
        scope: ScopeId,
        owned: FxHashSet<NodeId>,
        finish: impl FnOnce(&mut Self) -> Planned<T>,
    ) -> Planned<(Vec<Step>, T)> {
        let (graph, fusion) = (self.graph, self.fusion);
        let roots = order(graph, fusion, scope, &self.roots[scope.0 as usize]);
        let outer = std::mem::replace(&mut self.block, Block { owned, ..Block::default() });
        let results = fusion.live_results(graph, scope).into_iter().map(|result| graph.storage(result));
        for read in roots.iter().flat_map(|root| fusion.reads[root.index()].iter().copied()).chain(results) {
            *self.block.reads_left.entry(read).or_default() += 1;
        }
        // The registers that a loop carries are defined afresh at the top of each trip.
        for &argument in
            graph[scope].arguments.iter().filter(|&&argument| fusion.placement(argument) == Placement::Registers)
        {
            self.define(argument, self.state.registers[&argument].clone(), &[]);
        }
        for root in roots {
            self.root(root)?;
            fusion.reads[root.index()].iter().for_each(|&read| self.has_read(read));
        }
        let finished = finish(self)?;
        Ok((std::mem::replace(&mut self.block, outer).steps, finished))
    }

    fn has_read(&mut self, id: NodeId) {
        self.block.reads_left.entry(id).and_modify(|left| *left -= 1);
    }

    fn root(&mut self, id: NodeId) -> Planned {
        let (graph, node, reads) = (self.graph, &self.graph[id], &self.fusion.reads[id.index()]);
        let results = node.results.iter().copied().filter(|&result| self.fusion.is_stored(result));
        let values: Vec<NodeId> = if node.results.is_empty() { vec![id] } else { results.collect() };
        let stage = |outputs, region| Stage { root: Some(id), outputs, region };
        match &node.kind {
            &Kind::While { condition, body } => self.while_loop(id, condition, body),
            Kind::Case(branches) => self.branch(id, branches),
            _ if self.fusion.placement(id) == Placement::Registers => values.into_iter().try_for_each(|value| {
                let elements = self.evaluator(Some(id)).elements(value)?;
                self.define(value, elements, reads);
                Ok(())
            }),
            Kind::Gemm(_) | Kind::Routine(_) | Kind::Call { .. } => self.library(id),
            Kind::Concatenate(dimension) => {
                let (whole, mut offset) = (self.new_home(id), 0);
                for &piece in &node.operands {
                    self.write(&stage(vec![(piece, whole)], Region::Piece(id, offset)), id)?;
                    offset += graph[piece].dims[*dimension];
                }
                Ok(())
            }
            Kind::Update => {
                let whole = self.overwrite(id, node.operands[0], id)?;
                self.write(&stage(vec![(node.operands[1], whole)], Region::Update(id)), id)
            }
            Kind::Scatter(..) => {
                let outputs = node
                    .results
                    .iter()
                    .zip(&node.operands)
                    .map(|(&result, &input)| Ok((result, self.overwrite(result, input, id)?)));
                let outputs = outputs.collect::<Planned<_>>()?;
                self.kernel(&stage(outputs, Region::Whole), id)
            }
            _ => {
                let companions = self.fusion.companions.get(&id).into_iter().flatten().copied();
                let outputs = values.into_iter().chain(companions).map(|value| (value, self.new_home(value))).collect();
                self.kernel(&stage(outputs, Region::Whole), id)
            }
        }
    }

    pub fn evaluator(&mut self, root: Option<NodeId>) -> Evaluator<'_> {
        Evaluator::new(self.graph, self.fusion, &mut self.state.formula, &self.state.registers, root)
    }

    /// Puts a value in registers here, from the stored values `reads`.
    pub fn define(&mut self, id: NodeId, elements: Vec<Value>, reads: &[NodeId]) {
        let exprs = &mut self.state.formula.exprs;
        let elements: Vec<Value> = elements.iter().map(|element| element.rounded(exprs)).collect();
        let values =
            elements.iter().flat_map(|element| element.parts().into_iter().chain(element.to_storage(exprs))).collect();
        self.state.definitions.insert(id, self.state.evaluations.len());
        self.state.registers.insert(id, elements);
        self.evaluate(Evaluation { values, ..Evaluation::default() }, reads);
    }

    /// Gives the argument of a scope that is yet to be planned its registers.
    pub fn bind(&mut self, argument: NodeId, elements: Vec<Value>) {
        self.state.registers.insert(argument, elements);
    }

    /// The elements of a value as they are stored, computed here from the stored values `reads`.
    pub fn parts_of(&mut self, id: NodeId, reads: &[NodeId]) -> Planned<Vec<Expr>> {
        let elements = self.evaluator(None).elements(id)?;
        let values: Vec<Expr> =
            elements.iter().flat_map(|element| element.to_storage(&mut self.state.formula.exprs)).collect();
        self.evaluate(Evaluation { values: values.clone(), ..Evaluation::default() }, reads);
        Ok(values)
    }

    fn evaluate(&mut self, mut evaluation: Evaluation, reads: &[NodeId]) {
        let in_memory = reads.iter().filter(|&&read| self.fusion.placement(read) == Placement::Memory);
        evaluation.buffers.extend(in_memory.filter_map(|read| self.state.homes.get(read)));
        self.block.steps.push(Step::Evaluate(self.state.evaluations.len()));
        self.state.evaluations.push(evaluation);
    }

    pub fn run(&mut self, task: Task) {
        match self.block.steps.last() {
            Some(&Step::Run(run)) => self.state.runs[run].push(task),
            _ => {
                self.block.steps.push(Step::Run(self.state.runs.len()));
                self.state.runs.push(vec![task]);
            }
        }
    }

    /// Makes a buffer the home of a value that this scope computes.
    pub fn settle(&mut self, id: NodeId, buffer: BufferId) -> Source {
        self.state.homes.insert(id, buffer);
        self.block.owned.insert(id);
        Source::Buffer(buffer.0)
    }

    pub fn new_home(&mut self, id: NodeId) -> Source {
        let buffer = self.state.buffers.temporary(self.graph[id].bytes());
        self.settle(id, buffer)
    }

    /// Gives `id` a buffer that holds `operand` to begin with.
    pub fn overwrite(&mut self, id: NodeId, operand: NodeId, user: NodeId) -> Planned<Source> {
        let buffer = self.take(operand, user)?;
        Ok(self.settle(id, buffer))
    }

    /// A buffer that holds a value and that nothing else needs: its own if `user` is its last reader, or else a copy.
    pub fn take(&mut self, id: NodeId, user: NodeId) -> Planned<BufferId> {
        let storage = self.graph.storage(id);
        if self.fusion.placement(storage) == Placement::Memory {
            let is_last = self.block.reads_left.get(&storage) == Some(&1) && self.block.owned.remove(&storage);
            let buffer = self.buffer_of(storage);
            return Ok(if is_last { buffer } else { self.copy(buffer, None) });
        }
        let buffer = self.state.buffers.temporary(self.graph[id].bytes());
        self.write(&Stage { root: None, outputs: vec![(id, Source::Buffer(buffer.0))], region: Region::Whole }, user)?;
        Ok(buffer)
    }

    /// Takes a result of the scope.
    pub fn take_result(&mut self, id: NodeId) -> Planned<BufferId> {
        let buffer = self.take(id, id)?;
        self.has_read(self.graph.storage(id));
        Ok(buffer)
    }

    /// Runs a stage of `user` as scalar code if it is tiny, and as a kernel if not.
    fn write(&mut self, stage: &Stage, user: NodeId) -> Planned {
        let (value, destination) = stage.outputs[0];
        if self.graph[value].len() > 0 && !is_tiny(self.graph, value) {
            return self.kernel(stage, user);
        }
        let (stores, buffers) = (stage.unrolled(&mut self.evaluator(None))?, vec![self.buffer_of_source(destination)]);
        self.evaluate(Evaluation { values: Vec::new(), stores, buffers }, &self.fusion.reads[user.index()]);
        Ok(())
    }

    pub fn buffer_of_source(&mut self, source: Source) -> BufferId {
        match source {
            Source::Node(id) => self.buffer_of(id),
            Source::Buffer(number) => BufferId(number),
        }
    }

    /// The buffer of a stored value. A constant, or a value in registers, gets one when it is first asked for.
    pub fn buffer_of(&mut self, id: NodeId) -> BufferId {
        let (node, state) = (&self.graph[id], &mut self.state);
        if let Some(&buffer) = state.homes.get(&id) {
            return state.buffers.resolve(buffer);
        }
        let buffer = match (&node.kind, state.definitions.get(&id)) {
            (_, Some(&definition)) => {
                let buffer = state.buffers.temporary(node.bytes());
                for (position, &element) in (0i64..).zip(&state.registers[&id]) {
                    let access = state.formula.access(
                        Source::Buffer(buffer.0),
                        node.element,
                        node.len(),
                        &position.into(),
                        None,
                    );
                    state.evaluations[definition].stores.push(state.formula.store(access, element));
                }
                state.evaluations[definition].buffers.push(buffer);
                buffer
            }
            (Kind::Constant(literal), None) => state.buffers.add(node.bytes(), Place::Constant(literal.clone())),
            _ => unreachable!("a value is stored before it is read"),
        };
        state.homes.insert(id, buffer);
        buffer
    }
}
