//! The parameters that systems take.

/// The `Span` of a row parameter that needs no argument of its own in the row loop.
macro_rules! no_span {
    () => {
        type Span<'w> = ();

        #[inline(always)]
        unsafe fn span<'w>(_: &Self::Cursor<'w>, _: std::ops::Range<usize>) -> Self::Span<'w> {}
    };
}

mod columns;
mod commands;
mod events;
mod queries;
mod resources;
mod step;

pub use commands::{Commands, Spawned, Target};
pub use events::{Listener, On, Sender};
pub use queries::Removed;
pub use resources::{Local, Res, ResMut, Sum};
pub use step::Step;
