//! Where a new crate gets Throng from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use throng_common::files::reason;

use crate::cli::arguments::New;
use crate::io::words::quoted;
use crate::io::{Error, Result};

/// Where this crate's source was when it was built.
const OWN_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a new crate needs of Throng.
const PACKAGES: [&str; 4] = ["throng", "throng-common", "throng-derive", "throng-sim"];

pub(super) enum Source {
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
    pub(super) fn of(call: &New) -> Result<Self> {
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
    pub(super) fn locate(&self, folder: &str) -> String {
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
    pub(super) fn patches(&self) -> String {
        let Self::Packages(root) = self else { return String::new() };
        let patch = |name| format!("{name} = {{ {} }}\n", path_to(&unpacked(root, name)));
        format!("\n[patch.crates-io]\n{}", PACKAGES.map(patch).concat())
    }

    /// With it, the new crate gets the versions that Throng was tested with. Cargo drops the rest.
    pub(super) fn lock_file(&self) -> Option<String> {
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
