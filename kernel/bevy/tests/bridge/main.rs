//! The bridge, driven by a real `bevy_ecs` schedule.

mod messages;
mod mirror;
mod stepping;

use bevy_ecs::prelude::*;
use throng_bevy::{MirrorOf, Simulation, step};

#[derive(throng::Component, Clone)]
#[component(listens(Hit))]
struct Health(u32);

#[derive(throng::Event)]
struct Hit(u32);

/// A component on both sides.
#[derive(throng::Component, Component, Clone, Debug, PartialEq)]
struct Team(u32);

/// What `Health` looks like to Bevy.
#[derive(Component)]
struct Bar(u32);

/// A Bevy program that mirrors `Health` and `Team`.
struct Game {
    host: World,
    frame: Schedule,
}

fn simulation(world: throng::World, model: throng::Schedule) -> Simulation {
    Simulation::new(world, model).mirror(|health: &Health| Bar(health.0)).mirror(Team::clone)
}

impl Game {
    fn new(model: throng::Schedule) -> Self {
        let mut game = Self { host: World::new(), frame: Schedule::default() };
        game.host.insert_resource(simulation(throng::World::new(), model));
        game.frame.add_systems(step);
        game
    }

    fn without_systems() -> Self {
        Self::new(throng::Schedule::new())
    }

    fn run(&mut self) {
        self.frame.run(&mut self.host);
    }

    fn world(&mut self) -> &mut throng::World {
        self.host.resource_mut::<Simulation>().into_inner().world_mut()
    }

    fn spawn(&mut self, bundle: impl throng::Bundle) -> throng::Entity {
        self.world().spawn(bundle).unwrap()
    }

    fn mirror(&self, source: throng::Entity) -> Option<Entity> {
        self.host.resource::<Simulation>().mirror_of(source)
    }

    /// The bar and the team of an entity's mirror.
    fn shown(&self, source: throng::Entity) -> (Option<u32>, Option<u32>) {
        let mirror = self.host.entity(self.mirror(source).expect("it has a mirror"));
        assert_eq!(mirror.get::<MirrorOf>().map(MirrorOf::source), Some(source));
        (mirror.get::<Bar>().map(|bar| bar.0), mirror.get::<Team>().map(|team| team.0))
    }

    fn mirrors(&mut self) -> usize {
        self.host.query::<&MirrorOf>().iter(&self.host).count()
    }
}
