//! A network with weights and times is refused as a bad input, or gives a directed layer whose ends agree.
#![no_main]

use throng::prelude::*;
use throng_fuzz::{as_file, files_in, seed};
use throng_sim::{
    EdgeTime, Edges, Metric, Model, Options, Result, Setup, Simulation, layer, parameters,
};

const TESTS: &str = include_str!("../../../sim/tests/network/edge_data.rs");

layer! {
    struct Loans(Edges<(f64, EdgeTime)>), Debts;
}

parameters! {
    /// It only reads its network.
    struct Bank {}
}

impl Model for Bank {
    const NAME: &str = "bank";
    const ABOUT: &str = "";
    const METRICS: &[Metric] = &[];
    const INPUT: Option<&str> = Some("The loans");

    fn set_up(&self, _: &mut World, setup: &mut Setup) -> Result<()> {
        let network = setup.read_layer::<Loans>()?.unwrap();
        let edges = network.layer::<Loans>()?;
        // A header may declare a million nodes in a few bytes.
        for node in (0..network.node_count()).take(10_000) {
            for (to, data) in edges(node).0.iter() {
                assert!(edges(to.0 as u32).1.iter().any(|back| back == (Key(node.into()), data)));
            }
        }
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
    }
}

libfuzzer_sys::fuzz_target!(init: seed("layer", files_in(TESTS)), |input: &[u8]| {
    let options = Options::new().input(as_file("loans", input));
    if let Err(error) = Simulation::new(Bank::default(), &options) {
        assert_eq!(error.exit_status(), 2, "{error}");
    }
});
