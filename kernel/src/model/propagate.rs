//! A pass from parents to children, over the subtrees in which something changed.
//!
//! It finds the topmost changed entities, goes down breadth first until there are enough subtrees to
//! share out, and then each task goes depth first, a batch at a time. Subtrees do not overlap, and a
//! task reads nothing outside its own but the parents of their roots, which are finished.
#![allow(unsafe_code)]

use std::iter::{repeat_with, successors};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::hierarchy::Parent;
use crate::access::{Mode, Place, Predicate, Selection, Setup, WorldCell, WritePermit};
use crate::base::bits::Bits;
use crate::base::{Divisible, Padded, Result, Threads, prefetch, share};
use crate::storage::{
    Change, ChangeSet, Component, Mutable, RemovalsId, Storage, Table, TableId, Tree, ViewId,
};
use crate::system::{CommandBuffer, GeneralSystem, SystemResult};

/// Subtrees for each task, so that their different sizes even out.
const SUBTREES_PER_TASK: usize = 16;
/// Threads take shares of the subtrees in turn. With small ones, they finish together.
const SHARES_PER_TASK: usize = 4;
/// Parents whose children are visited before any of their grandchildren.
const BATCH: usize = 2048;
/// How many rows ahead it asks for memory. The processor's own guess ends at each page.
const AHEAD: usize = 32;

pub(crate) fn propagation<Local: Component, Global: Mutable>(
    combine: impl Fn(Option<&Global>, &Local) -> Global + Send + Sync + 'static,
) -> Box<dyn GeneralSystem> {
    Box::new(Propagation {
        combine,
        bound: None,
        roots: Roots::default(),
        stacks: Vec::new(),
        types: PhantomData,
    })
}

struct Propagation<Local, Global, Combine> {
    combine: Combine,
    bound: Option<Bound>,
    roots: Roots,
    stacks: Vec<Padded<Stack>>,
    types: PhantomData<fn(Local) -> Global>,
}

struct Bound {
    changed_local: ViewId,
    added_global: ViewId,
    /// The rows that are marked in either.
    changed: Selection,
    lost_global: WritePermit<RemovalsId>,
    reparented: WritePermit<RemovalsId>,
}

impl<Local: Component, Global: Mutable, Combine> GeneralSystem
    for Propagation<Local, Global, Combine>
where
    Combine: Fn(Option<&Global>, &Local) -> Global + Send + Sync,
{
    fn bind(&mut self, setup: &mut Setup<'_>) -> Result<()> {
        let ((changed_local, added_global), changed) = setup.query(|setup| {
            // It goes on from the selected rows to their relatives.
            let (local, global) = (setup.component::<Local>(), setup.component::<Global>());
            setup.claim(Place::Column(local), Mode::ReadAny);
            setup.claim(Place::Column(global), Mode::Write);
            let views =
                (setup.watch::<Local>(Change::Changed)?, setup.watch::<Global>(Change::Added)?);
            setup.require(Predicate::Any(vec![
                Predicate::Marked(views.0),
                Predicate::Marked(views.1),
            ]));
            Ok(views)
        })?;
        let (lost_global, reparented) = (setup.removals::<Global>(), setup.removals::<Parent>());
        self.bound = Some(Bound { changed_local, added_global, changed, lost_global, reparented });
        Ok(())
    }

    fn rows(&mut self, world: WorldCell<'_>) -> usize {
        let changed = &mut self.bound.as_mut().expect("the schedule binds its systems").changed;
        changed.refresh(world.storage());
        changed.count(world.storage())
    }

    fn run(&mut self, world: WorldCell<'_>) -> SystemResult {
        let Self { combine, bound, roots, stacks, .. } = self;
        let (bound, storage) =
            (bound.as_mut().expect("the schedule binds its systems"), world.storage());
        bound.changed.refresh(storage);
        bound.changed.entities(storage).for_each(|entity| roots.add(entity.index()));
        bound.changed.consume_all(storage);
        for queue in [&mut bound.lost_global, &mut bound.reparented] {
            let living = world.write(queue).drain(..).filter(|&entity| storage.contains(entity));
            living.for_each(|entity| roots.add(entity.index()));
        }
        let frontier = roots.topmost(storage);

        let threads = Threads::of_current_pool();
        stacks.resize_with(threads.tasks().max(stacks.len()), Padded::default);
        let walker = Walker { storage, bound: &*bound, combine: &*combine, types: PhantomData };
        let next = &mut stacks[0].0.waiting;
        next.clear();
        while !frontier.is_empty() && frontier.len() < SUBTREES_PER_TASK * threads.tasks() {
            // SAFETY: the cell shows that the system has its access, and the parents are finished.
            unsafe { walker.visit(&storage.tree, frontier, false, next) };
            frontier.clear();
            let siblings = |first| successors(Some(first), |&slot| storage.tree.next_sibling(slot));
            frontier.extend(next.drain(..).flat_map(siblings));
        }
        let tasks = if frontier.is_empty() { 0 } else { threads.tasks() };
        let (shares, taken) = (tasks * SHARES_PER_TASK, AtomicUsize::new(0));
        threads.for_each(&mut stacks[..tasks], 0, &|_, stack| {
            let mut pieces = Divisible::in_pieces();
            for part in repeat_with(|| taken.fetch_add(1, Relaxed)).take_while(|&it| it < shares) {
                let roots = &frontier[share(frontier.len(), part, shares)];
                // SAFETY: as above, and the subtrees are this task's alone.
                unsafe { walker.visit_subtrees(roots, &mut stack.0) };
                pieces.end_piece();
            }
        });
        Ok(true)
    }

    fn for_each_command_buffer(&mut self, _: &mut dyn FnMut(&mut CommandBuffer)) {}
}

/// Finds the changed entities that have no changed ancestor.
#[derive(Default)]
struct Roots {
    changed: Vec<u32>,
    /// Slots that are known to be changed or to lie below one that is; or known not to.
    covered: Bits,
    clear: Bits,
    /// The slots that are set in those.
    known: Vec<u32>,
    topmost: Vec<u32>,
}

impl Roots {
    fn add(&mut self, slot: u32) {
        if !self.covered.replace(slot as usize, true) {
            self.changed.push(slot);
        }
    }

    /// Each ancestor is walked over once, however many changes lie below it.
    fn topmost(&mut self, storage: &Storage) -> &mut Vec<u32> {
        self.topmost.clear();
        for &slot in &self.changed {
            let (first, mut is_covered) = (self.known.len(), false);
            for ancestor in storage.tree.path(slot).skip(1) {
                is_covered = self.covered.get(ancestor as usize);
                if is_covered || self.clear.get(ancestor as usize) {
                    break;
                }
                self.known.push(ancestor);
            }
            let bits = if is_covered { &mut self.covered } else { &mut self.clear };
            self.known[first..].iter().for_each(|&passed| _ = bits.replace(passed as usize, true));
            self.topmost.extend((!is_covered).then_some(slot));
        }
        for slot in self.changed.drain(..).chain(self.known.drain(..)) {
            self.covered.replace(slot as usize, false);
            self.clear.replace(slot as usize, false);
        }
        &mut self.topmost
    }
}

/// The first children of parents that are finished.
#[derive(Default)]
struct Stack {
    waiting: Vec<u32>,
    batch: Vec<u32>,
}

/// The columns of one table. A missing one is null.
struct Columns<'a, Local, Global> {
    table: TableId,
    local: *const Local,
    global: *mut Global,
    views: &'a [ChangeSet],
    /// The table, if anything in it is switched off.
    switched: Option<&'a Table>,
    /// Whether it has both columns, and nothing is switched off.
    is_plain: bool,
}

impl<Local, Global> Columns<'_, Local, Global> {
    const NONE: Self = Self {
        table: TableId::NONE,
        local: ptr::null(),
        global: ptr::null_mut(),
        views: &[],
        switched: None,
        is_plain: false,
    };
}

struct Walker<'a, Local, Global, Combine> {
    storage: &'a Storage,
    bound: &'a Bound,
    combine: &'a Combine,
    types: PhantomData<fn(Local) -> Global>,
}

impl<'a, Local: 'a, Global: 'a, Combine: Fn(Option<&Global>, &Local) -> Global>
    Walker<'a, Local, Global, Combine>
{
    #[inline(never)]
    fn columns(&self, id: TableId) -> Columns<'a, Local, Global> {
        let table = self.storage.table(id);
        let [local, global] = [self.bound.changed_local, self.bound.added_global]
            .map(|it| table.column(it.component));
        Columns {
            table: id,
            local: local.map_or(ptr::null(), |column| column.buffer.start().cast()),
            global: global.map_or(ptr::null_mut(), |column| column.buffer.start().cast()),
            views: global.map_or(&[], |column| column.views(Change::Changed)),
            switched: table.any_switched_off().then_some(table),
            is_plain: local.is_some() && global.is_some() && !table.any_switched_off(),
        }
    }

    /// Visits some entities and, if `with_siblings`, the siblings after each. Their first children go
    /// to `below`. This is the only call of `combine`, so that a closure is inlined however long it is.
    ///
    /// # Safety
    /// The caller holds the system's access, their parents are finished, and nobody else reads or
    /// writes their values.
    #[inline(never)]
    unsafe fn visit(&self, tree: &Tree, firsts: &[u32], with_siblings: bool, below: &mut Vec<u32>) {
        let locator = self.storage.entities.locator();
        let locate = |slot, columns: &mut Columns<'a, Local, Global>| {
            let (at, in_a_row) = locator.run(slot);
            if at.table != columns.table {
                std::hint::cold_path();
                *columns = self.columns(at.table);
            }
            (at.row(), in_a_row)
        };
        let (mut of_parents, mut of_children) = (Columns::NONE, Columns::NONE);
        for &first in firsts {
            let parent = tree.parent(first).and_then(|parent| {
                let (row, _) = locate(parent, &mut of_parents);
                // SAFETY: the row exists, and nobody writes a finished entity's value.
                (!of_parents.global.is_null()).then(|| unsafe { &*of_parents.global.add(row) })
            });
            let mut next = Some(first);
            while let Some(mut slot) = next {
                let (first_row, mut in_a_row) = locate(slot, &mut of_children);
                let Columns { local, global, views, switched, is_plain, .. } = of_children;
                if !is_plain || !with_siblings {
                    in_a_row = 1;
                    if local.is_null()
                        || global.is_null()
                        || switched.is_some_and(|it| self.put_off(it, first_row))
                    {
                        below.extend(tree.children(slot).next());
                        next = tree.next_sibling(slot).filter(|_| with_siblings);
                        continue;
                    }
                }
                // Siblings that were spawned together need no further look-up.
                tree.prefetch(slot.wrapping_add(2 * AHEAD as u32));
                let (mut row, end) = (first_row, first_row + in_a_row);
                loop {
                    next = tree.next_sibling(slot);
                    if let Some(child) = tree.children(slot).next() {
                        below.push(child);
                    }
                    prefetch(local.wrapping_add(row + AHEAD));
                    prefetch(global.wrapping_add(row + AHEAD));
                    // SAFETY: the row is `slot`'s, in both columns, which `Setup` made sure are two.
                    unsafe { *global.add(row) = (self.combine)(parent, &*local.add(row)) };
                    (slot, row) = (slot + 1, row + 1);
                    if row == end || next != Some(slot) {
                        break;
                    }
                }
                next = next.filter(|_| with_siblings);
                for view in views {
                    (first_row..row).for_each(|row| view.mark_contended(row));
                }
            }
        }
    }

    /// Whether a row is inactive. If so, it is marked in a view that keeps it until it is active again.
    #[inline(never)]
    fn put_off(&self, table: &Table, row: usize) -> bool {
        let is_off = |id: &ViewId| {
            table.disabled.get(row)
                || table.column(id.component).is_some_and(|it| it.disabled.get(row))
        };
        let view = [self.bound.changed_local, self.bound.added_global].into_iter().find(is_off);
        view.and_then(|id| table.view(id)).inspect(|view| view.mark_contended(row)).is_some()
    }

    /// # Safety
    /// As for `visit`, for the whole subtrees.
    unsafe fn visit_subtrees(&self, roots: &[u32], Stack { waiting, batch }: &mut Stack) {
        let tree = &self.storage.tree;
        waiting.clear();
        // SAFETY: the caller's promise, and a slot waits only once its parent is finished.
        unsafe {
            self.visit(tree, roots, false, waiting);
            while !waiting.is_empty() {
                // Many at a time, since cousins mostly lie in rising rows.
                batch.clear();
                batch.extend(waiting.drain(waiting.len().saturating_sub(BATCH)..));
                self.visit(tree, batch, true, waiting);
            }
        }
    }
}
