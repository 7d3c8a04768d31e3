//! A window on the hierarchy, or on what a search finds, as the rows of a list.
//!
//! The client says which entities are open and which rows it sees, so it never holds more than those.
//! Matches, and roots that nobody has moved, come in the order of their slots, which sorting a table does not change.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use throng::{Entity, World};

use super::{Viewer, descriptive_components, each_component, name};
use crate::inspect::json::Id;
use crate::inspect::protocol::Refusal;

const MOST_ROWS: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::inspect) struct Query {
    search: String,
    /// Ids, between commas.
    open: String,
    offset: usize,
    limit: Option<usize>,
    /// Opens this entity's ancestors, and moves the window to its row if that lies outside.
    reveal: Option<Id>,
}

impl Viewer<'_> {
    pub(in crate::inspect) fn tree(&mut self, query: &Query) -> Result<Json, Refusal> {
        let (world, hierarchy) = (self.world, self.world.hierarchy());
        let open = query.open.split_terminator(',').map(|id| id.parse().map(|Id(entity)| entity));
        let mut open = open.collect::<Result<BTreeSet<_>, _>>().map_err(Refusal::bad)?;
        let revealed = query.reveal.map(|Id(entity)| entity);
        let opened: Vec<_> = revealed.into_iter().flat_map(|it| hierarchy.ancestors(it)).collect();
        open.extend(&opened);

        let search = self.find(&query.search)?;
        let rows = match &search {
            Some(found) => found.0.to_vec(),
            None => unfold(world, self.root_order.roots(world), &open),
        };
        let limit = query.limit.unwrap_or(100).min(MOST_ROWS);
        let wanted = revealed.and_then(|entity| rows.iter().position(|&row| row == entity));
        let outside =
            wanted.filter(|row| !(query.offset..query.offset.saturating_add(limit)).contains(row));
        let offset = outside.map_or(query.offset, |row| row.saturating_sub(limit / 2));
        let offset = offset.min(rows.len());

        // A marker says most about what an entity is.
        let mut schemas = descriptive_components(world);
        schemas.sort_by_key(|schema| !schema.leaves().is_empty());
        let row = |&entity: &Entity| {
            let mut components = Vec::new();
            each_component(world, entity, &schemas, |name| components.push(name.to_owned()));
            json!({
                "id": Id(entity),
                "name": name(world, entity),
                "depth": if search.is_some() { 0 } else { hierarchy.ancestors(entity).count() },
                "has_children": hierarchy.children(entity).next().is_some(),
                "open": open.contains(&entity),
                "enabled": world.is_enabled(entity),
                "active": world.is_active(entity),
                "tags": Json::from_iter(hierarchy.tags(entity)),
                "components": components,
            })
        };
        let window: Json = rows[offset..].iter().take(limit).map(row).collect();
        let opened: Vec<_> = opened.into_iter().map(Id).collect();
        Ok(json!({"total": rows.len(), "offset": offset, "rows": window, "opened": opened}))
    }
}

/// The roots, each followed by what lies open below it.
fn unfold(world: &World, roots: Vec<Entity>, open: &BTreeSet<Entity>) -> Vec<Entity> {
    if open.is_empty() {
        return roots;
    }
    let (mut rows, mut levels) = (Vec::with_capacity(roots.len()), vec![roots.into_iter()]);
    while let Some(level) = levels.last_mut() {
        let Some(entity) = level.next() else {
            levels.pop();
            continue;
        };
        rows.push(entity);
        if open.contains(&entity) {
            levels.push(Vec::from_iter(world.hierarchy().children(entity)).into_iter());
        }
    }
    rows
}
