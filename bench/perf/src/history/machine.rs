//! What this machine is called in a history. The host name has no part in it: CI has a new one every time.

use std::env::consts::{ARCH, OS};
use std::num::NonZero;
use std::thread::available_parallelism;

use sysinfo::{CpuRefreshKind, RefreshKind, System};
use throng_common::numbers::counted;

/// The machine of results that may have come from anywhere.
pub(crate) const UNKNOWN_MACHINE: &str = "unknown";

/// Its CPU model, the cores that this process may use, and its operating system.
pub(crate) fn this_machine() -> String {
    let only_processors = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system = System::new_with_specifics(only_processors).ok();
    let model = system.as_ref().and_then(|it| it.cpus().first()).map(|cpu| cpu.brand().trim());
    let model = model.filter(|model| !model.is_empty()).unwrap_or(ARCH);
    let cores = counted(available_parallelism().map_or(1, NonZero::get) as u64, "core", "cores");
    format!("{model}, {cores}, {OS}")
}
