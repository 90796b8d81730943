//! Orders the stored nodes of a scope.

use crate::codegen::fusion::{Fusion, Placement};
use crate::codegen::graph::{Graph, NodeId, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Keeps the program's order, but for three things. Scalar work goes first, so that it does not come between kernels.
/// What writes in place goes last, so that others have read the old value by then. A result is computed as soon as it
/// can be, which frees its operands while they are in the cache.
pub fn order(graph: &Graph, fusion: &Fusion, scope: ScopeId, roots: &[NodeId]) -> Vec<NodeId> {
    let places: FxHashMap<NodeId, usize> = roots.iter().copied().zip(0..).collect();
    let reads = roots
        .iter()
        .flat_map(|&root| fusion.reads[root.index()].iter().map(move |&read| (fusion.root(graph, read), root)));
    let effects = graph[scope].effects.windows(2).map(|pair| (pair[0], pair[1]));
    let (mut waiting, mut followers) = (vec![0; roots.len()], vec![Vec::new(); roots.len()]);
    for (before, after) in
        reads.chain(effects).filter_map(|(before, after)| Some((*places.get(&before)?, places[&after])))
    {
        waiting[after] += 1;
        followers[before].push(after);
    }
    let results: FxHashSet<NodeId> =
        graph[scope].results.iter().map(|&result| fusion.root(graph, graph.storage(result))).collect();
    let priority = |place: usize| {
        let is_kernel = fusion.placement(roots[place]) == Placement::Memory;
        Reverse((is_kernel, !graph.overwritten(roots[place]).is_empty(), !results.contains(&roots[place]), place))
    };
    let mut ready: BinaryHeap<_> = (0..roots.len()).filter(|&place| waiting[place] == 0).map(priority).collect();
    let mut order = Vec::with_capacity(roots.len());
    while let Some(Reverse((.., place))) = ready.pop() {
        order.push(roots[place]);
        for &follower in &followers[place] {
            waiting[follower] -= 1;
            if waiting[follower] == 0 {
                ready.push(priority(follower));
            }
        }
    }
    order
}
