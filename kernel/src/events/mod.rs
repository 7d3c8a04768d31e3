//! Events on their way from senders to handlers.
//!
//! A sending task fills an [`EventBuffer`], and hands it whole to the event's [`Channel`]. Each handler
//! has a [`HandlerQueue`] that sorts the buffers it has not read by the block of their recipients.
//! An event for a later step waits in the channel's calendar, and joins the buffers when that step begins.

mod address;
mod bubbling;
mod buffer;
mod calendar;
mod capture;
mod channel;
mod delivery;
mod handler_queue;
mod losses;
mod outbox;
mod parcel;
mod router;
mod timer_requests;

pub(crate) use address::Address;
pub use address::Recipient;
pub(crate) use bubbling::Bubble;
pub(crate) use buffer::{EventBuffer, EventIndex, SavedBuffer, Writer};
pub(crate) use calendar::{Calendar, SavedDay};
pub use capture::{Captured, CapturedRows, RowType};
pub(crate) use capture::{Captures, RowWriter, Rows, Tap, row_name};
pub(crate) use channel::{Channel, Channels, SavedChannel};
pub(crate) use delivery::{Deliveries, Gathered, PerCall, SentEvents};
pub(crate) use handler_queue::{Handled, HandlerQueue};
pub use losses::LostEvents;
pub(crate) use outbox::{Addressee, HeldTimer};
pub(crate) use parcel::{Packer, Parcel};
pub(crate) use timer_requests::{TimerBatch, TimerRequests};
