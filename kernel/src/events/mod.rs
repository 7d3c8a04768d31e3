//! Events on their way from senders to handlers.
//!
//! A sending task fills a [`Parcel`], and hands it whole to the event's [`Channel`]. Each handler
//! has an [`Inbox`] that sorts the parcels it has not read by the block of their recipients.

mod bubbling;
mod channel;
mod inbox;
mod parcel;
mod router;

pub(crate) use bubbling::Bubble;
pub(crate) use channel::{Channel, Channels, SavedChannel};
pub(crate) use inbox::{Inbox, Mail};
pub use parcel::Recipient;
pub(crate) use parcel::{Address, LetterId, Parcel, Sack, SavedParcel, Writer};
pub(crate) use router::Delivery;
