//! What timers, tallies and pairs cost: `cargo bench -p throng --bench modelling`.
//!
//! Each figure is a median over steps that alternate with those of its reference. Tests run it at a small size.

use std::time::Instant;

use throng::Result;
use throng::prelude::*;

const ROUNDS: usize = 41;
const DUE: u64 = 1000;

#[derive(Event)]
struct Alarm;

#[derive(Component, Clone)]
#[component(listens(Alarm))]
struct Person {
    income: f64,
    band: u32,
}

#[derive(Component, Clone)]
struct Partner(Key);

#[derive(Resource, Clone)]
struct Total(f64);

impl From<f64> for Total {
    fn from(total: f64) -> Self {
        Self(total)
    }
}

#[derive(Resource, Clone)]
#[resource(tally)]
struct ByBand(Bins);

fn population(size: u64) -> Result<World> {
    let mut world = World::new();
    let mut rng = world.rng("people");
    let mut person = || Person { income: rng.lognormal(10.0, 0.7), band: rng.below(9) as u32 };
    world.spawn_batch((0..size).map(|key| (Key(key), person(), Partner(Key(key)))))?;
    world.insert_resource(Total(0.0));
    world.insert_resource(ByBand(Bins::labelled(0..9)));
    Ok(world)
}

/// The median seconds of a step of each.
fn race<const N: usize>(mut sides: [(World, Schedule); N]) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for ((world, schedule), times) in sides.iter_mut().zip(&mut times) {
            let start = Instant::now();
            schedule.step(world)?;
            times.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1))
}

/// Each alarm sets the next, so the number that wait stays the same.
fn timers(people: u64, waiting: u64) -> Result<(World, Schedule)> {
    let (mut world, steps) = (population(people)?, waiting / DUE);
    let mut rng = world.rng("timers");
    (0..waiting).for_each(|at| world.send_after(1 + at % steps, Key(rng.below(people)), Alarm));
    let ring = move |_: On<Alarm>, me: Key, person: &mut Person, mut alarms: Sender<Alarm>| {
        person.income += 1.0;
        alarms.send_after(steps, me, Alarm);
    };
    Ok((world, Schedule::new().on(ring)))
}

fn sum(person: &Person, mut total: Sum<Total>) {
    total += person.income;
}

fn tally(person: &Person, mut by_band: Tally<ByBand>) {
    by_band.add(person.band as usize, person.income);
}

fn pair(me: Key, partner: &mut Partner, pair: Option<Pair>) {
    partner.0 = pair.map_or(me, |pair| pair.partner);
}

/// The list is kept from step to step, as a careful modeller would keep it.
fn shuffle_and_assign(
    mut partners: Query<(Entity, Key, &mut Partner)>,
    mut line: Local<Vec<(Entity, Key)>>,
    mut rng: Rng,
) {
    line.clear();
    line.extend(partners.iter().map(|(entity, key, _)| (entity, key)));
    rng.shuffle(&mut line);
    for &[first, second] in line.as_chunks().0 {
        for (own, other) in [(first, second), (second, first)] {
            partners.get_mut(own.0).expect("it was just listed").2.0 = other.1;
        }
    }
}

/// Replaces one entity, so that the keys differ from the last step's.
fn replace_one(world: &mut World) -> Result<()> {
    let oldest = world.find(Key(world.steps() - 1)).expect("there are more entities than steps");
    world.insert(oldest, Key(world.len() as u64 + world.steps()))
}

fn main() -> Result<()> {
    let is_full =
        std::env::args().any(|it| it == "--bench") && !std::env::args().any(|it| it == "--test");
    let size: u64 = if is_full { 1_000_000 } else { 10_000 };
    let ms = |seconds: f64| format!("{:.3} ms", 1e3 * seconds);

    let [few, many] = race([timers(size, size / 10)?, timers(size, 10 * size)?])?;
    let (waiting, ratio) = (10 * size, many / few);
    println!(
        "timers: {} with {waiting} waiting, {} with a hundredth: {ratio:.2}x (at most 2)",
        ms(many),
        ms(few)
    );

    let [one, nine] = race([
        (population(size)?, Schedule::new().each(sum)),
        (population(size)?, Schedule::new().each(tally)),
    ])?;
    println!(
        "tally: {} by nine labels, {} for a sum: {:.2}x (at most 1.5)",
        ms(nine),
        ms(one),
        nine / one
    );

    let mut with_gap = population(size)?;
    with_gap.despawn(with_gap.find(Key(size / 2)).expect("it was spawned"))?;
    let [serial, steady, gap, changing] = race([
        (population(size)?, Schedule::new().system(shuffle_and_assign)),
        (population(size)?, Schedule::new().each(pair)),
        (with_gap, Schedule::new().each(pair)),
        (population(size)?, Schedule::new().exclusive(replace_one).each(pair)),
    ])?;
    println!(
        "pairs: {}, and {} by a shuffle: {:.1}x as fast (at least 5)",
        ms(steady),
        ms(serial),
        serial / steady
    );
    println!(
        "pairs whose keys change in every step: {}: {:.1}x as fast",
        ms(changing),
        serial / changing
    );
    println!("pairs whose keys have a gap: {}: {:.1}x as fast", ms(gap), serial / gap);
    Ok(())
}
