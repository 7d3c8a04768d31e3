//! Cutting a series into flat and sloping segments.
//!
//! This is PELT (Killick, Fearnhead and Eckley): the cuts that minimise the squared error, weighted by
//! the noise, plus a penalty for each cut. A slope is taken where it saves a penalty of its own.

use std::ops::Range;

const SHORTEST: usize = 2;
const SHORTEST_SLOPE: usize = 5;
/// Within a long quiet stretch PELT rules nothing out. This many of the best starts keep it linear.
const MOST_STARTS: usize = 256;
/// The latest starts are kept in any case, since a step needs some values to pay for itself.
const LATEST_STARTS: usize = 64;

pub(super) struct Segment {
    pub(super) range: Range<usize>,
    /// `None` if it is flat.
    pub(super) line: Option<Line>,
}

#[derive(Clone, Copy)]
pub(super) struct Line {
    /// For each value.
    pub(super) slope: f64,
    /// A point on it.
    centre: [f64; 2],
}

impl Line {
    pub(super) fn at(self, index: usize) -> f64 {
        self.centre[1] + self.slope * (index as f64 - self.centre[0])
    }
}

/// A segment that may be the last one so far, with its weighted least-squares fit.
#[derive(Clone, Copy, Default)]
struct Candidate {
    start: usize,
    /// Of the best cuts before it, with this one.
    cost_before: f64,
    cost: f64,
    weight: f64,
    centre: [f64; 2],
    /// The weighted products of the distances from the centre.
    xx: f64,
    xy: f64,
    yy: f64,
    slope: Option<f64>,
}

impl Candidate {
    fn extend(&mut self, index: usize, value: f64, weight: f64, penalty: f64) {
        let (x, y) = (index as f64 - self.centre[0], value - self.centre[1]);
        let share = weight / (self.weight + weight);
        let pull = self.weight * share;
        self.weight += weight;
        self.centre = [self.centre[0] + share * x, self.centre[1] + share * y];
        self.xx += pull * x * x;
        self.xy += pull * x * y;
        self.yy += pull * y * y;

        let is_long = index + 1 - self.start >= SHORTEST_SLOPE;
        let saving = if is_long { self.xy * self.xy / self.xx - penalty } else { 0.0 };
        self.slope = (saving > 0.0).then(|| self.xy / self.xx);
        self.cost = self.cost_before + self.yy - saving.max(0.0);
    }
}

/// `noise` is each value's standard deviation.
pub(super) fn find(values: &[f64], noise: &[f64]) -> Vec<Segment> {
    let penalty = penalty(values.len());
    let mut candidates = vec![Candidate::default()];
    // For each count of values, the last segment of their best cuts.
    let mut best: Vec<Option<Candidate>> = vec![None];
    for (end, (&value, deviation)) in (1..).zip(values.iter().zip(noise)) {
        let weight = deviation.powi(-2);
        candidates.iter_mut().for_each(|it| it.extend(end - 1, value, weight, penalty));
        let complete = candidates.iter().filter(|it| end - it.start >= SHORTEST);
        best.push(complete.min_by(|a, b| a.cost.total_cmp(&b.cost)).copied());
        if let Some(Candidate { cost, .. }) = best[end] {
            prune(&mut candidates, end, cost + 2.0 * penalty);
            candidates.push(Candidate {
                start: end,
                cost_before: cost + penalty,
                ..Candidate::default()
            });
        }
    }

    let (mut segments, mut end) = (Vec::new(), values.len());
    while let Some(Candidate { start, slope, centre, .. }) = best[end] {
        segments
            .push(Segment { range: start..end, line: slope.map(|slope| Line { slope, centre }) });
        end = start;
    }
    segments.reverse();
    segments
}

/// It grows with the places where noise can pass for a step, and with the error of the noise's estimate.
fn penalty(count: usize) -> f64 {
    let count = count as f64;
    4.5 * count.ln() + 4000.0 / (count * count) + 100.0 / count
}

fn prune(candidates: &mut Vec<Candidate>, end: usize, hopeless: f64) {
    candidates.retain(|it| it.cost <= hopeless || end - it.start < SHORTEST_SLOPE);
    if candidates.len() > MOST_STARTS {
        let older = 0..candidates.len() - LATEST_STARTS;
        let worst = older.max_by(|&a, &b| candidates[a].cost.total_cmp(&candidates[b].cost));
        candidates.remove(worst.expect("there are more than the latest"));
    }
}
