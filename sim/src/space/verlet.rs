//! Verlet lists: when to rebuild them, and what to save so that they can be built again.
//!
//! Invariant: the lists are a function of the entities' keys and [`Anchor`]s, and the decision to
//! rebuild is a function of what is saved. It asks only whether any entity has strayed, and for
//! a wrapping sum over all, so it does not matter how they are divided.

use throng::__private::{BLOCK_ROWS, Threads, simd_of};
use throng::glam::DVec3;
use throng::{Component, Entity, Fields, Key, Query, QueryFilter, ReadOnlyData, Rng, Step};

use super::halo::{Halo, ghost_number};
use super::lists::Lists;
use super::neighbours::check_length;
use super::strips::Read;
use super::{Cells, Neighbours, Pair, Real, Space, Vector, position_error, widened};
use crate::io::Result;

/// The most tasks that look at how far entities have moved.
const MOST_TASKS: usize = 64;

/// Where an entity was when its [`VerletLists`] were last rebuilt. Spawn it with the default.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(hidden)]
pub struct Anchor(Option<DVec3>);

impl Anchor {
    fn at<V: Vector>(position: V) -> Self {
        Self(Some(widened(position)))
    }

    fn position<V: Vector>(&self) -> Option<V> {
        self.0.map(|at| V::from_fn(|axis| V::Real::from_f64(at[axis])))
    }
}

/// What [`VerletLists`] query: their own bookkeeping, and the data `D` that holds the position.
pub type Listed<'a, D> = (Entity, Key, &'a mut Anchor, D);

/// When [`VerletLists`] are rebuilt, besides whenever an entity has come or gone.
///
/// As a parameter it is typed `needed`, or a number of steps.
#[derive(Fields, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rebuild {
    /// Once an entity has moved by more than half the skin. No pair is ever missed.
    #[default]
    WhenNeeded,
    /// In the steps that are a multiple of this number, even if pairs were missed meanwhile.
    Every(u64),
}

/// For each entity, a list of the others within a cutoff and a skin, which serves for many steps.
///
/// Each entity needs an [`Anchor`], and so can be in one set of lists. `T` is data that a pair
/// function needs of the other entity, such as its charge.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::Result;
/// use throng_sim::space::{Anchor, Listed, Rebuild, Space, VerletLists};
///
/// #[derive(Component, Clone)]
/// #[component(requires(Anchor))]
/// struct Position(Vec3);
///
/// #[derive(Component, Clone)]
/// struct Force(Vec3);
///
/// #[derive(Resource, Clone)]
/// struct Springs(VerletLists<Vec3>);
///
/// fn list(mut all: Query<Listed<&Position>>, mut springs: ResMut<Springs>, step: Step) -> Result<()> {
///     springs.0.update(&mut all, step, |position| (position.0, ()))
/// }
///
/// #[system]
/// fn pull(entity: Entity, force: &mut Force, springs: Res<Springs>) {
///     force.0 = springs.0.sum(entity, |pair| 2.0 * pair.offset);
/// }
///
/// let mut world = World::new();
/// let room = Space::bounded(Vec3::ZERO, Vec3::splat(10.0))?;
/// world.insert_resource(Springs(VerletLists::new(room, 1.5, 0.5, Rebuild::WhenNeeded)?));
/// let bead = |x| (Position(Vec3::X * x), Force(Vec3::ZERO));
/// let first = world.spawn_batch([1.0, 2.0, 2.75].map(bead))?[0];
/// Schedule::new().system(list).each(pull).step(&mut world)?;
/// assert_eq!(world.get::<Force>(first).unwrap().0, Vec3::X * 2.0);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct VerletLists<V: Vector, T = ()> {
    cutoff: f64,
    skin: f64,
    rebuild: Rebuild,
    search: Neighbours<V, Entity>,
    last_rebuild: Option<LastRebuild>,
    #[field(cache)]
    lists: Lists<V, T>,
    #[field(cache)]
    halo: Halo,
}

#[derive(Fields, Clone, Copy)]
struct LastRebuild {
    step: u64,
    /// The sum of a hash of each key, which tells whether any entity has come or gone.
    members: u64,
}

/// What some of the entities contribute to the decision to rebuild.
#[derive(Fields, Clone, Copy, Default)]
#[repr(align(128))]
struct Movement<V> {
    /// The sum of a hash of each key.
    members: u64,
    is_any_new: bool,
    /// Whether any is further from its anchor than half the skin.
    has_any_strayed: bool,
    /// Of the positions that are not finite, the one with the lowest key.
    lost: Option<(Key, V)>,
}

impl<V: Copy> Movement<V> {
    fn merge(self, other: Self) -> Self {
        Self {
            members: self.members.wrapping_add(other.members),
            is_any_new: self.is_any_new | other.is_any_new,
            has_any_strayed: self.has_any_strayed | other.has_any_strayed,
            lost: self.lost.into_iter().chain(other.lost).min_by_key(|&(key, _)| key),
        }
    }
}

impl<V: Vector, T: Fields + Copy + Send + Sync> VerletLists<V, T> {
    /// Empty lists. An entity meets only the nearest image of another, so a periodic box should be
    /// at least twice the cutoff across.
    pub fn new(space: Space<V>, cutoff: V::Real, skin: V::Real, rebuild: Rebuild) -> Result<Self> {
        check_length("a cutoff", cutoff)?;
        check_length("a skin", skin)?;
        let search = Neighbours::new(space, cutoff + skin)?;
        let (cutoff, skin) = (cutoff.into(), skin.into());
        let (lists, halo) = Default::default();
        Ok(Self { cutoff, skin, rebuild, search, last_rebuild: None, lists, halo })
    }

    /// The box.
    #[inline(always)]
    pub fn space(&self) -> Space<V> {
        self.search.space()
    }

    /// The cells, by which rows can be sorted. That pays most right after a rebuild.
    pub fn cells(&self) -> Cells<V> {
        self.search.cells()
    }

    /// The step in which they were last rebuilt.
    pub fn last_rebuild(&self) -> Option<Step> {
        self.last_rebuild.map(|last| Step(last.step))
    }

    /// Takes each entity's position and data, and rebuilds the lists if that is due. Call it between
    /// moving and summing. A position that is not finite is an error, which names the entity and `step`.
    /// On several ranks it is collective, as is [`restore`](Self::restore).
    pub fn update<D: ReadOnlyData, F: QueryFilter>(
        &mut self,
        query: &mut Query<'_, Listed<'_, D>, F>,
        step: Step,
        read: impl Fn(D::Item<'_>) -> (V, T) + Sync,
    ) -> Result<()> {
        let Movement { members, is_any_new, has_any_strayed, lost } =
            self.measure_movement(query, &read)?;
        if let Some((key, position)) = lost {
            return Err(position_error(key, position, step, "not finite"));
        }
        let is_due = match self.rebuild {
            Rebuild::WhenNeeded => has_any_strayed,
            Rebuild::Every(steps) => step.0.is_multiple_of(steps),
        };
        if is_due || is_any_new || self.last_rebuild.is_none_or(|last| last.members != members) {
            query.par_for_each(|(_, _, anchor, item)| *anchor = Anchor::at(read(item).0));
            self.last_rebuild = Some(LastRebuild { step: step.0, members });
            self.build(query, step, &read)?;
        }
        self.restore(query, step, read)
    }

    /// Takes each entity's position and data, and changes nothing that is saved. After a resume it
    /// builds the same lists again. Call it before summing outside a step, as a metric does.
    pub fn restore<D: ReadOnlyData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, Listed<'_, D>, F>,
        step: Step,
        read: impl Fn(D::Item<'_>) -> (V, T) + Sync,
    ) -> Result<()> {
        if !self.refresh(query, &read)? {
            self.build(query, step, &read)?;
            self.refresh(query, &read)?;
        }
        Ok(())
    }

    /// Frees the lists' memory, which leaves what a checkpoint keeps. It changes no result: the next
    /// [`update`](Self::update) or [`restore`](Self::restore) builds the same lists again.
    pub fn release(&mut self) {
        self.search.release();
        (self.lists, self.halo) = Default::default();
    }

    /// Adds up `term` over the others that are closer than the cutoff. A term is a vector or an array
    /// of numbers. The sum is 0 for an entity that is not listed.
    ///
    /// In a `#[system]` it runs in vector instructions, which give the same bits as any others. For
    /// that, `term` is also called for pairs that do not count, some at NaN, and its result dropped.
    #[inline(always)]
    pub fn sum<Term, const N: usize>(
        &self,
        entity: Entity,
        term: impl Fn(Pair<V, T>) -> Term,
    ) -> Term
    where
        Term: From<[V::Real; N]> + Into<[V::Real; N]>,
    {
        let cutoff = V::Real::from_f64(self.cutoff);
        let totals = self.lists.sum(
            entity,
            self.space(),
            cutoff * cutoff,
            #[inline(always)]
            |pair| term(pair).into(),
        );
        totals.into()
    }

    fn measure_movement<D: ReadOnlyData, F: QueryFilter>(
        &self,
        query: &Query<'_, Listed<'_, D>, F>,
        read: &(impl Fn(D::Item<'_>) -> (V, T) + Sync),
    ) -> Result<Movement<V>> {
        let (space, hash) = (self.space(), Rng::new(0, 0, "members"));
        let is_far = |way: V| way.length_squared().into() > self.skin * self.skin / 4.0;
        let mut parts = [Movement::default(); MOST_TASKS];
        let blocks = query.count().div_ceil(BLOCK_ROWS);
        let (tasks, divisible) = Threads::of_current_pool().shares(blocks.min(MOST_TASKS));
        query.par_fold(&mut parts[..tasks], |movement, (_, key, anchor, item)| {
            let position = read(item).0;
            movement.members = movement.members.wrapping_add(hash.fork(key.0).bits());
            match anchor.position::<V>() {
                // The straight way is never the shorter, and is quicker to find.
                Some(anchor) if is_far(position - anchor) => {
                    movement.has_any_strayed |= is_far(space.offset(anchor, position));
                }
                Some(_) => {}
                None => movement.is_any_new = true,
            }
            if !position.is_finite() {
                *movement =
                    movement.merge(Movement { lost: Some((key, position)), ..Movement::default() });
            }
        });
        drop(divisible);
        let own = parts.into_iter().fold(Movement::default(), Movement::merge);
        Ok(query.ranks().reduce("the Verlet lists' survey", own, Movement::merge)?)
    }

    /// Takes each entity's position and data. False if the lists of any rank are not of its entities.
    fn refresh<D: ReadOnlyData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, Listed<'_, D>, F>,
        read: &(impl Fn(D::Item<'_>) -> (V, T) + Sync),
    ) -> Result<bool> {
        let space = self.space();
        let own = |entity| {
            let (position, data) = read(query.get(entity)?.3);
            Some((space.wrap(position), data))
        };
        let ghosts = self.halo.refresh(query.ranks(), own)?;
        let site = |id| own(id).or_else(|| ghosts.get(ghost_number(id)?).copied());
        let is_current =
            self.lists.len() == query.count() + self.halo.ghosts && self.lists.refresh(site);
        Ok(!query.ranks().any("the Verlet lists' check", !is_current)?)
    }

    fn build<D: ReadOnlyData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, Listed<'_, D>, F>,
        step: Step,
        read: &(impl Fn(D::Item<'_>) -> (V, T) + Sync),
    ) -> Result<()> {
        let anchored = |(entity, key, anchor, item): Read<'_, Listed<'_, D>>| {
            (key, anchor.position().unwrap_or_else(|| read(item).0), entity)
        };
        let ghosts = self.halo.plan(query, self.search.reach(), anchored)?;
        self.search.fill(query, &ghosts, step, anchored)?;
        self.lists.build(&self.search, Cells::new(self.space(), self.cutoff), simd_of(query));
        Ok(())
    }
}
