//! Starting a program on ranks of this machine, which talk over shared memory and loopback alone.

use std::path::Path;
use std::process::{Command, Output};

const OPTIONS: &str = "--allow-run-as-root --oversubscribe --bind-to none --host localhost \
    --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none \
    --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0 \
    --timeout 300";

/// A call is its arguments, separated by spaces.
pub fn mpirun(ranks: usize, program: impl AsRef<Path>, call: &str) -> Command {
    let mut command = Command::new("mpirun");
    command.args(OPTIONS.split_whitespace()).args(["-np", &ranks.to_string()]);
    command.arg(program.as_ref()).args(call.split_whitespace());
    command.env_remove("CLICOLOR_FORCE").env_remove("RUST_BACKTRACE");
    command
}

/// The run must have ended with `status`, no result, and one message, which has the `words`.
#[track_caller]
pub fn assert_one_error(output: &Output, status: i32, words: &str) {
    let messages = String::from_utf8_lossy(&output.stderr);
    let is_ours = |line: &&str| line.starts_with("error:") || line.contains("panicked");
    let errors = Vec::from_iter(messages.lines().filter(is_ours));
    assert!(matches!(errors[..], [only] if only.contains(words)), "{words:?} once in {messages}");
    assert_eq!(output.status.code(), Some(status), "{messages}");
    assert!(!String::from_utf8_lossy(&output.stdout).contains("state"));
}
