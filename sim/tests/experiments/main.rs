//! Branches and logs, on a model of its own.
//!
//! This program is both the test and, when the test calls it again, the model's binary.

mod branches;
mod logs;
mod rumour;

use std::env;
use std::process::{Command, ExitCode};

use serde_json::Value;
use throng_testing::{Folder, messages, succeed};

const AS_MODEL: &str = "THRONG_TEST_AS_MODEL";

fn command(folder: &Folder, call: &str) -> Command {
    let mut command = folder.program(env::current_exe().unwrap());
    command.env(AS_MODEL, "1").args(call.split_whitespace());
    command
}

/// Standard error of a call that must succeed.
#[track_caller]
fn call(folder: &Folder, call: &str) -> String {
    messages(&succeed(&mut command(folder, call)))
}

#[track_caller]
fn report(folder: &Folder, options: &str) -> Value {
    serde_json::from_slice(&succeed(&mut command(folder, &format!("run --json {options}"))).stdout)
        .unwrap()
}

#[track_caller]
fn assert_refused(folder: &Folder, call: &str, words: &str) {
    throng_testing::assert_refused(&mut command(folder, call), words);
}

fn main() -> ExitCode {
    if env::var_os(AS_MODEL).is_some() {
        return throng_sim::main::<rumour::Rumour>();
    }
    branches::TESTS.iter().chain(logs::TESTS).for_each(|test| test());
    ExitCode::SUCCESS
}
