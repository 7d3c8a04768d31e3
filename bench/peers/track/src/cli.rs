//! The `race` command.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::memory::{ITERATE, weigh, weigh_here};
use crate::report::{Outcome, Peak, Report};
use crate::rounds::{Effort, race};
use crate::side::THRONG;
use crate::workloads::{Scales, scales};
use crate::{Side, Size, start_global_pool, workloads};

/// The measurements of memory, which are filtered like workloads.
const MEMORY: &str = "memory";
const PEAK: &str = "memory_peak";
const SCALE: &str = "memory_scale";

/// Races Throng against its peers, and checks that all compute the same results.
#[derive(Parser)]
#[command(name = "race")]
struct Options {
    /// Workloads to run, such as `iterate` or 'changed*' [default: all]
    workloads: Vec<String>,
    /// Sides to run, by the start of their names, such as `throng,bevy` [default: all]
    #[arg(short, long, value_delimiter = ',')]
    side: Vec<String>,
    /// How many turns each form gets, at least
    #[arg(short, long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Run everything once at a hundredth of the size, to check the results
    #[arg(long, conflicts_with = "rounds")]
    smoke: bool,
    /// Write the results to this JSON file, with a table (.md) and a chart (.svg) beside it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the memory that the first side needs for this many entities of the first workload
    #[arg(long, hide = true)]
    weigh: Option<usize>,
}

/// Runs the command line over these sides. A missed floor is reported, and is not a failure.
pub fn main(sides: &[Side]) -> ExitCode {
    start_global_pool();
    match run(&Options::parse(), sides) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options, sides: &[Side]) -> Result<()> {
    let (size, effort) = if options.smoke {
        (Size::Smoke, Effort { rounds: 1, turn: Duration::ZERO })
    } else {
        (Size::Full, Effort { rounds: options.rounds.into(), turn: Duration::from_millis(80) })
    };
    let workloads = workloads(size);

    let names = sides.iter().map(|side| side.name).collect();
    let chosen = choose("side", names, &options.side, |name, start| name.starts_with(start));
    let sides: Vec<_> = sides.iter().copied().filter(|side| chosen.contains(&side.name)).collect();
    let names =
        workloads.iter().map(|workload| workload.name).chain([MEMORY, PEAK, SCALE]).collect();
    let chosen = choose("workload", names, &options.workloads, |name, pattern| {
        pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
    });

    if let Some(entities) = options.weigh {
        println!("{}", serde_json::to_string(&weigh_here(&sides[0], chosen[0], entities)?)?);
        return Ok(());
    }
    if let Some(path) = &options.out {
        Report::check_path(path)?;
    }

    let mut report = Report::new(size, effort.rounds);
    for workload in workloads.iter().filter(|workload| chosen.contains(&workload.name)) {
        let timings = race(workload, &sides, effort)?;
        for rival in workload.goals.iter().filter_map(|goal| goal.side) {
            let is_chosen = sides.iter().any(|side| side.name == rival);
            if is_chosen && timings.iter().all(|timing| timing.side != rival) {
                report.absent.push([workload.name, rival]);
            }
        }
        if !timings.is_empty() {
            let outcome = Outcome::new(workload, timings, report.native);
            println!("{outcome}");
            report.workloads.push(outcome);
        }
    }
    for side in &sides {
        // Just under a power of two, where storage that doubles wastes least.
        let entities = size.of(8_000_000);
        if chosen.contains(&MEMORY)
            && let Some(weight) = weigh(side, ITERATE, entities)?
        {
            report.bytes_per_entity.insert(side.name, weight.held as f64 / entities as f64);
        }
        let entities = size.of(100_000_000);
        if chosen.contains(&PEAK) && side.name == THRONG {
            report.peak =
                weigh(side, ITERATE, entities)?.map(|weight| Peak { entities, bytes: weight.peak });
        }
        if chosen.contains(&SCALE) && side.name == THRONG {
            for Scales { name, jobs } in scales(size) {
                let mut bytes = [0.0; 2];
                for (bytes, (_, entities)) in bytes.iter_mut().zip(jobs) {
                    let weight = weigh(side, name, entities)?.context("Throng has every model")?;
                    *bytes = weight.held as f64 / entities as f64;
                }
                report.model_bytes_per_entity.insert(name, bytes);
            }
        }
    }
    print!("{}", report.summary());
    options.out.as_deref().map_or(Ok(()), |path| report.write(path))
}

/// The names that match a pattern, or all if there is none. Exits on a pattern that matches nothing.
fn choose(
    kind: &str,
    mut names: Vec<&'static str>,
    patterns: &[String],
    matches: fn(&str, &str) -> bool,
) -> Vec<&'static str> {
    for pattern in patterns {
        if !names.iter().any(|name| matches(name, pattern)) {
            let message = format!("no {kind} is called `{pattern}`; try {}", names.join(", "));
            Options::command().error(ErrorKind::InvalidValue, message).exit();
        }
    }
    names.retain(|name| patterns.is_empty() || patterns.iter().any(|p| matches(name, p)));
    names
}
