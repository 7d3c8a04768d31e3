//! `requires` adds what is missing, and keeps it there.

use crate::*;

#[derive(Component, Clone, Default)]
#[component(requires(Right, Left))]
struct Apex;

#[derive(Component, Clone, Default)]
#[component(requires(Root))]
struct Left;

#[derive(Component, Clone, Default)]
#[component(requires(Root))]
struct Right;

#[derive(Component, Clone, Debug, PartialEq)]
struct Root(#[field(default = 7)] u8);

logs_hooks!(Apex, Left, Right, Root);

#[test]
fn a_diamond_is_added_with_defaults_and_set_up_from_the_bottom() {
    let mut world = World::new();
    let entity = world.spawn(()).unwrap();
    world.insert(entity, Apex).unwrap();
    assert_eq!(world.get(entity), Some(&Root(7)));
    assert!(
        hooks().starts_with("added 0.Root, added 0.Left, added 0.Right, added 0.Apex, on 0.Root")
    );
    world.despawn(entity).unwrap();
    assert!(
        hooks().ends_with("removing 0.Apex, removing 0.Right, removing 0.Left, removing 0.Root")
    );
}

#[test]
fn what_is_given_or_there_already_is_kept() {
    let mut world = World::new();
    let (given, there) = (world.spawn((Apex, Root(1))).unwrap(), world.spawn(Root(2)).unwrap());
    world.insert(there, Apex).unwrap();
    assert_eq!((world.get(given), world.get(there)), (Some(&Root(1)), Some(&Root(2))));
}

#[test]
fn defaults_count_as_added_in_a_batch_and_through_commands() {
    let mut world = World::new();
    let count =
        |new: Query<&Root, Added<Root>>| assert_eq!(new.sum(|root| root.0.into()), 7.0 * 3000.0);
    let mut schedule = Schedule::new()
        .each(|me: Entity, _: With<Value>, mut commands: Commands| commands.insert(me, Left))
        .stage("count")
        .system(count);
    schedule.prepare(&mut world).unwrap();
    world.spawn_batch(vec![Apex; 2000]).unwrap();
    world.spawn_batch(vec![Value(0); 1000]).unwrap();
    schedule.step(&mut world).unwrap();
    world.validate();
}

#[test]
fn a_required_component_can_be_removed_only_with_what_requires_it() {
    let mut world = World::new();
    let entity = world.spawn(Left).unwrap();
    let error = world.remove::<Root>(entity).unwrap_err().to_string();
    assert_eq!(error, "`Root` cannot be removed while `Left` requires it; remove both together");
    assert!(world.replace::<(Root, Left)>(entity, Right).is_err() && world.has::<Left>(entity));
    world.remove::<(Root, Left)>(entity).unwrap();
    assert!(!world.has::<Root>(entity));
}

#[test]
fn both_can_be_disposed_of_in_either_order() {
    let mut world = World::new();
    let entity = world.spawn(Left).unwrap();
    world.dispose_component::<Root>(entity).unwrap();
    world.dispose_component::<Left>(entity).unwrap();
    Schedule::new().step(&mut world).unwrap();
    assert!(world.contains(entity) && !world.has::<Root>(entity));
}

#[test]
fn a_cycle_is_an_error_that_names_the_path() {
    #[derive(Component, Clone, Default)]
    #[component(requires(Vain))]
    struct Vain;

    #[derive(Component, Clone, Default)]
    #[component(requires(Value, Egg))]
    struct Hen;

    #[derive(Component, Clone, Default)]
    #[component(requires(Hen))]
    struct Egg;

    let mut world = World::new();
    let error = world.spawn(Vain).unwrap_err().to_string();
    assert_eq!(error, "requirements form a cycle, `Vain` requires `Vain`; drop one of them");
    let error = world.spawn((Hen, Egg)).unwrap_err().to_string();
    assert!(error.contains("`Hen` requires `Egg` requires `Hen`"), "{error}");
    world.spawn(A).unwrap();
    assert_eq!(world.len(), 1);
}

#[test]
fn a_default_that_panics_leaves_the_entity_as_it_was() {
    #[derive(Component, Clone)]
    struct Broken(#[field(default = "no number".parse().unwrap())] u8);

    #[derive(Component, Clone)]
    #[component(requires(Name, Broken))]
    struct Needy(std::sync::Arc<()>);

    let (mut world, token) = (World::new(), std::sync::Arc::new(()));
    let entity = world.spawn((Key(1), Value(1))).unwrap();
    let mut fails = |action: &dyn Fn(&mut World)| {
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| action(&mut world))).is_err()
        );
    };
    fails(&|world| world.insert(entity, (Key(2), Needy(token.clone()))).unwrap());
    fails(&|world| _ = world.spawn_batch(vec![Needy(token.clone()); 3]));
    world.validate();
    assert_eq!(
        (world.len(), world.find(Key(1)), std::sync::Arc::strong_count(&token)),
        (1, Some(entity), 1)
    );
}
