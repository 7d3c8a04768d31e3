//! A scene is refused and adds nothing, or it loads, and what is saved of it loads to the same again.
//! Read as a stream, it gives what it gives from memory.
#![no_main]

#[path = "../world.rs"]
mod world;

use throng::{Scene, SceneFile, SceneFormat, World};
use world::{SCENE, exercise};

const DACHA: &str = r#"{"scenes": [{"id": "s", "name": "S", "actors": [{"id": "a", "name": "A",
  "templateId": "t", "children": [{"id": "b", "templateId": "u"}],
  "components": [{"name": "Health", "config": {"points": 3, "x": "\ud83d\ude00"}}]}]}],
  "templates": [{"id": "t", "name": "T", "children": [{"id": "u"}]}], "startSceneId": "s"}"#;

const LEVELS: &str = r#"{"scenes": [{"id": "s", "name": "S", "levelId": "l"}], "levels": [
  {"id": "l", "name": "L", "actors": [{"id": "a", "name": 007}]}, {"id": "m", "gameObjects": []}]}"#;

/// With its templates last, and a child before its parent.
const BACKWARDS: &str = "Entities:
- {Entity: 2, Parent: 1, Template: 9, Name: 0x1F, Odd: [+1, .5]}
- &root {Entity: 1}
Templates: [{Entity: 9}, {Entity: 8, Parent: 9}]";

fn seed() {
    let yaml = include_str!("../../../kernel/tests/fixtures/format-1.yaml");
    let json = include_str!("../../../kernel/tests/fixtures/format-1.json");
    throng_fuzz::seed("scene", [yaml, json, SCENE, DACHA, LEVELS, BACKWARDS]);
}

fn resaved(text: &str) -> String {
    let mut world = World::new();
    let loaded = text.parse().and_then(|scene| world.load_scene(&scene));
    loaded.unwrap_or_else(|error| panic!("{error} in\n{text}"));
    world.save_scene(None).unwrap().to_json()
}

libfuzzer_sys::fuzz_target!(init: seed(), |input: &[u8]| {
    let (scene, file) = (Scene::from_bytes(input, None), SceneFile::open(|| Ok(input), None));
    let (mut world, mut streamed) = (World::new(), World::new());
    let is_loaded = scene.as_ref().is_ok_and(|scene| world.load_scene(scene).is_ok());
    assert_eq!(file.as_ref().is_ok_and(|file| streamed.load_scene_file(file).is_ok()), is_loaded);
    if let (Ok(scene), Ok(file)) = (&scene, &file) {
        let mut text = Vec::new();
        file.write(&mut text, SceneFormat::Yaml).unwrap();
        assert_eq!(text, scene.to_yaml().as_bytes());
    }
    if !is_loaded {
        return assert!(world.is_empty() && streamed.is_empty());
    }
    assert!(world.entities().eq(streamed.entities()) && world.state_hash() == streamed.state_hash());
    if let Ok(saved) = world.save_scene(None) {
        let text = if input.len().is_multiple_of(2) { saved.to_yaml() } else { saved.to_json() };
        assert_eq!(resaved(&text), saved.to_json());
        let mut text = Vec::new();
        streamed.write_scene(None, &mut text, SceneFormat::Json, |_, _| ()).unwrap();
        assert_eq!(text, saved.to_json().as_bytes());
    }
    exercise(&mut world);
});
