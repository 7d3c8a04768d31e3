//! Each node's neighbours, built on all threads in time that grows with the edges.
//!
//! An *arc* is an edge as one of its ends sees it. The arcs are first dealt out to a few hundred
//! *stretches* of nodes, so that each stretch is then sorted by one thread, mostly within its cache.

use rayon::prelude::*;

use super::tokens::Edges;

const MOST_STRETCHES: usize = 512;
/// How many pieces of the edges a task deals out at most.
const TASK_PIECES: usize = 128;

#[derive(Clone, Debug)]
pub(super) struct Lists {
    /// A stretch has `1 << shift` nodes.
    shift: u32,
    stretches: Vec<Stretch>,
}

/// Its nth node has the neighbours from `starts[n]` up to `starts[n + 1]`.
#[derive(Clone, Debug)]
struct Stretch {
    starts: Vec<usize>,
    neighbours: Vec<u32>,
}

impl Lists {
    /// `arcs` turns each of the `edges` into pairs of a list's number, below `count`, and an entry for it.
    pub(super) fn new<A>(count: usize, edges: Edges, arcs: impl Fn([u32; 2]) -> A + Sync) -> Self
    where
        A: Iterator<Item = [u32; 2]>,
    {
        let size = count.div_ceil(MOST_STRETCHES).next_power_of_two();
        let (shift, stretches) = (size.ilog2(), count.div_ceil(size));
        let deal = |pieces: Edges| {
            let all = || pieces.iter().flatten().flat_map(|&edge| arcs(edge));
            let mut sizes = vec![0; stretches];
            all().for_each(|[node, _]| sizes[(node >> shift) as usize] += 1);
            let mut dealt: Edges = sizes.into_iter().map(Vec::with_capacity).collect();
            all().for_each(|arc| dealt[(arc[0] >> shift) as usize].push(arc));
            dealt
        };
        let pieces = (edges.len() / (4 * rayon::current_num_threads())).clamp(1, TASK_PIECES);
        let by_task: Vec<Edges> = edges.into_par_iter().chunks(pieces).map(deal).collect();

        let mut by_stretch = vec![Edges::new(); stretches];
        for dealt in by_task {
            by_stretch.iter_mut().zip(dealt).for_each(|(all, some)| all.push(some));
        }
        let stretches = by_stretch.into_par_iter().map(|arcs| Stretch::new(size, arcs)).collect();
        Self { shift, stretches }
    }

    /// In rising order, and each once.
    pub(super) fn get(&self, list: usize) -> &[u32] {
        let Stretch { starts, neighbours } = &self.stretches[list >> self.shift];
        let nth = list & ((1 << self.shift) - 1);
        &neighbours[starts[nth]..starts[nth + 1]]
    }

    pub(super) fn entries(&self) -> usize {
        self.stretches.iter().map(|stretch| stretch.neighbours.len()).sum()
    }
}

impl Stretch {
    fn new(size: usize, arcs: Edges) -> Self {
        let nth = |node: u32| node as usize & (size - 1);
        let mut starts = vec![0; size + 1];
        arcs.iter().flatten().for_each(|&[node, _]| starts[nth(node)] += 1);
        (1..=size).for_each(|node| starts[node] += starts[node - 1]);
        // Each entry is now where its list ends. Filling backwards leaves it where the list starts.
        let mut neighbours = vec![0; starts[size]];
        for [node, neighbour] in arcs.into_iter().flatten().rev() {
            starts[nth(node)] -= 1;
            neighbours[starts[nth(node)]] = neighbour;
        }

        let mut kept = 0;
        for node in 0..size {
            let list = std::mem::replace(&mut starts[node], kept)..starts[node + 1];
            neighbours[list.clone()].sort_unstable();
            for at in list {
                if kept == starts[node] || neighbours[kept - 1] != neighbours[at] {
                    neighbours[kept] = neighbours[at];
                    kept += 1;
                }
            }
        }
        starts[size] = kept;
        neighbours.truncate(kept);
        neighbours.shrink_to_fit();
        Self { starts, neighbours }
    }
}
