//! The files in `outbreak/`, which the release's `throng` wrote at step 8 of an epidemic.
//!
//! The network is a ring of 120 people, each of whom meets the next two, with 30 random shortcuts.
//!
//! ```sh
//! run='throng run epidemic --input contacts.csv --seed 7 --set initial=3 --set transmit=0.3 --steps 8'
//! $run --record recording.csv --save-scene middle.yaml
//! $run --record recording.parquet --metrics metrics.csv --checkpoint middle.checkpoint
//! ```

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use throng_models::Epidemic;
use throng_sim::{Options, Recorder, Simulation};

use crate::Result;
use crate::built_in::state;
use crate::expected::{assert_as_released, assert_same_lines, in_this_crate};

const MIDDLE: u64 = 8;
/// What the release recorded. An agent now has its node's id too, as its `Name`.
const COMPONENTS: [&str; 3] = ["Health", "IndexCase", "Neighbours"];

fn stored(name: &str) -> PathBuf {
    in_this_crate("outbreak").join(name)
}

fn start(options: Options) -> Result<Simulation<Epidemic>> {
    let mut model = Epidemic::default();
    (model.initial, model.transmit) = (3, 0.3);
    Ok(Simulation::new(model, &options.seed(7))?)
}

fn from_the_network() -> Result<Simulation<Epidemic>> {
    start(Options::new().input(stored("contacts.csv")).steps(MIDDLE))
}

/// Each state from the present one until nobody is infectious.
fn to_the_end(mut simulation: Simulation<Epidemic>) -> Result<Vec<String>> {
    let metrics = ["susceptible", "infectious", "recovered"];
    let mut lines = vec![state(&mut simulation, &metrics)?];
    simulation.last_step = None;
    while !simulation.is_finished()? {
        simulation.step()?;
        lines.push(state(&mut simulation, &metrics)?);
    }
    Ok(lines)
}

fn record(path: &Path, components: &[&str]) -> Result {
    let mut simulation = from_the_network()?;
    let mut recorder = Recorder::create(path, &simulation, components)?;
    recorder.record(&simulation)?;
    while !simulation.is_finished()? {
        simulation.step()?;
        recorder.record(&simulation)?;
    }
    Ok(recorder.finish()?)
}

/// The columns with their types, the metadata that names the run, and the rows of a recording.
/// It does not show where one part ends and the next begins.
fn parquet_as_text(folder: &Path) -> Result<String> {
    let mut parts = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    parts.retain(|part| part.extension().is_some_and(|ending| ending == "parquet"));
    parts.sort();
    let (mut headers, mut rows) = (Vec::new(), String::new());
    for part in parts {
        let reader = SerializedFileReader::new(File::open(part)?)?;
        let file = reader.metadata().file_metadata();
        let mut header = String::new();
        for column in file.schema_descr().columns() {
            let types = (column.physical_type(), column.converted_type(), column.max_def_level());
            header += &format!("{}: {types:?}\n", column.name());
        }
        for key in ["model", "parameters", "seed"] {
            let entry = file.key_value_metadata().into_iter().flatten().find(|it| it.key == key);
            header += &format!("{key}: {:?}\n", entry.map(|it| &it.value));
        }
        headers.push(header);
        for row in reader.get_row_iter(None)? {
            rows += &format!("{}\n", row?);
        }
    }
    headers.dedup();
    Ok(headers.concat() + &rows)
}

#[test]
fn an_unbroken_run_ends_as_released() -> Result {
    assert_as_released("outbreak", || {
        let mut simulation = from_the_network()?;
        simulation.run()?;
        to_the_end(simulation)
    })
}

#[test]
fn the_stored_checkpoint_resumes_to_the_same_end() -> Result {
    assert_as_released("outbreak", || to_the_end(Simulation::resume(stored("middle.checkpoint"))?))
}

#[test]
fn the_stored_scene_runs_as_released() -> Result {
    let scene = || Options::new().scene(stored("middle.yaml"));
    assert_as_released("outbreak-scene", || to_the_end(start(scene())?))
}

#[test]
fn the_saved_scene_is_the_stored_one() -> Result {
    let (folder, mut simulation) = (tempfile::tempdir()?, from_the_network()?);
    let file = folder.path().join("middle.yaml");
    simulation.run()?;
    simulation.save_scene(&file)?;
    // What an agent hears now follows from its health, and it has its node's id as a name.
    let shared = |file| -> Result<String> {
        let is_shared = |line: &&str| !line.contains("Muted:") && !line.contains("Name:");
        Ok(fs::read_to_string(file)?.split_inclusive('\n').filter(is_shared).collect())
    };
    assert_same_lines(&shared(file)?, &shared(stored("middle.yaml"))?, "middle.yaml");
    Ok(())
}

#[test]
fn a_recording_in_csv_is_the_stored_one() -> Result {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("recording.csv");
    record(&file, &[])?;
    let (ours, released) =
        (fs::read_to_string(file)?, fs::read_to_string(stored("recording.csv"))?);
    let name = ours.split(',').take(6).position(|column| column == "Name");
    let unnamed = |line: &str| {
        let cells = line.split(',').enumerate().filter(|&(column, _)| Some(column) != name);
        Vec::from_iter(cells.map(|(_, cell)| cell)).join(",")
    };
    let ours: String = ours.split_inclusive('\n').map(unnamed).collect();
    assert_same_lines(&ours, &released, "recording.csv");
    Ok(())
}

#[test]
fn a_recording_in_parquet_has_the_stored_columns_and_values() -> Result {
    let folder = tempfile::tempdir()?;
    let parts = folder.path().join("recording.parquet");
    record(&parts, &COMPONENTS)?;
    let released = parquet_as_text(&stored("recording.parquet"))?;
    assert!(released.lines().count() > 9 * 120, "each step has a row for each person");
    assert_same_lines(&parquet_as_text(&parts)?, &released, "recording.parquet");
    Ok(())
}
