//! Counting the instructions that a command takes, by the processor's counters or else under valgrind.
//!
//! A count hardly depends on what else the machine does, so two of each side stand in for statistics.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::sample::Sample;
use crate::shell::Job;

/// Makes a Throng model stop before its first step.
const NO_STEPS: &str = "hashes 1 1 0";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Counter {
    Hardware,
    Valgrind,
}

impl Counter {
    pub(super) fn find() -> Result<Self> {
        if hardware::count(|| Ok(())).is_ok() {
            return Ok(Self::Hardware);
        }
        let has_valgrind = Command::new("valgrind").arg("--version").output().is_ok();
        ensure!(has_valgrind, "this machine gives no counter of instructions, so install valgrind");
        Ok(Self::Valgrind)
    }

    /// Two counts, each without what a model takes to set up and to report. `whole` is a plain run.
    pub(super) fn count_twice(
        self,
        job: &Job,
        whole: &Sample,
        deadline: Instant,
    ) -> Result<[f64; 2]> {
        if let Some(threads @ 2..) = whole.threads {
            anyhow::bail!(
                "it has {threads} threads, whose waiting counts as instructions; give it --threads 1"
            );
        }
        let overhead = whole.steps.map(|_| self.count(job, NO_STEPS, deadline)).transpose()?;
        let overhead =
            overhead.filter(|(sample, _)| sample.steps < whole.steps).map_or(0, |it| it.1);
        let count =
            || anyhow::Ok(self.count(job, "json", deadline)?.1.saturating_sub(overhead) as f64);
        Ok([count()?, count()?])
    }

    fn count(self, job: &Job, probe: &str, deadline: Instant) -> Result<(Sample, u64)> {
        if self == Self::Hardware {
            return hardware::count(|| Sample::take(job, probe, deadline));
        }
        let folder = tempfile::tempdir()?;
        let file = format!("--cachegrind-out-file={}/%p", folder.path().display());
        let options =
            ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"];
        let command =
            shlex::try_join(options.into_iter().chain([&file, "sh", "-c", &job.command]))?;
        let sample = Sample::take(&Job { command, ..job.clone() }, probe, deadline)?;
        let mut total = 0;
        for entry in fs::read_dir(&folder)? {
            let counts = String::from_utf8_lossy(&fs::read(entry?.path())?).into_owned();
            let summary = counts.lines().rev().find_map(|line| line.strip_prefix("summary: "));
            let count = summary.and_then(|it| it.split(' ').next()?.parse::<u64>().ok());
            total += count.context("valgrind wrote no count")?;
        }
        Ok((sample, total))
    }
}

#[cfg(target_os = "linux")]
mod hardware {
    use anyhow::{Result, ensure};
    use perf_event::Builder;
    use perf_event::events::{Event, Hardware};

    pub(super) fn count<T>(run: impl FnOnce() -> Result<T>) -> Result<(T, u64)> {
        count_of(Hardware::INSTRUCTIONS, run)
    }

    /// Counts in the programs that `run` starts and waits for, and not in this one.
    fn count_of<T>(event: impl Into<Event>, run: impl FnOnce() -> Result<T>) -> Result<(T, u64)> {
        let mut builder = Builder::new().kind(event);
        builder.inherit(true).enable_on_exec(true);
        let mut counter = builder.build()?;
        let (outcome, read) = (run()?, counter.read_count_and_time()?);
        let is_whole = read.time_running >= read.time_enabled;
        ensure!(
            is_whole,
            "other programs took turns at the processor's counters, so instructions were missed"
        );
        Ok((outcome, read.count))
    }

    /// The kernel's clock stands in for the processor's counter, which virtual machines seldom have.
    #[test]
    fn only_the_programs_that_are_started_are_counted() {
        let clock = perf_event::events::Software::TASK_CLOCK;
        // Containers may forbid every counter.
        let Ok(((), own)) = count_of(clock, || Ok(())) else { return };
        let started = count_of(clock, || Ok(std::process::Command::new("true").status()?));
        assert!(own == 0 && started.unwrap().1 > 0);
    }
}

#[cfg(not(target_os = "linux"))]
mod hardware {
    pub(super) fn count<T>(_: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<(T, u64)> {
        anyhow::bail!("only Linux gives the processor's counters")
    }
}
