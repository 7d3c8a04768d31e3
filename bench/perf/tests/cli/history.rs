//! What a history keeps apart and what it joins, and that it loses nothing.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};
use throng_testing::{Folder, assert_has, each, messages, stdout};

use crate::Calls;

/// Names that tools have mixed up, cut short or run as code.
pub(crate) fn awkward_names() -> Vec<String> {
    let long = |end| format!("{}{end}", "x".repeat(64));
    ["</script>", "=1+1", "P<A>", "a b/c::d"]
        .map(String::from)
        .into_iter()
        .chain([long(1), long(2)])
        .collect()
}

#[easy_ext::ext]
impl Folder {
    /// Adds a run of one benchmark to the history `h`.
    fn add(&self, name: &str, value: f64, unit: &str, options: &str) -> &Self {
        self.write("run.json", json!([{"name": name, "value": value, "unit": unit}]).to_string());
        let piped = fs::File::open(self.path("run.json")).unwrap();
        stdout(
            0,
            self.command(&format!("import - --history h {options}")).stdin(piped).output().unwrap(),
        );
        self
    }

    fn with_suite(self, seconds: f64) -> Self {
        let report = json!({"run_seconds": seconds, "state_hash": "9f3a", "systems": [{"name": "drag", "seconds": 0.25}]});
        self.write("built", report.to_string());
        self.write(
            "throng-perf.toml",
            "build = 'true'\n[[workload]]\nname = 'flock'\ncommand = 'cat built'\n",
        );
        self
    }
}

#[test]
fn microseconds_then_nanoseconds_are_one_series() {
    let latest = Folder::new().add("a", 1.1, "us", "").add("a", 990.0, "ns", "").latest();
    assert_eq!(
        (latest.len(), &latest[0]["percent"], &latest[0]["regression"]),
        (1, &json!(-10.0), &json!(false))
    );
}

#[test]
fn falling_rate_is_a_regression() {
    let latest = Folder::new().add("a", 100.0, "ops/s", "").add("a", 40.0, "ops/s", "").latest();
    assert_eq!((&latest[0]["percent"], &latest[0]["regression"]), (&json!(-60.0), &json!(true)));
}

#[test]
fn zero_stays_unchanged_and_then_rises_with_no_ratio() {
    let folder = Folder::new();
    assert_eq!(
        folder.add("a", 0.0, "allocs", "").add("a", 0.0, "allocs", "").latest()[0]["kind"],
        "unchanged"
    );
    assert_eq!(folder.add("a", 3.0, "allocs", "").latest()[0]["percent"], Value::Null);
    assert_has(&folder.text(0, "changes --history h --latest"), &["+3 allocs (worse)"]);
}

#[test]
fn awkward_names_stay_distinct_and_as_typed() {
    let folder = Folder::new();
    let lines = awkward_names()
        .into_iter()
        .map(|name| format!("test {name} ... bench: 5 ns/iter (+/- 1)\n"));
    folder.write("log", lines.collect::<String>()).text(0, "import log --history h");
    assert_eq!(each(&folder.latest().into(), "series"), json!(awkward_names()));
    assert_eq!(each(&folder.json(0, "export --history h"), "name"), json!(awkward_names()));
}

#[test]
fn machines_never_share_a_series() {
    let folder = Folder::new();
    folder.add("a", 100.0, "ns", "--machine Intel").add("a", 200.0, "ns", "--machine AMD");
    let latest = folder.latest().into();
    assert_eq!(each(&latest, "series"), json!(["a (AMD)", "a (Intel)"]));
    assert_eq!(each(&latest, "kind"), json!(["added", "added"]));
    assert_eq!(
        folder.json(0, "export --history h --machine Intel"),
        json!([{"name": "a", "value": 100.0, "unit": "ns"}])
    );
}

#[test]
fn renamed_benchmark_is_one_series_only_with_an_alias() {
    let folder = Folder::new();
    let latest = folder.add("old", 100.0, "ns", "").add("new", 110.0, "ns", "").latest().into();
    assert_eq!(each(&latest, "kind"), json!(["added", "removed"]));
    let latest = folder.add("new", 121.0, "ns", "--alias old new").latest();
    assert_eq!(
        (latest.len(), &latest[0]["series"], &latest[0]["index"]),
        (1, &json!("new"), &json!(2))
    );
    let latest = folder.add("old", 121.0, "ns", "--alias new old").latest();
    assert_eq!(
        (latest.len(), &latest[0]["series"], &latest[0]["index"]),
        (1, &json!("old"), &json!(3))
    );
}

#[test]
fn jobs_that_record_at_once_are_all_kept() {
    let folder = Folder::new().with_suite(1.0);
    let start = |_| {
        folder
            .command("record --history h")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for job in (0..4).map(start).collect::<Vec<_>>() {
        stdout(0, job.wait_with_output().unwrap());
    }
    assert_eq!((folder.runs().len(), &folder.latest()[0]["index"]), (4, &json!(3)));
}

#[test]
fn unreadable_file_is_named_and_left_alone() {
    let folder = Folder::new().with_suite(1.0);
    let (cut, newer) = ("{\"format\": \"throng", r#"{"format": "throng-perf-run", "version": 2}"#);
    folder.write("h/cut.json", cut).write("h/newer.json", newer).text(0, "record --history h");
    for call in
        ["changes --history h", "export --history h", "dashboard --history h --out page.html"]
    {
        let output = folder.command(call).output().unwrap();
        assert_has(&messages(&output), &["h/cut.json: EOF", "h/newer.json: it has version 2"]);
        stdout(0, output);
    }
    assert_eq!([folder.read("h/cut.json"), folder.read("h/newer.json")], [cut, newer]);
    assert_eq!(folder.latest().len(), 1);
}

#[test]
fn ten_commits_of_three_percent_are_flagged_as_a_drift_of_thirty_four() {
    let folder = Folder::new();
    for commit in 0..=10 {
        folder.add("a", 100.0 * 1.03_f64.powi(commit), "ns", &format!("--commit c{commit}"));
    }
    let changes = folder.json(0, "changes --history h --threshold 10 --json");
    assert_eq!(each(&changes, "percent"), json!([34.3916]));
    let fields =
        ["series", "index", "commit", "regression", "kind"].map(|field| &changes[0][field]);
    assert_eq!(json!(fields), json!(["a", 1, "c1", true, "drift"]));
}

#[test]
#[ignore = "needs git"]
fn run_has_its_commit_machine_and_compiler_and_lies_in_the_commits_order() {
    let folder = Folder::new().with_suite(1.0);
    folder.sh(
        "git init -q && git add . && GIT_COMMITTER_DATE=2020-01-01T00:00Z git commit -qm first",
    );
    let folder = folder.with_suite(2.0);
    folder.sh("git commit -qam second");
    folder.text(0, "record --history h");
    let run: Value = serde_json::from_slice(&fs::read(&folder.runs()[0]).unwrap()).unwrap();
    assert_eq!(run["commit"], folder.sh("git rev-parse HEAD").trim());
    assert_has(run["compiler"].as_str().unwrap(), &["rustc 1."]);
    assert_has(run["machine"].as_str().unwrap(), &[" core", std::env::consts::OS]);
    assert_eq!(run["measurements"][0]["systems"], json!({"drag": 0.25}));

    folder.sh("git checkout -q HEAD^");
    folder.text(0, "record --history h");
    assert_eq!(folder.latest()[0]["percent"], 100.0);
}

#[test]
fn failing_workload_fails_the_record_and_the_others_are_kept() {
    let folder = Folder::new().with_suite(1.0);
    folder.write(
        "throng-perf.toml",
        folder.read("throng-perf.toml") + "[[workload]]\nname = 'bad'\ncommand = 'false'",
    );
    folder.text(2, "record --history h");
    assert_eq!(each(&folder.latest().into(), "series"), json!(["flock"]));
    folder.sh("rm built");
    folder.text(2, "record --history h");
    assert_eq!(each(&folder.latest().into(), "kind"), json!(["failed"]));
    folder
        .write("built", "")
        .assert_refused("record --history built", "cannot write to the history built");
    folder.assert_refused("changes --history nowhere", "cannot read the history nowhere");
}

#[test]
fn workload_that_hangs_in_a_later_run_is_recorded_as_failed() {
    let folder = Folder::new().with_suite(1.0);
    let command = "[ ! -e ran ] || sleep 1000; : >ran; cat built";
    folder.write("throng-perf.toml", folder.read("throng-perf.toml").replace("cat built", command));
    folder.assert_refused("record --history h --budget 8", "it hangs");
    assert_has(&fs::read_to_string(&folder.runs()[0]).unwrap(), &["\"failures\""]);
}

#[test]
fn outstanding_regression_names_its_system_and_can_fail_the_job() {
    let stepped = |levels: [f64; 3]| {
        crate::dashboard::history(30, |run| vec![("a".into(), levels[run / 10])])
    };
    let folder = stepped([1.0, 5.44, 5.44]);
    assert_has(&folder.text(0, "changes --history h"), &["+444% (worse)", "most of all in `drag`"]);
    assert_eq!(folder.json(1, "changes --history h --fail --json")[0]["system"], "drag");
    folder.text(1, "changes --history h --fail --within 20");
    folder.text(0, "changes --history h --fail --within 19");
    folder.text(0, "changes --history h --fail --latest");
    stepped([1.0, 5.44, 1.0]).text(0, "changes --history h --fail");
}

#[test]
fn files_of_version_one_still_open_and_export_in_every_format() {
    let folder = Folder::new();
    folder.write("h/1.json", include_str!("fixtures/version-1/least.json"));
    folder.write("h/2.json", include_str!("fixtures/version-1/recorded.json"));
    assert_eq!(folder.latest()[0]["percent"], 25.0);
    let metric = json!({"latency": {"value": 5e8, "lower_value": 2.5e8, "upper_value": 7.5e8}});
    let action = json!([{"name": "flock", "value": 5e8, "unit": "ns", "range": "± 250000000", "extra": "hash 9f3a"}]);
    for (format, expected) in [
        ("action", action),
        ("bencher", json!({"flock": metric})),
        ("bencher-v1", json!({"flock": [{"parameters": {}, "measures": metric}]})),
    ] {
        assert_eq!(folder.json(0, &format!("export --history h --format {format}")), expected);
    }
    folder.assert_refused(
        "export --history h --out h/1.json",
        "every .json file in the history is a run",
    );
}

#[test]
fn action_gets_one_direction_a_file() {
    let folder = Folder::new();
    folder.add("time", 1.0, "s", "--commit c").add("rate", 2.0, "ops/s", "--commit c");
    folder.assert_refused("export --history h", "export twice");
    assert_eq!(
        each(&folder.json(0, "export --history h --better higher"), "name"),
        json!(["rate"])
    );
    assert_eq!(
        folder.json(0, "export --history h --format bencher")["rate"],
        json!({"throughput": {"value": 2.0}})
    );
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure_with_a_message() {
    let folder = Folder::new();
    folder.add("fib", 1.0, "ns", "");
    for call in ["import run.json", "changes", "export"] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        for target in [Stdio::from(closed), fs::File::create("/dev/full").unwrap().into()] {
            let mut command = folder.command(&format!("{call} --history h"));
            let output = command.stdout(target).output().unwrap();
            assert_has(&messages(&output), &["cannot write to standard output"]);
            stdout(2, output);
        }
    }
    for command in ["export", "dashboard"] {
        let full = format!("{command} --history h --out /dev/full");
        folder.assert_refused(&full, "cannot write /dev/full: No space left");
        // Before the history is read, which would fail too.
        folder.assert_refused(&format!("{command} --history missing --out ."), "cannot write .");
    }
    folder.assert_refused("import run.json --history run.json", "cannot write to the history");
}
