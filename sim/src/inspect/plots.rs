//! The metrics' values so far, thinned out so that memory stays flat.

use std::time::Instant;

use serde_json::{Value as Json, json};
use throng::World;

use super::protocol::catching_panics;
use super::time_share::TimeShare;
use crate::model::Metric;

const MOST_POINTS: usize = 400;
/// While it plays, costly metrics get one part in this many of the time: of a small world, and of a
/// large one.
const COSTLY_PARTS: [u32; 2] = [8, 100];
const LARGE_WORLD: usize = 100_000;

pub(super) struct Plots {
    all: Vec<Series>,
    costly: TimeShare,
}

struct Series {
    metric: Metric,
    /// Steps and values. All but the last are at least `stride` steps apart.
    points: Vec<(u64, f64)>,
    stride: u64,
}

impl Plots {
    pub(super) fn new(metrics: &[Metric], world: &World) -> Self {
        let all = metrics.iter().map(|&metric| Series { metric, points: Vec::new(), stride: 1 });
        let parts = COSTLY_PARTS[usize::from(world.len() >= LARGE_WORLD)];
        Self { all: all.collect(), costly: TimeShare::of_one_part_in(parts) }
    }

    pub(super) fn measure_all(&mut self, world: &mut World) {
        self.all.iter_mut().for_each(|series| series.measure(world));
    }

    /// Leaves out the costly ones if they have had their share.
    pub(super) fn measure_within_share(&mut self, world: &mut World) {
        self.all.iter_mut().filter(|it| !it.metric.is_costly).for_each(|it| it.measure(world));
        let start = Instant::now();
        if self.costly.is_open(start) {
            self.all.iter_mut().filter(|it| it.metric.is_costly).for_each(|it| it.measure(world));
            self.costly.charge(start, Instant::now());
        }
    }

    pub(super) fn to_json(&self) -> Json {
        self.all.iter().map(|it| json!({"name": it.metric.name, "points": it.points})).collect()
    }
}

impl Series {
    /// An edit may leave a world that cannot be measured. That makes a gap.
    fn measure(&mut self, world: &mut World) {
        let value = catching_panics(|| Ok(self.metric.measure(world)?.as_f64()));
        self.add(world.steps(), value.unwrap_or(f64::NAN));
    }

    fn add(&mut self, step: u64, value: f64) {
        let is_crowded = matches!(self.points[..], [.., a, b] if b.0 - a.0 < self.stride);
        self.points.pop_if(|last| last.0 == step || is_crowded);
        if self.points.len() == MOST_POINTS {
            self.points = self.points.iter().copied().step_by(2).collect();
            self.stride = (step - self.points[0].0).div_ceil(self.points.len() as u64);
        }
        self.points.push((step, value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_run_keeps_few_points_from_the_first_step_to_the_last() {
        let metric = Metric::count("none", |_| Ok(0));
        let mut series = Series { metric, points: Vec::new(), stride: 1 };
        (0..=100_000).for_each(|step| series.add(step, step as f64));
        let points = &series.points;
        assert!((MOST_POINTS / 2..=MOST_POINTS).contains(&points.len()));
        assert_eq!((points[0], points[points.len() - 1]), ((0, 0.0), (100_000, 1e5)));
        assert!(points.windows(2).all(|pair| (1..1000).contains(&(pair[1].0 - pair[0].0))));
    }
}
