//! A network on several ranks, of which none holds it whole.
//!
//! Each rank has read its share of the file. The ids are then sorted among the ranks, which numbers
//! them, and each node's id and edges go to the rank that owns its number as a key.
//! Invariant: numbers and neighbours are those that one process finds.

use rayon::prelude::*;
use throng::{Key, Ranks};

use super::ids::{Ids, order};
use super::lists::Lists;
use super::tokens::Edges;
use super::{Network, both_ways};
use crate::io::{Error, Result};

/// How many of its ids each rank offers, to find even shares by.
const SAMPLES: usize = 32;
/// How many pieces of the edges are sent at a time, so that messages stay small beside the network.
const ROUND_PIECES: usize = 64;

impl Network {
    /// Joins what each rank has read: ids, and edges as positions in those. It is collective.
    pub(super) fn shared(ranks: &Ranks, ids: Ids, edges: Edges) -> Result<Self> {
        let (nodes, own_ids, node_count) = number(ranks, ids)?;
        let (mut pieces, mut arcs) = (edges.into_iter(), Edges::new());
        while ranks.any("whether edges are left", pieces.len() > 0)? {
            let mut outgoing = vec![Vec::new(); ranks.count()];
            let edges = pieces.by_ref().take(ROUND_PIECES).flatten();
            let edges: Vec<_> = edges.map(|edge| edge.map(|it| nodes[it as usize])).collect();
            for [node, other] in edges.into_iter().flat_map(both_ways) {
                outgoing[ranks.home(Key(node.into()))].push([node / ranks.count() as u32, other]);
            }
            arcs.extend(ranks.exchange("the edges", outgoing)?);
        }
        let lists = Lists::new(own_ids.len(), arcs, std::iter::once);
        let ends: usize = ranks.gather("the number of edges", lists.entries())?.iter().sum();
        let own = Self::whole(own_ids, lists, None);
        Ok(Self { ranks: ranks.clone(), node_count, edge_count: ends / 2, ..own })
    }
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

    let mut outgoing = vec![vec![String::new()]; ranks.count()];
    numbered().for_each(|(id, node)| outgoing[ranks.home(Key(node.into()))][0].extend([id, "\n"]));
    let own = ranks.exchange("the nodes' ids", outgoing)?.concat();
    Ok((nodes, own.iter().flat_map(|ids| ids.lines()).collect(), node_count))
}
