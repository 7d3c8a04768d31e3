//! Gives flecs's C code the allocator that every other side has.

#![expect(unsafe_code, reason = "flecs takes its allocator as C functions")]

use std::ffi::c_void;
use std::sync::Once;

use flecs_ecs::core::ecs_os_api;
use libmimalloc_sys::{mi_free, mi_malloc, mi_realloc, mi_zalloc};

/// Must be called before the first flecs world is made.
pub(super) fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        ecs_os_api::add_init_hook(Box::new(|api| {
            api.malloc_ = Some(malloc);
            api.calloc_ = Some(calloc);
            api.realloc_ = Some(realloc);
            api.free_ = Some(free);
        }));
    });
}

extern "C-unwind" fn malloc(size: i32) -> *mut c_void {
    // SAFETY: mimalloc takes any size, and returns null for one that it cannot serve.
    unsafe { mi_malloc(size as usize) }
}

extern "C-unwind" fn calloc(size: i32) -> *mut c_void {
    // SAFETY: as in `malloc`.
    unsafe { mi_zalloc(size as usize) }
}

unsafe extern "C-unwind" fn realloc(block: *mut c_void, size: i32) -> *mut c_void {
    // SAFETY: flecs passes null or a live block from these functions, which it had from the start.
    unsafe { mi_realloc(block, size as usize) }
}

unsafe extern "C-unwind" fn free(block: *mut c_void) {
    // SAFETY: as in `realloc`.
    unsafe { mi_free(block) }
}
