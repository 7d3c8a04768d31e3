//! Diffusion in a `Field`, and in a loop over two plain arrays that is vectorised and parallel.

use multiversion::multiversion;
use rayon::prelude::*;
use throng::prelude::*;
use throng_sim::space::{Field, Space};
use throng_track::{Clock, Form, Job, mix};

const RATE: f64 = 0.2;
/// So little that the values stay far from 0, however often a step is timed.
const DECAY: f64 = 1e-4;

#[derive(Resource, Clone)]
struct Heat(Field);

fn first_values(side: usize) -> impl Iterator<Item = f64> {
    let mut rng = Rng::new(0, 0, "heat");
    (0..side * side).map(move |_| rng.uniform())
}

fn checksum(values: &[f64]) -> u64 {
    values.iter().map(|value| value.to_bits()).fold(0, mix)
}

pub(crate) fn time(side: usize, clock: Clock) {
    let space = Space::periodic(Vec2::ZERO, Vec2::splat(side as f32)).expect("it has sides");
    let mut field = Field::new(space, &[side as u32; 2]).expect("it fits in memory");
    field.values_mut().iter_mut().zip(first_values(side)).for_each(|(cell, value)| *cell = value);
    let mut world = World::new();
    world.insert_resource(Heat(field));
    clock.time(
        (world, Schedule::new().system(|mut heat: ResMut<Heat>| heat.0.diffuse(RATE, DECAY))),
        |(world, schedule)| schedule.step(world).expect("the schedule is valid"),
        |(world, _)| checksum(world.resource::<Heat>().expect("it was added").0.values()),
    );
}

pub(crate) fn hand_forms(job: Job) -> Vec<Form> {
    let Job::Diffuse(side) = job else { return Vec::new() };
    let form = |rows: usize| {
        Form::new(format!("two arrays, the widest vectors, {rows} rows a task"), move |clock| {
            let step = |[old, new]: &mut [Vec<f64>; 2]| {
                let tasks = new.par_chunks_mut(rows * side).enumerate();
                tasks.for_each(|(task, new)| some_rows(old, new, side, task * rows));
                std::mem::swap(old, new);
            };
            clock.time([first_values(side).collect(), vec![0.0; side * side]], step, |it| {
                checksum(&it[0])
            });
        })
    };
    [16, side.div_ceil(2)].map(|rows| form(rows).in_pool()).into()
}

#[multiversion(targets("x86_64+avx512vbmi2+avx512dq+avx512vl", "x86_64+avx2"))]
fn some_rows(old: &[f64], new: &mut [f64], side: usize, first: usize) {
    let (own, share) = ((1.0 - DECAY) * (1.0 - 4.0 * RATE), (1.0 - DECAY) * RATE);
    for (new, y) in new.chunks_exact_mut(side).zip(first..) {
        let row = |y: usize| &old[y % side * side..][..side];
        let (above, here, below) = (row(y + side - 1), row(y), row(y + 1));
        let value =
            |x: usize, beside: f64| own * here[x] + share * beside + share * (above[x] + below[x]);
        for x in 1..side - 1 {
            new[x] = value(x, here[x - 1] + here[x + 1]);
        }
        new[0] = value(0, here[side - 1] + here[1]);
        new[side - 1] = value(side - 1, here[side - 2] + here[0]);
    }
}
