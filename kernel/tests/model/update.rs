//! Components that implement `Update` run first, by name, while they are active.

use crate::*;

#[derive(Component, Clone)]
struct Ant2;

impl Update for Ant2 {
    type Params<'a> = &'a mut Value;

    fn update(&mut self, value: &mut Value) {
        value.0 = 10 * value.0 + 2;
    }
}

#[derive(Component, Clone)]
struct Ant;

impl Update for Ant {
    type Params<'a> = (&'a mut Value, Step);

    fn update(&mut self, (value, _): Self::Params<'_>) {
        value.0 = 10 * value.0 + 1;
    }
}

#[test]
fn updates_come_first_and_by_name_whenever_their_types_appear() {
    let mut world = World::new();
    let entity = world.spawn((Ant2, Value(0))).unwrap();
    let mut schedule =
        Schedule::new().each(|me: Entity, value: &mut Value, mut commands: Commands| {
            value.0 = 10 * value.0 + 3;
            commands.insert(me, Ant);
        });
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(world.get(entity), Some(&Value(23_123)));
    let plan = schedule.plan(&mut world).unwrap().to_string();
    assert!(
        plan.starts_with("stage 1: update\n  wave 1\n    Ant::update + Ant2::update (fused)"),
        "{plan}"
    );
}

#[test]
fn an_inactive_component_is_not_updated() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Age(u8);

    impl Update for Age {
        type Params<'a> = ();

        fn update(&mut self, (): ()) {
            self.0 += 1;
        }
    }

    let mut world = World::new();
    let chain = chain(&mut world, 3, Age(0));
    world.set_enabled(chain[1], false).unwrap();
    Schedule::new().step(&mut world).unwrap();
    assert_eq!([0, 1, 2].map(|at| world.get::<Age>(chain[at]).unwrap().0), [1, 0, 0]);
}
