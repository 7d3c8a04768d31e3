//! libtest's lines: `test NAME ... bench:  1,234.5 ns/iter (+/- 4.5) = 64 MB/s`, among any others.

use anyhow::{Context, Result};

use super::results::{direction, parse_number};
use crate::history::{Better, Measurement};

const RESULT: &str = "bench:";

pub(super) fn read(text: &str, better: Option<Better>) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    // What a benchmark prints comes between its name and its result.
    let mut awaited = None;
    for (number, line) in (1..).zip(text.lines()) {
        let result = match named(line) {
            Some((name, rest)) => {
                let is_test =
                    matches!(rest.split([' ', ',']).next(), Some("ok" | "ignored" | "FAILED"));
                awaited = Some(name.to_owned()).filter(|_| !is_test);
                rest.rsplit_once(RESULT).map(|(_, result)| result)
            }
            None => line.trim_start().strip_prefix(RESULT),
        };
        if let Some(result) = result
            && let Some(name) = awaited.take()
        {
            measurements.push(
                measurement(&name, result, better).with_context(|| format!("line {number}"))?,
            );
        }
    }
    Ok(measurements)
}

/// A test's name, and what follows it. A CI log has a time or a label before each line.
fn named(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix("test ").or_else(|| {
        let after_blank =
            line.match_indices("test ").find(|&(at, _)| line[..at].ends_with([' ', '\t']));
        after_blank.map(|(at, word)| &line[at + word.len()..])
    })?;
    let (name, rest) = rest.rsplit_once(" ...")?;
    Some((name.trim(), rest.trim()))
}

fn measurement(name: &str, result: &str, better: Option<Better>) -> Result<Measurement> {
    let mut words = result.split_whitespace();
    let value = words.next().and_then(parse_number);
    let unit =
        words.next().filter(|unit| !unit.starts_with(|it: char| it == '(' || it.is_ascii_digit()));
    let (value, unit) = value.zip(unit).with_context(|| {
        format!(
            "expected a number such as 1,234.5 and a unit for `{name}`, found {:?}",
            result.trim()
        )
    })?;
    let spread = result
        .split_once("(+/-")
        .and_then(|(_, rest)| parse_number(rest.split_once(')')?.0.trim()));
    Ok(Measurement::new(name, value, unit, direction(better, name, unit)?).give_or_take(spread))
}
