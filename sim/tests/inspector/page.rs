//! A user's round through the page, with a real mouse and keyboard in headless Chromium.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use throng::{Name, Scene, World};
use throng_testing::{Browser, User, each};

use crate::served::{CART, LANTERN, POST, Served, yard};
use crate::yard::{Battery, Beam, Filter, Lamp, MARKUP, Spot};

fn saved_world(served: &Served) -> (World, Vec<throng::Entity>) {
    let (bytes, mut world) = (std::fs::read(served.file("yard.yaml")).unwrap(), World::new());
    let entities = world.load_scene(&Scene::from_bytes(&bytes, None).unwrap()).unwrap().entities;
    (world, entities)
}

#[test]
#[ignore = "needs chromium"]
fn whole_round_ends_with_the_edits_in_the_saved_scene() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);

    user.click(r#".row[data-id="2v1"]"#);
    user.sees_value("#name", MARKUP);
    user.sees(r#".row[data-id="2v1"] .name"#, MARKUP);
    user.sees(r#"[data-component="Rust"]"#, "<script>alert(2)</script>");
    user.sees(r#"[data-component="Trailer"]"#, "Not attached: it needs");

    user.types(r#"[aria-label="Spot.x"]"#, "far");
    user.sees(r#"[data-field="Spot"] .message"#, "expected a number, found \"far\"");
    user.sees(r#"[data-field="Spot"] .message"#, "It is still -8");
    assert_eq!(served.get("state")["undo"], Value::Null);
    user.types(r#"[aria-label="Spot.x"]"#, "-2.5");
    user.until(r#"!document.querySelector("[aria-invalid], .message:not(:empty)")"#);

    user.types(r#"[aria-label="Rust.depth"]"#, "0.5");
    user.sees(r#"[data-component="Rust"]"#, "depth0.5");

    user.click("#add-component");
    user.sees(r#"dialog [value="Lamp"]"#, "brings Battery");
    user.click(r#"dialog [value="Lamp"]"#);
    user.sees(r#"[data-component="Lamp"]"#, "Lights what is <near>.");
    user.click(r#"[title="Remove Battery"]"#);
    user.sees(r#"[data-component="Battery"] .message"#, "while Lamp requires it");

    user.click("#reparent");
    user.click(r#"dialog [value="0v1"]"#);
    user.sees(r#"[data-component="Trailer"] .link"#, "Cart");
    user.click(r#".row[data-id="0v1"]"#);
    user.sees_value("#name", "Cart");
    user.click("#duplicate");
    user.sees("#entity .id", "3v1");
    user.types("#name", "Second cart");
    user.sees(r#".row[data-id="3v1"]"#, "Second cart");

    user.click("#play");
    user.until(r#"Number(document.querySelector("[aria-label=\"Spot.x\"]").value) > 2"#);
    user.click("#stop");
    user.sees_value(r#"[aria-label="Spot.x"]"#, "0");
    user.click("#delete");
    user.sees("#tree-count", "3 entities");
    user.click("#undo");
    user.sees("#tree-count", "6 entities");
    user.click("#save-scene");
    user.sees("#toast", "Saved");

    let (world, entities) = saved_world(&served);
    let names: Vec<_> = entities.iter().map(|&it| &*world.get::<Name>(it).unwrap().0).collect();
    assert_eq!(names, ["Cart", "Lantern", MARKUP, "Second cart", "Lantern", MARKUP]);
    for &[cart, lantern, post] in entities.as_chunks().0 {
        assert_eq!(world.get::<Spot>(cart).unwrap().0.x, 0.0);
        assert_eq!(world.get::<Lamp>(lantern).unwrap().aim, Some(cart));
        assert_eq!(world.hierarchy().parent(post), Some(cart));
        assert_eq!(world.get::<Spot>(post).unwrap().0.x, -2.5);
        assert!(world.has::<Lamp>(post) && world.has::<Battery>(post));
    }
    assert_eq!(
        user.browser.eval("document.querySelectorAll('img, b, near, body script').length"),
        0
    );
    user.has_no_complaint();
}

#[test]
#[ignore = "needs chromium"]
fn each_kind_of_control_writes_its_field() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);
    user.types("#search", "has:lamp");
    user.click(r#".row[data-id="1v1"]"#);

    user.click(r#"[data-field="Lamp.power"] [type="range"]"#);
    user.types(r#"[aria-label="Lamp.power"]"#, "0.75");
    user.picks(r#"[aria-label="Lamp.beam"]"#, "Blinking");
    user.types(r#"[aria-label="Lamp.beam.Blinking.period"]"#, "4");
    for state in ["none", "no entity"] {
        user.click(r#"[aria-label="Lamp.aim has a value"]"#);
        user.sees(r#"[data-field="Lamp.aim"] .note"#, state);
    }
    user.click(r#"[data-field="Lamp.aim"] [title="Choose an entity"]"#);
    user.click(r#"dialog [value="2v1"]"#);
    user.sees(r#"[data-field="Lamp.aim"] .link"#, MARKUP);
    for count in ["1 item", "2 items"] {
        user.click(r#"[title="Add an item"]"#);
        user.sees(r#"[data-field="Lamp.filters"]"#, count);
    }
    user.picks(r#"[aria-label="Lamp.filters.1"]"#, "Green");
    user.until(r#"document.querySelector("[id=undo]").title.includes("filters.1")"#);
    user.click(r#"[data-field="Lamp.filters.0"] [title="Remove this item"]"#);
    user.types(r#"[placeholder="new key"]"#, "v1.2");
    user.types(r#"[aria-label="Lamp.notes.v1.2"]"#, "9");
    user.types(r#"[aria-label="Lamp.serial"]"#, "18446744073709551615");
    user.until(r#"document.querySelector("[aria-label=\"Lamp.hours\"]").readOnly"#);
    user.click("#add-component");
    user.click(r#"dialog [value="Trap"]"#);
    user.sees(".adding .message", "panicked: sprung");
    user.click(r#"[aria-label="Listens to Dusk"]"#);
    user.types("#new-tag", "lit");
    user.click("#spawn");
    user.click(r#"dialog [value="Barrel"]"#);
    user.sees_value("#name", "Barrel");
    user.click("#save-scene");
    user.sees("#toast", "Saved");

    let (world, entities) = saved_world(&served);
    let lamp = world.get::<Lamp>(entities[1]).unwrap();
    assert_eq!((lamp.power, lamp.aim, lamp.serial), (0.75, Some(entities[2]), u64::MAX));
    assert_eq!(
        (&lamp.beam, &lamp.filters[..]),
        (&Beam::Blinking { period: 4 }, &[Filter::Green][..])
    );
    assert_eq!(lamp.notes, BTreeMap::from([("v1.2".into(), 9)]));
    assert!(world.hierarchy().has_tag(entities[1], "lit") && entities.len() == 4);
    assert_eq!(served.entity(LANTERN)["events"][0]["muted"], true);
    user.has_no_complaint();
}

/// Turns the wheel over the middle of the world.
pub(crate) fn zoom(browser: &mut Browser, by: i32) {
    let at = browser.hover("#canvas", 0.5);
    let wheel = json!({"type": "mouseWheel", "x": at[0], "y": at[1], "deltaX": 0, "deltaY": -by});
    browser.call("Input.dispatchMouseEvent", wheel);
}

#[test]
#[ignore = "needs chromium"]
fn large_world_is_sampled_picked_and_scrolled_through() {
    let served = Served::new(yard(320_000));
    served.edit(json!({"op": "delete", "entity": POST}));
    let mut user = User::visit(&served.address);
    user.sees("#sample", "A sample: 1 in 2");
    // All pebbles have one drift, so these axes heap them on one spot.
    for component in ["Drift", "Spot"] {
        user.picks("#x-field", &format!("{component}.x"));
        user.picks("#y-field", &format!("{component}.y"));
        user.until("!document.querySelector('[aria-busy]')");
    }
    zoom(&mut user.browser, 1500);
    user.sees("#sample", "in view");

    user.click("#canvas");
    user.sees(r#".row[aria-selected="true"]"#, "Drift, Spot");
    user.sees("#entity .id", "v1");
    let id = user.browser.texts("#entity .id")[0].take();
    let spot = served.component(id.as_str().unwrap(), "Spot")["value"].take();
    assert!(
        [(0, 500.0), (1, 160.0)]
            .iter()
            .all(|&(axis, middle)| (spot[axis].as_f64().unwrap() - middle).abs() < 5.0),
        "{spot}"
    );

    user.browser.eval("document.getElementById('tree').scrollTop = 1e9");
    user.click(r#".row[data-id="319999v1"]"#);
    user.sees_value(r#"[aria-label="Spot.y"]"#, "319");
    assert!(user.browser.texts(".row").as_array().unwrap().len() < 200);

    user.click("#step");
    user.click("#show-schedule");
    user.sees("#ranking", "kernel: other");
    user.sees("#serial-share", "%");
    user.sees(".pass", "drift");
    user.sees(".lane", "drift");
    user.sees("#plots", "noticed");
    user.has_no_complaint();
}

#[test]
#[ignore = "needs chromium"]
fn dragging_reparents_and_keys_undo_redo_step_and_save() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);
    let row = |id| format!(r#"document.querySelector('.row[data-id="{id}"]')"#);
    user.until(&format!("{} && {}", row(POST), row(CART)));
    user.browser.eval(&format!(
        "{{ const [from, to] = [{}, {}], {{x, y, height}} = to.getBoundingClientRect();
            const options = {{bubbles: true, dataTransfer: new DataTransfer(), clientX: x, clientY: y + height / 2}};
            from.dispatchEvent(new DragEvent('dragstart', options));
            to.dispatchEvent(new DragEvent('drop', options)); }}",
        row(POST),
        row(CART)
    ));
    user.until("!document.getElementById('undo').disabled");
    let ancestors = || each(&served.entity(POST)["ancestors"], "id");
    assert_eq!(ancestors(), json!([CART]));

    let (control, shift) = (2, 8);
    let mut press = |key: &str, modifiers: u8| user.presses(key, modifiers);
    press("z", control);
    assert_eq!(ancestors(), json!([]));
    press("Z", control | shift);
    assert_eq!(ancestors(), json!([CART]));
    press(".", 0);
    assert_eq!(served.get("state")["step"], 1);
    press("s", control);
    assert!(served.file("yard.yaml").is_file());
    user.has_no_complaint();
}
