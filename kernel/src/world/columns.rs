//! One component of all entities at once, which `throng-sim` gives to Python as arrays.

use super::World;
use crate::base::fields::{Flat, Value};
use crate::base::{Entity, Result};
use crate::persist::{ColumnEdit, KeyOrder, Schema, Strand};

#[doc(hidden)]
impl World {
    /// The order of the entities that have a component, or of all. It holds until the world next changes.
    pub fn key_order(&self, component: Option<&Schema>) -> KeyOrder {
        self.state.key_order(component)
    }

    /// Fills `keys` with theirs, from the least on.
    pub fn read_keys(&self, component: Option<&Schema>, order: &KeyOrder, keys: &mut [u64]) {
        self.state.read_keys(component, order, keys);
    }

    /// Fills the `strands` from the encoding of each value of a `flat` component, in that order.
    pub fn read_column(
        &self,
        component: &Schema,
        flat: &Flat,
        order: &KeyOrder,
        strands: Vec<Strand<&mut [u8]>>,
    ) {
        self.state.read_column(component, flat, order, strands);
    }

    /// The edit after which [`read_column`](Self::read_column) would give these `strands`. It refuses a new NaN.
    pub fn plan_column(
        &self,
        component: &'static Schema,
        flat: &Flat,
        order: &KeyOrder,
        strands: &[Strand<&[u8]>],
    ) -> Result<ColumnEdit> {
        self.state.plan_column(component, flat, order, strands)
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
