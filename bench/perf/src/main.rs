//! `throng-perf`: a regression gate and a dashboard that can be trusted on noisy CI.
//!
//! The [`gate`] compares two commands or two revisions on one machine. The [`history`] keeps runs
//! from `record` and [`import`], a [`trend`] is what lasts in one of its series, and the
//! [`dashboard`] shows them all.

mod arguments;
mod changes;
mod dashboard;
mod export;
mod figures;
mod gate;
mod git;
mod history;
mod import;
mod init;
mod output;
mod peak_memory;
mod record;
mod sample;
mod shell;
mod statistics;
mod suite;
mod text;
mod trend;
mod web;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::arguments::Call;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success = 0,
    Regression = 1,
    /// A wrong call, a bad file, or a command that fails, hangs or prints no result.
    Failure = 2,
    DifferentWork = 3,
}

fn main() -> ExitCode {
    let status = execute(Call::parse()).unwrap_or_else(|error| {
        output::tell("error", &format!("{error:#}"));
        Status::Failure
    });
    ExitCode::from(status as u8)
}

fn execute(call: Call) -> Result<Status> {
    match call {
        Call::Compare(call) => return gate::compare(&call),
        Call::Check(call) => return gate::check(&call),
        Call::Record(call) => return record::record(&call),
        Call::Changes(call) => return changes::list(&call),
        Call::Bisect(call) => gate::bisect(&call)?,
        Call::Import(call) => import::import(&call)?,
        Call::Export(call) => export::export(&call)?,
        Call::Dashboard(call) => dashboard::write(&call)?,
        Call::Init(call) => init::init(&call)?,
        Call::PeakMemory { file } => peak_memory::write_that_of_children(&file)?,
    }
    Ok(Status::Success)
}
