//! The world's thread: it takes steps, and answers requests between them.
//!
//! The first step after editing starts a *run*, and sets the edited world aside for Stop. While the
//! steps leave no time to spare, a request that reads all entities waits for its share, and all else does not.
//! Invariant: only a command changes the state hash.

mod runs;
mod saving;

use std::collections::VecDeque;
use std::mem;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use throng::{Entity, World};

use super::Files;
use super::document::{Document, Version};
use super::edits::Edit;
use super::experiment::Experiment;
use super::history::History;
use super::interrupt::Interrupt;
use super::plots::Plots;
use super::protocol::{Call, Refusal, Request, catching_panics};
use super::root_order::RootOrder;
use super::subject::Subject;
use super::time_share::TimeShare;
use super::timings::Timings;
use super::views::Memory;
use crate::io::{Error, Result};

/// Reading a run at full speed gets one part in this many of the time.
const READING_PARTS: u32 = 70;
/// For how long after a client has asked for the metrics they count as watched.
const ATTENTION: Duration = Duration::from_secs(5);
/// The longest that a turn waits for a request.
const IDLE: Duration = Duration::from_millis(100);
/// Steps a second, until a client asks for another speed.
const FIRST_SPEED: f64 = 60.0;
/// Beyond this many waiting reads, the next is refused.
const MOST_WAITING: usize = 128;

pub(super) type Router = fn(&mut Session, &Request) -> Result<String, Refusal>;

pub(super) struct Session<'a> {
    pub(super) document: Document<'a>,
    pub(super) memory: Memory,
    pub(super) timings: Timings,
    pub(super) has_quit: bool,
    files: Files,
    interrupt: Option<Interrupt>,
    /// Only a model has one.
    experiment: Option<Experiment>,
    history: History,
    run: Option<Run>,
    play: Option<Play>,
    /// The most steps a second.
    speed: Option<f64>,
    /// The step of `--steps`.
    last_step: Option<u64>,
    plots: Plots,
    /// It rises whenever the world may have changed.
    pub(super) revision: u64,
    /// The revision at which all metrics were last measured.
    measured: Option<u64>,
    metrics_seen: Option<Instant>,
    last_search: String,
    waiting_reads: VecDeque<Call>,
    reading_time: TimeShare,
}

/// What Stop goes back to.
struct Run {
    edited: Version,
    history: History,
    /// Whether there were edits before its last step, and whether any that it made itself are in no file.
    is_edited: bool,
    has_unsaved_edits: bool,
    /// Why a step failed. No other can follow it.
    failure: Option<String>,
}

/// Steps that are being taken one after another.
struct Play {
    until: Option<u64>,
    next_step: Instant,
    /// When the steps for the next rate began, and how many there have been.
    counting: (Instant, u32),
    rate: Option<f64>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        subject: &'a mut dyn Subject,
        files: Files,
        interrupt: Option<Interrupt>,
        last_step: Option<u64>,
        program: Option<String>,
    ) -> Self {
        Self {
            plots: Plots::new(subject.metrics(), subject.world()),
            experiment: subject.simulation().map(|it| Experiment::new(it, program)),
            document: Document { subject, root_order: RootOrder::default() },
            memory: Memory::default(),
            timings: Timings::default(),
            has_quit: false,
            files,
            interrupt,
            history: History::new(),
            run: None,
            play: None,
            speed: Some(FIRST_SPEED),
            last_step,
            revision: 0,
            measured: None,
            metrics_seen: None,
            last_search: String::new(),
            waiting_reads: VecDeque::new(),
            reading_time: TimeShare::of_one_part_in(READING_PARTS),
        }
    }

    pub(super) fn world(&self) -> &World {
        self.document.subject.world()
    }

    /// Answers what it has time for, and takes a step if one is due.
    pub(super) fn turn(&mut self, requests: &Receiver<Call>, router: Router) -> Result<()> {
        let timeout =
            if self.waiting_reads.is_empty() { self.time_to_spare() } else { Duration::ZERO };
        let first = match requests.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::Failure("the inspector's server has ended".into()));
            }
            call => call.ok(),
        };
        for call in first.into_iter().chain(requests.try_iter().take(MOST_WAITING)) {
            self.waiting_reads.retain(|(_, reply)| !reply.is_closed());
            if call.0.is_command {
                self.answer(call, router);
            } else if !call.0.reads_all_entities() || self.is_new_search(&call.0) {
                self.answer_read(call, router);
            } else if self.waiting_reads.len() < MOST_WAITING {
                self.waiting_reads.push_back(call);
            }
        }
        while (!self.time_to_spare().is_zero() || self.reading_time.is_open(Instant::now()))
            && let Some(call) = self.waiting_reads.pop_front()
        {
            self.answer_read(call, router);
        }
        if self.time_to_spare().is_zero() {
            self.play_on();
        }
        self.guard_edits();
        Ok(())
    }

    fn guard_edits(&mut self) {
        let has_unsaved_edits = self.has_unsaved_edits();
        self.interrupt.iter_mut().for_each(|it| it.update(has_unsaved_edits));
    }

    /// Somebody is waiting for the first answer to a search, so that does not wait for its share.
    fn is_new_search(&mut self, request: &Request) -> bool {
        request
            .search()
            .is_some_and(|text| mem::replace(&mut self.last_search, text.clone()) != text)
    }

    /// Answers a request that only reads, and charges it for the time by which it delays a step.
    fn answer_read(&mut self, call: Call, router: Router) {
        let start = Instant::now() + self.time_to_spare();
        self.answer(call, router);
        self.reading_time.charge(start.min(Instant::now()), Instant::now());
    }

    fn answer(&mut self, (request, reply): Call, router: Router) {
        let answer = catching_panics(|| router(self, &request));
        // Ctrl-C may come the moment that the client learns of an edit.
        self.guard_edits();
        // The client may have left.
        let _ = reply.send(answer);
    }

    fn time_to_spare(&self) -> Duration {
        let until_step = |play: &Play| play.next_step.saturating_duration_since(Instant::now());
        self.play.as_ref().map_or(IDLE, until_step).min(IDLE)
    }

    fn play_on(&mut self) {
        let Some(mut play) = self.play.take() else { return };
        let period = self.speed.map_or(Duration::ZERO, |it| Duration::from_secs_f64(1.0 / it));
        // A step that is late by less than its period is made up for.
        let now = Instant::now();
        play.next_step = (play.next_step + period).max(now);
        if self.take_step().is_err() {
            return;
        }
        play.counting.1 += 1;
        if let (start, steps) = play.counting
            && start.elapsed() >= Duration::from_secs(1)
        {
            play.rate = Some(f64::from(steps) / start.elapsed().as_secs_f64());
            play.counting = (Instant::now(), 0);
        }
        let is_there = play.until.is_some_and(|until| self.world().steps() >= until);
        let is_watched = self.metrics_seen.is_some_and(|it| it.elapsed() < ATTENTION);
        self.plots.measure_within_share(self.document.world_mut(), is_watched, play.next_step);
        self.play = (!is_there && self.obstacle().is_none()).then_some(play);
    }

    /// Why no step can be taken.
    fn obstacle(&self) -> Option<String> {
        let failure = self.run.as_ref().and_then(|run| run.failure.clone());
        failure.or_else(|| match catching_panics(|| Ok(self.document.subject.is_finished()?)) {
            Ok(is_finished) => is_finished.then(|| "the model has finished".into()),
            Err(refusal) => Some(refusal.message),
        })
    }

    /// Makes sure that there is a run, and that it can go on.
    fn begin_run(&mut self) -> Result<(), Refusal> {
        if let Some(obstacle) = self.obstacle() {
            return Err(Refusal::conflict(obstacle));
        }
        if self.run.is_none() {
            self.measure();
            let edited = self.document.version()?;
            let history = mem::replace(&mut self.history, History::new());
            self.run = Some(Run {
                is_edited: history.has_edits(),
                has_unsaved_edits: false,
                edited,
                history,
                failure: None,
            });
        }
        Ok(())
    }

    fn take_step(&mut self) -> Result<(), Refusal> {
        if let Some(run) = &mut self.run {
            run.is_edited |= self.history.has_edits();
            run.has_unsaved_edits |= !self.history.is_saved();
        }
        (self.history, self.revision) = (History::new(), self.revision + 1);
        let (world, schedule) = self.document.subject.parts();
        catching_panics(|| Ok(self.timings.step(schedule, world)?)).map_err(|refusal| {
            let failure = format!("step {} failed: {}", world.steps(), refusal.message);
            self.run.iter_mut().for_each(|run| run.failure = Some(failure.clone()));
            Refusal::failure(failure)
        })
    }

    pub(super) fn step(&mut self) -> Result<(), Refusal> {
        self.pause();
        self.begin_run()?;
        self.timings.make_due();
        self.take_step()?;
        self.measure();
        Ok(())
    }

    /// It pauses at the step `until`, or else at the last one, if that is still to come.
    pub(super) fn play(&mut self, until: Option<u64>) -> Result<(), Refusal> {
        let step = self.world().steps();
        if until.is_some_and(|until| until <= step) {
            return Err(Refusal::conflict(format!("`until` must lie after this step, {step}")));
        }
        self.begin_run()?;
        self.reading_time.reset();
        let (until, now) = (until.or(self.last_step.filter(|&last| last > step)), Instant::now());
        self.play = Some(Play { until, next_step: now, counting: (now, 0), rate: None });
        Ok(())
    }

    pub(super) fn pause(&mut self) {
        self.play = None;
    }

    pub(super) fn set_speed(&mut self, speed: Option<f64>) -> Result<(), Refusal> {
        if speed.is_some_and(|speed| speed < 0.01) {
            return Err(Refusal::bad("`speed` must be at least 0.01, or null for no limit"));
        }
        self.speed = speed;
        self.play.iter_mut().for_each(|play| play.next_step = Instant::now());
        Ok(())
    }

    fn with_history<T>(&mut self, work: impl FnOnce(&mut History, &mut Document) -> T) -> T {
        self.revision += 1;
        work(&mut self.history, &mut self.document)
    }

    pub(super) fn edit(&mut self, edit: Edit) -> Result<Option<Entity>, Refusal> {
        self.with_history(|history, document| history.apply(edit, document))
    }

    pub(super) fn undo(&mut self) -> Result<(), Refusal> {
        self.with_history(History::undo)
    }

    pub(super) fn redo(&mut self) -> Result<(), Refusal> {
        self.with_history(History::redo)
    }

    /// Whether the steps are not waiting for their time.
    pub(super) fn is_busy(&self) -> bool {
        let is_behind = |play: &Play| match (self.speed, play.rate) {
            (Some(speed), Some(rate)) => rate < 0.9 * speed,
            (speed, _) => speed.is_none() || self.time_to_spare().is_zero(),
        };
        self.play.as_ref().is_some_and(is_behind)
    }

    fn measure(&mut self) {
        if self.measured.replace(self.revision) != Some(self.revision) {
            self.plots.measure_all(self.document.subject.parts().0);
        }
    }

    pub(super) fn metrics(&mut self) -> Json {
        self.metrics_seen = Some(Instant::now());
        if !self.is_busy() {
            self.measure();
        }
        self.plots.to_json()
    }

    pub(super) fn state(&self) -> Json {
        let mode = match (&self.run, &self.play) {
            (None, _) => "editing",
            (Some(_), None) => "paused",
            (Some(_), Some(_)) => "playing",
        };
        let ([undo, redo], Files { scene, checkpoint }) =
            (self.history.next_undo_and_redo(), &self.files);
        json!({
            "title": self.document.subject.title(),
            "has_model": self.experiment.is_some(),
            "mode": mode,
            "step": self.world().steps(),
            "entities": self.world().len(),
            "revision": self.revision,
            "speed": self.speed,
            "rate": self.play.as_ref().and_then(|play| play.rate),
            "busy": self.is_busy(),
            "obstacle": self.obstacle(),
            "failed": self.run.as_ref().is_some_and(|run| run.failure.is_some()),
            "undo": undo,
            "redo": redo,
            "unsaved": self.has_unsaved_edits(),
            "unsaved_in_run": self.has_unsaved_edits_in_run(),
            "pending": self.has_pending_settings(),
            "run": self.experiment.as_ref().map(|it| it.number),
            "earlier_runs": self.experiment.as_ref().map_or(0, |it| it.earlier.len()),
            "scene_file": scene.as_ref().map(|file| file.path.to_string_lossy()),
            "checkpoint_file": checkpoint.as_ref().map(|file| file.path().to_string_lossy()),
        })
    }
}
