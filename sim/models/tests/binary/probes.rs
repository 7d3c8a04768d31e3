//! What a run tells the regression gate: counters, the plan, and the hashes of earlier steps.

use serde_json::{Value, json};
use throng_testing::{Folder, assert_failed, messages};

use crate::calls::Calls;

fn probed(probe: &str, call: &str) -> Value {
    let output = Folder::new().command(call).env("THRONG_PROBE", probe).output().unwrap();
    assert!(output.status.success(), "{}", messages(&output));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn probe_turns_on_json_and_the_profile_and_changes_no_state() {
    let call = "run particles --entities 2000 --steps 3";
    let (plain, profiled) = (probed("json", call), probed("profile", call));
    assert_eq!(plain["state_hash"], profiled["state_hash"]);
    assert!(plain.get("systems").is_none() && profiled["systems"].is_array());
}

#[test]
fn counters_tell_rows_from_events_at_any_thread_count() {
    for threads in [1, 3] {
        let call = "run particles --entities 3000 --steps 1 --set gusts=100 --set dt=0.01";
        let counters = &probed("profile", &format!("{call} --threads {threads}"))["counters"];
        assert_eq!(counters["rows_visited"], 8 * 3000);
        assert_eq!(counters["events_delivered"], 300);
        assert_eq!(counters["rows_moved"], 0);
        assert!(counters["allocations_per_step"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn set_up_is_not_counted() {
    let counters = &probed("profile", "run particles --entities 3000 --steps 0")["counters"];
    assert_eq!(counters["allocations_per_step"], 0.0);
}

#[test]
fn plan_says_what_each_system_touches_and_why_it_is_not_fused() {
    let report = probed("profile", "run particles --entities 10 --steps 1 --no-fuse");
    let passes = report["plan"].as_array().unwrap();
    let drag = passes.iter().find(|pass| pass["systems"][0]["name"] == "drag").unwrap();
    assert_eq!(drag["systems"][0]["access"], json!(["reads `Particles`", "writes `Velocity`"]));
    assert_eq!(drag["not_fused"], "fusion is off");
}

#[test]
fn hashes_are_those_of_runs_that_stop_at_their_steps() {
    let call = |steps| format!("run particles --entities 100 --steps {steps}");
    let hash = |step| json!([step, probed("json", &call(step))["state_hash"]]);
    let report = probed("hashes 2 3 9", &call(100));
    assert_eq!(report["hashes"], json!([hash(2), hash(5), hash(8)]));
    assert_eq!(report["steps"], 9);
}

#[test]
fn unknown_probe_is_refused() {
    for probe in ["everything", "hashes 0 0 5", "hashes 1 2"] {
        let output = Folder::new().command("run epidemic").env("THRONG_PROBE", probe).output();
        assert_failed(&output.unwrap(), 2, "THRONG_PROBE");
    }
}

/// Plays the gate: notes what a run of 5 steps says, and gives it the turns in `$1`.
#[cfg(target_os = "linux")]
const GATE: &str = r#"
mkfifo go done
exec 3<>go 4<>done
THRONG_PROBE=json THRONG_TURNS=. "$0" run particles --entities 100 --steps 5 3>&- 4>&- &
for steps in $1; do read -r line <&4; echo "$line" >>heard; echo "$steps" >&3; done
read -r line <&4; echo "$line" >>heard
exec 3>&- 4>&-
wait
"#;

#[test]
#[cfg(target_os = "linux")]
fn run_takes_the_turns_that_it_is_given_and_goes_on_alone_without_the_gate() {
    let alone = probed("json", "run particles --entities 100 --steps 5");
    assert!(alone["cpu_seconds"].as_f64().unwrap() > 0.0);
    for (given, heard, turns) in [("2 1 9", "ready ready ready end", 3), ("2", "ready ready", 0)] {
        let folder = Folder::new();
        let mut gate = folder.program("sh");
        let output = gate.args(["-c", GATE, env!("CARGO_BIN_EXE_throng"), given]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(folder.read("heard").lines().eq(heard.split(' ')));
        assert_eq!(report["state_hash"], alone["state_hash"]);
        let seconds = report["turn_seconds"].as_array().cloned().unwrap_or_default();
        let total: f64 = seconds.iter().map(|it| it.as_f64().unwrap()).sum();
        assert_eq!(seconds.len(), turns);
        assert!(turns == 0 || (total - report["run_seconds"].as_f64().unwrap()).abs() < 1e-9);
    }
}

#[test]
#[ignore = "needs valgrind"]
fn run_reaches_the_same_state_under_valgrind_which_counts_its_instructions() {
    let call = "run particles --entities 300 --steps 2 --threads 1";
    let mut valgrind = std::process::Command::new("valgrind");
    valgrind.args(["--tool=none", env!("CARGO_BIN_EXE_throng")]).args(call.split(' '));
    let output = throng_testing::succeed(valgrind.env("THRONG_PROBE", "json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["state_hash"], probed("json", call)["state_hash"]);
}
