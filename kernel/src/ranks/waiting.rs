//! The events that waited in the checkpoints of several ranks, when a run resumes on another number.

use rustc_hash::FxHashMap;

use super::events::add_received_events;
use super::{home, ranks_of};
use crate::access::Core;
use crate::base::fields::Encoder;
use crate::base::{Error, Key, Result};
use crate::events::{Address, SavedBufferBuilder};
use crate::persist::indivisible;
use crate::storage::EventId;

/// An event that was waiting when a checkpoint was taken.
struct WaitingEvent {
    /// Sorts by type of event, batch, sender, that sender's earlier publications, and whether it is one.
    order: (usize, u64, Option<Key>, usize, bool),
    event: EventId,
    to: Option<Key>,
    payload: Vec<u8>,
}

/// For a world that was divided by key among `count` ranks, and is now divided anew. It is the first
/// of those ranks' worlds, and takes its share of the events that waited there and in the `others`.
pub(crate) fn inherit_events<E: From<Error>>(
    core: &mut Core,
    count: usize,
    others: impl Iterator<Item = Result<Core, E>>,
) -> Result<(), E> {
    let (ranks, mut waiting) = (ranks_of(core).clone(), Vec::new());
    let is_due = |rank, to: Option<Key>| {
        to.map_or(rank == 0, |key| home(key, count) == rank && ranks.owns(key))
    };
    let events = Vec::from_iter(core.storage.registry.events());
    for &(event, _) in &events {
        withdraw_all(core, event, event, &|to| is_due(0, to), &mut waiting)?;
    }
    for (rank, other) in (1..).zip(others) {
        let mut other = other?;
        for &(event, declaration) in &events {
            let same = other.storage.registry.events().find(|it| it.1.id == declaration.id);
            let Some((theirs, _)) = same else { continue };
            let before = waiting.len();
            withdraw_all(&mut other, theirs, event, &|to| is_due(rank, to), &mut waiting)?;
            let batches = [core.channels.open(event), other.channels.open(theirs)];
            if waiting.len() > before && batches[0].next_batch() != batches[1].next_batch() {
                let cause = format!("only some ranks have sent `{}`", declaration.name());
                return Err(indivisible(&cause).into());
            }
        }
    }

    waiting.sort_by_key(|it| it.order);
    for batch in waiting.chunk_by(|a, b| (a.event, a.order.1) == (b.event, b.order.1)) {
        let mut builder = SavedBufferBuilder::default();
        for WaitingEvent { order: (_, _, sender, ..), to, payload, .. } in batch {
            builder.put(*sender, *to, |out| out.bytes.extend(payload));
        }
        let buffer = builder.close().expect("the payloads were encoded before");
        add_received_events(core, batch[0].event, batch[0].order.1, &buffer)?;
    }
    Ok(())
}

/// Empties a channel, and keeps the events that are wanted, as those of `event`.
fn withdraw_all(
    core: &mut Core,
    channel: EventId,
    event: EventId,
    is_wanted: &dyn Fn(Option<Key>) -> bool,
    waiting: &mut Vec<WaitingEvent>,
) -> Result<()> {
    let (schema, mut fault) = (core.storage.registry.event(channel).schema(), None);
    let channel = core.channels.open(channel);
    while let Some(batch) = channel.first_batch() {
        let mut published = FxHashMap::<Option<Key>, usize>::default();
        channel.withdraw(batch, |buffer| {
            for (index, (sender, address)) in buffer.senders_and_addresses().enumerate() {
                let to = if let Address::Key(key) = address { Some(key) } else { None };
                let so_far = published.entry(sender).or_default();
                let order = (event.index(), batch, sender, *so_far, to.is_none());
                *so_far += usize::from(to.is_none());
                match Encoder::run(|out| buffer.encode_payload(index, out)) {
                    Ok(_) if !is_wanted(to) => {}
                    Ok(payload) => waiting.push(WaitingEvent { order, event, to, payload }),
                    Err(cause) => fault = Some(cause),
                }
            }
        });
    }
    fault.map_or(Ok(()), |fault| Err(schema.error(&fault)))
}
