//! Timers on several ranks.
//!
//! A timer waits on the rank that owns its recipient's key, its *home*, so that one rank decides the order of
//! an entity's timers. Where entities move between ranks, those that are `due` travel to them.
//! Invariant: between two stages, each timer is in the calendar of exactly one rank.

use std::collections::BTreeMap;

use super::{event_of, open_events, tag_of};
use crate::access::Core;
use crate::base::fields::Fault;
use crate::base::{Entity, Error, Ranks, Result};
use crate::events::{Address, Addressee, Calendar, HeldTimer};
use crate::storage::{Declaration, EventId};

/// Some requests, with the tag of their type of event.
pub(super) type Timers = (u64, Vec<HeldTimer>);

/// Takes the requests of rows out of their channels, each with the rank that it goes to.
pub(super) fn take_held(core: &mut Core) -> Vec<(usize, Timers)> {
    let mut all = Vec::new();
    for (event, declaration) in open_events(core) {
        let (ranks, channel) = (&core.division.ranks, core.channels.open(event));
        let is_due_everywhere = !core.division.is_by_key && channel.has_unread_timers();
        let mut by_rank = BTreeMap::<usize, Vec<_>>::new();
        for request in channel.outbox.timers.extract_if(.., |it| it.sender.is_some()) {
            match request.due {
                None if is_due_everywhere => (0..ranks.count())
                    .for_each(|rank| by_rank.entry(rank).or_default().push(request.clone())),
                _ => by_rank.entry(ranks.home(request.recipient)).or_default().push(request),
            }
        }
        all.extend(by_rank.into_iter().map(|(rank, held)| (rank, (tag_of(declaration), held))));
    }
    all
}

/// `setter` is the rank whose rows have asked for them, if that is known.
pub(super) fn receive(core: &mut Core, setter: Option<usize>, (tag, held): Timers) -> Result<()> {
    let event = event_of(core, tag)?;
    let outbox = &mut core.channels.open(event).outbox;
    if let Some(setter) = setter.filter(|_| !core.division.is_by_key) {
        for (recipient, due) in held.iter().filter_map(|it| Some((it.recipient, it.due?))) {
            let last = outbox.last_setters.entry(recipient).or_default();
            *last = (setter as u32, due.max(last.1));
        }
    }
    outbox.timers.extend(held);
    Ok(())
}

/// Carries out all requests. None of them is still to travel.
pub(crate) fn file_timers(core: &mut Core) -> Result<()> {
    open_events(core).into_iter().try_for_each(|(event, _)| file_timers_of(core, event))
}

/// The same for one type of event.
pub(crate) fn file_timers_of(core: &mut Core, event: EventId) -> Result<()> {
    let Core { storage, channels, division, .. } = core;
    let (declaration, channel) = (storage.registry.event(event), channels.open(event));
    let (mut requests, mut cancelled) = (std::mem::take(&mut channel.outbox.timers), Vec::new());
    let are_ids_stable = division.is_by_key || !division.ranks.are_several();
    requests.sort_by_key(|request| (request.batch, request.sender));
    for HeldTimer { recipient, addressee, due, payload, .. } in requests {
        let Some(due) = due else {
            cancelled.push(channel.cancel_timers(Address::Key(recipient), storage));
            continue;
        };
        let holder = || storage.find(recipient).filter(|_| are_ids_stable);
        let to = match addressee {
            _ if !division.ranks.owns(recipient) => continue,
            Addressee::Key => Address::Key(recipient),
            Addressee::Holder => holder().map_or(Address::Key(recipient), Address::Entity),
            Addressee::Gone => Address::Entity(Entity::NOBODY),
        };
        let set = channel.calendar.set_encoded(due, (to, recipient), declaration, &payload.0);
        set.map_err(unfit(declaration))?;
    }
    channel.withdraw_due_timers(&mut cancelled, storage);
    Ok(())
}

/// Fails if the world itself has set or cancelled a timer that only one rank knows of, and that is not its home.
pub(crate) fn check_timers(core: &mut Core) -> Result<()> {
    let mut events = open_events(core).into_iter();
    let Some((_, event)) = events.find(|it| core.channels.open(it.0).outbox.has_strays) else {
        return Ok(());
    };
    Err(Error::Invalid(format!(
        "on several ranks, the world cannot set or cancel a timer of `{}` by an `Entity` after the \
         set-up; give the `Key` on all ranks, or use a row system",
        event.name()
    )))
}

/// Moves the timers that a set-up has left on other ranks than their homes. It is collective.
pub(crate) fn send_timers_home(core: &mut Core) -> Result<()> {
    let mut outgoing = core.division.ranks.lists();
    for (event, declaration) in open_events(core) {
        let Core { storage, channels, division, .. } = core;
        if std::mem::take(&mut channels.open(event).outbox.has_strays) {
            let is_alive = |entity| storage.entities.locate(entity).is_some();
            let calendar = std::mem::take(&mut channels.open(event).calendar);
            deal(&calendar, declaration, &is_alive, &division.ranks, &mut outgoing)?;
        }
    }
    settle(core, outgoing)
}

/// Adds each timer of a calendar to the list for its home.
pub(super) fn deal(
    calendar: &Calendar,
    declaration: &'static Declaration,
    is_alive: &dyn Fn(Entity) -> bool,
    ranks: &Ranks,
    outgoing: &mut [Vec<Timers>],
) -> Result<()> {
    let mut by_rank = ranks.lists();
    for (due, recipient, events, index) in calendar.timers() {
        let timer = HeldTimer::waiting(due, recipient, (events, index), is_alive);
        by_rank[ranks.home(recipient)].push(timer.map_err(unfit(declaration))?);
    }
    for (list, held) in outgoing.iter_mut().zip(by_rank).filter(|(_, held)| !held.is_empty()) {
        list.push((tag_of(declaration), held));
    }
    Ok(())
}

/// Gives each rank its timers. It is collective.
pub(super) fn settle(core: &mut Core, outgoing: Vec<Vec<Timers>>) -> Result<()> {
    let incoming = core.division.ranks.exchange("the timers", outgoing)?;
    incoming.into_iter().flatten().try_for_each(|held| receive(core, None, held))?;
    file_timers(core)
}

pub(super) fn unfit(declaration: &'static Declaration) -> impl Fn(Fault) -> Error {
    |fault| declaration.schema().error(&fault)
}
