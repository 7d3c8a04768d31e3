//! A search by value counts exactly, says what it cannot understand, and shows in the pictures.

use serde_json::{Value, json};
use throng_testing::each;

use crate::served::{CART, LANTERN, POST, Served, yard};

fn call(served: &Served, search: &str) -> (u16, Value) {
    let escaped: String = search.bytes().map(|it| format!("%{it:02x}")).collect();
    served.call("GET", &format!("entities?search={escaped}"), "")
}

#[test]
fn comparisons_and_variants_find_alone_and_together() {
    let served = Served::yard();
    let set = |path, value: Value| {
        served.edit(json!({"op": "set", "entity": LANTERN, "component": "Lamp", "path": path, "value": value}))
    };
    set("power", json!(0.1));
    set("serial", json!("18446744073709551615"));
    served.edit(json!({"op": "add", "entity": POST, "component": "Key", "value": 5}));
    for (search, found) in [
        ("steady", json!([LANTERN])),
        ("Blinking", json!([])),
        ("Lamp.beam=Steady", json!([LANTERN])),
        ("beam!=blinking", json!([LANTERN])),
        ("Spot.x >= 0", json!([CART, LANTERN])),
        ("spot.x>=0 Spot.y<3 tag:wheeled", json!([CART])),
        ("power=0.1", json!([LANTERN])),
        ("power>0.1", json!([])),
        ("serial=18446744073709551615", json!([LANTERN])),
        ("serial=18446744073709551614", json!([])),
        ("filters=0 fresh=false aim=0v1", json!([LANTERN])),
        ("Key=5", json!([POST])),
        ("Rust.depth<1", json!([POST])),
        ("Name=cart", json!([CART])),
        ("Name=car", json!([])),
        ("\"<img src=x\"", json!([POST])),
    ] {
        let (status, answer) = call(&served, search);
        assert_eq!(status, 200, "{search}: {answer}");
        assert_eq!(each(&answer["rows"], "id"), found, "{search}");
    }
}

#[test]
fn malformed_comparison_or_unknown_field_is_an_error() {
    let served = Served::yard();
    for (search, words) in [
        ("power>", "a value must follow `>`"),
        (">3", "a field must come before"),
        ("power=>3", "`=>` is no comparison"),
        ("0<power<1", "one comparison follows another"),
        ("power>high", "`Lamp.power`: expected a number, found \"high\""),
        ("power=NaN", "expected a number"),
        ("Lamp.powr>1", "did you mean `Lamp.power`"),
        ("Spot>1", "name one of Spot.x, Spot.y"),
        ("beam=Stedy", "expected one of Steady, Blinking"),
        ("beam>Steady", "expected = or !="),
        ("aim=cart", "an id such as 12v1"),
        ("Name=\"Cart", "is not closed"),
    ] {
        let (status, answer) = call(&served, search);
        assert!(
            status == 400 && answer["error"].as_str().unwrap().contains(words),
            "{search}: {answer}"
        );
    }
}

#[test]
fn few_matches_are_all_in_a_sampled_frame_and_a_histogram_counts_everything() {
    let served = Served::new(yard(40_000));
    let search = "search=Spot.x=7";
    assert_eq!(served.get(&format!("entities?{search}"))["total"], 40);
    let frame = served.get(&format!("frame?x=Spot.x&y=Spot.y&limit=500&{search}"));
    let matches: Vec<usize> = serde_json::from_value(frame["matches"].clone()).unwrap();
    assert!(
        frame["one_in"] == 128
            && matches.len() == 40
            && matches.iter().all(|&it| frame["x"][it] == 7.0)
    );

    let histogram = served.get(&format!("histogram?field=Spot.y&{search}"));
    let bin = histogram["edges"].as_array().unwrap().iter().position(|it| it == 20.0).unwrap();
    assert_eq!([&histogram["counts"][bin], &histogram["matches"][bin]], [1000, 1]);
    let beams = served.get("histogram?field=Lamp.beam");
    assert_eq!(
        (&beams["words"], &beams["counts"]),
        (&json!(["Steady", "Blinking"]), &json!([1, 0]))
    );
}
