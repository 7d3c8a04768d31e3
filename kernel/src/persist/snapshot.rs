//! A world's state in memory.

use super::State;
use super::ledger::Ledger;
use super::rebuild::Rebuild;
use crate::base::fields::{Decoder, Values};
use crate::base::{Result, copy_slice};
use crate::storage::{Declaration, ResourceCopies, Resources, UntypedRows};

/// Rows that are cloned at a time on their way back, so that they stay in the cache.
const BATCH: usize = 4096;

/// A copy of all that decides a world's future, to go back to.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Position(f32);
/// fn wander(position: &mut Position, mut rng: Rng) {
///     position.0 += rng.between(-1.0, 1.0);
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new().each(wander));
/// world.spawn(Position(0.0))?;
/// let start = world.snapshot()?;
/// schedule.step(&mut world)?;
/// let outcome = world.state_hash();
///
/// world.restore(&start)?;
/// schedule.step(&mut world)?;
/// assert_eq!(world.state_hash(), outcome);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Default)]
pub struct Snapshot {
    ledger: Ledger,
    components: Vec<&'static Declaration>,
    events: Vec<&'static Declaration>,
    tables: Vec<UntypedRows>,
    resources: ResourceCopies,
}

impl Snapshot {
    /// Makes it a copy of `state`, reusing its memory.
    pub(crate) fn take(&mut self, state: &State) -> Result<()> {
        let (ledger, storage) = (Ledger::of(state)?, &state.core.storage);
        // Should a `Clone` panic, the snapshot is left empty and not half new.
        let mut tables = std::mem::take(self).tables;
        tables.resize_with(storage.tables.len(), UntypedRows::default);
        for (table, copy) in storage.tables.iter().zip(&mut tables) {
            copy_slice(table.entities(), &mut copy.entities);
            let mut earlier = std::mem::take(&mut copy.columns).into_iter();
            for component in table.components() {
                let declaration = storage.registry.component(component).declaration;
                let reused = earlier
                    .next()
                    .map(|(_, values)| values)
                    .filter(|it| it.item_type() == declaration.id);
                let mut values = reused.unwrap_or_else(declaration.values);
                state.core.copy_column(table.id, component, &mut *values);
                copy.columns.push((component, values));
            }
        }
        let components =
            storage.registry.ids().map(|id| storage.registry.component(id).declaration).collect();
        let events = storage.registry.events().map(|(_, declaration)| declaration).collect();
        *self = Self { ledger, components, events, tables, resources: state.core.copy_resources() };
        Ok(())
    }

    /// The state that it is a copy of.
    pub(crate) fn rebuild(&self) -> Result<State> {
        let Self { ledger, components, events, tables, resources } = self;
        let mut rebuild = Rebuild::new(
            ledger,
            components.iter().copied().map(Some),
            events.iter().copied().map(Some),
        )?;
        for saved in tables {
            let mut rows = rebuild.begin_table()?;
            for (number, entities) in saved.entities.chunks(BATCH).enumerate() {
                rows.entities.extend(entities);
                for ((component, all), (_, batch)) in saved.columns.iter().zip(&mut rows.columns) {
                    let part = number * BATCH..number * BATCH + entities.len();
                    components[component.index()].copy_part(&**all, part, &mut **batch);
                }
                rebuild.append(&mut rows)?;
            }
        }
        rebuild.channels(|event, bytes, count, payloads: &mut dyn Values| {
            Decoder::run(bytes, |input| payloads.decode(input, count))
                .map_err(|it| events[event].schema().error(&it))
        })?;
        rebuild.state.core.resources = Resources::from_copies(resources);
        let mut state = rebuild.finish()?;
        state.model.hooks_off = false;
        Ok(state)
    }
}
