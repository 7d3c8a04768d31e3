//! A bubbling event visits its target, then the ancestors that listen, then the world.

use crate::*;

/// It is stopped by the entity in this slot.
#[derive(Event)]
#[event(bubbles)]
struct Click(u32);

#[derive(Component, Clone)]
#[component(listens(Click))]
struct Panel;

/// Each call's slot and the target's, in the order of the commands that record them.
#[derive(Resource, Clone, Default)]
struct Calls(Vec<(u32, Option<u32>)>);

const WORLD: u32 = u32::MAX;

fn press(click: On<Click>, me: Entity, mut commands: Commands) {
    let target = click.target().map(Entity::index);
    commands.queue(me, move |world, me| {
        world.resource_mut::<Calls>().map(|it| it.0.push((me.index(), target)))
    });
    if click.0 == me.index() {
        click.stop();
    }
}

fn fall_back(clicks: Bubbled<Click>, mut calls: ResMut<Calls>) {
    calls.0.extend(clicks.iter().map(|(target, _)| (WORLD, target.map(Entity::index))));
}

fn calls(schedule: Schedule, world: &mut World) -> Vec<(u32, Option<u32>)> {
    world.insert_resource(Calls::default());
    let mut schedule = schedule.stage("world").system(fall_back);
    schedule.settings_mut().inline_small_steps = false;
    (0..2).for_each(|_| schedule.step(world).unwrap());
    world.remove_resource::<Calls>().unwrap().0
}

#[test]
fn it_passes_over_those_that_do_not_listen_and_ends_at_the_world() {
    let mut world = World::new();
    let chain = chain(&mut world, 5, Panel);
    world.set_muted::<Click>(chain[1], true).unwrap();
    world.remove::<Panel>(chain[3]).unwrap();
    world.send(chain[3], Click(99));
    assert_eq!(calls(Schedule::new().on(press), &mut world), [0, 2, WORLD].map(|at| (at, Some(3))));
}

#[test]
fn a_stop_holds_for_the_ancestors_in_all_later_handlers_but_not_for_the_entity() {
    let mut world = World::new();
    let chain = chain(&mut world, 4, Panel);
    world.send(chain[3], Click(2));
    assert_eq!(
        calls(Schedule::new().on(press).on(press), &mut world),
        [2, 3, 2, 3].map(|at| (at, Some(3)))
    );
}

#[test]
fn a_published_one_reaches_each_listener_once_and_one_to_a_dead_entity_nobody() {
    let mut world = World::new();
    let chain = chain(&mut world, 3, Panel);
    world.send(chain[2], Click(99));
    world.despawn(chain[2]).unwrap();
    world.publish(Click(99));
    assert_eq!(calls(Schedule::new().on(press), &mut world), [0, 1, WORLD].map(|at| (at, None)));
}

#[test]
fn many_in_a_large_tree_arrive_in_one_order_at_any_thread_count() {
    let run = |threads| {
        let mut world = World::new();
        let all = world.spawn_batch(vec![Panel; 6000]).unwrap().to_vec();
        (1..6000).for_each(|child| world.set_parent(all[child], all[child / 2]).unwrap());
        all.iter().for_each(|&target| world.send(target, Click(target.index() % 3 * 5)));
        on_threads(threads, || calls(Schedule::new().on(press), &mut world))
    };
    let way = |target: u32| {
        let way = std::iter::successors(Some(target), move |&at| {
            (at != 0 && at != target % 3 * 5).then_some(at / 2)
        });
        way.map(move |at| (at, Some(target)))
    };
    let mut expected: Vec<_> = (0..6000).flat_map(|target| way(target).enumerate()).collect();
    expected.sort_by_key(|&(round, (at, target))| (at, round, target));
    for threads in [1, 2, 8] {
        let calls = run(threads);
        assert!(
            calls.iter().filter(|call| call.0 != WORLD).eq(expected.iter().map(|(_, call)| call))
        );
        let unstopped = (0..6000).filter(|&target| way(target).all(|(at, _)| at != target % 3 * 5));
        assert!(
            calls.iter().filter(|call| call.0 == WORLD).map(|call| call.1.unwrap()).eq(unstopped)
        );
    }
}

#[test]
fn a_published_one_that_is_stopped_does_not_reach_the_world() {
    let mut world = World::new();
    chain(&mut world, 2, Panel);
    world.publish(Click(1));
    assert_eq!(calls(Schedule::new().on(press), &mut world), [(0, None), (1, None)]);
}

/// It stands here because no component of this program is a generic listener, which might hear anything.
#[test]
fn a_handler_of_an_event_to_which_no_component_listens_is_refused() {
    #[derive(Event)]
    struct Knock;
    fn answer(_: On<Knock>) {}
    assert_eq!(
        Schedule::new().on(answer).prepare(&mut World::new()).unwrap_err().to_string(),
        "system `answer` handles `Knock`, but no component listens to it; add `#[component(listens(Knock))]` to one"
    );
}
