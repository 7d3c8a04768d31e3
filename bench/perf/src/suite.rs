//! The suite file: how a project is built, and its workloads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::output::folder_of;
use crate::shell::Job;
use crate::text;

pub(crate) const FILE_NAME: &str = "throng-perf.toml";

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Suite {
    /// Where its commands run, as an absolute path.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
    pub(crate) build: Option<String>,
    pub(crate) budget: Option<Budget>,
    pub(crate) threshold: Option<Threshold>,
    pub(crate) different_work: Option<DifferentWork>,
    #[serde(default, rename = "workload")]
    pub(crate) workloads: Vec<Workload>,
}

/// Once the suite is read, its settings stand in for those that the workload lacks.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) command: String,
    /// Its former names.
    #[serde(default)]
    pub(crate) aliases: Vec<String>,
    pub(crate) budget: Option<Budget>,
    pub(crate) threshold: Option<Threshold>,
    pub(crate) different_work: Option<DifferentWork>,
}

/// What `check` does when two revisions reach different states.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DifferentWork {
    Report,
    Fail,
}

impl Suite {
    /// Reads a suite that has something to run.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        ensure!(
            path.exists(),
            "there is no suite {}; `throng-perf init` writes one",
            path.display()
        );
        let suite = Self::read_any(path)?;
        ensure!(!suite.workloads.is_empty(), "{} has no [[workload]]", path.display());
        Ok(suite)
    }

    pub(crate) fn read_any(path: &Path) -> Result<Self> {
        let suite = Self::parse(&text::read(path)?).with_context(|| path.display().to_string())?;
        Ok(Self { folder: folder_of(path).canonicalize()?, ..suite })
    }

    fn parse(text: &str) -> Result<Self> {
        let mut suite: Self = toml::from_str(text)?;
        let mut names = HashSet::new();
        for workload in &mut suite.workloads {
            for name in workload.aliases.iter().chain([&workload.name]) {
                ensure!(!name.is_empty(), "a workload's name is empty");
                ensure!(names.insert(name.clone()), "the name `{name}` is given twice");
            }
            workload.budget = workload.budget.or(suite.budget);
            workload.threshold = workload.threshold.or(suite.threshold);
            workload.different_work = workload.different_work.or(suite.different_work);
        }
        Ok(suite)
    }

    pub(crate) fn build(&self) -> Result<()> {
        self.build.iter().try_for_each(|command| Job::in_folder(command, &self.folder).build())
    }

    pub(crate) fn job(&self, workload: &Workload) -> Job {
        Job::in_folder(&workload.command, &self.folder)
    }
}

/// The most time to spend on one workload.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Budget(pub(crate) Duration);

/// The smallest change that matters, in percent.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Threshold(pub(crate) f64);

impl Default for Budget {
    fn default() -> Self {
        Self(Duration::from_secs(30))
    }
}

impl Default for Threshold {
    fn default() -> Self {
        Self(2.0)
    }
}

impl TryFrom<f64> for Budget {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let budget = (seconds > 0.0 && seconds <= 1e6).then(|| Duration::from_secs_f64(seconds));
        budget.map(Self).ok_or("expected a number of seconds above 0 and up to 1000000")
    }
}

impl TryFrom<f64> for Threshold {
    type Error = &'static str;

    fn try_from(percent: f64) -> Result<Self, Self::Error> {
        let is_sound = (0.0..f64::INFINITY).contains(&percent);
        is_sound.then_some(Self(percent)).ok_or("expected a percentage of 0 or more, such as 2.5")
    }
}

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        number_before('s', text).try_into()
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        number_before('%', text).try_into()
    }
}

/// The unit may be left out. What is no number is NaN, which no range holds.
fn number_before(unit: char, text: &str) -> f64 {
    text.strip_suffix(unit).unwrap_or(text).trim().parse().unwrap_or(f64::NAN)
}
