//! Systems: from a plain function to something that a schedule can run.
//!
//! A function's parameters declare their access to a [`Setup`](crate::access::Setup), and later fetch
//! their items from a [`WorldCell`](crate::access::WorldCell). Whoever is handed a cell *holds the
//! access* that it declared.

mod births;
mod command_order;
mod command_queue;
mod general;
mod param;
mod params;
mod row;
mod row_block;
mod row_loop;
mod streams;
mod worklist;

pub(crate) use command_queue::{CommandBuffer, CommandQueue, CommandTarget};
pub(crate) use general::{GeneralSystem, SystemResult};
pub use general::{IntoSystem, Outcome};
pub(crate) use param::{GeneralParam, Param, no_span};
pub use param::{RowParam, SystemParam};
pub use params::{
    Bubbled, Commands, Listener, Local, On, Removed, Res, ResMut, Sender, Spawned, Step, Sum,
    Target,
};
pub use row::{IntoRowSystem, RowCode};
pub(crate) use row::{RowSystem, row_system};
pub use row_loop::Simd;
pub(crate) use row_loop::{Row, SpanRows};
pub(crate) use worklist::Worklist;
