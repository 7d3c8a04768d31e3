//! A model's result depends on its seed, and on nothing about how it is run or watched.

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
