//! The race as criterion benchmarks, named `workload/side/form`.
//!
//! `cargo bench -p throng-peers -- '^iterate/'` runs one workload. With `-- --test`, and under
//! `cargo test --benches`, each runs once at a small size. Only the `race` binary compares checksums.

use std::sync::mpsc::channel;
use std::thread;

use criterion::{Criterion, SamplingMode};
use throng_peers::SIDES;
use throng_track::{Size, entrants, start_global_pool, workloads};

fn main() {
    let flag = |name| std::env::args().any(|argument| argument == name);
    let size = if flag("--bench") && !flag("--test") { Size::Full } else { Size::Smoke };
    start_global_pool();

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for workload in workloads(size) {
        let mut group = criterion.benchmark_group(workload.name);
        group.sampling_mode(SamplingMode::Flat);
        for entrant in entrants(&workload, SIDES) {
            // A form keeps its world on its own stack, so it runs on a thread and takes orders. It
            // sets up at the first, so that a benchmark which is filtered out costs nothing.
            let (order, orders) = channel();
            let (answer, answers) = channel();
            let name = format!("{}/{}", entrant.side, entrant.form.name.replace('`', ""));
            let runner = thread::spawn(move || {
                let Ok(first) = orders.recv() else { return };
                entrant.form.start(move |trial| {
                    for runs in std::iter::once(first).chain(orders) {
                        answer.send(trial.time(runs)).expect("criterion waits for the time");
                    }
                });
            });
            group.bench_function(name, |bencher| {
                bencher.iter_custom(|runs| {
                    order.send(runs).expect("the form waits for orders");
                    answers.recv().expect("the form does not panic")
                });
            });
            drop(order);
            runner.join().expect("the form does not panic");
        }
    }
    criterion.final_summary();
}
