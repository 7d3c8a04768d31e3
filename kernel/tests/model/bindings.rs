//! Bindings in hooks and systems. Which targets they get is the model oracle's business.

use crate::*;

trait Counter {
    fn count(&mut self) -> &mut u64;
    fn read(&self) -> u64;
}

#[derive(Component, Clone)]
#[component(implements(Counter))]
struct Tally<const KIND: u8>(u64);

impl<const KIND: u8> Counter for Tally<KIND> {
    fn count(&mut self) -> &mut u64 {
        &mut self.0
    }

    fn read(&self) -> u64 {
        self.0
    }
}

#[derive(Component, Clone, Default)]
struct Clicker(#[bind(source = Parents, include_owner = true)] Binding<dyn Counter>);

#[derive(Component, Clone, Default)]
struct Aa(#[bind(source = Children, include_owner = true)] Binding<B>);

logs_hooks!(Aa);

#[test]
fn a_binder_comes_after_its_target_and_goes_before_it() {
    let mut world = World::new();
    let (parent, child) = (world.spawn(Aa::default()).unwrap(), world.spawn(B).unwrap());
    world.set_parent(child, parent).unwrap();
    assert_eq!(hooks(), "added 0.Aa, added 1.B, on 1.B, on 0.Aa");
    [false, true].into_iter().for_each(|on| world.set_enabled(parent, on).unwrap());
    assert_eq!(hooks(), "off 0.Aa, off 1.B, on 1.B, on 0.Aa");
    world.despawn(child).unwrap();
    assert_eq!(hooks(), "off 0.Aa, off 1.B, removing 1.B");
}

#[test]
fn getting_another_target_fires_no_hook() {
    let mut world = World::new();
    let chain = chain(&mut world, 2, B);
    world.insert(chain[0], Aa::default()).unwrap();
    hooks();
    world.remove::<B>(chain[0]).unwrap();
    assert_eq!(hooks(), "off 0.B, removing 0.B");
    assert_eq!(world.get::<Aa>(chain[0]).unwrap().0.entity(), Some(chain[1]));
}

#[test]
fn deactivated_still_reads_the_target_that_is_going() {
    #[derive(Component, Clone, Default)]
    struct Mourner(#[bind] Binding<Value>, u64);

    impl Hooks for Mourner {
        fn deactivated(&mut self, hook: Hook) {
            self.1 = hook.through()[&self.0].0;
        }
    }

    let mut world = World::new();
    let entity = world.spawn((Mourner::default(), Value(9))).unwrap();
    world.remove::<Value>(entity).unwrap();
    let mourner = world.get::<Mourner>(entity).unwrap();
    assert_eq!((mourner.0.entity(), mourner.1), (None, 9));
}

#[test]
fn a_hook_cannot_reach_its_own_component_through_a_binding() {
    #[derive(Component, Clone, Default)]
    struct Narcissus(#[bind] Binding<Narcissus>, bool);

    impl Hooks for Narcissus {
        fn activated(&mut self, hook: Hook) {
            self.1 = self.0.entity().is_some() && hook.through().get(&self.0).is_none();
        }
    }

    let mut world = World::new();
    let entity = world.spawn(Narcissus::default()).unwrap();
    assert!(world.get::<Narcissus>(entity).unwrap().1);
}

#[test]
fn components_that_require_each_other_attach_together() {
    #[derive(Component, Clone, Default)]
    struct Lock(#[bind(source = World)] Binding<Bolt>);

    #[derive(Component, Clone, Default)]
    struct Bolt(#[bind(source = World)] Binding<Lock>, #[bind] Binding<Value>);

    let mut world = World::new();
    let (lock, bolt) =
        (world.spawn(Lock::default()).unwrap(), world.spawn(Bolt::default()).unwrap());
    let attached = |world: &World| {
        [world.is_component_active::<Lock>(lock), world.is_component_active::<Bolt>(bolt)]
    };
    assert_eq!(attached(&world), [false; 2]);
    let missing: Vec<_> = world.unresolved(bolt).iter().map(ToString::to_string).collect();
    assert_eq!(
        missing,
        [
            "`Bolt.0` needs an active `Lock` on any entity",
            "`Bolt.1` needs an active `Value` on its own entity"
        ]
    );
    world.insert(bolt, Value(0)).unwrap();
    assert_eq!(attached(&world), [true; 2]);
    world.set_enabled(lock, false).unwrap();
    assert_eq!(attached(&world), [false; 2]);
}

#[test]
fn a_binding_to_the_owner_is_written_through_and_one_to_another_entity_is_not() {
    let mut world = World::new();
    let chain = chain(&mut world, 2, Clicker::default());
    world.insert(chain[0], Tally::<0>(5)).unwrap();
    let click = |clicker: &Clicker, mut own: ThroughMut<dyn Counter>| {
        own.get_mut(&clicker.0).into_iter().for_each(|counter| *counter.count() += 1);
    };
    let changed = |changed: Query<(), Changed<Tally<0>>>| assert_eq!(changed.count(), 1);
    let mut schedule = Schedule::new().each(click).system(changed);
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(world.get::<Tally<0>>(chain[0]).unwrap().0, 7);
}

fn copy(clicker: &Clicker, value: &mut Value, counters: Through<dyn Counter>) {
    value.0 = counters[&clicker.0].read();
}

#[test]
fn the_schedule_knows_that_a_binding_reads_other_rows() {
    fn bump(_: &mut Tally<1>) {}
    let plan = Schedule::new().each(copy).each(bump).plan(&mut World::new()).unwrap().to_string();
    assert!(
        plan.contains(
            "not fused: `bump` writes `Tally<1>`, and `copy` reads `Tally<1>` of any entity"
        ),
        "{plan}"
    );

    let both = |_: Through<dyn Counter>, _: &mut Tally<2>| ();
    let error = Schedule::new().each(both).step(&mut World::new()).unwrap_err().to_string();
    assert!(error.contains("reads `Tally<2>` of other entities while writing its own"), "{error}");
    assert!(
        Schedule::new()
            .each(|_: ThroughMut<dyn Counter>, _: &Tally<2>| ())
            .step(&mut World::new())
            .is_err()
    );
}

#[test]
fn a_type_that_first_appears_within_a_step_is_read_in_its_next_stage() {
    let mut world = World::new();
    let entity = world.spawn((Clicker::default(), Value(0))).unwrap();
    let provide = move |mut commands: Commands| commands.insert(entity, Tally::<3>(8));
    Schedule::new().system(provide).stage("read").each(copy).step(&mut world).unwrap();
    assert_eq!(world.get(entity), Some(&Value(8)));
}

#[test]
fn a_binding_from_another_world_reads_nothing_wrong() {
    let (mut first, mut second) = (World::new(), World::new());
    let entity = first.spawn((Tally::<0>(1), Clicker::default())).unwrap();
    second.spawn((Name::from("no counter"), A)).unwrap();
    assert!(second.through().get(&first.get::<Clicker>(entity).unwrap().0).is_none());
}

/// With a list for each, this would take 160 GB.
#[test]
fn many_entities_share_one_list_of_the_whole_scene() {
    #[derive(Component, Clone, Default)]
    struct Viewer(#[bind(source = World)] BindingList<Value>);

    let mut world = World::new();
    let viewers = world.spawn_batch(vec![Viewer::default(); 100_000]).unwrap().to_vec();
    (0..100_000).for_each(|number| _ = world.spawn(Value(number)).unwrap());
    assert_eq!(world.query::<&Viewer>().unwrap().count(), 100_000);
    for viewer in [viewers[0], viewers[99_999]] {
        let values = world.through();
        assert!(
            values.iter(&world.get::<Viewer>(viewer).unwrap().0).map(|(_, it)| it.0).eq(0..100_000)
        );
    }
}

#[test]
fn two_types_of_one_name_are_both_in_a_list_whichever_came_first() {
    mod twin {
        #[derive(throng::Component, Clone)]
        #[component(implements(super::Counter))]
        pub(super) struct Tally<const KIND: u8>(pub(super) u64);
    }

    impl<const KIND: u8> Counter for twin::Tally<KIND> {
        fn count(&mut self) -> &mut u64 {
            &mut self.0
        }

        fn read(&self) -> u64 {
            self.0
        }
    }

    #[derive(Component, Clone, Default)]
    struct All(#[bind(source = World)] BindingList<dyn Counter>);

    fn counts(counters: impl throng::Bundle) -> Vec<u64> {
        let mut world = World::new();
        let entity = world.spawn((counters, All::default())).unwrap();
        world
            .through()
            .iter(&world.get::<All>(entity).unwrap().0)
            .map(|(_, it)| it.read())
            .collect()
    }
    assert_eq!(
        [
            counts((Tally::<0>(1), twin::Tally::<0>(2))),
            counts((twin::Tally::<0>(2), Tally::<0>(1)))
        ],
        [[1, 2]; 2]
    );
}

/// It would take billions of steps if each binder searched all its ancestors.
#[test]
fn a_chain_of_100_000_binders_is_built_and_switched() {
    let mut world = World::new();
    let chain = chain(&mut world, 100_000, Clicker::default());
    world.insert(chain[0], Tally::<0>(1)).unwrap();
    for (enabled, attached) in [(false, 0), (true, 100_000)] {
        world.set_enabled(chain[0], enabled).unwrap();
        assert_eq!(world.query::<&Clicker>().unwrap().count(), attached);
    }
}

#[test]
fn a_new_target_fires_no_hook_but_counts_as_a_change() {
    #[derive(Component, Clone, Default)]
    struct Compass {
        #[bind(source = World)]
        north: Binding<Value>,
    }
    logs_hooks!(Compass);

    #[derive(Resource, Clone, Default)]
    struct Seen(Vec<Option<Entity>>);

    fn notice(compasses: Query<&Compass, Changed<Compass>>, mut seen: ResMut<Seen>) {
        seen.0.extend(compasses.iter().map(|compass| compass.north.entity()));
    }

    let (mut world, mut schedule) = (World::new(), Schedule::new().system(notice));
    world.insert_resource(Seen::default());
    world.spawn(Compass::default()).unwrap();
    assert_eq!(hooks(), "added 0.Compass");
    let poles = world.spawn_batch([Value(0), Value(1)]).unwrap().to_vec();
    assert_eq!(hooks(), "on 0.Compass");
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    world.despawn(poles[0]).unwrap();
    schedule.step(&mut world).unwrap();
    assert_eq!(hooks(), "");
    assert_eq!(world.resource::<Seen>().unwrap().0, [Some(poles[0]), Some(poles[1])]);
}
