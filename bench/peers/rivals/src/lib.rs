//! Throng's peers, each in its fastest documented forms, and the hand-written limit.
//!
//! Each module answers a [`Job`](throng_track::Job) with the forms that its library offers. All use
//! the same components and the same loops over slices. None of this depends on the kernel.

pub mod bevy;
pub mod broadcast;
mod components;
pub mod evenio;
pub mod flecs;
pub mod hand;
pub mod hecs;
pub mod legion;
