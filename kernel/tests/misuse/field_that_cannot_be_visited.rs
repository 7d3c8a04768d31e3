use throng::prelude::*;

#[derive(Clone)]
struct Opaque;

#[derive(Component, Clone)]
struct Secret {
    inner: Opaque,
}

#[derive(Component, Clone)]
#[component(listen(Opaque))]
struct Misspelt;

fn main() {}
