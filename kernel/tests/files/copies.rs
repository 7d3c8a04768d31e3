//! Duplicating entities, and comparing worlds.

use crate::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Knows(Vec<Entity>, Vec<Key>);

#[derive(Component, Clone, Default)]
struct Rider {
    #[bind(source = Parents)]
    mount: Binding<Health>,
}

#[test]
fn references_inside_a_copy_point_to_the_copies_and_those_outside_stay() {
    let mut world = world_with_diary();
    let [top, root, child, outsider] =
        [0, 1, 2, 3].map(|key| world.spawn((Key(key), Marker)).unwrap());
    let health = Health { points: 1.0, max_points: 9.0 };
    world
        .insert(root, (Knows(vec![child, outsider], vec![Key(2), Key(3)]), health.clone()))
        .unwrap();
    world
        .insert(child, (Rider::default(), Witness { label: "child".into(), of: Some(root) }))
        .unwrap();
    [(root, top), (outsider, top), (child, root)]
        .into_iter()
        .for_each(|(it, parent)| world.set_parent(it, parent).unwrap());
    world.set_tag(child, "small", true).unwrap();
    world.set_muted::<Hit>(root, true).unwrap();
    world.set_component_enabled::<Marker>(child, false).unwrap();
    diary(&mut world);

    let copy = world.duplicate(root).unwrap();
    let little = world.hierarchy().children(copy).next().unwrap();
    world.validate();
    assert!(world.hierarchy().children(top).eq([root, copy, outsider]) && little != child);
    assert_eq!(
        world.get(copy),
        Some(&Knows(vec![little, outsider], vec![world.key(little).unwrap(), Key(3)]))
    );
    assert_eq!(
        (world.get(copy), world.get::<Rider>(little).unwrap().mount.entity()),
        (Some(&health), Some(copy))
    );
    assert!(
        world.hierarchy().has_tag(little, "small")
            && !world.is_listening::<Hit>(copy)
            && !world.is_component_enabled::<Marker>(little)
    );
    assert_eq!(diary(&mut world), ["child added alive", "child activated alive"]);

    world.set_enabled(top, false).unwrap();
    let sleeper = world.duplicate(root).unwrap();
    assert!(
        world.is_enabled(sleeper)
            && !world.is_active(sleeper)
            && world.key(sleeper) != world.key(copy)
    );
}

#[test]
fn the_first_difference_is_named_by_entity_component_and_field() {
    let after = |change: fn(&mut World, Entity) -> throng::Result<()>| {
        let (ours, entities) = load(
            "Entities: [{Entity: 1, Key: 9}, {Entity: 2, Key: 4, Health: {}, Everything: {}, Position: [.nan, 0, 0]}]",
        );
        let mut theirs = restore(&checkpoint(&ours)).unwrap().0;
        change(&mut theirs, entities[1]).unwrap();
        let difference = ours.first_difference(&theirs);
        assert_eq!(difference.is_none(), ours.state_hash() == theirs.state_hash());
        difference.map_or(String::new(), |it| {
            it.to_string().replace(" in the first world and", ",").replace(" in the second", "")
        })
    };
    assert_eq!(after(|world, it| world.insert(it, Position(Vec3::new(-f32::NAN, 0.0, 0.0)))), "");
    assert_eq!(
        after(|world, it| world.edit(it)?.set("Position", "z", -0.0)),
        "entity with key 4: `Position.z` is 0.0, -0.0"
    );
    assert_eq!(
        after(|world, it| world.edit(it)?.set("Everything", "plan.then", value("[{}]"))),
        "entity with key 4: `Everything.plan.then.0` is missing, {\"step\": \"\", \"then\": []}"
    );
    assert_eq!(
        after(|world, it| world.insert(it, Health { points: 100.0, max_points: 1.0 })),
        "entity with key 4: `Health.max_points` is 100.0, 1.0"
    );
    assert_eq!(
        after(|world, it| world.insert(it, Marker)),
        "entity with key 4: `Marker` is missing, {}"
    );
    assert_eq!(
        after(|world, it| world.set_muted::<Hit>(it, true)),
        "entity with key 4: `Muted` is missing, [\"Hit\"]"
    );
    assert_eq!(
        after(|world, it| world.set_parent(it, world.find(Key(9)).unwrap())),
        "entity with key 4: `Parent` is missing, 9"
    );
    assert_eq!(
        after(|world, it| world.despawn(it)),
        "only the first world has an entity with key 4"
    );
    assert_eq!(
        after(|world, _| world.spawn(Key(5)).map(drop)),
        "only the second world has an entity with key 5"
    );
    assert_eq!(
        after(|world, _| world.resource_mut::<Diary>().map(|it| it.0.push("x".into()))),
        "the resource `Diary.0` is missing, \"x\""
    );
}
