//! `throng scene`: checking and converting scene files, without a model.

use std::path::Path;

use console::style;
use serde_json::json;
use throng::{Loaded, SceneFile};
use throng_common::files::is_device;
use throng_common::numbers::counted;

use super::arguments::SceneCommand;
use super::tell;
use crate::formats::scene_file::{SceneInput, SceneOutput, unknown_notes};
use crate::io::error::in_file;
use crate::io::{Result, output};

/// Returns what is to be printed.
pub(super) fn scene(command: &SceneCommand) -> Result<String> {
    match command {
        SceneCommand::Check { file, scene, json } => {
            let (scene, loaded) = open(file, scene.as_deref())?;
            if *json {
                return Ok(report(&scene, &loaded));
            }
            let findings: String = unknown_notes(&loaded, file).map(|note| note + "\n").collect();
            Ok(summary(file, &loaded) + &findings)
        }
        #[cfg(feature = "inspector")]
        SceneCommand::Edit(call) => super::inspect::edit(call).map(|()| String::new()),
        SceneCommand::Convert { input, out, scene } => {
            output::check_distinct(&[("IN", input)], &[("OUT", out)])?;
            let file = SceneOutput::claim(("OUT", out))?;
            let (scene, loaded) = open(input, scene.as_deref())?;
            file.stream(|out, format| scene.write(out, format), in_file(input))?;
            Ok(if is_device(out) { String::new() } else { summary(out, &loaded) })
        }
    }
}

pub(super) fn open(path: &Path, name: Option<&str>) -> Result<(SceneFile<'static>, Loaded)> {
    let mut notes = Vec::new();
    let input = SceneInput::read(path, name, &mut notes);
    let scene = input.and_then(|input| input.into_scene(&mut notes));
    notes.iter().for_each(|note| tell(style("note:").yellow(), note));
    let scene = scene?;
    let loaded = scene.check().map_err(in_file(path))?;
    Ok((scene, loaded))
}

fn summary(path: &Path, loaded: &Loaded) -> String {
    format!("{}: {}\n", path.display(), counted(loaded.entities.len() as u64, "entity", "entities"))
}

fn report(scene: &SceneFile<'_>, loaded: &Loaded) -> String {
    let unknown = loaded.unknown.iter().map(|it| {
        json!({"component": it.component, "field": it.field, "nearest": it.nearest, "line": it.line})
    });
    let (entities, unknown) = (loaded.entities.len(), unknown.collect::<Vec<_>>());
    format!("{}\n", json!({"scene": scene.name(), "entities": entities, "unknown": unknown}))
}
