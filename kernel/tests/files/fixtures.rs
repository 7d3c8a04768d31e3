//! Files of each format, which every later version must open. Never write them anew: add others beside them.
//!
//! They hold the components of this test, which may therefore change only as old files allow.

use crate::checkpoints::{run, start};
use crate::schema::everything;
use crate::*;

const SCENE: &str = "
Scene: Fixture
Templates:
  - {Entity: 100, Name: Cart, Health: {points: 40}, Follows: 101, Tags: [vehicle]}
  - {Entity: 101, Parent: 100, Marker: {}}
  - {Entity: 102, Parent: 100, Sprite: {source: wheel.png}}
Entities:
  - {Entity: 1, Template: Cart, Without: [102], Muted: [Hit], Disabled: [Position], Key: 7}
  - {Entity: 2, Template: Cart, Enabled: false}
  - {Entity: 18446744073709551615, Name: 'no', Wheel@2: {radius: 0.1, brand: Acme}}
Sky: blue";

/// The world that the fixtures were written from.
fn original() -> World {
    let mut world = start(0);
    let entities = world.load_scene(&SCENE.parse().unwrap()).unwrap().entities;
    world.insert(entities[1], everything(entities[0])).unwrap();
    world
}

/// With free slots, waiting events, unread changes and removals, locals and a disposal.
fn running() -> World {
    let mut world = original();
    world.spawn_batch((0..12).map(|_| Health::default())).unwrap();
    let mut world = run(world, 13, 1);
    world.dispose(world.entities().last().unwrap()).unwrap();
    world
}

#[test]
fn scenes_of_format_1_open_whole() {
    for text in
        [include_str!("../fixtures/format-1.yaml"), include_str!("../fixtures/format-1.json")]
    {
        let mut world = start(0);
        world.load_scene(&text.parse().unwrap()).unwrap();
        assert_eq!(world.first_difference(&original()), None);
        assert_eq!(save(&mut world), save(&mut original()));
    }
}

#[test]
fn a_checkpoint_of_format_1_opens_whole_and_goes_on_the_same() {
    let (mut world, _) = restore(include_bytes!("../fixtures/format-1.checkpoint")).unwrap();
    assert_eq!(world.first_difference(&running()), None);
    assert_eq!(
        world.save_scene(None).unwrap().to_yaml(),
        running().save_scene(None).unwrap().to_yaml()
    );
    assert_eq!(run(world, 10, 2).first_difference(&run(running(), 10, 1)), None);
}

/// The same scene three times: entered, left and preloaded. The second has lost its fourth entity.
#[test]
fn left_and_preloaded_scenes_in_a_checkpoint_of_format_1_keep_their_own_switches() {
    let file = include_bytes!("../fixtures/format-1-left-scenes.checkpoint");
    let (mut world, _) = restore(file).unwrap();
    assert_eq!(world.state_hash(), 0xfc9303465ca17302);
    let scenes: Vec<_> = world.scenes().map(|(id, _)| id).collect();
    assert!(scenes.iter().map(|&it| world.is_scene_entered(it)).eq([true, false, false]));
    let names = |world: &World, wanted: &dyn Fn(Entity) -> bool| {
        let mut entities: Vec<_> = world.entities().filter(|&it| wanted(it)).collect();
        entities.sort();
        Vec::from_iter(entities.iter().map(|&it| &*world.get::<Name>(it).unwrap().0)).join(" ")
    };
    assert_eq!(names(&world, &|it| !world.is_enabled(it)), "off off off");
    assert_eq!(names(&world, &|it| world.is_active(it)), "on child gone alone");

    world.unload_scene(scenes[0]).unwrap();
    world.enter_scene(scenes[1]).unwrap();
    assert_eq!(names(&world, &|it| world.is_active(it)), "on child alone");
    world.enter_scene(scenes[2]).unwrap();
    assert_eq!(names(&world, &|it| !world.is_active(it)), "off off");
    let text = world.save_scene(Some(scenes[1])).unwrap().to_yaml();
    assert!(text.contains("Entity: 5\n    Name: alone\n    Sprite:"), "{text}");
}

/// With timers, some of them cancelled, and with lost events and a random order.
fn with_sections() -> World {
    let mut world = running();
    world.set_event_order(throng::EventOrder::Random);
    let entities: Vec<_> = world.entities().collect();
    entities.iter().zip(1..).for_each(|(&it, steps)| world.send_after(steps, it, Hit(0.5)));
    world.cancel_timers::<Hit>(entities[8]);
    world.send(Key(404), Hit(1.0));
    run(world, 3, 1)
}

#[test]
fn a_checkpoint_of_format_2_opens_whole_and_goes_on_the_same() {
    let (world, _) = restore(include_bytes!("../fixtures/format-2.checkpoint")).unwrap();
    assert_eq!(world.first_difference(&with_sections()), None);
    assert_eq!(world.event_order(), throng::EventOrder::Random);
    assert_eq!(world.lost_events::<Hit>(), with_sections().lost_events::<Hit>());
    assert_eq!(run(world, 20, 2).first_difference(&run(with_sections(), 20, 1)), None);
}
