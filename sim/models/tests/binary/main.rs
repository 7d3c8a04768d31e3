//! The `throng` binary, called as a user calls it.

mod determinism;
mod epidemic;
mod flock;
mod lj;
mod outputs;
mod particles;
mod probes;
mod refusals;
mod wolf_sheep;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder to call `throng` in. A call is its arguments, separated by spaces.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(self, name: &str, contents: &str) -> Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// One column of a metrics file.
    fn column(&self, file: &str, name: &str) -> Vec<f64> {
        let text = self.read(file);
        let mut rows = text.lines().map(|line| line.split(','));
        let column = rows.next().unwrap().position(|header| header == name).unwrap();
        rows.map(|mut row| row.nth(column).unwrap().parse().unwrap()).collect()
    }

    fn command(&self, call: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command
            .args(call.split_whitespace())
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// Standard output of a call that must succeed.
    #[track_caller]
    fn text(&self, call: &str) -> String {
        let output = self.command(call).output().unwrap();
        assert!(output.status.success(), "{call}: {}", messages(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, call: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{call} --json"))).unwrap()
    }

    /// The call must end with status 2, print no result, and say `words`.
    #[track_caller]
    fn assert_refused(&self, call: &str, words: &str) {
        let output = self.command(call).output().unwrap();
        assert_failed(&output, 2, words);
        assert!(output.stdout.is_empty(), "{call}");
    }
}

fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
fn assert_failed(output: &Output, status: i32, words: &str) {
    let messages = messages(output);
    assert!(messages.contains(words) && !messages.contains("panicked"), "{words:?} in {messages}");
    assert_eq!(output.status.code(), Some(status), "{messages}");
}
