//! Fields as text: a line of numbers for each row of cells, from the lowest y on, and an empty line between planes.
//!
//! A scene has the same lines, with each field's box.

use std::fmt::Write;
use std::path::Path;

use rayon::prelude::*;
use throng::glam::{DVec3, UVec3};
use throng::{Ranks, Value, World};

use crate::io::numerals::{Numerals, starts_with_cell_error};
use crate::io::output::Replacement;
use crate::io::pieces::{Stop, Text};
use crate::io::text::Remark;
use crate::io::words::{quoted, unknown};
use crate::io::{Error, Result};
use crate::space::{Bounds, Bricks, Field};

impl Field {
    /// Reads a table of numbers, as `numpy.savetxt`, a spreadsheet or [`write`](Self::write) saves one. Empty lines
    /// part the planes of a field in 3D.
    ///
    /// The first number is the cell at the origin. The cells have sides of 1 in a bounded box, which
    /// [`over`](Self::over) changes.
    ///
    /// ```no_run
    /// # use throng::glam::Vec2;
    /// # use throng_sim::space::{Field, Space};
    /// let rain = Field::read("rain.csv")?.over(Space::bounded(Vec2::ZERO, Vec2::splat(80.0))?)?;
    /// assert_eq!(rain.bounds().high.x, 80.0);
    /// rain.write("copy.csv")?;
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_on(&Ranks::default(), path.as_ref(), |_, _| None)
    }

    /// Each rank keeps a share of the numbers, and then gets its part of the `bricks` for the field's box and last
    /// axis, or else all. It is collective.
    pub(crate) fn read_on(
        ranks: &Ranks,
        path: &Path,
        bricks: impl FnOnce(Bounds, usize) -> Option<Bricks>,
    ) -> Result<Self> {
        let text = Text::open(path, ranks.are_several(), &mut Vec::new());
        let (size, (start, values)) =
            text.and_then(|text| parse(&text, ranks)).map_err(|fault| fault.error(path))?;
        let bounds = Bounds { low: DVec3::ZERO, high: size.as_dvec3(), periodic: [false; 3] };
        let axes = if size.z > 1 { 3 } else { 2 };
        if !ranks.are_several() {
            return Self::of(bounds, axes, size, values);
        }
        let mut field = Self::of(bounds, axes, size, Vec::new())?;
        field.assemble(bricks(bounds, axes - 1).as_ref(), ranks, &[(start, &values)])?;
        Ok(field)
    }

    /// Writes the values as CSV without a header, with the fewest digits that read back exactly.
    ///
    /// [`read`](Self::read) has an example.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_to(&Replacement::claim(("the field", path.as_ref()))?)
    }

    pub(crate) fn write_to(&self, file: &Replacement) -> Result<()> {
        if self.is_divided() {
            return Err(Error::Usage(
                "a field that is divided among ranks cannot be written".into(),
            ));
        }
        let rows = self.size()[1] as usize;
        file.write(|out| {
            self.lines().chunks(rows).enumerate().try_for_each(|(z, plane)| {
                writeln!(out, "{}{}", if z > 0 { "\n" } else { "" }, plane.join("\n"))
            })
        })
    }

    fn lines(&self) -> Vec<String> {
        let line = |row: &[f64]| {
            let mut line = String::new();
            row.iter().for_each(|value| _ = write!(line, "{value:?},"));
            line.pop();
            line
        };
        self.values().par_chunks(self.size()[0] as usize).map(line).collect()
    }
}

/// What a first look at the rows shows.
#[derive(Default)]
struct Outline {
    numerals: Numerals,
    /// Each one's first line, and how many rows it has.
    planes: Vec<(usize, usize)>,
    /// Those of the first row, and whether they count up from 0.
    columns: usize,
    counts_up: bool,
}

/// Shows `visit` each line that is no note, with its number.
fn for_each_row(
    text: &Text,
    mut visit: impl FnMut(usize, &str) -> Result<(), Remark>,
) -> Result<(), Remark> {
    let is_note = |line: &str| {
        (line.starts_with('#') && !starts_with_cell_error(line)) || line.starts_with("sep=")
    };
    let row = |line, row: &str| if is_note(row.trim_start()) { Ok(()) } else { visit(line, row) };
    Ok(text.for_each_line(row)?)
}

fn separator_of(text: &Text) -> Result<Option<char>, Remark> {
    let mut seen = [';', '\t', ','].map(|separator| (separator, false));
    for_each_row(text, |_, row| {
        seen.iter_mut().for_each(|it| it.1 = it.1 || row.contains(it.0));
        Ok(())
    })?;
    Ok(seen.into_iter().find(|it| it.1).map(|it| it.0))
}

fn outline_of(text: &Text, separator: Option<char>) -> Result<Outline, Remark> {
    let (mut outline, mut follows_row) = (Outline::default(), false);
    for_each_row(text, |line, row| {
        let cells = split(row, separator);
        if outline.planes.is_empty() {
            outline.columns = cells.len();
            outline.counts_up = cells.iter().zip(0_u32..).all(|(cell, at)| *cell == at.to_string());
        }
        match outline.planes.last_mut() {
            _ if cells.is_empty() => {}
            Some((_, rows)) if follows_row => *rows += 1,
            _ => outline.planes.push((line, 1)),
        }
        follows_row = !cells.is_empty();
        outline.numerals = cells.into_iter().fold(outline.numerals, Numerals::with);
        Ok(())
    })?;
    // Windows leaves an empty line after each row of a CSV file that Python writes as text.
    if let [(line, _), ..] = outline.planes[..]
        && outline.planes.iter().all(|&(_, rows)| rows == 1)
    {
        outline.planes = vec![(line, outline.planes.len())];
    }
    Ok(outline)
}

/// The size, and this rank's share of the values with the number of the first.
fn parse(text: &Text, ranks: &Ranks) -> Result<(UVec3, (usize, Vec<f64>)), Remark> {
    let separator = separator_of(text)?;
    let Outline { numerals, planes, columns, counts_up } = outline_of(text, separator)?;
    let number = |cell: &str| {
        let number = numerals.read(cell, false)?.parse().ok().filter(|it: &f64| it.is_finite());
        number.ok_or_else(|| format!("expected a number, found {}", quoted(cell)))
    };
    let Some(&(line, height)) = planes.first() else {
        return Err(Remark::on_file("there are no numbers in this file"));
    };
    if columns > 2 && counts_up {
        let cause = "this may be a header; if so start it with #, and if not write its 0 as 0.0";
        return Err(Remark::on_line(line, cause));
    }

    let [start, end] =
        [0, 1].map(|it| planes.len() * height * (ranks.number() + it) / ranks.count());
    let (mut values, mut nth) = (Vec::new(), 0);
    for_each_row(text, |line, row| {
        let (cells, fault) = (split(row, separator), |cause| Remark::on_line(line, cause));
        if cells.is_empty() {
            return Ok(());
        }
        if let Some((_, rows)) = planes.get(nth / height).filter(|plane| plane.1 != height) {
            return Err(fault(format!(
                "an empty line begins a plane, and this has {rows} rows where the first has {height}"
            )));
        }
        let row = cells.into_iter().map(number).collect::<Result<Vec<_>, _>>().map_err(fault)?;
        if row.len() != columns {
            return Err(fault(format!("expected {columns} numbers, found {}", row.len())));
        }
        if (start..end).contains(&nth) {
            values.extend(row);
        }
        nth += 1;
        Ok(())
    })?;
    if nth != planes.len() * height {
        return Err(Stop::NotPlain.into());
    }
    Ok((
        UVec3::from_array([columns, height, planes.len()].map(|it| it as u32)),
        (start * columns, values),
    ))
}

/// Without the empty cells at its end.
fn split(line: &str, separator: Option<char>) -> Vec<&str> {
    let mut cells: Vec<_> = match separator {
        Some(separator) => line.split(separator).map(|it| it.trim().trim_matches('"')).collect(),
        None => line.split_whitespace().collect(),
    };
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

/// The world's fields by their resources' names, if it has any.
pub(crate) fn fields_to_scene(world: &World) -> Option<Value> {
    let entry = |(name, field): (&str, &Field)| {
        let mut value = field.bounds().to_value();
        value.set("cells", Value::from_iter(field.size().iter().copied()));
        value.set("rows", Value::from_iter(field.lines()));
        (name.into(), value)
    };
    let fields = Vec::from_iter(world.held().into_iter().map(entry));
    (!fields.is_empty()).then_some(Value::Map(fields))
}

/// Replaces the world's fields by a scene's. It returns a note for each that the model lacks.
pub(crate) fn fields_from_scene(world: &mut World, fields: &Value) -> Result<Vec<String>, String> {
    let Value::Map(fields) = fields else { return Err("expected the name of each field".into()) };
    let mut notes = Vec::new();
    for (name, value) in fields {
        let Some(own) = world.held_mut::<Field>(name) else {
            let names = Vec::from_iter(world.held::<Field>().into_iter().map(|it| it.0));
            notes.push(unknown("field", name, &names));
            continue;
        };
        *own = field_of(value, own.size().len())
            .map_err(|cause| format!("{}: {cause}", quoted(name)))?;
    }
    Ok(notes)
}

fn field_of(value: &Value, axes: usize) -> Result<Field, String> {
    let list = |name| if let Some(Value::List(items)) = value.get(name) { &items[..] } else { &[] };
    let sizes =
        list("cells").iter().filter_map(Value::as_f64).filter(|it| it.fract() == 0.0 && *it >= 1.0);
    let sizes = Vec::from_iter(sizes.map(|it| it as u32));
    if sizes.len() != axes || list("cells").len() != axes {
        return Err(format!("expected `cells` with {axes} whole numbers from 1"));
    }
    let (size, mut values) =
        (UVec3::new(sizes[0], sizes[1], sizes.get(2).copied().unwrap_or(1)), Vec::new());
    let rows = u64::from(size.y) * u64::from(size.z);
    if list("rows").len() as u64 != rows {
        return Err(format!("expected {rows} `rows`, found {}", list("rows").len()));
    }
    for (row, nth) in list("rows").iter().zip(1_u64..) {
        let text = row.as_str().map_or_else(|| row.to_string(), String::from);
        let numbers =
            text.split(',').map(|it| it.trim().parse().ok()).collect::<Option<Vec<f64>>>();
        let numbers = numbers.filter(|it| it.len() == size.x as usize);
        values.extend(numbers.ok_or(format!("expected {} numbers in row {nth}", size.x))?);
    }
    Field::of(Bounds::from_value(value)?, axes, size, values).map_err(|error| error.to_string())
}
