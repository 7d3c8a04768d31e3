//! Calling `throng` in a folder. A call is its arguments, separated by spaces.
#![allow(dead_code, reason = "each test program uses a part")]

use std::process::{Command, Output};

use serde_json::Value;
use throng_testing::{Folder, Running, messages, succeed};

const THRONG: &str = env!("CARGO_BIN_EXE_throng");

/// How the operating system's message for a missing file begins.
pub(crate) const NO_SUCH_FILE: &str =
    if cfg!(windows) { "the system cannot find the file" } else { "no such file" };

#[easy_ext::ext(Calls)]
pub(crate) impl Folder {
    fn command(&self, call: &str) -> Command {
        let mut command = self.program(THRONG);
        command.args(call.split_whitespace());
        command
    }

    /// Standard output of a call that must succeed.
    #[track_caller]
    fn text(&self, call: &str) -> String {
        String::from_utf8(succeed(&mut self.command(call)).stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, call: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{call} --json"))).unwrap()
    }

    /// Standard error of a call that must succeed.
    #[track_caller]
    fn notes(&self, call: &str) -> String {
        messages(&succeed(&mut self.command(call)))
    }

    #[track_caller]
    fn hash(&self, call: &str) -> String {
        self.json(call)["state_hash"].as_str().unwrap().into()
    }

    /// Every model of the binary.
    fn models(&self) -> Vec<String> {
        let listing = self.text("models");
        let titles = listing.lines().filter(|line| line.starts_with(char::is_alphabetic));
        let models: Vec<_> = titles.map(|line| line.split(':').next().unwrap().into()).collect();
        assert!(models.len() >= 5, "{listing}");
        models
    }

    /// A call during which no file can grow past about 50 kB, as on a disk that is almost full.
    /// It needs Unix.
    fn with_little_room(&self, call: &str) -> Output {
        let script = format!(r#"trap '' XFSZ && ulimit -f 100 && exec "$0" {call}"#);
        self.program("sh").args(["-c", &script, THRONG]).output().unwrap()
    }

    /// Starts a call that goes on until it is stopped.
    fn start(&self, call: &str) -> Running {
        Running::start(&mut self.command(call))
    }

    #[track_caller]
    fn assert_refused(&self, call: &str, words: &str) {
        throng_testing::assert_refused(&mut self.command(call), words);
    }
}
