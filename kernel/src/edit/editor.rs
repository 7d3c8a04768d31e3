//! Changing an entity by name.

use super::steps;
use super::view::part_at;
use crate::fields::{Fault, Intake, Outlet, Spelling, Values};
use crate::words::{nearest, quoted, suggestion};
use crate::{Entity, Error, Result, Schema, Value, World};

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
    /// Changes an entity by name.
    pub fn edit(&mut self, entity: Entity) -> Result<EntityEditor<'_>> {
        self.storage.locate(entity)?;
        Ok(EntityEditor { world: self, entity })
    }

    /// Writes the last of `values` to the entity's component, or inserts it if there is none.
    pub(crate) fn put(
        &mut self,
        entity: Entity,
        schema: &Schema,
        values: &mut dyn Values,
    ) -> Result<()> {
        let component = self.storage.registry.id_of(schema.declaration);
        match component.filter(|&component| self.storage.part(entity, component).is_some()) {
            Some(component) => self.assign(entity, component, values),
            None => (schema.declaration.ops().insert)(self, entity, values),
        }
    }
}

impl EntityEditor<'_> {
    /// Writes a field, as [`World::get_mut`] would. Paths and values are those of
    /// [`EntityView::get`](crate::EntityView::get); null sets anything but an option to its default.
    ///
    /// Run-time-only fields keep their values. A value that holds them may leave them out or repeat
    /// them, but not change them.
    pub fn set(&mut self, component: &str, path: &str, value: impl Into<Value>) -> Result<()> {
        let view = self.world.view(self.entity)?;
        let (schema, _) = view.column(component)?;
        let old = view.value(schema, Outlet::WHOLE)?;
        let mut whole = old.clone();
        *part_at(schema, &mut whole, path)? = value.into();
        let edited = schema.shape().respell(&steps(path), Spelling::Positions);
        if schema.shape().is_runtime_at(&edited) {
            return Err(schema.error(&runtime_only(steps(path))));
        }
        let mut values =
            read(schema, &whole, Some(&old), &edited).map_err(|it| schema.error(&it))?;
        self.world.put(self.entity, schema, &mut *values)
    }

    /// Adds a component, or overwrites it, as [`World::insert`] would. What the value leaves out gets
    /// its default, and run-time-only fields start as they do on loading.
    pub fn insert(&mut self, component: &str, value: impl Into<Value>) -> Result<()> {
        let schema = Schema::named(component)?;
        let mut values = read(schema, &value.into(), None, &[]).map_err(|it| schema.error(&it))?;
        (schema.declaration.ops().insert)(self.world, self.entity, &mut *values)
    }

    /// Removes a component, as [`World::remove`] would, or one that was only kept.
    pub fn remove(&mut self, component: &str) -> Result<()> {
        let known = self.world.view(self.entity)?.column(component).map(|(schema, _)| schema);
        if let Ok(schema) = known {
            (schema.declaration.ops().remove)(self.world, self.entity)?;
        }
        let was_kept = self
            .world
            .origins
            .forget(self.entity, known.as_ref().map_or(component, |it| it.name()));
        if was_kept { Ok(()) } else { known.map(drop) }
    }

    /// Sets a component's own switch, as [`World::set_component_enabled`] would.
    pub fn set_component_enabled(&mut self, component: &str, enabled: bool) -> Result<()> {
        let component = self.world.view(self.entity)?.column(component)?.1.component;
        self.world.switch_component(
            self.entity,
            self.world.storage.locate(self.entity)?,
            component,
            enabled,
        )
    }

    /// Mutes or unmutes it for an event, as [`World::set_muted`] would.
    pub fn set_muted(&mut self, event: &str, muted: bool) -> Result<()> {
        let (storage, entity) = (&mut self.world.storage, self.entity);
        let at = storage.locate(entity)?;
        let mut declared = storage.table(at.table).declared.iter().map(|declared| declared.event);
        let found = declared.find(|&id| storage.registry.event_name(id) == event);
        let done = found.and_then(|id| storage.set_muted(at, id, muted));
        done.ok_or_else(|| Error::NotAListener { entity, event: event.into() })
    }
}

/// Ranges hold only for what is `edited`, since systems may have taken other fields beyond theirs.
fn read(
    schema: &Schema,
    value: &Value,
    old: Option<&Value>,
    edited: &[String],
) -> Result<Box<dyn Values>, Fault> {
    let mut intake = Intake::whole();
    intake.check_ranges_under = Some(edited);
    let values = schema.read(&mut intake, value)?;
    if let Some(stray) = intake.strays.first() {
        let hint = suggestion(nearest(stray.name, stray.known.iter().map(String::as_str)));
        let cause = format!("there is no field {}{hint}", quoted(stray.name));
        return Err(Fault::at(stray.path.clone(), cause));
    }

    let mut asked = schema.show(&*values, Outlet::WHOLE)?;
    let mut allowed = asked.clone();
    schema.shape().keep_runtime(&mut allowed, old);
    if allowed == asked {
        return Ok(values);
    }
    let values = schema.read(&mut Intake::whole(), &allowed)?;
    let mut made = schema.show(&*values, Outlet::WHOLE)?;
    let is_changed = |path: &Vec<String>| {
        let steps = path.iter().map(String::as_str);
        asked.follow(steps.clone()) != made.follow(steps)
    };
    intake
        .given_runtime
        .into_iter()
        .find(is_changed)
        .map_or(Ok(values), |path| Err(runtime_only(path)))
}

fn runtime_only(path: Vec<String>) -> Fault {
    Fault::at(path, "it is run-time only, and cannot be edited")
}
