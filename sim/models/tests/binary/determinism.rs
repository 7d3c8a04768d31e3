//! A model's result depends on its seed, and on nothing about how it is run or watched.

use throng::Key;
use throng_models::{Flock, Lj, WolfSheep};
use throng_sim::{Model, Options, Simulation};

use crate::Folder;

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
fn the_order_of_rows_changes_no_state_of_a_model_in_space() {
    fn assert_unmoved<M: Model>() {
        let options = Options { entities: Some(256), ..Options::default() };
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
}
