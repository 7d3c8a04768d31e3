//! Reading and changing a resource by its schema.

use super::view::part_at;
use crate::base::fields::{Decoder, Encoder, ToValue, Value};
use crate::base::{Error, Result};
use crate::persist::{Schema, State};
use crate::storage::{AnyResource, Declaration, Role};

/// The new value of a resource.
pub struct ResourceEdit(&'static Declaration, Box<dyn AnyResource>);

impl State {
    /// `None` if its encoding has more than `most_bytes`.
    pub(crate) fn resource_value(
        &self,
        schema: &Schema,
        most_bytes: usize,
    ) -> Result<Option<Value>> {
        let mut all = self.core.all_resources();
        let resource = all.find(|it| it.declaration.id == schema.declaration.id);
        let resource = resource.ok_or_else(|| Error::MissingResource(schema.name().into()))?;
        let bytes =
            Encoder::run(|out| resource.value.encode(out)).map_err(|it| schema.error(&it))?;
        let value = || ToValue::WHOLE.value(schema.shape(), &mut Decoder::new(&bytes));
        (bytes.len() <= most_bytes).then(value).transpose().map_err(|it| schema.error(&it))
    }

    pub(crate) fn resource_part(&self, schema: &Schema, path: &str) -> Result<Value> {
        let mut whole = self.resource_value(schema, usize::MAX)?.unwrap_or_default();
        part_at(schema, &mut whole, path).map(std::mem::take)
    }

    pub(crate) fn plan_resource(
        &self,
        schema: &Schema,
        path: &str,
        value: Value,
    ) -> Result<ResourceEdit> {
        let Role::Resource(boxed) = schema.declaration.role else {
            return Err(Error::MissingResource(schema.name().into()));
        };
        let mut values = schema.with_field(&self.resource_part(schema, "")?, path, value)?;
        Ok(ResourceEdit(schema.declaration, boxed(&mut *values)))
    }

    /// Exchanges the edit's value for the world's, so a second call takes the first back.
    pub(crate) fn swap_resource(&mut self, ResourceEdit(declaration, new): &mut ResourceEdit) {
        let old = self.core.all_resources().find(|it| it.declaration.id == declaration.id);
        let old = old.map_or_else(|| new.copy(), |it| it.value.copy());
        self.core.resources.insert(declaration, std::mem::replace(new, old));
    }
}
