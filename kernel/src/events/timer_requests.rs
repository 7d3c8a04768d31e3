//! What a system asks of a calendar while it runs. It is carried out when the system ends.

use super::{Address, Channel};
use crate::base::{Key, Threads};
use crate::storage::{Event, Storage};

/// The requests that are worth a task.
const TASK_REQUESTS: usize = 1024;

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
    steps: u64,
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
        self.requests.push(Request { sender, to, recipient: Key(0), steps });
        self.events.push(event);
    }

    /// Takes over those of a later task.
    pub(crate) fn append(&mut self, later: &mut Self) {
        self.requests.append(&mut later.requests);
        self.events.append(&mut later.events);
    }

    /// Carries out those for each recipient in the order of their senders' keys, counting from this `step`.
    #[inline(never)]
    pub(crate) fn carry_out(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let mut cancelled = Vec::new();
        for at in order(&mut self.requests, storage) {
            let Request { to, recipient, steps, .. } = self.requests[at];
            match self.events[at].take() {
                Some(event) => {
                    channel.calendar.set(step.saturating_add(steps), to, recipient, event)
                }
                None => cancelled.push(channel.cancel_timers(to, storage)),
            }
        }
        channel.withdraw_due_timers(&mut cancelled, storage);
        self.requests.clear();
        self.events.clear();
    }
}

/// Finds the recipients' keys too. It is compiled once, and not for each type of event.
fn order(requests: &mut [Request], storage: &Storage) -> Vec<usize> {
    let threads = Threads::of_current_pool();
    threads.for_each_chunk(
        requests,
        threads.chunk_size(requests.len(), TASK_REQUESTS),
        &|_, some| {
            some.iter_mut().for_each(|request| request.recipient = request.to.key(storage));
        },
    );
    let mut order = Vec::from_iter(0..requests.len());
    // Most entities set timers only for themselves, and then each one's are in order.
    if requests.iter().any(|it| it.sender.is_some_and(|sender| sender != it.recipient)) {
        order.sort_by_key(|&at| requests[at].sender);
    }
    order
}
