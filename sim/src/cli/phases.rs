//! The part of a profile that says where the steps' wall time went, and what more cores could gain.
//!
//! Invariant: the phases' `seconds` add up to the run's, since what is not work counts as waiting.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use console::style;
use serde::Serialize;
use throng::__private::Work;
use throng_common::numbers::{rounded, seconds};

const LEFT_OUT: &str = "memory bandwidth and the cost of waking threads";

#[derive(Serialize)]
pub(super) struct Phases {
    phases: Vec<Phase>,
    serial_share: Option<f64>,
    estimated_speed_up: Option<Estimate>,
}

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    /// Of the wall time, as the average thread spent it.
    seconds: f64,
    work_seconds: f64,
    critical_seconds: f64,
}

#[derive(Serialize)]
struct Estimate {
    /// The speed-up over one core, by the number of cores.
    cores: indexmap::IndexMap<usize, f64>,
    leaves_out: &'static str,
}

impl Phases {
    pub(super) fn new(work: &Work, run_time: Duration, threads: usize) -> Self {
        let phase = |(name, work_seconds, critical_seconds)| Phase {
            name,
            seconds: work_seconds / threads as f64,
            work_seconds,
            critical_seconds,
        };
        let mut phases: Vec<_> = work.phases().map(phase).collect();
        let busy: f64 = phases.iter().map(|phase| phase.seconds).sum();
        let seconds = (run_time.as_secs_f64() - busy).max(0.0);
        phases.push(Phase { name: "waiting", seconds, work_seconds: 0.0, critical_seconds: 0.0 });
        let serial_share = work.serial_share();
        let estimate = |_| Estimate { cores: work.speed_ups().collect(), leaves_out: LEFT_OUT };
        Self { phases, serial_share, estimated_speed_up: serial_share.map(estimate) }
    }
}

impl Display for Phases {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (Some(serial_share), Some(estimate)) = (self.serial_share, &self.estimated_speed_up)
        else {
            return Ok(());
        };
        let total: f64 = self.phases.iter().map(|phase| phase.seconds).sum();
        let line = |[name, time, share, work, critical]: [&str; 5]| {
            format!("  {name:8}  {time:>9}  {share:>5}  {work:>9}  {critical:>13}")
        };
        let heading = line(["phase", "wall time", "share", "work", "critical path"]);
        writeln!(out, "\n{}", style(heading).bold())?;
        for phase in self.phases.iter().filter(|phase| phase.seconds > 0.0) {
            let share = format!("{:.0}%", 100.0 * phase.seconds / total);
            let [time, work, critical] =
                [phase.seconds, phase.work_seconds, phase.critical_seconds]
                    .map(|time| if time > 0.0 { seconds(time) } else { "-".into() });
            writeln!(out, "{}", line([phase.name, &time, &share, &work, &critical]))?;
        }
        let share = rounded(serial_share, 2);
        writeln!(out, "\n  serial share          {share} (the critical path over all work)")?;
        let gains = estimate.cores.iter().map(|(cores, gain)| format!("{gain:.1}× on {cores}"));
        writeln!(out, "  estimated speed-up    {} cores", gains.collect::<Vec<_>>().join(", "))?;
        writeln!(out, "                        (leaves out {})", estimate.leaves_out)
    }
}
