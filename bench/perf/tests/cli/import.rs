//! `import`: each format, as it is really saved, and real files of other projects.

use serde_json::{Value, json};
use throng_testing::{Folder, assert_has, each, messages, real_data};

use crate::Calls;

const LOG: &str = "running 5 tests
test ordinary ... ok
test µ/sum of 3 ... bench:      18,794.12 ns/iter (+/- 4,321.00)
2026-12-01T09:00:00Z test copy ... \x1b[36mbench\x1b[0m:       1,000 ns/iter (+/- 5) = 64 MB/s
test talks ... hello
bench:           2 us/iter (+/- 0)
test copy ... bench: 7 ns/iter (+/- 0)
test result: ok. 1 passed; 4 measured
";

pub(crate) fn imported(contents: impl AsRef<[u8]>, options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("input", contents).text(0, &format!("import input --history h {options}"));
    folder
}

pub(crate) fn latest_values(folder: &Folder) -> Value {
    let named = |it: Value| (it["series"].as_str().unwrap().to_owned(), it["after"].clone());
    folder.latest().into_iter().map(named).collect()
}

fn data_js(runs: &[(i64, f64)]) -> String {
    let entry = |tool: &str, unit: &str, &(date, value): &(i64, f64)| {
        let benches =
            json!([{"name": "fib", "value": value, "unit": unit}, {"name": "nan", "value": null}]);
        json!({"commit": {"id": "same", "message": "subject\n\nbody"}, "date": date, "tool": tool, "benches": benches})
    };
    let suite = |tool, unit| runs.iter().map(|run| entry(tool, unit, run)).collect::<Vec<_>>();
    let entries = json!({"Go": suite("go", "ns/op\t  0 B/op"), "Score": suite("customBiggerIsBetter", "points")});
    format!("window.BENCHMARK_DATA = {};\n", json!({"entries": entries}))
}

#[test]
fn libtest_lines_are_read_among_others_however_the_file_was_saved() {
    let utf16 = [0xfeff].into_iter().chain(LOG.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = LOG.chars().map(|letter| letter as u8).collect();
    let windows = format!("\u{feff}{}", LOG.replace('\n', "\r\n")).into_bytes();
    for bytes in [LOG.into(), windows, utf16, latin1] {
        let expected =
            json!({"copy": 1000.0, "copy #2": 7.0, "talks": 2000.0, "µ/sum of 3": 18_794.12});
        assert_eq!(latest_values(&imported(bytes, "")), expected);
    }
}

#[test]
fn data_js_keeps_its_order_suites_and_directions() {
    let latest = imported(data_js(&[(2000, 100.0), (1000, 50.0)]), "").latest().into();
    assert_eq!(each(&latest, "series"), json!(["Go/fib", "Score/fib"]));
    assert_eq!(each(&latest, "percent"), json!([-50.0, -50.0]));
    assert_eq!(each(&latest, "regression"), json!([false, true]));
}

#[test]
fn importing_again_adds_only_what_is_new() {
    let folder = imported(data_js(&[(1, 5.0), (1, 5.0)]), "");
    folder.write("grown", data_js(&[(1, 5.0), (1, 5.0), (2, 5.0)]));
    assert_has(&folder.text(0, "import grown --history h"), &["Imported 2 runs", "already had 4"]);
    for contents in [LOG, r#"{"values": [1, 1], "better": "lower"}"#] {
        assert_has(
            &imported(contents, "").text(0, "import input --history h"),
            &["Imported 0 runs"],
        );
    }
}

#[test]
fn values_need_a_stated_direction() {
    let values = json!([9, 9, 9, 9, 6, 6, 6]);
    let folder = Folder::new();
    folder.write("speed.json", json!({"values": values}).to_string());
    folder.assert_refused("import speed.json --history h", "--better lower or --better higher");
    folder.text(0, "import speed.json --history h --better higher");
    folder.write(
        "b",
        json!({"values": values, "direction": "smaller is better", "name": "time"}).to_string(),
    );
    folder.text(0, "import b --history h");
    let changes = folder.json(0, "changes --history h --json");
    assert_eq!(each(&changes, "series"), json!(["speed", "time"]));
    assert_eq!(
        (each(&changes, "index"), each(&changes, "regression")),
        (json!([4, 4]), json!([true, false]))
    );
}

#[test]
fn criterion_is_read_from_new_and_named_by_its_full_id() {
    let folder = Folder::new();
    let estimate = |time: f64| json!({"point_estimate": time});
    for (name, part, file, contents) in [
        ("P<A>", "a_/new", "estimates", json!({"mean": estimate(9.0), "slope": estimate(10.0)})),
        ("P<A>", "a_/base", "estimates", json!({"mean": estimate(99.0)})),
        ("P<A>", "a_/change", "estimates", json!({"mean": estimate(0.02)})),
        ("flat", "new/new", "estimates", json!({"mean": estimate(20.0), "slope": null})),
        ("raw", "c/1/new", "sample", json!({"iters": [1, 2, 4], "times": [30, 60, 400]})),
    ] {
        folder.write(
            &format!("criterion/{part}/benchmark.json"),
            json!({"full_id": name}).to_string(),
        );
        folder.write(&format!("criterion/{part}/{file}.json"), contents.to_string());
    }
    folder.text(0, "import criterion --history h");
    assert_eq!(latest_values(&folder), json!({"P<A>": 10.0, "flat": 20.0, "raw": 30.0}));
}

#[test]
fn bad_input_is_refused_with_its_place_and_adds_nothing() {
    let folder = Folder::new();
    for (contents, words) in [
        ("", "input: found no result in a known format"),
        (
            "test a ... bench: 1 ns/iter\ntest b ... bench: 1,5 ns/iter",
            "input: line 2: expected a number",
        ),
        ("test a ... bench: 1 234 ns/iter", "line 1"),
        ("test a ... bench: 1 points", "--better"),
        ("window.BENCHMARK_DATA = {\"entries\": {\n\"a\": [", "line 2"),
        (r#"{"values": [1, "2"]}"#, "column 18"),
        (r#"{"values": [], "better": "lower"}"#, "holds no result"),
        (r#"{"values": [1e300], "better": "lower"}"#, "beyond 1e100"),
        (r#"{"values": [1], "better": "left"}"#, "\"left\""),
        (r#"{"values": [1], "better": "lower", "name": ""}"#, "name is empty"),
        (r#"{"value": 1}"#, "no known format"),
    ] {
        folder.write("input", contents).assert_refused("import input --history h", words);
    }
    folder.assert_refused("import . --history h", "no new/benchmark.json");
    folder.assert_refused("import missing --history h", "cannot read missing");
    assert!(!folder.path("h").exists());
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::new();
    folder.write("long", json!({"values": vec![1; 100_001], "better": "lower"}).to_string());
    folder.assert_refused("import long --history h", "adds at most 100000");
    std::fs::File::create(folder.path("large")).unwrap().set_len(1 << 29).unwrap();
    folder.assert_refused("import large --history h", "larger than 256 MiB");
}

#[test]
fn unit_that_does_not_convert_to_the_earlier_one_is_pointed_out_once() {
    let folder = imported("test fib ... bench: 900 ns/iter", "");
    let notes = |result: &str| {
        folder.write("input", format!("test fib ... bench: {result}"));
        messages(&folder.command("import input --history h").output().unwrap())
    };
    assert_eq!(notes("1 us/iter"), "");
    assert_has(&notes("1 us/itr"), &["`fib` is in `us/itr`", "starts a new series"]);
    assert_eq!(notes("2 us/itr"), "");
}

fn import_real(folder: &Folder, name: &str, options: &str) -> String {
    let file = real_data("perf").join(name);
    folder.text(0, &format!("import '{}' --history h {options}", file.display()))
}

#[test]
#[ignore = "needs the folder of real data in THRONG_TEST_DATA"]
fn all_runs_of_the_actions_examples_import() {
    let folder = Folder::new();
    import_real(&folder, "action-examples.data.js", "");
    assert_eq!(folder.runs().len(), 739);
    let values: u64 = folder.latest().iter().map(|it| it["index"].as_u64().unwrap() + 1).sum();
    assert_eq!((folder.latest().len(), values), (12, 2 * 739));
    let series = each(&folder.json(0, "changes --history h --json"), "series").to_string();
    assert!(["bench_fib_10", "bench_fib_20"].iter().all(|name| series.matches(name).count() <= 2));
}

#[test]
#[ignore = "needs the folder of real data in THRONG_TEST_DATA"]
fn all_benchmarks_of_a_criterion_folder_import() {
    let folder = Folder::new();
    folder.sh(&format!("tar xzf '{}'", real_data("perf/criterion_swap_queue.tar.gz").display()));
    folder.text(0, "import target/criterion --history h");
    assert_eq!(folder.latest().len(), 20);
    assert_eq!(
        latest_values(&folder)["Batching/crossbeam/1024"].as_f64().unwrap().round(),
        705_601.0
    );
}

#[test]
#[ignore = "needs the folder of real data in THRONG_TEST_DATA"]
fn tigerbeetle_has_steps_at_15_and_71_and_none_at_its_outlier() {
    let folder = Folder::new();
    import_real(&folder, "otava_tigerbeetle.json", "--better higher");
    let changes = folder.json(0, "changes --history h --json");
    let at = |index| changes.as_array().unwrap().iter().find(|change| change["index"] == index);
    assert_eq!([15, 71].map(|index| at(index).unwrap()["kind"].clone()), ["step", "step"]);
    assert!((0..15).all(|index| at(index).is_none()), "{changes}");
}
