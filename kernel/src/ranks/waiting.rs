//! The events and timers that waited in a checkpoint, when a run resumes on another number of ranks.
//!
//! Every rank starts from the first shard's world. Whichever rank reads a shard passes on what waited there.
//! Invariant: each event reaches its recipient's rank once, though several shards may have had a copy.

use rustc_hash::FxHashMap;

use super::events::{key_of, receive};
use super::timers::{self, Timers};
use super::{event_of, open_events, tag_of};
use crate::access::Core;
use crate::base::fields::{Bytes, Encoder, Fields};
use crate::base::{Entity, Key, Result};
use crate::events::{Calendar, Channel, Packer};
use crate::persist::indivisible;
use crate::storage::Declaration;

/// Up to so many ranks, an array of all the keys that have parts is smaller than a hash table of one rank's.
const FEW_RANKS: usize = 8;

/// What one rank has found waiting in the shards that it has read.
pub struct Inheritance {
    is_by_key: bool,
    shards: usize,
    /// For each rank.
    events: Vec<Vec<WaitingEvent>>,
    timers: Vec<Vec<Timers>>,
}

#[derive(Clone, Fields)]
struct WaitingEvent {
    /// Sorts by type of event, batch, sender, that sender's earlier publications, and whether it is one.
    order: (u64, u64, Option<Key>, usize, bool),
    to: Option<Key>,
    is_timed: bool,
    payload: Bytes,
}

impl Inheritance {
    /// Empties the first of so many `shards`' worlds of all that is to be passed on.
    pub(crate) fn new(core: &mut Core, is_by_key: bool, shards: usize) -> Self {
        let ranks = &core.division.ranks;
        let own = Self { is_by_key, shards, events: ranks.lists(), timers: ranks.lists() };
        if let Some(parts) = ranks.parts().filter(|_| ranks.count() <= FEW_RANKS) {
            core.storage.keys.expect(parts.len());
        }
        for (event, _) in open_events(core) {
            let channel = core.channels.open(event);
            channel.calendar = Calendar::default();
            own.batches(channel).into_iter().for_each(|batch| channel.discard(batch));
        }
        own
    }

    /// In a world divided by space, all ranks had the same events but for the unsent ones.
    fn batches(&self, channel: &Channel) -> Vec<u64> {
        if self.is_by_key { channel.batches() } else { channel.outbox.unsent.clone() }
    }

    /// Takes what waits in `theirs`, which is the world of a `shard` without its entities.
    pub(crate) fn take(
        &mut self,
        core: &mut Core,
        (shard, theirs): (usize, &Core),
        is_alive: &dyn Fn(Entity) -> bool,
    ) -> Result<()> {
        for (event, declaration) in open_events(theirs) {
            let (channel, ranks) = (theirs.read(event), &core.division.ranks);
            timers::deal(&channel.calendar, declaration, is_alive, ranks, &mut self.timers)?;
            if channel.buffers().is_empty() {
                continue;
            }
            let own = event_of(core, tag_of(declaration))?;
            if core.channels.open(own).next_batch() != channel.next_batch() {
                let cause = format!("only some ranks have sent `{}`", declaration.name());
                return Err(indivisible(&cause));
            }
            for batch in self.batches(channel) {
                self.take_batch(core, shard, (declaration, channel), batch)?;
            }
        }
        Ok(())
    }

    fn take_batch(
        &mut self,
        core: &Core,
        shard: usize,
        (declaration, channel): (&'static Declaration, &Channel),
        batch: u64,
    ) -> Result<()> {
        let (ranks, tag) = (&core.division.ranks, tag_of(declaration));
        let is_timed = channel.timed_batches().contains(&batch);
        let mut published = FxHashMap::<Option<Key>, usize>::default();
        for buffer in channel.batch(batch) {
            for (index, (sender, address)) in buffer.senders_and_addresses().enumerate() {
                let (to, so_far) = (key_of(address), published.entry(sender).or_default());
                let order = (tag, batch, sender, *so_far, to.is_none());
                *so_far += usize::from(to.is_none());
                let targets = match to {
                    _ if !self.is_by_key => ranks.number()..ranks.number() + 1,
                    Some(key) if ranks.home_among(key, self.shards) == shard => {
                        ranks.home(key)..ranks.home(key) + 1
                    }
                    None if shard == 0 => 0..ranks.count(),
                    _ => continue,
                };
                let payload = Encoder::run(|out| buffer.encode_payload(index, out));
                let payload = Bytes(payload.map_err(|fault| declaration.schema().error(&fault))?);
                let event = WaitingEvent { order, to, is_timed, payload };
                self.events[targets].iter_mut().for_each(|list| list.push(event.clone()));
            }
        }
        Ok(())
    }

    /// Passes all on, once the entities are where they belong. It is collective.
    pub(crate) fn hand_over(self, core: &mut Core) -> Result<()> {
        let mut waiting = core.division.ranks.exchange("the waiting events", self.events)?.concat();
        waiting.sort_by_key(|it| it.order);
        for batch in waiting.chunk_by(|a, b| (a.order.0, a.order.1) == (b.order.0, b.order.1)) {
            let mut packer = Packer::default();
            for WaitingEvent { order: (_, _, sender, ..), to, payload, .. } in batch {
                packer.put(*sender, *to, |out| out.bytes.extend(&payload.0));
            }
            let parcel = packer.close().expect("the payloads were encoded before");
            receive(core, batch[0].order.0, batch[0].order.1, &parcel, batch[0].is_timed)?;
        }
        if !core.division.ranks.are_several() {
            let events = open_events(core).into_iter();
            events.for_each(|(event, _)| core.channels.open(event).outbox.unsent.clear());
        }
        timers::settle(core, self.timers)
    }
}
