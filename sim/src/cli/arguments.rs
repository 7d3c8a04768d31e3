//! What may be typed.

use std::path::PathBuf;

use clap::{ArgGroup, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use throng::Ranks;
use throng_common::digits::parse_count;

use super::watch::{ChosenStep, Interval};
use crate::formats::{InputFormat, Reading};
use crate::io::machine;
use crate::io::output::NamedFile;
use crate::model::{AnyModel, ModelType, Options};

const MOST_THREADS: u64 = 1024;

#[derive(Parser)]
#[command(
    name = "throng",
    version,
    about = "Runs simulations: in parallel, and the same every time"
)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
}

impl Arguments {
    pub(super) fn from_process(models: &[&str]) -> Result<Self, clap::Error> {
        let help = format!("The model: {}", models.join(", "));
        let name_models = |run: clap::Command| run.mut_arg("model", |model| model.help(&help));
        let command =
            Self::command().mut_subcommand("run", name_models).mut_subcommand("sweep", name_models);
        Self::from_arg_matches(&command.try_get_matches()?)
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run a model
    #[command(after_help = "Counts may be typed 1000000, 1_000_000, 1e6 or 1M.")]
    Run(Box<Run>),
    /// Run a model for every combination of some parameters' values
    Sweep(Box<Sweep>),
    /// List the models, with their parameters and defaults
    Models,
    /// Write a crate with a small model, to start your own from
    New(New),
    /// Work on a scene file
    #[command(subcommand)]
    Scene(SceneCommand),
}

#[derive(Subcommand)]
pub(super) enum SceneCommand {
    /// Count a scene's entities, and list what this program does not know in it
    Check {
        /// A scene in YAML or JSON, or a population in CSV
        file: PathBuf,
        /// Which of the scenes of a dacha file [default: its start scene]
        #[arg(long, value_name = "NAME")]
        scene: Option<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Write a scene in another format
    Convert {
        /// A scene in YAML or JSON, or a population in CSV
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// Its ending chooses the format: .yaml or .json
        out: PathBuf,
        /// Which of the scenes of a dacha file [default: its start scene]
        #[arg(long, value_name = "NAME")]
        scene: Option<String>,
    },
    /// Open a scene in the browser
    #[cfg(feature = "inspector")]
    Edit(EditScene),
}

#[cfg(feature = "inspector")]
#[derive(Args)]
pub(super) struct EditScene {
    /// A scene in YAML or JSON, or a population in CSV
    pub(super) file: PathBuf,
    /// Which of the scenes of a dacha file [default: its start scene]
    #[arg(long, value_name = "NAME")]
    pub(super) scene: Option<String>,
    /// Where to save [default: FILE, unless it has another program's format]
    #[arg(long, value_name = "FILE.yaml|.json")]
    pub(super) save_scene: Option<PathBuf>,
    /// The port to listen on [default: any that is free]
    #[arg(long, default_value = "0", hide_default_value = true)]
    pub(super) port: u16,
}

#[derive(Args)]
pub(super) struct New {
    /// A folder that is new or empty; the crate is named after it
    #[arg(value_name = "DIR")]
    pub(super) folder: PathBuf,
    /// Depend on this copy of Throng's repository [default: the one this program was built from]
    #[arg(long, value_name = "DIR")]
    pub(super) path: Option<PathBuf>,
    /// Depend on Throng's repository at this URL
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    pub(super) git: Option<String>,
    /// Make it a Python package too, which `pip install DIR` builds
    #[arg(long)]
    pub(super) python: bool,
}

/// What a run starts from. A sweep gives it to each of its runs.
#[derive(Args)]
pub(super) struct Start {
    pub(super) model: Option<String>,
    /// The population to start with [default: the model's]
    #[arg(long, value_name = "N", value_parser = count)]
    pub(super) entities: Option<u64>,
    /// The step at which to stop; a model may finish sooner [default: the model's]
    #[arg(long, value_name = "N", value_parser = count)]
    pub(super) steps: Option<u64>,
    /// What all random numbers derive from [default: 0]
    #[arg(long, value_name = "S", value_parser = count)]
    pub(super) seed: Option<u64>,
    /// The order in which one entity's events arrive; try `random` to see if a model favours low keys [default: keys]
    #[arg(long, value_name = "ORDER")]
    pub(super) event_order: Option<EventOrder>,
    /// How many threads to use; the result is the same [default: one per core]
    #[arg(long, value_name = "T", value_parser = threads)]
    pub(super) threads: Option<usize>,
    /// A file that gives the population, such as a contact network; - is standard input
    #[arg(long, value_name = "FILE")]
    pub(super) input: Option<PathBuf>,
    /// The two columns of --input that hold a network's nodes, by name or by number from 1, and then any for its edges' weights or times
    #[arg(long, value_name = "A,B", value_parser = columns)]
    columns: Option<([String; 2], Vec<String>)>,
    /// How --input lays a network out [default: edges]
    #[arg(long, value_name = "LAYOUT")]
    input_format: Option<Layout>,
    /// A table of each node's part, so that the nodes of a part share a rank
    #[arg(long, value_name = "FILE.csv")]
    parts: Option<PathBuf>,
    /// Take the entities from a scene, or from a CSV file with one a row
    #[arg(long, value_name = "FILE")]
    pub(super) scene: Option<PathBuf>,
    /// Set a parameter; `models` lists them
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub(super) set: Vec<(String, String)>,
    /// Whether the edges of --input lead both ways, as only Python can know.
    #[arg(skip)]
    pub(super) is_symmetric: bool,
}

impl Start {
    pub(super) fn model(&self, model_type: &ModelType) -> crate::io::Result<Box<dyn AnyModel>> {
        let mut model = model_type.default_model();
        self.set.iter().try_for_each(|(name, value)| model.set(name, value))?;
        Ok(model)
    }

    pub(super) fn options(&self) -> Options {
        Options {
            entities: self.entities,
            steps: self.steps,
            seed: self.seed.unwrap_or(0),
            event_order: self.event_order.map(Into::into).unwrap_or_default(),
            input: self.input.clone(),
            reading: Reading {
                columns: self.columns.clone().map(|(nodes, _)| nodes),
                further_columns: self.columns.clone().unwrap_or_default().1,
                format: self.input_format.map(Into::into),
                is_symmetric: self.is_symmetric,
                parts: self.parts.clone(),
                ..Reading::default()
            },
            scene: self.scene.clone(),
            drops_unknown: true,
            ..Options::new()
        }
    }

    pub(super) fn threads(&self, ranks: &Ranks) -> crate::io::Result<usize> {
        Ok(self.threads.unwrap_or(machine::cores(ranks)?))
    }

    /// The options that name a file to read.
    pub(super) fn files(&self) -> Vec<NamedFile<'_>> {
        named([("--input", &self.input), ("--parts", &self.parts), ("--scene", &self.scene)])
    }
}

#[derive(Args)]
#[command(args_override_self = true, allow_negative_numbers = true)]
#[command(group = ArgGroup::new("output").args(["out", "series", "summary", "plot"]).required(true).multiple(true))]
#[command(group = ArgGroup::new("statistics").args(["summary", "plot"]).multiple(true))]
pub(super) struct Sweep {
    #[command(flatten)]
    pub(super) start: Start,
    /// Start every run from this checkpoint; only parameters that can change may be varied or set
    #[arg(long, value_name = "FILE")]
    pub(super) resume: Option<PathBuf>,
    /// A parameter, `entities` or `steps`, and its values: NAME=a,b,c or NAME=FROM:TO:STEP, or NAME=FROM:TO for --sample
    #[arg(long, value_name = "NAME=VALUES", value_parser = assignment, num_args = 1..)]
    pub(super) vary: Vec<(String, String)>,
    /// A table of combinations: one a row, below the parameters' names
    #[arg(long, value_name = "FILE.csv")]
    pub(super) design: Option<PathBuf>,
    /// Draw so many combinations from the ranges of --vary NAME=FROM:TO
    #[arg(long, value_name = "N", value_parser = positive)]
    pub(super) sample: Option<u64>,
    /// How --sample spreads them [default: latin-hypercube]
    #[arg(long, value_name = "METHOD", requires = "sample")]
    pub(super) sampler: Option<Sampler>,
    /// How many runs each combination gets, each with its own seed
    #[arg(long, value_name = "N", value_parser = positive, default_value = "1")]
    pub(super) replicates: u64,
    /// Give a replicate the same seed in every combination, so that their differences show clearly
    #[arg(long)]
    pub(super) paired_seeds: bool,
    /// Write a row for each run; the runs that the file has already are skipped
    #[arg(long, value_name = "FILE.csv")]
    pub(super) out: Option<PathBuf>,
    /// Write a row for each run and step
    #[arg(long, value_name = "FILE.parquet|.csv")]
    pub(super) series: Option<PathBuf>,
    /// Write each metric's mean and quantiles by combination and step, and with paired seeds its difference from the first
    #[arg(long, value_name = "FILE.csv")]
    pub(super) summary: Option<PathBuf>,
    /// Draw each metric's bands, and its response to what is varied
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,
    /// The quantiles of --summary; the band of --plot lies between the outer two
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = share, requires = "statistics")]
    #[arg(default_value = "0.05,0.5,0.95")]
    pub(super) quantiles: Vec<f64>,
    /// The level of the confidence intervals of paired differences
    #[arg(long, value_name = "LEVEL", value_parser = level, default_value = "0.95")]
    #[arg(requires_all = ["statistics", "paired_seeds"])]
    pub(super) confidence: f64,
    /// Do only part I of N; the parts may be counted from 0 or from 1
    #[arg(long, value_name = "I/N", value_parser = Shard::parse, requires = "out")]
    pub(super) shard: Option<Shard>,
    /// Do no run, but take them all from the tables that the shards of this sweep wrote
    #[arg(long, value_name = "FILE.csv", num_args = 1.., conflicts_with = "shard")]
    pub(super) merge: Vec<PathBuf>,
}

impl Sweep {
    /// The options that name a file to read.
    pub(super) fn inputs(&self) -> Vec<NamedFile<'_>> {
        let own = named([("--resume", &self.resume), ("--design", &self.design)]);
        let parts = self.merge.iter().map(|part| ("--merge", &**part));
        self.start.files().into_iter().chain(own).chain(parts).collect()
    }

    /// The options that name a file to write.
    pub(super) fn outputs(&self) -> Vec<NamedFile<'_>> {
        named([
            ("--out", &self.out),
            ("--series", &self.series),
            ("--summary", &self.summary),
            ("--plot", &self.plot),
        ])
    }

    /// Whether an output needs the metrics of every step.
    pub(super) fn keeps_steps(&self) -> bool {
        self.series.is_some() || self.summary.is_some() || self.plot.is_some()
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Sampler {
    /// Each range is cut into N equal parts, and each part is used once
    #[default]
    #[value(aliases = ["lhs", "latin"])]
    LatinHypercube,
    /// A scrambled Sobol sequence, to which a larger N only adds combinations
    Sobol,
}

/// One of the parts of a sweep, which take its runs in turn.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    number: u64,
    count: u64,
}

impl Shard {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let numbers = text.split_once('/').and_then(|(i, n)| parse_count(i).zip(parse_count(n)));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|it| it.count > 0 && it.number <= it.count)
            .ok_or("expected a part's number and the number of parts, such as 3/8")
    }

    /// Part 0 is part N, so it does not matter from where a job array counts.
    pub(super) fn has(self, run: usize) -> bool {
        (run as u64 + 1) % self.count == self.number % self.count
    }
}

#[derive(Args)]
#[command(args_override_self = true, allow_negative_numbers = true)]
#[command(group = ArgGroup::new("stepwise").args(["record", "record_resources", "record_fields"]).multiple(true))]
pub(super) struct Run {
    #[command(flatten)]
    pub(super) start: Start,
    /// Write the metrics of every step
    #[arg(long, value_name = "FILE.csv")]
    pub(super) metrics: Option<PathBuf>,
    /// Draw the metrics
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,
    /// Write a row for each entity and step
    #[arg(long, value_name = "FILE.parquet|.csv|.xyz")]
    pub(super) record: Option<PathBuf>,
    /// Record only the steps that are multiples of this [default: 1]
    #[arg(long, value_name = "N", value_parser = positive, requires = "stepwise")]
    pub(super) record_every: Option<u64>,
    /// Record only these steps, or these too with --record-every; `last` is where the run ends
    #[arg(long, value_name = "N,last", value_delimiter = ',', value_parser = ChosenStep::parse, requires = "stepwise")]
    pub(super) record_at: Vec<ChosenStep>,
    /// Record only these components [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "record")]
    pub(super) record_components: Vec<String>,
    /// Write a row for each event that is sent, and each row of a log
    #[arg(long, value_name = "FILE.parquet|.csv")]
    pub(super) record_events: Option<PathBuf>,
    /// Record these events and logs [default: all logs]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "record_events")]
    pub(super) events: Vec<String>,
    /// Write a row of the resources for each recorded step
    #[arg(long, value_name = "FILE.parquet|.csv")]
    pub(super) record_resources: Option<PathBuf>,
    /// Record these resources [default: all that hold no list]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "record_resources")]
    pub(super) resources: Vec<String>,
    /// Write a file of each field's cells for each recorded step
    #[arg(long, value_name = "FOLDER")]
    pub(super) record_fields: Option<PathBuf>,
    /// Write all that --resume needs, at the end and on Ctrl-C, SIGTERM or the like
    #[arg(long, value_name = "FILE")]
    pub(super) checkpoint: Option<PathBuf>,
    /// Also write it every so many steps, or after a time such as 30s or 10min
    #[arg(long, value_name = "STEPS|DURATION", value_parser = Interval::parse, requires = "checkpoint")]
    pub(super) checkpoint_every: Option<Interval>,
    /// Go on from a checkpoint; another --seed, or --set of a parameter that can change, branches the run
    #[arg(long, value_name = "FILE")]
    pub(super) resume: Option<PathBuf>,
    /// Write the last state as a scene
    #[arg(long, value_name = "FILE.yaml|.json")]
    pub(super) save_scene: Option<PathBuf>,
    /// Start paused, and show the run in the browser, where it can be edited and saved
    #[cfg(feature = "inspector")]
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    #[arg(conflicts_with_all = ["metrics", "plot", "record", "record_events", "record_resources", "record_fields", "checkpoint_every", "json", "profile", "trace"])]
    pub(super) inspect: Option<u16>,
    /// Print one JSON object instead of the summary
    #[arg(long)]
    pub(super) json: bool,
    /// Report each system's time and rows, and the schedule's plan
    #[arg(long)]
    pub(super) profile: bool,
    /// Write what each thread did when, for Perfetto or chrome://tracing
    #[arg(long, value_name = "FILE.json")]
    pub(super) trace: Option<PathBuf>,
    /// Run each system in a pass of its own; the result is the same
    #[arg(long)]
    pub(super) no_fuse: bool,
    /// Which vector instructions to use; the result is the same
    #[arg(long, value_name = "LEVEL", default_value = "auto")]
    pub(super) simd: Simd,
}

impl Run {
    /// Whether the entities may be saved or shown with all that their file said of them.
    pub(super) fn keeps_unknown(&self) -> bool {
        #[cfg(feature = "inspector")]
        if self.inspect.is_some() {
            return true;
        }
        self.save_scene.is_some() || self.checkpoint.is_some()
    }

    /// The options that name a file to write.
    pub(super) fn outputs(&self) -> Vec<NamedFile<'_>> {
        named([
            ("--metrics", &self.metrics),
            ("--trace", &self.trace),
            ("--plot", &self.plot),
            ("--record", &self.record),
            ("--record-events", &self.record_events),
            ("--record-resources", &self.record_resources),
            ("--record-fields", &self.record_fields),
            ("--checkpoint", &self.checkpoint),
            ("--save-scene", &self.save_scene),
        ])
    }
}

fn named<'a, const N: usize>(
    options: [(&'static str, &'a Option<PathBuf>); N],
) -> Vec<NamedFile<'a>> {
    options.into_iter().filter_map(|(option, path)| Some((option, path.as_deref()?))).collect()
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Simd {
    Auto,
    Baseline,
}

impl From<Simd> for throng::Simd {
    fn from(simd: Simd) -> Self {
        match simd {
            Simd::Auto => Self::Auto,
            Simd::Baseline => Self::Baseline,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum EventOrder {
    Keys,
    Random,
}

impl From<EventOrder> for throng::EventOrder {
    fn from(order: EventOrder) -> Self {
        match order {
            EventOrder::Keys => Self::Keys,
            EventOrder::Random => Self::Random,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    /// Two nodes a line
    #[value(aliases = ["edge-list", "edgelist"])]
    Edges,
    /// A node and all its neighbours a line
    #[value(aliases = ["adjacency-list", "adjlist"])]
    Adjacency,
    /// A row and a column for each node
    #[value(alias = "adjacency-matrix")]
    Matrix,
}

impl From<Layout> for InputFormat {
    fn from(layout: Layout) -> Self {
        match layout {
            Layout::Edges => Self::Edges,
            Layout::Adjacency => Self::Adjacency,
            Layout::Matrix => Self::Matrix,
        }
    }
}

fn columns(text: &str) -> Result<([String; 2], Vec<String>), &'static str> {
    let columns: Vec<String> = text.split(',').map(|column| column.trim().into()).collect();
    let parts = columns.split_first_chunk().filter(|_| !columns.contains(&String::new()));
    let parts = parts.map(|(nodes, further)| (nodes.clone(), further.into()));
    parts.ok_or("expected two columns, such as 2,3 or from,to")
}

pub(crate) fn count(text: &str) -> Result<u64, &'static str> {
    parse_count(text).ok_or("expected a whole number from 0 to 1.8e19, such as 1000000, 1e6 or 1M")
}

fn positive(text: &str) -> Result<u64, &'static str> {
    parse_count(text).filter(|&count| count > 0).ok_or("expected a whole number of at least 1")
}

fn share(text: &str) -> Result<f64, &'static str> {
    let text = text.trim();
    let number = text.strip_suffix('%').map_or(text.into(), |percent| format!("{percent}e-2"));
    let share = number.parse().ok().filter(|it| (0.0..=1.0).contains(it));
    share
        .map(f64::abs)
        .ok_or("expected a number from 0 to 1, such as 0.95, or a percentage such as 95%")
}

fn level(text: &str) -> Result<f64, &'static str> {
    let level = share(text).ok().filter(|&it| it > 0.0 && it < 1.0);
    level.ok_or("expected a number between 0 and 1, such as 0.95")
}

fn threads(text: &str) -> Result<usize, String> {
    let count = parse_count(text).filter(|count| (1..=MOST_THREADS).contains(count));
    count
        .map(|count| count as usize)
        .ok_or(format!("expected a whole number from 1 to {MOST_THREADS}"))
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("expected a name, an equals sign and a value")?;
    Ok((name.trim().into(), value.into()))
}
