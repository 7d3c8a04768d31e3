//! One component of all entities at once, which `throng-sim` gives to Python as arrays.

use super::World;
use crate::base::fields::{Flat, Value};
use crate::base::{Entity, Key, Result};
use crate::persist::{ColumnEdit, Schema};

#[doc(hidden)]
impl World {
    /// The keys of the entities that have a component, or of all, in the order of their rows.
    pub fn column_keys(&self, component: Option<&Schema>) -> Vec<&[Key]> {
        self.state.column_keys(component)
    }

    /// Fills `records` with the encoding of each value of a `flat` component, in that order.
    pub fn read_column(&self, component: &Schema, flat: &Flat, records: &mut [u8]) {
        self.state.read_column(component, flat, records);
    }

    /// The edit after which [`read_column`](Self::read_column) would give these `records`.
    pub fn plan_column(
        &self,
        component: &'static Schema,
        flat: &Flat,
        records: &[u8],
    ) -> Result<ColumnEdit> {
        self.state.plan_column(component, flat, records)
    }

    /// The edit that writes single fields of any component, each as [`EntityEditor::set`](crate::EntityEditor::set) would.
    pub fn plan_fields(
        &self,
        component: &'static Schema,
        fields: Vec<(Entity, &str, Value)>,
    ) -> Result<ColumnEdit> {
        self.state.plan_fields(component, fields)
    }

    /// Makes an edit, and turns it into the one that takes it back.
    pub fn swap_column(&mut self, edit: &mut ColumnEdit) -> Result<()> {
        self.state.swap_column(edit)?;
        self.apply_hook_commands()
    }
}
