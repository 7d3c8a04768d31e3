//! Each message becomes one event, in order.

use bevy_ecs::message::{MessageRegistry, message_update_system};
use throng_bevy::{Recipient, publish, send};

use super::*;

#[derive(Message)]
struct Shot(Recipient, u32);

#[derive(Message)]
struct Quake(u32);

/// Each hit appends a digit to the health, so that order and repetition show.
fn game() -> Game {
    fn record(hit: throng::On<Hit>, health: &mut Health) {
        health.0 = 10 * health.0 + hit.0;
    }
    let mut game = Game::new(throng::Schedule::new().on(record));
    MessageRegistry::register_message::<Shot>(&mut game.host);
    MessageRegistry::register_message::<Quake>(&mut game.host);
    let shots = send(|shot: &Shot| (shot.0, Hit(shot.1)));
    let quakes = publish(|quake: &Quake| Hit(quake.0));
    game.frame.add_systems((message_update_system, shots, quakes).chain().before(step));
    game
}

#[test]
fn a_message_reaches_its_entity_once_by_mirror_id_or_key() {
    let mut game = game();
    let (target, bystander) = (game.spawn((Health(0), throng::Key(7))), game.spawn(Health(0)));
    game.run();
    game.host.write_message(Shot(game.mirror(target).unwrap().into(), 1));
    game.host.write_message(Shot(target.into(), 2));
    game.host.write_message(Shot(throng::Key(7).into(), 3));
    for _ in 0..2 {
        game.run();
        assert_eq!((game.shown(target).0, game.shown(bystander).0), (Some(123), Some(0)));
    }
}

#[test]
fn a_published_message_reaches_all_that_listen_even_before_the_first_step() {
    let mut game = game();
    let sources = [1, 2, 3].map(|points| game.spawn(Health(points)));
    game.world().set_muted::<Hit>(sources[1], true).unwrap();
    game.host.write_message(Quake(9));
    game.run();
    assert_eq!(sources.map(|source| game.shown(source).0), [Some(19), Some(2), Some(39)]);
}

#[test]
fn messages_wait_for_a_paused_simulation() {
    let mut game = game();
    let source = game.spawn(Health(0));
    let mut paused = Schedule::default();
    paused.add_systems((message_update_system, publish(|quake: &Quake| Hit(quake.0))).chain());
    for digit in 1..=5 {
        game.host.write_message(Quake(digit));
        paused.run(&mut game.host);
    }
    game.host.run_system_cached::<(), _, _>(step).unwrap();
    assert_eq!(game.shown(source).0, Some(12345));
}

#[test]
fn a_message_to_a_mirror_that_is_gone_reaches_nobody() {
    let mut game = game();
    let old = game.spawn(Health(0));
    game.run();
    let mirror = game.mirror(old).unwrap();
    game.world().despawn(old).unwrap();
    let new = game.spawn(Health(0));
    // First while the mirror still stands, then after it has gone.
    for _ in 0..2 {
        game.host.write_message(Shot(mirror.into(), 1));
        game.run();
        assert_eq!(game.shown(new).0, Some(0));
    }
}

#[test]
#[should_panic(expected = "which mirrors no Throng entity")]
fn a_message_to_an_entity_that_is_no_mirror_is_an_error() {
    let mut game = game();
    let stranger = game.host.spawn_empty().id();
    game.host.write_message(Shot(stranger.into(), 1));
    game.run();
}
