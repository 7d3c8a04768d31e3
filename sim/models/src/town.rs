//! A disease among people who meet at home, at school and at work.
//!
//! An infected person is exposed, then infectious and then immune, each for a log-normal number of days.
//! Schools can close, and the oldest can be vaccinated.

mod people;

use people::{Household, Person, School, Workplace};
use throng::prelude::*;
use throng_sim::{Division, Metric, Model, Result, Setup, parameters};

parameters! {
    /// A disease among people who meet at home, at school and at work. A step is a day.
    /// The [crate] has an example.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Town {
        /// The weight of the household: an infectious person's catching contacts there, per day
        #[range(0.0..=100.0)]
        #[changeable]
        pub home: f64 = 0.25,
        /// The same at school
        #[range(0.0..=100.0)]
        #[changeable]
        pub school: f64 = 0.3,
        /// The same at work
        #[range(0.0..=100.0)]
        #[changeable]
        pub work: f64 = 0.2,
        /// The median days from being infected to being infectious
        #[range(0.1..=1000.0)]
        #[changeable]
        pub latency: f64 = 3.0,
        /// The median days of being infectious
        #[range(0.1..=1000.0)]
        #[changeable]
        pub illness: f64 = 6.0,
        /// The median days of being immune afterwards; for ever if it is not given
        #[range(0.1..=100000.0)]
        #[changeable]
        pub immunity: Option<f64> = None,
        /// How many random people are infected on the first day, unless somebody is ill already
        pub initial: usize = 100,
        /// The first day on which schools are closed
        #[changeable]
        pub schools_close: Option<u64> = None,
        /// The day on which they open again
        #[changeable]
        pub schools_open: Option<u64> = None,
        /// The day on which the oldest are vaccinated
        #[range(1..)]
        #[changeable]
        pub vaccination: Option<u64> = None,
        /// Their share of all people
        #[range(0.0..=1.0)]
        #[changeable]
        pub coverage: f64 = 0.3,
    }
}

#[derive(Event)]
#[event(name = "TownInfection", order = random)]
struct Infection {
    source: Key,
}

#[derive(Event)]
#[event(name = "TownProgress")]
struct Progress;

#[derive(Component, Clone, Default, PartialEq)]
#[component(name = "TownStage")]
enum Stage {
    #[default]
    #[listens(Infection)]
    Susceptible,
    #[listens(Progress)]
    Exposed,
    #[listens(Progress)]
    Infectious,
    #[listens(Progress)]
    Recovered,
    Vaccinated,
}

/// A row of the log of who infected whom.
#[derive(Fields)]
struct Case {
    person: Key,
    /// The first cases have none.
    source: Option<Key>,
}

/// The day's infections, by age.
#[derive(Resource, Clone)]
#[resource(tally)]
struct Incidence(Bins);

fn arrive(mut people: Query<(Key, &mut Stage)>, town: Res<Town>, mut rng: Rng, mut log: Log<Case>) {
    let ill = people.sum(|(_, stage)| matches!(stage, Stage::Exposed | Stage::Infectious).into());
    if ill == 0.0 {
        let mut first = people.sample(town.initial, &mut rng);
        first.sort_by_key(|&drawn| people.get(drawn).map(|(person, _)| person));
        for drawn in first {
            let (person, stage) = people.get_mut(drawn).expect("it was just drawn");
            *stage = Stage::Exposed;
            log.write(Case { person, source: None });
        }
    }
}

fn vaccinate(mut people: Query<(&Person, &mut Stage)>, town: Res<Town>) {
    let doses = (town.coverage * people.total_count() as f64).round() as usize;
    for person in people.top(doses, |(person, _)| person.age.into()) {
        if let Some((_, stage @ (Stage::Susceptible | Stage::Recovered))) = people.get_mut(person) {
            *stage = Stage::Vaccinated;
        }
    }
}

fn spread<P: people::Place>(
    (me, place, _): (Key, &P, With<stage::Infectious>),
    (places, town): (Groups<P>, Res<Town>),
    mut rng: Rng,
    mut infections: Sender<Infection>,
) {
    for _ in 0..rng.poisson(P::weight(&town)) {
        if let Some(other) = places.of(place).any_other(me, &mut rng) {
            infections.send(other, Infection { source: me });
        }
    }
}

fn schools_are_open(town: Res<Town>, Step(day): Step) -> bool {
    let has_come = |date: Option<u64>| date.is_some_and(|date| day >= date);
    !has_come(town.schools_close) || has_come(town.schools_open)
}

fn catch(
    (infection, me, person, stage): (On<Infection>, Key, &Person, &mut Stage),
    mut cases: Tally<Incidence>,
    mut log: Log<Case>,
) {
    *stage = Stage::Exposed;
    cases.increment(cases.bin_of(person.age.into()));
    log.write(Case { person: me, source: Some(infection.source) });
}

fn progress(_: On<Progress>, stage: &mut Stage) {
    *stage = match stage {
        Stage::Exposed => Stage::Infectious,
        Stage::Infectious => Stage::Recovered,
        _ => Stage::Susceptible,
    };
}

fn set_clock(
    (me, stage, _): (Entity, &Stage, Changed<Stage>),
    town: Res<Town>,
    mut rng: Rng,
    mut timers: Sender<Progress>,
) {
    let median = match (stage, town.immunity) {
        (Stage::Exposed, _) => town.latency,
        (Stage::Infectious, _) => town.illness,
        (Stage::Recovered, Some(days)) => days,
        _ => return,
    };
    timers.send_after((median * rng.lognormal(0.0, 0.35)).round().max(1.0) as u64, me, Progress);
}

impl Model for Town {
    const NAME: &str = "town";
    const ABOUT: &str = "A disease among people who meet at home, at school and at work";
    const ENTITIES: u64 = 1_000_000;
    const STEPS: Option<u64> = Some(120);
    const METRICS: &[Metric] =
        &[Metric::by_state::<Stage>(""), Metric::tally::<Incidence>("cases")];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        world.insert_resource(Incidence(Bins::cut_at([18.0, 40.0, 65.0])));
        world.insert_resource(self.clone());
        people::generate(world, setup)
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .system(arrive)
            .run_if(|Step(day): Step| day == 1)
            .system(vaccinate)
            .run_if(|town: Res<Town>, Step(day): Step| town.vaccination == Some(day))
            .each(spread::<Household>)
            .each(spread::<School>)
            .run_if(schools_are_open)
            .each(spread::<Workplace>)
            .on(catch)
            .on(progress)
            .each(set_clock)
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key())
    }

    fn bytes_per_entity(&self) -> u64 {
        200
    }
}
