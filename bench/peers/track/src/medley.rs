//! The eight different systems of the `medley` workload, each on its own columns of a body.

use std::borrow::{Borrow, BorrowMut};

use glam::Vec3;

/// A spring towards the origin.
#[inline]
pub fn pull(acceleration: &mut Vec3, position: Vec3) {
    *acceleration = position * -0.05;
}

/// Gravity.
#[inline]
pub fn weigh(acceleration: &mut Vec3) {
    acceleration.y -= 9.81;
}

/// The air's resistance.
#[inline]
pub fn drag(acceleration: &mut Vec3, velocity: Vec3, mass: f32) {
    *acceleration -= velocity * (0.1 / mass);
}

/// One step of the velocity.
#[inline]
pub fn kick(velocity: &mut Vec3, acceleration: Vec3, dt: f32) {
    *velocity += acceleration * dt;
}

/// A limit to the speed along each axis.
#[inline]
pub fn limit(velocity: &mut Vec3) {
    *velocity = velocity.min(Vec3::splat(50.0)).max(Vec3::splat(-50.0));
}

/// One step of the position.
#[inline]
fn fly(position: &mut Vec3, velocity: Vec3, dt: f32) {
    *position += velocity * dt;
}

/// The ground.
#[inline]
pub fn bounce(position: &mut Vec3, velocity: &mut Vec3) {
    let reflection = if position.y < 0.0 { -0.9 } else { 1.0 };
    position.y *= reflection;
    velocity.y *= reflection;
}

/// A periodic edge.
#[inline]
pub fn wrap(position: &mut Vec3) {
    position.x -= if position.x > 60.0 { 120.0 } else { 0.0 };
}

/// Runs system number `nth` over slices. It touches only the columns that the system has.
#[inline(always)]
pub fn over_slices(
    nth: usize,
    positions: &mut [impl BorrowMut<Vec3>],
    velocities: &mut [impl BorrowMut<Vec3>],
    accelerations: &mut [impl BorrowMut<Vec3>],
    masses: &[impl Borrow<f32>],
    dt: f32,
) {
    let p = positions.iter_mut().map(BorrowMut::borrow_mut);
    let v = velocities.iter_mut().map(BorrowMut::borrow_mut);
    let a = accelerations.iter_mut().map(BorrowMut::borrow_mut);
    match nth {
        0 => a.zip(p).for_each(|(a, p)| pull(a, *p)),
        1 => a.for_each(weigh),
        2 => a.zip(v).zip(masses).for_each(|((a, v), m)| drag(a, *v, *m.borrow())),
        3 => v.zip(a).for_each(|(v, a)| kick(v, *a, dt)),
        4 => v.for_each(limit),
        5 => p.zip(v).for_each(|(p, v)| fly(p, *v, dt)),
        6 => p.zip(v).for_each(|(p, v)| bounce(p, v)),
        _ => p.for_each(wrap),
    }
}
