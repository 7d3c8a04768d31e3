//! Systems: from a plain function to something that a schedule can run.
//!
//! A function's parameters declare their access to a [`Setup`](crate::access::Setup), and later fetch
//! their items from a [`WorldCell`](crate::access::WorldCell). Whoever is handed a cell *holds the
//! access* that it declared.

mod births;
mod block_mask;
mod command_order;
mod command_queue;
mod general;
mod in_turn;
mod matching;
mod panic_place;
mod param;
mod params;
mod row;
mod row_block;
mod row_loop;
mod scattered_rows;
mod state_gate;
mod streams;
mod worklist;

pub(crate) use command_queue::{CommandBuffer, CommandQueue, CommandScratch, CommandTarget};
pub(crate) use general::{GeneralSystem, SystemResult};
pub use general::{IntoSystem, Outcome};
pub use in_turn::{IntoTurnSystem, TurnParam};
pub(crate) use in_turn::{Turn, TurnSystem, same_in_turn};
pub(crate) use panic_place::Call;
pub(crate) use param::{GeneralParam, Param, no_span};
pub use param::{RowParam, SystemParam};
pub use params::{
    Bubbled, Commands, Contribution, Gathers, Groups, Inbox, Listener, Local, Log, On, Pair,
    Removed, Res, ResMut, Sender, Spawned, Step, Sum, Tally, Target,
};
pub use row::{IntoRowSystem, RowCode};
pub(crate) use row::{RowSystem, row_system};
pub use row_loop::Simd;
pub(crate) use row_loop::{Function, Row, SpanRows};
pub(crate) use worklist::Worklist;
