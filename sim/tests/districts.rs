//! Metrics by group, notes, panics and the order of events, as the command line shows them.
//!
//! This program is both the test and, when the test calls it again, the model's binary.

use std::env;
use std::process::{Command, ExitCode, Output};

use serde_json::{Value, json};
use throng::prelude::*;
use throng_sim::space::Claims;
use throng_sim::{Bounds, Metric, Model, Result, Setup, parameters};
use throng_testing::{Folder, messages};

const AS_MODEL: &str = "THRONG_TEST_AS_MODEL";

parameters! {
    #[derive(Resource, Clone)]
    struct Town {
        /// How many districts there are
        #[range(1..)]
        districts: u64 = 2,
        /// A mistake to make: panic, stray, unbuilt or newcomer
        mistake: Option<String> = None,
    }
}

#[derive(Event)]
struct Offer(Key);

#[derive(Component, Clone)]
enum Job {
    #[listens(Offer)]
    OutOfWork,
    Hired(Key),
}

#[derive(Resource, Clone)]
#[resource(tally)]
struct Hires(Bins);

#[derive(Resource, Clone, Default)]
struct Seats(Claims);

/// Everybody with an even key makes an offer to 1.
fn advertise(me: Key, _: &Job, town: Res<Town>, step: Step, mut offers: Sender<Offer>) {
    let mistake = town.mistake.as_deref();
    assert!(mistake != Some("panic") || (step.0, me) != (2, Key(3)), "no such job");
    if me.0.is_multiple_of(2) {
        offers.send(Key(if mistake == Some("stray") { 99 } else { 1 }), Offer(me));
    }
}

fn accept(offer: On<Offer>, Key(me): Key, job: &mut Job, town: Res<Town>, mut hires: Tally<Hires>) {
    *job = Job::Hired(offer.0);
    hires.add((me % town.districts) as usize, offer.0.0 as f64);
}

fn keys(world: &mut World) -> Result<Vec<f64>> {
    Ok(world.query::<Key>()?.iter().map(|key| key.0 as f64).collect())
}

impl Model for Town {
    const NAME: &str = "town";
    const ABOUT: &str = "People who get jobs";
    const ENTITIES: u64 = 10;
    const STEPS: Option<u64> = Some(2);
    const METRICS: &[Metric] = &[
        Metric::by_state::<Job>(""),
        Metric::tally::<Hires>("hires"),
        Metric::tally_sums::<Hires>("employer"),
        Metric::histogram("key", &[2.5], keys),
        Metric::quantiles("key", &[0.07, 0.5, 1.0], keys),
        Metric::counts("", |world| {
            let late = world.resource::<Town>()?.mistake.as_deref() == Some("newcomer");
            let is_there = if late { world.steps() > 0 } else { world.steps() != 1 };
            Ok(Vec::from_iter(is_there.then(|| ("=early, \"x\"".into(), 7))))
        }),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        world.spawn_batch((0..setup.entities()).map(|key| (Key(key), Job::OutOfWork)))?;
        world.send_after(2, Key(4), Offer(Key(50)));
        world.insert_resource(Hires(Bins::labelled(0..self.districts)));
        world.insert_resource(Seats::default());
        world.insert_resource(self.clone());
        Ok(())
    }

    fn adopt(&self, world: &mut World, _: Option<Bounds>) -> Result<()> {
        world.send_after(2, Key(6), Offer(Key(60)));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let schedule = Schedule::new().each(advertise).on(accept);
        match self.mistake.as_deref() {
            Some("unbuilt") => {
                schedule.each(|seats: Res<Seats>| _ = seats.0.winner(0)).named("sit")
            }
            _ => schedule,
        }
    }
}

fn call(folder: &Folder, arguments: &str) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .env(AS_MODEL, "1")
        .current_dir(folder.path(""))
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

fn metrics(folder: &Folder, arguments: &str) -> Value {
    let output = call(folder, &format!("run --json {arguments}"));
    assert!(output.status.success(), "{}", messages(&output));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["metrics"].take()
}

const HEADER: &str = "out_of_work,hired,hires.0,hires.1,employer.0,employer.1,key.below_2.5,key.from_2.5,\
    key.p7,key.p50,key.p100,\"'=early, \"\"x\"\"\"";

fn groups_reach_the_file_the_report_and_the_plot_also_across_a_checkpoint() {
    let folder = Folder::new();
    let last = metrics(&folder, "--metrics whole.csv --plot p.svg");
    let rows = "0,10,0,0,0,0.0,0.0,3,7,0.6300000000000001,4.5,9.0,7\n\
        1,9,1,0,1,0.0,0.0,3,7,0.6300000000000001,4.5,9.0,0\n\
        2,8,2,1,0,50.0,0.0,3,7,0.6300000000000001,4.5,9.0,7\n";
    assert_eq!(folder.read("whole.csv"), format!("step,{HEADER}\n{rows}"));
    assert_eq!((&last["hires.0"], &last["employer.0"]), (&json!(1), &json!(50.0)));
    assert!(folder.read("p.svg").contains("employer.1"));

    metrics(&folder, "--steps 1 --metrics parts.csv --checkpoint c");
    assert_eq!(metrics(&folder, "--resume c --steps 2 --metrics parts.csv"), last);
    assert_eq!(folder.read("parts.csv"), folder.read("whole.csv"));
    let listing = String::from_utf8(call(&folder, "models").stdout).unwrap();
    assert!(
        listing.contains("out_of_work, hired, hires.*, employer.*, key.below_2.5"),
        "{listing}"
    );
}

fn a_sweep_has_the_groups_of_all_its_combinations() {
    let folder = Folder::new();
    for done in ["0 done before", "4 done before"] {
        let output = call(&folder, "sweep --vary districts=2,3 --replicates 2 --out s.csv");
        assert!(String::from_utf8_lossy(&output.stdout).contains(done), "{}", messages(&output));
    }
    let table = folder.read("s.csv");
    let lines = Vec::from_iter(table.lines());
    assert_eq!(
        lines[0],
        format!("districts,replicate,seed,step,{HEADER},hires.2,employer.2,sweep")
    );
    assert!(lines[1].contains(",7,,,town-") && lines[3].contains(",7,0,0.0,town-"), "{table}");
    let output = call(&folder, "sweep --vary districts=2,3 --event-order random --out s.csv");
    assert_eq!(output.status.code(), Some(2), "another order is another sweep");
}

fn the_order_of_events_is_an_option_that_a_checkpoint_keeps() {
    let folder = Folder::new();
    let employer =
        |options: &str| metrics(&folder, &format!("--steps 1 {options}"))["employer.1"].take();
    assert_eq!(employer("--entities 1000"), 0.0);
    let random = employer("--entities 1000 --event-order random");
    assert_ne!(random, 0.0);
    metrics(&folder, "--entities 1000 --event-order random --steps 0 --checkpoint c");
    assert_eq!(
        [employer("--resume c"), employer("--resume c --event-order keys")],
        [random, json!(0.0)]
    );
}

fn a_scene_has_only_the_timers_that_the_model_sets_for_it() {
    let folder = Folder::new();
    metrics(&folder, "--steps 0 --save-scene s.yaml");
    assert_eq!(metrics(&folder, "--scene s.yaml")["employer.0"], 60.0);
}

fn mistakes_are_named() {
    let folder = Folder::new();
    assert_eq!(messages(&call(&folder, "run")), "");
    for (mistake, status, words) in [
        (
            "panic",
            1,
            "error: step 2: system `advertise` panicked for the entity with key 3: no such job\n",
        ),
        ("stray", 0, "note: 10 of the `Offer` events went to a key that no entity had\n"),
        (
            "unbuilt",
            0,
            "system `sit` reads `Seats`, whose `Claims` is empty because nothing has built it",
        ),
        ("newcomer", 1, "is new, or comes twice; name each group once, from the first step on\n"),
    ] {
        let output = call(&folder, &format!("run --set mistake={mistake}"));
        let text = messages(&output);
        assert!(output.status.code() == Some(status) && text.contains(words), "{text}");
    }
    let output = call(&folder, "sweep --vary entities=10,20 --set mistake=stray --out s.csv");
    assert_eq!(messages(&output).matches("a key that no entity had").count(), 1);
}

fn main() -> ExitCode {
    if env::var_os(AS_MODEL).is_some() {
        return throng_sim::main::<Town>();
    }
    groups_reach_the_file_the_report_and_the_plot_also_across_a_checkpoint();
    a_sweep_has_the_groups_of_all_its_combinations();
    the_order_of_events_is_an_option_that_a_checkpoint_keeps();
    a_scene_has_only_the_timers_that_the_model_sets_for_it();
    mistakes_are_named();
    ExitCode::SUCCESS
}
