//! `compare`: verdicts, exit statuses, and commands that misbehave.

use std::process::Stdio;

use serde_json::{Value, json};
use throng_testing::{Folder, assert_has, each, messages, stdout};

use crate::Calls;

/// A budget that no load on this machine uses up: made-up times are decided at the first look.
const CALL: &str = "compare --base 'cat base' --head 'cat head' --budget 600";

fn reporting(base: &Value, head: &Value) -> Folder {
    let folder = Folder::new();
    folder.write("base", base.to_string()).write("head", head.to_string());
    folder
}

fn taking(base: f64, head: f64) -> Folder {
    reporting(&json!({"run_seconds": base}), &json!({"run_seconds": head}))
}

#[test]
fn verdict_and_status_follow_the_threshold() {
    for (head, options, status, verdict) in [
        (1.1, "", 1, "regression"),
        (1.1, "--threshold 15%", 0, "unchanged"),
        (1.01, "", 0, "unchanged"),
        (0.9, "", 0, "improvement"),
    ] {
        let result = taking(1.0, head).json(status, &format!("{CALL} --json {options}"));
        assert_eq!(result["verdict"], verdict);
        let percents = [&result["percent"], &result["interval"][0], &result["interval"][1]];
        assert!(
            percents.iter().all(|it| (it.as_f64().unwrap() - 100.0 * (head - 1.0)).abs() < 1e-9)
        );
        assert!(
            result["work"]["same"].is_null()
                && result["peak_bytes"]["base"].as_f64().unwrap() > 1e5
        );
    }
}

#[test]
fn time_of_zero_has_no_ratio() {
    assert_eq!(taking(0.0, 0.0).json(0, &format!("{CALL} --json"))["verdict"], "unchanged");
    assert_has(&taking(0.0, 3.0).text(1, CALL), &["regression: +3 s"]);
}

#[test]
fn noise_beyond_the_threshold_is_inconclusive() {
    let folder = taking(1.0, 1.0);
    for run in 0..512 {
        let seconds = f64::from(run).sin().exp();
        folder.write(&run.to_string(), json!({"run_seconds": seconds}).to_string());
    }
    let base = "read run <next; echo $((run + 1)) >next; cat $run";
    let call = format!("compare --base '{base}' --head 'cat head' --budget 600 --json");
    let result = folder.write("next", "0\n").json(0, &call);
    assert_eq!((&result["verdict"], &result["pairs"]), (&json!("inconclusive"), &json!(512)));
    assert!(result["detectable_percent"].as_f64().unwrap() > 2.0);
}

#[test]
fn sides_run_in_pairs_and_either_may_go_first() {
    let folder = taking(1.0, 1.0);
    let call = "compare --base 'printf b >>log; cat base' --head 'printf h >>log; cat head' --budget 600 --json";
    assert_eq!(folder.json(0, call)["pairs"], 32);
    let log = folder.read("log");
    let count = |order: &[u8]| log.as_bytes().chunks(2).filter(|&pair| pair == order).count();
    assert_eq!([count(b"bh"), count(b"hb")], [16, 16], "{log}");
}

#[test]
fn regression_is_explained_by_systems_counters_and_the_plan() {
    let report = |times: [f64; 3], rows: u64, plan: Value| {
        let names = ["integrate", "tiny", "drag|<b>"];
        let systems =
            names.iter().zip(times).map(|(name, it)| json!({"name": name, "seconds": it}));
        json!({
            "run_seconds": times.iter().sum::<f64>(), "state_hash": "9f3a", "plan": plan,
            "systems": systems.collect::<Vec<_>>(), "counters": {"rows_visited": rows, "rows_moved": 0},
        })
    };
    let pass = |wave: u64, names: &[&str], reason: Option<&str>| {
        let systems: Vec<_> =
            names.iter().map(|name| json!({"name": name, "access": []})).collect();
        json!({"stage": 1, "wave": wave, "systems": systems, "not_fused": reason})
    };
    let folder = reporting(
        &report([1.0, 0.001, 0.5], 1000, json!([pass(1, &["integrate", "tiny"], None)])),
        &report(
            [0.99, 0.01, 0.7],
            2000,
            json!([pass(1, &["integrate"], None), pass(2, &["tiny"], Some("fusion is off"))]),
        ),
    );
    let result = folder.json(1, &format!("{CALL} --json --markdown out/report.md"));
    assert_eq!(each(&result["systems"], "name"), json!(["drag|<b>", "tiny", "integrate"]));
    assert_eq!(each(&result["counters"], "changed"), json!([true, false]));
    assert_eq!(result["work"]["same"], true);
    let parts = [
        "### regression: +13.3%, most of all in `drag|<b>`",
        "| `drag\\|<b>` | 500 ms | 700 ms | +40.0% |",
        "| rows visited | 1,000 | 2,000 | +100% |",
        "- `tiny` is no longer fused with `integrate`: fusion is off",
    ];
    assert_has(&folder.read("out/report.md"), &parts);
}

/// Answers probes as a model does that runs for `$1` steps and goes its own way from step `$2`.
const MODEL: &str = r#"
steps=$1 fork=$2 comma=
set -- $THRONG_PROBE
echo "{\"run_seconds\": 1, \"steps\": $steps, \"state_hash\": \"$steps $fork\", \"hashes\": ["
step=$2
while [ "$1" = hashes ] && [ "$step" -le "$4" ]; do
  echo "$comma[$step, \"$((step >= fork))\"]"
  comma=, step=$((step + $3))
done
echo "]}"
"#;

#[test]
fn different_work_names_the_first_step_that_differs() {
    let folder = Folder::new();
    folder.write("model", MODEL);
    for (base, head, step) in [
        ("50 99", "50 0", 0),
        ("50 99", "50 8", 8),
        ("50 99", "50 50", 50),
        ("50 99", "20 99", 21),
        ("1000000 9999999", "1000000 765432", 765_432),
    ] {
        let call = format!(
            "compare --base 'sh model {base}' --head 'sh model {head}' --budget 600 --json"
        );
        let result = folder.json(3, &call);
        assert_eq!(
            (&result["verdict"], &result["percent"]),
            (&json!("different-work"), &json!(0.0))
        );
        assert_eq!(result["work"]["first_different_step"], step);
    }
}

#[test]
fn different_work_outranks_any_timing_and_claims_no_step_that_it_has_not_found() {
    let report = |seconds, hash| json!({"run_seconds": seconds, "state_hash": hash, "steps": 9});
    let folder = reporting(&report(1, "a"), &report(2, "b"));
    assert_has(&folder.text(3, CALL), &["only information", "The work differs", "+100%"]);
}

#[test]
fn state_that_varies_between_runs_is_different_work() {
    let folder = reporting(
        &json!({"run_seconds": 1, "state_hash": "a"}),
        &json!({"run_seconds": 1, "state_hash": "b"}),
    );
    let call = "compare --base 'cat base' --head 'if [ -e ran ]; then cat head; else cat base; fi; : >ran' --budget 600";
    assert_has(&folder.text(3, call), &["The head reaches another state from one run to the next"]);
}

#[test]
fn slowdown_at_the_same_cpu_time_is_named_as_lost_parallelism() {
    let report = |seconds: f64, cpu: f64, share: f64| {
        let systems = json!([{"name": "drag", "seconds": cpu}]);
        json!({"run_seconds": seconds, "cpu_seconds": cpu, "serial_share": share, "systems": systems})
    };
    let idle = reporting(&report(1.0, 2.0, 0.02), &report(1.5, 2.02, 0.5)).text(1, CALL);
    assert_has(
        &idle,
        &["regression: +50.0%, mostly from lost parallelism", "CPU time", "serial share"],
    );
    let busy = reporting(&report(1.0, 2.0, 0.02), &report(1.5, 3.0, 0.02)).text(1, CALL);
    assert_has(&busy, &["regression: +50.0%, most of all in `drag`"]);
}

#[test]
fn set_up_time_and_counters_are_shown_and_fail_only_over_a_limit() {
    let report = |set_up: f64, rows: u64| json!({"run_seconds": 1, "setup_seconds": set_up, "counters": {"rows": rows}});
    let folder = reporting(&report(0.1, 100), &report(0.2, 103));
    assert_has(&folder.text(0, CALL), &["set-up time went from 100 ms to 200 ms"]);
    for (limits, status, over) in [
        ("--limit setup_time=150 --limit rows=5", 0, json!({})),
        ("--limit setup_time=50%", 1, json!({"setup_time": 50.0})),
        ("--limit rows=0", 1, json!({"rows": 0.0})),
    ] {
        assert_eq!(folder.json(status, &format!("{CALL} --json {limits}"))["over_limits"], over);
    }
    folder.assert_refused(
        &format!("{CALL} --limit row=1"),
        "a limit on `row`, but the head reports only",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn peak_memory_is_the_commands_own_and_can_fail_the_comparison() {
    let head = "dd if=/dev/zero of=/dev/null bs=20000000 count=1; cat head";
    let call = format!(
        "compare --base 'cat base' --head '{head}' --budget 600 --limit peak_memory=50 --json"
    );
    let result = taking(1.0, 1.0).json(1, &call);
    let [base, head] = ["base", "head"].map(|side| result["peak_bytes"][side].as_f64().unwrap());
    assert!(base < 4e6 && head > 20e6, "{base} and {head}");
    assert_eq!(result["verdict"], "unchanged");
}

#[test]
#[ignore = "needs valgrind, or the processor's counters"]
fn one_percent_more_instructions_in_the_steps_is_a_regression() {
    let model = r#"
        steps=$1 done=0; [ "$THRONG_PROBE" != "hashes 1 1 0" ] || steps=0
        while [ $done -lt $((steps + 2000)) ]; do done=$((done + 1)); done
        echo "{\"run_seconds\": 1, \"steps\": $steps, \"threads\": ${2:-1}}""#;
    let folder = Folder::new().with("model", model);
    let call = |head| {
        format!(
            "compare --base 'exec sh model 1000' --head 'exec sh model {head}' --measure instructions --budget 600"
        )
    };
    assert_has(
        &folder.text(1, &call("1010")),
        &["regression: +1.0% instructions", "cannot see cache misses"],
    );
    assert_has(&folder.text(0, &call("1000")), &["unchanged"]);
    folder.assert_refused(&call("1000 2"), "--threads 1");
}

#[test]
fn backtick_in_a_state_hash_stays_text() {
    let report = |hash| json!({"run_seconds": 1, "state_hash": hash});
    let folder = reporting(&report("a`b"), &report("<i>"));
    assert_has(&folder.text(3, &format!("{CALL} --markdown report.md")), &["the state `a`b`"]);
    assert_has(&folder.read("report.md"), &["the state `` a`b ``, and the head in `<i>`."]);
}

#[test]
fn command_that_fails_or_prints_no_result_is_named_with_its_output() {
    let folder = taking(1.0, 1.0);
    folder.write("old.md", "old");
    for (head, words) in [
        ("echo broken >&2; exit 1", "exit status: 1\n  | broken"),
        ("no-such-program", "the head command `no-such-program`"),
        ("echo hello", "no JSON object with `run_seconds`\n  | hello"),
        ("yes", "more than 64 MiB"),
    ] {
        folder.assert_refused(
            &format!("compare --base 'cat base' --head '{head}' --markdown old.md"),
            words,
        );
    }
    assert_eq!(folder.read("old.md"), "old");
}

#[test]
fn wrong_call_is_refused_before_any_run() {
    let folder = Folder::new();
    for (options, words) in [
        ("--budget 0", "seconds above 0"),
        ("--budget NaN", "seconds above 0"),
        ("--threshold -1", "0 or more"),
        ("--markdown .", "cannot write ."),
    ] {
        folder.assert_refused(&format!("compare --base ': >ran' --head ': >ran' {options}"), words);
    }
    assert!(!folder.path("ran").exists());
}

#[test]
fn slow_workload_names_the_budget_that_it_needs() {
    let call = "compare --base 'sleep 0.3; cat base' --head 'sleep 0.3; cat head' --budget 3";
    let output = taking(1.0, 1.0).command(call).output().unwrap();
    let needed: f64 = messages(&output).rsplit_once("--budget ").unwrap().1.trim().parse().unwrap();
    assert!(needed >= 8.0 * 0.6, "{}", messages(&output));
    stdout(2, output);
}

/// Starts a grandchild that holds the pipe `alive` open for as long as it lives.
const HANG: &str = "sleep 1000 >alive & wait";

#[test]
fn hanging_command_is_killed_with_its_children() {
    let folder = Folder::new();
    folder.sh("mkfifo alive");
    let mut gate = folder.command(&format!("compare --base '{HANG}' --head '{HANG}' --budget 2"));
    let gate = gate.stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(folder.read("alive"), "");
    let output = gate.wait_with_output().unwrap();
    assert_has(&messages(&output), &["unless it hangs", "--budget"]);
    stdout(2, output);
}

#[test]
#[cfg(target_os = "linux")]
fn command_that_makes_a_process_group_of_its_own_is_killed_too() {
    let folder = Folder::new();
    folder.sh("mkfifo alive");
    let hang = "timeout 1000 sleep 1000 >alive; :";
    let mut gate = folder.command(&format!("compare --base '{hang}' --head '{hang}' --budget 2"));
    let gate = gate.stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(folder.read("alive"), "");
    stdout(2, gate.wait_with_output().unwrap());
}

#[test]
fn limit_that_the_budget_leaves_unjudged_is_an_error_even_at_different_work() {
    let report = |hash| json!({"run_seconds": 1, "state_hash": hash});
    let call = "compare --base 'sleep 0.3; cat base' --head 'sleep 0.3; cat head' --budget 3 --limit peak_memory=10";
    reporting(&report("a"), &report("b")).assert_refused(call, "--budget");
}

#[test]
fn signal_to_the_gate_ends_the_command_too() {
    let folder = Folder::new();
    folder.sh("mkfifo alive");
    let call = format!("compare --base '{HANG}' --head '{HANG}' --budget 1000 --markdown new.md");
    let gate = folder.command(&call).stderr(Stdio::piped()).spawn().unwrap();
    let alive = std::fs::File::open(folder.path("alive")).unwrap();
    folder.sh(&format!("kill {}", gate.id()));
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    assert_has(&messages(&gate.wait_with_output().unwrap()), &["interrupted"]);
    assert!(!folder.path("new.md").exists());
}

#[test]
fn closed_pipe_is_a_failure_with_a_message() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = taking(1.0, 1.0).command(CALL).stdout(writer).output().unwrap();
    assert_has(&messages(&output), &["cannot write to standard output"]);
    stdout(2, output);
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_a_failure_that_keeps_the_result() {
    let output =
        taking(1.0, 1.0).command(&format!("{CALL} --markdown /dev/full")).output().unwrap();
    assert_has(&messages(&output), &["cannot write /dev/full: No space left"]);
    assert_has(&stdout(2, output), &["unchanged"]);
}
