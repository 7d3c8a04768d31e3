use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

#[derive(Resource, Clone)]
struct Score(f32);

fn count(health: &Health, mut score: ResMut<Score>) {
    score.0 += health.0;
}

fn main() {
    let _ = Schedule::new().each(count);
}
