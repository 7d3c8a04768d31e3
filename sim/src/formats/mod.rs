//! The files that a run starts from: networks, fields, scenes, tables of entities, and a checkpoint's shards.
//!
//! Each reader names the file and the line of a fault, and tells in a note what it had to guess.

mod cache;
mod entity_copy;
mod field;
mod network;
mod population;
pub(crate) mod scene_file;
mod shards;

pub(crate) use cache::Cache;
pub(crate) use field::{fields_from_scene, fields_to_scene};
pub use network::{InputFormat, Network};
pub(crate) use network::{Reading, is_directed};
pub(crate) use population::column_name;
pub(crate) use shards::Shards;
