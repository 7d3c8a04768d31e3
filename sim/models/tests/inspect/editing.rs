//! A model hears of each edit, and another program's scene stays that program's.

use serde_json::{Value, json};
use throng_testing::Folder;

use crate::calls::Calls;
use crate::{DACHA, Served};

fn set(entity: &Value, field: &str, value: &Value) -> Value {
    let (component, path) = field.split_once('.').unwrap_or((field, ""));
    json!({"op": "set", "entity": entity, "component": component, "path": path, "value": value})
}

#[test]
fn each_model_is_edited_saved_and_started_from_the_scene() {
    let folder = Folder::new();
    for model in folder.models() {
        let (field, value) = match &*model {
            "ants" => ("AntErrand.trail", json!(0.75)),
            "epidemic" => ("Health", json!("Recovered")),
            "flock" => ("BirdVelocity.x", json!(0.75)),
            "lj" => ("AtomVelocity.x", json!(0.75)),
            "particles" => ("Lifetime", json!(9)),
            "schelling" => ("SchellingResident.group", json!(2)),
            "town" => ("TownPerson.age", json!(120)),
            "wolf-sheep" => ("Energy", json!(99)),
            other => panic!("name a field of {other}"),
        };
        let search = format!("{field}={}", value.to_string().trim_matches('"'));
        let served =
            Served::run(&folder, &format!("{model} --entities 500 --save-scene {model}.yaml"));
        let entities = served.get("state")["entities"].take();
        served.post("edit", set(&json!("7v1"), field, &value));
        served.post("edit", json!({"op": "duplicate", "entity": "7v1"}));
        served.post("edit", json!({"op": "delete", "entity": "8v1"}));
        assert_eq!(served.post("save-scene", json!({}))["unsaved"], false);
        served.play(3);

        let started = Served::run(&folder, &format!("{model} --scene {model}.yaml"));
        assert_eq!(
            (started.count(&search), &started.get("state")["entities"]),
            (json!(2), &entities),
            "{model}"
        );
        assert_eq!(folder.json(&format!("run {model} --scene {model}.yaml --steps 3"))["steps"], 3);
    }
}

#[test]
fn position_that_a_model_cannot_have_is_refused() {
    let folder = Folder::new();
    for (model, field, value, words) in [
        ("wolf-sheep", "GridPosition.x", json!(5000), "outside a grid"),
        ("schelling", "SchellingPosition.y", json!(5000), "outside a grid"),
        ("lj", "AtomPosition", json!([0, 0, 0]), "on top of another"),
    ] {
        let served = Served::run(&folder, &format!("{model} --entities 500"));
        let before = served.get("hash");
        let (status, answer) =
            served.call("POST", "edit", &set(&json!("7v1"), field, &value).to_string());
        assert!(status == 400 && answer["error"].as_str().unwrap().contains(words), "{answer}");
        assert_eq!(served.get("hash"), before, "{model}");
    }
}

#[test]
fn moved_atom_has_new_forces_at_once_as_have_its_neighbours() {
    let folder = Folder::new();
    let served = Served::run(&folder, "lj --entities 500");
    let pushed = || served.count("AtomForce.x%3E0.01").as_u64().unwrap();
    assert_eq!(pushed(), 0);
    served.post("edit", set(&served.first("Key=1"), "AtomPosition.x", &json!(0.1)));
    assert!(pushed() > 1 && served.count("Key=1+AtomForce.x%3C-0.01") == 1);
}

#[test]
fn copy_gets_a_new_imported_id_and_an_entity_of_hazel_keeps_one_name() {
    let folder = Folder::new();
    folder.write("game.json", DACHA);
    let served = Served::start(&mut folder.command("scene edit game.json"));
    (0..2).for_each(|_| _ = served.post("edit", json!({"op": "duplicate", "entity": "0v1"})));
    let text = served.get("scene")["yaml"].take();
    let ids = text.as_str().unwrap().lines().filter(|it| it.contains("ImportedId"));
    assert_eq!(std::collections::BTreeSet::from_iter(ids).len(), 3, "{text}");

    let hazel = "Scene: A\nEntities:\n  - Entity: 5\n    TagComponent: {Tag: Frog}\n    TransformComponent: {Translation: [0, 0, 0]}\n";
    folder.write("a.hazel", hazel);
    let served = Served::start(&mut folder.command("scene edit a.hazel"));
    served.post("edit", json!({"op": "rename", "entity": "0v1", "name": "Toad"}));
    served.post("edit", set(&json!("0v1"), "TransformComponent.Translation.1", &json!("2.5")));
    let text = served.get("scene")["yaml"].to_string();
    assert!(
        text.contains("Tag: Toad") && text.contains("[0, 2.5, 0]") && !text.contains("Name"),
        "{text}"
    );
}
