//! What criterion prints: `NAME  time:   [1.10 ms 1.20 ms 1.30 ms]`, among other lines.
//!
//! A long name has the line before to itself. A change since the last run looks alike, but is in percent.

use anyhow::{Context, Result};

use super::results::{direction, quantity};
use crate::history::{Better, Measurement, Unit};

const TIME: &str = "time:   [";

pub(super) fn is_result(line: &str) -> bool {
    line.contains(TIME) && !line.contains("%]")
}

pub(super) fn read(text: &str, better: Option<Better>) -> Result<Vec<Measurement>> {
    let lines: Vec<_> = text.lines().map(without_time_stamp).collect();
    let mut measurements = Vec::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| is_result(line)) {
        let (name, figures) = line.rsplit_once(TIME).expect("it is a result");
        let is_name = |line: &&str| !line.trim().is_empty() && !line.starts_with("Benchmarking ");
        let name = [name].into_iter().chain(lines[..at].iter().rev().copied()).find(is_name);
        let words: Vec<_> = figures.trim_end().trim_end_matches(']').split_whitespace().collect();
        let figures: Option<Vec<_>> = words.chunks(2).map(|it| quantity(&it.join(" "))).collect();
        let (name, [low, (value, unit), high]) =
            name.zip(figures.and_then(|it| <[_; 3]>::try_from(it).ok())).with_context(|| {
                format!(
                    "line {}: expected a name and three times such as 1.20 ms, found {:?}",
                    at + 1,
                    line.trim()
                )
            })?;
        // Each of the three has the multiple that suits it.
        let range =
            [low, high].map(|(end, own)| end * Unit::of(&own).scale / Unit::of(&unit).scale);
        let (name, unit) = (name.trim(), format!("{unit}/iter"));
        measurements.push(Measurement {
            range: Some(range),
            ..Measurement::new(name, value, &unit, direction(better, name, &unit)?)
        });
    }
    Ok(measurements)
}

/// The log of a job on GitHub has one before each line.
fn without_time_stamp(line: &str) -> &str {
    line.split_once(' ')
        .filter(|(first, _)| first.parse::<jiff::Timestamp>().is_ok())
        .map_or(line, |it| it.1)
}
