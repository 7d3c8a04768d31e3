//! Saving, and knowing what is not saved.

use throng::Scene;

use super::{Run, Session};
use crate::inspect::protocol::Refusal;

impl Session<'_> {
    /// Without a model, a run is only a trial.
    fn scene_to_save(&mut self) -> Result<Scene, Refusal> {
        if self.run.is_some() && self.experiment.is_none() {
            return Err(Refusal::conflict(
                "Stop first, so that the scene is saved as it was edited",
            ));
        }
        self.document.scene()
    }

    pub(in crate::inspect) fn save_scene(&mut self) -> Result<(), Refusal> {
        if self.files.scene.is_none() {
            return Err(Refusal::conflict("no file was named; start with --save-scene FILE"));
        }
        let scene = self.scene_to_save()?;
        self.files.scene.iter_mut().try_for_each(|file| file.write(&scene))?;
        self.mark_saved();
        Ok(())
    }

    /// The scene's text, for the client to keep.
    pub(in crate::inspect) fn download_scene(&mut self) -> Result<String, Refusal> {
        let text = self.scene_to_save()?.to_yaml();
        self.mark_saved();
        Ok(text)
    }

    pub(in crate::inspect) fn save_checkpoint(&mut self) -> Result<(), Refusal> {
        let missing = || Refusal::conflict("no file was named; start with --checkpoint FILE");
        if let Some(Run { failure: Some(failure), .. }) = &self.run {
            return Err(Refusal::conflict(format!(
                "a half-made step cannot be resumed; {failure}"
            )));
        }
        self.document
            .subject
            .save_checkpoint(self.files.checkpoint.as_ref().ok_or_else(missing)?)?;
        // Where a scene's file is named, that is the one that counts.
        if self.files.scene.is_none() {
            self.mark_saved();
        }
        Ok(())
    }

    fn mark_saved(&mut self) {
        self.history.mark_saved();
        if let Some(run) = &mut self.run {
            run.history.mark_overwritten();
            run.has_unsaved_edits = false;
        }
    }

    pub(in crate::inspect) fn has_unsaved_edits(&self) -> bool {
        !self.history.is_saved()
            || self.run.as_ref().is_some_and(|it| it.has_unsaved_edits || !it.history.is_saved())
    }

    /// Whether Stop would drop edits that are in no file.
    pub(super) fn has_unsaved_edits_in_run(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.has_unsaved_edits || !self.history.is_saved())
    }
}
