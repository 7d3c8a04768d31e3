//! The box in which a model's entities lie: for whatever draws them, and for scenes.

use throng::Value;
use throng::glam::DVec3;

use super::{Real, Space, Vector, widened};
use crate::io::Result;

/// A box along the axes. A flat one has the same `z` in both corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub low: DVec3,
    /// The corner with the greatest.
    pub high: DVec3,
    /// Along which axes it wraps around.
    pub periodic: [bool; 3],
}

impl<V: Vector> From<Space<V>> for Bounds {
    fn from(space: Space<V>) -> Self {
        let periodic = [0, 1, 2].map(|axis| axis < V::AXES && space.is_periodic(axis));
        Self { low: widened(space.low()), high: widened(space.high()), periodic }
    }
}

impl Bounds {
    /// The same box as a [`Space`] of two or three axes.
    pub fn space<V: Vector>(self) -> Result<Space<V>> {
        let narrow = |corner: DVec3| V::from_fn(|axis| Real::from_f64(corner[axis]));
        Space::new(narrow(self.low), narrow(self.high), &self.periodic[..V::AXES])
    }

    pub(crate) fn to_value(self) -> Value {
        let mut value = Value::Null;
        value.set("low", Value::from_iter(self.low.to_array()));
        value.set("high", Value::from_iter(self.high.to_array()));
        value.set("periodic", Value::from_iter(self.periodic));
        value
    }

    pub(crate) fn from_value(value: &Value) -> Result<Self, String> {
        fn triple<T>(value: Option<&Value>, read: fn(&Value) -> Option<T>) -> Option<[T; 3]> {
            let Value::List(items) = value? else { return None };
            items.iter().map(read).collect::<Option<Vec<_>>>()?.try_into().ok()
        }
        // JSON has `+9` in quotes.
        let real = |it: &Value| {
            it.as_f64().or_else(|| Some(throng::Number::parse(it.as_str()?)?.as_f64()))
        };
        let corner = |name| triple(value.get(name), real).map(DVec3::from);
        let truth = |it: &Value| if let Value::Bool(truth) = it { Some(*truth) } else { None };
        match (corner("low"), corner("high"), triple(value.get("periodic"), truth)) {
            (Some(low), Some(high), Some(periodic)) => Ok(Self { low, high, periodic }),
            _ => Err("`Bounds`: expected `low` and `high` with three numbers each, and `periodic` with three times true or false".into()),
        }
    }
}
