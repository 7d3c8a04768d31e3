//! Listening, filters and counts follow an enum's value, whoever writes it.

use crate::*;

#[derive(Event)]
struct Knock;

#[derive(Component, Clone, Debug, PartialEq)]
enum FrontDoor {
    #[listens(Knock)]
    Shut,
    Open {
        knocks: u64,
    },
}

#[derive(Component, Clone)]
#[component(states)]
enum Type {
    Buyer,
    Seller,
}

/// It hears knocks whatever the door does.
#[derive(Component, Clone)]
#[component(listens(Knock))]
struct Dog;

fn open(_: On<Knock>, door: &mut FrontDoor) {
    let knocks = if let FrontDoor::Open { knocks } = *door { knocks } else { 0 };
    *door = FrontDoor::Open { knocks: knocks + 1 };
}

#[test]
fn handler_that_leaves_a_state_gets_none_of_the_waiting_events() {
    let mut world = World::new();
    let doors = world.spawn_batch(vec![FrontDoor::Shut; 3000]).unwrap().to_vec();
    let guarded = world.spawn((FrontDoor::Shut, Dog)).unwrap();
    for _ in 0..2 {
        doors.iter().step_by(7).for_each(|&door| world.send(door, Knock));
        world.publish(Knock);
    }
    run(&mut Schedule::new().on(open), &mut world, 1);
    assert!(doors.iter().all(|&it| world.get(it) == Some(&FrontDoor::Open { knocks: 1 })));
    assert_eq!(world.get(guarded), Some(&FrontDoor::Open { knocks: 2 }));
}

#[test]
fn a_scene_and_an_editor_move_an_entity_between_states() {
    let mut world = World::new();
    let scene = "Entities: [{Entity: 1, FrontDoor: Shut, Muted: [Knock]}]".parse().unwrap();
    let door = world.load_scene(&scene).unwrap().entities[0];
    assert!(world.is_listening::<Knock>(door), "the value alone decides");
    let mut schedule = Schedule::new().on(open);
    for _ in 0..2 {
        world.send(door, Knock);
        run(&mut schedule, &mut world, 1);
        assert_eq!(world.count_states::<FrontDoor>(), [("Shut", 0), ("Open", 1)]);
        world.edit(door).unwrap().set("FrontDoor", "", "Shut").unwrap();
        assert_eq!(world.count::<front_door::Shut>(), 1);
    }
}

#[test]
fn births_and_deaths_in_a_batch_keep_counts_and_listening() {
    fn turn_over(entity: Entity, _: With<front_door::Open>, mut commands: Commands) {
        commands.despawn(entity);
        commands.spawn(FrontDoor::Shut);
        commands.spawn(FrontDoor::Open { knocks: 0 });
    }
    let mut world = World::new();
    let door = |at: u64| {
        if at.is_multiple_of(3) { FrontDoor::Open { knocks: 0 } } else { FrontDoor::Shut }
    };
    world.spawn_batch((0..3000).map(door)).unwrap();
    run(&mut Schedule::new().each(turn_over), &mut world, 3);
    assert_eq!(world.count_states::<FrontDoor>(), [("Shut", 5000), ("Open", 1000)]);
    assert_eq!(world.entities().filter(|&it| world.is_listening::<Knock>(it)).count(), 5000);
    assert_eq!(world.query_filtered::<(), Without<front_door::Open>>().unwrap().count(), 5000);
}

#[test]
fn muting_is_refused_where_a_state_decides() {
    let mut world = World::new();
    let door = world.spawn(FrontDoor::Shut).unwrap();
    let error = world.set_muted::<Knock>(door, true).unwrap_err().to_string();
    assert!(error.ends_with("`Knock`, since its state decides whether it listens"), "{error}");
    let refusal =
        refusal_on(&mut world, Schedule::new().each(|_: Listener<Knock>| ()).named("hush"));
    assert_eq!(
        refusal,
        "system `hush` takes `Listener<Knock>`, but the state of `FrontDoor` decides who hears that; \
         write the state instead"
    );
}

#[test]
fn states_keep_a_systems_queries_apart_unless_its_rows_change_them() {
    type Sellers<'a, 'b> = Query<'a, &'b A, With<type_::Seller>>;
    fn copy(own: &mut A, _: With<type_::Buyer>, sellers: Sellers) {
        own.0 = sellers.iter().map(|a| a.0).sum();
    }
    let mut world = World::new();
    let buyer = world.spawn_batch([(Type::Buyer, A(0)), (Type::Seller, A(7))]).unwrap()[0];
    run(&mut Schedule::new().each(copy), &mut world, 1);
    assert_eq!(world.get(buyer), Some(&A(7)));
    let switching = |_: &mut A, _: &mut Type, _: With<type_::Buyer>, _: Sellers| ();
    assert!(refusal_on(&mut world, Schedule::new().each(switching)).contains("of other entities"));
}
