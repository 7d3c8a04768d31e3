//! The built-in models, with their default parameters but for the period of `lj`'s lists and the dense flock.

use std::io::{BufWriter, Write};

use throng::Rng;
use throng_models::{Ants, Epidemic, Particles, WolfSheep};
use throng_sim::{Model, Network, Options, Simulation};
use throng_track::Clock;

use crate::epidemic::{Outbreak, SEED, run_to_end, time};
use crate::space::{self, THERMO, checksum, melt};
use crate::wolf_sheep;

pub(crate) fn simulation<M: Model>(model: M, entities: usize, steps: Option<u64>) -> Simulation<M> {
    let options = Options::new().entities(entities as u64).seed(SEED);
    let options = steps.into_iter().fold(options, Options::steps);
    Simulation::new(model, &options).expect("the model fits in memory")
}

impl Outbreak for Simulation<Epidemic> {
    fn new(agents: usize) -> Self {
        simulation(Epidemic::default(), agents, None)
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

pub(super) fn network_epidemic(nodes: usize, clock: Clock) {
    let network = Network::erdos_renyi(
        &throng::Ranks::default(),
        nodes as u32,
        20.0,
        Rng::new(SEED, 0, "network"),
    );
    let (network, file) = (network.expect("it has enough nodes"), tempfile::NamedTempFile::new());
    let mut file = BufWriter::new(file.expect("there is a temporary folder"));
    for node in 0..network.node_count() {
        let later = network.neighbours(node).iter().filter(|&&other| other > node);
        later.for_each(|other| writeln!(file, "{node} {other}").expect("the disk has room"));
    }
    let file = file.into_inner().expect("the disk has room");
    let options = Options::new().input(file.path()).seed(SEED);
    clock.time_fresh(
        || (Simulation::new(Epidemic::default(), &options).expect("the file is a network"), 0),
        |(simulation, history)| *history = run_to_end(simulation),
        |&mut (_, history)| history,
    );
}

pub(super) fn ants(ants: usize, clock: Clock) {
    time_to_hash(Ants::default(), ants, 50, clock);
}

pub(super) fn particles(entities: usize, steps: usize, clock: Clock) {
    time_to_hash(Particles::default(), entities, steps, clock);
}

fn time_to_hash(model: impl Model + Clone, entities: usize, steps: usize, clock: Clock) {
    clock.time_fresh(
        || simulation(model.clone(), entities, Some(steps as u64)),
        |simulation| simulation.run().expect("the model is valid"),
        |simulation| simulation.world.state_hash(),
    );
}

pub(super) fn wolf_sheep(animals: usize, steps: usize, clock: Clock) {
    clock.time_fresh(
        || simulation(WolfSheep::default(), animals, Some(steps as u64)),
        |simulation| simulation.run().expect("the model is valid"),
        |simulation| {
            let count = |name| simulation.metric(name).expect("the model has this metric") as u64;
            wolf_sheep::checksum(["sheep", "wolves", "grass"].map(count))
        },
    );
}

pub(super) fn lj(atoms: usize, steps: usize, clock: Clock) {
    time_to_metrics(melt(), atoms, steps, &THERMO, clock);
}

pub(super) fn flock(birds: usize, steps: usize, dense: bool, clock: Clock) {
    time_to_metrics(space::flock(dense), birds, steps, &["polarisation"], clock);
}

fn time_to_metrics<M: Model + Clone>(
    model: M,
    entities: usize,
    steps: usize,
    metrics: &[&str],
    clock: Clock,
) {
    clock.time_fresh(
        || simulation(model.clone(), entities, Some(steps as u64)),
        |simulation| simulation.run().expect("the model is valid"),
        |simulation| {
            checksum(
                metrics
                    .iter()
                    .map(|name| simulation.metric(name).expect("the model has this metric")),
            )
        },
    );
}
