//! The fountain is in its steady state from the start.

use throng_testing::Folder;

use crate::calls::Calls;

#[test]
fn population_stays_near_the_one_asked_for_through_several_lifetimes() {
    let folder = Folder::new();
    folder.json("run particles --entities 4000 --set dt=0.1 --steps 150 --metrics m.csv");
    let population = folder.numbers("m.csv", "particles");
    assert_eq!(population[0], 4000.0);
    assert!(population.iter().all(|count| (count - 4000.0).abs() < 120.0), "{population:?}");
    assert!(population.iter().any(|&count| count != 4000.0));
}

#[test]
fn gusts_push_the_mist_and_nothing_else() {
    let folder = Folder::new();
    let drift = |options: &str| {
        let report = folder.json(&format!("run particles --entities 2000 --steps 20 {options}"));
        report["metrics"]["drift"].as_f64().unwrap()
    };
    assert!(drift("--set gusts=50") > drift("--set gusts=0") + 0.1);
    assert_eq!(drift("--set gusts=50 --set mist=0"), drift("--set gusts=0 --set mist=0"));
}

#[test]
fn metrics_stay_finite_at_the_ends_of_every_range() {
    let extremes = "--set dt=0.1 --set speed=100 --set wind=-50 --set drag=10 --set bounce=1";
    for options in [extremes, "--set dt=0.0001 --set speed=0 --set drag=0 --set bounce=0"] {
        let report =
            Folder::new().json(&format!("run particles --entities 1 --steps 99 {options}"));
        assert!(report["metrics"].as_object().unwrap().values().all(|value| value.is_number()));
    }
}
