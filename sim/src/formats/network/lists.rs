//! Each node's neighbours, built on all threads in time that grows with the edges.
//!
//! An *arc* is an edge as one of its ends sees it. The arcs are first dealt out to a few hundred
//! *stretches* of nodes, so that each stretch is then sorted by one thread, mostly within its cache.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::tokens::Edges;
use crate::network::{self, Arrays};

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
    /// Entities share these.
    neighbours: Arc<Arrays<()>>,
    /// As many for each neighbour as the edges have further columns.
    numbers: Vec<f64>,
}

impl Lists {
    /// `arcs` turns each of the `edges` into pairs of a list's number, below `count`, and an entry for it.
    pub(super) fn new<A>(count: usize, edges: Edges, arcs: impl Fn([u32; 2]) -> A + Sync) -> Self
    where
        A: Iterator<Item = [u32; 2]>,
    {
        let (size, shift, stretches) = cut(count);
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

    /// The same for edges that each have as many of the `numbers`, but for self-loops. Those between two nodes are kept apart if
    /// their numbers differ.
    pub(super) fn with_numbers<A>(
        count: usize,
        (edges, numbers): (&Edges, &[f64]),
        arcs: impl Fn([u32; 2]) -> A,
    ) -> Self
    where
        A: Iterator<Item = [u32; 2]>,
    {
        let (size, shift, stretches) = cut(count);
        let edges = edges.iter().flatten().filter(|[a, b]| a != b);
        let width = numbers.len() / edges.clone().count().max(1);
        let mut by_stretch = vec![Vec::new(); stretches];
        for (&edge, numbers) in edges.zip(numbers.chunks(width.max(1))) {
            arcs(edge).for_each(|arc| by_stretch[(arc[0] >> shift) as usize].push((arc, numbers)));
        }
        let stretches = by_stretch.into_par_iter().map(|arcs| Stretch::with_numbers(size, arcs));
        Self { shift, stretches: stretches.collect() }
    }

    /// In rising order.
    pub(super) fn get(&self, list: usize) -> &[u32] {
        &self.stretches[list >> self.shift].neighbours.nodes[self.run(list)]
    }

    fn run(&self, list: usize) -> Range<usize> {
        let (starts, nth) =
            (&self.stretches[list >> self.shift].starts, list & ((1 << self.shift) - 1));
        starts[nth]..starts[nth + 1]
    }

    /// Each entry of the first `count` lists: its list, the neighbour and the numbers.
    pub(super) fn arcs(&self, count: usize) -> impl Iterator<Item = (usize, u32, &[f64])> {
        (0..count).flat_map(move |list| {
            let Stretch { neighbours, numbers, .. } = &self.stretches[list >> self.shift];
            let width = numbers.len() / neighbours.nodes.len().max(1);
            self.run(list)
                .map(move |at| (list, neighbours.nodes[at], &numbers[at * width..][..width]))
        })
    }

    pub(super) fn entries(&self) -> usize {
        self.stretches.iter().map(|stretch| stretch.neighbours.nodes.len()).sum()
    }

    /// Gives each list as edges. Their `data` follows from the list, the neighbour and the numbers.
    pub(super) fn edges<'a, W: Copy + Send + Sync + 'static>(
        &'a self,
        data: &(dyn Fn(usize, u32, &[f64]) -> W + Sync),
    ) -> impl Fn(usize) -> network::Edges<W> + use<'a, W> {
        let arrays = |(nth, Stretch { starts, neighbours, numbers }): (usize, &Stretch)| {
            if let Some(shared) = (neighbours as &dyn Any).downcast_ref::<Arc<Arrays<W>>>() {
                return shared.clone();
            }
            let (nodes, mut all) = (&neighbours.nodes, Vec::with_capacity(neighbours.nodes.len()));
            let width = numbers.len() / nodes.len().max(1);
            for (run, list) in starts.windows(2).zip(nth << self.shift..) {
                let data = |at: usize| data(list, nodes[at], &numbers[at * width..][..width]);
                all.extend((run[0]..run[1]).map(data));
            }
            Arrays::new(nodes.clone(), all).into()
        };
        let arrays: Vec<_> = self.stretches.par_iter().enumerate().map(arrays).collect();
        move |list| network::Edges::of(&arrays[list >> self.shift], self.run(list))
    }
}

/// The size of a stretch, its logarithm, and how many there are.
fn cut(count: usize) -> (usize, u32, usize) {
    let size = count.div_ceil(MOST_STRETCHES).next_power_of_two();
    (size, size.ilog2(), count.div_ceil(size))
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
        Self::of(starts, neighbours, Vec::new())
    }

    fn with_numbers(size: usize, mut arcs: Vec<([u32; 2], &[f64])>) -> Self {
        arcs.sort_unstable_by(|a, b| a.partial_cmp(b).expect("the numbers are finite"));
        arcs.dedup();
        let mut starts = vec![0; size + 1];
        arcs.iter().for_each(|([node, _], _)| starts[(*node as usize & (size - 1)) + 1] += 1);
        (1..=size).for_each(|node| starts[node] += starts[node - 1]);
        let numbers = arcs.iter().flat_map(|arc| arc.1).copied().collect();
        Self::of(starts, arcs.iter().map(|arc| arc.0[1]).collect(), numbers)
    }

    fn of(starts: Vec<usize>, neighbours: Vec<u32>, numbers: Vec<f64>) -> Self {
        let nothing = vec![(); neighbours.len()];
        Self { starts, neighbours: Arrays::new(neighbours, nothing).into(), numbers }
    }
}
