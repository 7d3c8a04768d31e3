//! Checking a scene without a model, which may well be another program's.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::item::Item;
use super::load::{Contents, Items};
use super::parts::Keys;
use crate::base::Result;
use crate::base::fields::{Shape, Value};
use crate::persist::{Loaded, Scene, SceneFile, Schema, State, Unknown};

/// Each with the line of its first use.
type Namesakes = BTreeMap<String, u32>;

impl Scene {
    /// What loading it into an empty world would give, without calling any hook.
    ///
    /// A game's `Health: {points: 30}` is no fault because this program has a `Health` that is one plain
    /// value. Such a namesake, which is a map wherever the scene has it, is reported as unknown.
    pub fn check(&self) -> Result<Loaded> {
        let outline = self.outline()?;
        check(|| Ok(self.contents(&outline)))
    }
}

impl SceneFile<'_> {
    /// As [`Scene::check`].
    pub fn check(&self) -> Result<Loaded> {
        check(|| self.contents())
    }
}

/// A namesake cannot be loaded, so they are looked for only if loading fails.
fn check<'a>(read: impl Fn() -> Result<Contents<'a>>) -> Result<Loaded> {
    let load = |contents: Contents<'_>| {
        let mut state = State::default();
        state.model.hooks_off = true;
        state.add_scene(contents, true)
    };
    load(read()?).or_else(|error| {
        let namesakes = namesakes(read()?)?;
        if namesakes.is_empty() {
            return Err(error);
        }
        let Contents { head, outline, instances, items } = read()?;
        let mut head = Scene { templates: head.templates.clone(), ..Scene::default() };
        head.templates.iter_mut().for_each(|item| leave_out(item, &namesakes));
        let items = Box::new(Without(items, &namesakes));
        let mut loaded = load(Contents { head: &head, outline, instances, items })?;
        loaded.unknown.extend(namesakes.iter().map(|(name, &line)| Unknown::namesake(name, line)));
        Ok(loaded)
    })
}

fn namesakes(Contents { head, outline, mut items, .. }: Contents<'_>) -> Result<Namesakes> {
    let (mut keys, mut uses) = (Keys::default(), BTreeMap::new());
    let mut note = |item: &Item| {
        item.parts.iter().try_for_each(|(key, node)| {
            let is_foreign = keys.schema(key)?.is_some_and(|it| is_foreign(it, &node.value));
            uses.entry(key.clone()).or_insert((node.line(), true)).1 &= is_foreign;
            Result::<()>::Ok(())
        })
    };
    head.templates.iter().try_for_each(&mut note)?;
    outline.in_tree_order().try_for_each(|position| note(&*items.take(position)?))?;
    Ok(uses.into_iter().filter_map(|(key, (line, all))| all.then_some((key, line))).collect())
}

fn leave_out(item: &mut Item, namesakes: &Namesakes) {
    item.parts.retain(|(key, _)| !namesakes.contains_key(key));
}

struct Without<'a>(Box<dyn Items + 'a>, &'a Namesakes);

impl Items for Without<'_> {
    fn take(&mut self, position: usize) -> Result<Cow<'_, Item>> {
        let mut item = self.0.take(position)?;
        leave_out(item.to_mut(), self.1);
        Ok(item)
    }

    fn is_stream(&self) -> bool {
        self.0.is_stream()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.0.finish()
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
