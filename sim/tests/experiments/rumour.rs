//! A rumour that spreads, is forgotten, and can be banned from some day on.

use throng::prelude::*;
use throng_sim::{Error, Metric, Model, Result, Setup, parameters};

parameters! {
    #[derive(Resource, Clone)]
    pub(crate) struct Rumour {
        /// The chance that somebody who knows it tells it in a step
        #[range(0.0..=1.0)]
        pub(crate) chatter: f64 = 0.6,
        /// The step from which nobody may tell it
        #[range(1..)]
        #[changeable]
        pub(crate) ban: Option<u64> = None,
        /// How many steps it is remembered for
        #[range(1..)]
        #[changeable]
        pub(crate) memory: u64 = 4,
    }
}

#[derive(Resource, Clone)]
struct Crowd {
    size: u64,
    tellings: u64,
}

#[derive(Resource, Clone)]
struct Origins(Vec<u64>);

#[derive(Component, Clone)]
enum Mind {
    #[listens(Whisper)]
    Unaware,
    #[listens(Forget)]
    Aware,
}

#[derive(Event)]
struct Whisper {
    from: Key,
}

#[derive(Event)]
struct Forget;

#[derive(Fields)]
struct Telling {
    teller: Option<Key>,
    words: String,
}

fn tell(
    me: Key,
    _: With<mind::Aware>,
    (model, crowd): (Res<Rumour>, Res<Crowd>),
    step: Step,
    mut rng: Rng,
    mut whispers: Sender<Whisper>,
) {
    if model.ban.is_none_or(|ban| step.0 < ban) && rng.chance(model.chatter) {
        whispers.send(Key(rng.below(crowd.size)), Whisper { from: me });
    }
}

fn forget(_: On<Forget>, mind: &mut Mind) {
    *mind = Mind::Unaware;
}

impl Model for Rumour {
    const NAME: &str = "rumour";
    const ABOUT: &str = "A rumour that comes and goes";
    const METRICS: &[Metric] = &[Metric::by_state::<Mind>("")];
    const ENTITIES: u64 = 3000;
    const STEPS: Option<u64> = Some(20);

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let origins = Vec::from_iter((0..setup.entities()).step_by(100));
        let mind = |key| if origins.contains(&key) { Mind::Aware } else { Mind::Unaware };
        world.spawn_batch((0..setup.entities()).map(|key| (Key(key), mind(key))))?;
        for &key in &origins {
            world.send_after(3, Key(key), Forget);
            world.log(Telling { teller: None, words: "=made up".into() });
        }
        world.insert_resource(self.clone());
        world.insert_resource(Crowd { size: setup.entities(), tellings: 0 });
        world.insert_resource(Origins(origins));
        Ok(())
    }

    /// One changeable parameter reaches the systems as a resource, and the other through this.
    fn schedule(&self) -> Schedule {
        let memory = self.memory;
        let hear = move |whisper: On<Whisper>,
                         me: Key,
                         mind: &mut Mind,
                         mut timers: Sender<Forget>,
                         mut log: Log<Telling>| {
            *mind = Mind::Aware;
            timers.send_after(memory, me, Forget);
            log.write(Telling { teller: Some(whisper.from), words: "so they say".into() });
        };
        let count = |aware: Query<&Mind, With<mind::Aware>>, mut crowd: ResMut<Crowd>| {
            crowd.tellings += aware.iter().count() as u64;
        };
        Schedule::new().on(forget).each(tell).on(hear).named("hear").system(count).named("count")
    }

    fn branch(&self, _: &mut World) -> Result<()> {
        if self.memory > 1000 {
            Err(Error::Usage("nobody remembers that long".into()))
        } else {
            Ok(())
        }
    }
}
