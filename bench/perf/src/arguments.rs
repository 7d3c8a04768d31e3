//! What may be typed.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, ValueEnum};

use crate::history::Better;
use crate::suite::{Budget, Measure, Settings, Threshold};
use crate::web::web_address;

const EXIT_STATUS: &str = "Exit status: 1 for a regression, 3 for different work, 2 for a wrong \
call or a command that fails, hangs or prints no result, and otherwise 0.";

/// A regression gate and a dashboard that can be trusted on noisy CI
#[derive(Parser)]
#[command(name = "throng-perf", version)]
pub(crate) enum Call {
    /// Time two commands against each other
    #[command(after_help = EXIT_STATUS)]
    Compare(Compare),
    /// Compare the working tree with a revision, on every workload of the suite
    #[command(after_help = EXIT_STATUS)]
    Check(Check),
    /// Find the commit behind a step in the history
    Bisect(Bisect),
    /// Run the suite, and add the result to a history
    Record(Record),
    /// Add another tool's results to a history
    Import(Import),
    /// Write a history's latest results for another tool
    Export(Export),
    /// List the lasting steps and slow drifts of a history
    Changes(Changes),
    /// Write a history as one page that works offline
    Dashboard(Dashboard),
    /// Write a suite and a GitHub Actions workflow for the project in this folder
    Init(Init),
    #[command(hide = true)]
    PeakMemory { file: PathBuf },
}

#[derive(Args)]
pub(crate) struct Compare {
    /// The old command, for `sh`: a Throng model, or anything that prints {"run_seconds": ...}
    #[arg(long, value_name = "COMMAND")]
    pub(crate) base: String,
    /// The new command
    #[arg(long, value_name = "COMMAND")]
    pub(crate) head: String,
    #[command(flatten)]
    pub(crate) gate: Gate,
}

#[derive(Args)]
pub(crate) struct Check {
    /// The revision to compare with; `main...HEAD` is where HEAD left main
    #[arg(long, value_name = "GIT_REF")]
    pub(crate) against: String,
    /// Only this workload; may be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) workload: Vec<String>,
    #[command(flatten)]
    pub(crate) suite: SuiteFile,
    /// Keep Cargo's build folders here, so that the next check need not build the dependencies
    #[arg(long, value_name = "DIR")]
    pub(crate) cache: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) gate: Gate,
}

#[derive(Args)]
pub(crate) struct Bisect {
    /// The folder of the history, whose largest outstanding step is looked into
    #[arg(long, value_name = "DIR", required_unless_present = "good")]
    pub(crate) history: Option<PathBuf>,
    /// Only this workload
    #[arg(long, value_name = "NAME")]
    pub(crate) workload: Option<String>,
    /// A revision from before the step, in place of the history
    #[arg(long, value_name = "GIT_REF")]
    pub(crate) good: Option<String>,
    /// A revision from after the step [default: HEAD]
    #[arg(long, value_name = "GIT_REF", requires = "good")]
    pub(crate) bad: Option<String>,
    #[command(flatten)]
    pub(crate) suite: SuiteFile,
    /// Keep Cargo's build folders here, as `check` does
    #[arg(long, value_name = "DIR")]
    pub(crate) cache: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) gate: Gate,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Gate {
    /// What to compare [default: time]
    #[arg(long)]
    pub(crate) measure: Option<Measure>,
    /// The most time to spend on one comparison [default: 30]
    #[arg(long, value_name = "SECONDS")]
    pub(crate) budget: Option<Budget>,
    /// The slowdown beyond which to fail [default: 2, or 0.5 for instructions]
    #[arg(long, value_name = "PERCENT")]
    pub(crate) threshold: Option<Threshold>,
    /// Also fail if `peak_memory`, `setup_time`, `cpu_time` or a counter grows by more; may be repeated
    #[arg(long, value_name = "NAME=PERCENT", value_parser = limit)]
    pub(crate) limit: Vec<(String, Threshold)>,
    /// Print one JSON object instead of the summary
    #[arg(long)]
    pub(crate) json: bool,
    /// Also write a report for a pull request or a job summary
    #[arg(long, value_name = "FILE")]
    pub(crate) markdown: Option<PathBuf>,
}

impl Gate {
    pub(crate) fn settings(&self) -> Settings {
        let &Self { measure, budget, threshold, .. } = self;
        Settings {
            measure,
            budget,
            threshold,
            limits: self.limit.iter().cloned().collect(),
            different_work: None,
        }
    }
}

fn limit(text: &str) -> Result<(String, Threshold), &'static str> {
    let (name, percent) =
        text.rsplit_once('=').ok_or("expected a name and a percentage, such as peak_memory=10")?;
    Ok((name.trim().into(), percent.parse()?))
}

#[derive(Args)]
pub(crate) struct SuiteFile {
    /// The file that lists the workloads
    #[arg(long = "suite", value_name = "FILE", default_value = crate::suite::FILE_NAME)]
    pub(crate) path: PathBuf,
}

#[derive(Args)]
pub(crate) struct Record {
    /// The folder of the history; it is created if need be
    #[arg(long, value_name = "DIR")]
    pub(crate) history: PathBuf,
    #[command(flatten)]
    pub(crate) suite: SuiteFile,
    /// The most time to spend on one workload [default: the suite's, or 30]
    #[arg(long, value_name = "SECONDS")]
    pub(crate) budget: Option<Budget>,
    /// A name for this machine [default: its CPU model, core count and OS]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) machine: Option<String>,
}

#[derive(Args)]
pub(crate) struct Import {
    /// What criterion, divan, libtest, hyperfine, Google Benchmark, pytest-benchmark, JMH, Bencher or
    /// github-action-benchmark wrote, or {"values": [...]}; `-` is standard input
    pub(crate) path: PathBuf,
    /// The folder of the history; it is created if need be
    #[arg(long, value_name = "DIR")]
    pub(crate) history: PathBuf,
    /// Which way is better, for units that do not tell
    #[arg(long, alias = "direction", value_name = "WAY", ignore_case = true)]
    pub(crate) better: Option<Better>,
    /// The name of a list of `values` [default: the file's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(crate) name: Option<String>,
    /// Continue the series OLD under the name NEW; may be repeated
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"])]
    pub(crate) alias: Vec<String>,
    /// The commit that a single run measured [default: HEAD]
    #[arg(long, value_name = "ID")]
    pub(crate) commit: Option<String>,
    /// The machine that measured [default: this one; "unknown" for data.js and `values`]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) machine: Option<String>,
}

#[derive(Args)]
pub(crate) struct Export {
    /// The folder of the history
    #[arg(long, value_name = "DIR")]
    pub(crate) history: PathBuf,
    /// Whose format to write
    #[arg(long, default_value = "action")]
    pub(crate) format: Format,
    /// Only the benchmarks where this way is better
    #[arg(long, alias = "direction", value_name = "WAY", ignore_case = true)]
    pub(crate) better: Option<Better>,
    /// Whose results to write [default: the machine of the latest run]
    #[arg(long, value_name = "NAME")]
    pub(crate) machine: Option<String>,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    /// github-action-benchmark's custom JSON
    #[value(alias = "github-action-benchmark")]
    Action,
    /// Bencher Metric Format, version 0
    Bencher,
    /// Bencher Metric Format, version 1
    BencherV1,
}

#[derive(Args)]
pub(crate) struct Changes {
    /// The folder of the history
    #[arg(long, value_name = "DIR")]
    pub(crate) history: PathBuf,
    /// The smallest change to list
    #[arg(long, value_name = "PERCENT", default_value = "2")]
    pub(crate) threshold: Threshold,
    /// Instead, compare each series' last value with the one before, noise and all
    #[arg(long)]
    pub(crate) latest: bool,
    /// End with status 1 if a regression is outstanding
    #[arg(long)]
    pub(crate) fail: bool,
    /// Fail only if it has grown within a series' last so many runs
    #[arg(long, value_name = "RUNS", requires = "fail")]
    pub(crate) within: Option<usize>,
    /// Print a JSON array
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Dashboard {
    /// The folder of the history
    #[arg(long, value_name = "DIR")]
    pub(crate) history: PathBuf,
    /// Where to write the page
    #[arg(long, value_name = "FILE.html")]
    pub(crate) out: PathBuf,
    /// The smallest change to mark
    #[arg(long, value_name = "PERCENT", default_value = "2")]
    pub(crate) threshold: Threshold,
    /// The results of a race against peers [default: results/peers.json, if it exists]
    #[arg(long, value_name = "FILE")]
    pub(crate) race: Option<PathBuf>,
    /// Where commits are linked to [default: the `origin` that the runs were recorded from]
    #[arg(long, value_name = "URL", value_parser = |it: &str| web_address(it).ok_or("expected an address such as https://example.org/owner/name"))]
    pub(crate) repository: Option<String>,
    /// The page's heading
    #[arg(long, default_value = "Performance")]
    pub(crate) title: String,
}

#[derive(Args)]
pub(crate) struct Init {
    /// A workload's command, which is added if there is a suite [default: one for each Throng model of the project]
    #[arg(long, value_name = "COMMAND")]
    pub(crate) command: Option<String>,
    /// How the workflow installs throng-perf [default: from where the project gets Throng]
    #[arg(long, value_name = "COMMAND")]
    pub(crate) install: Option<String>,
    /// Publish the dashboard on GitHub Pages. That replaces the repository's site, and is public even if the
    /// repository is private
    #[arg(long)]
    pub(crate) pages: bool,
}
