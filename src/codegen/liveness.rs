//! Finds the nodes that a program needs. A loop carries only the values that something depends on.

use super::graph::{Graph, Kind, NodeId, ScopeId};

/// Whether each node is needed.
pub fn live_nodes(graph: &Graph) -> Vec<bool> {
    let mut live = vec![false; graph.nodes.len()];
    let entry = &graph[ScopeId::ENTRY];
    let mut pending: Vec<NodeId> = entry.results.iter().chain(&entry.effects).copied().collect();
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut live[id.index()], true) {
            continue;
        }
        let node = &graph[id];
        match &node.kind {
            &Kind::While { condition, body } => {
                pending.extend(
                    [&graph[condition].results, &graph[condition].effects, &graph[body].effects].into_iter().flatten(),
                );
            }
            Kind::Case(branches) => {
                pending.extend(branches.iter().flat_map(|&branch| &graph[branch].effects).chain(&node.operands));
            }
            &Kind::Argument(number) => {
                pending.extend(graph[node.scope].owner.map(|owner| graph[owner].results[number]))
            }
            &Kind::Result(number) => {
                let producer = &graph[node.operands[0]];
                pending.push(node.operands[0]);
                match &producer.kind {
                    &Kind::While { body, .. } => {
                        pending.extend([producer.operands[number], graph[body].results[number]])
                    }
                    Kind::Case(branches) => {
                        pending.extend(branches.iter().map(|&branch| graph[branch].results[number]))
                    }
                    _ => {}
                }
            }
            _ => pending.extend(node.operands.iter().chain(&node.captures)),
        }
    }
    live
}
