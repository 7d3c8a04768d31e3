//! A hierarchy of transforms: moved as a whole, or changed here and there.

use throng::glam::{Affine3A, Quat};
use throng::prelude::*;
use throng_track::{BRANCHING, Clock, Pose, transform_digest};

use super::{step, stir};

#[derive(Component, Clone)]
#[component(requires(Global))]
struct Transform {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

#[derive(Component, Clone, Default)]
struct Global(Affine3A);

#[derive(Component, Clone)]
struct Wind;

#[derive(Component, Clone, Default)]
struct Sail {
    #[bind(source = Parents)]
    wind: Binding<Wind>,
}

fn with_propagation(schedule: Schedule) -> Schedule {
    schedule.propagate(
        |parent: Option<&Global>, &Transform { translation, rotation, scale }: &Transform| {
            Global(Pose { translation, rotation, scale }.under(parent.map(|parent| &parent.0)))
        },
    )
}

fn tree(nodes: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let transforms = (0..nodes)
        .map(Pose::new)
        .map(|Pose { translation, rotation, scale }| Transform { translation, rotation, scale });
    let handles = world.spawn_batch(transforms).expect("the nodes fit in memory").to_vec();
    for node in 1..nodes {
        world.set_parent(handles[node], handles[(node - 1) / BRANCHING]).expect("it is a tree");
    }
    (world, handles)
}

fn nudge(world: &mut World, node: Entity) {
    world.get_mut::<Transform>(node).expect("it is alive").translation.x += 1.0;
}

pub(super) fn propagate(nodes: usize, stirred: bool, clock: Clock) {
    let ((mut world, handles), mut schedule) = (tree(nodes), with_propagation(Schedule::new()));
    if stirred {
        stir(&mut world, &handles);
    }
    let run = |world: &mut World| {
        nudge(world, handles[0]);
        step(&mut schedule, world);
    };
    clock.time(world, run, |world| {
        transform_digest(world.query::<&Global>().expect("it only reads").iter().map(|it| it.0))
    });
}

/// Inner nodes have wind, and each leaf a sail that is bound to the nearest. The changes are to random
/// leaves and their parents, so that each concerns as many nodes in a small tree as in a large one.
pub(super) fn churn(nodes: usize, clock: Clock) {
    let (mut world, handles) = tree(nodes);
    let (inner, leaves) = handles.split_at(nodes.div_ceil(BRANCHING));
    inner.iter().for_each(|&node| world.insert(node, Wind).expect("it is alive"));
    leaves.iter().for_each(|&node| world.insert(node, Sail::default()).expect("it is alive"));
    let (twigs, leaves) = (inner[inner.len() / BRANCHING..].to_vec(), leaves.to_vec());

    let change = move |world: &mut World| -> throng::Result<()> {
        let (mut rng, mut last) =
            (world.rng("churn"), Rng::new(world.seed(), world.steps() - 1, "churn"));
        let pick = |rng: &mut Rng, from: &[Entity]| from[rng.below(from.len() as u64) as usize];
        for _ in 0..10 {
            world.set_enabled(pick(&mut last, &twigs), true)?;
            world.set_enabled(pick(&mut rng, &twigs), false)?;
            world.set_component_enabled::<Wind>(pick(&mut last, &twigs), true)?;
            world.set_component_enabled::<Wind>(pick(&mut rng, &twigs), false)?;
        }
        for _ in 0..30 {
            world.set_parent(pick(&mut rng, &leaves), pick(&mut rng, &twigs))?;
            nudge(world, pick(&mut rng, &twigs));
        }
        Ok(())
    };
    let refit = |sail: &Sail, _: Changed<Sail>| assert!(sail.wind.entity().is_some());
    let mut schedule = with_propagation(Schedule::new().exclusive(change)).each(refit);
    clock.time(world, |world| step(&mut schedule, world), |world| world.state_hash());
}
