//! Reading and changing the hierarchy.

use super::settle::Settlement;
use crate::{Component, Entity, Error, Result, World};

/// How entities are related, which are active, and what tags they carry.
///
/// Get it from [`World::hierarchy`], or take it as a parameter of any system. None of this changes
/// within a stage, so it conflicts with nothing. A dead entity has no relatives and no tags.
///
/// ```
/// # use throng::prelude::*;
/// let mut world = World::new();
/// let (fleet, ship) = (world.spawn(())?, world.spawn(())?);
/// world.set_parent(ship, fleet)?;
/// world.set_enabled(fleet, false)?;
/// assert!(world.hierarchy().children(fleet).eq([ship]));
/// assert!(world.is_enabled(ship) && !world.hierarchy().is_active(ship));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Hierarchy<'a>(pub(crate) &'a World);

impl<'a> Hierarchy<'a> {
    /// Whether the entity still exists.
    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        self.0.contains(entity)
    }

    /// Whether the entity and all its ancestors are enabled.
    pub fn is_active(self, entity: Entity) -> bool {
        self.0.is_active(entity)
    }

    /// The entity's parent.
    #[inline]
    pub fn parent(self, entity: Entity) -> Option<Entity> {
        self.0.storage.parent(entity)
    }

    /// The entity's children, in order.
    pub fn children(self, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
        self.walk(entity, move |slot| self.0.storage.tree.children(slot))
    }

    /// The entity's ancestors, nearest first.
    pub fn ancestors(self, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
        self.walk(entity, move |slot| self.0.storage.tree.path(slot).skip(1))
    }

    /// The entity's descendants in tree order: each child, then its descendants, then the next child.
    pub fn descendants(self, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
        self.walk(entity, move |slot| self.0.storage.tree.subtree(slot).skip(1))
    }

    fn walk<I: Iterator<Item = u32> + 'a>(
        self,
        entity: Entity,
        slots: impl FnOnce(u32) -> I,
    ) -> impl Iterator<Item = Entity> {
        let slots = self.contains(entity).then(|| slots(entity.index()));
        slots.into_iter().flatten().map(move |slot| self.0.storage.entities.at(slot))
    }
}

/// Its "removal" from an entity tells those who watch that the entity has another parent, or none.
#[derive(Clone, crate::Component)]
#[component(name = "throng::Parent", hidden)]
pub(super) struct Parent;

impl World {
    /// How entities are related, and their tags.
    pub fn hierarchy(&self) -> Hierarchy<'_> {
        Hierarchy(self)
    }

    /// The same component on the entity's parent.
    pub fn on_parent<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.get(self.storage.parent(entity)?)
    }

    /// Makes an entity the last child of `parent`. Its subtree goes with it, and no row moves.
    pub fn set_parent(&mut self, entity: Entity, parent: Entity) -> Result<()> {
        self.relink(entity, Some(parent), None)
    }

    /// Makes an entity a root.
    pub fn remove_parent(&mut self, entity: Entity) -> Result<()> {
        self.relink(entity, None, None)
    }

    /// Makes an entity a child of `sibling`'s parent, just before `sibling`.
    pub fn place_before(&mut self, entity: Entity, sibling: Entity) -> Result<()> {
        self.storage.locate(sibling)?;
        let parent = self.storage.parent(sibling).ok_or(Error::NoParent(sibling))?;
        if entity == sibling { Ok(()) } else { self.relink(entity, Some(parent), Some(sibling)) }
    }

    fn relink(
        &mut self,
        entity: Entity,
        parent: Option<Entity>,
        next: Option<Entity>,
    ) -> Result<()> {
        let slot = entity.index();
        self.storage.locate(entity)?;
        if let Some(parent) = parent {
            self.storage.locate(parent)?;
            // Only an entity with children can be an ancestor, so a tree grows in linear time.
            let tree = &self.storage.tree;
            let reach = if tree.has_children(slot) { usize::MAX } else { 1 };
            if tree.path(parent.index()).take(reach).any(|ancestor| ancestor == slot) {
                return Err(Error::HierarchyCycle { entity, parent });
            }
        }
        self.catch_up();
        let mut settlement = Settlement::default();
        if !self.model.rules.is_empty() {
            settlement.touch_subtree(self, entity);
            settlement.withdraw(self, |rule| rule.follows_tree());
        }

        let enabled = self.is_enabled(entity);
        self.storage.tree.unlink(slot);
        if let Some(parent) = parent {
            self.storage.tree.link_under(slot, parent.index(), next.map(Entity::index));
        }
        self.model.rules.iter_mut().for_each(|rule| rule.moved(&self.storage, entity));
        if let Some(watched) = self.storage.registry.id::<Parent>() {
            self.storage.watchers.record_removal(watched, entity);
        }
        self.switch_subtree(entity, enabled, &mut settlement);
        self.conclude(settlement)
    }

    /// Sets an entity's own switch, and passes the outcome down as far as it changes anything.
    pub(super) fn switch_subtree(
        &mut self,
        root: Entity,
        enabled: bool,
        settlement: &mut Settlement,
    ) {
        let parent = self.storage.parent(root);
        self.model.switched_off.replace(root.index() as usize, !enabled && parent.is_some());
        let active = enabled && parent.is_none_or(|parent| self.is_active(parent));
        let mut next = (active != self.is_active(root)).then_some(root.index());
        while let Some(slot) = next {
            let follows = slot == root.index() || !self.model.switched_off.get(slot as usize);
            if follows {
                self.storage.set_enabled(self.storage.entities.slot(slot).location, None, active);
                settlement.touch_entity(self, self.storage.entities.at(slot));
            }
            next = self.storage.tree.after(slot, root.index(), follows);
        }
    }

    /// Whether the entity exists and its own switch is on, whatever its ancestors'.
    pub fn is_enabled(&self, entity: Entity) -> bool {
        match self.storage.parent(entity) {
            Some(_) => !self.model.switched_off.get(entity.index() as usize),
            None => self.is_active(entity),
        }
    }

    /// Whether the entity exists, and it and all its ancestors are enabled.
    pub fn is_active(&self, entity: Entity) -> bool {
        let location = self.storage.entities.locate(entity);
        location.is_some_and(|at| !self.storage.table(at.table).disabled.get(at.row()))
    }
}
