use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

impl throng::SystemParam for &Health {}

fn main() {}
