//! What `#[derive(Component)]` tells the model of a type.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::binding::{BindingField, BindingOptions, Declaration};
use super::hooks::{CallHook, call_hook};
use super::update::update_system;
use crate::system::RowCode;
use crate::{Component, Hooks, Mutable, Update};

/// A component type's part in the component model, with the type erased.
pub(crate) struct Behaviour {
    pub(super) id: TypeId,
    pub(super) hooks: Option<CallHook>,
    pub(super) update: Option<fn() -> RowCode>,
    /// For itself and each trait that it implements, a boxed [`Cast`] to that.
    casts: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
    pub(super) mutable: bool,
    pub(super) bindings: Vec<Declaration>,
}

impl Behaviour {
    pub(crate) fn of<C: Component>() -> Self {
        let (hooks, update, casts, mutable, bindings) = Default::default();
        let behaviour = Self { id: TypeId::of::<C>(), hooks, update, casts, mutable, bindings };
        let mut description = Description(behaviour, PhantomData);
        description.implements::<C>(|it| it, |it| it);
        C::describe(&mut description);
        description.0
    }

    pub(super) fn readable_as(&self) -> impl Iterator<Item = TypeId> {
        self.casts.iter().map(|&(target, _)| target)
    }

    #[inline]
    pub(super) fn cast<T: ?Sized + 'static>(&self) -> Option<&dyn Cast<T>> {
        let (_, cast) = self.casts.iter().find(|(target, _)| *target == TypeId::of::<T>())?;
        cast.downcast_ref::<Box<dyn Cast<T>>>().map(|cast| &**cast)
    }
}

/// Reads a component as a type or trait `T`.
pub(super) trait Cast<T: ?Sized>: Send + Sync {
    /// # Safety
    /// The cell holds the component that this is for, and may be read for `'a`.
    unsafe fn shared<'a>(&self, cell: *const u8) -> &'a T;

    /// # Safety
    /// The cell holds the component that this is for, and may be written for `'a`.
    unsafe fn unique<'a>(&self, cell: *mut u8) -> &'a mut T;
}

struct Coercions<C, T: ?Sized>(fn(&C) -> &T, fn(&mut C) -> &mut T);

impl<C: 'static, T: ?Sized> Cast<T> for Coercions<C, T> {
    unsafe fn shared<'a>(&self, cell: *const u8) -> &'a T {
        // SAFETY: the caller's promise.
        (self.0)(unsafe { &*cell.cast() })
    }

    unsafe fn unique<'a>(&self, cell: *mut u8) -> &'a mut T {
        // SAFETY: the caller's promise.
        (self.1)(unsafe { &mut *cell.cast() })
    }
}

/// Where the derive describes `C`. Being typed, it lets no safe code describe a type wrongly.
pub struct Description<C>(Behaviour, PhantomData<C>);

impl<C: Component> Description<C> {
    /// Bindings to `T` match it.
    pub fn implements<T: ?Sized + 'static>(
        &mut self,
        shared: fn(&C) -> &T,
        unique: fn(&mut C) -> &mut T,
    ) {
        let cast: Box<dyn Cast<T>> = Box::new(Coercions(shared, unique));
        self.0.casts.push((TypeId::of::<T>(), Box::new(cast)));
    }

    /// One of its fields is a binding.
    pub fn binding<F: BindingField>(
        &mut self,
        name: &'static str,
        options: BindingOptions,
        field: fn(&mut C) -> &mut F,
    ) where
        C: Mutable,
    {
        self.0.bindings.push(Declaration::new(name, options, field));
    }
}

/// The derive calls all three of these for every type. Where the type lacks the trait, the method of
/// the same name in [`Fallback`] is the one that applies, so implementing a trait is all it takes.
impl<C: Mutable> Description<C> {
    /// It can be written through a binding.
    pub fn detect_mutable(&mut self) {
        self.0.mutable = true;
    }
}

impl<C: Hooks> Description<C> {
    /// It has hooks.
    pub fn detect_hooks(&mut self) {
        self.0.hooks = Some(call_hook::<C>);
    }
}

impl<C: Update> Description<C> {
    /// It updates itself.
    pub fn detect_update(&mut self) {
        self.0.update = Some(update_system::<C>);
    }
}

/// What the `detect` methods of [`Description`] come to for a type that lacks their trait.
#[expect(missing_docs, reason = "they do nothing")]
pub trait Fallback {
    fn detect_mutable(&mut self) {}
    fn detect_hooks(&mut self) {}
    fn detect_update(&mut self) {}
}

impl<C> Fallback for Description<C> {}
