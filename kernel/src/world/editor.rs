//! Reading, changing and copying an entity by the names of its components, and the same for resources.

use std::any::TypeId;

use super::World;
use crate::base::fields::{Scalar, Value};
use crate::base::{Entity, Result};
use crate::persist::{EntityView, LeafReader, ResourceEdit, Schema};
use crate::storage::{ComponentRef, InsertUntyped, RemoveUntyped};

/// One entity, changed by the names of its components.
///
/// Each change is checked first, and then has the effect of the typed call: hooks fire, requirements
/// hold and readers see it. A bad value changes nothing.
///
/// ```standalone_crate
/// # use throng::{Value, prelude::*};
/// #[derive(Component, Clone)]
/// struct Lamp { colour: Vec3, #[field(default = 0.5, range = 0.0..=1.0)] power: f32 }
///
/// let mut world = World::new();
/// let lamp = world.spawn(())?;
/// world.edit(lamp)?.insert("Lamp", Value::Null)?;
/// world.edit(lamp)?.set("Lamp", "colour.y", 1)?;
/// assert_eq!(world.view(lamp)?.get("Lamp", "colour")?.to_string(), "[0.0, 1.0, 0.0]");
///
/// let refusal = world.edit(lamp)?.set("Lamp", "power", 2).unwrap_err().to_string();
/// assert_eq!(refusal, "`Lamp.power`: expected a number that is at least 0 and at most 1, found 2");
/// # Ok::<(), throng::Error>(())
/// ```
pub struct EntityEditor<'a> {
    world: &'a mut World,
    entity: Entity,
}

impl World {
    /// Reads an entity by name.
    pub fn view(&self, entity: Entity) -> Result<EntityView<'_>> {
        self.state.view(entity)
    }

    /// The components that its entities have or had, or that its systems name, by name.
    pub fn components(&self) -> Vec<&'static Schema> {
        self.state.components()
    }

    /// Copies an entity and its descendants, with their switches, mutes and tags, and returns the copy
    /// of the entity. That becomes its next sibling.
    ///
    /// References within the subtree, as entities or as keys, point to the copies, and all others stay.
    /// A copy of a keyed entity gets a new key, as offspring does. Bindings resolve anew, and hooks
    /// fire as for any new entity, once all the copies are in place.
    pub fn duplicate(&mut self, root: Entity) -> Result<Entity> {
        let copy = self.state.duplicate(root)?;
        self.apply_hook_commands().map(|()| copy)
    }

    /// Changes an entity by name.
    pub fn edit(&mut self, entity: Entity) -> Result<EntityEditor<'_>> {
        self.storage().locate(entity)?;
        Ok(EntityEditor { world: self, entity })
    }

    /// For `throng-sim`: its resources, in the order of their names.
    #[doc(hidden)]
    pub fn resource_schemas(&self) -> Vec<(TypeId, &'static Schema)> {
        let all = self.state.core.all_resources();
        let mut all = Vec::from_iter(all.map(|it| (it.declaration.id, it.declaration.schema())));
        all.sort_by_key(|(_, schema)| schema.name());
        all
    }

    /// For `throng-sim`: the whole of one of those, unless it takes more than `most_bytes`.
    #[doc(hidden)]
    pub fn resource_value(&self, resource: &Schema, most_bytes: usize) -> Result<Option<Value>> {
        self.state.resource_value(resource, most_bytes)
    }

    /// For `throng-sim`: a field of one, by the rules of [`EntityView::get`].
    #[doc(hidden)]
    pub fn resource_part(&self, resource: &Schema, path: &str) -> Result<Value> {
        self.state.resource_part(resource, path)
    }

    /// For `throng-sim`: the edit that writes a field of one, by the rules of [`EntityEditor::set`].
    #[doc(hidden)]
    pub fn plan_resource(
        &self,
        resource: &Schema,
        path: &str,
        value: Value,
    ) -> Result<ResourceEdit> {
        self.state.plan_resource(resource, path, value)
    }

    /// For `throng-sim`: makes such an edit, and turns it into the one that takes it back.
    #[doc(hidden)]
    pub fn swap_resource(&mut self, edit: &mut ResourceEdit) {
        self.state.swap_resource(edit);
    }
}

impl EntityEditor<'_> {
    /// Writes a field, as [`World::get_mut`] would. Paths and values are those of
    /// [`EntityView::get`](crate::EntityView::get); null sets anything but an option to its default.
    ///
    /// Run-time-only fields keep their values. A value that holds them may leave them out or repeat
    /// them, but not change them.
    pub fn set(&mut self, component: &str, path: &str, value: impl Into<Value>) -> Result<()> {
        let (schema, value) =
            self.world.view(self.entity)?.with_field(component, path, value.into())?;
        self.world.operate(|model, core| model.assign(core, self.entity, schema.declaration, value))
    }

    /// For `throng-sim`: writes a plain value within what is [kept](crate::EntityView::kept) under a name.
    #[doc(hidden)]
    pub fn set_kept(&mut self, name: &str, path: &str, value: Value) -> Result<()> {
        self.world.state.set_kept(self.entity, name, path, value)
    }

    /// Adds a component, or overwrites it, as [`World::insert`] would. What the value leaves out gets
    /// its default, and run-time-only fields start as they do on loading.
    pub fn insert(&mut self, component: &str, value: impl Into<Value>) -> Result<()> {
        let schema = Schema::named(component)?;
        let insert = InsertUntyped(schema.declaration, schema.new_value(&value.into())?);
        self.world.operate(|model, core| model.edit(core, self.entity, insert))
    }

    /// Removes a component, as [`World::remove`] would, or one that was only kept.
    pub fn remove(&mut self, component: &str) -> Result<()> {
        let known = self
            .world
            .view(self.entity)?
            .column(component)
            .map(|(schema, column)| (schema, column.component));
        if let Ok((_, id)) = known {
            self.world.operate(|model, core| model.edit(core, self.entity, RemoveUntyped(id)))?;
        }
        let was_kept = self
            .world
            .state
            .origins
            .forget(self.entity, known.as_ref().map_or(component, |(it, _)| it.name()));
        if was_kept { Ok(()) } else { known.map(drop) }
    }

    /// Sets a component's own switch, as [`World::set_component_enabled`] would.
    pub fn set_component_enabled(&mut self, component: &str, enabled: bool) -> Result<()> {
        let component = self.world.view(self.entity)?.column(component)?.1.component;
        let (part, at) = (
            ComponentRef { entity: self.entity, component },
            self.world.storage().locate(self.entity)?,
        );
        self.world.switch_component(part, at, enabled)
    }

    /// Mutes or unmutes it for an event, as [`World::set_muted`] would.
    pub fn set_muted(&mut self, event: &str, muted: bool) -> Result<()> {
        let storage = self.world.storage();
        let table = storage.table(storage.locate(self.entity)?.table);
        let mut declared = table.declared.iter().map(|declared| declared.event);
        let found = declared.find(|&id| storage.registry.event_name(id) == event);
        self.world.mute(self.entity, found, || event.into(), muted)
    }
}

impl LeafReader {
    /// Visits each leaf with its position, in order. Returns whether the entity has the component.
    pub fn read(
        &mut self,
        world: &World,
        entity: Entity,
        visit: impl FnMut(usize, Scalar<'_>),
    ) -> Result<bool> {
        self.read_leaves(world.view(entity)?, visit)
    }
}
