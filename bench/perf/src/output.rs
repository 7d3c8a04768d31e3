//! Standard output, messages, and files that are claimed before the work starts.
//!
//! Nothing here uses `println!`, which panics when its stream is closed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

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

/// A file that is known to be writable, and stays as it was until it is written.
pub(crate) struct Output {
    path: PathBuf,
    file: File,
    /// Whether the file exists only because it was claimed.
    is_placeholder: bool,
}

impl Output {
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let is_placeholder = path.symlink_metadata().is_err();
        let file = fs::create_dir_all(folder_of(path))
            .and_then(|()| File::options().write(true).create(true).truncate(false).open(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.into(), file, is_placeholder })
    }

    pub(crate) fn write(mut self, text: &str) -> Result<()> {
        let emptied = if self.path.is_file() { self.file.set_len(0) } else { Ok(()) };
        let written = emptied.and_then(|()| self.file.write_all(text.as_bytes()));
        self.is_placeholder &= written.is_err();
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
