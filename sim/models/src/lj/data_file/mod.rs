//! Reading a LAMMPS data file of single, uncharged atoms.
//!
//! The first line is a title. A header of counts and bounds follows, and then named sections, in any
//! order. Invariant: whatever would make LAMMPS compute something else is used, noted or refused.
//! Every rank reads every line, and keeps only the atoms whose ids it owns.

mod header;
mod sections;
mod styles;
mod text;

use std::io::Read;
use std::path::Path;

use throng::glam::DVec3;
use throng::{Key, Ranks};
use throng_sim::{Error, Result, Setup};

use self::header::Header;
use self::sections::Sections;
use super::{Atom, Lj, Start};

/// What is wrong, and on which line unless the fault is the whole file's.
struct Fault {
    line: Option<usize>,
    cause: String,
}

impl Fault {
    fn of_file(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    fn on_line(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }
}

pub(super) fn read(
    file: impl Read,
    path: &Path,
    model: &Lj,
    ranks: &Ranks,
    setup: &mut Setup,
) -> Result<Start> {
    let mut note = |note: String| setup.note(format!("{}: {note}", path.display()));
    let start = parse(file, path, model, ranks, &mut note);
    start.map_err(|Fault { line, cause }| Error::Input { path: path.into(), line, cause })
}

fn parse(
    file: impl Read,
    path: &Path,
    model: &Lj,
    ranks: &Ranks,
    note: &mut impl FnMut(String),
) -> Result<Start, Fault> {
    let (mut header, mut sections) = (Header::default(), Sections::new(ranks));
    text::for_each_line(file, path, ranks.count() as u64, |line| match line.number {
        1 => header.read_title(line),
        _ if line.words.is_empty() => Ok(()),
        _ if line.is_heading() => sections.open(line),
        _ if sections.have_begun() => sections.read(line),
        _ => header.read(line),
    })?;
    let (count, space) = (header.atoms()?, header.space()?);
    let (mass, cutoff) = (sections.mass.unwrap_or(1.0), sections.cutoff);
    let has_velocities = sections.velocities.count > 0;
    let atoms = join(sections, count)?;

    model.check_box(space, count).map_err(Fault::of_file)?;

    if let Some(units) = header.units.filter(|units| units != "lj") {
        note(format!("it was written in {units:?} units, and is read in reduced ones"));
    }
    if mass != 1.0 {
        note(format!("the atoms have the mass {mass}"));
    }
    if let Some(cutoff) = cutoff.filter(|&cutoff| cutoff != model.cutoff) {
        note(format!("its cutoff is not used; give --set cutoff={cutoff} for that"));
    }
    if !has_velocities {
        note("it has no Velocities section, so the atoms start at rest".into());
    }
    let default = Lj::default();
    if (model.density, model.temperature) != (default.density, default.temperature) {
        note("it gives the start, so `density` and `temperature` are not used".into());
    }
    Ok(Start { space, mass, atoms })
}

/// The atoms with their velocities, in the order of their ids.
fn join(sections: Sections, count: usize) -> Result<Vec<Atom>, Fault> {
    let has_velocities = sections.has("Velocities");
    if !sections.has("Atoms") {
        return Err(Fault::of_file("there is no Atoms section"));
    }
    let positions = sections.positions.sorted("Atoms", count)?;
    let atom = |row: &Row| Atom { key: row.key, position: row.vector, velocity: DVec3::ZERO };
    let mut atoms: Vec<Atom> = positions.iter().map(atom).collect();
    if has_velocities {
        let velocities = sections.velocities.sorted("Velocities", count)?;
        let is_stray = |row: &&Row| atoms.binary_search_by_key(&row.key, |atom| atom.key).is_err();
        if let Some(Row { key: Key(id), line, .. }) = velocities.iter().find(is_stray) {
            return Err(Fault::on_line(*line, format!("the Atoms section has no atom {id}")));
        }
        atoms.iter_mut().zip(velocities).for_each(|(atom, row)| atom.velocity = row.vector);
    }
    Ok(atoms)
}

/// A line of the Atoms or Velocities section.
struct Row {
    key: Key,
    line: usize,
    vector: DVec3,
}

/// The lines of one of those sections.
#[derive(Default)]
struct Rows {
    /// Those of this rank.
    own: Vec<Row>,
    count: usize,
}

impl Rows {
    fn add(&mut self, row: Row, ranks: &Ranks) {
        self.count += 1;
        self.own.extend(Some(row).filter(|row| ranks.owns(row.key)));
    }

    fn sorted(self, section: &str, count: usize) -> Result<Vec<Row>, Fault> {
        let Self { own: mut rows, count: found } = self;
        rows.sort_unstable_by_key(|row| (row.key, row.line));
        if let Some([first, second]) = rows.array_windows().find(|[a, b]| a.key == b.key) {
            let cause = format!("atom {} is already on line {}", first.key.0, first.line);
            return Err(Fault::on_line(second.line, cause));
        }
        if found != count {
            let cause =
                format!("the header says {count} atoms, but the {section} section has {found}");
            return Err(Fault::of_file(cause));
        }
        Ok(rows)
    }
}
