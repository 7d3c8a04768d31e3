//! Weighs a world by the resident memory of a process that holds nothing else.
//!
//! That counts C and Rust allocations alike, and leaves out capacity that was never touched. The
//! child is this same program, told to hand freed pages back at once.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::report::proc_field;
use crate::workloads::drift;
use crate::{Job, Side};

/// The memory of one world, in bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Weight {
    /// What the world added to the process, once it had run.
    pub held: u64,
    /// The most that the whole process ever held.
    pub peak: u64,
}

/// The workload whose world is weighed unless a model is named.
pub(crate) const ITERATE: &str = "iterate";

/// Weighs the world of [`ITERATE`], `lj` or `flock` in a child process. `None` if the side has no such
/// world.
pub(crate) fn weigh(side: &Side, workload: &str, entities: usize) -> Result<Option<Weight>> {
    let output = Command::new(std::env::current_exe()?)
        .args([workload, "--side", side.name, "--weigh", &entities.to_string()])
        .env("MIMALLOC_PURGE_DELAY", "0")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start the process that weighs a world")?;
    ensure!(output.status.success(), "{} with {entities} entities: {}", side.name, output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The child's half of [`weigh`].
pub(crate) fn weigh_here(side: &Side, workload: &str, entities: usize) -> Result<Option<Weight>> {
    let before = bytes("VmRSS")?;
    let weigh = |form: &crate::Form| {
        form.start(|trial| {
            trial.time(1);
            Ok(Weight { held: bytes("VmRSS")?.saturating_sub(before), peak: bytes("VmHWM")? })
        })
    };
    // Enough steps for the lists to be rebuilt and the rows to be sorted again.
    let job = match workload {
        "lj" => Job::Melt { atoms: entities, steps: 30 },
        "flock" => Job::Flock { birds: entities, steps: 30, dense: false },
        _ => Job::Move(drift(entities)),
    };
    (side.forms)(job).first().map(weigh).transpose()
}

fn bytes(field: &str) -> Result<u64> {
    let value = proc_field("/proc/self/status", field)
        .with_context(|| format!("/proc/self/status has no {field}: weighing needs Linux"))?;
    Ok(value.trim_end_matches(" kB").parse::<u64>()? * 1024)
}
