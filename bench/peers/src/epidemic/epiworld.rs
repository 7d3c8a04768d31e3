//! The epidemic in epiworld, as its `ModelSIRCONN`, for as many days as Throng's run takes.
//!
//! It has one thread and draws of its own, so only the outbreak's final size is compared.

use std::time::Duration;

use throng_models::Epidemic;
use throng_sim::Simulation;
use throng_track::{Form, Job};

use super::{Outbreak, run_to_end};
use crate::programs::{can_import, numbers_from_python};

/// The share of the population by which the two final sizes may differ.
const TOLERANCE: f64 = 0.05;

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Epidemic { agents, with_setup: false } = job else { return Vec::new() };
    if !can_import("epiworldpy") {
        return Vec::new();
    }
    vec![Form::new("`ModelSIRCONN`, through `epiworldpy`", move |clock| {
        let mut ours = <Simulation<Epidemic> as Outbreak>::new(agents);
        let history = run_to_end(&mut ours);
        let (days, [.., expected]) = (ours.world.steps(), ours.counts());
        let Epidemic { initial, contacts, transmit, recover, .. } = Epidemic::default();
        let arguments = format!("{agents} {initial} {days} {contacts} {transmit} {recover}");
        clock.time_reported(|| {
            let numbers = numbers_from_python(include_str!("epiworld.py"), &arguments).concat();
            let [seconds, infected] = numbers.try_into().expect("it prints two");
            let agrees = (infected - expected as f64).abs() < TOLERANCE * agents as f64;
            (Duration::from_secs_f64(seconds), if agrees { history } else { infected as u64 })
        });
    })]
}
