//! A network on several ranks, of which none holds it whole.
//!
//! Each rank has read its share of the file. The ids are then sorted among the ranks, which numbers
//! them, and each node's id and edges go to the rank that owns its number as a key.
//! Invariant: numbers and neighbours are those that one process finds.

use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use throng::{Key, Ranks};

use super::ids::{Ids, order};
use super::lists::Lists;
use super::tokens::Edges;
use super::{Network, both_ways};
use crate::io::{Error, Result};

/// How many of its ids each rank offers, to find even shares by.
const SAMPLES: usize = 32;
/// How many arcs are sent at a time, so that messages stay small beside the network.
const ROUND_ARCS: usize = 1 << 18;

impl Network {
    /// Joins what each rank has read: ids, and edges as positions in those, with their numbers. It is collective.
    pub(super) fn shared(
        ranks: &Ranks,
        ids: Ids,
        (edges, numbers): (Edges, &[f64]),
        is_directed: bool,
    ) -> Result<Self> {
        let (nodes, own_ids, node_count) = number(ranks, ids)?;
        let is_edge = |[a, b]: &[u32; 2]| a != b;
        let width = numbers.len() / edges.iter().flatten().copied().filter(is_edge).count().max(1);
        let lists = |edges: Edges, ways: Range<usize>| {
            let edges = edges.into_iter().flatten().filter(is_edge).zip(0..);
            let arcs = edges.flat_map(|(edge, nth)| {
                let arcs =
                    both_ways(edge.map(|it| nodes[it as usize])).take(ways.end).skip(ways.start);
                arcs.map(move |arc| (arc, &numbers[nth * width..][..width]))
            });
            deal(ranks, own_ids.len(), arcs)
        };
        let reverse = is_directed.then(|| lists(edges.clone(), 1..2)).transpose()?;
        let lists = lists(edges, if is_directed { 0..1 } else { 0..2 })?;
        let ends = ranks.reduce("the number of edges", lists.entries(), |a, b| a + b)?;
        let edge_count = if is_directed { ends } else { ends / 2 };
        Ok(Self {
            ranks: ranks.clone(),
            node_count,
            edge_count,
            ..Self::whole(own_ids, lists, reverse)
        })
    }

    /// Gives the nodes their `parts`, and moves each to the rank that owns it then. It is collective.
    pub(super) fn moved(self, parts: Arc<[u16]>) -> Result<Self> {
        let ranks = &self.ranks;
        let nodes = Vec::from_iter(ranks.own_keys(self.node_count.into()).map(|key| key.0 as u32));
        ranks.set_parts(parts);
        if !ranks.are_several() {
            return Ok(self);
        }
        let ids = send_home(ranks, self.ids.iter().zip(nodes.iter().copied()))?;
        let moved = |lists: Lists| {
            let arcs = lists.arcs(nodes.len());
            deal(
                ranks,
                ids.len(),
                arcs.map(|(list, other, numbers)| ([nodes[list], other], numbers)),
            )
        };
        let (lists, reverse) = (moved(self.lists)?, self.reverse.map(moved).transpose()?);
        Ok(Self { ids, lists, reverse, ..self })
    }
}

/// Sends each arc, with its numbers, to the rank of its first node. This one has `count` nodes. It is collective.
fn deal<'a>(
    ranks: &Ranks,
    count: usize,
    arcs: impl Iterator<Item = ([u32; 2], &'a [f64])>,
) -> Result<Lists> {
    let (mut arcs, mut own, mut own_numbers) = (arcs.peekable(), Edges::new(), Vec::new());
    while ranks.any("whether edges are left", arcs.peek().is_some())? {
        let (mut outgoing, mut carried) =
            (vec![Vec::new(); ranks.count()], vec![Vec::new(); ranks.count()]);
        for (arc, numbers) in arcs.by_ref().take(ROUND_ARCS) {
            let home = ranks.home(Key(arc[0].into()));
            outgoing[home].push(arc);
            carried[home].extend_from_slice(numbers);
        }
        own.extend(ranks.exchange("the edges", outgoing)?);
        own_numbers.extend(ranks.exchange("the edges' numbers", carried)?.into_iter().flatten());
    }
    let listed =
        |[node, other]: [u32; 2]| once([ranks.owned_below(Key(node.into())) as u32, other]);
    Ok(match own_numbers[..] {
        [] => Lists::new(count, own, listed),
        _ => Lists::with_numbers(count, (&own, &own_numbers), listed),
    })
}

/// Sends each id to the rank of its node, and returns this rank's. It is collective.
fn send_home<'a>(ranks: &Ranks, ids: impl Iterator<Item = (&'a str, u32)>) -> Result<Ids> {
    let mut outgoing = vec![vec![String::new()]; ranks.count()];
    ids.for_each(|(id, node)| outgoing[ranks.home(Key(node.into()))][0].extend([id, "\n"]));
    let own = ranks.exchange("the nodes' ids", outgoing)?.concat();
    let mut own = Vec::from_iter(own.iter().flat_map(|ids| ids.lines()));
    own.par_sort_by_key(|&id| order(id));
    Ok(own.into_iter().collect())
}

/// Returns the node of each of `ids`, the ids of this rank's nodes, and the number of all nodes.
fn number(ranks: &Ranks, ids: Ids) -> Result<(Vec<u32>, Ids, u32)> {
    let samples = ids.iter().step_by(ids.len().div_ceil(SAMPLES).max(1)).map(String::from);
    let mut samples = ranks.gather("some ids", Vec::from_iter(samples))?.concat();
    samples.sort_unstable_by(|a, b| order(a).cmp(&order(b)));

    // No id has a line break, so a list of them travels as the lines of one text.
    let mut outgoing = vec![vec![String::new()]; ranks.count()];
    for id in ids.iter() {
        let place = samples.partition_point(|sample| order(sample) < order(id));
        outgoing[place * ranks.count() / (samples.len() + 1)][0].extend([id, "\n"]);
    }
    drop(ids);
    let asked = ranks.exchange("the ids", outgoing)?.concat();
    let mut stretch: Vec<&str> = asked.iter().flat_map(|ids| ids.lines()).collect();
    stretch.par_sort_by_key(|&id| order(id));
    stretch.dedup();

    let counts = ranks.gather("the number of ids", stretch.len())?;
    let too_many = |_| Error::Usage(format!("a network has at most {} nodes", u32::MAX));
    let node_count = counts.iter().sum::<usize>().try_into().map_err(too_many)?;
    let first = counts[..ranks.number()].iter().sum::<usize>() as u32;
    let numbered = || stretch.iter().zip(first..);
    let answer = |ids: &String| {
        let mut rest = numbered();
        ids.lines().filter_map(|id| Some(rest.find(|(it, _)| **it == id)?.1)).collect()
    };
    let nodes =
        ranks.exchange("the ids' numbers", asked.par_iter().map(answer).collect())?.concat();

    Ok((nodes, send_home(ranks, numbered().map(|(&id, node)| (id, node)))?, node_count))
}
