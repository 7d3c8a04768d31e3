//! The result of a race, as JSON, a Markdown table and a chart.

mod chart;
mod machine;
mod outcome;
mod table;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use throng_common::files::AtomicFile;

use self::machine::Machine;
pub(crate) use self::machine::proc_field;
pub(crate) use self::outcome::Outcome;
use crate::{Size, THREADS};

/// Everything that one race measured.
#[derive(Serialize)]
pub(crate) struct Report {
    machine: Machine,
    versions: BTreeMap<&'static str, String>,
    /// Whether all sides were compiled with `-C target-cpu=native`.
    pub native: bool,
    smoke: bool,
    threads: usize,
    rounds: usize,
    pub workloads: Vec<Outcome>,
    pub bytes_per_entity: BTreeMap<&'static str, f64>,
    /// At the size of the model's workload, and at ten times that.
    pub model_bytes_per_entity: BTreeMap<&'static str, [f64; 2]>,
    /// Each workload that is compared with a side that is not installed, with that side.
    pub absent: Vec<[&'static str; 2]>,
    #[serde(rename = "peak_memory")]
    pub peak: Option<Peak>,
}

/// The most memory that Throng's largest world took.
#[derive(Serialize)]
pub(crate) struct Peak {
    pub entities: usize,
    pub bytes: u64,
}

impl Report {
    pub(crate) fn new(size: Size, rounds: usize) -> Self {
        Self {
            machine: Machine::detect(),
            versions: machine::versions(),
            native: option_env!("RUSTFLAGS")
                .is_some_and(|flags| flags.contains("target-cpu=native")),
            smoke: size == Size::Smoke,
            threads: THREADS,
            rounds,
            workloads: Vec::new(),
            bytes_per_entity: BTreeMap::new(),
            model_bytes_per_entity: BTreeMap::new(),
            absent: Vec::new(),
            peak: None,
        }
    }

    /// Fails now, and not after minutes of measuring, if [`Report::write`] cannot use this path.
    pub(crate) fn check_path(path: &Path) -> Result<()> {
        let shown = path.display();
        ensure!(!path.is_dir(), "{shown} is a directory; name the JSON file");
        ensure!(
            path.extension().is_none_or(|extension| extension != "md" && extension != "svg"),
            "{shown} is where the table or the chart would go; name the JSON file"
        );
        fs::create_dir_all(path.parent().unwrap_or(path))
            .with_context(|| format!("cannot create the directory of {shown}"))
    }

    /// Writes the JSON to `path`, and beside it the table, and the chart if that would show any workload.
    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let write = |path: &Path, text: String| {
            AtomicFile::new(path)
                .write(|file| file.write_all(text.as_bytes()))
                .with_context(|| format!("cannot write {}", path.display()))
        };
        let chart = path.with_extension("svg");
        let chart_name = chart.file_name().unwrap_or_default().to_string_lossy();
        write(path, serde_json::to_string_pretty(self)? + "\n")?;
        let has_chart = self.workloads.iter().any(|outcome| outcome.headline);
        write(&path.with_extension("md"), self.markdown(has_chart.then_some(&chart_name)))?;
        if has_chart { write(&chart, chart::draw(self)?) } else { Ok(()) }
    }

    /// The conditions of the race, in one line.
    fn conditions(&self) -> String {
        let build = if self.native { "target-cpu=native" } else { "stock release build" };
        let timing = match self.smoke {
            true => "smoke test at a hundredth of the size: the times mean nothing".to_owned(),
            false => format!("median of at least {} rounds", self.rounds),
        };
        format!("{}, {} threads, {build}, {timing}", self.machine.cpu, self.threads)
    }
}
