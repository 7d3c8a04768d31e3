//! The loop that sums a pair function over one list.
//!
//! The nth pair of a list is added in lane n mod [`LANES`], and the lanes are added in a fixed tree.
//! The compiler may use vector instructions of any width for that, but cannot change a sum.
//!
//! It takes three short loops over a batch on the stack: offsets, terms, sums. The compiler vectorises
//! a plain loop whatever the pair function is, which it does not do for lanes written out, and short
//! loops keep more pairs in flight. Checked slots and a zeroed batch cost a third more.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr;

use throng::__private::prefetch;
use throng::Simd;

use super::{Real, Vector};

pub(super) const LANES: usize = 4;
/// The pairs in a batch. It is a multiple of [`LANES`].
const BATCH: usize = 128;
/// How many cache lines of the list after the next are prefetched, since the lists outgrow the cache.
const PREFETCHED_LINES: usize = 6;
const LINE_SLOTS: usize = 16;

/// Another entity, as a pair function sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pair<V: Vector, T = ()> {
    /// The shortest way to it, as [`Space::offset`](super::Space::offset) gives it.
    pub offset: V,
    /// The square of that way's length.
    pub distance_squared: V::Real,
    /// Its data.
    pub data: T,
}

/// No vector in it straddles two cache lines.
#[repr(align(64))]
struct Aligned<T>(T);

/// Lists of slots, one after another, each padded to whole lanes.
///
/// Invariant: no slot is above `padding`.
#[derive(Clone, Default)]
pub(super) struct Page {
    /// Where each list starts in `slots`, and where the last ends.
    starts: Vec<usize>,
    slots: Vec<u32>,
    padding: u32,
}

impl Page {
    /// Takes lists that start at `starts` and are padded with their highest possible slot.
    pub(super) fn assign(&mut self, starts: &[usize], slots: &[u32], padding: u32) {
        assert!(slots.iter().fold(true, |all, &slot| all & (slot <= padding)));
        starts.clone_into(&mut self.starts);
        self.slots.clear();
        self.padding = padding;
        if self.slots.capacity() < slots.len() {
            // The next lists are about as long, and fresh memory is slow to touch.
            self.slots.reserve_exact(slots.len() + slots.len() / 32);
        }
        self.slots.extend_from_slice(slots);
    }

    /// The sum of `term` over the `sites` in one list whose distance, squared, is below `limit`.
    #[inline(always)]
    pub(super) fn sum<V: Vector, T: Copy, const N: usize>(
        &self,
        list: usize,
        sites: &[(V, T)],
        limit: V::Real,
        offset_to: impl Fn(V) -> V,
        term: &impl Fn(Pair<V, T>) -> [V::Real; N],
    ) -> [V::Real; N] {
        assert!((self.padding as usize) < sites.len());
        // SAFETY: it is called with this page's slots, none of which is above `padding`.
        let site = |slot: u32| unsafe { sites.get_unchecked(slot as usize) };
        // Volatile reads stay single loads. For some processors the compiler would otherwise pick gather
        // instructions, which their microcode makes several times slower.
        // SAFETY: each read is through a reference.
        let position = |slot| V::from_fn(|axis| unsafe { ptr::read_volatile(&site(slot).0[axis]) });
        let mut lanes = [[V::Real::default(); LANES]; N];
        let Aligned(offsets) = &mut Aligned([[MaybeUninit::uninit(); BATCH]; 3]);
        let Aligned(squares) = &mut Aligned([MaybeUninit::uninit(); BATCH]);
        let Aligned(terms) = &mut Aligned([[MaybeUninit::uninit(); BATCH]; N]);

        let slots = &self.slots[self.starts[list]..self.starts[list + 1]];
        for line in 0..PREFETCHED_LINES {
            prefetch(slots.as_ptr().wrapping_add(2 * slots.len() + line * LINE_SLOTS));
        }
        for batch in slots.chunks(BATCH) {
            let groups = batch.len().min(BATCH) / LANES;
            // A plain count proves that each index is in bounds, so the compiler leaves no pairs for a scalar loop.
            let pairs = || (0..groups * LANES).map(|at| (at, batch[at]));
            for (group, slots) in batch.as_chunks::<LANES>().0[..groups].iter().enumerate() {
                for (at, position) in (group * LANES..).zip(slots.map(position)) {
                    let offset = offset_to(position);
                    (0..V::AXES).for_each(|axis| _ = offsets[axis][at].write(offset[axis]));
                    squares[at].write(offset.length_squared());
                }
            }
            for (at, slot) in pairs() {
                // SAFETY: the first loop has written each axis at each position of the batch.
                let offset = V::from_fn(|axis| unsafe { offsets[axis][at].assume_init() });
                // SAFETY: and each square.
                let distance_squared = unsafe { squares[at].assume_init() };
                let parts = term(Pair { offset, distance_squared, data: site(slot).1 });
                let counts = distance_squared < limit;
                (0..N).for_each(|part| _ = terms[part][at].write(parts[part].or_zero(counts)));
            }
            for group in 0..groups {
                for (sums, terms) in lanes.iter_mut().zip(&*terms) {
                    for (lane, sum) in sums.iter_mut().enumerate() {
                        // SAFETY: the second loop has written each part at each position.
                        *sum = *sum + unsafe { terms[group * LANES + lane].assume_init() };
                    }
                }
            }
            // Seeing the lanes stored side by side, the compiler keeps each part's in one vector.
            black_box(&mut lanes);
        }
        let mut totals = [V::Real::default(); N];
        for (sum, lanes) in totals.iter_mut().zip(lanes) {
            *sum = total(lanes);
        }
        totals
    }
}

#[inline(always)]
pub(super) fn total<R: Real>([a, b, c, d]: [R; LANES]) -> R {
    (a + c) + (b + d)
}

/// Runs what is inlined into `work` in AVX2 if the processor has it and `simd` allows it. That changes
/// no result.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn with_widest_vectors<R>(simd: Simd, work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if simd != Simd::Baseline && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[cfg(test)]
        tests::WIDE_CALLS.with(|calls| calls.set(calls.get() + 1));
        // SAFETY: the processor has it.
        return unsafe { avx2(work) };
    }
    work()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use throng::prelude::*;

    use super::Simd;
    use crate::io::Result;
    use crate::space::{Anchor, Listed, Rebuild, Space, VerletLists};

    thread_local! {
        pub(super) static WIDE_CALLS: Cell<u32> = const { Cell::new(0) };
    }

    fn build_lists(all: &mut Query<Listed<Key>>) -> Result<()> {
        let space = Space::bounded(Vec2::ZERO, Vec2::ONE)?;
        let mut lists = VerletLists::new(space, 0.2, 0.1, Rebuild::WhenNeeded)?;
        lists.update(all, Step(1), |_| (Vec2::ZERO, ()))
    }

    #[test]
    fn each_world_builds_its_lists_with_the_instructions_that_its_schedule_allows() {
        let check = || {
            let mut runs = [Simd::Baseline, Simd::Auto].map(|simd| {
                let mut world = World::new();
                world.spawn(Anchor::default()).unwrap();
                let list = |mut all: Query<Listed<Key>>| build_lists(&mut all);
                let mut schedule = Schedule::new().system(list);
                schedule.settings_mut().simd = simd;
                (world, schedule, u32::from(simd.instruction_set() != "baseline"))
            });
            for (world, schedule, wide_calls) in &mut runs {
                Schedule::step(schedule, world).unwrap();
                assert_eq!(WIDE_CALLS.take(), *wide_calls);
            }
            for (world, _, wide_calls) in &mut runs {
                build_lists(&mut world.query().unwrap()).unwrap();
                assert_eq!(WIDE_CALLS.take(), *wide_calls, "between steps");
            }
        };
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(check);
    }
}
