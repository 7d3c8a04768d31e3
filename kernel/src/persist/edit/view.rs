//! Reading an entity by name.

use super::steps;
use crate::base::fields::{Decoder, Encoder, Fault, Spelling, ToValue, Value};
use crate::base::{Entity, Error, Result, nearest, quoted, suggestion};
use crate::model::BindingState;
use crate::persist::{Schema, State};
use crate::storage::{Column, ComponentId, Table};

/// One entity, read by the names of its components. [`EntityEditor`](crate::EntityEditor) has an example.
#[derive(Clone, Copy)]
pub struct EntityView<'a> {
    state: &'a State,
    entity: Entity,
    pub(crate) table: &'a Table,
    row: usize,
}

impl State {
    /// Reads an entity by name.
    pub(crate) fn view(&self, entity: Entity) -> Result<EntityView<'_>> {
        let at = self.core.storage.locate(entity)?;
        Ok(EntityView {
            state: self,
            entity,
            table: self.core.storage.table(at.table),
            row: at.row(),
        })
    }

    pub(crate) fn components(&self) -> Vec<&'static Schema> {
        self.schemas(&mut self.core.storage.registry.ids())
    }

    fn schemas(&self, components: &mut dyn Iterator<Item = ComponentId>) -> Vec<&'static Schema> {
        let mut all: Vec<_> = components
            .map(|id| self.core.storage.registry.component(id).declaration.schema())
            .collect();
        all.sort_by_key(|schema| schema.name());
        all
    }

    /// What a scene says of an entity besides its components and its parent, as far as there is anything.
    pub(crate) fn attribute_values(&self, entity: Entity) -> Vec<(String, Value)> {
        let (attributes, registry) =
            (self.model.attributes(&self.core.storage, entity), &self.core.storage.registry);
        let lists: [(_, Vec<&str>); 3] = [
            ("Tags", attributes.tags.iter().map(|tag| &**tag).collect()),
            (
                "Disabled",
                attributes.disabled.iter().map(|&id| &*registry.component(id).name).collect(),
            ),
            ("Muted", attributes.muted.iter().map(|&id| registry.event_name(id)).collect()),
        ];
        let lists =
            lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(key, mut names)| {
                names.sort_unstable();
                (key.into(), names.into_iter().collect())
            });
        attributes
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
        self.state.schemas(&mut self.table.components())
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
        let mut whole = self.value(schema, ToValue::WHOLE)?;
        Ok(std::mem::take(part_at(schema, &mut whole, path)?))
    }

    /// Whether a component's own switch is on.
    pub fn is_component_enabled(self, component: &str) -> Result<bool> {
        Ok(!self.state.model.is_switched_off(self.entity, self.column(component)?.1, self.row))
    }

    /// Whether systems see a component: it is enabled and attached, and the entity is active.
    pub fn is_component_active(self, component: &str) -> Result<bool> {
        Ok(!self.column(component)?.1.disabled.get(self.row)
            && self.state.core.storage.is_active(self.entity))
    }

    /// A component's bindings, with their targets.
    pub fn bindings(self, component: &str) -> Result<Vec<BindingState>> {
        Ok(self.state.model.binding_states(
            &self.state.core.storage,
            self.entity,
            self.column(component)?.1.component,
        ))
    }

    /// The names of the events that its components declare, each with whether it is muted. Those that a
    /// state declares cannot be muted, and are left out.
    pub fn events(self) -> Vec<(&'a str, bool)> {
        let registry = &self.state.core.storage.registry;
        let mut all: Vec<_> = self
            .table
            .declared
            .iter()
            .filter(|it| !it.follows_state)
            .map(|it| (registry.event_name(it.event), it.muted.get(self.row)))
            .collect();
        all.sort_unstable();
        all
    }

    /// What its file held and the program does not know: components by name, and fields by their path,
    /// such as `Health.armour`.
    pub fn kept(self) -> Vec<(String, &'a Value)> {
        let kept = self.state.origins.kept(self.entity).iter();
        kept.map(|it| {
            ([std::slice::from_ref(&it.component), &it.path].concat().join("."), &it.value)
        })
        .collect()
    }

    fn column_of(self, component: &Schema) -> Option<&'a Column> {
        self.table.column(self.state.core.storage.registry.id_of(component.declaration)?)
    }

    /// One that it has is found even if it is generic.
    pub(crate) fn column(self, name: &str) -> Result<(&'static Schema, &'a Column)> {
        let registry = &self.state.core.storage.registry;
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
        self.state.core.encode(self.table.id, column.component, self.row..self.row + 1, out);
        Some(())
    }

    pub(crate) fn encoded(self, component: &Schema) -> Option<Result<Vec<u8>, Fault>> {
        self.has(component).then(|| Encoder::run(|out| _ = self.encode(component, out)))
    }

    /// Of a component that it has.
    pub(crate) fn value(self, component: &Schema, writer: ToValue<'_>) -> Result<Value> {
        let bytes = self.encoded(component).expect("it has the component");
        let value =
            bytes.and_then(|bytes| writer.value(component.shape(), &mut Decoder::new(&bytes)));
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
