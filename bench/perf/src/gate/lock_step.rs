//! Running two models in lock step: they take turns at their steps, and the one that waits is asleep.
//!
//! A shared machine's speed changes within a second, but hardly from one step to the next. Each side has two
//! pipes in a folder that the variable `THRONG_TURNS` names. It writes `ready` or `end` to `done`, and reads the
//! number of steps to take from `go`. When `go` is closed, it goes on by itself.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::sample::Sample;
use crate::shell::{Job, OutOfTime, POLL_INTERVAL, Running};

/// Waking a side takes a tenth of a millisecond, so shorter steps are taken several at a time.
const SHORTEST_TURN: f64 = 0.002;
const MOST_TURNS: u64 = 1000;
const PIPES: [&str; 2] = ["go", "done"];

/// The steps in a turn, going by a whole run. `None` for what is no model.
pub(super) fn steps_in_a_turn(sample: &Sample) -> Option<u64> {
    let steps = sample.steps.filter(|&steps| steps > 1 && cfg!(unix))?;
    let turns = ((sample.seconds / SHORTEST_TURN) as u64).clamp(2, MOST_TURNS);
    Some(steps.div_ceil(turns))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// It waits for its next turn.
    Ready,
    /// It has no step left, or has run to its end without taking turns.
    Ended,
}

/// A command that may take turns.
pub(super) struct Player {
    running: Running,
    pipes: Pipes,
}

struct Pipes {
    folder: TempDir,
    /// We hold both ends of each, so that opening one never waits.
    go: File,
    done: File,
    heard: Receiver<State>,
}

impl Player {
    pub(super) fn start(job: &Job, probe: &str) -> Result<Self> {
        let pipes = Pipes::new().context("cannot make the pipes for taking turns")?;
        let running = job.start(probe, &[("THRONG_TURNS", pipes.folder.path().into())])?;
        Ok(Self { running, pipes })
    }

    /// Waits until it has set its model up.
    pub(super) fn await_set_up(&mut self, deadline: Instant) -> Result<State> {
        let state = self.listen(deadline)?;
        // A second model of the same command must not find them.
        PIPES.iter().try_for_each(|name| fs::remove_file(self.pipes.folder.path().join(name)))?;
        Ok(state)
    }

    pub(super) fn take_turn(&mut self, steps: u64, deadline: Instant) -> Result<State> {
        ensure!(Instant::now() < deadline, OutOfTime);
        self.pipes.go.write_all(format!("{steps}\n").as_bytes())?;
        self.listen(deadline)
    }

    /// Lets it go on by itself.
    pub(super) fn release(self) -> Running {
        self.running
    }

    fn listen(&mut self, deadline: Instant) -> Result<State> {
        loop {
            if let Ok(state) = self.pipes.heard.recv_timeout(POLL_INTERVAL) {
                return Ok(state);
            } else if self.running.has_ended(Duration::ZERO, deadline)? {
                return Ok(State::Ended);
            }
        }
    }
}

impl Pipes {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let made = Command::new("mkfifo").args(PIPES).current_dir(&folder).status()?;
        ensure!(made.success(), "`mkfifo` ended with {made}");
        let [go, done] =
            PIPES.map(|it| File::options().read(true).write(true).open(folder.path().join(it)));
        let (go, done, (sender, heard)) = (go?, done?, mpsc::channel());
        let lines = BufReader::new(done.try_clone()?).lines().map_while(Result::ok);
        thread::spawn(move || {
            let state = |line: String| if line == "ready" { State::Ready } else { State::Ended };
            lines
                .map(state)
                .try_for_each(|state| sender.send(state).ok().filter(|()| state == State::Ready))
        });
        Ok(Self { folder, go, done, heard })
    }
}

impl Drop for Pipes {
    /// Ends the thread that reads.
    fn drop(&mut self) {
        let _ = self.done.write_all(b"end\n");
    }
}
