//! What is asked of git. Nothing here changes a working tree, an index or a reference.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

/// The mode of a submodule in an index.
const SUBMODULE: &str = "160000 ";

pub(crate) struct Repository {
    pub(crate) root: PathBuf,
}

pub(crate) struct Commit {
    pub(crate) id: String,
    pub(crate) time: Option<Timestamp>,
    pub(crate) subject: String,
}

impl Repository {
    pub(crate) fn around(folder: &Path) -> Result<Self> {
        let root = output(git(folder).args(["rev-parse", "--show-toplevel"]))
            .with_context(|| format!("{} is not in a git repository", folder.display()))?;
        Ok(Self { root: Path::new(root.trim_end_matches('\n')).canonicalize()? })
    }

    pub(crate) fn commit(&self, revision: &str) -> Result<Commit> {
        let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
        let id = output(git(&self.root).args(verify).arg(format!("{revision}^{{commit}}")));
        let id = id.ok().with_context(|| {
            format!("git knows no commit `{revision}`; a shallow clone may have to fetch it first")
        })?;
        let show = ["log", "-1", "--no-show-signature", "--format=%cI %s", id.trim(), "--"];
        let line = output(git(&self.root).args(show))?;
        let (time, subject) = line.split_once(' ').unwrap_or_default();
        Ok(Commit { id: id.trim().into(), time: time.parse().ok(), subject: subject.trim().into() })
    }

    /// Whether a tracked file differs from `HEAD`.
    pub(crate) fn is_dirty(&self) -> Result<bool> {
        let status = ["status", "--porcelain", "--untracked-files=no"];
        Ok(!output(git(&self.root).args(status))?.is_empty())
    }

    /// Writes a commit's files into a folder, with those of the submodules that are checked out.
    pub(crate) fn export(&self, commit: &str, to: &Path) -> Result<()> {
        fs::create_dir_all(to)?;
        let scratch = tempfile::tempdir()?;
        let with_own_index = |arguments: &[&str]| {
            let mut git = git(&self.root);
            git.env("GIT_INDEX_FILE", scratch.path().join("index")).arg("--work-tree").arg(to);
            output(git.args(["-c", "core.sparseCheckout=false"]).args(arguments))
        };
        with_own_index(&["read-tree", "--no-recurse-submodules", commit])?;
        with_own_index(&["checkout-index", "--all"])?;
        for entry in with_own_index(&["ls-files", "--stage", "-z"])?.split('\0') {
            if let Some((id, path)) =
                entry.strip_prefix(SUBMODULE).and_then(|it| it.split_once(" 0\t"))
                && let Some(submodule) = self.nested(path)
            {
                submodule.export(id, &to.join(path))?;
            }
        }
        Ok(())
    }

    /// Copies the working tree as it is, without what git ignores and without the folder `except`.
    pub(crate) fn copy(&self, to: &Path, except: Option<&Path>) -> Result<()> {
        let list =
            ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
        for path in output(git(&self.root).args(list))?.split_terminator('\0') {
            let (source, target) = (self.root.join(path), to.join(path));
            if except.is_some_and(|except| source.starts_with(except)) {
                continue;
            }
            let copy = || {
                fs::create_dir_all(target.parent().unwrap_or(to))?;
                match (source.symlink_metadata(), self.nested(path)) {
                    (Ok(kind), _) if kind.is_symlink() => link(&source.read_link()?, &target),
                    (Ok(kind), _) if kind.is_file() => copy_as_new(&source, &target),
                    (_, Some(submodule)) => submodule.copy(&target, except),
                    _ => Ok(()),
                }
            };
            copy().with_context(|| format!("cannot copy {}", source.display()))?;
        }
        Ok(())
    }

    fn nested(&self, path: &str) -> Option<Self> {
        let root = self.root.join(path);
        root.join(".git").exists().then_some(Self { root })
    }
}

/// Some systems keep a copy's time, and a build tool would take it for a file that it has seen.
fn copy_as_new(source: &Path, target: &Path) -> Result<()> {
    fs::copy(source, target)?;
    let _ = File::open(target)?.set_modified(SystemTime::now());
    Ok(())
}

/// Makes `at` a symbolic link.
pub(crate) fn link(to: &Path, at: &Path) -> Result<()> {
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(to, at);
    #[cfg(windows)]
    let linked = std::os::windows::fs::symlink_dir(to, at);
    linked.with_context(|| format!("cannot link {} to {}", at.display(), to.display()))
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("--no-optional-locks").arg("-C").arg(folder);
    git
}

fn output(git: &mut Command) -> Result<String> {
    let output = git.output().context("cannot start git")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
