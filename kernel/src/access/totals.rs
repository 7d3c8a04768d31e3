//! Sums and counts over a whole world, of which this process may hold only a part.

use std::any::Any;

use crate::base::{BinTotals, ExactSum, Key};

/// What a layer above provides when the world is divided. Each call waits for the other parts.
pub(crate) trait Combine: Any + Send + Sync {
    /// The sum of every part's `own`.
    fn sum(&self, own: ExactSum) -> ExactSum;
    /// The same for a count.
    fn count(&self, own: u64) -> u64;
    /// The same for a tally.
    fn tally(&self, own: BinTotals) -> BinTotals;
    /// Every part's `own`, one after another.
    fn concatenate(&self, own: Vec<(u64, Key)>) -> Vec<(u64, Key)>;
}

/// Turns what this process has added up into the total of the world. By default those are the same.
#[derive(Default)]
pub(crate) struct Totals(pub(crate) Option<Box<dyn Combine>>);

impl Totals {
    pub(crate) fn sum(&self, own: ExactSum) -> f64 {
        match &self.0 {
            Some(parts) => parts.sum(own).value(),
            None => own.value(),
        }
    }

    pub(crate) fn count(&self, own: u64) -> u64 {
        self.0.as_ref().map_or(own, |parts| parts.count(own))
    }
}
