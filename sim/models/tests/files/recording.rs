//! `--record` writes a row for each entity and recorded step, and changes nothing.

use std::fs;

use throng_testing::{Folder, assert_failed, messages};

use crate::calls::Calls;

const RUN: &str = "run particles --entities 50 --steps 5";

fn parts(folder: &Folder, name: &str) -> Vec<String> {
    let names = folder.path(name).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn rows_are_the_entities_that_the_metrics_describe() {
    let folder = Folder::new();
    folder.json(&format!("{RUN} --record r.csv --record-every 2 --metrics m.csv"));
    let header =
        "step,entity,Age,Lifetime,Mist,Opacity,Position.x,Position.y,Position.z,Velocity.x";
    assert!(folder.read("r.csv").starts_with(header), "{}", folder.read("r.csv"));
    let [steps, heights, mist] =
        ["step", "Position.y", "Mist"].map(|it| folder.column("r.csv", it));
    assert_eq!(mist[..50].iter().filter(|&cell| cell == "true").count(), 5);
    assert_eq!(steps.last().unwrap(), "4");
    for step in [0, 2, 4] {
        let rows = steps.iter().zip(&heights).filter(|(it, _)| **it == step.to_string());
        let heights: Vec<f64> = rows.map(|(_, it)| it.parse::<f32>().unwrap().into()).collect();
        assert_eq!(heights.len().to_string(), folder.column("m.csv", "particles")[step]);
        let mean: f64 = folder.column("m.csv", "height")[step].parse().unwrap();
        assert!((heights.iter().sum::<f64>() / heights.len() as f64 - mean).abs() < 1e-12);
    }
}

#[test]
fn steps_can_be_chosen_and_those_that_are_missed_get_a_note() {
    let folder = Folder::new();
    for (options, steps, note) in [
        ("--record-at 3,last", "3 5", ""),
        ("--record-at last,5,0 --record-at 1", "0 1 5", ""),
        ("--record-every 2 --record-at last", "0 2 4 5", ""),
        ("--record-at 2,30", "2", "ended at step 5, so --record-at 30 was not reached"),
        ("--record-every 120", "0", "took only step 0; --record-at last"),
    ] {
        let notes =
            folder.notes(&format!("run flock --entities 1 --steps 5 --record r.csv {options}"));
        assert_eq!(folder.column("r.csv", "step").join(" "), steps);
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{notes}");
    }
    folder.assert_refused(&format!("{RUN} --record r.csv --record-at end"), "or `last`");
    folder.assert_refused(&format!("{RUN} --record r.csv --record-at 1,000"), "1000 or 1k");
}

#[test]
fn resumed_run_records_the_chosen_steps_of_an_unbroken_one() {
    let folder = Folder::new();
    folder.json(&format!("{RUN} --steps 9 --record whole.csv --record-at 2,7,last"));
    folder.json(&format!("{RUN} --record r.csv --record-at 2,7,last --checkpoint c"));
    let rest = format!("{RUN} --steps 9 --record r.csv --resume c");
    folder.assert_refused(&format!("{rest} --record-at 8"), "with --record-at 2,7,last");
    folder.json(&rest);
    assert_eq!(folder.read("r.csv"), folder.read("whole.csv"));
}

#[test]
fn components_can_be_chosen_and_ordered() {
    let folder = Folder::new();
    folder.json(&format!("{RUN} --record r.csv --record-components Opacity,Age"));
    assert!(folder.read("r.csv").starts_with("step,entity,Opacity,Age\n"));
    let call = format!("{RUN} --record r.csv --record-components Postion");
    folder.assert_refused(&call, "did you mean `Position`?");
    let call = "run flock --entities 2 --record r.csv --record-components Postion";
    folder.assert_refused(call, "are: BirdPosition, BirdVelocity");
    assert!(!messages(&folder.command(call).output().unwrap()).contains("`Position`"));
    let notes = folder.notes("run flock --entities 2 --record r.csv --record-components Position");
    assert!(notes.contains("`Position` yet; this model has BirdPosition"), "{notes}");
}

#[test]
fn recording_changes_no_random_draw_of_any_model() {
    let folder = Folder::new();
    for model in folder.models() {
        let run = format!("run {model} --entities 256 --steps 3");
        let unwatched = folder.hash(&run);
        for file in ["r.csv", "r.parquet"] {
            assert_eq!(folder.hash(&format!("{run} --record {file}")), unwatched, "{model}");
        }
    }
}

#[test]
fn files_are_the_same_at_any_thread_count() {
    let folder = Folder::new();
    for (ending, part) in [("csv", ""), ("xyz", ""), ("parquet", "/part-00000000.parquet")] {
        let [one, three] = [1, 3].map(|threads| {
            let run = format!("run particles --entities 9000 --steps 1 --threads {threads}");
            folder.json(&format!("{run} --record r.{ending}"));
            fs::read(folder.path(&format!("r.{ending}{part}"))).unwrap()
        });
        assert!(one == three, "{ending}");
    }
}

#[test]
fn xyz_has_a_frame_for_each_step_with_the_box() {
    let folder = Folder::new();
    folder.json("run flock --entities 2 --steps 1 --record r.xyz");
    let text = folder.read("r.xyz");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!((lines.len(), lines[0], lines[4]), (8, "2", "2"));
    let cell = r#"Lattice="10.0 0 0 0 10.0 0 0 0 1.0" Origin="0.0 0.0 -0.5" pbc="T T F""#;
    let properties = "Properties=species:S:1:pos:R:3:velo:R:3:id:I:1:entity:S:1:momenta:R:3";
    assert_eq!(lines[5], format!("{cell} {properties} model=flock seed=0 step=1"));
    let cells: Vec<_> = lines[7].split(' ').collect();
    assert_eq!(cells[4..7], cells[9..]);
    folder.assert_refused("run epidemic --entities 50 --record r.xyz", "XYZ needs positions");
    assert_eq!(folder.read("r.xyz"), text);
}

#[test]
fn parquet_parts_end_at_checkpoints_and_a_new_run_replaces_them() {
    let folder = Folder::new();
    folder.json(&format!("{RUN} --record r.parquet --checkpoint c --checkpoint-every 2"));
    assert_eq!(parts(&folder, "r.parquet").len(), 4);
    fs::remove_file(folder.path("r.parquet/part-00000000.parquet")).unwrap();
    folder.assert_refused(&format!("{RUN} --record r.parquet --resume c"), "not as the run had");
    folder.json(&format!("{RUN} --record r.parquet"));
    assert_eq!(parts(&folder, "r.parquet"), ["part-00000000.parquet"]);
}

#[test]
fn place_that_cannot_take_a_recording_is_refused_and_left_alone() {
    let folder = Folder::new().with("file.parquet", "mine");
    fs::create_dir(folder.path("own.parquet")).unwrap();
    let folder = folder.with("own.parquet/part-0.parquet", "mine");
    for (options, cause) in [
        ("--record file.parquet", "a folder of parts"),
        ("--record own.parquet", "no part of a recording"),
        ("--record r.txt", "must end in .parquet, .csv or .xyz"),
        ("--record no/r.parquet", "cannot write --record no/r.parquet"),
        ("--record own.parquet --checkpoint own.parquet/c", "in the folder of --record"),
        ("--record new.parquet --record-components Nothing", "there is no component"),
        ("--record r.csv --record-every 0", "at least 1"),
    ] {
        folder.assert_refused(&format!("{RUN} {options}"), cause);
    }
    assert_eq!(parts(&folder, ""), ["file.parquet", "own.parquet"]);
    assert_eq!(parts(&folder, "own.parquet"), ["part-0.parquet"]);
}

#[test]
#[cfg(unix)]
fn full_disk_is_a_failure_that_names_the_recording() {
    for file in ["r.csv", "r.xyz", "r.parquet"] {
        let call = format!("run particles --entities 2000 --steps 3 --record {file}");
        let cause = format!("cannot write {file}: file too large");
        assert_failed(&Folder::new().with_little_room(&call), 1, &cause);
    }
}

/// The size that a recording has to bear is 10⁵ agents for 1,000 steps, which takes an optimised build.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "records 10⁸ rows in an optimised build"]
fn memory_stays_flat_however_long_the_recording() {
    let steps = if cfg!(debug_assertions) { 60 } else { 1000 };
    let folder = Folder::new();
    std::os::unix::fs::symlink("/dev/null", folder.path("r.csv")).unwrap();
    for file in ["r.parquet", "r.csv"] {
        let run = "run epidemic --entities 100k --set recover=0 --set transmit=0 --steps 1e9";
        let running = folder.start(&format!("{run} --record {file} --metrics {file}.log"));
        let [early, late] = [25, steps].map(|step| {
            folder.await_lines(&format!("{file}.log"), step + 2);
            running.peak_kilobytes()
        });
        assert!(late < early + 20_000, "{file}: {early} kB, then {late} kB");
    }
}

#[test]
#[cfg(unix)]
fn second_run_cannot_write_into_the_files_of_one_that_is_going_on() {
    let folder = Folder::new();
    let all = "--record r.parquet --metrics m.csv --plot p.svg --save-scene s.json --checkpoint c";
    let running = folder.start(&format!("{RUN} --steps 1e9 {all}"));
    folder.await_lines("m.csv", 2);
    for options in [
        "--record r.parquet",
        "--metrics m.csv",
        "--record m.csv",
        "--plot p.svg",
        "--save-scene ./s.json",
        "--checkpoint c",
        "--trace s.json",
        "--checkpoint m.csv",
    ] {
        folder.assert_refused(&format!("{RUN} {options}"), "another run is writing it");
    }
    drop(running);
    folder.json(&format!("{RUN} {all}"));
    assert_eq!(parts(&folder, ""), ["c", "m.csv", "p.svg", "r.parquet", "s.json"]);
}

#[test]
fn trace_of_a_killed_run_is_a_list_of_events() {
    let folder = Folder::new();
    let running = folder.start(&format!("{RUN} --steps 1e9 --trace t.json"));
    folder.await_lines("t.json", 2000);
    drop(running);
    // A kill in the middle of a write cuts the last event, which viewers forgive in a list.
    let text = folder.read("t.json");
    let whole = text[..text.rfind(",\n").unwrap()].to_owned() + "]";
    let text = if text.ends_with("]\n") { text } else { whole };
    let events: Vec<serde_json::Value> = serde_json::from_str(&text).unwrap();
    assert!(events.iter().filter(|event| event["ph"] == "X").count() > 1900);
}
