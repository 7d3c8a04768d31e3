//! The Python package `throng`.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

throng_sim::python_module!("throng", throng_models::catalog());
