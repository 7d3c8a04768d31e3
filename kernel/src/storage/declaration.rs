//! A component, resource or event type as a value: all that untyped code can do with it.

use std::any::{Any, TypeId, type_name};
use std::fmt;

use super::ops::ComponentOps;
use super::{AnyResource, Component, Event, Resource};
use crate::base::fields::{Encoder, Fields, Naming, Shape, Values};
use crate::base::name_of;

/// A type, as a value. Its constructors generate all its functions from that one type.
pub struct Declaration {
    pub(crate) id: TypeId,
    /// With its modules.
    pub(crate) path: fn() -> &'static str,
    own_name: fn() -> String,
    pub(crate) naming: Naming,
    pub(crate) shape: fn() -> Shape,
    /// An empty vector of it.
    pub(crate) values: fn() -> Box<dyn Values>,
    pub(crate) role: Role,
}

pub(crate) enum Role {
    Component(ComponentOps),
    /// Its function takes the last value out of a vector of the type, and boxes it.
    Resource(fn(&mut dyn Values) -> Box<dyn AnyResource>),
    Event {
        bubbles: bool,
        condense: Option<Condense>,
    },
}

/// Encodes fewer events that stand for some of a type's buffers, and returns how many. `None` if it cannot.
pub(crate) type Condense = fn(&[(&dyn Values, usize)], &mut Encoder<'_>) -> Option<usize>;

/// The three kinds of type. A component and a resource may have the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TypeKind {
    Component,
    Resource,
    Event,
}

impl Role {
    pub(crate) fn kind(&self) -> TypeKind {
        match self {
            Self::Component(_) => TypeKind::Component,
            Self::Resource(_) => TypeKind::Resource,
            Self::Event { .. } => TypeKind::Event,
        }
    }
}

impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["component", "resource", "event"][*self as usize])
    }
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
        Self::new::<C>(Role::Component(ComponentOps::of::<C>()))
    }

    /// The resource `R`.
    pub const fn resource<R: Resource>() -> Self {
        Self::new::<R>(Role::Resource(|values| Box::new(values.pop::<R>())))
    }

    /// The event `E`.
    pub const fn event<E: Event>() -> Self {
        Self::new::<E>(Role::Event { bubbles: E::BUBBLES, condense: condenser::<E>() })
    }

    pub(crate) fn name(&self) -> String {
        self.naming.name.map_or_else(self.own_name, String::from)
    }

    /// Whether it has the name, or once had it.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name() == name || self.naming.former_names.contains(&name)
    }

    /// For an event: false only if it is certain that none of the program's components listens to it.
    pub(crate) fn may_have_listener(&self) -> bool {
        if inventory::iter::<GenericListener>().next().is_some() {
            return true;
        }
        let mut components =
            inventory::iter::<Self>().filter(|it| it.role.kind() == TypeKind::Component);
        components
            .any(|component| component.ops().listens.iter().any(|heard| heard.0.id == self.id))
    }

    /// For an event: the first by name of the program's components that declare it in a state.
    pub(crate) fn deciding_component(&self) -> Option<String> {
        let components =
            inventory::iter::<Self>().filter(|it| it.role.kind() == TypeKind::Component);
        components.filter(|it| it.ops().states_that_hear(self).is_some()).map(Self::name).min()
    }

    #[inline]
    pub(crate) fn ops(&self) -> &ComponentOps {
        let Role::Component(ops) = &self.role else { unreachable!("only components are asked") };
        ops
    }
}

/// The [`Condense`] of `E`, if its events are combined.
const fn condenser<E: Event>() -> Option<Condense> {
    if E::CONDENSE.is_none() {
        return None;
    }
    Some(|events, out| {
        let nth = |at: usize| {
            let (values, index): (&dyn Any, _) = (events[at].0, events[at].1);
            &values.downcast_ref::<Vec<E>>().expect("a buffer holds one type of event")[index]
        };
        let (first, second) = E::CONDENSE?(events.len(), &nth)?;
        first.encode(out);
        Some(1 + usize::from(second.inspect(|second| second.encode(out)).is_some()))
    })
}

inventory::collect!(Declaration);

/// Says that a generic component listens to something. Its instances need not be declared.
pub struct GenericListener;

inventory::collect!(GenericListener);
