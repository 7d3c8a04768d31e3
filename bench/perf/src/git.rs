//! What is asked of git. Nothing here changes the user's working tree, index or references.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::web::web_address;

/// The mode of a submodule in an index.
const SUBMODULE: &str = "160000 ";

/// Those by which a hook's environment would lead git from a copy back to the real repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 4] =
    ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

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

    pub(crate) fn merge_base(&self, ids: &[String; 2]) -> Result<String> {
        Ok(output(git(&self.root).arg("merge-base").args(ids))?.trim().into())
    }

    /// The commits after `from`, up to `to`, oldest first. A merge stands for its branch.
    pub(crate) fn line_between(&self, from: &str, to: &str) -> Result<Vec<Commit>> {
        let list = ["rev-list", "--first-parent", "--reverse", &format!("{from}..{to}")];
        output(git(&self.root).args(list))?.lines().map(|id| self.commit(id)).collect()
    }

    /// Where the remote `origin` is on the web.
    pub(crate) fn web_address(&self) -> Option<String> {
        web_address(output(git(&self.root).args(["config", "remote.origin.url"])).ok()?.trim())
    }

    /// Makes a new folder a repository whose index and `HEAD` are at a commit, so that a build there can ask git.
    /// It borrows this one's objects, and has its own copy of the references.
    fn lend_to(&self, folder: &Path, commit: &str) -> Result<()> {
        let ask = |arguments: &[&str]| {
            anyhow::Ok(output(git(&self.root).args(arguments))?.trim_end().to_owned())
        };
        let own = |name| anyhow::Ok(self.root.join(ask(&["rev-parse", "--git-path", name])?));
        let format = format!("--object-format={}", ask(&["rev-parse", "--show-object-format"])?);
        fs::create_dir_all(folder)?;
        output(git_in_copy(folder).args(["init", "-q", "--template=", &format]))?;
        fs::write(
            folder.join(".git/objects/info/alternates"),
            own("objects")?.as_os_str().as_encoded_bytes(),
        )?;
        if let Ok(cut_off) = fs::read(own("shallow")?) {
            fs::write(folder.join(".git/shallow"), cut_off)?;
        }
        let updates = folder.join(".git/updates");
        output(git_in_copy(folder).args(["update-ref", "--no-deref", "HEAD", commit]))?;
        let list = ["for-each-ref", "--format=create %(refname) %(objectname)"];
        fs::write(&updates, output(git(&self.root).args(list))?)?;
        output(git_in_copy(folder).args(["update-ref", "--stdin"]).stdin(File::open(updates)?))?;
        output(git_in_copy(folder).args(["read-tree", "--no-recurse-submodules", commit])).map(drop)
    }

    /// Writes a commit's files into a new folder, with those of the submodules that are checked out.
    pub(crate) fn export(&self, commit: &str, to: &Path) -> Result<()> {
        self.lend_to(to, commit)?;
        // Our own settings apply, such as the filters of large files.
        let with_own_index = |arguments: &[&str]| {
            let mut git = git(&self.root);
            git.env("GIT_INDEX_FILE", to.join(".git/index")).arg("--work-tree").arg(to);
            output(
                git.args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"])
                    .args(arguments),
            )
        };
        with_own_index(&["checkout-index", "--all", "--index"])?;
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
        if let Ok(head) = self.commit("HEAD") {
            self.lend_to(to, &head.id)?;
        }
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

fn git_in_copy(folder: &Path) -> Command {
    let mut git = git(folder);
    REPOSITORY_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
    git
}

fn output(git: &mut Command) -> Result<String> {
    let output = git.output().context("cannot start git")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
