//! A scene is refused and adds nothing, or it loads, and what is saved of it loads to the same again.
#![no_main]

#[path = "../world.rs"]
mod world;

use throng::{Scene, World};
use world::{SCENE, exercise};

const DACHA: &str = r#"{"scenes": [{"id": "s", "name": "S", "actors": [{"id": "a", "name": "A",
  "templateId": "t", "children": [{"id": "b", "templateId": "u"}],
  "components": [{"name": "Health", "config": {"points": 3, "x": "\ud83d\ude00"}}]}]}],
  "templates": [{"id": "t", "name": "T", "children": [{"id": "u"}]}], "startSceneId": "s"}"#;

fn seed() {
    let yaml = include_str!("../../../kernel/tests/fixtures/format-1.yaml");
    let json = include_str!("../../../kernel/tests/fixtures/format-1.json");
    throng_fuzz::seed("scene", [yaml, json, SCENE, DACHA]);
}

fn resaved(text: &str) -> String {
    let mut world = World::new();
    let loaded = text.parse().and_then(|scene| world.load_scene(&scene));
    loaded.unwrap_or_else(|error| panic!("{error} in\n{text}"));
    world.save_scene(None).unwrap().to_json()
}

libfuzzer_sys::fuzz_target!(init: seed(), |input: &[u8]| {
    let Ok(scene) = Scene::from_bytes(input, None) else { return };
    let mut world = World::new();
    if world.load_scene(&scene).is_err() {
        return assert!(world.is_empty());
    }
    if let Ok(saved) = world.save_scene(None) {
        let text = if input.len().is_multiple_of(2) { saved.to_yaml() } else { saved.to_json() };
        assert_eq!(resaved(&text), saved.to_json());
    }
    exercise(&mut world);
});
