//! References to a component that are more than `&C` and `&mut C`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::storage::ChangeSet;

/// Mutable access that counts as a change only if it is used to write.
///
/// It stays on its thread, which owns the word of flags that it marks.
pub struct Mut<'a, C> {
    value: &'a mut C,
    mark: Mark<'a>,
    not_send: PhantomData<*const ()>,
}

/// Where a write is recorded.
pub(crate) enum Mark<'a> {
    /// In a byte that the row loop packs into bits afterwards, since bytes vectorise.
    Byte(&'a mut u8),
    Row(&'a [ChangeSet], usize),
}

impl<'a, C> Mut<'a, C> {
    #[inline(always)]
    pub(crate) fn new(value: &'a mut C, mark: Mark<'a>) -> Self {
        Self { value, mark, not_send: PhantomData }
    }

    /// Writes `value`, unless it equals the present one.
    #[inline(always)]
    pub fn set_if_neq(&mut self, value: C)
    where
        C: PartialEq,
    {
        if **self != value {
            **self = value;
        }
    }
}

impl<C> Deref for Mut<'_, C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        self.value
    }
}

impl<C> DerefMut for Mut<'_, C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut C {
        match &mut self.mark {
            Mark::Byte(byte) => **byte = u8::MAX,
            Mark::Row([], _) => {}
            Mark::Row(views, row) => mark_in_all(views, *row),
        }
        self.value
    }
}

/// It is out of line, so that a short system that writes through a `Mut` stays short enough to be inlined.
#[inline(never)]
fn mark_in_all(views: &[ChangeSet], row: usize) {
    views.iter().for_each(|view| view.mark(row));
}

impl<C: fmt::Debug> fmt::Debug for Mut<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// A component's value when this step began, or its first value if it was added since.
///
/// It conflicts with nothing, so a system can write its own `C` while it reads every other entity's
/// through `Query<Previous<C>>`. The column is copied once a step, so it lacks what earlier systems of
/// the step have written, unless [`Schedule::remember`](crate::Schedule::remember) copies it again.
#[derive(Debug)]
pub struct Previous<'a, C>(pub(crate) &'a C);

impl<C> Deref for Previous<'_, C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        self.0
    }
}
