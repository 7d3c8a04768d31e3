//! Mirrors agree with the world after each step, and only what changed is carried.

use super::*;

#[test]
fn only_entities_with_a_chosen_component_are_mirrored() {
    let mut game = Game::without_systems();
    let (both, one) = (game.spawn((Health(5), Team(1))), game.spawn(Team(2)));
    let neither = game.spawn(throng::Key(7));
    game.run();
    assert_eq!(game.shown(both), (Some(5), Some(1)));
    assert_eq!(game.shown(one), (None, Some(2)));
    assert_eq!((game.mirror(neither), game.mirrors()), (None, 2));
}

#[test]
fn only_what_changed_is_carried() {
    #[derive(Resource, Default)]
    struct Carried(Vec<(usize, usize)>);
    fn count(
        bars: Query<(), Changed<Bar>>,
        teams: Query<(), Changed<Team>>,
        mut carried: ResMut<Carried>,
    ) {
        carried.0.push((bars.count(), teams.count()));
    }
    fn heal(mut health: throng::Mut<Health>) {
        if health.0 < 3 {
            health.0 += 1;
        }
    }
    let mut game = Game::new(throng::Schedule::new().each(heal));
    game.world().spawn_batch((0..5000).map(|n| (Health(n), Team(0)))).unwrap();
    game.host.init_resource::<Carried>();
    game.frame.add_systems(count.after(step));
    (0..4).for_each(|_| game.run());
    assert_eq!(game.host.resource::<Carried>().0, [(5000, 5000), (2, 0), (1, 0), (0, 0)]);
}

#[test]
fn a_steps_commands_show_in_the_same_frame() {
    fn succeed(entity: throng::Entity, health: &Health, mut commands: throng::Commands) {
        commands.despawn(entity);
        commands.spawn(Health(health.0 + 1));
    }
    let mut game = Game::new(throng::Schedule::new().each(succeed));
    game.spawn(Health(0));
    for generation in 1..4 {
        game.run();
        let bars: Vec<_> = game.host.query::<&Bar>().iter(&game.host).map(|bar| bar.0).collect();
        assert_eq!(bars, [generation]);
    }
}

#[test]
fn edits_between_steps_show_after_the_next() {
    let mut game = Game::without_systems();
    let source = game.spawn(Health(1));
    game.run();
    game.world().get_mut::<Health>(source).unwrap().0 = 2;
    game.world().insert(source, Team(3)).unwrap();
    let passing = game.spawn(Health(9));
    game.world().despawn(passing).unwrap();
    assert_eq!(game.shown(source), (Some(1), None));
    game.run();
    assert_eq!((game.shown(source), game.mirrors()), ((Some(2), Some(3)), 1));
}

#[test]
fn a_mirror_goes_with_its_last_mirrored_component() {
    let mut game = Game::without_systems();
    let source = game.spawn((Health(1), Team(2)));
    game.run();
    game.world().remove::<Health>(source).unwrap();
    game.run();
    assert_eq!(game.shown(source), (None, Some(2)));
    game.world().remove::<Team>(source).unwrap();
    game.run();
    assert_eq!((game.mirror(source), game.mirrors()), (None, 0));
}

#[test]
fn removing_and_adding_again_keeps_the_mirror() {
    let mut game = Game::without_systems();
    let source = game.spawn(Health(1));
    game.run();
    let mirror = game.mirror(source).unwrap();
    game.host.entity_mut(mirror).insert(Name::new("Ada"));
    game.world().remove::<Health>(source).unwrap();
    game.world().insert(source, Health(2)).unwrap();
    game.run();
    assert_eq!((game.mirror(source), game.shown(source)), (Some(mirror), (Some(2), None)));
    assert!(game.host.entity(mirror).contains::<Name>());
}

#[test]
fn a_reused_slot_gets_a_mirror_of_its_own() {
    let mut game = Game::without_systems();
    let old = game.spawn((Health(1), Team(1)));
    game.run();
    let old_mirror = game.mirror(old).unwrap();
    game.world().despawn(old).unwrap();
    let new = game.spawn(Health(2));
    assert_eq!(new.index(), old.index());
    game.run();
    assert_eq!((game.mirror(old), game.shown(new)), (None, (Some(2), None)));
    assert!(game.host.get_entity(old_mirror).is_err());
}

#[test]
fn disabled_entities_and_components_are_still_followed() {
    let mut game = Game::without_systems();
    let source = game.spawn((Health(1), Team(1)));
    game.world().set_enabled(source, false).unwrap();
    game.world().set_component_enabled::<Team>(source, false).unwrap();
    game.run();
    assert_eq!(game.shown(source), (Some(1), Some(1)));
    game.world().get_mut::<Health>(source).unwrap().0 = 2;
    game.world().get_mut::<Team>(source).unwrap().0 = 3;
    game.run();
    assert_eq!(game.shown(source), (Some(2), Some(3)));
    game.world().despawn(source).unwrap();
    game.run();
    assert_eq!(game.mirrors(), 0);
}

#[test]
fn a_mirror_that_bevy_despawns_comes_back_whole_with_its_next_change() {
    let mut game = Game::without_systems();
    let (source, doomed) = (game.spawn((Health(1), Team(7))), game.spawn(Health(1)));
    game.run();
    for mirror in [source, doomed].map(|it| game.mirror(it).unwrap()) {
        game.host.despawn(mirror);
    }
    assert_eq!(game.mirror(source), None);
    game.run();
    assert_eq!(game.mirrors(), 0);
    game.world().get_mut::<Health>(source).unwrap().0 = 2;
    game.world().despawn(doomed).unwrap();
    game.run();
    assert_eq!((game.shown(source), game.mirrors()), ((Some(2), Some(7)), 1));
}

#[test]
fn a_mirror_despawned_while_the_simulation_is_taken_out_comes_back_too() {
    let mut game = Game::without_systems();
    let source = game.spawn((Health(1), Team(7)));
    game.run();
    game.host.resource_scope(|host, mut simulation: Mut<Simulation>| {
        host.despawn(simulation.mirror_of(source).unwrap());
        simulation.world_mut().get_mut::<Health>(source).unwrap().0 = 2;
    });
    game.run();
    assert_eq!(game.shown(source), (Some(2), Some(7)));
}

#[test]
fn observers_can_use_the_simulation_and_despawn_mirrors() {
    fn hide_the_dead(
        added: On<Add<Bar>>,
        mirrors: Query<&MirrorOf>,
        simulation: Res<Simulation>,
        mut commands: Commands,
    ) {
        let source = mirrors.get(added.entity).unwrap().source();
        assert_eq!(simulation.mirror_of(source), Some(added.entity));
        if simulation.world().get::<Health>(source).unwrap().0 == 0 {
            commands.entity(added.entity).despawn();
        }
    }
    let mut game = Game::without_systems();
    game.host.add_observer(hide_the_dead);
    let [dead, living] = [0, 1].map(|points| game.spawn((Health(points), Team(4))));
    game.run();
    assert_eq!((game.mirror(dead), game.shown(living)), (None, (Some(1), Some(4))));
}

#[test]
fn another_world_gets_new_mirrors() {
    let restarts: [fn(&mut Game); 2] = [
        |game| game.host.insert_resource(simulation(Default::default(), Default::default())),
        |game| *game.world() = throng::World::new(),
    ];
    for restart in restarts {
        let mut game = Game::without_systems();
        game.world().spawn_batch([Team(1), Team(2)]).unwrap();
        game.run();
        restart(&mut game);
        let source = game.spawn(Health(3));
        game.run();
        assert_eq!((game.shown(source), game.mirrors()), ((Some(3), None), 1));
    }
}
