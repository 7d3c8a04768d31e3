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
    assert_has(&folder.text(0, CHECK), &["different-work"]);
    folder.write("throng-perf.toml", suite("different_work = 'fail'", &["a"]));
    folder.text(3, CHECK);
}

#[test]
#[ignore = "needs git"]
fn workloads_threshold_outranks_the_suites_and_the_calls_outranks_both() {
    let folder = project(&["a"]);
    folder.write("src/a", result(1.2, "a"));
    folder.write("throng-perf.toml", suite("threshold = 1", &["a"]) + "threshold = 30");
    folder.text(0, CHECK);
    folder.text(1, &format!("{CHECK} --threshold 10"));
}

#[test]
#[ignore = "needs git"]
fn broken_workload_fails_the_check_and_hides_no_other() {
    let folder = project(&["a", "b"]);
    folder.write("src/a", "oops");
    assert_has(&folder.text(2, CHECK), &["Incomplete check", "failed", "| oops", "unchanged"]);
    folder.assert_refused("check --against nowhere", "git knows no commit `nowhere`");
    folder.sh("rm -r src");
    folder.assert_refused(CHECK, "the build `mkdir");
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
