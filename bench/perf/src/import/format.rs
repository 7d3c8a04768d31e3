//! Which tool wrote a file, by its shape.

use std::borrow::Cow;

use anyhow::{Result, bail};
use serde_json::Value;

use super::{action, bencher, criterion_console, divan, google, hyperfine, jmh, libtest, pytest};
use crate::history::{Better, Measurement};

const KNOWN: &str = "These are read:
  criterion's output folder, or what it prints
  what divan prints
  libtest's lines, like `test NAME ... bench: 1,234 ns/iter`
  the JSON of hyperfine, Google Benchmark, pytest-benchmark and JMH
  Bencher Metric Format, versions 0 and 1
  github-action-benchmark's data.js, and its custom JSON
  one series, like {\"values\": [1, 2], \"better\": \"lower\"}";

pub(super) enum Contents {
    /// A `data.js`, with or without its prefix.
    History,
    Values,
    /// The name of the format, and the results.
    Run(&'static str, Vec<Measurement>),
}

pub(super) fn recognise(text: &str, better: Option<Better>) -> Result<Contents> {
    let start = text.trim_start();
    let is_array =
        start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
    match start {
        _ if start.starts_with(action::PREFIX) => Ok(Contents::History),
        _ if is_array || start.starts_with('{') => json(&without_non_numbers(text), better),
        _ => printed(&console::strip_ansi_codes(text), better),
    }
}

/// Google Benchmark and Python write these words, as for the spread of a counter that is always 0.
fn without_non_numbers(text: &str) -> Cow<'_, str> {
    let words =
        ["\": NaN", "\": Infinity", "\": -Infinity"].into_iter().filter(|word| text.contains(word));
    words.fold(text.into(), |text, word| text.replace(word, "\": null").into())
}

fn json(text: &str, better: Option<Better>) -> Result<Contents> {
    let value: Value = serde_json::from_str(text)?;
    let first = &value["benchmarks"][0];
    let (format, results) = match &value {
        Value::Array(_) if value[0].get("primaryMetric").is_some() => {
            ("jmh", jmh::read(text, better))
        }
        Value::Array(all)
            if all
                .first()
                .is_none_or(|it| it.get("name").is_some() || it.get("value").is_some()) =>
        {
            ("custom", action::custom(text, better))
        }
        Value::Object(all) if all.values().next().is_none_or(bencher::is_benchmark) => {
            ("bencher", bencher::read(all, better))
        }
        _ if value.get("values").is_some() => return Ok(Contents::Values),
        _ if value.get("entries").is_some() => return Ok(Contents::History),
        _ if value["results"][0].get("command").is_some() => ("hyperfine", hyperfine::read(text)),
        _ if first.get("stats").is_some() => ("pytest-benchmark", pytest::read(text)),
        _ if value.get("context").is_some() || first.get("real_time").is_some() => {
            ("google-benchmark", google::read(text))
        }
        _ => bail!("this JSON is of no known format. {KNOWN}"),
    };
    Ok(Contents::Run(format, results?))
}

/// One `cargo bench` may run the harnesses of all three.
fn printed(text: &str, better: Option<Better>) -> Result<Contents> {
    let has = |is_sign: fn(&str) -> bool| text.lines().any(is_sign);
    let mut found = vec![("libtest", libtest::read(text, better)?)];
    if has(criterion_console::is_result) {
        found.push(("criterion", criterion_console::read(text, better)?));
    }
    if has(divan::is_header) {
        found.push(("divan", divan::read(text)?));
    }
    let Some(&(format, _)) = found.iter().find(|(_, results)| !results.is_empty()) else {
        bail!("found no result in a known format. {KNOWN}");
    };
    Ok(Contents::Run(format, found.into_iter().flat_map(|(_, results)| results).collect()))
}
