//! `--checkpoint`: when one is due, and what it says of the other outputs.
//!
//! A checkpoint of a step is taken before the watchers see that step, so a resumed run begins as a
//! new one does: by showing them its first state.
//! Invariant: all that a checkpoint marks is on the disk before the checkpoint is.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use throng_common::digits::parse_count;

use super::Watcher;
use super::record::RecordingMark;
use super::steps::RecordedSteps;
use super::table::TableMark;
use crate::cli::exhaustion;
use crate::io::Result;
use crate::io::output::{Mark, Replacement};
use crate::simulation::AnySimulation;

/// What a checkpoint says of the command line's outputs.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(in crate::cli) struct Marks {
    pub(super) every: Option<Interval>,
    pub(super) metrics: Option<Mark>,
    pub(super) record: Option<RecordingMark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) events: Option<TableMark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) resources: Option<TableMark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fields: Option<RecordedSteps>,
    /// Each metric's name and samples, whose values are given as bits.
    pub(super) plot: Vec<(String, Vec<(u64, u64)>)>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::cli) enum Interval {
    Steps(std::num::NonZeroU64),
    Time(Duration),
}

impl Interval {
    /// `5M` is five million steps, and `5m` five minutes.
    pub(in crate::cli) fn parse(text: &str) -> Result<Self, &'static str> {
        let interval = match parse_count(text).filter(|_| !text.trim().ends_with('m')) {
            Some(steps) => steps.try_into().ok().map(Self::Steps),
            None => humantime::parse_duration(text).ok().filter(|it| !it.is_zero()).map(Self::Time),
        };
        interval.ok_or("expected a number of steps from 1, or a duration such as 30s, 10min or 2h")
    }
}

pub(super) struct Checkpoints {
    pub(super) file: Replacement,
    /// Those of outputs that this call does not continue stay as they were.
    marks: Marks,
    /// The step of the last one, and when it was complete.
    last: Option<(u64, Instant)>,
}

impl Checkpoints {
    pub(super) fn new(file: Replacement, marks: Marks) -> Self {
        Self { file, marks, last: None }
    }

    /// Whether a run needs one before its first step, since it is meant to outlive a kill. Without
    /// it, the file might belong to an earlier run whose outputs are about to be replaced.
    pub(super) fn is_due_at_start(&self, has_outputs: bool) -> bool {
        has_outputs || self.marks.every.is_some()
    }

    pub(super) fn is_due(&self, step: u64, is_last: bool) -> bool {
        match (self.last, self.marks.every) {
            (Some((saved, _)), _) if saved == step => false,
            _ if is_last => true,
            (_, Some(Interval::Steps(steps))) => step.is_multiple_of(steps.get()),
            (Some((_, time)), Some(Interval::Time(duration))) => time.elapsed() >= duration,
            _ => false,
        }
    }

    pub(super) fn save(
        &mut self,
        simulation: &AnySimulation,
        watchers: &mut [Box<dyn Watcher>],
    ) -> Result<()> {
        let step = simulation.world.steps();
        watchers.iter_mut().try_for_each(|watcher| watcher.mark(step, &mut self.marks))?;
        let marks = serde_json::to_value(&self.marks).expect("every key is a string");
        simulation.write_checkpoint(&self.file, marks)?;
        exhaustion::set_checkpoint(self.file.path(), step);
        self.last = Some((step, Instant::now()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_m_is_minutes_and_capital_m_is_millions() {
        for (text, seconds) in [("5m", 300.0), ("0.5s", 0.5), ("1h 30min", 5400.0), ("20ms", 0.02)]
        {
            assert_eq!(Interval::parse(text), Ok(Interval::Time(Duration::from_secs_f64(seconds))));
        }
        for (text, steps) in [("5M", 5_000_000), ("1e3", 1000), ("7", 7)] {
            assert_eq!(Interval::parse(text), Ok(Interval::Steps(steps.try_into().unwrap())));
        }
        assert!(["0", "0s", "-1", "1.5", "soon", ""].iter().all(|it| Interval::parse(it).is_err()));
    }
}
