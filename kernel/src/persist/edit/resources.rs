//! Reading and changing a resource by its schema.

use crate::base::fields::{Decoder, Encoder, ToValue, Value};
use crate::base::{Error, Result};
use crate::persist::{Schema, State};
use crate::storage::Role;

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

    pub(crate) fn set_resource(&mut self, schema: &Schema, path: &str, value: Value) -> Result<()> {
        let Role::Resource(boxed) = schema.declaration.role else {
            return Err(Error::MissingResource(schema.name().into()));
        };
        let old = self.resource_value(schema, usize::MAX)?.unwrap_or_default();
        let mut values = schema.with_field(&old, path, value)?;
        self.core.resources.insert(schema.declaration, boxed(&mut *values));
        Ok(())
    }
}
