//! What a system's parameter must be able to do.
//!
//! A run goes: `begin`; then `equip` may give memory to each task's buffer, which is for what its items
//! put out; then the tasks fetch items; then `collect` takes each buffer, in the order of the rows; then `finish`.
//! `docs/contributing.md` shows how to add a parameter.

use std::ops::Range;

use super::{CommandBuffer, Row, SpanRows};
use crate::access::{Selection, Setup, WorldCell};
use crate::base::{Result, Rng, Threads};
use crate::events::{EventIndex, Gathered};
use crate::query::TableRef;

pub trait Param {
    /// The same type, borrowing for `'a`.
    type Item<'a>;
    /// A cache, valid for one epoch of one world.
    type State: Send + Sync + 'static;
    type Buffer: Default + Send + Sync + 'static;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State>;

    #[inline]
    fn begin(_: &mut Self::State, _: WorldCell<'_>) {}

    #[inline]
    fn equip(_: &mut Self::State, _: &mut Self::Buffer, _: WorldCell<'_>) {}

    #[inline]
    fn collect(_: &mut Self::State, _: &mut Self::Buffer, _: WorldCell<'_>) {}

    #[inline]
    fn finish(_: &mut Self::State, _: WorldCell<'_>) {}

    #[inline]
    fn commands(_: &mut Self::Buffer) -> Option<&mut CommandBuffer> {
        None
    }

    /// How many rows it offers a general system, for the profile.
    fn rows(_: &Self::State, _: WorldCell<'_>) -> usize {
        0
    }
}

/// What a general system or a run condition can take: [`Query`](crate::Query), [`Res`](crate::Res),
/// [`ResMut`](crate::ResMut), [`Local`](crate::Local), [`Removed`](crate::Removed),
/// [`Through`](crate::Through), [`Hierarchy`](crate::Hierarchy), [`Groups`](crate::Groups), [`Bubbled`](crate::Bubbled),
/// [`Commands`](crate::Commands), [`Sender`](crate::Sender), [`Tally`](crate::Tally), [`Log`](crate::Log),
/// [`Rng`](crate::Rng) and [`Step`](crate::Step). It is sealed.
#[diagnostic::on_unimplemented(
    message = "a general system cannot take `{Self}`",
    note = "it takes `Query`, `Res`, `ResMut`, `Local`, `Removed`, `Through`, `Hierarchy`, `Bubbled`, `Commands`, `Sender`, `Tally`, `Log`, `Rng` and `Step`"
)]
pub trait SystemParam: GeneralParam {}

#[diagnostic::do_not_recommend]
impl<P: GeneralParam> SystemParam for P {}

/// Users cannot name it, so none of their code is handed the world in the middle of a stage.
pub trait GeneralParam: Param {
    fn get<'a>(
        state: &'a mut Self::State,
        buffer: &'a mut Self::Buffer,
        world: WorldCell<'a>,
    ) -> Self::Item<'a>;
}

/// What a row system or a handler can take. It is sealed.
///
/// | parameter | gives |
/// | --- | --- |
/// | `&C`, `&mut C`, [`Mut<C>`](crate::Mut), [`Previous<C>`](crate::Previous), or an `Option` of one | the entity's component |
/// | [`Entity`](crate::Entity), [`Key`](crate::Key) | its id, its key |
/// | any [`QueryFilter`](crate::QueryFilter) but a tuple | nothing, but limits the entities |
/// | [`ThroughMut`](crate::ThroughMut) | its components, through bindings |
/// | [`Res`](crate::Res), a [`Query`](crate::Query) that only reads, [`Through`](crate::Through), [`Hierarchy`](crate::Hierarchy), [`Groups`](crate::Groups), [`Step`](crate::Step) | the rest of the world |
/// | [`Rng`](crate::Rng) | the entity's random stream |
/// | `Option<`[`Pair`](crate::Pair)`>` | a random partner |
/// | [`Commands`](crate::Commands), [`Sender`](crate::Sender), [`Sum`](crate::Sum), [`Tally`](crate::Tally), [`Log`](crate::Log), [`Listener`](crate::Listener) | a way to act |
/// | [`On<E>`](crate::On), [`Inbox<E>`](crate::Inbox) | a handler's event, or all of them |
/// | a tuple of these | each of them |
#[diagnostic::on_unimplemented(
    message = "a row system cannot take `{Self}`",
    note = "it runs on many threads at once, so it takes no `ResMut`, `Local` or writing `Query`"
)]
pub trait RowParam: Param {
    /// What it needs for some consecutive blocks of one table. If any parameter has a buffer, each span lies in one.
    #[doc(hidden)]
    type Cursor<'w>;
    /// The reference that the row loop gets as an argument of its own, so that the compiler knows it
    /// overlaps no other and can vectorise.
    #[doc(hidden)]
    type Span<'w>;
    #[doc(hidden)]
    const HANDLES: bool = false;
    #[doc(hidden)]
    const GATHERS: bool = false;
    #[doc(hidden)]
    const DRAWS: bool = false;
    #[doc(hidden)]
    const MUTES: bool = false;
    #[doc(hidden)]
    const WRITES_STATE: bool = false;
    #[doc(hidden)]
    const READS_KEY: bool = Self::DRAWS;

    /// Comes before a run's first block, with the rows of the whole system.
    #[doc(hidden)]
    #[inline]
    fn select(_: &mut Self::State, _: &Selection, _: WorldCell<'_>, _: Threads) {}

    /// Begins a block, or several.
    #[doc(hidden)]
    fn open<'w>(
        state: &'w Self::State,
        buffer: &'w mut Self::Buffer,
        world: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w>;

    /// Begins a run of rows in those.
    #[doc(hidden)]
    fn span<'w>(cursor: &Self::Cursor<'w>, rows: SpanRows) -> Self::Span<'w>;

    /// The argument for one row of the span.
    #[doc(hidden)]
    fn item<'a, 'w: 'a>(
        cursor: &'a mut Self::Cursor<'w>,
        span: &'a mut Self::Span<'w>,
        row: Row<'_>,
    ) -> Self::Item<'a>;

    /// The system's random stream, if this parameter draws.
    #[doc(hidden)]
    #[inline(always)]
    fn stream(_: &Self::Cursor<'_>) -> Option<Rng> {
        None
    }

    /// Announces that a row will be fetched soon.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_: &Self::Cursor<'_>, _row: usize) {}

    /// The same for what its components point to, once the rows themselves have been asked for.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch_contents(_: &Self::Cursor<'_>, _: SpanRows) {}

    /// The same for a handler's event.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch_event(_: &Self::Cursor<'_>, _: EventIndex) {}

    /// Comes before each call of a handler that takes an entity's events at once.
    #[doc(hidden)]
    #[inline(always)]
    fn gather(_: &mut Self::Cursor<'_>, _: Gathered<'_>) {}

    /// Tells a handler that all its calls with this cursor are for one event, which it then finds only once.
    #[doc(hidden)]
    #[inline(always)]
    fn hold_event(_: &mut Self::Cursor<'_>, _: EventIndex) {}

    /// Follows the last item of a span.
    #[doc(hidden)]
    #[inline(always)]
    fn end_span(_: &mut Self::Cursor<'_>, _rows: Range<usize>) {}
}

/// The `Span` of a row parameter that needs no argument of its own in the row loop.
macro_rules! no_span {
    () => {
        type Span<'w> = ();

        #[inline(always)]
        fn span<'w>(_: &Self::Cursor<'w>, _: $crate::system::SpanRows) -> Self::Span<'w> {}
    };
}
pub(crate) use no_span;

macro_rules! tuple_param {
    ($($P:ident $index:tt),*) => {
        #[allow(unused_variables)]
        impl<$($P: Param),*> Param for ($($P,)*) {
            type Item<'a> = ($($P::Item<'a>,)*);
            type State = ($($P::State,)*);
            type Buffer = ($($P::Buffer,)*);

            fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
                Ok(($($P::init(setup)?,)*))
            }

            #[inline]
            fn begin(state: &mut Self::State, world: WorldCell<'_>) {
                $($P::begin(&mut state.$index, world);)*
            }

            #[inline]
            fn equip(state: &mut Self::State, buffer: &mut Self::Buffer, world: WorldCell<'_>) {
                $($P::equip(&mut state.$index, &mut buffer.$index, world);)*
            }

            #[inline]
            fn collect(state: &mut Self::State, buffer: &mut Self::Buffer, world: WorldCell<'_>) {
                $($P::collect(&mut state.$index, &mut buffer.$index, world);)*
            }

            #[inline]
            fn finish(state: &mut Self::State, world: WorldCell<'_>) {
                $($P::finish(&mut state.$index, world);)*
            }

            #[inline]
            fn commands(buffer: &mut Self::Buffer) -> Option<&mut CommandBuffer> {
                None$(.or($P::commands(&mut buffer.$index)))*
            }

            fn rows(state: &Self::State, world: WorldCell<'_>) -> usize {
                0 $(+ $P::rows(&state.$index, world))*
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($P: RowParam),*> RowParam for ($($P,)*) {
            type Cursor<'w> = ($($P::Cursor<'w>,)*);
            type Span<'w> = ($($P::Span<'w>,)*);
            const HANDLES: bool = false $(|| $P::HANDLES)*;
            const GATHERS: bool = false $(|| $P::GATHERS)*;
            const DRAWS: bool = false $(|| $P::DRAWS)*;
            const MUTES: bool = false $(|| $P::MUTES)*;
            const WRITES_STATE: bool = false $(|| $P::WRITES_STATE)*;
            const READS_KEY: bool = false $(|| $P::READS_KEY)*;

            #[inline]
            fn select(state: &mut Self::State, rows: &Selection, world: WorldCell<'_>, threads: Threads) {
                $($P::select(&mut state.$index, rows, world, threads);)*
            }

            #[inline]
            fn open<'w>(
                state: &'w Self::State,
                buffer: &'w mut Self::Buffer,
                world: WorldCell<'w>,
                source: TableRef<'w>,
            ) -> Self::Cursor<'w> {
                ($($P::open(&state.$index, &mut buffer.$index, world, source),)*)
            }

            #[inline(always)]
            fn span<'w>(cursor: &Self::Cursor<'w>, rows: SpanRows) -> Self::Span<'w> {
                ($($P::span(&cursor.$index, rows),)*)
            }

            #[inline(always)]
            fn item<'a, 'w: 'a>(
                cursor: &'a mut Self::Cursor<'w>,
                span: &'a mut Self::Span<'w>,
                row: Row<'_>,
            ) -> Self::Item<'a> {
                ($($P::item(&mut cursor.$index, &mut span.$index, row),)*)
            }

            #[inline(always)]
            fn stream(cursor: &Self::Cursor<'_>) -> Option<Rng> {
                None$(.or($P::stream(&cursor.$index)))*
            }

            #[inline(always)]
            fn prefetch(cursor: &Self::Cursor<'_>, row: usize) {
                $($P::prefetch(&cursor.$index, row);)*
            }

            #[inline(always)]
            fn prefetch_contents(cursor: &Self::Cursor<'_>, row: SpanRows) {
                $($P::prefetch_contents(&cursor.$index, row);)*
            }

            #[inline(always)]
            fn prefetch_event(cursor: &Self::Cursor<'_>, event: EventIndex) {
                $($P::prefetch_event(&cursor.$index, event);)*
            }

            #[inline(always)]
            fn gather(cursor: &mut Self::Cursor<'_>, events: Gathered<'_>) {
                $($P::gather(&mut cursor.$index, events);)*
            }

            #[inline(always)]
            fn hold_event(cursor: &mut Self::Cursor<'_>, event: EventIndex) {
                $($P::hold_event(&mut cursor.$index, event);)*
            }

            #[inline(always)]
            fn end_span(cursor: &mut Self::Cursor<'_>, rows: Range<usize>) {
                $($P::end_span(&mut cursor.$index, rows.clone());)*
            }
        }
    };
}

crate::base::for_each_tuple!(tuple_param);
