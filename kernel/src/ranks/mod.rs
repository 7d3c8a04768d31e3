//! One world, divided among processes. `docs/clusters.md` has the rules for models.
//!
//! Each *rank* holds some of the entities, and a copy of every resource. Ranks talk in one way only:
//! all take part in an exchange over their `link`. On that stand sums, the carrying of `events`,
//! and the `migration` of entities.
//! Invariant: all ranks come to the same exchanges in the same order, or all learn that they did not.

mod agreement;
mod events;
mod link;
#[cfg(feature = "saving")]
mod migration;
#[cfg(feature = "saving")]
mod waiting;

use std::any::Any;
use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

pub(crate) use agreement::check_division;
pub(crate) use events::{OutgoingEvents, has_waiting_events};
use link::Link;
pub use link::{Failure, Message, Transport};
#[cfg(feature = "saving")]
pub(crate) use migration::{migrate, migrate_by_key};
#[cfg(feature = "saving")]
pub(crate) use waiting::inherit_events;

use crate::access::{Combine, Core, Totals};
use crate::base::fields::{Decoder, Encoder, Fault, Fields};
use crate::base::{BinTotals, Error, ExactSum, Key, Result};
use crate::query::{Query, QueryData, QueryFilter};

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

/// What a divided world keeps in its [`Totals`].
struct Division {
    ranks: Ranks,
    /// Whether each entity stays on the rank that owns its key.
    by_key: bool,
}

impl Combine for Division {
    fn sum(&self, own: ExactSum) -> ExactSum {
        self.ranks.merged("a sum", own, ExactSum::merge)
    }

    fn count(&self, own: u64) -> u64 {
        self.ranks.merged("a count", own, u64::wrapping_add)
    }

    fn tally(&self, own: BinTotals) -> BinTotals {
        self.ranks.merged("a tally", own, |mut all, mut part| {
            all.take_from(&mut part);
            all
        })
    }

    fn concatenate(&self, own: Vec<(u64, Key)>) -> Vec<(u64, Key)> {
        self.ranks.merged("a pick", own, |all, part| [all, part].concat())
    }
}

impl Division {
    #[inline]
    fn of(totals: &Totals) -> &Self {
        static UNDIVIDED: Division = Division { ranks: Ranks(None), by_key: false };
        totals.0.as_deref().and_then(|it| (it as &dyn Any).downcast_ref()).unwrap_or(&UNDIVIDED)
    }
}

/// Makes a world one rank's part. If it is divided `by_key`, each entity stays on its key's rank.
pub(crate) fn divide(core: &mut Core, ranks: Ranks, by_key: bool) {
    let division = ranks.are_several().then(|| Box::new(Division { ranks, by_key }) as _);
    core.totals = Totals(division);
    core.end_epoch();
}

#[inline]
pub(crate) fn ranks_of(core: &Core) -> &Ranks {
    &Division::of(&core.totals).ranks
}

#[inline]
pub(crate) fn is_divided_by_key(core: &Core) -> bool {
    Division::of(&core.totals).by_key
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// The processes among which the world is divided. A query visits only this one's entities.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        &Division::of(self.totals()).ranks
    }
}

#[inline]
fn home(key: Key, ranks: usize) -> usize {
    (key.0 % ranks as u64) as usize
}

fn unfit(topic: &str) -> impl Fn(Fault) -> Error {
    move |fault| Error::Value(format!("cannot pass {topic} between ranks: {fault}"))
}
