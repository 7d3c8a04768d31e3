//! What a system asks of a calendar while it runs. It is carried out when the system ends.

use super::{Address, Channel};
use crate::base::Key;
use crate::storage::{Event, Storage};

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
        self.requests.push(Request { sender, to, steps });
        self.events.push(event);
    }

    /// Takes over those of a later task.
    pub(crate) fn append(&mut self, later: &mut Self) {
        self.requests.append(&mut later.requests);
        self.events.append(&mut later.events);
    }

    /// Carries them out in the order of their senders' keys, counting from this `step`.
    #[inline(never)]
    pub(crate) fn carry_out(&mut self, channel: &mut Channel, storage: &Storage, step: u64) {
        let mut cancelled = Vec::new();
        for (_, at) in by_sender(&self.requests) {
            let Request { to, steps, .. } = self.requests[at];
            match self.events[at].take() {
                Some(event) => channel.set_timer(step.saturating_add(steps), to, storage, event),
                None => cancelled.push(channel.cancel_timers(to, storage)),
            }
        }
        channel.withdraw_due_timers(&mut cancelled, storage);
        self.requests.clear();
        self.events.clear();
    }
}

/// It is compiled once, and not for each type of event.
fn by_sender(requests: &[Request]) -> Vec<(Option<Key>, usize)> {
    let mut order = Vec::from_iter(requests.iter().map(|request| request.sender).zip(0..));
    order.sort_unstable();
    order
}
