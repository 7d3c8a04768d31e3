//! A flag that says that an operation is in progress.
//!
//! The guard holds the flag itself, not the world that it is part of. So it is lowered even if user
//! code has panicked, or has swapped that world for another meanwhile.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub(crate) struct Busy(Arc<AtomicBool>);

pub(crate) struct Guard(Arc<AtomicBool>);

impl Busy {
    pub(crate) fn is_entered(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// `None` if the operation is in progress already.
    #[inline]
    pub(crate) fn enter(&mut self) -> Option<Guard> {
        (!self.0.load(Relaxed)).then(|| {
            self.0.store(true, Relaxed);
            Guard(self.0.clone())
        })
    }
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}
