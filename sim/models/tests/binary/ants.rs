//! Ants find food, and find more of it by their scent.

use std::ffi::OsString;

use throng_sim::space::Field;
use throng_testing::Folder;

use crate::calls::Calls;

fn delivered(folder: &Folder, options: &str) -> f64 {
    folder.json(&format!("run ants --metrics m.csv {options}"));
    folder.numbers("m.csv", "delivered").iter().sum()
}

#[test]
fn following_the_scent_brings_in_several_times_as_much() {
    let [with, without] = ["", "--set follow=0"]
        .map(|it| delivered(&Folder::new(), &format!("--entities 625 --steps 300 {it}")));
    assert!(without > 0.0 && with > 2.0 * without, "{with} and {without}");
}

#[test]
fn a_map_gives_the_meadow_and_its_food() {
    let bare = format!("{}0\n", "0,".repeat(19)).repeat(10);
    let folder =
        Folder::new().with("bare.csv", &bare).with("rich.csv", &bare.replacen('0', "2.5", 1));
    assert_eq!(folder.json("run ants --input rich.csv --steps 0")["entities"], 50);
    assert_eq!(delivered(&folder, "--input bare.csv --steps 100"), 0.0);
    assert!(delivered(&folder, "--input rich.csv --steps 100") > 0.0);
}

#[test]
fn a_scene_carries_the_fields() {
    let folder = Folder::new();
    let saved = folder.json("run ants --entities 300 --steps 60 --save-scene s.yaml");
    assert!(saved["metrics"]["scent"].as_f64().unwrap() > 1.0);
    let loaded = folder
        .json("run ants --scene s.yaml --seed 9 --entities 10 --steps 0 --save-scene again.yaml");
    assert_eq!(loaded["metrics"]["scent"], saved["metrics"]["scent"]);
    assert_eq!(folder.read("again.yaml"), folder.read("s.yaml"));

    folder.write("renamed.yaml", folder.read("s.yaml").replace("Scent:", "Smell:"));
    assert!(folder.notes("run ants --scene renamed.yaml --steps 0").contains("Smell"));
    folder.write("cut.yaml", folder.read("s.yaml").replace("cells: [35, 35]", "cells: [35, 36]"));
    folder.assert_refused("run ants --scene cut.yaml", "expected 36 `rows`, found 35");
}

#[test]
fn fields_are_recorded_and_a_resumed_run_goes_on_with_them() {
    let (folder, run) = (Folder::new(), "run ants --entities 300 --record-fields frames");
    folder.text(&format!("{run} --steps 45 --record-every 40 --checkpoint c"));
    folder
        .write("frames/notes.txt", "mine")
        .write("frames/Scent-00000120.csv", "of an earlier run");
    let end = folder.json(&format!("{run} --steps 80 --resume c"));
    let frames = ["Food", "Scent"]
        .map(|field| [0, 40, 80].map(|step| OsString::from(format!("{field}-{step:08}.csv"))));
    assert_eq!(folder.names("frames"), [frames.as_flattened(), &["notes.txt".into()]].concat());
    let scent = Field::read(folder.path("frames/Scent-00000080.csv")).unwrap();
    assert_eq!(scent.size(), [35, 35]);
    assert!((scent.total() / end["metrics"]["scent"].as_f64().unwrap() - 1.0).abs() < 1e-15);

    folder
        .assert_refused("run flock --entities 10 --record-fields other", "this model has no field");
    folder.assert_refused("run ants --record-fields c", "it is a file");
    assert!(!folder.path("other").exists());
}
