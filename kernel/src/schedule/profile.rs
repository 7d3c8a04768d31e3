//! Where the time goes: totals for each system, and spans for a timeline.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Schedule;
use super::node::{Body, Node};
use crate::access::SystemKind;

/// What one system has cost while [`Settings::profile`](super::Settings::profile) was on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemProfile {
    /// The system's name.
    pub name: String,
    /// Its time, added up over the threads that ran its rows, with that of applying its commands.
    pub time: Duration,
    /// The calls of a row system or handler; for a general system, the rows that its queries had.
    pub rows: u64,
    /// Whether it is a handler, whose `rows` are the events delivered to it.
    pub is_handler: bool,
}

/// A stretch of work on one thread. The spans of a thread nest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Span {
    /// A system, the systems of a fused pass, or a system's commands.
    pub name: String,
    /// A worker of the pool, counted from 1, or 0 for a thread outside it.
    pub thread: usize,
    /// When it began, from the making of the schedule.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
    /// The step that it belongs to.
    pub step: u64,
}

impl Schedule {
    /// The cost of each system so far, fused or not, in the order in which they take effect.
    pub fn profile(&self) -> Vec<SystemProfile> {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_unstable_by_key(|node| node.sequence);
        let profile = |node: &Node| SystemProfile {
            name: node.name.to_string(),
            time: Duration::from_nanos(node.cost.nanos.load(Relaxed)),
            rows: node.cost.rows.load(Relaxed),
            is_handler: matches!(node.body, Body::Rows(_, SystemKind::Handler)),
        };
        nodes.into_iter().map(profile).collect()
    }

    /// The spans since the last call, while [`Settings::trace`](super::Settings::trace) was on.
    pub fn take_trace(&mut self) -> Vec<Span> {
        std::mem::take(self.trace.spans.get_mut().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Default)]
pub(super) struct Cost {
    nanos: AtomicU64,
    rows: AtomicU64,
}

impl Cost {
    pub(super) fn add(&self, time: Duration, rows: usize) {
        self.nanos.fetch_add(time.as_nanos() as u64, Relaxed);
        self.rows.fetch_add(rows as u64, Relaxed);
    }
}

pub(super) struct Trace {
    origin: Instant,
    spans: Mutex<Vec<Span>>,
}

impl Default for Trace {
    fn default() -> Self {
        Self { origin: Instant::now(), spans: Mutex::default() }
    }
}

impl Trace {
    /// Records a span of this thread.
    pub(super) fn add(&self, name: String, start: Instant, duration: Duration, step: u64) {
        let thread = rayon::current_thread_index().map_or(0, |worker| worker + 1);
        let span = Span { name, thread, start: start - self.origin, duration, step };
        self.spans.lock().unwrap_or_else(PoisonError::into_inner).push(span);
    }
}
