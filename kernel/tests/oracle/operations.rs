//! The test's components and events, and what can be done to a world between steps or by command.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Entity(Entity),
    Key(Key),
    Everyone,
}

impl Address {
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

/// A `shape` has a bit for each of A, B and C. A `component` is 0, 1 or 2.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Spawn { count: u64, shape: u64, value: u64 },
    Despawn(Entity),
    Replace { entity: Entity, old: u64, new: u64, value: u64 },
    SetKey(Entity, Option<Key>),
    Write { entity: Entity, component: usize, value: u64 },
    Enable(Entity, bool),
    EnableComponent(Entity, usize, bool),
    Mute(Entity, bool),
    Send(Address, u64),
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
            (some_entity(rng, slots), rng.bits(), rng.below(3) as usize);
        match rng.below(12) {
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
