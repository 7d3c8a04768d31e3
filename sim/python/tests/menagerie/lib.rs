//! A model with one of each kind of data, which can be made to panic or to wait.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use throng::prelude::*;
use throng_sim::{Catalog, Edges, Error, Metric, Model, Result, Setup, layer, parameters};

parameters! {
    #[derive(Resource, Clone)]
    struct Menagerie {
        /// Where it panics: set_up, step, metric or edited
        #[changeable]
        panics_in: String = String::new(),
        /// A folder in which the third step makes the file `asked`, and waits for `answered`
        meeting: Option<String> = None,
        /// It has the name of an option
        #[range(1..=9)]
        threads: u8 = 1,
        /// Whether the gate is open
        open: bool = false,
    }
}

#[derive(Component, Clone)]
struct Position(Vec2);

#[derive(Component, Clone)]
struct Genes([f32; 3]);

#[derive(Component, Clone)]
#[component(states)]
enum Mood {
    Calm,
    Wild,
}

#[derive(Component, Clone)]
struct Body {
    #[field(range = 0.0..=100.0)]
    health: f32,
    legs: u8,
    #[field(runtime = self.health)]
    best_health: f32,
    tag: u64,
}

#[derive(Component, Clone)]
struct Card {
    text: String,
    #[field(range = 1..=5)]
    stars: Option<u32>,
    friend: Option<Entity>,
    meals: Vec<u8>,
}

#[derive(Component, Clone)]
#[component(immutable)]
struct Cage(u32);

#[derive(Component, Clone)]
struct Tame;

layer! {
    struct Hunts(Edges<f32>), HuntedBy;
}

/// How many positions a step has found changed.
#[derive(Resource, Clone)]
#[resource(tally)]
struct Moved(Bins);

#[derive(Resource, Clone)]
struct Keeper {
    name: String,
    #[field(range = 0.0..)]
    wage: f64,
    rounds: Vec<u64>,
}

#[derive(Fields)]
struct Roar {
    step_of_wildness: u64,
}

fn watch(_: Changed<Position>, mut moved: Tally<Moved>) {
    moved.increment(0);
}

fn roar(_: With<mood::Wild>, Step(step): Step, mut log: Log<Roar>) {
    log.write(Roar { step_of_wildness: step });
}

fn misbehave(model: Res<Menagerie>, Step(step): Step) -> Result<()> {
    assert!(model.panics_in != "step" || step < 3, "the lion is loose");
    let Some(folder) = model.meeting.as_deref().map(Path::new).filter(|_| step == 3) else {
        return Ok(());
    };
    fs::write(folder.join("asked"), "").map_err(throng::Error::Io)?;
    let is_answered = |_| {
        thread::sleep(Duration::from_millis(60));
        folder.join("answered").exists()
    };
    (0..500).any(is_answered).then_some(()).ok_or(Error::Failure("nobody answered".into()))
}

impl Menagerie {
    fn pass(&self, place: &str) {
        assert!(self.panics_in != place, "the lion is loose");
    }
}

impl Model for Menagerie {
    const NAME: &str = "menagerie";
    const ABOUT: &str = "Animals of all kinds";
    const ENTITIES: u64 = 6;
    const INPUT: Option<&str> = Some("Who hunts whom, and how keenly");
    const METRICS: &[Metric] = &[
        Metric::by_state::<Mood>(""),
        Metric::count("moved", |world| {
            world.resource::<Menagerie>()?.pass("metric");
            Ok(world.resource::<Moved>()?.0.count(0))
        }),
    ];

    /// The rows lie in two tables, against the order of their keys, which are 0, 10, 20 and so on.
    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        self.pass("set_up");
        world.insert_resource(self.clone());
        world.insert_resource(Moved(Bins::default()));
        world.insert_resource(Keeper { name: "Zoë".into(), wage: 2.0, rounds: vec![1, u64::MAX] });
        if let Some(network) = setup.read_layer::<Hunts>()? {
            let (hunts, nodes) = (network.layer::<Hunts>()?, 0..network.node_count());
            world.spawn_batch(nodes.map(|it| (Key(it.into()), network.name(it), hunts(it))))?;
            return Ok(());
        }
        for nth in (0..setup.entities()).rev() {
            let x = nth as f32;
            let body = Body { health: 50.0, legs: 4, best_health: 50.0, tag: u64::MAX - nth };
            let parts = (Position(Vec2::new(x, -x)), Genes([x, 1.0, 2.0]), Mood::Calm, Cage(1));
            let animal = world.spawn((Key(10 * nth), parts))?;
            if nth % 2 == 1 {
                let card =
                    Card { text: format!("no. {nth}"), stars: None, friend: None, meals: vec![1] };
                world.insert(animal, (body, card, Tame))?;
            }
        }
        Ok(())
    }

    fn edited(&self, world: &mut World, _: Option<Entity>) -> Result<()> {
        self.pass("edited");
        let is_shut_out =
            world.query::<(&Cage, &Position)>()?.iter().any(|it| it.0.0 == 13 || it.1.0.x > 1e9);
        match is_shut_out || world.resource::<Keeper>()?.name.is_empty() {
            true => Err(Error::Usage("the keeper objects".into())),
            false => Ok(()),
        }
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().system(misbehave).each(watch).each(roar)
    }
}

throng_sim::python_module!("menagerie", Catalog::new().with::<Menagerie>());
