//! Going on with a sweep when memory has ended.
//!
//! Runs share a process, so none can be stopped by itself. Instead the process starts its program anew,
//! which finds the finished runs in the table and the rest of the story in a variable. Runs that were
//! side by side are then done one at a time, and a run that had the process to itself has failed.
//! Invariant: each start knows of more runs than the last, so the sweep ends.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::{env, process};

use serde::{Deserialize, Serialize};

use crate::cli::exhaustion::{self, lock};

const VARIABLE: &str = "THRONG_SWEEP_RESTART";

/// What the earlier starts of this process have found.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Findings {
    /// A program that a model starts inherits the variable too.
    process: u32,
    /// How many runs the table lacked at first.
    pub(super) missing: usize,
    pub(super) to_do_alone: BTreeSet<usize>,
    pub(super) out_of_memory: BTreeSet<usize>,
}

/// For each worker, the run that it is doing and that run's description.
#[derive(Clone)]
pub(super) struct Running(Arc<Mutex<Vec<Option<Run>>>>);

type Run = (usize, Arc<str>);

impl Findings {
    pub(super) fn inherited() -> Option<Self> {
        let findings: Self = serde_json::from_str(&env::var(VARIABLE).ok()?).ok()?;
        Some(findings).filter(|it| it.process == process::id())
    }

    pub(super) fn none(missing: usize) -> Self {
        Self { process: process::id(), missing, ..Self::default() }
    }

    /// It returns only if that is impossible.
    fn restart(&self) {
        #[cfg(unix)]
        if let (Ok(program), Ok(text)) = (env::current_exe(), serde_json::to_string(self)) {
            use std::os::unix::process::CommandExt;
            let mut command = process::Command::new(program);
            let _ = command.args(env::args_os().skip(1)).env(VARIABLE, text).exec();
        }
    }
}

impl Running {
    /// From now on, the end of memory starts the process anew with more `findings`. Without those, as on
    /// several ranks, it ends the sweep with the names of the runs.
    pub(super) fn watch(workers: usize, findings: Option<Findings>) -> Self {
        let running = Self(Arc::new(Mutex::new(vec![None; workers])));
        let watched = running.clone();
        exhaustion::set_last_resort(move || {
            let runs: Vec<Run> = lock(&watched.0).iter().flatten().cloned().collect();
            if runs.is_empty() {
                return String::new();
            }
            if let Some(mut findings) = findings.clone() {
                let Findings { to_do_alone, out_of_memory, .. } = &mut findings;
                let found = if workers == 1 { out_of_memory } else { to_do_alone };
                found.extend(runs.iter().map(|(run, _)| run));
                findings.restart();
            }
            let names: Vec<&str> = runs.iter().map(|(_, name)| &**name).collect();
            format!(", while running {}", names.join(" and "))
        });
        running
    }

    pub(super) fn set(&self, worker: usize, run: Option<Run>) {
        lock(&self.0)[worker] = run;
    }
}
