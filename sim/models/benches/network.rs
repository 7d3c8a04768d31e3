//! What an epidemic on 10⁶ nodes and 10⁷ edges costs: `cargo bench -p throng-models --bench network`.
//!
//! Memory is what the allocator has handed out after the first step. A time is the median of five processes.
//! With `THRONG_OTHER=PATH`, another `throng` takes turns with this one, and must give the same metrics.

use std::fmt::Write;
use std::process::Command;
use std::{alloc, env};

use cap::Cap;
use serde_json::Value;
use throng::{Name, Rng};
use throng_models::Epidemic;
use throng_sim::{Network, Options, Simulation};
use throng_testing::{Folder, succeed};

#[global_allocator]
static ALLOCATOR: Cap<alloc::System> = Cap::new(alloc::System, usize::MAX);

fn bytes_of<T>(make: impl FnOnce() -> T) -> f64 {
    let (before, _made) = (ALLOCATOR.allocated(), make());
    (ALLOCATOR.allocated() - before) as f64
}

fn main() {
    let is_full = env::args().any(|it| it == "--bench") && !env::args().any(|it| it == "--test");
    let (nodes, rounds) = if is_full { (1_000_000, 5) } else { (5000, 1) };
    let network =
        Network::erdos_renyi(&throng::Ranks::default(), nodes, 20.0, Rng::new(0, 0, "network"))
            .unwrap();
    let (folder, edges, mut text) = (Folder::new(), network.edge_count() as f64, String::new());
    for node in 0..nodes {
        let later = network.neighbours(node).iter().filter(|&&other| other > node);
        later.for_each(|other| writeln!(text, "{node} {other}").unwrap());
    }
    let file = folder.write("edges.txt", text).path("edges.txt");

    let epidemic = |options: Options| {
        let mut simulation = Simulation::new(Epidemic::default(), &options).unwrap();
        simulation.step().unwrap();
        simulation
    };
    let mixing = bytes_of(|| epidemic(Options::new().entities(nodes.into())));
    let ids = bytes_of(|| Vec::<Name>::from_iter((0..nodes).map(|node| network.name(node))));
    let joined = bytes_of(|| epidemic(Options::new().input(&file)));
    let [for_edges, for_ids] = [joined - mixing - ids, ids].map(|bytes| bytes / edges);
    println!(
        "{edges} edges: {for_edges:.2} bytes each beyond the agents, whose ids add {for_ids:.2}"
    );

    let programs =
        [env!("CARGO_BIN_EXE_throng").into()].into_iter().chain(env::var("THRONG_OTHER"));
    let mut reports =
        Vec::from_iter(programs.map(|program: String| (program, Vec::<Value>::new())));
    for _ in 0..rounds {
        for (program, reports) in &mut reports {
            let mut command = Command::new(program);
            let output = succeed(command.args(["run", "epidemic", "--json", "--input"]).arg(&file));
            reports.push(serde_json::from_slice(&output.stdout).unwrap());
        }
    }
    for (program, own) in &reports {
        assert_eq!(own[0]["metrics"], reports[0].1[0]["metrics"]);
        let [set_up, steps] = ["setup_seconds", "run_seconds"].map(|field| {
            let mut seconds = Vec::from_iter(own.iter().map(|it| it[field].as_f64().unwrap()));
            *seconds.select_nth_unstable_by(rounds / 2, f64::total_cmp).1
        });
        println!("{program}: {set_up:.2} s to read and set up, {steps:.3} s for the steps");
    }
}
