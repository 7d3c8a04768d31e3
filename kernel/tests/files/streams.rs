//! A scene that is read from its file, an item at a time, gives what it gives from memory.

use std::cell::Cell;

use crate::*;

/// More than enter the world at a time, and more text than is read at a time.
const MANY: usize = 1500;

fn items(item: impl Fn(usize) -> String) -> String {
    (1..=MANY).map(|id| format!("  - {{Entity: {id}, {}}}\n", item(id))).collect()
}

fn open(text: &str) -> throng::Result<SceneFile<'_>> {
    SceneFile::open(|| Ok(text.as_bytes()), None)
}

#[test]
fn a_large_scene_loads_and_converts_the_same_in_whatever_order_it_is_written() {
    let templates =
        "Templates: [{Entity: 9000, Name: Cart, Follows: 9001}, {Entity: 9001, Parent: 9000}]\n";
    let cases: [&dyn Fn(usize) -> String; 4] = [
        &|id| format!("Follows: {}, Key: {id}", MANY + 1 - id),
        &|id| {
            format!(
                "Parent: {}, Marker: {{}}",
                if id % 10 == 0 { 0 } else { MANY + 10 - id.next_multiple_of(10) }
            )
        },
        &|id| format!("Parent: {}, Template: Cart", id / 2),
        // These share a table, since health requires a position.
        &|id| format!("Health: {{}}{}", if id % 600 == 590 { "" } else { ", Position: [1, 2, 3]" }),
    ];
    for (number, item) in cases.into_iter().enumerate() {
        let entities = format!("Entities:\n{}", items(item));
        let text =
            if number < 2 { [templates, &entities] } else { [&entities, templates] }.concat();
        // This compares the two ways, down to the order of rows.
        let (mut world, entities) = load(&text);
        let (file, mut written) = (open(&text).unwrap(), [Vec::new(), Vec::new()]);
        assert_eq!(file.entity_count(), entities.len());
        file.write(&mut written[0], SceneFormat::Json).unwrap();
        assert!(written[0] == text.parse::<Scene>().unwrap().to_json().as_bytes());
        world.write_scene(None, &mut written[1], SceneFormat::Yaml, |_, _| ()).unwrap();
        let mut again = world_with_diary();
        again.load_scene_file(&SceneFile::open(|| Ok(&written[1][..]), None).unwrap()).unwrap();
        assert_eq!(again.first_difference(&world), None);
    }
}

#[test]
fn a_fault_late_in_the_file_takes_the_earlier_entities_out_again_unseen() {
    #[derive(Component, Clone, Default)]
    struct Needy(#[bind(source = World)] Binding<Marker>);

    let early = items(|id| {
        format!("Parent: {}, Key: {id}, Tags: [a], Marker: {{}}, Witness: {{}}", id / 2)
    });
    for (last, cause) in
        [("Key: 1", "two entities cannot share the key 1"), ("Health: x", "found \"x\"")]
    {
        let text = format!("Entities:\n{early}  - {{Entity: 9000, {last}}}");
        let mut world = world_with_diary();
        let needy = world.spawn(Needy::default()).unwrap();
        let hash = world.state_hash();
        let error = world.load_scene_file(&open(&text).unwrap()).unwrap_err().to_string();
        assert!(error.starts_with("line 1502: entity 9000: ") && error.ends_with(cause), "{error}");
        world.validate();
        assert!(world.state_hash() == hash && world.scenes().next().is_none());
        assert!(world.unresolved(needy).len() == 1 && world.hierarchy().tagged("a").count() == 0);
    }
}

#[test]
fn a_file_that_changes_between_readings_is_refused() {
    let first = "Entities: [{Entity: 1}, {Entity: 2}]";
    for second in ["Entities: [{Entity: 1}]", "Entities: [{Entity: 1}, {Entity: 2, Parent: 1}]"] {
        let text = Cell::new(first);
        let file = SceneFile::open(|| Ok(text.replace(second).as_bytes()), None).unwrap();
        let mut world = World::new();
        for error in
            [world.load_scene_file(&file).map(drop), file.write(Vec::new(), SceneFormat::Yaml)]
        {
            assert_eq!(error.unwrap_err().to_string(), "the file changed while it was being read");
        }
        assert!(world.is_empty());
    }
}

#[test]
fn only_what_must_be_held_counts_against_the_limit() {
    let load = |text: &str| {
        let file = SceneFile::open_within(|| Ok(text.as_bytes()), None, 50_000)?;
        World::new().load_scene_file(&file).map(|loaded| loaded.entities.len())
    };
    let list = format!("Odd: [{}]", "1, ".repeat(50));
    let yaml = format!("Entities:\n{}", items(|_| list.clone()));
    let json = yaml.parse::<Scene>().unwrap().to_json();
    for text in [&yaml, &format!("\u{feff}\n  {}", json.replace('\n', ""))] {
        assert_eq!(load(text).unwrap(), MANY);
    }

    let refusal = |text: &str| load(text).unwrap_err().to_string();
    let whole = refusal(&yaml.replace("Entities:", "Entities: []\nOthers:"));
    assert!(whole.contains("must be read in one piece is larger than"), "{whole}");
    let backwards = items(|id| format!("Parent: {}, {list}", (id + 1) % (MANY + 1)));
    assert!(refusal(&format!("Entities:\n{backwards}")).contains("too many items wait"));
}

#[test]
fn no_character_is_harmed_where_two_pieces_of_a_file_meet() {
    let (item, end) = (r#"{"Entity": 1, "Name": "\\\ud83d\ude00é"}"#, ",\r\n7]}");
    for padding in (1 << 13) - 60..(1 << 13) - 30 {
        let text = |end| format!(r#"{{"Entities": [{}{item}{end}"#, " ".repeat(padding));
        let (world, entities) = load(&text("]}"));
        assert_eq!(world.get::<Name>(entities[0]).unwrap().0, "\\😀é");
        assert!(open(&text(end)).unwrap_err().to_string().starts_with("line 2: "));
    }
}

#[test]
fn a_top_level_key_of_any_length_is_written_back() {
    let mut scene = Scene::default();
    scene.extras.push(("k".repeat(2000), value("{a: [1], b: {c: 2}}")));
    for text in [scene.to_yaml(), scene.to_json()] {
        assert_eq!(text.parse::<Scene>().unwrap().extras, scene.extras);
    }
}
