//! A network on several ranks, of which none holds it whole.
//!
//! Each rank reads its `stripes` of the file. The ids are then sorted among the ranks, which numbers
//! them, and each node's edges go to the rank that owns its number as a key.
//! Invariant: numbers and neighbours are those that one process finds.

use throng::{Key, Ranks};

use super::{Network, order};
use crate::io::{Error, Result};

/// How many of its ids each rank offers, to find even shares by.
const SAMPLES: usize = 32;

impl Network {
    /// Joins what each rank has read: distinct ids, and edges as positions in those. It is collective.
    pub(super) fn shared(
        ranks: &Ranks,
        ids: &[impl AsRef<str>],
        edges: Vec<[u32; 2]>,
        notes: Vec<String>,
    ) -> Result<Self> {
        let mut network =
            Self { ranks: ranks.clone(), ..Self::new(&[""; 0], Vec::new(), Vec::new()) };
        let numbers = network.number(ids)?;
        network.connect(edges.into_iter().map(|edge| edge.map(|read| numbers[read as usize])))?;
        for note in ranks.gather("the notes", notes)?.concat() {
            if !network.notes.contains(&note) {
                network.notes.push(note);
            }
        }
        Ok(network)
    }

    /// Takes this rank's stretch of all ids in their order, and returns the number of each of `ids`.
    fn number(&mut self, ids: &[impl AsRef<str>]) -> Result<Vec<u32>> {
        let ranks = &self.ranks;
        let mut sorted: Vec<(&str, usize)> = ids.iter().map(AsRef::as_ref).zip(0..).collect();
        sorted.sort_unstable_by_key(|&(id, _)| order(id));
        let samples = sorted.iter().step_by(sorted.len().div_ceil(SAMPLES)).map(|it| it.0.into());
        let mut samples: Vec<String> = ranks.gather("some ids", Vec::from_iter(samples))?.concat();
        samples.sort_unstable_by(|a, b| order(a).cmp(&order(b)));

        let mut outgoing = vec![Vec::<Box<str>>::new(); ranks.count()];
        for &(id, _) in &sorted {
            let place = samples.partition_point(|sample| order(sample) < order(id));
            outgoing[place * ranks.count() / (samples.len() + 1)].push(id.into());
        }
        let asked = ranks.exchange("the ids", outgoing)?;
        self.ids = asked.concat();
        self.ids.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
        self.ids.dedup();

        let counts = ranks.gather("the number of ids", self.ids.len())?;
        let too_many = |_| Error::Usage(format!("a network has at most {} nodes", u32::MAX));
        self.node_count = counts.iter().sum::<usize>().try_into().map_err(too_many)?;
        self.first_id = counts[..ranks.number()].iter().sum::<usize>() as u32;
        let answer = |ids: Vec<Box<str>>| ids.iter().filter_map(|id| self.look_up(id)).collect();
        let answers =
            ranks.exchange("the ids' numbers", asked.into_iter().map(answer).collect())?;
        let mut numbers = vec![0; ids.len()];
        sorted.iter().zip(answers.concat()).for_each(|(&(_, read), number)| numbers[read] = number);
        Ok(numbers)
    }

    fn connect(&mut self, edges: impl Iterator<Item = [u32; 2]>) -> Result<()> {
        let ranks = &self.ranks;
        let mut outgoing = vec![Vec::new(); ranks.count()];
        for (node, other) in edges.filter(|[a, b]| a != b).flat_map(|[a, b]| [(a, b), (b, a)]) {
            outgoing[ranks.home(Key(node.into()))].push((node, other));
        }
        let mut arcs: Vec<(u32, u32)> = ranks.exchange("the edges", outgoing)?.concat();
        arcs.sort_unstable();
        arcs.dedup();

        let end = |Key(node)| arcs.partition_point(|&(from, _)| u64::from(from) <= node);
        self.starts.extend(ranks.own_keys(self.node_count.into()).map(end));
        self.neighbours = arcs.iter().map(|&(_, other)| other).collect();
        self.edge_count =
            ranks.gather("the number of edges", arcs.len())?.iter().sum::<usize>() / 2;
        Ok(())
    }
}
