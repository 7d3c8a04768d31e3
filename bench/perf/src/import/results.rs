//! What the readers of all formats need to make a result: its number, its name and its direction.

use std::fmt::Display;

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use throng_common::digits::first_group;

use crate::history::{Better, Measurement, Unit};
use crate::output::tell;

/// The direction that the unit implies, or else the one that the call `stated`.
pub(super) fn direction(stated: Option<Better>, name: &str, unit: &str) -> Result<Better> {
    Unit::of(unit).implied_direction().or(stated).with_context(|| {
        format!(
            "is more or less `{unit}` better for `{name}`? Give --better lower or --better higher"
        )
    })
}

/// A number with or without commas between its groups of three, and a point before its decimals.
pub(super) fn parse_number(text: &str) -> Option<f64> {
    let whole = text.split('.').next().unwrap_or_default();
    let is_lead = |first: &str| (1..=3).contains(&first.len()) && first != "0";
    let is_grouped = first_group(whole, |letter| letter == ',').is_some_and(is_lead);
    let is_sound = (is_grouped || !whole.contains(',')) && !text[whole.len()..].contains(',');
    text.replace(',', "").parse().ok().filter(|number: &f64| is_sound && number.is_finite())
}

/// A number, a space and a unit.
pub(super) fn quantity(text: &str) -> Option<(f64, String)> {
    let (number, unit) =
        text.split_once(' ').filter(|(_, unit)| unit.starts_with(char::is_alphabetic))?;
    Some((parse_number(number)?, unit.into()))
}

/// Such as `flock/entities=1000/threads=2`, in the order of the parameters' names.
pub(super) fn with_parameters(name: &str, parameters: &Map<String, Value>) -> String {
    let part = |(name, value): (&String, &Value)| {
        format!("/{name}={}", value.as_str().map_or_else(|| value.to_string(), Into::into))
    };
    let mut parts: Vec<_> = parameters.iter().map(part).collect();
    parts.sort_unstable();
    name.to_owned() + &parts.concat()
}

pub(super) fn left_out(name: &str, value: &impl Display) {
    tell("note", &format!("a value of `{name}` is {value}, and is left out"));
}

impl Measurement {
    /// With a range that reaches so far to each side, but not across zero.
    pub(super) fn give_or_take(self, spread: Option<f64>) -> Self {
        let value = self.value;
        let low =
            |spread: f64| if value >= 0.0 { (value - spread).max(0.0) } else { value - spread };
        Self { range: spread.map(|spread| [low(spread), value + spread]), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comma_is_read_only_between_groups_of_three() {
        assert_eq!(
            ["18,794.12", "1,000", "0.5"].map(parse_number),
            [18_794.12, 1000.0, 0.5].map(Some)
        );
        assert_eq!(["1,5", "0,125", "1.234,5", "1234,567", "NaN", ""].map(parse_number), [None; 6]);
    }
}
