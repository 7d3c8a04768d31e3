//! An epidemic among susceptible, infectious and recovered agents.
//!
//! Each step, every infectious agent exposes its contacts, and then may recover. An exposure may
//! infect a susceptible agent, who is infectious from the next step. Only the infectious listen for
//! the day, only the susceptible for exposures, and only changes are counted. So a step costs what
//! happened in it, and no row ever moves.

use std::collections::HashSet;

use throng::prelude::*;
use throng_sim::{Bounds, Division, Error, Metric, Model, Network, Result, Setup, parameters};

parameters! {
    /// An epidemic among susceptible, infectious and recovered agents, who mix freely or meet along
    /// the edges of a network.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Epidemic {
        /// How many random agents an infectious one exposes per step, without a network
        #[range(0..=1000)]
        pub contacts: u32 = 4,
        /// The chance that an exposure infects
        #[range(0.0..=1.0)]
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

/// The beginning of a step.
#[derive(Event)]
struct Day;

#[derive(Event)]
struct Exposure;

#[derive(Component, Clone, PartialEq)]
#[component(listens(Day, Exposure))]
enum Health {
    Susceptible,
    Infectious,
    Recovered,
}

/// An agent who was infectious at the start.
#[derive(Component, Clone)]
struct IndexCase;

/// An agent who had recovered before the start, in a scene.
#[derive(Component, Clone)]
#[component(hidden)]
struct Immune;

/// Whom an agent meets, in a network.
#[derive(Component, Clone)]
struct Neighbours(Vec<Key>);

/// The size of the population, whose agents have the keys from 0 up.
#[derive(Resource, Clone)]
struct Population(u64);

#[derive(Resource, Clone)]
struct Census {
    susceptible: u64,
    infectious: u64,
    recovered: u64,
}

fn dawn(mut days: Sender<Day>) {
    days.publish(Day);
}

#[system]
fn expose(
    _: On<Day>,
    neighbours: Option<&Neighbours>,
    model: Res<Epidemic>,
    population: Res<Population>,
    mut rng: Rng,
    mut exposures: Sender<Exposure>,
) {
    if let Some(Neighbours(neighbours)) = neighbours {
        for &neighbour in neighbours {
            exposures.send(neighbour, Exposure);
        }
    } else {
        for _ in 0..model.contacts {
            exposures.send(Key(rng.below(population.0)), Exposure);
        }
    }
}

#[system]
fn recover(
    _: On<Day>,
    mut health: Mut<Health>,
    model: Res<Epidemic>,
    mut rng: Rng,
    mut days: Listener<Day>,
) {
    if rng.chance(model.recover) {
        *health = Health::Recovered;
        days.mute();
    }
}

#[system]
fn infect(
    _: On<Exposure>,
    mut health: Mut<Health>,
    model: Res<Epidemic>,
    mut rng: Rng,
    mut exposures: Listener<Exposure>,
    mut days: Listener<Day>,
) {
    if rng.chance(model.transmit) {
        *health = Health::Infectious;
        exposures.mute();
        days.unmute();
    }
}

/// Those who have been infected or have recovered since the last count.
type Cases = (Changed<Health>, Without<Immune>);

fn count(changed: Query<(&Health, Option<&IndexCase>), Cases>, mut census: ResMut<Census>) {
    let (infected, recovered) =
        changed.iter().fold((0, 0), |(infected, recovered), (health, index_case)| {
            let is_new_case = *health == Health::Infectious && index_case.is_none();
            (infected + u64::from(is_new_case), recovered + u64::from(*health == Health::Recovered))
        });
    census.susceptible -= infected;
    census.infectious = census.infectious + infected - recovered;
    census.recovered += recovered;
}

impl Model for Epidemic {
    const NAME: &str = "epidemic";
    const ABOUT: &str =
        "Susceptible, infectious and recovered agents, mixing freely or on a network";
    const ENTITIES: u64 = 1_000_000;
    const STEPS: Option<u64> = None;
    const INPUT: Option<&str> = Some("A contact network, with two node ids a line");
    const METRICS: &[Metric] = &[
        Metric::count("susceptible", |world| Ok(world.resource::<Census>()?.susceptible)),
        Metric::count("infectious", |world| Ok(world.resource::<Census>()?.infectious)),
        Metric::count("recovered", |world| Ok(world.resource::<Census>()?.recovered)),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        if self.recover == 0.0 && setup.last_step().is_none() {
            return Err(Error::Usage(
                "with recover=0 the epidemic never ends; give --steps".into(),
            ));
        }
        let network = setup.read_network()?;
        let size = network.as_ref().map_or(setup.entities(), |nodes| nodes.node_count().into());
        let cases = match &self.first {
            Some(first) => vec![agent_called(first, network.as_ref(), size)?],
            None => self.draw_cases(world.rng("initial"), size, setup)?,
        };

        let keys = world.ranks().own_keys(size);
        let agents = match &network {
            None => world.spawn_batch(keys.map(|key| (key, Health::Susceptible)))?,
            Some(network) => world.spawn_batch(keys.map(|key| {
                let neighbours = network.neighbours(key.0 as u32).iter().map(|&it| Key(it.into()));
                (key, Health::Susceptible, Neighbours(neighbours.collect()))
            }))?,
        }
        .to_vec();
        for &agent in &agents {
            world.set_muted::<Day>(agent, true)?;
        }
        for &case in &cases {
            let Some(agent) = world.find(Key(case)) else { continue }; // Another rank has it.
            world.insert(agent, (Health::Infectious, IndexCase))?;
            world.set_muted::<Day>(agent, false)?;
            world.set_muted::<Exposure>(agent, true)?;
        }

        let infectious = cases.len() as u64;
        world.insert_resource(Census { susceptible: size - infectious, infectious, recovered: 0 });
        world.insert_resource(Population(size));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn adopt(&self, world: &mut World, _: Option<Bounds>) -> Result<()> {
        let agents = world.query::<(Entity, Key, &Health)>()?;
        let agents: Vec<_> =
            agents.iter().map(|(it, key, health)| (it, key, health.clone())).collect();
        let size = agents.len() as u64;
        let mut census = Census { susceptible: 0, infectious: 0, recovered: 0 };
        for (agent, Key(key), health) in agents {
            if key >= size && !world.has::<Neighbours>(agent) {
                let rule =
                    format!("agents who mix freely need a `Key` each, from 0 to {}", size - 1);
                return Err(Error::Usage(rule));
            }
            world.set_muted::<Day>(agent, health != Health::Infectious)?;
            world.set_muted::<Exposure>(agent, health != Health::Susceptible)?;
            world.remove::<IndexCase>(agent)?;
            match health {
                Health::Susceptible => census.susceptible += 1,
                Health::Infectious => {
                    census.infectious += 1;
                    world.insert(agent, IndexCase)?;
                }
                Health::Recovered => {
                    census.recovered += 1;
                    world.insert(agent, Immune)?;
                }
            }
            if health != Health::Recovered {
                world.remove::<Immune>(agent)?;
            }
        }
        world.insert_resource(census);
        world.insert_resource(Population(size));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().system(dawn).on(expose).on(recover).on(infect).system(count)
    }

    fn is_finished(&self, world: &World) -> Result<bool> {
        Ok(world.resource::<Census>()?.infectious == 0)
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key().with_tally(|census: &mut Census| {
            [&mut census.susceptible, &mut census.infectious, &mut census.recovered]
        }))
    }

    /// Events take most at the peak, whose height follows from the reproduction number.
    fn bytes_per_entity(&self) -> u64 {
        let contacts = f64::from(self.contacts);
        let r0 = (contacts * self.transmit / self.recover.max(1e-9)).max(1.0);
        let peak_share = 1.0 - (1.0 + libm::log(r0)) / r0;
        (75.0 + peak_share * (160.0 + 40.0 * contacts)) as u64
    }
}

impl Epidemic {
    /// Draws agents until `initial` of them are distinct.
    fn draw_cases(&self, mut rng: Rng, size: u64, setup: &mut Setup) -> Result<Vec<u64>> {
        let initial = self.initial;
        if initial > size {
            if initial != Self::default().initial {
                let range = format!("from 0 to {size}, the size of the population");
                return Err(Error::Usage(format!("`initial` must be {range}, not {initial}")));
            }
            setup.note(format!(
                "all {size} agents start infectious; set `initial` or `first` for fewer"
            ));
        }
        let (mut cases, mut drawn) = (Vec::new(), HashSet::new());
        while (cases.len() as u64) < initial.min(size) {
            let agent = rng.below(size);
            if drawn.insert(agent) {
                cases.push(agent);
            }
        }
        Ok(cases)
    }
}

/// The key of the agent that the parameter `first` names.
fn agent_called(first: &str, network: Option<&Network>, size: u64) -> Result<u64> {
    if let Some(network) = network {
        return network.find(first).map(u64::from);
    }
    first.parse().ok().filter(|&agent| agent < size).ok_or_else(|| {
        let range = format!("a number from 0 to {}", size - 1);
        Error::Usage(format!("without --input, `first` must be {range}, not {first:?}"))
    })
}
