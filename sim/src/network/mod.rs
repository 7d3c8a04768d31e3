//! Who knows whom: the `edges` that an entity has in each `layer` of a network, and `generators` of networks.
//!
//! An entity's edges are a component, so they are saved, hashed, recorded and shown as any other is.
//! Invariant: both ends list an edge, as long as it is made and removed by the calls here.

mod data;
mod edges;
pub(crate) mod generators;
mod layer;

pub use data::{EdgeData, EdgeTime};
pub(crate) use edges::Arrays;
pub use edges::Edges;
pub(crate) use layer::is_layer;
pub use layer::{Carries, End, Layer, LinkCommands, Links, drop_edges};
