//! `init`: a suite and a GitHub Actions workflow for the project in the current folder.
//!
//! Invariant: a file that exists is left as it is.

mod project;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use self::project::Project;
use crate::arguments::Init;
use crate::git::Repository;
use crate::output::{self, folder_of, tell};
use crate::suite;

const SUITE: &str = include_str!("suite.toml");
const WORKFLOW: &str = include_str!("workflow.yml");
const WORKFLOW_PATH: &str = ".github/workflows/performance.yml";

pub(crate) fn init(call: &Init) -> Result<()> {
    let here = Path::new(".").canonicalize().context("cannot find the current folder")?;
    let root = Repository::around(&here).map_or_else(|_| here.clone(), |it| it.root);
    let project = Project::in_folder(&here);
    let workloads = match &call.command {
        Some(command) => vec![("main".into(), command.clone())],
        None => project.workloads(),
    };
    let suite_path = here.join(suite::FILE_NAME);
    let install = call.install.clone().unwrap_or_else(|| project.install_command(&root));
    let workflow = workflow(suite_path.strip_prefix(&root)?, &install);

    let wrote_suite = create(&suite_path, &suite(project.build_command(), &workloads))?;
    let wrote_workflow = create(&root.join(WORKFLOW_PATH), &workflow)?;
    if wrote_suite && workloads.is_empty() {
        tell(
            "note",
            &format!("found no Throng model here: add a [[workload]] to {}", suite::FILE_NAME),
        );
    }
    if wrote_workflow && call.install.is_none() {
        tell("note", &format!("the workflow runs `{install}`; change that if a runner cannot"));
    }
    output::print(
        "Try `throng-perf check --against HEAD`, and commit both files. For the dashboard, set the \
         source of\nGitHub Pages to \"GitHub Actions\" in the repository's settings.\n",
    )
}

fn suite(build: Option<String>, workloads: &[(String, String)]) -> String {
    let string = |text: &str| toml::Value::from(text).to_string();
    let build = build.map_or("# build = \"make\"".into(), |it| format!("build = {}", string(&it)));
    let workload = |(name, command): &(String, String)| {
        format!("\n[[workload]]\nname = {}\ncommand = {}\n", string(name), string(command))
    };
    let example = "\n# [[workload]]\n# name = \"main\"\n# command = \"./benchmark --json\"\n";
    let listed = if workloads.is_empty() {
        example.into()
    } else {
        workloads.iter().map(workload).collect::<String>()
    };
    SUITE.replace("@BUILD@", &build) + &listed
}

/// `suite` is relative to the repository's root.
fn workflow(suite: &Path, install: &str) -> String {
    // A JSON string is also a YAML string.
    let string = |text: &str| serde_json::Value::from(text).to_string();
    WORKFLOW
        .replace("@SUITE@", &string(&suite.to_string_lossy()))
        .replace("@INSTALL@", &string(install))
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
