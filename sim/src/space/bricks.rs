//! The split of a box into one *brick* for each rank.
//!
//! The box is cut along z into layers, each layer along y into rows, and each row along x into bricks. Every
//! layer and row has cuts of its own, so that all bricks can hold the same load.
//! Invariant: every point has one owner, also outside the box: along a periodic axis its image's, and along a
//! bounded one the nearest.

use std::ops::Range;

use throng::Ranks;
use throng::glam::DVec3;
use throng_common::numbers::{grouped, rounded};

use super::Bounds;
use crate::io::{Error, Result};

/// Along each axis, the least and the greatest coordinate. They may lie past the faces of the box.
pub(super) type Extent = [[f64; 2]; 3];
/// For each axis and each of the pieces that are cut along it: its low face, its cuts and its high face.
type Edges = [Vec<f64>; 3];

#[derive(Clone)]
pub(crate) struct Bricks {
    bounds: Bounds,
    /// How many lie along each axis.
    counts: [usize; 3],
    /// The one axis that is cut, if no other may be.
    slab_axis: Option<usize>,
    edges: Edges,
    rank: usize,
    own: Extent,
    /// How far outside its brick a rank's entities may act.
    reach: f64,
    /// The steps in which the cuts are not to move.
    pub(crate) pause: Range<u64>,
}

impl Bricks {
    /// Bricks of equal size.
    pub(crate) fn even(
        bounds: Bounds,
        ranks: &Ranks,
        slab_axis: Option<usize>,
        reach: f64,
    ) -> Self {
        Self::of_rank(bounds, (ranks.number(), ranks.count()), slab_axis, reach)
    }

    fn of_rank(
        bounds: Bounds,
        (rank, ranks): (usize, usize),
        slab_axis: Option<usize>,
        reach: f64,
    ) -> Self {
        let counts = match slab_axis {
            Some(only) => [0, 1, 2].map(|axis| if axis == only { ranks } else { 1 }),
            None => split(bounds.high - bounds.low, ranks),
        };
        let (edges, own) = Default::default();
        let uncut = Self { bounds, counts, slab_axis, edges, rank, own, reach, pause: 0..0 };
        uncut.with_edges(uncut.edges_for(Vec::new()))
    }

    pub(crate) fn with_edges(&self, edges: Edges) -> Self {
        let mut bricks = Self { edges, pause: 0..0, ..*self };
        bricks.own = bricks.brick(self.rank);
        bricks
    }

    /// Those that give each brick as many of the `points`, as far as their coordinates differ.
    pub(crate) fn edges_for(&self, mut points: Vec<DVec3>) -> Edges {
        points.iter_mut().for_each(|point| *point = self.inside(*point));
        let mut edges = Edges::default();
        self.cut(2, &mut points, &mut edges);
        edges
    }

    fn cut(&self, axis: usize, points: &mut [DVec3], edges: &mut Edges) {
        let (count, low, high) = (self.counts[axis], self.bounds.low[axis], self.bounds.high[axis]);
        if count > 1 {
            points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        }
        let (mut start, total) = (0, points.len());
        edges[axis].push(low);
        for nth in 1..=count {
            let wanted = total * nth / count;
            let end = points.get(wanted).map(|point| point[axis]).map_or(total, |at| {
                let before = points.partition_point(|point| point[axis] < at);
                let after = points.partition_point(|point| point[axis] <= at);
                if wanted - before <= after - wanted { before } else { after }
            });
            edges[axis].push(match end {
                _ if nth == count => high,
                _ if total == 0 => low + (high - low) * nth as f64 / count as f64,
                0 => low,
                _ if end == total => high,
                _ => points[end - 1][axis].midpoint(points[end][axis]),
            });
            if axis > 0 {
                // It works on a copy, since the later cuts along this axis need the order.
                self.cut(axis - 1, &mut points[start..end].to_vec(), edges);
            }
            start = end;
        }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub(super) fn reach(&self) -> f64 {
        self.reach
    }

    pub(crate) fn is_cut_as(&self, bounds: Bounds, slab_axis: Option<usize>) -> bool {
        (self.bounds, self.slab_axis) == (bounds, slab_axis)
    }

    pub(super) fn is_cut_along(&self, axis: usize) -> bool {
        self.counts[axis] > 1
    }

    /// The faces and the cuts, if the bricks are slabs along this axis.
    pub(crate) fn slab_edges(&self, axis: usize) -> Option<&[f64]> {
        (self.slab_axis == Some(axis)).then(|| &*self.edges[axis])
    }

    /// The share of the box that this rank's brick has.
    pub(crate) fn own_share(&self) -> f64 {
        let cut = (0..3).filter(|&axis| self.is_cut_along(axis));
        cut.map(|axis| (self.own[axis][1] - self.own[axis][0]) / self.side(axis)).product()
    }

    /// This rank's brick, with a margin on all sides.
    pub(super) fn extent(&self, margin: f64) -> Extent {
        self.own.map(|[low, high]| [low - margin, high + margin])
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
        let point = self.inside(point);
        (0..3).rev().fold(0, |piece, axis| {
            let cuts = &self.edges_of(axis, piece)[1..self.counts[axis]];
            piece * self.counts[axis] + cuts.partition_point(|&cut| cut <= point[axis])
        })
    }

    /// How far a point is outside this rank's brick, along the axis where that is most.
    #[inline]
    pub(crate) fn distance(&self, point: DVec3) -> f64 {
        if self.is_inside(point, 0.0) {
            return 0.0;
        }
        let point = self.inside(point);
        (0..3).map(|axis| self.gap(axis, [point[axis]; 2], self.own[axis])).fold(0.0, f64::max)
    }

    /// Visits each other rank whose brick is within `margin` of a point along every axis.
    #[inline]
    pub(super) fn others_within(&self, point: DVec3, margin: f64, mut visit: impl FnMut(usize)) {
        if !self.is_inside(point, margin) {
            let point = self.inside(point).to_array().map(|at| [at; 2]);
            self.descend(2, 0, (&point, margin), &mut visit);
        }
    }

    /// The other ranks whose entities may act where this one's do.
    pub(crate) fn adjacent(&self) -> Vec<usize> {
        let mut ranks = Vec::new();
        self.descend(2, 0, (&self.own, 2.0 * self.reach), &mut |rank| ranks.push(rank));
        ranks
    }

    /// Visits the other ranks in a piece whose bricks are within a margin of an extent.
    fn descend(
        &self,
        axis: usize,
        piece: usize,
        near @ (extent, margin): (&Extent, f64),
        visit: &mut impl FnMut(usize),
    ) {
        for (nth, &faces) in self.edges_of(axis, piece).array_windows().enumerate() {
            match piece * self.counts[axis] + nth {
                _ if self.gap(axis, extent[axis], faces) > margin => {}
                piece if axis > 0 => self.descend(axis - 1, piece, near, visit),
                rank if rank != self.rank => visit(rank),
                _ => {}
            }
        }
    }

    /// Whether a point is further than `margin` from every cut around this rank's brick.
    #[inline]
    fn is_inside(&self, point: DVec3, margin: f64) -> bool {
        self.own.iter().enumerate().all(|(axis, &[low, high])| {
            !self.is_cut_along(axis) || (point[axis] - low > margin && high - point[axis] > margin)
        })
    }

    fn brick(&self, rank: usize) -> Extent {
        let mut piece = rank;
        [0, 1, 2].map(|axis| {
            let nth = piece % self.counts[axis];
            piece /= self.counts[axis];
            [0, 1].map(|face| self.edges_of(axis, piece)[nth + face])
        })
    }

    fn edges_of(&self, axis: usize, piece: usize) -> &[f64] {
        &self.edges[axis][piece * (self.counts[axis] + 1)..][..=self.counts[axis]]
    }

    fn side(&self, axis: usize) -> f64 {
        self.bounds.high[axis] - self.bounds.low[axis]
    }

    /// A point, brought into the box.
    fn inside(&self, point: DVec3) -> DVec3 {
        let Bounds { low, high, periodic } = self.bounds;
        DVec3::from_array([0, 1, 2].map(|axis| match point[axis] {
            at if (low[axis]..high[axis]).contains(&at) => at,
            at if periodic[axis] => low[axis] + (at - low[axis]).rem_euclid(self.side(axis)),
            at => at.max(low[axis]).min(high[axis]),
        }))
    }

    /// The distance between two stretches of an axis, which lie in the box.
    fn gap(&self, axis: usize, [a, b]: [f64; 2], [c, d]: [f64; 2]) -> f64 {
        let (straight, around) = ((c - b).max(a - d), self.side(axis) - (b.max(d) - a.min(c)));
        match self.bounds.periodic[axis] {
            _ if !self.is_cut_along(axis) => 0.0,
            true => straight.min(around).max(0.0),
            false => straight.max(0.0),
        }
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
            let bounds = bounds([10.0, 12.0, 11.0], periodic);
            let crowd =
                (0..300).map(|_| DVec3::from([(); 3].map(|()| 9.0 * rng.uniform().powi(3))));
            let edges = Bricks::of_rank(bounds, (0, ranks), None, 0.0).edges_for(crowd.collect());
            let of =
                |rank| Bricks::of_rank(bounds, (rank, ranks), None, 0.0).with_edges(edges.clone());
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
