//! `throng run`: set a model up, step it to its end, and show each state to those who watch.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use throng::__private::Traffic;
use throng::{Ranks, World};
use throng_common::numbers::grouped;

use super::arguments::Run;
use super::history::{Detail, History};
use super::probe::Probe;
use super::profile::Profiler;
use super::report::{Cluster, Report, Summary, shown};
use super::start::start;
use super::turns::Turns;
use super::watch::{ClaimedFiles, Watchers};
use super::{exhaustion, pool, progress, signals};
use crate::formats::scene_file::SceneOutput;
use crate::io::{Error, Result, machine};
use crate::model::{Column, ModelType, Reading};
use crate::simulation::{AnySimulation, Provenance, Simulation};

/// How often the progress bar is updated and the files are flushed.
const REFRESH: Duration = Duration::from_millis(100);

/// Returns what is to be printed.
pub(super) fn run(model_type: &ModelType, call: &Run, ranks: &Ranks) -> Result<String> {
    refuse_what_needs_the_whole_world(call, ranks)?;
    #[cfg(feature = "inspector")]
    if let Some(port) = call.inspect {
        return super::inspect::run(model_type, call, port).map(|()| String::new());
    }
    let probe = Probe::from_environment()?;
    let session = || Session::new(model_type, call, ranks, probe)?.run();
    let summary = pool(call.start.threads(ranks)?)?.install(session)?;

    if call.json || probe.is_some() {
        let json = serde_json::to_string(&summary.report).expect("every key is a string");
        return Ok(json + "\n");
    }
    Ok(summary.to_string())
}

fn refuse_what_needs_the_whole_world(call: &Run, ranks: &Ranks) -> Result<()> {
    let option = match call {
        _ if !ranks.are_several() => return Ok(()),
        #[cfg(feature = "inspector")]
        Run { inspect: Some(_), .. } => "--inspect",
        Run { save_scene: Some(_), .. } => "--save-scene",
        Run { record_resources: Some(_), .. } => "--record-resources",
        Run { record_fields: Some(_), .. } => "--record-fields",
        _ => return Ok(()),
    };
    let advice = "write a --checkpoint, and resume it in one process";
    Err(Error::Usage(format!("{option} needs the whole world, which no rank holds; {advice}")))
}

/// A simulation, and everything that watches it. On several ranks, each has one.
struct Session {
    simulation: AnySimulation,
    watchers: Watchers,
    scene_output: Option<SceneOutput>,
    bar: ProgressBar,
    /// One for each metric, unless no summary will be shown.
    histories: Vec<History>,
    /// What the world had to tell before the first step.
    told: Vec<String>,
    profiler: Option<Profiler>,
    probe: Option<Probe>,
    /// Those that the probe asks for.
    hashes: Vec<(u64, String)>,
    turns: Turns,
    setup_time: Duration,
    run_time: Duration,
    /// That of all threads, from the first step to the last.
    cpu_time: Option<Duration>,
    entity_steps: u64,
    /// To other ranks, in the steps.
    traffic: Traffic,
}

impl Session {
    fn new(
        model_type: &ModelType,
        call: &Run,
        ranks: &Ranks,
        probe: Option<Probe>,
    ) -> Result<Self> {
        let claims = ClaimedFiles::new(call, ranks)?;
        let scene_output =
            call.save_scene.as_deref().map(|it| SceneOutput::claim(("--save-scene", it)));
        let scene_output = scene_output.transpose()?;

        let is_first = ranks.number() == 0;
        let bar =
            if is_first { progress::setting_up(model_type.name) } else { ProgressBar::hidden() };
        let begun = Instant::now();
        let note = |note: String| {
            if is_first {
                progress::note(&bar, &note);
            }
        };
        let (mut simulation, marks) = start(model_type, call, ranks, note)?;
        let profile = call.profile || matches!(probe, Some(Probe::Profile));
        configure(&mut simulation, call, profile)?;
        let setup_time = begun.elapsed();

        let (step, last_step) = (simulation.world.steps(), simulation.last_step);
        progress::start_steps(&bar, step, last_step);
        let steps = last_step.map(|last| last.saturating_sub(step));
        let history = |it: &Column| {
            History::new(it.is_costly() && call.metrics.is_none(), Detail::Terminal, steps)
        };
        let plotted = if call.json || probe.is_some() { &[] } else { simulation.columns.all() };
        let (histories, told) = (plotted.iter().map(history).collect(), simulation.world.notes());
        told.iter().cloned().for_each(note);
        Ok(Self {
            watchers: claims.watch(call, &simulation, marks, note)?,
            scene_output,
            simulation,
            bar,
            histories,
            told,
            profiler: profile.then(Profiler::new),
            probe,
            hashes: Vec::new(),
            turns: match probe.is_some() && !ranks.are_several() {
                true => Turns::from_environment(),
                false => Turns::default(),
            },
            setup_time,
            run_time: Duration::ZERO,
            cpu_time: None,
            entity_steps: 0,
            traffic: Traffic::default(),
        })
    }

    fn run(mut self) -> Result<Summary> {
        let first_step = self.simulation.world.steps();
        if !self.watchers.is_empty() {
            signals::catch()?;
        }
        self.watchers.begin(&mut self.simulation)?;
        let outcome = self.step_to_end();
        if self.simulation.world.ranks().number() == 0 {
            let notes = self.simulation.world.notes().into_iter();
            notes
                .filter(|it| !self.told.contains(it))
                .for_each(|it| progress::note(&self.bar, &it));
        }
        // The files are of most use after a failure, so they are completed in any case.
        let ending = self.watchers.end(&mut self.simulation);
        let last_readings = outcome.and_then(|readings| ending.map(|()| readings))?;
        let Some(last_readings) = last_readings else { return Err(self.interruption()) };

        let Simulation { model, world, schedule, origin, columns, .. } = &mut self.simulation;
        let model_type = model.model_type();
        world.check_division()?;
        let totals = world.ranks().gather("the totals", [self.entity_steps, self.traffic.bytes])?;
        let [entity_steps, bytes_sent] =
            [0, 1].map(|at| totals.iter().map(|it| it[at]).sum::<u64>());
        let bytes_per_step = bytes_sent / (world.steps() - first_step).max(1);
        let report = Report {
            model: model_type.name,
            entities: origin.entities,
            steps: world.steps(),
            seed: world.seed(),
            threads: rayon::current_num_threads(),
            cluster: (totals.len() > 1).then_some(Cluster { ranks: totals.len(), bytes_per_step }),
            provenance: Provenance::new(origin, world.seed(), world.event_order()),
            profile: self
                .profiler
                .map(|it| it.finish(schedule, world, self.run_time, self.traffic))
                .transpose()?,
            hashes: self.hashes,
            turn_seconds: self.turns.seconds,
            cpu_seconds: self
                .cpu_time
                .filter(|_| self.probe.is_some() && totals.len() == 1)
                .map(|it| it.as_secs_f64()),
            simd: schedule.settings().simd.instruction_set(),
            state_hash: state_hash(world),
            setup_seconds: self.setup_time.as_secs_f64(),
            run_seconds: self.run_time.as_secs_f64(),
            metrics: columns.names().map(String::from).zip(last_readings).collect(),
        };
        self.scene_output.iter().try_for_each(|file| self.simulation.write_scene(file))?;
        Ok(Summary { report, histories: self.histories, first_step, entity_steps })
    }

    /// Returns the metrics of the last state, unless a signal came first.
    fn step_to_end(&mut self) -> Result<Option<Vec<Reading>>> {
        let (mut refreshed, ranks) = (Instant::now(), self.simulation.world.ranks().clone());
        let cpu_before = machine::cpu_time();
        loop {
            let is_finished = self.answer_probe() || self.simulation.is_finished()?;
            let is_last = is_finished || ranks.any("a signal", signals::is_received())?;
            if is_last {
                self.cpu_time =
                    machine::cpu_time().zip(cpu_before).map(|(now, before)| now - before);
                self.turns.await_end();
            }
            let mut view = self.watchers.observe(&mut self.simulation, is_last)?;
            let notes = view.notes.iter().filter(|_| ranks.number() == 0);
            notes.for_each(|note| progress::note(&self.bar, note));
            History::observe_all(&mut self.histories, &mut view)?;
            if is_last {
                return is_finished.then(|| view.readings()).transpose();
            }
            if refreshed.elapsed() >= REFRESH {
                self.refresh()?;
                refreshed = Instant::now();
            }
            self.step()?;
        }
    }

    fn step(&mut self) -> Result<()> {
        self.turns.await_step();
        exhaustion::set_step(self.simulation.world.steps() + 1);
        self.entity_steps += self.simulation.world.len() as u64;
        let (sent, start) = (self.simulation.world.ranks().traffic(), Instant::now());
        let outcome = match &mut self.profiler {
            Some(profiler) => profiler.step(&mut self.simulation),
            None => self.simulation.step(),
        };
        let time = start.elapsed();
        self.run_time += time;
        self.turns.add_step(time);
        self.traffic = self.traffic.and(self.simulation.world.ranks().traffic() - sent);
        outcome.map_err(|error| error.within(&format!("step {}", self.simulation.world.steps())))
    }

    fn interruption(&self) -> Error {
        let advice = self
            .watchers
            .checkpoint_path()
            .map(|path| format!("; to go on, repeat the call with --resume {}", path.display()));
        let step = grouped(self.simulation.world.steps());
        Error::Failure(format!("interrupted at step {step}{}", advice.unwrap_or_default()))
    }

    /// Notes this step's hash if the probe wants it, and returns whether the probe ends the run here.
    fn answer_probe(&mut self) -> bool {
        let (Some(probe), world) = (self.probe, &self.simulation.world) else { return false };
        if probe.wants_hash(world.steps()) {
            self.hashes.push((world.steps(), state_hash(world)));
        }
        probe.stops_at(world.steps())
    }

    fn refresh(&mut self) -> Result<()> {
        self.watchers.flush()?;
        if !self.bar.is_hidden() {
            let Simulation { columns, world, .. } = &mut self.simulation;
            // Measuring needs all ranks at once, and only the first has a progress bar.
            let is_alone = !world.ranks().are_several();
            let cheap =
                columns.all().iter().enumerate().filter(|(_, it)| is_alone && !it.is_costly());
            let known = &mut Vec::new();
            let parts = cheap.map(|(at, it)| {
                Ok(format!("{} {}", it.name, shown(columns.read(at, known, world)?)))
            });
            self.bar.set_message(parts.collect::<Result<Vec<_>>>()?.join(", "));
            self.bar.set_position(world.steps());
        }
        Ok(())
    }
}

fn state_hash(world: &World) -> String {
    format!("{:016x}", world.state_hash())
}

pub(super) fn configure(simulation: &mut AnySimulation, call: &Run, profile: bool) -> Result<()> {
    let settings = simulation.schedule.settings_mut();
    settings.fuse = !call.no_fuse;
    settings.profile = profile;
    settings.trace = call.trace.is_some();
    settings.simd = call.simd.into();
    Ok(simulation.schedule.prepare(&mut simulation.world)?)
}
