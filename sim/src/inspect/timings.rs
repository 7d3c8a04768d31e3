//! The schedule's plan, and where the time of some recent steps went.
//!
//! While somebody looks, a few steps a second are timed, so that the clock's cost does not show. Else only the
//! first is, the second, the fourth and so on.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use throng::__private::{Work, measure};
use throng::{PlannedPass, PlannedSystem, Result, Schedule, Span, World};

const INTERVAL: Duration = Duration::from_millis(200);
/// For how long after a look it counts as watched.
const ATTENTION: Duration = Duration::from_secs(3);
/// How many timed steps a system's mean is of.
const WINDOW: usize = 20;
/// The longest spans of a step that are shown.
const MOST_SPANS: usize = 2000;

/// Each system's time and rows.
type Costs = BTreeMap<String, (Duration, u64)>;

#[derive(Default)]
pub(super) struct Timings {
    last_timed: Option<Instant>,
    last_seen: Option<Instant>,
    steps: u64,
    /// For each timed step, its costs and the kernel's account of all its work.
    recent: VecDeque<(Costs, Work)>,
    /// Those of the last one.
    spans: Vec<Span>,
}

impl Timings {
    /// Takes a step, and times it if one is due.
    pub(super) fn step(&mut self, schedule: &mut Schedule, world: &mut World) -> Result<()> {
        self.steps += 1;
        let is_watched = self.last_seen.is_some_and(|it| it.elapsed() < ATTENTION);
        let is_timed = self.steps.is_power_of_two()
            || self.last_timed.is_none_or(|last| is_watched && last.elapsed() >= INTERVAL);
        let settings = schedule.settings_mut();
        (settings.profile, settings.trace) = (is_timed, is_timed);
        if !is_timed {
            return schedule.step(world);
        }
        self.last_timed = Some(Instant::now());
        let mut costs = totals(schedule);
        schedule.take_trace();
        let mut outcome = Ok(());
        let work = measure(&mut || outcome = schedule.step(world));
        outcome?;
        for (name, (time, rows)) in totals(schedule) {
            let cost = costs.entry(name).or_default();
            *cost = (time.saturating_sub(cost.0), rows.saturating_sub(cost.1));
        }
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back((costs, work));
        self.spans = schedule.take_trace();
        Ok(())
    }

    /// Has the next step timed.
    pub(super) fn make_due(&mut self) {
        self.last_timed = None;
    }

    pub(super) fn describe(&mut self, schedule: &mut Schedule, world: &mut World) -> Result<Json> {
        self.last_seen = Some(Instant::now());
        let plan = schedule.plan(world)?;
        let wave = |passes: &[PlannedPass]| Json::from_iter(passes.iter().map(|it| self.pass(it)));
        let stages = plan.passes().chunk_by(|a, b| a.stage == b.stage).map(|passes| {
            let waves: Json = passes.chunk_by(|a, b| a.wave == b.wave).map(wave).collect();
            json!({"name": plan.stage_name(passes[0].stage), "waves": waves})
        });
        let work = self.recent.iter().fold(Work::default(), |all, (_, work)| all.then(work));
        Ok(json!({
            "stages": Json::from_iter(stages),
            "timeline": self.timeline(),
            "ranking": self.ranking(&work),
            "serial_share": work.serial_share(),
        }))
    }

    /// The systems and the kernel's phases, the costliest first.
    fn ranking(&self, work: &Work) -> Json {
        let mut systems = BTreeMap::new();
        for (name, (time, _)) in self.recent.iter().flat_map(|(costs, _)| costs) {
            *systems.entry(&**name).or_insert(0.0) += time.as_secs_f64();
        }
        let phases = work.phases().filter(|&(name, seconds, _)| name != "systems" && seconds > 0.0);
        let mut all =
            Vec::from_iter(systems.into_iter().map(|(name, seconds)| (name, "system", seconds)));
        all.extend(phases.map(|(name, seconds, _)| (name, "phase", seconds)));
        all.sort_by(|a, b| b.2.total_cmp(&a.2));
        let steps = self.recent.len() as f64;
        all.iter().map(|(name, kind, seconds)| json!({"name": name, "kind": kind, "seconds": seconds / steps})).collect()
    }

    fn pass(&self, pass: &PlannedPass) -> Json {
        let systems: Json = pass.systems.iter().map(|system| self.system(system)).collect();
        json!({"kind": pass.kind.to_string(), "systems": systems, "waits": pass.waits, "not_fused": pass.not_fused})
    }

    fn system(&self, PlannedSystem { name, access, .. }: &PlannedSystem) -> Json {
        let mean = |part: fn(&(Duration, u64)) -> f64| {
            let total: f64 = self.recent.iter().filter_map(|step| step.0.get(name)).map(part).sum();
            (!self.recent.is_empty()).then(|| total.abs() / self.recent.len() as f64)
        };
        let (seconds, rows) = (mean(|it| it.0.as_secs_f64()), mean(|it| it.1 as f64));
        json!({"name": name, "access": access, "seconds": seconds, "rows": rows})
    }

    fn timeline(&self) -> Option<Json> {
        let origin = self.spans.iter().map(|span| span.start).min()?;
        let mut spans: Vec<_> = self.spans.iter().collect();
        spans.sort_by_key(|span| std::cmp::Reverse(span.duration));
        let spans = spans.into_iter().take(MOST_SPANS).map(|span| {
            let [start, seconds] = [span.start - origin, span.duration].map(|it| it.as_secs_f64());
            json!({"name": span.name, "thread": span.thread, "start": start, "seconds": seconds})
        });
        Some(json!({"step": self.spans[0].step, "spans": Json::from_iter(spans)}))
    }
}

fn totals(schedule: &Schedule) -> Costs {
    schedule.profile().into_iter().map(|it| (it.name, (it.time, it.rows))).collect()
}
