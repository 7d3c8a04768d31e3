//! Adding to a resource from all rows, in a way that a type of `throng-sim` defines.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::access::{ReadPermit, Setup, WorldCell, WritePermit};
use crate::base::{Ranks, Result, name_of};
use crate::query::TableRef;
use crate::storage::{Resource, ResourceId};
use crate::system::{Param, Row, RowParam, no_span};

/// The one field of a resource, to which each task of a row system contributes a part.
pub trait Gathers: Sized + Sync + 'static {
    /// What users call the parameter.
    const PARAMETER: &str;
    /// What one task has contributed.
    type Part: Default + Send + Sync + 'static;
    /// What a row is given.
    type Lent<'a>;

    /// Lets a row read it, and add to its task's part.
    fn lend<'a>(&'a self, part: &'a mut Self::Part) -> Self::Lent<'a>;

    /// Takes what the parts hold, when the system ends. The result must not depend on which holds what.
    /// It is collective.
    fn gather(&mut self, parts: &mut [Self::Part], ranks: &Ranks);
}

/// Reads the one field of the resource `R` as it was when the system began, and adds to it.
pub struct Contribution<'a, R, T: Gathers>(T::Lent<'a>, PhantomData<R>);

impl<'a, R, T: Gathers> Deref for Contribution<'a, R, T> {
    type Target = T::Lent<'a>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<R, T: Gathers> DerefMut for Contribution<'_, R, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

pub struct ContributionState<Part> {
    permits: (ReadPermit<ResourceId>, WritePermit<ResourceId>),
    parts: Vec<Part>,
    collected: usize,
}

impl<R: Resource, T: Gathers> Param for Contribution<'_, R, T> {
    type Item<'a> = Contribution<'a, R, T>;
    type State = ContributionState<T::Part>;
    type Buffer = T::Part;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        let (permits, resource) = setup.contribute_to::<R>()?;
        if !resource.sole_field().is_some_and(|field| field.is::<T>()) {
            let (parameter, name, field) = (T::PARAMETER, name_of::<R>(), name_of::<T>());
            return Err(setup.refuse(format!(
                "takes `{parameter}<{name}>`, so that resource must be `struct {name}({field});`"
            )));
        }
        Ok(ContributionState { permits, parts: Vec::new(), collected: 0 })
    }

    /// The task gets an emptied part in exchange, so that all keep their memory.
    fn collect(state: &mut Self::State, part: &mut T::Part, _: WorldCell<'_>) {
        state.collected += 1;
        state.parts.resize_with(state.collected.max(state.parts.len()), Default::default);
        std::mem::swap(&mut state.parts[state.collected - 1], part);
    }

    fn finish(state: &mut Self::State, world: WorldCell<'_>) {
        let field = world.resource_mut::<R>(&mut state.permits.1).sole_field_mut();
        let field: &mut T = field.and_then(|it| it.downcast_mut()).expect("`init` has checked");
        field.gather(
            &mut state.parts[..std::mem::take(&mut state.collected)],
            &world.division().ranks,
        );
    }
}

impl<R: Resource, T: Gathers> RowParam for Contribution<'_, R, T> {
    type Cursor<'w> = (&'w T, &'w mut T::Part);
    no_span!();

    #[inline]
    fn open<'w>(
        state: &'w Self::State,
        part: &'w mut T::Part,
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        let field = world.resource::<R>(&state.permits.0).sole_field();
        (field.and_then(|it| it.downcast_ref()).expect("`init` has checked"), part)
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (field, part): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        Contribution(field.lend(part), PhantomData)
    }
}
