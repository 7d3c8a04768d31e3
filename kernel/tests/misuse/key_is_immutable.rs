use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn main() {
    let mut world = World::new();
    let entity = world.spawn((Key(1), Health(1.0))).unwrap();
    world.get_mut::<Key>(entity);
}
