//! Reading a checkpoint.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};

use super::GROUP_ROWS;
use super::frames::FrameReader;
use super::types::{Match, SavedResource, Types};
use crate::fields::{Decoder, Encoder, Fault, Intake, Outlet, Values};
use crate::schema::{self, Kept, Kind, Role, Unknowns};
use crate::state::Ledger;
use crate::state::rebuild::{Rebuild, inconsistent};
use crate::{Entity, Error, Fields, Result, Schema, Unknown, Value, World};

/// A checkpoint that is being read. [`World::write_checkpoint`] makes one.
///
/// ```standalone_crate
/// # use throng::{Checkpoint, prelude::*};
/// # use std::io::Cursor;
/// #[derive(Component, Clone)]
/// struct Position(Vec3);
///
/// let (mut world, mut file) = (World::new(), Vec::new());
/// world.spawn(Position(Vec3::X))?;
/// world.write_checkpoint(&mut file, "a first try")?;
///
/// let checkpoint = Checkpoint::open(Cursor::new(file))?;
/// assert_eq!(checkpoint.metadata(), "a first try");
/// let (restored, _unknown) = checkpoint.restore()?;
/// assert_eq!(restored.first_difference(&world), None);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Checkpoint<'a> {
    pub(super) frames: FrameReader<Box<dyn Read + 'a>>,
    metadata: String,
}

impl<'a> Checkpoint<'a> {
    /// Checks its format, and reads as far as the metadata.
    pub fn open(mut input: impl Read + Seek + 'a) -> Result<Self> {
        let (start, end) = (input.stream_position()?, input.seek(SeekFrom::End(0))?);
        input.seek(SeekFrom::Start(start))?;
        let mut frames =
            FrameReader::begin(Box::new(input) as Box<dyn Read>, end.saturating_sub(start))?;
        let metadata = String::from_utf8_lossy(frames.next()?).into();
        Ok(Self { frames, metadata })
    }

    /// What its writer gave.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// The world as it was, with what the file holds and this program does not know. No hook fires.
    pub fn restore(self) -> Result<(World, Vec<Unknown>)> {
        let mut frames = self.frames;
        let restored = Head::read(&mut frames)?.restore(&mut frames)?;
        frames.end().map(|()| restored)
    }
}

/// The frames between the metadata and the values.
pub(super) struct Head {
    pub(super) components: Vec<Match>,
    pub(super) events: Vec<Match>,
    resources: Vec<Match>,
    pub(super) ledger: Ledger,
}

impl Head {
    pub(super) fn read(frames: &mut FrameReader<impl Read>) -> Result<Self> {
        let types =
            Decoder::run(frames.next()?, Types::decode).map_err(|_| inconsistent("types"))?;
        let ledger =
            Decoder::run(frames.next()?, Ledger::decode).map_err(|_| inconsistent("records"))?;
        // Each row has an id in the file, so this bounds all that is allocated for rows.
        if ledger.entities() as u64 > frames.bytes_left() / size_of::<Entity>() as u64 {
            return Err(frames.truncated());
        }
        Ok(Self {
            components: Match::all(Kind::Component, types.components)?,
            events: Match::all(Kind::Event, types.events)?,
            resources: Match::all(Kind::Resource, types.resources)?,
            ledger,
        })
    }

    /// Reads the resources, and the rows of the ledger's tables.
    pub(super) fn restore(
        &self,
        frames: &mut FrameReader<impl Read>,
    ) -> Result<(World, Vec<Unknown>)> {
        let Self { components, events, resources, ledger } = self;
        let mut unknowns = Unknowns::default();
        let mut rebuild = Rebuild::new(
            ledger,
            components.iter().map(Match::declaration),
            events.iter().map(Match::declaration),
        )?;

        let mut kept_resources = Vec::new();
        for resource in resources {
            let mut values = resource.declaration().map(|declaration| (declaration.values)());
            let mut keep =
                |_, kept| kept_resources.push(SavedResource { path: resource.path().into(), kept });
            resource.decode(
                (frames.next()?, 1),
                values.as_deref_mut(),
                &mut unknowns,
                &mut keep,
            )?;
            if let Some((schema, mut values)) = resource.schema.zip(values) {
                insert_resource(&mut rebuild.world, schema, &mut *values);
            }
        }

        let mut kept_parts = Vec::new();
        for table in &ledger.tables {
            let mut rows = rebuild.begin_table().map_err(misfit)?;
            for first in (0..table.rows as usize).step_by(GROUP_ROWS) {
                let count = GROUP_ROWS.min(table.rows as usize - first);
                Decoder::run(frames.next()?, |input| rows.entities.decode(input, count))
                    .map_err(|_| inconsistent("ids"))?;
                let mut known = rows.columns.iter_mut().map(|(_, values)| &mut **values);
                for component in
                    table.columns.iter().map(|column| &components[column.component as usize])
                {
                    let values = component.schema.and_then(|_| known.next());
                    let mut keep = |row: usize, kept| kept_parts.push((rows.entities[row], kept));
                    component.decode((frames.next()?, count), values, &mut unknowns, &mut keep)?;
                }
                rebuild.append(&mut rows).map_err(misfit)?;
            }
        }

        for (event, channel) in events.iter().zip(&ledger.channels) {
            if event.schema.is_none() && !channel.parcels.is_empty() {
                unknowns.note_type(Kind::Event, event.name(), None);
            }
        }
        rebuild.channels(|event, bytes, count, values| {
            events[event].decode((bytes, count), Some(values), &mut unknowns, &mut |_, _| ())
        })?;
        let mut world = rebuild.finish()?;
        world.take_up_kept(&mut unknowns).map_err(misfit)?;
        kept_parts
            .into_iter()
            .for_each(|(entity, kept)| world.origins.entry(entity).kept.push(kept));
        world.origins.resources.extend(kept_resources);
        world.model.muffled = false;
        Ok((world, unknowns.found))
    }
}

pub(super) fn misfit(error: Error) -> Error {
    match error {
        Error::Checkpoint(_) | Error::OutOfMemory(_) => error,
        _ => Error::Checkpoint(format!("the checkpoint does not fit this program: {error}")),
    }
}

fn insert_resource(world: &mut World, schema: &Schema, values: &mut dyn Values) {
    let Role::Resource(insert) = schema.declaration.role else {
        unreachable!("it was found as one")
    };
    insert(world, values);
}

/// What the program that wrote the checkpoint did not know of an earlier one, this one may.
impl World {
    fn take_up_kept(&mut self, unknowns: &mut Unknowns) -> Result<()> {
        for SavedResource { path, kept } in std::mem::take(&mut self.origins.resources) {
            let schema = schema::find_exactly(
                Kind::Resource,
                schema::unversioned(&kept.component).0,
                &path,
            )?;
            let current = self
                .all_resources()
                .find(|it| schema.is_some_and(|schema| schema.declaration.id == it.declaration.id));
            let current = current.map(|resource| Encoder::run(|out| resource.encode(out)));
            match revive(Kind::Resource, schema, current, &kept, unknowns)? {
                Some((schema, mut values)) => insert_resource(self, schema, &mut *values),
                None => self.origins.resources.push(SavedResource { path, kept }),
            }
        }
        for (entity, kept) in self.origins.take_kept(|kept| kept.from_checkpoint) {
            let Ok(view) = self.view(entity) else { continue };
            let schema = schema::find(Kind::Component, schema::unversioned(&kept.component).0)?;
            match revive(
                Kind::Component,
                schema,
                schema.and_then(|it| view.encoded(it)),
                &kept,
                unknowns,
            )? {
                Some((schema, mut values)) => self.put(entity, schema, &mut *values)?,
                None => self.origins.entry(entity).kept.push(kept),
            }
        }
        Ok(())
    }
}

type Revived = Option<(&'static Schema, Box<dyn Values>)>;

/// The value with what was kept, if all of that is known now. `current` is the value without.
fn revive(
    kind: Kind,
    schema: Option<&'static Schema>,
    current: Option<Result<Vec<u8>, Fault>>,
    kept: &Kept,
    unknowns: &mut Unknowns,
) -> Result<Revived> {
    let (name, version) = schema::unversioned(&kept.component);
    let Some(schema) = schema else {
        unknowns.note_type(kind, name, None);
        return Ok(None);
    };
    let attempt = || -> Result<Revived, Fault> {
        let value = match (kept.path.split_last(), current) {
            (None, _) => schema.migrate(Cow::Borrowed(&kept.value), version)?,
            (Some(_), None) => return Ok(None),
            (Some((field, way)), Some(bytes)) => {
                let mut value = Outlet::WHOLE.value(schema.shape(), &mut Decoder::new(&bytes?))?;
                value
                    .follow(way.iter().map(String::as_str))
                    .and_then(|map: &mut Value| map.remove(field));
                Kept::merge([kept], &kept.component, &mut value);
                Cow::Owned(value)
            }
        };
        let mut intake = Intake::whole();
        let values = schema.read(&mut intake, &value)?;
        let is_known = intake.strays.is_empty();
        intake
            .strays
            .into_iter()
            .for_each(|stray| _ = unknowns.note_field((kind, schema.name()), stray, |_| None));
        Ok(is_known.then_some((schema, values)))
    };
    attempt().map_err(|fault| schema.error(&fault))
}
