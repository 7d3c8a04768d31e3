//! A model in which everything that could show the division does: the order of events, events that
//! wait for later steps, births, deaths, switches, mutes, tags, unread changes, hooks and sums.

use throng::glam::DVec2;
use throng::prelude::*;
use throng_sim::space::Space;
use throng_sim::{Bounds, Division, Metric, Model, Result, Setup, parameters};

const TRADERS: u64 = 300;
const SIDE: f64 = 40.0;

parameters! {
    #[derive(Clone)]
    pub(crate) struct Bazaar {
        /// Otherwise it is divided by key.
        pub(crate) by_space: bool = false,
    }
}

#[derive(Event)]
struct Offer(u64);

#[derive(Component, Clone)]
#[component(listens(Offer))]
struct Trader {
    /// It depends on the order of the offers.
    memory: u64,
    first_offers: Vec<u64>,
}

#[derive(Component, Clone)]
struct Stall(DVec2);

/// It counts its hooks.
#[derive(Component, Clone)]
struct Licence(u32);

impl Hooks for Licence {
    fn added(&mut self, _: Hook) {
        self.0 += 1;
    }

    fn deactivated(&mut self, _: Hook) {
        self.0 += 100;
    }
}

#[derive(Resource, Clone, Default)]
struct Books {
    changes: u64,
    births: u64,
    deaths: u64,
}

#[derive(Resource, Clone, Default)]
struct Turnover(f64);

impl From<f64> for Turnover {
    fn from(total: f64) -> Self {
        Self(total)
    }
}

fn open(step: Step, mut offers: Sender<Offer>) {
    offers.send(Key(step.0), Offer(1));
    offers.publish(Offer(2));
}

fn offer(entity: Entity, _: &Trader, step: Step, mut rng: Rng, mut offers: Sender<Offer>) {
    for _ in 0..rng.below(5) {
        match rng.below(60) {
            0 => offers.publish(Offer(rng.bits())),
            1..10 if step.0 % 4 >= 2 => offers.send(entity, Offer(rng.bits())),
            _ => offers.send(Key(rng.below(20)), Offer(rng.bits())),
        }
    }
}

fn remember(offer: On<Offer>, mut trader: Mut<Trader>, mut rng: Rng) {
    if rng.chance(0.1) {
        trader.memory = trader.memory.wrapping_mul(31).wrapping_add(offer.0);
    }
}

fn haggle(offer: On<Offer>, trader: &mut Trader, mut rng: Rng, mut offers: Sender<Offer>) {
    if trader.first_offers.len() < 3 {
        trader.first_offers.push(offer.0);
        offers.send(Key(rng.below(TRADERS)), Offer(trader.memory));
    }
}

fn wander(stall: &mut Stall, mut rng: Rng, mut turnover: Sum<Turnover>) {
    stall.0 += DVec2::new(rng.uniform() - 0.5, rng.uniform() - 0.5) * 30.0;
    turnover += stall.0.x * 1e9f64.powi(rng.below(3) as i32);
}

fn live(
    entity: Entity,
    stall: &Stall,
    turnover: Res<Turnover>,
    mut rng: Rng,
    mut commands: Commands,
) {
    match rng.below(60) {
        0 => commands.despawn(entity),
        1 | 2 => _ = commands.spawn((trader(turnover.0.to_bits()), stall.clone())),
        3 => commands.set_enabled(entity, false),
        4 => commands.set_component_enabled::<Trader>(entity, false),
        5 | 6 => commands.set_muted::<Offer>(entity, rng.chance(0.7)),
        7 | 8 => commands.set_tag(entity, "rich", true),
        9 | 10 => commands.insert(entity, Licence(0)),
        _ => {}
    }
}

fn audit(
    changed: Query<Entity, Changed<Trader>>,
    born: Query<Entity, Added<Trader>>,
    mut books: ResMut<Books>,
) {
    books.changes += changed.count() as u64;
    books.births += born.count() as u64;
}

fn mourn(gone: Removed<Stall>, mut books: ResMut<Books>) {
    books.deaths += gone.into_iter().count() as u64;
}

fn trader(memory: u64) -> Trader {
    Trader { memory, first_offers: Vec::new() }
}

impl Model for Bazaar {
    const NAME: &str = "bazaar";
    const ABOUT: &str = "Traders who make offers";
    const METRICS: &[Metric] = &[
        Metric::count("traders", |world| Ok(world.query::<&Trader>()?.total_count())),
        Metric::real("east", |world| Ok(world.query::<&Stall>()?.sum(|stall| stall.0.x))),
        Metric::count("deaths", |world| Ok(world.resource::<Books>()?.deaths)),
    ];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        let keys = world.ranks().own_keys(TRADERS);
        world.spawn_batch(keys.map(|key| (key, trader(key.0), Stall(DVec2::ZERO))))?;
        world.insert_resource(Books::default());
        world.insert_resource(Turnover::default());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        (Schedule::new().system(open).on(remember).every(2).each(offer).on(haggle))
            .each(wander)
            .each(live)
            .stage("evening")
            .system(audit)
            .every(3)
            .system(mourn)
    }

    fn bounds(&self, _: &World) -> Option<Bounds> {
        Space::new(DVec2::ZERO, DVec2::splat(SIDE), &[true, false]).ok().map(Bounds::from)
    }

    fn division(&self) -> Option<Division> {
        let division = match self.by_space {
            true => Division::by_space(1.0, |stall: &Stall| stall.0),
            false => Division::by_key(),
        };
        Some(
            division.with_tally(|it: &mut Books| [&mut it.changes, &mut it.births, &mut it.deaths]),
        )
    }
}
