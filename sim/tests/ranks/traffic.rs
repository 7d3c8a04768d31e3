//! A rank sends only what others need, and only to those.

use throng::__private::Traffic;
use throng::glam::DVec2;
use throng::prelude::*;
use throng_sim::space::{Neighbours, Space};
use throng_sim::{Bounds, Division, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{on_ranks, parameters};

const SIDE: u64 = 48;

parameters! {
    struct Parade {
        /// What the marchers send: `nudges`, `votes`, `cheers` or `reminders`. Or they change `squads`.
        sends: String = String::new(),
    }
}

#[derive(Event)]
struct Nudge(u64);

#[derive(Event)]
#[event(combine = sum)]
struct Vote(f64);

#[derive(Event)]
struct Cheer;

#[derive(Component, Clone)]
#[component(listens(Nudge, Vote, Cheer))]
struct Marcher(DVec2, f64);

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Squad(u64);

#[derive(Resource, Clone)]
struct Street(Neighbours<DVec2>);

fn look(all: Query<(Key, &Marcher)>, mut street: ResMut<Street>, step: Step) -> Result<()> {
    street.0.rebuild(&all, step, |(key, marcher)| (key, marcher.0, ()))
}

fn nudge(me: Key, marcher: &Marcher, street: Res<Street>, mut nudges: Sender<Nudge>) {
    street.0.others(me, marcher.0).for_each(|other| nudges.send(other.key, Nudge(me.0)));
}

fn march(marcher: &mut Marcher, street: Res<Street>) {
    marcher.0 = street.0.space().wrap(marcher.0 + 0.5);
}

impl Model for Parade {
    const NAME: &str = "parade";
    const ABOUT: &str = "Marchers in rows and columns";
    const METRICS: &[Metric] = &[];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        let at = |Key(key)| DVec2::new((key % SIDE) as f64, (key / SIDE) as f64) + 0.25;
        world.spawn_batch(
            world
                .ranks()
                .own_keys(SIDE * SIDE)
                .map(|it| (it, Marcher(at(it), 0.0), Squad(it.0 / 2))),
        )?;
        let space = Space::periodic(DVec2::ZERO, DVec2::splat(SIDE as f64))?;
        world.insert_resource(Street(Neighbours::new(space, 1.0)?));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let schedule = Schedule::new();
        match &*self.sends {
            // They are handled in the next step, when their recipients have moved.
            "nudges" => schedule
                .on(|it: On<Nudge>, marcher: &mut Marcher| {
                    marcher.1 = 0.5 * marcher.1 + it.0 as f64
                })
                .system(look)
                .each(nudge)
                .each(march),
            "reminders" => schedule
                .on(|it: On<Nudge>, marcher: &mut Marcher| marcher.1 += it.0 as f64)
                .each(|me: Key, mut nudges: Sender<Nudge>| nudges.send_after(1, me, Nudge(me.0)))
                .each(march),
            "squads" => schedule
                .each(|me: Key, mut squad: Mut<Squad>| {
                    if me.0.is_multiple_of(37) {
                        squad.0 += 1;
                    }
                })
                .each(|squad: &Squad, squads: Groups<Squad>, marcher: &mut Marcher| {
                    marcher.1 += squads.of(squad).keys().map(|key| key.0 as f64).sum::<f64>();
                }),
            "votes" => schedule
                .each(|mut rng: Rng, mut votes: Sender<Vote>| {
                    votes.send(Key(0), Vote(rng.uniform()))
                })
                .on(|vote: On<Vote>, marcher: &mut Marcher| marcher.1 += vote.0),
            _ => schedule
                .each(|_: Key, mut cheers: Sender<Cheer>| cheers.send(Key(0), Cheer))
                .on(|_: On<Cheer>, marcher: &mut Marcher| marcher.1 += 1.0),
        }
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Street>().ok()?.0.space().into())
    }

    fn division(&self) -> Option<Division> {
        Some(match &*self.sends {
            "nudges" | "reminders" => Division::by_space(1.0, |marcher: &Marcher| marcher.0),
            _ => Division::by_key(),
        })
    }
}

/// What each rank sends in the third step. The state after it must be that of one process.
fn third_step(sends: &str, count: usize) -> Vec<Traffic> {
    let run = |ranks| {
        let mut parade =
            Simulation::new(Parade { sends: sends.into() }, &Options::new().ranks(ranks))?;
        (0..2).try_for_each(|_| parade.step())?;
        let before = parade.world.ranks().traffic();
        parade.step()?;
        Ok((parade.world.ranks().traffic() - before, parade.world.state_hash()))
    };
    let (traffic, hashes): (Vec<_>, Vec<_>) = on_ranks(count, run).unwrap().into_iter().unzip();
    assert_eq!(hashes[0], on_ranks(1, run).unwrap()[0].1, "{sends}");
    traffic
}

#[test]
fn among_64_ranks_each_sends_as_many_messages_as_among_16() {
    let [few, many] = [16, 64].map(|count| {
        let all = third_step("nudges", count);
        let in_tree = 2 * (count as u64 - 1) * all[0].rounds;
        (all[0].rounds, (all.iter().map(|it| it.messages).sum::<u64>() - in_tree) / count as u64)
    });
    assert_eq!(few, many);
    // The halo, the search for keys, its answers, the events and the migration each reach eight at most.
    assert!((8..=40).contains(&many.1), "{many:?}");
}

#[test]
fn timers_that_are_due_go_only_towards_their_recipients() {
    let bytes: u64 = third_step("reminders", 16).iter().map(|it| it.bytes).sum();
    let values_to_all_others = SIDE * SIDE * size_of::<Nudge>() as u64 * 15;
    assert!(bytes < values_to_all_others, "{bytes} bytes");
}

#[test]
fn only_the_holders_of_a_group_hear_of_its_change() {
    let bytes = third_step("squads", 16)[0].bytes;
    // To tell all, the first rank would pass each changed value to the four below it.
    let changed = 2 * SIDE * SIDE / 37;
    assert!(bytes < changed * size_of::<Squad>() as u64 * 4, "{bytes} bytes");
}

#[test]
fn events_that_can_be_combined_travel_as_one() {
    for sends in ["votes", "cheers"] {
        let last = third_step(sends, 4)[3];
        assert!(last.bytes < 150, "{} bytes for 576 {sends}", last.bytes);
    }
}
