//! Taking samples in pairs, within a budget.
//!
//! The two runs of a pair go in [lock step](super::lock_step) if they can, and otherwise follow each other. Either
//! way a machine that drifts slows both. Of every two pairs the base goes first in one, chosen at random, so going
//! first favours neither side.

use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};

use super::lock_step::{Player, State, steps_in_a_turn};
use super::rules::Rules;
use super::side::{FailedSide, Side};
use super::timing::is_decided;
use crate::figures::{number, seconds};
use crate::sample::{Sample, probe_for};
use crate::shell::{OutOfTime, hangs};
use crate::statistics::fewest_differences;

const MOST_PAIRS: usize = 512;

/// The order of the sides in each pair.
pub(super) fn orders(mut rng: fastrand::Rng) -> impl Iterator<Item = [usize; 2]> {
    let two_pairs = move || if rng.bool() { [[0, 1], [1, 0]] } else { [[1, 0], [0, 1]] };
    std::iter::repeat_with(two_pairs).flatten()
}

pub(super) struct Pairs<'a> {
    sides: &'a [Side<'a>; 2],
    rules: &'a Rules,
    pub(super) deadline: Instant,
    orders: Box<dyn Iterator<Item = [usize; 2]>>,
    pub(super) samples: Vec<[Sample; 2]>,
    /// How long each side took, with its start-up.
    durations: Vec<[Duration; 2]>,
    /// While lock step is used, or is yet to be tried.
    steps_in_a_turn: Option<u64>,
    /// The sides that are known to take no turns.
    pub(super) take_no_turns: [bool; 2],
}

/// How long each side has been waited for in a pair, and which was the last.
#[derive(Default)]
struct Waits {
    durations: [Duration; 2],
    side: usize,
}

impl Waits {
    fn on<T>(&mut self, side: usize, wait: impl FnOnce() -> T) -> T {
        let (start, outcome) = (Instant::now(), wait());
        (self.durations[side], self.side) = (self.durations[side] + start.elapsed(), side);
        outcome
    }
}

impl<'a> Pairs<'a> {
    /// Takes the first pair, as whole runs.
    pub(super) fn begin(sides: &'a [Side<'a>; 2], rules: &'a Rules) -> Result<Self> {
        let mut pairs = Self {
            sides,
            rules,
            deadline: Instant::now() + rules.budget,
            orders: Box::new(orders(fastrand::Rng::new())),
            samples: Vec::new(),
            durations: Vec::new(),
            steps_in_a_turn: None,
            take_no_turns: [false; 2],
        };
        pairs.add()?;
        let turns = pairs.samples[0].each_ref().map(steps_in_a_turn);
        pairs.take_no_turns = turns.map(|steps| steps.is_none());
        pairs.steps_in_a_turn = turns[0].min(turns[1]);
        Ok(pairs)
    }

    /// Takes pairs until the verdict is sure or the time is up, or until enough cannot be had.
    pub(super) fn complete(&mut self) -> Result<()> {
        while self.wants_more() && self.add()? {}
        Ok(())
    }

    /// Takes just as many as an interval needs, if there is time.
    pub(super) fn take_fewest(&mut self) -> Result<()> {
        while self.samples.len() < fewest_differences(self.rules.risk)
            && self.wants_more()
            && self.add()?
        {}
        Ok(())
    }

    /// The error to give if there are too few pairs for an interval.
    pub(super) fn too_slow(&self) -> Option<Error> {
        let fewest = fewest_differences(self.rules.risk);
        (self.samples.len() < fewest).then(|| {
            let pair = self.pair_times().min().unwrap_or_default();
            let spent: Duration = self.pair_times().sum();
            let needed = spent + pair * (fewest - self.samples.len()) as u32;
            anyhow!(
                "the workload is too slow for a budget of {}: a pair of runs takes {}, and a \
                 verdict takes {fewest} pairs, so it needs --budget {}",
                seconds(self.rules.budget.as_secs_f64()),
                seconds(pair.as_secs_f64()),
                with_margin(needed.max(self.rules.budget)),
            )
        })
    }

    fn pair_times(&self) -> impl Iterator<Item = Duration> {
        self.durations.iter().map(|pair| pair[0] + pair[1])
    }

    fn wants_more(&self) -> bool {
        let taken = self.samples.len();
        let left = self.deadline.saturating_duration_since(Instant::now());
        let fastest = self.pair_times().min().unwrap_or_default();
        match fewest_differences(self.rules.risk).saturating_sub(taken) {
            // The first pair may have built something or filled a cache, so it predicts nothing.
            _ if self.durations.len() == 1 => !left.is_zero(),
            0 if taken == MOST_PAIRS || left < fastest => false,
            0 => !is_decided(&self.samples, self.rules.risk, self.rules.threshold),
            missing => fastest * missing as u32 <= left,
        }
    }

    /// Returns whether the pair was complete before the deadline.
    fn add(&mut self) -> Result<bool> {
        // The first pair in lock step takes the place of the whole runs before it.
        let is_trial = self.steps_in_a_turn.is_some() && self.durations.len() == 1;
        let number = if is_trial { 0 } else { self.samples.len() };
        self.sides.iter().try_for_each(|side| side.layouts.choose(number))?;
        let (order, mut waits) =
            (self.orders.next().expect("the orders never end"), Waits::default());
        let outcome = match self.steps_in_a_turn {
            Some(steps) => self.in_lock_step(order, probe_for(number), steps, &mut waits),
            None => self.one_after_the_other(order, probe_for(number), &mut waits),
        };
        let samples = match outcome {
            Ok(samples) => samples,
            Err(error) => {
                let error =
                    if error.is::<OutOfTime>() { self.overrun(&waits) } else { Some(error) };
                let failed = FailedSide::new(self.sides, waits.side);
                return error.map_or(Ok(false), |error| Err(error.context(failed)));
            }
        };
        if self.steps_in_a_turn.is_some() {
            self.take_no_turns = samples.each_ref().map(|sample| sample.turn_seconds.is_empty());
            match self.take_no_turns {
                [false, false] if is_trial => self.samples.clear(),
                [false, false] => {}
                _ => self.steps_in_a_turn = None,
            }
        }
        self.samples.push(samples);
        self.durations.push(waits.durations);
        Ok(true)
    }

    fn one_after_the_other(
        &self,
        order: [usize; 2],
        probe: &str,
        waits: &mut Waits,
    ) -> Result<[Sample; 2]> {
        let mut samples = <[Sample; 2]>::default();
        for side in order {
            samples[side] =
                waits.on(side, || Sample::take(&self.sides[side].job, probe, self.deadline))?;
        }
        Ok(samples)
    }

    /// A side that takes no turns runs to its end where it should set up, and so disturbs no step of the other.
    fn in_lock_step(
        &self,
        order: [usize; 2],
        probe: &str,
        steps: u64,
        waits: &mut Waits,
    ) -> Result<[Sample; 2]> {
        let (deadline, mut players) = (self.deadline, Vec::new());
        for side in order {
            let mut player = waits.on(side, || Player::start(&self.sides[side].job, probe))?;
            players.push((side, waits.on(side, || player.await_set_up(deadline))?, player));
        }
        players.sort_by_key(|player| player.0);
        let mut turns = orders(fastrand::Rng::new());
        while players.iter().any(|&(_, state, _)| state == State::Ready) {
            for side in turns.next().expect("the orders never end") {
                if let (_, state @ State::Ready, player) = &mut players[side] {
                    *state = waits.on(side, || player.take_turn(steps, deadline))?;
                }
            }
        }
        let released: Vec<_> =
            players.into_iter().map(|(side, _, it)| (side, it.release())).collect();
        let mut samples = <[Sample; 2]>::default();
        for (side, running) in released {
            samples[side] = waits.on(side, || Sample::of(running.finish(deadline)?))?;
        }
        Ok(samples)
    }

    /// What is wrong with a run that the deadline stopped, unless it merely began late.
    fn overrun(&self, &Waits { durations, side }: &Waits) -> Option<Error> {
        let ran = seconds(durations[side].as_secs_f64());
        let Some(slowest) = self.durations.iter().map(|pair| pair[side]).max() else {
            let pair = durations[0].max(durations[1]) * 2;
            return Some(anyhow!(
                "it did not finish within the budget, and was stopped after {ran}; unless it hangs, \
                 it needs at least --budget {}",
                with_margin(pair * fewest_differences(self.rules.risk) as u32)
            ));
        };
        hangs(durations[side], slowest)
    }
}

/// In whole seconds, as an option takes them.
fn with_margin(budget: Duration) -> String {
    number((budget.as_secs_f64() * 1.25).ceil()).replace(',', "")
}
