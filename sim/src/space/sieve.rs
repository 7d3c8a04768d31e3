//! Picking the positions that lie within a radius, eight at a time.
//!
//! The tests of a group become the bits of one byte, and a table turns that byte into slots. So the
//! arithmetic is in vector instructions, and no branch depends on a distance.
//!
//! Invariant: each axis ends in [`GROUP`] spare values, so a group may start at any slot.

use std::hint::black_box;
use std::ops::Range;

use throng::__private::Threads;

use super::Vector;

pub(super) const GROUP: usize = 8;
/// Positions that are worth a task.
const TASK_SLOTS: usize = 8192;

/// For each byte, which of its bits are set, and how many.
static SET_BITS: [([u32; GROUP], usize); 256] = {
    let mut table = [([0; GROUP], 0); 256];
    let mut at = 0;
    while at < 256 * GROUP {
        let (byte, bit) = (at / GROUP, at % GROUP);
        let (bits, count) = &mut table[byte];
        bits[*count] = bit as u32;
        *count += byte >> bit & 1;
        at += 1;
    }
    table
};

/// Positions by slot, with each axis by itself.
#[derive(Clone, Default)]
pub(super) struct Sieve<V: Vector> {
    axes: [Vec<V::Real>; 3],
}

impl<V: Vector> Sieve<V> {
    pub(super) fn fill<T: Sync>(&mut self, items: &[T], position: impl Fn(&T) -> V + Sync) {
        let threads = Threads::of_current_pool();
        threads.for_each(&mut self.axes[..V::AXES], 0, &|axis, values| {
            values.resize(items.len() + GROUP, V::Real::default());
            threads.for_each_chunk(&mut values[..items.len()], TASK_SLOTS, &|first, values| {
                let both = values.iter_mut().zip(&items[first..]);
                both.for_each(|(value, item)| *value = position(item)[axis]);
            });
        });
    }

    /// Writes the slots of the `runs` whose positions are near, except for `own`, and returns how
    /// many. `hits` needs room for all, and a group more.
    #[inline(always)]
    pub(super) fn sift(
        &self,
        runs: impl Iterator<Item = Range<usize>>,
        own: usize,
        is_near: impl Fn(V) -> bool,
        hits: &mut [u32],
    ) -> usize {
        // Constants would be folded into a chain of shifts, which is not vectorised.
        let bits: [u64; GROUP] = black_box(std::array::from_fn(|lane| 1 << lane));
        let len = self.axes[0].len();
        let axes = [0, 1, V::AXES - 1].map(|axis| &self.axes[axis][..len]);
        let mut kept = 0;
        for run in runs {
            for first in run.clone().step_by(GROUP) {
                let group = axes.map(|values| &values[first..first + GROUP]);
                let mut near = 0;
                for (lane, bit) in bits.iter().enumerate() {
                    let position = V::from_fn(|axis| group[axis][lane]);
                    near |= bit & if is_near(position) { !0 } else { 0 };
                }
                let in_run = (1 << (run.end - first).min(GROUP)) - 1;
                let is_own = 1 << own.wrapping_sub(first).min(GROUP);
                let (lanes, count) = &SET_BITS[usize::from((near & in_run & !is_own) as u8)];
                hits[kept..kept + GROUP].copy_from_slice(&lanes.map(|lane| first as u32 + lane));
                kept += count;
            }
        }
        kept
    }
}
