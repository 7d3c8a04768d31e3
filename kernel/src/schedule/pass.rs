//! Running passes: side by side where the plan allows, and each through its rows one block at a time.
//!
//! This is the only place where a world is lent to systems. The plan's invariant, that passes which
//! conflict wait for each other, is what gives each system the access that it declared.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::slice;
use std::time::{Duration, Instant};

use super::ahead::Ahead;
use super::node::{Body, Node};
use super::plan::{MOST_FUSED, Pass, Stage, pass_name};
use super::run::Runner;
use crate::access::{SystemKind, WorldCell};
use crate::base::{Divisible, Phase, Result, SyncCell, keep_to_baseline, now, share};
use crate::persist::State;
use crate::storage::Block;
use crate::system::Worklist;
use crate::world::World;

impl Runner<'_> {
    /// Runs the passes of a stage, each as soon as it may.
    #[inline]
    pub(super) fn passes(
        &self,
        stage: &mut Stage,
        nodes: &mut [Node],
        world: &mut World,
    ) -> Result<()> {
        let may_overlap = !stage.may_share_marks(&world.state.core.storage);
        let (between_passes, nodes) = (self.threads.only_if(may_overlap), SyncCell::each_of(nodes));
        self.lend(world, |world| {
            let run = |number: usize| {
                let pass = &stage.passes[number];
                // SAFETY: a graph starts a pass once, and each pass has its own nodes.
                let (nodes, work) =
                    unsafe { (SyncCell::write_all(&nodes[pass.nodes.clone()]), pass.work.write()) };
                self.pass(nodes, work, world)
            };
            stage.graphs.iter().try_for_each(|graph| graph.run(between_passes, &run))
        })
    }

    /// Runs one pass, whose nodes these are, while no other is running.
    pub(super) fn pass_alone(
        &self,
        pass: &mut Pass,
        nodes: &mut [Node],
        world: &mut World,
    ) -> Result<()> {
        self.lend(world, |world| self.pass(nodes, pass.work.get_mut(), world))
    }

    /// Calls the conditions of a system that is alone in its stage.
    pub(super) fn is_due_alone(&self, node: &mut Node, world: &mut World) -> bool {
        self.lend(world, |world| node.is_due(world))
    }

    #[inline]
    pub(super) fn lend<T>(&self, world: &mut World, run: impl FnOnce(WorldCell<'_>) -> T) -> T {
        let State { core, model, .. } = &mut world.state;
        assert!(core.epoch == self.epoch, "the systems are bound to this world");
        let model = &*model as _;
        // SAFETY: it was just checked that the runner's systems are bound to this epoch. The cell goes to
        // the passes of one stage, which wait for those that they conflict with, or to one alone.
        run(unsafe { WorldCell::new(core, &model) })
    }

    #[inline]
    fn pass(&self, nodes: &mut [Node], work: &mut Worklist, world: WorldCell<'_>) -> Result<()> {
        if let [node @ Node { body: Body::General(_), .. }] = nodes {
            return self.general(node, world);
        }
        self.rows(nodes, work, world);
        Ok(())
    }

    #[inline]
    fn general(&self, node: &mut Node, world: WorldCell<'_>) -> Result<()> {
        if !node.is_due(world) {
            return Ok(());
        }
        let Body::General(system) = &mut node.body else { unreachable!("the caller has checked") };
        let rows = if self.settings.profile { system.rows(world) } else { 0 };
        let (_phase, start) = (Phase::Systems.enter(), self.start());
        let _watch = self.panics.watch(&node.name, (node.sequence, 0), None);
        let result = system.run(world);
        self.reindex(node, world);
        self.record(start, node, "", rows);
        result.map(drop).map_err(|cause| node.failure(cause))
    }

    /// Follows a system of a pass that is running, once that system has ended.
    #[inline]
    fn reindex(&self, node: &Node, world: WorldCell<'_>) {
        for &component in &node.access.states {
            // SAFETY: the system has claimed to write the component in every table, so no other pass does.
            unsafe { world.storage().reindex(component, self.threads) }
        }
    }

    /// Runs a pass of row systems: each task takes some blocks, and runs all systems on one after another.
    fn rows(&self, nodes: &mut [Node], work: &mut Worklist, world: WorldCell<'_>) {
        work.clear(world.storage());
        for node in &mut *nodes {
            if node.is_due(world)
                && let Body::Rows(system, kind) = &mut node.body
            {
                let start = self.start().filter(|_| *kind == SystemKind::Handler);
                let _phase = start.map(|_| Phase::Routing.enter());
                system.begin(world, self.threads, work);
                self.record(start, node, ": routing", 0);
            }
        }
        // SAFETY: the due nodes have begun, and a work list names no block twice.
        let tasks = unsafe {
            match nodes {
                [node] if node.access.bubbles && node.due => self.rounds(node, work, world),
                _ => self.blocks(nodes, work.finish(world.storage()), world),
            }
        };
        for node in nodes.iter_mut().filter(|node| node.due) {
            if let Body::Rows(system, _) = &mut node.body {
                system.finish(world, tasks);
                self.reindex(node, world);
            }
        }
    }

    /// Shares the blocks out among tasks, and returns how many.
    ///
    /// # Safety
    /// The nodes are those of one pass, the due ones have begun, and no block is listed twice.
    #[inline]
    unsafe fn blocks(&self, nodes: &mut [Node], blocks: &[Block], world: WorldCell<'_>) -> usize {
        let tasks = self.threads.tasks_for(blocks.len());
        equip(nodes, tasks, world);
        self.threads.for_each(&mut vec![(); tasks], 0, &|task, ()| {
            // SAFETY: each task has its own number and share.
            unsafe { self.task(nodes, &blocks[share(blocks.len(), task, tasks)], task, world) };
        });
        tasks
    }

    /// Runs the handler of a bubbling event. A block goes to the same task in every round, so that what
    /// one entity sends and commands stays in order in one buffer.
    ///
    /// # Safety
    /// As for `blocks`.
    unsafe fn rounds(&self, node: &mut Node, work: &mut Worklist, world: WorldCell<'_>) -> usize {
        let tasks = self.threads.tasks();
        equip(slice::from_mut(node), tasks, world);
        loop {
            let (blocks, nodes) = (work.finish(world.storage()), slice::from_ref(&*node));
            let threads = self.threads.only_if(blocks.len() > 1);
            threads.for_each(&mut vec![(); tasks], 0, &|task, ()| {
                let is_ours = |it: &&Block| (it.table.index() + it.index as usize) % tasks == task;
                let mut pieces = Divisible::in_pieces();
                for block in blocks.iter().filter(is_ours) {
                    // SAFETY: each task has its own number and blocks.
                    unsafe { self.task(nodes, slice::from_ref(block), task, world) };
                    pieces.end_piece();
                }
            });
            work.clear(world.storage());
            let Body::Rows(system, _) = &mut node.body else { unreachable!("it is a handler") };
            let _phase = Phase::Routing.enter();
            if !system.next_round(world, work) {
                return tasks;
            }
        }
    }

    /// # Safety
    /// As for `blocks`, and these blocks and the task's number are this thread's.
    #[inline]
    unsafe fn task(&self, nodes: &[Node], blocks: &[Block], task: usize, world: WorldCell<'_>) {
        keep_to_baseline(world.is_baseline_only());
        // SAFETY: the caller's promise.
        unsafe {
            match self.start() {
                None if nodes.len() == 1 => self.run_alone(&nodes[0], blocks, task, world),
                None => self.run_blocks(nodes, blocks, task, world, |_, _| (), || ()),
                Some(start) => self.measured_task(nodes, blocks, task, world, start),
            }
        }
    }

    /// Runs a system that is fused with no other, and so need not stop after each block.
    ///
    /// # Safety
    /// As for `task`.
    #[inline]
    unsafe fn run_alone(
        &self,
        node: &Node,
        mut blocks: &[Block],
        task: usize,
        world: WorldCell<'_>,
    ) {
        let Node { body: Body::Rows(system, _), due: true, .. } = node else { return };
        while let Some(first) = blocks.first() {
            let table = world.storage().table(first.table);
            let _watch = self.panics.watch(&node.name, (node.sequence, task), Some(table));
            // SAFETY: the caller's promise.
            let (_, done) = unsafe { system.run_first(world, table, blocks, task, self.wide) };
            blocks = &blocks[done..];
        }
    }

    /// Tells `done` each time that a system, given by its position, has made some calls, and `end_block`
    /// when all have.
    ///
    /// # Safety
    /// As for `task`.
    #[inline]
    unsafe fn run_blocks(
        &self,
        nodes: &[Node],
        blocks: &[Block],
        task: usize,
        world: WorldCell<'_>,
        mut done: impl FnMut(usize, usize),
        mut end_block: impl FnMut(),
    ) {
        let (mut ahead, order) = (None, (nodes[0].sequence, task));
        for block in blocks {
            let table = world.storage().table(block.table);
            let ahead = Ahead::may_pay(nodes, table)
                .then(|| ahead.get_or_insert(Ahead::NOTHING).turn_to(nodes, table));
            for (position, node) in nodes.iter().enumerate() {
                if let Node { body: Body::Rows(system, _), due: true, .. } = node {
                    ahead.inspect(|ahead| ahead.load(block.index as usize + 1, position));
                    let _watch = self.panics.watch(&node.name, order, Some(table));
                    let block = slice::from_ref(block);
                    // SAFETY: the caller's promise.
                    let (calls, _) =
                        unsafe { system.run_first(world, table, block, task, self.wide) };
                    done(position, calls);
                }
            }
            end_block();
        }
    }

    /// # Safety
    /// As for `task`.
    #[cold]
    unsafe fn measured_task(
        &self,
        nodes: &[Node],
        blocks: &[Block],
        task: usize,
        world: WorldCell<'_>,
        start: Instant,
    ) {
        let (mut totals, last) = ([(Duration::ZERO, 0); MOST_FUSED], Cell::new(start));
        let (_phase, pieces) = (Phase::Systems.enter(), Divisible::in_pieces());
        let (mut longest, mut block_start) = (Duration::ZERO, start);
        let done = |position: usize, calls| {
            if self.settings.profile {
                let (now, total) = (now(), &mut totals[position]);
                *total = (total.0 + (now - last.replace(now)), total.1 + calls);
            }
        };
        let end_block = || {
            longest = longest.max(last.get() - block_start);
            block_start = last.get();
        };
        // SAFETY: the caller's promise.
        unsafe { self.run_blocks(nodes, blocks, task, world, done, end_block) };
        pieces.end_timed_pieces(longest, last.get() - start);
        nodes.iter().zip(totals).for_each(|(node, (time, calls))| node.cost.add(time, calls));
        if self.settings.trace {
            self.trace.add(pass_name(nodes), start, start.elapsed(), self.step);
        }
    }
}

#[inline]
fn equip(nodes: &mut [Node], tasks: usize, world: WorldCell<'_>) {
    for node in nodes {
        if let Node { body: Body::Rows(system, _), due: true, .. } = node {
            system.equip(world, tasks);
        }
    }
}
