//! What one run of a command reports: the JSON object of `throng run --json`.
//!
//! Only `run_seconds` is required. Another program may use the other names for other things, so a
//! field of another shape counts as absent.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Map, Value};

use crate::shell::{Finished, Job, last_lines};

/// No run takes thirty years, and below this no sum or product of times overflows.
const MOST_SECONDS: f64 = 1e9;

#[derive(Clone, Default)]
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    /// The parts of `seconds`, if it took turns.
    pub(crate) turn_seconds: Vec<f64>,
    /// Of all threads, in the steps.
    pub(crate) cpu_seconds: Option<f64>,
    /// The same from its start to its end.
    pub(crate) process_cpu_seconds: f64,
    pub(crate) setup_seconds: Option<f64>,
    pub(crate) serial_share: Option<f64>,
    pub(crate) threads: Option<u64>,
    pub(crate) peak_bytes: u64,
    pub(crate) state_hash: Option<String>,
    pub(crate) steps: Option<u64>,
    /// Each system's seconds.
    pub(crate) systems: IndexMap<String, f64>,
    pub(crate) counters: IndexMap<String, f64>,
    pub(crate) plan: Vec<Pass>,
    /// The steps and state hashes that a probe asked for.
    pub(crate) hashes: Vec<(u64, String)>,
}

/// Systems that are fused, or one by itself.
#[derive(Clone, Deserialize)]
pub(crate) struct Pass {
    pub(crate) stage: u64,
    pub(crate) wave: u64,
    pub(crate) systems: Vec<PlannedSystem>,
    pub(crate) not_fused: Option<String>,
    pub(crate) waits: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct PlannedSystem {
    pub(crate) name: String,
    pub(crate) access: Vec<String>,
}

#[derive(Deserialize)]
struct SystemCost {
    name: String,
    seconds: f64,
}

/// The probe for a command's run with this number. A profile costs time, so most runs have none.
pub(crate) fn probe_for(run: usize) -> &'static str {
    if run.is_multiple_of(3) { "profile" } else { "json" }
}

impl Sample {
    pub(crate) fn take(job: &Job, probe: &str, deadline: Instant) -> Result<Self> {
        Self::of(job.start(probe, &[])?.finish(deadline)?)
    }

    pub(crate) fn of(Finished { output, peak_bytes, cpu_time }: Finished) -> Result<Self> {
        Ok(Self {
            peak_bytes,
            process_cpu_seconds: cpu_time.as_secs_f64(),
            ..Self::parse(&output)?
        })
    }

    fn parse(output: &str) -> Result<Self> {
        let Some(report) = last_report(output) else {
            bail!("it printed no JSON object with `run_seconds`{}", last_lines(output));
        };
        let is_time = |seconds: &f64| (0.0..=MOST_SECONDS).contains(seconds);
        let seconds = &report["run_seconds"];
        let seconds = seconds.as_f64().filter(is_time).with_context(|| {
            format!(
                "its `run_seconds` is {seconds}, and must be a number from 0 to {MOST_SECONDS:e}"
            )
        })?;
        let mut systems = IndexMap::new();
        for system in optional::<Vec<SystemCost>>(&report, "systems") {
            if is_time(&system.seconds) {
                *systems.entry(system.name).or_default() += system.seconds;
            }
        }
        let figure = |field| optional::<Option<f64>>(&report, field).filter(is_time);
        let hash = report.get("state_hash").filter(|hash| !hash.is_null());
        Ok(Self {
            seconds,
            turn_seconds: Some(optional::<Vec<f64>>(&report, "turn_seconds"))
                .filter(|it| it.iter().all(is_time))
                .unwrap_or_default(),
            cpu_seconds: figure("cpu_seconds"),
            process_cpu_seconds: 0.0,
            setup_seconds: figure("setup_seconds"),
            serial_share: figure("serial_share"),
            threads: optional(&report, "threads"),
            peak_bytes: 0,
            state_hash: hash.map(|hash| hash.as_str().map_or_else(|| hash.to_string(), Into::into)),
            steps: optional(&report, "steps"),
            systems,
            counters: optional(&report, "counters"),
            plan: optional(&report, "plan"),
            hashes: optional(&report, "hashes"),
        })
    }
}

fn optional<T: DeserializeOwned + Default>(report: &Map<String, Value>, field: &str) -> T {
    report.get(field).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
}

/// The last object with `run_seconds` that begins a line. Anything may stand around it.
fn last_report(output: &str) -> Option<Map<String, Value>> {
    let (mut rest, mut report) = (output, None);
    while !rest.is_empty() {
        rest = rest.trim_start();
        if rest.starts_with('{') {
            let mut objects = Deserializer::from_str(rest).into_iter::<Map<String, Value>>();
            if let Some(Ok(object)) = objects.next() {
                report = Some(object).filter(|it| it.contains_key("run_seconds")).or(report);
                rest = &rest[objects.byte_offset()..];
                continue;
            }
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
    report
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn report_is_found_among_other_output() {
        let output = "{ starting\n{\"run_seconds\": 9}\n {\n \"run_seconds\": 2, \"plan\": \"b\",\n \
                      \"inner\":\n{\"run_seconds\": 7}, \"state_hash\": 12}\n{\"done\": true}\nbye";
        let sample = Sample::parse(output).unwrap();
        assert_eq!((sample.seconds, sample.state_hash.as_deref()), (2.0, Some("12")));
    }

    #[test]
    fn time_that_is_no_time_is_refused() {
        for seconds in ["-1", "null", "\"3\"", "1e300", "NaN"] {
            let error = Sample::parse(&format!("{{\"run_seconds\": {seconds}}}")).err().unwrap();
            assert!(error.to_string().contains("run_seconds"), "{error}");
        }
    }
}
