//! An empty folder to call `throng` in. A call is its arguments, separated by spaces.
#![allow(dead_code, reason = "each test program uses a part")]

use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;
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

    /// One column of a CSV file without quoted commas.
    pub(crate) fn column(&self, file: &str, name: &str) -> Vec<String> {
        let text = self.read(file);
        let mut rows = text.lines().map(|line| line.split(','));
        let column = rows.next().unwrap().position(|header| header == name).unwrap();
        rows.map(|mut row| row.nth(column).unwrap().into()).collect()
    }

    pub(crate) fn numbers(&self, file: &str, name: &str) -> Vec<f64> {
        self.column(file, name).iter().map(|cell| cell.parse().unwrap()).collect()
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

    #[track_caller]
    pub(crate) fn json(&self, call: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{call} --json"))).unwrap()
    }

    /// Standard error of a call that must succeed.
    #[track_caller]
    pub(crate) fn notes(&self, call: &str) -> String {
        let output = self.command(call).output().unwrap();
        assert!(output.status.success(), "{call}: {}", messages(&output));
        messages(&output)
    }

    #[track_caller]
    pub(crate) fn hash(&self, call: &str) -> String {
        self.json(call)["state_hash"].as_str().unwrap().into()
    }

    /// Every model of the binary.
    pub(crate) fn models(&self) -> Vec<String> {
        let listing = self.text("models");
        let titles = listing.lines().filter(|line| line.starts_with(char::is_alphabetic));
        let models: Vec<_> = titles.map(|line| line.split(':').next().unwrap().into()).collect();
        assert!(models.len() >= 5, "{listing}");
        models
    }

    /// A call during which no file can grow past about 50 kB, as on a disk that is almost full.
    #[cfg(unix)]
    pub(crate) fn with_little_room(&self, call: &str) -> Output {
        let script = format!(r#"trap '' XFSZ && ulimit -f 100 && exec "$0" {call}"#);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_throng")]).current_dir(self.0.path());
        shell.output().unwrap()
    }

    /// Starts a call that goes on until it is stopped.
    pub(crate) fn start(&self, call: &str) -> Running {
        let mut command = self.command(call);
        Running(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    /// Waits until a file has at least so many lines.
    pub(crate) fn await_lines(&self, name: &str, lines: usize) {
        let start = Instant::now();
        while fs::read_to_string(self.path(name)).unwrap_or_default().matches('\n').count() < lines
        {
            assert!(start.elapsed() < Duration::from_secs(300), "{name} does not grow");
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// The call must end with status 2, print no result, and say `words`.
    #[track_caller]
    pub(crate) fn assert_refused(&self, call: &str, words: &str) {
        let output = self.command(call).output().unwrap();
        assert_failed(&output, 2, words);
        assert!(output.stdout.is_empty(), "{call}");
    }
}

/// A process that is killed when this is dropped.
pub(crate) struct Running(Option<Child>);

impl Running {
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_kilobytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.as_ref().unwrap().id()));
        let status = status.unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    #[cfg(unix)]
    pub(crate) fn stop_with(mut self, signal: &str) -> Output {
        let child = self.0.take().unwrap();
        let script = format!("kill -s {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
        child.wait_with_output().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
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
