//! A bad scene gets its line, entity, component and field, and leaves the world as it was.

use crate::*;

fn refusal(text: impl AsRef<[u8]>) -> String {
    let mut world = world_with_diary();
    world.spawn(Key(1)).unwrap();
    let hash = world.state_hash();
    let error = Scene::from_bytes(text.as_ref(), None)
        .and_then(|scene| world.load_scene(&scene))
        .unwrap_err();
    world.validate();
    assert_eq!((world.state_hash(), world.spawn(()).unwrap().to_string()), (hash, "1v1".into()));
    let streamed =
        SceneFile::open(|| Ok(text.as_ref()), None).and_then(|it| world.load_scene_file(&it));
    assert_eq!(streamed.unwrap_err().to_string(), error.to_string());
    error.to_string()
}

#[test]
fn a_bad_item_is_named_with_its_line() {
    let cases = [
        (
            "Health:\n    points: many",
            "line 6: entity 2 (\"Bob\"): `Health.points`: expected a number, found \"many\"",
        ),
        (
            "Health: {hp: 1001}",
            "line 5: entity 2 (\"Bob\"): `Health.hp`: expected a number that is at least 0 and at most 1000, found 1001",
        ),
        (
            "Position:\n  - 1\n  - x\n  - 3",
            "line 7: entity 2 (\"Bob\"): `Position.y`: expected a number, found \"x\"",
        ),
        ("Position: [1, 2]", "`Position`: expected a list of 3, found a list of 2"),
        (
            "Everything: {small: 128}",
            "`Everything.small`: expected a whole number from -128 to 127, found 128",
        ),
        (
            "Everything: {mood: Sad}",
            "`Everything.mood`: expected one of `Calm`, `Chasing`, `Fleeing`, found \"Sad\"",
        ),
        ("Everything: {foreign: {}}", "`Everything.foreign`: missing field `wait`"),
        ("Follows: 9", "line 5: entity 2 (\"Bob\"): `Follows`: there is no entity 9"),
        ("Health@2: {}", "`Health`: it is of version 2, and this program knows only up to 1"),
        ("Key: 1", "line 3: entity 2 (\"Bob\"): two entities cannot share the key 1"),
        ("Parent: 2", "line 3: entity 2 (\"Bob\"): it is its own ancestor"),
        ("Parent: 3\n- {Entity: 3, Parent: 2}", "it is its own ancestor"),
        ("Parent: 4", "line 3: entity 2 (\"Bob\"): its parent 4 is not in the same list"),
        ("Template: Cart", "line 5: entity 2 (\"Bob\"): `Template`: there is no template \"Cart\""),
        ("Disabled: [Marker]", "`Disabled`: it has no component \"Marker\""),
        ("Muted: [Hit]", "`Muted`: none of its components listens to \"Hit\""),
        ("Enabled: perhaps", "`Enabled`: expected true or false, found \"perhaps\""),
        ("Name: Alice", "line 5: the key \"Name\" stands twice in one map"),
        ("Marker: {}\n- Entity: 1", "line 6: entity 1: the item on line 2 has the same id"),
        (
            "Marker: {}\n- Entity: -1",
            "line 6: `Entity`: expected an id from 0 to 18446744073709551615, found -1",
        ),
        ("Marker: {}\n- Name: Eve", "line 6: an item has no `Entity`; give it a 64-bit id"),
        ("Marker: !python/object {}", "line 5: the tag \"!python/object\" is not supported"),
        (
            "Marker: {}\nFormat: 2",
            "line 6: the scene has the newer format 2, and this program reads up to 1; upgrade Throng",
        ),
        (
            "Marker: {}\nTemplates: [{Entity: 3, Health: 1}]",
            "line 6: entity 3: `Health`: expected a map with `points`, `max_points`, found 1",
        ),
    ];
    for (part, expected) in cases {
        let found = refusal(format!(
            "Entities:\n- {{Entity: 1, Witness: {{}}}}\n- Entity: 2\n  Name: Bob\n  {part}"
        ));
        assert!(found.ends_with(expected), "{part}: {found}");
    }
}

#[test]
fn what_is_no_scene_is_told_so() {
    assert!(refusal("Entities:\n  - [1\n").contains("not valid YAML or JSON"));
    assert_eq!(refusal(""), "expected a scene, which is a map with `Entities`, found nothing");
    assert_eq!(refusal("Scene: A\nentities: []"), "this is not a scene: it has no list `Entities`");
    assert_eq!(
        refusal(b"Scene: a\nEntities: [\xe9]"),
        "line 2: this is not UTF-8 text; save the file as UTF-8"
    );
    assert!(refusal("Entities: []\n---\nEntities: []").ends_with("a file holds one scene"));
}

#[test]
fn nesting_aliases_and_inheritance_have_limits() {
    assert!(
        refusal(format!("Entities: {}", "[".repeat(200)))
            .ends_with("beyond the limit of 100 levels")
    );
    assert!(
        refusal(format!("Entities:\n{}x", "- ".repeat(100_000)))
            .ends_with("beyond the limit of 100 levels")
    );

    let level =
        |level: usize| format!("a{}: &a{0} [{}]\n", level + 1, format!("*a{level}, ").repeat(9));
    let laughs =
        format!("a0: &a0 {}\n{}", "ha".repeat(5000), String::from_iter((0..12).map(level)));
    assert!(refusal(laughs).ends_with("copy more than the limit of 4194304 values"));

    let instances =
        String::from_iter((2..3000).map(|id| format!("- {{Entity: {id}, Template: 1}}\n")));
    let text = format!(
        "Templates: [{{Entity: 1, Name: {}}}]\nEntities:\n{instances}",
        "a".repeat(1 << 20)
    );
    assert!(refusal(text).ends_with("instances inherit more than the limit of 67108864 values"));
}

#[test]
fn a_scene_whose_hook_fails_is_taken_out_again() {
    let mut world = World::new();
    let error = world
        .load_scene(&"Entities: [{Entity: 1}, {Entity: 2, Witness: {}}]".parse().unwrap())
        .unwrap_err();
    assert!(
        error.to_string().contains("`Diary`")
            && world.is_empty()
            && world.scenes().next().is_none()
    );
}

#[test]
fn no_change_to_a_scene_causes_a_panic_or_a_half_loaded_world() {
    let (original, rng) =
        (include_bytes!("../fixtures/format-1.yaml"), &mut Rng::new(0, 0, "changes"));
    let mut loaded = 0;
    for _ in 0..1500 {
        let mut text = original.to_vec();
        let [at, other] = [(); 2].map(|()| rng.below(text.len() as u64) as usize);
        match rng.below(3) {
            0 => text[at] = b"019-:[]{}&*!~ \n"[other % 15],
            1 => text[at] = text[other],
            _ => drop(text.drain(at..text.len().min(at + other % 40))),
        }
        let mut world = world_with_diary();
        let (outcome, mut streamed) = (
            Scene::from_bytes(&text, None).and_then(|scene| world.load_scene(&scene)),
            world_with_diary(),
        );
        let _ =
            SceneFile::open(|| Ok(&text[..]), None).and_then(|it| streamed.load_scene_file(&it));
        assert_eq!(streamed.state_hash(), world.state_hash());
        match outcome {
            Ok(_) if rng.chance(0.2) => loaded += save(&mut world).len().min(1),
            outcome => assert!(outcome.is_ok() || world.is_empty()),
        }
    }
    assert!(loaded > 30);
}
