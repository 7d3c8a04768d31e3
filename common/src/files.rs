//! Replacing a file all at once, and what that needs to know of a path.
//!
//! The new contents go to a draft beside the file, which is synced and then renamed. The draft has a
//! fixed name, unlike a temporary file, so processes that are killed leave at most one behind.
//! Invariant: whatever happens, the path holds the old contents or the new, whole.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use same_file::Handle;

/// A file that is replaced all at once. A device or a pipe is simply written.
pub struct AtomicFile {
    path: PathBuf,
    /// With links followed, so that a link stays one.
    target: PathBuf,
}

impl AtomicFile {
    /// The file at `path`, which need not exist.
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), target: resolved(path) }
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file's contents by what `fill` writes.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let fill = |file: &File| {
            let mut buffer = BufWriter::new(file);
            fill(&mut buffer).and_then(|()| buffer.flush())
        };
        match is_device(&self.path) {
            true => File::create(&self.path).and_then(|device| fill(&device)),
            false => self.replace(fill),
        }
    }

    /// Fails if writing would, as far as that can be known. It changes no file.
    pub fn check(&self) -> io::Result<()> {
        if is_device(&self.path) {
            return Ok(());
        }
        if self.path.to_string_lossy().ends_with(path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        match File::options().write(true).open(&self.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => self.open_draft().and_then(|_locked| fs::remove_file(self.draft())),
        }
    }

    fn replace(&self, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let file = self.open_draft()?;
        let outcome = file.set_len(0).and_then(|()| {
            fill(&file)?;
            if let Ok(old) = self.target.metadata() {
                let _ = file.set_permissions(old.permissions());
            }
            put_in_place(&file, &self.draft(), &self.target)
        });
        outcome.inspect_err(|_| _ = fs::remove_file(self.draft()))
    }

    fn draft(&self) -> PathBuf {
        let mut name = OsString::from(".");
        name.extend([self.target.file_name().unwrap_or_default(), ".partial".as_ref()]);
        self.target.with_file_name(name)
    }

    /// Opens the draft and locks it, unless the file system has no locks.
    fn open_draft(&self) -> io::Result<File> {
        let file = File::options().write(true).create(true).truncate(false).open(self.draft())?;
        let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            || Handle::from_path(self.draft()).ok() != Some(Handle::from_file(file.try_clone()?)?);
        if is_taken { Err(io::Error::other("another process is writing it")) } else { Ok(file) }
    }
}

/// Gives the finished `file` at `draft` the name `target`, in a way that outlasts a power cut.
pub fn put_in_place(file: &File, draft: &Path, target: &Path) -> io::Result<()> {
    file.sync_all()?;
    fs::rename(draft, target)?;
    target.parent().into_iter().for_each(sync_folder);
    Ok(())
}

/// Whether `path` is a device or a pipe, which can only be written from start to end.
pub fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Where `path` leads once links are followed, also if nothing is there yet.
pub fn resolved(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(path)
}

/// Makes the names in `folder` outlast a power cut, where the system has a way to.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// The operating system's words for `error`, without its number.
pub fn reason(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::BrokenPipe {
        return "the pipe was closed by its reader".into();
    }
    let text = error.to_string();
    text.split_once(" (os error").map_or(text.clone(), |(words, _)| words.to_lowercase())
}
