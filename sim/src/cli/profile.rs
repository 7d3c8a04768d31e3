//! What `--profile` adds to a report: each system's cost, the phases, the counters and the plan.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use console::style;
use serde::{Serialize, Serializer};
use serde_json::json;
use throng::__private::{Traffic, Work, measure};
use throng::{Plan, Schedule, World};
use throng_common::numbers::{grouped, rounded, seconds};

use super::by_rank::ByRank;
use super::low_level::Allocations;
use super::phases::Phases;
use crate::io::Result;
use crate::simulation::AnySimulation;

/// Counts what the steps do, leaving out the set-up and whatever happens between steps.
pub(super) struct Profiler {
    allocator: Option<Allocations>,
    steps: u64,
    rows_moved: u64,
    allocations: u64,
    work: Work,
}

impl Profiler {
    pub(super) fn new() -> Self {
        let allocator = Allocations::start_counting();
        Self { allocator, steps: 0, rows_moved: 0, allocations: 0, work: Work::default() }
    }

    fn read(&self, world: &World) -> [u64; 2] {
        [world.rows_moved(), self.allocator.map_or(0, Allocations::so_far)]
    }

    pub(super) fn step(&mut self, simulation: &mut AnySimulation) -> Result<()> {
        let (before, mut outcome) = (self.read(&simulation.world), Ok(()));
        self.work = self.work.then(&measure(&mut || outcome = simulation.step()));
        let after = self.read(&simulation.world);
        self.steps += 1;
        // An exclusive system may have swapped the world.
        self.rows_moved += after[0].saturating_sub(before[0]);
        self.allocations += after[1] - before[1];
        outcome
    }

    pub(super) fn finish(
        &self,
        schedule: &mut Schedule,
        world: &mut World,
        run_time: Duration,
        traffic: Traffic,
    ) -> Result<Profile> {
        let systems = schedule.profile();
        let rows = |of_handlers| {
            systems.iter().filter(|it| it.is_handler == of_handlers).map(|it| it.rows).sum()
        };
        let counters = Counters {
            rows_visited: rows(false),
            events_delivered: rows(true),
            rows_moved: self.rows_moved,
            allocations_per_step: self
                .allocator
                .map(|_| self.allocations as f64 / self.steps.max(1) as f64),
        };
        let costs = systems.into_iter().map(|system| SystemCost {
            name: system.name,
            seconds: system.time.as_secs_f64(),
            rows: system.rows,
        });
        let phases = Phases::new(&self.work, run_time, rayon::current_num_threads());
        let by_rank = ByRank::gather(world, run_time, traffic)?;
        Ok(Profile {
            systems: costs.collect(),
            phases,
            by_rank,
            counters,
            plan: schedule.plan(world)?,
        })
    }
}

#[derive(Serialize)]
pub(super) struct Profile {
    systems: Vec<SystemCost>,
    #[serde(flatten)]
    phases: Phases,
    #[serde(skip_serializing_if = "ByRank::is_empty")]
    by_rank: ByRank,
    counters: Counters,
    #[serde(serialize_with = "serialize_plan")]
    plan: Plan,
}

#[derive(Serialize)]
struct SystemCost {
    name: String,
    seconds: f64,
    rows: u64,
}

#[derive(Serialize)]
struct Counters {
    rows_visited: u64,
    events_delivered: u64,
    rows_moved: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    allocations_per_step: Option<f64>,
}

fn serialize_plan<S: Serializer>(plan: &Plan, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(plan.passes().iter().map(|pass| {
        let systems = pass.systems.iter().map(|it| json!({"name": it.name, "access": it.access}));
        json!({
            "stage": pass.stage, "wave": pass.wave, "systems": systems.collect::<Vec<_>>(),
            "not_fused": pass.not_fused, "waits": pass.waits,
        })
    }))
}

impl Display for Profile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write_systems(out, &self.systems)?;
        self.phases.fmt(out)?;
        self.by_rank.fmt(out)?;
        let Counters { rows_visited, events_delivered, rows_moved, .. } = self.counters;
        writeln!(out, "\n  rows visited          {}", grouped(rows_visited))?;
        writeln!(out, "  events delivered      {}", grouped(events_delivered))?;
        writeln!(out, "  rows moved            {}", grouped(rows_moved))?;
        if let Some(allocations) = self.counters.allocations_per_step {
            writeln!(out, "  allocations per step  {}", rounded(allocations, 3))?;
        }
        writeln!(out, "\n  {}", style("plan").bold())?;
        self.plan.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))
    }
}

fn write_systems(out: &mut Formatter, systems: &[SystemCost]) -> fmt::Result {
    let total: f64 = systems.iter().map(|system| system.seconds).sum();
    let left = systems.iter().map(|system| system.name.len()).fold("system".len(), usize::max);
    let line = |[name, time, share, rows, each]: [&str; 5]| {
        format!("  {name:left$}  {time:>9}  {share:>5}  {rows:>15}  {each:>9}")
    };
    writeln!(out, "\n{}", style(line(["system", "time", "share", "rows", "per row"])).bold())?;
    systems.iter().try_for_each(|&SystemCost { ref name, seconds: time, rows }| {
        let share = if total > 0.0 { format!("{:.0}%", 100.0 * time / total) } else { "-".into() };
        let each = if rows > 0 { seconds(time / rows as f64) } else { "-".into() };
        writeln!(out, "{}", line([name, &seconds(time), &share, &grouped(rows), &each]))
    })
}
