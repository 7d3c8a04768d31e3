//! Row systems and handlers: functions of one entity, run a block at a time.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::row_block::Scratch;
use super::row_loop::{Function, RowFunction};
use super::{CommandBuffer, RowParam, Worklist};
use crate::access::{Extent, ReadPermit, Selection, Setup, WorldCell};
use crate::base::{Padded, Result, SyncCell, Threads, Wide};
use crate::events::HandlerQueue;
use crate::query::TableRef;
use crate::storage::{Block, ComponentId, EventId, Table};

/// A row's id and key are often read only for a command, so the processor does not load them ahead. From this many
/// commands in one block, it pays to load all those of the next.
const MANY_COMMANDS: usize = 16;

/// A function or closure of up to twelve [`RowParam`]s, or a [`#[system]`](macro@crate::system).
/// `Marker` is inferred, and the trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row system or handler",
    note = "it takes its entity's components, filters, `Res`, queries that only read, `Through`, `Hierarchy`, `Rng`, `Step`, `Commands`, `Sender`, `Sum`, `Tally`, `Log`, `Option<Pair>` and `Listener`, and returns nothing",
    note = "it borrows each component, as `&C` or `&mut C`; each type needs its derive, and the `R` of `Sum<R>` is a resource with `From<f64>`",
    note = "it runs on many threads at once: for `ResMut`, `Local` or a query that writes, add a general system with `system`, or use `each_in_turn`"
)]
pub trait IntoRowSystem<Marker>: 'static {
    #[doc(hidden)]
    fn into_row_system(self) -> RowCode;

    /// The same for the code of a `#[system(avx512)]`.
    #[doc(hidden)]
    fn into_avx512_row_system(self) -> RowCode
    where
        Self: Sized,
    {
        self.into_row_system()
    }
}

/// A row system whose type is erased.
pub struct RowCode(pub(crate) Box<dyn RowSystem>);

/// A run is `begin` and `equip`, then `run_first` for at least the blocks that it asked for, then `finish`.
pub(crate) trait RowSystem: Send + Sync {
    /// Declares its access, and forgets any other world.
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()>;

    fn begin(&mut self, world: WorldCell<'_>, threads: Threads, work: &mut Worklist);

    /// Gets the buffers of this many tasks ready.
    fn equip(&mut self, world: WorldCell<'_>, tasks: usize);

    /// Whether it has begun, and will be called for each row of the table.
    fn visits_all_of(&self, table: &Table) -> bool;

    /// Runs the first of some `blocks`, and perhaps some that follow it. Returns the numbers of calls and of blocks.
    ///
    /// # Safety
    /// The `table` is the first block's. It has begun with this cell, and no system of its pass has finished.
    /// Meanwhile, no other thread runs these blocks for any system of the pass, nor any block as this `task`.
    unsafe fn run_first(
        &self,
        world: WorldCell<'_>,
        table: &Table,
        blocks: &[Block],
        task: usize,
        wide: Option<Wide>,
    ) -> (usize, usize);

    /// For the handler of a bubbling event, whose blocks have all run: asks for those of the next round,
    /// if there is one.
    fn next_round(&mut self, world: WorldCell<'_>, work: &mut Worklist) -> bool;

    fn finish(&mut self, world: WorldCell<'_>, tasks: usize);

    fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer));
}

struct System<Code, P: RowParam> {
    code: Code,
    bound: Option<Bound<P>>,
    params: PhantomData<fn() -> P>,
}

/// What a row system keeps for one world.
pub(super) struct Bound<P: RowParam> {
    state: P::State,
    pub(super) selection: Selection,
    pub(super) handler: Option<Box<Handler>>,
    /// The components with states that it writes.
    pub(super) states: Vec<ComponentId>,
    tasks: Vec<Padded<SyncCell<Task<P::Buffer>>>>,
}

/// A handler's channel, and its events from that.
type Handler = (ReadPermit<EventId>, HandlerQueue);

#[derive(Default)]
struct Task<Buffer> {
    buffer: Buffer,
    scratch: Scratch,
    /// Whether its last blocks issued many commands. It then takes one at a time, and loads the ids of the next.
    issues_many: bool,
}

impl<Code: RowFunction<P>, P: RowParam> RowSystem for System<Code, P> {
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()> {
        let state = P::init(setup)?;
        let handler = setup.handler_queue()?.map(Box::new);
        let (selection, states) = (setup.selection(), setup.states_written());
        self.bound = Some(Bound { state, selection, handler, states, tasks: Vec::new() });
        Ok(())
    }

    fn begin(&mut self, world: WorldCell<'_>, threads: Threads, work: &mut Worklist) {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        P::begin(&mut bound.state, world);
        ask_for_blocks(&mut bound.selection, bound.handler.as_deref_mut(), world, threads, work);
        P::select(&mut bound.state, &bound.selection, world, threads);
    }

    fn equip(&mut self, world: WorldCell<'_>, tasks: usize) {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        if bound.tasks.len() < tasks {
            bound.tasks.resize_with(tasks, Padded::default);
        }
        for task in &mut bound.tasks[..tasks] {
            P::equip(&mut bound.state, &mut task.0.get_mut().buffer, world);
        }
    }

    fn visits_all_of(&self, table: &Table) -> bool {
        !P::HANDLES
            && self.bound.as_ref().is_some_and(|it| it.selection.extent(table) == Extent::Whole)
    }

    unsafe fn run_first(
        &self,
        world: WorldCell<'_>,
        table: &Table,
        blocks: &[Block],
        task: usize,
        wide: Option<Wide>,
    ) -> (usize, usize) {
        let bound = self.bound.as_ref().expect("the schedule binds its systems");
        let (selection, block) = (&bound.selection, blocks[0]);
        let (extent, index) = (selection.extent(table), block.index as usize);
        let (mut calls, mut end) = (0, index + 1);
        let event = bound.sole_event();
        let has_own_events = P::HANDLES && event.is_none();
        let is_one_run = !P::HANDLES && extent == Extent::Whole;
        // SAFETY: the task is this thread's.
        let Task { buffer, scratch, issues_many } = unsafe { bound.tasks[task].0.write() };
        if !(has_own_events || *issues_many) && (!is_one_run || Bound::<P>::RUNS_CROSS_BLOCKS) {
            let follows = |it: &Block, end| it.table == block.table && it.index as usize == end;
            while blocks.get(end - index).is_some_and(|next| follows(next, end)) {
                end += 1;
            }
        }
        if extent != Extent::Nothing {
            let source = TableRef {
                storage: world.storage(),
                table,
                include_disabled: selection.include_disabled,
            };
            // SAFETY: the blocks are this thread's, and the cursors are for their table.
            unsafe {
                let issued = |buffer: &mut P::Buffer| P::commands(buffer).map_or(0, |it| it.len());
                let before = issued(buffer);
                calls = {
                    let cursors = &mut P::open(&bound.state, buffer, world, source);
                    if has_own_events {
                        bound.handle(&self.code, cursors, world, block, scratch, wide)
                    } else if is_one_run {
                        Bound::<P>::visit_all(&self.code, cursors, table, index..end, scratch, wide)
                    } else {
                        let blocks = (world.storage(), table, index..end);
                        bound.visit(&self.code, cursors, blocks, event, scratch, wide)
                    }
                };
                *issues_many = issued(buffer) - before >= MANY_COMMANDS * (end - index);
                if *issues_many {
                    table.load_ids_and_keys(end);
                }
            }
        }
        // Only `visit` writes states in several blocks, and it has reindexed each.
        // SAFETY: the block is this thread's.
        unsafe { bound.reindex(world.storage(), block, wide) };
        if !bound.bubbles() {
            selection.consume(table, index..end);
        }
        (calls, end - index)
    }

    fn next_round(&mut self, world: WorldCell<'_>, work: &mut Worklist) -> bool {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        bound.handler.as_deref_mut().is_some_and(|handler| ask_for_next_round(handler, world, work))
    }

    fn finish(&mut self, world: WorldCell<'_>, tasks: usize) {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        match bound.bubbles() {
            true => bound.selection.consume_all(world.storage()),
            false => bound.selection.tidy(world.storage()),
        }

        for task in &mut bound.tasks[..tasks] {
            P::collect(&mut bound.state, &mut task.0.get_mut().buffer, world);
        }
        P::finish(&mut bound.state, world);
    }

    fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        let Some(bound) = &mut self.bound else { return };
        for task in &mut bound.tasks {
            if let Some(commands) = P::commands(&mut task.0.get_mut().buffer) {
                visit(commands);
            }
        }
    }
}

/// Asks for the blocks that have a selected row, an event, or a change to consume.
///
/// An earlier system of the pass may mark more changes, but only in blocks that it asked for itself.
fn ask_for_blocks(
    selection: &mut Selection,
    handler: Option<&mut Handler>,
    world: WorldCell<'_>,
    threads: Threads,
    work: &mut Worklist,
) {
    let storage = world.storage();
    selection.refresh(storage);
    selection.for_each_marked_block(storage, |block| work.add_block(block));
    let tables = selection.candidates().iter().copied();
    if let Some((channel, queue)) = handler {
        let shuffle = world.shuffle(queue.handled.event, queue.handled.is_shuffled);
        queue.fill(world.read(channel), storage, tables.clone(), shuffle, threads);
        if !queue.has_published() {
            return queue.for_each_block(|block| work.add_block(block));
        }
    }
    let dense = tables.filter(|&table| selection.extent(storage.table(table)) >= Extent::Part);
    dense.for_each(|table| work.add_table(table));
}

fn ask_for_next_round(
    (channel, queue): &mut Handler,
    world: WorldCell<'_>,
    work: &mut Worklist,
) -> bool {
    let goes_on = queue.next_round(world.read(channel).buffers(), world.storage());
    queue.for_each_block(|block| work.add_block(block));
    goes_on
}

pub(crate) fn row_system<Code: RowFunction<P>, P: RowParam + 'static>(code: Code) -> RowCode {
    RowCode(Box::new(System::<Code, P> { code, bound: None, params: PhantomData }))
}

macro_rules! into_row_system {
    ($($P:ident $index:tt),*) => {
        // The first bound lets the compiler infer the parameters; the second lets them borrow.
        impl<Code, $($P: RowParam + 'static),*> IntoRowSystem<fn($($P),*)> for Code
        where
            for<'a> &'a Code: Fn($($P),*),
            Code: for<'a> Fn($($P::Item<'a>),*) + Send + Sync + 'static,
        {
            fn into_row_system(self) -> RowCode {
                row_system::<_, ($($P,)*)>(Function::<Code, false>(self))
            }

            fn into_avx512_row_system(self) -> RowCode {
                row_system::<_, ($($P,)*)>(Function::<Code, true>(self))
            }
        }
    };
}

crate::base::for_each_tuple!(into_row_system);
