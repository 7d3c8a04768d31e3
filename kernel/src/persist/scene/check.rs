//! Checking a scene without a model, which may well be another program's.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::parts::Keys;
use crate::base::Result;
use crate::base::fields::{Shape, Value};
use crate::persist::{Loaded, Scene, Schema, State, Unknown};

impl Scene {
    /// What loading it into an empty world would give, without calling any hook.
    ///
    /// A game's `Health: {points: 30}` is no fault because this program has a `Health` that is one plain
    /// value. Such a namesake, which is a map wherever the scene has it, is reported as unknown.
    pub fn check(&self) -> Result<Loaded> {
        let (mut scene, namesakes) = (Cow::Borrowed(self), self.namesakes()?);
        if !namesakes.is_empty() {
            let Self { templates, entities, .. } = scene.to_mut();
            for item in templates.iter_mut().chain(entities) {
                item.parts.retain(|(key, _)| !namesakes.contains_key(&**key));
            }
        }
        let mut state = State::default();
        state.model.hooks_off = true;
        let mut loaded = state.add_scene(&scene, true)?;
        loaded.unknown.extend(namesakes.iter().map(|(name, &line)| Unknown::namesake(name, line)));
        Ok(loaded)
    }

    /// Each with the line of its first use.
    fn namesakes(&self) -> Result<BTreeMap<&str, u32>> {
        let (mut keys, mut uses) = (Keys::default(), BTreeMap::new());
        for (key, node) in self.templates.iter().chain(&self.entities).flat_map(|it| &it.parts) {
            let is_foreign = keys.schema(key)?.is_some_and(|it| is_foreign(it, &node.value));
            uses.entry(&**key).or_insert((node.line(), true)).1 &= is_foreign;
        }
        Ok(uses.into_iter().filter_map(|(key, (line, all))| all.then_some((key, line))).collect())
    }
}

/// Whether `value` has fields, and the component never had any.
fn is_foreign(schema: &Schema, value: &Value) -> bool {
    let (Value::Map(fields), [leaf], 1) = (value, schema.leaves(), schema.version()) else {
        return false;
    };
    let is_plain = match &leaf.shape {
        Shape::Bool | Shape::Integer { .. } | Shape::F32 | Shape::F64 | Shape::Text => true,
        Shape::Enum(choice) => {
            choice.variants.iter().all(|it| it.fields.is_empty() && value.get(&it.name).is_none())
        }
        _ => false,
    };
    is_plain && leaf.path.is_empty() && !fields.is_empty()
}
