//! Ranks on one machine share its cores and its memory. Both calls are collective.

use std::num::NonZero;
use std::thread::available_parallelism;
use std::{fs, process};

use sysinfo::System;
use throng::Ranks;

use super::{Result, memory};

/// This rank's share of the cores that it may run on.
pub(crate) fn cores(ranks: &Ranks) -> Result<usize> {
    let allowed = || {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        status.lines().filter(|line| line.starts_with("Cpus_allowed:")).collect()
    };
    Ok((available_parallelism().map_or(1, NonZero::get) / ranks_sharing(ranks, allowed)?).max(1))
}

/// How many more bytes each rank can take.
pub(crate) fn memory(ranks: &Ranks) -> Result<u64> {
    let of_machine = memory::unused() / ranks_sharing(ranks, String::new)? as u64;
    let of_process =
        memory::available() / ranks_sharing(ranks, || process::id().to_string())? as u64;
    let share = of_machine.min(of_process);
    Ok(ranks.gather("the memory", share)?.into_iter().fold(share, u64::min))
}

/// How many ranks, with this one, are on this machine and name the same `part` of it.
fn ranks_sharing(ranks: &Ranks, part: impl FnOnce() -> String) -> Result<usize> {
    if !ranks.are_several() {
        return Ok(1);
    }
    let own = (System::host_name().ok(), part());
    Ok(ranks.gather("the machines", own.clone())?.iter().filter(|&other| *other == own).count())
}

/// The time that all threads of this process have had on a processor, where the system tells that.
pub(crate) fn cpu_time() -> Option<std::time::Duration> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    return nix::time::ClockId::CLOCK_PROCESS_CPUTIME_ID.now().ok().map(Into::into);
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    None
}
