//! Row systems and handlers: functions of one entity, run a block at a time.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::row_loop::{Avx2, RowFunction};
use super::{CommandBuffer, RowParam, Setup, Worklist};
use crate::events::{Delivery, Inbox, LetterId, Mail};
use crate::parallel::{Padded, Threads};
use crate::prefetch::prefetch;
use crate::query::{Extent, Selection, Source};
use crate::storage::bits::{BLOCK_ROWS, BLOCK_WORDS, BlockMask, and, not};
use crate::storage::{Block, Table};
use crate::sync_cell::SyncCell;
use crate::{Key, Result, World};

/// A function or closure of up to twelve [`RowParam`]s, or a [`#[system]`](macro@crate::system).
/// `Marker` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row system or handler",
    note = "it takes its entity's components, filters, `Res`, queries that only read, `Through`, `Hierarchy`, `Rng`, `Step`, `Commands`, `Sender`, `Sum` and `Listener`, and returns nothing",
    note = "it runs on many threads at once: for `ResMut`, `Local` or a query that writes, add a general system with `system`"
)]
pub trait IntoRowSystem<Marker>: 'static {
    #[doc(hidden)]
    fn into_row_system(self) -> RowCode;
}

/// A row system whose type is erased.
pub struct RowCode(pub(crate) Box<dyn RowSystem>);

/// A run is `begin`, then `run_block` for at least the blocks that it asked for, then `finish`.
///
/// All three are unsafe: the system must be bound to this world's epoch, and the caller must hold the
/// access that it declared from `begin` to `finish`, except that fused systems share their own rows.
pub(crate) trait RowSystem: Send + Sync {
    /// Declares its access, and forgets any other world.
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()>;

    /// # Safety
    /// See the trait.
    unsafe fn begin(&mut self, world: &World, threads: Threads, work: &mut Worklist);

    /// Returns the number of calls.
    ///
    /// # Safety
    /// See the trait. Meanwhile, no other thread runs this block for any system of the pass, nor any
    /// block as this `task`, which is below `threads.tasks()`.
    unsafe fn run_block(
        &self,
        world: &World,
        block: Block,
        task: usize,
        avx2: Option<Avx2>,
    ) -> usize;

    /// For the handler of a bubbling event, whose blocks have all run: asks for those of the next round,
    /// if there is one.
    ///
    /// # Safety
    /// See the trait.
    unsafe fn next_round(&mut self, world: &World, work: &mut Worklist) -> bool;

    /// # Safety
    /// See the trait.
    unsafe fn finish(&mut self, world: &World, tasks: usize);

    fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer));
}

struct System<Code, P: RowParam> {
    code: Code,
    bound: Option<Bound<P>>,
    params: PhantomData<fn() -> P>,
}

struct Bound<P: RowParam> {
    state: P::State,
    selection: Selection,
    /// For a handler.
    inbox: Option<Box<Inbox>>,
    tasks: Vec<Padded<SyncCell<Task<P::Buffer>>>>,
}

#[derive(Default)]
struct Task<Buffer> {
    buffer: Buffer,
    deliveries: Vec<Delivery>,
}

impl<Code: RowFunction<P>, P: RowParam> RowSystem for System<Code, P> {
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()> {
        let state = P::init(setup)?;
        let inbox = setup.handled_event()?.map(|(event, bubbles)| {
            let owner = setup.owner();
            Box::new(Inbox::new(event, setup.world.channels.open(event).subscribe(owner), bubbles))
        });
        self.bound = Some(Bound { state, selection: setup.selection(), inbox, tasks: Vec::new() });
        Ok(())
    }

    unsafe fn begin(&mut self, world: &World, threads: Threads, work: &mut Worklist) {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        if bound.tasks.len() < threads.tasks() {
            bound.tasks.resize_with(threads.tasks(), Padded::default);
        }
        P::begin(&mut bound.state, world);
        // SAFETY: the caller's promise.
        unsafe {
            ask_for_blocks(&mut bound.selection, bound.inbox.as_deref_mut(), world, threads, work)
        };
    }

    unsafe fn run_block(
        &self,
        world: &World,
        block: Block,
        task: usize,
        avx2: Option<Avx2>,
    ) -> usize {
        let bound = self.bound.as_ref().expect("the schedule binds its systems");
        let (selection, table) = (&bound.selection, world.storage.table(block.table));
        let mut calls = 0;
        if selection.extent(table) != Extent::Nothing {
            let source = Source {
                storage: &world.storage,
                table,
                include_disabled: selection.include_disabled,
            };
            // SAFETY: the task and the block are this thread's, and the caller holds the access.
            unsafe {
                let Task { buffer, deliveries } = bound.tasks[task].0.write();
                let cursors = &mut P::open(&bound.state, buffer, world, source);
                calls = match P::HANDLES {
                    true => bound.handle(&self.code, cursors, world, block, deliveries, avx2),
                    false => bound.visit(&self.code, cursors, table, block.index as usize, avx2),
                };
            }
        }
        if !bound.bubbles() {
            selection.consume(table, block.index as usize);
        }
        calls
    }

    unsafe fn next_round(&mut self, world: &World, work: &mut Worklist) -> bool {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        let Some(inbox) = &mut bound.inbox else { return false };
        // SAFETY: the caller holds the access.
        let goes_on = inbox.next_round(
            unsafe { world.channels.get(inbox.event).read() }.parcels(),
            &world.storage,
        );
        inbox.blocks().for_each(|block| work.add_block(block));
        goes_on
    }

    unsafe fn finish(&mut self, world: &World, tasks: usize) {
        let bound = self.bound.as_mut().expect("the schedule binds its systems");
        match bound.bubbles() {
            true => bound.selection.consume_all(&world.storage),
            false => bound.selection.tidy(&world.storage),
        }
        // SAFETY: the caller's promise, and all blocks have been run.
        unsafe {
            for task in &mut bound.tasks[..tasks] {
                P::collect(&mut bound.state, &mut task.0.get_mut().buffer, world);
            }
            P::finish(&mut bound.state, world);
        }
    }

    fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        let tasks = self.bound.iter_mut().flat_map(|bound| &mut bound.tasks);
        tasks.filter_map(|task| P::commands(&mut task.0.get_mut().buffer)).for_each(visit);
    }
}

/// Asks for the blocks that have a selected row, an event, or a change to consume.
///
/// An earlier system of the pass may mark more changes, but only in blocks that it asked for itself.
///
/// # Safety
/// The caller holds read access to the inbox's channel.
unsafe fn ask_for_blocks(
    selection: &mut Selection,
    inbox: Option<&mut Inbox>,
    world: &World,
    threads: Threads,
    work: &mut Worklist,
) {
    let storage = &world.storage;
    selection.refresh(storage);
    selection.for_each_marked_block(storage, |block| work.add_block(block));
    let tables = selection.candidates().iter().copied();
    if let Some(inbox) = inbox {
        // SAFETY: the caller's promise.
        inbox.fill(
            unsafe { world.channels.get(inbox.event).read() },
            storage,
            tables.clone(),
            threads,
        );
        if !inbox.has_published() {
            return inbox.blocks().for_each(|block| work.add_block(block));
        }
    }
    let dense = tables.filter(|&table| selection.extent(storage.table(table)) >= Extent::Part);
    dense.for_each(|table| work.add_table(table));
}

impl<P: RowParam> Bound<P> {
    /// Whether a block may be run more than once, so that its changes must last until the end.
    #[inline(always)]
    fn bubbles(&self) -> bool {
        P::HANDLES && self.inbox.as_ref().is_some_and(|inbox| inbox.round().is_some())
    }

    /// Calls a row system for the selected rows of a block.
    ///
    /// # Safety
    /// The cursors were opened on this table, and the block is this thread's.
    #[inline(always)]
    unsafe fn visit(
        &self,
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        table: &Table,
        block: usize,
        avx2: Option<Avx2>,
    ) -> usize {
        let keys = table.keys();
        if self.selection.extent(table) == Extent::Whole {
            let rows = block * BLOCK_ROWS..table.len().min((block + 1) * BLOCK_ROWS);
            // SAFETY: every row is selected.
            unsafe { code.call_run(cursors, keys, rows.clone(), None, avx2) };
            return rows.len();
        }
        let mask = BlockMask::new(block, self.selection.block_words(table, block));
        // SAFETY: these rows are selected.
        unsafe { call_masked(code, cursors, keys, mask, None, avx2) }
    }

    /// Calls a handler for the events of a block.
    ///
    /// # Safety
    /// As for `visit`, and the caller holds read access to the channel.
    #[inline(always)]
    unsafe fn handle(
        &self,
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        world: &World,
        block: Block,
        scratch: &mut Vec<Delivery>,
        avx2: Option<Avx2>,
    ) -> usize {
        let (inbox, table) =
            (self.inbox.as_deref().expect("it takes `On`"), world.storage.table(block.table));
        let muted = &table.declares(inbox.event).expect("the selection requires the event").muted;
        let (keys, index) = (table.keys(), block.index as usize);
        let mask = self.selection.block_words(table, index);
        // SAFETY: the caller's promise.
        let parcels = unsafe { world.channels.get(inbox.event).read() }.parcels();
        // Each call draws from a stream of its own, numbered by the round and the entity's earlier calls.
        let mut handled = P::DRAWS.then_some([0u32; BLOCK_ROWS]);
        let round = u64::from(inbox.round().unwrap_or(0)) << 32;
        let mut calls = 0;
        inbox.deliver(parcels, block, &mask, scratch, !P::DRAWS, &mut |mail| match mail {
            Mail::ForAll(_) if P::DRAWS => unreachable!("it was not asked for"),
            Mail::ForAll(letter) => {
                let mask = if calls == 0 {
                    mask
                } else {
                    and(mask, not(muted.words(index * BLOCK_WORDS)))
                };
                // SAFETY: the inbox delivers letters of the channel, and the mask's rows are selected.
                calls += unsafe {
                    call_masked(
                        code,
                        cursors,
                        keys,
                        BlockMask::new(index, mask),
                        Some((letter, 0)),
                        avx2,
                    )
                };
            }
            Mail::Each(deliveries) => {
                for row in deliveries.iter().map(|delivery| delivery.row as usize) {
                    P::prefetch(cursors, row);
                    P::DRAWS.then(|| prefetch(keys.as_ptr().wrapping_add(row)));
                }
                for &Delivery { row, letter } in
                    deliveries.iter().filter(|it| !muted.get(it.row as usize))
                {
                    let before = handled.as_mut().map_or(0, |handled| {
                        let count = &mut handled[row as usize % BLOCK_ROWS];
                        std::mem::replace(count, *count + 1)
                    });
                    // SAFETY: the inbox delivers letters of the channel, to rows of the mask.
                    unsafe {
                        code.call_row(
                            cursors,
                            keys,
                            row as usize,
                            Some((letter, round | u64::from(before))),
                        )
                    };
                    calls += 1;
                }
            }
        });
        calls
    }
}

/// Calls a function for the rows of a mask, and returns how many.
///
/// # Safety
/// As for [`RowFunction::call_run`], for each of the rows.
#[inline(always)]
unsafe fn call_masked<P: RowParam>(
    code: &impl RowFunction<P>,
    cursors: &mut P::Cursor<'_>,
    keys: &[Key],
    mask: BlockMask,
    event: Option<(LetterId, u64)>,
    avx2: Option<Avx2>,
) -> usize {
    let mut calls = 0;
    if mask.is_sparse() {
        for row in mask.rows() {
            // SAFETY: the caller's promise.
            unsafe { code.call_row(cursors, keys, row, event) };
            calls += 1;
        }
    } else {
        for rows in mask {
            calls += rows.len();
            // SAFETY: the caller's promise.
            unsafe { code.call_run(cursors, keys, rows, event, avx2) };
        }
    }
    calls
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
                row_system::<Code, ($($P,)*)>(self)
            }
        }
    };
}

crate::for_each_tuple!(into_row_system);
