//! Sorting items into a few hundred groups, on all threads.
//!
//! Each task sorts its own share of the items by counting. Nothing is merged: a group is read as one
//! slice from each share. Invariant: within a group, the items keep their order, however many tasks
//! there were.

use super::{Padded, Threads, share};

/// Items that are worth a task.
const TASK_ITEMS: usize = 1024;
const LEFT_OUT: u16 = u16::MAX;

/// The items of all tasks. It keeps its memory from one use to the next.
pub(crate) struct Groups<T> {
    shares: Vec<Padded<Grouped<T>>>,
    in_use: usize,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { shares: Vec::new(), in_use: 0 }
    }
}

impl<T: Copy + Send + Sync> Groups<T> {
    /// Starts afresh with the items numbered up to `len`. `group_of` gives one of the `groups` for an
    /// item's number, or leaves it out. `item` is asked only for those that are not left out.
    pub(crate) fn fill(
        &mut self,
        threads: Threads,
        (len, groups): (usize, usize),
        group_of: impl Fn(usize) -> Option<usize> + Copy + Sync,
        item: impl Fn(usize) -> T + Copy + Sync,
    ) {
        let (tasks, _divisible) = threads.shares(len / TASK_ITEMS);
        self.shares.resize_with(tasks.max(self.shares.len()), Padded::default);
        self.in_use = tasks;
        threads.for_each(&mut self.shares[..tasks], 0, &|task, Padded(own)| {
            let numbers = share(len, task, tasks);
            // Copies stay in registers.
            let (group_of, item) = (group_of, item);
            own.assign(numbers.clone().map(|at| group_of(at).map_or(LEFT_OUT, |it| it as u16)));
            own.sort(groups, move |offset| item(numbers.start + offset));
        });
    }

    /// The items of a group, in some slices.
    #[inline]
    pub(crate) fn of(&self, group: usize) -> impl Iterator<Item = &[T]> + Clone {
        self.shares[..self.in_use].iter().map(move |share| share.0.of(group))
    }

    /// How many items the groups before this one have.
    pub(crate) fn start(&self, group: usize) -> usize {
        self.shares[..self.in_use].iter().map(|share| share.0.start(group)).sum()
    }
}

/// The items of one task: first each one's group is noted, and then they are sorted.
#[derive(Clone)]
pub struct Grouped<T> {
    groups: Vec<u16>,
    /// By group. What lies past the last group means nothing.
    items: Vec<T>,
    /// Where each group starts in `items`, and where the last ends.
    starts: Vec<u32>,
}

impl<T> Default for Grouped<T> {
    fn default() -> Self {
        Self { groups: Vec::new(), items: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Grouped<T> {
    /// Starts afresh with items that are in these `groups`. It is inlined, to get its caller's vector instructions.
    #[inline(always)]
    pub fn assign(&mut self, groups: impl ExactSizeIterator<Item = u16>) {
        self.groups.resize(groups.len(), LEFT_OUT);
        for (noted, group) in self.groups.iter_mut().zip(groups) {
            *noted = group;
        }
    }

    /// Sorts the items into this many `groups`. `item` gives each by its number.
    #[inline]
    pub fn sort(&mut self, groups: usize, item: impl Fn(usize) -> T) {
        assert!(groups < LEFT_OUT.into());
        self.starts.clear();
        self.starts.resize(groups + 1, 0);
        // Each group's entry first holds its size, then its start, and in the end the next one's start.
        let ends = &mut self.starts[1..];
        for_each_run(&self.groups, |group, _, len| ends[group] += len as u32);
        let count = ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        if let Some(any) = self.groups.iter().position(|&group| group != LEFT_OUT) {
            self.items.resize(self.items.len().max(count as usize), item(any));
        }
        let items = &mut self.items[..];
        for_each_run(
            &self.groups,
            #[inline(always)]
            |group, first, len| {
                let start = ends[group] as usize;
                ends[group] += len as u32;
                for offset in 0..len {
                    items[start + offset] = item(first + offset);
                }
            },
        );
    }

    /// The items of a group.
    #[inline]
    pub fn of(&self, group: usize) -> &[T] {
        &self.items[self.start(group)..self.start(group + 1)]
    }

    /// The items of all groups.
    #[inline]
    pub fn all(&self) -> &[T] {
        &self.items[..self.start(self.starts.len() - 1)]
    }

    /// How many items the groups before this one have.
    #[inline]
    pub fn start(&self, group: usize) -> usize {
        self.starts[group] as usize
    }
}

/// Visits the items that are not left out, in order: their group, the first's number and how many. Items that are
/// nearly sorted come several at a time, since each would otherwise wait for the one before to update their group's counter.
#[inline(always)]
fn for_each_run(groups: &[u16], mut visit: impl FnMut(usize, usize, usize)) {
    const RUN: usize = 16;
    let (runs, rest) = groups.as_chunks::<RUN>();
    for (number, run) in runs.iter().enumerate() {
        if run[0] != LEFT_OUT && *run == [run[0]; RUN] {
            visit(run[0].into(), RUN * number, RUN);
        } else {
            for_each_one(run, RUN * number, &mut visit);
        }
    }
    for_each_one(rest, RUN * runs.len(), &mut visit);
}

#[inline(always)]
fn for_each_one(groups: &[u16], first: usize, visit: &mut impl FnMut(usize, usize, usize)) {
    for (offset, &group) in groups.iter().enumerate() {
        if group != LEFT_OUT {
            visit(group.into(), first + offset, 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_has_its_items_in_order_on_any_number_of_threads() {
        let mut groups = Groups::default();
        let group_of = |at: usize| match at / 100 % 3 {
            0 => (!at.is_multiple_of(3)).then_some(at * at % 7),
            1 => Some(at / 40 % 7),
            _ => None,
        };
        for (count, len) in [(3, 5000), (1, 2100), (2, 0), (1, 1)] {
            groups.fill(Threads::new(count), (len, 7), group_of, |at| at);
            for group in 0..7 {
                let expected = (0..len).filter(|&at| group_of(at) == Some(group));
                assert!(groups.of(group).flatten().copied().eq(expected));
                let before = (0..len).filter_map(group_of).filter(|&it| it < group);
                assert_eq!(groups.start(group), before.count());
            }
        }
    }
}
