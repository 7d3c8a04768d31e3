//! The schedule's plan, and where the time of some recent steps went.
//!
//! Only a few steps a second are timed, so that the clock's cost does not show.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use throng::{PlannedPass, PlannedSystem, Result, Schedule, Span, World};

const INTERVAL: Duration = Duration::from_millis(200);
/// How many timed steps a system's mean is of.
const WINDOW: usize = 20;
/// The longest spans of a step that are shown.
const MOST_SPANS: usize = 2000;

#[derive(Default)]
pub(super) struct Timings {
    last_timed: Option<Instant>,
    /// For each timed step, each system's time and rows.
    recent: VecDeque<BTreeMap<String, (Duration, u64)>>,
    /// Those of the last one.
    spans: Vec<Span>,
}

impl Timings {
    /// Takes a step, and times it if one is due.
    pub(super) fn step(&mut self, schedule: &mut Schedule, world: &mut World) -> Result<()> {
        let is_timed = self.last_timed.is_none_or(|last| last.elapsed() >= INTERVAL);
        let settings = schedule.settings_mut();
        (settings.profile, settings.trace) = (is_timed, is_timed);
        if !is_timed {
            return schedule.step(world);
        }
        self.last_timed = Some(Instant::now());
        let mut costs = totals(schedule);
        schedule.take_trace();
        schedule.step(world)?;
        for (name, (time, rows)) in totals(schedule) {
            let cost = costs.entry(name).or_default();
            *cost = (time.saturating_sub(cost.0), rows.saturating_sub(cost.1));
        }
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(costs);
        self.spans = schedule.take_trace();
        Ok(())
    }

    /// Has the next step timed.
    pub(super) fn make_due(&mut self) {
        self.last_timed = None;
    }

    pub(super) fn to_json(&self, schedule: &mut Schedule, world: &mut World) -> Result<Json> {
        let plan = schedule.plan(world)?;
        let wave = |passes: &[PlannedPass]| Json::from_iter(passes.iter().map(|it| self.pass(it)));
        let stages = plan.passes().chunk_by(|a, b| a.stage == b.stage).map(|passes| {
            let waves: Json = passes.chunk_by(|a, b| a.wave == b.wave).map(wave).collect();
            json!({"name": plan.stage_name(passes[0].stage), "waves": waves})
        });
        Ok(json!({"stages": Json::from_iter(stages), "timeline": self.timeline()}))
    }

    fn pass(&self, pass: &PlannedPass) -> Json {
        let systems: Json = pass.systems.iter().map(|system| self.system(system)).collect();
        json!({"kind": pass.kind.to_string(), "systems": systems, "waits": pass.waits, "not_fused": pass.not_fused})
    }

    fn system(&self, PlannedSystem { name, access, .. }: &PlannedSystem) -> Json {
        let mean = |part: fn(&(Duration, u64)) -> f64| {
            let total: f64 = self.recent.iter().filter_map(|step| step.get(name)).map(part).sum();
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

fn totals(schedule: &Schedule) -> BTreeMap<String, (Duration, u64)> {
    schedule.profile().into_iter().map(|it| (it.name, (it.time, it.rows))).collect()
}
