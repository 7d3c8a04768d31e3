//! Moving entities to another rank, by the schema.
//!
//! Each rank numbers its types as it meets them, so they travel by name.
//! Invariant: the user's code cannot notice a move. No hook fires, and no reader sees an addition or a removal.

use std::collections::BTreeMap;

use super::agreement::check_movable;
use crate::base::fields::{Bytes, Decoder, Encoder, Fields};
use crate::base::{Entity, Error, Result};
use crate::persist::{Flag, Flags, MovingRows, State, find_exactly};
use crate::storage::{Table, TypeKind};

/// The most rows that are decoded at a time.
const MOST_ROWS: usize = 16_384;
/// In one round a rank sends up to this many rows, or one in [`ROUNDS`] of its own if that is more.
const ROUND_ROWS: usize = 32_768;
const ROUNDS: usize = 32;

/// A [`MovingRows`] between two ranks.
#[derive(Fields)]
struct EncodedRows {
    rows: usize,
    /// Each component's name, path and values.
    columns: Vec<(String, String, Bytes)>,
    flags: Vec<(Flag, Flags)>,
}

/// Moves each of these entities to the rank that it is paired with. It is collective.
pub(crate) fn migrate(state: &mut State, leavers: Vec<(Entity, u32)>) -> Result<()> {
    let own: usize = state.core.storage.tables.iter().map(Table::len).sum();
    let rounds = leavers.len().div_ceil(ROUND_ROWS.max(own / ROUNDS));
    let rounds = state.core.division.ranks.reduce("a migration's size", rounds, usize::max)?;
    // Each round takes from all over the list, so that what arrives can fill the room of what has left.
    (0..rounds).try_for_each(|round| {
        let some = leavers.chunks(64).skip(round).step_by(rounds).flatten();
        migrate_some(state, &Vec::from_iter(some.copied()))
    })
}

fn migrate_some(state: &mut State, leavers: &[(Entity, u32)]) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for &(entity, rank) in leavers {
        let at = state.core.storage.locate(entity)?;
        groups.entry((rank as usize, at.table)).or_default().push(at.row());
    }
    let mut outgoing = state.core.division.ranks.lists();
    for ((rank, table), rows) in groups {
        let table = state.core.storage.table(table);
        check_movable(state, table)?;
        for rows in rows.chunks(MOST_ROWS) {
            outgoing[rank].push(pack(state, table, rows)?);
        }
    }
    state.unobserved(|model, core| leavers.iter().try_for_each(|it| model.despawn(core, it.0)))?;
    state.core.division.moves += leavers.len() as u64;
    let incoming = state.core.division.ranks.exchange("a migration", outgoing)?;
    for packed in incoming.into_iter().flatten() {
        state.core.division.moves += 1;
        state.insert_moving_rows(unpack(state, packed)?)?;
    }
    Ok(())
}

/// Moves each entity to the rank that owns its key. It is collective.
pub(crate) fn migrate_by_key(state: &mut State) -> Result<()> {
    let (ranks, tables) = (&state.core.division.ranks, state.core.storage.tables.iter());
    let rows = tables.flat_map(|table| table.entities().iter().zip(table.keys()));
    let homes = rows.map(|(&entity, &key)| (entity, ranks.home(key) as u32));
    let leavers = homes.filter(|&(_, home)| home as usize != ranks.number()).collect();
    migrate(state, leavers)
}

fn pack(state: &State, table: &Table, rows: &[usize]) -> Result<EncodedRows> {
    let mut columns = Vec::new();
    for id in table.components() {
        let it = state.core.storage.registry.component(id);
        let encode = |out: &mut Encoder<'_>| {
            rows.iter().for_each(|&row| state.core.encode(table.id, id, row..row + 1, out));
        };
        let bytes = Encoder::run(encode).map_err(|fault| Error::Value(fault.within(&it.name)));
        columns.push((it.name.clone(), (it.declaration.path)().into(), Bytes(bytes?)));
    }
    Ok(EncodedRows { rows: rows.len(), columns, flags: state.flags(table, rows) })
}

fn unpack(state: &State, EncodedRows { rows, columns, flags }: EncodedRows) -> Result<MovingRows> {
    let registry = &state.core.storage.registry;
    let column = |(name, path, bytes): (String, String, Bytes)| {
        let mut met = registry.ids().map(|id| registry.component(id).declaration);
        let declaration = match met.find(|it| (it.path)() == path) {
            Some(declaration) => declaration,
            None => find_exactly(TypeKind::Component, &name, &path)?
                .map(|schema| schema.declaration)
                .ok_or_else(|| Error::Value(format!("this rank knows no component `{name}`")))?,
        };
        let mut values = (declaration.values)();
        let decoded = Decoder::run(&bytes.0, |input| values.decode(input, rows));
        decoded.map(|()| (declaration, values)).map_err(|it| Error::Value(it.within(&name)))
    };
    Ok(MovingRows { rows, columns: columns.into_iter().map(column).collect::<Result<_>>()?, flags })
}
