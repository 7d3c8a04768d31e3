//! An epidemic's first state: its agents, whom they can meet, and who starts infectious.

use std::collections::HashSet;

use throng::prelude::*;
use throng_sim::{Edges, Error, Network, Result, Setup, layer};

use super::{Epidemic, Health, health};

/// An agent who was infectious at the start.
#[derive(Component, Clone)]
struct IndexCase;

layer! {
    /// Whom an agent meets, in a network.
    pub(super) struct Neighbours(Edges);
}

/// Whom an agent meets without one.
#[derive(Resource, Clone)]
pub(super) enum Roster {
    /// So many agents, who have the keys from 0 up.
    Numbered(u64),
    Listed(Vec<Key>),
}

impl Roster {
    #[inline(always)]
    pub(super) fn any(&self, rng: &mut Rng) -> Key {
        match self {
            Self::Numbered(size) => Key(rng.below(*size)),
            Self::Listed(keys) => keys[rng.below(keys.len() as u64) as usize],
        }
    }
}

pub(super) fn populate(model: &Epidemic, world: &mut World, setup: &mut Setup) -> Result<()> {
    if model.recover == 0.0 && setup.last_step().is_none() {
        return Err(Error::Usage("with recover=0 the epidemic never ends; give --steps".into()));
    }
    let network = setup.read_network()?;
    let size = network.as_ref().map_or(setup.entities(), |nodes| nodes.node_count().into());
    let cases = match &model.first {
        Some(first) => vec![agent_called(first, network.as_ref(), size)?],
        None => draw_cases(model.initial, world.rng("initial"), size, setup)?,
    };

    let keys = world.ranks().own_keys(size);
    match &network {
        None => setup.populate(world, keys.map(|key| (key, Health::Susceptible)))?,
        Some(network) => {
            let neighbours = network.layer::<Neighbours>()?;
            let agent = |node| (network.name(node), Health::Susceptible, neighbours(node));
            setup.populate(world, keys.map(|key| (key, agent(key.0 as u32))))?
        }
    };
    // A recording has a column for each type that the world knows, also where nobody starts infectious.
    world.query::<&IndexCase>()?;
    for case in cases {
        let Some(agent) = world.find(Key(case)) else { continue }; // Another rank has it.
        world.insert(agent, (Health::Infectious, IndexCase))?;
    }
    world.insert_resource(Roster::Numbered(size));
    world.insert_resource(model.clone());
    Ok(())
}

/// The agents of a scene may have any keys, and its infectious are the index cases.
pub(super) fn adopt(world: &mut World) -> Result<()> {
    let former =
        world.query_filtered::<Entity, (With<IndexCase>, Without<health::Infectious>)>()?;
    Vec::from_iter(former).into_iter().try_for_each(|agent| world.remove::<IndexCase>(agent))?;
    let cases = world.query_filtered::<Entity, (With<health::Infectious>, Without<IndexCase>)>()?;
    Vec::from_iter(cases).into_iter().try_for_each(|agent| world.insert(agent, IndexCase))?;
    list_agents(world)
}

pub(super) fn list_agents(world: &mut World) -> Result<()> {
    let size = world.count::<Health>();
    let mixing = world.query_filtered::<Key, (With<Health>, Without<Neighbours>)>()?;
    let roster = if mixing.into_iter().fold(0, |last, key| key.0.max(last)) < size {
        Roster::Numbered(size)
    } else {
        let mut keys = Vec::from_iter(world.query_filtered::<Key, With<Health>>()?);
        keys.sort_unstable();
        Roster::Listed(keys)
    };
    world.insert_resource(roster);
    Ok(())
}

/// Events take most at the peak, whose height follows from the reproduction number.
pub(super) fn bytes_per_agent(model: &Epidemic) -> u64 {
    let contacts = f64::from(model.contacts);
    let r0 = (contacts * model.transmit / model.recover.max(1e-9)).max(1.0);
    let peak_share = 1.0 - (1.0 + libm::log(r0)) / r0;
    (75.0 + peak_share * (160.0 + 40.0 * contacts)) as u64
}

/// Draws agents until `initial` of them are distinct.
fn draw_cases(initial: u64, mut rng: Rng, size: u64, setup: &mut Setup) -> Result<Vec<u64>> {
    if initial > size {
        if initial != Epidemic::default().initial {
            let range = format!("from 0 to {size}, the size of the population");
            return Err(Error::Usage(format!("`initial` must be {range}, not {initial}")));
        }
        setup.note(format!(
            "all {size} agents start infectious; set `initial` or `first` for fewer"
        ));
    }
    let mut drawn = HashSet::new();
    let distinct = std::iter::repeat_with(|| rng.below(size)).filter(|&agent| drawn.insert(agent));
    Ok(distinct.take(initial.min(size) as usize).collect())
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
