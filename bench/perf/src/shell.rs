//! Running a user's command through `sh`.
//!
//! Invariant: a command that is cut short, by its deadline or by a signal to this process, is killed
//! together with all that it started.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use throng_common::text::decode;
use wait4::{ResUse, Wait4};

const MOST_OUTPUT: u64 = 64 << 20;
/// How often a running command is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const LINES_OF_ERROR: usize = 10;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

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
}

/// The error of a command that met its deadline.
#[derive(Debug, thiserror::Error)]
#[error("it was stopped at the end of the budget")]
pub(crate) struct OutOfTime;

impl Job {
    pub(crate) fn in_folder(command: &str, folder: &Path) -> Self {
        Self { command: command.into(), folder: Some(folder.into()) }
    }

    /// Runs it for as long as it takes, with all its output on our standard error.
    pub(crate) fn build(&self) -> Result<()> {
        let ended = supervise(self.shell().stdout(io::stderr()), || Ok(()))?;
        ensure!(ended.status.success(), "the build {self} ended with {}", ended.status);
        Ok(())
    }

    /// Runs it with `probe` in the variable that Throng models answer.
    pub(crate) fn run(&self, probe: &str, deadline: Instant) -> Result<Finished> {
        // Files, unlike pipes, need no reader that would compete with the command for a core.
        let scratch = || tempfile::tempfile().context("cannot create a temporary file");
        let (output, errors) = (scratch()?, scratch()?);
        let mut shell = self.shell();
        shell.env("THRONG_PROBE", probe).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let check_size = || {
            let size = output.metadata()?.len().max(errors.metadata()?.len());
            ensure!(size <= MOST_OUTPUT, "it printed more than {} MiB", MOST_OUTPUT >> 20);
            Ok(())
        };
        let ended = supervise(&mut shell, || {
            ensure!(Instant::now() < deadline, OutOfTime);
            check_size()
        })?;
        check_size()?;
        if !ended.status.success() {
            bail!("it ended with {}{}", ended.status, last_lines(&contents(&errors)?));
        }
        Ok(Finished { output: contents(&output)?, peak_bytes: ended.rusage.maxrss })
    }

    fn shell(&self) -> Command {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(&self.command).stdin(Stdio::null());
        if let Some(folder) = &self.folder {
            // With a build folder in common, two revisions would run the same binary.
            let target = folder.join("target");
            shell.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", target);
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

/// Fails once this process has been asked to stop.
pub(crate) fn check_interruption() -> Result<()> {
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// Waits for a process, and kills it as soon as `may_go_on` fails.
fn supervise(command: &mut Command, may_go_on: impl Fn() -> Result<()>) -> Result<ResUse> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| _ = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed)));
    check_interruption()?;

    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let child = command.spawn().context("cannot start `sh`")?;
    let id = child.id();
    let (sender, end) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait4()));
    loop {
        if let Ok(ended) = end.recv_timeout(POLL_INTERVAL) {
            return ended.context("cannot wait for `sh`");
        }
        if let Err(reason) = check_interruption().and_then(|()| may_go_on()) {
            kill_with_descendants(id);
            let _ = end.recv_timeout(POLL_INTERVAL);
            return Err(reason);
        }
    }
}

#[cfg(unix)]
fn kill_with_descendants(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = Pid::from_raw(leader as i32) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
fn kill_with_descendants(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

fn contents(mut file: &File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(decode(bytes).text)
}

/// The end of a command's output, indented, to follow a message.
pub(crate) fn last_lines(output: &str) -> String {
    let last: Vec<_> = output.trim_end().lines().rev().take(LINES_OF_ERROR).collect();
    let shown = last.iter().rev().map(|line| console::strip_ansi_codes(line));
    shown.map(|line| format!("\n  | {}", console::truncate_str(&line, 300, "…"))).collect()
}
