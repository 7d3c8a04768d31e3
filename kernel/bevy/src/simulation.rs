//! The resource that owns a simulation, and the system that steps it.

use std::mem;

use bevy_ecs::prelude::{Bundle, Commands, Entity, ResMut, Resource, Result};
use throng::{Component, Schedule, Settings, World};

use crate::mirror::{self, Mirrors};

/// A Throng world and its schedule, as a Bevy resource.
///
/// To start over, insert a new one. Its first [`step`] despawns the mirrors of the old one.
#[derive(Resource)]
pub struct Simulation {
    pub(crate) world: World,
    schedule: Schedule,
    pub(crate) mirrors: Mirrors,
    /// The world's count of steps when [`step`] last left it. Any other count means another world.
    steps: Option<u64>,
}

impl Simulation {
    /// A simulation that mirrors nothing yet.
    pub fn new(world: World, schedule: Schedule) -> Self {
        // In a stage of their own, the mirror's systems see what the model's last commands did.
        Self { world, schedule: schedule.stage("mirror"), mirrors: Mirrors::default(), steps: None }
    }

    /// Mirrors the component `C`: each entity that has one gets a Bevy entity with `convert`'s result.
    ///
    /// After each step, `convert` is called for the entities whose `C` was added or written, and the
    /// bundle is removed from those that lost it. An entity has one mirror, marked
    /// [`MirrorOf`](crate::MirrorOf), for as long as it has any mirrored component.
    ///
    /// Disabled entities and components are mirrored like any other. A mirror that the Bevy side
    /// despawns comes back, whole, when one of its mirrored components next changes.
    #[must_use]
    pub fn mirror<C: Component, B: Bundle>(
        mut self,
        convert: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Self {
        self.schedule = self.mirrors.add(mem::take(&mut self.schedule), convert);
        self
    }

    /// The Bevy entity that mirrors `source`. [`MirrorOf`](crate::MirrorOf) leads the other way.
    pub fn mirror_of(&self, source: throng::Entity) -> Option<Entity> {
        self.mirrors.get(source)
    }

    /// The Throng world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The Throng world, to edit between steps. The mirrors show the edits after the next step.
    ///
    /// If its count of steps has changed by then, it counts as another world, and gets new mirrors.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// The schedule, with a last stage for the mirror's systems.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Changes how the schedule runs.
    pub fn settings_mut(&mut self) -> &mut Settings {
        self.schedule.settings_mut()
    }
}

/// The Bevy system that steps the [`Simulation`] once. Systems ordered after it see the new mirrors.
///
/// A failed step is this system's error, a [`throng::Error`]. It goes to Bevy's error handler, which
/// panics by default. What the step changed before it failed is mirrored after the next that succeeds.
pub fn step(mut simulation: ResMut<Simulation>, mut commands: Commands) -> Result {
    let Simulation { world, schedule, mirrors, steps } = &mut *simulation;
    if *steps != Some(world.steps()) {
        mirrors.start_over(world)?;
        commands.queue(mirror::despawn_all);
    }
    // Bevy can catch a panic in the step, which must not pass for a change of worlds.
    *steps = Some(world.steps() + 1);
    let outcome = schedule.step(world);
    *steps = Some(world.steps());
    commands.queue(mirror::update);
    Ok(outcome?)
}
