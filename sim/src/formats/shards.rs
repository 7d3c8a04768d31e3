//! A checkpoint of several ranks: a *shard* from each, and a manifest that names them.
//!
//! A shard is an ordinary checkpoint of one rank's world. Those of `FILE` lie in `FILE.ranks`, and
//! each set has a number of its own. Invariant: the manifest is replaced only when all new shards are
//! on the disk, and the old ones are removed only after that.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use throng::{Ranks, World};
use throng_common::files::{is_device, resolved, sync_folder};

use crate::io::Result;
use crate::io::output::{self, NamedFile, Replacement};
use crate::io::text::Remark;

const OPENING: &str = r#"{"throng_manifest":"#;
const FORMAT: u64 = 1;
const MOST_BYTES: u64 = 4096;

#[derive(Deserialize, Serialize)]
pub(crate) struct Manifest {
    throng_manifest: u64,
    set: u64,
    ranks: u32,
    pub(crate) step: u64,
    pub(crate) entities: u64,
}

/// The files that hold a checkpoint's world. One process writes a single shard, and no manifest.
pub(crate) struct Shards {
    pub(crate) path: PathBuf,
    pub(crate) manifest: Option<Manifest>,
}

impl Shards {
    /// Reads the manifest, if `path` is one.
    pub(crate) fn find(path: &Path) -> Result<Self> {
        let mut text = Vec::new();
        if path.is_file() {
            // A file that cannot be read is reported later, when it is opened as a shard.
            let _ = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut text));
        }
        if !text.starts_with(OPENING.as_bytes()) {
            return Ok(Self { path: path.into(), manifest: None });
        }
        let cause = match serde_json::from_slice(&text) {
            Ok(manifest @ Manifest { throng_manifest: FORMAT, ranks: 1.., .. }) => {
                let shards = Self { path: path.into(), manifest: Some(manifest) };
                let Some(missing) = shards.paths().find(|shard| !shard.is_file()) else {
                    return Ok(shards);
                };
                format!("its shard {} is missing; keep the two together", missing.display())
            }
            Ok(Manifest { throng_manifest: newer @ 2.., .. }) => {
                format!("the manifest has the newer format {newer}; upgrade Throng")
            }
            _ => "the manifest is damaged".into(),
        };
        Err(Remark::on_file(cause).error(path))
    }

    /// How many ranks wrote it.
    pub(crate) fn count(&self) -> usize {
        self.manifest.as_ref().map_or(1, |manifest| manifest.ranks as usize)
    }

    pub(crate) fn of_rank(&self, rank: usize) -> PathBuf {
        self.manifest
            .as_ref()
            .map_or(self.path.clone(), |it| shard(&folder(&self.path), it.set, rank))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.count()).map(|rank| self.of_rank(rank))
    }

    /// Claims the file of a checkpoint, which only the first rank writes.
    pub(crate) fn claim(named @ (_, path): NamedFile, ranks: &Ranks) -> Result<Replacement> {
        match ranks.number() {
            0 if ranks.are_several() && is_device(path) => {
                Err(output::refusal(named, "on several ranks it must be a file"))
            }
            0 => Replacement::claim(named),
            _ => Ok(Replacement::elsewhere(path)),
        }
    }

    /// Replaces the checkpoint in `file` by one of `world`, whose shard `fill` writes. It is collective.
    pub(crate) fn write(
        file: &Replacement,
        world: &World,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let (ranks, path) = (world.ranks(), file.path());
        if !ranks.are_several() {
            return file.write(fill).map(|()| remove_all_but(path, None));
        }
        world.check_division()?;
        let is_first = ranks.number() == 0;
        let found = if is_first { Some((unused_set(path)?, path.is_symlink())) } else { None };
        let found = ranks.reduce("a checkpoint", found, Option::or)?;
        let (set, is_link) = found.expect("the first rank has looked");
        // The manifest may not be there yet, so the other ranks look it up only if they must.
        let folder = if is_link { folder(path) } else { beside(path.into()) };
        Replacement::unclaimed(&shard(&folder, set, ranks.number())).write(fill)?;

        let entities = ranks.gather("the shards", world.len() as u64)?.into_iter().sum();
        if is_first {
            let (ranks, step) = (ranks.count() as u32, world.steps());
            let manifest = Manifest { throng_manifest: FORMAT, set, ranks, step, entities };
            file.write_text(&(serde_json::to_string(&manifest).expect("it is numbers") + "\n"))?;
            remove_all_but(path, Some(set));
        }
        Ok(ranks.gather("the manifest", ()).map(drop)?)
    }
}

fn folder(manifest: &Path) -> PathBuf {
    beside(resolved(manifest))
}

fn beside(manifest: PathBuf) -> PathBuf {
    let mut name = manifest.into_os_string();
    name.push(".ranks");
    name.into()
}

fn shard(folder: &Path, set: u64, rank: usize) -> PathBuf {
    folder.join(format!("set-{set}-rank-{rank}.shard"))
}

/// The shards and their drafts that are in the folder, each with its set.
fn present(manifest: &Path) -> impl Iterator<Item = (u64, PathBuf)> + use<> {
    fs::read_dir(folder(manifest)).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let name =
            name.strip_prefix('.').and_then(|it| it.strip_suffix(".partial")).unwrap_or(&name);
        let (set, _) = name.strip_prefix("set-")?.strip_suffix(".shard")?.split_once("-rank-")?;
        Some((set.parse().ok()?, entry.path()))
    })
}

/// Makes the folder, and finds a number that nothing in it has.
fn unused_set(manifest: &Path) -> Result<u64> {
    let folder = folder(manifest);
    fs::create_dir_all(&folder).map_err(|error| output::failure(&folder, &error))?;
    sync_folder(&folder.join(".."));
    Ok(present(manifest).map(|(set, _)| set.wrapping_add(1)).max().unwrap_or(0))
}

/// Removes the other sets, and the folder if it is then empty. A failure only wastes disk space.
fn remove_all_but(manifest: &Path, kept: Option<u64>) {
    present(manifest).filter(|it| Some(it.0) != kept).for_each(|it| _ = fs::remove_file(it.1));
    let _ = fs::remove_dir(folder(manifest));
}
