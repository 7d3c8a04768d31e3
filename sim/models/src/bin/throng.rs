//! The `throng` command, with the built-in models.

use std::process::ExitCode;

use mimalloc::MiMalloc;
use throng_sim::{CountingAllocator, FrugalAllocator};

#[global_allocator]
static ALLOCATOR: CountingAllocator<FrugalAllocator<MiMalloc>> =
    CountingAllocator(FrugalAllocator(MiMalloc));

fn main() -> ExitCode {
    throng_models::catalog().main()
}
