//! The innermost loop: a user's function over a run of rows.
//!
//! The loop is compiled twice, for the baseline and for AVX2, with the function inlined into both.
//! Rust never contracts `a * b + c`, so both give the same bits. Each column reaches the loop as a
//! slice argument of a function that is never inlined: only then does the compiler know that the
//! columns do not overlap, and vectorise. The dispatch crates hand their loop a closure, which hides
//! that, so the standard library's `target_feature` is used directly.
#![allow(unsafe_code)]

use std::ops::Range;

use super::RowParam;
use crate::base::bits::BLOCK_ROWS;
use crate::base::{Avx2, Key};
use crate::events::EventIndex;

/// Which vector instructions systems use. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// The widest that this processor has.
    #[default]
    Auto,
    /// Only those that the program was compiled for.
    Baseline,
}

impl Simd {
    /// What it comes to on this processor: `"avx2"` or `"baseline"`.
    pub fn instruction_set(self) -> &'static str {
        if self.avx2().is_some() { "avx2" } else { "baseline" }
    }

    pub(crate) fn avx2(self) -> Option<Avx2> {
        Avx2::unless(self == Self::Baseline)
    }
}

/// The rows of a span. Only this file makes one, and so shows that the rows are selected, lie in one
/// block that this task owns, and are in no other live span.
#[derive(Clone, Copy)]
pub struct SpanRows {
    start: usize,
    end: usize,
}

impl SpanRows {
    #[inline(always)]
    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// One call of a row system. Only this file makes one, and so shows that the row lies in the span that
/// is passed with it, and that a handler's call has an event of its channel.
#[derive(Clone, Copy)]
pub struct Row {
    first: usize,
    offset: usize,
    key: Key,
    event: Option<(EventIndex, u64)>,
}

impl Row {
    /// Its position in the table.
    #[inline(always)]
    pub(crate) fn number(self) -> usize {
        self.first + self.offset
    }

    /// Its position in the span.
    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        self.offset
    }

    /// Its position in the block.
    #[inline(always)]
    pub(crate) fn in_block(self) -> usize {
        self.first % BLOCK_ROWS + self.offset
    }

    #[inline(always)]
    pub(crate) fn key(self) -> Key {
        self.key
    }

    /// A handler's event, and a number that no other call for this entity has in this run.
    #[inline(always)]
    pub(crate) fn event(self) -> Option<(EventIndex, u64)> {
        self.event
    }
}

/// A function of the parameters `P`.
pub(crate) trait RowFunction<P: RowParam>: Send + Sync + 'static {
    /// Calls it for each of `rows`. `keys` are the whole table's.
    ///
    /// # Safety
    /// The cursors were opened on the table, and the rows and the event are as [`SpanRows`] and [`Row`] say.
    unsafe fn call_run<'w>(
        &self,
        cursors: &mut P::Cursor<'w>,
        keys: &[Key],
        rows: Range<usize>,
        event: Option<(EventIndex, u64)>,
        avx2: Option<Avx2>,
    );

    /// Calls it for one row, without the loop's overhead.
    ///
    /// # Safety
    /// As for `call_run`.
    unsafe fn call_row<'w>(
        &self,
        cursors: &mut P::Cursor<'w>,
        key: Key,
        row: usize,
        event: Option<(EventIndex, u64)>,
    );
}

/// Defines the loop, under some attributes. Each span is an argument named after its type.
macro_rules! define_loop {
    ($(#[$attribute:meta])* fn $name:ident($($P:ident $index:tt),*)) => {
        $(#[$attribute])*
        #[inline(never)]
        unsafe fn $name<'w, Code: for<'a> Fn($($P::Item<'a>),*), $($P: RowParam),*>(
            code: &Code,
            cursors: &mut ($($P::Cursor<'w>,)*),
            first: usize,
            keys: &[Key],
            event: Option<(EventIndex, u64)>,
            $(mut $P: $P::Span<'w>),*
        ) {
            for (offset, &key) in keys.iter().enumerate() {
                let row = Row { first, offset, key, event };
                (*code)($($P::item(&mut cursors.$index, &mut $P, row)),*);
            }
        }
    };
}

macro_rules! row_function {
    ($($P:ident $index:tt),*) => {
        #[allow(non_snake_case, unused_variables, unused_unsafe)]
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        impl<Code, $($P: RowParam),*> RowFunction<($($P,)*)> for Code
        where
            Code: for<'a> Fn($($P::Item<'a>),*) + Send + Sync + 'static,
        {
            #[inline(always)]
            unsafe fn call_run<'w>(
                &self,
                cursors: &mut ($($P::Cursor<'w>,)*),
                keys: &[Key],
                rows: Range<usize>,
                event: Option<(EventIndex, u64)>,
                avx2: Option<Avx2>,
            ) {
                define_loop!(fn baseline_loop($($P $index),*));
                define_loop! {
                    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
                    fn avx2_loop($($P $index),*)
                }
                let keys = &keys[rows.clone()];
                $(let $P = $P::span(&cursors.$index, SpanRows { start: rows.start, end: rows.end });)*
                // SAFETY: the spans are as long as `keys`, and `avx2` is proof of the instructions.
                unsafe {
                    if cfg!(target_arch = "x86_64") && avx2.is_some() {
                        avx2_loop::<Code, $($P),*>(self, cursors, rows.start, keys, event, $($P),*);
                    } else {
                        baseline_loop::<Code, $($P),*>(self, cursors, rows.start, keys, event, $($P),*);
                    }
                }
                $($P::end_span(&mut cursors.$index, rows.clone());)*
            }

            #[inline(always)]
            unsafe fn call_row<'w>(
                &self,
                cursors: &mut ($($P::Cursor<'w>,)*),
                key: Key,
                first: usize,
                event: Option<(EventIndex, u64)>,
            ) {
                let row = Row { first, offset: 0, key, event };
                {
                    $(let mut $P = $P::span(&cursors.$index, SpanRows { start: first, end: first + 1 });)*
                    (*self)($($P::item(&mut cursors.$index, &mut $P, row)),*);
                }
                $($P::end_span(&mut cursors.$index, first..first + 1);)*
            }
        }
    };
}

crate::base::for_each_tuple!(row_function);
