//! The files of version 0.1.0, whose epidemic muted its agents and kept a census.
//!
//! Their mutes need no upgrade, since an agent's state alone decides what it hears.

use throng::prelude::*;
use throng_sim::Result;

use super::start::Roster;

#[derive(Resource, Clone)]
struct Census {
    susceptible: u64,
    infectious: u64,
    recovered: u64,
}

#[derive(Resource, Clone)]
struct Population(u64);

/// It kept an agent out of the census.
#[derive(Component, Clone)]
#[component(hidden)]
struct Immune;

pub(super) fn drop_census(world: &mut World) -> Result<()> {
    if let Some(Population(size)) = world.remove_resource() {
        world.insert_resource(Roster::Numbered(size));
    }
    if world.remove_resource::<Census>().is_some() {
        world.forget_system("count")?;
    }
    let immune = Vec::from_iter(world.entities().filter(|&agent| world.has::<Immune>(agent)));
    Ok(immune.into_iter().try_for_each(|agent| world.remove::<Immune>(agent))?)
}
