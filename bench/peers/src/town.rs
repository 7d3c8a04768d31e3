//! The town beside Covasim, which has the same layers and far more besides: a community layer, symptoms, severity,
//! deaths, viral loads and waning immunity. Their times show what each costs, and not which is faster at one job.

use std::time::Duration;

use throng_models::Town;
use throng_track::{Clock, Form, Job};

use crate::ours::simulation;
use crate::programs::{can_import, numbers_from_python};

fn has_spread(people: usize, infected: f64) -> u64 {
    (infected > 0.1 * people as f64).into()
}

pub(crate) fn time(people: usize, clock: Clock) {
    clock.time_fresh(
        || None,
        |town| {
            town.insert(simulation(Town::default(), people, None))
                .run()
                .expect("the model is valid")
        },
        |town| {
            has_spread(
                people,
                town.as_mut().and_then(|it| it.metric("recovered").ok()).unwrap_or(0.0),
            )
        },
    );
}

pub(crate) fn covasim_forms(job: Job) -> Vec<Form> {
    let Job::Town(people) = job else { return Vec::new() };
    let form = Form::new("a `hybrid` population", move |clock| {
        clock.time_reported(|| {
            let arguments = format!("{people} {}", Town::default().initial);
            let numbers =
                numbers_from_python(include_str!("town_in_covasim.py"), &arguments).concat();
            let [seconds, infected] = numbers.try_into().expect("it prints two");
            (Duration::from_secs_f64(seconds), has_spread(people, infected))
        });
    });
    Vec::from_iter(can_import("covasim").then_some(form))
}
