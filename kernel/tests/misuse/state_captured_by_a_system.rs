use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn main() {
    let mut total = 0.0;
    let _ = Schedule::new().each(move |health: &Health| total += health.0);
}
