//! Wolves, sheep and grass keep their rules.

use throng_testing::Folder;

use crate::calls::Calls;

/// The sheep, wolves and grass at each step.
fn history(options: &str) -> [Vec<f64>; 3] {
    let folder = Folder::new();
    folder.json(&format!("run wolf-sheep --metrics m.csv {options}"));
    ["sheep", "wolves", "grass"].map(|name| folder.numbers("m.csv", name))
}

const BARREN: &str = "--set sheep_birth=0 --set wolf_birth=0";

#[test]
fn wolves_boom_after_sheep_and_both_survive() {
    let [sheep, wolves, _] = history("--entities 1500 --steps 90");
    let peak = |counts: &[f64]| (0..60).max_by_key(|&step| counts[step] as u64).unwrap();
    assert!(peak(&sheep) < peak(&wolves) && wolves[peak(&wolves)] > 2.0 * wolves[0]);
    assert!(sheep.iter().chain(&wolves).all(|&count| count > 0.0));
}

/// Without gains at the start an animal has 1 energy, and with 13 it has less than 27.
#[test]
fn animals_without_food_die_when_their_energy_is_spent() {
    let [sheep, ..] = history("--entities 200 --steps 1 --set sheep_gain=0");
    assert_eq!(sheep, [160.0, 0.0]);
    let [_, wolves, _] = history(&format!("--entities 500 --steps 27 --set wolves=1 {BARREN}"));
    assert!(wolves[1] == 500.0 && wolves[26] > 0.0 && wolves[27] == 0.0, "{wolves:?}");
}

#[test]
fn a_birth_splits_the_energy_and_makes_none() {
    let [_, wolves, _] = history("--entities 100 --steps 5 --set wolves=1 --set wolf_birth=1");
    // Energies below 27 fall below 13, 6, 2.5 and 0.75, which the next step uses up.
    assert!(wolves[1] == 200.0 && wolves[4] > 0.0 && wolves[5] == 0.0, "{wolves:?}");
}

/// All are in one cell.
#[test]
fn one_sheep_feeds_one_wolf_and_one_tuft_one_sheep() {
    let meals = |options: &str| {
        let call = format!("run wolf-sheep --steps 1 --set density=100 --set regrowth=1 {BARREN}");
        let report = Folder::new().json(&format!("{call} --profile {options}"));
        let systems = report["systems"].as_array().unwrap();
        let eat = systems.iter().find(|system| system["name"] == "eat").unwrap();
        (eat["rows"].as_u64().unwrap(), report["metrics"]["sheep"].as_u64().unwrap())
    };
    assert_eq!(meals("--entities 10 --set wolves=0"), (1, 10));
    // The sheep has its last meal too.
    assert_eq!(meals("--entities 10 --set wolves=0.9"), (2, 0));
}

#[test]
fn grass_that_nobody_eats_is_all_grown_after_the_time_of_regrowth() {
    let [.., grass] = history("--entities 120 --steps 10 --set wolves=1");
    assert!(grass[0] < 250.0 && grass[9] < 400.0 && grass[10] == 400.0, "{grass:?}");
}
