//! The `throng-perf` binary, called as a user calls it.
//!
//! The commands that it times print made-up times, so no test depends on this machine's speed.
#![cfg(unix)]

mod bisect;
mod browser;
mod check;
mod compare;
mod dashboard;
mod history;
mod import;
mod init;
mod lock_step;
mod tools;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use throng_testing::{Folder, stdout};

const BINARY: &str = env!("CARGO_BIN_EXE_throng-perf");

/// Calling `throng-perf` in a folder. A call is its arguments, quoted as for a shell.
#[easy_ext::ext(Calls)]
impl Folder {
    /// The files of the history `h`.
    fn runs(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("h")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    fn command(&self, call: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(call).unwrap());
        command
    }

    /// Standard output of a call that must end with `status`.
    #[track_caller]
    fn text(&self, status: i32, call: &str) -> String {
        stdout(status, self.command(call).output().unwrap())
    }

    #[track_caller]
    fn json(&self, status: i32, call: &str) -> Value {
        serde_json::from_str(&self.text(status, call)).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, call: &str, words: &str) {
        throng_testing::assert_refused(&mut self.command(call), words);
    }

    /// Standard output of a script that must succeed.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut shell = self.program("sh");
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@invalid");
        }
        stdout(0, shell.args(["-ec", script]).output().unwrap())
    }

    /// Each series' last value against the one before.
    fn latest(&self) -> Vec<Value> {
        serde_json::from_value(self.json(0, "changes --history h --latest --json")).unwrap()
    }
}
