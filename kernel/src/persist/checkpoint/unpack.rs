//! Reading a checkpoint a few rows at a time, for a world that is to be divided anew.
//!
//! Invariant: the entities get new ids, so a checkpoint in which anything goes by id is refused.

use std::collections::BTreeSet;
use std::io::Read;
use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::GROUP_ROWS;
use super::frames::FrameReader;
use super::read::{Checkpoint, Head, does_not_fit};
use super::wanted::Wanted;
use crate::base::fields::{Decoder, Values};
use crate::base::{Entity, Error, Result};
use crate::events::Address;
use crate::persist::ledger::{Ledger, SavedTable};
use crate::persist::rebuild::inconsistent;
use crate::persist::schema::Unknowns;
use crate::persist::{Flag, Flags, MovingRows, State, Unknown};

/// The rows of a checkpoint that are still to be read.
pub struct Unpacking<'a> {
    frames: FrameReader<Box<dyn Read + 'a>>,
    head: Head,
    /// The last is being read.
    tables: Vec<SavedTable>,
    next_row: usize,
    tags: Vec<(Arc<str>, BTreeSet<Entity>)>,
    /// The entities that have timers, and have not been read so far.
    unread: FxHashSet<Entity>,
}

impl<'a> Checkpoint<'a> {
    /// The state without its entities, what is unknown in that, and the entities.
    pub(crate) fn read_without_entities(
        self,
        resources: Wanted,
    ) -> Result<(State, Vec<Unknown>, Unpacking<'a>)> {
        let mut frames = self.frames;
        let mut head = Head::read(&mut frames)?;
        check_free_of_ids(&head.ledger)?;
        let (mut tables, tags) = (take(&mut head.ledger.tables), take(&mut head.ledger.tags));
        tables.reverse();
        head.ledger.vacancies.clear();
        head.ledger.origins.forget_entities();
        head.wanted = resources;
        if resources == Wanted::Nothing {
            take(&mut head.resources).iter().try_for_each(|_| frames.skip())?;
        }
        let (state, unknown) = head.restore(&mut frames)?;
        head.ledger.sections = Default::default();
        frames.release();
        let timers = state.calendars().flat_map(|(_, calendar)| calendar.timers());
        let unread = FxHashSet::from_iter(timers.filter_map(|(_, _, events, index)| {
            if let Address::Entity(entity) = events.address(index) { Some(entity) } else { None }
        }));
        Ok((state, unknown, Unpacking { frames, head, tables, next_row: 0, tags, unread }))
    }
}

impl Unpacking<'_> {
    /// Whether an entity that has a timer was among those so far.
    pub(crate) fn has_read(&self, entity: Entity) -> bool {
        !self.unread.contains(&entity)
    }

    /// Adds some more of the entities to `state`, and returns how many. At the end that is none.
    pub(crate) fn read_some(&mut self, state: &mut State) -> Result<usize> {
        while self.tables.pop_if(|table| table.rows as usize == self.next_row).is_some() {
            self.next_row = 0;
        }
        let Some(table) = self.tables.last() else { return self.frames.end().map(|()| 0) };
        let (first, Head { components, events, ledger, .. }) = (self.next_row, &self.head);
        let (rows, mut ids) = (GROUP_ROWS.min(table.rows as usize - first), Vec::<Entity>::new());
        Decoder::run(self.frames.next()?, |input| ids.decode(input, rows))
            .map_err(|_| inconsistent("ids"))?;
        ids.iter().for_each(|id| _ = self.unread.remove(id));

        let part =
            |all: &Flags| all.iter().skip(first / 64).take(GROUP_ROWS / 64).copied().collect();
        let mut flags = vec![(Flag::SwitchedOff, part(&table.switched_off))];
        let mut columns = Vec::new();
        for (at, column) in table.columns.iter().enumerate() {
            let position = column.component as usize;
            let saved = components.get(position).ok_or_else(|| inconsistent("types"))?;
            let unknown =
                || indivisible(&format!("this program does not know all of `{}`", saved.name()));
            let declaration = saved.declaration().ok_or_else(unknown)?;
            let (mut values, mut is_known) = ((declaration.values)(), true);
            let (frame, unknowns) = ((self.frames.next()?, rows), &mut Unknowns::default());
            saved.decode(frame, Some(&mut *values), unknowns, &mut |_, _| is_known = false)?;
            columns.push(is_known.then_some((declaration, values)).ok_or_else(unknown)?);

            flags.push((Flag::Disabled(at), part(&column.switched_off)));
            for (change, owners) in ledger.readers[position].views.iter().enumerate() {
                let views = owners.iter().cloned().zip(&column.unread[change]);
                flags.extend(views.map(|(owner, it)| (Flag::Unread(at, change, owner), part(it))));
            }
        }
        for (event, muted) in &table.muted {
            let event = events.get(*event as usize).and_then(|event| event.declaration());
            flags.extend(event.map(|event| (Flag::Muted(event.name()), part(muted))));
        }
        for (tag, carriers) in &self.tags {
            let carried = MovingRows::flags_of(ids.iter().map(|id| carriers.contains(id)));
            flags.push((Flag::Tagged(tag.clone()), carried));
        }
        self.next_row += rows;
        state
            .insert_moving_rows(MovingRows { rows, columns, flags })
            .map_err(does_not_fit)
            .map(|()| rows)
    }
}

fn check_free_of_ids(ledger: &Ledger) -> Result<()> {
    let buffers = ledger.channels.iter().flat_map(|channel| &channel.buffers);
    let mut removals = ledger.readers.iter().flat_map(|readers| &readers.removals);
    let cause = if buffers.flat_map(|it| &it.addresses).any(|&(bits, is_key)| bits != 0 && !is_key)
    {
        "events are waiting that were sent to an `Entity` and not to a `Key`"
    } else if removals.any(|(owner, entities)| !(entities.is_empty() || owner.is_for_index())) {
        "a system has yet to read its `Removed`"
    } else if ledger.origins.keeps_anything() {
        "entities have components or fields that a program did not know"
    } else if ledger.origins.has_left_scenes() {
        "a scene is left or only preloaded"
    } else if !ledger.family.is_empty() {
        "entities have parents"
    } else if !(ledger.disposed_entities.is_empty() && ledger.disposed_components.is_empty()) {
        "disposals are waiting"
    } else {
        return Ok(());
    };
    Err(indivisible(cause))
}

/// Why a checkpoint cannot be divided in another way than it was written.
pub(crate) fn indivisible(cause: &str) -> Error {
    Error::Checkpoint(format!("the checkpoint resumes only on as many ranks as wrote it: {cause}"))
}
