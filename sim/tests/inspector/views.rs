//! The hierarchy comes a window at a time, and a large world as a sample.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use throng_testing::each;

use crate::served::{CART, LANTERN, POST, Served, yard};

#[test]
fn tree_shows_children_only_below_what_is_open() {
    let served = Served::yard();
    let rows = |query: &str| served.get(&format!("entities?{query}"))["rows"].take();
    assert_eq!(each(&rows(""), "id"), json!([CART, POST]));
    assert_eq!(each(&rows(""), "has_children"), json!([true, false]));
    assert_eq!(each(&rows("open=0v1"), "id"), json!([CART, LANTERN, POST]));
    assert_eq!(each(&rows("open=0v1"), "depth"), json!([0, 1, 0]));
    assert_eq!(served.get("entities?reveal=1v1")["opened"], json!([CART]));
}

#[test]
fn large_tree_comes_in_windows() {
    let served = Served::new(yard(100_000));
    let window = served.get("entities?offset=99997&limit=5");
    assert_eq!(window["total"], 99_999);
    assert_eq!(each(&window["rows"], "id"), json!(["99998v1", "99999v1"]));
    let around = served.get("entities?reveal=5000v1&limit=3");
    assert_eq!(each(&around["rows"], "id"), json!(["4999v1", "5000v1", "5001v1"]));
    assert_eq!(served.get("entities?limit=999999")["rows"].as_array().unwrap().len(), 1000);
    assert_eq!(served.get("entities?offset=18446744073709551615")["rows"], json!([]));
}

#[test]
fn search_goes_by_name_tag_component_and_id() {
    let served = Served::yard();
    for (search, found) in [
        ("LANT", json!([LANTERN])),
        ("wheel", json!([CART])),
        ("battery", json!([LANTERN])),
        ("rust", json!([POST])),
        ("2v1", json!([POST])),
        ("has:spot", json!([CART, LANTERN, POST])),
        ("has:spot+tag:wheeled", json!([CART])),
        ("name:wheeled", json!([])),
        ("tag:cart", json!([])),
        ("secret", json!([])),
    ] {
        let rows = served.get(&format!("entities?search={search}"))["rows"].take();
        assert_eq!(each(&rows, "id"), found, "{search}");
    }
}

#[test]
fn frame_places_and_colours_by_any_field() {
    let served = Served::yard();
    let suggested = served.get("fields")["suggested"].take();
    assert_eq!((&suggested["x"], &suggested["y"]), (&json!("Spot.x"), &json!("Spot.y")));
    let frame = |query: &str| served.get(&format!("frame?x=Spot.x&y=Spot.y&{query}"));

    let plain = frame("mark=1v1");
    assert_eq!((&plain["slots"], &plain["one_in"]), (&json!([0, 1, 2]), &json!(1)));
    assert_eq!((&plain["y"], &plain["mark"]), (&json!([0.0, 3.0, -6.0]), &json!([0.0, 3.0])));
    assert_eq!(
        plain["words"],
        json!(["Drift + Spot", "Battery + Lamp + Spot", "Spot + Trailer + Rust"])
    );
    assert_eq!(frame("colour=Lamp.power")["colours"], json!([null, 0.5, null]));
    assert_eq!(frame("colour=Rust.depth")["colours"], json!([null, null, 0.25]));
    assert_eq!(frame("colour=Spot:length")["colours"], json!([0.0, 3.0, 10.0]));
    assert_eq!(frame("colour=Spot:direction")["colours"][1], 90.0);
    assert_eq!(frame("colour=Lamp.beam")["words"], json!(["Steady", "Blinking"]));

    served.edit(json!({"op": "set", "entity": CART, "component": "Spot", "value": [5, 0]}));
    served.edit(json!({"op": "enable", "entity": CART, "enabled": false}));
    let nested = frame("relative=true");
    assert_eq!((&nested["x"], &nested["inactive"]), (&json!([5.0, 5.0, -8.0]), &json!([0, 1])));
}

#[test]
fn large_world_is_sampled_steadily_and_a_small_window_is_not() {
    let served = Served::new(yard(20_000));
    let frame = |query: &str| served.get(&format!("frame?x=Spot.x&y=Spot.y&limit=1000&{query}"));
    let slots = |frame: &Value| -> BTreeSet<u64> {
        serde_json::from_value(frame["slots"].clone()).unwrap()
    };
    let whole = frame("");
    assert_eq!(whole["one_in"], 32);
    assert!((500..750).contains(&slots(&whole).len()));

    let window = frame("left=100&right=109&bottom=0&top=99");
    assert_eq!((&window["one_in"], slots(&window).len()), (&json!(1), 200));
    served.order("step");
    assert_eq!(slots(&frame("")), slots(&whole));
}
