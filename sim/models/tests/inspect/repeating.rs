//! The page's command line, typed into a shell, gives the run that the page shows.
#![cfg(unix)]

use std::process::Command;

use serde_json::{Value, json};
use throng_testing::Folder;

use crate::Served;
use crate::calls::Calls;

/// Returns the command.
#[track_caller]
fn assert_repeated(folder: &Folder, served: &Served) -> String {
    let command = served.get("settings")["run"]["command"].as_str().unwrap().to_owned();
    let line = format!("{command} --json --metrics m.csv > report.json");
    let output =
        Command::new("sh").args(["-c", &line]).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{command}: {output:?}");
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(report["state_hash"], served.get("hash")["hash"], "{command}");
    command
}

#[test]
fn command_repeats_a_run_whenever_its_parameters_were_changed() {
    let folder = Folder::new();
    let served = Served::run(&folder, "wolf-sheep --entities 300 --event-order random");
    // This one shapes the first state too.
    let regrowth = |steps| served.post("settings", json!({"parameters": {"regrowth": steps}}));
    regrowth(4);
    served.play(5);
    assert!(!assert_repeated(&folder, &served).contains("--resume"));
    assert_eq!(served.get("csv"), json!({"csv": folder.read("m.csv"), "complete": true}));

    regrowth(7);
    served.play(9);
    assert!(assert_repeated(&folder, &served).contains("--resume"));
    served.post("stop", json!({}));
    served.play(2);
    assert!(assert_repeated(&folder, &served).contains("--set regrowth=7 --seed 0"));

    served.post("settings", json!({"seed": 3, "entities": 200, "parameters": {"wolves": 0.5}}));
    served.post("restart", json!({}));
    served.play(4);
    assert_repeated(&folder, &served);
}

#[test]
fn command_quotes_names_of_files_and_values() {
    let folder = Folder::new();
    let (file, node) = ("-it's $(a) b.csv", "$HOME;*'x");
    folder.write(file, format!("from,to\n{node},b\nb,c\nc,d\n"));
    let served =
        Served::start(folder.command("run epidemic --inspect").arg(format!("--input={file}")));
    served.post("settings", json!({"parameters": {"first": node}}));
    served.post("restart", json!({}));
    served.play(1);
    assert_repeated(&folder, &served);
    assert!(
        served.refusal("settings", json!({"entities": 5})).contains("a file gives the population")
    );
}

#[test]
fn restart_of_a_resumed_run_is_a_branch() {
    let folder = Folder::new();
    folder.json("run flock --entities 200 --steps 3 --checkpoint c");
    let served = Served::run(&folder, "flock --resume c --set alignment=0.2");
    assert!(
        served.refusal("settings", json!({"parameters": {"sight": 2}})).contains("cannot change")
    );
    served.post("settings", json!({"parameters": {"cohesion": 1}, "seed": 5}));
    assert_eq!(served.post("restart", json!({}))["step"], 3);
    served.play(6);
    assert_eq!(assert_repeated(&folder, &served).matches("--set").count(), 2);
}
