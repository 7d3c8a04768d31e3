//! Some rows of one step, copied out of the world column by column.

use std::fmt::Write;

use throng::{Entity, Key, LeafReader, Scalar, World};

use super::columns::{Column, Columns, Kind};
use crate::io::Result;

pub(super) struct Batch {
    pub(super) step: u64,
    pub(super) rows: usize,
    /// These two are empty if the rows are not entities. The step is then one of the columns.
    pub(super) entities: Vec<Entity>,
    pub(super) keys: Vec<u64>,
    pub(super) columns: Vec<Cells>,
}

/// A cell is `None` where the entity lacks the component, or an option is empty.
pub(crate) enum Cells {
    Bool(Vec<Option<bool>>),
    Signed(Vec<Option<i64>>),
    Unsigned(Vec<Option<u64>>),
    F32(Vec<Option<f32>>),
    F64(Vec<Option<f64>>),
    Text(Vec<Option<String>>),
}

impl Batch {
    /// So many rows of empty cells, which are not entities.
    pub(super) fn empty(columns: &[Column], rows: usize) -> Self {
        let columns = columns.iter().map(|column| Cells::empty(column.kind, rows)).collect();
        Self { step: 0, rows, entities: Vec::new(), keys: Vec::new(), columns }
    }

    pub(super) fn read(world: &World, columns: &Columns, entities: &[Entity]) -> Result<Self> {
        let empty = columns.all.iter().map(|column| Cells::empty(column.kind, entities.len()));
        let mut all: Vec<Cells> = empty.collect();
        for (schema, positions) in &columns.components {
            let (mut reader, cells) = (LeafReader::new(schema), &mut all[positions.clone()]);
            for (row, &entity) in entities.iter().enumerate() {
                let is_there =
                    reader.read(world, entity, |leaf, value| cells[leaf].set(row, value, world))?;
                if schema.leaves().is_empty() {
                    cells[0].set(row, Scalar::Bool(is_there), world);
                }
            }
        }
        let keys = entities.iter().filter_map(|&entity| world.key(entity)).map(|Key(key)| key);
        Ok(Self {
            step: world.steps(),
            rows: entities.len(),
            entities: entities.into(),
            keys: keys.collect(),
            columns: all,
        })
    }
}

impl Cells {
    fn empty(kind: Kind, rows: usize) -> Self {
        match kind {
            Kind::Bool => Self::Bool(vec![None; rows]),
            Kind::Signed => Self::Signed(vec![None; rows]),
            Kind::Unsigned => Self::Unsigned(vec![None; rows]),
            Kind::F32 => Self::F32(vec![None; rows]),
            Kind::F64 => Self::F64(vec![None; rows]),
            Kind::Text => Self::Text(vec![None; rows]),
        }
    }

    pub(super) fn set(&mut self, row: usize, value: Scalar, world: &World) {
        match (self, value) {
            (Self::Bool(cells), Scalar::Bool(value)) => cells[row] = Some(value),
            (Self::Signed(cells), Scalar::Signed(value)) => cells[row] = Some(value as i64),
            (Self::Signed(cells), Scalar::Unsigned(value)) => cells[row] = Some(value as i64),
            (Self::Unsigned(cells), Scalar::Unsigned(value)) => cells[row] = Some(value as u64),
            (Self::Unsigned(cells), Scalar::Entity(to)) => {
                cells[row] = world.key(to).map(|it| it.0)
            }
            (Self::F32(cells), Scalar::F32(value)) => cells[row] = Some(value),
            (Self::F64(cells), Scalar::F64(value)) => cells[row] = Some(value),
            (Self::Text(cells), Scalar::Text(text)) => cells[row] = Some(text.into()),
            (Self::Text(cells), Scalar::Signed(wide)) => cells[row] = Some(wide.to_string()),
            (Self::Text(cells), Scalar::Unsigned(wide)) => cells[row] = Some(wide.to_string()),
            (Self::Text(cells), Scalar::Other(value)) => cells[row] = Some(value.to_string()),
            (_, Scalar::Absent) => {}
            (_, value) => unreachable!("{value:?} does not fit the shape of its leaf"),
        }
    }

    /// Appends a cell that is a number, with the fewest digits that read back exactly.
    /// Returns whether it is one.
    pub(super) fn push_number(&self, row: usize, out: &mut String) -> bool {
        let written = match self {
            Self::Signed(cells) => cells[row].map(|number| write!(out, "{number}")),
            Self::Unsigned(cells) => cells[row].map(|number| write!(out, "{number}")),
            Self::F32(cells) => cells[row].map(|number| write!(out, "{number:?}")),
            Self::F64(cells) => cells[row].map(|number| write!(out, "{number:?}")),
            Self::Bool(_) | Self::Text(_) => None,
        };
        written.is_some()
    }
}
