//! Choosing the order of rows, for speed alone.

use super::World;
use crate::{Component, Result};

impl World {
    /// Sorts the rows of every table that has `C` by `rank`, lowest first, so that entities which are
    /// used together lie together in memory. Rows of one rank keep their order.
    ///
    /// Nothing counts as changed, and only serial iteration shows the difference. An exclusive system
    /// may call it in the middle of a step.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Floor(u64);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([3, 1, 2].map(Floor))?;
    /// let before = world.state_hash();
    /// world.sort_rows(|floor: &Floor| floor.0)?;
    /// assert!(world.query::<&Floor>()?.iter().map(|floor| floor.0).eq([1, 2, 3]));
    /// assert_eq!(world.state_hash(), before);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn sort_rows<C: Component>(&mut self, rank: impl Fn(&C) -> u64 + Sync) -> Result<()> {
        self.storage.sort_rows(rank)
    }
}
