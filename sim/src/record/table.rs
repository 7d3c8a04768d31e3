//! A recording whose rows are not entities: one of events and logs, or one of resources.
//!
//! Each recorded type has a column for each of its fields. Invariant: the columns are fixed when the recording begins.

use throng::__private::RowType;
use throng::{Scalar, World};

use super::batch::Batch;
use super::columns::{Column, Kind};
use super::{Destination, Frame, Writer, csv, events, resources};
use crate::io::output::{self, Mark, NamedFile};
use crate::io::words::unknown;
use crate::io::{Error, Result};
use crate::simulation::Provenance;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Events,
    Resources,
}

impl Subject {
    /// By name, and each once.
    fn types(self, world: &World) -> Vec<RowType> {
        let mut all = match self {
            Self::Events => world.capturable_types(),
            Self::Resources => world.resource_types(),
        };
        all.sort_by(|a, b| a.name.cmp(&b.name).then(b.is_log.cmp(&a.is_log)));
        all.dedup_by(|a, b| a.is(b));
        all
    }
}

/// The recorded types, and their columns.
pub(super) struct Layout {
    /// Each with the position of its first column.
    pub(super) types: Vec<(RowType, usize)>,
    pub(super) columns: Vec<Column>,
}

impl Layout {
    /// That of the types with these `names`, or else of the usual ones.
    pub(super) fn new(
        subject: Subject,
        names: &[String],
        world: &World,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let all = subject.types(world);
        let types = match (subject, names) {
            (Subject::Events, []) => events::usual(all)?,
            (Subject::Resources, []) => resources::usual(all, notes)?,
            (Subject::Events, _) => named(all, names, "event or log")?,
            (Subject::Resources, _) => named(all, names, "resource")?,
        };
        if let Some([twice, _]) = types.array_windows().find(|[a, b]| a.name == b.name) {
            return Err(Error::Failure(format!(
                "two types are called `{}`; rename one",
                twice.name
            )));
        }
        let mut columns =
            if subject == Subject::Events { events::leading() } else { resources::leading() };
        let place = |row_type: RowType| {
            let first = columns.len();
            columns.extend(row_type.leaves().iter().map(|leaf| {
                let dot = if leaf.path.is_empty() { "" } else { "." };
                Column::of(format!("{}{dot}{}", row_type.name, leaf.path), &leaf.shape)
            }));
            (row_type, first)
        };
        Ok(Self { types: types.into_iter().map(place).collect(), columns })
    }
}

/// A column that no type owns.
pub(super) fn column(name: &str, kind: Kind, is_wide: bool) -> Column {
    Column { name: name.into(), kind, is_wide }
}

/// What puts the values that it is given into the cells of a row, from the `first` column on.
pub(super) fn filler(
    batch: &mut Batch,
    row: usize,
    first: usize,
    world: &World,
) -> impl FnMut(Scalar) {
    let mut cells = batch.columns[first..].iter_mut();
    move |value| cells.next().expect("each leaf has a column").set(row, value, world)
}

pub(crate) struct TableRecorder {
    subject: Subject,
    layout: Layout,
    writer: Box<dyn Writer>,
    /// The notes that it has given.
    told: Vec<String>,
}

impl TableRecorder {
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Destination> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        match ending == "csv" || ending == "parquet" || throng_common::files::is_device(path) {
            true => Destination::claim(named, &throng::Ranks::default()),
            false => Err(output::refusal(named, "its name must end in .parquet or .csv")),
        }
    }

    /// Records the types with these `names`, or else the usual ones. It changes no file yet.
    pub(crate) fn new(
        subject: Subject,
        destination: Destination,
        names: &[String],
        world: &World,
        #[cfg_attr(not(feature = "parquet"), expect(unused_variables))] provenance: &Provenance,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let layout = Layout::new(subject, names, world, notes)?;
        let writer: Box<dyn Writer> = match destination {
            Destination::Csv(stream) | Destination::Xyz(stream) => {
                Box::new(csv::Csv::new(stream, &[], &layout.columns))
            }
            #[cfg(feature = "parquet")]
            Destination::Parquet(parts) => {
                Box::new(super::parquet::Parquet::new(parts, &[], &layout.columns, provenance))
            }
        };
        Ok(Self { subject, layout, writer, told: Vec::new() })
    }

    pub(crate) fn type_names(&self) -> Vec<String> {
        self.layout.types.iter().map(|(row_type, _)| row_type.name.clone()).collect()
    }

    pub(crate) fn column_names(&self) -> Vec<String> {
        self.layout.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub(crate) fn begin(&mut self) -> Result<()> {
        self.writer.begin()
    }

    /// Adds the events that the world has captured since the last call, or a row of its resources.
    pub(crate) fn write(&mut self, world: &mut World, notes: &mut Vec<String>) -> Result<()> {
        self.writer.begin_frame(&Frame { world, bounds: None, required: None })?;
        if self.subject == Subject::Resources {
            return self.writer.write(vec![resources::read(&self.layout, world)?]);
        }
        let write = |batches| self.writer.write(batches);
        for note in events::take(&self.layout, world, write)? {
            if !self.told.contains(&note) {
                notes.push(self.told.push_mut(note).clone());
            }
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.writer.flush()
    }

    pub(crate) fn mark(&mut self, step: u64) -> Result<Mark> {
        self.writer.mark(step)
    }

    pub(crate) fn end(&mut self) -> Result<()> {
        self.writer.finish()
    }
}

/// In the order of the `names`.
fn named(mut all: Vec<RowType>, names: &[String], kind: &str) -> Result<Vec<RowType>> {
    let known = Vec::from_iter(all.iter().map(|it| &*it.name));
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(Error::Usage(
            unknown(kind, name, &known).replace("event or logs", "events and logs"),
        ));
    }
    all.retain(|it| names.contains(&it.name));
    all.sort_by_key(|it| names.iter().position(|name| *name == it.name));
    Ok(all)
}
