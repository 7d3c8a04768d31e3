//! Each model keeps what it should, and gets Throng's guarantees with no code for them.

use throng::prelude::*;
use throng_examples::market::{Market, Money};
use throng_examples::supply::{Lorry, SHOPS_PER_REGION, Shop, Stock, Supply};
use throng_examples::traffic::{Car, Road, Traffic};
use throng_sim::{Model, Options, Result, Simulation};

#[test]
fn roads_count_their_cars_and_never_overfill() -> Result<()> {
    let traffic = Traffic { capacity: 3, load: 0.8, ..Traffic::default() };
    let mut simulation = Simulation::new(traffic, &Options::new().entities(200))?;
    for _ in 0..100 {
        simulation.step()?;
        let world = &mut simulation.world;
        let places: Vec<_> = world.query::<&Car>()?.iter().map(|car| car.road).collect();
        assert_eq!(places.len(), 200);
        for (entity, road) in world.query::<(Entity, &Road)>()? {
            let cars = places.iter().filter(|&&place| place == entity).count();
            assert!(cars == road.cars as usize && cars <= 3);
        }
    }
    assert!(simulation.metric("full_roads")? > 0.0 && simulation.metric("moving")? > 0.0);
    Ok(())
}

#[test]
fn a_lone_car_goes_to_and_fro_on_the_only_street() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "from,to\nmarket,harbour\n").unwrap();
    let traffic = Traffic { capacity: 1, load: 0.5, length: 1, ..Traffic::default() };
    let mut simulation = Simulation::new(traffic, &Options::new().input(file.path()))?;
    let mut roads = Vec::new();
    for _ in 0..4 {
        simulation.step()?;
        roads.extend(simulation.world.query::<&Car>()?.iter().map(|car| car.road));
    }
    assert!(roads[0] != roads[1] && roads[..2] == roads[2..]);
    Ok(())
}

#[test]
fn no_goods_are_lost_in_strikes() -> Result<()> {
    let supply = Supply { strikes: 0.4, ..Supply::default() };
    let mut simulation = Simulation::new(supply, &Options::new().entities(60))?;
    for _ in 0..100 {
        simulation.step()?;
        let world = &mut simulation.world;
        let stocked = world.query_filtered::<&Stock, IncludeDisabled>()?.sum(|it| it.goods.into());
        let sold = world.query_filtered::<&Shop, IncludeDisabled>()?.sum(|it| it.sold.into());
        let carried = world.query::<&Lorry>()?.sum(|lorry| lorry.goods.into());
        assert_eq!(stocked + sold + carried, simulation.metric("made")?);
        assert_eq!(simulation.metric("open")? % f64::from(SHOPS_PER_REGION), 0.0);
    }
    let shops = simulation.world.query_filtered::<&Shop, IncludeDisabled>()?;
    assert!(shops.iter().all(|shop| shop.closures > 0 && shop.sold > 0));
    let takings = shops.sum(|shop| shop.takings);
    assert_eq!(simulation.metric("takings")?, takings);
    Ok(())
}

#[test]
fn a_shop_charges_by_the_nearest_tariff() -> Result<()> {
    let mut simulation = Simulation::new(Supply::default(), &Options::new().entities(20))?;
    simulation.run()?;
    let world = &mut simulation.world;
    let mut mean_price = |region| {
        let region = world.find_named(region).unwrap();
        let shop = world.hierarchy().children(region).next().unwrap();
        world.get::<Shop>(shop).map(|shop| shop.takings / f64::from(shop.sold)).unwrap()
    };
    assert_eq!(mean_price("Region 0"), 2.0);
    assert!(mean_price("Region 1") >= 3.0);
    Ok(())
}

/// Runs a market of an odd number of traders, and checks the money after each step.
fn trade(market: Market) -> Result<Simulation<Market>> {
    let mut simulation = Simulation::new(market, &Options::new().entities(10_001).steps(50))?;
    while !simulation.is_finished()? {
        simulation.step()?;
        let money = simulation.world.query::<&Money>()?.iter().map(|it| it.0).sum::<u64>();
        assert_eq!(money, 10_001 * simulation.model.money);
    }
    assert_eq!(simulation.world.notes(), [""; 0]);
    Ok(simulation)
}

#[test]
fn random_exchange_keeps_the_money_and_spreads_it_exponentially() -> Result<()> {
    let mut market = trade(Market::default())?;
    assert!((market.metric("gini")? - 0.5).abs() < 0.01);
    assert!((market.metric("money.p50")? / 1000.0 - 2_f64.ln()).abs() < 0.03);
    Ok(())
}

/// A seller gets an offer with the chance 1 - 1/e, which makes 31.6 purchases in 50 steps, give or take 0.11.
#[test]
fn offers_favour_no_tenth_of_the_keys() -> Result<()> {
    let mut market = trade(Market { offers: true, ..Market::default() })?;
    for tenth in 1..=10 {
        let each = market.metric(&format!("bought.tenth_{tenth}"))? / 1000.0;
        assert!((each - 31.6).abs() < 0.4, "{each} in tenth {tenth}");
    }
    Ok(())
}

fn assert_repeats<M: Model>() -> Result<()> {
    let start = || Simulation::new(M::default(), &Options::new().entities(2500).steps(30));
    let finish = |mut simulation: Simulation<M>, threads| {
        simulation.schedule.settings_mut().inline_small_steps = false;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| simulation.run()).map(|()| simulation.world.state_hash())
    };
    let (mut halted, folder) = (start()?, tempfile::tempdir().unwrap());
    (0..13).try_for_each(|_| halted.step())?;
    let file = folder.path().join("halted.ckpt");
    halted.save_checkpoint(&file)?;
    assert_eq!(finish(start()?, 1)?, finish(Simulation::resume(&file)?, 3)?);
    Ok(())
}

#[test]
fn all_end_in_the_same_state_across_a_checkpoint_and_thread_counts() -> Result<()> {
    assert_repeats::<Traffic>()?;
    assert_repeats::<Market>()?;
    assert_repeats::<Supply>()
}
