//! Checking an edit by name, and making the component's new value from it.

use super::steps;
use super::view::part_at;
use crate::base::fields::{Fault, FromValue, Spelling, ToValue, Value, Values};
use crate::base::{Result, nearest, quoted, suggestion};
use crate::persist::{EntityView, Schema};

impl EntityView<'_> {
    /// One of its components as it is with a field set to `value`.
    pub(crate) fn with_field(
        self,
        component: &str,
        path: &str,
        value: Value,
    ) -> Result<(&'static Schema, Box<dyn Values>)> {
        let (schema, _) = self.column(component)?;
        Ok((schema, schema.with_field(&self.value(schema, ToValue::WHOLE)?, path, value)?))
    }
}

impl Schema {
    /// What `old` becomes when a field is set to `value`.
    pub(super) fn with_field(
        &self,
        old: &Value,
        path: &str,
        value: Value,
    ) -> Result<Box<dyn Values>> {
        let mut whole = old.clone();
        *part_at(self, &mut whole, path)? = value;
        let edited = self.shape().respell(&steps(path), Spelling::Positions);
        if self.shape().is_runtime_at(&edited) {
            return Err(self.error(&runtime_only(steps(path))));
        }
        read(self, &whole, Some(old), &edited).map_err(|it| self.error(&it))
    }

    /// Appends a value as it is, with its run-time-only fields and whatever lies beyond a range.
    pub(super) fn push_whole(&self, value: &Value, values: &mut dyn Values) -> Result<()> {
        self.read_into(&mut FromValue::whole(), value, values).map_err(|it| self.error(&it))
    }

    /// A whole new component. What `value` leaves out gets its default.
    pub(crate) fn new_value(&self, value: &Value) -> Result<Box<dyn Values>> {
        read(self, value, None, &[]).map_err(|it| self.error(&it))
    }
}

/// Ranges hold only for what is `edited`, since systems may have taken other fields beyond theirs.
fn read(
    schema: &Schema,
    value: &Value,
    old: Option<&Value>,
    edited: &[String],
) -> Result<Box<dyn Values>, Fault> {
    let mut reader = FromValue::whole();
    reader.check_ranges_under = Some(edited);
    let values = schema.read(&mut reader, value)?;
    if let Some(field) = reader.unknown_fields.first() {
        let hint = suggestion(nearest(field.name, field.known.iter().map(String::as_str)));
        let cause = format!("there is no field {}{hint}", quoted(field.name));
        return Err(Fault::at(field.path.clone(), cause));
    }

    let mut asked = schema.show(&*values, ToValue::WHOLE)?;
    let mut allowed = asked.clone();
    schema.shape().keep_runtime(&mut allowed, old);
    if allowed == asked {
        return Ok(values);
    }
    let values = schema.read(&mut FromValue::whole(), &allowed)?;
    let mut made = schema.show(&*values, ToValue::WHOLE)?;
    let is_changed = |path: &Vec<String>| {
        let steps = path.iter().map(String::as_str);
        asked.follow(steps.clone()) != made.follow(steps)
    };
    reader
        .given_runtime
        .into_iter()
        .find(is_changed)
        .map_or(Ok(values), |path| Err(runtime_only(path)))
}

fn runtime_only(path: Vec<String>) -> Fault {
    Fault::at(path, "it is run-time only, and cannot be edited")
}
