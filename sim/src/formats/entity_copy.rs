//! The entities that a file gave one world, kept to give them to others.

use throng::__private::TableCopy;
use throng::{Loaded, Result, Scene, World};

use crate::io::memory;

/// What is kept of a file may take one part in so many of the memory.
pub(super) const PARTS_OF_MEMORY: u64 = 4;

pub(crate) enum EntityCopy {
    /// The components of a table whose rows have no parents.
    Table(TableCopy),
    Scene(Box<Scene>),
}

/// Whether a copy of so many bytes may be kept.
pub(super) fn fits(bytes: u64) -> bool {
    bytes <= memory::available() / PARTS_OF_MEMORY
}

impl EntityCopy {
    /// Loads a scene, and makes it the `copy`.
    pub(super) fn keep(scene: Scene, world: &mut World, copy: &mut Option<Self>) -> Result<Loaded> {
        world.load_scene(&scene).inspect(|_| *copy = Some(Self::Scene(scene.into())))
    }

    /// Returns whether it could.
    pub(super) fn load(&self, world: &mut World) -> Result<bool> {
        match self {
            Self::Table(table) => world.load_table_copy(table),
            Self::Scene(scene) => world.load_scene(scene).map(|_| true),
        }
    }
}
