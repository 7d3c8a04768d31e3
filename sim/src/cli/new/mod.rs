//! `throng new`: a crate with a small model, ready to build.
//!
//! Invariant: no file that exists is changed, and a failure leaves none behind.

mod files;
mod source;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use throng_common::files::reason;

use self::files::File;
use self::source::Source;
use super::arguments::New;
use crate::io::{Error, Result};

/// Cargo refuses these as names of a binary, or they would clash with a dependency.
const TAKEN_NAMES: &[&str] = &[
    "build",
    "deps",
    "examples",
    "incremental",
    "throng",
    "throng-common",
    "throng-derive",
    "throng-sim",
];

/// Returns what is to be printed.
pub(super) fn new(call: &New) -> Result<String> {
    let folder = &call.folder;
    let refuse = |cause| Error::Usage(format!("cannot create {}: {cause}", folder.display()));
    let name = crate_name(folder).map_err(refuse)?;
    let source = Source::of(call)?;

    let mut files =
        if call.python { files::package(&name, &source) } else { files::program(&name, &source) };
    files.extend(source.lock_file().map(|text| ("Cargo.lock".into(), text)));
    write_all(folder, &files).map_err(|error| refuse(reason(&error)))?;
    let python = format!(
        "  pip install .\n  python -c \"import {module}; print({module}.load('wealth').run().metrics)\"\n",
        module = files::module_name(&name)
    );
    let (model, python) = if call.python { ("lib", &*python) } else { ("main", "") };
    Ok(format!(
        "Created the crate `{name}` in {}, with its model in src/{model}.rs. In that folder, try:\n\n  \
         cargo run --release -- run\n  cargo test\n{python}",
        folder.display()
    ))
}

/// The folder's name, in the letters that Cargo allows.
fn crate_name(folder: &Path) -> Result<String, String> {
    let whole = folder.canonicalize().or_else(|_| path::absolute(folder));
    let whole = whole.map_err(|error| reason(&error))?;
    let name = whole.file_name().ok_or("it has no name to give to the crate")?.to_string_lossy();
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    let is_usable = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && !TAKEN_NAMES.contains(&&*name.replace('_', "-"));
    Ok(if is_usable { name } else { format!("model-{name}").trim_end_matches('-').into() })
}

fn write_all(folder: &Path, files: &[File]) -> io::Result<()> {
    let is_new = match fs::read_dir(folder) {
        Ok(mut entries) => {
            match entries.all(|entry| entry.is_ok_and(|e| e.file_name() == ".git")) {
                true => false,
                false => return Err(io::Error::other("the folder is not empty")),
            }
        }
        Err(error) if error.kind() == ErrorKind::NotFound => true,
        Err(error) => return Err(error),
    };
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| folder.join(name)).collect();
    let outcome = fs::create_dir_all(folder.join("src")).and_then(|()| {
        paths.iter().zip(files).try_for_each(|(path, (_, text))| fs::write(path, text))
    });
    if outcome.is_err() {
        paths.iter().for_each(|path| _ = fs::remove_file(path));
        let _ = fs::remove_dir(folder.join("src"));
        if is_new {
            let _ = fs::remove_dir(folder);
        }
    }
    outcome
}
