//! The built-in models' metrics, state hashes and recorded columns, for fixed seeds.

use std::fs;

use throng::Ranks;
use throng_models::{Epidemic, Flock, Lj, Particles, WolfSheep};
use throng_sim::{Model, Options, Recorder, Simulation, on_ranks};

use crate::Result;
use crate::expected::assert_as_released;

/// The step, the state hash and the metrics.
pub fn state(
    simulation: &mut Simulation<impl Model>,
    metrics: &[&str],
) -> throng_sim::Result<String> {
    let world = &simulation.world;
    let mut line = format!("step {}: {:016x}", world.steps(), world.state_hash());
    for name in metrics {
        line += &format!(", {name} {}", simulation.metric(name)?);
    }
    Ok(line)
}

/// Two runs with the default parameters, and the first lines of a recording of each one's end.
fn assert_runs<M: Model + Default>(entities: u64, steps: u64, metrics: &[&str]) -> Result {
    assert_as_released(M::NAME, || {
        let (folder, mut lines) = (tempfile::tempdir()?, Vec::new());
        for seed in [0, 2026] {
            let options = Options::new().entities(entities).steps(steps).seed(seed);
            let mut simulation = Simulation::new(M::default(), &options)?;
            lines.push(format!("seed {seed}"));
            lines.push(state(&mut simulation, metrics)?);
            simulation.run()?;
            lines.push(state(&mut simulation, metrics)?);

            let file = folder.path().join(format!("{seed}.csv"));
            let mut recorder = Recorder::create(&file, &simulation, &[])?;
            recorder.record(&simulation)?;
            recorder.finish()?;
            lines.extend(fs::read_to_string(file)?.lines().take(3).map(String::from));
        }
        Ok(lines)
    })
}

#[test]
fn epidemic_runs_as_released() -> Result {
    assert_runs::<Epidemic>(5000, 40, &["susceptible", "infectious", "recovered"])
}

#[test]
fn particles_runs_as_released() -> Result {
    assert_runs::<Particles>(2500, 60, &["particles", "height", "drift"])
}

#[test]
fn lj_runs_as_released() -> Result {
    assert_runs::<Lj>(256, 15, &["temperature", "pair_energy", "total_energy", "pressure"])
}

#[test]
fn flock_runs_as_released() -> Result {
    assert_runs::<Flock>(1200, 12, &["polarisation"])
}

#[test]
fn wolf_sheep_runs_as_released() -> Result {
    assert_runs::<WolfSheep>(600, 20, &["sheep", "wolves", "grass"])
}

#[test]
fn divided_models_run_as_released() -> Result {
    fn end<M: Model + Default>(ranks: &Ranks, metric: &str) -> throng_sim::Result<String> {
        let options = Options::new().entities(500).steps(10).seed(1).ranks(ranks.clone());
        let mut simulation = Simulation::new(M::default(), &options)?;
        simulation.run()?;
        state(&mut simulation, &[metric])
    }
    assert_as_released("ranks", || {
        let both = |ranks| {
            Ok([end::<Epidemic>(&ranks, "recovered")?, end::<Flock>(&ranks, "polarisation")?])
        };
        Ok(on_ranks(2, both)?.concat())
    })
}
