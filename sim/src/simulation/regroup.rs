//! From a checkpoint's shards to this rank's world, also if another number of ranks wrote them.
//!
//! Then each shard is read by one rank, which passes its entities on in rounds.
//! Invariant: a rank holds its own entities, and at most a round of others.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use throng::{Checkpoint, Ranks, Unknown, World};
use throng_common::files::reason;

use crate::formats::Shards;
use crate::io::Result;
use crate::io::error::in_file;
use crate::io::text::Remark;
use crate::model::{AnyModel, Division};

/// How many rounds make up a rank's share of the entities.
const ROUNDS: u64 = 8;

pub(super) fn open_checkpoint(path: &Path) -> Result<Checkpoint<'static>> {
    let file = File::open(path).map_err(|error| Remark::on_file(reason(&error)).error(path))?;
    Checkpoint::open(BufReader::new(file)).map_err(in_file(path))
}

/// Returns the world, and what the program does not know in it. `population` need only be rough.
pub(super) fn restore(
    shards: &Shards,
    model: &dyn AnyModel,
    ranks: &Ranks,
    population: u64,
) -> Result<(World, Vec<Unknown>)> {
    let division = Division::of(model, ranks)?;
    let is_by_key = division.as_ref().is_some_and(Division::is_by_key);
    let distribute = |world: &mut World| {
        division.iter().try_for_each(|it| it.distribute(world, model.bounds(world)))
    };

    let is_as_written = shards.count() == ranks.count();
    let path = shards.of_rank(if is_as_written { ranks.number() } else { 0 });
    let (mut world, unknown) = match is_as_written {
        true => open_checkpoint(&path)?.restore(),
        false => open_checkpoint(&path)?.unpack().map(|(world, unknown, _)| (world, unknown)),
    }
    .map_err(in_file(&path))?;
    check_step(shards, &path, &world)?;
    world.divide(ranks.clone(), is_by_key);
    distribute(&mut world)?;

    if !is_as_written {
        let population = shards.manifest.as_ref().map_or(population, |it| it.entities);
        let round = population / (ROUNDS * ranks.count() as u64);
        // Unless the division is by key, the first shard already had all waiting events.
        if read_in_rounds(shards, &mut world, round as usize, distribute)? && is_by_key {
            let others = shards.paths().skip(1).map(|path| -> Result<World> {
                Ok(open_checkpoint(&path)?.unpack().map_err(in_file(&path))?.0)
            });
            world.inherit_events(shards.count(), others)?;
        }
    }
    let entities: u64 = ranks.gather("the population", world.len() as u64)?.into_iter().sum();
    match &shards.manifest {
        Some(manifest) if manifest.entities != entities => {
            let cause =
                format!("it lists {} entities, but its shards hold {entities}", manifest.entities);
            Err(Remark::on_file(cause).error(&shards.path))
        }
        _ => Ok((world, unknown)),
    }
}

/// Reads all entities, and returns whether events were waiting in any shard.
fn read_in_rounds(
    shards: &Shards,
    world: &mut World,
    round: usize,
    distribute: impl Fn(&mut World) -> Result<()>,
) -> Result<bool> {
    let ranks = world.ranks().clone();
    let end_round = |world: &mut World, has_more: bool| -> Result<bool> {
        distribute(world)?;
        Ok(ranks.any("the end of a round", has_more)?)
    };
    let (mut held, mut has_events) = (0, false);
    for path in shards.paths().skip(ranks.number()).step_by(ranks.count()) {
        let (mut theirs, _, mut rows) = open_checkpoint(&path)?.unpack().map_err(in_file(&path))?;
        check_step(shards, &path, &theirs)?;
        has_events |= theirs.has_waiting_events();
        while let count @ 1.. = rows.read_into(world).map_err(in_file(&path))? {
            held += count;
            if held >= round {
                end_round(world, true)?;
                held = 0;
            }
        }
    }
    while end_round(world, false)? {}
    Ok(ranks.any("the waiting events", has_events)?)
}

fn check_step(shards: &Shards, path: &Path, world: &World) -> Result<()> {
    match &shards.manifest {
        Some(manifest) if manifest.step != world.steps() => {
            let cause =
                format!("this is of step {}, and its manifest of {}", world.steps(), manifest.step);
            Err(Remark::on_file(cause).error(path))
        }
        _ => Ok(()),
    }
}
