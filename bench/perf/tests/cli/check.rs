//! `check`: two revisions of a project whose "build" copies a file of made-up results.

use serde_json::json;
use throng_testing::{Folder, assert_has, each};

use crate::Calls;

const CHECK: &str = "check --against HEAD --budget 600";

/// Each workload prints the built file of its name.
fn suite(settings: &str, workloads: &[&str]) -> String {
    let workload = |name| format!("[[workload]]\nname = '{name}'\ncommand = 'cat target/{name}'\n");
    let workloads: String = workloads.iter().map(workload).collect();
    format!(
        "build = 'mkdir -p $CARGO_TARGET_DIR && cp src/* $CARGO_TARGET_DIR'\n{settings}\n{workloads}"
    )
}

fn result(seconds: f64, hash: &str) -> String {
    json!({"run_seconds": seconds, "state_hash": hash}).to_string()
}

fn project(workloads: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("throng-perf.toml", suite("", workloads));
    workloads.iter().for_each(|name| _ = folder.write(&format!("src/{name}"), result(1.0, "a")));
    folder.sh("git init -q && git add . && git commit -qm base");
    folder
}

#[test]
#[ignore = "needs git"]
fn uncommitted_regression_fails_and_the_repository_is_untouched() {
    let folder = project(&["a", "b"]);
    folder.write("src/b", result(1.2, "a"));
    let snapshot = || folder.sh("find . -type f -exec cksum {} + | sort; find . | sort");
    let before = snapshot();
    let checked = folder.json(1, &format!("{CHECK} --json"));
    assert_eq!(snapshot(), before);
    assert_eq!(each(&checked["workloads"], "verdict"), json!(["unchanged", "regression"]));
    assert_eq!(each(&checked["workloads"], "confidence"), json!([0.995, 0.995]));
}

#[test]
#[ignore = "needs git"]
fn new_removed_and_renamed_workloads_are_reported_and_pass() {
    let folder = project(&["gone", "old"]);
    folder.sh("mv src/old src/renamed; mv src/gone src/fresh");
    folder.write("throng-perf.toml", suite("", &["fresh", "renamed"]) + "aliases = ['old']");
    folder.text(0, &format!("{CHECK} --markdown report.md"));
    let parts = [
        "### No regression against `HEAD`",
        "| `fresh` | new |",
        "| `renamed` | unchanged |",
        "| `gone` | removed |",
    ];
    assert_has(&folder.read("report.md"), &parts);
}

#[test]
#[ignore = "needs git"]
fn different_work_fails_only_if_the_suite_says_so() {
    let folder = project(&["a"]);
    folder.write("src/a", result(2.0, "b"));
    let report = folder.text(0, CHECK);
    assert_has(report.lines().next().unwrap(), &["Different work against", "slower, by +100%"]);
    folder.write("throng-perf.toml", suite("different_work = 'fail'", &["a"]));
    folder.text(3, CHECK);
}

#[test]
#[ignore = "needs git"]
fn workloads_threshold_outranks_the_suites_and_the_calls_outranks_both() {
    let folder = project(&["a"]);
    folder.write("throng-perf.toml", suite("threshold = 1", &["a"]) + "threshold = 30");
    folder.sh("git commit -qam thresholds");
    folder.write("src/a", result(1.2, "a")).text(0, CHECK);
    folder.text(1, &format!("{CHECK} --threshold 10"));
}

#[test]
#[ignore = "needs git"]
fn change_cannot_make_its_own_check_laxer() {
    let folder = project(&["a"]);
    folder
        .write("src/a", result(1.2, "a"))
        .write("throng-perf.toml", suite("threshold = 5000", &["a"]));
    assert_has(&folder.text(1, CHECK), &["raises `threshold` from 2 to 5000"]);

    let set_up = |seconds| json!({"run_seconds": 1, "setup_seconds": seconds}).to_string();
    folder
        .write("src/a", set_up(0.1))
        .write("throng-perf.toml", suite("limits = { setup_time = 20 }", &["a"]));
    folder.sh("git commit -qam limits");
    folder.write("src/a", set_up(0.2)).write("throng-perf.toml", suite("", &["a"]));
    let parts = [
        "Regression against",
        "went from 100 ms to 200 ms",
        "over a limit",
        "drops the limit on `setup_time`",
    ];
    assert_has(&folder.text(1, CHECK), &parts);
}

#[test]
#[ignore = "needs git"]
fn misspelt_limit_fails_the_check_until_it_is_mended() {
    let folder = project(&["a"]);
    folder
        .write("throng-perf.toml", suite("limits = { peak_memroy = 900 }", &["a"]))
        .sh("git commit -qam slip");
    assert_has(&folder.text(2, CHECK), &["there is a limit on `peak_memroy`"]);
    folder.write("throng-perf.toml", suite("limits = { peak_memory = 900 }", &["a"]));
    assert_has(&folder.text(0, CHECK), &["The limit on `peak_memroy` does not apply"]);
}

#[test]
#[ignore = "needs git"]
fn failed_build_is_reported_with_its_side_and_a_broken_base_fails_no_change() {
    let (folder, check) = (project(&["a"]), format!("{CHECK} --markdown report.md"));
    folder.sh("rm -r src");
    folder.text(2, &check);
    assert_has(&folder.read("report.md"), &["### The working tree does not build", "src/*"]);
    folder.sh("git commit -qam broken");
    folder.write("src/a", result(1.0, "a")).text(0, &check);
    assert_has(
        &folder.read("report.md"),
        &["### The base does not build", "| `a` | base-failed |"],
    );

    folder.write("src/a", "oops").sh("git add src && git commit -qm 'builds, but does not run'");
    folder.text(2, CHECK);
    assert_has(
        &folder.write("src/a", result(1.0, "a")).text(0, CHECK),
        &["The base fails", "| oops"],
    );
}

#[test]
#[ignore = "needs git"]
fn each_sides_build_can_ask_git_about_its_own_revision() {
    let folder = project(&["a"]);
    let describing = "build = 'git describe --dirty --abbrev=0 >name'\n[[workload]]\nname = 'a'\n\
                      command = 'echo {\\\"run_seconds\\\": 1, \\\"state_hash\\\": \\\"$(cat name)\\\"}'";
    folder
        .write("throng-perf.toml", describing)
        .sh("git commit -qam describe && git tag -am one v1");
    folder.write("src/a", "").sh("git commit -qam two && git tag -am two v2 && echo more >src/a");
    let work = &folder.json(0, "check --against v1 --budget 600 --json")["workloads"][0]["work"];
    assert_eq!([&work["base_hash"], &work["head_hash"]], ["v1", "v2-dirty"]);
}

#[test]
#[ignore = "needs git"]
fn three_dots_mean_the_merge_base_and_a_workload_can_be_picked() {
    let folder = project(&["a", "b"]);
    let fork = folder.sh("git rev-parse HEAD; git checkout -qb ahead");
    folder.write("src/a", result(0.5, "a")).sh("git commit -qam faster; git checkout -q -");
    let checked = folder.json(0, "check --against ahead...HEAD --workload a --budget 600 --json");
    assert_eq!(
        (&checked["base_commit"], each(&checked["workloads"], "name")),
        (&json!(fork.trim()), json!(["a"]))
    );
    folder.assert_refused("check --against ahead..HEAD", "is a range");
    folder.assert_refused(&format!("{CHECK} --workload c"), "no workload `c`, only `a`, `b`");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[ignore = "needs git"]
fn cargo_build_is_timed_in_several_layouts_on_each_side() {
    let folder = Folder::new();
    let workload = format!(
        "cksum <target/debug/town >>'{}'; target/debug/town",
        folder.path("seen").display()
    );
    let suite = format!(
        "build = 'cargo build -q --offline'\nlayouts = 3\n[[workload]]\nname = 'a'\ncommand = {workload:?}"
    );
    let program = |seconds| {
        format!(r##"fn main() {{ println!("{{}}", r#"{{"run_seconds": {seconds}}}"#) }}"##)
    };
    folder
        .write("throng-perf.toml", suite)
        .write("Cargo.toml", "[package]\nname = 'town'\nedition = '2024'");
    folder.write("src/main.rs", program(1)).sh("git init -q && git add . && git commit -qm base");
    let checked = folder.write("src/main.rs", program(2)).json(1, &format!("{CHECK} --json"));
    assert_eq!(checked["workloads"][0]["layouts"], 3);
    assert_eq!(folder.sh("sort -u seen").lines().count(), 6);
}

#[test]
#[ignore = "needs git"]
fn broken_workload_fails_the_check_and_hides_no_other() {
    let folder = project(&["a", "b"]);
    folder.write("src/a", "oops");
    assert_has(&folder.text(2, CHECK), &["Incomplete check", "failed", "| oops", "unchanged"]);
    folder.assert_refused("check --against nowhere", "git knows no commit `nowhere`");
}

#[test]
#[ignore = "needs git"]
fn base_without_a_suite_runs_what_it_can_of_the_heads() {
    let folder = project(&["a"]);
    folder.sh("git rm -q throng-perf.toml && git commit -qm 'no suite'");
    folder.write("throng-perf.toml", suite("", &["a", "b"])).write("src/b", result(1.0, "a"));
    let checked = folder.json(0, &format!("{CHECK} --json"));
    assert_eq!(each(&checked["workloads"], "verdict"), json!(["unchanged", "new"]));
}

#[test]
#[ignore = "needs git"]
fn suite_may_lie_in_a_subfolder_with_a_submodule_and_share_a_cache() {
    let (folder, library) = (Folder::new(), Folder::new());
    library.write("a", result(1.0, "a")).sh("git init -q && git add . && git commit -qm library");
    folder.write("app/throng-perf.toml", suite("", &["a"]));
    folder.sh(&format!(
        "git init -q && git -c protocol.file.allow=always submodule -q add '{}' app/src && git add . && git commit -qm base",
        library.path("").display()
    ));
    let check = format!("{CHECK} --suite app/throng-perf.toml --cache cache");
    folder.text(0, &check);
    folder.write("app/src/a", result(2.0, "a")).text(1, &check);
    assert_eq!(folder.read("cache/base/a"), result(1.0, "a"));
}

#[test]
fn mistake_in_the_suite_is_named() {
    let folder = Folder::new();
    folder.assert_refused(CHECK, "`throng-perf init` writes one");
    for (text, words) in [
        (suite("", &[]), "has no [[workload]]"),
        (suite("", &["a", "a"]), "the name `a` is given twice"),
        (suite("treshold = 2", &["a"]), "line 2"),
        (suite("budget = -1", &["a"]), "seconds above 0"),
    ] {
        folder.write("throng-perf.toml", text).assert_refused(CHECK, words);
    }
}
