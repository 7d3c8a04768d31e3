//! What lasts in a series: its level, its noise, and its steps and drifts.
//!
//! The analysis works on logarithms, so that noise and changes are relative. Outliers are clipped to
//! their neighbours, the series is cut into flat and sloping segments, and bursts are left out.
//! The way from one level to the next is a step if it is sudden and large enough, and else part of a drift.

mod bursts;
mod noise;
mod segments;
mod standing;

use serde::Serialize;

use self::segments::Segment;
pub(crate) use self::standing::{Standing, Unconfirmed};
use crate::figures::{percent_between, ratio_between};
use crate::statistics::{median, quantile};
use crate::suite::Threshold;

/// With fewer values, nothing tells noise from change.
pub(crate) const FEWEST_VALUES: usize = 6;
/// The band reaches this many standard deviations to each side of the level.
const BAND: f64 = 2.0;
/// But no further than this, so that the edges of a wild series stay finite.
const WIDEST_BAND: f64 = 5.0;
/// Leaving bursts out can bring others to light.
const MOST_ROUNDS: usize = 4;

pub(crate) struct Trend {
    /// For each value: the band's lower edge, the level, and the upper edge.
    pub(crate) band: Vec<[f64; 3]>,
    pub(crate) changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Step,
    Drift,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub(crate) kind: Kind,
    /// The first value that has moved.
    pub(crate) index: usize,
    /// The first value at the new level. For a step, that is `index`.
    pub(crate) last_index: usize,
    pub(crate) before: f64,
    pub(crate) after: f64,
}

impl Change {
    pub(crate) fn percent(&self) -> Option<f64> {
        percent_between(self.before, self.after)
    }

    pub(crate) fn ratio(&self) -> f64 {
        ratio_between(self.before, self.after)
    }

    fn reaches(&self, threshold: Threshold) -> bool {
        self.before != self.after && self.percent().is_none_or(|it| it.abs() >= threshold.0)
    }

    pub(crate) fn rises(&self) -> bool {
        self.after > self.before
    }
}

/// Where the analysis works: on logarithms, or if a value has none, on fractions of the largest.
#[derive(Clone, Copy)]
enum Scale {
    Logarithmic,
    Linear(f64),
}

impl Scale {
    fn of(values: &[f64]) -> Self {
        match values.iter().all(|&value| value > 0.0) {
            true => Self::Logarithmic,
            false => {
                Self::Linear(values.iter().fold(f64::MIN_POSITIVE, |most, it| it.abs().max(most)))
            }
        }
    }

    fn enter(self, value: f64) -> f64 {
        match self {
            Self::Logarithmic => value.ln(),
            Self::Linear(largest) => value / largest,
        }
    }

    fn leave(self, value: f64) -> f64 {
        match self {
            Self::Logarithmic => value.exp(),
            Self::Linear(largest) => value * largest,
        }
    }
}

impl Trend {
    /// A series that is too short has no band and no changes.
    pub(crate) fn of(values: &[f64], threshold: Threshold) -> Self {
        if values.len() < FEWEST_VALUES {
            return Self { band: Vec::new(), changes: Vec::new() };
        }
        let scale = Scale::of(values);
        let scaled: Vec<_> = values.iter().map(|&value| scale.enter(value)).collect();
        let noise = noise::deviations(&scaled);
        let (values, segments) = without_bursts(values, scale, &noise);

        let [least, most] = [0.0, 1.0].map(|share| quantile(scaled.iter().copied(), share));
        let mut band = Vec::new();
        for Segment { range, line } in &segments {
            let flat = median(values[range.clone()].iter().copied());
            let reach = WIDEST_BAND.min(BAND * median(noise[range.clone()].iter().copied()));
            band.extend(range.clone().map(|index| {
                let level =
                    line.map_or(flat, |line| scale.leave(line.at(index).clamp(least, most)));
                let edge = |side: f64| scale.leave(scale.enter(level) + side * reach);
                [edge(-1.0), level, edge(1.0)]
            }));
        }
        let level = |index: usize| band[index][1];
        let is_sudden = |index: usize, slope: f64| {
            let jump = scale.enter(level(index)) - scale.enter(level(index - 1));
            jump.abs() > 2.0 * slope + BAND * noise[index]
        };
        Self { changes: changes(&segments, level, is_sudden, threshold), band }
    }
}

/// The values with each burst brought to the level after it, and their segments. If it has not quite come back,
/// what is left so begins where the burst did.
fn without_bursts(values: &[f64], scale: Scale, noise: &[f64]) -> (Vec<f64>, Vec<Segment>) {
    let (mut values, mut rounds) = (values.to_vec(), 0..MOST_ROUNDS);
    loop {
        let scaled: Vec<_> = values.iter().map(|&value| scale.enter(value)).collect();
        let segments = segments::find(&noise::clip(&scaled, noise), noise);
        let bursts = bursts::find(&segments, |Segment { range, line }, index| {
            line.map_or_else(|| median(scaled[range.clone()].iter().copied()), |it| it.at(index))
        });
        if bursts.is_empty() || rounds.next().is_none() {
            return (values, segments);
        }
        for burst in bursts {
            let level = median(values[burst.end..].iter().take(3).copied());
            values[burst].fill(level);
        }
    }
}

/// Joins the jumps between segments, and the slopes within them, into steps and drifts.
fn changes(
    segments: &[Segment],
    level: impl Fn(usize) -> f64,
    is_sudden: impl Fn(usize, f64) -> bool,
    threshold: Threshold,
) -> Vec<Change> {
    let change = |kind, index: usize, last_index| Change {
        kind,
        index,
        last_index,
        before: level(index - 1),
        after: level(last_index),
    };
    // A jump that is no step belongs to the slope beside it, whichever way the jump goes.
    let is_joint = |before: &Segment, after: &Segment| {
        let slope = [before, after]
            .iter()
            .filter_map(|it| it.line)
            .map(|it| it.slope.abs())
            .reduce(f64::max);
        slope.is_some_and(|slope| !is_sudden(after.range.start, slope))
    };
    let mut moves = Vec::new();
    for (number, segment) in segments.iter().enumerate() {
        let (start, end) = (segment.range.start, segment.range.end);
        let before = number.checked_sub(1).map(|before| &segments[before]);
        let is_joined = before.is_some_and(|before| is_joint(before, segment));
        if before.is_some() && !is_joined {
            moves.push(change(Kind::Step, start, start));
        }
        if segment.line.is_some() {
            let runs_on = segments
                .get(number + 1)
                .is_some_and(|it| it.line.is_none() && is_joint(segment, it));
            moves.push(change(
                Kind::Drift,
                start + usize::from(!is_joined),
                end - usize::from(!runs_on),
            ));
        }
    }

    // Steps that are each too small to matter add up to a drift.
    let is_gradual = |it: &Change| it.kind == Kind::Drift || !it.reaches(threshold);
    let joined = moves.chunk_by(|a, b| is_gradual(a) && is_gradual(b) && a.rises() == b.rises());
    let joined = joined.map(|moves| match moves {
        [first, .., last] => change(Kind::Drift, first.index, last.last_index),
        _ => moves[0],
    });
    joined.filter(|change| change.reaches(threshold)).collect()
}

#[cfg(test)]
mod tests;
