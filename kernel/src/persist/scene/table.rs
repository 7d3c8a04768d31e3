//! Entities from the rows of a flat table, a batch at a time, so that no more than a batch is held twice.
//!
//! Invariant: the world ends up as if it had loaded a scene with an item for each row, whose `Entity` and
//! `Key` are the row's key. Unlike a scene, a table that fails leaves its earlier rows in the world.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::OWN_KEYS;
use super::parts::ATTRIBUTE_KEYS;
use super::refuse;
use super::table_copy::{BatchCopy, TableCopy};
use crate::base::fields::{Cell, Decoder, Encoder, FromValue, Layout, Value, Values};
use crate::base::{Entity, Error, Key, Result};
use crate::model::AddedBy;
use crate::persist::schema::{self, Kept, Unknowns};
use crate::persist::{SceneId, Schema, State, Unknown};
use crate::storage::{ComponentId, TypeKind, UntypedRows};

const BATCH_ROWS: usize = 8192;

pub(crate) struct TableReader {
    /// By name, which is the order in which a scene declares them.
    components: Vec<Component>,
    /// The columns that are no component's, with their names.
    strangers: Vec<(usize, String)>,
    keeps_strangers: bool,
    unknowns: Unknowns,
    scene: u32,
    rows_left: usize,
    /// Only if the keys were announced.
    by_key: FxHashMap<u64, Entity>,
    batch: Batch,
    /// The entities that have hooks to fire or bindings to resolve, once all are in place.
    managed: Vec<Entity>,
    encoder: Encoder<'static>,
    /// That of the rows so far, if one is wanted.
    pub(crate) copy: Option<TableCopy>,
}

/// The rows of a batch, ready for the world.
pub(super) struct InsertedRows {
    pub(super) entities: Vec<Entity>,
    /// Whether some key is below the number of rows that are left.
    pub(super) has_small_key: bool,
    pub(super) groups: Vec<UntypedRows>,
}

struct Component {
    schema: &'static Schema,
    /// Each with its leaf's path. `Key` has none.
    columns: Vec<(usize, String)>,
    layout: Layout,
}

#[derive(Default)]
struct Batch {
    /// The ids that its rows will get.
    entities: Vec<Entity>,
    /// Each row's key and line.
    rows: Vec<(u64, usize)>,
    /// In the order of their first rows. They stay for the next batch.
    groups: Vec<UntypedRows>,
    /// For each set of components, its group.
    group_of: FxHashMap<Vec<usize>, usize>,
    /// What the entities of each group will have, with the components that are required.
    tables: FxHashSet<Vec<ComponentId>>,
    /// The set of the row at hand.
    present: Vec<usize>,
}

impl TableReader {
    /// See `World::load_table`.
    pub(crate) fn new(
        columns: &[Option<&str>],
        rows: usize,
        keeps_strangers: bool,
    ) -> Result<Option<Self>> {
        let (mut known, mut strangers) = (vec![(Schema::of::<Key>(), Vec::new())], Vec::new());
        for (column, name) in columns.iter().enumerate() {
            let Some(name) = *name else { continue };
            let (first, path) = name.split_once('.').unwrap_or((name, ""));
            let (bare, _) = schema::unversioned(first);
            if OWN_KEYS.contains(&bare) || ATTRIBUTE_KEYS.contains(&bare) {
                return Ok(None);
            }
            let Some(schema) = schema::find(TypeKind::Component, bare)? else {
                strangers.push((column, name.into()));
                continue;
            };
            let is_leaf = schema.leaves().iter().any(|leaf| leaf.path == path && !leaf.runtime)
                || (path.is_empty() && schema.leaves().is_empty());
            if !is_leaf || first != schema.name() || schema.version() != 1 || schema == known[0].0 {
                return Ok(None);
            }
            match known.iter_mut().find(|(it, _)| *it == schema) {
                Some((_, columns)) => columns.push((column, path.to_owned())),
                None => known.push((schema, vec![(column, path.to_owned())])),
            }
        }
        known.sort_by_key(|(schema, _)| schema.name());
        let component = |(schema, columns): (&'static Schema, Vec<(usize, String)>)| {
            let column_of = |path: &str| columns.iter().find(|it| it.1 == path).map(|it| it.0);
            Component { schema, layout: Layout::new(schema.shape(), &column_of), columns }
        };
        let (unknowns, by_key, batch, managed, encoder) = Default::default();
        Ok(Some(Self {
            components: known.into_iter().map(component).collect(),
            scene: 0,
            rows_left: rows,
            strangers,
            keeps_strangers,
            unknowns,
            by_key,
            batch,
            managed,
            encoder,
            copy: None,
        }))
    }

    /// The rows will belong to `scene`.
    pub(crate) fn begin(&mut self, state: &mut State, scene: SceneId) -> Result<()> {
        self.scene = scene.0;
        state.core.storage.entities.reserve(self.rows_left)
    }

    pub(crate) fn announce(&mut self, state: &State, keys: Vec<u64>) {
        if let Some(copy) = &mut self.copy {
            copy.ids = Some(state.core.storage.entities.upcoming().take(keys.len()).collect());
        }
        self.by_key = keys.into_iter().zip(state.core.storage.entities.upcoming()).collect();
    }

    pub(crate) fn push(
        &mut self,
        state: &mut State,
        (key, line): (u64, usize),
        cells: &[Cell<'_>],
    ) -> Result<()> {
        let Self { components, batch, by_key, encoder, .. } = self;
        if batch.rows.len() == batch.entities.len() {
            let count = if batch.rows.is_empty() { BATCH_ROWS } else { usize::MAX };
            let count = count.min(self.rows_left).max(2 * batch.rows.len()).max(1);
            batch.entities = state.core.storage.entities.upcoming().take(count).collect();
        }
        let entity = *batch.entities.get(batch.rows.len()).ok_or(Error::OutOfMemory(1))?;
        batch.rows.push((key, line));

        let has = |it: &Component| {
            it.columns.is_empty() || it.columns.iter().any(|(column, _)| !cells[*column].is_empty())
        };
        batch.present.clear();
        batch.present.extend((0..components.len()).filter(|&it| has(&components[it])));
        let group = batch.group(state, components).map_err(|error| refuse(line as u32, error))?;
        let rows = &mut batch.groups[group];
        rows.entities.push(entity);
        for (&position, (_, values)) in batch.present.iter().zip(&mut rows.columns) {
            let component = &components[position];
            if component.columns.is_empty() {
                values.typed().push(Key(key));
                continue;
            }
            let kept =
                component.read(cells, by_key, encoder, &mut **values, &mut self.unknowns, line);
            let kept =
                kept.map_err(|cause| refuse(line as u32, format_args!("entity {key}: {cause}")))?;
            state.origins.keep(entity, kept);
        }
        self.keep_strangers(state, entity, cells, line);
        // Where two groups share a table, all rows of the first come before those of the second.
        let Batch { rows, groups, tables, .. } = &self.batch;
        if rows.len() == BATCH_ROWS && tables.len() == groups.len() {
            self.insert_batch(state)
        } else {
            Ok(())
        }
    }

    fn keep_strangers(
        &mut self,
        state: &mut State,
        entity: Entity,
        cells: &[Cell<'_>],
        line: usize,
    ) {
        self.strangers.retain(|(column, name)| {
            if cells[*column].is_empty() {
                return true;
            }
            self.unknowns.note_type(TypeKind::Component, schema::unversioned(name).0, Some(line));
            if self.keeps_strangers {
                let (component, value) = (name.clone(), cells[*column].to_value());
                state.origins.keep(
                    entity,
                    [Kept { component, path: Vec::new(), value, from_checkpoint: false }],
                );
            } else if let Some(unknown) = self.unknowns.found.last_mut() {
                unknown.kept = false;
            }
            self.keeps_strangers
        });
    }

    fn insert_batch(&mut self, state: &mut State) -> Result<()> {
        let (mut entities, rows) = (take(&mut self.batch.entities), take(&mut self.batch.rows));
        entities.truncate(rows.len());
        let has_small_key = rows.iter().any(|&(key, _)| key < self.rows_left as u64);
        let mut batch =
            InsertedRows { entities, has_small_key, groups: take(&mut self.batch.groups) };
        self.copy.iter_mut().for_each(|copy| copy.batches.push(BatchCopy::of(state, &batch)));
        let given: Vec<_> = batch.groups.iter().map(|group| group.columns.len()).collect();
        self.insert(state, &mut batch).map_err(|error| match error {
            Error::DuplicateKey(Key(key)) => {
                let line = rows.iter().rfind(|row| row.0 == key).map_or(0, |row| row.1);
                refuse(line as u32, format_args!("entity {key}: an earlier row has the same id"))
            }
            Error::OutOfMemory(_) => error,
            other => refuse(0, other),
        })?;
        state.origins.ids.extend(batch.entities.into_iter().zip(rows.iter().map(|row| row.0)));
        batch.groups.iter_mut().zip(given).for_each(|(group, given)| group.columns.truncate(given));
        self.batch.groups = batch.groups;
        Ok(())
    }

    /// Adds the rows that another reader has copied.
    pub(crate) fn push_copy(&mut self, state: &mut State, copy: &TableCopy) -> Result<()> {
        copy.batches.iter().try_for_each(|batch| {
            let mut batch = batch.for_world(state);
            self.insert(state, &mut batch)
        })
    }

    fn insert(&mut self, state: &mut State, batch: &mut InsertedRows) -> Result<()> {
        let (InsertedRows { entities, has_small_key, groups }, State { core, model, .. }) =
            (batch, state);
        if *has_small_key {
            core.storage.keys.expect(self.rows_left + 1);
        }
        let mut managed = Vec::new();
        for group in groups.iter_mut() {
            let (table, count) = (core.storage.add_required(group)?, group.entities.len());
            // A table that grows is copied. So it gets room for the same share of the rows to come,
            // which costs only addresses if they do not come.
            if core.storage.table(table).capacity() - core.storage.table(table).len() < count {
                let expected = self.rows_left as f64 * count as f64 / entities.len() as f64;
                let _ =
                    core.storage.make_room(table, ((1.1 * expected) as usize).min(self.rows_left));
            }
            if model.manages(core, table) {
                managed.extend(&group.entities);
            }
        }
        managed.sort_unstable_by_key(|entity: &Entity| entity.index());
        self.managed.append(&mut managed);

        model.insert_plain_rows(core, groups, entities.len())?;
        model.scenes.members.extend(entities.iter().map(|&entity| (entity, self.scene)));
        self.rows_left = self.rows_left.saturating_sub(entities.len());
        Ok(())
    }

    /// Fires the hooks, and returns what was unknown, and the copy.
    pub(crate) fn finish(mut self, state: &mut State) -> Result<(Vec<Unknown>, Option<TableCopy>)> {
        self.insert_batch(state)?;
        state.model.set_up(&mut state.core, &self.managed, AddedBy::Scene);
        Ok((self.unknowns.found, self.copy))
    }
}

impl Batch {
    /// That of the row at hand.
    fn group(&mut self, state: &mut State, components: &[Component]) -> Result<usize> {
        if let Some(&group) = self.group_of.get(&self.present) {
            return Ok(group);
        }
        let column = |&position: &usize| {
            let declaration = components[position].schema.declaration;
            (state.core.storage.registry.declare(declaration), (declaration.values)())
        };
        let columns: Vec<_> = self.present.iter().map(column).collect();
        let given: Vec<_> = columns.iter().map(|&(component, _)| component).collect();
        let mut all = state.core.storage.registry.with_requirements(&given)?;
        all.sort_unstable();
        self.tables.insert(all);
        self.groups.push(UntypedRows { entities: Vec::new(), columns });
        Ok(*self.group_of.entry(self.present.clone()).or_insert(self.groups.len() - 1))
    }
}

impl Component {
    /// Appends its value in a row to `values`, and returns the unknown fields that a cell held.
    fn read(
        &self,
        cells: &[Cell<'_>],
        by_key: &FxHashMap<u64, Entity>,
        out: &mut Encoder<'_>,
        values: &mut dyn Values,
        unknowns: &mut Unknowns,
        line: usize,
    ) -> Result<Vec<Kept>, String> {
        out.bytes.clear();
        if self.layout.encode(cells, out).is_some()
            && values.decode(&mut Decoder::new(&out.bytes), 1).is_ok()
        {
            return Ok(Vec::new());
        }
        let mut value = Value::Null;
        let given = self.columns.iter().filter(|(column, _)| !cells[*column].is_empty());
        given.for_each(|(column, path)| value.set(path, cells[*column].to_value()));
        let entity_of = |key| by_key.get(&key).copied();
        let mut reader = FromValue::from_scene(&entity_of);
        self.schema
            .read_into(&mut reader, &value, values)
            .map_err(|it| self.schema.explain(&it))?;
        let owner = (TypeKind::Component, self.schema.name());
        let fields = reader.unknown_fields.into_iter();
        Ok(fields.filter_map(|field| unknowns.note_field(owner, field, |_| Some(line))).collect())
    }
}

impl State {
    /// See `World::kinds`.
    pub(crate) fn kinds(&self) -> Vec<(Vec<&'static Schema>, usize)> {
        let storage = &self.core.storage;
        let used = storage.tables.iter().filter(|table| table.len() > 0 || table.capacity() == 0);
        let schema = |id| storage.registry.component(id).declaration.schema();
        let kinds = used.map(|table| (Vec::from_iter(table.components().map(schema)), table.len()));
        kinds.filter(|(components, entities)| !components.is_empty() || *entities > 0).collect()
    }
}
