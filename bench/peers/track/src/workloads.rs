//! Every workload, with the ratios that Throng must reach on it.
//!
//! A ratio is always the other side's time over Throng's, so "within 1.2 times the hand-written
//! time" is a floor of 1 / 1.2.

use crate::side::{CONTROL, HAND};
use crate::{Changes, Classic, Events, Job, Law, Motion, Writes};

/// How large the worlds are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// As the descriptions say.
    Full,
    /// A hundredth of that: enough to check the results, not to time them.
    Smoke,
}

impl Size {
    pub(crate) fn of(self, full: usize) -> usize {
        match self {
            Self::Full => full,
            Self::Smoke => full / 100,
        }
    }
}

/// A job, and what Throng's time on it is compared with.
#[derive(Clone, Debug)]
pub struct Workload {
    /// Its name in filters and reports.
    pub name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) job: Job,
    pub(crate) control: Option<Control>,
    pub(crate) goals: Vec<Goal>,
    /// Whether it is one of the main workloads, which the chart shows.
    pub(crate) headline: bool,
}

/// Throng's own time under other conditions, taken in the same rounds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Control {
    OneThread,
    Job(Job),
}

/// One comparison.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// A side's name, or `None` for whichever peer is fastest.
    pub side: Option<&'static str>,
    /// What to call the side, if not by its name.
    pub label: Option<&'static str>,
    /// The least ratio in a stock build and in a native one, unless it is only reported.
    pub floor: Option<[f64; 2]>,
    /// Whether Throng's time is that on one thread, since the other side has no more.
    pub on_one_thread: bool,
}

impl Workload {
    fn new(name: &'static str, about: &'static str, job: Job) -> Self {
        Self { name, about, job, control: None, goals: Vec::new(), headline: false }
    }

    fn goal(mut self, side: Option<&'static str>, floor: Option<[f64; 2]>) -> Self {
        self.goals.push(Goal { side, label: None, floor, on_one_thread: false });
        self
    }

    fn in_chart(self) -> Self {
        Self { headline: true, ..self }
    }

    fn beats_all(self, stock: f64, native: f64) -> Self {
        self.in_chart().goal(None, Some([stock, native]))
    }

    fn beats(self, side: &'static str, stock: f64, native: f64) -> Self {
        self.in_chart().goal(Some(side), Some([stock, native])).beside_all()
    }

    fn beside_all(self) -> Self {
        self.goal(None, None)
    }

    fn beside(mut self, side: &'static str, label: &'static str) -> Self {
        self.goals.push(Goal {
            side: Some(side),
            label: Some(label),
            floor: None,
            on_one_thread: false,
        });
        self
    }

    fn level_with_all(self) -> Self {
        self.goal(None, Some([1.0; 2]))
    }

    fn second_thread(self, floor: Option<f64>) -> Self {
        self.control("itself on one thread", Control::OneThread, floor)
    }

    /// For a workload in which every peer has one thread.
    fn one_thread_each(mut self) -> Self {
        self.goals.push(Goal { side: None, label: None, floor: None, on_one_thread: true });
        self
    }

    fn beside_mesa(mut self, floor: Option<f64>) -> Self {
        let floor = floor.map(|floor| [floor; 2]);
        self.goals.push(Goal { side: Some("mesa"), label: None, floor, on_one_thread: true });
        self.second_thread(None)
    }

    fn near_hand(self) -> Self {
        self.goal(Some(HAND), Some([1.0 / 1.2; 2]))
    }

    fn control(mut self, label: &'static str, control: Control, floor: Option<f64>) -> Self {
        let floor = floor.map(|floor| [floor; 2]);
        self.goals.push(Goal {
            side: Some(CONTROL),
            label: Some(label),
            floor,
            on_one_thread: false,
        });
        Self { control: Some(control), ..self }
    }

    /// Whether any side but Throng takes part.
    pub(crate) fn has_rivals(&self) -> bool {
        self.goals.iter().any(|goal| goal.side != Some(CONTROL))
    }
}

/// What a job's time is divided by, and the name of one such item.
pub(crate) fn items(job: Job) -> (usize, &'static str) {
    match job {
        Job::Move(Motion { entities, .. }) | Job::Spawn(entities) => (entities, "entity"),
        Job::Schedule(motion) => (motion.systems, "system"),
        Job::Propagate { nodes, .. } => (nodes, "node"),
        Job::Change(_) | Job::Churn(_) => (1, "step"),
        Job::Send(events) | Job::Publish(events) => (events.events, "event"),
        Job::Toggle(entities) | Job::AddRemove(entities) => (entities, "pair"),
        Job::Lookup { reads, .. } => (reads, "read"),
        Job::Epidemic { .. } | Job::NetworkEpidemic(_) | Job::Town(_) | Job::Classic { .. } => {
            (1, "run")
        }
        Job::Ants(ants) => (50 * ants, "ant-step"),
        Job::Diffuse(side) => (side * side, "cell"),
        Job::Particles { steps, .. } | Job::WolfSheep { steps, .. } => (steps, "step"),
        Job::Melt { atoms, steps } => (atoms * steps, "atom-step"),
        Job::Flock { birds, steps, .. } => (birds * steps, "bird-step"),
    }
}

/// A model at the size of its race, and at ten times that.
pub(crate) struct Scales {
    pub name: &'static str,
    /// Each with its number of entities.
    pub jobs: [(Job, usize); 2],
}

/// How many times as much time or memory an entity may take at ten times the size.
pub(crate) const SCALING: f64 = 1.3;

/// The models `lj` and `flock`.
pub(crate) fn scales(size: Size) -> [Scales; 2] {
    let steps = if size == Size::Full { 100 } else { 20 };
    let (atoms, birds) = ([32_000, 320_000], [200_000, 2_000_000]);
    let melt = |atoms| (Job::Melt { atoms, steps }, atoms);
    let flock = |birds| (Job::Flock { birds, steps, dense: false }, birds);
    [
        Scales { name: "lj", jobs: atoms.map(|atoms| melt(size.of(atoms))) },
        Scales { name: "flock", jobs: birds.map(|birds| flock(size.of(birds))) },
    ]
}

/// One system that moves `entities` entities in one table.
pub(crate) fn drift(entities: usize) -> Motion {
    Motion { law: Law::Drift, entities, systems: 1, tables: 1, disabled: 0, watched: false }
}

/// All workloads: whole models, the main loops, and then the rest.
#[rustfmt::skip]
pub fn workloads(size: Size) -> Vec<Workload> {
    use Job::{Change, Move, Publish, Schedule, Send};
    let [e3, e4, e5, e6, e7, e8] = [3, 4, 5, 6, 7, 8].map(|power| size.of(10_usize.pow(power)));
    let new = Workload::new;

    let iterate = drift(e6);
    let heavy = Motion { law: Law::Orbit, ..iterate };
    let pipeline = Motion { systems: 8, ..drift(e7) };
    let tiny = Motion { systems: 100, ..drift(10) };
    let changed = Changes { entities: e6, writes: Writes::Scattered(e3), readers: 1, stirred: false };
    let idle = Changes { writes: Writes::Scattered(0), ..changed };
    let send = Events { entities: e6, listeners: e6, events: e5, apart: false };
    let publish = Events { listeners: e4, events: 1, ..send };
    let lookup = |stirred| Job::Lookup { entities: e6, reads: e5, stirred };
    let propagate = |stirred| Job::Propagate { nodes: e6, stirred };
    let epidemic = Job::Epidemic { agents: e6, with_setup: false };
    let [[lj, large_lj], [flock, large_flock]] = scales(size).map(|it| it.jobs.map(|job| job.0));
    let classic = |name, about, model, floor: Option<f64>| {
        new(name, about, Job::Classic { model, is_large: floor.is_some() && size == Size::Full }).beside_mesa(floor)
    };
    let watched = |name, about, motion| {
        new(name, about, Move(Motion { watched: true, ..motion }))
            .control("itself, unwatched", Control::Job(Move(motion)), Some(1.0 / 1.1))
    };

    vec![
        new("epidemic", "every step of the model, 10⁶ agents", epidemic)
            .beats("bevy_ecs", 1.5, 1.5).goal(Some("epiworld"), None).goal(Some(HAND), None)
            .second_thread(Some(1.8)),
        new("wolf_sheep", "40 steps of the model, 300,000 animals",
            Job::WolfSheep { animals: 3 * e5, steps: 40 })
            .goal(Some(HAND), None).second_thread(Some(1.8)),
        new("particles", "100 steps of the model, 10⁶ entities",
            Job::Particles { entities: e6, steps: 100 })
            .second_thread(Some(1.8)),
        new("lj", "100 steps of 32,000 Lennard-Jones atoms", lj)
            .beside("gromacs", "gromacs, mixed precision").beats("lammps", 1.5, 1.5)
            .second_thread(Some(1.8)),
        new("flock", "100 steps of 200,000 birds", flock)
            .beats("krabmaga", 15.0, 15.0).one_thread_each().second_thread(Some(1.8)),
        new("flock_dense", "20 steps of 100,000 birds that each see about 30",
            Job::Flock { birds: e5, steps: 20, dense: true })
            .in_chart().goal(Some("krabmaga"), None).one_thread_each().second_thread(None),
        new("epidemic_network", "every step of the model, 10⁶ nodes and 10⁷ edges", Job::NetworkEpidemic(e6))
            .second_thread(None),
        new("town", "making 10⁵ people, and 120 days", Job::Town(e5))
            .beside("covasim", "covasim, a far richer model").second_thread(None),
        new("ants", "50 steps of 10⁶ ants", Job::Ants(e6))
            .second_thread(None),
        new("diffusion", "a step of a field of 1,000² cells", Job::Diffuse(e6.isqrt()))
            .goal(Some(HAND), Some([1.0; 2])).second_thread(None),
        classic("classic_schelling", "8,000 residents in turn, 20 steps", Classic::Schelling, Some(90.0)),
        classic("classic_flocking", "400 birds in turn, 100 steps", Classic::Flocking, Some(330.0)),
        classic("classic_wolf_sheep", "1,500 animals in turn, 100 steps", Classic::WolfSheep, Some(46.0)),
        classic("classic_schelling_small", "1,000 residents", Classic::Schelling, None),
        classic("classic_flocking_small", "200 birds", Classic::Flocking, None),
        classic("classic_wolf_sheep_small", "100 animals", Classic::WolfSheep, None),

        new("iterate", "position += velocity·dt, 10⁶ entities", Move(iterate))
            .beats_all(1.8, 0.95).near_hand(),
        new("heavy", "a 30-line arithmetic system, 10⁶ entities", Move(heavy))
            .beats_all(1.5, 0.95).near_hand(),
        new("pipeline", "one system eight times, 10⁷ entities", Move(pipeline))
            .beats_all(3.3, 2.5).near_hand(),
        new("medley", "eight different systems, 10⁷ entities",
            Move(Motion { law: Law::Medley, ..pipeline }))
            .in_chart().beside_all().goal(Some(HAND), None),
        new("fragmented", "iterate over 256 tables of 400",
            Move(Motion { tables: 256, ..drift(size.of(256 * 400)) }))
            .beats_all(1.2, 0.95),
        new("changed", "find 1,000 scattered writes in 10⁶", Change(changed))
            .beats("bevy_ecs", 4.0, 3.0),
        new("send", "10⁵ events to random entities of 10⁶", Send(send))
            .goal(Some("hecs"), Some([1.5; 2])).beats("bevy_ecs", 1.2, 1.2).one_thread_each()
            .second_thread(None),
        new("send_filtered", "the same, one entity in ten listening",
            Send(Events { listeners: e5, ..send }))
            .beats("bevy_ecs", 4.0, 4.0),
        new("publish", "one event to a scattered 1% of 10⁶", Publish(publish))
            .beats("broadcast", 50.0, 50.0),
        new("toggle", "disable and enable 10⁵ entities", Job::Toggle(e5))
            .beats_all(1.0, 1.0),
        new("add_remove", "add and remove a component on 10⁵", Job::AddRemove(e5))
            .beats_all(1.0, 1.0),
        new("spawn", "10⁶ entities in a batch", Job::Spawn(e6))
            .beats_all(1.5, 1.5).one_thread_each().second_thread(None),
        new("lookup", "10⁵ random reads in 10⁶", lookup(false))
            .beats_all(1.0, 1.0),
        new("schedule", "100 systems of 10 entities", Schedule(tiny))
            .beats_all(1.0, 1.0),
        new("propagate", "transforms down a tree of 10⁶ nodes", propagate(false))
            .beats("bevy_ecs", 2.0, 2.0),

        new("churn", "100 changes in a tree of 10⁶ with bindings", Job::Churn(e6))
            .control("itself at 10⁵", Control::Job(Job::Churn(e5)), Some(1.0 / 3.0)),
        watched("iterate_watched", "iterate, and a reader counts the changes", iterate),
        watched("heavy_watched", "heavy, and a reader counts the changes", heavy),
        watched("pipeline_watched", "pipeline, and a reader counts the changes", pipeline),
        new("iterate_disabled", "iterate with a random 1% disabled",
            Move(Motion { disabled: e4, ..iterate }))
            .beside_all().control("itself, none disabled", Control::Job(Move(iterate)), None),
        new("changed_large", "find 1,000 scattered writes in 10⁷",
            Change(Changes { entities: e7, ..changed }))
            .goal(Some("bevy_ecs"), None).beside_all(),
        new("changed_clustered", "find 1,000 neighbouring writes in 10⁶",
            Change(Changes { writes: Writes::Clustered(e3), ..changed }))
            .goal(Some("bevy_ecs"), None).beside_all(),
        new("changed_all", "write and find all 10⁶ rows",
            Change(Changes { writes: Writes::All, ..changed }))
            .level_with_all().goal(Some("bevy_ecs"), None),
        new("changed_stirred", "changed, after entities have moved between tables",
            Change(Changes { stirred: true, ..changed }))
            .goal(Some("bevy_ecs"), None).beside_all(),
        new("changed_readers", "eight readers find 1,000 writes in 10⁶",
            Change(Changes { readers: 8, ..changed }))
            .goal(Some("bevy_ecs"), None).beside_all(),
        new("changed_idle", "a reader finds that nothing changed in 10⁷",
            Change(Changes { entities: e7, ..idle }))
            .control("itself at 10⁵", Control::Job(Change(Changes { entities: e5, ..idle })),
                Some(1.0 / 3.0))
            .level_with_all().goal(Some("bevy_ecs"), None),
        new("publish_marker", "publish, with Throng's listeners in a table of their own",
            Publish(Events { apart: true, ..publish }))
            .beside_all(),
        new("lookup_stirred", "lookup, after entities have moved between tables", lookup(true))
            .level_with_all(),
        new("propagate_stirred", "propagate, after nodes have moved between tables", propagate(true))
            .beside_all(),
        new("schedule_large", "6,000 systems of 10 entities",
            Schedule(Motion { systems: size.of(6000), ..tiny }))
            .control("itself with 100", Control::Job(Schedule(tiny)), None),
        new("epidemic_with_setup", "epidemic, with the creation of its agents",
            Job::Epidemic { agents: e6, with_setup: true })
            .beside_all(),
        new("scale", "iterate over 10⁸ entities", Move(drift(e8)))
            .control("itself at 10⁷", Control::Job(Move(drift(e7))), Some(1.0 / 1.3)),
        new("lj_scale", "lj with 320,000 atoms", large_lj)
            .control("itself at 32,000", Control::Job(lj), Some(1.0 / SCALING)),
        new("flock_scale", "flock with 2·10⁶ birds", large_flock)
            .control("itself at 200,000", Control::Job(flock), Some(1.0 / SCALING)),
        new("threads", "eight heavy systems, 2·10⁵ entities",
            Move(Motion { entities: 2 * e5, systems: 8, ..heavy }))
            .second_thread(Some(1.8)),
    ]
}
