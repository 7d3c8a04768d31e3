//! Which steps are recorded: those of `--record-every`, and those of `--record-at`.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use throng_common::digits::parse_count;
use throng_common::numbers::grouped;

use crate::cli::arguments::Run;

/// An item of `--record-at`.
#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::cli) enum ChosenStep {
    Number(u64),
    Last,
}

impl ChosenStep {
    pub(in crate::cli) fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        match parse_count(text) {
            // Commas separate the items, so this is the end of a number such as 1,000.
            Some(_) if text.len() == 3 && text.starts_with('0') && !text.contains('.') => {
                Err("commas separate the steps, so write a thousand as 1000 or 1k")
            }
            Some(step) => Ok(Self::Number(step)),
            None if text.eq_ignore_ascii_case("last") => Ok(Self::Last),
            None => Err("expected a step's number, or `last`"),
        }
    }
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub(super) struct RecordedSteps {
    every: Option<u64>,
    #[serde(default)]
    at: BTreeSet<ChosenStep>,
}

impl RecordedSteps {
    /// A call that chooses none has those of the run `before`, or else all.
    pub(super) fn of(call: &Run, before: Option<&Self>) -> Self {
        match (call.record_every, &call.record_at[..]) {
            (None, []) => before.cloned().unwrap_or(Self { every: Some(1), at: BTreeSet::new() }),
            (every, at) => Self { every, at: at.iter().copied().collect() },
        }
    }

    pub(super) fn has(&self, step: u64, is_last: bool) -> bool {
        self.every.is_some_and(|every| step.is_multiple_of(every))
            || self.at.contains(&ChosenStep::Number(step))
            || (is_last && self.at.contains(&ChosenStep::Last))
    }

    /// What the user may miss in the recording of a run that ends at `last`.
    pub(super) fn note_on_end(&self, last: u64) -> Option<String> {
        let unreached = self.at.iter().filter_map(|chosen| match *chosen {
            ChosenStep::Number(step) if step > last => Some(step.to_string()),
            _ => None,
        });
        let unreached = unreached.collect::<Vec<_>>().join(",");
        let missed = match self.every {
            _ if !unreached.is_empty() => format!("--record-at {unreached} was not reached"),
            Some(every) if self.at.is_empty() && (1..every).contains(&last) => {
                format!("--record-every {every} took only step 0")
            }
            _ => return None,
        };
        let advice = if self.has(last, true) { "" } else { "; --record-at last takes the end" };
        Some(format!("the run ended at step {}, so {missed}{advice}", grouped(last)))
    }
}

/// As the options that choose them.
impl fmt::Display for RecordedSteps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.at.iter().map(|chosen| match chosen {
            ChosenStep::Number(step) => step.to_string(),
            ChosenStep::Last => "last".into(),
        });
        let at = Some(at.collect::<Vec<_>>().join(",")).filter(|it| !it.is_empty());
        let options = [
            self.every.map(|every| format!("--record-every {every}")),
            at.map(|at| format!("--record-at {at}")),
        ];
        f.write_str(&options.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
