//! The command line: from arguments to a run, and from its outcome to an exit status.
//!
//! Results go to standard output, and everything else to standard error. Nothing here uses
//! `println!`, which panics when its stream is closed.

mod arguments;
mod by_rank;
mod chart;
#[cfg(feature = "python")]
mod embedded;
mod exhaustion;
mod history;
#[cfg(feature = "inspector")]
mod inspect;
mod listing;
mod low_level;
mod new;
mod phases;
mod probe;
mod profile;
mod progress;
mod report;
mod run;
mod scenes;
mod signals;
mod sparkline;
mod start;
mod sweep;
mod turns;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use console::{StyledObject, style};
use rayon::{ThreadPool, ThreadPoolBuilder};
use throng::Ranks;
use throng_common::files::reason;

use self::arguments::{Arguments, Command};
pub use self::low_level::{CountingAllocator, FrugalAllocator};
use self::probe::Probe;
#[cfg(feature = "python")]
pub(crate) use self::{arguments::count, embedded::Call, sweep::News};
use crate::cluster;
use crate::io::words::unknown;
use crate::io::{Error, Result};
use crate::model::{Model, ModelType};

/// The whole command line for one model, whose name may then be left out after `run`.
///
/// Return its result from your `main`. For several models, see [`Catalog`].
pub fn main<M: Model>() -> ExitCode {
    Catalog::new().with::<M>().main()
}

/// The models that one binary offers.
///
/// ```
/// # use std::process::ExitCode;
/// # use throng_sim::{Catalog, Model};
/// # fn example<Epidemic: Model, Particles: Model>() -> ExitCode {
/// Catalog::new().with::<Epidemic>().with::<Particles>().main()
/// # }
/// ```
#[derive(Default)]
#[must_use]
pub struct Catalog {
    models: Vec<ModelType>,
}

impl Catalog {
    /// A catalog without models.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a model. Panics if another has its name.
    pub fn with<M: Model>(mut self) -> Self {
        assert!(!self.names().contains(&M::NAME), "two models are called `{}`", M::NAME);
        self.models.push(ModelType::of::<M>());
        self
    }

    /// Does what the process's arguments ask. Return its result from your `main`.
    pub fn main(&self) -> ExitCode {
        let status = cluster::launch(|ranks| self.serve(ranks)).unwrap_or_else(report_error);
        if status != 0 {
            signals::pass_on();
        }
        status.into()
    }

    /// Returns the exit status. Only the first rank prints.
    fn serve(&self, ranks: &Ranks) -> u8 {
        let is_first = ranks.number() == 0;
        let outcome = match Arguments::from_process(&self.names()) {
            Ok(arguments) => {
                let work = || self.execute(&arguments.command, ranks);
                let text = cluster::together_in_processes(ranks, work, tell_error);
                text.and_then(|text| if is_first { print(&text) } else { Ok(()) })
            }
            Err(mistake) if !is_first => return mistake.exit_code() as u8,
            Err(mistake) if mistake.use_stderr() => {
                let _ = mistake.print();
                return 2;
            }
            Err(help) => help.print().map_err(cannot_print),
        };
        outcome.map_or_else(|it| if is_first { report_error(it) } else { it.exit_status() }, |()| 0)
    }

    /// Returns what is to be printed.
    fn execute(&self, command: &Command, ranks: &Ranks) -> Result<String> {
        // A tool may be counting instructions, and looking at the memory takes some.
        exhaustion::stand_by(matches!(Probe::from_environment(), Ok(None)), ranks.count());
        match command {
            Command::Run(call) => run::run(self.find(call.start.model.as_deref())?, call, ranks),
            Command::Sweep(call) => {
                sweep::sweep(self.find(call.start.model.as_deref())?, call, ranks)
            }
            _ if ranks.number() > 0 => Ok(String::new()),
            Command::Scene(command) => scenes::scene(command),
            Command::New(call) => new::new(call),
            Command::Models => {
                let descriptions = self.models.iter().map(listing::describe);
                Ok(descriptions.collect::<Vec<_>>().join("\n"))
            }
        }
    }

    fn find(&self, name: Option<&str>) -> Result<&ModelType> {
        let names = self.names();
        match (name, &self.models[..]) {
            (None, [only]) => Ok(only),
            (None, _) => Err(Error::Usage(format!("name a model to run: {}", names.join(", ")))),
            (Some(name), models) => {
                let found = models.iter().find(|model| model.name == name);
                found.ok_or_else(|| Error::Usage(unknown("model", name, &names)))
            }
        }
    }

    fn names(&self) -> Vec<&'static str> {
        self.models.iter().map(|model| model.name).collect()
    }
}

pub(crate) fn pool(threads: usize) -> Result<ThreadPool> {
    build_pool(ThreadPoolBuilder::new(), threads)
}

pub(crate) fn build_pool(builder: ThreadPoolBuilder, threads: usize) -> Result<ThreadPool> {
    let pool = builder.num_threads(threads).build();
    pool.map_err(|error| Error::Failure(format!("cannot start {threads} threads: {error}")))
}

fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(cannot_print)
}

fn cannot_print(error: io::Error) -> Error {
    Error::Failure(format!("cannot write to standard output: {}", reason(&error)))
}

/// Tells of an error, and returns its exit status.
fn report_error(error: Error) -> u8 {
    tell_error(&error.to_string());
    error.exit_status()
}

fn tell_error(message: &str) {
    tell(style("error:").red(), message);
}

/// Writes a message to standard error. If that fails, there is nobody left to tell.
fn tell(label: StyledObject<&str>, message: &str) {
    let _ = writeln!(io::stderr(), "{} {message}", label.for_stderr().bold());
}
