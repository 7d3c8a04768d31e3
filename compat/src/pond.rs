//! Fish in a pond: the four kinds of system, with queries, changes, events, commands and sums.
//!
//! `hatch` spawns while it iterates and `census` folds over rows, so the hash sees the order of rows.
//! There are enough fish for a table to be shared among threads.

use throng::Simd;
use throng::prelude::*;

use crate::Result;
use crate::expected::assert_as_released;

const FISH: u64 = 2600;

#[derive(Component, Clone)]
struct Place(Vec2);

#[derive(Component, Clone)]
struct Heading(Vec2);

#[derive(Component, Clone, PartialEq)]
#[component(listens(Bite, Rain))]
struct Vigour(f32);

#[derive(Component, Clone, PartialEq)]
enum Mood {
    Calm,
    Fleeing { from: Key },
}

#[derive(Component, Clone)]
struct Follows(Entity);

#[derive(Component, Clone)]
struct Pike;

#[derive(Component, Clone)]
struct Roe;

/// A newborn's place among those of its step.
#[derive(Component, Clone)]
struct Hatched(u32);

#[derive(Event)]
struct Bite {
    by: Key,
    depth: f32,
}

#[derive(Event)]
struct Rain(f32);

#[derive(Resource, Clone, Default)]
struct Biomass(f64);

impl From<f64> for Biomass {
    fn from(total: f64) -> Self {
        Self(total)
    }
}

#[derive(Resource, Clone, Default, Debug)]
struct Census {
    hatched: usize,
    startled: usize,
    lost_roe: usize,
    asleep: usize,
    order_of_rows: u64,
}

#[system]
fn swim(place: &mut Place, heading: &mut Heading, vigour: &mut Vigour, mut rng: Rng) {
    heading.0 = 0.9 * heading.0 + Vec2::new(rng.between(-1.0, 1.0), rng.between(-1.0, 1.0));
    place.0 += heading.0;
    vigour.0 -= 0.1 * heading.0.length();
}

fn follow(place: &mut Place, leader: &Follows, places: Query<Previous<Place>>) {
    if let Some(ahead) = places.get(leader.0) {
        place.0 += 0.25 * (ahead.0 - place.0);
    }
}

fn hunt(key: Key, _: With<Pike>, mut rng: Rng, mut bites: Sender<Bite>) {
    for _ in 0..3 {
        bites.send(Key(rng.below(FISH)), Bite { by: key, depth: rng.uniform() as f32 });
    }
}

/// Two bites in the other order leave another vigour.
fn bleed(bite: On<Bite>, vigour: &mut Vigour, mut mood: Mut<Mood>, mut rain: Listener<Rain>) {
    vigour.0 = 0.75 * vigour.0 - bite.depth;
    mood.set_if_neq(Mood::Fleeing { from: bite.by });
    if rain.is_muted() { rain.unmute() } else { rain.mute() }
}

fn weather(mut showers: Local<u32>, mut rng: Rng, mut rain: Sender<Rain>) {
    *showers += 1;
    rain.publish(Rain(*showers as f32 * rng.choose(&[0.25, 0.5, 1.0]).unwrap()));
}

fn feed(rain: On<Rain>, vigour: &mut Vigour, pike: Option<&Pike>, mut rng: Rng) {
    if pike.is_none() && rng.chance(0.8) {
        vigour.0 += rain.0;
    }
}

fn live(fish: Entity, vigour: &Vigour, _: Without<Pike>, mut rng: Rng, mut commands: Commands) {
    match rng.below(200) {
        _ if vigour.0 < 0.0 => commands.despawn(fish),
        0..8 => commands.insert(fish, Roe),
        8 => commands.set_enabled(fish, false),
        9 => commands.set_component_enabled::<Heading>(fish, false),
        10 => commands.set_muted::<Bite>(fish, true),
        11 => commands.replace::<Mood>(fish, Pike),
        12 => commands.dispose(fish),
        13 => {
            let fry = commands.spawn((Place(Vec2::ZERO), Heading(Vec2::X), Vigour(1.0)));
            commands.queue(fry, move |world, fry| world.insert(fry, Follows(fish)));
        }
        _ => {}
    }
}

fn hatch(parents: Query<(Entity, &Place), With<Roe>>, mut rng: Rng, mut commands: Commands) {
    for (order, (parent, place)) in (0..).zip(parents.iter()) {
        let heading = Heading(Vec2::splat(rng.between(-1.0, 1.0)));
        commands.spawn((place.clone(), heading, Vigour(2.0), Mood::Calm, Hatched(order)));
        commands.remove::<Roe>(parent);
    }
}

fn calm(mut fish: Query<(&mut Mood, &Vigour), Changed<Mood>>) {
    fish.par_for_each(|(mood, vigour)| {
        if vigour.0 > 3.0 {
            *mood = Mood::Calm;
        }
    });
}

fn weigh(vigour: &Vigour, mut biomass: Sum<Biomass>) {
    biomass += f64::from(vigour.0);
}

type Startled = Or<(Changed<Mood>, Added<Pike>)>;

fn census(
    hatched: Query<&Hatched, Added<Hatched>>,
    startled: Query<Entity, Startled>,
    awake: Query<&Place>,
    all: Query<(Key, &Place), IncludeDisabled>,
    lost_roe: Removed<Roe>,
    mut census: ResMut<Census>,
) {
    let mix = |hash: u64, key: u64| (hash ^ key).wrapping_mul(0x100_0000_01b3);
    let keys = all.iter().map(|(key, _)| key.0).chain(lost_roe.iter().map(Entity::to_bits));
    *census = Census {
        hatched: hatched.count(),
        startled: startled.count(),
        lost_roe: lost_roe.count(),
        asleep: all.count() - awake.count(),
        order_of_rows: keys.fold(0, mix),
    };
}

fn sort(world: &mut World) -> throng::Result<()> {
    world.sort_rows(|place: &Place| place.0.length() as u64)
}

pub fn schedule() -> Schedule {
    Schedule::new()
        .exclusive(sort)
        .run_if(|step: Step| step.0 % 4 == 2)
        .each(follow)
        .after(swim)
        .each(swim)
        .on(bleed)
        .each(hunt)
        .before(bleed)
        .system(weather)
        .every(3)
        .on(feed)
        .each(live)
        .named("fate")
        .stage("spawning")
        .system(hatch)
        .system(calm)
        .stage("counting")
        .each(weigh)
        .system(census)
}

pub fn world() -> Result<World> {
    let mut world = World::with_seed(11);
    world.insert_resource(Biomass::default());
    world.insert_resource(Census::default());
    let rng = world.rng("fish");
    let fish = (0..FISH).map(|key| {
        let mut rng = rng.fork(key);
        let place = Place(Vec2::new(rng.between(0.0, 50.0), rng.between(0.0, 50.0)));
        (Key(key), place, Heading(Vec2::ZERO), Vigour(rng.between(0.5, 4.0)), Mood::Calm)
    });
    let fish = world.spawn_batch(fish)?.to_vec();
    for school in fish.chunks_exact(20) {
        world.insert(school[0], Pike)?;
        world.insert(school[1], Follows(school[2]))?;
    }
    world.despawn(fish[7])?;
    world.set_muted::<Rain>(fish[8], true)?;
    world.send(fish[9], Bite { by: Key(0), depth: 0.5 });
    Ok(world)
}

/// A line for each step up to `last`.
pub fn run(world: &mut World, mut schedule: Schedule, last: u64) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    while world.steps() < last {
        schedule.step(world)?;
        let x = world.query_filtered::<&Place, Without<Pike>>()?.sum(|place| place.0.x.into());
        lines.push(format!(
            "step {}: {:016x}, {} fish, {} skipped, biomass {}, x {x}, {:?}",
            world.steps(),
            world.state_hash(),
            world.len(),
            world.skipped_commands(),
            world.resource::<Biomass>()?.0,
            world.resource::<Census>()?,
        ));
    }
    Ok(lines)
}

#[test]
fn systems_give_the_released_states() -> Result {
    assert_as_released("pond", || run(&mut world()?, schedule(), 12))
}

#[test]
fn systems_give_the_released_states_without_fusion_or_vectors() -> Result {
    assert_as_released("pond", || {
        let mut schedule = schedule();
        let settings = schedule.settings_mut();
        (settings.fuse, settings.simd, settings.inline_small_steps) =
            (false, Simd::Baseline, false);
        run(&mut world()?, schedule, 12)
    })
}

#[test]
fn random_streams_give_the_released_numbers() -> Result {
    assert_as_released("streams", || {
        let streams =
            [Rng::new(0, 0, ""), Rng::new(1, 2, "a").fork(3), World::with_seed(4).rng("b")];
        let draw = |mut rng: Rng| {
            let whole = (rng.bits(), rng.below(1000), rng.below(u64::MAX), rng.chance(0.5));
            format!("{whole:?} {} {}", rng.uniform(), rng.between(-2.0, 3.0))
        };
        Ok(streams.map(draw).into())
    })
}
