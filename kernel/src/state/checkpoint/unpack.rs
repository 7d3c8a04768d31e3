//! Reading a checkpoint a few rows at a time, for a world that is to be divided anew.
//!
//! Invariant: the entities get new ids, so a checkpoint in which anything goes by id is refused.

use std::collections::BTreeSet;
use std::io::Read;
use std::mem::take;
use std::sync::Arc;

use super::GROUP_ROWS;
use super::frames::FrameReader;
use super::read::{Checkpoint, Head, misfit};
use crate::fields::{Decoder, Values};
use crate::ranks::{Flag, Party};
use crate::schema::Unknowns;
use crate::state::ledger::{Flags, Ledger, SavedTable};
use crate::state::rebuild::inconsistent;
use crate::{Entity, Error, Result, Unknown, World};

/// The rows of a checkpoint that are still to be read.
pub struct Unpacking<'a> {
    frames: FrameReader<Box<dyn Read + 'a>>,
    head: Head,
    /// The last is being read.
    tables: Vec<SavedTable>,
    next_row: usize,
    tags: Vec<(Arc<str>, BTreeSet<Entity>)>,
}

impl<'a> Checkpoint<'a> {
    /// The world without its entities, what is unknown in that, and the entities.
    #[doc(hidden)]
    pub fn unpack(self) -> Result<(World, Vec<Unknown>, Unpacking<'a>)> {
        let mut frames = self.frames;
        let mut head = Head::read(&mut frames)?;
        check_free_of_ids(&head.ledger)?;
        let (mut tables, tags) = (take(&mut head.ledger.tables), take(&mut head.ledger.tags));
        tables.reverse();
        head.ledger.vacancies.clear();
        head.ledger.origins.forget_entities();
        let (world, unknown) = head.restore(&mut frames)?;
        Ok((world, unknown, Unpacking { frames, head, tables, next_row: 0, tags }))
    }
}

impl Unpacking<'_> {
    /// Adds some more of the entities to `world`, and returns how many. At the end that is none.
    pub fn read_into(&mut self, world: &mut World) -> Result<usize> {
        while self.tables.pop_if(|table| table.rows as usize == self.next_row).is_some() {
            self.next_row = 0;
        }
        let Some(table) = self.tables.last() else { return self.frames.end().map(|()| 0) };
        let (first, Head { components, events, ledger, .. }) = (self.next_row, &self.head);
        let (rows, mut ids) = (GROUP_ROWS.min(table.rows as usize - first), Vec::<Entity>::new());
        Decoder::run(self.frames.next()?, |input| ids.decode(input, rows))
            .map_err(|_| inconsistent("ids"))?;

        let part =
            |all: &Flags| all.iter().skip(first / 64).take(GROUP_ROWS / 64).copied().collect();
        let mut flags = vec![(Flag::SwitchedOff, part(&table.switched_off))];
        let mut columns = Vec::new();
        for (at, column) in table.columns.iter().enumerate() {
            let position = column.component as usize;
            let saved = components.get(position).ok_or_else(|| inconsistent("types"))?;
            let unknown = || {
                Error::indivisible(&format!("this program does not know all of `{}`", saved.name()))
            };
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
            let carried = Party::flags_of(ids.iter().map(|id| carriers.contains(id)));
            flags.push((Flag::Tagged(tag.clone()), carried));
        }
        self.next_row += rows;
        world.lodge(Party { rows, columns, flags }).map_err(misfit).map(|()| rows)
    }
}

fn check_free_of_ids(ledger: &Ledger) -> Result<()> {
    let parcels = ledger.channels.iter().flat_map(|channel| &channel.parcels);
    let mut removals = ledger.readers.iter().flat_map(|readers| &readers.removals);
    let cause = if parcels.flat_map(|it| &it.addresses).any(|&(bits, is_key)| bits != 0 && !is_key)
    {
        "events are waiting that were sent to an `Entity` and not to a `Key`"
    } else if removals.any(|(_, entities)| !entities.is_empty()) {
        "a system has yet to read its `Removed`"
    } else if ledger.origins.keeps_anything() {
        "entities have components or fields that a program did not know"
    } else if !ledger.family.is_empty() {
        "entities have parents"
    } else if !(ledger.disposed_entities.is_empty() && ledger.disposed_components.is_empty()) {
        "disposals are waiting"
    } else {
        return Ok(());
    };
    Err(Error::indivisible(cause))
}
