//! An edge list is refused as a bad input, or gives a symmetric network whose nodes can be found.
#![no_main]

use throng_fuzz::{files_in, seed};
use throng_sim::Network;

const TESTS: &str = include_str!("../../../sim/tests/network/edge_lists.rs");

libfuzzer_sys::fuzz_target!(init: seed("edge_list", files_in(TESTS)), |input: &[u8]| {
    let network = match Network::from_reader(input, "input") {
        Ok(network) => network,
        Err(error) => return assert_eq!(error.exit_status(), 2),
    };
    for node in 0..network.node_count() {
        assert_eq!(network.find(network.id(node)).ok(), Some(node));
        let is_mutual = |&other: &u32| other != node && network.neighbours(other).contains(&node);
        assert!(network.neighbours(node).iter().all(is_mutual));
    }
});
