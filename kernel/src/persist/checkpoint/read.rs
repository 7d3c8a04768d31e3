//! Reading a checkpoint.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};

use super::GROUP_ROWS;
use super::frames::FrameReader;
use super::types::{Match, SavedResource, Types};
use super::wanted::{Frame, Wanted};
use crate::base::fields::{Decoder, Encoder, Fault, Fields, FromValue, ToValue, Value, Values};
use crate::base::{Entity, Error, Result};
use crate::persist::ledger::Ledger;
use crate::persist::rebuild::{Rebuild, inconsistent};
use crate::persist::schema::{self, Kept, Unknowns};
use crate::persist::{Schema, State, Unknown};
use crate::storage::{Role, TypeKind};

/// A checkpoint that is being read. [`World::write_checkpoint`](crate::World::write_checkpoint) makes one.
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

    /// The state as it was, with what the file holds and this program does not know.
    pub(crate) fn read_state(self) -> Result<(State, Vec<Unknown>)> {
        let mut frames = self.frames;
        let restored = Head::read(&mut frames)?.restore(&mut frames)?;
        frames.end().map(|()| restored)
    }

    /// A state that has only its resources.
    pub(crate) fn read_resources(self) -> Result<State> {
        let mut frames = self.frames;
        let head = Head {
            ledger: Ledger::default(),
            components: Vec::new(),
            events: Vec::new(),
            ..Head::read(&mut frames)?
        };
        Ok(head.restore(&mut frames)?.0)
    }
}

/// The frames between the metadata and the values.
pub(super) struct Head {
    pub(super) components: Vec<Match>,
    pub(super) events: Vec<Match>,
    pub(super) resources: Vec<Match>,
    pub(super) ledger: Ledger,
    pub(super) wanted: Wanted,
}

impl Head {
    pub(super) fn read(frames: &mut FrameReader<impl Read>) -> Result<Self> {
        let types =
            Decoder::run(frames.next()?, Types::decode).map_err(|_| inconsistent("types"))?;
        // A ledger of format 1 lacks only its count of sections.
        let no_sections: &[u8] = if frames.version == 1 { &[0] } else { &[] };
        let ledger = Decoder::run(&[frames.next()?, no_sections].concat(), Ledger::decode)
            .map_err(|_| inconsistent("records"))?;
        // Each row has an id in the file, so this bounds all that is allocated for rows.
        if ledger.entities() as u64 > frames.bytes_left() / size_of::<Entity>() as u64 {
            return Err(frames.truncated());
        }
        Ok(Self {
            components: Match::all(TypeKind::Component, types.components)?,
            events: Match::all(TypeKind::Event, types.events)?,
            resources: Match::all(TypeKind::Resource, types.resources)?,
            ledger,
            wanted: Wanted::All,
        })
    }

    /// Reads the resources, and the rows of the ledger's tables.
    pub(super) fn restore(
        &self,
        frames: &mut FrameReader<impl Read>,
    ) -> Result<(State, Vec<Unknown>)> {
        let Self { components, events, resources, ledger, wanted } = self;
        let mut unknowns = Unknowns::default();
        let mut rebuild = Rebuild::new(
            ledger,
            components.iter().map(Match::declaration),
            events.iter().map(Match::declaration),
        )?;

        let mut kept_resources = Vec::new();
        for resource in resources {
            let frame = match wanted.read(resource, frames)? {
                Frame::Whole(frame) => frame,
                Frame::Share(schema, mut values) => {
                    insert_resource(&mut rebuild.state, schema, &mut *values);
                    continue;
                }
            };
            let mut values = resource.declaration().map(|declaration| (declaration.values)());
            let mut keep =
                |_, kept| kept_resources.push(SavedResource { path: resource.path().into(), kept });
            resource.decode((&frame, 1), values.as_deref_mut(), &mut unknowns, &mut keep)?;
            if let Some((schema, mut values)) = resource.schema.zip(values) {
                insert_resource(&mut rebuild.state, schema, &mut *values);
            }
        }

        let mut kept_parts = Vec::new();
        for table in &ledger.tables {
            let mut rows = rebuild.begin_table().map_err(does_not_fit)?;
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
                rebuild.append(&mut rows).map_err(does_not_fit)?;
            }
        }

        let unknown_events = rebuild.channels(|event, bytes, count, values| {
            events[event].decode((bytes, count), Some(values), &mut unknowns, &mut |_, _| ())
        })?;
        for event in unknown_events {
            unknowns.note_type(TypeKind::Event, events[event].name(), None);
        }
        let mut state = rebuild.finish()?;
        state.restore_kept_values(&mut unknowns).map_err(does_not_fit)?;
        kept_parts.into_iter().for_each(|(entity, kept)| state.origins.keep(entity, [kept]));
        state.origins.resources.extend(kept_resources);
        state.model.hooks_off = false;
        state.model.hook_commands.resume_panic();
        Ok((state, unknowns.found))
    }
}

pub(super) fn does_not_fit(error: Error) -> Error {
    match error {
        Error::Checkpoint(_) | Error::OutOfMemory(_) => error,
        _ => Error::Checkpoint(format!("the checkpoint does not fit this program: {error}")),
    }
}

fn insert_resource(state: &mut State, schema: &Schema, values: &mut dyn Values) {
    let Role::Resource(boxed) = schema.declaration.role else {
        unreachable!("it was found as one")
    };
    state.core.resources.insert(schema.declaration, boxed(values));
}

impl State {
    /// The program that wrote the checkpoint may have kept values that it did not know. Those that this
    /// program knows become components, fields and resources again.
    fn restore_kept_values(&mut self, unknowns: &mut Unknowns) -> Result<()> {
        for SavedResource { path, kept } in std::mem::take(&mut self.origins.resources) {
            let schema = schema::find_exactly(
                TypeKind::Resource,
                schema::unversioned(&kept.component).0,
                &path,
            )?;
            let current = self
                .core
                .all_resources()
                .find(|it| schema.is_some_and(|schema| schema.declaration.id == it.declaration.id));
            let current = current.map(|resource| Encoder::run(|out| resource.value.encode(out)));
            match restore_kept(TypeKind::Resource, schema, current, &kept, unknowns)? {
                Some((schema, mut values)) => insert_resource(self, schema, &mut *values),
                None => self.origins.resources.push(SavedResource { path, kept }),
            }
        }
        for (entity, kept) in self.origins.take_kept(|kept| kept.from_checkpoint) {
            let Ok(view) = self.view(entity) else { continue };
            let schema = schema::find(TypeKind::Component, schema::unversioned(&kept.component).0)?;
            match restore_kept(
                TypeKind::Component,
                schema,
                schema.and_then(|it| view.encoded(it)),
                &kept,
                unknowns,
            )? {
                Some((schema, values)) => {
                    self.model.assign(&mut self.core, entity, schema.declaration, values)?
                }
                None => self.origins.keep(entity, [kept]),
            }
        }
        Ok(())
    }
}

type Restored = Option<(&'static Schema, Box<dyn Values>)>;

/// The value with what was kept, if all of that is known now. `current` is the value without.
fn restore_kept(
    kind: TypeKind,
    schema: Option<&'static Schema>,
    current: Option<Result<Vec<u8>, Fault>>,
    kept: &Kept,
    unknowns: &mut Unknowns,
) -> Result<Restored> {
    let (name, version) = schema::unversioned(&kept.component);
    let Some(schema) = schema else {
        unknowns.note_type(kind, name, None);
        return Ok(None);
    };
    let attempt = || -> Result<Restored, Fault> {
        let value = match (kept.path.split_last(), current) {
            (None, _) => schema.migrate(Cow::Borrowed(&kept.value), version)?,
            (Some(_), None) => return Ok(None),
            (Some((field, way)), Some(bytes)) => {
                let mut value = ToValue::WHOLE.value(schema.shape(), &mut Decoder::new(&bytes?))?;
                value
                    .follow(way.iter().map(String::as_str))
                    .and_then(|map: &mut Value| map.remove(field));
                Kept::merge([kept], &kept.component, &mut value);
                Cow::Owned(value)
            }
        };
        let mut reader = FromValue::whole();
        let values = schema.read(&mut reader, &value)?;
        let is_known = reader.unknown_fields.is_empty();
        reader
            .unknown_fields
            .into_iter()
            .for_each(|field| _ = unknowns.note_field((kind, schema.name()), field, |_| None));
        Ok(is_known.then_some((schema, values)))
    };
    attempt().map_err(|fault| schema.error(&fault))
}
