//! Carrying events to the ranks of their recipients.
//!
//! What rows send is held back until a handler needs it or the stage ends, and then all of it travels
//! in one exchange. What a general system sends stays: every rank runs that system, and so has it.
//! Invariant: an event keeps its batch and its sender's key, and one sender's events keep their order.
//! Those decide the order of delivery, so the division cannot show in it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::agreement::check_portable;
use super::home;
use crate::events::{Address, Parcel, Sack, SavedParcel};
use crate::fields::{Decoder, Encoder};
use crate::schema::{Declaration, Role};
use crate::storage::EventId;
use crate::{Error, Key, Result, World};

/// The batches that rows have sent since the last exchange. All ranks list the same events.
#[derive(Default)]
pub(crate) struct Post(Vec<(EventId, Range<u64>)>);

impl Post {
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

    /// It is collective.
    pub(crate) fn deliver(&mut self, world: &mut World) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut outgoing = vec![Vec::new(); world.ranks().count()];
        for (position, (event, batches)) in self.0.iter().enumerate() {
            for batch in batches.clone() {
                let declaration = world.storage.registry.event(*event);
                let sacks = outgoing.iter_mut().zip(sort_by_rank(world, *event, batch));
                for (parcels, sack) in sacks.filter(|(_, sack)| !sack.is_empty()) {
                    let parcel = sack.close().map_err(|fault| declaration.schema().error(&fault));
                    parcels.push((position, batch - batches.start, parcel?));
                }
            }
        }
        let incoming = world.ranks().exchange("the events", outgoing)?;
        for (position, nth, parcel) in incoming.into_iter().flatten() {
            let held = self.0.get(position).filter(|(_, it)| it.contains(&(it.start + nth)));
            let cause = "a system that sends events must run on all ranks or on none";
            let (event, batches) = held.ok_or_else(|| Error::Invalid(cause.into()))?;
            world.take_in(*event, batches.start + nth, &parcel)?;
        }
        self.0.clear();
        Ok(())
    }
}

/// Takes a batch out of its channel. Where entities move, a key may be on any rank by the time of delivery.
fn sort_by_rank(world: &mut World, event: EventId, batch: u64) -> Vec<Sack> {
    let World { storage, channels, is_divided_by_key, .. } = world;
    let mut sacks = Vec::from_iter((0..storage.ranks.count()).map(|_| Sack::default()));
    channels.open(event).withdraw(batch, |parcel| {
        for (index, (sender, address)) in parcel.letters().enumerate() {
            let to = match address {
                Address::Listeners => None,
                Address::Key(key) => Some(key),
                Address::Entity(entity) => match storage.key(entity) {
                    None => continue,
                    key => key,
                },
            };
            let home = to.filter(|_| *is_divided_by_key).map(|key| storage.ranks.home(key));
            let ranks = home.map_or(0..sacks.len(), |home| home..home + 1);
            for sack in &mut sacks[ranks] {
                sack.put(sender, to, |out| parcel.encode_payload(index, out));
            }
        }
    });
    sacks
}

/// An event that was waiting when a checkpoint was taken.
struct Letter {
    /// Its event, batch and sender; then how many that sender had published, and whether it is published.
    order: (usize, u64, Option<Key>, usize, bool),
    event: EventId,
    to: Option<Key>,
    payload: Vec<u8>,
}

impl World {
    fn take_in(&mut self, event: EventId, batch: u64, saved: &SavedParcel) -> Result<()> {
        let declaration = self.storage.registry.event(event);
        let mut payloads = (declaration.values)();
        Decoder::run(&saved.payloads.0, |input| payloads.decode(input, saved.addresses.len()))
            .map_err(|fault| declaration.schema().error(&fault))?;
        self.channels.open(event).insert(batch, Parcel::restore(saved, payloads, false));
        Ok(())
    }

    /// Whether any event waits for a handler.
    #[doc(hidden)]
    pub fn has_waiting_events(&mut self) -> bool {
        let mut events = self.storage.registry.events();
        events.any(|(event, _)| !self.channels.open(event).parcels().is_empty())
    }

    /// For a world that was divided by key among `count` ranks, and is now divided anew. It is the first
    /// of those ranks' worlds, and takes its share of the events that waited there and in the `others`.
    #[doc(hidden)]
    pub fn inherit_events<E: From<Error>>(
        &mut self,
        count: usize,
        others: impl Iterator<Item = Result<Self, E>>,
    ) -> Result<(), E> {
        let (ranks, mut letters) = (self.ranks().clone(), Vec::new());
        let is_due = |rank, to: Option<Key>| {
            to.map_or(rank == 0, |key| home(key, count) == rank && ranks.owns(key))
        };
        let events = Vec::from_iter(self.storage.registry.events());
        for &(event, _) in &events {
            self.withdraw_all(event, event, &|to| is_due(0, to), &mut letters)?;
        }
        for (rank, other) in (1..).zip(others) {
            let mut other = other?;
            for &(event, declaration) in &events {
                let same = other.storage.registry.events().find(|it| it.1.id == declaration.id);
                let Some((theirs, _)) = same else { continue };
                let before = letters.len();
                other.withdraw_all(theirs, event, &|to| is_due(rank, to), &mut letters)?;
                let batches = [self.channels.open(event), other.channels.open(theirs)];
                if letters.len() > before && batches[0].next_batch() != batches[1].next_batch() {
                    let cause = format!("only some ranks have sent `{}`", declaration.name());
                    return Err(Error::indivisible(&cause).into());
                }
            }
        }

        letters.sort_by_key(|letter| letter.order);
        for batch in letters.chunk_by(|a, b| (a.event, a.order.1) == (b.event, b.order.1)) {
            let mut sack = Sack::default();
            for Letter { order: (_, _, sender, ..), to, payload, .. } in batch {
                sack.put(*sender, *to, |out| out.bytes.extend(payload));
            }
            let parcel = sack.close().expect("the payloads were encoded before");
            self.take_in(batch[0].event, batch[0].order.1, &parcel)?;
        }
        Ok(())
    }

    /// Empties a channel, and keeps the letters that are wanted, as those of `event`.
    fn withdraw_all(
        &mut self,
        channel: EventId,
        event: EventId,
        is_wanted: &dyn Fn(Option<Key>) -> bool,
        letters: &mut Vec<Letter>,
    ) -> Result<()> {
        let (schema, mut fault) = (self.storage.registry.event(channel).schema(), None);
        let channel = self.channels.open(channel);
        while let Some(batch) = channel.first_batch() {
            let mut published = FxHashMap::<Option<Key>, usize>::default();
            channel.withdraw(batch, |parcel| {
                for (index, (sender, address)) in parcel.letters().enumerate() {
                    let to = if let Address::Key(key) = address { Some(key) } else { None };
                    let so_far = published.entry(sender).or_default();
                    let order = (event.index(), batch, sender, *so_far, to.is_none());
                    *so_far += usize::from(to.is_none());
                    match Encoder::run(|out| parcel.encode_payload(index, out)) {
                        Ok(_) if !is_wanted(to) => {}
                        Ok(payload) => letters.push(Letter { order, event, to, payload }),
                        Err(cause) => fault = Some(cause),
                    }
                }
            });
        }
        fault.map_or(Ok(()), |fault| Err(schema.error(&fault)))
    }
}
