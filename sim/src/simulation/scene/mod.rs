//! A simulation that starts from a scene, or ends as one.
//!
//! A scene holds entities and no resources. So the model is set up as usual, which gives it its
//! resources, and then has its entities replaced. Only its box and its fields travel with a scene.

mod likeness;

use std::path::Path;

use throng::{Value, World};
use throng_common::numbers::counted;

use self::likeness::{Kinds, count_outside};
use super::{AnySimulation, Simulation};
use crate::formats::scene_file::SceneOutput;
use crate::formats::{fields_from_scene, fields_to_scene};
use crate::io::text::Remark;
use crate::io::{Error, Result};
use crate::model::{AnyModel, Model, Options};
use crate::network::is_layer;
use crate::space::{Bounds, Field};

const BOUNDS: &str = "Bounds";
const FIELDS: &str = "Fields";

/// The world at step 0, with the entities of the file at `path`.
pub(super) fn set_up(
    model: &dyn AnyModel,
    options: &Options,
    path: &Path,
    notes: &mut Vec<String>,
) -> Result<World> {
    let input = options.cache.entities(path, notes)?;
    let mut world = set_up_for_count(model, options, input.count())?;
    let kinds = Kinds::of(&world);
    if options.input.is_some() && world.components().into_iter().any(is_layer) {
        let note = "these entities take the place of the nodes of --input, and of their edges";
        notes.push(Remark::on_file(note).note(path));
    }
    clear(&mut world)?;
    world.cancel_all_timers();

    // The systems may name components that the set-up has not used.
    model.schedule().prepare(&mut world)?;
    let extras = input.load(&mut world, !options.drops_unknown, notes)?;

    let refuse = |cause| Remark::on_file(cause).error(path);
    let bounds = extras.entries.iter().find(|(key, _)| key == BOUNDS);
    let bounds = bounds.map(|(_, it)| Bounds::from_value(it)).transpose().map_err(refuse)?;
    // Another program's scene may have something else of this name.
    let fields = extras.entries.iter().find(|(key, _)| key == FIELDS);
    if let Some((_, fields)) = fields.filter(|_| !world.held::<Field>().is_empty()) {
        let unknown = fields_from_scene(&mut world, fields)
            .map_err(|it| refuse(format!("`{FIELDS}`: {it}")))?;
        notes.extend(unknown.into_iter().map(|text| Remark::on_file(text).note(path)));
    }
    let count_outside = |world: &World, own: Bounds, moment: &str| {
        options.cache.count(format!("outside {own:?} {moment}"), || count_outside(world, own))
    };
    // Counted now, since the model may move them into its box.
    let outside = model
        .bounds(&world)
        .filter(|_| bounds.is_none())
        .map(|it| (it, count_outside(&world, it, "as read")));
    model.upgrade(&mut world).and_then(|()| model.adopt(&mut world, bounds)).map_err(|error| {
        match error {
            Error::Usage(cause) => refuse(cause),
            other => other,
        }
    })?;

    let own_box = model.bounds(&world).filter(|_| bounds.is_none()).map(|own| {
        let outside = outside.filter(|&(before, _)| before == own).map(|(_, count)| count);
        note_on_box(own, outside.unwrap_or_else(|| count_outside(&world, own, "as adopted")))
    });
    let remarks = own_box.into_iter().chain(kinds.notes(&world, &extras.left_empty));
    notes.extend(remarks.map(|text| Remark::on_file(text).note(path)));
    Ok(world)
}

fn note_on_box(Bounds { low, high, periodic }: Bounds, outside: u64) -> String {
    let note = format!("this gives no `{BOUNDS}`, so the model's box is from {low} to {high}");
    if outside == 0 {
        return note;
    }
    let count = counted(outside, "entity lies", "entities lie");
    let fate = if periodic.contains(&true) { ", which wraps around" } else { "" };
    format!(
        "{note}; {count} outside that box{fate}. To give another, change the parameters or --entities \
         that size it, or write a scene with --steps 0 --save-scene and edit its `{BOUNDS}`"
    )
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
    #[cfg(feature = "inspector")]
    pub(crate) fn scene(&mut self) -> Result<throng::Scene> {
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

/// What gives a scene the model's box and fields, and its name if it has none.
fn label(
    model: &dyn AnyModel,
    world: &World,
) -> impl FnOnce(&mut String, &mut Vec<(String, Value)>) + use<> {
    let own =
        [(BOUNDS, model.bounds(world).map(Bounds::to_value)), (FIELDS, fields_to_scene(world))];
    let model = model.model_type().name;
    move |name, extras| {
        if name.is_empty() {
            *name = model.into();
        }
        for (key, value) in own.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            extras.retain(|(other, _)| other != key);
            extras.push((key.into(), value));
        }
    }
}
