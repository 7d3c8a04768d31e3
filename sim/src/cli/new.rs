//! `throng new`: a crate with a small model, ready to build.
//!
//! Its `main.rs` is this crate's example, so whatever tests the example tests the new crate's code.
//! Invariant: no file that exists is changed, and a failure leaves none behind.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use super::arguments::New;
use crate::error::reason;
use crate::words::quoted;
use crate::{Error, Result};

const MAIN: &str = include_str!("../../examples/wealth.rs");

/// Cargo refuses these as names of a binary, or they would clash with a dependency.
const TAKEN_NAMES: &[&str] =
    &["build", "deps", "examples", "incremental", "throng", "throng-sim", "throng-derive"];

/// Returns what is to be printed.
pub(super) fn new(call: &New) -> Result<String> {
    let folder = &call.folder;
    let refuse = |cause| Error::Usage(format!("cannot create {}: {cause}", folder.display()));
    let name = crate_name(folder).map_err(refuse)?;
    let source = Source::of(call)?;

    let mut files = vec![
        ("src/main.rs", MAIN.into()),
        ("Cargo.toml", manifest(&name, &source)),
        (".gitignore", "/target\n".into()),
    ];
    files.extend(source.lock_file().map(|text| ("Cargo.lock", text)));
    write_all(folder, &files).map_err(|error| refuse(reason(&error)))?;
    Ok(format!(
        "Created the crate `{name}` in {}, with its model in src/main.rs. In that folder, try:\n\n  \
         cargo run --release -- run\n  cargo test\n",
        folder.display()
    ))
}

/// Where the new crate gets Throng from.
enum Source {
    /// The root of a copy of the repository.
    Path(String),
    Git(String),
    Registry,
}

impl Source {
    fn of(call: &New) -> Result<Self> {
        let own = Path::new(env!("CARGO_MANIFEST_DIR"));
        match (&call.path, &call.git) {
            (Some(root), _) => Self::at(root)
                .map_err(|cause| Error::Usage(format!("--path {}: {cause}", root.display()))),
            (None, Some(url)) if url.contains("://") => Ok(Self::Git(url.clone())),
            (None, Some(url)) => Err(Error::Usage(format!(
                "--git must be a URL that starts with https://, ssh:// or file://, not {}",
                quoted(url)
            ))),
            // A registry unpacks a crate into a folder that is named after it and its version.
            (None, None) if !own.ends_with("sim") => Ok(Self::Registry),
            (None, None) => Self::at(own.parent().unwrap_or(own)).map_err(|_| {
                let gone = format!("this program's source is no longer at {}", own.display());
                Error::Usage(format!("{gone}; say where Throng is with --path DIR or --git URL"))
            }),
        }
    }

    fn at(root: &Path) -> Result<Self, String> {
        let root = root.canonicalize().map_err(|error| reason(&error))?;
        if !["kernel", "sim"].iter().all(|part| root.join(part).join("Cargo.toml").is_file()) {
            return Err("expected Throng's repository, with the folders kernel and sim".into());
        }
        let root = root.into_os_string().into_string();
        root.map(Self::Path).map_err(|_| "Cargo needs a path that is valid UTF-8".into())
    }

    /// The key and value that lead Cargo to the crate in `folder` of the repository.
    fn locate(&self, folder: &str) -> String {
        // A JSON string is also a TOML string.
        let string = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Path(root) => {
                format!("path = {}", string(&Path::new(root).join(folder).to_string_lossy()))
            }
            Self::Git(url) => format!("git = {}", string(url)),
            Self::Registry => format!("version = {}", string(env!("CARGO_PKG_VERSION"))),
        }
    }

    /// With it, the new crate gets the versions that Throng was tested with. Cargo drops the rest.
    fn lock_file(&self) -> Option<String> {
        let Self::Path(root) = self else { return None };
        fs::read_to_string(Path::new(root).join("Cargo.lock")).ok()
    }
}

fn manifest(name: &str, source: &Source) -> String {
    let [kernel, sim] = ["kernel", "sim"].map(|folder| source.locate(folder));
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[dependencies]
mimalloc = "0.1"
throng = {{ {kernel} }}
throng-sim = {{ {sim}, features = ["parquet", "inspector"] }}

# This crate stands alone, also in a folder below another workspace.
[workspace]
"#
    )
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

fn write_all(folder: &Path, files: &[(&str, String)]) -> io::Result<()> {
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
