//! Changing what a file held and the program does not know.
//!
//! Invariant: a value keeps its kind, since nothing here knows what else the other program would read.

use crate::base::fields::Value;
use crate::base::{Entity, Error, Result, quoted};
use crate::persist::State;

impl State {
    /// `name` is as [`EntityView::kept`](crate::EntityView::kept) gives it.
    pub(crate) fn set_kept(
        &mut self,
        entity: Entity,
        name: &str,
        path: &str,
        new: Value,
    ) -> Result<()> {
        let kept = self.view(entity)?.kept();
        let found = kept.iter().enumerate().filter(|(_, it)| it.0 == name);
        let (position, old) = found
            .filter_map(|(position, it)| Some((position, it.1.get(path)?)))
            .next()
            .ok_or_else(|| Error::Value(format!("`{name}` has no field {}", quoted(path))))?;
        let new = of_same_kind(old, &new).map_err(|expected| {
            let field = if path.is_empty() { name.into() } else { format!("{name}.{path}") };
            Error::Value(format!("`{field}`: expected {expected}, found {}", new.summary()))
        })?;
        self.origins.kept_mut(entity)[position].value.set(path, new);
        Ok(())
    }
}

/// The error says what was expected.
fn of_same_kind(old: &Value, new: &Value) -> Result<Value, &'static str> {
    match old {
        Value::Bool(_) => new.truth().map(Value::Bool).ok_or("true or false"),
        Value::Number(_) => new.number().map(Value::Number).ok_or("a number"),
        Value::Text(_) => new.spelling().map(Value::from).ok_or("text"),
        Value::Null => new.spelling().map(|_| new.clone()).ok_or("a number, text, true or false"),
        Value::List(_) | Value::Map(_) => Err("the path to one of its plain values"),
    }
}
