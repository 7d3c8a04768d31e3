//! The combinations of values that a sweep tries, numbered from 0.
//!
//! A *factor* is a list of values for some names: one `--vary`, the `design`, or the `sample`. A combination takes
//! one entry of each factor. The design changes slowest, then the sample, and then each `--vary` in its order.

use indexmap::IndexSet;
use throng_common::numbers::grouped;

use super::settings::canonical;
use super::{design, range, sample};
use crate::cli::arguments::Sweep;
use crate::io::words::quoted;
use crate::io::{Error, Result};
use crate::model::ModelType;

const MOST_RUNS: u64 = 1_000_000;

pub(super) struct Combinations {
    factors: Vec<Factor>,
}

pub(super) struct Factor {
    pub(super) names: Vec<String>,
    /// Each has a value for each name, as its parameter shows it.
    pub(super) entries: IndexSet<Vec<String>>,
}

impl Combinations {
    pub(super) fn new(
        model_type: &ModelType,
        call: &Sweep,
        seed: u64,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        check_count(call.sample.unwrap_or(1))?;
        let design = call.design.iter().map(|path| design::read(model_type, path, notes));
        let mut factors = design.collect::<Result<Vec<_>>>()?;
        let (mut ranges, mut lists) = (Vec::new(), Vec::new());
        for (typed, list) in &call.vary {
            let name = typed.replace('-', "_");
            let within = |error: Error| error.within(&format!("--vary {typed}"));
            match sample::ends(list) {
                Some(ends) if call.sample.is_some() => {
                    ranges.push(sample::Range::new(model_type, name, ends).map_err(within)?)
                }
                Some(_) if canonical(model_type, &name, list).is_err() => {
                    let advice =
                        "give it a step, as in FROM:TO:STEP, or draw from it with --sample N";
                    return Err(within(Error::Usage(format!(
                        "{} is a range; {advice}",
                        quoted(list)
                    ))));
                }
                _ => lists.push(Factor::of_list(model_type, name, list).map_err(within)?),
            }
        }
        if let Some(count) = call.sample {
            let sampler = call.sampler.unwrap_or_default();
            factors.push(sample::draw(model_type, &ranges, count, sampler, seed, notes)?);
        }
        factors.append(&mut lists);

        let sizes = factors.iter().map(|factor| factor.entries.len() as u64);
        check_count(sizes.fold(call.replicates, u64::saturating_mul))?;
        let combinations = Self { factors };
        let set = call.start.set.iter().map(|(name, _)| name.replace('-', "_"));
        let mut given = IndexSet::<String>::from_iter(set);
        if let Some(name) = combinations.names().find(|&name| !given.insert(name.into())) {
            let options = if call.design.is_some() { "--design, --vary" } else { "--vary" };
            return Err(Error::Usage(format!("`{name}` is given twice, by {options} or --set")));
        }
        Ok(combinations)
    }

    pub(super) fn len(&self) -> usize {
        self.factors.iter().map(|factor| factor.entries.len()).product()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.factors.iter().flat_map(|factor| &factor.names).map(String::as_str)
    }

    /// A value for each name.
    pub(super) fn values(&self, combination: usize) -> impl Iterator<Item = &str> {
        let entries = self.factors.iter().scan(self.len(), move |stride, factor| {
            *stride /= factor.entries.len();
            Some(&factor.entries[combination / *stride % factor.entries.len()])
        });
        entries.flatten().map(String::as_str)
    }

    pub(super) fn settings(&self, combination: usize) -> impl Iterator<Item = (&str, &str)> {
        self.names().zip(self.values(combination))
    }

    /// The combination whose values `cells` starts with, however they are spelled.
    pub(super) fn find(&self, model_type: &ModelType, cells: &[String]) -> Option<usize> {
        let mut cells = cells.iter();
        self.factors.iter().try_fold(0, |earlier, factor| {
            let entry = factor.names.iter().map(|it| canonical(model_type, it, cells.next()?).ok());
            let index = factor.entries.get_index_of(&entry.collect::<Option<Vec<_>>>()?)?;
            Some(earlier * factor.entries.len() + index)
        })
    }
}

impl Factor {
    fn of_list(model_type: &ModelType, name: String, list: &str) -> Result<Self> {
        let mut entries = IndexSet::new();
        for item in list.split(',') {
            let refuse = |cause| Error::Usage(format!("{} is refused: {cause}", quoted(item)));
            let range = range::expand(item, MOST_RUNS).transpose().map_err(refuse)?;
            for value in range.unwrap_or_else(|| vec![item.into()]) {
                let value = canonical(model_type, &name, &value)?;
                if !entries.insert(vec![value.clone()]) {
                    return Err(Error::Usage(format!("{} occurs twice", quoted(&value))));
                }
            }
        }
        Ok(Self { names: vec![name], entries })
    }
}

fn check_count(runs: u64) -> Result<()> {
    if runs <= MOST_RUNS {
        return Ok(());
    }
    let (runs, most) = (grouped(runs), grouped(MOST_RUNS));
    Err(Error::Usage(format!("that makes {runs} runs, and {most} are the most")))
}
