//! The suite file: how a project is built, and its workloads.

use std::collections::HashSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::output::folder_of;
use crate::shell::{Job, Variables};
use crate::text;

pub(crate) const FILE_NAME: &str = "throng-perf.toml";

#[derive(Clone)]
pub(crate) struct Suite {
    /// Where its commands run, as an absolute path.
    pub(crate) folder: PathBuf,
    pub(crate) build: Option<String>,
    pub(crate) layouts: Option<usize>,
    pub(crate) workloads: Vec<Workload>,
}

#[derive(Clone)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) command: String,
    /// Its former names.
    pub(crate) aliases: Vec<String>,
    /// The suite's stand in for those that it lacks.
    pub(crate) settings: Settings,
}

/// What a suite, a workload and a call may each set.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) measure: Option<Measure>,
    pub(crate) budget: Option<Budget>,
    pub(crate) threshold: Option<Threshold>,
    pub(crate) limits: Limits,
    pub(crate) different_work: Option<DifferentWork>,
}

/// By how much peak memory, a time or a counter may grow.
pub(crate) type Limits = IndexMap<String, Threshold>;

/// Defines a table of the file that has the fields of [`Settings`] besides its own. Serde can flatten
/// those in, but then no longer says in which line a mistake is.
macro_rules! table_with_settings {
    ($Table:ident { $($fields:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct $Table {
            $($fields)*
            measure: Option<Measure>,
            budget: Option<Budget>,
            threshold: Option<Threshold>,
            #[serde(default)]
            limits: Limits,
            different_work: Option<DifferentWork>,
        }

        impl $Table {
            fn settings(&self) -> Settings {
                let &Self { measure, budget, threshold, different_work, .. } = self;
                Settings { measure, budget, threshold, limits: self.limits.clone(), different_work }
            }
        }
    };
}

table_with_settings!(SuiteTable {
    build: Option<String>,
    layouts: Option<NonZero<u8>>,
    #[serde(default)]
    workload: Vec<WorkloadTable>,
});

table_with_settings!(WorkloadTable {
    name: String,
    command: String,
    #[serde(default)]
    aliases: Vec<String>,
});

impl Settings {
    /// These, with the `others` for what they lack. A threshold belongs to its measure.
    pub(crate) fn or(self, others: &Self) -> Self {
        let is_same_measure =
            self.measure.is_none_or(|it| it == others.measure.unwrap_or_default());
        Self {
            measure: self.measure.or(others.measure),
            budget: self.budget.or(others.budget),
            threshold: self.threshold.or(others.threshold.filter(|_| is_same_measure)),
            limits: others.limits.clone().into_iter().chain(self.limits).collect(),
            different_work: self.different_work.or(others.different_work),
        }
    }
}

impl Workload {
    /// Now or formerly.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }
}

/// What decides a comparison's verdict.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Measure {
    #[default]
    Time,
    Instructions,
}

impl Measure {
    pub(crate) fn usual_threshold(self) -> Threshold {
        if self == Self::Instructions { Threshold(0.5) } else { Threshold::default() }
    }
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

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let table: SuiteTable = toml::from_str(text)?;
        let (common, mut names, mut workloads) = (table.settings(), HashSet::new(), Vec::new());
        for workload in table.workload {
            for name in workload.aliases.iter().chain([&workload.name]) {
                ensure!(!name.is_empty(), "a workload's name is empty");
                ensure!(names.insert(name.clone()), "the name `{name}` is given twice");
            }
            let (settings, WorkloadTable { name, command, aliases, .. }) =
                (workload.settings().or(&common), workload);
            workloads.push(Workload { name, command, aliases, settings });
        }
        let layouts = table.layouts.map(|count| count.get().into());
        Ok(Self { folder: PathBuf::new(), build: table.build, layouts, workloads })
    }

    /// The one that has or had this name.
    pub(crate) fn workload(&self, name: &str) -> Result<&Workload> {
        self.workloads.iter().find(|it| it.has_name(name)).with_context(|| {
            let names: Vec<_> = self.workloads.iter().map(|it| format!("`{}`", it.name)).collect();
            format!("the suite has no workload `{name}`, only {}", names.join(", "))
        })
    }

    /// What a later suite's workload is in this one.
    pub(crate) fn former(&self, later: &Workload) -> Option<&Workload> {
        let named = |name: &String| self.workloads.iter().find(|old| old.name == *name);
        named(&later.name).or_else(|| later.aliases.iter().find_map(named))
    }

    pub(crate) fn build(&self, variables: Variables) -> Result<()> {
        self.build
            .iter()
            .try_for_each(|command| Job::in_folder(command, &self.folder).build(variables))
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
#[derive(Clone, Copy, Serialize, Deserialize)]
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
