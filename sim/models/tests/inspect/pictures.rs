//! Fields, grids, networks and three dimensions each get their picture.

use serde_json::{Value, json};
use throng_testing::{Folder, User};

use crate::Served;

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

/// Its nodes are called `1` and so on.
fn ring(folder: &Folder, nodes: u32) -> Served {
    folder.write(
        "ring.txt",
        String::from_iter((1..=nodes).map(|it| format!("{it} {}\n", it % nodes + 1))),
    );
    Served::run(folder, "epidemic --input ring.txt")
}

#[test]
fn search_for_a_state_agrees_with_its_metric() {
    let folder = Folder::new();
    let served = Served::run(&folder, "epidemic --entities 3000");
    served.play(12);
    let infectious = served.get("metrics")[1]["points"][12][1].as_f64();
    assert!(infectious > Some(10.0));
    for search in ["Infectious", "Health=Infectious", "health!=recovered+Health!=Susceptible"] {
        assert_eq!(served.count(search).as_f64(), infectious, "{search}");
    }
    assert_eq!(served.get("fields")["networks"], json!([]));
}

#[test]
fn small_network_is_arranged_whole_and_a_node_is_found_by_its_own_id() {
    let folder = Folder::new();
    let served = ring(&folder, 30);
    assert_eq!(
        [served.count("2"), served.count("name:2"), served.count("Neighbours=2")],
        [1, 12, 30]
    );
    assert_eq!(served.get("fields")["networks"], json!(["Neighbours"]));
    let frame = served.get("frame?network=Neighbours");
    assert_eq!((length(&frame["x"]), length(&frame["network"]["edges"])), (30, 30));
    assert!(frame["network"]["settled"] == true && frame["network"]["around"].is_null());

    let at = |axis: &str, point: usize| frame[axis][point].as_f64().unwrap();
    let distance = |a, b| (at("x", a) - at("x", b)).hypot(at("y", a) - at("y", b));
    let sum = |apart: usize| (0..30).map(|node| distance(node, (node + apart) % 30)).sum::<f64>();
    assert!(3.0 * sum(1) < sum(15));
}

#[test]
fn large_network_shows_the_neighbourhood_of_the_selected_node() {
    let folder = Folder::new();
    let served = ring(&folder, 7000);
    let node = served.first("500");
    let frame = served.get(&format!("frame?network=Neighbours&mark={}", node.as_str().unwrap()));
    assert_eq!((&frame["network"]["around"], &frame["network"]["hops"]), (&node, &json!(3)));
    assert_eq!(frame["slots"], json!([499, 498, 500, 497, 501, 496, 502]));
    assert_eq!(length(&frame["network"]["edges"]), 6);
}

#[test]
fn field_and_grass_are_images() {
    let folder = Folder::new();
    folder.write("food.csv", "0,0,0,4\n0,0,0,4\n2,0,0,0\n0,0,0,0\n");
    let ants = Served::run(&folder, "ants --input food.csv");
    assert_eq!(ants.get("fields")["grids"], json!(["Food", "Scent"]));
    assert_eq!(ants.get("image?field=Food&limit=4")["shades"], json!([0, 5000, 1250, 0]));
    let corner = ants.get("image?field=Food&left=2.5&top=0.5");
    assert_eq!(
        (&corner["bounds"], &corner["shades"]),
        (&json!([2.0, 0.0, 4.0, 1.0]), &json!([0, 9999]))
    );
    assert_eq!(ants.get("histogram?field=Food")["counts"], json!([13, 0, 1, 0, 2]));

    let pasture = Served::run(&folder, "wolf-sheep --entities 120");
    assert_eq!(
        pasture.get("fields")["cells"],
        json!([{"component": "Grass", "field": "Grass.steps_to_grow"}])
    );
    let axes = "x=GridPosition.x&y=GridPosition.y";
    let shades = pasture.get(&format!("image?field=Grass.steps_to_grow&{axes}"))["shades"].take();
    let grown = shades.as_array().unwrap().iter().filter(|&it| it == 0).count();
    assert_eq!((length(&shades), json!(grown)), (400, pasture.count("Grass=0")));
    assert_eq!(length(&pasture.get(&format!("frame?without=Grass&{axes}"))["x"]), 120);
}

#[test]
#[ignore = "needs chromium"]
fn page_draws_each_kind_of_picture_and_turns_the_atoms() {
    let folder = Folder::new();
    let picture = "document.getElementById('canvas').toDataURL()";
    for (words, key) in [
        ("ants --entities 500", "Scent"),
        ("wolf-sheep --entities 500", "Grass.steps_to_grow"),
        ("lj --entities 500", "Drag to turn"),
    ] {
        let served = Served::run(&folder, words);
        let mut user = User::visit(&served.address);
        user.sees("#key", key);
        user.sees("#command", words);
        if words.starts_with("lj") {
            let at = user.browser.hover("#canvas", 0.5);
            let before = user.browser.eval(picture);
            for (kind, way) in
                [("mousePressed", 0.0), ("mouseMoved", 90.0), ("mouseReleased", 90.0)]
            {
                let x = at[0].as_f64().unwrap() + way;
                user.browser.call(
                    "Input.dispatchMouseEvent",
                    json!({"type": kind, "x": x, "y": at[1], "button": "left"}),
                );
            }
            user.until(&format!("location.hash.includes('turn=1.1') && {picture} !== {before}"));
        }
        user.has_no_complaint();
    }
    let served = ring(&folder, 30);
    let mut user = User::visit(&served.address);
    user.sees("#key", "30 nodes, 30 edges");
    user.has_no_complaint();
}
