//! Components that update themselves.
#![allow(unsafe_code)]

use std::mem::{ManuallyDrop, transmute_copy};

use crate::storage::{Description, Mutable};
use crate::system::{Function, RowCode, RowParam, row_system};

/// A component that is updated in every step while it is active. There is nothing to register.
///
/// Each such type becomes a row system called `Type::update`. They run in a stage before all others,
/// in the order of their names. This is the behaviour of one entity; systems remain the way to treat many.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Heading(f32);
/// #[derive(Component, Clone)]
/// struct Spinner { speed: f32 }
///
/// impl Update for Spinner {
///     type Params<'a> = (&'a mut Heading, Rng);
///
///     fn update(&mut self, (heading, mut rng): Self::Params<'_>) {
///         heading.0 += self.speed * rng.between(0.5, 1.5);
///     }
/// }
///
/// let mut world = World::new();
/// let top = world.spawn((Spinner { speed: 1.0 }, Heading(0.0)))?;
/// Schedule::new().step(&mut world)?;
/// assert!(world.get::<Heading>(top).unwrap().0 >= 0.5);
/// # Ok::<(), throng::Error>(())
/// ```
///
/// For a generic component, implement it for all the type arguments that the type itself allows.
pub trait Update: Mutable {
    /// What else it takes: a [`RowParam`], a tuple of them, or `()`.
    type Params<'a>: RowParam<Item<'a> = Self::Params<'a>>;

    /// One step of one entity.
    fn update(&mut self, params: Self::Params<'_>);
}

/// Makes the system of a component type that updates itself.
pub(super) struct MakeSystem(pub(super) fn() -> RowCode);

impl<C: Update> Description<C> {
    /// It updates itself.
    pub fn detect_update(&mut self) {
        self.extend(MakeSystem(update_system::<C>));
    }
}

fn update_system<C: Update>() -> RowCode {
    /// `Params` is `C::Params<'static>`.
    fn system<C: Update, Params: RowParam + 'static>() -> RowCode {
        row_system::<_, (&mut C, Params)>(Function::<_, false>(
            #[inline(always)]
            |component: &mut C, params: Params::Item<'_>| {
                // SAFETY: `Params<'a>` is its own `Item<'a>`, and an item does not depend on the lifetime
                // of its parameter. So the two types are one, though generic code cannot show it.
                component.update(unsafe { transmute_copy(&ManuallyDrop::new(params)) });
            },
        ))
    }
    system::<C, C::Params<'static>>()
}
