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

    /// Each `T` that is the one field of a resource, with that resource's name, in the order of the names.
    #[doc(hidden)]
    pub fn held<T: Any>(&self) -> Vec<(&str, &T)> {
        let all = self.state.core.all_resources();
        let mut held =
            Vec::from_iter(all.filter_map(|it| Some((it.name, it.value.field()?.downcast_ref()?))));
        held.sort_by_key(|&(name, _)| name);
        held
    }

    /// One of [those](Self::held), to change.
    #[doc(hidden)]
    pub fn held_mut<T: Any>(&mut self, name: &str) -> Option<&mut T> {
        let resources = &mut self.state.core.resources;
        let id = resources.types().filter_map(|it| it.1).find(|&id| resources.name(id) == name)?;
        resources.by_id_mut(id).field_mut()?.downcast_mut()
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
