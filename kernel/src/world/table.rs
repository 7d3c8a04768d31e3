//! Loading the rows of a flat table, which `throng-sim` does for populations.

use super::World;
use crate::base::Result;
use crate::base::fields::Cell;
use crate::persist::{Scene, Schema, TableCopy, TableReader, Unknown};

/// Takes the rows of a table, each of which becomes an entity.
pub struct TableLoader<'w> {
    world: &'w mut World,
    reader: TableReader,
}

impl World {
    /// Starts to load a table of so many `rows`. Each of the `columns` is left out, or named as a leaf
    /// (`Position.x`), as a component without fields, or as something unknown, which it may `keep`.
    ///
    /// It gives `None` if a column says more than that, as `Parent` and former names do. Such a table has
    /// to become a scene.
    #[doc(hidden)]
    pub fn load_table(
        &mut self,
        columns: &[Option<&str>],
        rows: usize,
        keep: bool,
    ) -> Result<Option<TableLoader<'_>>> {
        let Some(mut reader) = TableReader::new(columns, rows, keep)? else { return Ok(None) };
        let scene = self.load_scene(&Scene::default())?.id;
        reader.begin(&mut self.state, scene)?;
        Ok(Some(TableLoader { world: self, reader }))
    }

    /// Adds the entities that a table gave another world, as loading it would, but without what only
    /// saving them would need: the file's ids, and what was unknown in it.
    /// Returns whether it could: references among them hold only if they get the same ids here.
    #[doc(hidden)]
    pub fn load_table_copy(&mut self, copy: &TableCopy) -> Result<bool> {
        if !copy.fits(&self.state) {
            return Ok(false);
        }
        let mut loader =
            self.load_table(&[], copy.rows(), false)?.expect("no column says too much");
        loader.reader.push_copy(&mut loader.world.state, copy)?;
        loader.finish().map(|_| true)
    }

    /// Each set of components that entities have, with their number. The set of an empty batch counts too.
    #[doc(hidden)]
    pub fn kinds(&self) -> Vec<(Vec<&'static Schema>, usize)> {
        self.state.kinds()
    }
}

impl TableLoader<'_> {
    /// Makes [`finish`](Self::finish) return a copy of the rows. It comes before all other calls.
    pub fn keep_copy(&mut self) {
        self.reader.copy = Some(TableCopy::default());
    }

    /// Gives the keys of all rows beforehand, so that cells can refer to rows by them.
    pub fn announce(&mut self, keys: Vec<u64>) {
        self.reader.announce(&self.world.state, keys);
    }

    /// Adds a row, with a cell for each column. Errors name the `line`.
    pub fn push(&mut self, key: u64, line: usize, cells: &[Cell<'_>]) -> Result<()> {
        self.reader.push(&mut self.world.state, (key, line), cells)
    }

    /// Fires the hooks as a scene does, and returns what the program does not know, and the copy.
    pub fn finish(self) -> Result<(Vec<Unknown>, Option<TableCopy>)> {
        let found = self.reader.finish(&mut self.world.state)?;
        self.world.apply_hook_commands().map(|()| found)
    }
}
