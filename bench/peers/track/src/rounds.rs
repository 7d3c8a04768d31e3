//! Times one workload.
//!
//! Machines drift, so the forms take turns over several rounds, and a form's time is the median of
//! its rounds. Each turn builds a new world, so that no form keeps a lucky place in memory. The
//! first round also compares checksums. Forms far behind their side's best drop out early.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::side::{CONTROL, HAND, HAND_ALONE, THRONG};
use crate::workloads::{Control, items};
use crate::{Form, Job, Side, THREADS, Trial, Workload};

/// A form drops out when its best round is this many times slower than its side's best: after one
/// round, which may have been unlucky, and after more.
const HOPELESS: [f64; 2] = [3.0, 1.4];

/// A peer whose one run takes longer than this, in nanoseconds, gets no second round.
const LONG_RUN: f64 = 20e9;

/// A workload that has taken fewer than this many turns' time gets further rounds, up to three times
/// as many. The quick ones fit the shared cache, and so scatter most.
const TURNS_TO_FILL: u32 = 125;

/// A sample repeats the job until it lasts about this long.
const SAMPLE: Duration = Duration::from_millis(4);

/// One form of one side, in one workload.
pub struct Entrant {
    /// The side's name; `control` for Throng on the job that the workload is compared with, and `hand-alone`
    /// for the hand-written side on one thread.
    pub side: &'static str,
    /// How it does the job.
    pub form: Form,
    pub(crate) job: Job,
}

/// Everyone who takes part in a workload.
pub fn entrants(workload: &Workload, sides: &[Side]) -> Vec<Entrant> {
    let mut entrants = Vec::new();
    let mut enter = |side, job, forms: Vec<Form>| {
        entrants.extend(forms.into_iter().map(|form| Entrant { side, form, job }));
    };
    let job = workload.job;
    for side in sides.iter().filter(|side| side.name == THRONG || workload.has_rivals()) {
        let on_threads = |threads| {
            let forms = (side.forms)(job).into_iter().filter(|form| form.pool.is_some());
            Vec::from_iter(forms.map(|form| form.in_pool_of(threads)))
        };
        match (side.name, workload.control) {
            (THRONG, Some(Control::Job(other))) => {
                enter(THRONG, job, (side.forms)(job));
                enter(CONTROL, other, (side.forms)(other));
            }
            (THRONG, Some(Control::OneThread)) => {
                enter(THRONG, job, on_threads(THREADS));
                enter(CONTROL, job, on_threads(1));
            }
            (HAND, Some(Control::OneThread)) => {
                enter(HAND, job, (side.forms)(job));
                enter(HAND_ALONE, job, on_threads(1));
            }
            _ => enter(side.name, job, (side.forms)(job)),
        }
    }
    entrants
}

/// How long to measure.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub rounds: usize,
    /// The time that one form gets in one round, after set-up and warm-up.
    pub turn: Duration,
}

/// The times of one form, in nanoseconds per item, one for each round that it ran.
pub(crate) struct Timing {
    pub side: &'static str,
    pub form: String,
    pub rounds: Vec<f64>,
}

impl Timing {
    fn best(&self) -> f64 {
        self.rounds.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

/// Times every entrant, or fails if two computed different results.
pub(crate) fn race(workload: &Workload, sides: &[Side], effort: Effort) -> Result<Vec<Timing>> {
    let (entrants, start) = (entrants(workload, sides), Instant::now());
    let mut timings = Vec::new();
    let mut checksums: Vec<(&Entrant, u64)> = Vec::new();
    for entrant in &entrants {
        let (checksum, time) = entrant.take_turn(effort.turn, |trial| trial.checksum());
        let differs =
            |(other, sum): &&(&Entrant, u64)| other.job == entrant.job && *sum != checksum;
        if let Some((other, expected)) = checksums.iter().find(differs) {
            bail!(
                "{}: {} ({}) computed {checksum:016x}, but {} ({}) computed {expected:016x}",
                workload.name,
                entrant.side,
                entrant.form.name,
                other.side,
                other.form.name,
            );
        }
        checksums.push((entrant, checksum));
        let form = entrant.form.name.clone();
        timings.push(Timing { side: entrant.side, form, rounds: vec![time] });
    }

    let mut order: Vec<_> = (0..timings.len()).collect();
    let has_time = || start.elapsed() < TURNS_TO_FILL * effort.turn;
    for round in (1..3 * effort.rounds).take_while(|&round| round < effort.rounds || has_time()) {
        let factor = HOPELESS[usize::from(round > 1)];
        order.retain(|&i| {
            let mut same_side = timings.iter().filter(|other| other.side == timings[i].side);
            let is_long = timings[i].best() * items(entrants[i].job).0 as f64 > LONG_RUN;
            (timings[i].side == THRONG || !is_long)
                && same_side.all(|other| timings[i].best() <= factor * other.best())
        });
        order.reverse();
        for &i in &order {
            timings[i].rounds.push(entrants[i].take_turn(effort.turn, |_| ()).1);
        }
    }
    Ok(timings)
}

impl Entrant {
    /// Builds a world, warms it up and inspects it, then finds the median time per item.
    fn take_turn<R: Send>(&self, turn: Duration, inspect: fn(&mut dyn Trial) -> R) -> (R, f64) {
        let items = items(self.job).0 as f64;
        self.form.start(|trial| {
            // A first run plans and allocates. A second shows what one run leaves for the next.
            let first = trial.time(1);
            let one_run = if trial.is_fresh() { first } else { trial.time(1) };
            let inspected = inspect(trial);
            if one_run > 2 * turn {
                return (inspected, one_run.as_nanos() as f64 / items);
            }
            let runs = (SAMPLE.min(turn).as_nanos() / one_run.as_nanos().max(1)).max(1) as u64;
            let start = Instant::now();
            let mut samples = Vec::new();
            while samples.is_empty() || start.elapsed() < turn {
                samples.push(trial.time(runs).as_nanos() as f64 / (runs as f64 * items));
            }
            (inspected, median(&samples))
        })
    }
}

pub(crate) fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Size, workloads};

    fn counts_by<const STRIDE: u64>(_: Job) -> Vec<Form> {
        vec![Form::new("counting", |clock| clock.time(0, |count| *count += STRIDE, |count| *count))]
    }

    #[test]
    fn a_side_with_another_result_fails_the_race() {
        let workload = &workloads(Size::Smoke).into_iter().find(|it| it.name == "iterate").unwrap();
        let effort = Effort { rounds: 3, turn: Duration::ZERO };
        let throng = Side { name: THRONG, forms: counts_by::<1> };
        let right = Side { name: "right", forms: counts_by::<1> };
        let wrong = Side { name: "wrong", forms: counts_by::<2> };

        let timings = race(workload, &[throng, right], effort).unwrap();
        assert_eq!(timings.iter().map(|timing| timing.rounds.len()).collect::<Vec<_>>(), [3, 3]);
        let error = race(workload, &[throng, right, wrong], effort).err().unwrap().to_string();
        assert!(error.starts_with("iterate: wrong (counting) computed"), "{error}");
    }
}
