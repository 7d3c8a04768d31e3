//! The Cartesian split of a box: one *brick* of equal size for each rank.
//!
//! Invariant: the split follows from the box and the number of ranks alone. Every point has one owner,
//! also outside the box: along a periodic axis its image's, and along a bounded one the nearest.

use throng::Ranks;
use throng::glam::DVec3;
use throng_common::numbers::{grouped, rounded};

use super::Bounds;
use crate::io::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Bricks([Axis; 3]);

#[derive(Clone, Copy)]
struct Axis {
    low: f64,
    is_periodic: bool,
    /// How many bricks lie along it, and which of them is this rank's.
    count: i64,
    own: i64,
    bricks_per_length: f64,
}

impl Bricks {
    pub(crate) fn new(bounds: Bounds, ranks: &Ranks) -> Self {
        Self::of_rank(bounds, ranks.number(), ranks.count())
    }

    fn of_rank(Bounds { low, high, periodic }: Bounds, rank: usize, ranks: usize) -> Self {
        let counts = split(high - low, ranks);
        Self([0, 1, 2].map(|axis| Axis {
            low: low[axis],
            is_periodic: periodic[axis],
            count: counts[axis] as i64,
            own: (rank / counts[..axis].iter().product::<usize>() % counts[axis]) as i64,
            bricks_per_length: counts[axis] as f64 / (high - low)[axis],
        }))
    }

    /// Refuses a box whose bricks would be thinner than `range`.
    pub(crate) fn check(bounds: Bounds, ranks: usize, range: f64) -> Result<()> {
        let sides = bounds.high - bounds.low;
        let works = |ranks: usize| thinnest(sides, split(sides, ranks)) >= range;
        if works(ranks) {
            return Ok(());
        }
        let along = |side: f64| ((side / range) as usize).max(1);
        let most = sides.to_array().map(along).into_iter().fold(1, usize::saturating_mul);
        let below = (1..ranks.min(most + 1)).rev().find(|&fewer| works(fewer)).unwrap_or(1);
        let mut advice = format!("the largest count that would work is {}", grouped(below as u64));
        if most > ranks {
            let (most, below) = (grouped(most as u64), grouped(below as u64));
            advice = format!(
                "the largest count that would work is {most}, and below {ranks} it is {below}"
            );
        }
        let sides = sides.to_array().into_iter().filter(|&side| side > 0.0);
        let sides = Vec::from_iter(sides.map(|side| rounded(side, 4))).join(" × ");
        Err(Error::Usage(format!(
            "the box of {sides} is too small for {ranks} ranks, whose parts must be at least {} across; {advice}",
            rounded(range, 4)
        )))
    }

    /// The rank whose brick holds a point.
    pub(crate) fn owner(&self, point: DVec3) -> usize {
        self.rank([0, 1, 2].map(|axis| self.0[axis].bricks_within(point[axis], 0.0).0))
    }

    /// How far a point is outside this rank's brick, along the axis where that is most.
    #[inline]
    pub(crate) fn distance(&self, point: DVec3) -> f64 {
        if self.is_inside(point, 0.0) {
            return 0.0;
        }
        (0..3).map(|axis| self.0[axis].distance(point[axis])).fold(0.0, f64::max)
    }

    /// Visits each other rank whose brick is within `margin` of a point along every axis.
    #[inline]
    pub(crate) fn others_within(&self, point: DVec3, margin: f64, mut visit: impl FnMut(usize)) {
        if self.is_inside(point, margin) {
            return;
        }
        let [xs, ys, zs] = [0, 1, 2].map(|axis| self.0[axis].bricks_within(point[axis], margin));
        let own = self.rank(self.0.map(|axis| axis.own));
        for z in zs.0..=zs.1 {
            for y in ys.0..=ys.1 {
                let ranks = (xs.0..=xs.1).map(|x| self.rank([x, y, z]));
                ranks.filter(|&rank| rank != own).for_each(&mut visit);
            }
        }
    }

    /// Whether a point is further than `margin` from every cut around this rank's brick.
    #[inline]
    fn is_inside(&self, point: DVec3, margin: f64) -> bool {
        self.0.iter().zip(point.to_array()).all(|(axis, at)| {
            let (depth, margin) =
                (axis.place(at) - axis.own as f64, margin * axis.bricks_per_length);
            axis.count == 1 || (depth >= margin && depth + margin < 1.0)
        })
    }

    fn rank(&self, bricks: [i64; 3]) -> usize {
        let digits = self.0.iter().zip(bricks).rev();
        digits.fold(0, |rank, (axis, brick)| rank * axis.count + brick.rem_euclid(axis.count))
            as usize
    }
}

impl Axis {
    /// A coordinate, in bricks from the low face.
    #[inline]
    fn place(&self, at: f64) -> f64 {
        (at - self.low) * self.bricks_per_length
    }

    /// The same, brought into the box.
    fn place_inside(&self, at: f64) -> f64 {
        let (place, count) = (self.place(at), self.count as f64);
        if self.is_periodic { place.rem_euclid(count) } else { place.clamp(0.0, count) }
    }

    /// The first and the last. Along a periodic axis they may lie past a face, but none comes twice.
    fn bricks_within(&self, at: f64, margin: f64) -> (i64, i64) {
        if self.count == 1 {
            return (0, 0);
        }
        let margin = (margin * self.bricks_per_length).min(self.count as f64);
        let [first, last] =
            [-margin, margin].map(|way| (self.place_inside(at) + way).floor() as i64);
        match self.is_periodic {
            true => (first, last.min(first + self.count - 1)),
            false => (first.clamp(0, self.count - 1), last.clamp(0, self.count - 1)),
        }
    }

    fn distance(&self, at: f64) -> f64 {
        if self.count == 1 {
            return 0.0;
        }
        let straight = (self.place_inside(at) - (self.own as f64 + 0.5)).abs();
        let around = if self.is_periodic { self.count as f64 - straight } else { straight };
        (straight.min(around) - 0.5) / self.bricks_per_length
    }
}

/// The bricks along each axis. It prefers the thickest bricks, and then the least area of cuts.
/// Among equals the last axis is cut most, since rows are sorted along it.
fn split(sides: DVec3, ranks: usize) -> [usize; 3] {
    let divisors = |of: usize| (1..=of).filter(move |&divisor| of.is_multiple_of(divisor));
    let splits =
        divisors(ranks).flat_map(|x| divisors(ranks / x).map(move |y| [x, y, ranks / x / y]));
    let cost = |counts: [usize; 3]| {
        let cuts =
            (0..3).filter(|&axis| counts[axis] > 1).map(|axis| counts[axis] as f64 / sides[axis]);
        (-thinnest(sides, counts), cuts.sum::<f64>())
    };
    let best = splits.reduce(|best, other| if cost(other) < cost(best) { other } else { best });
    best.expect("1 divides every number")
}

/// The least thickness of a brick, along the axes that are cut.
fn thinnest(sides: DVec3, counts: [usize; 3]) -> f64 {
    let cut = (0..3).filter(|&axis| counts[axis] > 1);
    cut.map(|axis| sides[axis] / counts[axis] as f64).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use throng::Rng;

    use super::*;

    fn bounds(sides: [f64; 3], periodic: bool) -> Bounds {
        let low = DVec3::new(-3.0, 2.0, 0.0);
        Bounds { low, high: low + DVec3::from(sides), periodic: [periodic; 3] }
    }

    #[test]
    fn bricks_are_as_near_to_cubes_as_the_count_allows() {
        assert_eq!(split(DVec3::ONE, 2), [1, 1, 2]);
        assert_eq!(split(DVec3::ONE, 256), [4, 8, 8]);
        assert_eq!(split(DVec3::new(1.0, 1.0, 0.0), 4), [2, 2, 1]);
        assert_eq!(split(DVec3::new(9.0, 1.0, 1.0), 6), [6, 1, 1]);
    }

    #[test]
    fn a_small_box_is_refused_with_the_counts_that_work() {
        let refusal =
            |sides, ranks| Bricks::check(bounds(sides, true), ranks, 5.0).unwrap_err().to_string();
        assert!(refusal([9.0, 9.0, 0.0], 2).ends_with("would work is 1"));
        assert!(refusal([16.0, 9.0, 0.0], 4).ends_with("would work is 3"));
        assert!(refusal([10.0, 10.0, 10.0], 3).ends_with("would work is 8, and below 3 it is 2"));
        assert!(Bricks::check(bounds([10.0, 10.0, 10.0], true), 8, 5.0).is_ok());
    }

    #[test]
    fn a_point_is_offered_once_to_exactly_the_bricks_that_are_near() {
        let mut rng = Rng::new(0, 0, "points");
        for (ranks, periodic) in
            [2, 3, 4, 12, 27].into_iter().flat_map(|it| [(it, true), (it, false)])
        {
            let of = |rank| Bricks::of_rank(bounds([10.0, 12.0, 11.0], periodic), rank, ranks);
            let all = Vec::from_iter((0..ranks).map(of));
            for _ in 0..500 {
                let point = DVec3::from([(); 3].map(|()| 40.0 * rng.uniform() - 15.0));
                let (holder, margin) = (rng.below(ranks as u64) as usize, 8.0 * rng.uniform());
                assert_eq!(all[all[holder].owner(point)].distance(point), 0.0);

                let mut offered = Vec::new();
                all[holder].others_within(point, margin, |rank| offered.push(rank));
                offered.sort_unstable();
                let is_near = |&rank: &usize| rank != holder && all[rank].distance(point) <= margin;
                assert_eq!(offered, Vec::from_iter((0..ranks).filter(is_near)));
            }
        }
    }
}
