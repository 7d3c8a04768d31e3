//! What a system asks of a calendar while it runs. It is carried out when the system ends.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Address, Addressee, Calendar, Channel, HeldTimer};
use crate::base::fields::{Bytes, Encoder};
use crate::base::{Key, Threads, prefetch};
use crate::storage::{Event, Storage};

/// The requests that are worth a task.
const TASK_REQUESTS: usize = 512;

/// One task's, in the order of asking.
pub(crate) struct TimerRequests<E> {
    requests: Vec<Request>,
    /// For each request: its event, or `None` to cancel.
    events: Vec<Option<E>>,
}

#[derive(Clone, Copy)]
struct Request {
    sender: Option<Key>,
    to: Address,
    /// Found when it is carried out.
    recipient: Key,
    /// 0 cancels.
    steps: u64,
    /// Its place among the events.
    number: usize,
}

impl<E> Default for TimerRequests<E> {
    fn default() -> Self {
        Self { requests: Vec::new(), events: Vec::new() }
    }
}

impl<E: Event> TimerRequests<E> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    #[inline]
    pub(crate) fn push(&mut self, sender: Option<Key>, to: Address, steps: u64, event: Option<E>) {
        let number = self.events.len();
        self.requests.push(Request { sender, to, recipient: Key(0), steps, number });
        self.events.push(event);
    }

    /// Takes over those of a later task.
    fn append(&mut self, later: &mut Self) {
        let before = self.events.len();
        let renumbered = |it: Request| Request { number: before + it.number, ..it };
        self.requests.extend(later.requests.drain(..).map(renumbered));
        self.events.append(&mut later.events);
    }

    /// Carries them out one after another. Their recipients have been found.
    fn carry_out_in_order(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let mut cancelled = Vec::new();
        for alike in self.requests.chunk_by(|a, b| a.steps == b.steps) {
            if alike[0].steps == 0 {
                cancelled.extend(alike.iter().map(|it| channel.cancel_timers(it.to, storage)));
            } else {
                let mut event = |it: &Request| self.events[it.number].take().expect("it has one");
                let timers = alike.iter().map(|it| (it.to, it.recipient, event(it)));
                channel.calendar.set(step.saturating_add(alike[0].steps), timers);
            }
        }
        channel.withdraw_due_timers(&mut cancelled, storage);
    }

    fn clear(&mut self) {
        self.requests.clear();
        self.events.clear();
    }

    /// In a divided world, hands them to the channel's outbox instead.
    #[cold]
    fn hold(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let (batch, is_alive) = (channel.next_batch(), |it| storage.entities.locate(it).is_some());
        for (Request { sender, to, steps, .. }, event) in
            self.requests.drain(..).zip(self.events.drain(..))
        {
            let payload = Encoder::run(|out| event.iter().for_each(|event| event.encode(out)));
            channel.outbox.timers.push(HeldTimer {
                batch,
                sender,
                recipient: to.key(storage),
                addressee: Addressee::of(to, &is_alive),
                due: (steps > 0).then(|| step.saturating_add(steps)),
                payload: Bytes(payload.expect("an event that travels can be encoded")),
            });
        }
    }
}

/// What all tasks of one system have asked. It keeps their memory for its next run.
pub struct TimerBatch<E> {
    lists: Vec<TimerRequests<E>>,
    in_use: usize,
}

impl<E> Default for TimerBatch<E> {
    fn default() -> Self {
        Self { lists: Vec::new(), in_use: 0 }
    }
}

impl<E: Event> TimerBatch<E> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.in_use == 0
    }

    /// Takes the next task's requests, and leaves it an empty list.
    pub(crate) fn add(&mut self, task: &mut TimerRequests<E>) {
        self.lists.resize_with(self.lists.len().max(self.in_use + 1), TimerRequests::default);
        mem::swap(&mut self.lists[self.in_use], task);
        task.clear();
        self.in_use += 1;
    }

    /// Carries out those for each recipient in the order of their senders' keys, counting from this `step`.
    #[inline(never)]
    pub(crate) fn carry_out(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let lists = &mut self.lists[..mem::take(&mut self.in_use)];
        let Survey { are_all_own, has_cancellations } = find_recipients(
            &mut Vec::from_iter(lists.iter_mut().map(|it| &mut it.requests[..])),
            storage,
        );
        // Most entities only set timers for themselves. Order then shows only among those of one step.
        if are_all_own && !has_cancellations {
            file_by_step(lists, &mut channel.calendar, step);
        } else if let [all, later @ ..] = lists {
            later.iter_mut().for_each(|list| all.append(list));
            put_in_order(&mut all.requests, are_all_own);
            all.carry_out_in_order(channel, storage, step);
        }
        lists.iter_mut().for_each(TimerRequests::clear);
    }

    /// In a divided world, hands them to the channel's outbox instead.
    #[cold]
    pub(crate) fn hold(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let lists = &mut self.lists[..mem::take(&mut self.in_use)];
        lists.iter_mut().for_each(|list| list.hold(channel, storage, step));
    }
}

/// Sorts each part of the requests by step, and then fills each step's day, on all threads.
fn file_by_step<E: Event>(lists: &mut [TimerRequests<E>], calendar: &mut Calendar, step: u64) {
    let parts = lists.iter_mut().flat_map(|TimerRequests { requests, events }| {
        requests.chunks_mut(TASK_REQUESTS).zip(events.chunks_mut(TASK_REQUESTS))
    });
    let mut parts = Vec::from_iter(parts.map(|(requests, events)| (requests, events, Vec::new())));
    let count: usize = parts.iter().map(|(requests, ..)| requests.len()).sum();
    let threads = Threads::of_current_pool().only_if(count > TASK_REQUESTS);
    threads.for_each_chunk(&mut parts, 1, &|_, parts| {
        for (requests, events, runs) in parts {
            sort_by_steps(requests, &mut |a, b| events.swap(a, b));
            runs.extend(
                requests.chunk_by(|a, b| a.steps == b.steps).map(|it| (it[0].steps, it.len())),
            );
        }
    });
    let mut days = BTreeMap::<u64, Vec<_>>::new();
    for (mut requests, mut events, runs) in parts {
        for (steps, len) in runs {
            let both = requests.split_off_mut(..len).zip(events.split_off_mut(..len));
            let (requests, events) = both.expect("each request has an event");
            let timers = requests.iter().zip(events);
            let timers =
                timers.map(|(it, event)| (it.to, it.recipient, event.take().expect("it has one")));
            days.entry(step.saturating_add(steps)).or_default().push(timers);
        }
    }
    calendar.set_all(days, threads);
}

// The rest is compiled once, and not for each type of event.

struct Survey {
    /// Whether each request is from its recipient, or all are from one general system.
    are_all_own: bool,
    has_cancellations: bool,
}

fn find_recipients(lists: &mut [&mut [Request]], storage: &Storage) -> Survey {
    let count: usize = lists.iter().map(|it| it.len()).sum();
    let threads = Threads::of_current_pool().only_if(count > TASK_REQUESTS);
    let (are_all_own, has_cancellations) = (AtomicBool::new(true), AtomicBool::new(false));
    threads.for_each(lists, 0, &|_, list| {
        threads.for_each_chunk(list, TASK_REQUESTS, &|_, some| {
            for request in &*some {
                if let Address::Entity(entity) = request.to
                    && let Some(at) = storage.entities.locate(entity)
                {
                    prefetch(&storage.table(at.table).keys()[at.row()]);
                }
            }
            some.iter_mut().for_each(|request| request.recipient = request.to.key(storage));
            if some.iter().any(|it| it.sender.is_some_and(|sender| sender != it.recipient)) {
                are_all_own.store(false, Relaxed);
            }
            if some.iter().any(|it| it.steps == 0) {
                has_cancellations.store(true, Relaxed);
            }
        });
    });
    Survey {
        are_all_own: are_all_own.into_inner(),
        has_cancellations: has_cancellations.into_inner(),
    }
}

/// Sorts one task's share of a list, and has its events follow through `swap`.
fn sort_by_steps(requests: &mut [Request], swap: &mut dyn FnMut(usize, usize)) {
    requests.sort_by_key(|it| it.steps);
    for start in 0..requests.len() {
        // Each cycle of the permutation is followed once, since it leaves its requests with their own numbers.
        let mut at = start;
        loop {
            let from = mem::replace(&mut requests[at].number, at) % TASK_REQUESTS;
            if from == start || from == at {
                break;
            }
            swap(at, from);
            at = from;
        }
    }
}

fn put_in_order(requests: &mut [Request], are_all_own: bool) {
    if !are_all_own {
        requests.sort_by_key(|request| request.sender);
    }
    // Between two cancellations, order shows only among the timers of one step. Those are filed together.
    Threads::of_current_pool().for_each_chunk(requests, TASK_REQUESTS, &|_, some| {
        some.split_mut(|it| it.steps == 0).for_each(|sets| sets.sort_by_key(|it| it.steps));
    });
}
