//! The peak memory of a command, without our own.
//!
//! On Linux a new process starts with the peak of the one that started it. So a small shell starts the command,
//! and then turns into `throng-perf peak-memory`, which asks how large the shell's children were.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, process};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

const SCRIPT: &str = r#"sh -c "$0" && exec "$1" peak-memory "$2""#;

/// The file that gets the figure.
pub(crate) struct Gauge(NamedTempFile);

impl Gauge {
    pub(crate) fn new() -> Result<Self> {
        NamedTempFile::new().map(Self).context("cannot create a temporary file")
    }

    /// What `sh` is given to run a command.
    pub(crate) fn arguments_of_shell(&self, command: &str) -> Vec<OsString> {
        // This path holds even if a build replaces our file.
        let own = format!("/proc/{}/exe", process::id());
        match cfg!(target_os = "linux") && Path::new(&own).exists() {
            true => {
                vec!["-c".into(), SCRIPT.into(), command.into(), own.into(), self.0.path().into()]
            }
            false => vec!["-c".into(), command.into()],
        }
    }

    /// In bytes. `None` on other systems.
    pub(crate) fn read(&self) -> Option<u64> {
        fs::read_to_string(&self.0).ok()?.parse().ok()
    }
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn write_that_of_children(file: &Path) -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        use nix::sys::resource::{UsageWho, getrusage};
        fs::write(file, (1024 * getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss()).to_string())?;
    }
    Ok(())
}
