//! What may be typed.

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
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
    Sweep(Sweep),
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
    /// The two columns of --input that hold a network's nodes, by name or by number from 1
    #[arg(long, value_name = "A,B", value_parser = two_columns)]
    columns: Option<[String; 2]>,
    /// How --input lays a network out [default: edges]
    #[arg(long, value_name = "LAYOUT")]
    input_format: Option<Layout>,
    /// Take the entities from a scene, or from a CSV file with one a row
    #[arg(long, value_name = "FILE")]
    pub(super) scene: Option<PathBuf>,
    /// Set a parameter; `models` lists them
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub(super) set: Vec<(String, String)>,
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
                columns: self.columns.clone(),
                format: self.input_format.map(Into::into),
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
        named([("--input", &self.input), ("--scene", &self.scene)])
    }
}

#[derive(Args)]
#[command(args_override_self = true, allow_negative_numbers = true)]
pub(super) struct Sweep {
    #[command(flatten)]
    pub(super) start: Start,
    /// A parameter, `entities` or `steps`, and its values: NAME=a,b,c or NAME=FROM:TO:STEP
    #[arg(long, value_name = "NAME=VALUES", value_parser = assignment, num_args = 1..)]
    pub(super) vary: Vec<(String, String)>,
    /// How many runs each combination gets, each with its own seed
    #[arg(long, value_name = "N", value_parser = positive, default_value = "1")]
    pub(super) replicates: u64,
    /// Write a row for each run; the runs that the file has already are skipped
    #[arg(long, value_name = "FILE.csv")]
    pub(super) out: PathBuf,
}

#[derive(Args)]
#[command(args_override_self = true, allow_negative_numbers = true)]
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
    #[arg(long, value_name = "N", value_parser = positive, requires = "record")]
    pub(super) record_every: Option<u64>,
    /// Record only these steps, or these too with --record-every; `last` is where the run ends
    #[arg(long, value_name = "N,last", value_delimiter = ',', value_parser = ChosenStep::parse, requires = "record")]
    pub(super) record_at: Vec<ChosenStep>,
    /// Record only these components [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "record")]
    pub(super) record_components: Vec<String>,
    /// Write all that --resume needs, at the end and on Ctrl-C, SIGTERM or the like
    #[arg(long, value_name = "FILE")]
    pub(super) checkpoint: Option<PathBuf>,
    /// Also write it every so many steps, or after a time such as 30s or 10min
    #[arg(long, value_name = "STEPS|DURATION", value_parser = Interval::parse, requires = "checkpoint")]
    pub(super) checkpoint_every: Option<Interval>,
    /// Go on from a checkpoint, with its parameters; another --seed branches the run
    #[arg(long, value_name = "FILE")]
    pub(super) resume: Option<PathBuf>,
    /// Write the last state as a scene
    #[arg(long, value_name = "FILE.yaml|.json")]
    pub(super) save_scene: Option<PathBuf>,
    /// Start paused, and show the run in the browser, where it can be edited and saved
    #[cfg(feature = "inspector")]
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    #[arg(conflicts_with_all = ["metrics", "plot", "record", "checkpoint_every", "json", "profile", "trace"])]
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
    Avx512,
}

impl From<Simd> for throng::Simd {
    fn from(simd: Simd) -> Self {
        match simd {
            Simd::Auto => Self::Auto,
            Simd::Baseline => Self::Baseline,
            Simd::Avx512 => Self::Avx512,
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

fn two_columns(text: &str) -> Result<[String; 2], &'static str> {
    let columns: Vec<String> = text.split(',').map(|column| column.trim().into()).collect();
    let pair = columns.try_into().ok().filter(|pair: &[String; 2]| !pair.contains(&String::new()));
    pair.ok_or("expected two columns, such as 2,3 or from,to")
}

pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    parse_count(text).ok_or("expected a whole number from 0 to 1.8e19, such as 1000000, 1e6 or 1M")
}

fn positive(text: &str) -> Result<u64, &'static str> {
    parse_count(text).filter(|&count| count > 0).ok_or("expected a whole number of at least 1")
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
