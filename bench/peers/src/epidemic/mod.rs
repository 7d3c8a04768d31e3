//! The epidemic model without Throng, draw for draw, and the loop that times any version of it.

pub(crate) mod bevy;
pub(crate) mod epiworld;
pub(crate) mod hand;
mod town;

use throng_track::{Clock, mix};

pub(crate) const SEED: u64 = 0;

/// One run of the model.
pub(crate) trait Outbreak {
    /// Creates the population, with its first cases.
    fn new(agents: usize) -> Self;

    /// The numbers of susceptible, infectious and recovered agents.
    fn counts(&mut self) -> [u64; 3];

    fn step(&mut self);
}

/// Returns a checksum of the counts after every step.
pub(crate) fn run_to_end(outbreak: &mut impl Outbreak) -> u64 {
    let mut history = 0;
    loop {
        outbreak.step();
        let counts @ [_, infectious, _] = outbreak.counts();
        history = counts.into_iter().fold(history, mix);
        if infectious == 0 {
            return history;
        }
    }
}

/// Times an outbreak to its end.
pub(crate) fn time<O: Outbreak>(agents: usize, with_setup: bool, clock: Clock) {
    let run = |(outbreak, history): &mut (Option<O>, u64)| {
        *history = run_to_end(outbreak.get_or_insert_with(|| O::new(agents)));
    };
    clock.time_fresh(|| ((!with_setup).then(|| O::new(agents)), 0), run, |&mut (_, sum)| sum);
}
