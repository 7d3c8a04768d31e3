//! Counting the values that a table lacks, to say what the entities got instead.

use throng::__private::Cell;
use throng::{Key, Schema, Shape, World};
use throng_common::numbers::counted;

use super::columns::{Meaning, column_name};

/// For each component with fields that has a column.
pub(super) struct Gaps(Vec<ComponentGaps>);

struct ComponentGaps {
    schema: &'static Schema,
    /// Each leaf's column, if it has one, and the rows that have the component but not that leaf.
    leaves: Vec<(Option<usize>, Rows)>,
    /// Also those that have a former name, or are no field at all.
    columns: Vec<usize>,
    /// The rows in which all those are empty.
    absent: Rows,
    /// For each leaf, the rows in which it is NaN.
    undefined: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
struct Rows {
    count: u64,
    first_key: u64,
}

impl Rows {
    fn add(&mut self, key: u64) {
        if self.count == 0 {
            self.first_key = key;
        }
        self.count += 1;
    }
}

impl Gaps {
    pub(super) fn new(meanings: &[Meaning]) -> Self {
        let mut all: Vec<ComponentGaps> = Vec::new();
        let column_of = |name: &str| meanings.iter().position(|it| it.path() == Some(name));
        for (column, meaning) in meanings.iter().enumerate() {
            let Meaning::Field(path, _) = meaning else { continue };
            let Ok(schema) = Schema::named(path.split('.').next().unwrap_or(path)) else {
                continue;
            };
            if let Some(known) = all.iter_mut().find(|it| it.schema == schema) {
                known.columns.push(column);
                continue;
            }
            let leaves = schema
                .leaves()
                .iter()
                .map(|it| (column_of(&column_name(schema, it)), Rows::default()));
            let (columns, absent, undefined) =
                (vec![column], Rows::default(), vec![0; schema.leaves().len()]);
            all.push(ComponentGaps {
                schema,
                leaves: leaves.collect(),
                columns,
                absent,
                undefined,
            });
        }
        Self(all)
    }

    pub(super) fn count(&mut self, key: u64, cells: &[Cell]) {
        for component in &mut self.0 {
            if component.columns.iter().all(|&column| cells[column].is_empty()) {
                component.absent.add(key);
                continue;
            }
            for ((column, lacking), undefined) in
                component.leaves.iter_mut().zip(&mut component.undefined)
            {
                match column.map(|column| &cells[column]) {
                    None | Some(Cell::Empty) => lacking.add(key),
                    Some(Cell::Number(text)) if text.eq_ignore_ascii_case("nan") => *undefined += 1,
                    Some(_) => {}
                }
            }
        }
    }

    /// The components whose cells are all empty in some row.
    pub(super) fn left_empty(&self) -> Vec<&'static Schema> {
        self.0.iter().filter(|it| it.absent.count > 0).map(|it| it.schema).collect()
    }

    /// The values are those that the entities have in `world`, which holds the table and nothing else.
    pub(super) fn notes(&self, world: &World) -> Vec<String> {
        let (mut notes, rows) = (Vec::new(), |count| counted(count, "row", "rows"));
        for ComponentGaps { schema, leaves, columns, absent, undefined } in &self.0 {
            let value_in = |rows: Rows, path: &str| {
                world.view(world.find(Key(rows.first_key))?).ok()?.get(schema.name(), path).ok()
            };
            // A column with a former name fills a leaf that seems to have none.
            let is_certain = leaves.iter().filter(|it| it.0.is_some()).count() == columns.len();
            for ((leaf, &(column, lacking)), &undefined) in
                schema.leaves().iter().zip(leaves).zip(undefined)
            {
                let name = column_name(schema, leaf);
                if undefined > 0 {
                    notes.push(format!("`{name}` is NaN in {}, and stays so", rows(undefined)));
                }
                if lacking.count == 0
                    || leaf.runtime
                    || leaf.has_default
                    || (column.is_none() && !is_certain)
                {
                    continue;
                }
                let Some(value) = value_in(lacking, &leaf.path) else { continue };
                let value = if matches!(leaf.shape, Shape::Entity) {
                    "nobody".into()
                } else {
                    value.to_string()
                };
                let fault =
                    if column.is_some() { "is missing" } else { "has no column, so it is missing" };
                notes.push(format!("`{name}` {fault} in {}; {value} is used", rows(lacking.count)));
            }

            // Rows may get the component all the same, because another requires it.
            let kinds =
                world.kinds().into_iter().filter(|(components, _)| !components.contains(schema));
            let completed = absent.count.saturating_sub(kinds.map(|(_, count)| count as u64).sum());
            if completed > 0 && schema.leaves().iter().any(|leaf| !leaf.has_default) {
                let value = value_in(*absent, "").map_or("its default".into(), |it| it.to_string());
                let name = schema.name();
                notes.push(format!("`{name}` is missing in {}; {value} is used", rows(completed)));
            }
        }
        notes
    }
}
