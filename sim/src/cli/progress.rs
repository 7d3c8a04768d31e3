//! The progress bar, which is drawn on standard error if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const SETTING_UP: &str = "{spinner:.cyan} {prefix:.bold}: setting up";
const WRITING: &str = "{spinner:.cyan} {prefix:.bold}: writing the results";
const OPEN_ENDED: &str = "{spinner:.cyan} {prefix:.bold}: step {human_pos}, {elapsed}  {wide_msg}";
const BOUNDED: &str =
    "{prefix:.bold} {bar:20.cyan} step {human_pos} of {human_len}, {eta} left  {wide_msg}";
const RUNS: &str = "{prefix:.bold} {bar:20.cyan} {human_pos} of {human_len} runs, {eta} left";

/// A bar that vanishes when it is dropped.
pub(super) fn setting_up(model: &'static str) -> ProgressBar {
    let bar = ProgressBar::no_length().with_prefix(model).with_finish(ProgressFinish::AndClear);
    bar.set_style(style(SETTING_UP));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Turns `bar` to counting steps.
pub(super) fn start_steps(bar: &ProgressBar, step: u64, last_step: Option<u64>) {
    bar.set_length(last_step.unwrap_or(u64::MAX));
    bar.set_style(style(if last_step.is_some() { BOUNDED } else { OPEN_ENDED }));
    bar.set_position(step);
    bar.reset_elapsed();
}

/// Turns `bar` to counting the runs of a sweep.
pub(super) fn start_runs(bar: &ProgressBar, runs: usize) {
    bar.set_length(runs as u64);
    bar.set_style(style(RUNS));
    bar.reset_eta();
}

/// Turns `bar` to waiting for a sweep's files.
pub(super) fn start_writing(bar: &ProgressBar) {
    bar.set_style(style(WRITING));
}

/// Writes a note to standard error, above `bar`.
pub(super) fn note(bar: &ProgressBar, note: &str) {
    bar.suspend(|| super::tell(console::style("note:").yellow(), note));
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("━╸ ")
}
