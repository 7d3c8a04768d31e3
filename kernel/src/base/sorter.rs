//! Sorting numbers on all threads.
//!
//! It is a sample sort. A few of the numbers show where to cut their range into groups of about one size.
//! All numbers are put into those groups, and then each group is sorted by itself, mostly by counting. Only a
//! number's upper half decides its group, so that is where a caller puts the key to sort by.

use super::{Groups, Threads};

/// The numbers that a group should get.
const GROUP_SIZE: usize = 2048;
const MOST_GROUPS: usize = 512;
const SAMPLES_PER_GROUP: usize = 8;
const MOST_COUNTED: usize = 1 << 16;
/// The most numbers in one bucket that are sorted by insertion.
const FEW: usize = 32;

/// It keeps its memory from one use to the next.
#[derive(Default)]
pub(crate) struct Sorter {
    samples: Vec<u64>,
    groups: Groups<u128>,
}

impl Sorter {
    /// For numbers that are evenly spread. While they fit the cache, they need no groups.
    pub(crate) fn sort_random(&mut self, numbers: &mut Vec<u128>, threads: Threads) {
        if numbers.len() > MOST_COUNTED {
            return self.sort(numbers, threads);
        }
        let mut sorted = vec![0; numbers.len()];
        let buckets = &mut vec![0; (2 * numbers.len().max(1)).next_power_of_two()];
        sort_by_counting([&numbers[..]].into_iter(), &mut sorted, buckets);
        *numbers = sorted;
    }

    pub(crate) fn sort(&mut self, numbers: &mut [u128], threads: Threads) {
        let (len, count) = (numbers.len(), numbers.len().div_ceil(GROUP_SIZE).min(MOST_GROUPS));
        if count < 2 || numbers.is_sorted() {
            return numbers.sort_unstable();
        }
        let Self { samples, groups } = self;
        samples.clear();
        samples.extend(numbers.iter().step_by(len / (count * SAMPLES_PER_GROUP)).map(upper_half));
        samples.sort_unstable();
        // The greatest upper half in each group. A search in a list of one length has no branch to guess.
        let mut cuts = [u64::MAX; MOST_GROUPS];
        (1..count).for_each(|group| cuts[group - 1] = samples[group * samples.len() / count]);

        let (unsorted, cuts) = (&*numbers, &cuts);
        let group_of = move |at: usize| {
            let key = upper_half(&unsorted[at]);
            Some(cuts.partition_point(|&cut| cut < key))
        };
        groups.fill(threads, (len, count), group_of, move |at| unsorted[at]);
        threads.for_each_part(numbers, count, &|group| groups.start(group), &|group, sorted| {
            sort_by_counting(groups.of(group), sorted, &mut [0; 2 * GROUP_SIZE]);
        });
    }
}

/// Writes the numbers of some `pieces` in order. It cuts their range into `buckets`, which are zero and as many as
/// a power of two from 2. If the numbers are evenly spread, counting those puts nearly every one in its place.
fn sort_by_counting<'a>(
    pieces: impl Iterator<Item = &'a [u128]> + Clone,
    sorted: &mut [u128],
    buckets: &mut [u32],
) {
    pieces.clone().fold(0, |start, some| {
        sorted[start..][..some.len()].copy_from_slice(some);
        start + some.len()
    });
    let widen = |(least, most): (u64, u64), it| (least.min(it), most.max(it));
    let (least, most) = sorted.iter().map(upper_half).fold((u64::MAX, 0), widen);
    let range_bits = 64 - most.saturating_sub(least).leading_zeros();
    let shift = range_bits.saturating_sub(buckets.len().ilog2());
    let bucket = |number: &u128| ((upper_half(number) - least) >> shift) as usize;
    sorted.iter().for_each(|number| buckets[bucket(number)] += 1);
    let (mut start, mut fullest) = (0, 0);
    for count in &mut *buckets {
        fullest = fullest.max(*count);
        start += std::mem::replace(count, start);
    }
    if fullest as usize > FEW {
        return sorted.sort_unstable();
    }
    pieces.flatten().for_each(|number| {
        let start = &mut buckets[bucket(number)];
        sorted[*start as usize] = *number;
        *start += 1;
    });
    for mut at in 1..sorted.len() {
        while at > 0 && sorted[at] < sorted[at - 1] {
            sorted.swap(at, at - 1);
            at -= 1;
        }
    }
}

/// Only that decides a number's group, since the compiler compares whole ones with a branch.
#[inline(always)]
fn upper_half(number: &u128) -> u64 {
    (number >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::scramble;

    #[test]
    fn it_sorts_any_count_of_random_numbers() {
        for len in [0, 1, 2, 3, 500] {
            let mut numbers = Vec::from_iter((0..len).map(|at| u128::from(scramble(at)) << 64));
            let mut expected = numbers.clone();
            expected.sort_unstable();
            Sorter::default().sort_random(&mut numbers, Threads::new(1));
            assert!(numbers == expected);
        }
    }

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
            sorter.sort(&mut numbers, Threads::new(3));
            assert!(numbers == expected);
        }
    }
}
