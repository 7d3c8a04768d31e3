//! `throng new` writes a crate that builds as it is. Its code is also `throng-sim`'s example, which
//! every `cargo test` compiles and tests.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use throng_testing::{Folder, messages};

use crate::calls::Calls;

fn cargo(folder: &Path, call: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(call.split(' ')).current_dir(folder);
    // The workspace's own, where most dependencies are already built.
    cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "cargo {call}: {}", messages(&output));
    assert!(!messages(&output).contains("warning"), "cargo {call}: {}", messages(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// The crate as Cargo understands it.
fn package(folder: &Path) -> Value {
    let metadata = cargo(folder, "metadata --no-deps --offline --format-version 1");
    serde_json::from_str::<Value>(&metadata).unwrap()["packages"][0].take()
}

#[test]
fn crate_is_the_tested_example_and_depends_on_this_source() {
    let folder = Folder::new().with("Cargo.toml", "[workspace]\n");
    folder.text("new town");
    assert_eq!(folder.read("town/src/main.rs"), include_str!("../../../examples/wealth.rs"));
    let sim = &package(&folder.path("town"))["dependencies"][2];
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize().unwrap();
    assert_eq!(sim["path"], source.to_str().unwrap());
    assert_eq!(sim["features"][0], "parquet");
}

#[test]
fn any_folder_gives_a_name_that_cargo_takes() {
    let folder = Folder::new();
    for (typed, name) in
        [("a/My Town.2", "my-town-2"), ("3d", "model-3d"), ("build", "model-build")]
    {
        assert!(folder.command("new").arg(typed).output().unwrap().status.success());
        assert_eq!(package(&folder.path(typed))["name"], name);
    }
}

#[test]
fn source_may_be_a_path_or_a_git_url() {
    let folder = Folder::new();
    folder.text("new a --git file:///throng.git");
    assert_eq!(package(&folder.path("a"))["dependencies"][1]["source"], "git+file:///throng.git");

    for part in ["kernel", "sim"] {
        folder.text(&format!("new copy's/{part}"));
    }
    folder.text("new b --path copy's");
    let kernel = folder.path("copy's/kernel").canonicalize().unwrap();
    assert_eq!(package(&folder.path("b"))["dependencies"][1]["path"], kernel.to_str().unwrap());

    folder.assert_refused("new c --path a", "expected Throng's repository");
    folder.assert_refused("new c --git throng", "must be a URL");
    assert!(!folder.path("c").exists());
}

#[test]
fn folder_in_use_is_left_alone() {
    let folder = Folder::new().with("Cargo.toml", "mine");
    folder.assert_refused("new .", "the folder is not empty");
    folder.assert_refused("new Cargo.toml", "cannot create Cargo.toml");
    assert_eq!(folder.read("Cargo.toml"), "mine");
}

#[test]
#[ignore = "builds Throng once more"]
fn crate_builds_passes_its_test_and_has_the_command_line() {
    let folder = Folder::new();
    folder.text("new town");
    let town = folder.path("town");
    assert!(cargo(&town, "test").contains("1 passed"));
    assert!(cargo(&town, "run -- run --entities 100 --json").contains(r#""model":"wealth""#));
}
