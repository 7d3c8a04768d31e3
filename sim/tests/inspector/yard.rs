//! A model with one of everything that the inspector shows: a cart with a lamp, a post, and pebbles.

use std::collections::BTreeMap;

use throng::Scene;
use throng::prelude::*;
use throng_sim::{Metric, Model, Result, Setup, parameters};

pub(crate) const MARKUP: &str = "<img src=x onerror=alert(1)>";

const SCENE: &str = r#"
Scene: Yard
Templates:
  - {Entity: 10, Name: Barrel, Spot: [7, 7]}
Entities:
  - {Entity: 1, Name: Cart, Spot: [0, 0], Drift: [1, 0], Tags: [wheeled], Secret: {}}
  - {Entity: 2, Name: Lantern, Parent: 1, Spot: [0, 3], Lamp: {aim: 1}, Battery: {}}
  - Entity: 3
    Name: "<img src=x onerror=alert(1)>"
    Tags: ["<b>bold</b>"]
    Spot: [-8, -6]
    Trailer: {}
    Rust: {depth: 0.25, note: "<script>alert(2)</script>"}
"#;

parameters! {
    #[derive(Resource, Clone)]
    pub(crate) struct Yard {
        /// How fast things drift
        #[range(0.0..=4.0)]
        #[changeable]
        pub(crate) pace: f32 = 1.0,
        /// The step in which a system panics
        #[range(1..)]
        pub(crate) accident: Option<u64> = None,
    }
}

/// Where it stands.
#[derive(Component, Clone, Default)]
pub(crate) struct Spot(pub(crate) Vec2);

/// How far it moves in a step.
#[derive(Component, Clone)]
#[component(requires(Spot))]
struct Drift(Vec2);

/// Lights what is <near>.
#[derive(Component, Clone)]
#[component(requires(Battery), listens(Dusk))]
pub(crate) struct Lamp {
    /// How bright it is.
    #[field(default = 0.5, range = 0.0..=1.0)]
    pub(crate) power: f32,
    #[field(default = Beam::Steady)]
    pub(crate) beam: Beam,
    /// What it shines on.
    pub(crate) aim: Option<Entity>,
    pub(crate) filters: Vec<Filter>,
    pub(crate) notes: BTreeMap<String, u8>,
    pub(crate) serial: u64,
    #[field(runtime)]
    hours: u32,
}

#[derive(Fields, Clone, Debug, PartialEq)]
pub(crate) enum Beam {
    Steady,
    Blinking { period: u8 },
}

#[derive(Fields, Clone, Debug, PartialEq)]
pub(crate) enum Filter {
    Red,
    Green,
}

#[derive(Component, Clone, Default)]
pub(crate) struct Battery {
    /// Whether it is new.
    fresh: bool,
    /// How often its hook has fired.
    added: u8,
}

impl Hooks for Battery {
    fn added(&mut self, _: Hook) {
        self.added += 1;
    }
}

#[derive(Component, Clone, Default)]
struct Trailer {
    #[bind(source = Parents)]
    puller: Binding<Drift>,
}

#[derive(Component, Clone, Default)]
#[component(hidden)]
struct Secret;

/// Its hook panics, by which time the entity has it.
#[derive(Component, Clone, Default)]
struct Trap;

impl Hooks for Trap {
    fn added(&mut self, _: Hook) {
        panic!("sprung");
    }
}

#[derive(Event)]
struct Dusk;

/// How many changes of lamps a system has seen.
#[derive(Resource, Clone)]
struct Noticed(u64);

fn drift(spot: &mut Spot, drift: &Drift, yard: Res<Yard>, mut rng: Rng) {
    spot.0 += yard.pace * drift.0 * rng.between(0.5, 1.5);
}

fn notice(lamps: Query<&Lamp, Changed<Lamp>>, mut noticed: ResMut<Noticed>) {
    noticed.0 += lamps.into_iter().count() as u64;
}

impl Model for Yard {
    const NAME: &str = "yard";
    const ABOUT: &str = "One of everything";
    const ENTITIES: u64 = 3;
    const METRICS: &[Metric] = &[
        Metric::count("noticed", |world| Ok(world.resource::<Noticed>()?.0)),
        Metric::real("reach", |world| Ok(world.query::<&Spot>()?.sum(|it| it.0.x.into()))).costly(),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        world.insert_resource(Noticed(0));
        world.insert_resource(self.clone());
        world.load_scene(&SCENE.parse::<Scene>()?)?;
        let spot = |pebble| Spot(Vec2::new((pebble % 1000) as f32, (pebble / 1000) as f32));
        world.spawn_batch((3..setup.entities()).map(|it| (spot(it), Drift(Vec2::Y))))?;
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let accident = self.accident;
        let risk =
            move |world: &mut World| assert!(Some(world.steps()) != accident, "a wheel broke");
        Schedule::new().each(drift).system(notice).stage("late").exclusive(risk).named("risk")
    }
}
