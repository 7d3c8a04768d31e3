//! A temporary folder for a test's files and programs.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::succeed;

/// It starts empty, and is removed when it is dropped.
pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self::new()
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, contents: &str) -> Self {
        self.write(name, contents);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// What a subfolder holds, sorted.
    pub fn names(&self, folder: &str) -> Vec<OsString> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
        names.sort();
        names
    }

    /// One column of a CSV file without quoted commas.
    pub fn column(&self, file: &str, name: &str) -> Vec<String> {
        let text = self.read(file);
        let mut rows = text.lines().map(|line| line.split(','));
        let column = rows.next().unwrap().position(|header| header == name).unwrap();
        rows.map(|mut row| row.nth(column).unwrap().into()).collect()
    }

    pub fn numbers(&self, file: &str, name: &str) -> Vec<f64> {
        self.column(file, name).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// The whole lines in a file that is being written, or 0 if it cannot be read yet.
    pub fn lines_so_far(&self, name: &str) -> usize {
        fs::read_to_string(self.path(name)).unwrap_or_default().matches('\n').count()
    }

    /// Waits until a file has at least so many lines. The limit only keeps a failure from hanging.
    pub fn await_lines(&self, name: &str, lines: usize) {
        let start = Instant::now();
        while self.lines_so_far(name) < lines {
            assert!(start.elapsed() < Duration::from_secs(300), "{name} does not grow");
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// A program that runs here, and sees neither the user's git settings nor a repository above.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", self.0.path().parent().unwrap());
        command
    }

    /// Runs a script that must succeed. The interpreter is `THRONG_PYTHON`, or else `python3`.
    #[track_caller]
    pub fn python(&self, script: &str) {
        let mut python = self.program(env::var_os("THRONG_PYTHON").unwrap_or("python3".into()));
        succeed(python.args(["-c", script]).env("MPLBACKEND", "Agg"));
    }
}
