//! `--sample`: combinations that are spread evenly over some ranges.
//!
//! Invariant: they follow from the seed, the ranges and their number, so each shard and each later call draws the same.

use indexmap::IndexSet;
use throng::Rng;
use throng_common::numbers::{counted, grouped};

use super::combinations::Factor;
use super::range;
use super::settings::{self, Kind, canonical};
use crate::cli::arguments::Sampler;
use crate::io::{Error, Result};
use crate::model::ModelType;

const MOST_SOBOL_POINTS: u64 = 1 << 16;
/// Reals are rounded to this many places of their range's width, which is few enough for a spreadsheet to keep.
const PLACES: i32 = 7;
/// A point keeps this share of the range from the edges of its part, so that rounding leaves it there.
const MARGIN: f64 = 1.0 / (1 << 24) as f64;

pub(super) struct Range {
    name: String,
    low: f64,
    high: f64,
    is_whole: bool,
}

/// The ends of `FROM:TO`, if `text` is that.
pub(super) fn ends(text: &str) -> Option<[f64; 2]> {
    let (from, to) = text.split_once(':')?;
    Some([range::number(from)?, range::number(to)?])
}

impl Range {
    pub(super) fn new(model_type: &ModelType, name: String, [low, high]: [f64; 2]) -> Result<Self> {
        if low >= high {
            return Err(Error::Usage("a range is FROM:TO, with the lesser first".into()));
        }
        let is_whole = match settings::kind(model_type, &name) {
            Kind::Whole | Kind::Switch => true,
            Kind::Real => false,
            Kind::Other => low.fract() == 0.0 && high.fract() == 0.0,
        };
        let range = Self { name, low, high, is_whole };
        for (end, share) in [(low, MARGIN), (high, 1.0 - MARGIN)] {
            // No real is drawn at the very end, which a parameter's own range may leave out.
            let is_near_allowed = !is_whole && range.value(model_type, share).is_ok();
            if !is_near_allowed {
                canonical(model_type, &range.name, &end.to_string())?;
            }
        }
        Ok(range)
    }

    /// The value that lies at a `share` of the range. Both ends of a range of whole numbers belong to it.
    fn value(&self, model_type: &ModelType, share: f64) -> Result<String> {
        let Self { ref name, low, high, is_whole } = *self;
        let text = if is_whole {
            (low + (share * (high - low + 1.0)).floor()).to_string()
        } else {
            let width = format!("{:e}", high - low);
            let power = width.split_once('e').and_then(|it| it.1.parse().ok()).unwrap_or(0);
            format!("{:.*}", (PLACES - power).max(0) as usize, low + share * (high - low))
        };
        canonical(model_type, name, &text)
    }
}

pub(super) fn draw(
    model_type: &ModelType,
    ranges: &[Range],
    count: u64,
    sampler: Sampler,
    seed: u64,
    notes: &mut Vec<String>,
) -> Result<Factor> {
    if ranges.is_empty() {
        return Err(Error::Usage(
            "--sample draws from ranges, so give some as --vary NAME=FROM:TO".into(),
        ));
    }
    let most_ranges = sobol_burley::NUM_DIMENSIONS as usize;
    if matches!(sampler, Sampler::Sobol)
        && (count > MOST_SOBOL_POINTS || ranges.len() > most_ranges)
    {
        let most = grouped(MOST_SOBOL_POINTS);
        let limit = format!("at most {most} combinations of {most_ranges} ranges");
        return Err(Error::Usage(format!("a Sobol sample has {limit}; leave out --sampler")));
    }
    // The order in which the ranges were typed makes no difference.
    let shares = ranges.iter().map(|range| match sampler {
        Sampler::LatinHypercube => {
            latin(count as usize, Rng::new(seed, 0, &format!("sample of {}", range.name)))
        }
        Sampler::Sobol => {
            let dimension = ranges.iter().filter(|other| other.name < range.name).count();
            sobol(count as u32, dimension as u32, Rng::new(seed, 0, "sample").bits() as u32)
        }
    });
    let shares: Vec<_> = shares.collect();
    let entry = |point: usize| {
        ranges.iter().zip(&shares).map(|(range, it)| range.value(model_type, it[point])).collect()
    };
    let entries: IndexSet<Vec<String>> = (0..count as usize).map(entry).collect::<Result<_>>()?;
    if let repeated @ 1.. = count - entries.len() as u64 {
        let repeated = counted(repeated, "combination", "combinations");
        let left = grouped(entries.len() as u64);
        notes.push(format!("--sample drew {repeated} that it had already, which leaves {left}"));
    }
    Ok(Factor { names: ranges.iter().map(|range| range.name.clone()).collect(), entries })
}

/// One point in each of `count` equal parts, in random order.
fn latin(count: usize, mut rng: Rng) -> Vec<f64> {
    let width = 1.0 / count as f64;
    let point = |part| part as f64 * width + MARGIN + rng.uniform() * (width - 2.0 * MARGIN);
    let mut points: Vec<f64> = (0..count).map(point).collect();
    (1..count).rev().for_each(|last| points.swap(last, rng.below(last as u64 + 1) as usize));
    points
}

fn sobol(count: u32, dimension: u32, seed: u32) -> Vec<f64> {
    (0..count).map(|at| f64::from(sobol_burley::sample(at, dimension, seed)) + MARGIN).collect()
}
