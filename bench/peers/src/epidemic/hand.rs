//! The epidemic on a plain vector, where an agent's key is its index.

use rayon::prelude::*;
use throng_track::{Form, Job};

use super::town::{News, State, Town};
use super::{Outbreak, time};

/// Rows in one parallel task.
const TASK: usize = 1 << 16;

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Epidemic { agents, with_setup } = job else { return Vec::new() };
    let name = "counted exposures, parallel scan";
    vec![Form::new(name, move |clock| time::<Vector>(agents, with_setup, clock)).in_pool()]
}

struct Vector {
    states: Vec<State>,
    town: Town,
}

impl Outbreak for Vector {
    fn new(agents: usize) -> Self {
        let town = Town::new(agents);
        let mut states = vec![State::Susceptible; agents];
        town.cases.iter().for_each(|&key| states[key as usize] = State::Infectious);
        Self { states, town }
    }

    fn counts(&mut self) -> [u64; 3] {
        self.town.counts()
    }

    fn step(&mut self) {
        let Self { states, town } = self;
        if !town.is_crowded(12) {
            return town.visit(|news, key, exposures, draws| {
                news.advance(key, &mut states[key as usize], exposures, draws);
            });
        }
        rayon::scope(|tasks| town.expose().for_each(|task| tasks.spawn(|_| task())));
        let scan = |(task, states)| town.scan(states, |row| (task * TASK + row) as u32);
        let news = states.par_chunks_mut(TASK).enumerate().map(scan);
        town.end_scan(news.reduce(News::default, News::merge));
    }
}
