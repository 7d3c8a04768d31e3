//! The comparison models in Mesa. It has draws of its own, so its results are compared in distribution.

use throng_track::{Form, Job};

use super::{median_time, runs, setting};
use crate::programs::{can_import, numbers_from_python};

/// The standard errors by which the means of a metric may differ.
const TOLERANCE: f64 = 4.0;

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Classic { model, is_large } = job else { return Vec::new() };
    let form = Form::new("`shuffle_do` on its own spaces", move |clock| {
        let (ours, (entities, values)) = (runs(model, is_large), setting(model, is_large));
        let values = Vec::from_iter(values.iter().map(|it| it.1)).join(" ");
        let arguments = format!("{model:?} {} {entities} {values}", if is_large { 7 } else { 21 });
        clock.time_reported(|| {
            let theirs = numbers_from_python(include_str!("in_mesa.py"), &arguments);
            let differs =
                |&metric: &usize| standard_errors_apart(&ours, &theirs, metric) > TOLERANCE;
            (median_time(&theirs), (1..ours[0].len()).find(differs).unwrap_or(0) as u64)
        });
    });
    Vec::from_iter(can_import("mesa").then_some(form))
}

/// If both are one model, the spread of our many runs is that of theirs too.
fn standard_errors_apart(ours: &[Vec<f64>], theirs: &[Vec<f64>], metric: usize) -> f64 {
    let mean =
        |runs: &[Vec<f64>]| runs.iter().map(|run| run[metric]).sum::<f64>() / runs.len() as f64;
    let squares = ours.iter().map(|run| (run[metric] - mean(ours)).powi(2)).sum::<f64>();
    let shares = 1.0 / ours.len() as f64 + 1.0 / theirs.len() as f64;
    (mean(ours) - mean(theirs)).abs()
        / (squares / (ours.len() - 1) as f64 * shares).sqrt().max(1e-9)
}
