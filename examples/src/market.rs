//! Traders who all start with the same money, of which none is ever made or lost.
//!
//! In random exchange, pairs pool their money and split it at random, which leads to an exponential
//! distribution, whose Gini coefficient is 0.5. With offers, each trader offers to buy from another, who has
//! one good a step and sells it to the first offer that arrives.

use throng::prelude::*;
use throng_sim::{Metric, Model, Result, Setup, parameters};

parameters! {
    /// Traders who exchange money at random, or buy from each other.
    #[derive(Resource, Clone)]
    pub struct Market {
        /// The money that each trader starts with
        #[range(0..=1_000_000)]
        pub money: u64 = 1000,
        /// Whether traders make offers, instead of exchanging at random
        pub offers: bool = false,
    }
}

/// What a trader owns.
#[derive(Component, Clone)]
#[component(listens(Offer, Sale))]
pub struct Money(pub u64);

/// How many traders there are. Their keys count up from 0.
#[derive(Resource, Clone)]
struct Traders(u64);

/// The goods bought so far, by each tenth of the keys.
#[derive(Resource, Clone)]
#[resource(tally)]
struct Purchases(Bins);

/// Without `order`, the lowest keys would always come first, and buy twice as much as the highest.
#[derive(Event)]
#[event(order = random)]
struct Offer {
    buyer: Key,
}

#[derive(Event)]
struct Sale;

const PRICE: u64 = 1;

fn exchange(money: &mut Money, pair: Option<Pair>, others: Query<Previous<Money>>) {
    let Some(mut pair) = pair else { return };
    let pool = money.0 + others.by_key(pair.partner).expect("a partner has money").0;
    let first_share = pair.rng.below(pool + 1);
    money.0 = if pair.is_first { first_share } else { pool - first_share };
}

fn offer(me: Key, money: &Money, traders: Res<Traders>, mut rng: Rng, mut offers: Sender<Offer>) {
    if money.0 >= PRICE {
        offers.send(Key(rng.below(traders.0)), Offer { buyer: me });
    }
}

fn sell(offers: Inbox<Offer>, money: &mut Money, mut sales: Sender<Sale>) {
    if let Some(first) = offers.iter().next() {
        money.0 += PRICE;
        sales.send(first.buyer, Sale);
    }
}

fn pay(_: On<Sale>, me: Key, money: &mut Money, all: Res<Traders>, mut bought: Tally<Purchases>) {
    money.0 -= PRICE;
    bought.increment((10 * me.0 / all.0).min(9) as usize);
}

fn fortunes(world: &mut World) -> Result<Vec<f64>> {
    Ok(world.query::<&Money>()?.iter().map(|money| money.0 as f64).collect())
}

/// Half the mean difference between two traders, as a share of the mean.
fn gini(world: &mut World) -> Result<f64> {
    let mut all = fortunes(world)?;
    all.sort_unstable_by(f64::total_cmp);
    let (count, total) = (all.len() as f64, all.iter().sum::<f64>());
    let by_position: f64 = all.iter().enumerate().map(|(at, it)| (at as f64 + 0.5) * it).sum();
    Ok(2.0 * by_position / (count * total) - 1.0)
}

impl Model for Market {
    const NAME: &str = "market";
    const ABOUT: &str = "Traders who exchange money at random, or buy from each other";
    const STEPS: Option<u64> = Some(50);
    const METRICS: &[Metric] = &[
        Metric::real("gini", gini).costly(),
        Metric::quantiles("money", &[0.1, 0.5, 0.9], fortunes),
        Metric::tally::<Purchases>("bought"),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        world.spawn_batch((0..setup.entities()).map(|key| (Key(key), Money(self.money))))?;
        world.insert_resource(Traders(setup.entities()));
        let tenths = (1..=10).filter(|_| self.offers).map(|tenth| format!("tenth_{tenth}"));
        world.insert_resource(Purchases(Bins::labelled(tenths).cumulative()));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        match self.offers {
            true => Schedule::new().each(offer).on(sell).on(pay),
            false => Schedule::new().each(exchange),
        }
    }
}
