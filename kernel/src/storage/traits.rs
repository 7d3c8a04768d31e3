//! The three kinds of data that a user declares: components, events and resources.

use std::any::Any;

pub use throng_derive::{Component, Event, Resource};

use super::{Declaration, Description, Requirement, Selector, StateType};
use crate::base::fields::Fields;
use crate::base::{Combiner, Condenser, Key};

/// Data that an entity has at most one of. Derive it.
///
/// It is passive unless it also implements [`Hooks`](crate::Hooks) or [`Update`](crate::Update).
///
/// | attribute | meaning |
/// | --- | --- |
/// | `#[component(listens(A, B))]` | while the component is active, its entity hears these events |
/// | `#[listens(A, B)]` on a variant | its entity hears these events while it is in that state: see [`States`] |
/// | `#[component(states)]` | an enum has [`States`], though none of them listens |
/// | `#[component(requires(A, B))]` | whichever of these is missing is added with it, as its default, and cannot be removed without it |
/// | `#[component(implements(Trait))]` | a [`Binding`](crate::Binding) to `dyn Trait` matches it |
/// | `#[bind(..)]` on a field | see [`Binding`](crate::Binding) |
/// | `#[component(immutable)]` | it can be replaced, but never borrowed mutably |
/// | `#[component(hidden)]` | editors do not show it |
/// | `#[component(name = "..")]` | files call it so, instead of by its type's name |
/// | `#[component(was = "..")]` | old files call it so |
/// | `#[component(version = N, migrate = FUNCTION)]` | see below |
/// | `#[field(..)]` | see [`Fields`] |
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Event)]
/// struct Hit { damage: f32 }
///
/// #[derive(Component, Clone)]
/// #[component(listens(Hit))]
/// struct Health { #[field(default = 100.0)] points: f32 }
///
/// assert_eq!(Health::default().points, 100.0);
/// ```
///
/// # Old files
///
/// New fields get their defaults, and `was` covers new names. For any other change, raise the version
/// from 1. `migrate` then gets the value of each older file with the version that it has, and brings
/// it to the next. `#[resource(..)]` and `#[event(..)]` take these options too, for checkpoints.
///
/// ```standalone_crate
/// # use throng::{Value, prelude::*};
/// #[derive(Component, Clone)]
/// #[component(version = 2, migrate = from_degrees)]
/// struct Heading { radians: f64 }
///
/// fn from_degrees(heading: &mut Value, _version: u32) -> Result<(), String> {
///     let degrees = heading.remove("degrees").and_then(|it| it.as_f64()).ok_or("no degrees")?;
///     heading.set("radians", degrees.to_radians());
///     Ok(())
/// }
///
/// let mut world = World::new();
/// let loaded = world.load_scene(&"Entities: [{Entity: 1, Heading: {degrees: 180}}]".parse()?)?;
/// assert_eq!(world.get::<Heading>(loaded.entities[0]).unwrap().radians, std::f64::consts::PI);
/// # Ok::<(), throng::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component, Clone)]` to it"
)]
pub trait Component: Fields + Clone + Send + Sync + 'static {
    #[doc(hidden)]
    const LISTENS: &'static [EventType] = &[];
    #[doc(hidden)]
    const REQUIRES: &'static [Requirement] = &[];

    #[doc(hidden)]
    const STATES: &'static [StateType] = &[];

    #[doc(hidden)]
    fn describe(_: &mut Description<Self>) {}

    #[doc(hidden)]
    fn state_number(&self) -> usize {
        0
    }
}

/// An enum component whose variants the world keeps track of, as the *states* of its entity.
///
/// An enum has states if a variant is marked `#[listens(..)]`, or the whole `#[component(states)]`. The
/// derive then adds a module that is named after the enum, with a type for each variant.
///
/// - An entity hears a variant's events just while it has that value, whoever wrote it. It cannot be
///   muted for those. A handler that changes the state gets no more of the events that are waiting.
/// - [`With`](crate::With) and [`Without`](crate::Without) take a state, and visit only its rows.
/// - [`World::count`](crate::World::count) knows how many entities are in it.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Event)]
/// struct Spark;
///
/// #[derive(Component, Clone)]
/// enum Tree {
///     #[listens(Spark)]
///     Green,
///     Burning,
///     Burnt,
/// }
///
/// fn burn(_: With<tree::Burning>, Key(me): Key, tree: &mut Tree, mut sparks: Sender<Spark>) {
///     sparks.send(Key((me + 1) % 10), Spark);
///     *tree = Tree::Burnt;
/// }
///
/// fn ignite(_: On<Spark>, tree: &mut Tree) {
///     *tree = Tree::Burning;
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new().each(burn).on(ignite));
/// world.spawn_batch((0..10).map(|key| (Key(key), Tree::Green)))?;
/// world.send(Key(0), Spark);
/// schedule.step(&mut world)?;
/// while world.count::<tree::Burning>() > 0 {
///     schedule.step(&mut world)?;
/// }
/// assert_eq!((world.steps(), world.count::<tree::Burnt>()), (11, 10));
/// # Ok::<(), throng::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no states",
    note = "it must be an enum component, marked `#[component(states)]`"
)]
pub trait States: Component {}

/// What an entity can have or lack: a [`Component`], or one of its [`States`]. Only the derive implements it.
///
/// [`States`] has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a state",
    note = "add `#[derive(Component, Clone)]` to it, or name a state as in `health::Infectious`"
)]
pub trait Property: 'static {
    #[doc(hidden)]
    const SELECTOR: Selector;
}

#[diagnostic::do_not_recommend]
impl<C: Component> Property for C {
    const SELECTOR: Selector = Selector::component::<C>();
}

impl Component for Key {}

inventory::submit!(Declaration::component::<Key>());

/// A component that can be changed in place: any that is not `#[component(immutable)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed mutably",
    note = "it is not a component, or an immutable one, which `insert` can replace"
)]
pub trait Mutable: Component {}

/// A message to the entities that listen. Derive it.
///
/// A [`Sender`](crate::Sender) sends it, and a handler takes it as [`On`](crate::On). An entity
/// hears it only through a component that `listens`.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Event)]
/// struct Rain(u32);
///
/// #[derive(Component, Clone)]
/// #[component(listens(Rain))]
/// struct Barrel(u32);
///
/// fn storm(mut rain: Sender<Rain>) {
///     rain.publish(Rain(3));
/// }
///
/// fn fill(rain: On<Rain>, barrel: &mut Barrel) {
///     barrel.0 += rain.0;
/// }
///
/// let mut world = World::new();
/// let barrel = world.spawn(Barrel(0))?;
/// Schedule::new().system(storm).on(fill).step(&mut world)?;
/// assert_eq!(world.get::<Barrel>(barrel).unwrap().0, 3);
/// # Ok::<(), throng::Error>(())
/// ```
///
/// # Fair order
///
/// One entity's events arrive in the order of their senders' keys. So where the first to arrive wins, the
/// lowest keys always do. With `#[event(order = random)]`, all the events that wait for an entity are
/// shuffled instead, by a stream of the seed, the step and the entity's key.
/// [`World::set_event_order`](crate::World::set_event_order) does that to every type.
///
/// # Combining events
///
/// Often only the total of an entity's events matters, or the best of them. With `#[event(combine = ..)]`
/// a handler is called once for an entity, with one event that stands for all that wait for it, sent or
/// published. That is quicker too, since the events are not put in order.
///
/// | `combine =` | the handler gets |
/// | --- | --- |
/// | `sum` | the sum of each field. Floats are added exactly and rounded at the end. A whole number that its type cannot hold is a panic |
/// | `min`, `max` | the least or the greatest event. The first field decides, and the next breaks a tie. A NaN is above all numbers |
///
/// The fields must be numbers, or vectors or arrays of those. `min` and `max` also take `bool`,
/// [`Key`] and [`Entity`](crate::Entity). An event that is combined cannot bubble.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Event)]
/// #[event(combine = max)]
/// struct Bid { price: u32, bidder: Key }
///
/// #[derive(Component, Clone)]
/// #[component(listens(Bid))]
/// struct Lot { buyer: Option<Key> }
///
/// fn sell(bid: On<Bid>, lot: &mut Lot) {
///     lot.buyer = Some(bid.bidder);
/// }
///
/// let mut world = World::new();
/// let lot = world.spawn(Lot { buyer: None })?;
/// for (price, bidder) in [(40, 1), (70, 2), (55, 3)] {
///     world.send(lot, Bid { price, bidder: Key(bidder) });
/// }
/// Schedule::new().on(sell).step(&mut world)?;
/// assert_eq!(world.get::<Lot>(lot).unwrap().buyer, Some(Key(2)));
/// # Ok::<(), throng::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "add `#[derive(Event)]` to it"
)]
pub trait Event: Fields + Send + Sync + 'static {
    #[doc(hidden)]
    const BUBBLES: bool = false;
    #[doc(hidden)]
    const IS_SHUFFLED: bool = false;
    #[doc(hidden)]
    const COMBINE: Option<Combiner<Self>> = None;
    #[doc(hidden)]
    const CONDENSE: Option<Condenser<Self>> = None;
}

/// An event that is marked `#[event(bubbles)]`.
///
/// When it is sent to an entity, each handler is called for that entity and then for each of its
/// ancestors, as far as they listen, until one calls [`On::stop`](crate::On::stop). What nobody stops
/// ends in [`Bubbled`](crate::Bubbled). As ever, one handler finishes before the next begins, so add the
/// handlers of inner components first.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not bubble",
    note = "add `#[event(bubbles)]` to it"
)]
pub trait Bubbling: Event {}

/// Data that a world has at most one of. Derive it.
///
/// Any system reads it as [`Res`](crate::Res), and a general one changes it as [`ResMut`](crate::ResMut).
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Resource, Clone)]
/// struct Clock(f64);
///
/// let mut world = World::new();
/// world.insert_resource(Clock(0.0));
/// Schedule::new().system(|mut clock: ResMut<Clock>| clock.0 += 0.5).step(&mut world)?;
/// assert_eq!(world.resource::<Clock>()?.0, 0.5);
/// # Ok::<(), throng::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource, Clone)]` to it"
)]
pub trait Resource: Fields + Clone + Send + Sync + 'static {
    /// Its field, if it is a struct with just one.
    #[doc(hidden)]
    fn sole_field(&self) -> Option<&dyn Any> {
        None
    }

    #[doc(hidden)]
    fn sole_field_mut(&mut self) -> Option<&mut dyn Any> {
        None
    }
}

/// An event's type, as a value.
#[derive(Clone, Copy)]
pub struct EventType(pub(crate) &'static Declaration);

impl EventType {
    /// The type `E`.
    pub const fn of<E: Event>() -> Self {
        Self(const { &Declaration::event::<E>() })
    }
}
