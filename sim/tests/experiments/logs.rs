//! Recordings of events, logs and resources.

use std::collections::BTreeSet;

use throng_testing::{Folder, Running};

use crate::{assert_refused, call, command, report};

pub(crate) const TESTS: &[fn()] = &[
    recording_is_the_same_at_any_thread_count_and_changes_no_result,
    log_accounts_for_everybody_who_came_to_know,
    resources_get_a_row_for_each_recorded_step,
    killed_run_continues_its_recordings_without_a_gap_or_a_repeat,
    wrong_choice_is_refused_before_any_file_is_written,
];

const ALL: &str = "--events Telling,Whisper,Forget --record-events";

fn recording_is_the_same_at_any_thread_count_and_changes_no_result() {
    let folder = Folder::new();
    let hash = &report(&folder, "")["state_hash"];
    for (options, file) in
        [("--threads 1", "a.csv"), ("--threads 3", "b.csv"), ("--no-fuse", "c.csv")]
    {
        assert_eq!(report(&folder, &format!("{options} {ALL} {file}"))["state_hash"], *hash);
        assert_eq!(folder.read(file), folder.read("a.csv"));
    }
    let text = folder.read("a.csv");
    let top = Vec::from_iter(text.lines().take(3));
    assert_eq!(top[0], "step,event,sender,recipient,due,Telling.teller,Telling.words,Whisper.from");
    assert_eq!(top[1..], [r#"0,"Forget",,0,3,,,"#, r#"0,"Telling",,,,,"'=made up","#]);
}

fn log_accounts_for_everybody_who_came_to_know() {
    let folder = Folder::new();
    report(&folder, "--record-events log.csv --metrics m.csv");
    let (steps, aware) = (folder.numbers("log.csv", "step"), folder.numbers("m.csv", "aware"));
    // From step 4 on, those who know it have heard it within the last 4 steps.
    for (step, &aware) in (0..).map(f64::from).zip(&aware).skip(4) {
        assert_eq!(steps.iter().filter(|&&it| it <= step && it > step - 4.0).count() as f64, aware);
    }
    let hearers = folder.column("log.csv", "sender");
    assert!(BTreeSet::from_iter(&hearers).len() + 100 < hearers.len(), "some hear it twice");
}

fn resources_get_a_row_for_each_recorded_step() {
    let folder = Folder::new();
    let notes = call(
        &folder,
        "run --record-resources r.csv --record-every 8 --record-at last --metrics m.csv",
    );
    assert!(notes.contains("only if --resources names it: Origins"), "{notes}");
    assert!(
        folder
            .read("r.csv")
            .starts_with("step,Crowd.size,Crowd.tellings,Rumour.chatter,Rumour.ban,")
    );
    assert_eq!(folder.column("r.csv", "step"), ["0", "8", "16", "20"]);
    let total: f64 = folder.numbers("m.csv", "aware")[1..].iter().sum();
    assert_eq!(folder.numbers("r.csv", "Crowd.tellings")[3], total);

    call(&folder, "run --entities 150 --steps 0 --record-resources r.csv --resources Origins");
    assert_eq!(folder.read("r.csv").replace(' ', ""), "step,Origins\n0,\"[0,100]\"\n");
}

fn killed_run_continues_its_recordings_without_a_gap_or_a_repeat() {
    let folder = Folder::new();
    let files = "--entities 300 --record-resources r.csv --checkpoint c --record-events e.csv";
    // The first checkpoint is that of step 0, and the only one.
    for options in ["1M --events Telling,Forget", "3 --resume c", "7 --resume c"] {
        let rows = folder.lines_so_far("r.csv");
        let call = format!("run {files} --steps 1e9 --checkpoint-every {options}");
        let running = Running::start(&mut command(&folder, &call));
        folder.await_lines("r.csv", rows + 20);
        drop(running);
    }
    let steps = folder.lines_so_far("r.csv") + 10;
    report(&folder, &format!("{files} --steps {steps} --resume c"));
    let whole =
        "--entities 300 --record-resources rw.csv --record-events ew.csv --events Telling,Forget";
    report(&folder, &format!("{whole} --steps {steps}"));
    assert!(
        folder.read("e.csv") == folder.read("ew.csv")
            && folder.read("r.csv") == folder.read("rw.csv")
    );
    assert_refused(
        &folder,
        &format!("run {files} --resume c --events Forget"),
        "name another file",
    );
}

fn wrong_choice_is_refused_before_any_file_is_written() {
    let folder = Folder::new();
    for (options, cause) in [
        (
            "--record-events e.csv --events Wisper",
            "did you mean `Whisper`? The events and logs are: Forget,",
        ),
        ("--record-events e.xyz", "must end in .parquet or .csv"),
        ("--record-events e.csv --record e.csv", "would overwrite"),
        ("--record-resources r.csv --resources Crown", "did you mean `Crowd`?"),
        ("--events Whisper", "--record-events"),
    ] {
        assert_refused(&folder, &format!("run {options}"), cause);
    }
    assert!(folder.names("").is_empty());
}
