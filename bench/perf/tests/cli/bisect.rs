//! `bisect`, on a project whose "build" copies a file of made-up results.

use serde_json::json;
use throng_testing::{Folder, assert_has};

use crate::Calls;

const SUITE: &str = "build = 'grep -q run result && mkdir -p target/ && cp result target/'
[[workload]]
name = 'flock'
command = 'cat target/result'";

/// A commit, with the tag `cN`, for each of these times. One without a time does not build.
fn project(seconds: &[Option<f64>]) -> Folder {
    let folder = Folder::new().with("throng-perf.toml", SUITE).with(".gitignore", "target\nh");
    folder.sh("git init -q");
    for (number, seconds) in seconds.iter().enumerate() {
        let systems = seconds.map(|it| json!([{"name": "drag", "seconds": it}]));
        folder.write(
            "result",
            seconds
                .map_or(json!("broken"), |it| json!({"run_seconds": it, "systems": systems}))
                .to_string(),
        );
        folder.sh(&format!(
            "git add . && git commit -q --allow-empty -m 'Change {number}' && git tag c{number}"
        ));
    }
    folder
}

fn id(folder: &Folder, tag: &str) -> String {
    folder.sh(&format!("git rev-parse {tag}")).trim().into()
}

#[test]
#[ignore = "needs git"]
fn step_in_the_history_is_traced_to_a_commit_that_was_never_recorded() {
    let folder = project(&[1.0, 1.0, 1.03, 1.03, 1.03, 1.3, 1.3, 1.3].map(Some));
    for run in 0..8 {
        let (commit, value) = if run < 4 { ("c0", 1.0) } else { ("c7", 1.3) };
        let run_file = json!({
            "format": "throng-perf-run", "version": 1, "source": "record", "machine": "any",
            "time": format!("2026-01-01T0{run}:00:00Z"), "commit": id(&folder, commit),
            "measurements": [{"name": "flock", "value": value, "unit": "s", "better": "lower"}],
        });
        folder.write(&format!("h/{run}.json"), run_file.to_string());
    }
    let report = folder.text(0, "bisect --history h --budget 600");
    let headline =
        format!("{} changed `flock` by +30.0%, most of all in `drag`", &id(&folder, "c5")[..7]);
    assert_has(&report, &[&headline, "`Change 5`"]);
    assert_eq!(
        (folder.sh("git status --porcelain"), id(&folder, "HEAD")),
        (String::new(), id(&folder, "c7"))
    );
}

#[test]
#[ignore = "needs git"]
fn commit_that_does_not_build_is_passed_over_and_named_if_it_may_be_the_cause() {
    for (seconds, found, untested) in [
        ([Some(2.0), Some(2.0), None, Some(2.0), Some(1.0)], "c4", vec![]),
        ([Some(1.0), Some(1.0), None, Some(2.0), Some(2.0)], "c3", vec!["c2"]),
    ] {
        let folder = project(&seconds);
        let result = folder.json(0, "bisect --good c0 --budget 600 --json");
        assert_eq!(result["commit"], id(&folder, found));
        assert_eq!(
            result["untested"],
            json!(Vec::from_iter(untested.iter().map(|it| id(&folder, it))))
        );
    }
}

#[test]
#[ignore = "needs git"]
fn step_that_does_not_show_blames_no_commit() {
    let folder = project(&[Some(1.0); 3]);
    folder.assert_refused("bisect --good c0 --budget 600", "the step does not show here");
    folder.assert_refused("bisect --good c2 --bad c0", "does not follow");
    folder
        .sh("git checkout -qb aside c1; git commit -q --allow-empty -m aside; git checkout -q c2");
    folder.assert_refused("bisect --good aside", "is not on the main line");
    folder.sh("mkdir h");
    folder.assert_refused("bisect --history h", "has no regression");
}
