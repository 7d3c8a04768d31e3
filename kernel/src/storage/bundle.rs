//! Bundles: a component, or a tuple of bundles.
#![allow(unsafe_code)]

use std::any::Any;

use super::Component;
use super::registry::{ComponentId, Registry};
use crate::base::Key;

/// Components that are spawned, inserted or removed together: one component, or a tuple of up to
/// twelve bundles. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a tuple of components",
    note = "add `#[derive(Component, Clone)]` to each type in it"
)]
pub trait Bundle: Send + 'static {
    /// The start of each component's column.
    #[doc(hidden)]
    type Columns: Copy;
    /// The values that the bundle's took the place of.
    #[doc(hidden)]
    type Replaced;

    #[doc(hidden)]
    fn register(registry: &mut Registry, ids: &mut Vec<ComponentId>);

    #[doc(hidden)]
    fn key(&self) -> Option<Key>;

    /// Calls `next` once for each component, in the order of `register`.
    #[doc(hidden)]
    fn columns(next: &mut impl FnMut() -> *mut u8) -> Self::Columns;

    /// Moves the values into `row`. It runs no user code: what it replaces is returned, not dropped.
    ///
    /// # Safety
    /// The columns have the components' types and room for `row`, and are borrowed mutably.
    /// `occupied` says for each component in turn whether its cell holds a value.
    #[doc(hidden)]
    unsafe fn write(
        self,
        columns: Self::Columns,
        row: usize,
        occupied: &mut impl FnMut() -> bool,
    ) -> Self::Replaced;
}

impl<C: Component> Bundle for C {
    type Columns = *mut C;
    type Replaced = Option<C>;

    fn register(registry: &mut Registry, ids: &mut Vec<ComponentId>) {
        ids.push(registry.register::<C>());
    }

    #[inline]
    fn key(&self) -> Option<Key> {
        (self as &dyn Any).downcast_ref().copied()
    }

    #[inline]
    fn columns(next: &mut impl FnMut() -> *mut u8) -> *mut C {
        next().cast()
    }

    #[inline]
    unsafe fn write(
        self,
        column: *mut C,
        row: usize,
        occupied: &mut impl FnMut() -> bool,
    ) -> Option<C> {
        // SAFETY: the cell is ours, and is read only if it holds a value.
        unsafe {
            let replaced = occupied().then(|| column.add(row).read());
            column.add(row).write(self);
            replaced
        }
    }
}

macro_rules! tuple_bundle {
    ($($B:ident $index:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($B: Bundle),*> Bundle for ($($B,)*) {
            type Columns = ($($B::Columns,)*);
            type Replaced = ($($B::Replaced,)*);

            fn register(registry: &mut Registry, ids: &mut Vec<ComponentId>) {
                $($B::register(registry, ids);)*
            }

            #[inline]
            fn key(&self) -> Option<Key> {
                None$(.or(self.$index.key()))*
            }

            #[inline]
            fn columns(next: &mut impl FnMut() -> *mut u8) -> Self::Columns {
                ($($B::columns(next),)*)
            }

            #[inline]
            unsafe fn write(
                self,
                columns: Self::Columns,
                row: usize,
                occupied: &mut impl FnMut() -> bool,
            ) -> Self::Replaced {
                // SAFETY: the caller's promise covers each part.
                unsafe { ($(self.$index.write(columns.$index, row, occupied),)*) }
            }
        }
    };
}

crate::base::for_each_tuple!(tuple_bundle);
