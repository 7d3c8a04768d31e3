//! The parameter that tells who shares a value.

use std::hash::Hash;

use crate::access::{Division, Setup, WorldCell, WritePermit};
use crate::base::{Entity, Key, Result};
use crate::query::{
    Changed, ColumnPtr, Group, IncludeDisabled, Members, Or, Query, QueryData, QueryState,
    SharedGroups, StateOf, TableRef,
};
use crate::storage::{Component, ComponentId, RemovalsId, StateId};
use crate::system::{GeneralParam, Param, Row, RowParam, SpanRows, no_span};

/// The entities that share each value of the component `C`, such as the members of each household.
///
/// It follows the components by itself, at a cost that follows the changes. Disabled entities stay members.
/// It reads `C` of every entity, so a system that takes it cannot also write `C`.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
/// struct Household(u32);
///
/// #[derive(Component, Clone)]
/// struct Housemates(usize);
///
/// fn count(home: &Household, housemates: &mut Housemates, homes: Groups<Household>) {
///     housemates.0 = homes.of(home).count() - 1;
/// }
///
/// let mut world = World::new();
/// let first = world.spawn_batch([7, 2, 7, 7].map(|it| (Household(it), Housemates(0))))?[0];
/// Schedule::new().each(count).step(&mut world)?;
/// assert_eq!(world.get::<Housemates>(first).unwrap().0, 2);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Groups<'a, C>(&'a Index<C>);

pub enum Index<C> {
    Whole(Members<C>),
    /// With the count of the world's moves when it was last brought up to date.
    Shared(SharedGroups<C>, Option<u64>),
}

impl<'a, C: Component + Ord + Hash> Groups<'a, C> {
    /// Those that have this value. There may be none.
    ///
    /// # Panics
    /// On several ranks, if none of this rank's entities has the value.
    #[inline]
    #[track_caller]
    pub fn of(&self, value: &C) -> Group<'a, C> {
        match self.0 {
            Index::Whole(members) => members.of(value),
            Index::Shared(groups, _) => Group::of_keys(groups.of(value)),
        }
    }
}

type Data<'a, C> = (Entity, Key, &'a C);
type Touched<C> = (Or<(Changed<C>, Changed<Key>)>, IncludeDisabled);

pub struct GroupsState<C: Component> {
    component: ComponentId,
    all: StateOf<Data<'static, C>>,
    touched: StateOf<Data<'static, C>>,
    removals: WritePermit<RemovalsId>,
    members: Index<C>,
}

impl<C: Component + Ord + Hash> Param for Groups<'_, C> {
    type Item<'a> = Groups<'a, C>;
    type State = GroupsState<C>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok(GroupsState {
            component: setup.component::<C>(),
            all: QueryState::new::<Data<C>, IncludeDisabled>(setup)?,
            touched: QueryState::new::<Data<C>, Touched<C>>(setup)?,
            removals: setup.removals_marked::<C>(StateId::FOR_INDEX),
            members: match setup.ranks().are_several() {
                true => Index::Shared(SharedGroups::new(), None),
                false => Index::Whole(Members::new()),
            },
        })
    }

    fn begin(state: &mut Self::State, world: WorldCell<'_>) {
        let GroupsState { all, touched, removals, members, .. } = state;
        all.begin::<Data<C>>(world);
        touched.begin::<Data<C>>(world);
        let (removed, slots) = (world.write(removals), world.storage().entities.slot_count());
        let all: Query<Data<C>, IncludeDisabled> = all.query(world);
        match members {
            Index::Whole(members) => match members.keep_room_for(all.count()) {
                true => {
                    members.update(&touched.query::<Data<C>, Touched<C>>(world), removed, slots)
                }
                false => members.update(&all, &[], slots),
            },
            Index::Shared(groups, seen) => {
                let Division { ranks, moves, .. } = world.division();
                let changes = removed.len() + touched.query::<Data<C>, Touched<C>>(world).count();
                let may_differ = seen.replace(*moves) != Some(*moves) || changes != 0;
                let read = || all.iter().map(|(_, key, value)| (value.clone(), key)).collect();
                // After a failure, the next call that can fail does.
                let _ = groups.update(ranks, may_differ, read);
            }
        }
        removed.clear();
        touched.selection.consume_all(world.storage());
    }
}

impl<C: Component + Ord + Hash> GeneralParam for Groups<'_, C> {
    #[inline]
    fn get<'a>(state: &'a mut Self::State, _: &'a mut (), _: WorldCell<'a>) -> Self::Item<'a> {
        Groups(&state.members)
    }
}

impl<C: Component + Ord + Hash> RowParam for Groups<'_, C> {
    /// With the table's own values, if it has any that are quick to hash.
    type Cursor<'w> = (&'w Index<C>, Option<ColumnPtr<C>>);
    no_span!();

    #[inline]
    fn open<'w>(
        state: &'w Self::State,
        _: &'w mut (),
        _: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        let is_short = size_of::<C>() <= 16 && !std::mem::needs_drop::<C>();
        let has_values = is_short && source.table.column(state.component).is_some();
        (&state.members, has_values.then(|| <&C>::columns(state.component, source)))
    }

    /// Mostly an entity looks its own group up. Only a loop over scattered rows calls this.
    #[inline(always)]
    fn prefetch_contents(&(index, values): &Self::Cursor<'_>, rows: SpanRows) {
        if let (Index::Whole(members), Some(values)) = (index, values) {
            <&C>::span(&values, rows).iter().for_each(|value| members.prefetch(value));
        }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (members, _): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        Groups(members)
    }
}
