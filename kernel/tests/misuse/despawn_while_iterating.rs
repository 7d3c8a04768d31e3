use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn main() {
    let mut world = World::new();
    for (entity, _) in world.query::<(Entity, &Health)>().unwrap() {
        world.despawn(entity).unwrap();
    }
}
