//! A parameter that is marked can change at a checkpoint, and no other.

use serde_json::json;
use throng::prelude::*;
use throng_sim::{Metric, Model, Options, Result, Setup, Simulation, parameters};
use throng_testing::Folder;

use crate::rumour::Rumour;
use crate::{assert_refused, call, report};

pub(crate) const TESTS: &[fn()] = &[
    branch_gives_the_run_that_had_its_setting_from_the_start,
    other_parameters_are_refused_by_name,
    each_row_of_a_sweep_from_a_checkpoint_is_a_branch,
    change_from_code_reaches_the_schedule_and_a_refusal_changes_nothing,
    model_whose_parameters_are_no_resource_must_say_how_they_change,
];

fn at_step_9() -> Folder {
    let folder = Folder::new();
    report(&folder, "--seed 5 --steps 9 --checkpoint c --metrics m.csv");
    folder
}

fn branch_gives_the_run_that_had_its_setting_from_the_start() {
    let folder = at_step_9();
    let whole = report(&folder, "--seed 5 --set ban=10 --metrics whole.csv");
    let branch =
        report(&folder, "--resume c --steps 20 --set ban=10 --metrics m.csv --checkpoint d");
    assert_eq!(folder.read("m.csv"), folder.read("whole.csv"));
    assert_eq!(branch["state_hash"], whole["state_hash"]);
    assert_ne!(report(&folder, "--resume c --steps 20")["metrics"], whole["metrics"]);

    let change = json!([{"after_step": 9, "parameter": "ban", "from": "", "to": "10"}]);
    for later in
        [branch, report(&folder, "--resume d"), report(&folder, "--resume d --set ban=1e1")]
    {
        assert_eq!(later["provenance"]["changes"], change);
        assert_eq!(later["provenance"]["parameters"]["ban"], "10");
    }
}

fn other_parameters_are_refused_by_name() {
    let folder = at_step_9();
    let cause =
        "the run began with chatter=0.6, and only these can change during a run: ban, memory";
    assert_refused(&folder, "run --resume c --set ban=12 --set chatter=0.5", cause);
    assert_refused(&folder, "run --resume c --set ban=0", "at least 1");
    for (options, cause) in [
        ("--steps 20 --vary chatter=0.6,0.5", cause),
        ("--steps 20 --set chatter=0.5", cause),
        ("--steps 20 --vary entities=5,6", "`entities` cannot vary"),
        ("--steps 20 --entities 5", "leave out --entities"),
        ("--vary ban=11,12", "c is at step 9, so give a later step"),
    ] {
        assert_refused(&folder, &format!("sweep --resume c {options} --out s.csv"), cause);
    }
    assert!(!folder.path("s.csv").exists());
}

fn each_row_of_a_sweep_from_a_checkpoint_is_a_branch() {
    let folder = at_step_9();
    let sweep =
        "sweep --resume c --steps 14 --vary ban=,12 --set memory=6 --replicates 2 --paired-seeds";
    call(&folder, &format!("{sweep} --out s.csv --series t.csv --summary u.csv"));
    let [bans, seeds, aware] = ["ban", "seed", "aware"].map(|it| folder.column("s.csv", it));
    assert!(seeds[0] == "5" && seeds[1] != "5" && seeds[..2] == seeds[2..] && aware[0] != aware[1]);
    for ((ban, seed), aware) in bans.iter().zip(&seeds).zip(&aware) {
        let options = format!("--resume c --steps 14 --set memory=6 --set ban={ban} --seed {seed}");
        assert_eq!(report(&folder, &options)["metrics"]["aware"].to_string(), *aware);
    }
    assert_eq!(folder.column("t.csv", "step")[..7], ["9", "10", "11", "12", "13", "14", "9"]);
    // The second combination's rows: both metrics agree until the ban, and then fewer know of it.
    let differences = &folder.numbers("u.csv", "difference")[12..];
    assert!(differences[..6] == [0.0; 6] && differences[7] < 0.0, "{differences:?}");

    report(&folder, "--seed 5 --steps 8 --checkpoint c");
    assert_refused(&folder, &format!("{sweep} --out s.csv"), "this row is not from a sweep with");
}

fn change_from_code_reaches_the_schedule_and_a_refusal_changes_nothing() {
    let finish = |mut simulation: Simulation<Rumour>| {
        simulation.run().unwrap();
        simulation.world.state_hash()
    };
    let start =
        |memory| Simulation::new(Rumour { memory, ..Rumour::default() }, &Options::new()).unwrap();
    let mut changed = start(4);
    changed.set("memory", "7").unwrap();
    assert_eq!(
        changed.set("memory", "2000").unwrap_err().to_string(),
        "nobody remembers that long"
    );
    assert!(changed.set("chatter", "1").is_err());
    assert_eq!((changed.model.memory, changed.model.chatter), (7, 0.6));
    assert_eq!(finish(changed), finish(start(7)));
}

fn model_whose_parameters_are_no_resource_must_say_how_they_change() {
    parameters! {
        struct Forgetful {
            /// Nothing reads it
            #[changeable]
            rate: f64 = 1.0,
        }
    }

    impl Model for Forgetful {
        const NAME: &str = "forgetful";
        const ABOUT: &str = "Has no `branch`";
        const METRICS: &[Metric] = &[];

        fn set_up(&self, _: &mut World, _: &mut Setup) -> Result<()> {
            Ok(())
        }

        fn schedule(&self) -> Schedule {
            Schedule::new()
        }
    }

    let mut simulation = Simulation::new(Forgetful::default(), &Options::new()).unwrap();
    assert!(
        simulation.set("rate", "2").unwrap_err().to_string().contains("implement `Model::branch`")
    );
}
