//! From runs to series: the values of one benchmark on one machine, oldest first.
//!
//! Invariant: the points of a series agree in machine, suite, kind of unit and direction.

use std::collections::{HashMap, HashSet};

use super::present::{Failing, failing, is_retired, latest_runs};
use super::{Better, Measurement, Run, Unit};
use crate::statistics::median;

/// The runs on each side of a change by which its cause is judged.
const RUNS_COMPARED: usize = 5;

pub(crate) struct Series<'a> {
    /// The name with its suite, and with whatever else tells it from the other series.
    pub(crate) label: String,
    /// That of its values.
    pub(crate) unit: String,
    pub(crate) better: Better,
    /// There is at least one.
    pub(crate) points: Vec<Point<'a>>,
    /// Whether the latest runs of its machine and source have lacked it, and not because it failed.
    pub(crate) is_removed: bool,
    /// Whether it has failed in those.
    pub(crate) is_failing: bool,
    /// Whether its machine seems to be retired, so that its last value says nothing of the present.
    pub(crate) is_stale: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Point<'a> {
    /// The run's position in the history.
    pub(crate) position: usize,
    pub(crate) run: &'a Run,
    pub(crate) measurement: &'a Measurement,
    /// From the measurement's unit to the series'.
    scale: f64,
}

impl Point<'_> {
    pub(crate) fn value(&self) -> f64 {
        self.measurement.value * self.scale
    }

    pub(crate) fn range(&self) -> Option<[f64; 2]> {
        self.measurement.range.map(|ends| ends.map(|end| end * self.scale))
    }
}

impl<'a> Series<'a> {
    /// All series of a history, ordered by label.
    pub(crate) fn all(runs: &'a [Run]) -> Vec<Self> {
        let (latest, failing) = (latest_runs(runs), failing(runs));
        let series = gather(runs).into_iter().map(|points| {
            let Point { position, run, measurement, .. } = points[points.len() - 1];
            let latest = latest[&run.origin()];
            let is_failing = failing.iter().any(|Failing { failure, runs, .. }| {
                (&failure.name, runs[0].origin()) == (&measurement.name, run.origin())
            });
            // The benchmarks of one commit may have come in several runs.
            let is_current =
                position == latest || run.commit.is_some() && run.commit == runs[latest].commit;
            Self {
                label: String::new(),
                unit: Unit::of(&measurement.unit).name,
                better: measurement.better,
                points,
                is_removed: !is_current && !is_failing,
                is_failing,
                is_stale: is_retired(runs, latest),
            }
        });
        let mut series: Vec<_> = series.collect();
        label(&mut series);
        series.sort_by(|a, b| (&a.label, a.last().position).cmp(&(&b.label, b.last().position)));
        series
    }

    pub(crate) fn last(&self) -> Point<'a> {
        self.points[self.points.len() - 1]
    }

    pub(crate) fn machine(&self) -> &'a str {
        &self.last().run.machine
    }

    /// Its latest name, after that of its suite if it has one.
    pub(crate) fn name(&self) -> String {
        let Point { run, measurement, .. } = self.last();
        match &*run.suite {
            "" => measurement.name.clone(),
            suite => format!("{suite}/{}", measurement.name),
        }
    }

    /// The system whose time moved furthest from before the value at one index to from that at another on, up or
    /// else down, and by how many seconds.
    pub(crate) fn main_system(
        &self,
        [first, last]: [usize; 2],
        is_up: bool,
    ) -> Option<(&'a str, f64)> {
        let points = &self.points;
        let sides = [
            &points[first.saturating_sub(RUNS_COMPARED)..first],
            &points[last..points.len().min(last + RUNS_COMPARED)],
        ];
        let [old, new] = [sides[0].last()?, sides[1].first()?].map(|it| &it.measurement.systems);
        let time = |side: &[Point], name: &str| {
            median(side.iter().map(|it| it.measurement.systems.get(name).copied().unwrap_or(0.0)))
        };
        let names = old.keys().chain(new.keys()).filter(|_| !old.is_empty() && !new.is_empty());
        let moves = names.map(|name| (&**name, time(sides[1], name) - time(sides[0], name)));
        let along = moves.filter(|&(_, added)| if is_up { added > 0.0 } else { added < 0.0 });
        along.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    }

    pub(crate) fn values(&self) -> Vec<f64> {
        self.points.iter().map(Point::value).collect()
    }
}

fn gather(runs: &[Run]) -> Vec<Vec<Point<'_>>> {
    let mut series: HashMap<_, Vec<Point>> = HashMap::new();
    for (position, run) in runs.iter().enumerate() {
        let names: HashSet<_> = run.measurements.iter().map(|it| &it.name).collect();
        for measurement in &run.measurements {
            let unit = Unit::of(&measurement.unit);
            let key =
                |name| (&run.machine, &run.suite, name, unit.kind().to_owned(), measurement.better);
            let aliases = measurement.aliases.iter().filter(|alias| !names.contains(alias));
            let former: Vec<_> = aliases.filter_map(|alias| series.remove(&key(alias))).collect();
            let points = series.entry(key(&measurement.name)).or_default();
            for older in former {
                points.extend(older);
                points.sort_by_key(|point| point.position);
            }
            points.push(Point { position, run, measurement, scale: unit.scale });
        }
    }
    series.into_values().collect()
}

/// Starts from the name, and adds one distinction after another wherever it tells series apart.
fn label(series: &mut [Series]) {
    series.iter_mut().for_each(|series| series.label = series.name());
    let distinctions: [fn(&Series) -> String; 4] = [
        |series| series.machine().into(),
        |series| series.unit.clone(),
        |series| format!("{} is better", series.better.word()),
        |series| format!("suite {:?}", series.last().run.suite),
    ];
    for distinction in distinctions {
        let mut variants: HashMap<String, HashSet<String>> = HashMap::new();
        for series in &*series {
            variants.entry(series.label.clone()).or_default().insert(distinction(series));
        }
        for series in series.iter_mut().filter(|series| variants[&series.label].len() > 1) {
            series.label = format!("{} ({})", series.label, distinction(series));
        }
    }
}
