//! Schemas, scenes, editing by name, snapshots and checkpoints.

use std::collections::BTreeMap;
use std::io::Cursor;

use throng::prelude::*;
use throng::{Checkpoint, Scene, Schema};

use crate::expected::assert_as_released;
use crate::{Result, pond};

#[derive(Component, Clone)]
#[component(was = "Lantern")]
struct Lamp {
    /// How bright it is.
    #[field(default = 60.0, range = 0.0.., was = "power")]
    watts: f32,
    #[field(runtime = self.watts)]
    rated: f32,
    colour: Vec3,
    state: State,
    switch: Option<Entity>,
    hours: BTreeMap<String, Vec<u16>>,
}

#[derive(Fields, Clone, Default)]
enum State {
    #[default]
    Off,
    Dimmed {
        share: f64,
    },
}

#[derive(Component, Clone)]
#[component(name = "Label")]
struct Inscription(String);

const STREET: &str = "
Scene: Street
Templates:
  - {Entity: 1, Name: Post, Lamp: {watts: 40, switch: 2}}
  - {Entity: 2, Parent: 1, Label: 'on, off'}
Entities:
  - {Entity: 10, Template: Post, Tags: [corner]}
  - Entity: 11
    Name: Porch
    Lantern: {power: 25.5, colour: [1, 0.5, 0], state: {Dimmed: {share: 0.1}}, hours: {May: [21, 5]}}
    Moth: {wings: 4}
  - {Entity: 12, Parent: 11, Enabled: false, Label: Zoë}
";

fn edit_a_scene() -> Result<Vec<String>> {
    let mut world = World::new();
    let loaded = world.load_scene(&Scene::from_bytes(STREET.as_bytes(), None)?)?;
    let (entities, unknown) = (loaded.entities.len(), loaded.unknown.len());
    let mut lines =
        vec![format!("{entities} loaded, {unknown} unknown, {:016x}", world.state_hash())];

    let porch = world.find_named("Porch").unwrap();
    let mut editor = world.edit(porch)?;
    editor.set("Lamp", "colour.z", 1)?;
    editor.insert("Label", "No. 7")?;
    assert!(editor.set("Lamp", "watts", -1).is_err(), "it is out of range");
    let copy = world.duplicate(porch)?;
    world.edit(copy)?.remove("Label")?;
    let post = world.spawn_template("Post")?;
    world.edit(post)?.set_component_enabled("Lamp", false)?;
    let view = world.view(copy)?;
    let names: Vec<_> = view.components().into_iter().map(Schema::name).collect();
    lines.push(format!("{names:?}, rated {:?}", view.get("Lamp", "rated")?.as_f64()));
    lines.push(format!("edited: {:016x}", world.state_hash()));

    let schema = Schema::named("Lamp")?;
    let watts = schema.default_value()?.get("watts").and_then(|it| it.as_f64());
    lines.push(format!("{} leaves, {watts:?} watts", schema.leaves().len()));

    let saved = world.save_scene(None)?;
    for text in [saved.to_yaml(), saved.to_json()] {
        let mut again = World::new();
        again.load_scene(&Scene::from_bytes(text.as_bytes(), None)?)?;
        lines.push(format!("{text}loaded again: {:016x}", again.state_hash()));
    }
    world.unload_scene(loaded.id)?;
    lines.push(format!("{} stay, {:016x}", world.len(), world.state_hash()));
    Ok(lines)
}

#[test]
fn scenes_load_are_edited_and_save_as_released() -> Result {
    assert_as_released("street", edit_a_scene)
}

#[test]
fn a_run_by_way_of_a_snapshot_and_a_checkpoint_gives_the_released_states() -> Result {
    assert_as_released("pond", || {
        let mut world = pond::world()?;
        let mut lines = pond::run(&mut world, pond::schedule(), 4)?;
        let snapshot = world.snapshot()?;
        world.set_seed(99);
        pond::run(&mut world, pond::schedule(), 5)?;
        world.restore(&snapshot)?;
        lines.extend(pond::run(&mut world, pond::schedule(), 8)?);

        let mut file = Vec::new();
        world.write_checkpoint(&mut file, "after eight steps")?;
        let checkpoint = Checkpoint::open(Cursor::new(file))?;
        assert_eq!(checkpoint.metadata(), "after eight steps");
        let (mut restored, unknown) = checkpoint.restore()?;
        assert!(unknown.is_empty() && restored.first_difference(&world).is_none());
        lines.extend(pond::run(&mut restored, pond::schedule(), 12)?);
        Ok(lines)
    })
}
