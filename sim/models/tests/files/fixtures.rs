//! Checkpoints as version 0.1.0 wrote them, which every later version must resume. Never write
//! them anew. Those in `fixtures/` are of `throng run MODEL --entities N --seed 5 --steps 3`.

use std::fs;
use std::path::Path;

use throng_testing::Folder;

use crate::calls::Calls;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

const OUTBREAK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../compat/outbreak");

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

#[track_caller]
fn assert_resumes(file: &str, model: &str, entities: usize) {
    let folder = Folder::new();
    copy_folder(FORMAT_1.as_ref(), &folder.path(""));
    let resume = format!("run {model} --resume {file}");
    assert_eq!(folder.json(&resume)["steps"], 3, "{file}");

    let resumed = folder.json(&format!("{resume} --steps 12"));
    let whole = folder.json(&format!("run {model} --entities {entities} --seed 5 --steps 12"));
    for field in ["state_hash", "metrics", "entities", "steps", "seed"] {
        assert_eq!(resumed[field], whole[field], "{field} of {file}");
    }
}

#[test]
fn stored_checkpoints_of_one_process_resume_to_the_unbroken_run() {
    for (model, entities) in
        [("epidemic", 200), ("particles", 40), ("lj", 108), ("flock", 40), ("wolf-sheep", 40)]
    {
        assert_resumes(&format!("{model}.checkpoint"), model, entities);
    }
}

#[test]
fn stored_checkpoints_of_two_ranks_resume_to_the_unbroken_run() {
    for (model, entities) in [("epidemic", 200), ("lj", 256), ("flock", 40)] {
        assert_resumes(&format!("{model}-ranks.checkpoint"), model, entities);
    }
}

/// The stored epidemic on a network, resumed with its outputs, beside an unbroken run.
fn continued_outbreak() -> Folder {
    let folder = Folder::new();
    copy_folder(OUTBREAK.as_ref(), &folder.path(""));
    let resumed = "--resume middle.checkpoint --record recording.parquet --metrics metrics.csv";
    let whole = "--input contacts.csv --seed 7 --set initial=3 --set transmit=0.3 \
        --record whole.parquet --metrics whole.csv";
    for options in [resumed, whole] {
        folder.text(&format!("run epidemic {options} --steps 14"));
    }
    folder
}

#[test]
fn stored_outputs_are_continued_by_their_checkpoint() {
    let folder = continued_outbreak();
    assert_eq!(folder.read("metrics.csv"), folder.read("whole.csv"));
    // The second stored part begins at the checkpoint's step, so it is written anew.
    let first = "recording.parquet/part-00000000.parquet";
    let stored = fs::read(Path::new(OUTBREAK).join(first)).unwrap();
    assert!(fs::read(folder.path(first)).unwrap() == stored, "the first part is kept");
    assert_eq!(folder.names("recording.parquet").len(), 2);
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn pandas_reads_stored_parts_and_new_ones_as_one_table() {
    continued_outbreak().python(
        "import pandas as pd
rows = pd.read_parquet('recording.parquet')
whole = pd.read_parquet('whole.parquet').drop(columns='Name')
assert len(rows) == 15 * 120 and rows.equals(whole)",
    );
}
