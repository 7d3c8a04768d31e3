//! Types and systems that use all that a scene or a checkpoint can hold.
//!
//! Some have the names of those in the kernel's fixtures, whose other types are unknown here. They are
//! no part of the library, since the built-in models have components of these names too.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use throng::prelude::*;

pub const SCENE: &str = "
Scene: All
Templates:
  - {Entity: 100, Name: Cart, Health: &strong {hp: 40}, Follows: 101, Tags: [vehicle], Lamp: {}}
  - {Entity: 101, Parent: 100, Marker: {}, Position: [1, 2, 3], Sprite: {source: wheel.png}}
Entities:
  - {Entity: 1, Template: Cart, Muted: [Hit], Disabled: [Lamp], Key: 7}
  - {Entity: 2, Parent: 1, Template: 100, Without: [101, Name], Health: {<<: *strong, odd: 1}}
  - {Entity: 3, Enabled: false, RelationshipComponent: {Parent: 0, Children: [4]}}
  - Entity: 4
    Lamp: {}
    Cargo:
      mood: {Fleeing: {speed: .inf, from: {x: 1}}}
      letter: {Some: é}
      cells: [[[1, -1], [7]]]
      friends: {1: {Chasing: 2}}
      inner: [{wait: {secs: 1, nanos: 0}}]
Sky: blue";

#[derive(Component, Clone, Default)]
struct Position(Vec3);

#[derive(Component, Clone, Default)]
struct Place(Vec3);

#[derive(Component, Clone)]
#[component(requires(Position, Place), listens(Hit))]
struct Health {
    #[field(default = 100.0, range = 0.0..=1000.0, was = "hp")]
    points: f32,
    #[field(runtime = self.points)]
    max_points: f32,
}

#[derive(Event)]
#[event(bubbles)]
struct Hit(f32);

#[derive(Component, Clone)]
struct Follows(Entity);

#[derive(Component, Clone)]
struct Marker;

#[derive(Component, Clone, Default)]
pub struct Lamp {
    #[bind(source = Parents, include_owner = true)]
    carrier: Binding<Health>,
    #[bind(source = Children, required = false)]
    parts: BindingList<Marker>,
    #[bind(source = World, required = false, tag = "vehicle")]
    vehicles: BindingList<Health>,
}

impl Hooks for Lamp {}

#[derive(Fields, Clone, Default)]
enum Mood {
    #[default]
    Calm,
    Chasing(Entity),
    Fleeing {
        speed: f64,
        from: Vec2,
    },
}

#[derive(Component, Clone, Default)]
struct Cargo {
    wide: i128,
    letter: Option<Option<char>>,
    mood: Mood,
    pair: ([u8; 2], String),
    cells: BTreeMap<(i8, i8), BTreeSet<Key>>,
    friends: BTreeMap<Entity, Mood>,
    inner: Vec<Cargo>,
    #[field(serde)]
    wait: Duration,
}

#[derive(Resource, Clone, Default)]
pub struct Tally {
    changed: u64,
}

fn wander(me: Entity, at: &mut Position, mut rng: Rng, mut hits: Sender<Hit>, mut out: Commands) {
    at.0.x += 1.0;
    match rng.below(8) {
        0 => out.despawn(me),
        1 => _ = out.spawn((Health::default(), Follows(me))),
        _ => hits.send(me, Hit(1.0)),
    }
}

fn suffer(hit: On<Hit>, health: &mut Health) {
    health.points = (health.points - hit.0).max(0.0);
}

fn shine(lamp: &Lamp, at: &mut Position, healths: Through<Health>, markers: Through<Marker>) {
    at.0.y = healths.get(&lamp.carrier).map_or(0.0, |it| it.max_points);
    at.0.z = (healths.iter(&lamp.vehicles).count() + markers.iter(&lamp.parts).count()) as f32;
}

fn count(
    changed: Query<&Health, Changed<Health>>,
    removed: Removed<Health>,
    mut runs: Local<u64>,
    mut tally: ResMut<Tally>,
) {
    *runs = runs.wrapping_add(1);
    tally.changed = (changed.iter().count() + removed.count()) as u64;
}

fn place(parent: Option<&Place>, position: &Position) -> Place {
    Place(parent.map_or(Vec3::ZERO, |parent| parent.0) + position.0)
}

pub fn schedule() -> Schedule {
    let schedule = Schedule::new().on(suffer).every(3).each(wander).each(shine);
    schedule.propagate(place).system(count).every(2)
}

/// Does what a program would with a world that it has read. Any of it may fail, but none may panic.
pub fn exercise(world: &mut World) {
    world.validate();
    let _ = world.save_scene(None).map(|scene| scene.to_yaml());
    for template in world.templates().iter().take(3) {
        let _ = world.spawn_template(template);
    }
    let mut schedule = schedule();
    for _ in 0..2 {
        let _ = schedule.step(world);
    }
    world.validate();
    let scenes: Vec<_> = world.scenes().map(|(scene, _)| scene).collect();
    for scene in scenes {
        let _ = (world.leave_scene(scene), world.enter_scene(scene), world.unload_scene(scene));
    }
    world.validate();
}
