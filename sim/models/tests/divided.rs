//! The built-in models with threads for ranks. `mpirun/` has them under a real launcher.

use std::fs;

use throng::Ranks;
use throng::glam::DVec2;
use throng_models::{Ants, BirdPosition, Flock, Town, WolfSheep};
use throng_sim::space::Field;
use throng_sim::{Model, Options, Result, Simulation, on_ranks};

/// The state hash and some metrics, at the `last` step.
fn finish<M: Model>(
    mut simulation: Simulation<M>,
    last: u64,
    metrics: &[&str],
) -> Result<(u64, Vec<f64>)> {
    (simulation.world.steps()..last).try_for_each(|_| simulation.step())?;
    let readings = metrics.iter().map(|name| simulation.metric(name)).collect::<Result<_>>()?;
    Ok((simulation.world.state_hash(), readings))
}

/// Runs on many ranks, and then through checkpoints on other numbers of them.
#[track_caller]
fn assert_divides<M: Model + Clone + Sync>(
    model: M,
    options: Options,
    last: u64,
    metrics: &[&str],
) {
    let start = |ranks| Simulation::new(model.clone(), &options.clone().seed(2).ranks(ranks));
    let expected = finish(start(Ranks::default()).unwrap(), last, metrics).unwrap();
    assert!(expected.1.iter().all(|&metric| metric > 0.0), "{expected:?}");
    let ends = on_ranks(9, |ranks| finish(start(ranks)?, last, metrics)).unwrap();
    assert_eq!(ends, vec![expected.clone(); 9]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c");
    start(Ranks::default()).unwrap().save_checkpoint(&path).unwrap();
    for (count, until) in [(2, last / 4), (1, last / 2), (4, 3 * last / 4), (3, last - 1)] {
        let go_on = |ranks| {
            let mut simulation = Simulation::<M>::resume_on(&ranks, &path)?;
            (simulation.world.steps()..until).try_for_each(|_| simulation.step())?;
            simulation.save_checkpoint(&path)
        };
        on_ranks(count, go_on).unwrap();
    }
    assert_eq!(finish(Simulation::<M>::resume(&path).unwrap(), last, metrics).unwrap(), expected);
}

#[test]
fn wolves_and_sheep_meet_across_ranks() {
    let options = Options::new().entities(900);
    assert_divides(WolfSheep::default(), options, 16, &["sheep", "wolves", "grass"]);
}

#[test]
fn a_town_shares_its_households_schools_and_workplaces() {
    let mut town = Town::default();
    (town.vaccination, town.immunity, town.schools_close) = (Some(6), Some(3.0), Some(9));
    assert_divides(town, Options::new().entities(3000), 20, &["infectious", "vaccinated"]);
}

#[test]
fn ants_follow_a_scent_across_ranks() {
    assert_divides(Ants::default(), Options::new().entities(2000), 24, &["scent"]);

    let folder = tempfile::tempdir().unwrap();
    let row = |y: u32| {
        Vec::from_iter((0..30).map(|x| if (x + y).is_multiple_of(9) { "1" } else { "0" })).join(",")
    };
    fs::write(folder.path().join("m"), Vec::from_iter((0..47).map(row)).join("\n")).unwrap();
    assert_divides(Ants::default(), Options::new().input(folder.path().join("m")), 12, &["scent"]);
}

/// The ants are read from one side of the meadow to the other, and each move of a cut would copy the fields.
#[test]
fn even_cuts_stay_while_a_checkpoint_is_read() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::new().entities(160_000));
    let path = folder.path().join("c");
    Simulation::new(Ants::default(), &options).unwrap().save_checkpoint(&path).unwrap();
    let cells = |ants: Simulation<Ants>| ants.world.held::<Field>()[0].1.values().len();
    let held = on_ranks(4, |ranks| Simulation::resume_on(&ranks, &path).map(cells)).unwrap();
    assert_eq!(held, [held[0]; 4]);
}

#[test]
fn the_cuts_follow_a_flock_that_crowds_and_change_no_result() {
    const BIRDS: u64 = 8000;
    let run = |ranks| {
        let mut flock =
            Simulation::new(Flock::default(), &Options::new().entities(BIRDS).ranks(ranks))?;
        let side = flock.model.bounds(&flock.world).unwrap().high.x;
        // Nine tenths of the birds go to a square with a tenth of the area, which lies across an edge.
        for (key, at) in flock.world.query::<(throng::Key, &mut BirdPosition)>()? {
            if key.0 % 10 != 0 {
                at.0 = (at.0 * 0.1_f64.sqrt() + DVec2::new(0.9, 0.3) * side) % side;
            }
        }
        let held = (0..12).map(|_| flock.step().map(|()| flock.world.len()));
        Ok((held.collect::<Result<Vec<_>>>()?, flock.world.state_hash()))
    };
    let all = on_ranks(8, run).unwrap();
    let fullest = all.iter().flat_map(|(held, _)| held).max().unwrap();
    assert!(*fullest as f64 <= 1.15 * BIRDS as f64 / 8.0, "{fullest} birds on one rank");
    assert_eq!(all[0].1, on_ranks(1, run).unwrap()[0].1);
}
