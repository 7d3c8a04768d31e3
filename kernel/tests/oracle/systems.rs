//! The systems that random schedules are made of, each written for the kernel and for the naive world.

use std::sync::{Arc, Mutex};

use throng::prelude::*;

use crate::agents;
use crate::naive::{Naive, Record};
use crate::operations::{A, Address, B, C, Operation, Ping, some_entity};

/// A system's number, an entity, and what the system saw of it.
pub(crate) type Entry = (u64, Entity, u64);

#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<Entry>>>);

impl Log {
    pub(crate) fn take(&self) -> Vec<Entry> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[derive(Resource, Clone)]
pub(crate) struct Total(pub(crate) f64);

impl From<f64> for Total {
    fn from(total: f64) -> Self {
        Self(total)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    WriteAll,
    WriteSome,
    FollowChanges,
    ReadOthers,
    ReadPrevious,
    Send,
    HandleAndMute,
    HandleAndEcho,
    Unmute,
    Command,
    Sum,
    ReadSum,
    Report,
    WriteInParallel,
    Exclusive,
    Agent(agents::Kind),
}

use Kind::*;

#[rustfmt::skip]
const KINDS: [Kind; 17] = [
    WriteAll, WriteSome, FollowChanges, ReadOthers, ReadPrevious, Send, Send, HandleAndMute,
    HandleAndEcho, Unmute, Command, Sum, ReadSum, Report, Report, WriteInParallel, Exclusive,
];

#[derive(Debug)]
pub(crate) struct System {
    pub(crate) number: u64,
    pub(crate) name: String,
    kind: Kind,
    pub(crate) every: u64,
    pub(crate) starts_stage: bool,
}

/// Does not commute, so that any change of order shows.
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    a.rotate_left(7).wrapping_mul(31) ^ b
}

/// An entity that a value points at, in any block of a large world.
pub(crate) fn link(value: u64) -> Entity {
    some_entity(&mut Rng::new(value, 0, "link"), [30, 2500][value as usize % 2])
}

/// What an entity sends: often several events to the same few entities, and rarely to all.
fn letters(rng: &mut Rng, entity: Entity) -> Vec<(Address, u64)> {
    let address = |rng: &mut Rng| match rng.below(12) {
        0 if entity.index() % 512 < 2 => Address::Everyone,
        0..3 if entity.index() % 32 < 4 => Address::random(rng, 8),
        _ => Address::Entity(link(rng.bits())),
    };
    (0..rng.below(3)).map(|_| (address(rng), rng.bits())).collect()
}

pub(crate) fn operations(rng: &mut Rng, entity: Entity) -> Vec<Operation> {
    let count = if rng.chance(0.1) { 1 + rng.below(2) } else { 0 };
    (0..count).map(|_| Operation::random(rng, 2 * u64::from(entity.index()) + 5)).collect()
}

impl System {
    pub(crate) fn random(number: u64, rng: &mut Rng) -> Self {
        let kind = match rng.chance(0.4) {
            true => Agent(*rng.choose(&agents::KINDS).unwrap()),
            false => *rng.choose(&KINDS).unwrap(),
        };
        let every = if rng.chance(0.25) { 2 + rng.below(4) } else { 1 };
        Self {
            number,
            name: format!("system {number}"),
            kind,
            every,
            starts_stage: rng.chance(0.15),
        }
    }

    pub(crate) fn watches(&self) -> bool {
        matches!(self.kind, FollowChanges | HandleAndMute | HandleAndEcho | Report | Agent(_))
    }

    pub(crate) fn is_alone(&self) -> bool {
        matches!(self.kind, Exclusive | Agent(agents::Kind::TakeTurns))
    }

    /// The events that rows publish grow with the square of their number. And the naive world pairs only as
    /// many as the kernel shuffles.
    pub(crate) fn suits_a_large_world(&self) -> bool {
        !matches!(self.kind, Send | Agent(agents::Kind::Dial | agents::Kind::Meet))
    }

    pub(crate) fn add_to(&self, schedule: Schedule, log: &Log) -> Schedule {
        type News<'a> = Query<'a, Entity, (Or<(Changed<B>, Added<C>)>, Without<A>)>;
        let (number, name, log) = (self.number, self.name.clone(), log.clone());
        let note = move |entity, seen| log.0.lock().unwrap().push((number, entity, seen));
        let schedule = match self.kind {
            WriteAll => schedule.each(|a: &mut A, b: &B| a.0 = mix(a.0, b.0)),
            WriteSome => schedule.each(|mut b: Mut<B>, a: Option<&A>, mut rng: Rng| {
                if rng.chance(0.2) {
                    b.0 = mix(b.0, a.map_or(1, |a| a.0));
                }
            }),
            FollowChanges => {
                schedule.each(move |entity: Entity, a: &mut A, _: With<C>, _: Changed<A>| {
                    note(entity, a.0);
                    a.0 = mix(a.0, 2);
                })
            }
            ReadOthers => schedule.each(|b: &mut B, others: Query<&A>| {
                b.0 = mix(b.0, others.get(link(b.0)).map_or(3, |a| a.0));
            }),
            ReadPrevious => {
                schedule.each(|a: &mut A, own: Previous<A>, others: Query<Previous<A>>| {
                    a.0 = mix(mix(a.0, own.0), others.get(link(a.0)).map_or(4, |a| a.0));
                })
            }
            Send => schedule.each(
                |entity: Entity, _: With<A>, mut rng: Rng, mut pings: Sender<Ping>| {
                    for (address, value) in letters(&mut rng, entity) {
                        match address {
                            Address::Entity(entity) => pings.send(entity, Ping(value)),
                            Address::Key(key) => pings.send(key, Ping(value)),
                            Address::Everyone => pings.publish(Ping(value)),
                        }
                    }
                },
            ),
            HandleAndMute => schedule.on(
                move |ping: On<Ping>,
                      entity: Entity,
                      b: &mut B,
                      mut rng: Rng,
                      mut listener: Listener<Ping>| {
                    note(entity, ping.0);
                    b.0 = mix(b.0, ping.0);
                    if rng.chance(0.1) {
                        listener.mute();
                    }
                },
            ),
            HandleAndEcho => schedule.on(
                move |ping: On<Ping>, entity: Entity, mut c: Mut<C>, mut pings: Sender<Ping>| {
                    note(entity, ping.0);
                    if mix(*c.0, ping.0).is_multiple_of(3) {
                        *c.0 = mix(*c.0, ping.0) / 3;
                        pings.send(link(*c.0), Ping(*c.0));
                    }
                },
            ),
            Unmute => {
                schedule.each(|mut listener: Listener<Ping>, mut rng: Rng, _: IncludeDisabled| {
                    if rng.chance(0.5) {
                        listener.unmute();
                    }
                })
            }
            Command => schedule.each(
                |entity: Entity,
                 _: Or<(With<A>, With<C>)>,
                 mut rng: Rng,
                 mut commands: Commands| {
                    for operation in operations(&mut rng, entity) {
                        commands.queue(entity, move |world, _| {
                            operation.apply(world);
                            Ok(())
                        });
                    }
                },
            ),
            Sum => {
                schedule.each(|b: &B, mut total: throng::Sum<Total>| total += (b.0 % 1000) as f64)
            }
            ReadSum => schedule.each(|c: Option<&mut C>, total: Res<Total>| {
                c.into_iter().for_each(|c| *c.0 = mix(*c.0, total.0 as u64));
            }),
            Report => schedule.system(
                move |news: News,
                      changed: Query<Entity, (Changed<C>, IncludeDisabled)>,
                      removed: Removed<A>| {
                    news.iter().for_each(|entity| note(entity, 0));
                    for entity in changed {
                        note(entity, 1);
                    }
                    (2..).zip(removed).for_each(|(position, entity)| note(entity, position));
                },
            ),
            WriteInParallel => schedule.system(|mut query: Query<(Mut<A>, &mut B), Without<C>>| {
                query.par_for_each(|(mut a, b)| {
                    if b.0.is_multiple_of(4) {
                        a.0 = mix(a.0, b.0);
                    }
                });
            }),
            Exclusive => schedule.exclusive(move |world: &mut World| {
                Operation::random(&mut world.rng(&name), 30).apply(world);
            }),
            Agent(kind) => kind.add_to(schedule, note),
        };
        schedule.named(&self.name).every(self.every)
    }

    pub(crate) fn run_naively(&self, naive: &mut Naive) {
        let mut stream = Rng::new(naive.seed, naive.step, &self.name);
        let mut entities: Vec<Entity> = naive.entities.keys().copied().collect();
        entities.sort_by_key(|&entity| naive.key(entity));
        match self.kind {
            Agent(kind) => return kind.run_naively(naive, self.number, &stream, &entities),
            Exclusive => _ = naive.apply(Operation::random(&mut stream, 30)),
            Sum => {
                naive.total = naive
                    .entities
                    .values()
                    .filter_map(|it| it.active(1))
                    .map(|b| b % 1000)
                    .sum::<u64>() as f64
            }
            HandleAndMute | HandleAndEcho => self.handle(naive, &stream, &entities),
            _ => {
                for entity in entities {
                    self.visit(naive, entity, &mut stream.fork(naive.key(entity).0));
                }
            }
        }
        let Some(view) = naive.views.get_mut(&self.number) else { return };
        if self.kind == Report {
            let removed = (2..).zip(view.removed_a.drain(..));
            naive.log.extend(removed.map(|(position, entity)| (self.number, entity, position)));
        }
        // What is disabled waits, except for the query that includes it.
        view.added
            .retain(|(component, entity)| naive.entities[entity].active(*component).is_none());
        view.changed.retain(|(component, entity)| {
            *component != 2 && naive.entities[entity].active(*component).is_none()
        });
    }

    fn visit(&self, naive: &mut Naive, entity: Entity, rng: &mut Rng) {
        let record = naive.entities[&entity].clone();
        let active_a =
            |naive: &Naive, other| naive.entities.get(&other).and_then(|it: &Record| it.active(0));
        let view = naive.views.get(&self.number);
        let changed = |component| view.unwrap().changed.contains(&(component, entity));
        match (self.kind, [0, 1, 2].map(|component| record.active(component))) {
            (WriteAll, [Some(a), Some(b), _]) => naive.write(entity, 0, mix(a, b)),
            (WriteSome, [a, Some(b), _]) if rng.chance(0.2) => {
                naive.write(entity, 1, mix(b, a.unwrap_or(1)))
            }
            (FollowChanges, [Some(a), _, Some(_)]) if changed(0) => {
                naive.log.push((self.number, entity, a));
                naive.write(entity, 0, mix(a, 2));
            }
            (ReadOthers, [_, Some(b), _]) => {
                naive.write(entity, 1, mix(b, active_a(naive, link(b)).unwrap_or(3)))
            }
            (ReadPrevious, [Some(a), _, _]) => {
                let other = active_a(naive, link(a)).map_or(4, |_| naive.previous_a[&link(a)]);
                naive.write(entity, 0, mix(mix(a, naive.previous_a[&entity]), other));
            }
            (Send, [Some(_), _, _]) => {
                letters(rng, entity)
                    .into_iter()
                    .for_each(|(to, value)| _ = naive.apply(Operation::Send(to, value)));
            }
            (Unmute, _) if rng.chance(0.5) => _ = naive.apply(Operation::Mute(entity, false)),
            (Command, [Some(_), _, _] | [_, _, Some(_)]) => {
                naive.commands.extend(operations(rng, entity).into_iter().map(|it| (entity, it)));
            }
            (ReadSum, [_, _, Some(c)]) => naive.write(entity, 2, mix(c, naive.total as u64)),
            (Report, [a, b, c]) => {
                let added = c.is_some() && view.unwrap().added.contains(&(2, entity));
                let seen = [a.is_none() && (b.is_some() && changed(1) || added), changed(2)];
                naive.log.extend(
                    (0..2).filter(|&it| seen[it]).map(|it| (self.number, entity, it as u64)),
                );
            }
            (WriteInParallel, [Some(a), Some(b), None]) => {
                naive.write(entity, 1, b);
                if b.is_multiple_of(4) {
                    naive.write(entity, 0, mix(a, b));
                }
            }
            _ => {}
        }
    }

    /// Entity by entity in the order of their keys, which is the order of what they send in turn.
    fn handle(&self, naive: &mut Naive, stream: &Rng, entities: &[Entity]) {
        let events = std::mem::take(&mut naive.views.get_mut(&self.number).unwrap().events);
        let inboxes = naive.inboxes(events, entities);
        let component = if self.kind == HandleAndMute { 1 } else { 2 };
        for &entity in entities {
            for (before, &ping) in (0..).zip(inboxes.get(&entity).into_iter().flatten()) {
                let record = &naive.entities[&entity];
                let Some(value) = record.active(component).filter(|_| record.listens()) else {
                    break;
                };
                let mixed = mix(value, ping);
                naive.log.push((self.number, entity, ping));
                if self.kind == HandleAndMute {
                    naive.write(entity, 1, mixed);
                    if stream.fork(naive.key(entity).0).fork(before).chance(0.1) {
                        naive.apply(Operation::Mute(entity, true));
                    }
                } else if mixed.is_multiple_of(3) {
                    naive.write(entity, 2, mixed / 3);
                    naive.apply(Operation::Send(Address::Entity(link(mixed / 3)), mixed / 3));
                }
            }
        }
    }
}
