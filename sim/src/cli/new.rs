//! `throng new`: a crate with a small model, ready to build.
//!
//! Its `main.rs` is this crate's example, so whatever tests the example tests the new crate's code.
//! Invariant: no file that exists is changed, and a failure leaves none behind.

use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use throng_common::files::reason;

use super::arguments::New;
use crate::io::words::quoted;
use crate::io::{Error, Result};

const MAIN: &str = include_str!("../../examples/wealth.rs");

/// Where this crate's source was when it was built.
const OWN_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a new crate needs of Throng.
const PACKAGES: [&str; 4] = ["throng", "throng-common", "throng-derive", "throng-sim"];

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
    Git {
        url: String,
        commit: Option<String>,
    },
    Registry,
    /// A folder in which the packages of `cargo package` lie unpacked.
    Packages(PathBuf),
}

impl Source {
    fn of(call: &New) -> Result<Self> {
        match (&call.path, &call.git) {
            (Some(root), _) => Self::at(root)
                .map_err(|cause| Error::Usage(format!("--path {}: {cause}", root.display()))),
            (None, Some(url)) if url.contains("://") => {
                Ok(Self::Git { url: url.clone(), commit: None })
            }
            (None, Some(url)) => Err(Error::Usage(format!(
                "--git must be a URL that starts with https://, ssh:// or file://, not {}",
                quoted(url)
            ))),
            (None, None) => Self::own(),
        }
    }

    /// Where this program got Throng from.
    fn own() -> Result<Self> {
        let own = Path::new(OWN_FOLDER);
        let root = own.parent().unwrap_or(own);
        // A package unpacks into a folder that is named after it and its version.
        if !own.ends_with("sim") {
            let in_registry = root.parent().is_some_and(|it| it.ends_with("registry/src"));
            let has_all = PACKAGES.iter().all(|name| unpacked(root, name).is_dir());
            return Ok(if has_all && !in_registry {
                Self::Packages(root.into())
            } else {
                Self::Registry
            });
        }
        let installed = env::current_exe().ok().and_then(|program| {
            let list = fs::read_to_string(program.parent()?.with_file_name(".crates.toml")).ok()?;
            Self::installed_from_git(&list, root.file_name()?.to_str()?)
        });
        installed.or_else(|| Self::at(root).ok()).ok_or_else(|| {
            let gone = format!("this program's source is no longer at {OWN_FOLDER}");
            Error::Usage(format!("{gone}; say where Throng is with --path DIR or --git URL"))
        })
    }

    /// `cargo install --git` builds in a `checkout` that is named after the commit, and that Cargo may
    /// delete. Its `list` of what is installed has the URL.
    fn installed_from_git(list: &str, checkout: &str) -> Option<Self> {
        list.lines().find_map(|line| {
            let source = line.strip_prefix("\"throng-models ")?.split_once("(git+")?.1;
            let (url, commit) = source.split_once(")\"")?.0.rsplit_once('#')?;
            let url = url.split_once('?').map_or(url, |(url, _branch)| url).into();
            commit.starts_with(checkout).then(|| Self::Git { url, commit: Some(commit.into()) })
        })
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
        match self {
            Self::Path(root) => path_to(&Path::new(root).join(folder)),
            Self::Git { url, commit: None } => format!("git = {}", string(url)),
            Self::Git { url, commit: Some(commit) } => {
                format!("git = {}, rev = {}", string(url), string(commit))
            }
            Self::Registry | Self::Packages(_) => format!("version = {}", string(VERSION)),
        }
    }

    /// Packages name each other by version alone, so Cargo must be told where they all are.
    fn patches(&self) -> String {
        let Self::Packages(root) = self else { return String::new() };
        let patch = |name| format!("{name} = {{ {} }}\n", path_to(&unpacked(root, name)));
        format!("\n[patch.crates-io]\n{}", PACKAGES.map(patch).concat())
    }

    /// With it, the new crate gets the versions that Throng was tested with. Cargo drops the rest.
    fn lock_file(&self) -> Option<String> {
        let read = |folder: &Path| fs::read_to_string(folder.join("Cargo.lock")).ok();
        match self {
            Self::Path(root) => read(root.as_ref()),
            _ => Path::new(OWN_FOLDER).ancestors().take(2).find_map(read),
        }
    }
}

fn unpacked(root: &Path, package: &str) -> PathBuf {
    root.join(format!("{package}-{VERSION}"))
}

fn path_to(folder: &Path) -> String {
    format!("path = {}", string(&folder.to_string_lossy()))
}

/// A JSON string is also a TOML string.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn manifest(name: &str, source: &Source) -> String {
    let [kernel, sim] = ["kernel", "sim"].map(|folder| source.locate(folder));
    let patches = source.patches();
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[dependencies]
mimalloc = "0.1"
throng = {{ {kernel} }}
throng-sim = {{ {sim}, features = ["parquet", "inspector"] }}
{patches}
# Throng's command line uses these, but no step does, so optimising them would only lengthen the build.
# If your model comes to use one, remove its line.
[profile.release.package]
clap_builder.opt-level = 0
indicatif.opt-level = 0
plotters.opt-level = 0
rustix.opt-level = 0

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

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn an_installation_from_git_leads_back_to_its_url_and_commit() {
        let list = r#"[v1]
"other 1.0.0 (git+https://example.com/other#abc1234f)" = ["other"]
"throng-models 0.1.0 (git+https://example.com/throng?branch=main#abc1234e)" = ["throng"]
"#;
        let source = Source::installed_from_git(list, "abc1234").unwrap();
        assert_eq!(source.locate("sim"), r#"git = "https://example.com/throng", rev = "abc1234e""#);
        assert!(Source::installed_from_git(list, "my-clone").is_none());
    }
}
