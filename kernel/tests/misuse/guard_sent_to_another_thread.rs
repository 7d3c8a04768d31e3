use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn heal(mut health: Mut<Health>) {
    std::thread::scope(|scope| drop(scope.spawn(move || health.0 = 1.0)));
}

fn main() {}
