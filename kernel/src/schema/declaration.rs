//! A component, resource or event type as a value: all that untyped code can do with it.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::mem::needs_drop;
use std::{fmt, ptr, slice};

use crate::component::{EventType, name_of};
use crate::fields::{Encoder, Values};
use crate::model::Behaviour;
use crate::parallel::copy_slice;
use crate::storage::Requirement;
use crate::{Component, Entity, Event, Fields, Resource, Result, Shape, Value, World};

/// What the options of `#[component(..)]`, `#[resource(..)]` and `#[event(..)]` say of files.
#[expect(missing_docs, reason = "see `Component`")]
pub struct Naming {
    pub name: Option<&'static str>,
    pub former_names: &'static [&'static str],
    pub version: u32,
    pub migrate: Option<Migrate>,
    pub hidden: bool,
}

type Migrate = fn(&mut Value, u32) -> Result<(), String>;

impl Naming {
    pub(crate) const PLAIN: Self =
        Self { name: None, former_names: &[], version: 1, migrate: None, hidden: false };
}

/// A type, as a value. Only the kernel makes one, so its functions are all for the same type.
pub struct Declaration {
    pub(crate) id: TypeId,
    /// With its modules.
    pub(crate) path: fn() -> &'static str,
    own_name: fn() -> String,
    pub(super) naming: Naming,
    pub(super) shape: fn() -> Shape,
    /// An empty vector of it.
    pub(crate) values: fn() -> Box<dyn Values>,
    pub(crate) role: Role,
}

pub(crate) enum Role {
    Component(ComponentOps),
    /// With how to move the last of some values into a world.
    Resource(fn(&mut World, &mut dyn Values)),
    Event {
        bubbles: bool,
    },
}

/// Each has its own names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Component,
    Resource,
    Event,
}

impl Role {
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Component(_) => Kind::Component,
            Self::Resource(_) => Kind::Resource,
            Self::Event { .. } => Kind::Event,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["component", "resource", "event"][*self as usize])
    }
}

/// The unsafe functions take the first of some consecutive values of the type, and their number.
pub(crate) struct ComponentOps {
    pub(crate) layout: Layout,
    pub(crate) drop: Option<unsafe fn(*mut u8, usize)>,
    pub(crate) encode: unsafe fn(*const u8, usize, &mut Encoder<'_>),
    /// Makes some values a copy of these, reusing their memory.
    pub(crate) copy: unsafe fn(*const u8, usize, &mut dyn Values),
    /// Exchanges one value for the last of some.
    pub(crate) swap: unsafe fn(*mut u8, &mut dyn Values),
    /// Moves the last of some values to an entity.
    pub(crate) insert: fn(&mut World, Entity, &mut dyn Values) -> Result<()>,
    pub(crate) remove: fn(&mut World, Entity) -> Result<()>,
    pub(crate) listens: &'static [EventType],
    pub(crate) requires: &'static [Requirement],
    pub(crate) behaviour: fn() -> Behaviour,
}

impl Declaration {
    const fn new<T: Fields + Send + Sync>(role: Role) -> Self {
        Self {
            id: TypeId::of::<T>(),
            path: type_name::<T>,
            own_name: name_of::<T>,
            naming: T::NAMING,
            shape: Shape::of::<T>,
            values: || Box::new(Vec::<T>::new()),
            role,
        }
    }

    /// The component `C`.
    pub const fn component<C: Component>() -> Self {
        Self::new::<C>(Role::Component(ComponentOps {
            layout: Layout::new::<C>(),
            drop: if needs_drop::<C>() { Some(drop_cells::<C>) } else { None },
            encode: encode_cells::<C>,
            copy: copy_cells::<C>,
            swap: swap_cell::<C>,
            insert: |world, entity, values| world.insert(entity, values.pop::<C>()),
            remove: World::remove::<C>,
            listens: C::LISTENS,
            requires: C::REQUIRES,
            behaviour: Behaviour::of::<C>,
        }))
    }

    /// The resource `R`.
    pub const fn resource<R: Resource>() -> Self {
        Self::new::<R>(Role::Resource(|world, values| world.insert_resource(values.pop::<R>())))
    }

    /// The event `E`.
    pub const fn event<E: Event>() -> Self {
        Self::new::<E>(Role::Event { bubbles: E::BUBBLES })
    }

    pub(crate) fn name(&self) -> String {
        self.naming.name.map_or_else(self.own_name, String::from)
    }

    /// Whether it has the name, or once had it.
    pub(crate) fn is_called(&'static self, name: &str) -> bool {
        self.schema().name() == name || self.naming.former_names.contains(&name)
    }

    #[inline]
    pub(crate) fn ops(&self) -> &ComponentOps {
        let Role::Component(ops) = &self.role else { unreachable!("only components are asked") };
        ops
    }
}

unsafe fn drop_cells<C>(first: *mut u8, count: usize) {
    // SAFETY: the caller owns `count` values of `C` from `first` on.
    unsafe { ptr::slice_from_raw_parts_mut(first.cast::<C>(), count).drop_in_place() }
}

unsafe fn encode_cells<C: Component>(first: *const u8, count: usize, out: &mut Encoder<'_>) {
    // SAFETY: the caller may read `count` values of `C` from `first` on.
    unsafe { slice::from_raw_parts(first.cast::<C>(), count) }
        .iter()
        .for_each(|value| value.encode(out));
}

unsafe fn copy_cells<C: Component>(first: *const u8, count: usize, copy: &mut dyn Values) {
    // SAFETY: as above.
    copy_slice(unsafe { slice::from_raw_parts(first.cast::<C>(), count) }, copy.typed());
}

unsafe fn swap_cell<C: Component>(cell: *mut u8, values: &mut dyn Values) {
    let new = values.typed::<C>().last_mut().expect("a value was decoded");
    // SAFETY: the caller may write the `C` in `cell`.
    std::mem::swap(unsafe { &mut *cell.cast() }, new);
}
