//! Which machines are still in use, and what fails on them now.

use indexmap::IndexMap;
use jiff::SignedDuration;

use super::{Failure, Run};

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Of the same benchmarks on other machines.
const STALE_AFTER_RUNS: usize = 20;

/// A workload that has not been measured since it last failed.
pub(crate) struct Failing<'a> {
    /// Its latest.
    pub(crate) failure: &'a Failure,
    /// The runs in which it has failed since the `good` one, the latest first.
    pub(crate) runs: Vec<&'a Run>,
    pub(crate) good: Option<&'a Run>,
}

/// The position of the latest run of each [origin](Run::origin).
pub(super) fn latest_runs(runs: &[Run]) -> IndexMap<[&str; 3], usize> {
    runs.iter().enumerate().map(|(at, run)| (run.origin(), at)).collect()
}

/// Whether the history has long gone on since the latest run of some origin, which is at this position.
pub(super) fn is_retired(runs: &[Run], last: usize) -> bool {
    let (own, later) = (&runs[last], &runs[last + 1..]);
    let successors = later.iter().filter(|it| (&it.source, &it.suite) == (&own.source, &own.suite));
    later.iter().any(|it| it.time.duration_since(own.time) > STALE_AFTER)
        || successors.count() >= STALE_AFTER_RUNS
}

/// What has failed at the latest commit of each origin that is still in use. That may have come in several runs.
pub(crate) fn failing(runs: &[Run]) -> Vec<Failing<'_>> {
    let mut all = IndexMap::new();
    for (origin, last) in latest_runs(runs).into_iter().filter(|&(_, last)| !is_retired(runs, last))
    {
        let own = || runs[..=last].iter().rev().filter(|run| run.origin() == origin);
        let is_current = |&(nth, run): &(usize, &Run)| {
            nth == 0 || run.commit.is_some() && run.commit == runs[last].commit
        };
        for failure in own().enumerate().take_while(is_current).flat_map(|(_, run)| &run.failures) {
            let is_good = |run: &&Run| run.measurements.iter().any(|it| it.name == failure.name);
            let since = own().take_while(|run| !is_good(run));
            let runs = Vec::from_iter(
                since.filter(|run| run.failures.iter().any(|it| it.name == failure.name)),
            );
            if !runs.is_empty() {
                all.entry((origin, &failure.name)).or_insert(Failing {
                    failure,
                    runs,
                    good: own().find(is_good),
                });
            }
        }
    }
    all.into_values().collect()
}
