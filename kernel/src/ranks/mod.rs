//! One world, divided among processes. `docs/clusters.md` has the rules for models.
//!
//! Each *rank* holds some of the entities, and a copy of every resource. Ranks talk in one way only:
//! all take part in an exchange over their `link`. On that stand sums, the `post` that carries events,
//! and the `migration` of entities.
//! Invariant: all ranks come to the same exchanges in the same order, or all learn that they did not.

mod agreement;
mod link;
#[cfg(feature = "saving")]
mod migration;
mod post;

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use link::Link;
pub use link::{Failure, Message, Transport};
#[cfg(feature = "saving")]
pub(crate) use migration::{Flag, Party};
pub(crate) use post::Post;

use crate::fields::{Decoder, Encoder, Fault};
use crate::world::Epoch;
use crate::{Error, Fields, Key, Result, World};

/// The processes among which a world is divided, as one of them sees it.
///
/// The default is a single process that holds everything. A call that is *collective* waits for the
/// other ranks, so all must make it, in the same order. It fails once any rank has failed.
#[derive(Clone, Default)]
pub struct Ranks(Option<Arc<Link>>);

impl Ranks {
    /// This one's number, from 0.
    #[inline]
    pub fn number(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.number)
    }

    /// How many there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(1, |link| link.count)
    }

    /// Whether there is more than one.
    #[inline]
    pub fn are_several(&self) -> bool {
        self.0.is_some()
    }

    /// Whether this rank spawns the entity with this key. In a world divided by key, it also keeps it.
    #[inline]
    pub fn owns(&self, key: Key) -> bool {
        !self.are_several() || self.home(key) == self.number()
    }

    /// The keys below `end` that this rank [owns](Self::owns), in rising order.
    pub fn own_keys(&self, end: u64) -> impl Iterator<Item = Key> + use<> {
        let (first, stride) = (self.number() as u64, self.count() as u64);
        (0..end.saturating_sub(first).div_ceil(stride)).map(move |nth| Key(first + nth * stride))
    }

    /// Each rank's `value`, by number. It is collective, and `topic` names it in errors.
    pub fn gather<T: Fields>(&self, topic: &str, value: T) -> Result<Vec<T>> {
        let Some(link) = &self.0 else { return Ok(vec![value]) };
        let bytes = Encoder::run(|out| value.encode(out)).map_err(unfit(topic))?;
        let incoming = link.exchange(topic, vec![bytes; link.count])?;
        incoming.iter().map(|bytes| Decoder::run(bytes, T::decode).map_err(unfit(topic))).collect()
    }
}

/// For `throng-sim`.
#[doc(hidden)]
impl Ranks {
    pub fn new(number: usize, count: usize, transport: impl Transport + 'static) -> Self {
        assert!(number < count, "rank {number} of {count}");
        Self((count > 1).then(|| Arc::new(Link::new(number, count, Box::new(transport)))))
    }

    /// The rank that owns a key.
    #[inline]
    pub fn home(&self, key: Key) -> usize {
        home(key, self.count())
    }

    /// Gives each rank its list, and returns the list from each. It is collective.
    pub fn exchange<T: Fields>(&self, topic: &str, outgoing: Vec<Vec<T>>) -> Result<Vec<Vec<T>>> {
        let Some(link) = &self.0 else { return Ok(outgoing) };
        // An empty list takes no bytes, and so no message.
        let encode = |list: Vec<T>| match list.is_empty() {
            true => Ok(Vec::new()),
            false => Encoder::run(|out| list.encode(out)).map_err(unfit(topic)),
        };
        let decode = |bytes: Vec<u8>| match bytes.is_empty() {
            true => Ok(Vec::new()),
            false => Decoder::run(&bytes, Vec::decode).map_err(unfit(topic)),
        };
        let outgoing = outgoing.into_iter().map(encode).collect::<Result<_>>()?;
        link.exchange(topic, outgoing)?.into_iter().map(decode).collect()
    }

    /// Whether `holds` on any rank. It is collective.
    pub fn any(&self, topic: &str, holds: bool) -> Result<bool> {
        Ok(if self.are_several() { self.gather(topic, holds)?.contains(&true) } else { holds })
    }

    /// Each rank's last call, with its own failure if it has one. It returns the first of any rank.
    pub fn part(&self, own: Option<Failure>) -> Option<Failure> {
        match &self.0 {
            Some(link) => link.part(own),
            None => own,
        }
    }

    /// How much this rank has sent to others.
    pub fn bytes_sent(&self) -> u64 {
        self.0.as_ref().map_or(0, |link| link.bytes_sent())
    }
}

impl Ranks {
    /// Merges each rank's `value`, for callers that cannot fail. After a failure it gives this rank's
    /// own, and the next call that can fail does.
    #[inline]
    pub(crate) fn merged<T: Fields + Clone>(
        &self,
        topic: &str,
        value: T,
        merge: fn(T, T) -> T,
    ) -> T {
        if !self.are_several() {
            return value;
        }
        let all = self.gather(topic, value.clone());
        all.ok().and_then(|all| all.into_iter().reduce(merge)).unwrap_or(value)
    }
}

impl Debug for Ranks {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "rank {} of {}", self.number(), self.count())
    }
}

impl World {
    /// The processes among which it is divided.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        &self.storage.ranks
    }

    /// Makes it one rank's part. If it is divided `by_key`, each entity stays on its key's rank.
    #[cfg(feature = "saving")]
    #[doc(hidden)]
    pub fn divide(&mut self, ranks: Ranks, by_key: bool) {
        self.is_divided_by_key = by_key && ranks.are_several();
        (self.storage.ranks, self.epoch) = (ranks, Epoch::new());
    }

    /// Follows whatever may have spawned entities, so that events to their keys find them.
    #[inline]
    pub(crate) fn send_newborn_home(&mut self) -> Result<()> {
        #[cfg(feature = "saving")]
        if self.is_divided_by_key {
            return self.migrate_by_key();
        }
        Ok(())
    }
}

#[inline]
fn home(key: Key, ranks: usize) -> usize {
    (key.0 % ranks as u64) as usize
}

fn unfit(topic: &str) -> impl Fn(Fault) -> Error {
    move |fault| Error::Value(format!("cannot pass {topic} between ranks: {fault}"))
}
