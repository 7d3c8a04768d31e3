//! The systems that use states, timers, random order, turns, pairs, picks and tallies, each written for the
//! kernel and for the naive world.

use std::collections::BTreeMap;

use throng::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::naive::Naive;
use crate::operations::{A, Address, Call, Mood, Operation, Ping, mood};
use crate::systems::{link, mix, operations};

/// The position of [`Mood`] among the components.
pub(crate) const MOOD: usize = 3;
const IDLE: u64 = 0;
const ALERT: u64 = 1;
const BUSY: u64 = 2;

#[derive(Resource, Clone)]
#[resource(tally)]
pub(crate) struct Survey(pub(crate) Bins);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Drift,
    DriftInParallel,
    FollowWrites,
    Count,
    Dial,
    Answer,
    AnswerWhileAlert,
    ReadInbox,
    TakeTurns,
    Meet,
    Pick,
}

use Kind::*;

#[rustfmt::skip]
pub(crate) const KINDS: [Kind; 13] = [
    Drift, DriftInParallel, FollowWrites, Count, Dial, Dial, Answer, Answer, AnswerWhileAlert, ReadInbox,
    TakeTurns, Meet, Pick,
];

/// Calls, timers and cancellations, mostly for the same few entities.
fn requests(rng: &mut Rng, entity: Entity) -> Vec<Operation> {
    let request = |rng: &mut Rng| {
        let to = match rng.below(3) {
            0 => Address::random(rng, 8),
            1 => Address::Entity(entity),
            _ => Address::Entity(link(rng.bits())),
        };
        match rng.below(40) {
            0 if entity.index() % 256 < 8 => Operation::Call(Address::Everyone, 0, rng.bits()),
            0..8 => Operation::Cancel(to),
            _ => Operation::Call(to, rng.below(4), rng.bits()),
        }
    };
    (0..rng.below(4)).map(|_| request(rng)).collect()
}

impl Kind {
    pub(crate) fn add_to(
        self,
        schedule: Schedule,
        note: impl Fn(Entity, u64) + Send + Sync + 'static,
    ) -> Schedule {
        match self {
            Drift => schedule.each(|mut own: Mut<Mood>, _: With<mood::Idle>, mut rng: Rng| {
                if rng.chance(0.3) {
                    *own = Mood::of(mix(own.value(), 5));
                }
            }),
            DriftInParallel => schedule.system(|mut busy: Query<&mut Mood, With<mood::Busy>>| {
                busy.par_for_each(|own| *own = Mood::of(mix(own.value(), 6)));
            }),
            FollowWrites => schedule.each(move |entity: Entity, _: Written<Mood>| note(entity, 0)),
            Count => schedule.each(|a: &A, _: Without<mood::Busy>, mut survey: Tally<Survey>| {
                survey.add((a.0 % 3) as usize, (a.0 % 1000) as f64);
            }),
            Dial => schedule.each(
                |entity: Entity, _: With<Mood>, mut rng: Rng, mut calls: Sender<Call>| {
                    for request in requests(&mut rng, entity) {
                        match request {
                            Operation::Cancel(to) => calls.cancel_timers(to.recipient()),
                            Operation::Call(Address::Everyone, _, it) => calls.publish(Call(it)),
                            Operation::Call(to, steps, it) => {
                                calls.send_after(steps, to.recipient(), Call(it))
                            }
                            _ => unreachable!(),
                        }
                    }
                },
            ),
            Answer => schedule.on(
                move |call: On<Call>, entity: Entity, mut own: Mut<Mood>, mut rng: Rng| {
                    note(entity, call.0);
                    if rng.chance(0.4) {
                        *own = Mood::of(mix(own.value(), call.0));
                    }
                },
            ),
            AnswerWhileAlert => schedule.on(
                move |ping: On<Ping>, entity: Entity, own: &mut Mood, _: With<mood::Alert>| {
                    note(entity, ping.0);
                    *own = Mood::of(mix(own.value(), ping.0));
                },
            ),
            ReadInbox => schedule.on(move |calls: Inbox<Call>, entity: Entity| {
                calls.iter().for_each(|call| note(entity, call.0));
            }),
            TakeTurns => schedule.each_in_turn(
                |entity: Entity,
                 own: &mut Mood,
                 _: Without<mood::Busy>,
                 mut others: Query<&mut Mood, Without<mood::Idle>>,
                 mut rng: Rng,
                 mut commands: Commands| {
                    if let Some(other) = others.get_mut(link(own.value())) {
                        (*own, *other) =
                            (Mood::of(mix(own.value(), other.value())), Mood::of(own.value() / 2));
                    }
                    for operation in operations(&mut rng, entity) {
                        commands.queue(entity, move |world, _| {
                            operation.apply(world);
                            Ok(())
                        });
                    }
                },
            ),
            Meet => {
                schedule.each(move |entity: Entity, _: With<mood::Alert>, pair: Option<Pair>| {
                    if let Some(mut pair) = pair {
                        note(
                            entity,
                            mix(pair.partner.0, pair.rng.bits()) ^ u64::from(pair.is_first),
                        );
                    }
                })
            }
            Pick => schedule.system(move |all: Query<&Mood, Without<mood::Idle>>, mut rng: Rng| {
                let picks = [all.top(5, |it| (it.value() % 50) as f64), all.sample(5, &mut rng)];
                (0..).zip(picks.concat()).for_each(|(position, entity)| note(entity, position));
            }),
        }
    }

    /// `entities` are in the order of their keys.
    pub(crate) fn run_naively(
        self,
        naive: &mut Naive,
        number: u64,
        stream: &Rng,
        entities: &[Entity],
    ) {
        let mood = |naive: &Naive, entity| naive.entities.get(&entity)?.active(MOOD);
        let is =
            |naive: &Naive, entity, state| mood(naive, entity).is_some_and(|it| it % 3 == state);
        let stream_of = |naive: &Naive, entity| stream.fork(naive.key(entity).0);
        let in_state =
            |state| Vec::from_iter(entities.iter().copied().filter(|&it| is(naive, it, state)));
        match self {
            Drift | DriftInParallel => {
                let (state, salt) = if self == Drift { (IDLE, 5) } else { (BUSY, 6) };
                for entity in in_state(state) {
                    if self == DriftInParallel || stream_of(naive, entity).chance(0.3) {
                        naive.write(entity, MOOD, mix(mood(naive, entity).unwrap(), salt));
                    }
                }
            }
            FollowWrites => {
                for &entity in entities {
                    if mood(naive, entity).is_some()
                        && naive.views.get_mut(&number).unwrap().written.remove(&(MOOD, entity))
                    {
                        naive.log.push((number, entity, 0));
                    }
                }
            }
            Count => {
                for &entity in entities {
                    if let Some(a) =
                        naive.entities[&entity].active(0).filter(|_| !is(naive, entity, BUSY))
                    {
                        let (count, sum) = &mut naive.survey[(a % 3) as usize];
                        (*count, *sum) = (*count + 1, *sum + (a % 1000) as f64);
                    }
                }
            }
            Dial => {
                for &entity in entities {
                    if mood(naive, entity).is_some() {
                        let requests = requests(&mut stream_of(naive, entity), entity);
                        requests.into_iter().for_each(|request| _ = naive.apply(request));
                    }
                }
            }
            Answer | ReadInbox => {
                for (entity, calls) in take_calls(naive, number, entities) {
                    for (before, call) in (0..).zip(calls) {
                        let Some(value) = mood(naive, entity).filter(|it| it % 3 != IDLE) else {
                            break;
                        };
                        naive.log.push((number, entity, call));
                        if self == Answer && stream_of(naive, entity).fork(before).chance(0.4) {
                            naive.write(entity, MOOD, mix(value, call));
                        }
                    }
                }
            }
            AnswerWhileAlert => {
                let pings = std::mem::take(&mut naive.views.get_mut(&number).unwrap().events);
                for (entity, pings) in naive.inboxes(pings, entities) {
                    for ping in pings {
                        if is(naive, entity, ALERT) && naive.entities[&entity].listens() {
                            naive.log.push((number, entity, ping));
                            naive.write(entity, MOOD, mix(mood(naive, entity).unwrap(), ping));
                        }
                    }
                }
            }
            TakeTurns => {
                let mut order = [in_state(IDLE), in_state(ALERT)].concat();
                order
                    .sort_by_key(|&it| stream.fork(xxh3_64(b"turns")).fork(naive.key(it).0).bits());
                for entity in order.into_iter().rev() {
                    let Some(own) = mood(naive, entity).filter(|it| it % 3 != BUSY) else {
                        continue;
                    };
                    naive.write(entity, MOOD, own);
                    if let Some(other) =
                        mood(naive, link(own)).filter(|it| it % 3 != IDLE && link(own) != entity)
                    {
                        naive.write(entity, MOOD, mix(own, other));
                        naive.write(link(own), MOOD, own / 2);
                    }
                    let commands = operations(&mut stream_of(naive, entity), entity);
                    naive.commands.extend(commands.into_iter().map(|it| (entity, it)));
                    naive.apply_commands();
                }
            }
            Meet => {
                let (mut line, stream) = (in_state(ALERT), stream.fork(xxh3_64(b"pairs")));
                stream.clone().shuffle(&mut line);
                for &[a, b] in line.as_chunks().0 {
                    for [own, partner] in [[a, b], [b, a]] {
                        let [own_key, partner] = [own, partner].map(|it| naive.key(it));
                        let mut shared = stream.fork(own_key.min(partner).0);
                        let is_first = (shared.bits() >> 63 == 1) == (own_key < partner);
                        naive.log.push((
                            number,
                            own,
                            mix(partner.0, shared.bits()) ^ u64::from(is_first),
                        ));
                    }
                }
            }
            Pick => {
                let mut top = [in_state(ALERT), in_state(BUSY)].concat();
                let (mut sample, mut stream) = (top.clone(), stream.clone());
                let draw = stream.bits();
                top.sort_by_key(|&it| (50 - mood(naive, it).unwrap() % 50, naive.key(it)));
                sample.sort_by_key(|&it| stream.fork(draw).fork(naive.key(it).0).bits());
                let picks = top.into_iter().take(5).chain(sample.into_iter().take(5));
                naive
                    .log
                    .extend((0..).zip(picks).map(|(position, entity)| (number, entity, position)));
            }
        }
    }
}

/// Each entity's calls, shuffled.
fn take_calls(naive: &mut Naive, number: u64, entities: &[Entity]) -> BTreeMap<Entity, Vec<u64>> {
    let calls = std::mem::take(&mut naive.views.get_mut(&number).unwrap().calls);
    let mut inboxes =
        naive.inboxes(calls.into_iter().map(|(to, value, _)| (to, value)).collect(), entities);
    let stream = Rng::new(naive.seed, naive.step, "Call").fork(xxh3_64(b"order of events"));
    inboxes.iter_mut().for_each(|(&entity, calls)| stream.fork(naive.key(entity).0).shuffle(calls));
    inboxes
}
