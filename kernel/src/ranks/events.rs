//! Carrying events to the ranks of their recipients.
//!
//! What rows send is *unsent*, and lies with its sender, until a handler needs it. In a world divided by key it
//! leaves at the end of its stage at the latest. What a general system sends stays: every rank runs that
//! system, and so has it.
//! Invariant: an event keeps its batch and its sender's key, and one sender's events keep their order.
//! Those decide the order of delivery, so the division cannot show in it.

use super::search::locate;
use super::timers::{self, Timers};
use super::{event_of, open_events, tag_of};
use crate::access::Core;
use crate::base::fields::Fields;
use crate::base::{Error, Key, Result, Threads, map};
use crate::events::{Address, EventBuffer, EventIndex, Parcel};
use crate::storage::{Declaration, EventId};

/// The events that are worth waking other threads for.
const MANY_EVENTS: usize = 4096;

/// Where the unsent events of one type go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// To the rank that has the recipient, which stays there until all handlers have run.
    Recipient,
    /// To all ranks, since it may not.
    Everywhere,
}

#[derive(Fields)]
enum Item {
    /// The tag of their type, and their batch.
    Events(u64, u64, Parcel),
    Timers(Timers),
}

/// Where one event goes.
#[derive(Clone, Copy)]
enum Route {
    To(usize),
    All,
}

/// Carries the unsent events of some types, and all timers that are held. It is collective.
pub(crate) fn carry(core: &mut Core, events: &[(EventId, Reach)]) -> Result<()> {
    hold_by_key(core);
    let (ranks, is_by_key) = (core.division.ranks.clone(), core.division.is_by_key);
    let must_search = !is_by_key && events.iter().any(|&(_, reach)| reach == Reach::Recipient);
    let found = must_search.then(|| locate(core, absent_keys(core, events))).transpose()?;
    let mut outgoing = ranks.lists();
    for &(event, reach) in events {
        let route = |to: Option<Key>| match (to, &found) {
            (Some(key), _) if is_by_key => Route::To(ranks.home(key)),
            (Some(key), Some(found)) if reach == Reach::Recipient => {
                Route::To(found.get(&key).copied().unwrap_or(ranks.number()))
            }
            _ => Route::All,
        };
        let (declaration, channel) =
            (core.storage.registry.event(event), core.channels.open(event));
        for batch in std::mem::take(&mut channel.outbox.unsent) {
            let (buffers, own) = (channel.batch_mut(batch), ranks.number());
            for (rank, parcel) in dispatch(buffers, declaration, (own, ranks.count()), &route)? {
                outgoing[rank].push(Item::Events(tag_of(declaration), batch, parcel));
            }
        }
    }
    for (rank, held) in timers::take_held(core) {
        outgoing[rank].push(Item::Timers(held));
    }

    for (rank, items) in ranks.exchange("the events", outgoing)?.into_iter().enumerate() {
        items.into_iter().try_for_each(|item| match item {
            Item::Events(tag, batch, parcel) => receive(core, tag, batch, &parcel, false),
            Item::Timers(held) => timers::receive(core, Some(rank), held),
        })?;
    }
    timers::file_timers(core)
}

/// Gives the unsent events keys in place of ids, which mean nothing once their entities have moved.
pub(crate) fn hold_by_key(core: &mut Core) {
    for (event, _) in open_events(core) {
        let channel = core.channels.open(event);
        for batch in channel.outbox.unsent.clone() {
            channel.batch_mut(batch).iter_mut().for_each(|it| it.address_by_key(&core.storage));
        }
    }
}

/// The recipients that are to be searched for.
fn absent_keys(core: &Core, events: &[(EventId, Reach)]) -> Vec<Key> {
    let mut lists = Vec::new();
    for &(event, _) in events.iter().filter(|&&(_, reach)| reach == Reach::Recipient) {
        let channel = core.read(event);
        let buffers = channel.outbox.unsent.iter().flat_map(|&batch| channel.batch(batch));
        lists.extend(buffers.map(|buffer| (buffer, Vec::new())));
    }
    let storage = &core.storage;
    threads_for(lists.iter().map(|it| it.0)).for_each(&mut lists, 0, &|_, (buffer, absent)| {
        let keys = buffer.senders_and_addresses().filter_map(|(_, address)| key_of(address));
        absent.extend(keys.filter(|&key| storage.find(key).is_none()));
    });
    lists.into_iter().flat_map(|(_, absent)| absent).collect()
}

/// Takes the events that go to other ranks out of one batch, and packs them. Those for all ranks stay too.
fn dispatch(
    buffers: &mut [EventBuffer],
    declaration: &'static Declaration,
    (own, ranks): (usize, usize),
    route: &(dyn Fn(Option<Key>) -> Route + Sync),
) -> Result<Vec<(usize, Parcel)>> {
    let threads = threads_for(buffers.iter());
    // For each buffer: which of its events stay, and the positions of those for each rank.
    let mut sorted = vec![(Vec::new(), Vec::new()); buffers.len()];
    threads.for_each(&mut sorted, 0, &|number, (stays, by_rank)| {
        by_rank.resize(ranks, Vec::new());
        for (index, (_, address)) in (0_u32..).zip(buffers[number].senders_and_addresses()) {
            let to = match route(key_of(address)) {
                Route::To(rank) => rank..rank + 1,
                Route::All => 0..ranks,
            };
            stays.push(to.contains(&own));
            to.filter(|&rank| rank != own).for_each(|rank| by_rank[rank].push(index));
        }
    });

    let pack = |rank: usize| {
        let events = (0..).zip(&sorted).flat_map(|(buffer, (_, by_rank))| {
            by_rank[rank].iter().map(move |&index| EventIndex { buffer, index })
        });
        Ok((rank, Parcel::of_rows(declaration, buffers, events)?))
    };
    let gets_any = |&rank: &usize| sorted.iter().any(|(_, by_rank)| !by_rank[rank].is_empty());
    let parcels = map((0..ranks).filter(gets_any).collect(), threads.are_shared(), &pack);
    threads.for_each(buffers, 0, &|number, buffer| {
        if sorted[number].0.contains(&false) {
            buffer.retain(&sorted[number].0);
        }
    });
    parcels.map_err(|fault| declaration.schema().error(&fault))
}

/// Adds events from elsewhere to the end of their batch.
pub(super) fn receive(
    core: &mut Core,
    tag: u64,
    batch: u64,
    parcel: &Parcel,
    is_timed: bool,
) -> Result<()> {
    let event = event_of(core, tag)?;
    let (declaration, channel) = (core.storage.registry.event(event), core.channels.open(event));
    if batch >= channel.next_batch() {
        let cause = "a system that sends events must run on all ranks or on none";
        return Err(Error::Invalid(cause.into()));
    }
    let buffer = parcel.open(declaration).map_err(|fault| declaration.schema().error(&fault))?;
    channel.insert(batch, buffer, is_timed);
    Ok(())
}

/// An event that has no key is for all listeners.
pub(super) fn key_of(address: Address) -> Option<Key> {
    if let Address::Key(key) = address { Some(key) } else { None }
}

fn threads_for<'a>(buffers: impl Iterator<Item = &'a EventBuffer>) -> Threads {
    Threads::of_current_pool().only_if(buffers.map(EventBuffer::len).sum::<usize>() > MANY_EVENTS)
}
