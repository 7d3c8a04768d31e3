//! The columns of a recording, kept in memory instead of a file.

use std::sync::Arc;

use rayon::prelude::*;
use throng::{Entity, Schema, World};

use super::batch::{Batch, Cells};
use super::columns::{Column, Columns};
use super::table::{Layout, Subject};
use super::{BATCH_ROWS, events};
use crate::io::Result;

/// Events and the rows of logs. A clone shares those that there are so far.
#[derive(Clone)]
pub(crate) struct Tape {
    layout: Arc<Layout>,
    batches: Vec<Arc<Batch>>,
}

impl Tape {
    /// For the types with these `names`, or else for all logs. The world must be capturing them.
    pub(crate) fn new(names: &[String], world: &World) -> Result<Self> {
        let layout = Layout::new(Subject::Events, names, world, &mut Vec::new())?;
        Ok(Self { layout: layout.into(), batches: Vec::new() })
    }

    /// Adds what the world has captured since the last call, and returns notes.
    pub(crate) fn add(&mut self, world: &mut World) -> Result<Vec<String>> {
        events::take(&self.layout, world, |batches| {
            self.batches.extend(batches.into_iter().map(Arc::new));
            Ok(())
        })
    }

    pub(crate) fn columns(&self) -> Vec<(String, Cells)> {
        joined(&self.layout.columns, self.batches.iter().map(|it| &**it))
    }
}

/// The columns of one component, with a cell for each of the entities.
pub(crate) fn read_cells(
    world: &World,
    component: &'static Schema,
    entities: &[Entity],
) -> Result<Vec<(String, Cells)>> {
    let columns = Columns::of([component]);
    let batches = entities.par_chunks(BATCH_ROWS).map(|some| Batch::read(world, &columns, some));
    let batches = batches.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    Ok(joined(&columns.all, batches.iter()))
}

fn joined<'a>(
    columns: &[Column],
    batches: impl Iterator<Item = &'a Batch>,
) -> Vec<(String, Cells)> {
    let mut all = Batch::empty(columns, 0).columns;
    for pair in batches.flat_map(|batch| batch.columns.iter().enumerate()) {
        match (&mut all[pair.0], pair.1) {
            (Cells::Bool(all), Cells::Bool(more)) => all.extend_from_slice(more),
            (Cells::Signed(all), Cells::Signed(more)) => all.extend_from_slice(more),
            (Cells::Unsigned(all), Cells::Unsigned(more)) => all.extend_from_slice(more),
            (Cells::F32(all), Cells::F32(more)) => all.extend_from_slice(more),
            (Cells::F64(all), Cells::F64(more)) => all.extend_from_slice(more),
            (Cells::Text(all), Cells::Text(more)) => all.extend_from_slice(more),
            _ => unreachable!("a column has one kind"),
        }
    }
    columns.iter().map(|column| column.name.clone()).zip(all).collect()
}
