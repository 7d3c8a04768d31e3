//! A model from outside gets the whole command line from `throng_sim::main`.
//!
//! This program is both the test and, when the test calls it again, the model's binary.

use std::env;
use std::process::{Command, ExitCode, Output};
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;
use throng::prelude::*;
use throng_sim::{Metric, Model, Options, Result, Setup, Simulation, parameters};

const AS_MODEL: &str = "THRONG_TEST_AS_MODEL";

parameters! {
    struct Probe {
        /// The step that fails
        #[range(1..)]
        fault: Option<u64> = None,
        /// The bytes that each step takes and keeps
        #[range(0..)]
        leak: u64 = 0,
    }
}

static MEASURED: AtomicU64 = AtomicU64::new(0);

impl Model for Probe {
    const NAME: &str = "probe";
    const ABOUT: &str = "Counts how often it is measured";
    const METRICS: &[Metric] = &[
        Metric::count("measured", |_| Ok(MEASURED.fetch_add(1, Ordering::Relaxed) + 1)).costly(),
        Metric::real("undefined", |_| Ok(f64::NAN)),
    ];

    fn set_up(&self, _: &mut World, _: &mut Setup) -> Result<()> {
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let Self { fault, leak } = *self;
        let fuse = move |world: &mut World| match Some(world.steps()) == fault {
            true => Err(std::io::Error::other("it blew")),
            false => {
                std::hint::black_box(Vec::<u8>::with_capacity(leak as usize).leak());
                Ok(())
            }
        };
        Schedule::new().exclusive(fuse).named("fuse")
    }
}

fn call(arguments: &[&str]) -> Output {
    Command::new(env::current_exe().unwrap()).env(AS_MODEL, "1").args(arguments).output().unwrap()
}

fn report(arguments: &[&str]) -> Value {
    serde_json::from_slice(&call(arguments).stdout).unwrap()
}

fn only_model_needs_no_name() {
    assert_eq!(report(&["run", "--json"])["model"], "probe");
    assert_eq!(report(&["run", "probe", "--json"])["steps"], 1000);
}

fn costly_metric_is_measured_only_where_it_is_shown_or_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(report(&["run", "--json"])["metrics"]["measured"], 1);
    assert_eq!(report(&["run", "--json", "--metrics", path])["metrics"]["measured"], 1001);
    assert!(String::from_utf8(call(&["run"]).stdout).unwrap().contains("┐ 21\n"));
}

fn failed_step_has_status_1_and_leaves_whole_files() {
    let folder = tempfile::tempdir().unwrap();
    let [metrics, trace] = ["m", "t"].map(|name| folder.path().join(name).display().to_string());
    let output = call(&["run", "--set", "fault=2", "--metrics", &metrics, "--trace", &trace]);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(output.stderr, b"error: step 2: system `fuse` failed: it blew\n");
    let [metrics, trace] = [metrics, trace].map(|path| std::fs::read_to_string(path).unwrap());
    assert_eq!(metrics, "step,measured,undefined\n0,1,NaN\n1,2,NaN\n");
    assert!(serde_json::from_str::<Value>(&trace).unwrap()["traceEvents"].is_array());
}

/// This program has the system's allocator, and its own code is what asks for the memory.
fn end_of_memory_is_a_failure_of_that_run_alone() {
    let folder = tempfile::tempdir().unwrap();
    let limited = |call: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!(r#"ulimit -v 300000 && exec "$0" {call} --threads 2"#)]);
        shell.arg(env::current_exe().unwrap()).env(AS_MODEL, "1").env_remove("RUST_BACKTRACE");
        shell.current_dir(&folder).output().unwrap()
    };
    for (call, words) in [
        (
            "run --set leak=1M --checkpoint c --checkpoint-every 1k",
            "that ulimit sets; c holds step 0",
        ),
        (
            "sweep --vary leak=1,1M,2,2M,3 --out s.csv",
            "2 of 5 runs failed, first that with leak=1000000",
        ),
    ] {
        let output = limited(call);
        let text = throng_testing::messages(&output);
        assert!(output.status.code() == Some(1) && text.contains(words), "{text}");
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("s.csv")).unwrap().lines().count(), 4);
}

fn parameter_set_from_code_is_held_to_its_range() {
    let error =
        Simulation::new(Probe { fault: Some(0), leak: 0 }, &Options::default()).err().unwrap();
    assert_eq!(error.to_string(), r#"`fault` must be a whole number of at least 1, not "0""#);
}

fn main() -> ExitCode {
    if env::var_os(AS_MODEL).is_some() {
        return throng_sim::main::<Probe>();
    }
    only_model_needs_no_name();
    costly_metric_is_measured_only_where_it_is_shown_or_written();
    failed_step_has_status_1_and_leaves_whole_files();
    parameter_set_from_code_is_held_to_its_range();
    if cfg!(target_os = "linux") {
        end_of_memory_is_a_failure_of_that_run_alone();
    }
    ExitCode::SUCCESS
}
