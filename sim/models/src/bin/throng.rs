//! The `throng` command, with the built-in models.

use std::process::ExitCode;

use mimalloc::MiMalloc;
use throng_models::{Ants, Epidemic, Flock, Lj, Particles, Schelling, Town, WolfSheep};
use throng_sim::{Catalog, CountingAllocator, FrugalAllocator};

#[global_allocator]
static ALLOCATOR: CountingAllocator<FrugalAllocator<MiMalloc>> =
    CountingAllocator(FrugalAllocator(MiMalloc));

fn main() -> ExitCode {
    Catalog::new()
        .with::<Epidemic>()
        .with::<Particles>()
        .with::<Lj>()
        .with::<Flock>()
        .with::<WolfSheep>()
        .with::<Town>()
        .with::<Schelling>()
        .with::<Ants>()
        .main()
}
