//! Building a world from a ledger and rows. They may come from a file, so nothing in them is trusted.

use std::ops::Range;

use super::ledger::{Ledger, SavedTimers};
use super::moving_rows::CHANGES;
use super::{Flags, State};
use crate::access::SystemStates;
use crate::base::bits::{Bits, mask_of, ones};
use crate::base::fields::Values;
use crate::base::{Entity, Error, Result};
use crate::events::{Channel, EventBuffer, LostEvents, SavedBuffer};
use crate::model::AddedBy;
use crate::storage::{
    ComponentId, Declaration, Entities, EventId, EventType, Location, Role, TableId, UntypedRows,
};

/// The error for a checkpoint whose parts contradict each other.
pub(super) fn inconsistent(what: &str) -> Error {
    Error::Checkpoint(format!("the checkpoint is damaged: its {what} are inconsistent"))
}

/// Takes each table in order with its rows, and then each channel. No hook is called meanwhile.
pub(super) struct Rebuild<'a> {
    ledger: &'a Ledger,
    pub(super) state: State,
    /// By saved position. `None` if the program does not know the type.
    components: Vec<Option<ComponentId>>,
    events: Vec<Option<(EventId, &'static Declaration)>>,
    /// Where the rows of each saved table are.
    tables: Vec<(TableId, Range<usize>)>,
}

impl<'a> Rebuild<'a> {
    pub(super) fn new(
        ledger: &'a Ledger,
        components: impl Iterator<Item = Option<&'static Declaration>>,
        events: impl Iterator<Item = Option<&'static Declaration>>,
    ) -> Result<Self> {
        ledger.sections.check_known()?;
        let mut state = State::default();
        state.model.hooks_off = true;
        let core = &mut state.core;
        (core.seed, core.steps, core.skipped_commands) =
            (ledger.seed, ledger.steps, ledger.skipped_commands);
        core.shuffles_events = ledger.sections.get("event order")?.unwrap_or(false);
        if let Some(parts) = ledger.sections.get("parts")? {
            core.division.ranks = core.division.ranks.without_parts();
            core.division.ranks.set_parts(parts);
        }
        let registry = &mut state.core.storage.registry;
        let events: Vec<_> = events
            .map(|it| it.map(|event| (registry.register_event(EventType(event)), event)))
            .collect();
        let components: Vec<_> =
            components.map(|it| it.map(|component| registry.declare(component))).collect();

        let counters = ledger
            .channels
            .iter()
            .map(|it| it.next_batch)
            .chain([ledger.steps, ledger.skipped_commands]);
        let mut columns = ledger.tables.iter().flat_map(|table| &table.columns);
        if (ledger.readers.len(), ledger.channels.len()) != (components.len(), events.len())
            || columns.any(|column| column.component as usize >= components.len())
            || counters.max() > Some(u64::MAX / 2)
        {
            return Err(inconsistent("types and counters"));
        }
        state.core.storage.entities =
            Entities::with_vacancies(ledger.entities(), &ledger.vacancies)
                .ok_or_else(|| inconsistent("ids"))?;
        // Make the binding rules while there are no rows, since a new rule is offered every existing row.
        state.model.sync_with_storage(&mut state.core);
        Ok(Self { ledger, state, components, events, tables: Vec::new() })
    }

    /// Begins the next table. Returns an empty batch with a column for each saved type that is known.
    pub(super) fn begin_table(&mut self) -> Result<UntypedRows> {
        let (saved, storage) =
            (&self.ledger.tables[self.tables.len()], &mut self.state.core.storage);
        let known =
            saved.columns.iter().filter_map(|column| self.components[column.component as usize]);
        let columns = known.map(|id| (id, (storage.registry.component(id).declaration.values)()));
        let mut rows = UntypedRows { entities: Vec::new(), columns: columns.collect() };
        let given = rows.columns.len();
        let table = storage.add_required(&mut rows)?;
        rows.columns.truncate(given);
        storage.make_room(table, saved.rows as usize)?;
        if storage.table(table).is_keyed() {
            storage.keys.expect(self.ledger.entities());
        }
        let first = storage.table(table).len();
        self.tables.push((table, first..first));
        Ok(rows)
    }

    /// Moves some more rows into the current table.
    pub(super) fn append(&mut self, rows: &mut UntypedRows) -> Result<()> {
        let (storage, given) = (&mut self.state.core.storage, rows.columns.len());
        let taken =
            rows.entities.iter().try_for_each(|&entity| storage.entities.take_saved(entity));
        taken.ok_or_else(|| inconsistent("ids"))?;
        let table = storage.reserve_rows(std::slice::from_mut(rows))?[0];
        self.tables.last_mut().expect("a table has begun").1.end = storage.append(table, rows).end;
        rows.columns.truncate(given);
        Ok(())
    }

    /// `decode` gives this many events of a known type, from the bytes of one buffer. Returns the positions of
    /// the unknown types that have events or timers waiting.
    pub(super) fn channels(
        &mut self,
        mut decode: impl FnMut(usize, &[u8], usize, &mut dyn Values) -> Result<()>,
    ) -> Result<Vec<usize>> {
        let Ledger { channels, sections, .. } = self.ledger;
        let timers: Vec<SavedTimers> = sections.get("timers")?.unwrap_or_default();
        let lost: Vec<(u32, [u64; 3])> = sections.get("lost events")?.unwrap_or_default();
        let unsent: Vec<(u32, u64)> = sections.get("unsent events")?.unwrap_or_default();
        let mut unknown = Vec::new();
        for (position, (saved, known)) in channels.iter().zip(&self.events).enumerate() {
            let timers = timers.iter().find(|it| it.event as usize == position);
            let Some((event, declaration)) = *known else {
                unknown.extend((timers.is_some() || !saved.buffers.is_empty()).then_some(position));
                continue;
            };
            let mut restore = |buffer: &SavedBuffer| {
                let mut payloads = (declaration.values)();
                decode(position, &buffer.payloads.0, buffer.addresses.len(), &mut *payloads)?;
                let bubbles = matches!(declaration.role, Role::Event { bubbles: true, .. });
                Ok(EventBuffer::restore(buffer, payloads, bubbles))
            };
            let channel = self.state.core.channels.open(event);
            *channel = Channel::restore(
                saved,
                saved.buffers.iter().map(&mut restore).collect::<Result<_>>()?,
            );
            let own =
                unsent.iter().filter(|it| it.0 as usize == position && it.1 < saved.next_batch);
            channel.outbox.unsent.extend(own.map(|&(_, batch)| batch));
            if let Some(SavedTimers { due, days, .. }) = timers {
                channel.restore_timed_batches(due);
                for day in days {
                    let restored = channel.calendar.restore(day, restore(&day.events)?);
                    restored.ok_or_else(|| inconsistent("timers"))?;
                }
            }
            for &(_, [unknown_key, unheard, no_handler]) in
                lost.iter().filter(|it| it.0 as usize == position)
            {
                channel.losses.add(LostEvents { unknown_key, unheard, no_handler });
            }
        }
        Ok(unknown)
    }

    /// Hooks are still off.
    pub(super) fn finish(mut self) -> Result<State> {
        self.state.core.storage.entities.index_pages(usize::MAX);
        self.state.model.sync_with_storage(&mut self.state.core);
        self.switches();
        self.ledger.origins.restore(&mut self.state);
        self.relatives().ok_or_else(|| inconsistent("relatives and tags"))?;
        let storage = &self.state.core.storage;
        let mut to_set_up: Vec<Entity> =
            self.ledger.family.iter().map(|&(entity, _)| entity).collect();
        for table in storage.tables.iter().map(|table| table.id).collect::<Vec<_>>() {
            let is_managed = self.state.model.manages(&mut self.state.core, table);
            let (storage, scenes) = (&self.state.core.storage, &self.state.model.scenes);
            if is_managed || !scenes.left.is_empty() {
                to_set_up.extend(storage.table(table).entities().iter().filter(|&&it| {
                    !storage.tree.is_linked(it.index()) && (is_managed || scenes.holds_back(it))
                }));
            }
        }
        self.state.model.set_up(&mut self.state.core, &to_set_up, AddedBy::Other);
        self.readers();

        let Self { ledger, mut state, components, .. } = self;
        let known =
            |&(entity, id): &(Entity, u32)| Some((entity, (*components.get(id as usize)?)?));
        state.model.disposals.entities = ledger.disposed_entities.clone();
        state.model.disposals.components =
            ledger.disposed_components.iter().filter_map(known).collect();
        state.core.systems =
            SystemStates::restore(ledger.systems.clone()).ok_or_else(|| inconsistent("systems"))?;
        state.model.orphans = ledger.sections.get("orphans")?.unwrap_or(0);
        Ok(state)
    }

    fn switches(&mut self) {
        let storage = &mut self.state.core.storage;
        for (saved, (table, rows)) in self.ledger.tables.iter().zip(&self.tables) {
            let places = |flags| flagged(flags, rows).map(|row| Location::new(*table, row));
            places(&saved.switched_off).for_each(|at| _ = storage.set_enabled(at, None, false));
            for column in &saved.columns {
                let Some(component) = self.components[column.component as usize] else { continue };
                places(&column.switched_off)
                    .for_each(|at| _ = storage.set_enabled(at, Some(component), false));
            }
            for (event, flags) in &saved.muted {
                let Some(&Some((event, _))) = self.events.get(*event as usize) else { continue };
                places(flags).for_each(|at| _ = storage.set_muted(at, event, true));
            }
        }
    }

    fn relatives(&mut self) -> Option<()> {
        let mut listed = Bits::default();
        let storage = &mut self.state.core.storage;
        for &(entity, parent) in &self.ledger.family {
            storage.entities.locate(entity)?;
            // A parent that was listed earlier rules out a cycle.
            let is_placed = parent.is_none_or(|it| {
                storage.entities.locate(it).is_some() && listed.get(it.index() as usize)
            });
            (is_placed && !listed.replace(entity.index() as usize, true)).then_some(())?;
            parent.inspect(|parent| storage.tree.link_under(entity.index(), parent.index(), None));
        }
        self.ledger
            .family
            .iter()
            .all(|(entity, _)| storage.tree.is_linked(entity.index()))
            .then_some(())?;
        for (tag, carriers) in &self.ledger.tags {
            for &entity in carriers {
                storage.contains(entity).then(|| self.state.model.tags.add(entity, tag))?;
            }
        }
        Some(())
    }

    /// Last of all, since rebuilding counts as writing.
    fn readers(&mut self) {
        let storage = &mut self.state.core.storage;
        for (position, (readers, known)) in
            self.ledger.readers.iter().zip(&self.components).enumerate()
        {
            let Some(component) = *known else { continue };
            for (owner, entities) in &readers.removals {
                storage.watchers.set_removals(component, owner.clone(), entities.clone());
            }
            let views = CHANGES.into_iter().zip(&readers.views);
            for (change, reader, owner) in
                views.flat_map(|(change, all)| (0..).zip(all).map(move |(at, it)| (change, at, it)))
            {
                let view = storage.watch(component, change, owner.clone());
                storage
                    .tables
                    .iter()
                    .filter_map(|table| table.view(view))
                    .for_each(|marks| marks.clear());
                for (saved, (table, rows)) in self.ledger.tables.iter().zip(&self.tables) {
                    let Some(marks) = storage.table(*table).view(view) else { continue };
                    let column =
                        saved.columns.iter().find(|column| column.component as usize == position);
                    match column
                        .and_then(|column| column.unread[change as usize].get::<usize>(reader))
                    {
                        Some(flags) => flagged(flags, rows).for_each(|row| marks.mark(row)),
                        // The saved table lacked this component, which is now required, so every row is new.
                        None if owner.wants_only_writes() => {}
                        None => marks.mark_range(rows.clone()),
                    }
                }
            }
        }
    }
}

/// Those of the `rows` whose flag is set.
fn flagged(flags: &Flags, rows: &Range<usize>) -> impl Iterator<Item = usize> {
    let (first, within) = (rows.start, 0..rows.len());
    let rows_of = move |(number, &word)| {
        ones(word & mask_of(&within, number)).map(move |bit| first + 64 * number + bit)
    };
    flags.iter().enumerate().flat_map(rows_of)
}
