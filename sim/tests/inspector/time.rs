//! Playing gives the states of a plain run, and Stop gives back the world as it was edited.

use serde_json::{Value, json};
use throng_sim::{Options, Simulation};
use throng_testing::each;

use crate::served::{CART, Served, yard};
use crate::yard::Yard;

pub(crate) fn hash_at(mut simulation: Simulation<Yard>, step: u64) -> Value {
    simulation.last_step = Some(step);
    simulation.run().unwrap();
    format!("{:016x}", simulation.world.state_hash()).into()
}

#[test]
fn watching_changes_no_state_hash() {
    let served = Served::new(yard(200));
    let look = || {
        let frame = "frame?x=Spot.x&y=Spot.y&colour=Drift:direction";
        let routes = ["entities?search=cart", "entity?id=1v1", "components", "templates", "fields"];
        for route in routes.into_iter().chain([frame, "frame", "metrics", "schedule", "scene"]) {
            served.get(route);
        }
    };
    look();
    assert_eq!(served.hash(), hash_at(yard(200), 0));
    served.post("speed", json!({"speed": null}));
    for until in [1, 20, 300] {
        served.post("play", json!({"until": until}));
        assert_eq!(served.wait(look)["step"], until);
        assert_eq!(served.hash(), hash_at(yard(200), until));
    }
}

#[test]
fn stop_brings_back_the_edited_world_with_its_undo() {
    let served = Served::yard();
    let unedited = served.hash();
    served.edit(json!({"op": "set", "entity": CART, "component": "Drift", "value": [0, 2]}));
    let edited = served.hash();

    assert_eq!(served.order("step")["mode"], "paused");
    let stepped = served.hash();
    assert_eq!(served.edit(json!({"op": "delete", "entity": CART}))["entities"], 1);
    served.order("undo");
    assert_eq!(served.hash(), stepped);
    served.edit(json!({"op": "delete", "entity": CART}));
    assert_eq!(served.order("play")["mode"], "playing");

    let state = served.order("stop");
    assert_eq!((&state["mode"], &state["step"]), (&json!("editing"), &json!(0)));
    assert_eq!(served.hash(), edited);
    assert_eq!(served.get("metrics")[0]["points"], json!([[0, 0.0]]));
    served.order("step");
    assert_eq!(served.hash(), stepped);
    served.order("stop");
    served.order("undo");
    assert_eq!(served.hash(), unedited);
}

#[test]
fn step_that_panics_pauses_the_run_and_loses_no_edit() {
    let served = Served::new(
        Simulation::new(Yard { accident: Some(3), pace: 1.0 }, &Options::default()).unwrap(),
    );
    served.edit(json!({"op": "rename", "entity": CART, "name": "Wagon"}));
    let edited = served.hash();
    served.order("play");
    let failure = "step 3 failed: the program panicked: a wheel broke";
    assert_eq!(served.wait(|| {})["obstacle"], failure);
    assert_eq!(served.refusal("step", json!({})), failure);
    assert!(served.refusal("save-checkpoint", json!({})).contains(failure));
    served.order("stop");
    assert_eq!(served.hash(), edited);
    assert_eq!(served.order("step")["step"], 1);
}

#[test]
fn saved_checkpoint_goes_on_as_the_session_does() {
    let served = Served::yard();
    served.order("step");
    served.edit(json!({"op": "duplicate", "entity": CART}));
    served.order("save-checkpoint");
    served.order("step");
    assert_eq!(
        served.hash(),
        hash_at(Simulation::resume(served.file("yard.checkpoint")).unwrap(), 2)
    );
}

#[test]
fn schedule_has_its_stages_and_after_a_step_its_times() {
    let served = Served::new(yard(100));
    let schedule = served.get("schedule");
    assert_eq!(each(&schedule["stages"], "name"), json!([null, "late"]));
    assert_eq!(each(&schedule["stages"][0]["waves"][0], "kind"), json!(["row", "general"]));
    assert_eq!(schedule["timeline"], Value::Null);

    served.order("step");
    served.order("step");
    let schedule = served.get("schedule");
    let drift = &schedule["stages"][0]["waves"][0][0]["systems"][0];
    assert_eq!((&drift["name"], &drift["rows"]), (&json!("drift"), &json!(98.0)));
    assert!(drift["seconds"].is_f64() && drift["access"].to_string().contains("writes `Spot`"));
    assert_eq!(schedule["timeline"]["step"], 2);
    assert!(each(&schedule["timeline"]["spans"], "name").to_string().contains("\"risk\""));

    let ranking = schedule["ranking"].as_array().unwrap();
    assert!(ranking.is_sorted_by(|a, b| a["seconds"].as_f64() >= b["seconds"].as_f64()));
    for (name, kind) in [("drift", "system"), ("risk", "system"), ("other", "phase")] {
        assert!(ranking.iter().any(|it| it["name"] == name && it["kind"] == kind), "{name}");
    }
    assert!(schedule["serial_share"].as_f64().is_some_and(|it| it > 0.0 && it <= 1.0));

    served.order("stop");
    let schedule = served.get("schedule");
    assert_eq!((&schedule["ranking"], &schedule["timeline"]), (&json!([]), &Value::Null));
}
