//! A model's result depends on its seed, and on nothing about how it is run or watched.

use std::io::Cursor;

use throng::{Checkpoint, Key};
use throng_models::{Ants, Flock, Lj, Schelling, Town, WolfSheep};
use throng_sim::space::Rebuild;
use throng_sim::{Model, Options, Simulation};
use throng_testing::Folder;

use crate::calls::Calls;

fn assert_one_hash_per_seed(call: &str) {
    let folder = Folder::new();
    let outcome = |options: &str| {
        let report = folder.json(&format!("{call} {options}"));
        (report["state_hash"].clone(), report["metrics"].clone())
    };
    let expected = outcome("--threads 1");
    let variations = [
        "--threads 2",
        "--threads 3",
        "--threads 8",
        "--no-fuse",
        "--simd baseline",
        "--profile --trace t.json --metrics m.csv",
    ];
    for options in variations {
        assert_eq!(outcome(options), expected, "{options}");
    }
    let other = outcome("--seed 1");
    assert!(other.0 != expected.0 && other.1 != expected.1);
}

#[test]
fn epidemic_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run epidemic --entities 50k --set initial=10k --steps 6");
}

#[test]
fn particles_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run particles --entities 40k --set dt=0.1 --set gusts=10 --steps 6");
}

#[test]
fn lj_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run lj --entities 1372 --set cutoff=1.6 --set skin=0.1 --steps 6");
}

#[test]
fn flock_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run flock --entities 10k --steps 4");
}

#[test]
fn wolf_sheep_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run wolf-sheep --entities 10k --set density=2 --steps 4");
}

#[test]
fn town_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed(
        "run town --entities 10k --set initial=3000 --set vaccination=3 --steps 7",
    );
}

#[test]
fn schelling_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run schelling --entities 3k --steps 3");
}

#[test]
fn ants_has_one_state_hash_per_seed() {
    assert_one_hash_per_seed("run ants --entities 3k --steps 25");
}

#[test]
fn the_order_of_rows_changes_no_state_of_a_model_in_space() {
    fn assert_unmoved<M: Model>() {
        let options = Options::new().entities(256);
        let [mut plain, mut shuffled] =
            [(); 2].map(|()| Simulation::new(M::default(), &options).unwrap());
        for step in 1..=15 {
            let rng = shuffled.world.rng("shuffle");
            shuffled.world.sort_rows(|key: &Key| rng.fork(key.0).bits()).unwrap();
            plain.step().and_then(|()| shuffled.step()).unwrap();
            assert_eq!(plain.world.state_hash(), shuffled.world.state_hash(), "{} {step}", M::NAME);
        }
    }
    assert_unmoved::<Lj>();
    assert_unmoved::<Flock>();
    assert_unmoved::<WolfSheep>();
    assert_unmoved::<Town>();
    assert_unmoved::<Schelling>();
    assert_unmoved::<Ants>();
}

/// A checkpoint keeps no index and no list, so this also builds those again before every step.
#[test]
fn a_model_in_space_resumes_after_any_step_with_the_same_states_and_metrics() {
    fn assert_resumes<M: Model + Clone>(model: M, metric: &str) {
        let options = Options::new().entities(256);
        let [mut unbroken, mut resumed] =
            [(); 2].map(|()| Simulation::new(model.clone(), &options).unwrap());
        for step in 1..=14 {
            let mut file = Vec::new();
            resumed.world.write_checkpoint(&mut file, "").unwrap();
            resumed.world = Checkpoint::open(Cursor::new(file)).unwrap().restore().unwrap().0;
            resumed.schedule = model.schedule();
            if step % 2 == 0 {
                assert_eq!(resumed.metric(metric).unwrap(), unbroken.metric(metric).unwrap());
            }
            unbroken.step().and_then(|()| resumed.step()).unwrap();
            assert_eq!(
                resumed.world.state_hash(),
                unbroken.world.state_hash(),
                "{} {step}",
                M::NAME
            );
        }
    }
    assert_resumes(Lj::default(), "pressure");
    let mut careless = Lj::default();
    (careless.rebuild, careless.skin) = (Rebuild::Every(9), 0.05);
    assert_resumes(careless, "pressure");
    assert_resumes(Flock::default(), "polarisation");
    assert_resumes(WolfSheep::default(), "grass");
    assert_resumes(Town::default(), "infectious");
    assert_resumes(Schelling::default(), "happy");
    assert_resumes(Ants::default(), "scent");
}
