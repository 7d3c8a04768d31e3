//! Sorting numbers on all threads.
//!
//! It is a sample sort. A few of the numbers show where to cut their range into groups of about one size.
//! All numbers are put into those groups, and then each group is sorted by itself. Only a number's upper
//! half decides its group, so that is where a caller puts the key to sort by.

use std::hint::select_unpredictable;

use super::{Groups, Threads};

/// The numbers that a group should get.
const GROUP_SIZE: usize = 2048;
const MOST_GROUPS: usize = 512;
const SAMPLES_PER_GROUP: usize = 8;

/// It keeps its memory from one use to the next.
#[derive(Default)]
pub(crate) struct Sorter {
    /// The least upper half of a number in each group but the first.
    cuts: Vec<u64>,
    groups: Groups<u128>,
}

impl Sorter {
    pub(crate) fn sort(&mut self, numbers: &mut [u128], threads: Threads) {
        let (len, count) = (numbers.len(), (numbers.len() / GROUP_SIZE).min(MOST_GROUPS));
        if count < 2 || numbers.is_sorted() {
            return numbers.sort_unstable();
        }
        let Self { cuts, groups } = self;
        cuts.clear();
        cuts.extend(numbers.iter().step_by(len / (count * SAMPLES_PER_GROUP)).map(upper_half));
        cuts.sort_unstable();
        (1..count).for_each(|group| cuts[group - 1] = cuts[group * cuts.len() / count]);
        cuts.truncate(count - 1);

        let group_of = |at: usize| Some(count_up_to(upper_half(&numbers[at]), cuts));
        groups.fill(threads, (len, count), group_of, |at| numbers[at]);
        threads.for_each_part(numbers, 0..count, &|group| groups.start(group), &|group, sorted| {
            groups.of(group).fold(0, |start, some| {
                sorted[start..][..some.len()].copy_from_slice(some);
                start + some.len()
            });
            sorted.sort_unstable();
        });
    }
}

/// Only that decides a number's group, since the compiler compares whole ones with a branch.
#[inline(always)]
fn upper_half(number: &u128) -> u64 {
    (number >> 64) as u64
}

/// How many of some sorted `cuts` are at most `number`. It has no branch to guess, so that searches overlap.
#[inline(always)]
fn count_up_to(number: u64, cuts: &[u64]) -> usize {
    let (mut below, mut unknown) = (0, cuts.len());
    while unknown > 1 {
        let half = unknown / 2;
        below = select_unpredictable(cuts[below + half] <= number, below + half, below);
        unknown -= half;
    }
    below + usize::from(cuts[below] <= number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(miri, ignore = "it has too many numbers")]
    fn it_sorts_numbers_however_they_are_spread() {
        let shapes: [fn(u128) -> u128; 4] =
            [|at| (at * 7919 % 50_021) << 60, |at| !at, |at| at % 3, |at| (at % 2) << 127 | at ^ 5];
        let mut sorter = Sorter::default();
        for (shape, len) in shapes.into_iter().flat_map(|it| [9, 4096, 50_021].map(|len| (it, len)))
        {
            let mut numbers: Vec<u128> = (0..len).map(shape).collect();
            let mut expected = numbers.clone();
            expected.sort_unstable();
            sorter.sort(&mut numbers, Threads { count: 3, parallel: true });
            assert!(numbers == expected);
        }
    }
}
