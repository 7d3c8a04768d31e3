//! The limit: loops written by hand on plain vectors.
//!
//! An entity is an index here, with no generation to check and no table to find. So on look-ups and
//! events this is a bound that no general library can reach.

mod motion;
mod sparse;
mod tree;

use glam::Vec3;
use rayon::prelude::*;
use throng_track::{Body, Form, Job, digest};

/// The ways to do a job by hand. The epidemic needs Throng's random streams, and is written beside
/// Throng's side.
pub fn forms(job: Job) -> Vec<Form> {
    let form = match job {
        Job::Move(job) | Job::Schedule(job) => return motion::forms(job),
        Job::Spawn(entities) => return spawn_forms(entities),
        Job::Change(job) => {
            Form::new("bitset with a summary", move |c| sparse::changes(job, c)).in_pool()
        }
        Job::Send(job) => Form::new("queue and bitset", move |clock| sparse::send(job, clock)),
        Job::Publish(job) if job.apart => return Vec::new(),
        Job::Publish(job) => {
            Form::new("bitset over one table", move |clock| sparse::publish(job, clock))
        }
        Job::Toggle(entities) => Form::new("bitset", move |clock| sparse::toggle(entities, clock)),
        Job::AddRemove(entities) => {
            Form::new("column and bitset", move |clock| sparse::add_remove(entities, clock))
        }
        Job::Lookup { entities, reads, .. } => {
            Form::new("index", move |clock| sparse::lookup(entities, reads, clock))
        }
        Job::Propagate { nodes, .. } => {
            Form::new("level by level, two threads", move |clock| tree::time(nodes, clock))
                .in_pool()
        }
        _ => return Vec::new(),
    };
    vec![form]
}

#[derive(Default)]
struct Table {
    positions: Vec<Vec3>,
    velocities: Vec<Vec3>,
    accelerations: Vec<Vec3>,
    masses: Vec<f32>,
}

impl Table {
    fn new(indices: impl Iterator<Item = usize> + Clone) -> Self {
        let bodies = || indices.clone().map(Body::new);
        Self {
            positions: bodies().map(|body| body.position).collect(),
            velocities: bodies().map(|body| body.velocity).collect(),
            accelerations: bodies().map(|body| body.acceleration).collect(),
            masses: bodies().map(|body| body.mass).collect(),
        }
    }

    fn body(&self, row: usize) -> Body {
        Body {
            position: self.positions[row],
            velocity: self.velocities[row],
            acceleration: self.accelerations[row],
            mass: self.masses[row],
        }
    }

    fn checksum(&self) -> u64 {
        digest((0..self.masses.len()).map(|row| self.body(row)))
    }
}

fn spawn_forms(entities: usize) -> Vec<Form> {
    let form = |name, spawn: fn(usize) -> Table| {
        let run = move |table: &mut Table| *table = spawn(entities);
        Form::new(name, move |clock| {
            clock.time_fresh(Table::default, run, |table| table.checksum())
        })
    };
    let parallel = |entities| {
        let bodies = || (0..entities).into_par_iter().map(Body::new);
        Table {
            positions: bodies().map(|body| body.position).collect(),
            velocities: bodies().map(|body| body.velocity).collect(),
            accelerations: bodies().map(|body| body.acceleration).collect(),
            masses: bodies().map(|body| body.mass).collect(),
        }
    };
    vec![
        form("one thread", |entities| Table::new(0..entities)),
        form("two threads", parallel).in_pool(),
    ]
}
