//! What `#[derive(Component)]` finds out about a type: the traits that it has.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::ops::Coercions;
use super::{Cast, Component, Mutable};

/// The traits of one component type, with the type erased.
pub(crate) struct TypeTraits {
    /// For itself and each trait that it `implements`, a boxed [`Cast`] to that.
    casts: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
    pub(crate) mutable: bool,
    /// What only the component model understands, such as hooks and binding fields.
    extensions: Vec<Box<dyn Any + Send + Sync>>,
}

impl TypeTraits {
    pub(super) fn of<C: Component>() -> Self {
        let (casts, mutable, extensions) = Default::default();
        let mut description = Description(Self { casts, mutable, extensions }, PhantomData);
        description.implements::<C>(|it| it, |it| it);
        C::describe(&mut description);
        description.0
    }

    pub(crate) fn readable_as(&self) -> impl Iterator<Item = TypeId> {
        self.casts.iter().map(|&(target, _)| target)
    }

    #[inline]
    pub(crate) fn cast<T: ?Sized + 'static>(&self) -> Option<&dyn Cast<T>> {
        let (_, cast) = self.casts.iter().find(|(target, _)| *target == TypeId::of::<T>())?;
        cast.downcast_ref::<Box<dyn Cast<T>>>().map(|cast| &**cast)
    }

    /// Takes out the extensions of one type, in the order in which they were added.
    pub(crate) fn take_extensions<T: Any>(&mut self) -> impl Iterator<Item = T> {
        let taken = self.extensions.extract_if(.., |extension| extension.is::<T>());
        taken.filter_map(|extension| Some(*extension.downcast().ok()?))
    }
}

/// Where the derive describes `C`. Being typed, it lets no safe code describe a type wrongly.
pub struct Description<C>(TypeTraits, PhantomData<C>);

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

    pub(crate) fn extend(&mut self, extension: impl Any + Send + Sync) {
        self.0.extensions.push(Box::new(extension));
    }
}

impl<C: Mutable> Description<C> {
    /// It can be written through a binding.
    pub fn detect_mutable(&mut self) {
        self.0.mutable = true;
    }
}

/// What the `detect` methods of [`Description`] come to for a type that lacks their trait.
///
/// The derive calls all three for every type. Where the type has the trait, the method of the same name
/// on `Description` applies instead, so implementing a trait is all that a user has to do.
#[expect(missing_docs, reason = "they do nothing")]
pub trait Fallback {
    fn detect_mutable(&mut self) {}
    fn detect_hooks(&mut self) {}
    fn detect_update(&mut self) {}
}

impl<C> Fallback for Description<C> {}
