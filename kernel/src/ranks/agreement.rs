//! What must hold of a divided world for it to stand for the whole one.
//!
//! Invariant: a model that would give other results on several ranks is stopped wherever that can be
//! seen, with the name of what is at fault.

use crate::base::fields::{Fields, Record, Shape};
use crate::base::{Error, Result};
use crate::persist::State;
use crate::storage::{Declaration, Role, Table};

/// Fails unless every entity could move to another rank, and all ranks have the same resources.
/// It is collective.
pub(crate) fn check_division(state: &State) -> Result<()> {
    if !state.core.division.ranks.are_several() {
        return Ok(());
    }
    let mut filled = state.core.storage.tables.iter().filter(|table| table.len() != 0);
    filled.try_for_each(|table| check_movable(state, table))?;

    let mut own =
        Vec::from_iter(state.resource_hashes().map(|(name, hash)| (name.to_owned(), hash)));
    own.sort_unstable();
    let (first, other) = state.core.division.ranks.compare("the resources", own)?;
    let Some((_, other)) = other else { return Ok(()) };
    match first.iter().chain(&other).find(|it| !(first.contains(it) && other.contains(it))) {
        Some((name, _)) => Err(Error::Invalid(format!(
            "the resource `{name}` differs between ranks; fill it from sums, or make it a tally"
        ))),
        None => Ok(()),
    }
}

pub(super) fn check_movable(state: &State, table: &Table) -> Result<()> {
    let refuse = |cause: &str| Err(Error::Invalid(format!("on several ranks, {cause}")));
    if !table.is_keyed() {
        return refuse("every entity needs a `Key`");
    }
    if state.core.storage.tree.linked().next().is_some() {
        return refuse("no entity can have a parent");
    }
    let registry = &state.core.storage.registry;
    table.components().try_for_each(|id| check_portable(registry.component(id).declaration))
}

/// Fails for a type of event that cannot travel.
pub(crate) fn check_travels(event: &'static Declaration) -> Result<()> {
    if let Role::Event { bubbles: true, .. } = event.role {
        let cause = format!("on several ranks, `{}` cannot bubble", event.name());
        return Err(Error::Invalid(cause));
    }
    check_portable(event)
}

/// An id means nothing on another rank.
fn check_portable(declaration: &'static Declaration) -> Result<()> {
    let schema = declaration.schema();
    if holds_an_id(schema.shape()) {
        let name = schema.name();
        let cause = format!("on several ranks, `{name}` cannot hold an `Entity`; give it a `Key`");
        return Err(Error::Invalid(cause));
    }
    Ok(())
}

/// For `throng-sim`: whether a `T` can hold an `Entity`.
pub fn can_hold_an_id<T: Fields>() -> bool {
    holds_an_id(&Shape::of::<T>())
}

fn holds_an_id(shape: &Shape) -> bool {
    let in_record = |record: &Record| record.fields.iter().any(|it| holds_an_id(&it.shape));
    match shape {
        Shape::Entity => true,
        Shape::Option(item) | Shape::List { item, .. } => holds_an_id(item),
        Shape::Map(key, value) => holds_an_id(key) || holds_an_id(value),
        Shape::Record(record) => in_record(record),
        Shape::Enum(choice) => choice.variants.iter().any(in_record),
        _ => false,
    }
}
