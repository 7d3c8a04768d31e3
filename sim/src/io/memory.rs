//! How much more memory this process can take before it is killed or refused.

use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};

/// About how many addresses a program and its libraries take.
const CODE: u64 = 16 << 20;
/// Those of a thread.
const STACK: u64 = 2 << 20;

/// The least that the machine, the process's control group and its resource limits leave, in bytes.
pub(crate) fn available() -> u64 {
    unused().min(resource_limit().map_or(u64::MAX, beside_the_program))
}

/// What the threads' stacks and the program's code leave of a resource limit. Estimates have a sixteenth
/// to spare, so that much of those does not count.
fn beside_the_program(limit: u64) -> u64 {
    let threads = rayon::current_thread_index().map_or(0, |_| rayon::current_num_threads() as u64);
    let code = if address_limit() == Some(limit) { CODE } else { 0 };
    limit.saturating_sub((code + (threads + 1) * STACK).saturating_sub(limit / 16))
}

/// What the machine and the control group leave, to this process and to others.
/// Swap does not count, since a simulation touches all of its memory in every step.
pub(crate) fn unused() -> u64 {
    if cfg!(fuzzing) {
        // A finding must repeat, and asking the system takes longer than the rest of a run.
        return 1 << 28;
    }
    Reading::take().map_or(u64::MAX, |it| it.unused())
}

/// How near the process is to being killed.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    /// The bytes that it has in memory.
    pub(crate) own: u64,
    /// What is unused, with swap.
    pub(crate) left: u64,
}

impl Usage {
    pub(crate) fn now() -> Option<Self> {
        let reading = Reading::take()?;
        let left = reading.unused().saturating_add(reading.system.free_swap());
        Some(Self { own: reading.own, left })
    }
}

struct Reading {
    system: System,
    group: Option<CGroupLimits>,
    own: u64,
}

impl Reading {
    fn take() -> Option<Self> {
        let (mut system, me) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        system.refresh_memory();
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[me]), false, memory);
        let process = system.process(me);
        let group = process.and_then(|it| it.cgroup_limits()).or_else(|| system.cgroup_limits());
        let own = process.map_or(0, |it| it.memory());
        (system.total_memory() > 0).then_some(Self { system, group, own })
    }

    fn unused(&self) -> u64 {
        // Not `free_memory`, which counts cached files as used although they give way.
        let group = self.group.as_ref().map(|it| it.total_memory.saturating_sub(it.rss));
        self.system.available_memory().min(group.unwrap_or(u64::MAX))
    }
}

/// The lesser of `ulimit -v` and `ulimit -d`, which hold for each process by itself.
pub(crate) fn resource_limit() -> Option<u64> {
    #[cfg(unix)]
    let data = rustix::process::getrlimit(rustix::process::Resource::Data).current;
    #[cfg(not(unix))]
    let data = None;
    address_limit().into_iter().chain(data).min()
}

/// That of `ulimit -v`, against which addresses count that are only set aside.
pub(crate) fn address_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    None
}
