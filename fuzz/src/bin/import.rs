//! Another tool's results are refused, or give runs that a history can hold and read back.
//!
//! An input that opens with `C` is a benchmark of criterion's: its three files, a line each.
#![no_main]

#[path = "../../../bench/perf/src"]
#[expect(dead_code, unused_imports, reason = "only the import is called")]
mod perf {
    pub(crate) mod history;
    pub(crate) mod import;
    pub(crate) mod output;
    pub(crate) mod statistics;
    pub(crate) mod text;
    pub(crate) mod web;
}

use std::fs;
use std::path::PathBuf;

use perf::{history, import, output, statistics, text, web};
use throng_fuzz::as_file;

/// Stands in for the command line.
mod arguments {
    #[derive(Default)]
    pub(crate) struct Import {
        pub(crate) path: std::path::PathBuf,
        pub(crate) history: std::path::PathBuf,
        pub(crate) better: Option<crate::history::Better>,
        pub(crate) name: Option<String>,
        pub(crate) alias: Vec<String>,
        pub(crate) commit: Option<String>,
        pub(crate) machine: Option<String>,
    }
}

/// Stands in for git, which would be started for each input.
mod git {
    pub(crate) struct Repository;

    pub(crate) struct Commit {
        pub(crate) id: String,
        pub(crate) subject: String,
    }

    impl Repository {
        pub(crate) fn around(_: &std::path::Path) -> anyhow::Result<Self> {
            Ok(Self)
        }

        pub(crate) fn web_address(&self) -> Option<String> {
            None
        }

        pub(crate) fn commit(&self, id: &str) -> anyhow::Result<Commit> {
            Ok(Commit { id: id.into(), subject: String::new() })
        }
    }
}

const SEEDS: [&str; 12] = [
    "walk\n   time:   [990.0 ns 1.20 µs 1.30 µs]\nb fastest │ slowest │ median │ mean\n╰─ walk 3 µs │ 9 µs │ 4 µs │ 5 µs",
    r#"{"results": [{"command": "walk", "mean": 1.2, "stddev": 0.1, "exit_codes": [0, null]}]}"#,
    r#"{"context": {}, "benchmarks": [{"name": "walk", "real_time": 1.2, "time_unit": "ms", "x": NaN}]}"#,
    r#"{"benchmarks": [{"fullname": "walk", "stats": {"median": 2, "q1": 1, "q3": 3}}]}"#,
    r#"[{"benchmark": "a", "params": {"n": "1"}, "primaryMetric": {"score": 1, "scoreUnit": "ops/s"}}]"#,
    r#"{"a": {"latency": {"value": 1}}, "b": [{"parameters": {"n": 1}, "measures": {"B": {"p99": 2}}}]}"#,
    "test a ... ok\ntest µ/sum of 3 ... bench:  18,794.12 ns/iter (+/- 4,321.00) = 64 MB/s\n\
     09:00 test talks ... hello\n\x1b[36mbench\x1b[0m: 2 KiB/ms (+/- 0)\n",
    r#"window.BENCHMARK_DATA = {"entries": {"Go": [{"commit": {"id": "a", "message": "b\nc"},
     "date": 1000, "tool": "go", "benches": [{"name": "fib", "value": 5, "unit": "ns/op\t 0 B/op",
     "range": "± 1.5%"}, {"name": "nan", "value": null}]}]}};"#,
    r#"[{"name": "flock", "value": 812.5, "unit": "ns/step", "range": "+/- 9"}]"#,
    r#"{"values": [100, 1e3], "better": "lower", "name": "n", "unit": "s", "commits": ["a", "b"]}"#,
    r#"C{"full_id": "a/b"}
     {"slope": null, "mean": {"point_estimate": 9, "confidence_interval": {"lower_bound": 8, "upper_bound": 10}}}"#,
    r#"C{"full_id": "a/b"}

     {"iters": [1, 2, 4], "times": [30, 60, 400]}"#,
];

fn as_criterion_folder(input: &[u8]) -> PathBuf {
    let mut lines = input.split(|&byte| byte == b'\n');
    let files = ["benchmark", "estimates", "sample"].map(|name| {
        let contents = lines.next().unwrap_or_default();
        let path = as_file(&format!("criterion/new/{name}.json"), contents);
        if contents.is_empty() {
            fs::remove_file(&path).unwrap();
        }
        path
    });
    files[0].ancestors().nth(2).unwrap().into()
}

libfuzzer_sys::fuzz_target!(init: throng_fuzz::seed("import", SEEDS), |input: &[u8]| {
    let path = match input {
        [b'C', files @ ..] => as_criterion_folder(files),
        _ => as_file("results", input),
    };
    let call = arguments::Import { path, machine: Some("any".into()), ..Default::default() };
    let Ok(imported) = import::understand(&call, &[]) else { return };
    let read_back = |it: &import::Imported| serde_json::from_str(&output::json(&it.run)).unwrap();
    let runs: Vec<history::Run> = imported.iter().map(read_back).collect();
    for series in history::Series::all(&runs) {
        assert!(series.values().iter().all(|value| value.is_finite()));
    }
});
