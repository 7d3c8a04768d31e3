//! An epidemic. Each step, the infectious expose their contacts and may recover. New cases spread from the next step.

mod start;
mod upgrade;

use throng::prelude::*;
use throng_sim::{Bounds, Division, Metric, Model, Result, Setup, parameters};

parameters! {
    /// An epidemic among agents who mix freely, or meet along the edges of a network.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Epidemic {
        /// How many random agents an infectious one exposes per step, without a network
        #[range(0..=1000)]
        #[changeable]
        pub contacts: u32 = 4,
        /// The chance that an exposure infects
        #[range(0.0..=1.0)]
        #[changeable]
        pub transmit: f64 = 0.125,
        /// The chance that an infectious agent recovers in a step
        #[range(0.0..=1.0)]
        pub recover: f64 = 0.25,
        /// How many random agents start infectious
        #[range(0..)]
        pub initial: u64 = 10,
        /// The one agent to start infectious instead: a node's id, or a number from 0
        pub first: Option<String> = None,
    }
}

#[derive(Event)]
struct Day;

#[derive(Event, Clone)]
struct Exposure;

#[derive(Component, Clone, PartialEq)]
enum Health {
    #[listens(Exposure)]
    Susceptible,
    #[listens(Day)]
    Infectious,
    Recovered,
}

fn dawn(mut days: Sender<Day>) {
    days.publish(Day);
}

#[system]
fn expose(
    _: On<Day>,
    neighbours: Option<&start::Neighbours>,
    (model, roster): (Res<Epidemic>, Res<start::Roster>),
    mut rng: Rng,
    mut exposures: Sender<Exposure>,
) {
    if let Some(neighbours) = neighbours {
        return exposures.send_all(neighbours.keys(), Exposure);
    }
    for _ in 0..model.contacts {
        exposures.send(roster.any(&mut rng), Exposure);
    }
}

fn recover(_: On<Day>, mut health: Mut<Health>, model: Res<Epidemic>, mut rng: Rng) {
    if rng.chance(model.recover) {
        *health = Health::Recovered;
    }
}

fn infect(_: On<Exposure>, mut health: Mut<Health>, model: Res<Epidemic>, mut rng: Rng) {
    if rng.chance(model.transmit) {
        *health = Health::Infectious;
    }
}

impl Model for Epidemic {
    const NAME: &str = "epidemic";
    const ABOUT: &str =
        "Susceptible, infectious and recovered agents, mixing freely or on a network";
    const ENTITIES: u64 = 1_000_000;
    const STEPS: Option<u64> = None;
    const INPUT: Option<&str> = Some("A contact network, with two node ids a line");
    const METRICS: &[Metric] = &[Metric::by_state::<Health>("")];

    fn schedule(&self) -> Schedule {
        Schedule::new().system(dawn).on(expose).on(recover).on(infect)
    }

    fn is_finished(&self, world: &World) -> Result<bool> {
        Ok(world.count::<health::Infectious>() == 0)
    }

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        start::populate(self, world, setup)
    }

    fn adopt(&self, world: &mut World, _: Option<Bounds>) -> Result<()> {
        start::adopt(world)
    }

    fn edited(&self, world: &mut World, _: Option<Entity>) -> Result<()> {
        start::list_agents(world)
    }

    fn upgrade(&self, world: &mut World) -> Result<()> {
        upgrade::drop_census(world)
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key())
    }

    fn bytes_per_entity(&self) -> u64 {
        start::bytes_per_agent(self)
    }
}
