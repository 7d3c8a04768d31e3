//! Loading and saving scenes.

use crate::*;

#[test]
fn a_scene_loaded_twice_into_a_busy_world_refers_to_its_own_entities() {
    let scene: Scene =
        "Entities: [{Entity: 2, Follows: 1}, {Entity: 1, Marker: {}}]".parse().unwrap();
    let mut world = world_with_diary();
    let busy = world.spawn_batch((0..9).map(|_| Marker)).unwrap().to_vec();
    busy.iter().step_by(3).for_each(|&entity| world.despawn(entity).unwrap());
    for _ in 0..2 {
        let [b, a] = world.load_scene(&scene).unwrap().entities[..] else { panic!("two entities") };
        assert_eq!(
            (world.get(b), world.has::<Marker>(a), busy.contains(&a)),
            (Some(&Follows(a)), true, false)
        );
    }
    world.validate();
    assert_eq!(save(&mut world).matches("Entity:").count(), 10);
}

#[test]
fn hooks_fire_once_all_is_in_place_and_around_a_save() {
    let text = "Entities:
      - {Entity: 1, Parent: 2, Witness: {label: child, of: 3}}
      - {Entity: 2, Witness: {label: parent}}
      - {Entity: 3, Marker: null}";
    let (mut world, _) = load(text);
    let set_up = ["added", "loaded", "activated"]
        .map(|hook| [format!("parent {hook}"), format!("child {hook} alive")]);
    assert_eq!(diary(&mut world), set_up.concat());
    world.save_scene(None).unwrap();
    assert_eq!(
        diary(&mut world),
        ["parent saving", "child saving alive", "child saved alive", "parent saved"]
    );
}

#[test]
fn a_scene_is_preloaded_entered_left_saved_and_unloaded() {
    let text = "Entities: [{Entity: 1, Witness: {label: a}}, {Entity: 2, Enabled: false, Witness: {label: b}}]";
    let mut world = world_with_diary();
    let other = world.spawn(Marker).unwrap();
    let scene = world.preload_scene(&text.parse().unwrap()).unwrap();
    assert_eq!(diary(&mut world), ["a added", "b added", "a loaded", "b loaded"]);
    for _ in 0..2 {
        world.enter_scene(scene.id).unwrap();
        world.leave_scene(scene.id).unwrap();
        assert_eq!(diary(&mut world), ["a activated", "a deactivated"]);
    }
    let saved = world.save_scene(Some(scene.id)).unwrap().to_yaml();
    assert_eq!((saved.matches("Entity:").count(), saved.matches("Enabled: false").count()), (2, 1));

    let offspring = world.spawn(()).unwrap();
    world.set_parent(offspring, scene.entities[0]).unwrap();
    world.unload_scene(scene.id).unwrap();
    assert!(world.entities().eq([other]) && world.scenes().next().is_none());
    assert!(world.enter_scene(scene.id).is_err());
}

#[test]
fn switches_tags_mutes_and_requirements_come_back_and_run_time_fields_are_rebuilt() {
    let text = "\
Scene: Camp
Format: 1
Entities:
  - Entity: 7
    Name: Tent
    Enabled: false
    Tags: [canvas, red]
    Marker: {}
  - Entity: 3
    Parent: 7
    Disabled: [Position]
    Muted: [Hit]
    Health:
      points: 30.0
    Position: [0.0, 0.0, 0.0]
";
    let (mut world, entities) = load(&text.replace("    Position: [0.0, 0.0, 0.0]\n", ""));
    let [tent, knight] = entities[..] else { panic!("two entities") };
    assert!(
        world.is_enabled(knight)
            && !world.is_active(knight)
            && !world.is_component_enabled::<Position>(knight)
    );
    assert_eq!(save(&mut world), text);
    world.set_enabled(tent, true).unwrap();
    assert!(world.is_active(knight) && !world.is_listening::<Hit>(knight));

    world.get_mut::<Health>(knight).unwrap().points = 12.0;
    assert_eq!(
        load(&save(&mut world)).0.get(knight),
        Some(&Health { points: 12.0, max_points: 12.0 })
    );
}

#[test]
fn awkward_values_come_back_as_they_were() {
    #[derive(Component, Clone)]
    struct Reals(Vec<f32>);

    let names = [
        "no",
        "1e3",
        "True",
        "NULL",
        "0x10",
        "007",
        "-0",
        "a: b",
        " padded ",
        "",
        "~",
        "null",
        "日本語 😀",
        "a\tb\u{7f}\u{85}",
    ];
    let mut text = "Entities:\n- {Entity: 18446744073709551615, Follows: 18446744073709551615, Reals: [-0, 6.6506914e-08, .nan, .inf, -.inf]}\n".to_owned();
    for (id, name) in names.iter().enumerate() {
        let written = if id < 7 { name.to_string() } else { Value::from(*name).to_string() };
        text += &format!("- Entity: {id}\n  Name: {written}\n");
    }
    let scene = load(&text).0.save_scene(None).unwrap();
    for text in [text, scene.to_yaml(), scene.to_json()] {
        let (mut world, entities) = load(&text);
        let reals =
            world.get::<Reals>(entities[0]).unwrap().0.iter().map(|real| format!("{real:?}"));
        assert!(reals.eq(["-0.0", "6.6506914e-8", "NaN", "inf", "-inf"]));
        assert!(entities[1..].iter().map(|&it| &world.get::<Name>(it).unwrap().0).eq(names));
        assert!(
            save(&mut world)
                .contains("- Entity: 18446744073709551615\n    Follows: 18446744073709551615\n")
        );
    }
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = "Entities:\n  - Entity: 1\n    Name: 😀\n    Position: [1.0, 2.0, 3.0]\n  - Entity: 2\n    Parent: 1\n    Position: [1.0, 2.0, 3.0]\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect()
    };
    let json = r#"{"Entities":[{"Entity":1,"Name":"\ud83d\ude00","Position":[1,2,3]},{"Entity":"2","Parent":1,"Position":[1,2,3e0]}]}"#;
    let variants: [Vec<u8>; 11] = [
        format!("\u{feff}# A comment\n{}", clean.replace("Parent: 1", "Parent: 1  # its hat")).into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().replace(".0", "").into(),
        format!("---\n{clean}\n\n---\n").into(),
        "Entities:\n- {Entity: 2, Parent: 1, Position: &p {z: 3, x: 1, y: 2}}\n- {Entity: 1, Parent: 0, Name: 😀, Position: *p}".into(),
        "Entities:\n- &a {Entity: 1, Name: 😀, Position: [1, 2, 3]}\n- {<<: {Position: [1, 2, 3], Entity: 9}, Entity: 2, Parent: 1}".into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        json.into(),
        json.replace(',', ",\r\n\t").replace(':', ":\t").into(),
    ];
    for bytes in variants {
        let mut world = world_with_diary();
        world.load_scene(&Scene::from_bytes(&bytes, None).unwrap()).unwrap();
        assert_eq!(
            save(&mut world),
            save(&mut load(clean).0),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_reference_to_what_is_not_saved_becomes_null() {
    let (mut world, entities) =
        load("Entities: [{Entity: 1, Follows: 2, Witness: {of: 2}}, {Entity: 2}]");
    world.despawn(entities[1]).unwrap();
    let text = save(&mut world);
    assert!(text.contains("Follows: null") && text.contains("of:\n        Some: null"), "{text}");
    let (world, entities) = load(&text);
    assert!(!world.contains(world.get::<Follows>(entities[0]).unwrap().0));
}

#[test]
fn a_chain_of_100_000_is_disabled_cloned_saved_loaded_and_despawned() {
    let mut world = World::new();
    let chain = world.spawn_batch((0..100_000).map(|_| ())).unwrap().to_vec();
    chain.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    world.set_enabled(chain[0], false).unwrap();
    let copy = world.duplicate(chain[0]).unwrap();
    world.despawn(chain[0]).unwrap();
    let (mut world, _) = restore(&checkpoint(&world)).unwrap();
    let text = world.save_scene(None).unwrap().to_yaml();
    world.despawn(copy).unwrap();

    let loaded = world.load_scene(&text.parse().unwrap()).unwrap();
    let leaf = loaded.entities[99_999];
    assert!(world.hierarchy().ancestors(leaf).count() == 99_999 && !world.is_active(leaf));
    world.unload_scene(loaded.id).unwrap();
    assert!(world.is_empty());
}

#[test]
fn text_that_is_spelled_like_a_number_keeps_its_spelling_in_json() {
    let text = "Templates: [{Entity: 9, Name: 1.10, Witness: {label: -.inf}}]
Entities:
  - {Entity: 1, Name: 007, Tags: [01, 1e3], Witness: {label: .5}, Position: [+1, 02, .5]}
  - {Entity: 2, Template: 9, Health: {points: 0x10, code: 0x1F}, Phone: [+44, .5]}
Agent: 007";
    let json = text.parse::<Scene>().unwrap().to_json();
    assert_eq!(load(&json).0.first_difference(&load(text).0), None);
    let file = value(&json);
    for (path, expected) in [
        ("Templates.0.Name", r#""1.10""#),
        ("Entities.0.Name", r#""007""#),
        ("Entities.0.Tags", r#"["01", "1e3"]"#),
        ("Entities.0.Position", "[1, 2, 0.5]"),
        ("Entities.1.Health.code", r#""0x1F""#),
        ("Entities.1.Phone", r#"["+44", 0.5]"#),
        ("Agent", r#""007""#),
    ] {
        assert_eq!(file.get(path).unwrap().to_string(), expected);
    }
}
