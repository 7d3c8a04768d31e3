//! The test's components and events, and what can be done to a world between steps or by command.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use throng::Recipient;
use throng::prelude::*;

use crate::naive::Naive;

/// How many operations the kernel has been given, directly or by command.
pub(crate) static APPLIED: AtomicU64 = AtomicU64::new(0);

#[derive(Component, Clone)]
pub(crate) struct A(pub(crate) u64);

#[derive(Component, Clone)]
#[component(listens(Ping))]
pub(crate) struct B(pub(crate) u64);

/// On the heap, so that a sanitizer sees a value that is dropped twice or never.
#[derive(Component, Clone)]
#[component(listens(Ping))]
pub(crate) struct C(pub(crate) Box<u64>);

#[derive(Event)]
pub(crate) struct Ping(pub(crate) u64);

/// Its state is its value's remainder by three.
#[derive(Component, Clone)]
pub(crate) enum Mood {
    Idle(u64),
    #[listens(Call)]
    Alert(u64),
    #[listens(Call)]
    Busy(u64),
}

impl Mood {
    pub(crate) fn of(value: u64) -> Self {
        [Self::Idle, Self::Alert, Self::Busy][(value % 3) as usize](value)
    }

    pub(crate) fn value(&self) -> u64 {
        let (Self::Idle(value) | Self::Alert(value) | Self::Busy(value)) = *self;
        value
    }
}

#[derive(Event)]
#[event(order = random)]
pub(crate) struct Call(pub(crate) u64);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Entity(Entity),
    Key(Key),
    Everyone,
}

impl Address {
    pub(crate) fn recipient(self) -> Recipient {
        match self {
            Self::Entity(entity) => entity.into(),
            Self::Key(key) => key.into(),
            Self::Everyone => unreachable!(),
        }
    }

    pub(crate) fn random(rng: &mut Rng, slots: u64) -> Self {
        match rng.below(4) {
            0 => Self::Key(Key(rng.below(40))),
            1 => Self::Key(Key(some_entity(rng, slots).to_bits())),
            _ => Self::Entity(some_entity(rng, slots)),
        }
    }
}

/// Mostly a living entity, sometimes a dead one or one that is yet to be.
pub(crate) fn some_entity(rng: &mut Rng, slots: u64) -> Entity {
    Entity::from_bits((1 + rng.below(5) / 4) << 32 | rng.below(slots + 1)).unwrap()
}

pub(crate) fn first_mood(seed: u64, entity: Entity) -> Option<u64> {
    Some(Rng::new(seed, entity.to_bits(), "mood").bits()).filter(|value| value % 5 != 0)
}

/// A `shape` has a bit for each of A, B and C. A `component` is 0, 1 or 2, or 3 for `Mood`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Spawn {
        count: u64,
        shape: u64,
        value: u64,
    },
    Despawn(Entity),
    Replace {
        entity: Entity,
        old: u64,
        new: u64,
        value: u64,
    },
    SetKey(Entity, Option<Key>),
    Write {
        entity: Entity,
        component: usize,
        value: u64,
    },
    Enable(Entity, bool),
    EnableComponent(Entity, usize, bool),
    Mute(Entity, bool),
    Send(Address, u64),
    SetMood(Entity, Option<u64>),
    /// To most of the entities.
    GiveMoods(u64),
    /// After some steps, with a value.
    Call(Address, u64, u64),
    Cancel(Address),
    SortRows,
}

/// Evaluates `$body` with `$bundle` as the bundle of a shape, and `$Bundle` as its type.
macro_rules! with_shape {
    ($shape:expr, $value:expr, |$bundle:ident: $Bundle:ident| $body:expr) => {
        with_shape!(@arms $shape, $bundle, $Bundle, $body,
            0: () = (), 1: A = A($value), 2: B = B($value), 3: (B, A) = (B($value), A($value)),
            4: C = C($value.into()), 5: (A, C) = (A($value), C($value.into())),
            6: (B, C) = (B($value), C($value.into())),
            7: (C, (A, B)) = (C($value.into()), (A($value), B($value))))
    };
    (@arms $shape:expr, $bundle:ident, $Bundle:ident, $body:expr, $($bits:literal: $Type:ty = $make:expr),+) => {
        match $shape {
            $($bits => {
                #[allow(dead_code)]
                type $Bundle = $Type;
                let $bundle = $make;
                $body
            })+
            _ => unreachable!(),
        }
    };
}

impl Operation {
    pub(crate) fn random(rng: &mut Rng, slots: u64) -> Self {
        let (entity, value, component) =
            (some_entity(rng, slots), rng.bits(), rng.below(4) as usize);
        match rng.below(16) {
            0 => Self::Spawn { count: rng.below(4), shape: rng.below(8), value },
            1 => Self::Despawn(entity),
            2 | 3 => {
                Self::Replace { entity, old: rng.below(8) & rng.bits(), new: rng.below(8), value }
            }
            4 => Self::SetKey(
                entity,
                rng.chance(0.8).then(|| Key(rng.below(40) << (rng.below(5) / 4 * 20))),
            ),
            5 => Self::Write { entity, component, value },
            6 => Self::Enable(entity, rng.chance(0.6)),
            7 => Self::EnableComponent(entity, component, rng.chance(0.5)),
            8 => Self::Mute(entity, rng.chance(0.5)),
            9 if rng.chance(0.2) => Self::Send(Address::Everyone, value),
            12 => Self::SetMood(entity, rng.chance(0.7).then_some(value)),
            13 => Self::Call(Address::random(rng, slots.min(12)), rng.below(4), value),
            14 => Self::Cancel(Address::random(rng, slots.min(12))),
            15 if rng.chance(0.1) => Self::SortRows,
            _ => Self::Send(Address::random(rng, slots.min(12)), value),
        }
    }

    /// Returns whether the world accepted it.
    pub(crate) fn apply(self, world: &mut World) -> bool {
        APPLIED.fetch_add(1, Relaxed);
        match self {
            Self::Spawn { count, shape, value } => with_shape!(shape, value, |bundle: New| {
                world.spawn_batch(std::iter::repeat_n(bundle, count as usize)).is_ok()
            }),
            Self::Despawn(entity) => world.despawn(entity).is_ok(),
            Self::Replace { entity, old, new, value } => with_shape!(old, value, |_old: Old| {
                with_shape!(new, value, |bundle: New| world.replace::<Old>(entity, bundle).is_ok())
            }),
            Self::SetKey(entity, Some(key)) => world.insert(entity, key).is_ok(),
            Self::SetKey(entity, None) => world.remove::<Key>(entity).is_ok(),
            Self::SetMood(entity, Some(value)) => world.insert(entity, Mood::of(value)).is_ok(),
            Self::SetMood(entity, None) => world.remove::<Mood>(entity).is_ok(),
            Self::GiveMoods(seed) => Vec::from_iter(world.entities()).into_iter().all(|entity| {
                first_mood(seed, entity).is_none_or(|it| world.insert(entity, Mood::of(it)).is_ok())
            }),
            Self::Call(to, steps, value) => {
                world.send_after(steps, to.recipient(), Call(value));
                true
            }
            Self::Cancel(to) => {
                world.cancel_timers::<Call>(to.recipient());
                true
            }
            Self::SortRows => world.sort_rows(|a: &A| a.0 % 7).is_ok(),
            Self::Write { entity, component: 3, value } => {
                world.get_mut::<Mood>(entity).map(|mood| *mood = Mood::of(value)).is_some()
            }
            Self::Write { entity, component, value } => {
                let place = match component {
                    0 => world.get_mut::<A>(entity).map(|a| &mut a.0),
                    1 => world.get_mut::<B>(entity).map(|b| &mut b.0),
                    _ => world.get_mut::<C>(entity).map(|c| &mut *c.0),
                };
                place.map(|place| *place = value).is_some()
            }
            Self::Enable(entity, on) => world.set_enabled(entity, on).is_ok(),
            Self::EnableComponent(entity, 0, on) => {
                world.set_component_enabled::<A>(entity, on).is_ok()
            }
            Self::EnableComponent(entity, 1, on) => {
                world.set_component_enabled::<B>(entity, on).is_ok()
            }
            Self::EnableComponent(entity, 3, on) => {
                world.set_component_enabled::<Mood>(entity, on).is_ok()
            }
            Self::EnableComponent(entity, _, on) => {
                world.set_component_enabled::<C>(entity, on).is_ok()
            }
            Self::Mute(entity, muted) => world.set_muted::<Ping>(entity, muted).is_ok(),
            Self::Send(address, value) => {
                match address {
                    Address::Entity(entity) => world.send(entity, Ping(value)),
                    Address::Key(key) => world.send(key, Ping(value)),
                    Address::Everyone => world.publish(Ping(value)),
                }
                true
            }
        }
    }

    pub(crate) fn apply_to_both(self, world: &mut World, naive: &mut Naive) -> Result<(), String> {
        let (real, expected) = (self.apply(world), naive.apply(self));
        if real == expected { Ok(()) } else { Err(format!("{self:?} gave {real}, not {expected}")) }
    }
}
