//! What a user declares: the two types of binding field, and their options.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use crate::base::{Entity, name_of};
use crate::storage::{ComponentRef, Description, Mutable, Storage};

/// A field that is kept pointed at one active component: the first that its options allow.
///
/// `T` is a component, or `dyn Trait` for any component that says `#[component(implements(Trait))]`.
/// Mark the field `#[bind(..)]`, start it as the default, and read it with [`Through`](crate::Through).
///
/// | option | values |
/// | --- | --- |
/// | `source = ..` | `Owner` (default), `World`, `Scene`, `Children` or `Parents` |
/// | `include_owner = true` | with `Children` or `Parents`: look at the owner first |
/// | `recursive = false` | with `Children` or `Parents`: only the direct ones |
/// | `required = false` | attach the component even if nothing matches |
/// | `tag = ".."` | only entities that carry the tag |
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Wind(f32);
/// #[derive(Component, Clone, Default)]
/// struct Sail {
///     #[bind(source = Parents)]
///     wind: Binding<Wind>,
///     force: f32,
/// }
///
/// fn fill(sail: &mut Sail, winds: Through<Wind>) {
///     sail.force = winds[&sail.wind].0.powi(2);
/// }
///
/// let mut world = World::new();
/// let (sea, boat) = (world.spawn(Wind(3.0))?, world.spawn(Sail::default())?);
/// assert_eq!(world.unresolved(boat)[0].to_string(), "`Sail.wind` needs an active `Wind` on an ancestor");
///
/// world.set_parent(boat, sea)?;
/// Schedule::new().each(fill).step(&mut world)?;
/// assert_eq!(world.get::<Sail>(boat).unwrap().force, 9.0);
/// # Ok::<(), throng::Error>(())
/// ```
///
/// The kernel fills the field in when the component is inserted, and whenever its target changes.
/// That counts as a write, which `Changed` sees, and fires no hook. Replace such a component with
/// `insert`, not by assigning to it.
pub struct Binding<T: ?Sized> {
    pub(super) target: Option<ComponentRef>,
    to: PhantomData<fn() -> Box<T>>,
}

impl<T: ?Sized> Binding<T> {
    /// The entity that has the target.
    pub fn entity(&self) -> Option<Entity> {
        self.target.map(|target| target.entity)
    }
}

/// A field that is kept pointed at all the active components that its options allow. See [`Binding`].
///
/// Ancestors come nearest first, descendants in tree order, and a scene or the world in the order of keys. One
/// entity's components come in the order of their names. A required list must not be empty.
pub struct BindingList<T: ?Sized> {
    /// The rule that keeps the list, and for whom.
    pub(super) list: Option<(usize, Entity)>,
    to: PhantomData<fn() -> Box<T>>,
}

/// What a field is set to.
#[derive(Clone, Copy)]
pub struct Resolved {
    pub(super) first: Option<ComponentRef>,
    pub(super) list: (usize, Entity),
}

#[diagnostic::on_unimplemented(
    message = "a `#[bind]` field is a `Binding<T>` or a `BindingList<T>`, not `{Self}`"
)]
pub trait BindingField: 'static {
    type Target: ?Sized + 'static;
    const IS_LIST: bool;

    fn set(&mut self, resolved: Resolved);
}

macro_rules! binding_field {
    ($Field:ident.$value:ident, is_list: $is_list:literal, |$resolved:ident| $new:expr) => {
        impl<T: ?Sized + 'static> BindingField for $Field<T> {
            type Target = T;
            const IS_LIST: bool = $is_list;

            fn set(&mut self, $resolved: Resolved) {
                self.$value = $new;
            }
        }

        impl<T: ?Sized> Default for $Field<T> {
            fn default() -> Self {
                Self { $value: None, to: PhantomData }
            }
        }

        impl<T: ?Sized> Clone for $Field<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: ?Sized> Copy for $Field<T> {}

        impl<T: ?Sized> fmt::Debug for $Field<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&name_of::<Self>())
            }
        }
    };
}

binding_field!(Binding.target, is_list: false, |resolved| resolved.first);
binding_field!(BindingList.list, is_list: true, |resolved| Some(resolved.list));

/// Where a binding looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// On its own entity.
    Owner,
    /// On every entity.
    World,
    /// Below its entity.
    Children,
    /// Above its entity.
    Parents,
    /// On every entity that belongs to the same scene as its own, or like its own to none.
    Scene,
}

/// The options of `#[bind(..)]`, which [`Binding`] describes.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "see `Binding`")]
pub struct BindingOptions {
    pub source: Source,
    pub include_owner: bool,
    pub recursive: bool,
    pub required: bool,
    pub tag: Option<&'static str>,
}

impl Default for BindingOptions {
    fn default() -> Self {
        Self {
            source: Source::Owner,
            include_owner: false,
            recursive: true,
            required: true,
            tag: None,
        }
    }
}

type Write = dyn Fn(&mut Storage, Entity, Resolved) + Send + Sync;

/// One binding field of a component type.
pub(crate) struct BindingSpec {
    pub(super) name: &'static str,
    pub(super) options: BindingOptions,
    pub(super) is_list: bool,
    pub(super) target: TypeId,
    target_name: fn() -> String,
    pub(super) write: Box<Write>,
}

impl<C: Mutable> Description<C> {
    /// One of its fields is a binding.
    pub fn binding<F: BindingField>(
        &mut self,
        name: &'static str,
        options: BindingOptions,
        field: fn(&mut C) -> &mut F,
    ) {
        let write = Box::new(move |storage: &mut Storage, entity, resolved| {
            field(storage.get_mut(entity).expect("the binder exists")).set(resolved);
        });
        let (target, target_name) = (TypeId::of::<F::Target>(), name_of::<F::Target>);
        self.extend(BindingSpec { name, options, is_list: F::IS_LIST, target, target_name, write });
    }
}

impl BindingSpec {
    pub(super) fn describe(&self) -> String {
        let BindingOptions { source, include_owner, recursive, tag, .. } = self.options;
        let place = match (source, recursive) {
            (Source::Owner, _) => "its own entity",
            (Source::World, _) => "any entity",
            (Source::Scene, _) => "any entity of its scene",
            (Source::Children, true) => "a descendant",
            (Source::Children, false) => "a child",
            (Source::Parents, true) => "an ancestor",
            (Source::Parents, false) => "its parent",
        };
        let own = if include_owner && matches!(source, Source::Children | Source::Parents) {
            "its own entity or "
        } else {
            ""
        };
        let tag = tag.map_or(String::new(), |tag| format!(", with the tag {tag:?}"));
        format!("an active `{}` on {own}{place}{tag}", (self.target_name)())
    }
}
