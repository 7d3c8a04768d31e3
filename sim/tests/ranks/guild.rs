//! Timers, groups, combined events and logs give the same on any number of ranks, also across checkpoints.

use throng::glam::DVec2;
use throng::prelude::*;
use throng::{Ranks, Scalar};
use throng_sim::space::Space;
use throng_sim::{Bounds, Division, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{on_ranks, parameters};

const MEMBERS: u64 = 200;
const STEPS: u64 = 14;

parameters! {
    #[derive(Resource, Clone)]
    pub(crate) struct Guild {
        /// Otherwise it is divided by key.
        by_space: bool = false,
        /// Whether the key of a member who has left is given to a new one.
        reuses_keys: bool = false,
        /// Whether every handler of timers runs in each step.
        is_prompt: bool = false,
    }
}

#[derive(Event)]
struct Summons(u64);

#[derive(Event)]
#[event(order = random)]
struct Notice(u64);

#[derive(Event)]
#[event(combine = sum)]
struct Dues(f64, i64, [f32; 2]);

#[derive(Event)]
#[event(combine = min)]
struct Bid(f32, Key);

#[derive(Component, Clone, Default)]
#[component(listens(Summons, Notice, Dues, Bid))]
struct Member {
    /// It depends on all that the member has heard, and on its order.
    memory: u64,
    at: DVec2,
}

impl Member {
    fn note(&mut self, what: u64) {
        self.memory = self.memory.wrapping_mul(31).wrapping_add(what);
    }
}

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Lodge(u64);

#[derive(Fields)]
struct Minute(u64);

#[derive(Resource, Clone)]
#[resource(tally)]
struct Meetings(Bins);

fn convene(
    Step(step): Step,
    mut summons: Sender<Summons>,
    mut meetings: Tally<Meetings>,
    mut minutes: Log<Minute>,
) {
    summons.send_after(2, Key(step), Summons(1));
    summons.cancel_timers(Key(step + 20));
    meetings.increment(0);
    minutes.write(Minute(step));
}

fn call((me, _): (Entity, &Member), mut rng: Rng, mut summons: Sender<Summons>) {
    // Some of these keys are nobody's.
    let (other, steps) = (Key(rng.below(MEMBERS + 10)), 1 + rng.below(3));
    match rng.below(8) {
        0 => summons.cancel_timers(other),
        1 => summons.cancel_timers(me),
        2 | 3 => summons.send_after(steps, me, Summons(rng.bits())),
        _ => summons.send_after(steps, Key(other.0 % 40), Summons(rng.bits())),
    }
}

fn attend(summons: On<Summons>, member: &mut Member, mut minutes: Log<Minute>) {
    member.note(summons.0);
    minutes.write(Minute(member.memory));
}

fn attend_late(summons: On<Summons>, member: &mut Member) {
    member.note(!summons.0);
}

fn pay(
    (me, lodge, lodges): (Key, &Lodge, Groups<Lodge>),
    mut rng: Rng,
    (mut dues, mut bids, mut notices): (Sender<Dues>, Sender<Bid>, Sender<Notice>),
) {
    let amount = (rng.uniform() - 0.5) * 1e12_f64.powi(rng.below(4) as i32);
    let treasurer = lodges.of(lodge).keys().next().expect("it is a member itself");
    dues.send(treasurer, Dues(amount, rng.below(9) as i64 - 4, [rng.between(0.0, 1.0), 1.0]));
    bids.send(Key(rng.below(5)), Bid(rng.below(30) as f32, me));
    if let Some(other) = lodges.of(lodge).any_other(me, &mut rng) {
        notices.send(other, Notice(me.0));
    }
}

fn collect(dues: On<Dues>, member: &mut Member) {
    member.note(dues.0.to_bits() ^ dues.1 as u64 ^ u64::from((dues.2[0] * dues.2[1]).to_bits()));
}

fn accept(bid: On<Bid>, member: &mut Member) {
    member.note(bid.0 as u64 + bid.1.0);
}

fn read(notice: On<Notice>, member: &mut Member) {
    member.note(notice.0);
}

fn live(
    (me, key, member, mut lodge): (Entity, Key, &mut Member, Mut<Lodge>),
    (guild, Step(step)): (Res<Guild>, Step),
    mut rng: Rng,
    mut commands: Commands,
) {
    // Most steps change few groups or none, and some change many.
    member.at += DVec2::new(rng.uniform(), rng.uniform()) * if step % 4 == 0 { 9.0 } else { 0.0 };
    match rng.below(if step % 3 == 0 { 10 } else { 400 }) {
        0 => *lodge = Lodge(rng.below(40)),
        1 => {
            commands.despawn(me);
            if guild.reuses_keys {
                commands.spawn((key, Member::default(), lodge.clone()));
            }
        }
        2 => _ = commands.spawn((member.clone(), lodge.clone())),
        _ => {}
    }
}

fn roll_call(members: Query<Key, With<Member>>, mut minutes: Log<Minute>) {
    let mut keys = Vec::from_iter(members.iter().filter(|key| key.0 < 9));
    keys.sort_unstable();
    keys.into_iter().for_each(|key| minutes.write(Minute(key.0 * 100)));
}

impl Model for Guild {
    const NAME: &str = "guild";
    const ABOUT: &str = "Members who are summoned, and pay their dues";
    const METRICS: &[Metric] = &[];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        for key in world.ranks().own_keys(MEMBERS) {
            let at = DVec2::new((key.0 % 20) as f64, (key.0 / 10) as f64);
            let member = world.spawn((key, Member { memory: key.0, at }, Lodge(key.0 % 31)))?;
            world.send_after(1 + key.0 % 7, member, Summons(2));
        }
        world.send_after(3, Key(7), Notice(3));
        world.insert_resource(Meetings(Bins::labelled(["held"])));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let morning = Schedule::new().on(read).on(attend).system(convene).each(call).each(pay);
        let noon = morning.on(collect).on(attend_late);
        let noon = if self.is_prompt { noon } else { noon.every(2) };
        noon.each(live).system(roll_call).stage("evening").on(accept)
    }

    fn bounds(&self, _: &World) -> Option<Bounds> {
        Space::periodic(DVec2::ZERO, DVec2::splat(20.0)).ok().map(Bounds::from)
    }

    fn division(&self) -> Option<Division> {
        Some(match self.by_space {
            true => Division::by_space(1.0, |member: &Member| member.at),
            false => Division::by_key(),
        })
    }
}

/// Where entities move, a timer for an entity is one for its key, so keys are not reused.
pub(crate) fn start(by_space: bool, ranks: Ranks) -> Result<Simulation<Guild>> {
    let guild = Guild { by_space, reuses_keys: !by_space, is_prompt: false };
    Simulation::new(guild, &Options::new().seed(3).ranks(ranks))
}

/// The state hash after each step up to `last`.
pub(crate) fn course(simulation: &mut Simulation<Guild>, last: u64) -> Result<Vec<u64>> {
    let steps = simulation.world.steps()..last;
    steps.map(|_| simulation.step().map(|()| simulation.world.state_hash())).collect()
}

#[test]
fn every_step_has_the_state_of_one_process() {
    for by_space in [false, true] {
        let run = |ranks| course(&mut start(by_space, ranks)?, STEPS);
        let expected = on_ranks(1, run).unwrap().remove(0);
        for count in [2, 3, 7] {
            assert_eq!(on_ranks(count, run).unwrap()[0], expected, "{by_space}, {count} ranks");
        }
    }
}

#[test]
fn timers_that_go_only_to_their_recipients_keep_their_order_and_can_be_cancelled() {
    let run = |ranks| {
        let guild = Guild { by_space: true, is_prompt: true, ..Guild::default() };
        course(&mut Simulation::new(guild, &Options::new().ranks(ranks))?, 40)
    };
    let expected = on_ranks(1, run).unwrap().remove(0);
    for count in [2, 7] {
        assert_eq!(on_ranks(count, run).unwrap()[0], expected, "{count} ranks");
    }
}

#[test]
fn timers_and_unsent_events_go_on_at_another_number_of_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c");
    for by_space in [false, true] {
        let expected = course(&mut start(by_space, Ranks::default()).unwrap(), STEPS).unwrap();
        // After an odd step, a handler has yet to take timers that were due.
        for (step, before, after) in
            [(6, 1, 3), (6, 3, 1), (4, 4, 3), (7, 3, 3), (8, 2, 5), (7, 3, 2)]
        {
            let save = |ranks| {
                let mut simulation = start(by_space, ranks)?;
                course(&mut simulation, step)?;
                simulation.save_checkpoint(&path)
            };
            on_ranks(before, save).unwrap();
            let resume = |ranks| course(&mut Simulation::resume_on(&ranks, &path)?, STEPS);
            let states = on_ranks(after, resume);
            if (by_space, step, after) == (false, 7, 2) {
                let error = states.unwrap_err().to_string();
                assert!(
                    error.contains("events are waiting that were sent to an `Entity`"),
                    "{error}"
                );
                continue;
            }
            let states = states.unwrap().remove(0);
            assert_eq!(states, expected[step as usize..], "{by_space}, {before} to {after} ranks");
        }
    }
}

#[test]
fn the_first_rank_gets_the_log_of_one_process() {
    let log = |by_space, ranks| {
        let mut simulation = start(by_space, ranks)?;
        simulation.world.capture::<Minute>();
        course(&mut simulation, 3)?;
        simulation.world.log(Minute(5));
        course(&mut simulation, 5)?;
        let (rows, mut all) = (simulation.world.take_captured_rows()?, Vec::new());
        for at in 0..rows.count() {
            let (step, sender) = (rows.get(at).step, rows.get(at).sender);
            rows.read_leaves(at, &mut |it: Scalar| all.push(format!("{step} {sender:?} {it:?}")))?;
        }
        Ok(all)
    };
    for by_space in [false, true] {
        let expected = on_ranks(1, |ranks| log(by_space, ranks)).unwrap().remove(0);
        assert!(expected.len() > 200);
        assert_eq!(on_ranks(3, |ranks| log(by_space, ranks)).unwrap(), [expected, vec![], vec![]]);
    }
}

#[test]
fn what_the_world_does_on_one_rank_alone_is_named() {
    let error = |act: fn(&mut World)| {
        let run = |ranks| {
            let mut simulation = start(true, ranks)?;
            simulation.world.capture::<Minute>();
            act(&mut simulation.world);
            simulation.step()?;
            Ok(simulation.world.take_captured_rows().map(drop)?)
        };
        on_ranks(2, run).unwrap_err().to_string()
    };
    let said = error(|world| world.log(Minute(world.ranks().number() as u64)));
    assert!(said.contains("rank 1 has written other rows of `Minute`"), "{said}");
    let said = error(|world| {
        let any = world.entities().next().unwrap();
        world.send_after(2, any, Summons(0));
    });
    assert!(said.contains("cannot set or cancel a timer of `Summons` by an `Entity`"), "{said}");
}
