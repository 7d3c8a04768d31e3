//! Settings change at once or on Restart, and a run that has ended can still be compared with.

use serde_json::{Value, json};
use throng_sim::{Options, Simulation};
use throng_testing::each;

use crate::served::{CART, Served, yard};
use crate::time::hash_at;
use crate::yard::Yard;

fn pace(value: f32) -> Value {
    json!({"parameters": {"pace": value}})
}

#[test]
fn changeable_parameter_changes_at_once_and_outlasts_undo_and_stop() {
    let served = Served::yard();
    served.order("step");
    served.edit(json!({"op": "delete", "entity": CART}));
    assert_eq!(served.post("settings", pace(3.0))["pending"], false);
    served.order("undo");
    served.order("step");
    let mut plain = yard(3);
    plain.step().unwrap();
    plain.set("pace", "3").unwrap();
    assert_eq!(served.hash(), hash_at(plain, 2));
    let change = json!({"after_step": 1, "parameter": "pace", "value": "3"});
    assert_eq!(served.get("settings")["run"]["changes"], json!([change]));

    served.order("stop");
    served.order("step");
    let quick = Simulation::new(Yard { pace: 3.0, accident: None }, &Options::new()).unwrap();
    assert_eq!(served.hash(), hash_at(quick, 1));
}

#[test]
fn other_settings_wait_for_restart_which_keeps_the_earlier_curves() {
    let served = Served::yard();
    served.order("step");
    let (before, curves) = (served.hash(), served.get("metrics"));
    let wishes =
        json!({"parameters": {"accident": "9"}, "seed": "18446744073709551615", "entities": "1k"});
    assert_eq!(served.post("settings", wishes)["pending"], true);
    let accident = served.get("settings")["parameters"][1].take();
    assert_eq!(
        [&accident["value"], &accident["next"], &accident["allowed"]],
        ["", "9", "a whole number of at least 1"]
    );
    assert_eq!(served.hash(), before);

    assert_eq!(served.order("restart")["pending"], false);
    served.order("step");
    let options = Options::new().seed(u64::MAX).entities(1000);
    assert_eq!(
        served.hash(),
        hash_at(Simulation::new(Yard { pace: 1.0, accident: Some(9) }, &options).unwrap(), 1)
    );
    let runs = served.get("runs");
    assert_eq!((each(&runs, "metrics"), &runs[0]["run"]["seed"]), (json!([curves]), &json!("0")));
    assert!(
        served.get("csv?run=1")["csv"]
            .as_str()
            .unwrap()
            .starts_with("step,noticed,reach\n0,0,-8.0\n1,1,")
    );
    assert_eq!(served.order("forget-runs")["earlier_runs"], 0);
}

#[test]
fn bad_setting_says_why_and_changes_none() {
    let served = Served::yard();
    let before = served.get("settings");
    for (wishes, words) in [
        (pace(5.0), "`pace` must be a number from 0 to 4"),
        (json!({"parameters": {"pace": 2, "acident": 1}}), "did you mean `accident`"),
        (json!({"parameters": {"pace": 2}, "seed": -1}), "`seed` must be a whole number"),
        (json!({"entities": 0}), "at least 1"),
    ] {
        let (status, answer) = served.call("POST", "settings", &wishes.to_string());
        assert!(status == 400 && answer["error"].as_str().unwrap().contains(words), "{answer}");
        assert_eq!(served.get("settings"), before);
    }
    served.order("step");
    served.post("settings", json!({"entities": "1e15"}));
    assert!(served.refusal("restart", json!({})).contains("of memory"));
    assert_eq!(served.get("state")["step"], 1);
}

#[test]
fn resources_are_read_edited_and_undone_but_the_parameters_are_none() {
    let served = Served::yard();
    let set = |name, value: Value| json!({"op": "set_resource", "resource": name, "value": value});
    assert_eq!(each(&served.get("resources"), "name"), json!(["Noticed"]));
    assert!(served.refusal("edit", set("Noticed", json!(-1))).starts_with("`Noticed`: expected"));
    assert!(served.refusal("edit", set("Yard", json!({}))).contains("no resource \"Yard\""));
    served.edit(set("Noticed", json!(40)));
    assert_eq!(served.get("metrics")[0]["points"], json!([[0, 40.0]]));
    served.order("undo");
    assert_eq!(served.get("resources")[0]["value"], 0);
}

#[test]
fn edits_within_a_run_are_unsaved_until_a_save_or_a_download() {
    let served = Served::yard();
    let unsaved = |state: Value| [&state["unsaved"], &state["unsaved_in_run"]].map(|it| it == true);
    assert_eq!(unsaved(served.order("step")), [false; 2]);
    assert_eq!(unsaved(served.edit(json!({"op": "create", "name": "Shed"}))), [true; 2]);
    assert_eq!(unsaved(served.order("step")), [true; 2]);
    let state = served.order("download-scene");
    assert!(state["yaml"].as_str().unwrap().contains("Shed"));
    assert_eq!(unsaved(state), [false; 2]);
}

#[test]
fn long_curve_keeps_its_peak_and_the_table_every_step() {
    let served = Served::yard();
    let notice =
        |value| served.edit(json!({"op": "set_resource", "resource": "Noticed", "value": value}));
    let play = |until| (served.post("play", json!({"until": until})), served.wait(|| {}));
    served.post("speed", json!({"speed": null}));
    play(100);
    notice(1249);
    served.get("metrics");
    served.order("step");
    notice(5);
    served.get("metrics");
    play(2000);
    let points = served.get("metrics")[0]["points"].take();
    assert!(
        points.as_array().unwrap().len() <= 400
            && points.as_array().unwrap().contains(&json!([100, 1249.0])),
        "{points}"
    );
    assert_eq!(served.get("csv")["csv"].as_str().unwrap().lines().count(), 2002);
}
