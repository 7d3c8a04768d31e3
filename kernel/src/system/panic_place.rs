//! Finding out which entity a system was called for when it panicked, at no cost while it does not.

use std::cell::Cell;

use crate::base::Key;

thread_local! {
    static CALL: Cell<Option<Call>> = const { Cell::new(None) };
}

/// Whom a system is called for.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    /// In the table of the block that is being run. Its key may not have been loaded.
    Row(usize),
    Key(Key),
}

impl Call {
    /// If a panic comes before its end, [`panicked`](Self::panicked) tells of it while the stack unwinds.
    #[inline(always)]
    pub(super) fn begin(self) -> PanicPlace {
        PanicPlace(self)
    }

    pub(crate) fn panicked() -> Option<Self> {
        CALL.take()
    }
}

/// Lives during one call. Only a panic drops it.
pub(super) struct PanicPlace(Call);

impl PanicPlace {
    #[inline(always)]
    pub(super) fn end(self) {
        std::mem::forget(self);
    }
}

impl Drop for PanicPlace {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn remember(call: Call) {
            CALL.set(Some(call));
        }
        remember(self.0);
    }
}
