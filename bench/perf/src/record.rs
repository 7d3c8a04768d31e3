//! `record`: run the suite in the working tree, and add one run to a history.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indexmap::IndexMap;
use throng_common::numbers::counted;

use crate::Status;
use crate::arguments::Record;
use crate::figures::seconds;
use crate::git::Repository;
use crate::history::{Better, Failure, Measurement, Run, Store, this_machine};
use crate::output::{self, one_line, tell};
use crate::sample::{Sample, probe_for};
use crate::shell::{Job, OutOfTime, check_interruption, hangs};
use crate::statistics::{median, quantile};
use crate::suite::{Budget, Suite, Workload};

/// More runs would not help: what remains is the machine's own variation from day to day.
const MOST_SAMPLES: usize = 15;

pub(crate) fn record(call: &Record) -> Result<Status> {
    let suite = Suite::read(&call.suite.path)?;
    let mut run = describe(call, &suite)?;
    let store = Store::create(&call.history)?;
    let built = suite.build(&[]).map_err(|error| format!("{error:#}"));
    check_interruption()?;
    if let Err(reason) = built {
        let failure = |it: &Workload| Failure { name: it.name.clone(), reason: reason.clone() };
        run.failures = suite.workloads.iter().map(failure).collect();
        add(&store, &run)?;
        bail!(reason);
    }

    let mut lines = String::new();
    for workload in &suite.workloads {
        let job = suite.job(workload);
        let samples =
            take_samples(&job, call.budget.or(workload.settings.budget).unwrap_or_default());
        check_interruption()?;
        match samples {
            Ok(samples) => {
                let measurement = summarise(workload, &samples);
                let (time, runs) =
                    (seconds(measurement.value), counted(samples.len() as u64, "run", "runs"));
                lines += &format!("{}: {time}, the median of {runs}\n", one_line(&workload.name));
                run.measurements.push(measurement);
            }
            Err(error) => {
                tell("error", &format!("the workload `{}`, {job}: {error:#}", workload.name));
                run.failures
                    .push(Failure { name: workload.name.clone(), reason: format!("{error:#}") });
            }
        }
    }
    add(&store, &run)?;
    output::print(&lines)?;
    Ok(if run.failures.is_empty() { Status::Success } else { Status::Failure })
}

fn add(store: &Store, run: &Run) -> Result<()> {
    store.add(run, format!("{} {}", run.time, fastrand::u128(..)).as_bytes()).map(drop)
}

/// The run without its measurements. Outside a repository it has no commit.
fn describe(call: &Record, suite: &Suite) -> Result<Run> {
    let machine = call.machine.clone().unwrap_or_else(this_machine);
    let mut run = Run::new("record", &machine, Vec::new());
    let rustc = Command::new("rustc").arg("--version").current_dir(&suite.folder).output();
    let rustc = rustc.ok().filter(|output| output.status.success());
    run.compiler = rustc.map(|output| String::from_utf8_lossy(&output.stdout).trim().into());

    let head = Repository::around(&suite.folder).and_then(|it| Ok((it.commit("HEAD")?, it)));
    match head {
        Ok((commit, repository)) => {
            run.dirty = repository.is_dirty()?;
            run.repository = repository.web_address();
            run.commit_time = commit.time.filter(|_| !run.dirty);
            (run.commit, run.subject) = (Some(commit.id), commit.subject);
        }
        Err(error) => tell("note", &format!("the run has no commit: {error}")),
    }
    Ok(run)
}

fn take_samples(job: &Job, budget: Budget) -> Result<Vec<Sample>> {
    let (deadline, mut samples) = (Instant::now() + budget.0, Vec::new());
    let mut slowest = Duration::ZERO;
    while samples.len() < MOST_SAMPLES {
        let start = Instant::now();
        match Sample::take(job, probe_for(samples.len()), deadline) {
            Ok(sample) => samples.push(sample),
            Err(error) if !error.is::<OutOfTime>() => return Err(error),
            Err(_) if samples.is_empty() => {
                bail!(
                    "it hangs, or needs a budget of more than {}",
                    seconds(budget.0.as_secs_f64())
                )
            }
            Err(_) => return hangs(start.elapsed(), slowest).map_or(Ok(samples), Err),
        }
        slowest = slowest.max(start.elapsed());
        if Instant::now() + start.elapsed() > deadline {
            break;
        }
    }
    Ok(samples)
}

fn summarise(workload: &Workload, samples: &[Sample]) -> Measurement {
    let time = |share| quantile(samples.iter().map(|sample| sample.seconds), share);
    Measurement {
        aliases: workload.aliases.clone(),
        range: Some([time(0.25), time(0.75)]),
        state_hash: samples[0].state_hash.clone(),
        peak_bytes: Some(median(samples.iter().map(|sample| sample.peak_bytes as f64)) as u64),
        systems: medians(samples, |sample| &sample.systems),
        counters: medians(samples, |sample| &sample.counters),
        ..Measurement::new(&workload.name, time(0.5), "s", Better::Lower)
    }
}

fn medians(
    samples: &[Sample],
    figures: fn(&Sample) -> &IndexMap<String, f64>,
) -> IndexMap<String, f64> {
    let of = |name| median(samples.iter().filter_map(|sample| figures(sample).get(name).copied()));
    figures(&samples[0]).keys().map(|name| (name.clone(), of(name))).collect()
}
