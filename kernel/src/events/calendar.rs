//! The events of one type that wait for a later step.
//!
//! They are filed by that step, so a step touches only those that are due. Cancelling only notes the
//! recipient. The timers that it stands for are dropped when they are due, or in a sweep that comes
//! once there have been enough cancellations to pay for it.
//!
//! Invariant: a recipient's timers lie in the order in which they were set, which depends on neither threads nor rows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Address, EventBuffer, SavedBuffer};
use crate::base::fields::{Fault, Fields, retain_flagged};
use crate::base::{Key, Result, Threads};
use crate::storage::{Declaration, Event};

#[derive(Default)]
pub(crate) struct Calendar {
    days: BTreeMap<u64, Day>,
    /// For a recipient, the number below which its timers are cancelled.
    cancelled: FxHashMap<Key, u64>,
    next_number: u64,
    /// With the cancelled ones.
    waiting: usize,
    cancellations_since_sweep: usize,
}

/// The timers of one step.
struct Day {
    events: EventBuffer,
    /// For each, its recipient's key, and a number that rises with the time of setting.
    timers: Vec<(Key, u64)>,
}

/// A [`Day`] as a snapshot or a checkpoint holds it, without the cancelled timers.
#[derive(Fields)]
pub(crate) struct SavedDay {
    due: u64,
    pub(crate) recipients: Vec<Key>,
    pub(crate) events: SavedBuffer,
}

impl Calendar {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.days.is_empty()
    }

    /// Sets timers for one step, each with its recipient's address and key.
    pub(super) fn set<E: Event>(
        &mut self,
        due: u64,
        timers: impl Iterator<Item = (Address, Key, E)>,
    ) {
        let day = self.days.entry(due).or_insert_with(Day::new::<E>);
        self.waiting += day.extend(timers, self.next_number);
        self.next_number += 1;
    }

    /// The same for several steps side by side, each of which has some lists.
    pub(super) fn set_all<E: Event>(
        &mut self,
        steps: BTreeMap<u64, Vec<impl ExactSizeIterator<Item = (Address, Key, E)> + Send>>,
        threads: Threads,
    ) {
        self.waiting += steps.values().flatten().map(ExactSizeIterator::len).sum::<usize>();
        let take =
            |(due, lists)| (due, self.days.remove(&due).unwrap_or_else(Day::new::<E>), lists);
        let (mut days, number) = (Vec::from_iter(steps.into_iter().map(take)), self.next_number);
        threads.for_each_chunk(&mut days, 1, &|_, days| {
            for (_, day, lists) in days {
                lists.drain(..).for_each(|timers| _ = day.extend(timers, number));
            }
        });
        self.days.extend(days.into_iter().map(|(due, day, _)| (due, day)));
        self.next_number += 1;
    }

    /// Sets one timer, from the encoding of its event.
    pub(crate) fn set_encoded(
        &mut self,
        due: u64,
        (to, recipient): (Address, Key),
        event: &Declaration,
        payload: &[u8],
    ) -> Result<(), Fault> {
        let new_day = || Day { events: EventBuffer::holding((event.values)()), timers: Vec::new() };
        let day = self.days.entry(due).or_insert_with(new_day);
        day.events.addresses.push(to);
        day.events.decode_payloads(payload).inspect_err(|_| day.timers.clear())?;
        day.timers.push((recipient, self.next_number));
        self.next_number += 1;
        self.waiting += 1;
        Ok(())
    }

    pub(super) fn cancel(&mut self, recipient: Key) {
        if self.is_empty() {
            return;
        }
        self.cancelled.insert(recipient, self.next_number);
        self.cancellations_since_sweep += 1;
        if self.cancellations_since_sweep > self.waiting / 2 {
            self.days.retain(|_, day| day.drop_cancelled(&self.cancelled));
            self.waiting = self.days.values().map(|day| day.timers.len()).sum();
            self.cancelled.clear();
            self.cancellations_since_sweep = 0;
        }
    }

    /// Takes out the events of the earliest step, if that has come.
    #[inline]
    pub(super) fn take_due(&mut self, step: u64) -> Option<EventBuffer> {
        let mut day = self.days.first_entry().filter(|first| *first.key() <= step)?.remove();
        self.waiting -= day.timers.len();
        day.drop_cancelled(&self.cancelled);
        Some(day.events)
    }

    /// Each timer that is not cancelled: its step, its recipient, and its place in a buffer.
    pub(crate) fn timers(&self) -> impl Iterator<Item = (u64, Key, &EventBuffer, usize)> {
        self.days.iter().flat_map(move |(&due, day)| {
            let live = (0..day.timers.len()).filter(move |&at| day.is_live(at, &self.cancelled));
            live.map(move |at| (due, day.timers[at].0, &day.events, at))
        })
    }

    pub(crate) fn save(&self) -> Result<Vec<SavedDay>, Fault> {
        let mut saved = Vec::new();
        for (&due, day) in &self.days {
            let live = (0..day.timers.len()).filter(|&at| day.is_live(at, &self.cancelled));
            let recipients = Vec::from_iter(live.clone().map(|at| day.timers[at].0));
            if !recipients.is_empty() {
                saved.push(SavedDay { due, recipients, events: day.events.save_some(live)? });
            }
        }
        Ok(saved)
    }

    /// Adds a saved day, whose events these are. `None` if its parts do not fit together.
    pub(crate) fn restore(&mut self, saved: &SavedDay, events: EventBuffer) -> Option<()> {
        let timers = Vec::from_iter(saved.recipients.iter().map(|&key| (key, 0)));
        (timers.len() == events.len() && events.senders.is_empty()).then_some(())?;
        (self.waiting, self.next_number) = (self.waiting + timers.len(), 1);
        self.days.insert(saved.due, Day { events, timers }).is_none().then_some(())
    }
}

impl Day {
    fn new<E: Event>() -> Self {
        Self { events: EventBuffer::new::<E>(), timers: Vec::new() }
    }

    /// Returns how many timers it has added.
    fn extend<E: Event>(
        &mut self,
        timers: impl Iterator<Item = (Address, Key, E)>,
        number: u64,
    ) -> usize {
        let (mut events, before) = (self.events.writer(), self.timers.len());
        self.timers.extend(timers.map(|(to, key, event)| {
            events.push(None, to, event);
            (key, number)
        }));
        self.timers.len() - before
    }

    fn is_live(&self, at: usize, cancelled: &FxHashMap<Key, u64>) -> bool {
        let (recipient, number) = self.timers[at];
        cancelled.get(&recipient).is_none_or(|&below| number >= below)
    }

    /// Returns whether any timer is left.
    fn drop_cancelled(&mut self, cancelled: &FxHashMap<Key, u64>) -> bool {
        if !cancelled.is_empty() {
            let live = Vec::from_iter((0..self.timers.len()).map(|at| self.is_live(at, cancelled)));
            self.events.retain(&live);
            retain_flagged(&mut self.timers, &live);
        }
        !self.timers.is_empty()
    }
}
