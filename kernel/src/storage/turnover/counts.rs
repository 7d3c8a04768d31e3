//! Counting a batch's births and deaths by table, and listing each table's in order, on all threads.
//!
//! The turns are cut into chunks. What the earlier chunks have counted tells each where its entries go.

use super::{Series, TASK_TURNS, Turn};
use crate::base::bits::Bits;
use crate::base::{LINE_BYTES, Threads};

/// How many die in a table, and how many are born.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    deaths: u32,
    births: u32,
}

/// Counts some turns, by table.
pub(super) fn count(turns: &[Turn], counts: &mut [Count]) {
    counts.fill(Count::default());
    for turn in turns {
        match *turn {
            Turn::Skipped => {}
            Turn::Death { at, .. } => counts[at.table.index()].deaths += 1,
            Turn::Birth { table, .. } => counts[table.index()].births += 1,
        }
    }
}

#[derive(Default)]
pub(super) struct Counts {
    /// By chunk, and then by table.
    pub(super) all: Vec<Count>,
    /// The turns in a chunk.
    pub(super) size: usize,
    /// The counts for each chunk. They are more than the tables, so that two chunks share no cache line.
    pub(super) stride: usize,
}

impl Counts {
    /// Cuts a batch into chunks. The caller is yet to [`count`] each.
    pub(super) fn cut(&mut self, turns: usize, tables: usize, threads: Threads) {
        self.stride = tables + LINE_BYTES / size_of::<Count>();
        self.size = threads.chunk_size(turns, TASK_TURNS.max(self.stride));
        self.all.resize(turns.div_ceil(self.size) * self.stride, Count::default());
    }

    /// Skips every death but an entity's first, and takes it off the count. It marks the slots of the `dying`.
    pub(super) fn skip_repeats(&mut self, turns: &mut [Turn], dying: &mut Bits) {
        for (turns, counts) in turns.chunks_mut(self.size).zip(self.all.chunks_mut(self.stride)) {
            for turn in turns {
                if let Turn::Death { slot, at } = *turn
                    && dying.replace(slot as usize, true)
                {
                    counts[at.table.index()].deaths -= 1;
                    *turn = Turn::Skipped;
                }
            }
        }
    }

    /// Gives each table's series its sums, and each chunk those of the chunks before it.
    pub(super) fn add_up(&mut self, series: &mut [Series]) {
        series.iter_mut().for_each(|sum| (sum.deaths, sum.births) = (0, 0));
        for counts in self.all.chunks_mut(self.stride) {
            for (sum, count) in series.iter_mut().zip(counts) {
                let before = Count { deaths: sum.deaths as u32, births: sum.births as u32 };
                sum.deaths += count.deaths as usize;
                sum.births += count.births as usize;
                *count = before;
            }
        }
    }

    /// Notes the turns in their tables' series, once they are added up.
    pub(super) fn list(&mut self, turns: &[Turn], series: &mut [Series], threads: Threads) {
        series.iter_mut().for_each(Series::make_room);
        let (series, size, stride) = (&*series, self.size, self.stride);
        threads.for_each_chunk(&mut self.all, stride, &|first, counts| {
            let first = first / stride * size;
            for (&turn, number) in turns[first..].iter().take(size).zip(first as u32..) {
                match turn {
                    Turn::Skipped => {}
                    Turn::Death { slot, at } => {
                        let Count { deaths, .. } = &mut counts[at.table.index()];
                        series[at.table.index()].note_death(*deaths, slot, at.row());
                        *deaths += 1;
                    }
                    Turn::Birth { table, .. } => {
                        let Count { deaths, births } = &mut counts[table.index()];
                        series[table.index()].note_birth(*births, number, *deaths);
                        *births += 1;
                    }
                }
            }
        });
    }
}
