//! The built-in models, with their default parameters.

use throng_models::{Epidemic, Particles};
use throng_sim::{Model, Options, Simulation};
use throng_track::Clock;

use crate::epidemic::{Outbreak, SEED, time};

fn simulation<M: Model + Default>(entities: usize, steps: Option<u64>) -> Simulation<M> {
    let options = Options { entities: Some(entities as u64), steps, seed: SEED, input: None };
    Simulation::new(M::default(), &options).expect("the model fits in memory")
}

impl Outbreak for Simulation<Epidemic> {
    fn new(agents: usize) -> Self {
        simulation(agents, None)
    }

    fn counts(&mut self) -> [u64; 3] {
        let count = |name| self.metric(name).expect("the model has this metric") as u64;
        ["susceptible", "infectious", "recovered"].map(count)
    }

    fn step(&mut self) {
        Simulation::step(self).expect("the model is valid");
    }
}

pub(super) fn epidemic(agents: usize, with_setup: bool, clock: Clock) {
    time::<Simulation<Epidemic>>(agents, with_setup, clock);
}

pub(super) fn particles(entities: usize, steps: usize, clock: Clock) {
    clock.time_fresh(
        || simulation::<Particles>(entities, Some(steps as u64)),
        |simulation| simulation.run().expect("the model is valid"),
        |simulation| simulation.world.state_hash(),
    );
}
