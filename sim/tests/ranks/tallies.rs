//! States, tallies, picks and random order give the same on any number of ranks, and what cannot is refused.

use throng::prelude::*;
use throng_sim::{
    Division, Metric, Model, Options, Result, Setup, Simulation, on_ranks, parameters,
};

const VOTERS: u64 = 300;

parameters! {
    struct Poll {
        /// What it does that cannot be divided
        also: Option<String> = None,
    }
}

#[derive(Event)]
#[event(order = random)]
struct Plea(u64);

#[derive(Component, Clone)]
enum Voter {
    #[listens(Plea)]
    Undecided,
    Decided(u64),
}

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Party;

#[derive(Resource, Clone)]
#[resource(tally)]
struct Votes(Bins);

fn plead(Key(me): Key, _: With<voter::Decided>, mut rng: Rng, mut pleas: Sender<Plea>) {
    (0..3).for_each(|_| pleas.send(Key(rng.below(VOTERS)), Plea(me)));
}

fn decide(plea: On<Plea>, voter: &mut Voter, mut votes: Tally<Votes>) {
    *voter = Voter::Decided(plea.0);
    votes.add(plea.0 as usize % 2, 0.1 * plea.0 as f64);
}

fn inspire(open: Query<Key, With<voter::Undecided>>, mut rng: Rng, mut commands: Commands) {
    for voter in [open.sample(4, &mut rng), open.top(2, |key| (key.0 % 7) as f64)].concat() {
        commands.insert(voter, Voter::Decided(1));
    }
}

fn keys(world: &mut World) -> Result<Vec<f64>> {
    Ok(world.query_filtered::<Key, With<voter::Decided>>()?.iter().map(|it| it.0 as f64).collect())
}

impl Model for Poll {
    const NAME: &str = "poll";
    const ABOUT: &str = "Voters who persuade each other";
    const STEPS: Option<u64> = Some(4);
    const METRICS: &[Metric] = &[
        Metric::by_state::<Voter>(""),
        Metric::tally_sums::<Votes>("votes"),
        Metric::histogram("key", &[100.0], keys),
        Metric::quantiles("key", &[0.3], keys),
        Metric::quantiles("lead", &[0.0, 0.111, 1.0], |world| {
            Ok(keys(world)?.into_iter().map(|key| (key / 3.0).floor() * 1.7 - 90.0).collect())
        }),
    ];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        world.spawn_batch(world.ranks().own_keys(VOTERS).map(|key| (key, Voter::Undecided)))?;
        world.insert_resource(Votes(Bins::labelled(["no", "yes"]).cumulative()));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let schedule = Schedule::new().each(plead).on(decide).system(inspire);
        match self.also.as_deref() {
            Some("turns") => schedule.each_in_turn(|_: &Voter| ()).named("queue"),
            Some("pairs") => schedule.each(|_: Option<Pair>| ()).named("chat"),
            Some(_) => schedule.each(|_: Key, parties: Groups<Party>| _ = parties.of(&Party)),
            None => schedule,
        }
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key())
    }
}

fn run(ranks: usize, also: Option<&str>) -> Result<Vec<(u64, Vec<f64>)>> {
    on_ranks(ranks, |ranks| {
        let poll = Poll { also: also.map(String::from) };
        let mut poll = Simulation::new(poll, &Options::new().ranks(ranks))?;
        poll.run()?;
        let metrics =
            ["decided", "votes.yes", "key.below_100", "key.p30"].map(|it| poll.metric(it));
        let leads = ["lead.p0", "lead.p11.1", "lead.p100"].map(|it| poll.metric(it).map(f64::abs));
        Ok((poll.world.state_hash(), metrics.into_iter().chain(leads).collect::<Result<_>>()?))
    })
}

#[test]
fn three_ranks_end_as_one_does() {
    let alone = run(1, None).unwrap().remove(0);
    assert!(alone.1.iter().all(|&metric| metric > 20.0), "{alone:?}");
    assert_eq!(run(3, None).unwrap(), vec![alone; 3]);
}

#[test]
fn turns_pairs_and_the_groups_of_others_are_refused_by_name() {
    for (also, words) in [
        ("turns", "system `queue` cannot run in turn"),
        ("pairs", "system `chat` cannot take `Pair`"),
        ("groups", "`Groups<Party>` has only the groups of this rank's own entities"),
    ] {
        assert!(run(1, Some(also)).is_ok());
        let error = run(2, Some(also)).unwrap_err().to_string();
        assert!(error.ends_with(words), "{error}");
    }
}
