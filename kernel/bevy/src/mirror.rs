//! Bevy entities that follow Throng entities.
//!
//! A system at the end of the step notes which entities gained, changed or lost a mirrored component.
//! The update then makes each of their mirrors agree with the world as it is now. It replays no
//! history, so it does not matter in what order, or how often, things happened to an entity.
//!
//! Bevy's hooks and observers run during the update, and may use the [`Simulation`] or despawn
//! mirrors. So it stays in the host, and both are looked up anew for each write.

use std::any::type_name;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::{Allow, Bundle, Component, Entity, With, World};
use bevy_ecs::world::DeferredWorld;
use rustc_hash::FxHashMap;
use throng::{Changed, IncludeDisabled, Query, Removed, Schedule};

use crate::Simulation;

/// Marks a Bevy entity as the mirror of a Throng entity. It is there before the mirrored components.
#[derive(Component, Debug)]
#[component(immutable, on_remove = unlink)]
pub struct MirrorOf(throng::Entity);

impl MirrorOf {
    /// The Throng entity. [`Simulation::mirror_of`] leads the other way.
    pub fn source(&self) -> throng::Entity {
        self.0
    }
}

/// Forgets a mirror, whichever side despawns it.
fn unlink(mut host: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&MirrorOf(source)) = host.get(entity)
        && let Some(mut simulation) = host.get_resource_mut::<Simulation>()
        && simulation.mirrors.get(source) == Some(entity)
    {
        simulation.mirrors.links.remove(&source);
    }
}

/// What is mirrored, where to, and what is out of date.
#[derive(Default)]
pub(crate) struct Mirrors {
    rules: Vec<Arc<dyn Rule>>,
    links: FxHashMap<throng::Entity, Entity>,
    stale: Stale,
}

impl Mirrors {
    /// Adds a rule, and to the schedule the system that watches for it.
    pub(crate) fn add<C: throng::Component, B: Bundle>(
        &mut self,
        schedule: Schedule,
        convert: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Schedule {
        let (rule, stale) = (self.rules.len(), self.stale.clone());
        self.rules.push(Arc::new(Convert(Box::new(convert))));
        let watch = move |changed: Query<throng::Entity, (Changed<C>, IncludeDisabled)>,
                          removed: Removed<C>| {
            stale.lock().extend(changed.iter().chain(removed).map(|source| (source, rule)));
        };
        schedule.system(watch).named(&format!("mirror {}", type_name::<C>()))
    }

    pub(crate) fn get(&self, source: throng::Entity) -> Option<Entity> {
        self.links.get(&source).copied()
    }

    /// Forgets all mirrors, and counts everything in the world as out of date.
    pub(crate) fn start_over(&mut self, world: &mut throng::World) -> throng::Result<()> {
        self.links.clear();
        let mut stale = self.stale.lock();
        stale.clear();
        for (index, rule) in self.rules.iter().enumerate() {
            stale.extend(rule.sources(world)?.into_iter().map(|source| (source, index)));
        }
        Ok(())
    }
}

/// Entities, each with the index of a rule to apply again.
///
/// It is no Throng resource, since being mirrored must not change a world's state hash.
#[derive(Clone, Default)]
struct Stale(Arc<Mutex<Vec<(throng::Entity, usize)>>>);

impl Stale {
    fn lock(&self) -> MutexGuard<'_, Vec<(throng::Entity, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How one component is mirrored.
trait Rule: Send + Sync {
    /// The entities that have the component.
    fn sources(&self, world: &mut throng::World) -> throng::Result<Vec<throng::Entity>>;

    fn covers(&self, world: &throng::World, source: throng::Entity) -> bool;

    /// Gives the mirror the component's present value, or removes it if there is none.
    fn apply(&self, host: &mut World, source: throng::Entity, mirror: Entity);
}

struct Convert<C, B>(Box<dyn Fn(&C) -> B + Send + Sync>);

impl<C: throng::Component, B: Bundle> Rule for Convert<C, B> {
    fn sources(&self, world: &mut throng::World) -> throng::Result<Vec<throng::Entity>> {
        let all = world.query_filtered::<throng::Entity, (throng::With<C>, IncludeDisabled)>()?;
        Ok(all.iter().collect())
    }

    fn covers(&self, world: &throng::World, source: throng::Entity) -> bool {
        world.get::<C>(source).is_some()
    }

    fn apply(&self, host: &mut World, source: throng::Entity, mirror: Entity) {
        let Some(simulation) = host.get_resource::<Simulation>() else { return };
        let bundle = simulation.world.get(source).map(&self.0);
        let Ok(mut mirror) = host.get_entity_mut(mirror) else { return };
        match bundle {
            Some(bundle) => mirror.insert(bundle),
            None => mirror.remove::<B>(),
        };
    }
}

/// Brings the mirrors that are out of date up to date.
pub(crate) fn update(host: &mut World) {
    let Some(Simulation { mirrors, .. }) = host.get_resource() else { return };
    let (rules, mut stale) = (mirrors.rules.clone(), mem::take(&mut *mirrors.stale.lock()));
    stale.sort_unstable();
    stale.dedup();
    for changes in stale.chunk_by(|a, b| a.0 == b.0) {
        let Some(Simulation { world, mirrors, .. }) = host.get_resource() else { return };
        let source = changes[0].0;
        // `unlink` misses a despawn that happens while the simulation is out of the host.
        let mirror = mirrors.get(source).filter(|&mirror| host.get::<MirrorOf>(mirror).is_some());
        match (mirror, rules.iter().any(|rule| rule.covers(world, source))) {
            (Some(mirror), true) => {
                changes.iter().for_each(|&(_, rule)| rules[rule].apply(host, source, mirror));
            }
            (Some(mirror), false) => host.entity_mut(mirror).despawn(),
            (None, true) => {
                let mirror = spawn(host, source);
                rules.iter().for_each(|rule| rule.apply(host, source, mirror));
            }
            (None, false) => drop(host.resource_mut::<Simulation>().mirrors.links.remove(&source)),
        }
    }
}

/// Links the mirror before marking it, so that observers can look it up both ways.
fn spawn(host: &mut World, source: throng::Entity) -> Entity {
    let mirror = host.spawn_empty().id();
    host.resource_mut::<Simulation>().mirrors.links.insert(source, mirror);
    host.entity_mut(mirror).insert(MirrorOf(source));
    mirror
}

/// Despawns the mirrors of an earlier world.
pub(crate) fn despawn_all(host: &mut World) {
    let mut mirrors = host.query_filtered::<Entity, (With<MirrorOf>, Allow<Disabled>)>();
    for mirror in mirrors.iter(host).collect::<Vec<_>>() {
        // It may have gone with its parent.
        if let Ok(mirror) = host.get_entity_mut(mirror) {
            mirror.despawn();
        }
    }
}
