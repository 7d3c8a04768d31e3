//! The groups that have a member on this rank, each with its members on all ranks.
//!
//! When a group has changed, the ranks that have members send their keys to one rank, which a hash of the
//! group's value names. That sends the whole list back to each, and keeps nothing.
//! Invariant: a group's keys are in rising order.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rayon::slice::ParallelSliceMut;
use rustc_hash::FxBuildHasher;

use crate::base::{Key, Ranks, Result, name_of, scramble};
use crate::storage::Component;

/// When all groups are fetched, that is done in so many slices, to keep the messages small.
const SLICES: u64 = 8;
/// If more than one group in so many has changed, and more than this many, all are fetched.
const FEW: usize = 8;

pub struct SharedGroups<C> {
    /// By value.
    groups: Vec<Entry<C>>,
    /// It also has lists that were replaced.
    keys: Vec<Key>,
}

struct Entry<C> {
    value: C,
    /// The sum of a hash of each key on this rank.
    own: u64,
    members: Range<u32>,
}

impl<C: Component + Ord + Hash> SharedGroups<C> {
    pub(crate) fn new() -> Self {
        Self { groups: Vec::new(), keys: Vec::new() }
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
        let union = |a: Option<Vec<C>>, b: Option<Vec<C>>| Some([a?, b?].concat());
        match ranks.reduce("the groups that have changed", changed, union)? {
            Some(changed) if changed.is_empty() => Ok(()),
            Some(mut changed) => {
                changed.sort_unstable();
                let is_changed = |value: &C| changed.binary_search(value).is_ok();
                self.fetch(ranks, &own.unwrap_or_else(sorted), &is_changed)
            }
            None => {
                let own = own.unwrap_or_else(sorted);
                self.keys = Vec::new();
                (0..SLICES).try_for_each(|slice| {
                    self.fetch(ranks, &own, &|value| (hash_of(value) >> 32) % SLICES == slice)
                })
            }
        }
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
        let home = |value: &C| (hash_of(value) as u32) as usize % ranks.count();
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
        for members in all.chunk_by(|a, b| a.0 == b.0) {
            holders.extend(members.iter().map(|it| it.2));
            holders.sort_unstable();
            holders.dedup();
            for rank in holders.drain(..) {
                outgoing[rank].push(members.len() as u64);
                outgoing[rank].extend(members.iter().map(|it| it.1.0));
            }
        }
        drop(all);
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

fn hash_of(value: &impl Hash) -> u64 {
    scramble(FxBuildHasher.hash_one(value))
}
