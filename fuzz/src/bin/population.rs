//! A population in CSV or Parquet is refused as a bad input, or gives a world that can be stepped.
#![no_main]

use std::{fs, panic};

use throng_fuzz::{as_file, files_in, seed};
use throng_models::{Particles, WolfSheep};
use throng_sim::{Model, Options, Recorder, Simulation};

const TESTS: &str = include_str!("../../../sim/models/tests/files/populations.rs");

fn seeds() -> Vec<Vec<u8>> {
    let simulation = Simulation::new(Particles::default(), &Options::new().entities(3)).unwrap();
    let folder = as_file("population", &[]).with_extension("seed.parquet");
    let mut recorder =
        Recorder::create(&folder, &simulation, &["Position", "Mist", "Name"]).unwrap();
    recorder.record(&simulation).and_then(|()| recorder.finish()).unwrap();
    let parquet = fs::read(folder.join("part-00000000.parquet")).unwrap();
    files_in(TESTS).into_iter().map(String::into_bytes).chain([parquet]).collect()
}

fn start() {
    seed("population", seeds());
    // The reader catches the Parquet crate's panics, at which libFuzzer's hook would abort. Others still do.
    drop(panic::take_hook());
}

fn load<M: Model>(model: M, options: &Options) -> Option<Simulation<M>> {
    let refused = |error: throng_sim::Error| assert_eq!(error.exit_status(), 2, "{error}");
    Simulation::new(model, options).map_err(refused).ok()
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let name = if input.starts_with(b"PAR1") { "population.parquet" } else { "population.csv" };
    let options = Options::new().scene(as_file(name, input));
    if let Some(mut simulation) = load(Particles::default(), &options) {
        _ = simulation.step();
    }
    // This one has whole numbers, and several kinds of entity.
    load(WolfSheep::default(), &options);
});
