//! Writing rows to a log, from any number of threads.

use std::marker::PhantomData;

use crate::access::{Setup, WorldCell};
use crate::base::Result;
use crate::base::fields::Fields;
use crate::events::{Address, RowWriter, Rows, Tap};
use crate::query::TableRef;
use crate::system::{GeneralParam, Param, Row, RowParam, Turn, TurnParam, no_span};

/// Writes rows of the type `T`, such as who infected whom, for somebody outside the run to read.
///
/// A row is kept only while its type is being captured, by `--record-events` or [`World::capture`](crate::World::capture),
/// and then with the step and the key of the entity that wrote it. No system can read a log, so it changes no result, and
/// systems that write to the same one still run side by side. Name other entities by their [`Key`](crate::Key), which
/// outlives them.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Tree { height: f32 }
/// #[derive(Fields)]
/// struct Felling { height: f32 }
///
/// fn fell(tree: &mut Tree, mut log: Log<Felling>) {
///     if tree.height > 20.0 {
///         log.write(Felling { height: std::mem::take(&mut tree.height) });
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([(1, 12.0), (2, 25.0)].map(|(key, height)| (Key(key), Tree { height })))?;
/// world.capture::<Felling>();
/// Schedule::new().each(fell).step(&mut world)?;
/// let [row] = &world.take_captured::<Felling>()?[..] else { panic!() };
/// assert_eq!((row.step, row.sender, row.value.height), (1, Some(Key(2)), 25.0));
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Log<'a, T>(Option<RowWriter<'a>>, PhantomData<fn(T)>);

impl<T: Fields> Log<'_, T> {
    /// Adds a row.
    #[inline(always)]
    pub fn write(&mut self, row: T) {
        if let Some(writer) = &mut self.0 {
            writer.write(Address::Listeners, 0, &row);
        }
    }
}

impl<T: Fields> Param for Log<'_, T> {
    type Item<'a> = Log<'a, T>;
    type State = Tap;
    type Buffer = Rows;

    fn init(setup: &mut Setup<'_>) -> Result<Tap> {
        Ok(setup.tap::<T>(true))
    }

    fn collect(tap: &mut Tap, rows: &mut Rows, world: WorldCell<'_>) {
        world.collect_rows(*tap, rows);
    }
}

impl<T: Fields> GeneralParam for Log<'_, T> {
    #[inline]
    fn get<'a>(tap: &'a mut Tap, rows: &'a mut Rows, world: WorldCell<'a>) -> Self::Item<'a> {
        Log(world.row_writer(*tap, rows), PhantomData)
    }
}

impl<T: Fields> TurnParam for Log<'_, T> {
    #[inline(always)]
    fn in_turn<'a>(
        tap: &'a mut Tap,
        rows: &'a mut Rows,
        world: WorldCell<'a>,
        turn: Turn<'a>,
    ) -> Self::Item<'a> {
        Log(world.row_writer(*tap, rows).map(|it| it.into_of(turn.key())), PhantomData)
    }
}

impl<T: Fields> RowParam for Log<'_, T> {
    type Cursor<'w> = Option<RowWriter<'w>>;
    const READS_KEY: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        tap: &'w Tap,
        rows: &'w mut Rows,
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        world.row_writer(*tap, rows)
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        block: &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        Log(block.as_mut().map(|it| it.of(row.key())), PhantomData)
    }
}
