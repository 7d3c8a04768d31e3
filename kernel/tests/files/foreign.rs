//! The scenes of Hazel, Timefall and dacha.

use std::collections::BTreeMap;
use std::path::Path;

use crate::*;

fn outline(world: &World, entities: &[Entity]) -> String {
    let line = |&it: &Entity| {
        format!(
            "{}{} ",
            "-".repeat(world.hierarchy().ancestors(it).count()),
            world.get::<Name>(it).unwrap().0
        )
    };
    entities.iter().map(line).collect()
}

#[test]
fn a_component_is_renamed_wherever_it_is_named_unless_the_new_name_is_taken() {
    let text = "Templates: [{Entity: 1, Name: Hen, Egg: {size: 2}}]
Entities:
  - {Entity: 2, Template: Hen, Without: [Egg]}
  - {Entity: 3, Template: Hen, Disabled: [Egg], Straw: {}}";
    let mut scene: Scene = text.parse().unwrap();
    let before = scene.to_yaml();
    assert!(!scene.rename_component("Egg", "Straw") && scene.to_yaml() == before);
    assert!(scene.rename_component("Egg", "Chick"));
    assert_eq!(scene.to_yaml(), before.replace("Egg", "Chick"));
}

#[test]
fn timefalls_relationships_are_the_hierarchy() {
    let (mut world, entities) = load(
        "Scene: Untitled
Entities:
  - {Entity: 3, Name: c, RelationshipComponent: {Parent: 1, Children: []}}
  - {Entity: 1, Name: a, RelationshipComponent: {Parent: 0, Children: [2, 3]}}
  - {Entity: 4, Name: d, RelationshipComponent: {Parent: 2, Weight: 5}}
  - {Entity: 2, Name: b, RelationshipComponent: {Parent: 1, Children: ~}}",
    );
    assert_eq!(outline(&world, &entities), "a -b --d -c ");
    assert!(
        save(&mut world)
            .contains("    Parent: 2\n    Name: d\n    RelationshipComponent:\n      Weight: 5\n")
    );
}

const DACHA: &str = r#"{
  "scenes": [
    {"id": "s1", "name": "Empty", "actors": []},
    {"id": "s2", "name": "Level", "actors": [
      {"id": "a1", "name": "tower", "templateId": "t1", "components": [{"name": "Health", "config": {}}], "children": [
        {"id": "a2", "name": "extra", "components": [{"name": "Parent", "config": {"of": "a1"}}], "children": []},
        {"id": "a3", "name": "gun", "templateId": "t3", "components": [], "children": []}]}]}],
  "templates": [
    {"id": "t1", "name": "Tower", "components": [{"name": "Health", "config": {"points": 5}}], "children": [
      {"id": "t2", "name": "Flag", "components": [], "children": []},
      {"id": "t3", "name": "Gun", "components": [{"name": "Marker", "config": {}}], "children": []}]}],
  "systems": [{"name": "Physics"}],
  "startSceneId": "s2"
}"#;

#[test]
fn a_dacha_actor_has_the_listed_children_and_replaces_whole_components() {
    let (mut world, entities) = load(DACHA);
    assert_eq!(outline(&world, &entities), "tower -extra -gun ");
    assert!(world.get(entities[0]) == Some(&Health::default()) && world.has::<Marker>(entities[2]));
    let text = save(&mut world);
    assert_eq!([DACHA, &text].map(|it| it.parse::<Scene>().unwrap().is_imported()), [true, false]);
    assert!(
        ["Scene: Level", "ImportedId: a1", "dacha Parent:", "name: Physics"]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );

    assert!(
        Scene::from_bytes(DACHA.as_bytes(), Some("Empty"))
            .unwrap()
            .check()
            .unwrap()
            .entities
            .is_empty()
    );
    let error = Scene::from_bytes(DACHA.as_bytes(), Some("Boss")).unwrap_err();
    assert_eq!(error.to_string(), "there is no scene \"Boss\" in the file, only `Empty`, `Level`");
}

fn parts(value: Option<&Value>) -> &[Value] {
    if let Some(Value::List(items)) = value { items } else { &[] }
}

/// The components of each entity, in tree order, straight from the file's own structure.
fn expected_components(file: &Value, scene: &str) -> Vec<BTreeMap<String, Value>> {
    fn flatten<'a>(actors: Option<&'a Value>, all: &mut Vec<&'a Value>) {
        for actor in parts(actors) {
            all.push(actor);
            flatten(actor.get("children"), all);
        }
    }
    let (mut actors, mut templates) = (Vec::new(), Vec::new());
    let Some(scene) =
        parts(file.get("scenes")).iter().find(|it| it.get("name") == Some(&scene.into()))
    else {
        let entries = |entity: &Value| {
            if let Value::Map(entries) = entity {
                entries[1..].iter().cloned().collect()
            } else {
                panic!("a map")
            }
        };
        return parts(file.get("Entities")).iter().map(entries).collect();
    };
    flatten(scene.get("actors"), &mut actors);
    flatten(file.get("templates"), &mut templates);
    let components = |actor: &Value| {
        let template = templates.iter().copied().find(|it| it.get("id") == actor.get("templateId"));
        let all = template.into_iter().chain([actor]).flat_map(|it| parts(it.get("components")));
        all.map(|it| {
            (
                it.get("name").unwrap().as_str().unwrap().to_owned(),
                it.get("config").unwrap().clone(),
            )
        })
        .collect()
    };
    actors.into_iter().map(components).collect()
}

#[test]
#[ignore = "it needs the real scenes in THRONG_TEST_DATA"]
fn real_scenes_convert_with_their_entity_counts_and_lose_no_value() {
    let folder = Path::new(&std::env::var_os("THRONG_TEST_DATA").unwrap()).join("scenes");
    let files = [
        ("Physics2D.hazel", "Untitled", 6),
        ("Example.hazel", "Untitled", 4),
        ("ludum-dare-58.json", "Main Menu", 1),
        ("ludum-dare-58.json", "Level 1", 50),
        ("gmtk-jam-2026.json", "Main Menu", 2),
        ("gmtk-jam-2026.json", "Level 1", 932),
    ];
    for (file, name, count) in files {
        let text = std::fs::read_to_string(folder.join(file)).unwrap();
        let (scene, expected) = (
            Scene::from_bytes(text.as_bytes(), Some(name)).unwrap(),
            expected_components(&value(&text), name),
        );
        for text in [scene.to_yaml(), scene.to_json(), save(&mut load(&scene.to_yaml()).0)] {
            let (world, entities) = load(&text);
            assert_eq!((entities.len(), expected.len()), (count, count), "{file}");
            for (&entity, expected) in entities.iter().zip(&expected) {
                let (view, mut expected) = (world.view(entity).unwrap(), expected.clone());
                // These games' `Health` is also one of this program's components.
                if let Some(health) = expected.remove("Health") {
                    assert_eq!(
                        view.get("Health", "points").unwrap().as_f64(),
                        health.get("points").unwrap().as_f64()
                    );
                }
                let kept = view.kept().into_iter().filter(|(name, _)| !name.starts_with("Health."));
                assert_eq!(
                    kept.map(|(name, value)| (name, value.clone())).collect::<BTreeMap<_, _>>(),
                    expected
                );
            }
        }
    }
}

#[test]
fn an_older_dacha_file_has_its_actors_in_levels() {
    let file = r#"{"scenes": [{"id": "s0", "name": "Menu", "levelId": null}, {"id": "s1", "name": "Play", "levelId": "l1"}],
      "levels": [
        {"id": "l0", "name": "Cave", "actors": [{"id": "a0", "name": "Bat"}]},
        {"id": "l1", "name": "Meadow", "actors": [
          {"id": "a1", "name": "Hare", "children": [{"id": "a2", "name": "Ear"}]}, {"id": "a3", "name": "Fox"}]}],
      "templates": [], "startSceneId": "s1"}"#;
    let oldest =
        file.replace("actors", "gameObjects").replace(r#""levelId": "l1""#, r#""level": "Meadow""#);
    for text in [file, &oldest] {
        let (world, entities) = load(text);
        assert_eq!(outline(&world, &entities), "Hare -Ear Fox ");
        assert_eq!(text.parse::<Scene>().unwrap().other_scenes(), ["Menu", "Cave"]);
        for (name, count) in [("Menu", 0), ("Cave", 1)] {
            let scene = Scene::from_bytes(text.as_bytes(), Some(name)).unwrap();
            assert_eq!(scene.check().unwrap().entities.len(), count);
        }
    }
    let error =
        file.replace(r#""levelId": "l1""#, r#""levelId": "l9""#).parse::<Scene>().unwrap_err();
    assert_eq!(error.to_string(), "line 1: there is no level \"l9\"");
}
