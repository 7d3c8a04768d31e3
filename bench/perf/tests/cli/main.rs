//! The `throng-perf` binary, called as a user calls it.
//!
//! The commands that it times print made-up times, so no test depends on this machine's speed.
#![cfg(unix)]

mod browser;
mod check;
mod compare;
mod dashboard;
mod history;
mod import;
mod init;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_throng-perf");

/// An empty folder to work in. A call is the binary's arguments, quoted as for a shell.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files of the history `h`.
    fn runs(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("h")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// A program that runs here, and sees neither the user's git settings nor a repository above.
    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", self.0.path().parent().unwrap());
        command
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

    /// The call must end with status 2, and say `words`.
    #[track_caller]
    fn assert_refused(&self, call: &str, words: &str) {
        let output = self.command(call).output().unwrap();
        assert_has(&messages(&output), &[words]);
        assert_eq!(stdout(2, output), "", "{call}");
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

fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
fn stdout(status: i32, output: Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}{}", messages(&output));
    text
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}

/// One field of each element of an array.
fn column(array: &Value, field: &str) -> Value {
    array.as_array().unwrap().iter().map(|element| element[field].clone()).collect()
}

fn real_data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("THRONG_TEST_DATA").expect("THRONG_TEST_DATA"))
        .join("perf")
        .join(name)
}
