//! From a checkpoint's shards to this rank's world, also if another number of ranks wrote them.
//!
//! Then each shard is read by one rank, which passes its entities on in rounds.
//! Invariant: a rank holds its own entities, and at most a round of others.

use std::any::TypeId;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use throng::__private::{Inheritance, Wanted};
use throng::{Checkpoint, Ranks, Unknown, World};
use throng_common::files::reason;

use crate::formats::Shards;
use crate::io::Result;
use crate::io::error::in_file;
use crate::io::text::Remark;
use crate::model::{AnyModel, Division, field_names};
use crate::space::Field;

/// How many rounds make up a rank's share of the entities.
const ROUNDS: u64 = 16;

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
    let distribute = |world: &mut World, expected| {
        division.iter().try_for_each(|it| it.distribute(world, model.bounds(world), expected))
    };

    let is_as_written = shards.count() == ranks.count();
    let path = shards.of_rank(if is_as_written { ranks.number() } else { 0 });
    // One process's fields are in one piece, of which each rank takes a share at first.
    let is_shared = shards.count() == 1 && !is_as_written && !is_by_key;
    let wanted = match is_shared {
        true => Wanted::Share(TypeId::of::<Field>(), (ranks.number(), ranks.count())),
        false => Wanted::All,
    };
    let (mut world, unknown) = match is_as_written {
        true => open_checkpoint(&path)?.restore(),
        false => open_checkpoint(&path)?.unpack(wanted).map(|(world, unknown, _)| (world, unknown)),
    }
    .map_err(in_file(&path))?;
    check_step(shards, &path, &world)?;
    world.divide(ranks.without_parts(), is_by_key);
    join_fields(shards, &mut world, division.as_ref(), is_shared)?;

    if !is_as_written {
        let population = shards.manifest.as_ref().map_or(population, |it| it.entities);
        let round = population / (ROUNDS * ranks.count() as u64);
        let mut waiting = world.begin_inheriting(is_by_key, shards.count());
        read_in_rounds(shards, &mut world, &mut waiting, round as usize, |it| {
            distribute(it, population)
        })?;
        world.end_inheriting(waiting)?;
    }
    distribute(&mut world, 0)?;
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

/// The shards that this rank reads, each with its number.
fn own_shards(shards: &Shards, ranks: &Ranks) -> impl Iterator<Item = (usize, PathBuf)> {
    shards.paths().enumerate().skip(ranks.number()).step_by(ranks.count())
}

/// Gives the rank its part of each field that is in pieces, one after another. Those are in the shards, or
/// each rank has read one if the only shard `is_shared`.
fn join_fields(
    shards: &Shards,
    world: &mut World,
    division: Option<&Division>,
    is_shared: bool,
) -> Result<()> {
    let (ranks, mut fields) = (world.ranks().clone(), Vec::new());
    for name in field_names(world) {
        let field = world.held_mut::<Field>(&name).expect("it was just listed");
        if ranks
            .any("whether a field is in pieces", field.own_values().len() != field.cell_count())?
        {
            let own = Some((ranks.number(), field.take_values())).filter(|_| is_shared);
            fields.push((name, Vec::from_iter(own)));
        }
    }
    if !is_shared && !fields.is_empty() {
        for (shard, path) in own_shards(shards, &ranks) {
            let mut theirs = open_checkpoint(&path)?.resources().map_err(in_file(&path))?;
            for (name, pieces) in &mut fields {
                pieces.extend(theirs.held_mut::<Field>(name).map(|it| (shard, it.take_values())));
            }
        }
    }
    for (name, pieces) in fields {
        let sizes = pieces.iter().map(|(shard, cells)| (*shard, cells.len())).collect();
        let sizes = ranks.concatenate("the pieces of a field", sizes)?;
        let field = world.held_mut::<Field>(&name).expect("it was just listed");
        let before = |shard| sizes.iter().filter(|it| it.0 < shard).map(|it| it.1).sum::<usize>();
        if before(usize::MAX) != field.cell_count() {
            let cause = format!("this holds only a part of the field `{name}`");
            return Err(Remark::on_file(cause).error(&shards.path));
        }
        let pieces =
            Vec::from_iter(pieces.iter().map(|(shard, cells)| (before(*shard), &cells[..])));
        let bricks =
            division.and_then(|it| it.first_slabs(field.bounds(), field.last_axis(), &ranks));
        field.assemble(bricks.as_ref(), &ranks, &pieces)?;
    }
    Ok(())
}

/// Reads all entities, and adds the events and timers that were `waiting` for them.
fn read_in_rounds(
    shards: &Shards,
    world: &mut World,
    waiting: &mut Inheritance,
    round: usize,
    distribute: impl Fn(&mut World) -> Result<()>,
) -> Result<()> {
    let ranks = world.ranks().clone();
    let end_round = |world: &mut World, has_more: bool| -> Result<bool> {
        distribute(world)?;
        Ok(ranks.any("the end of a round", has_more)?)
    };
    let mut held = 0;
    distribute(world)?;
    for (shard, path) in own_shards(shards, &ranks) {
        let (mut theirs, _, mut rows) =
            open_checkpoint(&path)?.unpack(Wanted::Nothing).map_err(in_file(&path))?;
        check_step(shards, &path, &theirs)?;
        // It needs no parts of its own.
        theirs.divide(ranks.clone(), false);
        while let count @ 1.. = rows.read_into(world).map_err(in_file(&path))? {
            held += count;
            if held >= round {
                end_round(world, true)?;
                held = 0;
            }
        }
        world.inherit(waiting, (shard, &theirs), &rows).map_err(in_file(&path))?;
    }
    while end_round(world, false)? {}
    Ok(())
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
