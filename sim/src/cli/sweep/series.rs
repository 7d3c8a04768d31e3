//! The file of `--series`: a row for each run and step, in the order of the runs.

use std::io::{self, Write};

use throng_common::files::is_device;

use super::grid::Grid;
use super::steps::{Course, Steps};
use crate::io::output::{self, NamedFile, Replacement};
use crate::io::{Result, sheet};

/// How many steps of a run are read at once.
const PIECE: u64 = 4096;

pub(super) enum Series {
    Csv(Replacement),
    #[cfg(feature = "parquet")]
    Parquet(Replacement),
}

/// Some steps of a run.
struct Piece {
    run: usize,
    steps: std::ops::Range<u64>,
    course: Course,
}

impl Series {
    pub(super) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let refuse = |cause| Err(output::refusal(named, cause));
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            #[cfg(feature = "parquet")]
            Some("parquet") => Replacement::claim(named).map(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            Some("parquet") => {
                refuse("this program was built without throng-sim's feature `parquet`")
            }
            ending if ending == Some("csv") || is_device(path) => {
                Replacement::claim(named).map(Self::Csv)
            }
            _ => refuse("its name must end in .parquet or .csv"),
        }
    }

    pub(super) fn write(&self, grid: &Grid, steps: &Steps) -> Result<()> {
        match self {
            Self::Csv(file) => file.write(|out| write_csv(grid, steps, out)),
            #[cfg(feature = "parquet")]
            Self::Parquet(file) => {
                let provenance = grid.provenance()?;
                file.write(|out| parquet::write(grid, steps, &provenance, out))
            }
        }
    }
}

fn header(grid: &Grid) -> Vec<String> {
    grid.header_with(grid.own_columns(), "metric_")
}

fn pieces(grid: &Grid, steps: &Steps) -> impl Iterator<Item = io::Result<Piece>> {
    let first = grid.source.first_step();
    grid.wanted().flat_map(move |run| {
        (0..steps.count(run)).step_by(PIECE as usize).map(move |start| {
            let end = steps.count(run).min(start + PIECE);
            Ok(Piece {
                run,
                steps: first + start..first + end,
                course: steps.course(run, start..end)?,
            })
        })
    })
}

fn write_csv(grid: &Grid, steps: &Steps, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(sheet::line(header(grid)).as_bytes())?;
    for piece in pieces(grid, steps) {
        let Piece { run, steps, course } = piece?;
        let opening = sheet::opening(grid.first_cells(run));
        for (row, step) in steps.enumerate() {
            write!(out, "{opening}{step}")?;
            course.row(row).try_for_each(|reading| match reading {
                Some(reading) => write!(out, ",{reading}"),
                None => out.write_all(b","),
            })?;
            out.write_all(b"\n")?;
        }
    }
    Ok(())
}

#[cfg(feature = "parquet")]
mod parquet {
    use std::io::{self, Write};

    use super::super::settings::{self, Kind as Setting};
    use super::{Grid, Piece, Steps, header, pieces};
    use crate::model::Reading;
    use crate::record::{Cells, Column, Kind, write_table};
    use crate::simulation::Provenance;

    pub(super) fn write(
        grid: &Grid,
        steps: &Steps,
        provenance: &Provenance,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let varied = grid.combinations.names().enumerate().map(|(at, name)| {
            let is_huge = |it| grid.combinations.values(it).nth(at).is_some_and(is_above_signed);
            match settings::kind(grid.source.model_type, name) {
                Setting::Whole if (0..grid.combinations.len()).any(is_huge) => Kind::Unsigned,
                Setting::Whole => Kind::Signed,
                Setting::Real => Kind::F64,
                Setting::Switch => Kind::Bool,
                Setting::Other => Kind::Text,
            }
        });
        let opening = Vec::from_iter(varied.chain([Kind::Signed, Kind::Unsigned]));
        let metrics =
            steps.is_real.iter().map(|&is_real| if is_real { Kind::F64 } else { Kind::Signed });
        let kinds = opening.iter().copied().chain([Kind::Signed]).chain(metrics);
        let column = |(name, kind)| Column { name, kind, is_wide: false };
        let columns = Vec::from_iter(header(grid).into_iter().zip(kinds).map(column));

        let cells = |Piece { run, steps: numbers, course }| {
            let rows = numbers.clone().count();
            let same =
                grid.first_cells(run).into_iter().zip(&opening).map(|(text, kind)| match kind {
                    Kind::Signed => Cells::Signed(vec![text.parse().ok(); rows]),
                    Kind::Unsigned => Cells::Unsigned(vec![text.parse().ok(); rows]),
                    Kind::F32 | Kind::F64 => Cells::F64(vec![text.parse().ok(); rows]),
                    Kind::Bool => Cells::Bool(vec![text.parse().ok(); rows]),
                    Kind::Text => Cells::Text(vec![Some(text); rows]),
                });
            let metrics = steps.is_real.iter().enumerate().map(|(metric, &is_real)| {
                let readings = (0..rows).map(|row| course.reading(row, metric));
                match is_real {
                    true => Ok(Cells::F64(readings.map(|it| it.map(Reading::as_f64)).collect())),
                    false => readings.map(signed).collect::<io::Result<_>>().map(Cells::Signed),
                }
            });
            let numbers = Cells::Signed(numbers.map(|step| Some(step.cast_signed())).collect());
            same.chain([numbers]).map(Ok).chain(metrics).collect()
        };
        write_table(
            out,
            &columns,
            provenance,
            pieces(grid, steps).map(|piece| piece.and_then(cells)),
        )
    }

    fn is_above_signed(text: &str) -> bool {
        text.parse::<u64>().is_ok_and(|number| i64::try_from(number).is_err())
    }

    /// Counts are signed, so that their differences do not wrap in pandas.
    fn signed(reading: Option<Reading>) -> io::Result<Option<i64>> {
        let Some(Reading::Count(count)) = reading else { return Ok(None) };
        let too_large =
            |_| io::Error::other(format!("the count {count} is too large for Parquet; write CSV"));
        count.try_into().map(Some).map_err(too_large)
    }
}
