//! The data that every side gets, and the checksums that show they agree.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use glam::Vec3;

/// The values of one entity: three vectors and a float, 40 bytes.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Body {
    pub position: Vec3,
    pub velocity: Vec3,
    pub acceleration: Vec3,
    pub mass: f32,
}

impl Body {
    /// The starting values of an entity. They differ for every index, and cost almost nothing to
    /// compute, so that `spawn` times the world and not this function.
    #[inline]
    pub fn new(index: usize) -> Self {
        let low = f32::from(index as u16) / 1024.0;
        let high = f32::from((index >> 16) as u16);
        Self {
            position: Vec3::new(low, high, 1.0),
            velocity: Vec3::new(1.0, low, -2.0),
            acceleration: Vec3::new(0.0, -1.0, high),
            mass: 1.0 + low,
        }
    }

    /// A hash of every bit.
    pub fn hash(&self) -> u64 {
        let vectors = [self.position, self.velocity, self.acceleration];
        let floats = vectors.iter().flat_map(Vec3::to_array).chain([self.mass]);
        floats.fold(0, |hash, float| mix(hash, float.to_bits().into()))
    }
}

/// Folds a value into a hash.
pub fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// A hash of some entities that does not depend on their order.
pub fn digest(bodies: impl IntoIterator<Item = Body>) -> u64 {
    bodies.into_iter().fold(0, |sum, body| sum.wrapping_add(body.hash()))
}

/// `count` different indices below `bound`, the same on every call.
pub fn scattered(bound: usize, count: usize) -> Vec<usize> {
    if count == bound {
        return (0..bound).collect();
    }
    distinct(&mut Rng::with_seed(1), bound, count)
}

fn distinct(rng: &mut Rng, bound: usize, count: usize) -> Vec<usize> {
    assert!(count <= bound, "cannot choose {count} different entities out of {bound}");
    let mut seen = HashSet::with_capacity(count);
    std::iter::repeat_with(|| rng.usize(..bound)).filter(|&i| seen.insert(i)).take(count).collect()
}

/// Handles drawn beforehand, a different list for each run.
///
/// With a single list, the entities in it would stay in cache from one run to the next.
pub struct Laps<H> {
    lists: Vec<Vec<H>>,
    next: usize,
}

impl<H: Copy> Laps<H> {
    /// Lists of `count` random handles, in which a handle may repeat.
    pub fn random(handles: &[H], count: usize) -> Self {
        Self::draw(handles, count, |rng| (0..count).map(|_| rng.usize(..handles.len())).collect())
    }

    pub(crate) fn distinct(handles: &[H], count: usize) -> Self {
        Self::draw(handles, count, |rng| distinct(rng, handles.len(), count))
    }

    pub(crate) fn clustered(handles: &[H], count: usize) -> Self {
        Self::draw(handles, count, |rng| {
            let first = rng.usize(..=handles.len() - count);
            (first..first + count).collect()
        })
    }

    fn draw(handles: &[H], count: usize, mut list: impl FnMut(&mut Rng) -> Vec<usize>) -> Self {
        let mut rng = Rng::with_seed(2);
        let laps = (handles.len() / count.max(1)).clamp(1, 500);
        let lists = (0..laps).map(|_| list(&mut rng).into_iter().map(|i| handles[i]).collect());
        Self { lists: lists.collect(), next: 0 }
    }
}

impl<H> Laps<H> {
    /// The same lists with another kind of handle.
    pub fn map<T>(self, mut convert: impl FnMut(H) -> T) -> Laps<T> {
        let lists = self.lists.into_iter().map(|list| list.into_iter().map(&mut convert).collect());
        Laps { lists: lists.collect(), next: self.next }
    }

    /// The list for this run.
    pub fn advance(&mut self) -> &mut [H] {
        let lap = self.next;
        self.next = (lap + 1) % self.lists.len();
        &mut self.lists[lap]
    }
}

/// A sum that systems share without having to be ordered for it.
#[derive(Clone, Default)]
pub struct Tally(Arc<AtomicU64>);

impl Tally {
    /// What a reader adds for one position.
    #[inline]
    pub fn of(position: Vec3) -> u64 {
        position.x.to_bits().into()
    }

    /// Adds to the sum.
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    /// Returns the sum and starts again from zero.
    pub fn take(&self) -> u64 {
        self.0.swap(0, Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digest_ignores_order_but_not_a_single_bit() {
        let mut bodies: Vec<_> = (0..100).map(Body::new).collect();
        let before = digest(bodies.clone());
        bodies.reverse();
        assert_eq!(digest(bodies.clone()), before);
        bodies[7].velocity.z = bodies[7].velocity.z.next_up();
        assert_ne!(digest(bodies), before);
    }
}
