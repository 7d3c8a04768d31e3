//! What would make a result depend on the division stops all ranks, with one message that names it.

use throng::prelude::*;
use throng_sim::{Division, Error, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{on_ranks, parameters};

parameters! {
    struct Careless {
        /// Which one it makes.
        mistake: String = String::new(),
    }
}

#[derive(Component, Clone)]
struct Thing;

#[derive(Component, Clone)]
struct Friends(Vec<Option<Entity>>);

#[derive(Resource, Clone)]
struct Seen(usize);

#[derive(Event)]
struct Ping;

fn fail(things: Query<Key>) -> Result<()> {
    match things.iter().any(|key| key == Key(4)) {
        true => Err(Error::Failure("thing 4 broke".into())),
        false => Ok(()),
    }
}

fn explode(key: Key) {
    assert!(key != Key(5), "thing 5 exploded");
}

fn sum_on_some(things: Query<Key>) {
    if things.count() == 4 {
        things.sum(|_| 1.0);
    }
}

fn count_own(things: Query<&Thing>, mut seen: ResMut<Seen>) {
    seen.0 = things.count();
}

fn ping_all(things: Query<Key>, mut pings: Sender<Ping>) {
    things.iter().for_each(|key| pings.send(key, Ping));
}

impl Model for Careless {
    const NAME: &str = "careless";
    const ABOUT: &str = "Makes a mistake";
    const STEPS: Option<u64> = Some(3);
    const METRICS: &[Metric] = &[Metric::count("held", |world| Ok(world.len() as u64))];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        let things =
            world.spawn_batch(world.ranks().own_keys(10).map(|key| (key, Thing)))?.to_vec();
        world.insert_resource(Seen(0));
        match &*self.mistake {
            "no key" => _ = world.spawn(Thing)?,
            "one key" => _ = world.spawn(Key(99))?,
            "reference" => world.insert(things[0], Friends(Vec::new()))?,
            "parent" => world.set_parent(things[0], things[1])?,
            _ => {}
        }
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        match &*self.mistake {
            "error" => Schedule::new().system(fail),
            "panic" => Schedule::new().each(explode),
            "sum" => Schedule::new().system(sum_on_some),
            "resource" => Schedule::new().system(count_own),
            "sender" => Schedule::new().system(ping_all),
            _ => Schedule::new(),
        }
    }

    fn division(&self) -> Option<Division> {
        (self.mistake != "undivided").then(Division::by_key)
    }
}

#[test]
fn each_mistake_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (mistake, words) in [
        ("undivided", "`careless` cannot be divided among ranks"),
        ("error", "rank 1: system `fail` failed: thing 4 broke"),
        ("panic", "rank 2: panicked: thing 5 exploded"),
        ("sum", "rank 0 came to a sum, and rank 1 to something else"),
        ("resource", "the resource `Seen` differs between ranks"),
        ("metric", "the metric `held` is 4 on rank 0 and 3 on rank 1"),
        ("sender", "on several ranks, system `ping_all` cannot both take a query and send `Ping`"),
        ("no key", "on several ranks, every entity needs a `Key`"),
        ("one key", "rank 0: two entities cannot share the key 99"),
        ("reference", "on several ranks, `Friends` cannot hold an `Entity`"),
        ("parent", "on several ranks, no entity can have a parent"),
    ] {
        let run = |ranks| {
            let options = Options::new().ranks(ranks);
            let mut simulation = Simulation::new(Careless { mistake: mistake.into() }, &options)?;
            simulation.run()?;
            simulation.save_checkpoint(folder.path().join("c"))?;
            simulation.metric("held")
        };
        let error = on_ranks(3, run).unwrap_err().to_string();
        assert!(error.contains(words), "{mistake}: {error}");
    }
}
