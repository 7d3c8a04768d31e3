//! A run that is stopped and resumed is the run that was never stopped, with all its files.

use std::fs;

use throng_models::Particles;
use throng_sim::{Options, Simulation};
use throng_testing::{Folder, assert_failed, messages};

use crate::calls::Calls;

const RUN: &str = "run particles --entities 60 --seed 3 --set wind=-7";
const OUTPUTS: &str = "--metrics m.csv --plot p.svg --record r.csv --record-every 3";

fn assert_same_outputs(folder: &Folder, unbroken: &Folder) {
    for file in ["m.csv", "p.svg", "r.csv"] {
        assert!(folder.read(file) == unbroken.read(file), "{file} differs");
    }
}

#[test]
fn every_model_resumes_at_another_thread_count_to_the_same_state_and_metrics() {
    let folder = Folder::new();
    for model in folder.models() {
        let start = format!("run {model} --entities 1372 --seed 5");
        let whole = folder.json(&format!("{start} --steps 14 --threads 2 --metrics a.csv"));
        folder.json(&format!("{start} --steps 7 --threads 1 --metrics b.csv --checkpoint c"));
        let rest = format!("run {model} --resume c --steps 14 --threads 3 --metrics b.csv");
        let resumed = folder.json(&rest);
        assert_eq!(whole["steps"], 14);
        for field in ["state_hash", "metrics", "entities", "steps", "seed"] {
            assert_eq!(resumed[field], whole[field], "{field} of {model}");
        }
        assert_eq!(folder.read("a.csv"), folder.read("b.csv"), "{model}");
    }
}

#[test]
fn taking_checkpoints_changes_no_run() {
    let folder = Folder::new();
    for model in folder.models() {
        let run = format!("run {model} --entities 256 --steps 4");
        let often = format!("{run} --checkpoint c --checkpoint-every 1");
        assert_eq!(folder.hash(&often), folder.hash(&run), "{model}");
    }
}

#[test]
fn resume_needs_neither_the_parameters_nor_the_input_again() {
    let ring: String = (0..40).map(|node| format!("{node} {}\n", (node + 1) % 40)).collect();
    let folder = Folder::new().with("ring", &ring);
    let run = "run epidemic --input ring --set transmit=1 --set first=0";
    let whole = folder.hash(&format!("{run} --steps 9"));
    folder.json(&format!("{run} --steps 4 --checkpoint c"));
    fs::remove_file(folder.path("ring")).unwrap();
    assert_eq!(folder.hash("run epidemic --resume c --steps 9"), whole);
    assert_eq!(folder.hash(&format!("{run} --resume c --steps 9")), whole);
    assert_eq!(folder.json("run epidemic --resume c")["steps"], 4);
}

#[test]
fn new_seeds_give_different_branches_each_repeatable() {
    let folder = Folder::new();
    folder.json("run wolf-sheep --entities 100 --seed 3 --steps 2 --checkpoint c");
    let branch = |seed: &str| {
        folder.json(&format!("run wolf-sheep --resume c --steps 9 {seed} --record r.csv"));
        folder.read("r.csv")
    };
    let [trunk, one, two] = ["", "--seed 1", "--seed 2"].map(branch);
    assert!(trunk != one && trunk != two && one != two);
    assert!(branch("--seed 1") == one && branch("--seed 3") == trunk);
}

#[test]
fn resume_refuses_to_change_the_past() {
    let folder = Folder::new();
    folder.json(&format!("{RUN} --steps 5 --checkpoint c"));
    for (options, cause) in [
        ("--set wind=1", "the run began with wind=-7"),
        ("--entities 61", "the run began with --entities 60"),
        ("--scene s.yaml", "leave out --scene"),
        ("--steps 4", "c is at step 5, past 4"),
        ("--metrics c", "would overwrite the file of --resume"),
        ("--checkpoint-every 5", "--checkpoint"),
        ("--checkpoint c --checkpoint-every 0", "a number of steps from 1"),
        ("--checkpoint no/c", "cannot write --checkpoint no/c"),
    ] {
        folder.assert_refused(&format!("run particles --resume c {options}"), cause);
    }
}

#[test]
fn damaged_or_foreign_file_gets_its_cause_and_no_output_is_touched() {
    let folder = Folder::new().with("empty", "").with("text", &"step,height\n".repeat(9));
    folder.json(&format!("{RUN} --steps 5 --checkpoint c --metrics m.csv"));
    let (good, metrics) = (fs::read(folder.path("c")).unwrap(), folder.read("m.csv"));
    let assert_refused = |bytes: &[u8], cause: &str| {
        fs::write(folder.path("bad"), bytes).unwrap();
        folder.assert_refused("run particles --resume bad --steps 9 --metrics m.csv", cause);
    };
    for cut in [20, good.len() / 2, good.len() - 1] {
        assert_refused(&good[..cut], "truncated");
    }
    for at in [60, good.len() / 2, good.len() - 1] {
        let mut flipped = good.clone();
        flipped[at] ^= 4;
        assert_refused(&flipped, "damaged");
    }
    let newer = [&good[..8], &3_u64.to_le_bytes(), &(!3_u64).to_le_bytes(), &good[24..]].concat();
    assert_refused(&newer, "the newer format 3");
    folder.assert_refused("run flock --resume c", r#"of the model "particles", not "flock""#);
    folder.assert_refused("run particles --resume text", "not a Throng checkpoint");
    for file in ["empty", "missing", "."] {
        folder
            .assert_refused(&format!("run particles --resume {file}"), &format!("error: {file}: "));
    }
    assert_eq!(folder.read("m.csv"), metrics);
}

#[test]
fn kill_at_any_moment_and_resume_gives_the_files_of_an_unbroken_run() {
    let (folder, unbroken) = (Folder::new(), Folder::new());
    let call = format!("{RUN} {OUTPUTS} --checkpoint c --checkpoint-every 7");
    // An earlier run's checkpoint lies where the new one will.
    folder.json(&format!("run particles --entities 9 --steps 0 {OUTPUTS} --checkpoint c"));
    let mut lines = 0;
    for resume in ["", "--resume c", "--resume c", "--resume c"] {
        let running = folder.start(&format!("{call} --steps 1e9 {resume}"));
        folder.await_lines("m.csv", lines + 10);
        drop(running);
        lines = folder.read("m.csv").lines().count();
    }
    let end = format!("--steps {}", lines + 5);
    let resumed = folder.hash(&format!("{call} {end} --resume c"));
    assert_eq!(resumed, unbroken.hash(&format!("{RUN} {OUTPUTS} {end}")));
    assert_same_outputs(&folder, &unbroken);
}

#[test]
fn long_plot_is_the_same_after_a_resume() {
    let folder = Folder::new();
    let run = "run particles --entities 3 --set gusts=0";
    folder.json(&format!("{run} --steps 4500 --plot a.svg"));
    folder.json(&format!("{run} --steps 2301 --plot b.svg --checkpoint c"));
    folder.json(&format!("{run} --steps 4500 --plot b.svg --resume c"));
    assert!(folder.read("a.svg") == folder.read("b.svg"));
}

#[test]
#[cfg(unix)]
fn signals_that_ask_a_run_to_end_leave_a_checkpoint_of_the_last_step() {
    use std::os::unix::process::ExitStatusExt;

    let [first, second] = if cfg!(target_os = "linux") { [10, 12] } else { [30, 31] };
    for (signal, number) in
        [("INT", 2), ("TERM", 15), ("HUP", 1), ("USR1", first), ("USR2", second), ("XCPU", 24)]
    {
        let (folder, unbroken) = (Folder::new(), Folder::new());
        // Under `nohup` the run would inherit that HUP is ignored, and go on until the disk is full.
        let probe = folder.program("sh").args(["-c", "kill -s HUP $$"]).status().unwrap();
        if signal == "HUP" && probe.success() {
            continue;
        }
        let running = folder.start(&format!("{RUN} {OUTPUTS} --steps 1e9 --checkpoint c"));
        folder.await_lines("m.csv", 3);
        let output = running.stop_with(signal);
        assert_eq!(output.status.signal(), Some(number));
        assert!(messages(&output).contains("--resume c"), "{}", messages(&output));

        let step: u64 = folder.column("m.csv", "step").last().unwrap().parse().unwrap();
        folder.assert_refused(&format!("{RUN} --resume c --steps {}", step - 1), "past");
        let rest = format!("{RUN} {OUTPUTS} --steps {}", step + 4);
        assert_eq!(folder.hash(&format!("{rest} --resume c")), unbroken.hash(&rest));
        assert_same_outputs(&folder, &unbroken);
    }
}

#[test]
#[cfg(unix)]
fn run_under_nohup_outlives_its_terminal() {
    let folder = Folder::new();
    let call =
        format!("trap '' HUP && exec \"$0\" {RUN} --steps 1e9 --metrics m.csv --checkpoint c");
    let arguments = ["-c", &call, env!("CARGO_BIN_EXE_throng")];
    let running = throng_testing::Running::start(folder.program("sh").args(arguments));
    folder.await_lines("m.csv", 3);
    throng_testing::signal("HUP", running.id());
    folder.await_lines("m.csv", folder.lines_so_far("m.csv") + 1000);
    let status = running.stop_with("TERM").status;
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&status), Some(15));
}

#[test]
fn checkpoints_come_by_the_clock_too() {
    let folder = Folder::new();
    let call = format!("{RUN} --steps 1e9 --metrics m.csv --checkpoint c --checkpoint-every 1ns");
    let running = folder.start(&call);
    folder.await_lines("m.csv", 6);
    drop(running);
    folder.assert_refused(&format!("{RUN} --resume c --steps 3"), "past 3");
}

#[test]
#[cfg(unix)]
fn full_disk_leaves_the_last_good_checkpoint() {
    let folder = Folder::new();
    folder.json("run particles --entities 5000 --steps 1 --checkpoint c");
    let output = folder.with_little_room("run particles --resume c --steps 2 --checkpoint c");
    assert_failed(&output, 1, "cannot write c: file too large");
    assert_eq!(folder.json("run particles --resume c")["steps"], 1);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn output_is_continued_only_if_it_is_whole_and_else_kept() {
    let folder = Folder::new();
    folder.json(&format!("{RUN} --steps 4 {OUTPUTS} --checkpoint c"));
    let resume = "run particles --resume c --steps 6";
    let notes = folder.notes(&format!("{resume} --metrics other.csv"));
    assert!(notes.contains("the steps before 4 went to --record r.csv"), "{notes}");
    assert_eq!(folder.column("other.csv", "step"), ["4", "5", "6"]);
    folder.assert_refused(&format!("{resume} --record r.csv --record-every 2"), "--record-every 3");
    folder.assert_refused(&format!("{resume} --record r.csv --record-components Age"), "columns");

    let edited = folder.read("m.csv").replace("\n2,", "\n9,");
    let folder = folder.with("m.csv", &edited);
    folder.assert_refused(&format!("{resume} --metrics m.csv"), "not as the run had written it");
    assert_eq!(folder.read("m.csv"), edited);

    folder.json(&format!("{resume} --checkpoint c"));
    folder.assert_refused(&format!("{resume} --record r.csv"), "would lack the steps from 4");
}

#[test]
fn code_and_the_command_line_resume_each_other() {
    let folder = Folder::new();
    let options = Options::new().entities(60).seed(3).steps(2);
    let mut model = Particles::default();
    model.wind = -7.0;
    let mut first = Simulation::new(model, &options).unwrap();
    first.run().unwrap();
    first.save_checkpoint(folder.path("c")).unwrap();
    folder.json("run particles --resume c --steps 4 --checkpoint c");

    let mut last = Simulation::<Particles>::resume(folder.path("c")).unwrap();
    assert_eq!((last.model.wind, last.last_step), (-7.0, Some(4)));
    last.last_step = Some(6);
    last.run().unwrap();
    assert_eq!(
        format!("{:016x}", last.world.state_hash()),
        folder.hash(&format!("{RUN} --steps 6"))
    );
}
