//! Which table an entity moves to when components are added and removed.
//!
//! An edit is mostly a pair of bundle types: those removed, and those added. Its transition from each
//! table is worked out once, so that a move costs one look-up by type and one by index.

use std::any::TypeId;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::registry::{ComponentId, Registry};
use super::requirements::Missing;
use super::table::{Column, Table, TableId};
use super::{Bundle, Storage};
use crate::base::{Error, Result};

const RECENT: usize = 32;
/// Cells of these sizes are moved by code of their own, since a copy of a variable size calls `memmove`.
pub(super) const SHORT_CELLS: [usize; 4] = [4, 8, 12, 16];

#[derive(Default)]
struct KnownEdit {
    adds: Vec<ComponentId>,
    removes: Vec<ComponentId>,
    /// By source table, once it is needed.
    transitions: Vec<Option<TransitionId>>,
}

impl KnownEdit {
    #[inline]
    fn from(&self, source: TableId) -> Option<TransitionId> {
        *self.transitions.get(source.index())?
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TransitionId(u32);

/// What an edit does to the entities of one table.
pub(crate) struct Transition {
    pub(crate) source: TableId,
    pub(crate) target: TableId,
    /// The new bundle's components, in its order.
    pub(crate) adds: Vec<ComponentId>,
    /// The source's components that the target lacks.
    pub(crate) removes: Vec<ComponentId>,
    pub(super) defaults: Vec<Missing>,
    pub(crate) changes_key: bool,
    /// Whether it adds no default, keeps the key, drops no value, and neither table hears an event.
    pub(super) only_moves: bool,
    pub(super) moves: CellMoves,
    /// For each of `adds`: its position in the target, and whether the source has it.
    pub(super) cells: Vec<(u32, bool)>,
}

/// Where the cells of a row go, by the positions of their columns. Those with nothing to copy or drop are left out.
#[derive(Default)]
pub(super) struct CellMoves {
    /// The columns that both tables have, in the source and in the target. There is a list for each size of
    /// [`SHORT_CELLS`], and a last one for all others.
    pub(super) kept: [Vec<[u32; 2]>; SHORT_CELLS.len() + 1],
    /// Those that only the source has.
    pub(super) left: Vec<u32>,
}

impl CellMoves {
    fn new(source: &Table, target: &Table) -> Self {
        let mut moves = Self::default();
        for (from, column) in (0..).zip(&source.columns) {
            let size = column.buffer.stride();
            let list = SHORT_CELLS.iter().take_while(|&&short| short != size).count();
            match target.column(column.component) {
                _ if size == 0 && !column.needs_drop() => {}
                Some(_) => moves.kept[list].push([from, target.position(column.component)]),
                None => moves.left.push(from),
            }
        }
        moves
    }
}

#[derive(Default)]
pub(crate) struct Transitions {
    by_type: FxHashMap<TypeId, KnownEdit>,
    /// The untyped edits of one component. The flag is true for adding it, and false for removing it.
    by_component: FxHashMap<(ComponentId, bool), KnownEdit>,
    /// Some of `by_type` that were used lately, with their source tables. Each has one place here, which
    /// the compiler works out from its type.
    recent: [Option<(TypeId, TableId, TransitionId)>; RECENT],
    all: Vec<Transition>,
    tables: FxHashMap<Vec<ComponentId>, TableId>,
}

impl Transitions {
    #[inline]
    pub(super) fn get(&self, id: TransitionId) -> &Transition {
        &self.all[id.0 as usize]
    }

    /// That of spawning a `B`, if one has been spawned before.
    #[inline]
    pub(super) fn of_spawning<B: Bundle>(&self) -> Option<TransitionId> {
        self.by_type.get(&TypeId::of::<((), B)>())?.from(TableId::EMPTY)
    }
}

impl Storage {
    /// The transition from `source` of the edit that removes `Old` and adds `New`.
    #[inline]
    pub(crate) fn find_transition<Old: Bundle, New: Bundle>(
        &mut self,
        source: TableId,
    ) -> Result<TransitionId> {
        let edit = TypeId::of::<(Old, New)>();
        let place = FxBuildHasher.hash_one(edit) as usize % RECENT;
        match self.transitions.recent[place] {
            Some((recent, table, transition)) if (recent, table) == (edit, source) => {
                Ok(transition)
            }
            _ => {
                let known = self.transitions.by_type.get(&edit).and_then(|it| it.from(source));
                let transition =
                    known.map_or_else(|| self.new_transition::<Old, New>(source), Ok)?;
                self.transitions.recent[place] = Some((edit, source, transition));
                Ok(transition)
            }
        }
    }

    #[inline]
    pub(crate) fn transition(&self, id: TransitionId) -> &Transition {
        self.transitions.get(id)
    }

    #[cold]
    fn new_transition<Old: Bundle, New: Bundle>(
        &mut self,
        source: TableId,
    ) -> Result<TransitionId> {
        self.new_typed_transition(
            TypeId::of::<(Old, New)>(),
            [Old::register, New::register],
            source,
        )
    }

    /// It is compiled once, not for each pair of bundles.
    fn new_typed_transition(
        &mut self,
        edit: TypeId,
        [register_old, register_new]: [fn(&mut Registry, &mut Vec<ComponentId>); 2],
        source: TableId,
    ) -> Result<TransitionId> {
        let mut known = self.transitions.by_type.remove(&edit).unwrap_or_else(|| {
            let mut known = KnownEdit::default();
            register_old(&mut self.registry, &mut known.removes);
            register_new(&mut self.registry, &mut known.adds);
            known
        });
        let planned = self.plan_transition(&mut known, source);
        self.transitions.by_type.insert(edit, known);
        planned
    }

    /// The transition from `source` of the edit that `adds` one component, or else removes it.
    pub(super) fn find_untyped_transition(
        &mut self,
        component: ComponentId,
        adds: bool,
        source: TableId,
    ) -> Result<TransitionId> {
        let mut known =
            self.transitions.by_component.remove(&(component, adds)).unwrap_or_else(|| {
                let mut known = KnownEdit::default();
                if adds { &mut known.adds } else { &mut known.removes }.push(component);
                known
            });
        let found = known.from(source).map_or_else(|| self.plan_transition(&mut known, source), Ok);
        self.transitions.by_component.insert((component, adds), known);
        found
    }

    fn plan_transition(&mut self, edit: &mut KnownEdit, source: TableId) -> Result<TransitionId> {
        let KnownEdit { adds, removes, .. } = &*edit;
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
        let id = TransitionId(self.transitions.all.len() as u32);
        let (from, to) = (self.table(source), self.table(target));
        let cells = adds.iter().map(|&id| (to.position(id), from.column(id).is_some())).collect();
        let drops = removes.iter().filter_map(|&id| from.column(id)).any(Column::needs_drop);
        let hears = !(from.declared.is_empty() && to.declared.is_empty());
        self.transitions.all.push(Transition {
            source,
            target,
            adds,
            removes,
            only_moves: defaults.is_empty() && !(changes_key || drops || hears),
            defaults,
            changes_key,
            moves: CellMoves::new(from, to),
            cells,
        });
        let transitions = &mut edit.transitions;
        transitions.resize(transitions.len().max(source.index() + 1), None);
        transitions[source.index()] = Some(id);
        Ok(id)
    }

    /// Finds or makes the table for a sorted set of components.
    pub(super) fn table_for(&mut self, components: Vec<ComponentId>) -> TableId {
        *self.transitions.tables.entry(components).or_insert_with_key(|components| {
            let id = TableId(self.tables.len() as u32);
            let table = Table::new(id, components, &self.registry, &self.watchers);
            self.listeners.include(&table);
            let with_states = table.columns.iter().filter(|column| column.states.is_in_use());
            self.with_states.extend(with_states.map(|column| (id, column.component)));
            self.tables.push(table);
            id
        })
    }
}
