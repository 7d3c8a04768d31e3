//! Standard output, messages, and files that are claimed before the work starts.
//!
//! Nothing here uses `println!`, which panics when its stream is closed.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use throng_common::files::AtomicFile;

pub(crate) fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.context("cannot write to standard output")
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key is a string") + "\n"
}

/// Writes a message to standard error. If that fails, there is nobody left to tell.
pub(crate) fn tell(label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(one_line).collect();
    let label = console::style(format!("{label}:")).for_stderr().bold();
    let _ = writeln!(io::stderr(), "{label} {}", lines.join("\n"));
}

/// Users' text, with the characters that would steer a terminal spelled out.
pub(crate) fn one_line(text: &str) -> String {
    let spell = |letter: char| match letter.is_control() {
        true => letter.escape_debug().to_string(),
        false => letter.to_string(),
    };
    text.chars().map(spell).collect()
}

/// A file that is known to be writable, and is replaced all at once when it is written.
pub(crate) struct Output(AtomicFile);

impl Output {
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let file = fs::create_dir_all(folder_of(path)).map(|()| AtomicFile::new(path));
        file.and_then(|file| file.check().map(|()| Self(file))).with_context(|| cannot_write(path))
    }

    pub(crate) fn write(self, text: &str) -> Result<()> {
        let written = self.0.write(|file| file.write_all(text.as_bytes()));
        written.with_context(|| cannot_write(self.0.path()))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
