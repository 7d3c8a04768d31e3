//! Exchanges between ranks, and how they end.
//!
//! There is only one kind of exchange, so a rank that fails can always join the one that the others
//! come to next, and tell them there. Every rank sees every rank's topic.
//! Invariant: all ranks learn of a failure in the same exchange, and none starts another.

use std::sync::{Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use crate::base::fields::{Decoder, Encoder, Fields};
use crate::base::{Error, Phase, Result};

/// The topic of a rank that has failed.
const FAILED: u64 = 0;
/// A topic and a length.
const ENVELOPE_BYTES: u64 = 16;

/// What carries messages between ranks.
pub trait Transport: Send {
    /// Gives each rank, this one too, its message. It waits for the message of each, and returns those.
    fn exchange(&mut self, outgoing: Vec<Message>) -> Vec<Message>;
}

/// What one rank tells another in one exchange.
#[derive(Clone, Default)]
pub struct Message {
    /// The same in all messages of one rank.
    pub topic: u64,
    /// It may be empty, or longer than 32 bits can count.
    pub bytes: Vec<u8>,
}

/// Why the ranks have stopped.
#[derive(Clone, Debug, PartialEq, Eq, Fields)]
pub struct Failure {
    /// What the processes exit with.
    pub status: u8,
    /// It names the rank, unless all failed alike.
    pub message: String,
}

pub(super) struct Link {
    pub(super) number: usize,
    pub(super) count: usize,
    connection: Mutex<Connection>,
}

struct Connection {
    transport: Box<dyn Transport>,
    failure: Option<Failure>,
    bytes_sent: u64,
}

impl Link {
    pub(super) fn new(number: usize, count: usize, transport: Box<dyn Transport>) -> Self {
        Self {
            number,
            count,
            connection: Mutex::new(Connection { transport, failure: None, bytes_sent: 0 }),
        }
    }

    pub(super) fn exchange(&self, topic: &str, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let _phase = Phase::Ranks.enter();
        self.send_and_receive(topic, xxh3_64(topic.as_bytes()) | 1, outgoing)
            .map_err(|failure| Error::Invalid(failure.message))
    }

    pub(super) fn part(&self, own: Option<Failure>) -> Option<Failure> {
        match own {
            Some(own) => {
                let bytes = Encoder::run(|out| own.encode(out)).unwrap_or_default();
                self.send_and_receive("a failure", FAILED, vec![bytes; self.count]).err()
            }
            None => self.send_and_receive("its end", !1, vec![Vec::new(); self.count]).err(),
        }
    }

    pub(super) fn bytes_sent(&self) -> u64 {
        self.connection().bytes_sent
    }

    fn send_and_receive(
        &self,
        name: &str,
        topic: u64,
        all: Vec<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>, Failure> {
        assert_eq!(all.len(), self.count, "a message for each rank");
        let connection = &mut *self.connection();
        if connection.failure.is_none() {
            let sent = all.iter().enumerate().filter(|&(rank, _)| rank != self.number);
            connection.bytes_sent +=
                sent.map(|(_, it)| ENVELOPE_BYTES + it.len() as u64).sum::<u64>();
            let outgoing = all.into_iter().map(|bytes| Message { topic, bytes });
            let incoming = connection.transport.exchange(outgoing.collect());
            connection.failure =
                reported(&incoming).or_else(|| self.mismatch(name, topic, &incoming));
            if connection.failure.is_none() {
                return Ok(incoming.into_iter().map(|message| message.bytes).collect());
            }
        }
        Err(connection.failure.clone().expect("it was just checked"))
    }

    fn mismatch(&self, name: &str, topic: u64, incoming: &[Message]) -> Option<Failure> {
        let other = incoming.iter().position(|message| message.topic != topic)?;
        let message = format!(
            "rank {} came to {name}, and rank {other} to something else; sums, searches and run \
             conditions must not depend on which entities a rank holds",
            self.number
        );
        Some(Failure { status: 1, message })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The failure of the lowest rank that has one.
fn reported(incoming: &[Message]) -> Option<Failure> {
    let (rank, first) = incoming.iter().enumerate().find(|(_, it)| it.topic == FAILED)?;
    let Failure { status, message } = Decoder::run(&first.bytes, Failure::decode)
        .unwrap_or_else(|fault| Failure { status: 1, message: fault.to_string() });
    let is_common = incoming.iter().all(|it| it.topic == FAILED && it.bytes == first.bytes);
    let message = if is_common { message } else { format!("rank {rank}: {message}") };
    Some(Failure { status, message })
}
