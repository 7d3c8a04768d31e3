//! Rounds of messages between ranks, and how they end.
//!
//! There is only one kind of *round*. Reports climb a binomial tree to rank 0, its verdict comes back down,
//! and then each rank sends straight to those for which it has something. A report says what its rank came
//! to and whom it will write to, and can carry a value that is merged on the way. So a round takes two small
//! messages for each rank besides those that are needed, and a rank that has failed can always join the one
//! that the others come to next.
//! Invariant: all ranks learn of a failure in the same round, and none starts another.

use std::collections::BTreeMap;
use std::ops::{Range, Sub};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::fields::{Bytes, Decoder, Encoder, Fault, Fields};
use super::{Error, Phase, Result};

/// Some bytes, with the rank that they go to or come from.
pub type Message = (usize, Vec<u8>);

/// The three parts of a round. A message of one is never taken for a message of another.
#[derive(Clone, Copy)]
pub enum Lane {
    /// Towards rank 0.
    Up,
    /// Away from it.
    Down,
    /// Between any two ranks.
    Across,
}

/// What carries messages between ranks.
pub trait Transport: Send {
    /// Sends messages, which may be longer than 32 bits can count, and waits for so many from any ranks.
    fn trade(&mut self, lane: Lane, outgoing: Vec<Message>, expected: usize) -> Vec<Message>;
}

/// Why the ranks have stopped.
#[derive(Clone, Debug, PartialEq, Eq, Fields)]
pub struct Failure {
    /// What the processes exit with.
    pub status: u8,
    /// It names the rank, unless all failed alike.
    pub message: String,
}

/// What one rank has sent, and how long it has waited for the others.
#[derive(Clone, Copy, Debug, Default, Fields)]
pub struct Traffic {
    /// The rounds that it took part in.
    pub rounds: u64,
    /// With those that go up and down the tree.
    pub messages: u64,
    /// Those of all its messages.
    pub bytes: u64,
    /// From the sending of messages to the arrival of those that it expected.
    pub waiting_nanos: u64,
}

impl Sub for Traffic {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        self.each(earlier, u64::saturating_sub)
    }
}

impl Traffic {
    /// Both together.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        self.each(other, u64::saturating_add)
    }

    fn each(self, other: Self, join: fn(u64, u64) -> u64) -> Self {
        Self {
            rounds: join(self.rounds, other.rounds),
            messages: join(self.messages, other.messages),
            bytes: join(self.bytes, other.bytes),
            waiting_nanos: join(self.waiting_nanos, other.waiting_nanos),
        }
    }

    /// The time that it has waited.
    pub fn waiting(self) -> Duration {
        Duration::from_nanos(self.waiting_nanos)
    }
}

/// Merges this rank's value with those of its children, which come in the order of their ranks.
pub(super) type Merge<'a> = &'a mut dyn FnMut(Vec<Vec<u8>>) -> Result<Vec<u8>>;

/// What a rank and all below it tell its parent.
#[derive(Fields)]
struct Report {
    topic: u64,
    /// The lowest rank that has failed, why, and how many have failed alike.
    failure: Option<(usize, Failure, usize)>,
    mismatch: Option<String>,
    /// How many messages they have for each rank.
    arrivals: BTreeMap<u32, u32>,
    value: Bytes,
}

/// What a rank tells a child.
#[derive(Fields)]
struct Verdict {
    failure: Option<Failure>,
    /// Those of the child and all below it.
    arrivals: BTreeMap<u32, u32>,
    is_silent: bool,
    value: Bytes,
}

/// What a round has brought.
pub(super) struct Outcome {
    /// All ranks' values, merged.
    pub(super) value: Vec<u8>,
    pub(super) incoming: Vec<Message>,
    /// Whether no rank had a message for any other.
    pub(super) is_silent: bool,
}

pub(super) struct Link {
    pub(super) number: usize,
    pub(super) count: usize,
    connection: Mutex<Connection>,
}

struct Connection {
    transport: Box<dyn Transport>,
    failure: Option<Failure>,
    traffic: Traffic,
}

impl Link {
    pub(super) fn new(number: usize, count: usize, transport: Box<dyn Transport>) -> Self {
        let connection = Connection { transport, failure: None, traffic: Traffic::default() };
        Self { number, count, connection: Mutex::new(connection) }
    }

    /// There is at most one message for each other rank.
    pub(super) fn round(
        &self,
        topic: &str,
        merge: Merge<'_>,
        outgoing: Vec<Message>,
    ) -> Result<Outcome> {
        let _phase = Phase::Ranks.enter();
        self.take_part(topic, None, merge, outgoing).map_err(|it| Error::Invalid(it.message))
    }

    pub(super) fn part(&self, own: Option<Failure>) -> Option<Failure> {
        self.take_part("its end", own, &mut |_| Ok(Vec::new()), Vec::new()).err()
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.connection().traffic
    }

    fn take_part(
        &self,
        topic: &str,
        own: Option<Failure>,
        merge: Merge<'_>,
        outgoing: Vec<Message>,
    ) -> Result<Outcome, Failure> {
        let connection = &mut *self.connection();
        connection.failure.clone().map_or(Ok(()), Err)?;
        connection.traffic.rounds += 1;
        let reports = connection.trade(Lane::Up, Vec::new(), self.children().count());
        let report = self.report(topic, own, reports, merge, &outgoing);
        let mut verdict = match self.number {
            0 => self.judge(report),
            number => {
                connection.trade(Lane::Up, vec![(number & (number - 1), encoded(&report))], 0);
                decoded(&connection.trade(Lane::Down, Vec::new(), 1)[0].1)
            }
        };

        let (arrivals, mut verdicts) = (std::mem::take(&mut verdict.arrivals), Vec::new());
        for ranks in self.children() {
            let below = arrivals.range(ranks.start as u32..ranks.end as u32);
            verdict.arrivals = below.map(|(&rank, &count)| (rank, count)).collect();
            verdicts.push((ranks.start, encoded(&verdict)));
        }
        // The child with the most ranks below it hears first.
        verdicts.reverse();
        connection.trade(Lane::Down, verdicts, 0);
        connection.failure = verdict.failure;
        connection.failure.clone().map_or(Ok(()), Err)?;

        let expected = arrivals.get(&(self.number as u32)).map_or(0, |&count| count as usize);
        let incoming = connection.trade(Lane::Across, outgoing, expected);
        Ok(Outcome { value: verdict.value.0, incoming, is_silent: verdict.is_silent })
    }

    /// For each child, the ranks from it to the last below it.
    fn children(&self) -> impl Iterator<Item = Range<usize>> {
        let sizes = (0..self.number.trailing_zeros()).map(|bit| 1 << bit);
        let sizes = sizes.take_while(|size| self.number + size < self.count);
        sizes.map(|size| self.number + size..self.number + 2 * size)
    }

    fn report(
        &self,
        topic: &str,
        own: Option<Failure>,
        children: Vec<Message>,
        merge: Merge<'_>,
        outgoing: &[Message],
    ) -> Report {
        let mut all = Report {
            topic: xxh3_64(topic.as_bytes()),
            failure: own.map(|failure| (self.number, failure, 1)),
            mismatch: None,
            arrivals: outgoing.iter().map(|&(rank, _)| (rank as u32, 1)).collect(),
            value: Bytes::default(),
        };
        let mut values = Vec::new();
        for (child, bytes) in children {
            let Report { topic: theirs, failure, mismatch, arrivals, value } = decoded(&bytes);
            match (&mut all.failure, failure) {
                (Some((_, first, alike)), Some((_, other, more))) if *first == other => {
                    *alike += more;
                }
                (first @ None, other) => *first = other,
                _ => {}
            }
            let own_mismatch = (theirs != all.topic).then(|| {
                format!(
                    "rank {} came to {topic}, and rank {child} to something else; sums, searches \
                     and run conditions must not depend on which entities a rank holds",
                    self.number
                )
            });
            all.mismatch = all.mismatch.or(own_mismatch).or(mismatch);
            arrivals
                .into_iter()
                .for_each(|(to, more)| *all.arrivals.entry(to).or_default() += more);
            values.push(value.0);
        }
        if all.failure.is_none() && all.mismatch.is_none() {
            match merge(values) {
                Ok(value) => all.value = Bytes(value),
                Err(error) => all.mismatch = Some(error.to_string()),
            }
        }
        all
    }

    fn judge(&self, Report { failure, mismatch, arrivals, value, .. }: Report) -> Verdict {
        let failure = failure.map(|(rank, Failure { status, message }, alike)| {
            let message =
                if alike == self.count { message } else { format!("rank {rank}: {message}") };
            Failure { status, message }
        });
        let failure = failure.or(mismatch.map(|message| Failure { status: 1, message }));
        Verdict { failure, is_silent: arrivals.is_empty(), arrivals, value }
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Connection {
    /// What arrives is in the order of its senders.
    fn trade(&mut self, lane: Lane, outgoing: Vec<Message>, expected: usize) -> Vec<Message> {
        if outgoing.is_empty() && expected == 0 {
            return Vec::new();
        }
        self.traffic.messages += outgoing.len() as u64;
        self.traffic.bytes += outgoing.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>();
        let start = Instant::now();
        let mut incoming = self.transport.trade(lane, outgoing, expected);
        self.traffic.waiting_nanos += start.elapsed().as_nanos() as u64;
        incoming.sort_unstable_by_key(|&(rank, _)| rank);
        incoming
    }
}

fn encoded(message: &impl Fields) -> Vec<u8> {
    Encoder::run(|out| message.encode(out)).expect("it is not nested deeply")
}

fn decoded<T: Fields>(bytes: &[u8]) -> T {
    Decoder::run(bytes, T::decode).expect("all ranks run one program")
}

pub(super) fn unfit(topic: &str) -> impl Fn(Fault) -> Error {
    move |fault| Error::Value(format!("cannot pass {topic} between ranks: {fault}"))
}
