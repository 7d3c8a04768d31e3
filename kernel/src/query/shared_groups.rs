//! The groups that have a member on this rank, each with its members on all ranks.
//!
//! Each group has a *home*, the rank that a hash of its value names, and *holders*, the ranks that have members.
//! The home tells the holders of a change. They send it their keys, and it sends the whole list back to each.
//! Invariant: a group's keys are in rising order.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rayon::slice::ParallelSliceMut;
use rustc_hash::FxBuildHasher;

use crate::base::{Key, Ranks, Result, name_of, scramble};
use crate::storage::Component;

/// When all groups are fetched, that is done in so many slices, to keep the messages small.
const SLICES: u32 = 8;
/// If more than one group in so many has changed, and more than this many, all are fetched.
const FEW: usize = 8;

pub struct SharedGroups<C> {
    /// By value.
    groups: Vec<Entry<C>>,
    /// It also has lists that were replaced.
    keys: Vec<Key>,
    /// For the groups whose home this is: the [`mark`] and each rank that has been a holder, in rising order.
    /// It is `None` until all groups have been fetched.
    holders: Option<Vec<(u32, u32)>>,
}

struct Entry<C> {
    value: C,
    /// The sum of a hash of each key on this rank.
    own: u64,
    members: Range<u32>,
}

impl<C: Component + Ord + Hash> SharedGroups<C> {
    pub(crate) fn new() -> Self {
        Self { groups: Vec::new(), keys: Vec::new(), holders: None }
    }

    /// `read` gives this rank's members, which are as last time unless they `may_differ`. It is collective.
    pub(crate) fn update(
        &mut self,
        ranks: &Ranks,
        may_differ: bool,
        read: impl Fn() -> Vec<(C, Key)>,
    ) -> Result<()> {
        let sorted = || {
            let mut own = read();
            own.par_sort_unstable();
            own
        };
        let own = may_differ.then(sorted);
        let changed = own.as_ref().map_or(Some(Vec::new()), |own| self.list_groups(own));
        let changed = changed.filter(|_| self.holders.is_some());
        let news = (changed.is_none(), changed.as_ref().is_some_and(|it| !it.is_empty()));
        match ranks.reduce("whether groups have changed", news, |a, b| (a.0 | b.0, a.1 | b.1))? {
            (false, false) => Ok(()),
            (false, true) => {
                let changed = self.tell_holders(ranks, changed.unwrap_or_default())?;
                let own = if changed.is_empty() { Vec::new() } else { own.unwrap_or_else(sorted) };
                self.fetch(ranks, &own, &|value| changed.binary_search(value).is_ok())
            }
            (true, _) => {
                let own = own.unwrap_or_else(sorted);
                (self.keys, self.holders) = (Vec::new(), None);
                (0..SLICES)
                    .try_for_each(|slice| self.fetch(ranks, &own, &|it| mark(it) % SLICES == slice))
            }
        }
    }

    /// Tells the holders of the groups that have `changed` here. Returns those, and the ones that this rank is
    /// told of, in order. It is collective.
    fn tell_holders(&self, ranks: &Ranks, mut changed: Vec<C>) -> Result<Vec<C>> {
        let mut outgoing = ranks.lists();
        changed.iter().for_each(|value| outgoing[home(value, ranks)].push(value.clone()));
        let mut reported = ranks.exchange("the groups that have changed", outgoing)?.concat();
        reported.sort_unstable();
        reported.dedup();
        let (known, mut outgoing) = (self.holders.as_deref().unwrap_or_default(), ranks.lists());
        for value in reported {
            let mark = mark(&value);
            let rest = &known[known.partition_point(|it| it.0 < mark)..];
            for &(_, rank) in rest.iter().take_while(|it| it.0 == mark) {
                outgoing[rank as usize].push(value.clone());
            }
        }
        changed.extend(ranks.exchange("the groups to fetch", outgoing)?.into_iter().flatten());
        changed.sort_unstable();
        Ok(changed)
    }

    /// Makes the groups those of the `own` members. Returns the values whose own members have changed,
    /// or `None` if it is better to fetch all.
    fn list_groups(&mut self, own: &[(C, Key)]) -> Option<Vec<C>> {
        let by_value = || own.chunk_by(|a, b| a.0 == b.0);
        let count = by_value().count();
        let old = std::mem::replace(&mut self.groups, Vec::with_capacity(count));
        let (mut old, mut changed) = (old.into_iter().peekable(), Vec::new());
        for members in by_value() {
            let value = members[0].0.clone();
            let own = members.iter().fold(0, |sum: u64, it| sum.wrapping_add(scramble(!it.1.0)));
            changed.extend(std::iter::from_fn(|| Some(old.next_if(|it| it.value < value)?.value)));
            let same = old.next_if(|it| it.value == value).filter(|it| it.own == own);
            changed.extend(same.is_none().then(|| value.clone()));
            self.groups.push(same.unwrap_or(Entry { value, own, members: 0..0 }));
        }
        changed.extend(old.map(|it| it.value));
        let in_use: usize = self.groups.iter().map(|it| it.members.len()).sum();
        (changed.len() <= FEW.max(count / FEW) && self.keys.len() <= 2 * in_use).then_some(changed)
    }

    fn fetch(
        &mut self,
        ranks: &Ranks,
        own: &[(C, Key)],
        is_wanted: &dyn Fn(&C) -> bool,
    ) -> Result<()> {
        let home = |value: &C| home(value, ranks);
        let mut outgoing = ranks.lists();
        for members in own.chunk_by(|a, b| a.0 == b.0).filter(|it| is_wanted(&it[0].0)) {
            outgoing[home(&members[0].0)].extend_from_slice(members);
        }
        let mut all = Vec::new();
        for (rank, members) in ranks.exchange("the members", outgoing)?.into_iter().enumerate() {
            all.extend(members.into_iter().map(|(value, key)| (value, key, rank)));
        }
        all.par_sort_unstable();

        // Each rank knows its groups and their order, so it is told only each one's size and keys.
        let (mut outgoing, mut holders) = (ranks.lists(), Vec::new());
        let known = self.holders.get_or_insert_default();
        for members in all.chunk_by(|a, b| a.0 == b.0) {
            holders.extend(members.iter().map(|it| it.2));
            holders.sort_unstable();
            holders.dedup();
            for rank in holders.drain(..) {
                known.push((mark(&members[0].0), rank as u32));
                outgoing[rank].push(members.len() as u64);
                outgoing[rank].extend(members.iter().map(|it| it.1.0));
            }
        }
        drop(all);
        known.par_sort_unstable();
        known.dedup();
        known.shrink_to_fit();
        let incoming = ranks.exchange("the groups", outgoing)?;
        let mut lists = Vec::from_iter(incoming.into_iter().map(Vec::into_iter));
        let narrow = |at: usize| u32::try_from(at).expect("a rank knows fewer than 2³² members");
        for group in self.groups.iter_mut().filter(|it| is_wanted(&it.value)) {
            let (list, start) = (&mut lists[home(&group.value)], self.keys.len());
            let size = list.next().expect("each group that was sent comes back");
            self.keys.extend(list.take(size as usize).map(Key));
            group.members = narrow(start)..narrow(self.keys.len());
        }
        Ok(())
    }

    #[inline(never)]
    #[track_caller]
    pub(crate) fn of(&self, value: &C) -> &[Key] {
        let Ok(at) = self.groups.binary_search_by(|group| group.value.cmp(value)) else {
            panic!(
                "on several ranks, `Groups<{}>` has only the groups of this rank's own entities",
                name_of::<C>()
            );
        };
        let Range { start, end } = self.groups[at].members;
        &self.keys[start as usize..end as usize]
    }
}

fn home(value: &impl Hash, ranks: &Ranks) -> usize {
    (hash_of(value) as u32) as usize % ranks.count()
}

/// Two groups may share it. A rank is then told of one that it does not hold, and passes over that.
fn mark(value: &impl Hash) -> u32 {
    (hash_of(value) >> 32) as u32
}

fn hash_of(value: &impl Hash) -> u64 {
    scramble(FxBuildHasher.hash_one(value))
}
