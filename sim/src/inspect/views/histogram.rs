//! How the values of a field are distributed: over all entities and the matches of a search, or over the cells of a
//! [`Field`]. Every one is counted.

use serde::{Deserialize, Serialize};

use super::Viewer;
use super::quantity::Quantity;
use crate::inspect::protocol::Refusal;
use crate::space::Field;

const MOST_BINS: f64 = 50.0;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::inspect) struct Query {
    /// Without it, entities are counted by the components that they have.
    field: Option<String>,
    search: String,
}

#[derive(Default, Serialize)]
pub(in crate::inspect) struct Histogram {
    /// A bin is a word's, or reaches from one edge to just below the next.
    words: Vec<String>,
    edges: Vec<f64>,
    counts: Vec<u64>,
    matches: Option<Vec<u64>>,
    /// Whether all values are whole numbers.
    whole: bool,
    mean: Option<f64>,
    /// These are in no bin.
    not_finite: u64,
}

impl Viewer<'_> {
    pub(in crate::inspect) fn histogram(&mut self, query: &Query) -> Result<Histogram, Refusal> {
        let (world, found) = (self.world, self.find(&query.search)?);
        if let Some((_, field)) =
            world.held::<Field>().into_iter().find(|it| Some(it.0) == query.field.as_deref())
        {
            return Ok(Histogram::new(field.values(), None, Vec::new()));
        }
        let mut quantity = Quantity::new(world, query.field.as_deref())?;
        let values = Vec::from_iter(world.entities().filter_map(|it| quantity.read(world, it)));
        let matches = found
            .map(|found| Vec::from_iter(found.0.iter().filter_map(|&it| quantity.read(world, it))));
        Ok(Histogram::new(&values, matches.as_deref(), quantity.into_words()))
    }
}

impl Histogram {
    fn new(values: &[f64], matches: Option<&[f64]>, words: Vec<String>) -> Self {
        let finite = || values.iter().copied().filter(|it| it.is_finite());
        let (whole, count) = (finite().all(|it| it.fract() == 0.0), finite().count());
        let edges = match finite().reduce(f64::min).zip(finite().reduce(f64::max)) {
            _ if !words.is_empty() => (0..=words.len()).map(|it| it as f64).collect(),
            Some((low, high)) => edges(low, high, whole),
            None => Vec::new(),
        };
        let tally = |values: &[f64]| {
            let mut counts = vec![0; edges.len().saturating_sub(1)];
            for value in values.iter().filter(|it| it.is_finite()) {
                counts[edges[1..edges.len() - 1].partition_point(|edge| edge <= value)] += 1;
            }
            counts
        };
        Self {
            counts: tally(values),
            matches: matches.map(tally),
            mean: (words.is_empty() && count > 0).then(|| finite().sum::<f64>() / count as f64),
            not_finite: (values.len() - count) as u64,
            edges: if words.is_empty() { edges } else { Vec::new() },
            words,
            whole,
        }
    }
}

/// At least two round numbers, a step of 1, 2 or 5 times a power of ten apart.
fn edges(low: f64, high: f64, is_whole: bool) -> Vec<f64> {
    let least = (high / MOST_BINS - low / MOST_BINS).max(low.abs() * 1e-12).max(if is_whole {
        1.0
    } else {
        1e-300
    });
    let power = least.log10().floor() as i32;
    // Dividing by a power of ten gives the number that somebody would type, which multiplying by its inverse does not.
    let scaled =
        |count: f64| if power < 0 { count / 10f64.powi(-power) } else { count * 10f64.powi(power) };
    let factor = [1.0, 2.0, 5.0].into_iter().find(|&it| scaled(it) >= least).unwrap_or(10.0);
    let first = (low / scaled(factor)).floor() - 1.0;
    let all = Vec::from_iter(
        (0..MOST_BINS as u32 + 5).map(|nth| scaled((first + f64::from(nth)) * factor)),
    );
    let from = all.partition_point(|&it| it <= low).max(1) - 1;
    all[from..=all.partition_point(|&it| it <= high).clamp(from + 1, all.len() - 1)].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_finite_value_lies_between_the_edges_of_its_bin() {
        let cases: [&[f64]; 6] = [
            &[0.3],
            &[7.0, 7.0],
            &[0.0, 0.3, 1.0],
            &[-5.5, 1e9],
            &[f64::MIN, f64::MAX],
            &[0.0, 1e-320],
        ];
        for values in cases {
            let Histogram { edges, counts, not_finite, .. } =
                Histogram::new(&[values, &[f64::NAN]].concat(), None, Vec::new());
            let within = |bin: &[f64]| {
                values.iter().filter(|it| (bin[0]..bin[1]).contains(it)).count() as u64
            };
            assert_eq!(counts, Vec::from_iter(edges.windows(2).map(within)), "{values:?}");
            assert_eq!((counts.iter().sum::<u64>(), not_finite), (values.len() as u64, 1));
        }
    }
}
