use throng::prelude::*;

#[derive(Component, Clone)]
struct Shared(#[field(cache)] *const u8);

fn main() {}
