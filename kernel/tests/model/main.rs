//! The component model's promises, one test each, through the public API.

mod bindings;
mod bubbling;
mod hierarchy;
mod lifecycle;
mod propagation;
mod requirements;
mod update;

use std::cell::RefCell;

use throng::prelude::*;

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// The hooks that this thread has fired since the last call.
fn hooks() -> String {
    LOG.take().join(", ")
}

/// Logs a type's hooks as `added 3.Type`, `on ..`, `off ..` and `removing ..`, with the entity's slot.
macro_rules! logs_hooks {
    ($($Type:ident),+) => {$(
        impl Hooks for $Type {
            logs_hooks!(@ $Type: added "added", activated "on", deactivated "off", removing "removing");
        }
    )+};
    (@ $Type:ident: $($hook:ident $word:literal),+) => {$(
        fn $hook(&mut self, hook: Hook) {
            let entry = format!("{} {}.{}", $word, hook.entity.index(), stringify!($Type));
            crate::LOG.with_borrow_mut(|log| log.push(entry));
        }
    )+};
}
use logs_hooks;

#[derive(Component, Clone, Default)]
struct A;

#[derive(Component, Clone, Default)]
struct B;

logs_hooks!(A, B);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Value(u64);

/// Entities with a copy of `bundle` each, and each the child of the one before.
fn chain(world: &mut World, length: usize, bundle: impl throng::Bundle + Clone) -> Vec<Entity> {
    let entities = world.spawn_batch(vec![bundle; length]).unwrap().to_vec();
    entities.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    hooks();
    entities
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
