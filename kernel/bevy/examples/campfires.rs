//! 100,000 campfires burn down in Throng. Bevy hears of one only when its look changes, and stokes
//! some of those that have sunk to embers.

use bevy_ecs::message::{MessageRegistry, message_update_system};
use bevy_ecs::prelude::*;
use throng_bevy::{MirrorOf, Simulation, send, step};

/// The simulation, which knows nothing of Bevy.
mod model {
    use throng::prelude::*;

    #[derive(Component, Clone)]
    #[component(listens(Log))]
    struct Fuel(u32);

    #[derive(Component, Clone, PartialEq)]
    pub(crate) enum Fire {
        Blazing,
        Embers,
    }

    #[derive(Event)]
    pub(crate) struct Log(pub(crate) u32);

    fn feed(log: On<Log>, fuel: &mut Fuel) {
        fuel.0 += log.0;
    }

    fn burn(entity: Entity, fuel: &mut Fuel, mut fire: Mut<Fire>, mut commands: Commands) {
        fuel.0 -= 1;
        fire.set_if_neq(if fuel.0 > 2 { Fire::Blazing } else { Fire::Embers });
        if fuel.0 == 0 {
            commands.despawn(entity);
        }
    }

    pub(crate) fn build() -> throng::Result<(World, Schedule)> {
        let mut world = World::new();
        world.spawn_batch((0..100_000).map(|n| (Fuel(4 + n % 1000), Fire::Blazing)))?;
        Ok((world, Schedule::new().on(feed).each(burn)))
    }
}

#[derive(Component)]
struct Sprite(&'static str);

#[derive(Message)]
struct Stoke(Entity);

fn sprite(fire: &model::Fire) -> Sprite {
    match fire {
        model::Fire::Blazing => Sprite("flames.png"),
        model::Fire::Embers => Sprite("embers.png"),
    }
}

fn stoke(fires: Query<(Entity, &Sprite), Changed<Sprite>>, mut stokes: MessageWriter<Stoke>) {
    let embers = fires.iter().filter(|(_, sprite)| sprite.0 == "embers.png");
    stokes.write_batch(embers.take(40).map(|(fire, _)| Stoke(fire)));
}

fn draw(fires: Query<&MirrorOf>, changed: Query<(), Changed<Sprite>>) {
    println!("{} fires, {} redrawn", fires.count(), changed.count());
}

fn main() -> Result {
    let (world, schedule) = model::build()?;
    let mut host = World::new();
    host.insert_resource(Simulation::new(world, schedule).mirror(sprite));
    MessageRegistry::register_message::<Stoke>(&mut host);

    let feed = send(|stoke: &Stoke| (stoke.0, model::Log(50)));
    let mut frame = Schedule::default();
    frame.add_systems((message_update_system, feed, step, stoke, draw).chain());
    for _ in 0..6 {
        frame.run(&mut host);
    }
    Ok(())
}
