use throng::prelude::*;

#[derive(Event)]
struct Knock;

#[derive(Component, Clone)]
#[listens(Knock)]
struct Door;

#[derive(Component, Clone)]
#[component(listens(Knock))]
enum Gate {
    #[listens(Knock)]
    Shut,
}

#[derive(Event)]
#[event(order = random, combine = sum)]
struct Gift(u32);

#[system(avx)]
fn idle() {}

fn main() {}
