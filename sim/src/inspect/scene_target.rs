//! The file that "Save scene" writes, which someone may also have open in an editor.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use throng::Scene;

use super::protocol::Refusal;
use crate::formats::scene_file::SceneOutput;
use crate::io::Result;

pub(super) struct SceneTarget {
    pub(super) path: PathBuf,
    output: SceneOutput,
    /// The file as the session last knew it.
    known: Option<Stamp>,
}

/// A file's length, and when it was written.
type Stamp = (u64, SystemTime);

fn stamp(path: &Path) -> Option<Stamp> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.len(), file.modified().ok()?))
}

impl SceneTarget {
    pub(super) fn claim(path: &Path) -> Result<Self> {
        let output = SceneOutput::claim(("the scene", path))?;
        Ok(Self { path: path.into(), output, known: stamp(path) })
    }

    pub(super) fn distrust(&mut self) {
        self.known = None;
    }

    /// It refuses once to replace what another program has written.
    pub(super) fn write(&mut self, scene: &Scene) -> Result<(), Refusal> {
        let found = stamp(&self.path);
        if found.is_some() && self.known != found {
            let path = self.path.display();
            let cause = match std::mem::replace(&mut self.known, found) {
                Some(_) => format!("another program has changed {path}"),
                None => format!(
                    "{path} was not opened here, and another program has changed it or made it"
                ),
            };
            return Err(Refusal::conflict(format!("{cause}; save again to replace it")));
        }
        self.output.write(scene)?;
        self.known = stamp(&self.path);
        Ok(())
    }
}
