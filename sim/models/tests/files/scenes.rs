//! Models start from scenes and end as scenes, and `throng scene` checks and converts them.

use serde_json::json;
use throng::Schema;
use throng_models::BirdPosition;
use throng_testing::{Folder, real_data, succeed};

use crate::calls::{Calls, NO_SUCH_FILE};

const GARDEN: &str = "\
Scene: Garden
Entities:
  - Entity: 1
    Position: [0, 2, 0]
    Opcity: 1
";

#[test]
fn no_two_components_of_the_models_share_a_name() {
    let all = Schema::all().unwrap();
    assert!(all.contains(&Schema::of::<BirdPosition>()));
    for name in ["Health", "Position", "AtomPosition", "Anchor", "Wolf"] {
        assert_eq!(all.iter().filter(|schema| schema.name() == name).count(), 1, "{name}");
    }
}

#[test]
fn every_model_runs_from_its_own_scene_with_the_metrics_that_it_ended_with() {
    let folder = Folder::new();
    for (model, file) in folder.models().into_iter().zip(["s.yaml", "s.json"].iter().cycle()) {
        let run = format!("run {model} --entities 256 --steps 5 --set {}", unusual_box(&model));
        let ended = folder.json(&format!("{run} --save-scene {file}"));
        let begun = folder.json(&format!("run {model} --scene {file} --steps 0"));
        for (name, value) in ended["metrics"].as_object().unwrap() {
            let [before, after] = [value, &begun["metrics"][name]].map(|it| it.as_f64().unwrap());
            // These count what happened in a step, and a run from a scene has taken none.
            let before = if name.starts_with("cases.") { 0.0 } else { before };
            assert!((before - after).abs() < 1e-9, "{name} of {model}: {before}, then {after}");
        }
        let check = folder.json(&format!("scene check {file}"));
        assert_eq!((&check["entities"], &check["unknown"]), (&begun["entities"], &json!([])));

        let go_on = format!("run {model} --scene {file} --steps 4");
        let whole = folder.hash(&format!("{go_on} --threads 1"));
        folder.json(&format!("{go_on} --steps 2 --threads 3 --checkpoint c"));
        assert_eq!(folder.hash(&format!("{go_on} --resume c")), whole, "{model}");
    }
}

/// A parameter that only the set-up reads, so that a start from the scene cannot make the box anew.
fn unusual_box(model: &str) -> &'static str {
    match model {
        "epidemic" | "town" => "initial=40",
        "particles" => "mist=0.5",
        _ => "density=0.5",
    }
}

#[test]
fn scene_of_step_0_gives_the_run_that_the_set_up_gives() {
    let folder = Folder::new();
    for model in ["epidemic", "flock", "lj", "wolf-sheep", "town", "schelling", "ants"] {
        let run = format!("run {model} --entities 256 --set {}", unusual_box(model));
        folder.json(&format!("{run} --steps 0 --save-scene s.yaml"));
        // The town's first cases come with its first day.
        let set = if model == "town" { " --set initial=40" } else { "" };
        let from_scene = folder.json(&format!("run {model} --scene s.yaml --steps 6{set}"));
        assert_eq!(from_scene["metrics"], folder.json(&format!("{run} --steps 6"))["metrics"]);
    }
}

/// Particles have no keys, so the hash covers their ids, and a scene gives new ones.
#[test]
fn particles_from_a_scene_of_step_0_differ_from_the_set_up_s_only_in_their_ids() {
    let folder = Folder::new();
    folder.json("run particles --entities 3000 --steps 0 --save-scene s.json");
    let straight = folder.json("run particles --entities 3000 --steps 20 --save-scene a.yaml");
    let from_scene = folder.json("run particles --scene s.json --steps 20 --save-scene b.yaml");
    assert_eq!(from_scene["metrics"], straight["metrics"]);
    let [straight, from_scene] = ["a.yaml", "b.yaml"].map(|file| {
        let text = folder.read(file);
        let items = text.split("  - Entity: ").skip(1);
        let mut particles: Vec<_> =
            items.map(|it| it.split_once('\n').unwrap().1.to_owned()).collect();
        particles.sort();
        particles
    });
    assert!(straight.len() > 2900 && straight == from_scene);
}

#[test]
fn position_or_velocity_that_is_not_finite_is_refused_with_its_line() {
    for (model, component, value) in [
        ("flock", "BirdPosition", "[.nan, 3]"),
        ("flock", "BirdVelocity", "[-.inf, 3]"),
        ("lj", "AtomPosition", "[NaN, 3, 1]"),
        ("lj", "AtomVelocity", "[.inf, 3, 1]"),
    ] {
        let scene = format!("Entities:\n  - Entity: 7\n    {component}: {value}\n");
        let cause =
            format!("s.yaml:3: entity 7: `{component}.x`: expected a number that is finite");
        Folder::new()
            .with("s.yaml", &scene)
            .assert_refused(&format!("run {model} --scene s.yaml"), &cause);
    }
}

#[test]
fn other_scenes_of_a_dacha_file_are_named_unless_one_was_picked() {
    let game = r#"{"scenes": [{"id": "a", "name": "Menu"}, {"id": "b", "name": "Level 1"}], "startSceneId": "a"}"#;
    let folder = Folder::new().with("g.json", game);
    let note = r#"g.json: this is the scene "Menu", and the file also has "Level 1";"#;
    for call in [
        "scene check g.json",
        "scene convert g.json g.yaml",
        "run particles --scene g.json --steps 0",
    ] {
        assert!(folder.notes(call).contains(note), "{call}");
    }
    assert!(!folder.notes("scene check g.json --scene Menu").contains("also has"));
}

#[test]
#[cfg(target_os = "linux")]
fn scene_that_a_run_writes_is_read_under_the_same_limit_on_memory() {
    let folder = Folder::new();
    let calls = [
        "run particles --entities 7000 --steps 1 --threads 2 --save-scene p.json",
        "scene convert p.json p.yaml",
        "run particles --steps 1 --threads 2 --scene p.yaml",
    ];
    for call in calls {
        let script = format!(r#"ulimit -d 100000 && exec "$0" {call}"#);
        succeed(folder.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_throng")]));
    }
    let script = r#"cat p.json | "$0" scene check -"#;
    let output = succeed(folder.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_throng")]));
    assert_eq!(output.stdout, folder.text("scene check p.yaml").replace("p.yaml", "-").as_bytes());
}

#[test]
fn two_atoms_in_a_given_box_have_their_pair_energy() {
    let scene = "Bounds: {low: [0, 0, 0], high: [9, 9, 9], periodic: [true, true, true]}\nEntities:
  - {Entity: 1, AtomPosition: [0.5, 0, 0]}\n  - {Entity: 2, AtomPosition: [7.5, 0, 0]}";
    let folder =
        Folder::new().with("s.yaml", scene).with("bad.yaml", &scene.replace("9, 9]", "9]"));
    let report = folder.json("run lj --scene s.yaml --steps 0");
    assert_eq!(report["metrics"]["pair_energy"], 2.0 * (1.0 / 4096.0 - 1.0 / 64.0));
    folder.assert_refused("run lj --scene bad.yaml", "bad.yaml: `Bounds`: expected");
    let narrow = "run lj --scene s.yaml --set cutoff=5 --entities 864";
    folder.assert_refused(narrow, "s.yaml: the box is 9 across, less than twice the cutoff");
}

#[test]
fn what_is_unknown_is_reported_and_written_back() {
    let folder = Folder::new().with("g.yaml", GARDEN);
    let unknown = json!([{"component": "Opcity", "field": null, "nearest": "Opacity", "line": 5}]);
    let report = json!({"scene": "Garden", "entities": 1, "unknown": unknown});
    assert_eq!(folder.json("scene check g.yaml"), report);
    assert!(folder.text("scene check g.yaml").starts_with("g.yaml: 1 entity\ng.yaml:5: "));

    let notes = folder.notes("run particles --scene g.yaml --steps 0 --save-scene out.yaml");
    assert!(notes.contains("g.yaml:5: ") && notes.contains("`Velocity`, but 1 of"), "{notes}");
    assert!(folder.read("out.yaml").contains("Opcity: 1\n"));
}

#[test]
fn another_programs_component_may_share_a_name_with_one_of_the_models() {
    let game = "Entities:\n  - Entity: 1\n    Health: {points: 30}\n";
    let mixed = format!("{game}  - {{Entity: 2, Health: Recovered}}");
    let folder = Folder::new().with("g.yaml", game).with("mixed.yaml", &mixed);
    let unknown = json!([{"component": "Health", "field": null, "nearest": "Health", "line": 3}]);
    assert_eq!(folder.json("scene check g.yaml")["unknown"], unknown);
    assert!(folder.text("scene check g.yaml").contains("has fields, unlike this program's"));
    folder.text("scene convert g.yaml out.yaml");
    assert!(folder.read("out.yaml").contains("Health:\n      points: 30\n"));
    for call in ["scene check mixed.yaml", "run epidemic --scene g.yaml"] {
        folder.assert_refused(call, ".yaml:3: entity 1: `Health`: expected one of");
    }
}

#[test]
fn edited_scene_with_awkward_values_comes_back_from_a_run_and_a_checkpoint() {
    let edited = "\u{feff}# by hand\r\nEntities:\r
  - {Entity: 2, Parent: 18446744073709551615, Name: '1e3', Position: [.nan, -.inf, 3]}\r
  - {Entity: 18446744073709551615, Name: no, Position: [-0, 6.6506914e-08, .inf], Mood: calm}";
    let folder = Folder::new().with("e.yaml", edited);
    folder.json("run particles --scene e.yaml --steps 0 --save-scene a.yaml --checkpoint c");
    let saved = folder.read("a.yaml");
    for line in [
        "Parent: 18446744073709551615",
        r#"Name: "no""#,
        r#"Name: "1e3""#,
        "Position: [-0.0, 6.6506914e-8, .inf]",
        "Position: [.nan, -.inf, 3.0]",
        "Mood: calm",
    ] {
        assert!(saved.contains(&format!("    {line}\n")), "{line} in {saved}");
    }
    folder.json("run particles --resume c --save-scene b.json");
    folder.json("run particles --scene b.json --steps 0 --save-scene c.yaml");
    assert_eq!(folder.read("c.yaml"), saved);
}

#[test]
fn conversion_goes_by_the_ending_and_comes_back_the_same() {
    let folder = Folder::new().with("g.yaml", GARDEN);
    for (from, to) in [("g.yaml", "a.yml"), ("a.yml", "b.JSON"), ("b.JSON", "c.yaml")] {
        folder.text(&format!("scene convert {from} {to}"));
    }
    let converted: serde_json::Value = serde_json::from_str(&folder.read("b.JSON")).unwrap();
    assert_eq!(converted["Entities"][0]["Position"], json!([0, 2, 0]));
    assert_eq!(folder.read("a.yml"), folder.read("c.yaml"));
}

#[test]
fn bad_scene_gets_its_place_and_harms_no_file() {
    let folder =
        Folder::new().with("bad.yaml", &GARDEN.replace('2', "high")).with("g.yaml", GARDEN);
    for call in
        ["scene check bad.yaml", "scene convert bad.yaml g.yaml", "run particles --scene bad.yaml"]
    {
        folder.assert_refused(call, "bad.yaml:4: entity 1: `Position.y`: expected a number");
    }
    folder.assert_refused("scene check none.yaml", &format!("none.yaml: {NO_SUCH_FILE}"));
    folder.assert_refused("scene convert g.yaml ./g.yaml", "would overwrite");
    folder.assert_refused("scene convert g.yaml g.xml", "must end in .yaml or .json");
    folder.assert_refused("scene convert g.yaml a.json --scene Yard", "Garden");
    folder.assert_refused("run particles --scene none --save-scene no/s.yaml", "cannot write");
    assert_eq!(folder.read("g.yaml"), GARDEN);
}

#[test]
#[ignore = "needs the folder THRONG_TEST_DATA, and Python with pyyaml"]
fn real_scenes_convert_with_their_entity_counts_and_lose_no_value() {
    let data = real_data("scenes");
    let folder = Folder::new();
    for (file, scene, entities) in [
        ("Physics2D.hazel", None, 6),
        ("Example.hazel", None, 4),
        ("ludum-dare-58.json", None, 1),
        ("ludum-dare-58.json", Some("Level 1"), 50),
        ("gmtk-jam-2026.json", None, 2),
        ("gmtk-jam-2026.json", Some("Level 1"), 932),
    ] {
        let mut convert = folder.command("scene convert");
        convert.arg(data.join(file)).arg("a.yaml").args(scene.map(|it| format!("--scene={it}")));
        assert!(convert.output().unwrap().status.success(), "{file}");
        folder.text("scene convert a.yaml b.json");
        folder.text("scene convert b.json c.yaml");
        assert_eq!(folder.json("scene check b.json")["entities"], entities, "{file}");
        assert!(folder.read("a.yaml") == folder.read("c.yaml"), "{file}");
        for (from, ending) in [("a.yaml", "yaml"), ("b.json", "json")] {
            let kept = format!("{file}.{}.{ending}", scene.unwrap_or("start"));
            std::fs::rename(folder.path(from), folder.path(&kept)).unwrap();
        }
    }
    folder.python(include_str!("values.py"));
}
