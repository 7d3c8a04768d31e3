//! `throng run`: set a model up, step it to its end, and watch it on the way.

use std::num::NonZero;
use std::path::Path;
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use console::style;
use indicatif::ProgressBar;
use throng::World;

use super::arguments::{Run, Simd};
use super::history::History;
use super::outputs::{MetricsFile, Output};
use super::probe::Probe;
use super::profile::Profiler;
use super::report::{Report, Summary, shown};
use super::trace::TraceFile;
use super::{progress, tell};
use crate::metric::Reading;
use crate::{Error, Model, Options, Result, Simulation};

/// How often the progress bar is updated and the metrics file is flushed.
const REFRESH: Duration = Duration::from_millis(100);

/// Returns what is to be printed.
pub(super) fn run<M: Model>(call: &Run) -> Result<String> {
    let probe = Probe::from_environment()?;
    let mut model = M::default();
    call.set.iter().try_for_each(|(name, value)| model.set(name, value))?;

    let threads = call.threads.unwrap_or_else(|| available_parallelism().map_or(1, NonZero::get));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|e| Error::Failure(format!("cannot start {threads} threads: {e}")))?;
    let summary = pool.install(|| Session::begin(model, call, probe)?.run())?;

    if call.json || probe.is_some() {
        let json = serde_json::to_string(&summary.report).expect("every key is a string");
        return Ok(json + "\n");
    }
    Ok(summary.to_string())
}

/// A simulation, and everything that watches it.
struct Session<'a, M> {
    call: &'a Run,
    simulation: Simulation<M>,
    setup_time: Duration,
    bar: ProgressBar,
    metrics_file: Option<MetricsFile>,
    trace_file: Option<TraceFile>,
    /// One for each metric, unless no plot will be shown.
    histories: Vec<History>,
    profiler: Option<Profiler>,
    probe: Option<Probe>,
    /// Those that the probe asks for.
    hashes: Vec<(u64, String)>,
}

impl<'a, M: Model> Session<'a, M> {
    fn begin(model: M, call: &'a Run, probe: Option<Probe>) -> Result<Self> {
        let [input, metrics, trace] =
            [&call.input, &call.metrics, &call.trace].map(Option::as_deref);
        let claim = |option, path: Option<&Path>, others: &[_]| {
            path.map(|path| Output::claim(option, path, others)).transpose()
        };
        let metrics_output = claim("--metrics", metrics, &[("--input", input)])?;
        let trace_output = claim("--trace", trace, &[("--input", input), ("--metrics", metrics)])?;

        let bar = progress::setting_up(M::NAME);
        let start = Instant::now();
        let options = Options {
            entities: call.entities,
            steps: call.steps,
            seed: call.seed,
            input: call.input.clone(),
        };
        let note = |note: String| bar.suspend(|| tell(style("note:").yellow(), &note));
        let mut simulation = Simulation::telling(model, &options, note)?;
        let profile = call.profile || matches!(probe, Some(Probe::Profile));
        configure(&mut simulation, call, profile)?;
        let setup_time = start.elapsed();

        let last_step = simulation.last_step;
        progress::start_steps(&bar, last_step);
        let plotted = if call.json || probe.is_some() { &[] } else { M::METRICS };
        let histories =
            plotted.iter().map(|metric| History::new(metric, last_step, metrics.is_some()));
        Ok(Self {
            call,
            simulation,
            setup_time,
            bar,
            histories: histories.collect(),
            profiler: profile.then(Profiler::new),
            probe,
            hashes: Vec::new(),
            metrics_file: metrics_output
                .map(|out| MetricsFile::begin(out, M::METRICS))
                .transpose()?,
            trace_file: trace_output.map(|out| TraceFile::begin(out, M::NAME)).transpose()?,
        })
    }

    fn run(mut self) -> Result<Summary> {
        let entities = self.simulation.world.len() as u64;
        let outcome = self.step_to_end();
        // A trace is of most use after a step has failed, so it is completed in any case.
        let trace_outcome = self.trace_file.take().map(TraceFile::end).transpose();
        let Totals { run_time, entity_steps, last_readings } = outcome?;
        trace_outcome?;
        self.metrics_file.as_mut().map(MetricsFile::flush).transpose()?;

        let Simulation { world, schedule, .. } = &mut self.simulation;
        let report = Report {
            model: M::NAME,
            entities,
            steps: world.steps(),
            seed: self.call.seed,
            threads: rayon::current_num_threads(),
            profile: self.profiler.map(|it| it.finish(schedule, world)).transpose()?,
            hashes: self.hashes,
            simd: schedule.settings().simd.instruction_set(),
            state_hash: state_hash(world),
            setup_seconds: self.setup_time.as_secs_f64(),
            run_seconds: run_time.as_secs_f64(),
            metrics: M::METRICS.iter().map(|metric| metric.name).zip(last_readings).collect(),
        };
        Ok(Summary { report, histories: self.histories, entity_steps })
    }

    fn step_to_end(&mut self) -> Result<Totals> {
        let (mut run_time, mut entity_steps) = (Duration::ZERO, 0);
        let mut refreshed = Instant::now();
        loop {
            if self.answer_probe() || self.simulation.is_finished()? {
                return Ok(Totals { run_time, entity_steps, last_readings: self.observe(true)? });
            }
            self.observe(false)?;
            if refreshed.elapsed() >= REFRESH {
                self.refresh()?;
                refreshed = Instant::now();
            }

            entity_steps += self.simulation.world.len() as u64;
            let counts = self.profiler.as_ref().map(|it| it.read(&self.simulation.world));
            let start = Instant::now();
            let outcome = self.simulation.step();
            run_time += start.elapsed();
            if let (Some(profiler), Some(before)) = (&mut self.profiler, counts) {
                profiler.add_step(before, &self.simulation.world);
            }
            if let Some(file) = &mut self.trace_file {
                self.simulation
                    .schedule
                    .take_trace()
                    .iter()
                    .try_for_each(|span| file.write_span(span))?;
            }
            let step = self.simulation.world.steps();
            outcome.map_err(|error| Error::Failure(format!("step {step}: {error}")))?;
        }
    }

    /// Notes this step's hash if the probe wants it, and returns whether the probe ends the run here.
    fn answer_probe(&mut self) -> bool {
        let (Some(probe), world) = (self.probe, &self.simulation.world) else { return false };
        if probe.wants_hash(world.steps()) {
            self.hashes.push((world.steps(), state_hash(world)));
        }
        probe.stops_at(world.steps())
    }

    /// Measures each metric that the file, the plot or the report needs at this step, once.
    fn observe(&mut self, is_last: bool) -> Result<Vec<Reading>> {
        let world = &mut self.simulation.world;
        let step = world.steps();
        let mut readings = Vec::new();
        for (index, metric) in M::METRICS.iter().enumerate() {
            let history = self.histories.get_mut(index).filter(|plot| is_last || plot.wants(step));
            if is_last || history.is_some() || self.metrics_file.is_some() {
                let reading = metric.measure(world)?;
                history.into_iter().for_each(|history| history.push(step, reading.as_f64()));
                readings.push(reading);
            }
        }
        self.metrics_file.as_mut().map(|file| file.write_row(step, &readings)).transpose()?;
        Ok(readings)
    }

    fn refresh(&mut self) -> Result<()> {
        self.metrics_file.as_mut().map(MetricsFile::flush).transpose()?;
        if !self.bar.is_hidden() {
            let world = &mut self.simulation.world;
            let cheap = M::METRICS.iter().filter(|metric| !metric.is_costly);
            let parts = cheap
                .map(|metric| Ok(format!("{} {}", metric.name, shown(metric.measure(world)?))));
            self.bar.set_message(parts.collect::<Result<Vec<_>>>()?.join(", "));
            self.bar.set_position(world.steps());
        }
        Ok(())
    }
}

struct Totals {
    run_time: Duration,
    entity_steps: u64,
    last_readings: Vec<Reading>,
}

fn state_hash(world: &World) -> String {
    format!("{:016x}", world.state_hash())
}

fn configure<M>(simulation: &mut Simulation<M>, call: &Run, profile: bool) -> Result<()> {
    let settings = simulation.schedule.settings_mut();
    settings.fuse = !call.no_fuse;
    settings.profile = profile;
    settings.trace = call.trace.is_some();
    settings.simd = match call.simd {
        Simd::Auto => throng::Simd::Auto,
        Simd::Baseline => throng::Simd::Baseline,
    };
    Ok(simulation.schedule.prepare(&mut simulation.world)?)
}
