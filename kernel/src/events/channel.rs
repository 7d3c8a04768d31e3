//! The queue of one type of event, and how far each handler has read it.
//!
//! Invariant: a buffer stays until the end of the step in which the last handler reads it. With no
//! handler, that is the end of the step.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::buffer::SavedBuffer;
use super::calendar::Calendar;
use super::losses::Losses;
use super::outbox::Outbox;
use super::{Address, EventBuffer, LostEvents};
use crate::base::fields::{Fault, Fields};
use crate::base::{Key, Result, SyncCell};
use crate::storage::{Event, EventId, StateId, Storage};

#[derive(Default)]
pub(crate) struct Channel {
    /// In the order of their batches.
    buffers: Vec<EventBuffer>,
    /// Emptied buffers. First in, first out, so each task of a steady step gets one of its own size.
    spare: VecDeque<EventBuffer>,
    /// Empty buffers that tasks hold between their runs. So one set grows large, and is used in every step.
    stand_ins: Vec<EventBuffer>,
    next_batch: u64,
    /// The batch that takes the events sent through the world, until a system sends or reads.
    open_batch: Option<u64>,
    readers: Vec<Reader>,
    pub(crate) calendar: Calendar,
    pub(crate) losses: Losses,
    pub(crate) outbox: Outbox,
}

struct Reader {
    owner: StateId,
    /// The first batch that it has not read. Handlers of one event may run side by side.
    next_batch: AtomicU64,
}

/// A channel as a snapshot or a checkpoint holds it.
#[derive(Clone, Default, Fields)]
pub(crate) struct SavedChannel {
    pub(crate) next_batch: u64,
    open_batch: Option<u64>,
    readers: Vec<(StateId, u64)>,
    pub(crate) buffers: Vec<SavedBuffer>,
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
            buffers: self.buffers.iter().map(EventBuffer::save).collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn restore(saved: &SavedChannel, buffers: Vec<EventBuffer>) -> Self {
        let &SavedChannel { next_batch, open_batch, ref readers, .. } = saved;
        let readers =
            readers.iter().cloned().map(|(owner, next)| Reader { owner, next_batch: next.into() });
        Self { buffers, next_batch, open_batch, readers: readers.collect(), ..Self::default() }
    }

    /// Finds or adds a handler, and returns its position. A new one reads all that is still here.
    pub(crate) fn subscribe(&mut self, owner: StateId) -> usize {
        self.readers.iter().position(|reader| reader.owner == owner).unwrap_or_else(|| {
            self.readers.push(Reader { owner, next_batch: AtomicU64::new(0) });
            self.readers.len() - 1
        })
    }

    #[inline]
    pub(crate) fn buffers(&self) -> &[EventBuffer] {
        &self.buffers
    }

    /// Counts everything as read by a handler, and returns the first buffer that was not.
    pub(crate) fn read(&self, reader: usize) -> usize {
        let cursor = &self.readers[reader].next_batch;
        let first = self.first_of(cursor.load(Relaxed));
        cursor.store(self.next_batch, Relaxed);
        first
    }

    fn first_of(&self, batch: u64) -> usize {
        self.buffers.partition_point(|buffer| buffer.batch < batch)
    }

    /// Adds a task's buffer to the current batch, and leaves an empty one in its place.
    pub(crate) fn post(&mut self, buffer: &mut EventBuffer) {
        if buffer.len() != 0 {
            let empty = self.stand_ins.pop().or_else(|| self.spare.pop_front());
            let mut empty = empty.unwrap_or_else(|| buffer.another());
            (buffer.batch, buffer.is_stand_in, empty.is_stand_in) = (self.next_batch, false, true);
            self.buffers.push(mem::replace(buffer, empty));
        }
    }

    /// Gives a task that is about to run an emptied buffer for its stand-in, if there is one.
    pub(crate) fn equip(&mut self, stand_in: &mut EventBuffer) {
        if let Some(spare) = self.spare.pop_front() {
            self.stand_ins.push(mem::replace(stand_in, spare));
        }
    }

    /// Ends the batch of one run of a system.
    pub(crate) fn end_batch(&mut self) {
        self.next_batch += 1;
    }

    pub(crate) fn next_batch(&self) -> u64 {
        self.next_batch
    }

    /// Adds an event that no system sent. The channel must be `E`'s.
    pub(crate) fn push<E: Event>(&mut self, address: Address, event: E) {
        let batch = self.buffers.last().map(|last| last.batch);
        let unread = |batch| self.readers.iter().all(|it| it.next_batch.load(Relaxed) <= batch);
        if batch != self.open_batch || !batch.is_some_and(unread) {
            let mut buffer = self.spare.pop_front().unwrap_or_else(EventBuffer::new::<E>);
            buffer.batch = self.next_batch;
            self.buffers.push(buffer);
            self.open_batch = Some(self.next_batch);
            self.end_batch();
        }
        let buffer = self.buffers.last_mut().expect("an open buffer");
        buffer.writer().push(None, address, event);
    }

    /// Recycles what all have read. Returns the slowest handler and how many events wait for it.
    fn trim(&mut self) -> Option<(&StateId, usize)> {
        if self.buffers.is_empty() {
            return None;
        }
        let slowest = self.readers.iter().min_by_key(|reader| reader.next_batch.load(Relaxed));
        let read = self.first_of(slowest.map_or(u64::MAX, |it| it.next_batch.load(Relaxed)));
        if slowest.is_none() {
            let no_handler = self.buffers.iter().map(|buffer| buffer.len() as u64).sum();
            self.losses.add(LostEvents { no_handler, ..LostEvents::default() });
        }
        // Timers bring a buffer of their own each step, so those would pile up.
        for mut buffer in self.buffers.drain(..read).filter(|buffer| !buffer.is_timed) {
            buffer.clear();
            self.spare.push_back(buffer);
        }
        Some((&slowest?.owner, self.buffers.iter().map(EventBuffer::len).sum()))
    }
}

/// Timers.
impl Channel {
    /// The channel must be `E`'s.
    pub(crate) fn set_timer<E: Event>(
        &mut self,
        due: u64,
        to: Address,
        storage: &Storage,
        event: E,
    ) {
        self.calendar.set(due, [(to, to.key(storage), event)].into_iter());
    }

    /// Cancels a recipient's timers that are not yet due, and returns its key.
    pub(crate) fn cancel_timers(&mut self, to: Address, storage: &Storage) -> Key {
        let key = to.key(storage);
        self.calendar.cancel(key);
        key
    }

    /// Cancels those that are due, for the handlers that have yet to take them.
    pub(crate) fn withdraw_due_timers(&mut self, recipients: &mut [Key], storage: &Storage) {
        recipients.sort_unstable();
        for buffer in self.buffers.iter_mut().filter(|it| it.is_timed && !recipients.is_empty()) {
            let stays = |(_, to): (_, Address)| recipients.binary_search(&to.key(storage)).is_err();
            buffer.retain(&Vec::from_iter(buffer.senders_and_addresses().map(stays)));
        }
    }

    #[inline]
    fn release_timers(&mut self, step: u64) {
        while let Some(mut buffer) = self.calendar.take_due(step) {
            if buffer.len() != 0 {
                (buffer.batch, buffer.is_timed) = (self.next_batch, true);
                self.buffers.push(buffer);
                self.end_batch();
            }
        }
    }

    /// The batches of timers that are due.
    pub(crate) fn timed_batches(&self) -> Vec<u64> {
        self.buffers.iter().filter(|buffer| buffer.is_timed).map(|buffer| buffer.batch).collect()
    }

    pub(crate) fn restore_timed_batches(&mut self, batches: &[u64]) {
        self.buffers
            .iter_mut()
            .for_each(|buffer| buffer.is_timed = batches.contains(&buffer.batch));
    }
}

/// What a divided world needs. There, all ranks count the same batches.
impl Channel {
    pub(crate) fn reader_count(&self) -> usize {
        self.readers.len()
    }

    /// Those that have a buffer.
    pub(crate) fn batches(&self) -> Vec<u64> {
        self.buffers.chunk_by(|a, b| a.batch == b.batch).map(|same| same[0].batch).collect()
    }

    pub(crate) fn batch(&self, batch: u64) -> &[EventBuffer] {
        &self.buffers[self.first_of(batch)..self.first_of(batch + 1)]
    }

    pub(crate) fn batch_mut(&mut self, batch: u64) -> &mut [EventBuffer] {
        let buffers = self.first_of(batch)..self.first_of(batch + 1);
        &mut self.buffers[buffers]
    }

    pub(crate) fn discard(&mut self, batch: u64) {
        self.buffers.retain(|buffer| buffer.batch != batch);
    }

    /// Adds a buffer from elsewhere to the end of a batch. It takes the place of a spare one.
    pub(crate) fn insert(&mut self, batch: u64, mut buffer: EventBuffer, is_timed: bool) {
        (buffer.batch, buffer.is_timed) = (batch, is_timed);
        self.spare.pop_back();
        self.buffers.insert(self.first_of(batch + 1), buffer);
    }

    /// Notes that rows have sent the batches from `first` on. Those need not travel if nobody handles them.
    pub(crate) fn hold_back(&mut self, first: u64) {
        self.open_batch = None;
        self.outbox.unsent.extend((first..self.next_batch).filter(|_| !self.readers.is_empty()));
    }

    /// Makes events of the timers that are due, and returns their batch, which counts also if there is none.
    pub(crate) fn release_timers_as_one_batch(&mut self, step: u64) -> u64 {
        let batch = self.next_batch;
        while let Some(mut buffer) = self.calendar.take_due(step) {
            (buffer.batch, buffer.is_timed) = (batch, true);
            self.buffers.push(buffer);
        }
        // Only the channels that have handlers are sure to be open on all ranks.
        self.next_batch += u64::from(!self.readers.is_empty());
        self.open_batch = None;
        batch
    }

    /// Whether a handler has yet to take timers that are due.
    pub(crate) fn has_unread_timers(&self) -> bool {
        let first = self.readers.iter().map(|reader| reader.next_batch.load(Relaxed)).min();
        self.buffers[self.first_of(first.unwrap_or(u64::MAX))..].iter().any(|it| it.is_timed)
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

    pub(crate) fn is_open(&self, event: EventId) -> bool {
        event.index() < self.0.len()
    }

    /// A channel that has been opened.
    #[inline]
    pub(crate) fn get(&self, event: EventId) -> &SyncCell<Channel> {
        &self.0[event.index()].1
    }

    /// Begins a step: the timers that are due become events.
    #[inline]
    pub(crate) fn release_timers(&mut self, step: u64) {
        self.0.iter_mut().for_each(|(_, channel)| channel.get_mut().release_timers(step));
    }

    /// Any type of event that has timers.
    pub(crate) fn with_timers(&mut self) -> Option<EventId> {
        self.0
            .iter_mut()
            .find_map(|(event, it)| event.filter(|_| !it.get_mut().calendar.is_empty()))
    }

    /// Ends a step, and yields each channel's slowest handler with the events that wait for it.
    pub(crate) fn trim(&mut self) -> impl Iterator<Item = (EventId, &StateId, usize)> {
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
