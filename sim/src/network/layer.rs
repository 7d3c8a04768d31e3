//! Declaring a layer of a network, and changing its edges at both ends.

use std::marker::PhantomData;
use std::ops::Deref;

use throng::__private::EdgeEnd;
use throng::{Bundle, Commands, Entity, Fields, Hook, Key, Mutable, Result, Target, World};

use super::Edges;

/// Declares one layer of a network: a component that holds its entity's [`Edges`], and dereferences to those.
///
/// `Edges<W>` carries a `W` on each edge, such as a weight. A second name makes the layer directed: the first
/// component then has the edges that leave an entity, and the second those that arrive. An entity that
/// is despawned, or loses the component, takes its edges away from their other ends.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::{Edges, Links, Network, layer};
///
/// layer! {
///     /// Who knows whom.
///     struct Friends(Edges);
/// }
/// layer! {
///     /// Who owes whom how much.
///     struct Debts(Edges<f64>), Claims;
/// }
///
/// let mut world = World::new();
/// let ring = Network::watts_strogatz(world.ranks(), 10, 2, 0.0, world.rng("friends"))?;
/// let friends = ring.layer::<Friends>()?;
/// let people = world.spawn_batch((0..10).map(|node| (Key(node.into()), friends(node))))?.to_vec();
/// world.link::<Debts>(people[0], Key(5), 20.0)?;
/// world.despawn(people[1])?;
///
/// assert!(world.get::<Friends>(people[0]).unwrap().keys().eq([Key(9)]));
/// assert_eq!(world.get::<Claims>(people[5]).unwrap().to(Key(0)), Some(20.0));
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[macro_export]
macro_rules! layer {
    ($(#[$attribute:meta])* $visibility:vis struct $layer:ident($edges:ty);) => {
        $crate::layer!(@component $(#[$attribute])* $visibility $layer($edges), $layer, Self, |out, _| Self(out));
    };
    ($(#[$attribute:meta])* $visibility:vis struct $layer:ident($edges:ty), $reverse:ident;) => {
        $crate::layer!(
            @component $(#[$attribute])* $visibility $layer($edges), $reverse, (Self, $reverse),
            |out, back| (Self(out), $reverse(back()))
        );
        $crate::layer!(
            @component #[doc = concat!("The edges of `", stringify!($layer), "` that arrive at an entity.")]
            $visibility $reverse($edges), $layer, (Self, $layer), |out, back| (Self(out), $layer(back()))
        );
    };
    (
        @component $(#[$attribute:meta])* $visibility:vis $layer:ident($edges:ty), $reverse:ident, $node:ty,
        |$out:pat_param, $back:pat_param| $make:expr
    ) => {
        #[derive(::throng::Component, Clone, Default)]
        $(#[$attribute])*
        $visibility struct $layer(
            /// Its edges, by the keys that they lead to.
            $edges
        );

        impl ::std::ops::Deref for $layer {
            type Target = $edges;

            #[inline(always)]
            fn deref(&self) -> &$edges {
                &self.0
            }
        }

        impl $crate::Layer for $layer {
            type Data = <$edges as $crate::__private::Carries>::Data;
            type Reverse = $reverse;
            type Node = $node;

            fn edges_mut(&mut self) -> &mut $edges {
                &mut self.0
            }

            fn node($out: $edges, $back: impl FnOnce() -> $edges) -> Self::Node {
                $make
            }
        }

        ::throng::__private::inventory::submit!(
            ::throng::__private::EdgeType::of::<$crate::__private::End<$layer>>()
        );

        impl ::throng::Hooks for $layer {
            fn removing(&mut self, hook: ::throng::Hook<'_>) {
                $crate::__private::drop_edges(self, hook);
            }
        }
    };
}

/// A component that was declared by [`layer!`](crate::layer!), which has an example.
pub trait Layer: Mutable + Default + Deref<Target = Edges<Self::Data>> {
    /// What each edge carries.
    type Data: Fields + Copy + Send + Sync;
    /// The component that lists an edge at its other end. In an undirected layer that is this one.
    type Reverse: Layer<Data = Self::Data>;
    /// What a node is spawned with: this component, and its reverse if that is another.
    type Node: Bundle;

    #[doc(hidden)]
    fn edges_mut(&mut self) -> &mut Edges<Self::Data>;

    #[doc(hidden)]
    fn node(out: Edges<Self::Data>, back: impl FnOnce() -> Edges<Self::Data>) -> Self::Node;
}

/// Whether [`layer!`](crate::layer!) has declared a component. Its shape is that of any list, so this goes by the
/// description that the macro gives its field.
pub(crate) fn is_layer(component: &throng::Schema) -> bool {
    let throng::Shape::Record(record) = component.shape() else { return false };
    record.fields.iter().map(|it| it.doc).eq(["Its edges, by the keys that they lead to."])
}

/// Names what some [`Edges`] carry.
pub trait Carries {
    /// That type.
    type Data;
}

impl<W> Carries for Edges<W> {
    type Data = W;
}

/// Adds and removes the edges of a [`World`], at both their ends.
///
/// That happens at once, but for two cases in which it waits for the end of the stage or the set-up: while a stage's commands are
/// being applied, and on several ranks.
///
/// ```
/// # use throng::prelude::*;
/// # use throng_sim::{Edges, Links, layer};
/// layer! { struct Friends(Edges); }
///
/// let mut world = World::new();
/// let (ada, alan) = (world.spawn(Key(0))?, world.spawn(Key(1))?);
/// world.link::<Friends>(ada, Key(1), ())?;
/// assert_eq!(world.get::<Friends>(alan).unwrap().count(), 1);
/// world.unlink::<Friends>(alan, Key(0))?;
/// assert_eq!(world.get::<Friends>(ada).unwrap().count(), 0);
/// # Ok::<(), throng_sim::Error>(())
/// ```
pub trait Links {
    /// Makes an edge that carries `data`, in place of any that led there. An end that lacks the layer's
    /// component gets it. Nothing happens if `to` is the entity's own key, or nobody's.
    fn link<L: Layer>(&mut self, from: Entity, to: Key, data: L::Data) -> Result<()>;

    /// Removes the edges from an entity to a key, if there are any.
    fn unlink<L: Layer>(&mut self, from: Entity, to: Key) -> Result<()>;
}

impl Links for World {
    fn link<L: Layer>(&mut self, from: Entity, to: Key, data: L::Data) -> Result<()> {
        self.change_edge::<End<L>>(from, to, Some(data))
    }

    fn unlink<L: Layer>(&mut self, from: Entity, to: Key) -> Result<()> {
        self.change_edge::<End<L>>(from, to, None)
    }
}

/// The calls of [`Links`] as [`Commands`], which take effect at the end of the stage, after all its other commands.
/// They go by issuing system, then by the key of `from`, then as they were issued.
///
/// ```
/// # use throng::prelude::*;
/// # use throng_sim::{Edges, LinkCommands, layer};
/// layer! { struct Friends(Edges); }
///
/// fn rewire(me: Entity, friends: &Friends, mut rng: Rng, mut commands: Commands) {
///     if let Some(old) = friends.any(&mut rng) {
///         commands.unlink::<Friends>(me, old);
///         commands.link::<Friends>(me, Key(rng.below(1000)), ());
///     }
/// }
/// ```
pub trait LinkCommands<'a> {
    /// See [`Links::link`]. It can start from an entity that was just spawned.
    fn link<L: Layer>(&mut self, from: impl Into<Target<'a>>, to: Key, data: L::Data);

    /// See [`Links::unlink`].
    fn unlink<L: Layer>(&mut self, from: impl Into<Target<'a>>, to: Key);
}

impl<'a> LinkCommands<'a> for Commands<'a> {
    fn link<L: Layer>(&mut self, from: impl Into<Target<'a>>, to: Key, data: L::Data) {
        self.queue(from, move |world, from| world.link::<L>(from, to, data));
    }

    fn unlink<L: Layer>(&mut self, from: impl Into<Target<'a>>, to: Key) {
        self.queue(from, move |world, from| world.unlink::<L>(from, to));
    }
}

/// How the kernel changes a layer at one end of an edge.
pub struct End<L>(PhantomData<L>);

impl<L: Layer> EdgeEnd for End<L> {
    type Component = L;
    type Data = L::Data;
    type Reverse = End<L::Reverse>;

    fn set(world: &mut World, at: Entity, to: Key, data: Option<L::Data>) -> Result<()> {
        if data.is_some() && !world.has::<L>(at) {
            world.insert(at, L::default())?;
        }
        // A call that changes nothing is no change.
        if world.get::<L>(at).is_some_and(|edges| data.is_some() || edges.to(to).is_some()) {
            world.get_mut::<L>(at).expect("it has the component").edges_mut().set(to, data);
        }
        Ok(())
    }
}

/// Takes the edges of a component that is being removed away from their other ends.
pub fn drop_edges<L: Layer>(edges: &L, mut hook: Hook<'_>) {
    if edges.count() > 0 {
        hook.drop_edges::<End<L>>(edges.keys().collect());
    }
}
