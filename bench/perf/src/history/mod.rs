//! A history: a folder with one immutable file for each run.
//!
//! The types here are that file's format, which docs/history.md describes. Every later version
//! must read it: add only optional fields, or raise the version and keep reading the old one.

mod machine;
mod present;
mod series;
mod store;
mod unit;

use clap::ValueEnum;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::machine::{UNKNOWN_MACHINE, this_machine};
pub(crate) use self::present::{Failing, failing};
pub(crate) use self::series::{Point, Series};
pub(crate) use self::store::{History, Store};
pub(crate) use self::unit::Unit;

/// What one machine measured of one commit.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    /// When it was measured, or else imported.
    pub(crate) time: Timestamp,
    pub(crate) commit: Option<String>,
    /// Where there is one, it places the run in the history in place of `time`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) commit_time: Option<Timestamp>,
    /// The first line of the commit's message.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) subject: String,
    /// Whether the working tree had changes on top of the commit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) dirty: bool,
    pub(crate) machine: String,
    pub(crate) compiler: Option<String>,
    /// `record`, or what was imported. A run is expected to hold all benchmarks of its source.
    pub(crate) source: String,
    /// The suite of a `data.js`. Benchmarks of different suites never share a series.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) suite: String,
    /// Where its commit is on the web.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) repository: Option<String>,
    pub(crate) measurements: Vec<Measurement>,
    /// The workloads that should have been measured, and were not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) failures: Vec<Failure>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) name: String,
    pub(crate) reason: String,
}

/// A commit as people quote it.
pub(crate) fn short(commit: &str) -> &str {
    let is_hash = commit.len() >= 40 && commit.bytes().all(|it| it.is_ascii_hexdigit());
    if is_hash { &commit[..7] } else { commit }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub(crate) name: String,
    /// Its former names, whose series it continues.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<String>,
    pub(crate) value: f64,
    pub(crate) unit: String,
    pub(crate) better: Better,
    /// The spread within the run, as its lower and upper value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) range: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) state_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) peak_bytes: Option<u64>,
    /// Each system's seconds.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) systems: IndexMap<String, f64>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) counters: IndexMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Better {
    #[value(aliases = ["smaller", "lower-is-better", "smaller-is-better"])]
    Lower,
    #[value(aliases = ["bigger", "higher-is-better", "bigger-is-better"])]
    Higher,
}

impl Run {
    /// A run of this moment, of no known commit.
    pub(crate) fn new(source: &str, machine: &str, measurements: Vec<Measurement>) -> Self {
        Self {
            time: Timestamp::now(),
            commit: None,
            commit_time: None,
            subject: String::new(),
            dirty: false,
            machine: machine.into(),
            compiler: None,
            source: source.into(),
            suite: String::new(),
            repository: None,
            measurements,
            failures: Vec::new(),
        }
    }

    /// Its place in the history.
    pub(crate) fn date(&self) -> Timestamp {
        self.commit_time.unwrap_or(self.time)
    }

    /// The commit as people quote it, or nothing.
    pub(crate) fn short_commit(&self) -> String {
        let changes = if self.dirty { " with changes" } else { "" };
        format!("{}{changes}", short(self.commit.as_deref().unwrap_or_default()))
    }

    /// A run is expected to hold the same benchmarks as the one before it of this origin.
    pub(crate) fn origin(&self) -> [&str; 3] {
        [&self.machine, &self.source, &self.suite]
    }
}

impl Measurement {
    pub(crate) fn new(name: &str, value: f64, unit: &str, better: Better) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            value,
            unit: unit.into(),
            better,
            range: None,
            state_hash: None,
            peak_bytes: None,
            systems: IndexMap::new(),
            counters: IndexMap::new(),
        }
    }

    /// Fails for numbers with which the analysis and the charts would overflow.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        let numbers = [&self.value].into_iter().chain(self.range.iter().flatten());
        let is_sound = numbers.chain(self.systems.values()).all(|number| number.abs() <= 1e100);
        anyhow::ensure!(is_sound, "`{}` has a value beyond 1e100", self.name);
        Ok(())
    }
}

impl Better {
    pub(crate) fn is_worse(self, before: f64, after: f64) -> bool {
        match self {
            Self::Lower => after > before,
            Self::Higher => after < before,
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Higher => "higher",
        }
    }
}
