use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn swap(mut all: Query<&mut Health>, a: Entity, b: Entity) {
    let (a, b) = (all.get_mut(a).unwrap(), all.get_mut(b).unwrap());
    std::mem::swap(a, b);
}

fn main() {}
