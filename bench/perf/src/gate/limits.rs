//! The figures that a limit may be on: these three, and any counter.

use anyhow::{Result, bail};

use crate::sample::Sample;

pub(super) const PEAK_MEMORY: &str = "peak_memory";
pub(super) const SETUP_TIME: &str = "setup_time";
pub(super) const CPU_TIME: &str = "cpu_time";

/// Whether the figure varies from run to run, as a counter does not.
pub(super) fn needs_interval(name: &str) -> bool {
    [PEAK_MEMORY, SETUP_TIME, CPU_TIME].contains(&name)
}

/// Fails for a name that the `head` has no figure of.
pub(super) fn check_names(names: &[String], head: &Sample) -> Result<()> {
    let mut known = vec![PEAK_MEMORY, CPU_TIME];
    known.extend(head.setup_seconds.map(|_| SETUP_TIME));
    known.extend(head.counters.keys().map(String::as_str));
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("there is a limit on `{name}`, but the head reports only {}", known.join(", "));
    }
    Ok(())
}
