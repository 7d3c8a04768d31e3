//! Running one pass of row systems, block by block.
#![allow(unsafe_code)]

use std::slice;
use std::time::{Duration, Instant};

use super::node::{Body, Node};
use super::plan::{MOST_FUSED, pass_name};
use super::run::Runner;
use crate::World;
use crate::parallel::{Threads, share};
use crate::storage::Block;
use crate::system::{Kind, Worklist};

impl Runner<'_> {
    /// Runs a pass of row systems: each task takes some blocks, and runs all systems on one after another.
    ///
    /// # Safety
    /// The caller holds the access of all the nodes, and none of their claims prevents fusion.
    pub(super) unsafe fn rows(&self, nodes: &mut [Node], work: &mut Worklist, world: &World) {
        work.clear(&world.storage);
        for node in &mut *nodes {
            // SAFETY: the caller's promise, and no row is being written yet.
            if unsafe { node.is_due(world) }
                && let Body::Rows(system, kind) = &mut node.body
            {
                let start = self.start().filter(|_| *kind == Kind::Handler);
                // SAFETY: as above.
                unsafe { system.begin(world, self.threads, work) };
                self.record(start, node, ": routing", 0);
            }
        }
        // SAFETY: the caller's promise, and the due nodes have begun.
        let tasks = unsafe {
            match nodes {
                [node] if node.access.bubbles && node.due => self.rounds(node, work, world),
                _ => self.blocks(nodes, work.finish(&world.storage), world),
            }
        };
        for node in nodes.iter_mut().filter(|node| node.due) {
            if let Body::Rows(system, _) = &mut node.body {
                // SAFETY: the caller's promise, and all tasks have ended.
                unsafe { system.finish(world, tasks) };
            }
        }
    }

    /// Shares the blocks out among tasks, and returns how many.
    ///
    /// # Safety
    /// As for `rows`. The due nodes have begun, and no block is listed twice.
    #[inline]
    unsafe fn blocks(&self, nodes: &[Node], blocks: &[Block], world: &World) -> usize {
        let tasks = blocks.len().min(self.threads.tasks());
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
    unsafe fn rounds(&self, node: &mut Node, work: &mut Worklist, world: &World) -> usize {
        let tasks = self.threads.tasks();
        loop {
            let (blocks, nodes) = (work.finish(&world.storage), slice::from_ref(&*node));
            let threads =
                Threads { parallel: self.threads.parallel && blocks.len() > 1, ..self.threads };
            threads.for_each(&mut vec![(); tasks], 0, &|task, ()| {
                let is_ours = |it: &&Block| (it.table.index() + it.index as usize) % tasks == task;
                for block in blocks.iter().filter(is_ours) {
                    // SAFETY: each task has its own number and blocks.
                    unsafe { self.task(nodes, slice::from_ref(block), task, world) };
                }
            });
            work.clear(&world.storage);
            let Body::Rows(system, _) = &mut node.body else { unreachable!("it is a handler") };
            // SAFETY: the caller's promise, and all tasks have ended.
            if !unsafe { system.next_round(world, work) } {
                return tasks;
            }
        }
    }

    /// # Safety
    /// As for `blocks`, and these blocks and the task's number are this thread's.
    #[inline]
    unsafe fn task(&self, nodes: &[Node], blocks: &[Block], task: usize, world: &World) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.start() {
                None => self.run_blocks(nodes, blocks, task, world, |_, _| ()),
                Some(start) => self.measured_task(nodes, blocks, task, world, start),
            }
        }
    }

    /// Tells `done` each time that a system, given by its position, has made some calls.
    ///
    /// # Safety
    /// As for `task`.
    #[inline]
    unsafe fn run_blocks(
        &self,
        nodes: &[Node],
        blocks: &[Block],
        task: usize,
        world: &World,
        mut done: impl FnMut(usize, usize),
    ) {
        for &block in blocks {
            for (position, node) in nodes.iter().enumerate() {
                if let Node { body: Body::Rows(system, _), due: true, .. } = node {
                    // SAFETY: the caller's promise.
                    done(position, unsafe { system.run_block(world, block, task, self.avx2) });
                }
            }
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
        world: &World,
        start: Instant,
    ) {
        let (mut totals, mut last) = ([(Duration::ZERO, 0); MOST_FUSED], start);
        let done = |position: usize, calls| {
            if self.settings.profile {
                let (now, total) = (Instant::now(), &mut totals[position]);
                (*total, last) = ((total.0 + (now - last), total.1 + calls), now);
            }
        };
        // SAFETY: the caller's promise.
        unsafe { self.run_blocks(nodes, blocks, task, world, done) };
        nodes.iter().zip(totals).for_each(|(node, (time, calls))| node.tally.add(time, calls));
        if self.settings.trace {
            self.trace.add(pass_name(nodes), start, start.elapsed(), self.step);
        }
    }
}
