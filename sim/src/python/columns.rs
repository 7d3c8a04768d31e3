//! A run's components, fields and resources by name, to read and to write.
//!
//! Invariant: a write is checked before anything changes, and is taken back if the model refuses it.

use std::fmt::Display;

use throng::__private::{ColumnEdit, Flat, KeyOrder, Strand};
use throng::{Entity, Key, Leaf, Number, Schema, Shape, Value, World};

use super::run::Run;
use crate::formats::column_name;
use crate::io::words::{quoted, unknown};
use crate::io::{Error, Result};
use crate::network::is_layer;
use crate::record::Columns;
use crate::simulation::Simulation;
use crate::space::Field;

/// New values of a component.
pub(super) enum Write<'a> {
    /// For some parts of its encoding: those of all entities.
    Strands(Vec<Strand<&'a [u8]>>),
    /// For some leaves by their number: the entities' keys, and their cells as a table has them.
    Cells(Vec<(usize, Vec<u64>, Vec<Option<String>>)>),
}

pub(super) fn component(world: &World, name: &str) -> Result<&'static Schema> {
    let usual = Vec::from_iter(Columns::usual(world));
    let found = usual.iter().find(|schema| schema.name() == name).copied();
    let names = || Vec::from_iter(usual.iter().map(|schema| schema.name()));
    found.ok_or_else(|| Error::Usage(unknown("component", name, &names())))
}

/// The order of each component that has been asked for since the world last changed, and perhaps of all entities.
#[derive(Default)]
pub(super) struct KeyOrders(Vec<(Option<&'static Schema>, KeyOrder)>);

impl KeyOrders {
    fn of(&mut self, world: &World, schema: Option<&'static Schema>) -> &KeyOrder {
        match self.0.iter().position(|it| it.0 == schema) {
            Some(known) => &self.0[known].1,
            None => &self.0.push_mut((schema, world.key_order(schema))).1,
        }
    }
}

pub(super) fn entity(world: &World, key: u64) -> Result<Entity> {
    world.find(Key(key)).ok_or_else(|| Error::Usage(format!("no entity has the key {key}")))
}

/// How a component's records are laid out. The `strands` have to fit that.
fn flat(schema: &Schema, order: &KeyOrder, strands: &[Strand<impl AsRef<[u8]>>]) -> Result<Flat> {
    let do_fit = |flat: &Flat| {
        strands.iter().all(|(bytes, all)| {
            !bytes.is_empty()
                && bytes.end <= flat.size
                && all.as_ref().len() == bytes.len() * order.rows()
        })
    };
    let wrong =
        || Error::Usage(format!("expected values of one size for each `{}`", schema.name()));
    Flat::of(schema.shape()).filter(do_fit).ok_or_else(wrong)
}

fn plan(world: &World, orders: &mut KeyOrders, name: &str, write: Write<'_>) -> Result<ColumnEdit> {
    let schema = component(world, name)?;
    let edit = match write {
        Write::Strands(strands) => {
            let order = orders.of(world, Some(schema));
            world.plan_column(schema, &flat(schema, order, &strands)?, order, &strands)
        }
        Write::Cells(leaves) => {
            let mut fields = Vec::new();
            for (leaf, keys, cells) in leaves {
                let leaf = &schema.leaves()[leaf];
                for (key, cell) in keys.into_iter().zip(cells) {
                    let place =
                        || format!("entity with key {key}: `{}`", column_name(schema, leaf));
                    let value = value_of(world, leaf, cell).map_err(|it| it.within(&place()))?;
                    fields.push((entity(world, key)?, &*leaf.path, value));
                }
            }
            world.plan_fields(schema, fields)
        }
    };
    match edit.map_err(refusal)? {
        edit if is_layer(schema) && !edit.is_empty() => Err(Error::Usage(format!(
            "`{name}` holds edges, which only the model can change at both their ends"
        ))),
        edit => Ok(edit),
    }
}

/// The inverse of what a recording makes of a leaf.
fn value_of(world: &World, leaf: &Leaf, cell: Option<String>) -> Result<Value> {
    let Some(text) = cell else {
        let missing = || Error::Usage("expected a value, found none".into());
        return leaf.has_default.then_some(Value::Null).ok_or_else(missing);
    };
    Ok(match (&leaf.shape, Number::parse(&text)) {
        (Shape::Text, _) => Value::Text(text),
        (Shape::Entity, number) => {
            let key = number.and_then(|it| it.as_integer());
            let wrong = || Error::Usage(format!("expected a key, found {}", quoted(&text)));
            entity(world, key.ok_or_else(wrong)?)?.to_bits().into()
        }
        (_, Some(number)) => Value::Number(number),
        _ if text.starts_with(['[', '{']) => text.parse().map_err(refusal)?,
        _ => Value::Text(text),
    })
}

/// The path to a part that was `made` of a default, since it was not `given`.
fn defaulted(given: &Value, made: &Value) -> Option<String> {
    let within = |step: &dyn Display, given: Option<&Value>, made| {
        let rest = given.map_or(Some(String::new()), |given| defaulted(given, made));
        rest.map(|rest| format!(".{step}{rest}"))
    };
    match (given, made) {
        (Value::Null, made) => (*made != Value::Null).then(String::new),
        (Value::Map(given), Value::Map(made)) => made.iter().find_map(|(name, made)| {
            within(name, given.iter().find(|it| it.0 == *name).map(|it| &it.1), made)
        }),
        (Value::List(given), Value::List(made)) => {
            made.iter().enumerate().find_map(|(at, made)| within(&at, given.get(at), made))
        }
        _ => None,
    }
}

/// A value that does not fit is the caller's mistake.
fn refusal(error: throng::Error) -> Error {
    match error {
        throng::Error::Value(cause) | throng::Error::Scene { cause, .. } => Error::Usage(cause),
        other => other.into(),
    }
}

impl Run {
    /// The world, a component if one is named, and the order of the entities that have it.
    fn ordered(&mut self, name: Option<&str>) -> Result<(&World, Option<&Schema>, &KeyOrder)> {
        let world = &self.simulation.world;
        let schema = name.map(|name| component(world, name)).transpose()?;
        Ok((world, schema, self.orders.of(world, schema)))
    }

    /// The entities that have a component, or all.
    pub(super) fn count(&mut self, name: Option<&str>) -> Result<usize> {
        Ok(self.ordered(name)?.2.rows())
    }

    pub(super) fn read_keys(&mut self, name: Option<&str>, keys: &mut [u64]) -> Result<()> {
        let (world, schema, order) = self.ordered(name)?;
        if keys.len() != order.rows() {
            return Err(Error::Usage("expected room for each key".into()));
        }
        world.read_keys(schema, order, keys);
        Ok(())
    }

    pub(super) fn read_strands(
        &mut self,
        name: &str,
        strands: Vec<Strand<&mut [u8]>>,
    ) -> Result<()> {
        let (world, schema, order) = self.ordered(Some(name))?;
        let schema = schema.expect("it was named");
        world.read_column(schema, &flat(schema, order, &strands)?, order, strands);
        Ok(())
    }

    pub(super) fn write(&mut self, writes: Vec<(&str, Write<'_>)>) -> Result<()> {
        let (world, orders) = (&self.simulation.world, &mut self.orders);
        let edits = writes.into_iter().map(|(name, write)| plan(world, orders, name, write));
        let mut edits = edits.collect::<Result<Vec<_>>>()?;
        let is_idle = edits.iter().all(ColumnEdit::is_empty);
        self.edit(is_idle, |world| edits.iter_mut().try_for_each(|it| Ok(world.swap_column(it)?)))
    }

    pub(super) fn field(&self, name: &str) -> Result<&Field> {
        let all = self.simulation.world.held::<Field>();
        let names = || Vec::from_iter(all.iter().map(|it| it.0));
        let found = all.iter().find(|it| it.0 == name).map(|it| it.1);
        found.ok_or_else(|| Error::Usage(unknown("field", name, &names())))
    }

    pub(super) fn set_field(&mut self, name: &str, mut values: Vec<f64>) -> Result<()> {
        let cells = self.field(name)?.values().len();
        if values.len() != cells || !values.iter().all(|value| value.is_finite()) {
            return Err(Error::Usage(format!(
                "expected a finite number for each cell of `{name}`"
            )));
        }
        self.edit(false, |world| {
            let field = world.held_mut::<Field>(name).expect("it was just found");
            field.values_mut().swap_with_slice(&mut values);
            Ok(())
        })
    }

    /// All but the struct of the parameters, since the model has to know when those change.
    pub(super) fn resources(&self) -> Vec<&'static Schema> {
        let Simulation { world, model, .. } = &self.simulation;
        let all = world.resource_schemas().into_iter();
        all.filter(|&(id, it)| id != model.struct_id() && !it.is_hidden()).map(|it| it.1).collect()
    }

    /// A resource, and the path that follows its name.
    fn find_resource<'a>(&self, name: &'a str) -> Result<(&'static Schema, &'a str)> {
        let ((name, path), all) = (name.split_once('.').unwrap_or((name, "")), self.resources());
        let names = || Vec::from_iter(all.iter().map(|it| it.name()));
        let found = all.iter().find(|it| it.name() == name).map(|&it| (it, path));
        found.ok_or_else(|| Error::Usage(unknown("resource", name, &names())))
    }

    pub(super) fn resource(&self, name: &str) -> Result<Value> {
        let (schema, path) = self.find_resource(name)?;
        self.simulation.world.resource_part(schema, path).map_err(refusal)
    }

    pub(super) fn set_resource(&mut self, name: &str, json: &str) -> Result<()> {
        let (schema, path) = self.find_resource(name)?;
        let value: Value = json.parse().map_err(refusal)?;
        let world = &mut self.simulation.world;
        let mut edit = world.plan_resource(schema, path, value.clone()).map_err(refusal)?;
        world.swap_resource(&mut edit);
        let made = world.resource_part(schema, path);
        world.swap_resource(&mut edit);
        if let Some(lacking) = defaulted(&value, &made?) {
            let advice = "to write only a part, give its path as the name";
            return Err(Error::Usage(format!("`{name}{lacking}` needs a value; {advice}")));
        }
        self.edit(false, |world| {
            world.swap_resource(&mut edit);
            Ok(())
        })
    }

    /// Calls `swap`, and then again if the model refuses what that has done.
    fn edit(
        &mut self,
        is_idle: bool,
        mut swap: impl FnMut(&mut World) -> Result<()>,
    ) -> Result<()> {
        self.check_whole()?;
        let cache = self.cache.take();
        self.change("a write", |run| {
            let Simulation { world, model, .. } = &mut run.simulation;
            let mut apply = || swap(world).and_then(|()| model.edited(world, None));
            match if is_idle { Ok(()) } else { apply() } {
                Err(refusal @ Error::Usage(_)) => {
                    apply()?;
                    run.cache = cache;
                    Ok(Err(refusal))
                }
                outcome => outcome.map(Ok),
            }
        })?
    }
}
