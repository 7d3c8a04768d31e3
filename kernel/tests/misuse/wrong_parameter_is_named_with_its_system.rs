use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

#[derive(Resource, Clone)]
struct Score(f32);

struct Armour;

#[system]
fn count(health: &Health, mut score: ResMut<Score>) {
    score.0 += health.0;
}

#[system]
fn hurt(_: Key, _: &Armour, Health(_): Health) {}

#[system]
fn crowded(_: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key, _: Key) {}

fn main() {}
