//! The timers that are due, on their way from their homes to entities that move between ranks.
//!
//! A home sends each to the rank that last set one for its recipient. If the recipient is not there, that rank searches
//! for it, as for any event. All ranks get the timers whose recipients may move or be born before they are handled.
//! Invariant: the timers of one recipient travel together, and so keep their order.

use std::collections::BTreeMap;

use super::events::{key_of, receive};
use super::search::locate;
use super::timers::unfit;
use super::{open_events, tag_of};
use crate::access::Core;
use crate::base::{Key, Result};
use crate::events::{Packer, Parcel};
use crate::storage::EventId;

/// Every so many steps, a home forgets where those were who have no timer left.
const TIDY_STEPS: u64 = 32;

/// A type of event, and the batch of its timers that are due.
type Due = (EventId, u64);

/// Begins a step: the timers that are due become events. It is collective.
///
/// `prompt_handlers` counts those of an event that are sure to run before any entity is born or moves.
pub(crate) fn release_timers(
    core: &mut Core,
    prompt_handlers: &dyn Fn(EventId) -> usize,
) -> Result<()> {
    let (mut handled, step) = (Vec::new(), core.steps);
    for (event, _) in open_events(core) {
        let channel = core.channels.open(event);
        let batch = channel.release_timers_as_one_batch(step);
        if step.is_multiple_of(TIDY_STEPS) {
            channel.outbox.last_setters.retain(|_, &mut (_, due)| due >= step);
        }
        if !core.division.is_by_key && channel.reader_count() > 0 {
            channel.batch_mut(batch).iter_mut().for_each(|it| it.address_by_key(&core.storage));
            handled.push((event, batch));
        }
    }
    if handled.is_empty() {
        return Ok(());
    }
    let ranks = core.division.ranks.clone();
    let tag = |event| tag_of(core.storage.registry.event(event));
    let own = handled.iter().filter(|&&(event, batch)| !core.read(event).batch(batch).is_empty());
    let own = Vec::from_iter(own.map(|&(event, _)| tag(event)));
    let tags = ranks.reduce("whether timers are due", own, |mut all, more| {
        all.extend(more);
        all.sort_unstable();
        all.dedup();
        all
    })?;
    handled.retain(|&(event, _)| tags.contains(&tag(event)));
    let is_prompt = |&(event, _): &Due| prompt_handlers(event) == core.read(event).reader_count();
    let (prompt, late): (Vec<Due>, Vec<Due>) = handled.into_iter().partition(is_prompt);
    if !late.is_empty() {
        send_to_all(core, &late)?;
    }
    if prompt.is_empty() { Ok(()) } else { send_to_recipients(core, &prompt) }
}

fn send_to_all(core: &mut Core, due: &[Due]) -> Result<()> {
    let (ranks, mut own) = (core.division.ranks.clone(), Vec::new());
    for &(event, batch) in due {
        let declaration = core.storage.registry.event(event);
        for buffer in core.read(event).batch(batch) {
            let mut packer = Packer::default();
            for (index, (_, address)) in buffer.senders_and_addresses().enumerate() {
                packer.put(None, key_of(address), |out| buffer.encode_payload(index, out));
            }
            let parcel = packer.close().map_err(unfit(declaration))?;
            own.push((ranks.number(), tag_of(declaration), batch, parcel));
        }
    }
    let all = ranks.concatenate("the timers that are due", own)?.into_iter();
    all.filter(|it| it.0 != ranks.number())
        .try_for_each(|(_, tag, batch, parcel)| receive(core, tag, batch, &parcel, true))
}

fn send_to_recipients(core: &mut Core, due: &[Due]) -> Result<()> {
    forward(core, due, &|core, event, key| {
        core.read(event).outbox.last_setters.get(&key).map(|&(rank, _)| rank as usize)
    })?;
    let buffers = due.iter().flat_map(|&(event, batch)| core.read(event).batch(batch));
    let keys = buffers.flat_map(|it| it.senders_and_addresses()).filter_map(|it| key_of(it.1));
    let found = locate(core, keys.filter(|&key| core.storage.find(key).is_none()).collect())?;
    forward(core, due, &|_, _, key| found.get(&key).copied())?;

    // By this empty buffer each rank knows that timers are due, which a row may yet cancel.
    for &(event, batch) in due {
        let declaration = core.storage.registry.event(event);
        let none = Packer::default().close().map_err(unfit(declaration))?;
        receive(core, tag_of(declaration), batch, &none, true)?;
    }
    Ok(())
}

/// Sends on the timers whose recipients are not here, and for which `rank_of` names another rank. It is collective.
fn forward(
    core: &mut Core,
    due: &[Due],
    rank_of: &dyn Fn(&Core, EventId, Key) -> Option<usize>,
) -> Result<()> {
    let ranks = core.division.ranks.clone();
    let mut outgoing: Vec<Vec<(u64, u64, Parcel)>> = ranks.lists();
    for &(event, batch) in due {
        let (mut packers, mut staying) = (BTreeMap::<usize, Packer>::new(), Vec::new());
        for buffer in core.read(event).batch(batch) {
            let stays = buffer.senders_and_addresses().enumerate().map(|(index, (_, address))| {
                let absent = key_of(address).filter(|&key| core.storage.find(key).is_none());
                let rank = absent.and_then(|key| rank_of(core, event, key));
                let Some(rank) = rank.filter(|&rank| rank != ranks.number()) else { return true };
                let packer = packers.entry(rank).or_default();
                packer.put(None, absent, |out| buffer.encode_payload(index, out));
                false
            });
            staying.push(Vec::from_iter(stays));
        }
        let buffers = core.channels.open(event).batch_mut(batch).iter_mut();
        buffers.zip(staying).for_each(|(buffer, stays)| buffer.retain(&stays));
        let declaration = core.storage.registry.event(event);
        for (rank, packer) in packers {
            let parcel = packer.close().map_err(unfit(declaration))?;
            outgoing[rank].push((tag_of(declaration), batch, parcel));
        }
    }
    let mut incoming = ranks.exchange("some timers that are due", outgoing)?.into_iter().flatten();
    incoming.try_for_each(|(tag, batch, parcel)| receive(core, tag, batch, &parcel, true))
}
