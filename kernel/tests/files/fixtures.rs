//! Files of format 1, which every later version must open. Never write them anew: add others beside them.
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
