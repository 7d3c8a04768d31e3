//! What people do with any page: they hide it, reload it, click twice and press Ctrl+Z. And an experiment in it.

use serde_json::{Value, json};
use throng_testing::{User, each};

use crate::page::zoom;
use crate::served::{LANTERN, Served, yard};

const PICTURE: &str = "document.getElementById('canvas').toDataURL()";

fn double_click(user: &mut User, selector: &str) {
    user.until(&format!(
        "document.querySelector('{selector}') && !document.querySelector('[aria-busy]')"
    ));
    let at = user.browser.hover(selector, 0.5);
    for count in [1, 2] {
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": count});
            user.browser.call("Input.dispatchMouseEvent", event);
        }
        user.until("!document.querySelector('[aria-busy]')");
    }
}

fn reload(user: &mut User) {
    user.browser.eval("window.isOld = true");
    user.browser.call("Page.reload", json!({}));
    while user.browser.eval("window.isOld ?? false") == true {}
}

#[test]
#[ignore = "needs chromium"]
fn slider_seed_and_restart_make_two_labelled_runs() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);
    user.sees(r#"[data-setting="pace"]"#, "How fast things drift. A number from 0 to 4.");
    user.click("#step");
    user.click(r#"[data-setting="pace"] [type="range"]"#);
    user.sees_value(r#"[aria-label="pace"]"#, "2");
    user.types(r#"[aria-label="seed"]"#, "7");
    user.sees(r#"[data-setting="seed"] .badge"#, "now 0");
    user.click("#show-resources");
    user.types(r#"[aria-label="Noticed"]"#, "40");
    user.sees("#plots", "noticed40");

    user.click("#stop");
    user.click("#keep");
    user.click("#restart");
    assert_eq!(served.get("state")["step"], 1);
    user.click("#discard");
    user.sees(".run", "run 1pace=1, seed 0, edited");
    user.sees(".run", "nowpace=2, seed 7");
    user.until("document.querySelectorAll('.earlier').length === 2");
    user.has_no_complaint();
}

#[test]
#[ignore = "needs chromium"]
fn page_that_was_loaded_in_a_hidden_tab_draws_when_it_is_shown() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);
    user.browser.call("Target.createTarget", json!({"url": "about:blank"}));
    user.until("document.hidden");
    reload(&mut user);
    user.sees("h1", "yard");
    assert_eq!(
        user.browser.eval("document.hidden && document.getElementById('sample').textContent"),
        ""
    );

    let blank = user.browser.eval(PICTURE);
    user.browser.call("Page.bringToFront", json!({}));
    user.sees("#sample", "3 entities shown");
    user.until(&format!("{PICTURE} !== {blank}"));
}

#[test]
#[ignore = "needs chromium"]
fn reload_keeps_the_view_whose_count_is_exact() {
    let served = Served::new(yard(3000));
    let mut user = User::visit(&served.address);
    user.types("#search", "Spot.x>");
    user.sees("#search-fault", "a value must follow");
    user.types("#search", "Spot.x=500");
    user.click(r#".row[data-id="1500v1"]"#);
    user.picks("#colour-field", "Spot.y");
    zoom(&mut user.browser, 1500);
    user.until("/view=/.test(location.hash) && /colour=/.test(location.hash)");
    let view = "new URLSearchParams(location.hash.slice(1)).get('view').split('_').map(Number)";
    let [middle, _, scale, _]: [f64; 4] = serde_json::from_value(user.browser.eval(view)).unwrap();
    let reach =
        user.browser.eval("document.getElementById('canvas').clientWidth").as_f64().unwrap()
            / 2.0
            / scale;
    let in_view = served.get(&format!(
        "entities?search=Spot.x%3E={}+Spot.x%3C={}",
        middle - reach,
        middle + reach
    ));
    for _ in 0..2 {
        user.sees("#sample", &format!("{} entities in view", in_view["total"]));
        user.sees("#tree-count", "3 of 3,000");
        user.sees("#entity .id", "1500v1");
        user.sees_value("#colour-field", "Spot.y");
        reload(&mut user);
    }
    user.click("#show-histogram");
    user.sees(".bucket", "Steady");
    user.picks("#histogram-field", "Spot.y");
    user.click(r#".bucket[title^="2: 1,000"]"#);
    user.sees("#tree-count", "1,000 of 3,000");
    user.has_no_complaint();
}

#[test]
#[ignore = "needs chromium"]
fn double_click_ctrl_z_and_space_each_do_one_expected_thing() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);
    user.types("#search", "lantern");
    user.click(r#".row[data-id="1v1"]"#);
    double_click(&mut user, "#canvas");
    // A single click would have selected by now.
    user.browser.eval("new Promise((done) => setTimeout(done, 500))");
    user.sees(r#".row[aria-selected="true"]"#, "Lantern");

    user.types(r#"[aria-label="Spot.y"]"#, "9");
    user.presses("z", 2);
    user.sees_value(r#"[aria-label="Spot.y"]"#, "3");
    let state = served.get("state");
    assert_eq!((&state["undo"], &state["redo"]), (&Value::Null, &json!("set Spot.1")));

    for tag in ["a", "b"] {
        user.types("#new-tag", tag);
    }
    user.sees("#entity .tag", "b");
    double_click(&mut user, r#"[title="Remove the tag a"]"#);
    assert_eq!(served.entity(LANTERN)["tags"], json!(["b"]));

    user.click("#duplicate");
    user.presses(" ", 0);
    let state = served.get("state");
    assert_eq!((&state["mode"], &state["entities"]), (&json!("playing"), &json!(4)));
    assert_eq!(each(&served.entity("3v1")["ancestors"], "name"), json!(["Cart"]));
    user.has_no_complaint();
}

#[test]
#[ignore = "needs chromium"]
fn no_menu_or_legend_is_cut_in_a_small_window() {
    let served = Served::yard();
    let mut user = User::visit(&served.address);
    let screen = json!({"width": 900, "height": 600, "deviceScaleFactor": 1, "mobile": false});
    user.browser.call("Emulation.setDeviceMetricsOverride", screen);
    user.sees("#legend", "Steady");
    user.picks("#colour-field", "");
    user.sees("#legend", "Trailer + Rust");
    user.until("innerWidth === 900");
    let parts = "[...document.querySelectorAll('h1, .word, #sample, .options label')]";
    let cut = format!(
        "{parts}.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent)"
    );
    assert_eq!(user.browser.eval(&cut), json!([]));
    assert!(
        user.browser.eval("document.getElementById('x-field').clientWidth").as_f64() > Some(50.0)
    );
}
