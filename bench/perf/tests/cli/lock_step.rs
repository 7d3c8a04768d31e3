//! `compare` on commands that take turns, as Throng's models do.

use std::process::Stdio;

use serde_json::json;
use throng_testing::{Folder, assert_has, messages, stdout};

use crate::Calls;

/// Takes four turns. It notes the letter `$1` in each, says that the third took `$2` seconds and the others 1, and
/// runs `$3` in the third.
const MODEL: &str = r#"
trap '' PIPE
if [ -n "$THRONG_TURNS" ]; then
  exec 3<"$THRONG_TURNS/go" 4>"$THRONG_TURNS/done"
  turns="1, 1, $2, 1"
  for turn in 1 2 3 4; do
    echo ready >&4
    read -r steps <&3 || { turns=; break; }
    printf "$1" >>log
    [ $turn != 3 ] || eval "$3"
  done
  echo end >&4 2>/dev/null && read -r steps <&3
  printf . >>log
fi
echo "{\"run_seconds\": $((3 + $2)), \"steps\": 4, \"turn_seconds\": [$turns], \"state_hash\": \"$HASH\"}"
"#;

fn call(base: &str, head: &str, options: &str) -> String {
    format!("compare --base '{base}' --head '{head}' {options}")
}

#[test]
fn sides_take_turns_and_one_slow_step_counts_for_its_share() {
    let folder = Folder::new().with("model", MODEL);
    let result = folder.json(1, &call("sh model b 1", "sh model h 2", "--budget 600 --json"));
    assert_eq!([&result["lock_step"], &result["pairs"]], [&json!(true), &json!(16)]);
    assert!((result["percent"].as_f64().unwrap() - 25.0).abs() < 1e-9);
    let log = folder.read("log");
    let pairs: Vec<_> = log.split_terminator("..").collect();
    assert!(
        pairs.iter().all(|it| it.len() == 8 && it.as_bytes().chunks(2).all(|it| it[0] != it[1])),
        "{log}"
    );
    assert_eq!(pairs.concat().as_bytes().chunks(2).filter(|it| it == b"bh").count(), 32, "{log}");
}

#[test]
fn different_work_is_timed_in_lock_step_too() {
    let folder = Folder::new().with("model", MODEL);
    let report =
        folder.text(3, &call("HASH=a sh model b 1", "HASH=b sh model h 2", "--budget 600"));
    assert_has(&report, &["different-work: +25.0%", "pairs of runs in lock step"]);
}

#[test]
fn side_that_takes_no_turns_makes_both_run_whole_and_is_named() {
    let folder = Folder::new()
        .with("model", MODEL)
        .with("old", r#"{"run_seconds": 4, "steps": 4, "state_hash": ""}"#);
    for (base, head, side) in
        [("cat old", "sh model h 1", "base"), ("sh model b 1", "cat old", "head")]
    {
        let words = format!("32 pairs of whole runs, since the {side} takes no turns");
        assert_has(&folder.text(0, &call(base, head, "--budget 600")), &["unchanged", &words]);
    }
}

#[test]
fn side_that_dies_or_hangs_in_its_turn_is_named_and_nothing_is_left_running() {
    for (fault, budget, words) in
        [("kill -KILL $$", 600, "it ended with"), ("sleep 1000", 8, "it hangs")]
    {
        let folder = Folder::new().with("model", MODEL);
        folder.sh("mkfifo alive");
        // Each side starts a child that holds the pipe open for as long as it lives.
        let child = "[ -z \"$THRONG_TURNS\" ] || { sleep 1000 >alive & }";
        let sides = [("b", ":"), ("h", fault)].map(|(it, fault)| {
            format!("{child}; sh model {it} 1 \"{}\"", fault.replace('$', "\\$"))
        });
        let mut gate = folder.command(&call(&sides[0], &sides[1], &format!("--budget {budget}")));
        let gate = gate.stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(folder.read("alive"), "");
        let output = gate.wait_with_output().unwrap();
        assert_has(&messages(&output), &["the head command", words]);
        stdout(2, output);
    }
}
