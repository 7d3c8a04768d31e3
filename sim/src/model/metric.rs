//! The numbers that a model reports about its world.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use throng::World;

use crate::io::{Error, Result};

/// A named number that is read off the world between steps.
///
/// Its function has the world mutably so that it can make a query. It must change nothing, since
/// which steps are measured depends on what the user asks to see.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    pub(crate) name: &'static str,
    pub(crate) is_costly: bool,
    gauge: Gauge,
}

#[derive(Clone, Copy, Debug)]
enum Gauge {
    Count(fn(&mut World) -> Result<u64>),
    Real(fn(&mut World) -> Result<f64>),
}

impl Metric {
    /// A metric that is a whole number.
    pub const fn count(name: &'static str, measure: fn(&mut World) -> Result<u64>) -> Self {
        Self { name, is_costly: false, gauge: Gauge::Count(measure) }
    }

    /// A metric that is a real number.
    pub const fn real(name: &'static str, measure: fn(&mut World) -> Result<f64>) -> Self {
        Self { name, is_costly: false, gauge: Gauge::Real(measure) }
    }

    /// Marks a metric that takes about as long as a step, such as one that visits every entity.
    /// It is measured only at the steps that are written, and at a few for the plot.
    #[must_use]
    pub const fn costly(self) -> Self {
        Self { is_costly: true, ..self }
    }

    pub(crate) fn measure(&self, world: &mut World) -> Result<Reading> {
        let reading = match self.gauge {
            Gauge::Count(measure) => Reading::Count(measure(world)?),
            Gauge::Real(measure) => Reading::Real(measure(world)?),
        };
        if world.ranks().are_several() {
            self.check_agreement(&world.ranks().gather("a metric", reading.to_string())?)?;
        }
        Ok(reading)
    }

    fn check_agreement(&self, readings: &[String]) -> Result<()> {
        let Some(rank) = readings.iter().position(|it| *it != readings[0]) else { return Ok(()) };
        Err(Error::Failure(format!(
            "the metric `{}` is {} on rank 0 and {} on rank {rank}; measure it with `Query::sum` and `Query::total_count`",
            self.name, readings[0], readings[rank]
        )))
    }
}

/// A metric's value at one step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Reading {
    Count(u64),
    Real(f64),
}

impl Reading {
    pub(crate) fn as_f64(self) -> f64 {
        match self {
            Self::Count(count) => count as f64,
            Self::Real(real) => real,
        }
    }
}

/// Reals get the fewest digits that read back exactly.
impl Display for Reading {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(out, "{count}"),
            Self::Real(real) => write!(out, "{real:?}"),
        }
    }
}
