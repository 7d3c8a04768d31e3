//! Borrowing entities and a resource at once, outside a system.
#![allow(unsafe_code)]

use super::World;
use crate::{Query, QueryData, Resource, Result};

impl World {
    /// A [`query`](Self::query) and a resource together, as a general system would have them.
    pub fn query_and_resource<D: QueryData + 'static, R: Resource>(
        &mut self,
    ) -> Result<(Query<'_, D>, &mut R)> {
        let resource: *mut R = self.resource_mut()?;
        let query = self.query()?;
        // SAFETY: a resource lies in a box of its own, which neither making nor using a query
        // touches, and the world stays borrowed mutably for as long as either result lives.
        Ok((query, unsafe { &mut *resource }))
    }
}
