//! The epidemic gives the answers that theory and graph search give.

use serde_json::json;
use throng_models::Epidemic;
use throng_sim::{Options, Simulation};
use throng_testing::{Folder, messages, real_data};

use crate::calls::Calls;

const WAVE: &str = "run epidemic --set transmit=1 --set recover=1 --metrics m.csv";

#[test]
fn default_run_reaches_the_final_size_for_a_reproduction_number_of_two() {
    let report = Folder::new().json("run epidemic");
    let count = |name: &str| report["metrics"][name].as_u64().unwrap();
    assert_eq!(report["entities"], 1_000_000);
    assert_eq!((count("infectious"), count("susceptible") + count("recovered")), (0, 1_000_000));
    assert!(count("recovered").abs_diff(796_800) <= 5_000, "{report}");
}

#[test]
#[ignore = "needs the folder of real data in THRONG_TEST_DATA"]
fn certain_infection_spreads_by_the_layers_of_the_coauthor_network() {
    let folder = Folder::new();
    std::fs::copy(real_data("networks/ca-GrQc.txt"), folder.path("net.txt")).unwrap();
    let report = folder.json(&format!("{WAVE} --input net.txt --set first=3466"));
    let layers = [1, 8, 36, 258, 876, 1365, 1058, 407, 106, 38, 4, 1, 0];
    assert_eq!(folder.numbers("m.csv", "infectious"), layers.map(f64::from));
    assert_eq!((&report["entities"], &report["steps"]), (&json!(5242), &json!(12)));
    assert_eq!(report["metrics"], json!({"susceptible": 1084, "infectious": 0, "recovered": 4158}));
}

#[test]
fn certain_infection_spreads_one_edge_a_step_and_reaches_each_agent_once() {
    let folder = Folder::new().with("net.csv", "ann,bob\nann,cat\nbob,dan\ncat,dan\neve,eve\n");
    folder.json(&format!("{WAVE} --input net.csv --set first=ann"));
    let expected = "step,susceptible,infectious,recovered\n0,4,1,0\n1,2,2,1\n2,1,1,3\n3,1,0,4\n";
    assert_eq!(folder.read("m.csv"), expected);
}

#[test]
fn agent_who_is_made_infectious_by_an_edit_infects_recovers_and_is_counted() {
    let mut epidemic = Epidemic::default();
    (epidemic.initial, epidemic.transmit) = (0, 1.0);
    let mut simulation = Simulation::new(epidemic, &Options::new().entities(100)).unwrap();
    simulation.step().unwrap();
    let agent = simulation.world.find(throng::Key(7)).unwrap();
    simulation.world.edit(agent).unwrap().set("Health", "", "Infectious").unwrap();
    assert_eq!(simulation.metric("infectious").unwrap(), 1.0);
    simulation.run().unwrap();
    assert_eq!(simulation.metric("recovered").unwrap(), 100.0);
}

#[test]
fn scene_with_an_agent_deleted_disabled_or_duplicated_runs_and_reaches_all_the_others() {
    let agent = |id: u64, rest: &str| format!("{{Entity: {id}, Health: Susceptible, {rest}}}");
    let keyed = |keys: [u64; 2]| keys.map(|key| agent(key, &format!("Key: {key}"))).join(", ");
    for (others, active) in [
        (keyed([2, 3]), 3),
        (format!("{}, {}", keyed([2, 3]), agent(1, "Key: 1, Enabled: false")), 3),
        (format!("{}, {}", keyed([1, 2]), agent(3, "Name: copy")), 4),
    ] {
        let scene = format!("Entities: [{{Entity: 9, Health: Infectious, Key: 0}}, {others}]");
        let folder = Folder::new().with("s.yaml", &scene);
        let call = format!("{WAVE} --set contacts=50 --scene s.yaml");
        let expected = json!({"susceptible": 0, "infectious": 0, "recovered": active});
        assert_eq!((&folder.json(&call)["metrics"], &*folder.notes(&call)), (&expected, ""));
    }
}

#[test]
fn order_of_the_lines_of_a_network_changes_nothing() {
    let edges = (0..600).map(|edge| format!("n{} n{}\n", edge % 200, edge * edge % 199));
    let folder = Folder::new()
        .with("forward", &edges.clone().collect::<String>())
        .with("backward", &edges.rev().collect::<String>());
    let hash = |file| folder.json(&format!("run epidemic --input {file}"))["state_hash"].clone();
    assert_eq!(hash("forward"), hash("backward"));
}

#[test]
fn reader_notes_go_to_standard_error() {
    let folder = Folder::new().with("net", "1 2 0.5\n2 3 0.5\n");
    let output = folder.command("run epidemic --input net --set first=1 --json").output().unwrap();
    assert!(output.status.success());
    assert_eq!(messages(&output).lines().count(), 1);
    assert!(messages(&output).starts_with("note: net:1: "));
}

#[test]
fn population_below_the_default_outbreak_starts_wholly_infectious() {
    assert_eq!(
        Folder::new().json("run epidemic --entities 3 --steps 0")["metrics"]["infectious"],
        3
    );
}

#[test]
fn first_names_an_agent_by_number_without_a_network() {
    let report = Folder::new().json("run epidemic --entities 100 --set first=99 --set transmit=0");
    assert_eq!(report["metrics"], json!({"susceptible": 99, "infectious": 0, "recovered": 1}));
}

#[test]
fn code_and_command_line_reach_the_same_state() {
    let options = Options::new().entities(3000).seed(7);
    let mut simulation = Simulation::new(Epidemic::default(), &options).unwrap();
    simulation.run().unwrap();
    let report = Folder::new().json("run epidemic --entities 3000 --seed 7");
    assert_eq!(report["state_hash"], format!("{:016x}", simulation.world.state_hash()));
    assert_eq!(report["metrics"]["recovered"].as_f64(), simulation.metric("recovered").ok());
}
