//! bevy_ecs, with its `multi_threaded` feature.
//!
//! Wherever no reader needs them, writes bypass change detection. The task pool has two threads,
//! and the calling thread helps them, as it does in any Bevy program.

mod changes;
mod events;
mod motion;
mod structure;
mod tree;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use throng_track::{Form, Job, THREADS, digest};

use crate::components::{RowRef, body, row};

/// The ways in which bevy_ecs can do a job. The epidemic needs Throng's random streams, and is
/// written beside Throng's side.
pub fn forms(job: Job) -> Vec<Form> {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    match job {
        Job::Move(job) => motion::forms(job),
        Job::Schedule(job) => motion::schedule_forms(job),
        Job::Change(job) => changes::forms(job),
        Job::Send(job) => events::send_forms(job),
        Job::Publish(job) => events::publish_forms(job),
        Job::Toggle(entities) => structure::toggle_forms(entities),
        Job::AddRemove(entities) => structure::add_remove_forms(entities),
        Job::Spawn(entities) => structure::spawn_forms(entities),
        Job::Lookup { entities, reads, .. } => structure::lookup_forms(entities, reads),
        Job::Propagate { nodes, .. } => tree::forms(nodes),
        Job::Churn(_)
        | Job::Epidemic { .. }
        | Job::NetworkEpidemic(_)
        | Job::Town(_)
        | Job::Ants(_)
        | Job::Diffuse(_)
        | Job::Classic { .. }
        | Job::Particles { .. }
        | Job::WolfSheep { .. }
        | Job::Melt { .. }
        | Job::Flock { .. } => Vec::new(),
    }
}

/// Which of bevy's executors runs a schedule. Queries can be parallel under either.
#[derive(Clone, Copy)]
pub enum Executor {
    /// One system at a time, on the calling thread.
    Single,
    /// Systems overlap, on the task pool.
    Multi,
}

impl Executor {
    /// An empty schedule with this executor.
    pub fn schedule(self) -> Schedule {
        let mut schedule = Schedule::default();
        match self {
            Self::Single => schedule.set_executor(SingleThreadedExecutor::new()),
            Self::Multi => schedule.set_executor(MultiThreadedExecutor::new()),
        };
        schedule
    }
}

fn populate(entities: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let handles = world.spawn_batch((0..entities).map(row)).collect();
    (world, handles)
}

fn checksum(world: &mut World) -> u64 {
    digest(world.query::<RowRef>().iter(world).map(body))
}
