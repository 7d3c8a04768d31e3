#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
// Much of what is private to the crate serves only saving.
#![cfg_attr(not(feature = "saving"), allow(dead_code, unused_imports))]

extern crate self as throng;

// Each of these is a layer, and imports only from lower ones. `docs/architecture.md` has their order.
mod access;
mod base;
mod events;
mod model;
mod persist;
mod query;
mod ranks;
mod schedule;
mod storage;
mod system;
mod world;

pub use base::fields::{
    Choice, Field, Fields, Foreign, Form, Leaf, Number, Range, Record, Scalar, Shape, Value,
};
pub use base::{Entity, Error, Key, Ranks, Result, Rng};
pub use events::{Captured, LostEvents, Recipient};
pub use glam;
pub use model::{
    Binding, BindingList, BindingState, Hierarchy, Hook, Hooks, Name, Through, ThroughMut, Update,
};
#[cfg(feature = "saving")]
pub use persist::{
    Checkpoint, Difference, EntityView, LeafReader, Loaded, Scene, SceneFile, SceneFormat, SceneId,
    Snapshot,
};
pub use persist::{Schema, Unknown};
pub use query::{
    Added, Changed, Group, IncludeDisabled, Iter, Mut, Or, Previous, Query, QueryData, QueryFilter,
    ReadOnlyData, SliceData, With, Without, Written,
};
pub use schedule::{
    PassKind, Plan, PlannedPass, PlannedSystem, Schedule, Settings, Span, SystemProfile,
};
pub use storage::{
    Bins, Bubbling, Bundle, Component, Event, Mutable, Property, Resource, States, Tallied,
};
pub use system::{
    Bubbled, Commands, Groups, Inbox, IntoRowSystem, IntoSystem, IntoTurnSystem, Listener, Local,
    Log, On, Outcome, Pair, Removed, Res, ResMut, RowParam, Sender, Simd, Spawned, Step, Sum,
    SystemParam, Tally, Target, TurnParam,
};
pub use throng_derive::system;
#[cfg(feature = "saving")]
pub use world::EntityEditor;
pub use world::{EventOrder, World};

/// What a model needs: `use throng::prelude::*;`.
pub mod prelude {
    pub use glam::{Vec2, Vec3};
    pub use throng_derive::system;

    pub use crate::{
        Added, Binding, BindingList, Bins, Bubbled, Changed, Commands, Component, Entity, Event,
        Fields, Groups, Hierarchy, Hook, Hooks, Inbox, IncludeDisabled, Key, Listener, Local, Log,
        Mut, Name, On, Or, Pair, Previous, Query, Removed, Res, ResMut, Resource, Rng, Schedule,
        Sender, Step, Sum, Tally, Through, ThroughMut, Update, With, Without, World, Written,
    };
}

/// What the macros' output names, and what `throng-sim` needs. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::access::{Spread, Territory};
    pub use crate::base::bits::BLOCK_ROWS;
    #[cfg(feature = "serde")]
    pub use crate::base::fields::ViaSerde;
    pub use crate::base::fields::{
        Cell, Decoder, DefaultOf, Enclosing, Encoder, Fault, FieldSpec, Flat, Naming, NoDefault,
        RecordSpec, Slot, Trail,
    };
    pub use crate::base::{
        Combiner, Comparable, Condenser, Failure, Grouped, Lane, Message, Packer, Summable,
        Threads, Traffic, Transport, Work, is_baseline_only, measure, nearest, prefetch, quoted,
        vectorised, vectorised_widest,
    };
    pub use crate::events::{CapturedRows, RowType};
    pub use crate::model::{BindingOptions, Source};
    #[cfg(feature = "saving")]
    pub use crate::persist::{
        ColumnEdit, KeyOrder, ResourceEdit, Strand, TableCopy, Unpacking, Wanted,
    };
    #[cfg(feature = "saving")]
    pub use crate::ranks::Inheritance;
    pub use crate::ranks::can_hold_an_id;
    pub use crate::schedule::{place_of_panic, set_simd, simd_of};
    pub use crate::storage::{
        Declaration, Description, EventType, Fallback, GenericListener, Requirement, Selector,
        StateType, resize_list,
    };
    pub use crate::system::{Contribution, Gathers, RowCode};
    #[cfg(feature = "saving")]
    pub use crate::world::TableLoader;
    pub use crate::world::{EdgeEnd, EdgeType};
}
