//! Ranks that share the reading of an edge list find what one process does.

use std::fmt::Write;
use std::fs;

use throng::prelude::*;
use throng_sim::{Division, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{on_ranks, parameters};

parameters! {
    struct Graph {
        /// The node to look up.
        wanted: Option<String> = None,
    }
}

#[derive(Component, Clone)]
struct Links(String, Vec<u32>);

/// Nodes, edges, and the wanted node.
#[derive(Resource, Clone)]
struct Facts(u32, usize, Option<u32>);

impl Model for Graph {
    const NAME: &str = "graph";
    const ABOUT: &str = "Only reads";
    const INPUT: Option<&str> = Some("An edge list");
    const METRICS: &[Metric] = &[];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let network = setup.read_network()?.unwrap();
        let keys = world.ranks().own_keys(network.node_count().into());
        let links = |node| Links(network.id(node).into(), network.neighbours(node).into());
        world.spawn_batch(keys.map(|key| (key, links(key.0 as u32))))?;
        let wanted = self.wanted.as_ref().map(|id| network.find(id)).transpose()?;
        world.insert_resource(Facts(network.node_count(), network.edge_count(), wanted));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key())
    }
}

/// The state hash and the notes, or the error.
fn read(bytes: &[u8], wanted: &str, count: usize) -> Result<(u64, Vec<String>), String> {
    let folder = tempfile::tempdir().unwrap();
    let (path, prefix) = (folder.path().join("e"), format!("{}/", folder.path().display()));
    fs::write(&path, bytes).unwrap();
    let outcome = on_ranks(count, |ranks| {
        let options = Options::new().input(&path).ranks(ranks);
        let simulation = Simulation::new(Graph { wanted: Some(wanted.into()) }, &options)?;
        let notes = simulation.notes.iter().map(|note| note.replace(&prefix, ""));
        Ok((simulation.world.state_hash(), notes.collect()))
    });
    outcome.map(|mut all| all.swap_remove(0)).map_err(|it| it.to_string().replace(&prefix, ""))
}

/// Enough lines that the ranks take turns.
fn edges(header: &str, line: impl Fn(usize, u64, u64) -> String) -> String {
    let (mut text, mut rng) = (header.to_owned(), Rng::new(0, 0, "edges"));
    for number in 0..35_000 {
        write!(text, "{}", line(number, rng.below(1500), rng.below(1500))).unwrap();
    }
    text
}

#[test]
fn numbers_neighbours_and_notes_are_those_of_one_process() {
    let remark = |number: usize| if number % 150 < 20 { "\"one\n7,8\nmore\"" } else { "none" };
    for (text, wanted) in [
        ("a b\n".into(), "b"),
        (edges("# from to\n", |_, a, b| format!("{a}\t{b}\n")), "777"),
        (edges("source;target\r\n", |_, a, b| format!("é {a};é {b}\r\n\r\n# c\r\n")), "é 3"),
        (edges("from,to,remark\n", |number, a, b| format!("{a},{b},{}\n", remark(number))), "9"),
        (edges("", |_, a, b| format!("{a} {b}\r")), "1499"),
        (
            edges("% bip unweighted\n% 35000 1600 1500\n", |_, a, b| {
                format!("{} {}\n", a + 1, b + 1)
            }),
            "R7",
        ),
        (edges("wer,wen\n", |_, a, b| format!("p{a},p{b}\n")), "wen"),
    ] {
        let expected = read(text.as_bytes(), wanted, 1).unwrap();
        for count in [2, 5] {
            assert_eq!(read(text.as_bytes(), wanted, count).unwrap(), expected, "{:.30}", text);
        }
    }
}

#[test]
fn faults_are_told_with_their_line_whichever_rank_reads_it() {
    let text = edges(
        "",
        |at, a, b| if at % 14_321 == 14_320 { "7\n".into() } else { format!("n{a} n{b}\n") },
    );
    let fault = read(text.as_bytes(), "n1", 1).unwrap_err();
    assert!(fault.starts_with("e:14321: expected two node ids"), "{fault}");
    assert_eq!(read(text.as_bytes(), "n1", 3).unwrap_err(), fault);

    let text = edges("", |at, a, b| format!("t{at} {a} {b}\n"));
    let fault = read(text.as_bytes(), "1", 1).unwrap_err();
    assert!(fault.contains("--columns 2,3"), "{fault}");
    assert_eq!(read(text.as_bytes(), "1", 3).unwrap_err(), fault);

    let text = edges("", |_, a, b| format!("n{a} n{b}\n"));
    let fault = read(text.as_bytes(), "N12", 3).unwrap_err();
    assert_eq!(fault, r#"the network has no node "N12"; the nearest id is "n12""#);
    let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(read(&wide, "n1", 2).unwrap(), read(text.as_bytes(), "n1", 1).unwrap());
}
