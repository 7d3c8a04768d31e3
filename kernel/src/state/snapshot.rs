//! A world's state in memory.
#![allow(unsafe_code)]

use super::Ledger;
use super::rebuild::Rebuild;
use crate::fields::{Decoder, Values};
use crate::parallel::copy_slice;
use crate::schema::Declaration;
use crate::storage::Rows;
use crate::world::Resources;
use crate::{Result, World};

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
    tables: Vec<Rows>,
    resources: Resources,
}

impl World {
    /// Copies its state, between steps. No hook fires, and the run does not change.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot).map(|()| snapshot)
    }

    /// The same, into the memory of an earlier snapshot. For plain data that is about as fast as `memcpy`.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        let (ledger, storage) = (Ledger::of(self)?, &self.storage);
        // Should a `Clone` panic, the snapshot is left empty and not half new.
        let mut tables = std::mem::take(snapshot).tables;
        tables.resize_with(storage.tables.len(), Rows::default);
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
                // SAFETY: systems write columns only while a schedule has `&mut World`.
                unsafe { storage.copy(table, component, &mut *values) };
                copy.columns.push((component, values));
            }
        }
        let components =
            storage.registry.ids().map(|id| storage.registry.component(id).declaration).collect();
        let events = storage.registry.events().map(|(_, declaration)| declaration).collect();
        *snapshot =
            Snapshot { ledger, components, events, tables, resources: self.resources.clone() };
        Ok(())
    }

    /// Makes it what the world of the snapshot was, ids included. No hook fires.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let Snapshot { ledger, components, events, tables, resources } = snapshot;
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
                    let ops = components[component.index()].ops();
                    let first = all.start().wrapping_add(number * BATCH * ops.layout.size());
                    // SAFETY: `all` has a value of this component for each of the table's entities.
                    unsafe { (ops.copy)(first, entities.len(), &mut **batch) };
                }
                rebuild.append(&mut rows)?;
            }
        }
        rebuild.channels(|event, bytes, count, payloads: &mut dyn Values| {
            Decoder::run(bytes, |input| payloads.decode(input, count))
                .map_err(|it| events[event].schema().error(&it))
        })?;
        rebuild.world.resources = resources.clone();
        rebuild.world.divide(self.ranks().clone(), self.is_divided_by_key);
        *self = rebuild.finish()?;
        self.model.muffled = false;
        Ok(())
    }
}
