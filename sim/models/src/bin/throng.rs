//! The `throng` command, with the built-in models.

use std::process::ExitCode;

use throng_models::{Epidemic, Particles};
use throng_sim::Catalog;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Catalog::new().with::<Epidemic>().with::<Particles>().main()
}
