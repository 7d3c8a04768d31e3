//! `--inspect` and `scene edit`, on the real binary. The page and the routes are tested in `throng-sim`.

#[path = "../support/calls.rs"]
mod calls;
mod editing;
mod pictures;
mod repeating;

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::process::Command;

use serde_json::{Value, json};
use throng_testing::{Client, Folder, Running, User, real_data};

use self::calls::Calls;

/// Its `Health` is not the epidemic's.
const SCENE: &str = "Scene: Pond\nEntities:\n  - {Entity: 1, Name: Frog, Health: {points: 3}}\n";
const DACHA: &str =
    r#"{"scenes": [{"id": "s", "name": "A", "actors": [{"id": "a", "name": "Frog"}]}]}"#;

struct Served {
    process: Running,
    address: String,
    client: Client,
}

impl Served {
    fn run(folder: &Folder, words: &str) -> Self {
        Self::start(&mut folder.command(&format!("run {words} --inspect")))
    }

    fn play(&self, until: u64) {
        self.post("speed", json!({"speed": null}));
        self.post("play", json!({"until": until}));
        assert_eq!(self.wait(|| {})["step"], until);
    }

    /// The id of the first match.
    fn first(&self, search: &str) -> Value {
        self.get(&format!("entities?search={search}"))["rows"][0]["id"].take()
    }

    fn count(&self, search: &str) -> Value {
        self.get(&format!("entities?search={search}"))["total"].take()
    }

    fn start(command: &mut Command) -> Self {
        let mut process = Running::start(command);
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, client: Client::new(&address), address }
    }
}

impl Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

#[test]
fn each_model_starts_paused_and_plays_to_the_hash_of_a_plain_run() {
    let folder = Folder::new();
    for (model, x) in [
        ("epidemic", Value::Null),
        ("flock", json!("BirdPosition.x")),
        ("lj", json!("AtomPosition.x")),
        ("particles", json!("Position.x")),
        ("wolf-sheep", json!("GridPosition.x")),
    ] {
        let call = format!("run {model} --entities 500 --steps 12");
        let plain = folder.json(&call);
        let mut running = Served::start(folder.command(&call).arg("--inspect"));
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
    assert!(folder.names("").is_empty());
}

#[test]
fn wrong_call_is_refused_before_anything_is_served() {
    let folder = Folder::new();
    folder.write("game.json", DACHA);
    for (words, cause) in [
        ("run flock --inspect --metrics m.csv", "cannot be used with '--metrics"),
        ("run flock --inspect 70000", "70000"),
        ("run flock --inspect --save-scene nowhere/a.yaml", "nowhere/a.yaml"),
        ("scene edit missing.yaml", "missing.yaml"),
        ("scene edit game.json --save-scene game.json", "would overwrite"),
    ] {
        folder.assert_refused(words, cause);
    }
}

#[test]
fn edited_scene_is_saved_in_place_unless_the_file_is_another_programs() {
    let folder = Folder::new();
    folder.write("pond.yaml", SCENE);
    folder.write("game.json", DACHA);
    let renamed = |words| {
        let running = Served::start(&mut folder.command(words));
        running.client.post("edit", json!({"op": "rename", "entity": "0v1", "name": "Toad"}));
        running
    };

    let Served { client, .. } = &renamed("scene edit pond.yaml");
    client.post("step", json!({}));
    assert!(client.refusal("save-scene", json!({})).starts_with("Stop first"));
    client.post("stop", json!({}));
    client.post("save-scene", json!({}));
    assert!(folder.read("pond.yaml").contains("Name: Toad\n    Health:\n      points: 3"));

    renamed("scene edit game.json").client.refusal("save-scene", json!({}));
    renamed("scene edit game.json --save-scene a.yaml").client.post("save-scene", json!({}));
    assert!(folder.read("game.json") == DACHA && folder.read("a.yaml").contains("Toad"));
}

#[test]
fn file_that_was_never_opened_is_replaced_only_at_the_second_asking() {
    let folder = Folder::new();
    folder.write("pond.yaml", SCENE);
    folder.write("game.json", DACHA);
    let Served { client, .. } =
        &Served::start(&mut folder.command("scene edit pond.yaml --save-scene game.json"));
    assert!(client.refusal("save-scene", json!({})).contains("game.json was not opened here"));
    assert_eq!(folder.read("game.json"), DACHA);
    client.post("save-scene", json!({}));
    assert!(folder.read("game.json").contains("Pond"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs chromium"]
fn page_says_when_the_process_is_suspended_and_when_it_has_started_again() {
    use throng_testing::signal;

    let folder = Folder::new();
    let mut running =
        Served::start(&mut folder.command("run flock --entities 50 --inspect --steps 1M"));
    let mut user = User::visit(&running.address);
    user.click("#play");
    user.sees("#rate", "/s");
    signal("STOP", running.process.id());
    user.sees("#banner", "may be suspended");
    assert_eq!(user.browser.texts("#mode, #rate"), json!(["No answer", ""]));
    signal("CONT", running.process.id());
    user.sees("#mode", "Playing");

    running.client.post("quit", json!({}));
    running.process.wait().unwrap();
    user.sees("#banner", "may have ended");
    let port = running.client.host.split_once(':').unwrap().1;
    let _again =
        Served::start(&mut folder.command(&format!("run flock --entities 50 --inspect {port}")));
    user.sees("#banner", "This address is old");
}

#[cfg(unix)]
#[test]
fn ctrl_c_warns_once_of_unsaved_edits() {
    use std::os::unix::process::ExitStatusExt;

    use throng_testing::signal;

    let folder = Folder::new();
    let mut running = Served::start(&mut folder.command("run flock --entities 500 --inspect"));
    running.client.post("step", json!({}));
    running.client.post("edit", json!({"op": "create"}));
    signal("INT", running.process.id());
    let mut notes = BufReader::new(running.process.stderr.take().unwrap()).lines();
    assert!(notes.any(|note| note.unwrap().contains("there are unsaved edits")));
    assert_eq!(running.client.get("state")["unsaved"], true);
    signal("INT", running.process.id());
    assert_eq!(running.process.wait().unwrap().signal(), Some(2));
}

#[test]
#[ignore = "needs chromium, and THRONG_TEST_DATA"]
fn level_of_a_real_game_can_be_browsed() {
    let (folder, game) = (Folder::new(), real_data("scenes/gmtk-jam-2026.json"));
    let running =
        Served::start(folder.command("scene edit").arg(game).args(["--scene", "Level 1"]));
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
