//! Propagating transforms: breadth first until there are enough subtrees, then a task for each.
//!
//! Like `bevy_transform`, it shares one query between tasks without checks, since subtrees do not
//! overlap. Unlike it, it knows that the whole tree has moved, and neither reads nor writes a tick.
#![allow(unsafe_code)]

use bevy_ecs::prelude::*;
use bevy_tasks::ComputeTaskPool;
use glam::Affine3A;
use throng_track::{BRANCHING, Clock, Form, Pose, THREADS, transform_digest};

use super::Executor;

#[derive(Component)]
struct Transform(Pose);

#[derive(Component)]
struct Global(Affine3A);

type Nodes<'w, 's> =
    Query<'w, 's, (&'static Transform, &'static mut Global, Option<&'static Children>)>;

pub(super) fn forms(nodes: usize) -> Vec<Form> {
    vec![Form::new("parallel, a task for each subtree", move |clock| time(nodes, clock))]
}

fn time(nodes: usize, clock: Clock) {
    let mut world = World::new();
    let rows = (0..nodes).map(|node| (Transform(Pose::new(node)), Global(Affine3A::IDENTITY)));
    let handles: Vec<Entity> = world.spawn_batch(rows).collect();
    let parents = (1..nodes).map(|node| (handles[node], ChildOf(handles[(node - 1) / BRANCHING])));
    world.insert_batch(parents);

    let root = handles[0];
    let mut schedule = Executor::Single.schedule();
    schedule.add_systems(move |nodes: Nodes| propagate(root, &nodes));
    let run = |world: &mut World| {
        world.get_mut::<Transform>(root).expect("it is alive").0.translation.x += 1.0;
        schedule.run(world);
    };
    clock.time(world, run, |world| {
        transform_digest(world.query::<&Global>().iter(world).map(|it| it.0))
    });
}

fn propagate(root: Entity, nodes: &Nodes) {
    let mut frontier = vec![(root, None)];
    while !frontier.is_empty() && frontier.len() < 16 * THREADS {
        let with_children = |(node, parent): (Entity, Option<Affine3A>)| {
            // SAFETY: no other task is running yet.
            let (global, children) = unsafe { visit(node, parent.as_ref(), nodes) };
            children.iter().map(move |&child| (child, Some(*global)))
        };
        frontier = frontier.into_iter().flat_map(with_children).collect();
    }
    ComputeTaskPool::get().scope(|tasks| {
        for (node, parent) in &frontier {
            // SAFETY: the subtrees of one level do not overlap.
            tasks.spawn(async move { unsafe { descend(*node, parent.as_ref(), nodes) } });
        }
    });
}

/// # Safety
/// No other thread visits this subtree.
unsafe fn descend(node: Entity, parent: Option<&Affine3A>, nodes: &Nodes) {
    // SAFETY: the caller's promise.
    unsafe {
        let (global, children) = visit(node, parent, nodes);
        children.iter().for_each(|&child| descend(child, Some(global), nodes));
    }
}

/// # Safety
/// Nobody else visits this node while the result lives.
#[inline(always)]
unsafe fn visit<'a>(
    node: Entity,
    parent: Option<&Affine3A>,
    nodes: &'a Nodes,
) -> (&'a Affine3A, &'a [Entity]) {
    // SAFETY: the caller's promise.
    let (transform, mut global, children) =
        unsafe { nodes.get_unchecked(node) }.expect("it is alive");
    global.bypass_change_detection().0 = transform.0.under(parent);
    (&Ref::from(global).into_inner().0, children.map_or(&[], |children| children))
}
