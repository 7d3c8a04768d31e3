//! Reading an entity by name.

use super::steps;
use crate::fields::{Decoder, Encoder, Fault, Outlet, Spelling};
use crate::storage::{Column, ComponentId, Table};
use crate::words::{nearest, quoted, suggestion};
use crate::{BindingState, Entity, Error, Result, Schema, Value, World};

/// One entity, read by the names of its components. [`EntityEditor`](crate::EntityEditor) has an example.
#[derive(Clone, Copy)]
pub struct EntityView<'a> {
    world: &'a World,
    entity: Entity,
    pub(crate) table: &'a Table,
    row: usize,
}

impl World {
    /// Reads an entity by name.
    pub fn view(&self, entity: Entity) -> Result<EntityView<'_>> {
        let at = self.storage.locate(entity)?;
        Ok(EntityView { world: self, entity, table: self.storage.table(at.table), row: at.row() })
    }

    /// The components that its entities have or had, or that its systems name, by name.
    pub fn components(&self) -> Vec<&'static Schema> {
        self.schemas(self.storage.registry.ids())
    }

    fn schemas(&self, components: impl Iterator<Item = ComponentId>) -> Vec<&'static Schema> {
        let mut all: Vec<_> =
            components.map(|id| self.storage.registry.component(id).declaration.schema()).collect();
        all.sort_by_key(|schema| schema.name());
        all
    }

    /// What a scene says of an entity besides its components and its parent, as far as there is anything.
    pub(crate) fn standing_values(&self, entity: Entity) -> Vec<(String, Value)> {
        let (standing, registry) = (self.standing(entity), &self.storage.registry);
        let lists: [(_, Vec<&str>); 3] = [
            ("Tags", standing.tags.iter().map(|tag| &**tag).collect()),
            (
                "Disabled",
                standing.disabled.iter().map(|&id| &*registry.component(id).name).collect(),
            ),
            ("Muted", standing.muted.iter().map(|&id| registry.event_name(id)).collect()),
        ];
        let lists =
            lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(key, mut names)| {
                names.sort_unstable();
                (key.into(), names.into_iter().collect())
            });
        standing
            .switched_off
            .then(|| ("Enabled".into(), false.into()))
            .into_iter()
            .chain(lists)
            .collect()
    }
}

impl<'a> EntityView<'a> {
    /// Its components, by name.
    pub fn components(self) -> Vec<&'static Schema> {
        self.world.schemas(self.table.components())
    }

    /// Whether it has the component.
    pub fn has(self, component: &Schema) -> bool {
        self.column_of(component).is_some()
    }

    /// A field, by a path such as `wheels.0.size.x`, or with the empty path the whole component.
    ///
    /// Run-time-only fields are included, and a reference is its [bits](Entity::to_bits).
    pub fn get(self, component: &str, path: &str) -> Result<Value> {
        let (schema, _) = self.column(component)?;
        let mut whole = self.value(schema, Outlet::WHOLE)?;
        Ok(std::mem::take(part_at(schema, &mut whole, path)?))
    }

    /// Whether a component's own switch is on.
    pub fn is_component_enabled(self, component: &str) -> Result<bool> {
        Ok(!self.world.is_switched_off(self.entity, self.column(component)?.1, self.row))
    }

    /// Whether systems see a component: it is enabled and attached, and the entity is active.
    pub fn is_component_active(self, component: &str) -> Result<bool> {
        Ok(!self.column(component)?.1.disabled.get(self.row) && self.world.is_active(self.entity))
    }

    /// A component's bindings, with their targets.
    pub fn bindings(self, component: &str) -> Result<Vec<BindingState>> {
        Ok(self.world.binding_states(self.entity, self.column(component)?.1.component))
    }

    /// The names of the events that its components declare, each with whether it is muted.
    pub fn events(self) -> Vec<(&'a str, bool)> {
        let registry = &self.world.storage.registry;
        let mut all: Vec<_> = self
            .table
            .declared
            .iter()
            .map(|it| (registry.event_name(it.event), it.muted.get(self.row)))
            .collect();
        all.sort_unstable();
        all
    }

    /// What its file held and the program does not know: components by name, and fields by their path,
    /// such as `Health.armour`.
    pub fn kept(self) -> Vec<(String, &'a Value)> {
        let kept = self.world.origins.get(self.entity).into_iter().flat_map(|origin| &origin.kept);
        kept.map(|it| {
            ([std::slice::from_ref(&it.component), &it.path].concat().join("."), &it.value)
        })
        .collect()
    }

    fn column_of(self, component: &Schema) -> Option<&'a Column> {
        self.table.column(self.world.storage.registry.id_of(component.declaration)?)
    }

    /// One that it has is found even if it is generic.
    pub(super) fn column(self, name: &str) -> Result<(&'static Schema, &'a Column)> {
        let registry = &self.world.storage.registry;
        let mut own =
            self.table.components().map(|id| registry.component(id)).filter(|it| it.name == name);
        let schema = match (own.next(), own.next()) {
            (Some(only), None) => only.declaration.schema(),
            _ => Schema::named(name)?,
        };
        let missing =
            || Error::MissingComponent { entity: self.entity, component: schema.name().into() };
        Ok((schema, self.column_of(schema).ok_or_else(missing)?))
    }

    /// `None` if it lacks the component.
    pub(crate) fn encode(self, component: &Schema, out: &mut Encoder<'_>) -> Option<()> {
        let column = self.column_of(component)?;
        self.world.encode(self.table, column.component, self.row..self.row + 1, out);
        Some(())
    }

    pub(crate) fn encoded(self, component: &Schema) -> Option<Result<Vec<u8>, Fault>> {
        self.has(component).then(|| Encoder::run(|out| _ = self.encode(component, out)))
    }

    /// Of a component that it has.
    pub(crate) fn value(self, component: &Schema, outlet: Outlet<'_>) -> Result<Value> {
        let bytes = self.encoded(component).expect("it has the component");
        let value =
            bytes.and_then(|bytes| outlet.value(component.shape(), &mut Decoder::new(&bytes)));
        value.map_err(|fault| component.error(&fault))
    }
}

pub(super) fn part_at<'v>(
    schema: &Schema,
    whole: &'v mut Value,
    path: &str,
) -> Result<&'v mut Value> {
    let positions = schema.shape().respell(&steps(path), Spelling::Positions);
    whole.follow(positions.iter().map(String::as_str)).ok_or_else(|| {
        let hint = suggestion(nearest(path, schema.leaves().iter().map(|leaf| &*leaf.path)));
        Error::Value(format!("`{}` has no field {}{hint}", schema.name(), quoted(path)))
    })
}
