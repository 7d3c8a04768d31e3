#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
// Much of what is private to the crate serves only saving.
#![cfg_attr(not(feature = "saving"), allow(dead_code, unused_imports))]

extern crate self as throng;

/// Calls a macro for tuples of each length up to twelve, with a type name and an index for each part.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        crate::for_each_tuple!($apply [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($apply:ident [$($Done:ident $done:tt)*] $($Next:ident $next:tt $($rest:tt)*)?) => {
        $apply!($($Done $done),*);
        crate::for_each_tuple!(@next $apply [$($Done $done)*] $($Next $next $($rest)*)?);
    };
    (@next $apply:ident [$($done:tt)*]) => {};
    (@next $apply:ident [$($done:tt)*] $Next:ident $next:tt $($rest:tt)*) => {
        crate::for_each_tuple!($apply [$($done)* $Next $next] $($rest)*);
    };
}
use for_each_tuple;

mod busy;
mod component;
#[cfg(feature = "saving")]
mod edit;
mod entity;
mod error;
mod events;
mod exact_sum;
mod fields;
mod model;
mod parallel;
mod prefetch;
mod query;
mod ranks;
mod rng;
#[cfg(feature = "saving")]
mod scene;
mod schedule;
mod schema;
#[cfg(feature = "saving")]
mod state;
mod storage;
mod sync_cell;
mod system;
mod words;
mod world;

pub use component::{Bubbling, Component, Event, Mutable, Resource};
#[cfg(feature = "saving")]
pub use edit::{EntityEditor, EntityView, LeafReader};
pub use entity::{Entity, Key};
pub use error::{Error, Result};
pub use events::Recipient;
pub use fields::{
    Choice, Field, Fields, Foreign, Form, Leaf, Number, Range, Record, Scalar, Shape, Value,
};
pub use glam;
pub use model::{
    Binding, BindingList, BindingState, Hierarchy, Hook, Hooks, Name, Through, ThroughMut, Update,
};
pub use query::{
    Added, Changed, IncludeDisabled, Iter, Mut, Or, Previous, Query, QueryData, QueryFilter,
    ReadOnlyData, SliceData, With, Without,
};
pub use ranks::Ranks;
pub use rng::Rng;
#[cfg(feature = "saving")]
pub use scene::{Loaded, Scene, SceneId};
pub use schedule::{
    PassKind, Plan, PlannedPass, PlannedSystem, Schedule, Settings, Span, SystemProfile,
};
pub use schema::{Schema, Unknown};
#[cfg(feature = "saving")]
pub use state::{Checkpoint, Snapshot};
pub use storage::Bundle;
pub use system::{
    Bubbled, Commands, IntoRowSystem, IntoSystem, Listener, Local, On, Outcome, Removed, Res,
    ResMut, RowParam, Sender, Simd, Spawned, Step, Sum, SystemParam, Target,
};
pub use throng_derive::{Component, Event, Fields, Resource, system};
#[cfg(feature = "saving")]
pub use world::Difference;
pub use world::World;

/// What a model needs: `use throng::prelude::*;`.
pub mod prelude {
    pub use glam::{Vec2, Vec3};
    pub use throng_derive::system;

    pub use crate::{
        Added, Binding, BindingList, Bubbled, Changed, Commands, Component, Entity, Event, Fields,
        Hierarchy, Hook, Hooks, IncludeDisabled, Key, Listener, Local, Mut, Name, On, Or, Previous,
        Query, Removed, Res, ResMut, Resource, Rng, Schedule, Sender, Step, Sum, Through,
        ThroughMut, Update, With, Without, World,
    };
}

/// What the macros' output names, and what `throng-sim` needs. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::component::EventType;
    pub use inventory;

    #[cfg(feature = "serde")]
    pub use crate::fields::ViaSerde;
    pub use crate::fields::{
        Decoder, DefaultOf, Enclosing, Encoder, Fault, FieldSpec, NoDefault, RecordSpec,
    };
    pub use crate::model::{BindingOptions, Description, Fallback, Source};
    pub use crate::prefetch::prefetch;
    pub use crate::ranks::{Failure, Message, Transport};
    pub use crate::schema::{Declaration, GenericListener, Naming};
    #[cfg(feature = "saving")]
    pub use crate::state::Unpacking;
    pub use crate::storage::Requirement;
    pub use crate::system::RowCode;
    pub use crate::words::{nearest, quoted};
}
