//! A random matching of the numbers below some count, in which each can work out its partner alone.
//!
//! A keyed permutation lines the numbers up, and neighbours in that line are partners. The permutation
//! is a Feistel network on two digits whose bases multiply to just over the count. The few numbers that it
//! sends past the count are sent through it again, which keeps it a permutation. So few rounds do not
//! mix a small count evenly, so that is shuffled instead.

use super::{Rng, Threads, vectorised};

const ROUNDS: usize = 6;
const MOST_SHUFFLED: usize = 4096;
/// Numbers that are worked out together, in vector instructions.
const LANES: usize = 256;

/// Gives each position its partner's. The one that an odd count leaves over gets its own.
pub(crate) fn pair_up(
    partners: &mut [u32],
    mut rng: Rng,
    threads: Threads,
    is_baseline_only: bool,
) {
    let count = partners.len() as u32;
    if partners.len() <= MOST_SHUFFLED {
        let mut line = [0; MOST_SHUFFLED];
        let line = &mut line[..partners.len()];
        line.iter_mut().zip(0..).for_each(|(place, number)| *place = number);
        rng.shuffle(line);
        for pair in line.chunks(2) {
            let (first, second) = (pair[0], pair[pair.len() - 1]);
            (partners[first as usize], partners[second as usize]) = (second, first);
        }
        return;
    }
    let permutation = Permutation::new(count, &mut rng);
    let size = threads.chunk_size(partners.len(), 16 * LANES).next_multiple_of(LANES);
    threads.for_each_chunk(partners, size, &|first, partners| {
        for (partners, first) in partners.chunks_mut(LANES).zip((first as u32..).step_by(LANES)) {
            vectorised(
                is_baseline_only,
                #[inline(always)]
                || permutation.find_partners(first, partners),
            );
        }
    });
}

#[derive(Clone, Copy)]
struct Permutation {
    count: u32,
    /// The lower digit has this many bits.
    low_bits: u32,
    /// The base of the upper digit. Neither base is above 2¹⁶.
    high_base: u32,
    keys: [u32; ROUNDS],
}

impl Permutation {
    fn new(count: u32, rng: &mut Rng) -> Self {
        let low_bits = (count.ilog2() + 1).div_ceil(2);
        let keys = std::array::from_fn(|_| rng.bits() as u32);
        Self { count, low_bits, high_base: count.div_ceil(1 << low_bits), keys }
    }

    /// For the numbers from `first` on.
    #[inline(always)]
    fn find_partners(self, first: u32, partners: &mut [u32]) {
        for (offset, place) in partners.iter_mut().enumerate() {
            *place = self.forward(first + offset as u32);
        }
        self.walk_into_range(partners, Self::forward);
        for place in &mut *partners {
            *place = self.backward((*place ^ 1).min(self.count - 1));
        }
        self.walk_into_range(partners, Self::backward);
    }

    #[inline(always)]
    fn walk_into_range(self, numbers: &mut [u32], step: impl Fn(Self, u32) -> u32) {
        if numbers.iter().fold(false, |any, &number| any | (number >= self.count)) {
            for number in numbers {
                while *number >= self.count {
                    *number = step(self, *number);
                }
            }
        }
    }

    #[inline(always)]
    fn forward(self, number: u32) -> u32 {
        let mask = (1 << self.low_bits) - 1;
        let (mut high, mut low) = (number >> self.low_bits, number & mask);
        for &[first, second] in self.keys.as_chunks().0 {
            low ^= mix(high, first) & mask;
            high += (mix(low, second) * self.high_base) >> 16;
            high = high.min(high.wrapping_sub(self.high_base));
        }
        high << self.low_bits | low
    }

    #[inline(always)]
    fn backward(self, number: u32) -> u32 {
        let mask = (1 << self.low_bits) - 1;
        let (mut high, mut low) = (number >> self.low_bits, number & mask);
        for &[first, second] in self.keys.as_chunks().0.iter().rev() {
            high = high.wrapping_sub((mix(low, second) * self.high_base) >> 16);
            high = high.min(high.wrapping_add(self.high_base));
            low ^= mix(high, first) & mask;
        }
        high << self.low_bits | low
    }
}

/// Sixteen bits that depend on all of a digit and a key.
#[inline(always)]
fn mix(digit: u32, key: u32) -> u32 {
    let bits = (digit ^ key).wrapping_mul(0x9e37_79b1);
    (bits ^ bits >> 15).wrapping_mul(0x85eb_ca6b) >> 16
}

#[cfg(test)]
mod tests {
    use super::{MOST_SHUFFLED, Rng, Threads, pair_up};

    fn partners(count: usize, seed: u64, is_baseline_only: bool) -> Vec<u32> {
        let (mut partners, rng) = (vec![u32::MAX; count], Rng::new(seed, 0, "pairs"));
        pair_up(&mut partners, rng, Threads::of_current_pool(), is_baseline_only);
        partners
    }

    #[test]
    fn partners_are_mutual_and_only_an_odd_count_leaves_one_over() {
        for count in [0, 1, 2, 3, 4096, 4097, 8191, 8192, 8193, 16_384, 50_001] {
            let all = partners(count, 1, false);
            assert!((0..count).all(|it| all[all[it] as usize] as usize == it), "{count}");
            assert_eq!((0..count).filter(|&it| all[it] as usize == it).count(), count % 2);
            assert_eq!(all, partners(count, 1, true));
        }
    }

    /// The distance to a partner shows any trace of the digits, which all lie close together or in step.
    #[test]
    fn every_distance_between_partners_is_as_likely_as_any_other() {
        for count in [7, MOST_SHUFFLED + 5] {
            let mut seen = vec![0.0; count];
            for seed in 0..200 {
                for (own, partner) in partners(count, seed, false).into_iter().enumerate() {
                    seen[(partner as usize + count - own) % count] += 1.0;
                }
            }
            // Each pair comes up at its distance, and again at the count less that.
            let squares = seen[1..=count / 2].iter().map(|it| (it - 200.0_f64).powi(2) / 200.0);
            let (found, expected) = (squares.sum::<f64>(), (count / 2) as f64);
            assert!(found < expected + 4.0 * (2.0 * expected).sqrt(), "{found} for {count}");
        }
    }
}
