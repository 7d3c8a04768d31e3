//! People who hand coins to strangers. All start equal, and chance alone makes a few of them rich.

use std::process::ExitCode;

use mimalloc::MiMalloc;
use throng::prelude::*;
use throng_sim::{CountingAllocator, Metric, Model, Result, Setup, parameters};

parameters! {
    #[derive(Resource, Clone)]
    struct Economy {
        /// The coins that each person starts with
        #[range(0..=1_000_000)]
        coins: u32 = 5,
        /// The chance that a person gives a coin away in a step
        #[range(0.0..=1.0)]
        generosity: f64 = 0.5,
    }
}

/// What a person owns.
#[derive(Component, Clone)]
#[component(listens(Gift))]
struct Wallet {
    coins: u64,
}

/// A coin on its way to somebody.
#[derive(Event)]
struct Gift;

/// How many people there are. Their keys count up from 0.
#[derive(Resource, Clone)]
struct People(u64);

/// Runs once a step for each person, on all cores.
fn give(
    wallet: &mut Wallet,
    economy: Res<Economy>,
    people: Res<People>,
    mut rng: Rng,
    mut gifts: Sender<Gift>,
) {
    if wallet.coins > 0 && rng.chance(economy.generosity) {
        wallet.coins -= 1;
        gifts.send(Key(rng.below(people.0)), Gift);
    }
}

/// Runs once for each gift, on the person who gets it.
fn receive(_: On<Gift>, wallet: &mut Wallet) {
    wallet.coins += 1;
}

fn share_without_coins(world: &mut World) -> Result<f64> {
    let wallets = world.query::<&Wallet>()?;
    Ok(wallets.sum(|wallet| f64::from(wallet.coins == 0)) / wallets.count() as f64)
}

fn largest_fortune(world: &mut World) -> Result<u64> {
    Ok(world.query::<&Wallet>()?.iter().map(|wallet| wallet.coins).max().unwrap_or(0))
}

impl Model for Economy {
    const NAME: &str = "wealth";
    const ABOUT: &str = "People who hand coins to strangers";
    const METRICS: &[Metric] = &[
        Metric::real("broke", share_without_coins).costly(),
        Metric::count("richest", largest_fortune).costly(),
    ];
    const STEPS: Option<u64> = Some(200);

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let coins = self.coins.into();
        world.spawn_batch((0..setup.entities()).map(|person| (Key(person), Wallet { coins })))?;
        world.insert_resource(People(setup.entities()));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each(give).on(receive)
    }
}

/// A fast allocator, whose calls `--profile` counts.
#[global_allocator]
static ALLOCATOR: CountingAllocator<MiMalloc> = CountingAllocator(MiMalloc);

fn main() -> ExitCode {
    throng_sim::main::<Economy>()
}

#[cfg(test)]
mod tests {
    use throng_sim::{Options, Simulation};

    use super::*;

    #[test]
    fn coins_change_hands_and_none_is_lost() -> Result<()> {
        let options = Options::new().entities(100).steps(50);
        let mut simulation = Simulation::new(Economy { coins: 5, generosity: 0.5 }, &options)?;
        simulation.run()?;

        assert!(simulation.metric("richest")? > 5.0);
        let wallets = simulation.world.query::<&Wallet>()?;
        assert_eq!(wallets.iter().map(|wallet| wallet.coins).sum::<u64>(), 500);
        Ok(())
    }
}
