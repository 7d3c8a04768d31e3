//! The runs of a sweep, numbered from 0: the first `--vary` changes slowest, the replicate fastest.
//!
//! Invariant: a run and its seed follow from its values and its replicate alone, so they stay the
//! same when the grid grows, and whoever is given its number can do it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use throng::{EventOrder, Rng};
use throng_common::files::reason;
use throng_common::numbers::grouped;
use xxhash_rust::xxh3::Xxh3;

use super::range;
use crate::cli::arguments::{Start, Sweep, count};
use crate::io::text::{self, Remark};
use crate::io::words::{quoted, unknown};
use crate::io::{Error, Result};
use crate::model::{AnyModel, Metric, ModelType, Options};
use crate::simulation::{AnySimulation, Simulation};

const MOST_RUNS: u64 = 1_000_000;
/// Seeds have at most 15 digits, which is what a spreadsheet keeps.
const SEED_BITS: u32 = 48;

pub(super) struct Grid<'a> {
    start: &'a Start,
    axes: Vec<Axis>,
    replicates: usize,
    /// Stands for everything that all runs have in common.
    pub(super) id: String,
    model_type: &'a ModelType,
    /// The columns that the metrics have in any combination.
    metrics: Vec<String>,
    runs_by_seed: OnceLock<BTreeMap<u64, usize>>,
}

/// What one `--vary` changes.
struct Axis {
    name: String,
    /// Each as its parameter shows it.
    values: IndexSet<String>,
}

impl<'a> Grid<'a> {
    pub(super) fn new(model_type: &'a ModelType, call: &'a Sweep) -> Result<Self> {
        let (mut axes, mut runs) = (Vec::<Axis>::new(), call.replicates);
        for (name, list) in &call.vary {
            let context = format!("--vary {name}");
            let axis = Axis::new(model_type, name, list).map_err(|error| error.within(&context))?;
            let is_set = call.start.set.iter().any(|(set, _)| set.replace('-', "_") == axis.name);
            if is_set || axes.iter().any(|other| other.name == axis.name) {
                return Err(Error::Usage(format!("`{name}` is given twice, by --vary or --set")));
            }
            runs = runs.saturating_mul(axis.values.len() as u64);
            axes.push(axis);
        }
        if runs > MOST_RUNS {
            let (runs, most) = (grouped(runs), grouped(MOST_RUNS));
            return Err(Error::Usage(format!("that makes {runs} runs, and {most} are the most")));
        }
        let id = identify(model_type, &call.start, &axes)?;
        let replicates = call.replicates as usize;
        let grid = Self {
            start: &call.start,
            axes,
            replicates,
            id,
            model_type,
            metrics: Vec::new(),
            runs_by_seed: OnceLock::new(),
        };
        Ok(Self { metrics: grid.find_columns(), ..grid })
    }

    /// Where only a world can tell a metric's groups, this sets up the first run of each combination.
    fn find_columns(&self) -> Vec<String> {
        let known = self.model_type.metrics.iter().map(Metric::known_columns);
        if let Some(known) = known.collect::<Option<Vec<_>>>() {
            return known.concat();
        }
        let mut all = IndexSet::new();
        for run in (0..self.len()).step_by(self.replicates) {
            // A run that cannot start fails by name when its turn comes.
            if let Ok(simulation) = self.start(run, &mut |_| ()) {
                all.extend(simulation.columns.names().map(String::from));
            }
        }
        all.into_iter().collect()
    }

    pub(super) fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product::<usize>() * self.replicates
    }

    pub(super) fn header(&self) -> Vec<String> {
        let varied = self.axes.iter().map(|axis| &*axis.name);
        let metrics = self.metrics.iter().map(String::as_str);
        let mut header = Vec::<String>::new();
        for name in varied.chain(["replicate", "seed", "step"]).chain(metrics).chain(["sweep"]) {
            let is_taken = header.iter().any(|other| other == name);
            header.push(if is_taken { format!("final_{name}") } else { name.into() });
        }
        header
    }

    /// The run that a row of the table holds, unless it lies outside this grid.
    ///
    /// Where a spreadsheet has rounded a value or made a date of it, the seed may still tell.
    pub(super) fn find(&self, row: &[String]) -> Option<usize> {
        let seed: Option<u64> = row[self.axes.len() + 1].trim().parse().ok();
        let by_values = self.find_by_values(row);
        let by_seed = || {
            let all = || (0..self.len()).map(|run| (self.seed(run), run)).collect();
            let run = *self.runs_by_seed.get_or_init(all).get(&seed?)?;
            (row[self.axes.len()].trim().parse() == Ok(run % self.replicates)).then_some(run)
        };
        by_values.filter(|&run| Some(self.seed(run)) == seed).or_else(by_seed).or(by_values)
    }

    fn find_by_values(&self, row: &[String]) -> Option<usize> {
        let point = self.axes.iter().zip(row).try_fold(0, |point, (axis, cell)| {
            let value = canonical(self.model_type, &axis.name, cell).ok()?;
            Some(point * axis.values.len() + axis.values.get_index_of(&value)?)
        })?;
        let replicate: usize = row[self.axes.len()].trim().parse().ok()?;
        (replicate < self.replicates).then(|| point * self.replicates + replicate)
    }

    /// What a run's row starts with: its values, its replicate and its seed.
    pub(super) fn first_cells(&self, run: usize) -> Vec<String> {
        let values = self.values(run).map(|(_, value)| value.into());
        values
            .chain([(run % self.replicates) as u64, self.seed(run)].map(|it| it.to_string()))
            .collect()
    }

    /// `transmit=0.5, replicate 3 (--seed 81…)`.
    pub(super) fn describe(&self, run: usize) -> String {
        let values = self.values(run).map(|(name, value)| format!("{name}={value}, "));
        let (replicate, seed) = (run % self.replicates, self.seed(run));
        format!("{}replicate {replicate} (--seed {seed})", values.collect::<String>())
    }

    /// About how much memory the largest run takes.
    pub(super) fn bytes_per_run(&self) -> Result<u64> {
        (0..self.len()).step_by(self.replicates).try_fold(1, |most, run| {
            let (model, options) = self.configure(run)?;
            let entities = options.entities.unwrap_or(self.model_type.entities);
            Ok(entities.saturating_mul(model.bytes_per_entity()).max(most))
        })
    }

    /// Does a run on the current pool, and returns its row of the table, unless it `is_cancelled`.
    pub(super) fn run(
        &self,
        run: usize,
        mut tell: impl FnMut(String),
        is_cancelled: &AtomicBool,
    ) -> Result<Option<Vec<String>>> {
        let goes_on = || !is_cancelled.load(Ordering::Relaxed);
        if !goes_on() {
            return Ok(None);
        }
        let mut simulation = self.start(run, &mut tell)?;
        if let Some(name) =
            simulation.columns.names().find(|&it| !self.metrics.iter().any(|known| known == it))
        {
            let name = quoted(name);
            let advice = "let the parameters or the population decide the groups, and not the seed";
            return Err(Error::Failure(format!(
                "the first replicate has no metric {name}; {advice}"
            )));
        }
        let outcome = simulation.run_while(goes_on);
        let Simulation { world, columns, .. } = &mut simulation;
        world.notes().into_iter().for_each(tell);
        outcome.map_err(|error| error.within(&format!("step {}", world.steps())))?;
        if !goes_on() {
            return Ok(None);
        }

        let mut row = self.first_cells(run);
        row.push(world.steps().to_string());
        // A combination may lack a group that another has.
        let mut readings =
            Vec::from_iter(columns.names().zip(columns.read_all(&mut Vec::new(), world)?));
        row.extend(self.metrics.iter().map(|name| {
            let own = readings.iter().position(|(own, _)| own == name);
            own.map_or(String::new(), |at| readings.remove(at).1.to_string())
        }));
        row.push(self.id.clone());
        Ok(Some(row))
    }

    fn start(&self, run: usize, tell: &mut dyn FnMut(String)) -> Result<AnySimulation> {
        let (mut model, options) = self.configure(run)?;
        Ok(Simulation::start(&mut *model, &options, tell)?.with(model))
    }

    fn configure(&self, run: usize) -> Result<(Box<dyn AnyModel>, Options)> {
        let mut model = self.start.model(self.model_type)?;
        let mut options = Options { seed: self.seed(run), ..self.start.options() };
        for (name, value) in self.values(run) {
            assign(&mut *model, &mut options, name, value)?;
        }
        Ok((model, options))
    }

    fn values(&self, run: usize) -> impl Iterator<Item = (&str, &str)> {
        self.axes.iter().scan(self.len(), move |stride, axis| {
            *stride /= axis.values.len();
            Some((&*axis.name, &*axis.values[run / *stride % axis.values.len()]))
        })
    }

    /// The stride is odd, so no two replicates of one combination share a seed.
    fn seed(&self, run: usize) -> u64 {
        let mut values: Vec<_> = self.values(run).map(|(name, it)| [name, it].join("=")).collect();
        values.sort();
        let mut rng = Rng::new(self.start.options().seed, 0, &values.join("\n"));
        let (first, stride) = (rng.bits(), rng.bits() | 1);
        first.wrapping_add(stride.wrapping_mul((run % self.replicates) as u64)) % (1 << SEED_BITS)
    }
}

impl Axis {
    fn new(model_type: &ModelType, name: &str, list: &str) -> Result<Self> {
        let name = name.replace('-', "_");
        let mut values = IndexSet::new();
        for item in list.split(',') {
            let refuse = |cause| Error::Usage(format!("{} is refused: {cause}", quoted(item)));
            let range = range::expand(item, MOST_RUNS).transpose().map_err(refuse)?;
            for value in range.unwrap_or_else(|| vec![item.into()]) {
                let value = canonical(model_type, &name, &value)?;
                if let (index, false) = values.insert_full(value) {
                    return Err(Error::Usage(format!("{} occurs twice", quoted(&values[index]))));
                }
            }
        }
        Ok(Self { name, values })
    }
}

/// One spelling for each value, so that `0.50` finds the row of `0.5`.
fn canonical(model_type: &ModelType, name: &str, value: &str) -> Result<String> {
    assign(&mut *model_type.default_model(), &mut Options::default(), name, value)
}

/// Sets a parameter or an option, and returns its value as it is shown.
fn assign(
    model: &mut dyn AnyModel,
    options: &mut Options,
    name: &str,
    text: &str,
) -> Result<String> {
    let mut names: Vec<_> = model.parameters().iter().map(|parameter| parameter.name).collect();
    let option = match (names.iter().position(|&known| known == name), name) {
        (Some(index), _) => {
            return model.set(name, text).map(|()| model.parameters()[index].value());
        }
        (None, "entities") => &mut options.entities,
        (None, "steps") => &mut options.steps,
        (None, "seed") => return Err(Error::Usage("--replicates varies the seed".into())),
        (None, _) => {
            names.extend(["entities", "steps"]);
            return Err(Error::Usage(unknown("parameter", name, &names)));
        }
    };
    let number =
        count(text).map_err(|cause| Error::Usage(format!("{cause}, not {}", quoted(text))));
    Ok(option.insert(number?).to_string())
}

/// The model's name, and a hash of the parameters, options and files that no `--vary` changes.
fn identify(model_type: &ModelType, start: &Start, axes: &[Axis]) -> Result<String> {
    let options = start.options();
    let mut fixed = start.model(model_type)?.typed_parameters();
    let steps = options.steps.or(model_type.steps).map(|steps| steps.to_string());
    for (name, value) in [
        ("entities", options.entities.unwrap_or(model_type.entities).to_string()),
        ("steps", steps.unwrap_or_default()),
        ("seed", options.seed.to_string()),
    ] {
        let is_parameter = fixed.contains_key(name);
        fixed.insert(if is_parameter { format!("--{name}") } else { name.into() }, value);
    }
    fixed.extend(options.reading.given().map(|(option, value)| (option.into(), value)));
    if options.event_order == EventOrder::Random {
        fixed.insert("--event-order".into(), "random".into());
    }
    fixed.retain(|name, _| axes.iter().all(|axis| axis.name != *name));
    fixed.sort_keys();

    let mut hasher = Xxh3::new();
    fixed.iter().for_each(|(name, value)| hasher.update(format!("{name}={value}\0").as_bytes()));
    for (option, path) in start.files() {
        hasher.update(option.as_bytes());
        hash_file(path, &mut hasher).map_err(|e| Remark::on_file(reason(&e)).error(path))?;
    }
    Ok(format!("{}-{:012x}", model_type.name, hasher.digest() >> 16))
}

fn hash_file(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if text::is_pipe(path) {
        return Err(io::Error::other("each run of a sweep reads this, so it must be a file"));
    }
    let mut file = BufReader::new(File::open(path)?);
    while let read @ 1.. = file.fill_buf()?.len() {
        hasher.update(file.buffer());
        file.consume(read);
    }
    Ok(())
}
