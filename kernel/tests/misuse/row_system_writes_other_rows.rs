use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn heal_all(_: Entity, _: Query<&mut Health>) {}

fn main() {
    let _ = Schedule::new().each(heal_all);
}
