//! Entities in space: finding neighbours, and grids.
