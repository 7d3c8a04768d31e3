//! Recordings: a row for each entity and recorded step, with a column for each field.
//!
//! The schema gives the `columns`, a few thousand rows at a time are copied into a `batch`, and a
//! writer turns those into `csv`, `xyz` or `parquet`. `events` and `resources` go to a `table` of the same formats.
//! Invariant: memory depends on neither the population nor the number of steps.

mod batch;
mod columns;
mod csv;
mod events;
#[cfg(feature = "python")]
mod memory;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parts;
mod resources;
#[cfg(feature = "parquet")]
mod row_group;
mod table;
mod xyz;

use std::path::Path;

use rayon::prelude::*;
use throng::{Entity, Ranks, Schema, World};
use throng_common::files::is_device;

use self::batch::Batch;
pub(crate) use self::columns::{Columns, Kind};
#[cfg(feature = "python")]
pub(crate) use self::memory::{Tape, read_cells};
pub(crate) use self::table::{Subject, TableRecorder};
#[cfg(feature = "parquet")]
pub(crate) use self::{batch::Cells, columns::Column, parquet::write_table};
use crate::io::Result;
use crate::io::output::{self, Mark, NamedFile, Stream};
use crate::model::Model;
#[cfg(feature = "parquet")]
use crate::simulation::Provenance;
use crate::simulation::{Origin, Simulation};
use crate::space::Bounds;

const BATCH_ROWS: usize = 4096;
/// How many batches are read at once, on as many threads.
const WAVE: usize = 8;
/// What the row of an entity starts with.
const LEADING: &[(&str, Kind)] = &[("step", Kind::Signed), ("entity", Kind::Unsigned)];

/// Writes the entities of a simulation to a file, as `--record` does.
///
/// ```
/// # use throng_sim::{Model, Recorder, Result, Simulation};
/// # fn example(mut simulation: Simulation<impl Model>) -> Result<()> {
/// let mut recorder = Recorder::create("flight.csv", &simulation, &["Position"])?;
/// while !simulation.is_finished()? {
///     simulation.step()?;
///     recorder.record(&simulation)?;
/// }
/// recorder.finish()
/// # }
/// ```
pub struct Recorder {
    columns: Columns,
    writer: Box<dyn Writer>,
}

/// One recorded state.
struct Frame<'a> {
    world: &'a World,
    bounds: Option<Bounds>,
    required: Option<&'static Schema>,
}

impl Frame<'_> {
    fn entities(&self) -> impl Iterator<Item = Entity> {
        let has = |entity, schema| self.world.view(entity).is_ok_and(|view| view.has(schema));
        self.world.entities().filter(move |&it| self.required.is_none_or(|schema| has(it, schema)))
    }
}

trait Writer: Send {
    /// Drops what the output held, unless that is continued.
    fn begin(&mut self) -> Result<()>;

    /// The component without which an entity gets no row.
    fn takes(&self) -> Option<&'static Schema> {
        None
    }

    fn begin_frame(&mut self, _: &Frame) -> Result<()> {
        Ok(())
    }

    fn write(&mut self, batches: Vec<Batch>) -> Result<()>;

    /// Lets others read what has been written, if that is cheap.
    fn flush(&mut self) -> Result<()>;

    /// Puts all that has been written on the disk, readable, and marks its end.
    fn mark(&mut self, step: u64) -> Result<Mark>;

    fn finish(&mut self) -> Result<()> {
        self.flush()
    }
}

/// The place of a recording, claimed and not yet changed.
pub(crate) enum Destination {
    Csv(Stream),
    Xyz(Stream),
    #[cfg(feature = "parquet")]
    Parquet(parts::Parts),
}

impl Destination {
    pub(crate) fn claim(named @ (_, path): NamedFile, ranks: &Ranks) -> Result<Self> {
        let refuse = |cause| Err(output::refusal(named, cause));
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            ending if ranks.are_several() && ending != Some("parquet") => {
                refuse("several ranks record only Parquet, so its name must end in .parquet")
            }
            Some("csv") => Stream::claim(named).map(Self::Csv),
            Some("xyz" | "extxyz") => Stream::claim(named).map(Self::Xyz),
            #[cfg(feature = "parquet")]
            Some("parquet") => parts::Parts::claim(named, ranks).map(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            Some("parquet") => {
                refuse("this program was built without throng-sim's feature `parquet`")
            }
            _ if is_device(path) => Stream::claim(named).map(Self::Csv),
            _ => refuse("its name must end in .parquet, .csv or .xyz"),
        }
    }

    /// Keeps what precedes `mark`, if this is the marked recording. Returns whether it is.
    pub(crate) fn resume(&mut self, mark: Option<&Mark>, step: u64) -> Result<bool> {
        match self {
            Self::Csv(stream) | Self::Xyz(stream) => stream.resume(mark, step),
            #[cfg(feature = "parquet")]
            Self::Parquet(parts) => parts.resume(mark, step),
        }
    }
}

impl Recorder {
    /// Starts a recording of the named components, or with none of all that the world has met.
    /// The path's ending chooses the format: `.parquet`, `.csv` or `.xyz`.
    pub fn create<M: Model>(
        path: impl AsRef<Path>,
        simulation: &Simulation<M>,
        components: &[&str],
    ) -> Result<Self> {
        let destination =
            Destination::claim(("the recording", path.as_ref()), simulation.world.ranks())?;
        let columns = Columns::choose(&simulation.world, components)?;
        let mut recorder = Self::new(destination, columns, &simulation.origin, &simulation.world)?;
        recorder.begin().map(|()| recorder)
    }

    /// Adds a row for each entity, at the present step.
    pub fn record<M: Model>(&mut self, simulation: &Simulation<M>) -> Result<()> {
        self.write(&simulation.world, simulation.model.bounds(&simulation.world))
    }

    /// Completes the recording. Without this, its last rows may be lost.
    pub fn finish(mut self) -> Result<()> {
        self.end()
    }

    /// Changes no file yet.
    pub(crate) fn new(
        destination: Destination,
        columns: Columns,
        origin: &Origin,
        world: &World,
    ) -> Result<Self> {
        let writer: Box<dyn Writer> = match destination {
            Destination::Csv(stream) => Box::new(csv::Csv::new(stream, LEADING, &columns.all)),
            Destination::Xyz(stream) => {
                Box::new(xyz::Xyz::new(stream, &columns, &origin.model, world.seed())?)
            }
            #[cfg(feature = "parquet")]
            Destination::Parquet(parts) => {
                let provenance = Provenance::new(origin, world.seed(), world.event_order());
                Box::new(parquet::Parquet::new(parts, LEADING, &columns.all, &provenance))
            }
        };
        Ok(Self { columns, writer })
    }

    pub(crate) fn columns(&self) -> &Columns {
        &self.columns
    }

    pub(crate) fn begin(&mut self) -> Result<()> {
        self.writer.begin()
    }

    pub(crate) fn write(&mut self, world: &World, bounds: Option<Bounds>) -> Result<()> {
        let frame = Frame { world, bounds, required: self.writer.takes() };
        self.writer.begin_frame(&frame)?;
        let mut entities = frame.entities();
        loop {
            let wave: Vec<Entity> = entities.by_ref().take(WAVE * BATCH_ROWS).collect();
            if wave.is_empty() {
                return Ok(());
            }
            let read = |entities| Batch::read(world, &self.columns, entities);
            let batches: Vec<_> = wave.par_chunks(BATCH_ROWS).map(read).collect();
            self.writer.write(batches.into_iter().collect::<Result<_>>()?)?;
        }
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
