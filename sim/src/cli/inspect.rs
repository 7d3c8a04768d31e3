//! `throng run --inspect` and `throng scene edit`. Standard output gets the address and nothing else.

use std::path::Path;

use console::style;

use super::arguments::{EditScene, Run};
use super::run::configure;
use super::start::start;
use super::{pool, print, progress, scenes, tell};
use crate::formats::scene_file::unknown_notes;
use crate::inspect::Inspector;
use crate::io::error::in_file;
use crate::io::{Result, output};
use crate::model::ModelType;

pub(super) fn run(model_type: &ModelType, call: &Run, port: u16) -> Result<()> {
    output::check_distinct(&call.start.files(), &call.outputs())?;
    if let (Some(resumed), Some(scene)) = (&call.resume, &call.save_scene) {
        output::check_distinct(&[("--resume", resumed)], &[("--save-scene", scene)])?;
    }
    let mut inspector = listen(port, call.save_scene.as_deref())?;
    if let Some(path) = &call.checkpoint {
        inspector = inspector.saving_checkpoint_to(path)?;
    }
    let ranks = &throng::Ranks::default();
    pool(call.start.threads(ranks)?)?.install(|| {
        let bar = progress::setting_up(model_type.name);
        let (mut simulation, _) =
            start(model_type, call, ranks, |note| progress::note(&bar, &note))?;
        configure(&mut simulation, call, false)?;
        bar.finish_and_clear();
        let program = std::env::args_os().next().map(|it| it.to_string_lossy().into());
        announce(inspector.run_by(program))?.serve_until(simulation, call.start.steps)
    })
}

pub(super) fn edit(call: &EditScene) -> Result<()> {
    let (scene, loaded) = scenes::open(&call.file, call.scene.as_deref())?;
    let scene = scene.to_scene().map_err(in_file(&call.file))?;
    let ending = call.file.extension().unwrap_or_default().to_ascii_lowercase();
    let is_own = !scene.is_imported() && ["yaml", "yml", "json"].iter().any(|it| ending == *it);
    unknown_notes(&loaded, &call.file).for_each(|it| note(&it));
    let target = match &call.save_scene {
        Some(path) if is_own => Some(path),
        Some(path) => {
            output::check_distinct(&[("FILE", &call.file)], &[("--save-scene", path)])?;
            Some(path)
        }
        None if is_own => Some(&call.file),
        None => {
            note("this file has another format than Save writes; name a new one with --save-scene");
            None
        }
    };
    let mut inspector = listen(call.port, target.map(|path| &**path))?;
    if target.is_some_and(|path| !same_file::is_same_file(path, &call.file).unwrap_or(false)) {
        inspector = inspector.distrusting_scene_file();
    }
    announce(inspector)?.serve_scene(scene, &loaded.unknown)
}

fn listen(port: u16, scene: Option<&Path>) -> Result<Inspector> {
    scene.into_iter().try_fold(Inspector::listen(port)?, Inspector::saving_scene_to)
}

fn announce(inspector: Inspector) -> Result<Inspector> {
    let inspector = inspector.warning_of_unsaved_edits(note)?;
    note("open this address in a browser; Ctrl-C ends the inspector");
    print(&format!("{}\n", inspector.address())).map(|()| inspector)
}

fn note(text: &str) {
    tell(style("note:").yellow(), text);
}
