//! Safe code that does what it should not: leaking guards, mixing worlds, and replacing a world or
//! panicking in the middle of a call. The values lie on the heap, so that a sanitizer sees a slip.

use std::mem::forget;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::*;

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(listens(Ping))]
struct Text(String);

fn texts(count: u64) -> impl Iterator<Item = (Text, A)> {
    (0..count).map(|number| (Text(number.to_string()), A(number)))
}

fn must_panic<T>(action: impl FnOnce() -> T) {
    assert!(catch_unwind(AssertUnwindSafe(action)).is_err());
}

#[test]
#[expect(clippy::forget_non_drop, reason = "nothing may come to rely on a `Drop`")]
fn a_leaked_guard_loses_no_write_event_or_command() {
    let mut world = World::new();
    world.insert_resource(Seen::default());
    let entities = world.spawn_batch(texts(3000)).unwrap().to_vec();
    let listener = world.spawn(Heard::default()).unwrap();
    let leak = move |me: Entity,
                     mut text: Mut<Text>,
                     mut own: Listener<Ping>,
                     mut pings: Sender<Ping>,
                     mut commands: Commands| {
        if text.0 == "2500" {
            text.0.push('!');
            own.mute();
            pings.send(listener, Ping(7));
            commands.insert(me, Marker);
        }
        forget((text, own, pings, commands));
    };
    let leak_iterator = |mut all: Query<&mut Text>| {
        let mut rows = all.iter_mut();
        rows.next().unwrap().0.push('?');
        forget(rows);
        forget(all);
    };
    let see =
        |changed: Query<Entity, Changed<Text>>, mut seen: ResMut<Seen>| seen.0.extend(changed);
    let mut watcher = Schedule::new().system(see);
    seen_in_step(&mut watcher, &mut world);

    run(&mut Schedule::new().each(leak).system(leak_iterator).on(hear), &mut world, 1);
    assert_eq!(seen_in_step(&mut watcher, &mut world), [entities[0], entities[2500]]);
    assert!(world.has::<Marker>(entities[2500]) && !world.is_listening::<Ping>(entities[2500]));
    assert_eq!(world.get::<Heard>(listener).unwrap().0, [7]);
}

#[test]
fn a_schedule_goes_back_and_forth_between_worlds_that_number_their_types_differently() {
    let (mut first, mut second) = (World::new(), World::new());
    first.spawn_batch(texts(2000)).unwrap();
    second.spawn((B(0), Heard::default(), A(1))).unwrap();
    second.spawn((A(9), Text("9".into()))).unwrap();
    let mut schedule = Schedule::new()
        .each(|text: &mut Text, a: Previous<A>, _: Changed<A>| text.0 += &a.0.to_string())
        .system(|mut all: Query<&mut Text>, mut runs: Local<String>| {
            runs.push('.');
            all.iter_mut().for_each(|text| text.0 += &runs);
        });
    for _ in 0..2 {
        run(&mut schedule, &mut first, 1);
        run(&mut schedule, &mut second, 1);
    }
    let last = |world: &mut World| world.query::<&Text>().unwrap().iter().last().unwrap().0.clone();
    assert_eq!([last(&mut first), last(&mut second)], ["19991999...", "99..."]);
}

#[test]
fn a_binding_from_another_world_reads_nothing_of_another_type() {
    #[derive(Component, Clone, Default)]
    struct Binder {
        #[bind]
        text: Binding<Text>,
    }

    // In the other world, the same entity has a number where this one has its text.
    let (mut ours, mut theirs) = (World::new(), World::new());
    let owner = ours.spawn((Text("ours".into()), Binder::default())).unwrap();
    theirs.spawn((A(u64::MAX), Text("theirs".into()), Binder::default())).unwrap();
    let binding = ours.get::<Binder>(owner).unwrap().text;
    assert_eq!(ours.through().get(&binding), Some(&Text("ours".into())));
    assert_eq!(theirs.through().get(&binding), None);
    let write = move |_: &Binder, mut texts: ThroughMut<Text>| {
        assert!(texts.get_mut(&binding).is_none());
    };
    run(&mut Schedule::new().each(write), &mut theirs, 1);
}

/// Replaces the whole world, from a command of each of its hooks.
#[derive(Component, Clone)]
struct Usurper;

fn usurp(mut hook: Hook<'_>) {
    for _ in 0..2 {
        hook.commands.queue(hook.entity, |world, _| {
            *world = World::new();
            world.spawn_batch([B(1), B(2), B(3)]).map(drop)
        });
    }
    hook.commands.insert(hook.entity, Text("late".into()));
}

impl Hooks for Usurper {
    fn added(&mut self, hook: Hook<'_>) {
        usurp(hook);
    }
}

#[test]
fn a_hook_may_replace_the_world_under_the_call_that_fired_it() {
    let calls: [fn(&mut World, Entity); 4] = [
        |world, entity| world.insert(entity, (Usurper, B(0))).unwrap(),
        |world, _| _ = world.spawn((Usurper, Text("new".into()))).unwrap(),
        |world, entity| world.edit(entity).unwrap().insert("Usurper", throng::Value::Null).unwrap(),
        |world, _| {
            let insert = |me: Entity, _: Previous<Text>, mut commands: Commands| {
                commands.insert(me, (Usurper, Text("new".into())));
            };
            let later = |text: &mut Text| text.0.push('.');
            Schedule::new().each(insert).stage("later").each(later).step(world).unwrap();
        },
    ];
    for call in calls {
        let mut world = World::new();
        let entity = world.spawn_batch(texts(2)).unwrap()[0];
        call(&mut world, entity);
        world.validate();
        assert_eq!(world.query::<&B>().unwrap().sum(|b| b.0 as f64), 6.0);
    }
}

#[test]
fn a_command_may_restore_a_snapshot_or_forget_its_own_system() {
    let mut world = World::new();
    world.spawn_batch(texts(3)).unwrap();
    let start = std::sync::Arc::new(world.snapshot().unwrap());
    let rewind = move |me: Entity, text: &mut Text, _: Changed<A>, mut commands: Commands| {
        text.0.push('!');
        let start = start.clone();
        commands.queue(me, move |world, _| {
            drop(world.forget_system("rewind"));
            world.restore(&start)
        });
    };
    let shout = |text: &mut Text, _: Changed<Text>| text.0.push('?');
    let mut schedule = Schedule::new().each(rewind).named("rewind").stage("later").each(shout);
    run(&mut schedule, &mut world, 2);
    assert!(world.query::<&Text>().unwrap().iter().map(|it| &it.0).eq(["0?", "1?", "2?"]));
}

/// It can be cloned as many times in a row as it says.
#[derive(Component)]
struct Brittle(Box<u32>);

impl Clone for Brittle {
    fn clone(&self) -> Self {
        Self(Box::new(self.0.checked_sub(1).expect("a clone is left")))
    }
}

#[test]
fn a_panic_in_clone_leaves_a_snapshot_empty_and_a_restored_world_as_it_was() {
    let mut world = World::new();
    let entities = world.spawn_batch(texts(5000)).unwrap().to_vec();
    entities.iter().for_each(|&entity| world.insert(entity, Brittle(9.into())).unwrap());
    *world.get_mut::<Brittle>(entities[4500]).unwrap().0 = 1;
    let (mut snapshot, hash) = (world.snapshot().unwrap(), world.state_hash());
    must_panic(|| world.restore(&snapshot));
    assert_eq!(world.state_hash(), hash);

    *world.get_mut::<Brittle>(entities[4500]).unwrap().0 = 0;
    must_panic(|| world.snapshot_into(&mut snapshot));
    world.restore(&snapshot).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_panic_in_a_default_or_a_rank_changes_nothing() {
    #[derive(Component, Clone)]
    struct Unmakeable(#[field(default = "no number".parse().unwrap())] u8);

    #[derive(Component, Clone)]
    #[component(requires(Unmakeable))]
    struct Demanding(String);

    let calls: [fn(&mut World, Entity); 4] = [
        |world, entity| _ = world.insert(entity, (Demanding("a".into()), Text("b".into()))),
        |world, _| _ = world.spawn((Key(1), Demanding("a".into()))),
        |world, _| _ = world.load_scene(&"Entities: [{Entity: 1, Demanding: a}]".parse().unwrap()),
        |world, _| _ = world.sort_rows(|a: &A| 100 / a.0),
    ];
    for call in calls {
        let mut world = World::new();
        let entity = world.spawn_batch(texts(9)).unwrap()[3];
        let hash = world.state_hash();
        must_panic(|| call(&mut world, entity));
        world.validate();
        assert_eq!(world.state_hash(), hash);
    }
}

#[test]
fn a_panic_in_clone_while_last_steps_values_follow_a_row_leaves_the_rows_whole() {
    let mut world = World::new();
    let entity = world.spawn_batch(texts(3)).unwrap()[0];
    let mut schedule =
        Schedule::new().each(|_: Previous<Brittle>| ()).exclusive(move |world: &mut World| {
            must_panic(|| world.insert(entity, Brittle(0.into())));
            must_panic(|| world.spawn((Brittle(0.into()), Text("new".into()), A(3))));
            world.despawn(entity)
        });
    run(&mut schedule, &mut world, 1);
    assert_eq!(world.query::<(&Text, &A)>().unwrap().sum(|(_, a)| a.0 as f64), 6.0);
}
