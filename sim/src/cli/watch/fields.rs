//! `--record-fields`: a folder with a file for each field and recorded step.
//!
//! Each file appears whole, so a resumed run only has to drop those from its own first step on.

use std::fs;
use std::path::PathBuf;

use throng::World;
use throng_common::files::resolved;

use super::steps::RecordedSteps;
use super::{Marks, StepView, Watcher};
use crate::io::Result;
use crate::io::output::{self, NamedFile, Replacement};
use crate::space::Field;

pub(super) struct FieldRecording {
    folder: PathBuf,
    steps: RecordedSteps,
    first_step: u64,
    /// How the files of each field begin.
    prefixes: Vec<String>,
}

/// Refuses a folder that cannot be written or made. It changes nothing.
pub(super) fn claim(named @ (option, folder): NamedFile) -> Result<()> {
    match folder.is_dir() {
        true => Replacement::claim((option, &folder.join("field.csv"))).map(drop),
        false if folder.exists() => Err(output::refusal(named, "it is a file, and no folder")),
        false => Replacement::claim((option, &resolved(folder))).map(drop),
    }
}

impl FieldRecording {
    pub(super) fn new(named: NamedFile, steps: RecordedSteps, world: &World) -> Result<Self> {
        let prefixes = Vec::from_iter(world.held::<Field>().iter().map(|&(name, _)| prefix(name)));
        if prefixes.is_empty() {
            return Err(output::refusal(named, "this model has no field"));
        }
        Ok(Self { folder: named.1.into(), steps, first_step: world.steps(), prefixes })
    }

    /// Whether a file is one that this run would write.
    fn is_stale(&self, file: &str) -> bool {
        let step = |prefix: &String| {
            file.strip_prefix(prefix)?.strip_suffix(".csv").filter(|it| it.len() >= 8)?.parse().ok()
        };
        self.prefixes.iter().filter_map(step).any(|step: u64| step >= self.first_step)
    }
}

fn prefix(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric(), "_") + "-"
}

impl Watcher for FieldRecording {
    fn begin(&mut self) -> Result<()> {
        let clear = || {
            fs::create_dir_all(&self.folder)?;
            fs::read_dir(&self.folder)?.try_for_each(|entry| match entry? {
                it if self.is_stale(&it.file_name().to_string_lossy()) => {
                    fs::remove_file(it.path())
                }
                _ => Ok(()),
            })
        };
        clear().map_err(|error| output::failure(&self.folder, &error))
    }

    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        let step = view.world.steps();
        view.notes.extend(view.is_last.then(|| self.steps.note_on_end(step)).flatten());
        let due =
            view.world.held::<Field>().into_iter().filter(|_| self.steps.has(step, view.is_last));
        for (name, field) in due {
            field.write_to(&Replacement::unclaimed(
                &self.folder.join(format!("{}{step:08}.csv", prefix(name))),
            ))?;
        }
        Ok(())
    }

    fn mark(&mut self, _: u64, marks: &mut Marks) -> Result<()> {
        marks.fields = Some(self.steps.clone());
        Ok(())
    }
}
