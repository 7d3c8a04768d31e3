//! Scenes on disk: what a file's ending means, and errors and notes that name the file.

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use throng::__private::quoted;
use throng::{Loaded, SceneFile, SceneFormat, Schema, Value, World};
use throng_common::files::is_device;
use throng_common::text::OPENING;

use super::entity_copy::{self, EntityCopy};
use super::population::Population;
use crate::io::error::in_file;
use crate::io::output::{self, NamedFile, Replacement};
use crate::io::text::{self, Remark};
use crate::io::{Error, Result, memory};

/// The values of a piece of text take up to about this many times its size in memory.
const EXPANSION: u64 = 100;
/// About what a scene's text has for a small entity.
const LEAST_BYTES_PER_ENTITY: u64 = 40;
/// A scene from a pipe may take one part in so many of the memory, since it is kept to be read again.
const PARTS_OF_MEMORY: u64 = 3;

/// A file that gives entities.
pub(crate) struct SceneInput {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    Scene(Box<SceneFile<'static>>),
    Table(Box<Population>),
}

impl SceneInput {
    /// `name` picks one of the scenes of a dacha file.
    pub(crate) fn read(path: &Path, name: Option<&str>, notes: &mut Vec<String>) -> Result<Self> {
        let has_table_ending = ["csv", "tsv", "txt", "parquet"].contains(&&*text::ending(path));
        let piped = (text::is_pipe(path) && !has_table_ending).then(|| read_pipe(path));
        let piped = piped.transpose().map_err(|fault| fault.error(path))?;
        let is_table =
            has_table_ending || piped.as_deref().is_some_and(Population::starts_like_one);
        let contents = match (is_table, name) {
            (true, Some(_)) => {
                let cause = "a table has no named scenes, so leave out --scene";
                return Err(Remark::on_file(cause).error(path));
            }
            (true, None) => {
                let input = piped.map(|bytes| Box::new(Cursor::new(bytes)) as _);
                Contents::Table(Population::read(path, input, notes)?.into())
            }
            (false, _) => Contents::Scene(open(path, piped, name, notes)?.into()),
        };
        Ok(Self { path: path.into(), contents })
    }

    /// How many entities it gives.
    pub(crate) fn count(&self) -> usize {
        match &self.contents {
            Contents::Scene(scene) => scene.entity_count(),
            Contents::Table(population) => population.len(),
        }
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.contents, Contents::Table(_))
    }

    /// Without a model, a table's short column names are looked up among all components.
    pub(crate) fn into_scene(self, notes: &mut Vec<String>) -> Result<SceneFile<'static>> {
        match self.contents {
            Contents::Scene(scene) => Ok(*scene),
            Contents::Table(population) => {
                population.into_scene(notes)?.try_into().map_err(in_file(&self.path))
            }
        }
    }

    /// Adds its entities to an empty world. A table's unknown columns take much memory, so it only keeps
    /// them if asked to. A `copy` is filled unless it would take too much memory.
    pub(crate) fn load(
        self,
        world: &mut World,
        keeps_unknown: bool,
        copy: Option<&mut Option<EntityCopy>>,
        notes: &mut Vec<String>,
    ) -> Result<Extras> {
        match self.contents {
            Contents::Scene(scene) => {
                // The size of a compressed file says too little.
                let text = self.path.metadata().map_or(0, |it| it.len());
                let text = text.max(scene.entity_count() as u64 * LEAST_BYTES_PER_ENTITY);
                let loaded = match copy
                    .filter(|_| entity_copy::fits(text.saturating_mul(EXPANSION)))
                {
                    Some(copy) => scene.to_scene().and_then(|it| EntityCopy::keep(it, world, copy)),
                    None => world.load_scene_file(&scene),
                };
                let loaded = loaded.map_err(in_file(&self.path))?;
                notes.extend(unknown_notes(&loaded, &self.path));
                Ok(Extras { entries: scene.extras().into(), left_empty: Vec::new() })
            }
            Contents::Table(population) => {
                let left_empty = population.load(world, keeps_unknown, copy, notes)?;
                Ok(Extras { entries: Vec::new(), left_empty })
            }
        }
    }
}

/// What a file says besides its entities.
#[derive(Clone)]
pub(crate) struct Extras {
    /// A scene's other top-level entries.
    pub(crate) entries: Vec<(String, Value)>,
    /// The components whose cells are all empty in some row of a table.
    pub(crate) left_empty: Vec<&'static Schema>,
}

/// `piped` is all that came, if the path is a pipe.
fn open(
    path: &Path,
    piped: Option<Vec<u8>>,
    name: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<SceneFile<'static>> {
    let most_held = memory::available() / EXPANSION;
    let scene = if let Some(bytes) = piped {
        let bytes = SharedBytes(bytes.into());
        SceneFile::open_within(move || Ok(Cursor::new(bytes.clone())), name, most_held)
    } else {
        let path = path.to_owned();
        let open =
            move || text::open_within(&path, u64::MAX).map_err(|it| io::Error::other(it.text));
        SceneFile::open_within(open, name, most_held)
    };
    let scene = scene.map_err(in_file(path))?;
    if name.is_none() && !scene.other_scenes().is_empty() {
        let others: Vec<_> = scene.other_scenes().iter().map(|it| quoted(it)).collect();
        let (own, others) = (quoted(scene.name()), others.join(", "));
        let advice = "`scene convert`, `check` and `edit` take another with --scene NAME";
        let note = format!("this is the scene {own}, and the file also has {others}; {advice}");
        notes.push(Remark::on_file(note).note(path));
    }
    Ok(scene)
}

#[derive(Clone)]
struct SharedBytes(Rc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn read_pipe(path: &Path) -> Result<Vec<u8>, Remark> {
    let most = memory::available() / PARTS_OF_MEMORY;
    let (mut input, mut bytes) = (text::open_within(path, most)?, Vec::new());
    // A device may have no end, so what is no text is not read on.
    input.by_ref().take(OPENING as u64).read_to_end(&mut bytes)?;
    if bytes.iter().any(|&byte| byte != 0) {
        input.take(most).read_to_end(&mut bytes)?;
    }
    text::check_size(bytes.len() as u64, most).map(|()| bytes)
}

/// A note for each name in `path` that the program does not know.
pub(crate) fn unknown_notes(loaded: &Loaded, path: &Path) -> impl Iterator<Item = String> {
    loaded.unknown.iter().map(|it| Remark { line: it.line, text: it.to_string() }.note(path))
}

/// A file that will take a scene.
pub(crate) struct SceneOutput {
    file: Replacement,
    format: SceneFormat,
}

impl SceneOutput {
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let format = match &*ending(path) {
            "json" => SceneFormat::Json,
            "yaml" | "yml" | "scene" | "hazel" | "timefall" => SceneFormat::Yaml,
            _ if is_device(path) => SceneFormat::Yaml,
            _ => return Err(output::refusal(named, "its name must end in .yaml or .json")),
        };
        Ok(Self { file: Replacement::claim(named)?, format })
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn write(&self, scene: &throng::Scene) -> Result<()> {
        let is_json = self.format == SceneFormat::Json;
        self.file.write_text(&if is_json { scene.to_json() } else { scene.to_yaml() })
    }

    /// Has `fill` write the text. If that fails, the file stays as it was. A fault that is not one of
    /// writing goes to `explain`.
    pub(crate) fn stream(
        &self,
        fill: impl FnOnce(&mut dyn Write, SceneFormat) -> throng::Result<()>,
        explain: impl FnOnce(throng::Error) -> Error,
    ) -> Result<()> {
        let mut fault = None;
        let written = self.file.write(|out| {
            fill(out, self.format).map_err(|error| match error {
                throng::Error::Io(error) => error,
                other => io::Error::other(fault.insert(other).to_string()),
            })
        });
        fault.map_or(written, |fault| Err(explain(fault)))
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
