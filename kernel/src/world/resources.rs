//! The world's calls on resources.

use std::any::Any;

use super::World;
use crate::base::Result;
use crate::query::{Query, QueryData, query_outside_systems};
use crate::storage::{Declaration, Resource};

impl World {
    /// Adds a resource, or overwrites it.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.state
            .core
            .resources
            .insert(const { &Declaration::resource::<R>() }, Box::new(resource));
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        let core = &mut self.state.core;
        let resource: Box<dyn Any> = core.resources.remove(core.resources.id::<R>()?)?;
        core.end_epoch();
        resource.downcast().ok().map(|resource| *resource)
    }

    /// Reads a resource.
    pub fn resource<R: Resource>(&self) -> Result<&R> {
        self.state.core.resource()
    }

    /// Changes a resource.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.state.core.resources.get_mut()
    }

    /// A [`query`](Self::query) and a resource together, as a general system would have them.
    pub fn query_and_resource<D: QueryData + 'static, R: Resource>(
        &mut self,
    ) -> Result<(Query<'_, D>, &mut R)> {
        self.state.core.resources.require::<R>()?;
        let (query, resources) = query_outside_systems(&mut self.state.core)?;
        Ok((query, resources.get_mut()?))
    }
}
