//! A simulation that starts from a scene, or ends as one.
//!
//! A scene holds entities and no resources. So the model is set up as usual, which gives it its
//! resources, and then has its entities replaced. Only its box travels with a scene, as `Bounds`.

use std::path::Path;

use throng::{Key, Scene, Schema, Value, World};
use throng_common::numbers::grouped;

use super::{AnySimulation, Simulation};
use crate::formats::scene_file::{SceneInput, SceneOutput, unknown_notes};
use crate::io::error::in_file;
use crate::io::text::Remark;
use crate::io::{Error, Result};
use crate::model::{AnyModel, Model, Options};
use crate::space::Bounds;

const BOUNDS: &str = "Bounds";

/// The world at step 0, with the entities of the file at `path`.
pub(super) fn set_up(
    model: &dyn AnyModel,
    options: &Options,
    path: &Path,
    notes: &mut Vec<String>,
) -> Result<World> {
    let input = SceneInput::read(path, None, notes)?;
    let mut world = set_up_for_count(model, options, input.count())?;
    let expected = common_components(&world);
    clear(&mut world)?;
    world.cancel_all_timers();

    // The systems may name components that the set-up has not used.
    model.schedule().prepare(&mut world)?;
    let scene = input.into_scene(world.components())?;
    let loaded = world.load_scene_file(&scene).map_err(in_file(path))?;
    notes.extend(unknown_notes(&loaded, path));

    let refuse = |cause| Remark::on_file(cause).error(path);
    let bounds = scene.extras().iter().find(|(key, _)| key == BOUNDS);
    let bounds = bounds.map(|(_, it)| Bounds::from_value(it)).transpose().map_err(refuse)?;
    model.upgrade(&mut world).and_then(|()| model.adopt(&mut world, bounds)).map_err(|error| {
        match error {
            Error::Usage(cause) => refuse(cause),
            other => other,
        }
    })?;

    if let (None, Some(Bounds { low, high, .. })) = (bounds, model.bounds(&world)) {
        let note = format!("this gives no `{BOUNDS}`, so the model's box is from {low} to {high}");
        notes.push(Remark::on_file(note).note(path));
    }
    for component in expected {
        let lacks = |&entity: &_| world.view(entity).is_ok_and(|view| !view.has(component));
        if let lacking @ 1.. = world.entities().filter(lacks).count() {
            let (name, lacking) = (component.name(), grouped(lacking as u64));
            let note = format!(
                "all the model's own entities have `{name}`, but {lacking} of these lack it"
            );
            notes.push(Remark::on_file(note).note(path));
        }
    }
    Ok(world)
}

/// The model's own world for `count` entities, unless the options ask for another.
fn set_up_for_count(model: &dyn AnyModel, options: &Options, count: usize) -> Result<World> {
    let set_up = |options: &Options| super::set_up(model, options, &mut Vec::new());
    if options.entities.is_some() || options.input.is_some() {
        return set_up(options);
    }
    match set_up(&Options { entities: Some(count.max(1) as u64), ..options.clone() }) {
        // A scene may be smaller than anything that the model would make.
        Err(Error::Usage(_)) if (count as u64) < model.model_type().entities => set_up(options),
        outcome => outcome,
    }
}

/// The data that every entity has. A marker may be common by chance, and an id can stand for a key.
fn common_components(world: &World) -> Vec<&'static Schema> {
    let is_data =
        |it: &Schema| !it.leaves().is_empty() && !it.is_hidden() && it != Schema::of::<Key>();
    let have_all = |it| world.entities().all(|e| world.view(e).is_ok_and(|view| view.has(it)));
    let is_common = |&it: &&'static Schema| !world.is_empty() && is_data(it) && have_all(it);
    world.components().into_iter().filter(is_common).collect()
}

/// Despawns all entities, from the last slot to the first, so that new entities take the slots in their order.
fn clear(world: &mut World) -> Result<()> {
    let mut entities: Vec<_> = world.entities().collect();
    entities.sort_unstable_by_key(|entity| entity.index());
    for entity in entities.into_iter().rev() {
        if world.contains(entity) {
            world.despawn(entity)?;
        }
    }
    Ok(())
}

impl<M: Model> Simulation<M> {
    /// Writes its entities as a scene, as `--save-scene` does: in YAML or JSON, by the path's ending.
    pub fn save_scene(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let output = SceneOutput::claim(("the scene", path.as_ref()))?;
        write_scene(&self.model, &mut self.world, &output)
    }
}

impl AnySimulation {
    pub(crate) fn scene(&mut self) -> Result<Scene> {
        let mut scene = self.world.save_scene(None)?;
        label(&*self.model, &self.world)(&mut scene.name, &mut scene.extras);
        Ok(scene)
    }

    pub(crate) fn write_scene(&mut self, output: &SceneOutput) -> Result<()> {
        write_scene(&*self.model, &mut self.world, output)
    }
}

fn write_scene(model: &dyn AnyModel, world: &mut World, output: &SceneOutput) -> Result<()> {
    let label = label(model, world);
    output.stream(|out, format| world.write_scene(None, out, format, label), Error::from)
}

/// What gives a scene the model's box, and its name if it has none.
fn label(
    model: &dyn AnyModel,
    world: &World,
) -> impl FnOnce(&mut String, &mut Vec<(String, Value)>) + use<> {
    let (model, bounds) = (model.model_type().name, model.bounds(world));
    move |name, extras| {
        if name.is_empty() {
            *name = model.into();
        }
        if let Some(bounds) = bounds {
            extras.retain(|(key, _)| key != BOUNDS);
            extras.push((BOUNDS.into(), bounds.to_value()));
        }
    }
}
