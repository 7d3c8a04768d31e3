//! What a system asks of a calendar while it runs. It is carried out when the system ends.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Address, Addressee, Channel, HeldTimer};
use crate::base::fields::{Bytes, Encoder};
use crate::base::{Key, Threads};
use crate::storage::{Event, Storage};

/// The requests that are worth a task.
const TASK_REQUESTS: usize = 512;

/// In the order of asking.
pub struct TimerRequests<E> {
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
    pub(crate) fn append(&mut self, later: &mut Self) {
        let before = self.events.len();
        let renumbered = |it: Request| Request { number: before + it.number, ..it };
        self.requests.extend(later.requests.drain(..).map(renumbered));
        self.events.append(&mut later.events);
    }

    /// Carries out those for each recipient in the order of their senders' keys, counting from this `step`.
    #[inline(never)]
    pub(crate) fn carry_out(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let mut cancelled = Vec::new();
        put_in_order(&mut self.requests, storage);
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
        self.requests.clear();
        self.events.clear();
    }

    /// In a divided world, hands them to the channel's outbox instead.
    #[cold]
    pub(crate) fn hold(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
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

/// Finds the recipients' keys too. It is compiled once, and not for each type of event.
fn put_in_order(requests: &mut [Request], storage: &Storage) {
    let (threads, are_all_own) = (Threads::of_current_pool(), AtomicBool::new(true));
    threads.for_each_chunk(requests, TASK_REQUESTS, &|_, some| {
        some.iter_mut().for_each(|request| request.recipient = request.to.key(storage));
        if some.iter().any(|it| it.sender.is_some_and(|sender| sender != it.recipient)) {
            are_all_own.store(false, Relaxed);
        }
    });
    // Most entities set timers only for themselves, and then each one's are in order.
    if !are_all_own.into_inner() {
        requests.sort_by_key(|request| request.sender);
    }
    // Between two cancellations, order shows only among the timers of one step. Those are filed together.
    threads.for_each_chunk(requests, TASK_REQUESTS, &|_, some| {
        some.split_mut(|it| it.steps == 0).for_each(|sets| sets.sort_by_key(|it| it.steps));
    });
}
