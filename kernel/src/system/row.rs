//! Row systems and handlers: functions of one entity, run a block at a time.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::row_loop::{Avx2, RowFunction};
use super::{CommandBuffer, RowParam, Setup, Worklist};
use crate::events::{Delivery, Inbox};
use crate::parallel::{Padded, Threads};
use crate::query::{Extent, Selection, Source};
use crate::storage::Block;
use crate::sync_cell::SyncCell;
use crate::{Result, World};

/// A function or closure of up to twelve [`RowParam`]s, or a [`#[system]`](macro@crate::system).
/// `Marker` is inferred, and the trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row system or handler",
    note = "it takes its entity's components, filters, `Res`, queries that only read, `Through`, `Hierarchy`, `Rng`, `Step`, `Commands`, `Sender`, `Sum` and `Listener`, and returns nothing",
    note = "it borrows each component, as `&C` or `&mut C`; each type needs its derive, and the `R` of `Sum<R>` is a resource with `From<f64>`",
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

/// What a row system keeps for one world.
pub(super) struct Bound<P: RowParam> {
    state: P::State,
    pub(super) selection: Selection,
    /// For a handler.
    pub(super) inbox: Option<Box<Inbox>>,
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
