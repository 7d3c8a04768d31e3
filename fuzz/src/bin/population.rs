//! A population in CSV is refused as a bad input, or gives a world that can be stepped.
#![no_main]

use throng_fuzz::{as_file, files_in, seed};
use throng_models::Particles;
use throng_sim::{Options, Simulation};

const TESTS: &str = include_str!("../../../sim/models/tests/files/populations.rs");

libfuzzer_sys::fuzz_target!(init: seed("population", files_in(TESTS)), |input: &[u8]| {
    let options = Options::new().scene(as_file("population.csv", input));
    match Simulation::new(Particles::default(), &options) {
        Ok(mut simulation) => _ = simulation.step(),
        Err(error) => assert_eq!(error.exit_status(), 2, "{error}"),
    }
});
