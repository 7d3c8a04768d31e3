//! Fields as text: a line of numbers for each row of cells, from the lowest y on, and an empty line between planes.
//!
//! A scene has the same lines, with each field's box.

use std::fmt::Write;
use std::path::Path;

use rayon::prelude::*;
use throng::glam::{DVec3, UVec3};
use throng::{Ranks, Value, World};

use crate::io::numerals::Numerals;
use crate::io::output::Replacement;
use crate::io::text::{self, Remark};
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
        let text = text::open(path).and_then(|file| text::read(file, &mut Vec::new()));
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

/// A line's number, and its text.
type Row<'a> = (usize, &'a str);

/// The size, and this rank's share of the values with the number of the first.
fn parse(text: &str, ranks: &Ranks) -> Result<(UVec3, (usize, Vec<f64>)), Remark> {
    let is_note = |line: &str| line.starts_with('#') || line.starts_with("sep=");
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !is_note(line.trim_start()));
    let separator =
        [';', '\t', ','].into_iter().find(|&it| lines().any(|(_, line)| line.contains(it)));
    let (rows, cells) = (Vec::from_iter(lines()), |row| split(row, separator));
    let mut planes =
        Vec::from_iter(rows.split(|&(_, row)| cells(row).is_empty()).filter(|it| !it.is_empty()));
    let numerals = Numerals::of(rows.iter().flat_map(|&(_, row)| cells(row)));
    let number = |cell: &str| {
        let number = numerals.read(cell, false)?.parse().ok().filter(|it: &f64| it.is_finite());
        number.ok_or_else(|| format!("expected a number, found {}", quoted(cell)))
    };
    let Some(&[(line, first), ..]) = planes.first().copied() else {
        return Err(Remark::on_file("there are no numbers in this file"));
    };
    let first = cells(first);
    if first.len() > 2 && first.iter().zip(0..).all(|(cell, at): (_, u32)| *cell == at.to_string())
    {
        let cause = "this may be a header; if so start it with #, and if not write its 0 as 0.0";
        return Err(Remark::on_line(line, cause));
    }
    // Windows leaves an empty line after each row of a CSV file that Python writes as text.
    let spaced_rows: Vec<Row>;
    if planes.iter().all(|plane| plane.len() == 1) {
        spaced_rows = planes.concat();
        planes = vec![&spaced_rows];
    }

    let ([columns, height], mut values) = ([first.len(), planes[0].len()], Vec::new());
    let [start, end] =
        [0, 1].map(|it| planes.len() * height * (ranks.number() + it) / ranks.count());
    for (z, plane) in planes.iter().enumerate() {
        if plane.len() != height {
            let cause = format!(
                "an empty line begins a plane, and this has {} rows where the first has {height}",
                plane.len()
            );
            return Err(Remark::on_line(plane[0].0, cause));
        }
        for (&(line, row), nth) in plane.iter().zip(z * height..) {
            let fault = |cause| Remark::on_line(line, cause);
            let row =
                cells(row).into_iter().map(number).collect::<Result<Vec<_>, _>>().map_err(fault)?;
            if (start..end).contains(&nth) {
                values.extend(&row);
            }
            if row.len() != columns {
                return Err(fault(format!("expected {columns} numbers, found {}", row.len())));
            }
        }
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
