//! The models as Python holds them: to list, to load and to sweep.

use std::ffi::OsString;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Instant;

use pyo3::prelude::*;

use super::handle::Handle;
use super::run::Run;
use super::work::{Caller, SLICE, exception, guarded};
use crate::cli::{self, Call, Catalog, News};
use crate::io::{Result, sheet};
use crate::model::ModelType;

#[pyclass(frozen)]
pub(super) struct Models(pub(super) Catalog);

#[derive(IntoPyObject)]
struct ModelFacts {
    name: &'static str,
    about: &'static str,
    entities: u64,
    steps: Option<u64>,
    input: Option<&'static str>,
    metrics: Vec<String>,
    parameters: Vec<ParameterFacts>,
}

#[derive(IntoPyObject)]
struct ParameterFacts {
    name: &'static str,
    help: &'static str,
    kind: &'static str,
    default: String,
    allowed: String,
    low: Option<f64>,
    high: Option<f64>,
    changeable: bool,
}

#[pymethods]
impl Models {
    fn models(&self, py: Python<'_>) -> PyResult<Vec<ModelFacts>> {
        guarded(|| Ok(self.0.models().iter().map(facts).collect())).map_err(|it| exception(py, &it))
    }

    /// Starts the run that the `words` ask for, with the files that an `earlier` one has read.
    fn load(
        &self,
        py: Python<'_>,
        words: Vec<OsString>,
        is_symmetric: bool,
        logs: Option<Vec<String>>,
        earlier: Option<&Handle>,
        tell: Py<PyAny>,
    ) -> PyResult<Handle> {
        let (call, threads) = parse(py, words, is_symmetric)?;
        let mut cache = earlier.and_then(|it| it.peek(py, |run| run.cache.clone()));
        let caller = Caller { threads, tell };
        let run = caller.work(py, |notes| {
            let simulation =
                self.0.start(&call, &mut cache, logs.clone(), &mut |it| notes.push(it))?;
            Run::new(simulation, cache, logs, notes)
        })?;
        Ok(Handle::new(run, caller))
    }

    /// Does the sweep that the `words` ask for, and meanwhile calls `show` with how many of how many runs have ended.
    /// An exception from that, or from a signal, stops the runs.
    fn sweep(
        &self,
        py: Python<'_>,
        words: Vec<OsString>,
        is_symmetric: bool,
        tell: &Bound<'_, PyAny>,
        show: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (call, threads) = parse(py, words, is_symmetric)?;
        let ((sender, news), is_abandoned) = (channel(), &AtomicBool::new(false));
        thread::scope(|scope| {
            let sweep = scope.spawn(move || {
                let sweep = || self.0.sweep(&call, is_abandoned, &|it| _ = sender.send(it));
                guarded(|| cli::pool(threads)?.install(sweep))
            });
            let followed = follow(py, news, tell, show);
            is_abandoned.store(followed.is_err(), Ordering::Relaxed);
            let outcome = py.detach(|| sweep.join().expect("it is guarded"));
            followed.and_then(|()| outcome.map_err(|error| exception(py, &error)))
        })
    }
}

fn parse(py: Python<'_>, words: Vec<OsString>, is_symmetric: bool) -> PyResult<(Call, usize)> {
    let parse = || -> Result<_> {
        let call = Call::parse(words, is_symmetric)?;
        call.threads().map(|threads| (call, threads))
    };
    parse().map_err(|error| exception(py, &error))
}

/// Returns when there can be no more `news`.
fn follow(
    py: Python<'_>,
    mut news: Receiver<News>,
    tell: &Bound<'_, PyAny>,
    show: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let (mut ended, mut all, mut is_over) = (0, None, false);
    while !is_over {
        let (news, end, mut notes) = (&mut news, Instant::now() + SLICE, Vec::new());
        let (ended, all, told) = (&mut ended, &mut all, &mut notes);
        let counts;
        (is_over, counts) = py.detach(move || {
            loop {
                match news.recv_timeout(end.saturating_duration_since(Instant::now())) {
                    Ok(News::Note(note)) => told.push(note),
                    Ok(News::Runs(count)) => *all = Some(count),
                    Ok(News::RunEnded) => *ended += 1,
                    Ok(News::Writing) => {}
                    Err(cause) => break (cause == RecvTimeoutError::Disconnected, (*ended, *all)),
                }
            }
        });
        notes.into_iter().try_for_each(|note| tell.call1((note,)).map(drop))?;
        show.call1(counts)?;
        py.check_signals()?;
    }
    Ok(())
}

fn facts(model_type: &ModelType) -> ModelFacts {
    let number = |bound| match bound {
        Included(number) | Excluded(number) => Some(number),
        Unbounded => None,
    };
    let mut model = model_type.default_model();
    let parameters = model.parameters().into_iter().map(|it| ParameterFacts {
        name: it.name,
        help: it.about,
        kind: it.kind(),
        default: it.value(),
        allowed: it.allowed(),
        low: number(it.range.0),
        high: number(it.range.1),
        changeable: it.is_changeable,
    });
    let &ModelType { name, about, entities, steps, input, .. } = model_type;
    let (metrics, parameters) = (model_type.metric_names(), parameters.collect());
    ModelFacts { name, about, entities, steps, input, metrics, parameters }
}

/// The text that a cell of a sweep's table stands for.
#[pyfunction]
pub(super) fn unguarded(cell: &str) -> &str {
    sheet::unguarded(cell)
}
