//! A model that outgrows its memory fails with a message, and loses nothing that was finished.

use std::process::Output;

use throng_testing::{Folder, messages};

use crate::calls::Calls;

/// Sheep that never starve, and double in each step if `sheep_birth` is 1.
const SHEEP: &str = "wolf-sheep --scene sheep.csv --steps 40 --threads 2";

fn folder() -> Folder {
    Folder::new().with("sheep.csv", "x,y,Energy,Sheep\n50,50,1e300,true\n")
}

fn under(limit: &str, folder: &Folder, call: &str) -> Output {
    let script = format!(r#"ulimit {limit} && exec "$0" {call}"#);
    folder.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_throng")]).output().unwrap()
}

#[test]
fn run_that_outgrows_a_limit_ends_with_status_1_and_a_checkpoint_that_resumes() {
    for limit in ["-v 150000", "-d 60000"] {
        let folder = folder();
        let call = format!("run {SHEEP} --set sheep_birth=1 --checkpoint c --checkpoint-every 14");
        let output = under(limit, &folder, &call);
        let text = messages(&output);
        assert_eq!(output.status.code(), Some(1), "{text}");
        assert!(text.contains("error: step ") && text.contains("out of memory"), "{text}");
        let resumed = folder.json("run wolf-sheep --resume c --steps 15");
        assert_eq!(resumed["metrics"]["sheep"], 1 << 15);
    }
}

#[test]
fn run_of_a_sweep_that_outgrows_the_memory_fails_by_name_and_the_others_finish() {
    let folder = folder();
    let call = format!("sweep {SHEEP} --entities 10 --out s.csv --vary sheep_birth=0,1,0.01,0.02");
    let output = under("-d 60000", &folder, &call);
    let text = messages(&output);
    assert_eq!(output.status.code(), Some(1), "{text}");
    assert!(text.contains("1 of 4 runs failed, first that with sheep_birth=1,"), "{text}");
    assert!(text.contains("out of memory"), "{text}");
    assert_eq!(folder.column("s.csv", "sheep_birth"), ["0", "0.01", "0.02"]);
}
