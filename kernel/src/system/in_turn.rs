//! Systems that visit their entities one at a time, in random order.
//!
//! The schedule lends such a system the world for as many turns as it can take without help. It gives the
//! world back when a turn has issued commands or written a state, so that those take effect before the next.

use std::marker::PhantomData;

use super::{Call, CommandBuffer, Param};
use crate::access::{Selection, Setup, WorldCell};
use crate::base::{Entity, Key, Result, Rng, Sorter, Threads, keep_to_baseline, vectorised};
use crate::query::TableRef;
use crate::storage::Location;

/// How many turns before its own each entity's row is loaded.
const LOOK_AHEAD: usize = 4;
/// The entities that the cache holds without that.
const CACHED: usize = 1 << 15;

/// The row whose turn it is. Only this file makes one, and so shows that the row is selected, and that its
/// system runs alone.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    source: TableRef<'a>,
    at: Location,
    /// The system's, in this step.
    stream: &'a Rng,
}

impl<'a> Turn<'a> {
    #[inline(always)]
    pub(crate) fn source(self) -> TableRef<'a> {
        self.source
    }

    #[inline(always)]
    pub(crate) fn at(self) -> Location {
        self.at
    }

    #[inline(always)]
    pub(crate) fn rng(self) -> Rng {
        self.stream.fork(self.key().0)
    }

    #[inline(always)]
    pub(crate) fn key(self) -> Key {
        self.source.table.keys()[self.at.row()]
    }
}

/// What a system of [`each_in_turn`](crate::Schedule::each_in_turn) can take. It is sealed.
///
/// That is its entity's components, its id, key and random stream, and filters, as for a row system; and
/// [`Query`](crate::Query), [`Res`](crate::Res), [`ResMut`](crate::ResMut), [`Local`](crate::Local),
/// [`Through`](crate::Through), [`Hierarchy`](crate::Hierarchy), [`Commands`](crate::Commands),
/// [`Sender`](crate::Sender), [`Tally`](crate::Tally), [`Log`](crate::Log) and [`Step`](crate::Step), as for a general one.
///
/// [`Schedule::each_in_turn`](crate::Schedule::each_in_turn) has an example.
#[diagnostic::on_unimplemented(message = "a system that runs in turn cannot take `{Self}`")]
pub trait TurnParam: Param {
    #[doc(hidden)]
    fn in_turn<'a>(
        state: &'a mut Self::State,
        buffer: &'a mut Self::Buffer,
        world: WorldCell<'a>,
        turn: Turn<'a>,
    ) -> Self::Item<'a>;
}

/// Lets systems that run in turn take some parameters just as general systems do.
macro_rules! same_in_turn {
    ($([$($generics:tt)*] $Param:ty),+ $(,)?) => {$(
        impl<$($generics)*> $crate::system::TurnParam for $Param {
            #[inline(always)]
            fn in_turn<'a>(
                state: &'a mut Self::State,
                buffer: &'a mut Self::Buffer,
                world: $crate::access::WorldCell<'a>,
                _: $crate::system::Turn<'a>,
            ) -> Self::Item<'a> {
                <Self as $crate::system::GeneralParam>::get(state, buffer, world)
            }
        }
    )+};
}
pub(crate) use same_in_turn;

/// A function or closure of up to twelve [`TurnParam`]s. `Marker` is inferred, and the trait is sealed.
///
/// [`Schedule::each_in_turn`](crate::Schedule::each_in_turn) has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system that can run in turn",
    note = "it takes its entity's components, filters, `Query`, `Res`, `ResMut`, `Local`, `Through`, `Hierarchy`, `Rng`, `Step`, `Commands`, `Sender`, `Tally` and `Log`, and returns nothing",
    note = "it is a plain function, without `#[system]`"
)]
pub trait IntoTurnSystem<Marker>: 'static {
    #[doc(hidden)]
    fn into_turn_system(self) -> Box<dyn TurnSystem>;
}

/// A run is `draw_order`, then `take_turns` until it has been called with none left.
pub trait TurnSystem: Send + Sync {
    /// Declares its access, and forgets any other world.
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()>;

    /// The entities that get a turn in this step, the first one last.
    fn draw_order(&mut self, world: WorldCell<'_>, threads: Threads) -> Vec<Entity>;

    /// Takes entities off the end of `order`, and returns how many had a turn. Nothing else runs meanwhile.
    fn take_turns(&mut self, world: WorldCell<'_>, order: &mut Vec<Entity>) -> usize;

    fn commands(&mut self) -> Option<&mut CommandBuffer>;
}

/// A function of the parameters in the tuple `P`.
trait Function<P: Param>: Send + Sync + 'static {
    fn call(
        &self,
        state: &mut P::State,
        buffer: &mut P::Buffer,
        world: WorldCell<'_>,
        turn: Turn<'_>,
    );
}

struct System<Code, P: Param> {
    code: Code,
    bound: Option<(P::State, Rows)>,
    /// It outlives a binding, since the system may be bound anew between two turns.
    buffer: P::Buffer,
    is_midway: bool,
    params: PhantomData<fn() -> P>,
}

/// The part of a bound system that does not depend on its type.
struct Rows {
    at_start: Selection,
    /// What must still hold when an entity's turn comes.
    at_turn: Selection,
    /// The system's, before the seed and the step.
    stream: Rng,
    writes_state: bool,
}

impl Rows {
    fn new(setup: &Setup<'_>) -> Self {
        Self {
            at_start: setup.selection(),
            at_turn: setup.selection().without_views(),
            stream: setup.stream(),
            writes_state: !setup.states_written().is_empty(),
        }
    }

    fn draw_order(&mut self, world: WorldCell<'_>, threads: Threads) -> Vec<Entity> {
        let (storage, stream) =
            (world.storage(), self.stream.at(world.seed(), world.step()).fork_named("turns"));
        self.at_start.refresh(storage);
        // Each entity's lot, above its id. Forking is a bijection, so two keys never draw the same.
        let mut lots = Vec::with_capacity(self.at_start.count(storage));
        for table in self.at_start.candidates().iter().map(|&table| storage.table(table)) {
            for run in self.at_start.runs(table, 0..table.len()) {
                let rows = table.keys()[run.clone()].iter().zip(&table.entities()[run]);
                lots.extend(rows.map(|(key, entity)| {
                    u128::from(stream.fork(key.0).bits()) << 64 | u128::from(entity.to_bits())
                }));
            }
        }
        self.at_start.consume_all(storage);
        Sorter::default().sort_random(&mut lots, threads);
        lots.into_iter().filter_map(|lot| Entity::from_bits(lot as u64)).collect()
    }

    /// The next entity that is still there, and still selected.
    #[inline(always)]
    fn next<'a>(
        &self,
        world: WorldCell<'a>,
        order: &mut Vec<Entity>,
        stream: &'a Rng,
    ) -> Option<Turn<'a>> {
        let (storage, include_disabled) = (world.storage(), self.at_turn.include_disabled);
        loop {
            let entity = order.pop()?;
            if let Some(far) =
                order.len().checked_sub(2 * LOOK_AHEAD).filter(|_| storage.entities.len() > CACHED)
            {
                storage.entities.prefetch(order[far].index());
                storage.prefetch_row(order[far + LOOK_AHEAD].index());
            }
            let Some(at) = storage.entities.locate(entity) else { continue };
            let table = storage.table(at.table);
            if self.at_turn.contains(table, at.row()) {
                return Some(Turn {
                    source: TableRef { storage, table, include_disabled },
                    at,
                    stream,
                });
            }
        }
    }
}

impl<Code: Function<P>, P: Param> TurnSystem for System<Code, P> {
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()> {
        self.bound = Some((P::init(setup)?, Rows::new(setup)));
        Ok(())
    }

    fn draw_order(&mut self, world: WorldCell<'_>, threads: Threads) -> Vec<Entity> {
        if std::mem::replace(&mut self.is_midway, true) {
            // The last run failed.
            self.buffer = P::Buffer::default();
        }
        self.bound.as_mut().expect("the schedule binds its systems").1.draw_order(world, threads)
    }

    fn take_turns(&mut self, world: WorldCell<'_>, order: &mut Vec<Entity>) -> usize {
        let (state, rows) = self.bound.as_mut().expect("the schedule binds its systems");
        let buffer = &mut self.buffer;
        P::begin(state, world);
        if order.is_empty() {
            P::collect(state, buffer, world);
            P::finish(state, world);
            self.is_midway = false;
        }
        rows.at_turn.refresh(world.storage());
        keep_to_baseline(world.is_baseline_only());
        let (code, stream) = (&self.code, rows.stream.at(world.seed(), world.step()));
        vectorised(
            world.is_baseline_only(),
            #[inline(always)]
            || {
                let mut turns = 0;
                while let Some(turn) = rows.next(world, order, &stream) {
                    let place = Call::Key(turn.key()).begin();
                    code.call(state, buffer, world, turn);
                    place.end();
                    rows.at_start.consume_row(turn.source.table, turn.at.row());
                    turns += 1;
                    if rows.writes_state || P::commands(buffer).is_some_and(|it| it.len() != 0) {
                        break;
                    }
                }
                turns
            },
        )
    }

    fn commands(&mut self) -> Option<&mut CommandBuffer> {
        P::commands(&mut self.buffer)
    }
}

macro_rules! turn_function {
    ($($P:ident $index:tt),*) => {
        #[allow(unused_variables)]
        impl<Code, $($P: TurnParam),*> Function<($($P,)*)> for Code
        where
            Code: for<'a> Fn($($P::Item<'a>),*) + Send + Sync + 'static,
        {
            #[inline(always)]
            fn call(&self, state: &mut ($($P::State,)*), buffer: &mut ($($P::Buffer,)*), world: WorldCell<'_>, turn: Turn<'_>) {
                self($($P::in_turn(&mut state.$index, &mut buffer.$index, world, turn)),*)
            }
        }

        // The first bound lets the compiler infer the parameters; the second lets them borrow.
        impl<Code, $($P: TurnParam + 'static),*> IntoTurnSystem<fn($($P),*)> for Code
        where
            for<'a> &'a Code: Fn($($P),*),
            Code: for<'a> Fn($($P::Item<'a>),*) + Send + Sync + 'static,
        {
            fn into_turn_system(self) -> Box<dyn TurnSystem> {
                let (buffer, params) = (Default::default(), PhantomData);
                Box::new(System::<Code, ($($P,)*)> { code: self, bound: None, buffer, is_midway: false, params })
            }
        }
    };
}

crate::base::for_each_tuple!(turn_function);
