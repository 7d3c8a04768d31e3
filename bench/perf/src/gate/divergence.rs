//! Whether two commands did the same work, and the first step at which they did not.

use std::time::Instant;

use serde::Serialize;

use super::side::{SIDES, Side};
use crate::sample::Sample;

/// The first steps are hashed one by one, which also shows what a hash costs.
const OPENING: u64 = 8;
/// Into how many parts a search cuts a range that is too dear to hash step by step.
const PARTS: u64 = 16;
const MOST_HASHES: u64 = 100_000;

#[derive(Serialize)]
pub(super) struct Work {
    /// `None` unless both commands print a state hash.
    pub(super) same: Option<bool>,
    pub(super) base_hash: Option<String>,
    pub(super) head_hash: Option<String>,
    /// A side whose hash changes from one run to the next.
    pub(super) unrepeatable: Option<&'static str>,
    pub(super) first_different_step: Option<u64>,
}

impl Work {
    pub(super) fn of(pairs: &[[Sample; 2]]) -> Self {
        let [base_hash, head_hash] = pairs[0].each_ref().map(|sample| sample.state_hash.clone());
        let varies = |&side: &usize| {
            pairs.iter().any(|pair| pair[side].state_hash != pairs[0][side].state_hash)
        };
        let unrepeatable = (0..2).find(varies).map(|side| SIDES[side]);
        let same = match (&base_hash, &head_hash) {
            _ if unrepeatable.is_some() => Some(false),
            (Some(base), Some(head)) => Some(base == head),
            _ => None,
        };
        Self { same, base_hash, head_hash, unrepeatable, first_different_step: None }
    }
}

/// `None` if a command does not answer the probe, or not before the deadline.
pub(super) fn first_different_step(
    sides: &[Side; 2],
    pair: &[Sample; 2],
    deadline: Instant,
) -> Option<u64> {
    let ends = [pair[0].steps?, pair[1].steps?];
    let end = ends[0].min(ends[1]);
    // The first difference lies from `low` to `high`. If one side ends sooner, the step after does differ.
    let (mut low, mut high) = (0, end.checked_add(u64::from(ends[0] != ends[1]))?);
    let mut seconds_per_hash = None;
    while low < high {
        let start = Instant::now();
        let left = deadline.saturating_duration_since(start).as_secs_f64();
        let steps = high - low;
        let (stride, last) = match seconds_per_hash {
            None => (1, (high - 1).min(OPENING - 1)),
            Some(cost) if steps <= MOST_HASHES && cost * steps as f64 <= left / 2.0 => {
                (1, high - 1)
            }
            Some(_) => (steps.div_ceil(PARTS), high - 1),
        };
        let first = low + stride - 1;
        let probe = format!("hashes {first} {stride} {last}");
        let base = Sample::take(&sides[0].job, &probe, deadline).ok()?.hashes;
        let head = Sample::take(&sides[1].job, &probe, deadline).ok()?.hashes;
        seconds_per_hash.get_or_insert(start.elapsed().as_secs_f64() / OPENING as f64);

        let (mut base, mut head) = (base.into_iter(), head.into_iter());
        for step in (first..=last).step_by(stride as usize) {
            let hash_at = |entry: Option<(u64, String)>| entry.filter(|(at, _)| *at == step);
            if hash_at(base.next())? != hash_at(head.next())? {
                high = step;
                break;
            }
            low = step + 1;
        }
    }
    Some(high)
}
