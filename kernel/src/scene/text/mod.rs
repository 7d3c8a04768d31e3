//! YAML and JSON, to and from a [`Value`](crate::Value).

mod read;
mod write;

pub(super) use read::{MOST_DEPTH, Node, check_depth, decode, parse};
pub(super) use write::{json, yaml};
