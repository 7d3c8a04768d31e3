use throng::prelude::*;

#[derive(Component, Clone)]
struct Health(f32);

fn keep(_: &'static mut Health) {}

fn main() {
    let _ = Schedule::new().each(keep);
}
