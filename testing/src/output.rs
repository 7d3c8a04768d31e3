//! What a program printed, and how it ended.

use std::process::{Command, Output};

/// Its standard error.
pub fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Its standard output, if it ended with `status`.
#[track_caller]
pub fn stdout(status: i32, output: Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(status), "{text}{}", messages(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", messages(&output));
    output
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// It must have ended with `status` and said `words`, without a panic.
#[track_caller]
pub fn assert_failed(output: &Output, status: i32, words: &str) {
    let messages = messages(output);
    assert!(messages.contains(words) && !messages.contains("panicked"), "{words:?} in {messages}");
    assert_eq!(output.status.code(), Some(status), "{messages}");
}

/// Runs a command that must end with status 2, print no result, and say `words`.
#[track_caller]
pub fn assert_refused(command: &mut Command, words: &str) {
    let output = command.output().unwrap();
    assert_failed(&output, 2, words);
    assert!(output.stdout.is_empty(), "{command:?}");
}
