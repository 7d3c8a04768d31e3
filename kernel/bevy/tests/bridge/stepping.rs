//! A hosted simulation runs as it would alone, and its failures reach the user.

use super::*;

#[test]
fn hosting_changes_no_bit_of_the_simulation() {
    fn roll(health: &mut Health, mut rng: throng::Rng) {
        health.0 += rng.below(100) as u32;
    }
    let model = || throng::Schedule::new().each(roll);
    let (mut game, mut alone, mut schedule) = (Game::new(model()), throng::World::new(), model());
    for world in [game.world(), &mut alone] {
        world.spawn_batch((0..100).map(Health)).unwrap();
    }
    for _ in 0..5 {
        game.run();
        schedule.step(&mut alone).unwrap();
    }
    assert_eq!((game.world().steps(), game.world().state_hash()), (5, alone.state_hash()));
}

#[test]
fn a_simulation_without_mirrors_steps() {
    let mut game = Game::without_systems();
    game.host.insert_resource(Simulation::new(throng::World::new(), throng::Schedule::new()));
    game.spawn(Health(1));
    game.run();
    assert_eq!((game.world().steps(), game.mirrors()), (1, 0));
}

/// Its second step fails, after a write.
fn failing_model() -> throng::Schedule {
    fn wound(mut health: throng::Mut<Health>) {
        if health.0 > 8 {
            health.0 -= 1;
        }
    }
    fn audit(world: &mut throng::World) -> Result<(), &'static str> {
        if world.steps() == 2 { Err("the books do not balance") } else { Ok(()) }
    }
    throng::Schedule::new().each(wound).exclusive(audit)
}

#[test]
#[should_panic(expected = "system `audit` failed: the books do not balance")]
fn a_failed_step_reaches_bevys_error_handler() {
    let mut game = Game::new(failing_model());
    (0..2).for_each(|_| game.run());
}

#[test]
fn a_failed_step_can_be_handled_and_loses_no_change() {
    #[derive(Resource)]
    struct Failure(BevyError);
    fn keep(In(outcome): In<Result>, mut commands: Commands) {
        if let Err(error) = outcome {
            commands.insert_resource(Failure(error));
        }
    }
    let mut game = Game::new(failing_model());
    game.frame = Schedule::default();
    game.frame.add_systems(step.pipe(keep));
    let source = game.spawn(Health(10));
    game.run();
    let mirror = game.mirror(source);
    game.run();
    let error = game.host.resource::<Failure>().0.downcast_ref();
    assert!(matches!(error, Some(throng::Error::System { system, .. }) if system == "audit"));
    assert_eq!(game.shown(source), (Some(9), None));
    game.run();
    assert_eq!((game.mirror(source), game.shown(source)), (mirror, (Some(8), None)));
}

#[test]
fn a_panic_that_bevy_catches_keeps_the_mirrors() {
    fn stumble(world: &mut throng::World) {
        assert_ne!(world.steps(), 2);
    }
    let mut game = Game::new(throng::Schedule::new().exclusive(stumble));
    game.host.insert_resource(bevy_ecs::error::FallbackErrorHandler(bevy_ecs::error::ignore));
    let source = game.spawn(Health(1));
    game.run();
    let mirror = game.mirror(source).unwrap();
    (0..2).for_each(|_| game.run());
    assert_eq!((game.world().steps(), game.mirror(source)), (3, Some(mirror)));
}
