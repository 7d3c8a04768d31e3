//! Giving a component another name throughout a scene.

use super::Item;
use crate::base::fields::Value;
use crate::persist::Scene;

impl Scene {
    /// Renames a component in all entities and templates, unless the scene uses the new name already.
    /// Returns whether it did.
    ///
    /// A namesake that [`check`](Self::check) reports can so be loaded under a name that is unknown,
    /// and get its own back after saving.
    pub fn rename_component(&mut self, from: &str, to: &str) -> bool {
        let items = self.templates.iter_mut().chain(&mut self.entities);
        let mentions: Vec<_> = items.flat_map(mentions).collect();
        let is_free = mentions.iter().all(|name| *name != to);
        mentions.into_iter().filter(|name| is_free && *name == from).for_each(|it| *it = to.into());
        is_free
    }
}

/// Every place where an item may name a component.
fn mentions(item: &mut Item) -> Vec<&mut String> {
    let mut found: Vec<_> = item.without.0.iter_mut().collect();
    for (key, node) in &mut item.parts {
        let disabled = match &mut node.value {
            _ if key != "Disabled" => &mut [],
            Value::List(names) => &mut names[..],
            name => std::slice::from_mut(name),
        };
        let names = disabled.iter_mut().filter_map(|it| match it {
            Value::Text(name) => Some(name),
            _ => None,
        });
        found.extend(names.chain([key]));
    }
    found
}
