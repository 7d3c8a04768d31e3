//! Random numbers that do not depend on who draws first.
//!
//! A stream is a pure function of the seed, the step, a name and any number of keys. Those are
//! hashed into a counter, and each draw is SplitMix64's output for the counter's next value.

use std::convert::Infallible;

use xxhash_rust::xxh3::xxh3_64;

use super::cpu::with_widest;
use super::{Key, Result, Wide};

/// 2⁶⁴ over the golden ratio: the counter's stride.
const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// A bijection in which every input bit affects every output bit.
#[inline(always)]
pub(crate) const fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A random stream.
///
/// As a system's parameter it is named after the system. A general system gets
/// `Rng::new(seed, step, name)`, a row system a [fork](Rng::fork) of that by the entity's key, and a
/// handler a further fork by the number of events that it has handled for the entity in this step.
/// So adding a system or moving a row changes no other draw.
///
/// It implements [`rand_core::TryRng`], so the distributions of `rand` work with it.
///
/// ```
/// let mut rng = throng::World::with_seed(7).rng("dice");
/// let mut twin = rng.clone();
/// let faces = [1, 2, 3, 4, 5, 6];
/// assert_eq!(rng.choose(&faces), Some(&(1 + twin.below(6))));
/// assert_ne!(rng.fork(1).bits(), rng.fork(2).bits());
/// ```
#[derive(Clone, Debug)]
pub struct Rng {
    counter: u64,
}

impl Rng {
    /// The stream called `name` in one step of a run.
    pub fn new(seed: u64, step: u64, name: &str) -> Self {
        Self::named(name).at(seed, step)
    }

    pub(crate) fn named(name: &str) -> Self {
        Self { counter: xxh3_64(name.as_bytes()) }
    }

    #[inline]
    pub(crate) fn at(&self, seed: u64, step: u64) -> Self {
        self.fork(seed).fork(step)
    }

    /// An independent stream for `key`. This stream does not advance.
    #[inline(always)]
    #[must_use]
    pub fn fork(&self, key: u64) -> Self {
        Self { counter: scramble(self.counter ^ scramble(key.wrapping_add(STRIDE))) }
    }

    /// The same for one of the kernel's own uses, which no key of an entity is likely to equal.
    pub(crate) fn fork_named(&self, purpose: &str) -> Self {
        self.fork(xxh3_64(purpose.as_bytes()))
    }

    /// Makes each of `streams` its fork by a key, and then by a second one if there are `seconds`: one
    /// for all, or one for each.
    pub(crate) fn fork_all(
        &self,
        streams: &mut [Self],
        keys: &[Key],
        seconds: Option<&[u64]>,
        wide: Option<Wide>,
    ) {
        let (own, pairs) = (self.clone(), streams.iter_mut().zip(keys));
        with_widest(
            wide,
            #[inline(always)]
            move || match seconds {
                None => pairs.for_each(|(stream, &Key(key))| *stream = own.fork(key)),
                Some(&[all]) => {
                    pairs.for_each(|(stream, &Key(key))| *stream = own.fork(key).fork(all))
                }
                Some(seconds) => pairs.zip(seconds).for_each(|((stream, &Key(key)), &second)| {
                    *stream = own.fork(key).fork(second)
                }),
            },
        );
    }

    /// 64 random bits.
    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.counter = self.counter.wrapping_add(STRIDE);
        scramble(self.counter)
    }

    /// A number from 0 up to, but not including, 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// An `f32` from `low` to `high`. For an `f64`, scale [`uniform`](Self::uniform).
    #[inline(always)]
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        let fraction = (self.bits() >> 40) as f32 / (1u32 << 24) as f32;
        low + (high - low) * fraction
    }

    /// A whole number below `bound`, with a bias of at most `bound` in 2⁶⁴. It is 0 if `bound` is.
    #[inline(always)]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// Any of the items, each with the same chance, unless there is none. It draws as
    /// [`below`](Self::below) does.
    #[inline(always)]
    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }

    /// True with the given probability.
    #[inline(always)]
    pub fn chance(&mut self, probability: f64) -> bool {
        // That is `uniform() < probability`, with the exact scaling done while the bits are worked out.
        ((self.bits() >> 11) as f64) < probability * (1u64 << 53) as f64
    }
}

impl rand_core::TryRng for Rng {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.bits() >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.bits())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        for chunk in bytes.chunks_mut(8) {
            chunk.copy_from_slice(&self.bits().to_le_bytes()[..chunk.len()]);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, Rng, Wide};

    #[test]
    fn forks_made_together_are_those_made_one_by_one_with_any_instructions() {
        let mut rng = Rng::new(1, 2, "forks");
        let [keys, seconds] = [(); 2].map(|()| Vec::from_iter((0..45).map(|_| rng.bits())));
        let keys = Vec::from_iter(keys.into_iter().map(Key));
        for wide in [None, Wide::up_to_avx2(), Wide::widest()] {
            for seconds in [None, Some(&seconds[..1]), Some(&seconds[..])] {
                let mut streams = vec![rng.clone(); keys.len()];
                rng.fork_all(&mut streams, &keys, seconds, wide);
                for (at, (stream, &key)) in streams.iter().zip(&keys).enumerate() {
                    let first = rng.fork(key.0);
                    let expected =
                        seconds.map_or(first.clone(), |it| first.fork(it[at % it.len()]));
                    assert_eq!(stream.counter, expected.counter);
                }
            }
        }
    }

    #[test]
    fn a_chance_holds_just_when_the_uniform_draw_is_below_it() {
        for key in 0..200 {
            let rng = Rng::new(0, 0, "chance").fork(key);
            let drawn = rng.clone().uniform();
            let odd = [0.0, 1.0, -1.0, f64::MAX, f64::MIN_POSITIVE / 8.0, f64::NAN];
            for chance in [drawn.next_down(), drawn, drawn.next_up()].into_iter().chain(odd) {
                assert_eq!(rng.clone().chance(chance), drawn < chance);
            }
        }
    }
}
