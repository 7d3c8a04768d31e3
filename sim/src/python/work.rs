//! Doing work for Python: on a pool, without the GIL, and with an exception for each error and panic.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cli;
use crate::io::words::panic_message;
use crate::io::{Error, Result, panic_site};

/// How long work goes on before Python may handle a signal and show progress.
pub(super) const SLICE: Duration = Duration::from_millis(50);

static EXCEPTIONS: PyOnceLock<Py<PyModule>> = PyOnceLock::new();

thread_local! {
    /// Each with the process that started it. In a pool that Python's threads shared, one's call could take up
    /// another's while it holds a lock.
    static POOLS: RefCell<Vec<(u32, Rc<ThreadPool>)>> = const { RefCell::new(Vec::new()) };
}

/// The module has the classes `Error` and `UsageError`.
pub(super) fn use_exceptions_of(module: &Bound<'_, PyModule>) {
    EXCEPTIONS.get_or_init(module.py(), || module.clone().unbind());
}

pub(super) fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let module = EXCEPTIONS.get(py).expect("the module has been imported").bind(py);
    let class = if error.exit_status() == 2 { "UsageError" } else { "Error" };
    module.call_method1(class, (error.to_string(),)).map_or_else(|it| it, PyErr::from_value)
}

/// Does a `task` in the calling thread's own pool of so many threads.
///
/// The thread is itself a worker of its first pool, so a call wakes nobody until there is work to share.
fn install<T: Send>(threads: usize, task: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = &*pool(threads)?;
    if POOLS.with_borrow(|pools| pools.iter().any(|(_, it)| it.current_thread_index().is_some())) {
        return Ok(pool.install(task));
    }
    // It is a worker of a pool from before a fork, whose locks it would take while it waits for another.
    Ok(thread::scope(|scope| scope.spawn(|| pool.install(task)).join().expect("it is guarded")))
}

fn pool(threads: usize) -> Result<Rc<ThreadPool>> {
    POOLS.with_borrow_mut(|pools| {
        // After `os.fork`, the threads of a pool are gone, and its locks may be held.
        let own = process::id();
        pools.extract_if(.., |&mut (process, _)| process != own).for_each(std::mem::forget);
        match pools.iter().find(|(_, pool)| pool.current_num_threads() == threads) {
            Some((_, pool)) => Ok(pool.clone()),
            None => Ok(pools.push_mut((own, start_pool(threads)?.into())).1.clone()),
        }
    })
}

fn start_pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new();
    let is_free = rayon::current_thread_index().is_none();
    cli::build_pool(if is_free { builder.use_current_thread() } else { builder }, threads)
}

/// A panic becomes a failure.
pub(super) fn guarded<T>(task: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|panic| {
        let (message, site) = (panic_message(&*panic), panic_site::take());
        Err(Error::Failure(format!("the model panicked: {message}{site}")))
    })
}

/// Whoever calls for work, and how.
pub(super) struct Caller {
    pub(super) threads: usize,
    /// A function that takes each note.
    pub(super) tell: Py<PyAny>,
}

impl Caller {
    /// Does a `task`, and then tells the notes that it has left, also if it has failed.
    pub(super) fn work<T: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&mut Vec<String>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let mut notes = Vec::new();
        let outcome = py.detach(|| install(self.threads, || guarded(|| task(&mut notes)))?);
        notes.into_iter().try_for_each(|note| self.tell.call1(py, (note,)).map(drop))?;
        outcome.map_err(|error| exception(py, &error))
    }
}
