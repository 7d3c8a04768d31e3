//! Random operations on the component model, against a naive world that recomputes everything.
//!
//! After each operation, made directly or through commands, the two must agree on the hierarchy, on
//! scenes, on switches and activity, on the target of every binding, on what hooks have heard and in what order,
//! on which components were updated, and on the way that an event bubbled. Every combination of binding
//! options takes part. Now and then the world is replaced by its snapshot or checkpoint, which must not show.
//! `THRONG_CASES=N` runs more.

mod components;
mod naive;

use std::io::Cursor;

use components::{BINDERS, Click, PLAIN, REQUIRER, TURN, fall_back, kinds, press, take_hooks};
use naive::{Layout, Naive, Operation};
use throng::prelude::*;
use throng::{Checkpoint, Scene};

/// `number` is new in each call.
fn random_scene_operation(
    rng: &mut Rng,
    naive: &Naive,
    kinds: &[usize],
    number: usize,
) -> Operation {
    let (living, scenes) = (naive.living(), naive.scenes());
    if scenes.is_empty() || (living.len() < 12 && rng.chance(0.2)) {
        let mut pick = |()| kinds[rng.below(kinds.len() as u64) as usize];
        let (entities, template) = ([(); 3].map(&mut pick), [(); 2].map(&mut pick));
        let [second_is_child, third_is_disabled, is_entered] =
            [0.5, 0.3, 0.6].map(|it| rng.chance(it));
        let layout = Layout { entities, template, second_is_child, third_is_disabled, is_entered };
        return Operation::Load(number, layout);
    }
    let scene = scenes[rng.below(scenes.len() as u64) as usize];
    let entity = living.get(rng.below(living.len() as u64) as usize).copied();
    match (rng.below(10), entity) {
        (0, _) => Operation::Unload(scene),
        (1, _) if living.len() < 12 => Operation::SpawnTemplate,
        (2, Some(it)) if living.len() < 12 && naive.can_predict_a_copy(it) => {
            Operation::Duplicate(it)
        }
        (3..5, Some(entity)) => Operation::AddToScene(entity, scene),
        _ => Operation::Enter(scene, rng.chance(0.6)),
    }
}

fn scene(number: usize, layout: Layout) -> Scene {
    let entry = |kind: usize| (kinds()[kind].in_a_scene)();
    let ([first, second, third], [root, child]) =
        (layout.entities.map(entry), layout.template.map(entry));
    let (parent, enabled) = (u8::from(layout.second_is_child), !layout.third_is_disabled);
    let text = format!(
        "Scene: {number}
Templates: [{{Entity: 8, {root}}}, {{Entity: 9, Parent: 8, {child}}}]
Entities:
  - {{Entity: 1, {first}}}
  - {{Entity: 2, Parent: {parent}, {second}}}
  - {{Entity: 3, Enabled: {enabled}, {third}}}"
    );
    text.parse().unwrap()
}

fn random_operation(rng: &mut Rng, living: &[Entity], kinds: &[usize]) -> Operation {
    let pick = |rng: &mut Rng| kinds[rng.below(kinds.len() as u64) as usize];
    if living.len() < 3 || (living.len() < 9 && rng.chance(0.1)) {
        return Operation::Spawn(pick(rng));
    }
    let [entity, other] = [(); 2].map(|()| living[rng.below(living.len() as u64) as usize]);
    match rng.below(24) {
        0 if rng.chance(0.4) => Operation::Despawn(entity),
        1 if rng.chance(0.4) => Operation::Dispose(entity),
        // Disposing of what is still required would fail the step.
        2 => Operation::DisposeComponent(
            entity,
            Some(pick(rng)).filter(|&it| it != PLAIN[0]).unwrap_or(PLAIN[1]),
        ),
        3..5 => Operation::Remove(entity, pick(rng)),
        5..7 => Operation::Enable(entity, rng.chance(0.7)),
        7..9 => Operation::EnableComponent(entity, pick(rng), rng.chance(0.6)),
        9..13 => Operation::SetParent(entity, rng.chance(0.9).then_some(other)),
        13 => Operation::PlaceBefore(entity, other),
        14..17 => Operation::Tag(entity, rng.chance(0.7)),
        17 => Operation::SetKey(entity, Key(rng.below(12))),
        _ => Operation::Insert(entity, pick(rng)),
    }
}

fn apply(operation: Operation, world: &mut World) -> throng::Result<()> {
    let kinds = kinds();
    let id = |number: usize| world.scenes().find(|it| it.1 == number.to_string()).unwrap().0;
    match operation {
        Operation::Spawn(kind) => (kinds[kind].spawn)(world).map(drop),
        Operation::Despawn(entity) => world.despawn(entity),
        Operation::Dispose(entity) => world.dispose(entity),
        Operation::Insert(entity, kind) => (kinds[kind].insert)(world, entity),
        Operation::Remove(entity, kind) => (kinds[kind].remove)(world, entity),
        Operation::DisposeComponent(entity, kind) => (kinds[kind].dispose)(world, entity),
        Operation::Enable(entity, on) => world.set_enabled(entity, on),
        Operation::EnableComponent(entity, kind, on) => (kinds[kind].enable)(world, entity, on),
        Operation::SetParent(entity, Some(parent)) => world.set_parent(entity, parent),
        Operation::SetParent(entity, None) => world.remove_parent(entity),
        Operation::PlaceBefore(entity, sibling) => world.place_before(entity, sibling),
        Operation::Tag(entity, on) => world.set_tag(entity, "marked", on),
        Operation::SetKey(entity, key) => world.insert(entity, key),
        Operation::Duplicate(entity) => world.duplicate(entity).map(drop),
        Operation::Load(number, layout) if layout.is_entered => {
            world.load_scene(&scene(number, layout)).map(drop)
        }
        Operation::Load(number, layout) => world.preload_scene(&scene(number, layout)).map(drop),
        Operation::Enter(scene, true) => world.enter_scene(id(scene)),
        Operation::Enter(scene, false) => world.leave_scene(id(scene)),
        Operation::Unload(scene) => world.unload_scene(id(scene)),
        Operation::AddToScene(entity, scene) => world.add_to_scene(entity, id(scene)),
        Operation::SpawnTemplate => world.spawn_template("8").map(drop),
    }
}

/// Each case has the plain kinds, three binders in turn, and one at random. Every other case has scenes.
fn run_case(seed: u64, sabotage: fn(&mut Naive)) -> Result<(), String> {
    let rng = &mut Rng::new(seed, 0, "case");
    let binders = [0, 1, 2]
        .map(|it| 3 * (seed / 2) + it)
        .into_iter()
        .chain([rng.bits()])
        .map(|it| (it % BINDERS as u64) as usize);
    let in_play: Vec<usize> = binders.chain(PLAIN).chain([REQUIRER]).collect();
    let (mut world, mut naive) = (World::new(), Naive::default());
    let _turn = TURN.lock();
    take_hooks();
    for number in 0..150 {
        let living = naive.living();
        let operation = match seed % 2 == 1 && rng.chance(0.25) {
            true => random_scene_operation(rng, &naive, &in_play, number),
            false => random_operation(rng, &living, &in_play),
        };
        let allowed = naive.allows(operation);
        let in_step = allowed && rng.chance(0.2);
        let accepted = if in_step {
            let command = move |mut commands: Commands| {
                let messenger = commands.spawn(());
                commands.queue(messenger, move |world, messenger| {
                    world.despawn(messenger)?;
                    apply(operation, world)
                });
            };
            if let Some(&target) = living.get(rng.below(living.len() as u64) as usize) {
                world.send(target, Click);
                naive.click(target);
            }
            naive.step(operation);
            Schedule::new().on(press).system(fall_back).system(command).step(&mut world).is_ok()
        } else {
            allowed.then(|| naive.apply(operation));
            apply(operation, &mut world).is_ok()
        };
        if rng.chance(0.1) {
            world.restore(&world.snapshot().unwrap()).unwrap();
        } else if rng.chance(0.03) {
            let mut file = Vec::new();
            world.write_checkpoint(&mut file, "").unwrap();
            (world, _) = Checkpoint::open(Cursor::new(file)).unwrap().restore().unwrap();
        }
        sabotage(&mut naive);
        world.validate();
        let hooks = take_hooks();
        let outcome =
            if accepted == allowed { Ok(()) } else { Err(format!("accepted: {accepted}")) }
                .and_then(|()| if in_step { Ok(()) } else { naive.check_order(&hooks) })
                .and_then(|()| naive.compare(&world, hooks));
        outcome.map_err(|difference| {
            format!("seed {seed}, operation {number}, {operation:?}: {difference}")
        })?;
    }
    Ok(())
}

#[test]
fn the_component_model_agrees_with_a_naive_world() {
    let cases =
        std::env::var("THRONG_CASES").map_or(BINDERS as u64, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        run_case(seed, |_| ()).unwrap_or_else(|difference| panic!("{difference}"));
    }
}

#[test]
fn the_comparison_notices_a_binding_that_ignores_its_tag() {
    assert!((0..60).any(|seed| run_case(seed, |naive| naive.ignores_tags = true).is_err()));
}

#[test]
fn the_comparison_notices_a_binding_that_ignores_its_scene() {
    assert!((0..60).any(|seed| run_case(seed, |naive| naive.ignores_scenes = true).is_err()));
}
