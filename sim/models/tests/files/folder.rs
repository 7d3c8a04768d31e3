//! An empty folder to call `throng` in. A call is its arguments, separated by spaces.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn with(self, name: &str, contents: &str) -> Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, call: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command
            .args(call.split_whitespace())
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// Standard output of a call that must succeed.
    #[track_caller]
    pub(crate) fn text(&self, call: &str) -> String {
        let output = self.command(call).output().unwrap();
        assert!(output.status.success(), "{call}: {}", messages(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The call must end with status 2, print no result, and say `words`.
    #[track_caller]
    pub(crate) fn assert_refused(&self, call: &str, words: &str) {
        let output = self.command(call).output().unwrap();
        assert_failed(&output, 2, words);
        assert!(output.stdout.is_empty(), "{call}");
    }
}

pub(crate) fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
pub(crate) fn assert_failed(output: &Output, status: i32, words: &str) {
    let messages = messages(output);
    assert!(messages.contains(words) && !messages.contains("panicked"), "{words:?} in {messages}");
    assert_eq!(output.status.code(), Some(status), "{messages}");
}
