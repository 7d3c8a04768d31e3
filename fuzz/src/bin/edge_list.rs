//! A network's file is refused as a bad input, or gives a symmetric network whose nodes can be found.
//! That holds in each layout and with chosen columns, and two ranks find what one does.
#![no_main]

use throng_fuzz::{as_file, files_in, seed};
use throng_sim::{InputFormat, Network, Options, on_ranks};

const TESTS: [&str; 4] = [
    include_str!("../../../sim/tests/network/columns.rs"),
    include_str!("../../../sim/tests/network/declarations.rs"),
    include_str!("../../../sim/tests/network/edge_lists.rs"),
    include_str!("../../../sim/tests/network/layouts.rs"),
];

/// They are not text, so no test has them as a literal.
const BINARY: [&[u8]; 3] = [
    include_bytes!("../../seeds/edges.parquet"),
    include_bytes!("../../seeds/edges.txt.gz"),
    include_bytes!("../../seeds/edges.txt.zst"),
];

fn start() {
    let texts = TESTS.into_iter().flat_map(files_in).map(String::into_bytes);
    seed("edge_list", texts.chain(BINARY.map(Vec::from)));
    // The reader catches the Parquet crate's panics, at which libFuzzer's hook would abort. Others still do.
    drop(std::panic::take_hook());
}

fn check(network: &Network) {
    // A header may declare a million nodes in a few bytes.
    for node in (0..network.node_count()).take(10_000) {
        assert_eq!(network.find(network.id(node)).ok(), Some(node));
        let is_mutual = |&other: &u32| other != node && network.neighbours(other).contains(&node);
        assert!(network.neighbours(node).iter().all(is_mutual));
    }
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let file = Options::new().input(as_file("edges", input));
    let counts = |network: Network| (network.node_count(), network.edge_count());
    let told = match input.len() % 5 {
        0 => file.clone().columns(3, 2),
        1 => file.clone().columns("from", "to"),
        2 => file.clone().input_format(InputFormat::Edges),
        3 => file.clone().input_format(InputFormat::Adjacency),
        _ => file.clone().input_format(InputFormat::Matrix),
    };
    for options in [file, told] {
        let network = match options.read_network() {
            Ok(network) => network.unwrap(),
            Err(error) => {
                assert_eq!(error.exit_status(), 2, "{error}");
                continue;
            }
        };
        check(&network);
        if input.len().is_multiple_of(8) {
            let read = |ranks| Ok(options.clone().ranks(ranks).read_network()?.map(counts));
            match on_ranks(2, read) {
                Ok(shares) => assert_eq!(shares, [Some(counts(network)); 2]),
                // Each rank has half the memory, and judges a missing value by its own ids.
                Err(error) => assert_eq!(error.exit_status(), 2, "{error}"),
            }
        }
    }
});
