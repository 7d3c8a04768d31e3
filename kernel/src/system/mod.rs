//! Systems: from a plain function to something that a schedule can run.
//!
//! A function's parameters declare its [`Access`] to a [`Setup`], which refuses a system that
//! conflicts with itself. The schedule keeps systems that conflict with each other apart. Those two
//! facts are what every `unsafe` block below means by "holds the access".

mod access;
mod command_queue;
mod general;
mod param;
mod params;
mod row;
mod row_block;
mod row_loop;
mod setup;
mod worklist;

pub(crate) use access::{Access, Claim, Mode, Place};
pub(crate) use command_queue::{Births, CommandBuffer, CommandQueue};
pub(crate) use general::{GeneralSystem, Verdict};
pub use general::{IntoSystem, Outcome};
pub(crate) use param::{GeneralParam, Param, Row, no_span};
pub use param::{RowParam, SystemParam};
pub use params::{
    Bubbled, Commands, Listener, Local, On, Removed, Res, ResMut, Sender, Spawned, Step, Sum,
    Target,
};
pub use row::{IntoRowSystem, RowCode};
pub(crate) use row::{RowSystem, row_system};
pub(crate) use row_loop::Avx2;
pub use row_loop::Simd;
pub(crate) use setup::{Kind, Setup};
pub(crate) use worklist::Worklist;
