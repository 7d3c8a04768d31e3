//! Noticing that a benchmark has come in another unit than before, as when that is misspelt.
//!
//! Any word can be a unit, so only the history tells a slip from a new measure.

use std::collections::{BTreeSet, HashMap};

use crate::history::{Run, Unit};

/// The kinds of unit that each benchmark has had, by machine, suite and name.
#[derive(Default)]
pub(super) struct KnownUnits(HashMap<[String; 3], BTreeSet<String>>);

impl KnownUnits {
    pub(super) fn of(runs: &[Run]) -> Self {
        let mut known = Self::default();
        runs.iter().for_each(|run| drop(known.note_new(run)));
        known
    }

    /// Returns a note for each benchmark that has a new unit in place of all its earlier ones.
    pub(super) fn note_new(&mut self, run: &Run) -> Vec<String> {
        let mut given: HashMap<&str, BTreeSet<String>> = HashMap::new();
        for measurement in &run.measurements {
            let kind = Unit::of(&measurement.unit).kind().to_owned();
            given.entry(&measurement.name).or_default().insert(kind);
        }
        let mut notes = Vec::new();
        for measurement in &run.measurements {
            let (name, unit) = (&measurement.name, &measurement.unit);
            let Some(kinds) = given.remove(&**name) else { continue };
            let key = [&run.machine, &run.suite, name].map(String::clone);
            let known = self.0.entry(key).or_default();
            if let Some(earlier) = known.first().filter(|_| kinds.is_disjoint(known)) {
                notes.push(format!(
                    "`{name}` is in `{unit}`, which does not convert to its earlier `{earlier}`, \
                     so it starts a new series"
                ));
            }
            known.extend(kinds);
        }
        notes
    }
}
