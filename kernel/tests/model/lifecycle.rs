//! Hooks fire once for each change, in a defined order, and things are disposed of at the end of a step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use throng::Error;

use crate::*;

#[test]
fn a_component_that_is_added_disabled_activates_once_when_enabled() {
    let mut world = World::new();
    let entity = world.spawn(()).unwrap();
    world.set_enabled(entity, false).unwrap();
    world.insert(entity, A).unwrap();
    world.set_component_enabled::<A>(entity, false).unwrap();
    world.set_enabled(entity, true).unwrap();
    assert_eq!(hooks(), "added 0.A");
    (0..2).for_each(|_| world.set_component_enabled::<A>(entity, true).unwrap());
    assert_eq!(hooks(), "on 0.A");
}

#[test]
fn a_child_enabled_under_a_disabled_parent_activates_once_with_it() {
    let mut world = World::new();
    let chain = chain(&mut world, 2, A);
    chain.iter().for_each(|&entity| world.set_enabled(entity, false).unwrap());
    assert_eq!(hooks(), "off 1.A, off 0.A");
    world.set_enabled(chain[1], true).unwrap();
    assert_eq!(hooks(), "");
    world.set_enabled(chain[0], true).unwrap();
    assert_eq!(hooks(), "on 0.A, on 1.A");
}

#[test]
fn moving_under_a_disabled_parent_deactivates_the_subtree_once() {
    let mut world = World::new();
    let (chain, parents) = (chain(&mut world, 2, A), world.spawn_batch([(); 2]).unwrap().to_vec());
    for parent in parents {
        world.set_enabled(parent, false).unwrap();
        world.set_parent(chain[0], parent).unwrap();
    }
    assert_eq!(hooks(), "off 1.A, off 0.A");
}

#[test]
fn teardown_mirrors_set_up() {
    let mut world = World::new();
    let (parent, child) = (world.spawn((B, A)).unwrap(), world.spawn(A).unwrap());
    world.set_parent(child, parent).unwrap();
    assert_eq!(hooks(), "added 0.A, added 0.B, on 0.A, on 0.B, added 1.A, on 1.A");
    world.despawn(parent).unwrap();
    assert_eq!(hooks(), "off 1.A, off 0.B, off 0.A, removing 1.A, removing 0.B, removing 0.A");
}

#[test]
fn removing_two_components_from_an_entity_with_one_fires_for_that_one() {
    let mut world = World::new();
    let entity = chain(&mut world, 1, A)[0];
    world.remove::<(A, B)>(entity).unwrap();
    assert_eq!(hooks(), "off 0.A, removing 0.A");
}

#[test]
fn overwriting_ends_one_life_and_begins_another() {
    let mut world = World::new();
    let entity = chain(&mut world, 1, (A, B))[0];
    world.insert(entity, (A, Value(1))).unwrap();
    assert_eq!(hooks(), "off 0.A, removing 0.A, added 0.A, on 0.A");
}

#[test]
fn a_refused_change_fires_no_hook() {
    let mut world = World::new();
    let entity = chain(&mut world, 1, A)[0];
    world.spawn(Key(1)).unwrap();
    assert!(world.replace::<A>(entity, Key(1)).is_err());
    assert_eq!(hooks(), "");
}

#[test]
fn an_add_hook_that_despawns_its_entity_leaves_a_dead_id_and_drops_once() {
    #[derive(Component, Clone)]
    struct Mayfly(Arc<()>);

    impl Hooks for Mayfly {
        fn added(&mut self, mut hook: Hook) {
            hook.commands.despawn(hook.entity);
        }
    }

    let (mut world, token) = (World::new(), Arc::new(()));
    let entity = world.spawn(Mayfly(token.clone())).unwrap();
    assert_eq!((world.contains(entity), Arc::strong_count(&token)), (false, 1));
    world.validate();
}

#[test]
fn a_hook_reads_the_world_but_for_its_own_component_which_it_changes() {
    #[derive(Component, Clone)]
    struct Heir(u64);

    impl Hooks for Heir {
        fn activated(&mut self, hook: Hook) {
            assert!(hook.get::<Self>(hook.entity).is_none());
            let parent = hook.hierarchy().parent(hook.entity).and_then(|it| hook.get::<Self>(it));
            self.0 =
                parent.map_or(0, |parent| parent.0) + hook.get::<Value>(hook.entity).unwrap().0;
        }
    }

    let mut world = World::new();
    let chain = chain(&mut world, 3, (Heir(0), Value(5)));
    [false, true].into_iter().for_each(|on| world.set_enabled(chain[0], on).unwrap());
    assert_eq!(world.get::<Heir>(chain[2]).unwrap().0, 15);
}

#[test]
fn hooks_that_trigger_each_other_for_ever_end_in_an_error() {
    #[derive(Component, Clone)]
    struct Flicker;

    impl Hooks for Flicker {
        fn activated(&mut self, mut hook: Hook) {
            hook.commands.set_enabled(hook.entity, false);
        }

        fn deactivated(&mut self, mut hook: Hook) {
            hook.commands.set_enabled(hook.entity, true);
        }
    }

    let mut world = World::new();
    let error = world.spawn(Flicker).unwrap_err().to_string();
    assert!(
        error.starts_with("the hooks of `Flicker` are still issuing commands after 1000 rounds"),
        "{error}"
    );
    world.spawn(A).unwrap();
    assert_eq!(hooks(), "added 1.A, on 1.A");
}

#[test]
fn hooks_that_multiply_end_before_memory_does() {
    #[derive(Component, Clone)]
    struct Hydra;

    impl Hooks for Hydra {
        fn added(&mut self, mut hook: Hook) {
            (0..1100).for_each(|_| _ = hook.commands.spawn(Self));
        }
    }

    assert!(matches!(World::new().spawn(Hydra), Err(Error::RunawayHooks { rounds: 1, .. })));
}

#[test]
fn after_a_hook_panics_hooks_and_their_commands_still_work() {
    #[derive(Component, Clone)]
    struct Fuse(u8);

    impl Hooks for Fuse {
        fn added(&mut self, mut hook: Hook) {
            match self.0 {
                0 => panic!("a hook"),
                1 => _ = hook.commands.spawn(Self(0)),
                _ => hook.commands.insert(hook.entity, B),
            }
        }
    }

    let mut world = World::new();
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn(Fuse(1)))).is_err());
    let entity = world.spawn(Fuse(2)).unwrap();
    assert!(world.has::<B>(entity));
    world.validate();
}

#[test]
fn disposing_removes_only_that_and_only_at_the_end_of_the_step() {
    let mut world = World::new();
    let all = world.spawn_batch(vec![(A, B); 3]).unwrap().to_vec();
    let [gone, stripped, renewed] = all[..] else { unreachable!() };
    let dispose = move |mut commands: Commands| {
        (0..2).for_each(|_| commands.dispose(gone));
        [gone, stripped, renewed].into_iter().for_each(|it| commands.dispose_component::<A>(it));
        commands.insert(renewed, A);
    };
    let still_there = |all: Query<(&A, &B)>| assert_eq!(all.count(), 3);
    Schedule::new().system(dispose).stage("later").system(still_there).step(&mut world).unwrap();
    assert_eq!([gone, stripped, renewed].map(|it| world.has::<A>(it)), [false, false, true]);
    assert_eq!([gone, stripped, renewed].map(|it| world.has::<B>(it)), [false, true, true]);
}

#[test]
fn a_panic_in_a_hook_or_a_drop_waits_until_the_operation_is_complete() {
    #[derive(Component, Clone)]
    struct Grumpy;

    impl Hooks for Grumpy {
        fn deactivated(&mut self, _: Hook) {
            panic!("a hook");
        }
    }

    #[derive(Component, Clone)]
    struct Brittle;

    impl Drop for Brittle {
        fn drop(&mut self) {
            panic!("a drop");
        }
    }

    #[derive(Component, Clone, Default)]
    struct Needy(#[bind] Binding<Value>);

    let mut world = World::new();
    let (chain, brittle) = (chain(&mut world, 2, (A, Grumpy)), world.spawn(Brittle).unwrap());
    assert!(catch_unwind(AssertUnwindSafe(|| world.despawn(chain[0]))).is_err());
    assert_eq!((world.len(), &*hooks()), (1, "off 1.A, off 0.A, removing 1.A, removing 0.A"));
    assert!(
        catch_unwind(AssertUnwindSafe(|| world.replace::<Brittle>(brittle, Needy::default())))
            .is_err()
    );
    assert!(world.has::<Needy>(brittle) && !world.is_component_active::<Needy>(brittle));
    world.despawn(brittle).unwrap();
}

#[test]
fn a_panic_in_a_plain_edit_leaves_the_commands_of_hooks_waiting() {
    #[derive(Component, Clone)]
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("as planned");
        }
    }
    #[derive(Component, Clone)]
    struct Fuse;
    #[derive(Component, Clone)]
    struct Lit;
    #[derive(Component, Clone)]
    struct Torch;
    impl Hooks for Torch {
        fn added(&mut self, mut hook: Hook) {
            hook.commands.insert(hook.entity, Lit);
        }
    }
    #[derive(Component, Clone)]
    struct Miner;
    impl Hooks for Miner {
        fn added(&mut self, mut hook: Hook) {
            hook.commands.queue(hook.entity, |world, miner| {
                let bomb = world.spawn((Bomb, Fuse))?;
                world.insert(miner, Torch)?;
                assert!(catch_unwind(AssertUnwindSafe(|| world.remove::<Bomb>(bomb))).is_err());
                Ok(())
            });
        }
    }

    let mut world = World::new();
    let miner = world.spawn(Miner).unwrap();
    assert!(world.has::<Lit>(miner));
}
