//! A row system's own entity: its components, its identity and the filters on it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use crate::access::{Setup, WorldCell};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, mask_of};
use crate::base::{Entity, Key, Result, top_bits};
use crate::query::{
    Added, Changed, ColumnPtr, IncludeDisabled, Mark, Mut, OneComponent, Or, Previous, QueryData,
    QueryFilter, SliceData, TableRef, With, Without, Written,
};
use crate::storage::{ChangeSet, Component, ComponentId, Mutable};
use crate::system::{Param, Row, RowParam, SpanRows, Turn, TurnParam, no_span};

/// Data whose span is a slice of its column.
macro_rules! slice_param {
    ([$($generics:tt)*] $Data:ty, $writes_state:expr, |$slice:ident, $offset:ident| $item:expr) => {
        impl<$($generics)*> Param for $Data {
            type Item<'a> = <Self as QueryData>::Item<'a>;
            type State = <Self as QueryData>::Ids;
            type Buffer = ();

            fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
                <Self as QueryData>::init(setup)
            }
        }

        impl<$($generics)*> RowParam for $Data {
            type Cursor<'w> = <Self as QueryData>::Columns;
            type Span<'w> = <Self as SliceData>::Slices<'w>;
            const WRITES_STATE: bool = $writes_state;

            #[inline]
            fn open<'w>(
                ids: &'w Self::State,
                _: &'w mut (),
                _: WorldCell<'w>,
                source: TableRef<'w>,
            ) -> Self::Cursor<'w> {
                Self::columns(*ids, source)
            }

            #[inline(always)]
            fn span<'w>(columns: &Self::Cursor<'w>, rows: SpanRows) -> Self::Span<'w> {
                // SAFETY: `SpanRows` shows that the rows are selected and this task's own.
                unsafe {
                    Self::touch(*columns, rows.range());
                    Self::slices(*columns, rows.range())
                }
            }

            #[inline(always)]
            fn item<'a, 'w: 'a>(
                _: &'a mut Self::Cursor<'w>,
                $slice: &'a mut Self::Span<'w>,
                row: Row<'_>,
            ) -> Self::Item<'a> {
                let $offset = row.offset();
                // SAFETY: `Row` shows that it lies in the span.
                unsafe { $item }
            }

            #[inline(always)]
            fn prefetch(&column: &Self::Cursor<'_>, row: usize) {
                Self::read_only(column).prefetch(row);
            }

            #[inline(always)]
            fn prefetch_contents(&column: &Self::Cursor<'_>, rows: SpanRows) {
                let values = Self::read_only(column);
                // SAFETY: `SpanRows` shows that the rows are selected and this task's own.
                rows.range().for_each(|row| unsafe { values.prefetch_contents(row) });
            }
        }
    };
}

slice_param!([C: Component] &C, false, |values, at| values.get_unchecked(at));
slice_param!([C: Mutable] &mut C, !C::STATES.is_empty(), |values, at| values.get_unchecked_mut(at));
slice_param!([C: Component] Previous<'_, C>, false, |values, at| Previous(values.get_unchecked(at)));
slice_param!([] Entity, false, |entities, at| *entities.get_unchecked(at));

impl Param for Key {
    type Item<'a> = Self;
    type State = ();
    type Buffer = ();

    fn init(_: &mut Setup<'_>) -> Result<()> {
        Ok(())
    }
}

impl RowParam for Key {
    type Cursor<'w> = ();
    const READS_KEY: bool = true;
    no_span!();

    #[inline(always)]
    fn open<'w>(_: &'w (), _: &'w mut (), _: WorldCell<'w>, _: TableRef<'w>) -> Self::Cursor<'w> {}

    #[inline(always)]
    fn item<'a, 'w: 'a>(_: &'a mut (), _: &'a mut (), row: Row<'_>) -> Self::Item<'a> {
        row.key()
    }
}

impl<D: OneComponent> Param for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type State = ComponentId;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<ComponentId> {
        <Self as QueryData>::init(setup)
    }
}

impl<D: OneComponent> RowParam for Option<D> {
    type Cursor<'w> = <Self as QueryData>::Columns;
    const WRITES_STATE: bool = D::WRITES_STATE;
    no_span!();

    #[inline]
    fn open<'w>(
        id: &'w ComponentId,
        _: &'w mut (),
        _: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        Self::columns(*id, source)
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        columns: &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        // SAFETY: the row is selected and this task's own, and the item borrows the cursor.
        unsafe { <Self as QueryData>::item(*columns, row.number()) }
    }

    #[inline(always)]
    fn prefetch(columns: &Self::Cursor<'_>, row: usize) {
        columns.inspect(|&(column, _)| D::values(column).prefetch(row));
    }

    #[inline(always)]
    fn prefetch_contents(columns: &Self::Cursor<'_>, rows: SpanRows) {
        let Some((column, _)) = *columns else { return };
        // SAFETY: `SpanRows` shows that the rows are selected and this task's own.
        rows.range().for_each(|row| unsafe { D::values(column).prefetch_contents(row) });
    }
}

/// For each row of a block: `u8::MAX` if it was written, else 0.
pub struct WriteFlags([u8; BLOCK_ROWS]);

impl Default for WriteFlags {
    fn default() -> Self {
        Self([0; BLOCK_ROWS])
    }
}

impl WriteFlags {
    /// Marks the rows that were written, of these `rows`.
    fn mark(&self, views: &[ChangeSet], rows: Range<usize>) {
        let written =
            |word| top_bits(&self.0.as_chunks().0[word % BLOCK_WORDS]) & mask_of(&rows, word);
        views
            .iter()
            .for_each(|view| view.mark_words(rows.start / 64..rows.end.div_ceil(64), written));
    }
}

impl<C: Mutable> Param for Mut<'_, C> {
    type Item<'a> = Mut<'a, C>;
    type State = ComponentId;
    type Buffer = WriteFlags;

    fn init(setup: &mut Setup<'_>) -> Result<ComponentId> {
        Ok(setup.write::<C>())
    }
}

impl<C: Mutable> RowParam for Mut<'_, C> {
    type Cursor<'w> = (ColumnPtr<C>, &'w [ChangeSet], &'w mut WriteFlags);
    type Span<'w> = &'w mut [C];
    const WRITES_STATE: bool = !C::STATES.is_empty();

    #[inline]
    fn open<'w>(
        id: &'w ComponentId,
        written: &'w mut WriteFlags,
        _: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        let (values, views) = Self::columns(*id, source);
        // SAFETY: the table is borrowed for as long.
        (values, unsafe { &*views }, written)
    }

    #[inline(always)]
    fn span<'w>(&(values, views, _): &Self::Cursor<'w>, rows: SpanRows) -> Self::Span<'w> {
        // SAFETY: `SpanRows` shows that the rows are selected and this task's own.
        unsafe { <&mut C>::slices((values, views), rows.range()) }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (.., written): &'a mut Self::Cursor<'w>,
        values: &'a mut Self::Span<'w>,
        row: Row<'_>,
    ) -> Self::Item<'a> {
        // SAFETY: the row lies in the span, and the span in one block, since the flags are a buffer.
        let (value, byte) = unsafe {
            (values.get_unchecked_mut(row.offset()), written.0.get_unchecked_mut(row.in_block()))
        };
        *byte = 0;
        Mut::new(value, Mark::Byte(byte))
    }

    #[inline(always)]
    fn prefetch((values, ..): &Self::Cursor<'_>, row: usize) {
        values.prefetch(row);
    }

    #[inline(always)]
    fn end_span((_, views, written): &mut Self::Cursor<'_>, rows: Range<usize>) {
        if rows.end == rows.start + 1 {
            if written.0[rows.start % BLOCK_ROWS] != 0 {
                views.iter().for_each(|view| view.mark(rows.start));
            }
        } else if !views.is_empty() {
            written.mark(views, rows);
        }
    }
}

macro_rules! data_in_turn {
    ($([$($generics:tt)*] $Data:ty),+) => {$(
        impl<$($generics)*> TurnParam for $Data {
            #[inline(always)]
            fn in_turn<'a>(ids: &'a mut Self::State, _: &'a mut Self::Buffer, _: WorldCell<'a>, turn: Turn<'a>) -> Self::Item<'a> {
                let (columns, row) = (Self::columns(*ids, turn.source()), turn.at().row());
                // SAFETY: `Turn` shows that the row is selected, and that no other system runs. This
                // system's queries leave the row out, and `Setup` refuses any other way to it.
                unsafe {
                    Self::touch(columns, row..row + 1);
                    <Self as QueryData>::item(columns, row)
                }
            }
        }
    )+};
}

data_in_turn! {
    [C: Component] &C, [C: Mutable] &mut C, [C: Mutable] Mut<'_, C>, [C: Component] Previous<'_, C>,
    [D: OneComponent] Option<D>, [] Entity, [] Key
}

macro_rules! filter_params {
    ($($Filter:ident$(<$T:ident>)?),+) => {$(
        impl$(<$T>)? Param for $Filter$(<$T>)? where Self: QueryFilter {
            type Item<'a> = Self;
            type State = ();
            type Buffer = ();

            fn init(setup: &mut Setup<'_>) -> Result<()> {
                Self::predicate(setup).map(|predicate| setup.require(predicate))
            }
        }

        impl$(<$T>)? RowParam for $Filter$(<$T>)? where Self: QueryFilter {
            type Cursor<'w> = ();
            no_span!();

            #[inline(always)]
            fn open<'w>(_: &'w (), _: &'w mut (), _: WorldCell<'w>, _: TableRef<'w>) -> Self::Cursor<'w> {}

            #[inline(always)]
            fn item<'a, 'w: 'a>(_: &'a mut Self::Cursor<'w>, _: &'a mut Self::Span<'w>, _: Row<'_>) -> Self::Item<'a> {
                Self(PhantomData)
            }
        }

        impl$(<$T>)? TurnParam for $Filter$(<$T>)? where Self: QueryFilter {
            #[inline(always)]
            fn in_turn<'a>(_: &'a mut (), _: &'a mut (), _: WorldCell<'a>, _: Turn<'a>) -> Self::Item<'a> {
                Self(PhantomData)
            }
        }
    )+};
}

filter_params!(With<C>, Without<C>, Added<C>, Changed<C>, Written<C>, Or<F>, IncludeDisabled);
