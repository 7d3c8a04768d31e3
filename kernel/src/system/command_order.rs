//! The order of the commands in some lists: by their senders' keys, then by list and position.

use crate::base::{Key, Sorter, Threads};
use crate::storage::resize_list;

/// Commands that are worth a task.
const TASK_COMMANDS: usize = 2048;

/// It keeps its memory from one use to the next.
#[derive(Default)]
pub(super) struct CommandOrder {
    /// A sender's key, a list and a position in that. What lies past `len` means nothing.
    sorted: Vec<u128>,
    len: usize,
    /// How many commands lie before each list.
    starts: Vec<usize>,
    sorter: Sorter,
}

impl CommandOrder {
    /// There are fewer than 2³² commands.
    pub(super) fn sort<Command: Sync>(
        &mut self,
        lists: &[Vec<Command>],
        sender: impl Fn(&Command) -> Key + Sync,
        threads: Threads,
    ) {
        self.starts.clear();
        self.len = lists.iter().fold(0, |start, list| {
            self.starts.push(start);
            start + list.len()
        });
        let most = self.len.max(self.sorted.len());
        resize_list(&mut self.sorted, most, 0);
        let sorted = &mut self.sorted[..self.len];
        let fill = |list: usize, first: usize, places: &mut [u128]| {
            for (place, position) in places.iter_mut().zip(first..) {
                let Key(key) = sender(&lists[list][position]);
                *place = u128::from(key) << 64 | (list as u128) << 32 | position as u128;
            }
        };
        if self.len <= TASK_COMMANDS {
            for (list, &start) in self.starts.iter().enumerate() {
                fill(list, 0, &mut sorted[start..][..lists[list].len()]);
            }
        } else {
            let size = threads.chunk_size(self.len, TASK_COMMANDS);
            threads.for_each_part(sorted, lists.len(), &|it| self.starts[it], &|list, places| {
                threads.for_each_chunk(places, size, &|first, places| fill(list, first, places));
            });
        }
        self.sorter.sort(sorted, threads);
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Gives the command that has a number in the order, from the `lists` that were sorted.
    #[inline]
    pub(super) fn of<'a, Command: Sync>(
        &'a self,
        lists: &'a [Vec<Command>],
    ) -> impl Fn(usize) -> &'a Command + Copy + Sync {
        let sorted = &self.sorted[..];
        move |number| {
            let place = sorted[number];
            &lists[(place >> 32) as u32 as usize][place as u32 as usize]
        }
    }
}
