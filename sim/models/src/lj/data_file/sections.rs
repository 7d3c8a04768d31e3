//! The sections that follow the header.

use throng::{Key, Ranks};

use super::styles::Style;
use super::text::Line;
use super::{Fault, Row, Rows};

const SUPPORTED: [&str; 6] =
    ["Atoms", "Velocities", "Masses", "Pair Coeffs", "PairIJ Coeffs", "Atom Type Labels"];
/// What follows the name of a style that only runs faster.
const ACCELERATORS: [&str; 5] = ["/opt", "/omp", "/gpu", "/intel", "/kk"];

#[derive(Default)]
pub(super) struct Sections {
    ranks: Ranks,
    /// The last is being read.
    opened: Vec<&'static str>,
    /// The name of the one atom type.
    label: Option<String>,
    /// From the heading of the Atoms section, or else from its first line.
    style: Option<Style>,
    pub(super) mass: Option<f64>,
    pub(super) cutoff: Option<f64>,
    pub(super) positions: Rows,
    pub(super) velocities: Rows,
}

impl Sections {
    pub(super) fn new(ranks: &Ranks) -> Self {
        Self { ranks: ranks.clone(), ..Self::default() }
    }

    pub(super) fn have_begun(&self) -> bool {
        !self.opened.is_empty()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.opened.contains(&name)
    }

    pub(super) fn open(&mut self, line: &Line<'_>) -> Result<(), Fault> {
        let heading = line.words.join(" ");
        let Some(name) = SUPPORTED.into_iter().find(|name| name.eq_ignore_ascii_case(&heading))
        else {
            return line.malformed(&format!("a supported section ({})", SUPPORTED.join(", ")));
        };
        if self.has(name) {
            return line.refuse(format!("this is a second {name} section"));
        }
        self.opened.push(name);
        match (name, style(line)) {
            ("Atoms", Some(name)) => Style::named(line, name).map(|style| self.style = style),
            ("Pair Coeffs" | "PairIJ Coeffs", Some(style)) if style != "lj/cut" => {
                line.expected("the pair style `lj/cut`, the only one supported", style)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn read(&mut self, line: &Line<'_>) -> Result<(), Fault> {
        match (self.opened.last().copied().unwrap_or_default(), &line.words[..]) {
            ("Atoms", _) => {
                let style = *self.style.insert(self.style.map_or_else(|| Style::of(line), Ok)?);
                let (id, kind, position) = style.read(line)?;
                self.check_type(line, kind)?;
                self.positions.add(row(line, id, position)?, &self.ranks);
            }
            ("Velocities", &[id, x, y, z]) => {
                self.velocities.add(row(line, id, [x, y, z])?, &self.ranks)
            }
            ("Velocities", _) => return line.malformed("`id vx vy vz`"),
            ("Masses", &[kind, mass]) if line.real(mass)? > 0.0 => {
                self.check_type(line, kind)?;
                self.mass = Some(line.real(mass)?);
            }
            ("Masses", _) => return line.malformed("a type and its mass, above 0"),
            ("Atom Type Labels", &[kind, label]) => {
                self.check_type(line, kind)?;
                self.label = Some(label.into());
            }
            ("Pair Coeffs", [kind, coefficients @ ..]) => {
                self.check_type(line, kind)?;
                self.read_coefficients(line, coefficients)?;
            }
            ("PairIJ Coeffs", [first, second, coefficients @ ..]) => {
                self.check_type(line, first).and(self.check_type(line, second))?;
                self.read_coefficients(line, coefficients)?;
            }
            (section, _) => return line.malformed(&format!("a line of the {section} section")),
        }
        Ok(())
    }

    fn check_type(&self, line: &Line<'_>, kind: &str) -> Result<(), Fault> {
        if kind.parse() == Ok(1_u8) || self.label.as_deref() == Some(kind) {
            return Ok(());
        }
        line.expected("atom type 1, since several atom types are not supported", kind)
    }

    fn read_coefficients(&mut self, line: &Line<'_>, words: &[&str]) -> Result<(), Fault> {
        let numbers = words.iter().map(|word| line.real(word)).collect::<Result<Vec<_>, _>>()?;
        self.cutoff = match numbers[..] {
            [1.0, 1.0] => None,
            [1.0, 1.0, cutoff] => Some(cutoff),
            _ => {
                return line
                    .malformed("pair coefficients in reduced units, epsilon and sigma both 1");
            }
        };
        Ok(())
    }
}

/// The first word of a heading's comment.
fn style<'a>(line: &Line<'a>) -> Option<&'a str> {
    let word = line.comment.split_whitespace().next()?;
    Some(ACCELERATORS.iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word))
}

fn row(line: &Line<'_>, id: &str, vector: [&str; 3]) -> Result<Row, Fault> {
    let Ok(id @ 1..) = id.parse::<u32>() else {
        return line.expected("an atom id from 1 to 4294967295", id);
    };
    Ok(Row { key: Key(id.into()), line: line.number, vector: line.vector(vector)? })
}
