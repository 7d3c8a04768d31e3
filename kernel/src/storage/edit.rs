//! Which table an entity moves to when components are added and removed.
//!
//! An edit is a pair of bundle types. It remembers its answer for each table, so that a move costs
//! one look-up by type and one by index.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use super::Storage;
use super::registry::ComponentId;
use super::requirements::Missing;
use super::table::{Table, TableId};
use crate::{Bundle, Error, Result};

struct Edit {
    adds: Vec<ComponentId>,
    removes: Vec<ComponentId>,
    /// By source table, once it is needed.
    routes: Vec<Option<RouteId>>,
}

#[derive(Clone, Copy)]
pub(crate) struct RouteId(u32);

/// What an edit does to the entities of one table.
pub(crate) struct Route {
    pub(crate) source: TableId,
    pub(crate) target: TableId,
    /// The new bundle's components, in its order.
    pub(crate) adds: Vec<ComponentId>,
    /// The source's components that the target lacks.
    pub(crate) removes: Vec<ComponentId>,
    pub(super) defaults: Vec<Missing>,
    pub(crate) changes_key: bool,
    /// For each of the source's columns: its position in the target, or a number past their end.
    pub(super) kept: Vec<u32>,
    /// For each of `adds`: its position in the target, and whether the source has it.
    pub(super) cells: Vec<(u32, bool)>,
}

#[derive(Default)]
pub(super) struct Edits {
    by_type: FxHashMap<TypeId, Edit>,
    routes: Vec<Route>,
    tables: FxHashMap<Vec<ComponentId>, TableId>,
}

impl Edits {
    #[inline]
    pub(super) fn route(&self, id: RouteId) -> &Route {
        &self.routes[id.0 as usize]
    }
}

impl Storage {
    /// The route from `source` of the edit that removes `Old` and adds `New`.
    #[inline]
    pub(crate) fn find_route<Old: Bundle, New: Bundle>(
        &mut self,
        source: TableId,
    ) -> Result<RouteId> {
        let edit = self.edits.by_type.get(&TypeId::of::<(Old, New)>());
        match edit.and_then(|edit| *edit.routes.get(source.index())?) {
            Some(route) => Ok(route),
            None => self.new_route::<Old, New>(source),
        }
    }

    #[inline]
    pub(crate) fn route(&self, id: RouteId) -> &Route {
        self.edits.route(id)
    }

    #[cold]
    fn new_route<Old: Bundle, New: Bundle>(&mut self, source: TableId) -> Result<RouteId> {
        let edit = TypeId::of::<(Old, New)>();
        self.edits.by_type.entry(edit).or_insert_with(|| {
            let mut edit = Edit { adds: Vec::new(), removes: Vec::new(), routes: Vec::new() };
            Old::register(&mut self.registry, &mut edit.removes);
            New::register(&mut self.registry, &mut edit.adds);
            edit
        });
        self.plan_route(edit, source)
    }

    fn plan_route(&mut self, edit: TypeId, source: TableId) -> Result<RouteId> {
        let Edit { adds, removes, .. } = &self.edits.by_type[&edit];
        for ids in [removes, adds] {
            if let Some(at) = (0..ids.len()).find(|&at| ids[..at].contains(&ids[at])) {
                return Err(Error::DuplicateComponent(
                    self.registry.component(ids[at]).name.clone(),
                ));
            }
        }
        let had = self.table(source).components().filter(|id| !adds.contains(id));
        let (removes, mut components): (Vec<_>, Vec<_>) = had.partition(|id| removes.contains(id));
        components.extend(adds);
        let (adds, defaults) = (adds.clone(), self.registry.missing(&components, &removes)?);
        components.extend(defaults.iter().map(|missing| missing.component));
        components.sort_unstable();

        let target = self.table_for(components);
        let changes_key = adds.iter().chain(&removes).any(|&id| id == ComponentId::KEY);
        let id = RouteId(self.edits.routes.len() as u32);
        let (from, to) = (self.table(source), self.table(target));
        let kept = from.components().map(|id| to.position(id)).collect();
        let cells = adds.iter().map(|&id| (to.position(id), from.column(id).is_some())).collect();
        self.edits.routes.push(Route {
            source,
            target,
            adds,
            removes,
            defaults,
            changes_key,
            kept,
            cells,
        });
        let routes = &mut self.edits.by_type.get_mut(&edit).expect("it was read above").routes;
        routes.resize(routes.len().max(source.index() + 1), None);
        routes[source.index()] = Some(id);
        Ok(id)
    }

    /// Finds or makes the table for a sorted set of components.
    pub(super) fn table_for(&mut self, components: Vec<ComponentId>) -> TableId {
        *self.edits.tables.entry(components).or_insert_with_key(|components| {
            let id = TableId(self.tables.len() as u32);
            let table = Table::new(id, components, &self.registry, &self.watchers);
            self.audiences.include(&table);
            self.tables.push(table);
            id
        })
    }
}
