//! Moving entities in the same vector instructions as Throng, with all systems fused block by block.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::Vec3;
use multiversion::multiversion;
use rayon::prelude::*;
use throng_track::{Clock, Form, Law, Motion, medley, orbit, scattered};

use super::Table;
use crate::components::dt;

/// The rows that all systems pass over before the next are touched. They fit the first-level cache.
const BLOCK: usize = 512;
/// The least number of blocks in one parallel task.
const TASK: usize = 32;

pub(super) fn forms(job: Motion) -> Vec<Form> {
    vec![
        Form::new("widest vectors, fused, one thread", move |clock| time(job, false, clock)),
        Form::new("widest vectors, fused, two threads", move |clock| time(job, true, clock))
            .in_pool(),
    ]
}

fn time(job: Motion, parallel: bool, clock: Clock) {
    // Disabled entities are simply left out.
    let mut disabled = scattered(job.entities, job.disabled);
    disabled.sort_unstable();
    let table = |first| {
        let indices = (first..job.entities).step_by(job.tables);
        match disabled.len() {
            0 => Table::new(indices),
            _ => Table::new(indices.filter(|i| disabled.binary_search(i).is_err())),
        }
    };
    let tables: Vec<_> = (0..job.tables).map(table).collect();

    let block = |(p, v, a, m): (&mut [Vec3], &mut [Vec3], &mut [Vec3], &[f32])| {
        for nth in 0..job.systems {
            match job.law {
                Law::Drift => drift(cast_slice_mut(p), cast_slice(v), dt()),
                Law::Orbit => orbit(p, v, a, m, dt()),
                Law::Medley => part_of_medley(nth, p, v, a, m, dt()),
            }
        }
    };
    let serial = |Table { positions: p, velocities: v, accelerations: a, masses: m }: &mut _| {
        let blocks = p.chunks_mut(BLOCK).zip(v.chunks_mut(BLOCK)).zip(a.chunks_mut(BLOCK));
        blocks.zip(m.chunks(BLOCK)).for_each(|(((p, v), a), m)| block((p, v, a, m)));
    };
    let split = |Table { positions: p, velocities: v, accelerations: a, masses: m }: &mut _| {
        let (p, v, a) = (p.par_chunks_mut(BLOCK), v.par_chunks_mut(BLOCK), a.par_chunks_mut(BLOCK));
        (p, v, a, m.par_chunks(BLOCK)).into_par_iter().with_min_len(TASK).for_each(block);
    };
    let run = |tables: &mut Vec<Table>| match parallel {
        true => tables.par_iter_mut().with_min_len(TASK).for_each(split),
        false => tables.iter_mut().for_each(serial),
    };
    clock.time(tables, run, |tables| tables.iter().map(Table::checksum).fold(0, u64::wrapping_add));
}

#[multiversion(targets("x86_64+avx512vbmi2+avx512dq+avx512vl", "x86_64+avx2"))]
fn drift(positions: &mut [f32], velocities: &[f32], dt: f32) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        *position += velocity * dt;
    }
}

#[multiversion(targets("x86_64+avx512vbmi2+avx512dq+avx512vl", "x86_64+avx2"))]
fn orbit(
    positions: &mut [Vec3],
    velocities: &mut [Vec3],
    accelerations: &mut [Vec3],
    masses: &[f32],
    dt: f32,
) {
    let rows = positions.iter_mut().zip(velocities).zip(accelerations).zip(masses);
    for (((position, velocity), acceleration), mass) in rows {
        orbit!(*position, *velocity, *acceleration, *mass, dt);
    }
}

#[multiversion(targets("x86_64+avx512vbmi2+avx512dq+avx512vl", "x86_64+avx2"))]
fn part_of_medley(nth: usize, p: &mut [Vec3], v: &mut [Vec3], a: &mut [Vec3], m: &[f32], dt: f32) {
    medley::over_slices(nth, p, v, a, m, dt);
}
