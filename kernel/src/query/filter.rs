//! Filters: conditions on an entity that fetch nothing.

use std::marker::PhantomData;

use crate::access::{Predicate, Setup};
use crate::base::Result;
use crate::storage::{Change, Component, Property};

/// A condition on an entity: [`With`], [`Without`], [`Added`], [`Changed`], [`Written`], [`Or`],
/// [`IncludeDisabled`], or a tuple of filters that must all hold. It is sealed.
///
/// A query takes it as its second type, and a row system as a parameter: `_: With<Wolf>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "filters are `With`, `Without`, `Added`, `Changed`, `Written`, `Or`, `IncludeDisabled` and tuples of them"
)]
pub trait QueryFilter {
    #[doc(hidden)]
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate>;
}

/// The entity has an active `C`. That may also be one of a component's [`States`](crate::States).
pub struct With<C>(pub(crate) PhantomData<C>);

impl<C: Property> QueryFilter for With<C> {
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
        Ok(setup.select(C::SELECTOR, true))
    }
}

/// The entity has no `C`, or a disabled one. `C` may also be a state.
pub struct Without<C>(pub(crate) PhantomData<C>);

impl<C: Property> QueryFilter for Without<C> {
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
        Ok(setup.select(C::SELECTOR, false))
    }
}

/// The entity got its `C` since this system last ran. The rules are those of [`Changed`].
pub struct Added<C>(pub(crate) PhantomData<C>);

impl<C: Component> QueryFilter for Added<C> {
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
        setup.watch::<C>(Change::Added).map(Predicate::Marked)
    }
}

/// The entity's `C` was added or written since this system last ran, however long ago that was.
///
/// In its first run, a system sees every entity. It never sees its own writes. A change to a disabled
/// entity or component waits until it is enabled again. `&mut C` counts as a write to every row
/// visited, and [`Mut<C>`](crate::Mut) only to those that are written.
///
/// To leave out what was only added, take [`Written`].
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Price(u32);
/// # #[derive(Resource, Clone)] struct Seen(usize);
/// fn watch(news: Query<&Price, Changed<Price>>, mut seen: ResMut<Seen>) {
///     seen.0 = news.count();
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new().system(watch));
/// world.insert_resource(Seen(0));
/// let first = world.spawn_batch([1, 2, 3].map(Price))?[0];
/// schedule.step(&mut world)?;
/// world.get_mut::<Price>(first).unwrap().0 = 9;
/// schedule.step(&mut world)?;
/// assert_eq!(world.resource::<Seen>()?.0, 1);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Changed<C>(pub(crate) PhantomData<C>);

impl<C: Component> QueryFilter for Changed<C> {
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
        setup.watch::<C>(Change::Changed).map(Predicate::Marked)
    }
}

/// The entity's `C` was written since this system last ran. Unlike [`Changed`], it leaves out what was
/// only added, so a system's first run does not see every entity.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Price(u32);
/// # #[derive(Component, Clone)] struct Revisions(u32);
/// fn count(_: Written<Price>, revisions: &mut Revisions) {
///     revisions.0 += 1;
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new().each(count));
/// let good = world.spawn((Price(5), Revisions(0)))?;
/// schedule.step(&mut world)?;
/// world.insert(good, Price(6))?;
/// schedule.step(&mut world)?;
/// assert_eq!(world.get::<Revisions>(good).unwrap().0, 1);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Written<C>(pub(crate) PhantomData<C>);

impl<C: Component> QueryFilter for Written<C> {
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
        setup.watch_writes::<C>().map(Predicate::Marked)
    }
}

/// Any of a tuple of filters holds: `Or<(With<Wolf>, With<Sheep>)>`.
pub struct Or<Filters>(pub(crate) PhantomData<Filters>);

/// Makes the whole query or row system treat disabled entities and components as enabled.
pub struct IncludeDisabled(pub(crate) PhantomData<()>);

impl QueryFilter for IncludeDisabled {
    fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
        setup.include_disabled();
        Ok(Predicate::All(Vec::new()))
    }
}

macro_rules! tuple_filter {
    ($($F:ident $index:tt),*) => {
        #[allow(unused_variables)]
        impl<$($F: QueryFilter),*> QueryFilter for ($($F,)*) {
            fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
                Ok(Predicate::All(vec![$($F::predicate(setup)?),*]))
            }
        }

        #[allow(unused_variables)]
        impl<$($F: QueryFilter),*> QueryFilter for Or<($($F,)*)> {
            fn predicate(setup: &mut Setup<'_>) -> Result<Predicate> {
                Ok(Predicate::Any(vec![$($F::predicate(setup)?),*]))
            }
        }
    };
}

crate::base::for_each_tuple!(tuple_filter);
