//! Carrying events to the ranks of their recipients.
//!
//! What rows send is held back until a handler needs it or the stage ends, and then all of it travels
//! in one exchange. What a general system sends stays: every rank runs that system, and so has it.
//! Invariant: an event keeps its batch and its sender's key, and one sender's events keep their order.
//! Those decide the order of delivery, so the division cannot show in it.

use std::ops::Range;

use super::agreement::check_portable;
use super::{is_divided_by_key, ranks_of};
use crate::access::Core;
use crate::base::fields::Decoder;
use crate::base::{Error, Result};
use crate::events::{Address, EventBuffer, SavedBuffer, SavedBufferBuilder};
use crate::storage::{Declaration, EventId, Role};

/// The batches that rows have sent since the last exchange. All ranks list the same events.
#[derive(Default)]
pub(crate) struct OutgoingEvents(Vec<(EventId, Range<u64>)>);

impl OutgoingEvents {
    /// Fails for a type of event that cannot travel.
    pub(crate) fn check(event: &'static Declaration) -> Result<()> {
        if let Role::Event { bubbles: true } = event.role {
            let cause = format!("on several ranks, `{}` cannot bubble", event.name());
            return Err(Error::Invalid(cause));
        }
        check_portable(event)
    }

    pub(crate) fn hold(&mut self, event: EventId, batches: Range<u64>) {
        self.0.push((event, batches));
    }

    pub(crate) fn holds(&self, event: EventId) -> bool {
        self.0.iter().any(|&(held, _)| held == event)
    }

    /// Exchanges the held batches with the other ranks. It is collective.
    pub(crate) fn deliver(&mut self, core: &mut Core) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut outgoing = vec![Vec::new(); ranks_of(core).count()];
        for (position, (event, batches)) in self.0.iter().enumerate() {
            for batch in batches.clone() {
                let declaration = core.storage.registry.event(*event);
                let builders = outgoing.iter_mut().zip(sort_by_rank(core, *event, batch));
                for (buffers, builder) in builders.filter(|(_, builder)| !builder.is_empty()) {
                    let buffer =
                        builder.close().map_err(|fault| declaration.schema().error(&fault));
                    buffers.push((position, batch - batches.start, buffer?));
                }
            }
        }
        let incoming = ranks_of(core).exchange("the events", outgoing)?;
        for (position, nth, buffer) in incoming.into_iter().flatten() {
            let held = self.0.get(position).filter(|(_, it)| it.contains(&(it.start + nth)));
            let cause = "a system that sends events must run on all ranks or on none";
            let (event, batches) = held.ok_or_else(|| Error::Invalid(cause.into()))?;
            add_received_events(core, *event, batches.start + nth, &buffer)?;
        }
        self.0.clear();
        Ok(())
    }
}

/// Takes a batch out of its channel. Where entities move, a key may be on any rank by the time of delivery.
fn sort_by_rank(core: &mut Core, event: EventId, batch: u64) -> Vec<SavedBufferBuilder> {
    let (ranks, by_key) = (ranks_of(core).clone(), is_divided_by_key(core));
    let Core { storage, channels, .. } = core;
    let mut builders = Vec::from_iter((0..ranks.count()).map(|_| SavedBufferBuilder::default()));
    channels.open(event).withdraw(batch, |buffer| {
        for (index, (sender, address)) in buffer.senders_and_addresses().enumerate() {
            let to = match address {
                Address::Listeners => None,
                Address::Key(key) => Some(key),
                Address::Entity(entity) => match storage.key(entity) {
                    None => continue,
                    key => key,
                },
            };
            let home = to.filter(|_| by_key).map(|key| ranks.home(key));
            let targets = home.map_or(0..builders.len(), |home| home..home + 1);
            for builder in &mut builders[targets] {
                builder.put(sender, to, |out| buffer.encode_payload(index, out));
            }
        }
    });
    builders
}

pub(super) fn add_received_events(
    core: &mut Core,
    event: EventId,
    batch: u64,
    saved: &SavedBuffer,
) -> Result<()> {
    let declaration = core.storage.registry.event(event);
    let mut payloads = (declaration.values)();
    Decoder::run(&saved.payloads.0, |input| payloads.decode(input, saved.addresses.len()))
        .map_err(|fault| declaration.schema().error(&fault))?;
    core.channels.open(event).insert(batch, EventBuffer::restore(saved, payloads, false));
    Ok(())
}

/// Whether any event waits for a handler.
pub(crate) fn has_waiting_events(core: &mut Core) -> bool {
    let mut events = core.storage.registry.events();
    events.any(|(event, _)| !core.channels.open(event).buffers().is_empty())
}
