//! `init`: a suite and a GitHub Actions workflow for the project in the current folder.
//!
//! Invariant: nothing in a file that exists is lost. The suite may get one more workload.

mod project;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use self::project::Project;
use crate::arguments::Init;
use crate::git::Repository;
use crate::output::{self, Output, folder_of, tell};
use crate::suite::{self, Suite};
use crate::text;

const SUITE: &str = include_str!("suite.toml");
const WORKFLOW: &str = include_str!("workflow.yml");
const PAGES: &str = include_str!("pages.yml");
const WORKFLOW_PATH: &str = ".github/workflows/performance.yml";
/// The step of a workflow that does not know where to get the tool.
const NO_SOURCE: &str =
    "echo '::error::Put the command that installs throng-perf into this step.'; exit 1";

pub(crate) fn init(call: &Init) -> Result<()> {
    let here = Path::new(".").canonicalize().context("cannot find the current folder")?;
    let root = Repository::around(&here).map_or_else(|_| here.clone(), |it| it.root);
    let project = Project::in_folder(&here);
    let workloads = match &call.command {
        Some(command) => vec![("main".into(), command.clone())],
        None => project.workloads(),
    };
    let suite_path = here.join(suite::FILE_NAME);
    let install = call.install.clone().or_else(|| project.install_command(&root));
    let workflow = workflow(
        suite_path.strip_prefix(&root)?,
        install.as_deref().unwrap_or(NO_SOURCE),
        call.pages,
    );

    match &call.command {
        Some(command) if suite_path.exists() => add_workload(&suite_path, command)?,
        _ => {
            if create(&suite_path, &suite(project.build_command(), &workloads))?
                && workloads.is_empty()
            {
                tell(
                    "note",
                    &format!(
                        "found no Throng model here: add a [[workload]] to {}",
                        suite::FILE_NAME
                    ),
                );
            }
        }
    }
    let is_new = create(&root.join(WORKFLOW_PATH), &workflow)?;
    match install {
        _ if !is_new && (call.pages || call.install.is_some()) => {
            tell(
                "warning",
                &format!(
                    "--pages and --install only shape a new workflow; delete {WORKFLOW_PATH} to get one"
                ),
            );
        }
        None if is_new => tell(
            "warning",
            "throng-perf is not on crates.io, and this project has it from no place that a runner can reach. Until you \
             put a command such as `cargo install --locked --git URL throng-perf` into the workflow, its jobs fail",
        ),
        _ => {}
    }
    if is_new && call.pages {
        tell(
            "warning",
            "the workflow replaces this repository's site on GitHub Pages, which is public even if the repository is \
             private. Set the source of Pages to \"GitHub Actions\" in the repository's settings",
        );
    } else if is_new {
        tell(
            "note",
            "the dashboard is kept with each run of the workflow. --pages publishes it on GitHub Pages too, which \
             replaces the repository's site, and is public even if the repository is private",
        );
    }
    output::print("Try `throng-perf check --against HEAD`, and commit both files.\n")
}

fn add_workload(path: &Path, command: &str) -> Result<()> {
    let known = Suite::read_any(path)?.workloads;
    if let Some(same) = known.iter().find(|it| it.command == command) {
        return output::print(&format!(
            "{} has that command, as `{}`\n",
            path.display(),
            same.name
        ));
    }
    let mut names = (1..).map(|nth| if nth == 1 { "main".into() } else { format!("main-{nth}") });
    let name: String = names
        .find(|name| !known.iter().any(|it| it.has_name(name)))
        .expect("there is no last name");
    let text = format!("{}\n{}", text::read(path)?.trim_end(), workload(&name, command));
    Suite::parse(&text)
        .with_context(|| format!("cannot add a [[workload]] to {}", path.display()))?;
    Output::claim(path)?.write(&text)?;
    output::print(&format!("Added the workload `{name}` to {}\n", path.display()))
}

fn string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn workload(name: &str, command: &str) -> String {
    format!("\n[[workload]]\nname = {}\ncommand = {}\n", string(name), string(command))
}

fn suite(build: Option<String>, workloads: &[(String, String)]) -> String {
    let build = build.map_or("# build = \"make\"".into(), |it| format!("build = {}", string(&it)));
    let example = "\n# [[workload]]\n# name = \"main\"\n# command = \"./benchmark --json\"\n";
    let listed = if workloads.is_empty() {
        example.into()
    } else {
        workloads.iter().map(|(name, command)| workload(name, command)).collect::<String>()
    };
    SUITE.replace("@BUILD@", &build) + &listed
}

/// `suite` is relative to the repository's root.
fn workflow(suite: &Path, install: &str, has_pages: bool) -> String {
    // A JSON string is also a YAML string.
    let string = |text: &str| serde_json::Value::from(text).to_string();
    WORKFLOW
        .replace("@SUITE@", &string(&suite.to_string_lossy()))
        .replace("@INSTALL@", &string(install))
        + if has_pages { PAGES } else { "" }
}

/// Returns whether the file was missing.
fn create(path: &Path, text: &str) -> Result<bool> {
    let cannot = || format!("cannot write {}", path.display());
    fs::create_dir_all(folder_of(path)).with_context(cannot)?;
    let is_new = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
        file => {
            let written = file.with_context(cannot)?.write_all(text.as_bytes());
            written.inspect_err(|_| _ = fs::remove_file(path)).with_context(cannot)?;
            true
        }
    };
    let what = if is_new { "Wrote" } else { "Kept the existing" };
    output::print(&format!("{what} {}\n", path.display()))?;
    Ok(is_new)
}
