//! `--inspect` and `scene edit`, on the real binary. The page and the routes are tested in `throng-sim`.

#[expect(dead_code, reason = "other tests use the rest")]
#[path = "../../../bench/perf/tests/cli/browser.rs"]
mod browser;
#[path = "../../tests/inspector/client.rs"]
mod client;
#[expect(dead_code, reason = "other tests use the rest")]
#[path = "../../tests/inspector/user.rs"]
mod user;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use self::client::Client;
use self::user::User;

/// Its `Health` is not the epidemic's.
const SCENE: &str = "Scene: Pond\nEntities:\n  - {Entity: 1, Name: Frog, Health: {points: 3}}\n";
const DACHA: &str =
    r#"{"scenes": [{"id": "s", "name": "A", "actors": [{"id": "a", "name": "Frog"}]}]}"#;

fn throng(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.current_dir(folder).args(words.split(' '));
    command
}

struct Running {
    process: Child,
    address: String,
    client: Client,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, client: Client::new(&address), address }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn each_model_starts_paused_and_plays_to_the_hash_of_a_plain_run() {
    let folder = TempDir::new().unwrap();
    for (model, x) in [
        ("epidemic", Value::Null),
        ("flock", json!("BirdPosition.x")),
        ("lj", json!("AtomPosition.x")),
        ("particles", json!("Position.x")),
        ("wolf-sheep", json!("GridPosition.x")),
    ] {
        let call = |option| {
            throng(folder.path(), &format!("run {model} --entities 500 --steps 12 {option}"))
        };
        let plain: Value =
            serde_json::from_slice(&call("--json").output().unwrap().stdout).unwrap();
        let mut running = Running::start(&mut call("--inspect"));
        let client = &running.client;
        assert_eq!(client.get("state")["mode"], "editing");
        assert_eq!(client.get("fields")["suggested"]["x"], x);
        client.post("step", json!({}));
        client.post("stop", json!({}));
        client.post("play", json!({}));
        client.wait(|| {
            _ = ["frame", "metrics", "schedule", "entities"].map(|route| client.get(route))
        });
        assert_eq!(
            client.get("hash"),
            json!({"step": plain["steps"], "hash": plain["state_hash"]}),
            "{model}"
        );
        assert!(client.refusal("save-scene", json!({})).contains("--save-scene"));
        assert!(client.refusal("save-checkpoint", json!({})).contains("--checkpoint"));
        client.post("quit", json!({}));
        assert!(running.process.wait().unwrap().success());
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn wrong_call_is_refused_before_anything_is_served() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("game.json"), DACHA).unwrap();
    for (words, cause) in [
        ("run flock --inspect --metrics m.csv", "cannot be used with '--metrics"),
        ("run flock --inspect 70000", "70000"),
        ("run flock --inspect --save-scene nowhere/a.yaml", "nowhere/a.yaml"),
        ("scene edit missing.yaml", "missing.yaml"),
        ("scene edit game.json --save-scene game.json", "would overwrite"),
    ] {
        let output = throng(folder.path(), words).output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &[][..]), "{words}");
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause), "{words}");
    }
}

#[test]
fn edited_scene_is_saved_in_place_unless_the_file_is_another_programs() {
    let folder = TempDir::new().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    fs::write(folder.path().join("pond.yaml"), SCENE).unwrap();
    fs::write(folder.path().join("game.json"), DACHA).unwrap();
    let renamed = |words| {
        let running = Running::start(&mut throng(folder.path(), words));
        running.client.post("edit", json!({"op": "rename", "entity": "0v1", "name": "Toad"}));
        running
    };

    let Running { client, .. } = &renamed("scene edit pond.yaml");
    client.post("step", json!({}));
    assert!(client.refusal("save-scene", json!({})).starts_with("Stop first"));
    client.post("stop", json!({}));
    client.post("save-scene", json!({}));
    assert!(read("pond.yaml").contains("Name: Toad\n    Health:\n      points: 3"));

    renamed("scene edit game.json").client.refusal("save-scene", json!({}));
    renamed("scene edit game.json --save-scene a.yaml").client.post("save-scene", json!({}));
    assert!(read("game.json") == DACHA && read("a.yaml").contains("Toad"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_warns_once_of_unsaved_edits() {
    use std::os::unix::process::ExitStatusExt;

    let folder = TempDir::new().unwrap();
    let mut running =
        Running::start(&mut throng(folder.path(), "run flock --entities 500 --inspect"));
    running.client.post("edit", json!({"op": "create"}));
    // After a second answer and a third, the turn that made the edit has ended.
    (0..2).for_each(|_| _ = running.client.get("state"));
    let interrupt = |process: &Child| {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -INT {}", process.id())])
                .status()
                .unwrap()
                .success()
        );
    };
    interrupt(&running.process);
    let mut notes = BufReader::new(running.process.stderr.take().unwrap()).lines();
    assert!(notes.any(|note| note.unwrap().contains("there are unsaved edits")));
    assert_eq!(running.client.get("state")["unsaved"], true);
    interrupt(&running.process);
    assert_eq!(running.process.wait().unwrap().signal(), Some(2));
}

#[test]
#[ignore = "needs chromium, and THRONG_TEST_DATA"]
fn level_of_a_real_game_can_be_browsed() {
    let scenes = Path::new(&env::var("THRONG_TEST_DATA").unwrap()).join("scenes");
    let running =
        Running::start(throng(&scenes, "scene edit gmtk-jam-2026.json --scene").arg("Level 1"));
    let mut user = User::visit(&running.address);
    user.sees("h1", "Level 1");
    user.sees_value("#x-field", "Transform.offsetX");
    user.sees("#sample", "entities");

    let wall = running.client.get("entities?limit=9")["rows"][3].take();
    assert_eq!(wall["name"], "Wall 3");
    let row = format!(r#".row[data-id={}]"#, wall["id"]);
    user.click(&row);
    user.sees(r#"[data-component="Transform"]"#, "offsetX2172");
    user.click(&format!("{row} .twisty"));
    user.sees(&format!(r#"{row} + [aria-level="2"]"#), "Template");
    user.has_no_complaint();
}
