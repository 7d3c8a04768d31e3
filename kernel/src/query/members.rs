//! The entities that share each value of a component.
//!
//! Members are dealt out to small *shards* by a hash of their value. So a group lies whole in one shard, a
//! change costs only its shards, and those are brought up to date side by side.
//! Invariant: a shard is sorted by value and then by key, and `shard_of_slot` names it for each member.

use std::hash::{BuildHasher, Hash};
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use rustc_hash::FxBuildHasher;

use super::{Query, QueryFilter};
use crate::base::{Entity, Grouped, Key, Rng, Threads, prefetch, scramble};
use crate::storage::Component;

/// The members that a shard gets on average, at first. It may grow to four times that.
const SHARD_MEMBERS: usize = 12;
const MOST_TASKS: usize = 512;
/// The changes that are worth a task.
const TASK_CHANGES: usize = 2048;
const CACHE_LINE: usize = 64;
const NOWHERE: u32 = u32::MAX;

#[derive(Clone)]
struct Member<C> {
    value: C,
    slot: u32,
    key: Key,
}

struct Shard<C> {
    members: Vec<Member<C>>,
    has_lost_some: AtomicBool,
}

pub struct Members<C> {
    /// As many as a power of two, or none before the first update.
    shards: Vec<Shard<C>>,
    shard_of_slot: Vec<AtomicU32>,
}

/// The members that one task has read, each with its shard.
struct Arrivals<C> {
    members: Vec<(u32, Member<C>)>,
    /// Their positions, by the task that will file them.
    by_task: Grouped<u32>,
}

impl<C: Component + Ord + Hash> Members<C> {
    pub(crate) fn new() -> Self {
        Self { shards: Vec::new(), shard_of_slot: Vec::new() }
    }

    /// Whether it has room for so many members. If not, it forgets all, and makes room.
    pub(crate) fn keep_room_for(&mut self, count: usize) -> bool {
        let has_room = count < 4 * SHARD_MEMBERS * self.shards.len();
        if !has_room {
            let empty = || Shard { members: Vec::new(), has_lost_some: false.into() };
            *self = Self::new();
            self.shards.resize_with((count / SHARD_MEMBERS).next_power_of_two(), empty);
        }
        has_room
    }

    /// Drops the `removed`, and files the `changed` anew. No entity's slot is as high as `slots`.
    pub(crate) fn update<F: QueryFilter>(
        &mut self,
        changed: &Query<'_, (Entity, Key, &C), F>,
        removed: &[Entity],
        slots: usize,
    ) {
        let count = changed.count();
        if count + removed.len() == 0 {
            return;
        }
        let threads = Threads::of_current_pool().only_if(count + removed.len() > TASK_CHANGES);
        self.shard_of_slot.resize_with(slots, || NOWHERE.into());
        threads.for_each_range(removed.len(), TASK_CHANGES, &|some| {
            removed[some].iter().for_each(|entity| self.withdraw(entity.index()));
        });

        let (tasks, divisible) = threads.shares(count / TASK_CHANGES);
        let shards_of_task = self.shards.len().div_ceil(MOST_TASKS);
        let empty = |_| Arrivals { members: Vec::new(), by_task: Grouped::default() };
        let mut parts = Vec::from_iter((0..tasks).map(empty));
        changed.par_fold(&mut parts, |Arrivals { members, .. }, (entity, key, value)| {
            let (shard, slot) = (self.shard_of(value), entity.index());
            self.withdraw(slot);
            members.push((shard as u32, Member { value: value.clone(), slot, key }));
        });
        threads.for_each(&mut parts, 0, &|_, Arrivals { members, by_task }| {
            by_task.assign(members.iter().map(|(shard, _)| (shard / shards_of_task as u32) as u16));
            by_task.sort(MOST_TASKS, |at| at as u32);
        });
        drop(divisible);

        let Self { shards, shard_of_slot } = self;
        threads.for_each_chunk(shards, shards_of_task, &|first, shards| {
            let arrivals = parts.iter().flat_map(|Arrivals { members, by_task }| {
                by_task.of(first / shards_of_task).iter().map(|&at| &members[at as usize])
            });
            file(shards, first as u32, arrivals, shard_of_slot);
        });
    }

    fn withdraw(&self, slot: u32) {
        let filed = &self.shard_of_slot[slot as usize];
        if let Some(shard) = self.shards.get(filed.load(Relaxed) as usize) {
            shard.has_lost_some.store(true, Relaxed);
            filed.store(NOWHERE, Relaxed);
        }
    }

    #[inline]
    fn shard_of(&self, value: &C) -> usize {
        scramble(FxBuildHasher.hash_one(value)) as usize & (self.shards.len() - 1)
    }

    /// Starts loading where a group's members lie.
    #[inline]
    pub(crate) fn prefetch(&self, value: &C) {
        prefetch(&self.shards[self.shard_of(value)]);
    }

    #[inline]
    pub(crate) fn of(&self, value: &C) -> Group<'_, C> {
        let members = &self.shards[self.shard_of(value)].members;
        // A search would wait for one line of the cache after another.
        let spacing = (CACHE_LINE / size_of::<Member<C>>()).max(members.len() / 16).max(1);
        members.iter().step_by(spacing).for_each(|member| prefetch(member));
        let members = &members[members.partition_point(|it| it.value < *value)..];
        Group { members: &members[..members.partition_point(|it| it.value == *value)], keys: &[] }
    }
}

/// Brings some shards up to date, whose numbers begin at `first`.
fn file<'a, C: Component + Ord>(
    shards: &mut [Shard<C>],
    first: u32,
    arrivals: impl Iterator<Item = &'a (u32, Member<C>)> + Clone,
    shard_of_slot: &[AtomicU32],
) {
    let mut counts = vec![0; shards.len()];
    arrivals.clone().for_each(|(shard, _)| counts[(shard - first) as usize] += 1);
    for ((shard, number), &count) in shards.iter_mut().zip(first..).zip(&counts) {
        if take(shard.has_lost_some.get_mut()) {
            // Another task may be filing a member that has left, but not under this number.
            shard.members.retain(|it| shard_of_slot[it.slot as usize].load(Relaxed) == number);
        }
        shard.members.reserve(count);
    }
    arrivals.for_each(|(shard, member)| {
        shard_of_slot[member.slot as usize].store(*shard, Relaxed);
        shards[(shard - first) as usize].members.push(member.clone());
    });
    for (shard, _) in shards.iter_mut().zip(counts).filter(|it| it.1 > 0) {
        shard.members.sort_by(|a, b| a.value.cmp(&b.value).then(a.key.cmp(&b.key)));
    }
}

/// The entities that have one value of a component, as [`Groups`](crate::Groups) gives them.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)] struct Team(u32);
/// fn pass(me: Key, team: &Team, teams: Groups<Team>, mut rng: Rng) {
///     let own = teams.of(team);
///     assert_eq!(own.count(), 2);
///     assert_eq!(own.any_other(me, &mut rng), own.keys().find(|&key| key != me));
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([1, 2, 2, 1].map(Team))?;
/// Schedule::new().each(pass).step(&mut world)?;
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Group<'a, C> {
    members: &'a [Member<C>],
    /// In place of those, on several ranks.
    keys: &'a [Key],
}

impl<'a, C> Group<'a, C> {
    #[inline]
    pub(crate) fn of_keys(keys: &'a [Key]) -> Self {
        Self { members: &[], keys }
    }

    #[inline]
    fn get(&self, at: usize) -> Key {
        self.members.get(at).map_or_else(|| self.keys[at], |member| member.key)
    }

    /// How many members it has.
    #[inline]
    pub fn count(&self) -> usize {
        self.members.len() + self.keys.len()
    }

    /// The members' keys, in rising order.
    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = Key> + Clone + use<'a, C> {
        let Self { members, keys } = *self;
        (0..self.count()).map(move |at| Self { members, keys }.get(at))
    }

    /// Any member but `me`, each with the same chance, unless there is none. `me` need not be a member.
    #[inline]
    pub fn any_other(&self, me: Key, rng: &mut Rng) -> Option<Key> {
        match self.keys {
            [] => any_other(self.members, |member| member.key, me, rng),
            keys => any_other_key(keys, me, rng),
        }
    }
}

#[inline(always)]
fn any_other<T>(members: &[T], key: impl Fn(&T) -> Key, me: Key, rng: &mut Rng) -> Option<Key> {
    if members.iter().take(2).all(|member| key(member) == me) {
        return None;
    }
    std::iter::repeat_with(|| Some(key(rng.choose(members)?))).find(|&key| key != Some(me))?
}

/// It is kept out of the loops of one process.
#[inline(never)]
fn any_other_key(keys: &[Key], me: Key, rng: &mut Rng) -> Option<Key> {
    any_other(keys, |&key| key, me, rng)
}
