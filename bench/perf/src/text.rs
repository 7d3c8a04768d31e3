//! Reading users' files as text, however they were saved.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use throng_common::text::decode;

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
        Ok(decode(bytes).text)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read(path)?).with_context(|| path.display().to_string())
}
