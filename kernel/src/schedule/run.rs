//! Running a step: its stages one after another, and the commands of each at its end.

use std::time::Instant;

use super::node::{Body, Node};
use super::pace::PATIENCE;
use super::panics::Panics;
use super::plan::Stage;
use super::profile::Trace;
use super::turns::Waiting;
use super::{Schedule, Settings, set_simd};
use crate::access::{Core, Epoch};
use crate::base::{Error, Phase, Result, Threads, Wide, keep_to_baseline, now};
use crate::ranks;
use crate::system::CommandScratch;
use crate::world::World;

impl Schedule {
    /// Runs every system once, on the current rayon pool.
    ///
    /// If a system fails or panics, no system that waits for it runs, and the step ends with its stage. The
    /// world stays valid and can be stepped again, but it holds part of a step, and the commands that were
    /// not yet applied are dropped.
    pub fn step(&mut self, world: &mut World) -> Result<()> {
        let Some(_stepping) = world.state.core.stepping.enter() else {
            return Err(Error::Invalid(
                "a step cannot run inside another step of the same world".into(),
            ));
        };
        self.prepare(world)?;
        let threads = Threads::of_current_pool();
        let is_inside_pool = rayon::current_thread_index().is_some();
        let is_small = self.settings.inline_small_steps
            && self.pace.expects_small_step(world.len(), is_inside_pool);

        // Its caller is done with it, and it may be as long as the world.
        world.spawned = Vec::new();
        let mut step = Stepping { schedule: self, world, finished: false };
        // From outside the pool, `join` enters it once for the whole step.
        if is_small || is_inside_pool {
            step.run(threads, is_small)
        } else {
            threads.join(|| step.run(threads, false), || ()).0
        }
    }

    #[inline]
    fn begin_step(&mut self, core: &mut Core) -> Result<()> {
        self.panics.take();
        core.steps += 1;
        match core.division.ranks.are_several() {
            true => ranks::release_timers(core, &|event| self.prompt_handlers(event))?,
            false => core.channels.release_timers(core.steps),
        }
        self.layout.tallies.iter().for_each(|&(id, reset)| reset(core.resources.by_id_mut(id)));
        let _phase = Phase::Copies.enter();
        core.storage.remember(&self.layout.previous);
        Ok(())
    }
}

/// Puts the world and the schedule back in order when a step ends, however it does.
struct Stepping<'a> {
    schedule: &'a mut Schedule,
    world: &'a mut World,
    finished: bool,
}

impl Drop for Stepping<'_> {
    fn drop(&mut self) {
        self.world.state.core.storage.previous.end_step();
        if !self.finished {
            // Binding the systems anew drops what their buffers still hold.
            self.schedule.prepared = None;
        }
    }
}

impl Stepping<'_> {
    fn run(&mut self, threads: Threads, is_small: bool) -> Result<()> {
        let Self { schedule, world, finished } = self;
        let start = Instant::now();
        let threads = if is_small { threads.only_after(start + PATIENCE) } else { threads };
        world.check_no_edges_wait()?;
        schedule.begin_step(&mut world.state.core)?;
        let (mut stage, mut waiting) = (0, None);
        while stage < schedule.layout.stages.len() {
            // An exclusive system or a command may have removed a resource, added a type that a binding
            // matches, or swapped the world. The stages stay the same.
            if !schedule.is_prepared_for(world) {
                schedule.build(world, true)?;
            }
            set_simd(world, schedule.settings.simd);
            let (epoch, _) = schedule.prepared.expect("it was just prepared");
            world.state.core.storage.reindex_all(threads);
            let Schedule { nodes, layout, settings, trace, panics, scratch, .. } = schedule;
            let runner = Runner {
                threads,
                wide: settings.simd.wide(),
                settings,
                trace,
                panics,
                step: world.state.core.steps,
                epoch,
            };
            runner.stage(&mut layout.stages[stage], nodes, &mut waiting, scratch, world)?;
            stage += usize::from(waiting.is_none());
        }
        if !world.state.model.disposals.is_empty() {
            let _phase = Phase::Commands.enter();
            world.remove_disposed()?;
        }
        if world.ranks().are_several() {
            world.end_edges_of_step()?;
            ranks::check_timers(&mut world.state.core)?;
        }
        world.state.core.storage.reindex_all(threads);
        schedule.pace.record(start.elapsed(), !is_small && threads.count > 1, world.len());
        *finished = true;
        world.state.core.trim_queues(schedule.settings.queue_limit)
    }
}

/// What all the work of one stage shares.
pub(super) struct Runner<'a> {
    pub(super) threads: Threads,
    pub(super) wide: Option<Wide>,
    pub(super) settings: &'a Settings,
    pub(super) trace: &'a Trace,
    pub(super) panics: &'a Panics,
    pub(super) step: u64,
    /// The one that the systems are bound to.
    pub(super) epoch: Epoch,
}

impl Runner<'_> {
    /// The nodes are bound to this world's epoch, and the stage is laid out for them.
    fn stage(
        &self,
        stage: &mut Stage,
        nodes: &mut [Node],
        waiting: &mut Waiting,
        scratch: &mut CommandScratch,
        world: &mut World,
    ) -> Result<()> {
        let first = &mut nodes[stage.passes[0].nodes.start];
        if let Body::InTurn(_) = first.body {
            return self.turns(first, waiting, world);
        } else if let Body::Exclusive(_) = first.body {
            if !self.is_due_alone(first, world) {
                return Ok(());
            }
            return self.exclusive(first, world).and_then(|()| world.end_stage());
        }
        if world.ranks().are_several() {
            self.run_divided(stage, nodes, world)?;
        } else {
            self.passes(stage, nodes, world)?;
        }
        let apply =
            |world: &mut World, node: usize| self.apply_commands(&mut nodes[node], scratch, world);
        if stage.issuers.is_empty() {
            Ok(())
        } else {
            world.apply_commands_of(&stage.issuers, apply)
        }
    }

    fn exclusive(&self, node: &Node, world: &mut World) -> Result<()> {
        let Body::Exclusive(system) = &node.body else { unreachable!("the caller has checked") };
        let (_phase, start) = (Phase::Systems.enter(), self.start());
        let _watch = self.panics.watch(&node.name, (node.sequence, 0), None);
        keep_to_baseline(world.state.core.is_baseline_only);
        let result = system(world);
        self.record(start, node, "", 0);
        result.map(drop).map_err(|cause| node.failure(cause))
    }

    fn apply_commands(
        &self,
        node: &mut Node,
        scratch: &mut CommandScratch,
        world: &mut World,
    ) -> Result<()> {
        let Node { body, commands: Some(queue), due: true, .. } = node else { return Ok(()) };
        let (start, limit) = (self.start(), self.settings.queue_limit.min(u32::MAX as usize));
        let mut waiting = 0;
        body.for_each_command_buffer(&mut |buffer| waiting += buffer.len());
        if waiting == 0 {
            return Ok(());
        } else if waiting > limit {
            return Err(Error::Backlog {
                system: node.name.to_string(),
                what: "commands".into(),
                waiting,
                limit,
            });
        }
        let _phase = Phase::Commands.enter();
        let _watch = self.panics.watch(&node.name, (node.sequence, 0), None);
        let applied =
            queue.apply(world, scratch, self.threads, |visit| body.for_each_command_buffer(visit));
        self.record(start, node, ": commands", 0);
        applied.map_err(|cause| node.failure(cause))
    }

    /// The time, if anything is measured.
    #[inline]
    pub(super) fn start(&self) -> Option<Instant> {
        (self.settings.profile || self.settings.trace).then(now)
    }

    #[inline]
    pub(super) fn record(&self, start: Option<Instant>, node: &Node, part: &str, rows: usize) {
        let Some(start) = start else { return };
        let time = start.elapsed();
        if self.settings.profile {
            node.cost.add(time, rows);
        }
        if self.settings.trace {
            self.trace.add(format!("{}{part}", node.name), start, time, self.step);
        }
    }
}
