//! Events on their way from senders to handlers.
//!
//! A sending task fills an [`EventBuffer`], and hands it whole to the event's [`Channel`]. Each handler
//! has a [`HandlerQueue`] that sorts the buffers it has not read by the block of their recipients.

mod bubbling;
mod buffer;
mod channel;
mod delivery;
mod handler_queue;
mod router;

pub(crate) use bubbling::Bubble;
pub use buffer::Recipient;
pub(crate) use buffer::{
    Address, EventBuffer, EventIndex, SavedBuffer, SavedBufferBuilder, Writer,
};
pub(crate) use channel::{Channel, Channels, SavedChannel};
pub(crate) use delivery::{Deliveries, Gathered, PerCall, SentEvents};
pub(crate) use handler_queue::HandlerQueue;
