//! `import` of what other tools write. The samples have the shapes of those tools' own output.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use throng_testing::{Folder, assert_has, each, messages};

use crate::Calls;
use crate::import::{imported, latest_values};

const HYPERFINE: &str = r#"{"results": [
  {"command": "walk", "mean": 1.5, "stddev": 0.25, "median": 1.2, "times": [1.1, 1.2, 2.2], "exit_codes": [0, 0, 0]},
  {"command": "once", "mean": 2, "stddev": null}]}"#;

const GOOGLE: &str = r#"{"context": {"num_cpus": 2}, "benchmarks": [
  {"name": "walk/8", "run_name": "walk/8", "run_type": "iteration", "real_time": 1, "cpu_time": 9, "time_unit": "ms"},
  {"name": "walk/8", "run_name": "walk/8", "run_type": "iteration", "real_time": 3, "cpu_time": 9, "time_unit": "ms"},
  {"name": "walk/8_stddev", "run_name": "walk/8", "run_type": "aggregate", "aggregate_name": "stddev", "real_time": 77, "time_unit": "ms"},
  {"name": "walk/8_cv", "run_name": "walk/8", "run_type": "aggregate", "aggregate_name": "cv", "real_time": 0.9, "time_unit": "ms", "misses": NaN},
  {"name": "walk_BigO", "run_name": "walk", "run_type": "aggregate", "aggregate_name": "BigO", "real_coefficient": 4, "time_unit": "ms"},
  {"name": "sum_median", "run_name": "sum", "run_type": "aggregate", "aggregate_name": "median", "real_time": 5, "time_unit": "us"},
  {"name": "bad", "run_name": "bad", "error_occurred": true, "error_message": "no", "real_time": 0, "time_unit": "ns"}]}"#;

const PYTEST: &str = r#"{"machine_info": {}, "benchmarks": [{"name": "test_walk[10]", "fullname": "a.py::test_walk[10]",
  "stats": {"min": 0.1, "mean": 0.3, "median": 0.25, "q1": 0.2, "q3": 0.5, "ops": 3.3}}], "version": "5.3.1"}"#;

const JMH: &str = r#"[
  {"benchmark": "town.Walk.far", "mode": "thrpt", "threads": 1, "params": {"size": "10"},
   "primaryMetric": {"score": 2, "scoreError": "NaN", "scoreConfidence": ["NaN", "NaN"], "scoreUnit": "ops/ms"}},
  {"benchmark": "town.Walk.far", "mode": "avgt", "threads": 2, "primaryMetric": {"score": 3, "scoreError": 1, "scoreUnit": "us/op"}},
  {"benchmark": "town.Walk.far", "mode": "ss", "primaryMetric": {"score": 4, "scoreError": 1, "scoreUnit": "us/op"}}]"#;

const BENCHER: &str = r#"{"values": {"latency": {"value": 8}}, "town": {"file-size": {"value": 42}},
  "walk": [{"parameters": {"n": 2, "m": "a"}, "measures": {"latency": {"value": 5, "p99": 9}}}]}"#;

const DIVAN: &str = "Timer precision: 41 ns
d              fastest       │ slowest       │ median        │ mean          │ samples │ iters
├─ walk                      │               │               │               │         │
│  ├─ far                    │               │               │               │         │
│  │  ╰─ a b   387.7 ns      │ 5.073 µs      │ 640.5 ns      │ 2.034 µs      │ 3       │ 3
│  │           165 MB/s      │ 12.61 MB/s    │ 99.88 MB/s    │ 31.46 MB/s    │         │
│  │           max alloc:    │               │               │               │         │
│  │             9 B         │ 9 B           │ 9 B           │ 9 B           │         │
│  ├─ later    (ignored)     │               │               │               │         │
│  ╰─ near     990 ns        │ 3 µs          │ 2.5 µs        │ 2 µs          │ 3       │ 384
╰─ zero                      │               │               │               │         │
   ╰─ Vec<u8>  9.281 ns      │ 20.98 ns      │ 10 ns         │ 13.55 ns      │ 3       │ 384
";

const CRITERION: &str = "Benchmarking walk: Analyzing
\x1b[32mwalk\x1b[0m                    time:   [990.00 µs 1.5000 ms 2.0000 ms]
                        change: [−1.2000% +0.3000% +1.9000%] (p = 0.71 > 0.05)
Found 2 outliers among 100 measurements (2.00%)
2026-12-01T09:00:00.1234567Z a group/with a rather long name
2026-12-01T09:00:00.1234567Z                         time:   [3.0000 ns 4.0000 ns 5.0000 ns]
                        thrpt:  [190.73 MiB/s 238.42 MiB/s 317.89 MiB/s]
                 change:
                        time:   [−1.2000% +0.3000% +1.9000%] (p = 0.71 > 0.05)
";

#[test]
fn each_tools_results_are_read_in_their_units_also_as_windows_saves_them() {
    for (contents, expected) in [
        (HYPERFINE, json!({"walk": 1.5e9, "once": 2e9})),
        (GOOGLE, json!({"walk/8": 2e6, "sum": 5e3})),
        (PYTEST, json!({"a.py::test_walk[10]": 2.5e8})),
        (
            JMH,
            json!({"town.Walk.far/size=10": 2e3, "town.Walk.far/threads=2": 3e3, "town.Walk.far/mode=ss": 4e3}),
        ),
        (
            BENCHER,
            json!({"values": 8.0, "town": 42.0, "walk/m=a/n=2": 5.0, "walk/m=a/n=2 p99": 9.0}),
        ),
        (DIVAN, json!({"walk/far/a b": 640.5, "walk/near": 2500.0, "zero/Vec<u8>": 10.0})),
        (CRITERION, json!({"walk": 1.5e6, "a group/with a rather long name": 4.0})),
    ] {
        let windows = format!("\u{feff}{}", contents.replace('\n', "\r\n"));
        for bytes in
            [contents.into(), Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))]
        {
            assert_eq!(latest_values(&imported(bytes, "")), expected);
        }
    }
    let exported = imported(CRITERION, "").json(0, "export --history h --format bencher");
    assert_eq!(
        exported["walk"]["latency"],
        json!({"value": 1.5e6, "lower_value": 9.9e5, "upper_value": 2e6})
    );
}

#[test]
fn all_that_export_writes_is_read_back() {
    let results = r#"[{"name": "a", "value": 5, "unit": "ms", "range": "± 1"}, {"name": "b", "value": 7, "unit": "kB"},
        {"name": "c", "value": 3, "unit": "cycles"}, {"name": "d", "value": 2}]"#;
    let folder = imported(results, "--better lower");
    for format in ["action", "bencher", "bencher-v1"] {
        let export = format!("export --history h --format {format}");
        let text = folder.text(0, &export);
        assert_eq!(imported(&text, "--better lower").text(0, &export), text);
    }
}

#[test]
fn file_of_no_known_format_is_refused_with_the_list_of_those_that_are_read() {
    for contents in ["a,b\n1,2", r#"{"runs": [1]}"#, r#"[{"test": 1}]"#] {
        let folder = Folder::new().with("input", contents);
        let said = messages(&folder.command("import input --history h").output().unwrap());
        assert_has(
            &said,
            &[
                "input: ",
                "known format",
                "hyperfine",
                "Google Benchmark",
                "pytest-benchmark",
                "JMH",
                "divan",
                "Bencher",
            ],
        );
        assert!(!folder.path("h").exists());
    }
}

#[test]
fn better_serves_only_units_that_do_not_tell() {
    let log = |rate| {
        format!("test hash ... bench: 2,000 cycles/iter\ntest upload ... bench: {rate} MB/s")
    };
    let folder = imported(log(900), "--better lower");
    folder.write("input", log(450)).text(0, "import input --history h --better lower");
    assert_eq!(each(&folder.latest().into(), "regression"), json!([false, true]));
    let rates = imported(r#"{"values": [900, 450], "unit": "MB/s"}"#, "--better lower");
    assert_eq!(rates.latest()[0]["regression"], true);
}

#[test]
fn numbers_in_strings_plain_ranges_and_gaps_are_read() {
    let history = r#"window.BENCHMARK_DATA = {"entries": {"s": [{"commit": {"id": "a"}, "date": 1,
        "tool": "customBiggerIsBetter", "benches": [{"name": "bw", "value": "10646.84", "unit": "points"}]}]}}"#;
    assert_eq!(latest_values(&imported(history, "")), json!({"s/bw": 10646.84}));
    let refused = Folder::new().with("input", &history.replace("10646.84", "10646,84"));
    refused.assert_refused("import input --history h", "the value of `bw` is \"10646,84\"");

    let item = |range: Value| json!({"name": range.to_string(), "unit": "ns", "value": 90, "range": range});
    let ranges =
        imported(json!([item(json!(3)), item(json!("3")), item(json!("± 3"))]).to_string(), "");
    assert_eq!(each(&ranges.json(0, "export --history h"), "range"), json!(["± 3", "± 3", "± 3"]));

    let folder = Folder::new()
        .with("input", r#"{"unit": "ms", "values": [10, 10, null, 10, 10, 10, 20, 20, 20]}"#);
    let said = messages(&folder.command("import input --history h").output().unwrap());
    assert_has(&said, &["index 2", "left out"]);
    assert_eq!(
        (folder.runs().len(), &folder.json(0, "changes --history h --json")[0]["percent"]),
        (8, &json!(100.0))
    );
}

#[test]
fn old_result_in_criterions_folder_is_not_filed_under_the_new_commit() {
    let write = |folder: &Folder, name: &str, time: f64, age: u64| {
        let files = [
            ("benchmark", json!({"full_id": name})),
            ("estimates", json!({"mean": {"point_estimate": time}})),
        ];
        for (file, contents) in files {
            let path = format!("criterion/{name}/new/{file}.json");
            let file =
                std::fs::File::open(folder.write(&path, contents.to_string()).path(&path)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
    };
    let folder = Folder::new();
    [("long gone", 86_400), ("deleted", 60), ("kept", 50)]
        .iter()
        .for_each(|&(name, age)| write(&folder, name, 1.0, age));
    folder.text(0, "import criterion --history h --commit a");
    write(&folder, "kept", 1.0, 0);
    let said =
        messages(&folder.command("import criterion --history h --commit b").output().unwrap());
    assert_has(&said, &["left out: `deleted`, `long gone`"]);
    assert_eq!(each(&folder.latest().into(), "kind"), json!(["removed", "unchanged"]));
    assert_has(&folder.text(0, "import criterion --history h --commit c"), &["Imported 0 runs"]);
}
