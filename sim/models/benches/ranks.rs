//! What the ranks of the built-in models send: `cargo bench -p throng-models --bench ranks`.
//!
//! The ranks are threads, so it counts and times nothing. Each rank has the same number of entities however many
//! they are, as on a cluster that grows with its model. Every run must end in the state of one process.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use throng::__private::Traffic;
use throng::Rng;
use throng_models::{Ants, Epidemic, Flock, Lj, Town, WolfSheep};
use throng_sim::{Model, Network, Options, Simulation, on_ranks};

const STEPS: u64 = 40;

/// Prints what the average rank and the busiest send in the average step.
fn count<M: Model + Clone + Sync>(name: &str, model: M, ranks: usize, options: Options) {
    let run = |ranks| {
        let mut simulation =
            Simulation::new(model.clone(), &options.clone().steps(STEPS).ranks(ranks))?;
        let before = simulation.world.ranks().traffic();
        simulation.run()?;
        let sent = simulation.world.ranks().traffic() - before;
        Ok((sent, simulation.world.steps(), simulation.world.state_hash()))
    };
    let all = on_ranks(ranks, run).unwrap();
    let (first, steps, hash) = all[0];
    assert_eq!(hash, on_ranks(1, run).unwrap()[0].2, "{name} on {ranks} ranks");
    let each = |count: fn(&Traffic) -> u64| {
        let counts = || all.iter().map(|(sent, ..)| count(sent) as f64 / steps as f64);
        [counts().sum::<f64>() / ranks as f64, counts().fold(0.0, f64::max)]
    };
    let ([messages, most_messages], [bytes, most_bytes]) =
        (each(|it| it.messages), each(|it| it.bytes));
    let rounds = first.rounds as f64 / steps as f64;
    println!(
        "{name:24} {ranks:5} {rounds:6.1} {messages:8.1} {most_messages:7.1} {bytes:9.0} {most_bytes:9.0}"
    );
}

/// A small world in which a hundredth of the edges lead far, with its ring cut into equal parts.
fn write_network(folder: &Path, nodes: u32, parts: u32) {
    let network = Network::watts_strogatz(
        &throng::Ranks::default(),
        nodes,
        10,
        0.01,
        Rng::new(0, 0, "contacts"),
    )
    .unwrap();
    let (mut edges, mut table) = (String::new(), String::from("node,part\n"));
    for node in 0..nodes {
        let later = network.neighbours(node).iter().filter(|&&other| other > node);
        later.for_each(|other| writeln!(edges, "{node} {other}").unwrap());
        writeln!(table, "{node},{}", node / (nodes / parts)).unwrap();
    }
    fs::write(folder.join("edges.txt"), edges).unwrap();
    fs::write(folder.join("parts.csv"), table).unwrap();
}

fn main() {
    let is_measuring = env::args().any(|argument| argument == "--bench");
    let (counts, of_rank) =
        if is_measuring { (&[4, 16, 64][..], 32_000) } else { (&[2][..], 2000) };
    let folder = tempfile::tempdir().unwrap();
    println!("model                    ranks rounds messages    most     bytes      most");
    for &ranks in counts {
        let entities = of_rank * ranks as u64;
        let made = || Options::new().entities(entities);
        count("lj", Lj::default(), ranks, made());
        count("flock", Flock::default(), ranks, made());
        count("wolf-sheep", WolfSheep::default(), ranks, made());
        count("ants", Ants::default(), ranks, made());

        let (mut town, mut epidemic) = (Town::default(), Epidemic::default());
        (town.initial, epidemic.initial) = (entities as usize / 100, entities / 100);
        count("town", town, ranks, made());
        count("epidemic", epidemic.clone(), ranks, made());
        write_network(folder.path(), entities as u32, ranks as u32);
        let read = Options::new().input(folder.path().join("edges.txt"));
        count("epidemic on a network", epidemic.clone(), ranks, read.clone());
        count(
            "the same with --parts",
            epidemic,
            ranks,
            read.parts(folder.path().join("parts.csv")),
        );
    }
}
