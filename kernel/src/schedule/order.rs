//! The order in which systems take effect: as written, adjusted by `before` and `after`.
//!
//! The system that asks is the one that moves, and no further than it must.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::node::{Label, Node, sort_nodes};
use crate::base::{Error, Result};

/// `from` runs before `to`.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    /// Whether `from` asked for it, with `before`.
    pulls_ahead: bool,
}

/// Takes the nodes as written, and sorts them by the `sequence` that it gives them.
pub(super) fn sort(nodes: &mut [Node]) -> Result<()> {
    let mut leaving = vec![Vec::new(); nodes.len()];
    edges(nodes)?.into_iter().for_each(|edge| leaving[edge.from].push(edge));

    let mut urgency: Vec<usize> = (0..nodes.len()).collect();
    let order = topological(&leaving, &urgency);
    if order.len() < nodes.len() {
        return Err(cycle(nodes, &leaving, &order));
    }
    // A system that must precede another is as urgent as that one.
    for &node in order.iter().rev() {
        let ahead_of = leaving[node].iter().filter(|edge| edge.pulls_ahead);
        urgency[node] = ahead_of.map(|edge| urgency[edge.to]).fold(node, usize::min);
    }
    for (sequence, node) in topological(&leaving, &urgency).into_iter().enumerate() {
        nodes[node].sequence = sequence;
        nodes[node].follows.clear();
    }
    for edge in leaving.iter().flatten() {
        let sequence = nodes[edge.from].sequence;
        nodes[edge.to].follows.push(sequence);
    }
    sort_nodes(nodes, &|node| (node.sequence, 0));
    Ok(())
}

/// The edges within each stage. Those between stages are only checked.
fn edges(nodes: &[Node]) -> Result<Vec<Edge>> {
    let mut by_code: FxHashMap<TypeId, Vec<usize>> = FxHashMap::default();
    let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (position, node) in nodes.iter().enumerate() {
        by_code.entry(node.code.0).or_default().push(position);
        by_name.entry(&node.given_name).or_default().push(position);
    }
    let mut edges = Vec::new();
    for (declarer, node) in nodes.iter().enumerate() {
        let befores = node.before.iter().map(|label| (label, "before"));
        for (Label { code, name }, side) in befores.chain(node.after.iter().map(|it| (it, "after")))
        {
            let refuse = |why| {
                Error::Invalid(format!("system `{}` is to run {side} `{name}`, {why}", node.name))
            };
            let found = code.map_or_else(|| by_name.get(name.as_str()), |code| by_code.get(&code));
            let others = found.filter(|found| **found != [declarer]);
            let others = others.ok_or_else(|| {
                refuse("but no other system in the schedule is that; add it, or correct the name")
            })?;
            for &other in others.iter().filter(|&&other| other != declarer) {
                let pulls_ahead = side == "before";
                let (from, to) = if pulls_ahead { (declarer, other) } else { (other, declarer) };
                if nodes[from].stage > nodes[to].stage {
                    return Err(refuse(
                        "but their stages run the other way round; move one of them",
                    ));
                }
                if nodes[from].stage == nodes[to].stage {
                    edges.push(Edge { from, to, pulls_ahead });
                }
            }
        }
    }
    Ok(edges)
}

/// Always takes the most urgent node whose predecessors are done. Nodes behind a cycle are left out.
fn topological(leaving: &[Vec<Edge>], urgency: &[usize]) -> Vec<usize> {
    let mut waiting = vec![0; leaving.len()];
    leaving.iter().flatten().for_each(|edge| waiting[edge.to] += 1);
    let entry = |node: usize| Reverse((urgency[node], node));
    let mut ready: BinaryHeap<_> =
        (0..leaving.len()).filter(|&it| waiting[it] == 0).map(entry).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, node))) = ready.pop() {
        order.push(node);
        for edge in &leaving[node] {
            waiting[edge.to] -= 1;
            if waiting[edge.to] == 0 {
                ready.push(entry(edge.to));
            }
        }
    }
    order
}

/// Every node that could not be sorted has such a predecessor, so walking back must close a cycle.
fn cycle(nodes: &[Node], leaving: &[Vec<Edge>], sorted: &[usize]) -> Error {
    let mut stuck = vec![true; nodes.len()];
    sorted.iter().for_each(|&node| stuck[node] = false);
    let mut predecessor = vec![0; nodes.len()];
    for edge in leaving.iter().flatten().filter(|edge| stuck[edge.from]) {
        predecessor[edge.to] = edge.from;
    }
    let mut node = stuck.iter().position(|&stuck| stuck).expect("a node was left out");
    let mut path = Vec::new();
    while !path.contains(&node) {
        path.push(node);
        node = predecessor[node];
    }
    let round = path.iter().rev().take_while(|&&earlier| earlier != node);
    let names: Vec<_> =
        [&node].into_iter().chain(round).chain([&node]).map(|&it| &*nodes[it].name).collect();
    Error::Invalid(format!(
        "the order of systems has a cycle, `{}`; drop one `before` or `after`",
        names.join("` before `")
    ))
}
