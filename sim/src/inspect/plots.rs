//! The metrics' values so far, thinned out so that memory stays flat.

use std::time::Instant;

use serde_json::{Value as Json, json};
use throng::World;

use super::protocol::catching_panics;
use super::time_share::TimeShare;
use crate::model::{Column, Columns};

const MOST_POINTS: usize = 400;
/// While it plays, costly metrics get one part in this many of the time: of a small world, and of a
/// large one.
const COSTLY_PARTS: [u32; 2] = [8, 100];
const LARGE_WORLD: usize = 100_000;

pub(super) struct Plots {
    columns: Columns,
    all: Vec<Series>,
    costly: TimeShare,
}

struct Series {
    /// Steps and values. All but the last are at least `stride` steps apart.
    points: Vec<(u64, f64)>,
    stride: u64,
}

impl Plots {
    pub(super) fn new(columns: Columns, world: &World) -> Self {
        let all = columns.names().map(|_| Series { points: Vec::new(), stride: 1 }).collect();
        let parts = COSTLY_PARTS[usize::from(world.len() >= LARGE_WORLD)];
        Self { columns, all, costly: TimeShare::of_one_part_in(parts) }
    }

    pub(super) fn measure_all(&mut self, world: &mut World) {
        self.measure(world, |_| true);
    }

    /// Leaves out the costly ones if they have had their share.
    pub(super) fn measure_within_share(&mut self, world: &mut World) {
        self.measure(world, |column| !column.is_costly());
        let start = Instant::now();
        if self.costly.is_open(start) {
            self.measure(world, Column::is_costly);
            self.costly.charge(start, Instant::now());
        }
    }

    /// An edit may leave a world that cannot be measured. That makes a gap.
    fn measure(&mut self, world: &mut World, is_wanted: fn(&Column) -> bool) {
        let known = &mut Vec::new();
        for (at, _) in self.columns.all().iter().enumerate().filter(|(_, it)| is_wanted(it)) {
            let value = catching_panics(|| Ok(self.columns.read(at, known, world)?.as_f64()));
            self.all[at].add(world.steps(), value.unwrap_or(f64::NAN));
        }
    }

    pub(super) fn to_json(&self) -> Json {
        self.columns
            .names()
            .zip(&self.all)
            .map(|(name, it)| json!({"name": name, "points": it.points}))
            .collect()
    }
}

impl Series {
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
        let mut series = Series { points: Vec::new(), stride: 1 };
        (0..=100_000).for_each(|step| series.add(step, step as f64));
        let points = &series.points;
        assert!((MOST_POINTS / 2..=MOST_POINTS).contains(&points.len()));
        assert_eq!((points[0], points[points.len() - 1]), ((0, 0.0), (100_000, 1e5)));
        assert!(points.windows(2).all(|pair| (1..1000).contains(&(pair[1].0 - pair[0].0))));
    }
}
