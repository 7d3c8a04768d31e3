//! Bevy messages that go into the simulation as events.
//!
//! An event waits in the Throng world until its handlers run. So these systems can run every frame
//! while [`step`](crate::step) runs less often, and no message expires unread.

use std::any::type_name;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::{
    Allow, Entity, IntoSystem, Message, MessageReader, Query, ResMut, Result, System,
};
use throng::{Event, Key};

use crate::{MirrorOf, Simulation};

/// Whom [`send`] sends to: a mirror, a [`throng::Entity`] or a [`Key`].
#[derive(Clone, Copy, Debug)]
pub struct Recipient(Whom);

#[derive(Clone, Copy, Debug)]
enum Whom {
    /// The Throng entity that this Bevy entity mirrors.
    Mirror(Entity),
    /// A Throng entity, mirrored or not.
    Source(throng::Recipient),
}

impl From<Entity> for Recipient {
    fn from(mirror: Entity) -> Self {
        Self(Whom::Mirror(mirror))
    }
}

impl From<throng::Entity> for Recipient {
    fn from(source: throng::Entity) -> Self {
        Self(Whom::Source(source.into()))
    }
}

impl From<Key> for Recipient {
    fn from(key: Key) -> Self {
        Self(Whom::Source(key.into()))
    }
}

/// A Bevy system that sends each message `M` as an event to one entity, in the order written.
///
/// An event to a mirror that is gone is dropped, as Throng drops one to an entity that is gone. A
/// living Bevy entity that is no mirror is a mistake: the system sends the others, then fails.
pub fn send<M: Message, To: Into<Recipient>, E: Event>(
    convert: impl Fn(&M) -> (To, E) + Send + Sync + 'static,
) -> impl System<In = (), Out = ()> {
    let send = move |mut messages: MessageReader<M>,
                     mirrors: Query<Option<&MirrorOf>, Allow<Disabled>>,
                     mut simulation: ResMut<Simulation>|
          -> Result {
        let mut stranger = None;
        for (to, event) in messages.read().map(&convert) {
            match to.into().0 {
                Whom::Source(source) => simulation.world.send(source, event),
                Whom::Mirror(entity) => match mirrors.get(entity) {
                    Ok(Some(mirror)) => simulation.world.send(mirror.source(), event),
                    Ok(None) => stranger = stranger.or(Some(entity)),
                    Err(_gone) => {}
                },
            }
        }
        let Some(entity) = stranger else { return Ok(()) };
        Err(format!(
            "a `{}` is addressed to the Bevy entity {entity}, which mirrors no Throng entity; \
             address it to an entity with `MirrorOf`",
            type_name::<M>()
        )
        .into())
    };
    IntoSystem::into_system(send)
}

/// A Bevy system that publishes each message `M` as an event to every entity that listens.
pub fn publish<M: Message, E: Event>(
    convert: impl Fn(&M) -> E + Send + Sync + 'static,
) -> impl System<In = (), Out = ()> {
    IntoSystem::into_system(
        move |mut messages: MessageReader<M>, mut simulation: ResMut<Simulation>| {
            messages.read().for_each(|message| simulation.world.publish(convert(message)));
        },
    )
}
