//! The processes among which a world is divided: which of them owns a key, and what they do together.

use std::fmt::{self, Debug, Formatter};
use std::sync::{Arc, OnceLock};

use super::fields::{Bytes, Decoder, Encoder, Fields};
use super::link::{Link, unfit};
use super::packing::{Packer, TASK_ITEMS, map};
use super::{Failure, Key, Result, Traffic, Transport};

/// The runs of keys that the average part has at least.
const RUNS_OF_PART: u64 = 1024;

/// The processes among which a world is divided, as one of them sees it.
///
/// The default is a single process that holds everything. A call that is *collective* waits for the
/// other ranks, so all must make it, in the same order. It fails once any rank has failed.
#[derive(Clone, Default)]
pub struct Ranks {
    link: Option<Arc<Link>>,
    /// All clones learn of them when they are set.
    parts: Option<Arc<OnceLock<Parts>>>,
}

/// Sets of keys that are to stay together.
struct Parts {
    /// For each key from 0 up.
    of_key: Arc<[u16]>,
    count: u64,
    /// A part that spans several ranks is dealt out in runs of two to the power of this many keys.
    run_bits: u32,
    /// Those of the keys that this rank owns, if there are several.
    own: Vec<u32>,
}

impl Ranks {
    /// This one's number, from 0.
    #[inline]
    pub fn number(&self) -> usize {
        self.link.as_ref().map_or(0, |link| link.number)
    }

    /// How many there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.link.as_ref().map_or(1, |link| link.count)
    }

    /// Whether there is more than one.
    #[inline]
    pub fn are_several(&self) -> bool {
        self.link.is_some()
    }

    /// Whether this rank spawns the entity with this key. In a world divided by key, it also keeps it.
    #[inline]
    pub fn owns(&self, key: Key) -> bool {
        !self.are_several() || self.home(key) == self.number()
    }

    /// The keys below `end` that this rank [owns](Self::owns), in rising order.
    pub fn own_keys(&self, end: u64) -> impl Iterator<Item = Key> + use<> {
        let (count, ranks) = (self.owned_below(Key(end)), self.clone());
        let (first, stride) = (self.number() as u64, self.count() as u64);
        let is_regular = self.listed().is_none();
        (0..count).map(move |nth| match is_regular {
            true => Key(first + nth * stride),
            false => ranks.own_key(nth),
        })
    }

    /// Each rank's `value`, by number. It is collective, and `topic` names it in errors.
    pub fn gather<T: Fields>(&self, topic: &str, value: T) -> Result<Vec<T>> {
        self.concatenate(topic, vec![value])
    }
}

/// Who owns which key. It is for `throng-sim`.
#[doc(hidden)]
impl Ranks {
    #[inline]
    pub fn home(&self, key: Key) -> usize {
        self.home_among(key, self.count())
    }

    /// How many of the keys below one this rank owns.
    pub fn owned_below(&self, Key(end): Key) -> u64 {
        let Some(Parts { of_key, own, .. }) = self.listed() else { return self.regular_below(end) };
        let beyond =
            self.regular_below(end).saturating_sub(self.regular_below(of_key.len() as u64));
        own.partition_point(|&key| u64::from(key) < end) as u64 + beyond
    }

    /// The `nth` of the keys that this rank owns, from 0.
    pub fn own_key(&self, nth: u64) -> Key {
        let nth = match self.listed() {
            Some(Parts { own, .. }) if nth < own.len() as u64 => {
                return Key(own[nth as usize].into());
            }
            Some(it) => nth - it.own.len() as u64 + self.regular_below(it.of_key.len() as u64),
            None => nth,
        };
        Key(self.number() as u64 + nth * self.count() as u64)
    }

    /// The same ranks, with no parts so far.
    #[must_use]
    pub fn without_parts(&self) -> Self {
        Self { link: self.link.clone(), parts: Some(Arc::default()) }
    }

    /// Gives each key from 0 up its part, here and in all clones, unless they have parts already. These
    /// ranks came from [`without_parts`](Self::without_parts).
    pub fn set_parts(&self, of_key: Arc<[u16]>) {
        let count = of_key.iter().max().map_or(1, |&last| u64::from(last) + 1);
        let run_bits = (of_key.len() as u64 / count / RUNS_OF_PART).max(1).ilog2();
        let mut parts = Parts { of_key, count, run_bits, own: Vec::new() };
        if self.are_several() {
            let is_own = |&key: &u32| parts.home(Key(key.into()), self.count()) == self.number();
            parts.own = (0..parts.of_key.len() as u32).filter(is_own).collect();
        }
        self.parts.as_ref().expect("they can be given parts").get_or_init(|| parts);
    }

    pub fn parts(&self) -> Option<&Arc<[u16]>> {
        Some(&self.parts.as_ref()?.get()?.of_key)
    }

    /// The rank that would own a key if there were so many.
    #[inline]
    pub(crate) fn home_among(&self, key: Key, ranks: usize) -> usize {
        match self.parts.as_ref().and_then(|parts| parts.get()) {
            Some(parts) => parts.home(key, ranks),
            None => (key.0 % ranks as u64) as usize,
        }
    }

    fn listed(&self) -> Option<&Parts> {
        self.parts.as_ref().filter(|_| self.are_several())?.get()
    }

    fn regular_below(&self, end: u64) -> u64 {
        end.saturating_sub(self.number() as u64).div_ceil(self.count() as u64)
    }
}

impl Parts {
    /// The parts lie side by side along the ranks. One that spans several is dealt out among them.
    #[inline]
    fn home(&self, Key(key): Key, ranks: usize) -> usize {
        let ranks = ranks as u64;
        let place = |&part: &u16| u64::from(part) * ranks + (key >> self.run_bits) % ranks;
        let part = usize::try_from(key).ok().and_then(|key| self.of_key.get(key));
        part.map_or(key % ranks, |part| place(part) / self.count) as usize
    }
}

/// What they do together. It is for `throng-sim`, and all but the first and the last are collective.
#[doc(hidden)]
impl Ranks {
    pub fn new(number: usize, count: usize, transport: impl Transport + 'static) -> Self {
        assert!(number < count, "rank {number} of {count}");
        let link = (count > 1).then(|| Arc::new(Link::new(number, count, Box::new(transport))));
        Self { link, parts: None }
    }

    /// Merges all ranks' values, in the order of their numbers but in any grouping. The first rank
    /// makes a decision of that, which all get. Neither function may use other threads.
    pub fn decide<T: Fields, Decision: Fields>(
        &self,
        topic: &str,
        value: T,
        merge: impl Fn(T, T) -> T,
        decide: impl FnOnce(T) -> Decision,
    ) -> Result<Decision> {
        let Some(link) = &self.link else { return Ok(decide(value)) };
        let mut own = Some((value, decide));
        let mut merge_all = |children: Vec<Vec<u8>>| {
            let (mut all, decide) = own.take().expect("a round merges once");
            for bytes in children {
                all = merge(all, Decoder::run(&bytes, T::decode).map_err(unfit(topic))?);
            }
            let is_first = link.number == 0;
            Encoder::run(|out| if is_first { decide(all).encode(out) } else { all.encode(out) })
                .map_err(unfit(topic))
        };
        let outcome = link.round(topic, &mut merge_all, Vec::new())?;
        Decoder::run(&outcome.value, Decision::decode).map_err(unfit(topic))
    }

    /// All ranks' values, merged as by [`decide`](Self::decide).
    pub fn reduce<T: Fields>(&self, topic: &str, value: T, merge: impl Fn(T, T) -> T) -> Result<T> {
        self.decide(topic, value, merge, |all| all)
    }

    /// All ranks' lists, one after another.
    pub fn concatenate<T: Fields>(&self, topic: &str, list: Vec<T>) -> Result<Vec<T>> {
        self.reduce(topic, list, |mut all, more| {
            all.extend(more);
            all
        })
    }

    /// Whether `holds` on any rank.
    pub fn any(&self, topic: &str, holds: bool) -> Result<bool> {
        self.reduce(topic, holds, |a, b| a | b)
    }

    /// The first rank's `value`, and the first that differs from it with its rank.
    pub fn compare<T: Fields + PartialEq>(
        &self,
        topic: &str,
        value: T,
    ) -> Result<(T, Option<(usize, T)>)> {
        let own = ((self.number(), value), None);
        let (first, other) = self.reduce(topic, own, |(first, other), (theirs, later)| {
            let other = other.or(if theirs.1 == first.1 { later } else { Some(theirs) });
            (first, other)
        })?;
        Ok((first.1, other))
    }

    /// Gives each rank its list, and returns the list from each. An empty list takes no message.
    pub fn exchange<T: Fields + Send + Sync>(
        &self,
        topic: &str,
        outgoing: Vec<Vec<T>>,
    ) -> Result<Vec<Vec<T>>> {
        Ok(self.exchange_any(topic, outgoing)?.0)
    }

    /// As [`exchange`](Self::exchange), and whether any rank had something for another.
    pub fn exchange_any<T: Fields + Send + Sync>(
        &self,
        topic: &str,
        lists: Vec<Vec<T>>,
    ) -> Result<(Vec<Vec<T>>, bool)> {
        self.exchange_by(&Packer::default(), topic, lists)
    }

    /// The same for items that are not known here to be `Fields`.
    pub fn exchange_by<T: Send + Sync>(
        &self,
        packer: &Packer<T>,
        topic: &str,
        mut lists: Vec<Vec<T>>,
    ) -> Result<(Vec<Vec<T>>, bool)> {
        let Some(link) = &self.link else { return Ok((lists, false)) };
        assert_eq!(lists.len(), link.count, "a list for each rank");
        let mut outgoing = Vec::new();
        for (rank, list) in lists.iter_mut().enumerate() {
            if rank != link.number && !list.is_empty() {
                outgoing.push((rank, std::mem::take(list)));
            }
        }
        let is_long = outgoing.iter().map(|(_, list)| list.len()).sum::<usize>() > TASK_ITEMS;
        let outgoing = map(outgoing, is_long, &|(rank, list)| Ok((rank, packer.pack(&list)?)));
        let outcome =
            link.round(topic, &mut |_| Ok(Vec::new()), outgoing.map_err(unfit(topic))?)?;

        let bytes: usize = outcome.incoming.iter().map(|(_, bytes)| bytes.len()).sum();
        let is_long = bytes > TASK_ITEMS * size_of::<T>();
        let incoming =
            map(outcome.incoming, is_long, &|(rank, bytes)| Ok((rank, packer.unpack(bytes)?)));
        incoming.map_err(unfit(topic))?.into_iter().for_each(|(rank, list)| lists[rank] = list);
        Ok((lists, !outcome.is_silent))
    }

    /// Each rank's list, by number.
    pub fn gather_by<T: Send + Sync>(
        &self,
        packer: &Packer<T>,
        topic: &str,
        list: &[T],
    ) -> Result<Vec<Vec<T>>> {
        let all = self.gather(topic, Bytes(packer.pack(list).map_err(unfit(topic))?))?;
        all.into_iter().map(|it| packer.unpack(it.0).map_err(unfit(topic))).collect()
    }

    /// Each rank's last call, with its own failure if it has one. It returns the first of any rank.
    pub fn part(&self, own: Option<Failure>) -> Option<Failure> {
        match &self.link {
            Some(link) => link.part(own),
            None => own,
        }
    }

    /// What this rank has sent to others so far.
    pub fn traffic(&self) -> Traffic {
        self.link.as_ref().map_or_else(Traffic::default, |link| link.traffic())
    }
}

impl Ranks {
    /// As [`reduce`](Self::reduce), for callers that cannot fail. After a failure it gives this rank's
    /// own value, and the next call that can fail does.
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
        self.reduce(topic, value.clone(), merge).unwrap_or(value)
    }

    /// An empty list for each rank.
    pub(crate) fn lists<T>(&self) -> Vec<Vec<T>> {
        (0..self.count()).map(|_| Vec::new()).collect()
    }
}

impl Debug for Ranks {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "rank {} of {}", self.number(), self.count())
    }
}
