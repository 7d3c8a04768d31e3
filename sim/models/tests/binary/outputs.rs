//! What a run prints and writes, and what it says when it cannot.

use std::collections::BTreeMap;

use serde_json::Value;
use throng_testing::{Folder, assert_failed, messages};

use crate::calls::Calls;

const RUN: &str = "run epidemic --entities 2000 --steps 5";

#[test]
fn json_is_one_object_with_the_documented_fields_and_no_messages() {
    let call = format!("{RUN} --seed 18446744073709551615 --threads 3 --simd baseline --json");
    let output = Folder::new().command(&call).output().unwrap();
    assert_eq!(messages(&output), "");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let fields = "model entities steps seed threads simd state_hash setup_seconds run_seconds metrics provenance";
    assert!(report.as_object().unwrap().keys().eq(fields.split(' ')), "{report}");
    assert_eq!([&report["model"], &report["simd"]], ["epidemic", "baseline"]);
    assert_eq!([&report["entities"], &report["steps"], &report["threads"]], [2000, 5, 3]);
    assert_eq!(report["seed"], u64::MAX);
    assert_eq!(report["state_hash"].as_str().unwrap().len(), 16);
}

#[test]
fn counts_may_be_typed_in_any_usual_way() {
    for count in ["2000", "2_000", "2e3", "2k", "0.002M"] {
        let report = Folder::new().json(&format!("run epidemic --steps 0 --entities {count}"));
        assert_eq!(report["entities"], 2000, "{count}");
    }
}

#[test]
fn summary_has_the_metrics_their_plot_the_speed_and_the_hash() {
    let folder = Folder::new();
    let (summary, report) = (folder.text(RUN), folder.json(RUN));
    let hash = report["state_hash"].as_str().unwrap();
    for part in ["2,000 entities, 5 steps", "infectious", "█", "entity-steps per second", hash] {
        assert!(summary.contains(part), "{part} in {summary}");
    }
    assert!(!summary.contains('\x1b'));
    assert!(folder.text("run epidemic --entities 2000 --steps 0").contains("1,990"));
}

#[test]
fn models_are_listed_with_parameters_defaults_and_ranges() {
    let listing = Folder::new().text("models");
    for part in ["epidemic", "particles", "transmit=0.125", "a number from 0 to 1", "1,000,000"] {
        assert!(listing.contains(part), "{part} in {listing}");
    }
}

#[test]
fn metrics_file_replaces_an_old_one_with_a_row_for_every_step() {
    let folder = Folder::new().with("m.csv", &"old\n".repeat(1000));
    let report = folder.json("run particles --entities 100 --steps 3 --metrics m.csv");
    assert_eq!(folder.numbers("m.csv", "step"), [0.0, 1.0, 2.0, 3.0]);
    let last = folder.numbers("m.csv", "height")[3];
    assert!((last - report["metrics"]["height"].as_f64().unwrap()).abs() < 1e-12);
}

#[test]
fn profile_has_a_line_for_each_system_fused_or_not() {
    let folder = Folder::new();
    let rows = |options: &str| -> BTreeMap<String, u64> {
        let call = format!("run particles --entities 3000 --steps 1 --profile {options}");
        let line = |system: &Value| {
            assert!(system["seconds"].as_f64().unwrap() >= 0.0);
            (system["name"].as_str().unwrap().into(), system["rows"].as_u64().unwrap())
        };
        folder.json(&call)["systems"].as_array().unwrap().iter().map(line).collect()
    };
    let fused = rows("");
    assert_eq!((fused["gravity"], fused["bounce"]), (3000, 3000));
    assert_eq!(fused, rows("--no-fuse"));
    let summary = folder.text(&format!("{RUN} --profile"));
    assert!(summary.contains("per row") && summary.contains("plan"), "{summary}");
}

#[test]
fn profile_accounts_for_all_of_the_wall_time_and_bounds_the_speed_up() {
    let folder = Folder::new();
    let number = |value: &Value| value.as_f64().unwrap();
    for (model, busy) in [("particles", "commands"), ("epidemic", "routing"), ("lj", "sorting")] {
        for threads in [1, 3] {
            let call = format!("run {model} --entities 4000 --steps 20 --threads {threads}");
            let report = folder.json(&format!("{call} --profile"));
            let phases = report["phases"].as_array().unwrap();
            let sum = |field: &str| phases.iter().map(|it| number(&it[field])).sum::<f64>();
            assert!((sum("seconds") - number(&report["run_seconds"])).abs() < 1e-9, "{report}");
            for name in ["systems", busy] {
                let phase = phases.iter().find(|it| it["name"] == name).unwrap();
                assert!(number(&phase["work_seconds"]) > 0.0, "{name}: {report}");
            }
            let share = number(&report["serial_share"]);
            assert!((share - sum("critical_seconds") / sum("work_seconds")).abs() < 1e-9);
            assert!(0.0 < share && share < 1.0, "{report}");
            for cores in [4, 16, 64] {
                let gain = number(&report["estimated_speed_up"]["cores"][cores.to_string()]);
                assert!(1.0 < gain && gain < f64::from(cores).min(1.0 / share) + 1e-6, "{report}");
            }
        }
    }
    let idle = folder.json("run particles --entities 10 --steps 0 --profile");
    assert_eq!(idle.get("serial_share"), Some(&Value::Null));
    let summary = folder.text(&format!("{RUN} --profile"));
    assert!(summary.contains("serial share") && summary.contains("leaves out memory bandwidth"));
}

#[test]
fn trace_has_named_threads_whose_spans_nest() {
    let folder = Folder::new();
    folder.json("run particles --entities 50k --steps 3 --threads 3 --trace t.json");
    let trace: Value = serde_json::from_str(&folder.read("t.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let spans: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
    let bounds = |span: &Value| {
        let nanoseconds = |field: &str| (span[field].as_f64().unwrap() * 1e3).round() as u64;
        (nanoseconds("ts"), nanoseconds("ts") + nanoseconds("dur"))
    };
    assert!(spans.iter().any(|span| span["name"].as_str().unwrap().contains("gravity")));
    assert!(spans.iter().any(|span| span["args"]["step"] == 2));
    for span in &spans {
        assert!(events.iter().any(|e| e["name"] == "thread_name" && e["tid"] == span["tid"]));
        for other in spans.iter().filter(|other| other["tid"] == span["tid"]) {
            let ((start, end), (other_start, other_end)) = (bounds(span), bounds(other));
            assert!(
                !(start < other_start && other_start < end && end < other_end),
                "{span} {other}"
            );
        }
    }
}

#[test]
fn closed_standard_output_is_a_failure_with_a_message() {
    let folder = Folder::new().with("s.yaml", "Entities: []");
    let sweep = "sweep epidemic --entities 9 --vary transmit=0,1 --out s.csv";
    for call in [RUN, sweep, "scene check s.yaml", "models", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(call).stdout(writer).output().unwrap();
        assert_failed(&output, 1, "cannot write to standard output: the pipe was closed");
    }
}

#[test]
fn closed_standard_error_changes_no_exit_status() {
    let folder = Folder::new();
    for (call, status) in [("run epidemic --entities 3", 0), ("run nothing", 2), ("--nothing", 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            folder.command(call).stderr(writer).output().unwrap().status.code(),
            Some(status)
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_a_failure_that_names_the_file() {
    let folder = Folder::new().with("s.yaml", "Entities: []");
    let options = ["--metrics", "--trace", "--plot", "--checkpoint", "--save-scene"];
    let others = ["sweep epidemic --entities 9 --vary transmit=0,1 --out", "scene convert s.yaml"];
    for call in options.map(|it| format!("{RUN} {it}")).into_iter().chain(others.map(From::from)) {
        let output = folder.command(&format!("{call} /dev/full")).output().unwrap();
        assert_failed(&output, 1, "cannot write /dev/full: no space left on device");
    }
    let full = std::fs::File::create("/dev/full").unwrap();
    assert_failed(&folder.command(RUN).stdout(full).output().unwrap(), 1, "no space left");
}

#[test]
#[cfg(unix)]
fn endless_run_stops_when_the_reader_of_its_metrics_leaves() {
    use std::io::Read;
    use std::process::Stdio;

    let folder = Folder::new();
    let mut command = folder.command("run epidemic --entities 20 --set recover=0 --steps 1e15");
    command.args(["--metrics", "/dev/stdout"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_failed(&child.wait_with_output().unwrap(), 1, "the pipe was closed");
}

#[test]
fn no_built_in_model_earns_a_note_about_its_own_systems() {
    let folder = Folder::new();
    for model in folder.models() {
        let run = format!("run {model} --entities 300 --json --checkpoint {model}");
        assert_eq!(folder.notes(&format!("{run} --steps 4")), "");
        assert_eq!(folder.notes(&format!("{run} --steps 8 --resume {model}")), "");
    }
}
