//! The gate: whether the head is slower than the base, at the same work, and where.

mod bisect;
mod check;
mod comparison;
mod divergence;
mod headlines;
mod instructions;
mod layouts;
mod limits;
mod lock_step;
mod pairs;
mod plan;
mod report;
mod revisions;
mod rules;
mod side;
mod timing;
mod turn_times;
mod words;

use anyhow::Result;
use serde::Serialize;

use self::comparison::Comparison;
use self::layouts::Layouts;
use self::report::Report;
use self::rules::Rules;
use self::side::Side;
use self::timing::Verdict;
use crate::Status;
use crate::arguments::{Bisect, Check, Compare, Gate};
use crate::output::{self, Output};
use crate::shell::Job;

pub(crate) fn compare(call: &Compare) -> Result<Status> {
    let (outputs, layouts) = (Outputs::claim(&call.gate)?, &Layouts::default());
    let sides = [&call.base, &call.head]
        .map(|it| Side { job: Job { command: it.clone(), folder: None }, layouts });
    let comparison = Comparison::of(&sides, &Rules::new(&call.gate.settings(), 1))?;
    outputs.write(&comparison, &words::comparison(&comparison))?;
    Ok(match comparison.verdict {
        _ if comparison.is_regression() => Status::Regression,
        Verdict::DifferentWork => Status::DifferentWork,
        _ => Status::Success,
    })
}

pub(crate) fn check(call: &Check) -> Result<Status> {
    let request = check::Request::new(call)?;
    let outputs = Outputs::claim(&call.gate)?;
    let checked = request.check()?;
    outputs.write(&checked, &words::check(&checked))?;
    Ok(checked.status())
}

pub(crate) fn bisect(call: &Bisect) -> Result<()> {
    let outputs = Outputs::claim(&call.gate)?;
    let bisected = bisect::bisect(call)?;
    outputs.write(&bisected, &words::bisection(&bisected))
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
