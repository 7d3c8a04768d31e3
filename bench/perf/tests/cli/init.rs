//! `init`: the workflow's own steps, run as GitHub would, against a bare repository on this machine.

use std::path::Path;
use std::process::Output;

use throng_testing::{Folder, assert_has, messages, stdout};
use yaml_rust2::YamlLoader;

use crate::{BINARY, Calls};

const WORKFLOW: &str = ".github/workflows/performance.yml";
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Runs a job's scripts in the clone `clone` until one fails, and returns the last one's output.
fn run_job(folder: &Folder, clone: &str, job: &str) -> Output {
    let workflow =
        YamlLoader::load_from_str(&folder.read(&format!("{clone}/{WORKFLOW}"))).unwrap().remove(0);
    let temporary = folder.path(&format!("{clone}-temp"));
    std::fs::create_dir_all(&temporary).unwrap();
    let (installed, built) = (folder.path("tools/bin"), Path::new(BINARY).parent().unwrap());
    let path =
        format!("{}:{}:{}", installed.display(), built.display(), std::env::var("PATH").unwrap());

    let mut last: Option<Output> = None;
    for step in workflow["jobs"][job]["steps"].as_vec().unwrap() {
        let Some(script) = step["run"].as_str() else { continue };
        let mut bash = folder.program("bash");
        bash.args(["-e", "-c", script]).current_dir(folder.path(clone)).env("PATH", &path);
        bash.env("RUNNER_TEMP", &temporary)
            .env("GITHUB_STEP_SUMMARY", temporary.join("summary.md"));
        bash.env("GITHUB_SHA", clone).env("GITHUB_REPOSITORY", "some/town");
        // Without optimisation the builds take a fraction of the time.
        bash.env("CARGO_INSTALL_ROOT", folder.path("tools"))
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        bash.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("install"));
        for (name, value) in
            [&workflow["env"], &step["env"]].into_iter().filter_map(|it| it.as_hash()).flatten()
        {
            bash.env(name.as_str().unwrap(), value.as_str().unwrap());
        }
        if !last.insert(bash.output().unwrap()).status.success() {
            break;
        }
    }
    last.unwrap()
}

fn init_in(folder: &Folder, project: &str, options: &str) {
    stdout(
        0,
        folder
            .command(&format!("init {options}"))
            .current_dir(folder.path(project))
            .output()
            .unwrap(),
    );
}

/// Commits the project `town`, and pushes it to a new remote.
fn publish(folder: &Folder) {
    folder.sh("git init -q --bare -b main remote; cd town; git add .; git commit -qm start");
    folder.sh("cd town; git remote add origin ../remote; git push -q origin HEAD:main");
}

fn runs_on_the_branch(folder: &Folder) -> usize {
    folder.sh("git -C remote ls-tree --name-only perf-history").lines().count()
}

#[test]
fn any_folder_gets_both_files_and_none_is_overwritten() {
    let folder = Folder::new();
    assert_has(&messages(&folder.command("init").output().unwrap()), &["add a [[workload]]"]);
    folder.assert_refused("record --history h", "has no [[workload]]");
    assert!(!folder.read(WORKFLOW).contains("@INSTALL@"));
    folder.write("throng-perf.toml", "mine").write(WORKFLOW, "mine too").text(0, "init");
    assert_eq!([folder.read("throng-perf.toml"), folder.read(WORKFLOW)], ["mine", "mine too"]);
}

#[test]
fn further_command_is_added_once_and_the_suite_keeps_what_it_had() {
    let folder = Folder::new();
    let commands = ["a", "b", "b"]
        .map(|it| format!("init --command 'echo {{\\\"run_seconds\\\": 1}} # {it}'"));
    folder.text(0, &commands[0]);
    let before = folder.read("throng-perf.toml");
    commands[1..].iter().for_each(|call| _ = folder.text(0, call));
    assert!(folder.read("throng-perf.toml").starts_with(&before));
    assert_eq!(folder.text(0, "record --history h").lines().count(), 2);
}

#[test]
fn pages_are_published_only_if_that_is_asked_for_and_with_a_warning() {
    for (call, is_published) in [("init", false), ("init --pages", true)] {
        let folder = Folder::new();
        let said = messages(&folder.command(call).output().unwrap());
        assert_has(&said, &["replaces", "public even if the repository is private"]);
        assert_eq!(folder.read(WORKFLOW).contains("pages"), is_published);
    }
}

#[test]
#[ignore = "needs git"]
fn workflow_installs_the_tool_only_from_where_a_runner_can_get_it() {
    let workflow = |copy: &str, script: &str| {
        let folder = Folder::new();
        let package = |name: &str| {
            format!("[package]\nname = '{name}'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n")
        };
        folder.write(
            "town/Cargo.toml",
            package("town") + &format!("[dependencies]\nthrong-sim.path = '{copy}/sim'"),
        );
        folder.write(&format!("town/{copy}/sim/Cargo.toml"), package("throng-sim"));
        folder.sh(&format!("cd town; git init -q; cd {copy}; {script}"));
        init_in(&folder, "town", "");
        folder.read(&format!("town/{WORKFLOW}"))
    };
    assert_has(&workflow("throng", ":"), &["--path throng/bench/perf", "submodules: recursive"]);
    let cloned = "git init -q; git commit -q --allow-empty -m one; git remote add origin git@example.org:a/throng.git";
    assert_has(&workflow("../throng", cloned), &["--git https://example.org/a/throng --rev "]);
    assert_has(
        &workflow("../throng", ":"),
        &["::error::Put the command that installs throng-perf"],
    );
}

#[test]
#[ignore = "reads this repository, and needs git and actionlint"]
fn this_projects_workflow_is_what_init_writes_and_passes_actionlint() {
    let folder = Folder::new();
    folder.sh("git init -q");
    folder.text(0, "init --install 'cargo install --locked --path bench/perf throng-perf'");
    assert_eq!(
        folder.read(WORKFLOW),
        std::fs::read_to_string(Path::new(REPOSITORY).join(WORKFLOW)).unwrap()
    );
    assert_eq!(folder.sh("actionlint && rm -r .github"), "");
    folder.text(0, "init --pages");
    assert_eq!(folder.sh("actionlint"), "");
}

#[test]
#[ignore = "needs git and bash"]
fn job_that_loses_the_race_to_push_keeps_both_runs() {
    let folder = Folder::new();
    folder.write("town/a b/result", r#"{"run_seconds": 1}"#).sh("git -C town init -q");
    init_in(&folder, "town/a b", r#"--command 'cat "result"' --install ': "a: b" # c'"#);
    publish(&folder);
    folder.sh(
        "for clone in first second; do git clone -q --depth 1 \"file://$PWD/remote\" $clone; done",
    );
    stdout(0, run_job(&folder, "first", "record"));

    // The first job's push lands between the second's fetch and its push.
    folder.sh("git -C remote branch -m perf-history winner");
    let hook = "#!/bin/sh\nrm \"$0\"\ngit --git-dir ../remote branch perf-history winner\n";
    folder.write("second/.git/hooks/pre-push", hook).sh("chmod +x second/.git/hooks/pre-push");
    stdout(0, run_job(&folder, "second", "record"));
    assert_eq!(runs_on_the_branch(&folder), 2);
    assert_has(&folder.read("second-temp/site/index.html"), &["2 runs", "some/town"]);
    assert_eq!(folder.sh("git -C second status --porcelain"), "");
}

/// It reads every wallet, so it cannot share a pass with `give`. It changes no state before step 12.
const AUDIT: &str = "
#[derive(Component, Clone)]
struct Audited;

fn audit(person: Entity, _: Query<&Wallet>, step: Step, mut commands: Commands) {
    if step.0 == 12 {
        commands.insert(person, Audited);
    }
}
";

#[test]
#[ignore = "installs throng-perf, builds a crate from `throng new`, and needs git and bash"]
fn workflow_records_and_gates_a_new_crate() {
    let folder = Folder::new();
    let manifest = Path::new(REPOSITORY).join("Cargo.toml");
    let mut new = folder.program(env!("CARGO"));
    // Without `-p`, the features are those that the tests were built with, so little is built again.
    new.args(["run", "-q", "--bin", "throng", "--manifest-path"]).arg(manifest);
    stdout(0, new.args(["--", "new", "town"]).output().unwrap());
    let edit = |file: &str, old: &str, new: &str| {
        assert_has(&folder.read(file), &[old]);
        folder.write(file, folder.read(file).replace(old, new));
    };
    edit("town/Cargo.toml", r#", features = ["parquet", "inspector"]"#, "");
    edit("town/src/main.rs", ".each(give)", ".each(give).each(audit)");
    folder.write("town/src/main.rs", folder.read("town/src/main.rs") + "fn audit(_: &Wallet) {}\n");
    folder.sh("git -C town init -q");
    let install = format!("cargo install --locked --path {REPOSITORY}/bench/perf");
    init_in(&folder, "town", &format!("--install '{install}'"));
    edit("town/throng-perf.toml", "--entities 100k", "--entities 200");
    edit("town/throng-perf.toml", "budget = 30", "budget = 15\nlayouts = 2");
    // The gate's two builds start from a copy of the first, which has built the dependencies.
    let head_start =
        format!("[ -d target ] || cp -a '{}' .;", folder.path("town/target").display());
    edit("town/throng-perf.toml", "cargo build", &format!("{head_start} cargo build"));
    folder.sh("mkdir town/target");
    publish(&folder);

    stdout(0, run_job(&folder, "town", "record"));
    assert!(folder.path("tools/bin/throng-perf").exists());
    assert_eq!(runs_on_the_branch(&folder), 1);
    assert_has(
        &folder.read("town-temp/site/index.html"),
        &["<h3>town</h3>", "receive", "allocations per step"],
    );

    edit("town/src/main.rs", "fn audit(_: &Wallet) {}\n", AUDIT);
    edit("town/throng-perf.toml", "= \"report\"", "= \"fail\"");
    folder.sh("cd town; git checkout -qb audit; git commit -qam audit; git checkout -q -; git merge -q --no-ff audit -m merge");
    stdout(3, run_job(&folder, "town", "gate"));
    let parts = [
        "The first step that differs is step 12",
        "in lock step",
        "| rows moved | 0 | 200 | +200 |",
        "`audit` is no longer fused with `give`: it now reads `Wallet` of any entity",
    ];
    assert_has(&folder.read("town-temp/summary.md"), &parts);
}
