//! The metrics of every step of every run, in a file from which the series, the summary and the plot are made.
//!
//! After a header that names the sweep, each run has a record, which is appended when the run ends: the record's size and
//! hash, the cells that name the run, a byte for the type of each metric, and then 8 bytes for each step and metric.
//! Invariant: a record counts only if it is whole. All that is here can be worked out again, by repeating runs.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use throng::Fields;
use throng_common::files::{reason, resolved};
use xxhash_rust::xxh3::xxh3_64;

use crate::io::text::Remark;
use crate::io::{Error, Result, output, sheet};
use crate::model::Reading;

const OPENING: &str = "throng steps 1\n";
const WORD: usize = size_of::<u64>();
const OPTION: &str = "the sweep's steps to";

const ABSENT: u8 = 0;
const COUNT: u8 = 1;
const REAL: u8 = 2;

/// The metrics of one run, step by step.
#[derive(Default, Fields)]
pub(super) struct Course {
    steps: u64,
    types: Vec<u8>,
    values: Vec<u8>,
}

impl Course {
    pub(super) fn push(&mut self, readings: &[Option<Reading>]) {
        self.steps += 1;
        self.types.clear();
        for reading in readings {
            let (kind, bits) = match *reading {
                None => (ABSENT, 0),
                Some(Reading::Count(count)) => (COUNT, count),
                Some(Reading::Real(real)) => (REAL, real.to_bits()),
            };
            self.types.push(kind);
            self.values.extend(bits.to_le_bytes());
        }
    }

    /// The readings of its `step`th step.
    pub(super) fn row(&self, step: usize) -> impl Iterator<Item = Option<Reading>> {
        (0..self.types.len()).map(move |metric| self.reading(step, metric))
    }

    /// Past its end, that is the last one.
    pub(super) fn reading(&self, step: usize, metric: usize) -> Option<Reading> {
        let at = step.min(self.steps as usize - 1) * self.types.len() + metric;
        let bits = word(&self.values[at * WORD..]);
        match self.types[metric] {
            COUNT => Some(Reading::Count(bits)),
            REAL => Some(Reading::Real(f64::from_bits(bits))),
            _ => None,
        }
    }
}

/// What a file of steps has to know of its sweep.
pub(super) struct Layout<'a> {
    pub(super) id: &'a str,
    pub(super) columns: Vec<String>,
    pub(super) metrics: usize,
    pub(super) runs: usize,
    /// The run that some cells name.
    pub(super) find: &'a dyn Fn(&[String]) -> Option<usize>,
}

pub(super) struct Steps {
    /// It is `None` for a file without a name.
    path: Option<PathBuf>,
    file: File,
    header: String,
    /// Where the last whole record ends. It is 0 if the file is not yet this sweep's.
    end: u64,
    /// One for each run.
    places: Vec<Place>,
    /// The metrics' types in any run. They differ only where combinations have other groups.
    types: IndexSet<Vec<u8>>,
    /// For each metric, whether it is real in some run.
    pub(super) is_real: Vec<bool>,
}

/// Where a run's values lie. With no steps, it is missing.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    steps: u64,
    types: usize,
}

/// The file that goes with an output.
pub(super) fn beside(output: &Path) -> PathBuf {
    let mut name =
        if output.is_symlink() { resolved(output) } else { output.into() }.into_os_string();
    name.push(".steps");
    name.into()
}

/// Removes the file at `path`, if it is one of steps.
pub(super) fn discard(path: &Path) {
    if path.is_file() && File::open(path).is_ok_and(|file| is_ours(&file).unwrap_or(false)) {
        let _ = fs::remove_file(path);
    }
}

impl Steps {
    /// Opens a file to add to it. What it holds is used only if it `may_be_old`, and is from this sweep.
    pub(super) fn claim(path: Option<PathBuf>, layout: &Layout, may_be_old: bool) -> Result<Self> {
        let Some(named) = path.as_deref().map(|path| (OPTION, path)) else {
            return Ok(Self::empty(
                None,
                tempfile::tempfile().map_err(|it| failure(None, &it))?,
                layout,
            ));
        };
        let refuse = |error| output::refusal(named, &reason(&error));
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(named.1);
        let file = file.and_then(|it| output::lock(&it).map(|()| it)).map_err(refuse)?;
        if !is_ours(&file).map_err(refuse)? {
            return Err(output::refusal(named, "a file of another kind has that name"));
        }
        let mut steps = Self::empty(path.clone(), file, layout);
        if may_be_old {
            steps.scan(layout).map_err(refuse)?;
        }
        Ok(steps)
    }

    /// Opens another call's file, if there is one.
    pub(super) fn read(path: &Path, layout: &Layout) -> Result<Option<Self>> {
        let refuse = |error| Remark::from(error).error(path);
        let mut steps = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => Self::empty(None, file.map_err(refuse)?, layout),
        };
        steps.scan(layout).map_err(refuse)?;
        Ok(Some(steps))
    }

    fn empty(path: Option<PathBuf>, file: File, layout: &Layout) -> Self {
        let header = format!("{OPENING}{}\n{}", layout.id, sheet::line(&layout.columns));
        let (places, is_real) = (vec![Place::default(); layout.runs], vec![false; layout.metrics]);
        Self { path, file, header, end: 0, places, types: IndexSet::new(), is_real }
    }

    fn scan(&mut self, layout: &Layout) -> io::Result<()> {
        let mut file = BufReader::new(self.file.try_clone()?);
        file.rewind()?;
        let mut take = |bytes: u64| {
            let mut taken = Vec::new();
            let count = file.by_ref().take(bytes).read_to_end(&mut taken)?;
            io::Result::Ok(Some(taken).filter(|_| count as u64 == bytes))
        };
        if take(self.header.len() as u64)?.as_deref() != Some(self.header.as_bytes()) {
            return Ok(());
        }
        let length = self.file.metadata()?.len();
        self.end = self.header.len() as u64;
        while let Some(head) = take(2 * WORD as u64)?.filter(|head| word(head) < length)
            && let Some(record) = take(word(&head))?
            && xxh3_64(&record) == word(&head[WORD..])
        {
            self.enter(&record, layout.find);
        }
        Ok(())
    }

    /// Takes note of the record that lies at the end.
    fn enter(&mut self, record: &[u8], find: impl Fn(&[String]) -> Option<usize>) {
        let mut names =
            serde_json::Deserializer::from_slice(record).into_iter::<(Vec<String>, u64)>();
        let start = self.end + 2 * WORD as u64;
        self.end = start + record.len() as u64;
        let Some(Ok((cells, steps))) = names.next() else { return };
        let (rest, metrics) = (&record[names.byte_offset()..], self.is_real.len() as u64);
        let size = steps.saturating_mul(WORD as u64).saturating_add(1).saturating_mul(metrics);
        if let Some(run) = find(&cells).filter(|_| rest.len() as u64 == size) {
            let types = self.types.insert_full(rest[..metrics as usize].into()).0;
            self.places[run] =
                Place { offset: start + names.byte_offset() as u64 + metrics, steps, types };
            self.is_real.iter_mut().zip(rest).for_each(|(is_real, &it)| *is_real |= it == REAL);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.end == 0
    }

    /// How many steps a run has, its first included. It is 0 if the run is missing.
    pub(super) fn count(&self, run: usize) -> u64 {
        self.places[run].steps
    }

    pub(super) fn forget(&mut self, run: usize) {
        self.places[run] = Place::default();
    }

    /// `cells` name the run in any grid.
    pub(super) fn add(&mut self, run: usize, cells: &[String], course: &Course) -> Result<()> {
        let mut record = serde_json::to_vec(&(cells, course.steps)).expect("it has no map");
        record.extend(course.types.iter().chain(&course.values));
        let mut append = || {
            if self.file.seek(SeekFrom::End(0))? != self.end {
                self.file.set_len(self.end)?;
                self.file.seek(SeekFrom::Start(self.end))?;
            }
            if self.end == 0 {
                self.file.write_all(self.header.as_bytes())?;
                self.end = self.header.len() as u64;
            }
            let head = [record.len() as u64, xxh3_64(&record)].map(u64::to_le_bytes);
            self.file.write_all(head.as_flattened()).and_then(|()| self.file.write_all(&record))
        };
        append().map_err(|error| failure(self.path.as_deref(), &error))?;
        self.enter(&record, |_| Some(run));
        Ok(())
    }

    /// Some steps of a run that is not missing, counted from its first. If it ends before them, that is its last step.
    pub(super) fn course(&self, run: usize, steps: Range<u64>) -> io::Result<Course> {
        let Place { offset, steps: count, types } = self.places[run];
        let (first, types) = (steps.start.min(count - 1), self.types[types].clone());
        let (steps, bytes_per_step) = (steps.end.min(count) - first, (types.len() * WORD) as u64);
        let (mut file, mut values) = (&self.file, vec![0; (steps * bytes_per_step) as usize]);
        file.seek(SeekFrom::Start(offset + first * bytes_per_step))?;
        file.read_exact(&mut values).map(|()| Course { steps, types, values })
    }

    /// Has the file removed when this is dropped.
    pub(super) fn abandon(&mut self) {
        let _ = self.file.set_len(0);
    }
}

impl Drop for Steps {
    fn drop(&mut self) {
        if let Some(path) =
            self.path.as_ref().filter(|it| it.metadata().is_ok_and(|it| it.len() == 0))
        {
            let _ = fs::remove_file(path);
        }
    }
}

/// Whether a file is one of steps, as far as it goes.
fn is_ours(file: &File) -> io::Result<bool> {
    let mut opening = Vec::new();
    file.take(OPENING.len() as u64).read_to_end(&mut opening)?;
    Ok(OPENING.as_bytes().starts_with(&opening))
}

fn word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*bytes.first_chunk().expect("a whole word follows"))
}

fn failure(path: Option<&Path>, error: &io::Error) -> Error {
    output::failure(path.unwrap_or(&std::env::temp_dir()), error)
}
