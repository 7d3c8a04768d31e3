//! Edits go through the kernel's checked calls, can be taken back exactly, and can be saved.

use serde_json::{Value, json};
use throng::{Scene, World};
use throng_testing::each;

use crate::served::{CART, LANTERN, POST, Served};
use crate::yard::{Lamp, Spot};

fn set(component: &str, path: &str, value: Value) -> Value {
    json!({"op": "set", "entity": LANTERN, "component": component, "path": path, "value": value})
}

#[test]
fn bad_edit_says_why_and_changes_nothing() {
    let served = Served::yard();
    let before = served.hash();
    for (edit, words) in [
        (
            set("Lamp", "power", json!(2)),
            "`Lamp.power`: expected a number that is at least 0 and at most 1",
        ),
        (set("Spot", "x", json!("far")), "`Spot.x`: expected a number"),
        (set("Lamp", "hours", json!(1)), "run-time only"),
        (set("Lamp", "powr", json!(1)), "did you mean `power`"),
        (
            json!({"op": "remove", "entity": LANTERN, "component": "Battery"}),
            "while `Lamp` requires it",
        ),
        (json!({"op": "add", "entity": LANTERN, "component": "Lamp"}), "has `Lamp` already"),
        (json!({"op": "add", "entity": CART, "component": "Trap"}), "panicked: sprung"),
        (json!({"op": "move", "entity": CART, "parent": LANTERN}), "its own ancestor"),
        (json!({"op": "create", "parent": "77v1"}), "entity 77v1 does not exist"),
        (json!({"op": "spawn", "template": "Barel"}), "did you mean `Barrel`"),
        (
            json!({"op": "mute", "entity": CART, "event": "Dusk", "muted": true}),
            "listens to `Dusk`",
        ),
    ] {
        let refusal = served.refusal("edit", edit);
        assert!(refusal.contains(words), "{refusal}");
        assert_eq!(served.hash(), before, "{refusal}");
    }
    let state = served.get("state");
    assert_eq!((&state["undo"], &state["unsaved"]), (&Value::Null, &json!(false)));
}

#[test]
fn each_kind_of_edit_is_undone_and_redone_exactly() {
    let served = Served::yard();
    let mut hashes = vec![served.hash()];
    for edit in [
        set("Lamp", "power", json!(0.25)),
        json!({"op": "create", "name": "Shed", "parent": CART}),
        json!({"op": "spawn", "template": "Barrel"}),
        json!({"op": "duplicate", "entity": CART}),
        json!({"op": "move", "entity": POST, "before": LANTERN}),
        json!({"op": "move", "entity": POST}),
        json!({"op": "enable", "entity": CART, "enabled": false}),
        json!({"op": "enable", "entity": POST, "component": "Spot", "enabled": false}),
        json!({"op": "rename", "entity": POST, "name": "Post"}),
        json!({"op": "tag", "entity": POST, "tag": "tall", "carried": true}),
        json!({"op": "mute", "entity": LANTERN, "event": "Dusk", "muted": true}),
        json!({"op": "add", "entity": POST, "component": "Lamp", "value": {"power": 1}}),
        json!({"op": "remove", "entity": POST, "component": "Trailer"}),
        json!({"op": "delete", "entity": CART}),
    ] {
        served.edit(edit.clone());
        assert_ne!(Some(&served.hash()), hashes.last(), "{edit}");
        hashes.push(served.hash());
    }
    assert_eq!(served.get("state")["undo"], "delete 0v1");
    for hash in hashes.iter().rev().skip(1) {
        served.order("undo");
        assert_eq!(served.hash(), *hash);
    }
    assert_eq!(served.refusal("undo", json!({})), "there is nothing to undo");
    for hash in &hashes[1..] {
        served.order("redo");
        assert_eq!(served.hash(), *hash);
    }
}

#[test]
fn added_component_brings_what_it_requires_and_hooks_fire_once() {
    let served = Served::yard();
    served.edit(json!({"op": "add", "entity": CART, "component": "Lamp"}));
    served.edit(json!({"op": "rename", "entity": CART, "name": "Wagon"}));
    served.order("undo");
    assert_eq!(served.component(CART, "Lamp")["value"]["power"], 0.5);
    assert_eq!(served.component(CART, "Battery")["value"]["added"], 1);
    assert_eq!(served.entity(CART)["events"], json!([{"name": "Dusk", "muted": false}]));
}

#[test]
fn system_sees_an_edit_as_a_change() {
    let served = Served::yard();
    served.order("step");
    served.order("step");
    served.edit(set("Lamp", "power", json!(1)));
    served.order("step");
    let noticed = json!([[0, 0.0], [1, 1.0], [2, 1.0], [3, 2.0]]);
    assert_eq!(served.get("metrics")[0], json!({"name": "noticed", "points": noticed}));
}

#[test]
fn binding_shows_its_target_or_what_it_lacks() {
    let served = Served::yard();
    let trailer = served.component(POST, "Trailer");
    assert_eq!((&trailer["active"], &trailer["bindings"][0]["count"]), (&json!(false), &json!(0)));
    assert!(trailer["bindings"][0]["wanted"].as_str().unwrap().contains("`Drift`"), "{trailer}");
    served.edit(json!({"op": "move", "entity": POST, "parent": LANTERN}));
    let trailer = served.component(POST, "Trailer");
    assert_eq!(trailer["active"], true);
    assert_eq!(trailer["bindings"][0]["targets"], json!([{"id": CART, "name": "Cart"}]));
}

#[test]
fn hidden_component_is_neither_shown_nor_offered_and_unknown_one_is_kept() {
    let served = Served::yard();
    assert_eq!(each(&served.entity(CART)["components"], "name"), json!(["Drift", "Name", "Spot"]));
    let offered = each(&served.get("components"), "name").to_string();
    assert!(offered.contains("\"Trap\"") && !offered.contains("Secret"), "{offered}");
    let kept = &served.entity(POST)["kept"][0];
    assert_eq!((&kept["name"], &kept["value"]["depth"]), (&json!("Rust"), &json!(0.25)));
}

#[test]
fn saved_scene_has_the_edits_to_the_last_digit() {
    let served = Served::yard();
    served.edit(set("Lamp", "serial", json!("18446744073709551615")));
    assert_eq!(served.edit(set("Spot", "y", json!(0.1)))["unsaved"], true);
    assert_eq!(served.component(LANTERN, "Lamp")["value"]["serial"], "18446744073709551615");
    assert_eq!(served.order("save-scene")["unsaved"], false);

    let text = std::fs::read_to_string(served.file("yard.yaml")).unwrap();
    assert_eq!(served.get("scene")["yaml"], text);
    let mut world = World::new();
    let lantern = world.load_scene(&text.parse::<Scene>().unwrap()).unwrap().entities[1];
    assert_eq!(world.get::<Lamp>(lantern).unwrap().serial, u64::MAX);
    assert_eq!(world.get::<Spot>(lantern).unwrap().0.y, 0.1);
    assert!(text.contains("depth: 0.25") && text.contains("Secret"), "{text}");

    assert_eq!(served.order("undo")["unsaved"], true);
    assert_eq!(served.edit(set("Spot", "y", json!(5)))["unsaved"], true);
}

#[test]
fn scene_that_was_changed_elsewhere_is_replaced_only_at_the_second_asking() {
    let served = Served::yard();
    served.order("save-scene");
    served.order("save-scene");
    let read = || std::fs::read_to_string(served.file("yard.yaml")).unwrap();
    std::fs::write(served.file("yard.yaml"), "an hour's work").unwrap();

    let (status, answer) = served.call("POST", "save-scene", "{}");
    assert_eq!((status, &*read()), (409, "an hour's work"));
    assert!(answer["error"].as_str().unwrap().contains("another program has changed"), "{answer}");
    served.order("save-scene");
    assert_eq!(served.get("scene")["yaml"], read());
}

#[test]
fn added_key_is_a_free_one() {
    let served = Served::yard();
    for (entity, key) in [(CART, 0), (POST, 1)] {
        served.edit(json!({"op": "add", "entity": entity, "component": "Key", "value": null}));
        assert_eq!(served.component(entity, "Key")["value"], key);
    }
}

#[test]
fn plain_value_of_an_unknown_component_is_edited_and_keeps_its_kind() {
    let served = Served::yard();
    let set = |path, value| json!({"op": "set", "entity": POST, "component": "Rust", "path": path, "value": value});
    assert!(
        served.refusal("edit", set("depth", "deep")).contains("`Rust.depth`: expected a number")
    );
    assert!(served.refusal("edit", set("width", "1")).contains("no field \"width\""));
    served.edit(set("depth", "0.5"));
    served.edit(set("note", "7"));
    assert_eq!(served.entity(POST)["kept"][0]["value"], json!({"depth": 0.5, "note": "7"}));
    served.order("undo");
    served.order("undo");
    assert_eq!(served.entity(POST)["kept"][0]["value"]["depth"], 0.25);
}

#[test]
fn roots_are_listed_and_saved_in_the_order_that_they_were_given() {
    let served = Served::yard();
    let roots = || each(&served.get("entities")["rows"], "id");
    served.edit(json!({"op": "move", "entity": POST, "before": CART}));
    served.edit(json!({"op": "create", "name": "Shed"}));
    assert_eq!(roots(), json!([POST, CART, "3v1"]));
    let text = served.get("scene")["yaml"].take();
    let places = ["Name: \"<img", "Name: Cart", "Name: Lantern", "Name: Shed"]
        .map(|it| text.as_str().unwrap().find(it));
    assert!(places[0].is_some() && places.is_sorted(), "{text}");

    served.edit(json!({"op": "move", "entity": LANTERN, "before": POST}));
    assert_eq!(roots(), json!([LANTERN, POST, CART, "3v1"]));
    (0..3).for_each(|_| _ = served.order("undo"));
    assert_eq!(roots(), json!([CART, POST]));
}
