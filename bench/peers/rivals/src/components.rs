//! The components that all peers store, and the loops that they run over slices of them.

use std::borrow::{Borrow, BorrowMut};
use std::hint::black_box;

use glam::Vec3;
use throng_track::{Body, DT, Law, Tally, medley, orbit};

macro_rules! components {
    ($($name:ident($value:ty)),*) => {$(
        #[derive(Clone, Copy, Default, PartialEq)]
        #[derive(bevy_ecs::component::Component)]
        #[derive(evenio::component::Component)]
        #[derive(flecs_ecs::macros::Component)]
        pub(crate) struct $name(pub $value);

        impl Borrow<$value> for $name {
            fn borrow(&self) -> &$value {
                &self.0
            }
        }

        impl BorrowMut<$value> for $name {
            fn borrow_mut(&mut self) -> &mut $value {
                &mut self.0
            }
        }
    )*};
}

components!(Position(Vec3), Velocity(Vec3), Acceleration(Vec3), Mass(f32), Charge(f32));

/// One of the eight tags that split a world into tables.
#[derive(bevy_ecs::component::Component)]
pub(crate) struct Tag<const BIT: u32>;

/// Evaluates `$add` with `$tag` bound to each tag that belongs to table number `$table`.
macro_rules! for_each_tag {
    ($table:expr, |$tag:ident| $add:expr) => {
        for_each_tag!($table, |$tag| $add, 0 1 2 3 4 5 6 7)
    };
    ($table:expr, |$tag:ident| $add:expr, $($bit:literal)*) => {$(
        if $table & (1 << $bit) != 0 {
            let $tag = $crate::components::Tag::<$bit>;
            $add;
        }
    )*};
}
pub(crate) use for_each_tag;

/// The mark of a listener, for libraries that can only find listeners by a query.
#[derive(
    bevy_ecs::component::Component, evenio::component::Component, flecs_ecs::macros::Component,
)]
pub(crate) struct Listening;

pub(crate) type Row = (Position, Velocity, Acceleration, Mass);
pub(crate) type RowRef<'a> = (&'a Position, &'a Velocity, &'a Acceleration, &'a Mass);
pub(crate) type Columns = (Vec<Position>, Vec<Velocity>, Vec<Acceleration>, Vec<Mass>);

#[inline]
pub(crate) fn row(index: usize) -> Row {
    let Body { position, velocity, acceleration, mass } = Body::new(index);
    (Position(position), Velocity(velocity), Acceleration(acceleration), Mass(mass))
}

pub(crate) fn columns(entities: usize) -> Columns {
    (0..entities).map(row).collect()
}

pub(crate) fn body((position, velocity, acceleration, mass): RowRef) -> Body {
    Body { position: position.0, velocity: velocity.0, acceleration: acceleration.0, mass: mass.0 }
}

/// The time step, hidden from the optimiser as a resource would be.
pub(crate) fn dt() -> f32 {
    black_box(DT)
}

pub(crate) fn drift(positions: &mut [Position], velocities: &[Velocity], dt: f32) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        position.0 += velocity.0 * dt;
    }
}

/// Runs system number `nth` of a job.
pub(crate) fn apply(
    (law, nth): (Law, usize),
    positions: &mut [Position],
    velocities: &mut [Velocity],
    accelerations: &mut [Acceleration],
    masses: &[Mass],
    dt: f32,
) {
    match law {
        Law::Drift => drift(positions, velocities, dt),
        Law::Orbit => orbit(positions, velocities, accelerations, masses, dt),
        Law::Medley => medley::over_slices(nth, positions, velocities, accelerations, masses, dt),
    }
}

fn orbit(
    positions: &mut [Position],
    velocities: &mut [Velocity],
    accelerations: &mut [Acceleration],
    masses: &[Mass],
    dt: f32,
) {
    let rows = positions.iter_mut().zip(velocities).zip(accelerations).zip(masses);
    for (((position, velocity), acceleration), mass) in rows {
        orbit!(position.0, velocity.0, acceleration.0, mass.0, dt);
    }
}

pub(crate) fn tally<'a>(positions: impl IntoIterator<Item = &'a Position>) -> u64 {
    positions.into_iter().map(|position| Tally::of(position.0)).sum()
}
