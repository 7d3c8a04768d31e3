//! The gate: whether the head is slower than the base, at the same work, and where.

mod check;
mod comparison;
mod divergence;
mod pairs;
mod plan;
mod report;
mod timing;
mod words;

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::check::check;
use self::comparison::{Comparison, Rules};
use self::report::Report;
use self::timing::Verdict;
use crate::Status;
use crate::arguments::{Compare, Gate};
use crate::output::{self, Output};
use crate::shell::Job;

/// Of the two things in an array, the first is the base's and the second the head's.
const SIDES: [&str; 2] = ["base", "head"];

pub(crate) fn compare(call: &Compare) -> Result<Status> {
    let outputs = Outputs::claim(&call.gate)?;
    let jobs = [&call.base, &call.head].map(|it| Job { command: it.clone(), folder: None });
    let comparison = Comparison::of(&jobs, Rules::new(call.gate.budget, call.gate.threshold, 1))?;
    outputs.write(&comparison, &words::comparison(&comparison))?;
    Ok(match comparison.verdict {
        Verdict::Regression => Status::Regression,
        Verdict::DifferentWork => Status::DifferentWork,
        Verdict::Improvement | Verdict::Unchanged | Verdict::Inconclusive => Status::Success,
    })
}

struct Outputs {
    json: bool,
    markdown: Option<Output>,
}

impl Outputs {
    fn claim(call: &Gate) -> Result<Self> {
        let markdown = call.markdown.as_deref().map(Output::claim).transpose()?;
        Ok(Self { json: call.json, markdown })
    }

    /// Writes each, even if the other fails.
    fn write(self, result: &impl Serialize, report: &Report) -> Result<()> {
        let written = self.markdown.map_or(Ok(()), |file| file.write(&report.markdown()));
        output::print(&if self.json { output::json(result) } else { report.plain() }).and(written)
    }
}
