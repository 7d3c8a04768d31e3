//! How much more memory this process can take before it is killed or refused.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The least that the machine, the process's control group and its resource limits leave, in bytes.
/// Swap does not count, since a simulation touches all of its memory in every step.
pub(crate) fn available() -> u64 {
    if cfg!(fuzzing) {
        // A finding must repeat, and asking the system takes longer than the rest of a run.
        return 1 << 28;
    }
    let [machine, group] = System::new().map_or([None; 2], |mut system| {
        system.refresh_memory();
        [Some(system.available_memory()).filter(|&bytes| bytes > 0), control_group(&mut system)]
    });
    [machine, group, resource_limit()].into_iter().flatten().min().unwrap_or(u64::MAX)
}

fn control_group(system: &mut System) -> Option<u64> {
    let me = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[me]), false, nothing);
    let limits = system.process(me)?.cgroup_limits().or_else(|| system.cgroup_limits())?;
    // Not `free_memory`, which counts cached files as used although they give way.
    Some(limits.total_memory.saturating_sub(limits.rss))
}

#[cfg(unix)]
fn resource_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|limit| getrlimit(limit).current).min()
}

#[cfg(not(unix))]
fn resource_limit() -> Option<u64> {
    None
}
