//! Reading and writing through bindings.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Index;

use super::{Binding, BindingList};
use crate::component::name_of;
use crate::model::Part;
use crate::model::behaviour::Cast;
use crate::query::Source;
use crate::storage::{Change, Column};
use crate::system::{GeneralParam, Mode, Param, Place, Row, Setup, no_span};
use crate::{Entity, Result, RowParam, World};

/// Reads the targets of bindings to `T`, without a search. See [`Binding`].
///
/// Any system can take it, and [`World::through`] gives one. To the schedule it is a read of any row of
/// every component that can match `T`.
pub struct Through<'a, T: ?Sized> {
    world: &'a World,
    /// The component types that were known when access was claimed.
    known_kinds: usize,
    /// The component that a hook holds.
    hidden: Option<Part>,
    /// Invariant, since access was claimed for exactly this type.
    to: PhantomData<fn(Box<T>) -> Box<T>>,
}

impl World {
    /// Reads through bindings to `T`.
    pub fn through<T: ?Sized + 'static>(&self) -> Through<'_, T> {
        Through { world: self, known_kinds: self.model.kinds.len(), hidden: None, to: PhantomData }
    }
}

impl<'a, T: ?Sized + 'static> Through<'a, T> {
    pub(crate) fn without(self, held: Part) -> Self {
        Self { hidden: Some(held), ..self }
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
        let rules = &self.world.model.rules;
        let parts = list.list.and_then(|(rule, binder)| Some(rules.get(rule)?.list(binder)));
        parts.into_iter().flatten().filter_map(|part| Some((part.entity, self.read(part)?)))
    }

    #[inline]
    fn read(&self, part: Part) -> Option<&'a T> {
        let (cast, column, row) = self.find(part).filter(|_| Some(part) != self.hidden)?;
        // SAFETY: the cast is for the column's type. Each known type that has a cast to `T` was claimed,
        // unless the whole world is borrowed.
        Some(unsafe { cast.shared(column.buffer.cell(row)) })
    }

    /// A binding may be stale, or from another world, so nothing about it is trusted.
    #[inline]
    fn find(&self, part: Part) -> Option<(&'a dyn Cast<T>, &'a Column, usize)> {
        let kind = self.world.model.kinds[..self.known_kinds].get(part.component.index())?;
        let (_, column, row) = self.world.storage.part(part.entity, part.component)?;
        Some((kind.behaviour.cast()?, column, row))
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
        self.through.world.model.kind(part.component).behaviour.mutable.then(|| {
            column.views(Change::Changed).iter().for_each(|view| view.mark(row));
            // SAFETY: the system claimed to write its own row of this column, and `self` stays borrowed.
            unsafe { cast.unique(column.buffer.cell(row)) }
        })
    }
}

/// Claims each column that can match `T`, and returns how many component types are known.
fn claim_matches<T: ?Sized + 'static>(setup: &mut Setup<'_>, mode: Mode) -> usize {
    setup.world.catch_up();
    let World { model, storage, .. } = &mut *setup.world;
    model.read_through.insert(TypeId::of::<T>());
    let kinds = storage.registry.ids().zip(&model.kinds);
    let matches: Vec<_> =
        kinds.filter(|(_, kind)| kind.behaviour.cast::<T>().is_some()).map(|(id, _)| id).collect();
    matches.into_iter().for_each(|component| setup.claim(Place::Column(component), mode));
    setup.world.model.kinds.len()
}

impl<T: ?Sized + 'static> Param for Through<'_, T> {
    type Item<'a> = Through<'a, T>;
    type State = usize;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<usize> {
        Ok(setup.query(|setup| Ok(claim_matches::<T>(setup, Mode::ReadAny)))?.0)
    }
}

impl<T: ?Sized + 'static> GeneralParam for Through<'_, T> {
    #[inline]
    unsafe fn get<'a>(&known_kinds: &'a usize, _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        Through { known_kinds, ..world.through() }
    }
}

impl<T: ?Sized + 'static> RowParam for Through<'_, T> {
    type Cursor<'w> = (&'w World, usize);
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        &known_kinds: &'w usize,
        _: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        (world, known_kinds)
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        &mut (world, known_kinds): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row,
    ) -> Self::Item<'a> {
        Through { known_kinds, ..world.through() }
    }
}

impl<T: ?Sized + 'static> Param for ThroughMut<'_, T> {
    type Item<'a> = ThroughMut<'a, T>;
    type State = usize;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<usize> {
        Ok(claim_matches::<T>(setup, Mode::Write))
    }
}

impl<T: ?Sized + 'static> RowParam for ThroughMut<'_, T> {
    type Cursor<'w> = (&'w World, usize, &'w [Entity]);
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        &known_kinds: &'w usize,
        _: &'w mut (),
        world: &'w World,
        source: Source<'w>,
    ) -> Self::Cursor<'w> {
        (world, known_kinds, source.table.entities())
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        &mut (world, known_kinds, entities): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row,
    ) -> Self::Item<'a> {
        let through = Through { known_kinds, ..world.through() };
        ThroughMut { through, owner: entities[row.number()], not_send: PhantomData }
    }
}
