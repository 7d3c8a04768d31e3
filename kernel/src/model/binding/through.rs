//! Reading and writing through bindings.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Index;

use crate::access::{CoreView, Mode, Place, Setup, WorldCell};
use crate::base::{Entity, Result, name_of};
use crate::model::{Binding, BindingList, Model};
use crate::query::TableRef;
use crate::storage::{Cast, Change, Column, ComponentRef, Storage};
use crate::system::{GeneralParam, Param, Row, RowParam, no_span};

/// Reads the targets of bindings to `T`, without a search. See [`Binding`].
///
/// Any system can take it, and [`World::through`](crate::World::through) gives one. To the schedule it is a read of any row of
/// every component that can match `T`.
pub struct Through<'a, T: ?Sized> {
    storage: &'a Storage,
    model: &'a Model,
    /// The component types that were known when access was claimed.
    known_types: usize,
    /// The component that a hook holds.
    hidden: Option<ComponentRef>,
    /// Invariant, since access was claimed for exactly this type.
    to: PhantomData<fn(Box<T>) -> Box<T>>,
}

impl Model {
    pub(crate) fn through<'a, T: ?Sized>(&'a self, view: CoreView<'a>) -> Through<'a, T> {
        let (storage, hidden) = (view.storage(), view.hidden());
        Through { storage, model: self, known_types: self.types.len(), hidden, to: PhantomData }
    }
}

/// Shows that a system has claimed each column that can match its `T`, among this many component types.
pub struct ClaimedTypes(usize);

impl<'a, T: ?Sized + 'static> Through<'a, T> {
    #[inline]
    fn claimed(&ClaimedTypes(known_types): &ClaimedTypes, world: WorldCell<'a>) -> Self {
        Self {
            storage: world.storage(),
            model: world.model(),
            known_types,
            hidden: None,
            to: PhantomData,
        }
    }

    #[inline(always)]
    fn duplicate(&self) -> Self {
        Self { ..*self }
    }

    /// A binding's target. A required one has it whenever its component is active, and can be indexed.
    #[inline]
    pub fn get(&self, binding: &Binding<T>) -> Option<&'a T> {
        self.read(binding.target?)
    }

    /// A list's targets, each with its entity.
    pub fn iter(
        &self,
        list: &BindingList<T>,
    ) -> impl Iterator<Item = (Entity, &'a T)> + use<'_, 'a, T> {
        let rules = &self.model.rules;
        let parts = list.list.and_then(|(rule, binder)| Some(rules.get(rule)?.list(binder)));
        parts.into_iter().flatten().filter_map(|part| Some((part.entity, self.read(part)?)))
    }

    #[inline]
    fn read(&self, part: ComponentRef) -> Option<&'a T> {
        let (cast, column, row) = self.find(part).filter(|_| Some(part) != self.hidden)?;
        // SAFETY: the cast is for the column's type. Each known type that has a cast to `T` was claimed,
        // or else this comes from a `CoreView`, under which only the hidden component is written.
        Some(unsafe { cast.shared(column.buffer.cell(row)) })
    }

    /// A binding may be stale, or from another world, so nothing about it is trusted.
    #[inline]
    fn find(&self, part: ComponentRef) -> Option<(&'a dyn Cast<T>, &'a Column, usize)> {
        let info = self.model.types[..self.known_types].get(part.component.index())?;
        let (_, column, row) = self.storage.part(part.entity, part.component)?;
        Some((info.traits.cast()?, column, row))
    }
}

impl<T: ?Sized + 'static> Index<&Binding<T>> for Through<'_, T> {
    type Output = T;

    /// Panics if the binding has no target.
    #[inline]
    #[track_caller]
    fn index(&self, binding: &Binding<T>) -> &T {
        match self.get(binding) {
            Some(target) => target,
            None => panic!(
                "a binding to `{}` has no target; use `get` for an optional one",
                name_of::<T>()
            ),
        }
    }
}

/// Writes the targets of bindings to `T` that are on a row system's own entity.
///
/// To the schedule it is a write to the own row of every component that can match `T`.
pub struct ThroughMut<'a, T: ?Sized> {
    through: Through<'a, T>,
    owner: Entity,
    /// Its thread owns the word of flags that it marks.
    not_send: PhantomData<*const ()>,
}

impl<T: ?Sized + 'static> ThroughMut<'_, T> {
    /// A binding's target, which now counts as changed. `None` if it has none, if the target is on
    /// another entity, or if it is immutable.
    #[inline]
    pub fn get_mut(&mut self, binding: &Binding<T>) -> Option<&mut T> {
        let part = binding.target.filter(|part| part.entity == self.owner)?;
        let (cast, column, row) = self.through.find(part)?;
        self.through.model.info(part.component).traits.mutable.then(|| {
            column.views(Change::Changed).iter().for_each(|view| view.mark(row));
            // SAFETY: the system claimed to write its own row of this column, and `self` stays borrowed.
            unsafe { cast.unique(column.buffer.cell(row)) }
        })
    }
}

fn claim_matches<T: ?Sized + 'static>(setup: &mut Setup<'_>, mode: Mode) -> ClaimedTypes {
    let (model, core) = setup.model::<Model>();
    model.sync_with_storage(core);
    model.read_through.insert(TypeId::of::<T>());
    let (types, claimed) =
        (core.storage.registry.ids().zip(&model.types), ClaimedTypes(model.types.len()));
    let matches: Vec<_> =
        types.filter(|(_, info)| info.traits.cast::<T>().is_some()).map(|(id, _)| id).collect();
    matches.into_iter().for_each(|component| setup.claim(Place::Column(component), mode));
    claimed
}

impl<T: ?Sized + 'static> Param for Through<'_, T> {
    type Item<'a> = Through<'a, T>;
    type State = ClaimedTypes;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<ClaimedTypes> {
        Ok(setup.query(|setup| Ok(claim_matches::<T>(setup, Mode::ReadAny)))?.0)
    }
}

impl<T: ?Sized + 'static> GeneralParam for Through<'_, T> {
    #[inline]
    fn get<'a>(
        claimed: &'a mut ClaimedTypes,
        _: &'a mut (),
        world: WorldCell<'a>,
    ) -> Self::Item<'a> {
        Through::claimed(claimed, world)
    }
}

crate::system::same_in_turn!([T: ?Sized + 'static] Through<'_, T>);

impl<T: ?Sized + 'static> RowParam for Through<'_, T> {
    type Cursor<'w> = Through<'w, T>;
    no_span!();

    #[inline]
    fn open<'w>(
        claimed: &'w ClaimedTypes,
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        Through::claimed(claimed, world)
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        through: &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        through.duplicate()
    }
}

impl<T: ?Sized + 'static> Param for ThroughMut<'_, T> {
    type Item<'a> = ThroughMut<'a, T>;
    type State = ClaimedTypes;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<ClaimedTypes> {
        Ok(claim_matches::<T>(setup, Mode::Write))
    }
}

impl<T: ?Sized + 'static> RowParam for ThroughMut<'_, T> {
    type Cursor<'w> = (Through<'w, T>, &'w [Entity]);
    const WRITES_STATE: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        claimed: &'w ClaimedTypes,
        _: &'w mut (),
        world: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        (Through::claimed(claimed, world), source.table.entities())
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (through, entities): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        let through = through.duplicate();
        ThroughMut { through, owner: entities[row.number()], not_send: PhantomData }
    }
}
