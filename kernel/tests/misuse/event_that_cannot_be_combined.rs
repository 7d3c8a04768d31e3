use throng::prelude::*;

#[derive(Event)]
#[event(combine = sum)]
struct Gift {
    coins: u32,
    note: String,
}

#[derive(Event)]
#[event(bubbles, combine = max)]
struct Alarm(u8);

#[derive(Event)]
#[event(combine = mean)]
struct Heat(f32);

fn main() {}
