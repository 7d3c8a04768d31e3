//! Parents and ordered children, activation, names and tags.

use throng::Error;

use crate::*;

fn children(world: &World, parent: Entity) -> Vec<u32> {
    world.hierarchy().children(parent).map(Entity::index).collect()
}

#[test]
fn children_keep_the_order_that_they_were_given() {
    let mut world = World::new();
    let all = world.spawn_batch([(); 5]).unwrap().to_vec();
    [3, 1, 2].into_iter().for_each(|child| world.set_parent(all[child], all[0]).unwrap());
    world.place_before(all[4], all[3]).unwrap();
    world.place_before(all[2], all[1]).unwrap();
    assert_eq!(children(&world, all[0]), [4, 3, 2, 1]);
    world.set_parent(all[4], all[0]).unwrap();
    world.remove_parent(all[2]).unwrap();
    assert_eq!(children(&world, all[0]), [3, 1, 4]);
    assert!(matches!(world.place_before(all[1], all[2]), Err(Error::NoParent(_))));
    world.validate();
}

#[test]
fn an_entity_cannot_be_its_own_ancestor() {
    let mut world = World::new();
    let chain = chain(&mut world, 3, A);
    let before = world.state_hash();
    for (entity, parent) in [(0, 0), (2, 2), (0, 1), (0, 2)] {
        let error = world.set_parent(chain[entity], chain[parent]).unwrap_err();
        assert!(error.to_string().ends_with("would be its own ancestor"), "{error}");
    }
    assert!(world.place_before(chain[0], chain[2]).is_err());
    assert_eq!((world.state_hash(), hooks()), (before, String::new()));
}

#[test]
fn despawning_the_middle_of_a_chain_leaves_no_link_to_a_dead_id() {
    let mut world = World::new();
    let chain = chain(&mut world, 3, ());
    world.set_tag(chain[2], "leaf", true).unwrap();
    world.set_enabled(chain[2], false).unwrap();
    world.despawn(chain[1]).unwrap();
    assert_eq!((world.len(), children(&world, chain[0])), (1, vec![]));
    assert_eq!(world.hierarchy().tagged("leaf").count(), 0);
    for heir in world.spawn_batch([(); 2]).unwrap().to_vec() {
        assert!(world.hierarchy().parent(heir).is_none() && world.is_enabled(heir));
    }
    world.validate();
}

#[test]
fn a_chain_100_000_deep_is_disabled_moved_and_despawned_without_recursion() {
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let work = || {
        let mut world = World::new();
        let chain = chain(&mut world, 100_000, A);
        world.set_enabled(chain[0], false).unwrap();
        assert_eq!((LOG.take().len(), world.query::<&A>().unwrap().count()), (100_000, 0));
        world.remove_parent(chain[1]).unwrap();
        assert_eq!(world.hierarchy().ancestors(chain[99_999]).count(), 99_998);
        assert_eq!(LOG.take().len(), 99_999);
        world.despawn(chain[1]).unwrap();
        assert_eq!((LOG.take().len(), world.len()), (2 * 99_999, 1));
    };
    small_stack.spawn(work).unwrap().join().unwrap();
}

#[test]
fn own_switches_and_activity_can_both_be_read_and_no_row_moves() {
    let mut world = World::new();
    let chain = chain(&mut world, 3, Value(0));
    world.set_enabled(chain[0], false).unwrap();
    world.set_enabled(chain[2], false).unwrap();
    assert_eq!([0, 1, 2].map(|at| world.is_enabled(chain[at])), [false, true, false]);
    assert!(
        world.is_component_enabled::<Value>(chain[1])
            && !world.is_component_active::<Value>(chain[1])
    );
    world.set_enabled(chain[0], true).unwrap();
    assert_eq!([0, 1, 2].map(|at| world.is_active(chain[at])), [true, true, false]);
    assert!(world.query_filtered::<Entity, IncludeDisabled>().unwrap().iter().eq(chain));
}

#[test]
fn systems_read_the_same_component_on_the_parent() {
    let mut world = World::new();
    let chain = chain(&mut world, 3, Value(1));
    let inherit = |me: Entity, value: &mut Value, others: Query<Previous<Value>>| {
        value.0 += others.on_parent(me).map_or(0, |parent| parent.0);
    };
    let mut schedule = Schedule::new().each(inherit);
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(
        (world.on_parent(chain[2]), world.get(chain[2])),
        (Some(&Value(3)), Some(&Value(4)))
    );
}

#[test]
fn commands_build_a_tree_from_entities_that_are_yet_to_be_spawned() {
    let mut world = World::new();
    let build = |mut commands: Commands| {
        let (ship, mast) = (commands.spawn(Name::from("ship")), commands.spawn(Name::from("mast")));
        commands.set_parent(mast, ship);
        commands.set_tag(mast, "wood", true);
        commands.set_tag(mast, "tall", true);
        commands.set_enabled(ship, false);
    };
    Schedule::new().system(build).step(&mut world).unwrap();
    let (ship, mast) = (world.find_named("ship"), world.find_named("mast").unwrap());
    let hierarchy = world.hierarchy();
    assert_eq!((hierarchy.parent(mast), hierarchy.is_active(mast)), (ship, false));
    assert!(hierarchy.tags(mast).eq(["tall", "wood"]) && hierarchy.tagged("wood").eq([mast]));
}

#[test]
fn the_hash_sees_parents_their_order_tags_and_switches_under_a_disabled_parent() {
    let mut world = World::new();
    let all = world.spawn_batch([(); 3]).unwrap().to_vec();
    let mut hashes = std::collections::BTreeSet::from([world.state_hash()]);
    let mut is_new = |world: &World| assert!(hashes.insert(world.state_hash()));
    [1, 2].into_iter().for_each(|child| world.set_parent(all[child], all[0]).unwrap());
    is_new(&world);
    world.place_before(all[2], all[1]).unwrap();
    is_new(&world);
    world.set_tag(all[1], "tag", true).unwrap();
    is_new(&world);
    for disabled in [0, 1] {
        world.set_enabled(all[disabled], false).unwrap();
        is_new(&world);
    }
}

#[test]
fn many_children_can_be_put_first_or_into_one_gap() {
    let mut world = World::new();
    let all = world.spawn_batch(vec![(); 50_100]).unwrap().to_vec();
    world.set_parent(all[1], all[0]).unwrap();
    (2..50_000).for_each(|child| world.place_before(all[child], all[child - 1]).unwrap());
    (50_000..50_100).for_each(|child| world.place_before(all[child], all[1]).unwrap());
    world.validate();
    assert!((2..50_000).rev().chain(50_000..50_100).chain([1]).eq(children(&world, all[0])));
}

#[test]
fn a_child_whose_parent_went_earlier_in_the_stage_is_counted_as_an_orphan() {
    fn die(parent: Entity, value: &Value, mut commands: Commands) {
        match value.0 {
            0 => commands.despawn(parent),
            1 => commands.dispose(parent),
            _ => {}
        }
    }

    fn bear(parent: Entity, _: &Value, mut commands: Commands) {
        let child = commands.spawn(());
        commands.set_parent(child, parent);
    }

    let mut world = World::new();
    world.spawn_batch([0, 0, 1, 2].map(Value)).unwrap();
    Schedule::new().each(die).each(bear).step(&mut world).unwrap();
    assert_eq!((world.len(), world.orphans()), (4, 2));

    let mut file = Vec::new();
    world.write_checkpoint(&mut file, "").unwrap();
    let (world, _) =
        throng::Checkpoint::open(std::io::Cursor::new(file)).unwrap().restore().unwrap();
    assert_eq!(world.orphans(), 2);
    assert!(
        world
            .notes()
            .iter()
            .any(|it| it.starts_with("2 of the new children stayed without a parent"))
    );
}
