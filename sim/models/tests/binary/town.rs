//! The town's disease keeps to its layers, its stages and its dates.

use std::fmt::Write;

use throng_testing::Folder;

use crate::calls::Calls;

fn run<'a>(folder: &'a Folder, options: &str) -> impl Fn(&str) -> Vec<f64> + use<'a> {
    assert_eq!(folder.notes(&format!("run town --metrics m.csv {options}")), "");
    move |name| folder.numbers("m.csv", name)
}

/// Those who are susceptible at last.
fn left(folder: &Folder, options: &str) -> f64 {
    folder.json(&format!("run town {options}"))["metrics"]["susceptible"].as_f64().unwrap()
}

#[test]
fn the_stages_last_log_normal_times() {
    let folder = Folder::new();
    let column = run(
        &folder,
        "--entities 4000 --set initial=4000 --set latency=10 --set illness=20 --steps 110",
    );
    // The mean of a log-normal is its median times e^(σ² / 2).
    let mean_days =
        |name| column(name).iter().sum::<f64>() / 4000.0 / (0.35_f64.powi(2) / 2.0).exp();
    assert!(
        (mean_days("exposed") - 10.0).abs() < 0.2 && (mean_days("infectious") - 20.0).abs() < 0.4
    );
    // After 15 days those are left whose latency is 15.5 or more, which is 1.252 deviations up.
    assert!((column("exposed")[16] / 4000.0 - 0.105).abs() < 0.015);
}

/// All share a workplace, so they mix freely, with R₀ = 0.3135 × 6 e^(σ² / 2) = 2.
#[test]
fn one_workplace_from_a_table_has_the_final_size_of_free_mixing() {
    let mut table = String::from("id,age,household,workplace\n");
    (0..5000).for_each(|id| writeln!(table, "{id},30,{id},1").unwrap());
    let folder = Folder::new().with("p.csv", &table);
    let left = left(&folder, "--scene p.csv --set work=0.3135 --set initial=20 --steps 250");
    assert!((left / 5000.0 - 0.203).abs() < 0.03, "{left}");
}

#[test]
fn a_disease_keeps_to_the_groups_of_a_table() {
    let folder = Folder::new().with(
        "p.csv",
        "age,household,school,workplace,Stage\n40,1,,,Infectious\n9,1,7,,Susceptible\n10,2,7,,Susceptible\n\
         35,2,,7,Susceptible\n70,3,,,Susceptible\n50,4,,7,Susceptible\n",
    );
    let left = |options| {
        left(&folder, &format!("--scene p.csv --set home=9 --set school=9 --set work=9 {options}"))
    };
    assert_eq!([left(""), left("--set work=0"), left("--set schools_close=1")], [1.0, 2.0, 4.0]);
    assert_eq!(left("--set schools_close=1 --set schools_open=2"), 1.0);
}

#[test]
fn incidence_adds_up_and_measures_spare_those_that_they_are_for() {
    let folder = Folder::new();
    let cases = |options| {
        let column =
            run(&folder, &format!("--entities 3000 --set initial=30 --steps 70 {options}"));
        let by_age = ["below_18", "18_to_40", "40_to_65", "from_65"]
            .map(|it| column(&format!("cases.{it}")));
        (
            by_age.map(|it| it.iter().sum::<f64>()),
            column("susceptible")[70],
            column("vaccinated")[70],
        )
    };
    let (plain, susceptible, _) = cases("");
    assert_eq!(plain.iter().sum::<f64>() + 30.0 + susceptible, 3000.0);
    assert!(cases("--set schools_close=1").0[0] < 0.7 * plain[0]);
    let (by_age, _, vaccinated) = cases("--set vaccination=1");
    assert!(plain[3] > 0.0 && by_age[3] == 0.0 && (870.0..=900.0).contains(&vaccinated));
    assert!(cases("--set immunity=5").0.iter().sum::<f64>() > 3000.0, "some are infected twice");
}
