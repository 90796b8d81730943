//! Draws a module for Graphviz. Each computation is a cluster, inside that of its first caller.

use super::{Computation, ComputationId, Instruction, InstructionId, Module, text};
use crate::ir::Op;
use std::fmt::Write;

/// The longest line in a node.
const MAX_LINE_CHARS: usize = 56;
/// Deeper clusters stand at the top level, since Graphviz recurses over them.
const MAX_CLUSTER_DEPTH: usize = 16;

/// The module as a graph in the DOT language. Solid edges carry values, dashed ones return from a called computation,
/// and dotted ones only order instructions.
pub fn to_dot(module: &Module) -> String {
    let mut children = vec![Vec::new(); module.computations.len()];
    let (mut depths, mut outermost) = (vec![None; module.computations.len()], Vec::new());
    for (id, computation) in module.iter().rev() {
        let depth = *depths[id.index()].get_or_insert_with(|| {
            outermost.push(id);
            0
        });
        for &callee in computation.instructions.iter().flat_map(|instruction| &instruction.called) {
            if depths[callee.index()].is_none() && depth < MAX_CLUSTER_DEPTH && callee != module.entry {
                depths[callee.index()] = Some(depth + 1);
                children[id.index()].push(callee);
            }
        }
    }
    let mut graph = Graph { module, children, text: String::new() };
    _ = writeln!(graph.text, "digraph {} {{", quoted([module.name.clone()]));
    graph.text.push_str("  graph [compound=true, fontname=Helvetica, labeljust=l, style=\"rounded,filled\"];\n");
    graph.text.push_str("  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n");
    graph.text.push_str("  edge [fontname=Helvetica, fontsize=9];\n");
    outermost.into_iter().for_each(|id| graph.cluster(id, 1));
    module.iter().for_each(|(id, computation)| graph.edges(id, computation));
    graph.text + "}\n"
}

struct Graph<'a> {
    module: &'a Module,
    /// The computations drawn inside each.
    children: Vec<Vec<ComputationId>>,
    text: String,
}

impl Graph<'_> {
    fn cluster(&mut self, id: ComputationId, depth: usize) {
        let (computation, indent) = (&self.module[id], "  ".repeat(depth));
        let title = quoted([format!("{}{}", if id == self.module.entry { "ENTRY " } else { "" }, computation.name)]);
        let fill = if depth % 2 == 1 { "white" } else { "whitesmoke" };
        _ = writeln!(self.text, "{indent}subgraph cluster_{} {{\n{indent}  label={title}; fillcolor={fill};", id.0);
        for (place, instruction) in computation.iter() {
            let (label, fill) = (label(computation, instruction), colour(&instruction.op));
            let border = if place == computation.root { ", penwidth=2.5" } else { "" };
            _ = writeln!(self.text, "{indent}  {} [label={label}, fillcolor={fill}{border}];", node(id, place));
        }
        for child in std::mem::take(&mut self.children[id.index()]) {
            self.cluster(child, depth + 1);
        }
        _ = writeln!(self.text, "{indent}}}");
    }

    fn edges(&mut self, id: ComputationId, computation: &Computation) {
        for (place, instruction) in computation.iter() {
            let to = node(id, place);
            let mut edge = |from: String, style: &str| _ = writeln!(self.text, "  {from} -> {to}{style};");
            for (index, &operand) in instruction.operands.iter().enumerate() {
                let label = if instruction.operands.len() > 1 { format!(" [label={index}]") } else { String::new() };
                edge(node(id, operand), &label);
            }
            for &earlier in &instruction.annotations().control_predecessors {
                edge(node(id, earlier), " [style=dotted]");
            }
            for &callee in &instruction.called {
                edge(node(callee, self.module[callee].root), &format!(" [style=dashed, ltail=cluster_{}]", callee.0));
            }
        }
    }
}

fn node(computation: ComputationId, instruction: InstructionId) -> String {
    format!("n{}_{}", computation.0, instruction.0)
}

fn label(computation: &Computation, instruction: &Instruction) -> String {
    let op = match &instruction.op {
        Op::Parameter { number } => format!("parameter({number})"),
        Op::Constant { literal } => format!("constant({})", text::literal_text(literal, 8)),
        op => op.name().into(),
    };
    let first_operand = instruction.operands.first().map(|&operand| &computation[operand].shape);
    let attributes = text::op_attributes(&instruction.op, first_operand);
    let source = instruction.metadata.as_ref().map(|metadata| metadata.op_name.clone());
    let head = [instruction.name.clone(), format!("{} {op}", instruction.shape)];
    quoted(head.into_iter().chain(attributes).chain(source))
}

fn colour(op: &Op) -> &'static str {
    match op {
        Op::Parameter { .. } => "moccasin",
        Op::Constant { .. } | Op::Iota { .. } => "lightyellow",
        Op::Dot { .. } | Op::Convolution { .. } | Op::CustomCall { .. } => "lightblue",
        Op::Unary { .. } | Op::Binary { .. } | Op::Compare { .. } | Op::Select | Op::Convert => "white",
        _ if op.info().calls.is_empty() => "honeydew",
        _ => "thistle",
    }
}

/// Lines as a DOT string, in which nothing is markup.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let escaped = |line: String| {
        let mut shown: String =
            line.chars().take(MAX_LINE_CHARS).map(|it| if it.is_control() { ' ' } else { it }).collect();
        shown.extend(line.chars().nth(MAX_LINE_CHARS).map(|_| '…'));
        shown.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", lines.into_iter().filter(|line| !line.is_empty()).map(escaped).collect::<Vec<_>>().join("\\n"))
}
