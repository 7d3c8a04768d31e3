//! The runs of a sweep, numbered from 0: the replicates of the first combination, then those of the second, and so on.
//!
//! Invariant: a run and its seed follow from its values and its replicate alone, so they stay the
//! same when the grid grows, and whoever is given its number can do it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use serde_json::json;
use throng::{Fields, Rng};

use super::combinations::Combinations;
use super::source::Source;
use super::steps::Course;
use crate::cli::arguments::Sweep;
use crate::io::words::quoted;
use crate::io::{Error, Result};
use crate::model::{Metric, ModelType};
use crate::simulation::{AnySimulation, Provenance, Simulation};

/// Seeds have at most 15 digits, which is what a spreadsheet keeps.
const SEED_BITS: u32 = 48;

pub(super) struct Grid<'a> {
    pub(super) call: &'a Sweep,
    pub(super) source: Source<'a>,
    pub(super) combinations: Combinations,
    pub(super) replicates: usize,
    /// Stands for everything that all runs have in common.
    pub(super) id: String,
    /// The columns that the metrics have in any combination.
    pub(super) metrics: Vec<String>,
    runs_by_seed: OnceLock<BTreeMap<u64, usize>>,
    is_abandoned: &'a AtomicBool,
}

/// What a run gives.
#[derive(Fields)]
pub(super) struct Outcome {
    /// Its row of the table.
    pub(super) row: Vec<String>,
    /// It is empty unless an output needs every step.
    pub(super) course: Course,
}

impl<'a> Grid<'a> {
    pub(super) fn new(
        model_type: &'a ModelType,
        call: &'a Sweep,
        is_abandoned: &'a AtomicBool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let source = Source::new(model_type, call, notes)?;
        let combinations = Combinations::new(model_type, call, source.options.seed, notes)?;
        let grid = Self {
            call,
            id: source.identify(&combinations)?,
            source,
            combinations,
            replicates: call.replicates as usize,
            metrics: Vec::new(),
            runs_by_seed: OnceLock::new(),
            is_abandoned,
        };
        // That refuses a combination which cannot be run, before any is.
        grid.bytes_per_run()?;
        Ok(Self { metrics: grid.find_columns()?, ..grid })
    }

    /// Where only a world can tell a metric's groups, this sets up the first run of each combination.
    fn find_columns(&self) -> Result<Vec<String>> {
        let known = self.source.model_type.metrics.iter().map(Metric::known_columns);
        if let Some(known) = known.collect::<Option<Vec<_>>>() {
            return Ok(known.concat());
        }
        // A checkpoint has fixed them.
        let distinct = if self.call.resume.is_some() { 1 } else { self.combinations.len() };
        let mut all = IndexSet::new();
        for combination in 0..distinct {
            self.check_still_wanted()?;
            // A run that cannot start fails by name when its turn comes.
            if let Ok(simulation) = self.start(self.runs_of(combination).start, &mut drop) {
                all.extend(simulation.columns.names().map(String::from));
            }
        }
        Ok(all.into_iter().collect())
    }

    pub(super) fn check_still_wanted(&self) -> Result<()> {
        match self.is_abandoned.load(Ordering::Relaxed) {
            true => Err(Error::Failure("interrupted".into())),
            false => Ok(()),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.combinations.len() * self.replicates
    }

    pub(super) fn runs_of(&self, combination: usize) -> Range<usize> {
        combination * self.replicates..(combination + 1) * self.replicates
    }

    /// The runs that this call is to have at its end: all, or those of its shard.
    pub(super) fn wanted(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&run| self.call.shard.is_none_or(|shard| shard.has(run)))
    }

    /// The varied names, and then the `others`. One that is taken already gets the `prefix`.
    pub(super) fn header_with<'n>(
        &'n self,
        others: impl IntoIterator<Item = &'n str>,
        prefix: &str,
    ) -> Vec<String> {
        let mut header = Vec::<String>::new();
        for name in self.combinations.names().chain(others) {
            let is_taken = header.iter().any(|other| other == name);
            header.push(if is_taken { format!("{prefix}{name}") } else { name.into() });
        }
        header
    }

    /// What the table and the series have after the varied names.
    pub(super) fn own_columns(&self) -> impl Iterator<Item = &str> {
        ["replicate", "seed", "step"].into_iter().chain(self.metrics.iter().map(String::as_str))
    }

    /// That of the table.
    pub(super) fn header(&self) -> Vec<String> {
        self.header_with(self.own_columns().chain(["sweep"]), "final_")
    }

    /// The run that a row of the table holds, unless it lies outside this grid.
    ///
    /// Where a spreadsheet has rounded a value or made a date of it, the seed may still tell, if it is not paired.
    pub(super) fn find(&self, row: &[String]) -> Option<usize> {
        let [replicate, seed, ..] = row.get(self.combinations.names().count()..)? else {
            return None;
        };
        let replicate = replicate.trim().parse().ok().filter(|&it: &usize| it < self.replicates)?;
        let seed: Option<u64> = seed.trim().parse().ok();
        let combination = self.combinations.find(self.source.model_type, row);
        let by_values = combination.map(|it| self.runs_of(it).start + replicate);
        let by_seed = || {
            let all = || (0..self.len()).map(|run| (self.seed(run), run)).collect();
            let seed = seed.filter(|_| !self.call.paired_seeds)?;
            let run = *self.runs_by_seed.get_or_init(all).get(&seed)?;
            (run % self.replicates == replicate).then_some(run)
        };
        by_values.filter(|&run| Some(self.seed(run)) == seed).or_else(by_seed).or(by_values)
    }

    /// What a run's row starts with: its values, its replicate and its seed.
    pub(super) fn first_cells(&self, run: usize) -> Vec<String> {
        let values = self.combinations.values(run / self.replicates).map(String::from);
        values
            .chain([(run % self.replicates) as u64, self.seed(run)].map(|it| it.to_string()))
            .collect()
    }

    /// `transmit=0.5, replicate 3 (--seed 81…)`.
    pub(super) fn describe(&self, run: usize) -> String {
        let values =
            self.settings(run).into_iter().map(|(name, value)| format!("{name}={value}, "));
        let (replicate, seed) = (run % self.replicates, self.seed(run));
        format!("{}replicate {replicate} (--seed {seed})", values.collect::<String>())
    }

    pub(super) fn provenance(&self) -> Result<Provenance> {
        let sweep = json!({
            "id": self.id,
            "varied": Vec::from_iter(self.combinations.names()),
            "combinations": self.combinations.len(),
            "replicates": self.replicates,
            "paired_seeds": self.call.paired_seeds,
        });
        Ok(self.source.provenance(&self.combinations)?.with("sweep", sweep))
    }

    /// The step at which a combination's runs are stopped, if they have not finished.
    pub(super) fn last_step(&self, combination: usize) -> Result<Option<u64>> {
        Ok(self.source.configure(&self.settings(self.runs_of(combination).start))?.1.steps)
    }

    /// About how much memory the largest run takes.
    pub(super) fn bytes_per_run(&self) -> Result<u64> {
        (0..self.len()).step_by(self.replicates).try_fold(1, |most, run| {
            let (model, options) = self.source.configure(&self.settings(run))?;
            let entities = options.entities.unwrap_or(self.source.model_type.entities);
            Ok(entities.saturating_mul(model.bytes_per_entity()).max(most))
        })
    }

    /// Does a run on the current pool, unless it `is_cancelled`.
    pub(super) fn run(
        &self,
        run: usize,
        mut tell: impl FnMut(String),
        is_cancelled: &AtomicBool,
    ) -> Result<Option<Outcome>> {
        let is_over =
            || [is_cancelled, self.is_abandoned].iter().any(|it| it.load(Ordering::Relaxed));
        if is_over() {
            return Ok(None);
        }
        let mut simulation = self.start(run, &mut tell)?;
        let positions = self.positions(&simulation)?;
        let mut course = Course::default();
        let mut step_to_end = || loop {
            if is_over() {
                return Ok(None);
            }
            let is_finished = simulation.is_finished()?;
            if is_finished || self.call.keeps_steps() {
                let Simulation { world, columns, .. } = &mut simulation;
                let own = columns.read_all(&mut Vec::new(), world)?;
                let readings = Vec::from_iter(positions.iter().map(|at| at.map(|at| own[at])));
                if self.call.keeps_steps() {
                    course.push(&readings);
                }
                if is_finished {
                    return Ok(Some(readings));
                }
            }
            simulation.step()?;
        };
        let outcome: Result<_> = step_to_end();
        simulation.world.notes().into_iter().for_each(tell);
        let step = simulation.world.steps();
        let last = outcome.map_err(|error| error.within(&format!("step {step}")))?;
        Ok(last.map(|readings| {
            let mut row = self.first_cells(run);
            row.push(step.to_string());
            row.extend(readings.iter().map(|it| it.map_or(String::new(), |it| it.to_string())));
            row.push(self.id.clone());
            Outcome { row, course }
        }))
    }

    /// For each of the sweep's metrics, its column in a run. A combination may lack a group that another has.
    fn positions(&self, simulation: &AnySimulation) -> Result<Vec<Option<usize>>> {
        let mut own = Vec::from_iter(simulation.columns.names().enumerate());
        let mut take = |name: &String| Some(own.remove(own.iter().position(|it| it.1 == name)?).0);
        let positions = self.metrics.iter().map(&mut take).collect();
        match own.iter().find(|(_, name)| !self.metrics.iter().any(|known| known == name)) {
            Some((_, name)) => {
                let advice =
                    "let the parameters or the population decide the groups, and not the seed";
                Err(Error::Failure(format!(
                    "the first replicate has no metric {}; {advice}",
                    quoted(name)
                )))
            }
            None => Ok(positions),
        }
    }

    fn start(&self, run: usize, tell: &mut dyn FnMut(String)) -> Result<AnySimulation> {
        self.source.start(&self.settings(run), self.seed(run), tell)
    }

    fn settings(&self, run: usize) -> Vec<(&str, &str)> {
        self.combinations.settings(run / self.replicates).collect()
    }

    /// The stride is odd, so no two replicates of one combination share a seed.
    pub(super) fn seed(&self, run: usize) -> u64 {
        let replicate = (run % self.replicates) as u64;
        let values = match (self.call.paired_seeds, self.source.saved_seed()) {
            (true, Some(saved)) if replicate == 0 => return saved,
            (true, _) => Vec::new(),
            (false, _) => self.settings(run),
        };
        let mut values = Vec::from_iter(values.into_iter().map(|(name, it)| [name, it].join("=")));
        values.sort();
        let mut rng = Rng::new(self.source.options.seed, 0, &values.join("\n"));
        let (first, stride) = (rng.bits(), rng.bits() | 1);
        first.wrapping_add(stride.wrapping_mul(replicate)) % (1 << SEED_BITS)
    }
}
