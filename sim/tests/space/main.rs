//! Space, against brute force.

mod field;
mod field_files;
mod field_shares;
mod grid;
mod in_place;
mod search;
mod verlet;

use throng::prelude::*;
use throng_sim::space::{Real, Space, Vector};

/// A position, whichever kind of vector a test reads it as.
#[derive(Component, Clone, Copy)]
struct Position([f64; 3]);

impl Position {
    fn of<V: Vector>(&self) -> V {
        V::from_fn(|axis| V::Real::from_f64(self.0[axis]))
    }
}

/// A box of any shape, origin and periodicity, with sides of about `scale`.
fn any_space<V: Vector>(rng: &mut Rng, scale: f64) -> Space<V> {
    let origin = [0.0, 1.0, -30.0][rng.below(3) as usize];
    let low = [(); 3].map(|()| origin * scale * rng.uniform());
    let high = low.map(|low| low + scale * (0.2 + rng.uniform()));
    let periodic = [(); 3].map(|()| rng.chance(0.6));
    Space::new(Position(low).of(), Position(high).of(), &periodic[..V::AXES]).unwrap()
}

/// Mostly inside the box; else on a face, or outside.
fn any_position<V: Vector>(rng: &mut Rng, space: &Space<V>) -> Position {
    Position([0, 1, 2].map(|axis| {
        let (low, high) = (space.low()[axis % V::AXES].into(), space.high()[axis % V::AXES].into());
        match rng.below(20) {
            0 => low,
            1 => high,
            2 => low + (high - low) * (5.0 * rng.uniform() - 2.0),
            _ => low + (high - low) * rng.uniform(),
        }
    }))
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn shuffle_rows(world: &mut World, seed: u64) {
    let rng = Rng::new(seed, 0, "shuffle");
    world.sort_rows(|key: &Key| rng.fork(key.0).bits()).unwrap();
}
