//! The queue of one type of event, and how far each handler has read it.
//!
//! Invariant: a parcel stays until the end of the step in which the last handler reads it. With no
//! handler, that is the end of the step.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::parcel::SavedParcel;
use super::{Address, Parcel};
use crate::Event;
use crate::fields::Fault;
use crate::storage::{EventId, Owner};
use crate::sync_cell::SyncCell;

#[derive(Default)]
pub(crate) struct Channel {
    /// In the order of their batches.
    parcels: Vec<Parcel>,
    /// Emptied parcels. First in, first out, so each task of a steady step gets one of its own size.
    spare: VecDeque<Parcel>,
    next_batch: u64,
    /// The batch that takes the events sent through the world, until a system sends or reads.
    open_batch: Option<u64>,
    readers: Vec<Reader>,
}

struct Reader {
    owner: Owner,
    /// The first batch that it has not read. Handlers of one event may run side by side.
    next_batch: AtomicU64,
}

/// A channel as a snapshot or a checkpoint holds it.
#[derive(Clone, Default, crate::Fields)]
pub(crate) struct SavedChannel {
    pub(crate) next_batch: u64,
    open_batch: Option<u64>,
    readers: Vec<(Owner, u64)>,
    pub(crate) parcels: Vec<SavedParcel>,
}

impl Channel {
    pub(crate) fn save(&self) -> Result<SavedChannel, Fault> {
        Ok(SavedChannel {
            next_batch: self.next_batch,
            open_batch: self.open_batch,
            readers: self
                .readers
                .iter()
                .map(|it| (it.owner.clone(), it.next_batch.load(Relaxed)))
                .collect(),
            parcels: self.parcels.iter().map(Parcel::save).collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn restore(saved: &SavedChannel, parcels: Vec<Parcel>) -> Self {
        let &SavedChannel { next_batch, open_batch, ref readers, .. } = saved;
        let readers =
            readers.iter().cloned().map(|(owner, next)| Reader { owner, next_batch: next.into() });
        Self { parcels, spare: VecDeque::new(), next_batch, open_batch, readers: readers.collect() }
    }

    /// Finds or adds a handler, and returns its position. A new one reads all that is still here.
    pub(crate) fn subscribe(&mut self, owner: Owner) -> usize {
        self.readers.iter().position(|reader| reader.owner == owner).unwrap_or_else(|| {
            self.readers.push(Reader { owner, next_batch: AtomicU64::new(0) });
            self.readers.len() - 1
        })
    }

    #[inline]
    pub(crate) fn parcels(&self) -> &[Parcel] {
        &self.parcels
    }

    /// Counts everything as read by a handler, and returns the first parcel that was not.
    pub(crate) fn read(&self, reader: usize) -> usize {
        let cursor = &self.readers[reader].next_batch;
        let first = self.first_of(cursor.load(Relaxed));
        cursor.store(self.next_batch, Relaxed);
        first
    }

    fn first_of(&self, batch: u64) -> usize {
        self.parcels.partition_point(|parcel| parcel.batch < batch)
    }

    /// Adds a task's parcel to the current batch, and leaves an empty one in its place.
    pub(crate) fn post(&mut self, parcel: &mut Parcel) {
        if parcel.len() != 0 {
            parcel.batch = self.next_batch;
            let empty = self.spare.pop_front().unwrap_or_else(|| parcel.another());
            self.parcels.push(mem::replace(parcel, empty));
        }
    }

    /// Ends the batch of one run of a system.
    pub(crate) fn end_batch(&mut self) {
        self.next_batch += 1;
    }

    pub(crate) fn next_batch(&self) -> u64 {
        self.next_batch
    }

    pub(crate) fn first_batch(&self) -> Option<u64> {
        self.parcels.first().map(|parcel| parcel.batch)
    }

    /// Removes the parcels of one batch, and shows each to `visit`.
    pub(crate) fn withdraw(&mut self, batch: u64, mut visit: impl FnMut(&Parcel)) {
        for mut parcel in self.parcels.extract_if(.., |parcel| parcel.batch == batch) {
            visit(&parcel);
            parcel.clear();
            self.spare.push_back(parcel);
        }
    }

    /// Adds a parcel from elsewhere to the end of a batch. It takes the place of a spare one.
    pub(crate) fn insert(&mut self, batch: u64, mut parcel: Parcel) {
        parcel.batch = batch;
        self.spare.pop_back();
        self.parcels.insert(self.parcels.partition_point(|it| it.batch <= batch), parcel);
    }

    /// Adds an event that no system sent. The channel must be `E`'s.
    pub(crate) fn push<E: Event>(&mut self, address: Address, event: E) {
        let batch = self.parcels.last().map(|last| last.batch);
        let unread = |batch| self.readers.iter().all(|it| it.next_batch.load(Relaxed) <= batch);
        if batch != self.open_batch || !batch.is_some_and(unread) {
            let mut parcel = self.spare.pop_front().unwrap_or_else(Parcel::new::<E>);
            parcel.batch = self.next_batch;
            self.parcels.push(parcel);
            self.open_batch = Some(self.next_batch);
            self.end_batch();
        }
        let parcel = self.parcels.last_mut().expect("an open parcel");
        parcel.writer().push(None, address, event);
    }

    /// Recycles what all have read. Returns the slowest handler and how many events wait for it.
    fn trim(&mut self) -> Option<(&Owner, usize)> {
        if self.parcels.is_empty() {
            return None;
        }
        let slowest = self.readers.iter().min_by_key(|reader| reader.next_batch.load(Relaxed));
        let read = self.first_of(slowest.map_or(u64::MAX, |it| it.next_batch.load(Relaxed)));
        for mut parcel in self.parcels.drain(..read) {
            parcel.clear();
            self.spare.push_back(parcel);
        }
        Some((&slowest?.owner, self.parcels.iter().map(Parcel::len).sum()))
    }
}

/// A channel for each type of event. The schedule keeps a sender apart from all other users of one.
#[derive(Default)]
pub(crate) struct Channels(Vec<(Option<EventId>, SyncCell<Channel>)>);

impl Channels {
    #[inline]
    pub(crate) fn open(&mut self, event: EventId) -> &mut Channel {
        if event.index() >= self.0.len() {
            self.0.resize_with(event.index() + 1, Default::default);
        }
        let (id, channel) = &mut self.0[event.index()];
        *id = Some(event);
        channel.get_mut()
    }

    pub(crate) fn find(&self, event: EventId) -> Option<&SyncCell<Channel>> {
        self.0.get(event.index()).map(|(_, channel)| channel)
    }

    /// A channel that has been opened.
    #[inline]
    pub(crate) fn get(&self, event: EventId) -> &SyncCell<Channel> {
        &self.0[event.index()].1
    }

    /// Ends a step, and yields each channel's slowest handler with the events that wait for it.
    pub(crate) fn trim(&mut self) -> impl Iterator<Item = (EventId, &Owner, usize)> {
        self.0.iter_mut().filter_map(|(event, channel)| {
            let (owner, waiting) = channel.get_mut().trim()?;
            Some(((*event)?, owner, waiting))
        })
    }

    /// Removes one system's handlers. The positions of the others change.
    pub(crate) fn unsubscribe(&mut self, system: &str) {
        for (_, channel) in &mut self.0 {
            channel.get_mut().readers.retain(|reader| &*reader.owner.system != system);
        }
    }
}
