//! Events reach the entities that listen, and no other entity is asked.

use throng::prelude::*;

#[derive(Event)]
struct One;

#[derive(Event)]
struct Two;

#[derive(Event)]
struct Three;

#[derive(Component, Clone)]
#[component(listens(One))]
struct A;

#[derive(Component, Clone)]
#[component(listens(Two))]
struct B;

#[derive(Component, Clone)]
#[component(listens(Three))]
struct C;

/// The events that an entity has handled.
#[derive(Component, Clone, Default)]
struct Heard(Vec<u8>);

fn main() -> throng::Result<()> {
    let mut world = World::new();
    let a = world.spawn((A, B, Heard::default()))?;
    let b = world.spawn((C, Heard::default()))?;
    let c = world.spawn((A, C, Heard::default()))?;

    world.publish(One);
    world.publish(Two);
    world.send(c, Three);

    Schedule::new()
        .on(|_: On<One>, heard: &mut Heard| heard.0.push(1))
        .on(|_: On<Two>, heard: &mut Heard| heard.0.push(2))
        .on(|_: On<Three>, heard: &mut Heard| heard.0.push(3))
        .step(&mut world)?;

    let heard =
        [a, b, c].map(|entity| world.get::<Heard>(entity).expect("all have it").0.as_slice());
    for (name, events) in ["a", "b", "c"].into_iter().zip(heard) {
        println!("{name} heard {events:?}");
    }
    assert_eq!(heard, [&[1, 2][..], &[], &[1, 3]], "exactly four handler calls");
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
