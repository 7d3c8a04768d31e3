//! What a Cargo project shows of itself without being built: its models, and where it gets Throng.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use walkdir::WalkDir;

use crate::git::Repository;

/// Large enough to use every core, and short enough for many pairs.
const SIZE: &str = "--entities 100k --steps 50";

/// Part of what `cargo metadata` prints. A folder that Cargo does not know has no packages.
#[derive(Default, Deserialize)]
pub(super) struct Project {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// `None` unless it is for tests or the build script.
    kind: Option<String>,
    source: Option<String>,
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Project {
    pub(super) fn in_folder(folder: &Path) -> Self {
        let mut cargo = Command::new("cargo");
        cargo.args(["metadata", "--no-deps", "--format-version", "1"]).current_dir(folder);
        let metadata = cargo.output().ok();
        metadata.and_then(|it| serde_json::from_slice(&it.stdout).ok()).unwrap_or_default()
    }

    pub(super) fn build_command(&self) -> Option<String> {
        let binaries =
            self.simulations().map(|(package, name)| format!(" -p {} --bin {name}", package.name));
        (!self.packages.is_empty())
            .then(|| format!("cargo build --release{}", binaries.collect::<String>()))
    }

    /// A name and a command for each model.
    pub(super) fn workloads(&self) -> Vec<(String, String)> {
        let is_alone = self.simulations().count() == 1;
        let mut workloads = Vec::new();
        for (package, binary) in self.simulations() {
            let run = format!("target/release/{binary} run");
            match &package.models()[..] {
                models @ [_, _, ..] => workloads.extend(models.iter().map(|model| {
                    let name = if is_alone { model.clone() } else { format!("{binary}/{model}") };
                    (name, format!("{run} {} {SIZE}", quoted(model)))
                })),
                _ => workloads.push((binary.into(), format!("{run} {SIZE}"))),
            }
        }
        workloads
    }

    /// It takes throng-perf from the same place as throng-sim, unless a runner cannot reach that. `root` is where
    /// the command will run.
    pub(super) fn install_command(&self, root: &Path) -> Option<String> {
        let sim = self.packages.iter().find_map(Package::throng_sim)?;
        let copy = sim.path.as_deref().and_then(Path::parent);
        let url = sim.source.as_deref().and_then(|it| it.strip_prefix("git+"));
        let source = match (copy, url) {
            (Some(copy), _) if copy.starts_with(root) => {
                format!(
                    "--path {}",
                    quoted(&copy.strip_prefix(root).ok()?.join("bench/perf").to_string_lossy())
                )
            }
            (Some(copy), _) => {
                let clone = Repository::around(copy).ok()?;
                format!(
                    "--git {} --rev {}",
                    quoted(&clone.web_address()?),
                    clone.commit("HEAD").ok()?.id
                )
            }
            (_, Some(url)) => {
                let pin =
                    url.split_once('?').and_then(|(url, pin)| Some((url, pin.split_once('=')?)));
                match pin {
                    Some((url, (kind, name))) => {
                        format!("--git {} --{kind} {}", quoted(url), quoted(name))
                    }
                    None => format!("--git {}", quoted(url)),
                }
            }
            _ => return None,
        };
        Some(format!("cargo install --locked {source} throng-perf"))
    }

    /// The binaries that use throng-sim's command line.
    fn simulations(&self) -> impl Iterator<Item = (&Package, &str)> {
        let has_command_line = |package: &&Package| {
            let is_entry =
                |text: String| text.contains("throng_sim::main") || text.contains("Catalog::new");
            package.throng_sim().is_some() && package.sources().any(is_entry)
        };
        self.packages.iter().filter(has_command_line).flat_map(|package| {
            let binaries = package.targets.iter().filter(|target| target.kind == ["bin"]);
            binaries.map(move |target| (package, &*target.name))
        })
    }
}

impl Package {
    fn throng_sim(&self) -> Option<&Dependency> {
        self.dependencies.iter().find(|it| it.name == "throng-sim" && it.kind.is_none())
    }

    fn sources(&self) -> impl Iterator<Item = String> {
        let files = WalkDir::new(self.manifest_path.with_file_name("src")).sort_by_file_name();
        let files = files.into_iter().flatten().map(|entry| entry.into_path());
        let rust = files.filter(|path| path.extension().is_some_and(|it| it == "rs"));
        rust.filter_map(|path| fs::read_to_string(path).ok())
    }

    /// The first `const NAME` after each `impl Model for`.
    fn models(&self) -> Vec<String> {
        let name =
            |rest: &str| Some(rest.split_once("const NAME")?.1.split('"').nth(1)?.to_owned());
        let names =
            |text: String| Vec::from_iter(text.split("Model for ").skip(1).filter_map(name));
        self.sources().flat_map(names).collect()
    }
}

fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}
