//! Taking turns with another run, so that the regression gate can time both in the same conditions.
//!
//! The variable `THRONG_TURNS` names a folder with two pipes. The run writes `ready` to `done`, reads a number
//! from `go`, takes that many steps, and begins again. After its last step it writes `end`, and waits once more.
//!
//! Invariant: this only ever delays a run. Without the pipes, or once the gate has closed them, it goes on alone.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::time::Duration;

const VARIABLE: &str = "THRONG_TURNS";

#[derive(Default)]
pub(super) struct Turns {
    pipes: Option<Pipes>,
    steps_left: u64,
    /// The time in the steps of each turn.
    pub(super) seconds: Vec<f64>,
}

struct Pipes {
    go: BufReader<File>,
    done: File,
}

impl Turns {
    pub(super) fn from_environment() -> Self {
        let open = |folder: PathBuf| {
            let done = File::options().write(true).open(folder.join("done")).ok()?;
            Some(Pipes { go: BufReader::new(File::open(folder.join("go")).ok()?), done })
        };
        Self { pipes: env::var_os(VARIABLE).and_then(|it| open(it.into())), ..Self::default() }
    }

    /// Returns when the next step may begin.
    pub(super) fn await_step(&mut self) {
        if self.steps_left == 0 && self.pipes.is_some() {
            match self.exchange("ready\n") {
                Some(steps @ 1..) => {
                    self.steps_left = steps;
                    self.seconds.push(0.0);
                }
                _ => *self = Self::default(),
            }
        }
    }

    pub(super) fn add_step(&mut self, time: Duration) {
        if let Some(turn) = self.seconds.last_mut() {
            *turn += time.as_secs_f64();
            self.steps_left -= 1;
        }
    }

    /// Returns when the other run has no step left either, so that what follows disturbs none.
    pub(super) fn await_end(&mut self) {
        self.exchange("end\n");
    }

    fn exchange(&mut self, line: &str) -> Option<u64> {
        let (Pipes { go, done }, mut answer) = (self.pipes.as_mut()?, String::new());
        done.write_all(line.as_bytes()).and_then(|()| go.read_line(&mut answer)).ok()?;
        answer.trim().parse().ok()
    }
}
