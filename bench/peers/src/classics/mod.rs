//! The three models by which JuliaDynamics' ABMFrameworksComparison compares frameworks, in its two sizes.
//!
//! Agents act one at a time, in a new random order each step, with immediate effects. A run's time includes making
//! the model. Schelling's is the built-in one.

mod flocking;
pub(crate) mod mesa;
mod wolf_sheep;

use std::time::{Duration, Instant};

use throng_models::Schelling;
use throng_sim::{Model, Options, Simulation};
use throng_track::{Classic, Clock};

use self::flocking::Flocking;
use self::wolf_sheep::WolfSheep;

const SEEDS: u64 = 100;

/// A model's parameters, in the order in which Mesa's version takes them after the population.
fn setting(model: Classic, is_large: bool) -> (u64, &'static [(&'static str, &'static str)]) {
    match (model, is_large) {
        (Classic::Schelling, false) => {
            (1000, &[("density", "0.625"), ("radius", "1"), ("alike", "3")])
        }
        (Classic::Schelling, true) => {
            (8000, &[("density", "0.8"), ("radius", "2"), ("alike", "8")])
        }
        (Classic::Flocking, false) => (200, &[("side", "100"), ("sight", "5")]),
        (Classic::Flocking, true) => (400, &[("side", "150"), ("sight", "15")]),
        (Classic::WolfSheep, false) => (
            60,
            &[
                ("wolves", "40"),
                ("side", "25"),
                ("regrowth", "20"),
                ("sheep_birth", "0.2"),
                ("wolf_birth", "0.1"),
            ],
        ),
        (Classic::WolfSheep, true) => (
            1000,
            &[
                ("wolves", "500"),
                ("side", "100"),
                ("regrowth", "10"),
                ("sheep_birth", "0.4"),
                ("wolf_birth", "0.2"),
            ],
        ),
    }
}

/// For each seed: the seconds, and then the metrics at the end.
fn runs(model: Classic, is_large: bool) -> Vec<Vec<f64>> {
    let run = match model {
        Classic::Schelling => |it, seed| run::<Schelling>(it, seed, &["happy"]),
        Classic::Flocking => |it, seed| run::<Flocking>(it, seed, &["polarisation", "company"]),
        Classic::WolfSheep => |it, seed| run::<WolfSheep>(it, seed, &["sheep", "wolves", "grass"]),
    };
    (0..SEEDS).map(|seed| run(setting(model, is_large), seed)).collect()
}

fn run<M: Model>(
    (entities, values): (u64, &[(&str, &str)]),
    seed: u64,
    metrics: &[&str],
) -> Vec<f64> {
    let (start, mut model) = (Instant::now(), M::default());
    values.iter().for_each(|(name, value)| model.set(name, value).expect("the model has it"));
    let options = Options::new().entities(entities).seed(seed);
    let mut simulation = Simulation::new(model, &options).expect("the model fits in memory");
    simulation.run().expect("the model is valid");
    let seconds = start.elapsed().as_secs_f64();
    let metrics = metrics.iter().map(|name| simulation.metric(name).expect("the model has it"));
    [seconds].into_iter().chain(metrics).collect()
}

fn median_time(runs: &[Vec<f64>]) -> Duration {
    let mut seconds = Vec::from_iter(runs.iter().map(|run| run[0]));
    Duration::from_secs_f64(*seconds.select_nth_unstable_by(runs.len() / 2, f64::total_cmp).1)
}

pub(crate) fn time(model: Classic, is_large: bool, clock: Clock) {
    clock.time_reported(|| (median_time(&runs(model, is_large)), 0));
}
