//! Reading users' files as text, however they were saved.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde::de::DeserializeOwned;

const MOST_BYTES: u64 = 256 << 20;

/// The text of a file, or of standard input for `-`, with `\n` between its lines.
pub(crate) fn read(path: &Path) -> Result<String> {
    let read = || {
        let source: Box<dyn Read> = match path == Path::new("-") {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path)?),
        };
        let mut bytes = Vec::new();
        source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {} MiB", MOST_BYTES >> 20);
        Ok(decode(&bytes))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read(path)?).with_context(|| path.display().to_string())
}

pub(crate) fn decode(bytes: &[u8]) -> String {
    // A byte-order mark overrides this guess.
    let guess: &Encoding = match bytes {
        [1..=127, 0, _, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, ..) = guess.decode(bytes);
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text.into_owned(),
    }
}
