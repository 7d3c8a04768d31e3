//! Declaring a component once: schemas, scenes, copies, snapshots and checkpoints, from outside the kernel.

mod checkpoints;
mod columns;
mod coming_and_going;
mod copies;
mod evolution;
mod fixtures;
mod foreign;
mod refusals;
mod scenes;
mod schema;
mod streams;
mod table_copies;
mod templates;

use std::io::Cursor;

use throng::prelude::*;
use throng::{Checkpoint, Scene, SceneFile, SceneFormat, Unknown, Value};

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Position(Vec3);

/// How much it can take.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(requires(Position), listens(Hit))]
struct Health {
    /// What is left.
    #[field(default = 100.0, range = 0.0..=1000.0, was = "hp")]
    points: f32,
    #[field(runtime = self.points)]
    max_points: f32,
}

#[derive(Event)]
struct Hit(f32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Follows(Entity);

#[derive(Component, Clone)]
struct Marker;

/// What hooks have said, in order.
#[derive(Resource, Clone, Default)]
struct Diary(Vec<String>);

/// Tells the diary of each hook, and whether the entity that it refers to is alive.
#[derive(Component, Clone)]
struct Witness {
    label: String,
    of: Option<Entity>,
}

impl Witness {
    fn tell(&self, what: &str, mut hook: Hook<'_>) {
        let alive = self
            .of
            .map_or("", |it| if hook.get::<Marker>(it).is_some() { " alive" } else { " dead" });
        let entry = format!("{} {what}{alive}", self.label);
        hook.commands.queue(hook.entity, |world, _| {
            world.resource_mut::<Diary>()?.0.push(entry);
            Ok(())
        });
    }
}

macro_rules! tell {
    ($($hook:ident),+) => {$(
        fn $hook(&mut self, hook: Hook<'_>) {
            self.tell(stringify!($hook), hook);
        }
    )+};
}

impl Hooks for Witness {
    tell!(added, loaded, activated, deactivated, saving, saved);
}

fn world_with_diary() -> World {
    let mut world = World::new();
    world.insert_resource(Diary::default());
    world
}

fn diary(world: &mut World) -> Vec<String> {
    std::mem::take(&mut world.resource_mut::<Diary>().unwrap().0)
}

/// It also checks that reading the text as a stream gives the same.
fn load(text: &str) -> (World, Vec<Entity>) {
    let mut world = world_with_diary();
    let entities = world.load_scene(&text.parse().unwrap()).unwrap().entities;
    world.validate();
    let mut streamed = world_with_diary();
    streamed.load_scene_file(&SceneFile::open(|| Ok(text.as_bytes()), None).unwrap()).unwrap();
    assert!(
        streamed.entities().eq(world.entities()) && streamed.first_difference(&world).is_none()
    );
    (world, entities)
}

/// The world as YAML, after checking that both texts load into worlds that save the same again.
fn save(world: &mut World) -> String {
    let scene = world.save_scene(None).unwrap();
    for text in [scene.to_yaml(), scene.to_json()] {
        assert_eq!(load(&text).0.save_scene(None).unwrap().to_json(), scene.to_json(), "{text}");
    }
    assert_eq!(load(&scene.to_yaml()).0.save_scene(None).unwrap().to_yaml(), scene.to_yaml());
    scene.to_yaml()
}

fn checkpoint(world: &World) -> Vec<u8> {
    let mut file = Vec::new();
    world.write_checkpoint(&mut file, "").unwrap();
    file
}

fn restore(file: &[u8]) -> throng::Result<(World, Vec<Unknown>)> {
    Checkpoint::open(Cursor::new(file))?.restore().inspect(|(world, _)| world.validate())
}

fn notes(unknown: &[Unknown]) -> Vec<String> {
    unknown.iter().map(Unknown::to_string).collect()
}

fn value(text: &str) -> Value {
    text.parse().unwrap()
}

/// The checkpoint with its frames changed, and their checksums made right again.
fn forge(file: &[u8], mut change: impl FnMut(usize, &mut Vec<u8>)) -> Vec<u8> {
    let (mut forged, mut rest, mut checksum) = (file[..24].to_vec(), &file[24..], 0);
    for number in 0.. {
        let Some((header, tail)) = rest.split_first_chunk::<24>() else { break };
        let (payload, tail) =
            tail.split_at(u64::from_le_bytes(*header.first_chunk().unwrap()) as usize);
        let mut payload = payload.to_vec();
        change(number, &mut payload);
        checksum = xxhash_rust::xxh3::xxh3_64_with_seed(&payload, checksum);
        forged.extend(
            [payload.len() as u64, !payload.len() as u64, checksum]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        forged.extend(payload);
        rest = tail;
    }
    forged
}
