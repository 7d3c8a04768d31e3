//! The world's calls on the hierarchy, tags, names and bindings.

use super::World;
use crate::base::{Entity, Error, Key, Result};
use crate::model::{BindingState, Hierarchy, Name, Through};
use crate::query::IncludeDisabled;
use crate::storage::Component;

impl World {
    /// How entities are related, and their tags.
    pub fn hierarchy(&self) -> Hierarchy<'_> {
        self.state.hierarchy()
    }

    /// The same component on the entity's parent.
    pub fn on_parent<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.get(self.storage().parent(entity)?)
    }

    /// Makes an entity the last child of `parent`. Its subtree goes with it, and no row moves.
    pub fn set_parent(&mut self, entity: Entity, parent: Entity) -> Result<()> {
        self.operate(|model, core| model.relink(core, entity, Some(parent), None))
    }

    /// Makes an entity a root.
    pub fn remove_parent(&mut self, entity: Entity) -> Result<()> {
        self.operate(|model, core| model.relink(core, entity, None, None))
    }

    /// Makes an entity a child of `sibling`'s parent, just before `sibling`.
    pub fn place_before(&mut self, entity: Entity, sibling: Entity) -> Result<()> {
        self.storage().locate(sibling)?;
        let parent = self.storage().parent(sibling).ok_or(Error::NoParent(sibling))?;
        if entity == sibling {
            return Ok(());
        }
        self.operate(|model, core| model.relink(core, entity, Some(parent), Some(sibling)))
    }

    /// Gives an entity a tag, or takes it away. No row moves.
    pub fn set_tag(&mut self, entity: Entity, tag: &str, carried: bool) -> Result<()> {
        self.operate(|model, core| model.set_tag(core, entity, tag, carried))
    }

    /// The entity with this [`Name`], active or not; of several, the one with the lowest key. It
    /// looks at every name, so keep the result.
    pub fn find_named(&mut self, name: &str) -> Option<Entity> {
        let named = self.query_filtered::<(Key, Entity, &Name), IncludeDisabled>().ok()?;
        let matches = named.into_iter().filter(|(_, _, known)| known.0 == name);
        matches.min_by_key(|&(key, ..)| key).map(|(_, entity, _)| entity)
    }

    /// Reads through bindings to `T`.
    pub fn through<T: ?Sized + 'static>(&self) -> Through<'_, T> {
        self.state.model.through(self.state.core.view())
    }

    /// The entity's required bindings that have no target, and so keep their components from being attached.
    pub fn unresolved(&self, entity: Entity) -> Vec<BindingState> {
        self.state.model.unresolved(self.storage(), entity)
    }
}
