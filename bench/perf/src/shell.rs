//! Running a user's command through `sh`.
//!
//! Invariant: a command that fails or is cut short, by its deadline, an error or a signal to this process, is
//! killed together with all that it started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use throng_common::text::decode;
use wait4::{ResUse, Wait4};

use crate::figures::seconds;
use crate::git::REPOSITORY_VARIABLES;
use crate::peak_memory::Gauge;

const MOST_OUTPUT: u64 = 64 << 20;
/// How often a running command is looked at.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);
const LINES_OF_ERROR: usize = 10;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Names and values for a command's environment.
pub(crate) type Variables<'a> = &'a [(&'a str, OsString)];

/// A command, and where it runs.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) command: String,
    /// The folder of a suite, as an absolute path. Without one it runs where we do.
    pub(crate) folder: Option<PathBuf>,
}

/// What a command that succeeded has left.
pub(crate) struct Finished {
    pub(crate) output: String,
    /// Of the largest of its processes.
    pub(crate) peak_bytes: u64,
    /// Of all its processes.
    pub(crate) cpu_time: Duration,
}

/// The error of a command that met its deadline.
#[derive(Debug, thiserror::Error)]
#[error("it was stopped at the end of the budget")]
pub(crate) struct OutOfTime;

/// Whether a run that its deadline stopped after this long hangs, and has not merely begun late. It must have taken
/// ten times as long as the `slowest` before it, and a second, since a busy machine can stall a short run.
pub(crate) fn hangs(ran: Duration, slowest: Duration) -> Option<anyhow::Error> {
    let [ran_for, before] = [ran, slowest].map(|it| seconds(it.as_secs_f64()));
    (ran > Duration::from_secs(1).max(slowest * 10)).then(|| {
        anyhow::anyhow!(
            "it hangs: it was stopped after {ran_for}, and took at most {before} before"
        )
    })
}

impl Job {
    pub(crate) fn in_folder(command: &str, folder: &Path) -> Self {
        Self { command: command.into(), folder: Some(folder.into()) }
    }

    /// Runs it for as long as it takes, with all its output on our standard error.
    pub(crate) fn build(&self, variables: Variables) -> Result<()> {
        let log = scratch()?;
        let mut shell = self.shell(&["-c".into(), self.command.clone().into()], variables);
        shell.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
        let (mut process, mut unseen) = (Process::start(&mut shell)?, log.reopen()?);
        loop {
            let ended = process.wait(POLL_INTERVAL)?;
            let _ = io::copy(&mut unseen, &mut io::stderr());
            match ended {
                Some(ResUse { status, .. }) if status.success() => return Ok(()),
                Some(ResUse { status, .. }) => {
                    bail!("the build {self} ended with {status}{}", last_lines(&contents(&log)?))
                }
                None => {}
            }
        }
    }

    /// Starts it with `probe` in the variable that Throng models answer.
    pub(crate) fn start(&self, probe: &str, variables: Variables) -> Result<Running> {
        // Files, unlike pipes, need no reader that would compete with the command for a core.
        let (output, errors, gauge) = (scratch()?, scratch()?, Gauge::new()?);
        let mut shell = self.shell(&gauge.arguments_of_shell(&self.command), variables);
        shell.env("THRONG_PROBE", probe).stdout(output.as_file().try_clone()?);
        let process = Process::start(shell.stderr(errors.as_file().try_clone()?))?;
        Ok(Running { process, output, errors, gauge })
    }

    fn shell(&self, arguments: &[OsString], variables: Variables) -> Command {
        let mut shell = Command::new("sh");
        shell.args(arguments).envs(variables.iter().cloned()).stdin(Stdio::null());
        if let Some(folder) = &self.folder {
            // With a build folder in common, two revisions would run the same binary.
            let target = folder.join("target");
            shell.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", target);
            REPOSITORY_VARIABLES.iter().for_each(|name| _ = shell.env_remove(name));
            shell.current_dir(folder);
        }
        shell
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}`", self.command.trim())
    }
}

/// A command that has been started.
pub(crate) struct Running {
    process: Process,
    output: NamedTempFile,
    errors: NamedTempFile,
    gauge: Gauge,
}

impl Running {
    /// Waits for at most so long. It is an error if the command has failed, or runs past its deadline.
    pub(crate) fn has_ended(&mut self, within: Duration, deadline: Instant) -> Result<bool> {
        let ended = self.process.wait(within)?;
        ensure!(ended.is_some() || Instant::now() < deadline, OutOfTime);
        for file in [&self.output, &self.errors] {
            let is_small = file.as_file().metadata()?.len() <= MOST_OUTPUT;
            ensure!(is_small, "it printed more than {} MiB", MOST_OUTPUT >> 20);
        }
        if let Some(ResUse { status, .. }) = ended.filter(|it| !it.status.success()) {
            bail!("it ended with {status}{}", last_lines(&contents(&self.errors)?));
        }
        Ok(ended.is_some())
    }

    pub(crate) fn finish(mut self, deadline: Instant) -> Result<Finished> {
        while !self.has_ended(POLL_INTERVAL, deadline)? {}
        let usage = self.process.ended.as_ref().expect("it has ended").rusage;
        Ok(Finished {
            output: contents(&self.output)?,
            peak_bytes: self.gauge.read().unwrap_or(usage.maxrss),
            cpu_time: usage.utime + usage.stime,
        })
    }
}

/// Fails once this process has been asked to stop.
pub(crate) fn check_interruption() -> Result<()> {
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// The leader of a group of processes, which are killed when this is dropped unless it has succeeded.
struct Process {
    id: u32,
    end: mpsc::Receiver<io::Result<ResUse>>,
    ended: Option<ResUse>,
}

impl Process {
    fn start(command: &mut Command) -> Result<Self> {
        static HANDLER: Once = Once::new();
        HANDLER
            .call_once(|| _ = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed)));
        check_interruption()?;

        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn().context("cannot start `sh`")?;
        let (id, (sender, end)) = (child.id(), mpsc::channel());
        thread::spawn(move || sender.send(child.wait4()));
        Ok(Self { id, end, ended: None })
    }

    fn wait(&mut self, within: Duration) -> Result<Option<ResUse>> {
        if self.ended.is_none() {
            self.ended =
                self.end.recv_timeout(within).ok().transpose().context("cannot wait for `sh`")?;
        }
        check_interruption().map(|()| self.ended)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.ended.is_some_and(|it| it.status.success()) {
            kill_with_descendants(self.id);
            let _ = self.end.recv_timeout(POLL_INTERVAL);
        }
    }
}

/// A program such as `timeout` makes a group of its own, so each descendant's is killed too.
#[cfg(unix)]
fn kill_with_descendants(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    use sysinfo::{ProcessRefreshKind, RefreshKind, System};

    let mut family = vec![leader];
    if let Ok(system) = System::new_with_specifics(
        RefreshKind::nothing().with_processes(ProcessRefreshKind::nothing()),
    ) {
        let parent = |id: &sysinfo::Pid| system.process(*id)?.parent();
        let is_descendant = |&id: &sysinfo::Pid| {
            std::iter::successors(parent(&id), parent).take(256).any(|it| it.as_u32() == leader)
        };
        family.extend(
            system.processes().keys().copied().filter(is_descendant).map(sysinfo::Pid::as_u32),
        );
    }
    for group in family.into_iter().filter_map(|id| Pid::from_raw(id as i32)) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
fn kill_with_descendants(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

fn scratch() -> Result<NamedTempFile> {
    NamedTempFile::new().context("cannot create a temporary file")
}

fn contents(file: &NamedTempFile) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(file)?.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(decode(bytes).text)
}

/// The end of a command's output, indented, to follow a message.
pub(crate) fn last_lines(output: &str) -> String {
    let last: Vec<_> = output.trim_end().lines().rev().take(LINES_OF_ERROR).collect();
    let shown = last.iter().rev().map(|line| console::strip_ansi_codes(line));
    shown.map(|line| format!("\n  | {}", console::truncate_str(&line, 300, "…"))).collect()
}
