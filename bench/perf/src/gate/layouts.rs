//! Several layouts of a build's code, so that code which has merely moved is no regression.
//!
//! Where a function lies in memory can change its speed by a few percent, and any edit moves functions. So each
//! program is linked several times with its functions shuffled, and each pair of runs gets other layouts.
//! The build is not changed: it only finds `cc.sh` in the place of the `cc` that rustc links with.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::suite::Suite;

/// Within the build folder, so that its files can be linked into place.
const FOLDER: &str = "target/throng-perf-layouts";

/// The programs that a build has linked. It has none unless it used rustc and lld.
#[derive(Default)]
pub(super) struct Layouts(Vec<Program>);

struct Program {
    /// One file for each layout.
    files: Vec<PathBuf>,
    /// Wherever the build has put it.
    places: Vec<PathBuf>,
}

impl Layouts {
    /// Runs a suite's build, and keeps this many layouts of each program. `tools` is a folder that outlives
    /// all builds, since some remember where `cc` was.
    pub(super) fn build(suite: &Suite, count: usize, tools: &Path) -> Result<Self> {
        if count < 2 || suite.build.is_none() || cfg!(not(unix)) {
            return suite.build(&[]).map(|()| Self::default());
        }
        let folder = suite.folder.join(FOLDER);
        fs::create_dir_all(tools)?;
        let _ = fs::remove_dir_all(&folder);
        let linker = tools.join("cc");
        fs::write(&linker, include_str!("cc.sh"))?;
        #[cfg(unix)]
        fs::set_permissions(&linker, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        let path = env::var_os("PATH").unwrap_or_default();
        let with_tools =
            env::join_paths([tools.into()].into_iter().chain(env::split_paths(&path)))?;
        suite.build(&[
            ("PATH", with_tools),
            ("THRONG_PATH", path),
            ("THRONG_LAYOUTS", folder.clone().into()),
            ("THRONG_LAYOUT_COUNT", count.to_string().into()),
        ])?;

        let mut programs = Vec::new();
        for entry in fs::read_dir(&folder).into_iter().flatten() {
            let entry = entry?.path();
            let files = (0..count).map(|nth| entry.join(nth.to_string()));
            let files: Vec<_> = files.take_while(|file| file.exists()).collect();
            if files.len() == count {
                programs.push(Program { places: copies_of(&files[0], &suite.folder)?, files });
            }
        }
        programs.retain(|program| !program.places.is_empty());
        Ok(Self(programs))
    }

    pub(super) fn count(&self) -> usize {
        self.0.first().map_or(1, |program| program.files.len())
    }

    /// Puts the nth layout of each program in its places. They come round again.
    pub(super) fn choose(&self, nth: usize) -> Result<()> {
        for Program { files, places } in &self.0 {
            let file = &files[nth % files.len()];
            for place in places {
                let linked = fs::remove_file(place).and_then(|()| fs::hard_link(file, place));
                let placed = linked.or_else(|_| fs::copy(file, place).map(drop));
                placed.with_context(|| format!("cannot replace {}", place.display()))?;
            }
        }
        Ok(())
    }
}

/// The files of a project that hold the same as `file`. Its build folder may be a link to a cache.
fn copies_of(file: &Path, project: &Path) -> Result<Vec<PathBuf>> {
    let (contents, own) = (fs::read(file)?, project.join(FOLDER));
    let entries = [project.into(), project.join("target")].into_iter().flat_map(|root: PathBuf| {
        WalkDir::new(root).into_iter().filter_entry(|entry| entry.path() != own).flatten()
    });
    let has_size = |entry: &walkdir::DirEntry| {
        entry.metadata().is_ok_and(|it| it.is_file() && it.len() == contents.len() as u64)
    };
    let paths: HashSet<_> = entries.filter(has_size).map(walkdir::DirEntry::into_path).collect();
    Ok(paths.into_iter().filter(|path| fs::read(path).is_ok_and(|it| it == contents)).collect())
}
