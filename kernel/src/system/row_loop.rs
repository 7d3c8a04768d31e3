//! The innermost loop: a user's function over a run of rows.
//!
//! The loop is compiled for the baseline, for AVX2 and perhaps for AVX-512, with the function inlined into each.
//! Rust never contracts `a * b + c`, so all give the same bits. Each column reaches the loop as a
//! slice argument of a function that is never inlined: only then does the compiler know that the
//! columns do not overlap, and vectorise. The dispatch crates hand their loop a closure, which hides
//! that, so the standard library's `target_feature` is used directly.
#![allow(unsafe_code)]

use std::ops::Range;

use super::state_gate::StateGate;
use super::streams::Streams;
use super::{Call, RowParam};
use crate::base::bits::{BLOCK_ROWS, Bits};
use crate::base::{Key, Rng, Wide};
use crate::events::EventIndex;
use crate::storage::BlockKeys;

/// A shorter run of rows leaves too many of them to the scalar end of a loop in AVX-512.
const LEAST_AVX512_ROWS: usize = 256;
/// How many calls before its own the contents of a listed row are loaded.
const LOOK_AHEAD: usize = 6;

/// Which vector instructions systems use. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// AVX2, and AVX-512 for a [system that asks for it](macro@crate::system), if this processor has them.
    #[default]
    Auto,
    /// Only those that the program was compiled for.
    Baseline,
}

impl Simd {
    /// What it comes to on this processor: `"avx2"`, which allows AVX-512 too, or `"baseline"`.
    pub fn instruction_set(self) -> &'static str {
        if self.wide().is_some() { "avx2" } else { "baseline" }
    }

    #[inline]
    pub(crate) fn wide(self) -> Option<Wide> {
        match self {
            Self::Auto => Wide::widest(),
            Self::Baseline => None,
        }
    }
}

/// The rows of a span. Only this file makes one, and so shows that the rows are selected, lie in blocks
/// that this task owns, and are in no other live span. If any parameter has a buffer, they lie in one block.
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
pub struct Row<'a> {
    first: usize,
    offset: usize,
    key: Key,
    event: Option<(EventIndex, u64)>,
    stream: Option<&'a Rng>,
}

impl<'a> Row<'a> {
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

    /// Its position in the block, for a parameter that has a buffer.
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

    /// The call's random stream, if it has been worked out ahead.
    #[inline(always)]
    pub(crate) fn stream(self) -> Option<&'a Rng> {
        self.stream
    }
}

/// Calls for scattered rows. If there is a gate, they lie in its block.
#[derive(Clone, Copy)]
pub(crate) struct RowList<'a> {
    /// The row from which they are counted.
    pub(super) first: usize,
    pub(super) rows: &'a [u16],
    pub(super) keys: BlockKeys<'a>,
    /// For a handler: one for each call, or one for all.
    pub(super) events: &'a [EventIndex],
    /// At least one for each call, if the system draws.
    pub(super) streams: &'a [Rng],
    /// The rows to leave out, for a handler that may mute them as it goes.
    pub(super) muted: Option<&'a Bits>,
    /// The same for a handler that may change their state.
    pub(super) gate: Option<&'a StateGate<'a>>,
}

/// A user's function, and whether it is compiled for AVX-512 too.
pub(crate) struct Function<Code, const AVX512: bool>(pub(crate) Code);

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
        streams: &mut Streams,
        wide: Option<Wide>,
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
        event: Option<EventIndex>,
        stream: Option<&Rng>,
    );

    /// Calls it for a list of rows, and returns how many times.
    ///
    /// # Safety
    /// As for `call_run`. Where the list has a value for each call, it has as many as rows.
    #[inline(never)]
    unsafe fn call_list(&self, cursors: &mut P::Cursor<'_>, list: &RowList<'_>) -> usize {
        let &RowList { first, rows, keys, events, streams, muted, gate } = list;
        let mut calls = rows.len();
        let load_contents = |cursors: &P::Cursor<'_>, &row: &u16| {
            let start = first + usize::from(row);
            P::prefetch_contents(cursors, SpanRows { start, end: start + 1 });
        };
        rows.iter().take(LOOK_AHEAD).for_each(|row| load_contents(cursors, row));
        for (at, &row) in rows.iter().enumerate() {
            rows.get(at + LOOK_AHEAD).inspect(|later| load_contents(cursors, later));
            let row = first + usize::from(row);
            if P::HANDLES && P::MUTES && muted.is_some_and(|muted| muted.get(row))
                || P::HANDLES && P::WRITES_STATE && gate.is_some_and(|gate| !gate.admits(row))
            {
                calls -= 1;
                continue;
            }
            // SAFETY: the caller's promise.
            unsafe {
                let event = P::HANDLES.then(|| *events.get_unchecked(at.min(events.len() - 1)));
                let stream = P::DRAWS.then(|| streams.get_unchecked(at));
                self.call_row(cursors, keys.get(row), row, event, stream);
            }
        }
        calls
    }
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
            streams: Option<&[Rng]>,
            $(mut $P: $P::Span<'w>),*
        ) {
            let event = event.filter(|_| <($($P,)*)>::HANDLES);
            let streams = streams.filter(|_| <($($P,)*)>::DRAWS).map(|it| &it[..keys.len()]);
            for (offset, &key) in keys.iter().enumerate() {
                let row = Row { first, offset, key, event, stream: streams.map(|it| &it[offset]) };
                let call = Call::Row(first + offset).begin();
                (*code)($($P::item(&mut cursors.$index, &mut $P, row)),*);
                call.end();
            }
        }
    };
}

macro_rules! row_function {
    ($($P:ident $index:tt),*) => {
        #[allow(non_snake_case, unused_variables, unused_unsafe)]
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        impl<Code, const AVX512: bool, $($P: RowParam),*> RowFunction<($($P,)*)> for Function<Code, AVX512>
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
                streams: &mut Streams,
                wide: Option<Wide>,
            ) {
                define_loop!(fn baseline_loop($($P $index),*));
                define_loop! {
                    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,bmi1,bmi2,popcnt"))]
                    fn avx2_loop($($P $index),*)
                }
                define_loop! {
                    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx512vbmi2,avx512dq,avx512vl,bmi1,bmi2,popcnt"))]
                    fn avx512_loop($($P $index),*)
                }
                let (keys, stream) = (&keys[rows.clone()], <($($P,)*)>::stream(cursors));
                let streams = streams.derive_for_run(stream, keys, event.map(|it| it.1), wide);
                $(let $P = $P::span(&cursors.$index, SpanRows { start: rows.start, end: rows.end });)*
                // SAFETY: the spans are as long as `keys`, and `wide` is proof of the instructions.
                unsafe {
                    match wide.filter(|_| cfg!(target_arch = "x86_64")) {
                        // A handler's runs are rare, and not worth compiling once more.
                        Some(wide) if const { AVX512 && !<($($P,)*)>::HANDLES } && wide.has_avx512() && keys.len() >= LEAST_AVX512_ROWS => {
                            avx512_loop::<Code, $($P),*>(&self.0, cursors, rows.start, keys, event, streams, $($P),*)
                        }
                        Some(_) => avx2_loop::<Code, $($P),*>(&self.0, cursors, rows.start, keys, event, streams, $($P),*),
                        None => baseline_loop::<Code, $($P),*>(&self.0, cursors, rows.start, keys, event, streams, $($P),*),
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
                event: Option<EventIndex>,
                stream: Option<&Rng>,
            ) {
                let row = Row { first, offset: 0, key, event: event.map(|it| (it, 0)), stream };
                {
                    $(let mut $P = $P::span(&cursors.$index, SpanRows { start: first, end: first + 1 });)*
                    let call = Call::Row(first).begin();
                    (self.0)($($P::item(&mut cursors.$index, &mut $P, row)),*);
                    call.end();
                }
                $($P::end_span(&mut cursors.$index, first..first + 1);)*
            }
        }
    };
}

crate::base::for_each_tuple!(row_function);
