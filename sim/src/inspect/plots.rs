//! The metrics' values so far: as curves that are thinned out, and as a table.

use std::fmt::Write;
use std::time::Instant;

use serde_json::{Value as Json, json};
use throng::World;

use super::protocol::catching_panics;
use super::time_share::TimeShare;
use crate::io::sheet;
use crate::io::thinning::thin;
use crate::model::{Column, Columns, Reading};

const MOST_POINTS: usize = 400;
/// Each keeps up to three points.
const STRETCHES: u64 = 128;
const MOST_TABLE_BYTES: usize = 32 << 20;
/// While it plays, costly metrics get one part in this many of the time: of a small world, and of a
/// large one.
const COSTLY_PARTS: [u32; 2] = [4, 100];
const LARGE_WORLD: usize = 100_000;

pub(super) struct Plots {
    columns: Columns,
    curves: Vec<Vec<(u64, f64)>>,
    table: Table,
    costly: TimeShare,
    is_large: bool,
}

/// What `--metrics` would write, with empty cells for what was not measured.
#[derive(Clone)]
struct Table {
    text: String,
    /// The last row, which an edit may still change.
    open: Option<(u64, Vec<Option<Reading>>)>,
    is_complete: bool,
}

impl Plots {
    pub(super) fn new(columns: Columns, world: &World) -> Self {
        let text = sheet::line(["step"].into_iter().chain(columns.names()));
        let is_large = world.len() >= LARGE_WORLD;
        Self {
            curves: vec![Vec::new(); columns.all().len()],
            columns,
            table: Table { text, open: None, is_complete: true },
            costly: TimeShare::of_one_part_in(COSTLY_PARTS[usize::from(is_large)]),
            is_large,
        }
    }

    pub(super) fn measure_all(&mut self, world: &mut World) {
        self.measure(world, |_| true);
    }

    /// Leaves out the costly ones if they have had their share, or if nobody watches a large world.
    pub(super) fn measure_within_share(
        &mut self,
        world: &mut World,
        is_watched: bool,
        next_step: Instant,
    ) {
        self.measure(world, |column| !column.is_costly());
        let start = Instant::now();
        if self.costly.is_open(start) && (is_watched || !self.is_large) {
            self.measure(world, Column::is_costly);
            // Time in which no step was due is free.
            let end = Instant::now();
            self.costly.charge(next_step.clamp(start, end), end);
        }
    }

    /// An edit may leave a world that cannot be measured. That makes a gap.
    fn measure(&mut self, world: &mut World, is_wanted: fn(&Column) -> bool) {
        let (known, step) = (&mut Vec::new(), world.steps());
        let row = self.table.row(step, self.curves.len());
        for (at, _) in self.columns.all().iter().enumerate().filter(|(_, it)| is_wanted(it)) {
            row[at] = catching_panics(|| Ok(self.columns.read(at, known, world)?)).ok();
            let curve = &mut self.curves[at];
            curve.pop_if(|last| last.0 == step);
            if curve.len() == MOST_POINTS {
                thin(curve, STRETCHES);
            }
            curve.push((step, row[at].map_or(f64::NAN, Reading::as_f64)));
        }
    }

    pub(super) fn to_json(&self) -> Json {
        let curves = self.columns.names().zip(&self.curves);
        curves.map(|(name, points)| json!({"name": name, "points": points})).collect()
    }

    pub(super) fn to_csv(&self) -> Json {
        let mut table = self.table.clone();
        table.close_row();
        json!({"csv": table.text, "complete": table.is_complete})
    }
}

impl Table {
    fn row(&mut self, step: u64, columns: usize) -> &mut [Option<Reading>] {
        if self.open.as_ref().is_some_and(|open| open.0 != step) {
            self.close_row();
        }
        &mut self.open.get_or_insert_with(|| (step, vec![None; columns])).1
    }

    fn close_row(&mut self) {
        let Some((step, row)) = self.open.take() else { return };
        let has_room = self.text.len() < MOST_TABLE_BYTES;
        self.is_complete &= has_room && row.iter().all(Option::is_some);
        if has_room {
            let _ = write!(self.text, "{step}");
            for cell in row {
                self.text.push(',');
                cell.inspect(|reading| _ = write!(self.text, "{reading}"));
            }
            self.text.push('\n');
        }
    }
}
