//! Scenes on disk: what a file's ending means, and errors and notes that name the file.

use std::io::Read;
use std::path::{Path, PathBuf};

use throng::{Loaded, Scene, Schema};
use throng_common::files::{is_device, reason};

use super::population::Population;
use crate::io::error::in_file;
use crate::io::output::{self, NamedFile, Replacement};
use crate::io::text::{self, Remark};
use crate::io::{Result, memory};

/// The kernel's own limit.
const MOST_BYTES: u64 = 1 << 30;
/// Loading takes up to about this many times a scene's size in memory.
const EXPANSION: u64 = 100;

/// A file that gives entities.
pub(crate) struct SceneInput {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    Scene(Scene),
    Table(Population),
}

impl SceneInput {
    /// `name` picks one of the scenes of a dacha file.
    pub(crate) fn read(path: &Path, name: Option<&str>, notes: &mut Vec<String>) -> Result<Self> {
        let contents = match &*text::ending(path) {
            "csv" | "tsv" | "txt" if name.is_some() => {
                let cause = "a table has no named scenes, so leave out --scene";
                return Err(Remark::on_file(cause).error(path));
            }
            "csv" | "tsv" | "txt" => Contents::Table(Population::read(path, notes)?),
            _ => {
                let bytes = read(path).map_err(|fault| fault.error(path))?;
                Contents::Scene(Scene::from_bytes(&bytes, name).map_err(in_file(path))?)
            }
        };
        Ok(Self { path: path.into(), contents })
    }

    /// How many entities it gives.
    pub(crate) fn count(&self) -> Result<usize> {
        match &self.contents {
            Contents::Scene(scene) => {
                Ok(scene.check().map_err(in_file(&self.path))?.entities.len())
            }
            Contents::Table(population) => Ok(population.len()),
        }
    }

    /// A table's short column names are looked up among `own`.
    pub(crate) fn into_scene(self, own: Vec<&'static Schema>) -> Result<Scene> {
        match self.contents {
            Contents::Scene(scene) => Ok(scene),
            Contents::Table(population) => population.into_scene(own),
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Remark> {
    let (most, mut bytes) = (MOST_BYTES.min(memory::available() / EXPANSION), Vec::new());
    let read = text::open_within(path, most)?.take(most + 1).read_to_end(&mut bytes);
    read.map_err(|error| Remark::on_file(reason(&error)))?;
    text::check_size(bytes.len() as u64, most).map(|()| bytes)
}

/// A note for each name in `path` that the program does not know.
pub(crate) fn unknown_notes(loaded: &Loaded, path: &Path) -> impl Iterator<Item = String> {
    loaded.unknown.iter().map(|it| Remark { line: it.line, text: it.to_string() }.note(path))
}

/// A file that will take a scene.
pub(crate) struct SceneOutput {
    file: Replacement,
    format: fn(&Scene) -> String,
}

impl SceneOutput {
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let format = match &*ending(path) {
            "json" => Scene::to_json,
            "yaml" | "yml" | "scene" | "hazel" | "timefall" => Scene::to_yaml,
            _ if is_device(path) => Scene::to_yaml,
            _ => return Err(output::refusal(named, "its name must end in .yaml or .json")),
        };
        Ok(Self { file: Replacement::claim(named)?, format })
    }

    pub(crate) fn write(&self, scene: &Scene) -> Result<()> {
        self.file.write_text(&(self.format)(scene))
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
