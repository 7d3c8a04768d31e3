//! An error or a panic on one rank ends all of them, with one message.
//!
//! This program is both the test and, when the test has `mpirun` call it again, the model's binary.

use std::process::ExitCode;
use std::{env, fs, thread};

use throng::prelude::*;
use throng_sim::{Division, Error, Metric, Model, Result, Setup, parameters};
use throng_testing::{assert_one_error, mpirun};

const AS_MODEL: &str = "THRONG_TEST_AS_MODEL";

parameters! {
    #[derive(Resource, Clone)]
    struct Faulty {
        /// What happens in step 3 on the last rank: error, panic, or stall for an error while the others hang
        fault: String = String::new(),
    }
}

fn strike(world: &mut World) -> Result<()> {
    let is_last = world.ranks().number() + 1 == world.ranks().count();
    match (&*world.resource::<Faulty>()?.fault, is_last) {
        _ if world.steps() != 3 => Ok(()),
        ("error" | "stall", true) => Err(Error::Failure("it broke".into())),
        ("panic", true) => panic!("it blew up"),
        ("stall", false) => loop {
            thread::park();
        },
        _ => Ok(()),
    }
}

impl Model for Faulty {
    const NAME: &str = "faulty";
    const ABOUT: &str = "Runs for ever, unless it fails";
    const STEPS: Option<u64> = None;
    const METRICS: &[Metric] = &[Metric::count("all", |it| Ok(it.query::<Key>()?.total_count()))];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        assert!(self.fault != "early", "too soon");
        world.spawn_batch(world.ranks().own_keys(7))?;
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().exclusive(strike)
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key())
    }
}

fn main() -> ExitCode {
    if env::var_os(AS_MODEL).is_some() {
        return throng_sim::main::<Faulty>();
    }
    let folder = tempfile::tempdir().unwrap();
    let assert_fails = |call: &str, words: &str| {
        let mut command = mpirun(3, env::current_exe().unwrap(), call);
        assert_one_error(
            &command.env(AS_MODEL, "").current_dir(&folder).output().unwrap(),
            1,
            words,
        );
    };
    assert_fails(
        "run --set fault=error --metrics m",
        "rank 2: step 3: system `strike` failed: it broke",
    );
    assert_eq!(fs::read_to_string(folder.path().join("m")).unwrap(), "step,all\n0,7\n1,7\n2,7\n");
    assert_fails(
        "run --set fault=panic",
        "rank 2: step 3: system `strike` panicked: it blew up (at sim/models/tests/",
    );
    // Like Slurm, this launcher would let the others wait for a rank that only exits.
    let mut stalled = mpirun(3, env::current_exe().unwrap(), "run --set fault=stall");
    stalled.env(AS_MODEL, "").env("OMPI_MCA_orte_abort_on_non_zero_status", "0");
    // Only an abort gives this status, and not the time limit's. Open MPI may lose its own notice of one.
    assert_one_error(
        &stalled.output().unwrap(),
        1,
        "rank 2: step 3: system `strike` failed: it broke",
    );
    for fault in ["error", "panic"] {
        let sweep = format!("sweep --steps 5 --vary fault=a,{fault},b --out {fault}");
        assert_fails(&sweep, "1 of 3 runs failed");
        assert_eq!(fs::read_to_string(folder.path().join(fault)).unwrap().lines().count(), 3);
    }
    // A panic outside a step ends all ranks, though the runs of the others have no end.
    assert_fails("sweep --vary fault=a,early,b --out s", "rank 1: panicked: too soon (at sim/");
    ExitCode::SUCCESS
}
