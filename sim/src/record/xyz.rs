//! A recording as extended XYZ: a frame for each step, with a line for each entity that has a position.
//!
//! Readers take an integer for 32 bits, which a key does not fit. So `id` is the entity's slot, the
//! key is text, and all other numbers are declared as reals. OVITO takes velocities from `velo`.
//! ASE knows only `momenta`, which are the same numbers, since the species `X` has the mass 1.

use std::fmt::Write;
use std::ops::Range;

use rayon::prelude::*;
use throng::Schema;

use super::batch::{Batch, Cells};
use super::columns::Kind;
use super::{Columns, Frame, Writer};
use crate::io::Result;
use crate::io::output::{self, Mark, Resumable, Stream};
use crate::space::Bounds;

pub(super) struct Xyz {
    stream: Stream,
    position: &'static Schema,
    /// The columns of the position and of the velocity, if there is one.
    vectors: Vec<Range<usize>>,
    /// All other columns.
    rest: Vec<usize>,
    /// What the second line of every frame says.
    description: String,
}

impl Xyz {
    pub(super) fn new(stream: Stream, columns: &Columns, model: &str, seed: u64) -> Result<Self> {
        let is_vector = |(schema, positions): &&(&Schema, Range<usize>)| {
            let axes: Vec<_> = schema.leaves().iter().map(|leaf| &*leaf.path).collect();
            let mut kinds = columns.all[positions.clone()].iter().map(|column| column.kind);
            matches!(axes[..], ["x", "y"] | ["x", "y", "z"])
                && kinds.all(|kind| ![Kind::Bool, Kind::Text].contains(&kind))
        };
        let vectors = || columns.components.iter().filter(is_vector);
        let called = |word| vectors().find(|(it, _)| it.name().to_lowercase().contains(word));
        let Some(position) = called("position").or_else(|| vectors().next()) else {
            let cause = "XYZ needs positions, and no recorded component consists of x, y and \
                         perhaps z; record .parquet or .csv instead";
            return Err(output::refusal(stream.named(), cause));
        };
        let velocity = called("velocity").filter(|&velocity| velocity != position);

        let vectors: Vec<_> =
            [position].into_iter().chain(velocity).map(|it| it.1.clone()).collect();
        let is_rest = |column: &usize| !vectors.iter().any(|vector| vector.contains(column));
        let rest: Vec<_> = (0..columns.all.len()).filter(is_rest).collect();
        let mut properties = String::from("species:S:1:pos:R:3");
        properties.extend(velocity.map(|_| ":velo:R:3"));
        properties.push_str(":id:I:1:entity:S:1");
        for column in rest.iter().map(|&column| &columns.all[column]) {
            let kind = match column.kind {
                Kind::Bool => 'L',
                Kind::Text => 'S',
                _ => 'R',
            };
            let _ = write!(properties, ":{}:{kind}:1", identifier(&column.name));
        }
        properties.extend(velocity.map(|_| ":momenta:R:3"));
        let description = format!("Properties={properties} model={} seed={seed}", word(model));
        Ok(Self { stream, position: position.0, vectors, rest, description })
    }

    fn lines(&self, batch: &Batch) -> String {
        let mut out = String::new();
        let number = |column: usize, row, out: &mut String| {
            out.push(' ');
            if !batch.columns[column].push_number(row, out) {
                out.push_str("nan");
            }
        };
        let vector = |axes: &Range<usize>, row, out: &mut String| {
            axes.clone().for_each(|axis| number(axis, row, out));
            out.extend((axes.len() == 2).then_some(" 0.0"));
        };
        for (row, (entity, key)) in batch.entities.iter().zip(&batch.keys).enumerate() {
            out.push('X');
            self.vectors.iter().for_each(|axes| vector(axes, row, &mut out));
            let _ = write!(out, " {} {key}", entity.index());
            for &column in &self.rest {
                match &batch.columns[column] {
                    Cells::Bool(cells) => {
                        out.push_str(if cells[row] == Some(true) { " T" } else { " F" })
                    }
                    Cells::Text(cells) => {
                        out.extend([" ", &word(cells[row].as_deref().unwrap_or(""))])
                    }
                    _ => number(column, row, &mut out),
                }
            }
            self.vectors[1..].iter().for_each(|velocity| vector(velocity, row, &mut out));
            out.push('\n');
        }
        out
    }
}

impl Writer for Xyz {
    fn begin(&mut self) -> Result<()> {
        self.stream.begin("")
    }

    fn takes(&self) -> Option<&'static Schema> {
        Some(self.position)
    }

    fn begin_frame(&mut self, frame: &Frame) -> Result<()> {
        let count = frame.entities().count();
        let cell = frame.bounds.map(cell).unwrap_or_default();
        let step = frame.world.steps();
        self.stream.write(&format!("{count}\n{cell}{} step={step}\n", self.description))
    }

    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let texts: Vec<_> = batches.par_iter().map(|batch| self.lines(batch)).collect();
        texts.iter().try_for_each(|text| self.stream.write(text))
    }

    fn flush(&mut self) -> Result<()> {
        self.stream.flush()
    }

    fn mark(&mut self, step: u64) -> Result<Mark> {
        self.stream.mark(step)
    }
}

/// A flat box gets a depth of 1, since readers refuse a cell without volume.
fn cell(Bounds { mut low, mut high, periodic }: Bounds) -> String {
    if low.z == high.z {
        (low.z, high.z) = (low.z - 0.5, high.z + 0.5);
    }
    let ([a, b, c], [x, y, z]) = ((high - low).to_array(), low.to_array());
    let periodic = periodic.map(|is_periodic| if is_periodic { "T" } else { "F" }).join(" ");
    format!(
        r#"Lattice="{a:?} 0 0 0 {b:?} 0 0 0 {c:?}" Origin="{x:?} {y:?} {z:?}" pbc="{periodic}" "#
    )
}

fn identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// `text` as one word, percent-encoded. No text is `-`.
fn word(text: &str) -> String {
    let encoded = text.bytes().map(|byte| match byte {
        _ if byte.is_ascii_graphic() && !br#"%"'\="#.contains(&byte) && text != "-" => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    });
    if text.is_empty() { "-".into() } else { encoded.collect() }
}
