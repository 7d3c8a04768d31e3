//! Handling the values of a component type without naming it.
//!
//! Invariant: the functions of a [`ComponentOps`] are all for one type, that of its declaration.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::Any;
use std::mem::needs_drop;
use std::ops::Range;
use std::{ptr, slice};

use super::{Component, Declaration, EventType, Requirement, StateSet, StateType, TypeTraits};
use crate::base::bits::ones;
use crate::base::copy_slice;
use crate::base::fields::{Encoder, Trail, Values};

/// The unsafe functions take the first of some consecutive values of the type, and their number.
pub(crate) struct ComponentOps {
    pub(crate) layout: Layout,
    pub(super) drop: Option<unsafe fn(*mut u8, usize)>,
    pub(crate) encode: unsafe fn(*const u8, usize, &mut Encoder<'_>),
    /// Makes some values a copy of these, reusing their memory.
    pub(crate) copy: unsafe fn(*const u8, usize, &mut dyn Values),
    /// Exchanges these for as many of some values, from a position on.
    pub(super) swap: unsafe fn(*mut u8, usize, &mut dyn Values, usize),
    /// Whether the value in a cell, and so any of the type, [is its own encoding](Trail::covers).
    pub(crate) is_numbers: unsafe fn(*const u8) -> bool,
    pub(crate) as_any: fn(*mut u8) -> *mut dyn Any,
    /// Sets a bit for each of some values, given as bits, in the entry of its state.
    pub(super) classify: unsafe fn(*const u8, u64, &mut [u64]),
    pub(crate) states: &'static [StateType],
    pub(super) listens: &'static [EventType],
    pub(crate) requires: &'static [Requirement],
    pub(crate) traits: fn() -> TypeTraits,
}

impl ComponentOps {
    pub(super) const fn of<C: Component>() -> Self {
        Self {
            layout: Layout::new::<C>(),
            drop: if needs_drop::<C>() { Some(drop_cells::<C>) } else { None },
            encode: encode_cells::<C>,
            copy: copy_cells::<C>,
            swap: swap_cells::<C>,
            is_numbers: is_numbers::<C>,
            as_any: |cell| cell.cast::<C>(),
            classify: classify_cells::<C>,
            states: C::STATES,
            listens: C::LISTENS,
            requires: C::REQUIRES,
            traits: TypeTraits::of::<C>,
        }
    }

    /// The states that declare an event, if any do.
    pub(super) fn states_that_hear(&self, event: &Declaration) -> Option<StateSet> {
        let hears = |state: &StateType| state.listens.iter().any(|heard| heard.0.id == event.id);
        let states = self.states.iter().rfold(0, |set, state| set << 1 | u64::from(hears(state)));
        (states != 0).then_some(states)
    }
}

impl Declaration {
    /// For a component: makes `copy` a copy of some of `all`, which are values of it.
    pub(crate) fn copy_part(&self, all: &dyn Values, part: Range<usize>, copy: &mut dyn Values) {
        assert!(all.item_type() == self.id && part.start <= part.end && part.end <= all.len());
        let first = all.start().wrapping_add(part.start * self.ops().layout.size());
        // SAFETY: it was just checked that `all` has these values, and that they are of this type.
        unsafe { (self.ops().copy)(first, part.len(), copy) }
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

unsafe fn swap_cells<C: Component>(first: *mut u8, count: usize, new: &mut dyn Values, at: usize) {
    // SAFETY: the caller may write `count` values of `C` from `first` on.
    unsafe { slice::from_raw_parts_mut(first.cast::<C>(), count) }
        .swap_with_slice(&mut new.typed()[at..at + count]);
}

unsafe fn is_numbers<C: Component>(cell: *const u8) -> bool {
    // SAFETY: the caller may read a value of `C` there.
    Trail::covers(unsafe { &*cell.cast::<C>() })
}

unsafe fn classify_cells<C: Component>(first: *const u8, cells: u64, by_state: &mut [u64]) {
    for cell in ones(cells).take_while(|_| !C::STATES.is_empty()) {
        // SAFETY: the caller may read each of these values of `C`.
        by_state[unsafe { &*first.cast::<C>().add(cell) }.state_number()] |= 1 << cell;
    }
}

/// If a default panics, those before it leak.
pub(super) unsafe fn write_defaults<C: Default>(first: *mut u8, count: usize) {
    // SAFETY: the caller has `count` vacant cells of `C` from `first` on.
    (0..count).for_each(|cell| unsafe { first.cast::<C>().add(cell).write(C::default()) });
}

/// Reads a component as a type or trait `T`.
pub(crate) trait Cast<T: ?Sized>: Send + Sync {
    /// # Safety
    /// The cell holds the component that this is for, and may be read for `'a`.
    unsafe fn shared<'a>(&self, cell: *const u8) -> &'a T;

    /// # Safety
    /// The cell holds the component that this is for, and may be written for `'a`.
    unsafe fn unique<'a>(&self, cell: *mut u8) -> &'a mut T;
}

pub(super) struct Coercions<C, T: ?Sized>(pub(super) fn(&C) -> &T, pub(super) fn(&mut C) -> &mut T);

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
