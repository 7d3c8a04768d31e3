//! What a query fetches from each row.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use super::{Mark, Mut, Previous};
use crate::access::Setup;
use crate::base::bits::Bits;
use crate::base::fields::Fields;
use crate::base::{Entity, Key, Result, prefetch};
use crate::storage::{Change, ChangeSet, Component, ComponentId, Mutable, Storage, Table};

/// What a [`Query`](crate::Query) gives for each entity: `&C`, `&mut C`, [`Mut<C>`], [`Previous<C>`],
/// an `Option` of one of those, [`Entity`], [`Key`], or a tuple of up to twelve. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a query cannot fetch `{Self}`",
    note = "it fetches `&C`, `&mut C`, `Mut<C>`, `Previous<C>`, an `Option` of those, `Entity`, `Key` and tuples"
)]
pub trait QueryData {
    /// The same type, borrowing for `'a`.
    type Item<'a>;
    /// The same data with `&C` for each mutable borrow.
    type ReadOnly: ReadOnlyData<Ids = Self::Ids>;
    #[doc(hidden)]
    type Ids: Copy + Send + Sync + 'static;
    /// Pointers into one table, good until the storage is next borrowed mutably.
    #[doc(hidden)]
    type Columns: Copy + 'static;

    /// Declares the access, and requires the components.
    #[doc(hidden)]
    fn init(setup: &mut Setup<'_>) -> Result<Self::Ids>;

    /// Panics if the table lacks a required component.
    #[doc(hidden)]
    fn columns(ids: Self::Ids, source: TableRef<'_>) -> Self::Columns;

    /// Leaves out what only a writer needs.
    #[doc(hidden)]
    fn read_only(columns: Self::Columns) -> <Self::ReadOnly as QueryData>::Columns;

    /// Records that these rows are about to be fetched.
    ///
    /// # Safety
    /// The columns are still good.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn touch(_: Self::Columns, _rows: Range<usize>) {}

    /// # Safety
    /// The columns are good for `'a`, and the row exists. While the item lives, the caller holds
    /// the access that `init` declared to this row, and has no other item that conflicts with it.
    #[doc(hidden)]
    unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a>;
}

/// [`QueryData`] that writes nothing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes, and only reading is allowed here",
    note = "a row system writes only its own entity: send the others an event, or use a general system"
)]
pub trait ReadOnlyData: QueryData<ReadOnly = Self> {}

/// [`QueryData`] that can be had a slice at a time: `&C`, `&mut C`, [`Previous<C>`], [`Entity`],
/// [`Key`] and tuples of them.
pub trait SliceData: QueryData {
    /// A slice for each part, all of one length.
    type Slices<'a>;

    /// # Safety
    /// As for `item`, for each of the rows.
    #[doc(hidden)]
    unsafe fn slices<'a>(columns: Self::Columns, rows: Range<usize>) -> Self::Slices<'a>;
}

/// Data that is one component, and so can be optional.
pub trait OneComponent: QueryData<Ids = ComponentId> {
    /// The same as `ReadOnly`, but known to be one component.
    type Shared: OneComponent<Shared = Self::Shared, Columns = ColumnPtr<Self::Value>>
        + ReadOnlyData;
    type Value: Component;
    const WRITES_STATE: bool;

    fn values(column: Self::Columns) -> ColumnPtr<Self::Value>;
}

/// A table, as a selection sees it.
#[derive(Clone, Copy)]
pub struct TableRef<'a> {
    pub(crate) storage: &'a Storage,
    pub(crate) table: &'a Table,
    pub(crate) include_disabled: bool,
}

/// A value for each row of a table.
pub struct ColumnPtr<T> {
    first: NonNull<T>,
}

/// The same, with the views in which writes to them are marked.
type WrittenColumn<T> = (ColumnPtr<T>, *const [ChangeSet]);

impl<T> Clone for ColumnPtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ColumnPtr<T> {}

impl<T> ColumnPtr<T> {
    #[inline]
    fn of_column(component: ComponentId, source: TableRef<'_>) -> WrittenColumn<T> {
        let column = source.table.column(component).expect("the selection requires the component");
        (Self { first: column.buffer.first().cast() }, column.views(Change::Changed))
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, row: usize) {
        prefetch(self.first.as_ptr().wrapping_add(row));
    }

    /// # Safety
    /// The row exists, and nobody writes it meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn prefetch_contents(self, row: usize)
    where
        T: Fields,
    {
        // SAFETY: the caller's promise.
        unsafe { self.first.add(row).as_ref() }.prefetch_contents();
    }

    #[inline]
    fn of_slice(values: &[T]) -> Self {
        Self { first: NonNull::from(values).cast() }
    }
}

/// Data that is read from an array with a value for each row.
macro_rules! read_only {
    ($(
        impl[$($generics:tt)*] $Data:ty {
            $ids:tt: $Ids:ty = |$setup:tt| $init:expr;
            |$source:ident| $values:expr => $Value:ty;
            |$value:ident| $item:expr => $Item:ty;
        }
    )+) => {$(
        impl<$($generics)*> QueryData for $Data {
            type Item<'a> = $Item;
            type ReadOnly = Self;
            type Ids = $Ids;
            type Columns = ColumnPtr<$Value>;

            fn init($setup: &mut Setup<'_>) -> Result<$Ids> {
                $init
            }

            #[inline]
            fn columns($ids: $Ids, $source: TableRef<'_>) -> ColumnPtr<$Value> {
                $values
            }

            #[inline(always)]
            fn read_only(values: Self::Columns) -> Self::Columns {
                values
            }

            #[inline(always)]
            unsafe fn item<'a>(values: Self::Columns, row: usize) -> Self::Item<'a> {
                // SAFETY: the array has a value for each row, and the caller may read this one.
                let $value = unsafe { values.first.add(row).as_ref() };
                $item
            }
        }

        impl<$($generics)*> ReadOnlyData for $Data {}

        impl<$($generics)*> SliceData for $Data {
            type Slices<'a> = &'a [$Value];

            #[inline(always)]
            unsafe fn slices<'a>(values: Self::Columns, rows: Range<usize>) -> Self::Slices<'a> {
                // SAFETY: as for `item`.
                unsafe { slice::from_raw_parts(values.first.add(rows.start).as_ptr(), rows.end - rows.start) }
            }
        }
    )+};
}

read_only! {
    impl[C: Component] &C {
        component: ComponentId = |setup| Ok(setup.read::<C>());
        |source| ColumnPtr::of_column(component, source).0 => C;
        |value| value => &'a C;
    }
    impl[C: Component] Previous<'_, C> {
        component: ComponentId = |setup| setup.read_previous::<C>();
        |source| ColumnPtr::of_slice(source.storage.previous.of(component, source.table)) => C;
        |value| Previous(value) => Previous<'a, C>;
    }
    impl[] Entity {
        _: () = |_| Ok(());
        |source| ColumnPtr::of_slice(source.table.entities()) => Entity;
        |entity| *entity => Entity;
    }
    impl[] Key {
        _: () = |_| Ok(());
        |source| ColumnPtr::of_slice(source.table.keys()) => Key;
        |key| *key => Key;
    }
}

impl<'b, C: Mutable> QueryData for &'b mut C {
    type Item<'a> = &'a mut C;
    type ReadOnly = &'b C;
    type Ids = ComponentId;
    type Columns = WrittenColumn<C>;

    fn init(setup: &mut Setup<'_>) -> Result<ComponentId> {
        Ok(setup.write::<C>())
    }

    #[inline]
    fn columns(component: ComponentId, source: TableRef<'_>) -> Self::Columns {
        ColumnPtr::of_column(component, source)
    }

    #[inline(always)]
    fn read_only((values, _): Self::Columns) -> ColumnPtr<C> {
        values
    }

    #[inline(always)]
    unsafe fn touch((_, views): Self::Columns, rows: Range<usize>) {
        // SAFETY: the caller's promise.
        for view in unsafe { &*views } {
            if rows.end == rows.start + 1 {
                view.mark(rows.start)
            } else {
                view.mark_range(rows.clone())
            }
        }
    }

    #[inline(always)]
    unsafe fn item<'a>((values, _): Self::Columns, row: usize) -> Self::Item<'a> {
        // SAFETY: the row exists, and the caller has the only access to it.
        unsafe { values.first.add(row).as_mut() }
    }
}

impl<C: Mutable> SliceData for &mut C {
    type Slices<'a> = &'a mut [C];

    #[inline(always)]
    unsafe fn slices<'a>((values, _): Self::Columns, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: as for `item`.
        unsafe {
            slice::from_raw_parts_mut(values.first.add(rows.start).as_ptr(), rows.end - rows.start)
        }
    }
}

impl<'b, C: Mutable> QueryData for Mut<'b, C> {
    type Item<'a> = Mut<'a, C>;
    type ReadOnly = &'b C;
    type Ids = ComponentId;
    type Columns = WrittenColumn<C>;

    fn init(setup: &mut Setup<'_>) -> Result<ComponentId> {
        Ok(setup.write::<C>())
    }

    #[inline]
    fn columns(component: ComponentId, source: TableRef<'_>) -> Self::Columns {
        ColumnPtr::of_column(component, source)
    }

    #[inline(always)]
    fn read_only((values, _): Self::Columns) -> ColumnPtr<C> {
        values
    }

    #[inline(always)]
    unsafe fn item<'a>((values, views): Self::Columns, row: usize) -> Self::Item<'a> {
        // SAFETY: the row exists, and the caller has the only access to it.
        unsafe { Mut::new(values.first.add(row).as_mut(), Mark::Row(&*views, row)) }
    }
}

macro_rules! one_component {
    ($($Data:ty: $Bound:ident, $writes:literal);+) => {$(
        impl<C: $Bound> OneComponent for $Data {
            type Shared = Self::ReadOnly;
            type Value = C;
            const WRITES_STATE: bool = $writes && !C::STATES.is_empty();

            #[inline(always)]
            fn values(column: Self::Columns) -> ColumnPtr<C> {
                Self::read_only(column)
            }
        }
    )+};
}

one_component! {
    &C: Component, false;
    &mut C: Mutable, true;
    Mut<'_, C>: Mutable, true;
    Previous<'_, C>: Component, false
}

impl<D: OneComponent> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type ReadOnly = Option<D::Shared>;
    type Ids = ComponentId;
    /// With the rows in which the component is disabled, if any count.
    type Columns = Option<(D::Columns, Option<*const Bits>)>;

    fn init(setup: &mut Setup<'_>) -> Result<ComponentId> {
        setup.optional(D::init)
    }

    #[inline]
    fn columns(component: ComponentId, source: TableRef<'_>) -> Self::Columns {
        let disabled = &source.table.column(component)?.disabled;
        let switches = source.table.any_switched_off() && !source.include_disabled;
        Some((D::columns(component, source), switches.then_some(disabled)))
    }

    #[inline(always)]
    fn read_only(columns: Self::Columns) -> <Self::ReadOnly as QueryData>::Columns {
        columns.map(|(column, disabled)| (D::values(column), disabled))
    }

    #[inline(always)]
    unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a> {
        let (column, disabled) = columns?;
        // SAFETY: the caller's promise.
        unsafe {
            disabled.is_none_or(|disabled| !(*disabled).get(row)).then(|| {
                D::touch(column, row..row + 1);
                D::item(column, row)
            })
        }
    }
}

impl<D: OneComponent<Shared = D> + ReadOnlyData> ReadOnlyData for Option<D> {}

macro_rules! tuple_data {
    ($($D:ident $index:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($D: QueryData),*> QueryData for ($($D,)*) {
            type Item<'a> = ($($D::Item<'a>,)*);
            type ReadOnly = ($($D::ReadOnly,)*);
            type Ids = ($($D::Ids,)*);
            type Columns = ($($D::Columns,)*);

            fn init(setup: &mut Setup<'_>) -> Result<Self::Ids> {
                Ok(($($D::init(setup)?,)*))
            }

            #[inline]
            fn columns(ids: Self::Ids, source: TableRef<'_>) -> Self::Columns {
                ($($D::columns(ids.$index, source),)*)
            }

            #[inline(always)]
            fn read_only(columns: Self::Columns) -> <Self::ReadOnly as QueryData>::Columns {
                ($($D::read_only(columns.$index),)*)
            }

            #[inline(always)]
            unsafe fn touch(columns: Self::Columns, rows: Range<usize>) {
                // SAFETY: the caller's promise.
                unsafe { $($D::touch(columns.$index, rows.clone());)* }
            }

            #[inline(always)]
            unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise, and `Setup` refuses parts that conflict.
                unsafe { ($($D::item(columns.$index, row),)*) }
            }
        }

        impl<$($D: ReadOnlyData),*> ReadOnlyData for ($($D,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($D: SliceData),*> SliceData for ($($D,)*) {
            type Slices<'a> = ($($D::Slices<'a>,)*);

            #[inline(always)]
            unsafe fn slices<'a>(columns: Self::Columns, rows: Range<usize>) -> Self::Slices<'a> {
                // SAFETY: as for `item`.
                unsafe { ($($D::slices(columns.$index, rows.clone()),)*) }
            }
        }
    };
}

crate::base::for_each_tuple!(tuple_data);
