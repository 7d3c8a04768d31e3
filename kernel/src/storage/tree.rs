//! The hierarchy: each entity's parent, and its children in order.
//!
//! The links lie beside the entity slots, not in tables, so reparenting moves no row. Siblings form a
//! doubly linked list, and every walk follows links, with neither recursion nor a stack.
//!
//! Invariant: a link names only living entities, and `order` rises along each list of siblings.

use std::cmp::Ordering;
use std::iter::successors;

use crate::base::prefetch;

const NONE: u32 = u32::MAX;
/// Between the `order` of neighbouring siblings, so that most insertions renumber nobody.
const GAP: u32 = 256;

#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    first_child: u32,
    /// The previous sibling. For a first child it is the last child, so that appending is quick.
    previous: u32,
    next: u32,
    order: u32,
}

impl Link {
    const ALONE: Self =
        Self { parent: NONE, first_child: NONE, previous: NONE, next: NONE, order: 0 };
}

#[inline]
fn some(slot: u32) -> Option<u32> {
    (slot != NONE).then_some(slot)
}

/// Entities are given by slot. One past the end of `links` is alone.
#[derive(Default)]
pub(crate) struct Tree {
    links: Vec<Link>,
}

impl Tree {
    #[inline]
    fn link(&self, slot: u32) -> &Link {
        self.links.get(slot as usize).unwrap_or(&Link::ALONE)
    }

    fn link_mut(&mut self, slot: u32) -> &mut Link {
        if slot as usize >= self.links.len() {
            self.links.resize(slot as usize + 1, Link::ALONE);
        }
        &mut self.links[slot as usize]
    }

    /// Starts loading a slot's links, which need not exist.
    #[inline]
    pub(crate) fn prefetch(&self, slot: u32) {
        prefetch(self.links.as_ptr().wrapping_add(slot as usize));
    }

    #[inline]
    pub(crate) fn is_linked(&self, slot: u32) -> bool {
        self.links.get(slot as usize).is_some_and(|link| link.parent & link.first_child != NONE)
    }

    #[inline]
    pub(crate) fn parent(&self, slot: u32) -> Option<u32> {
        some(self.link(slot).parent)
    }

    #[inline]
    pub(crate) fn has_children(&self, slot: u32) -> bool {
        self.link(slot).first_child != NONE
    }

    #[inline]
    pub(crate) fn next_sibling(&self, slot: u32) -> Option<u32> {
        some(self.link(slot).next)
    }

    #[inline]
    pub(crate) fn children(&self, slot: u32) -> impl Iterator<Item = u32> {
        successors(some(self.link(slot).first_child), |&child| some(self.link(child).next))
    }

    /// Every slot that has a parent or a child: each tree in tree order.
    pub(crate) fn linked(&self) -> impl Iterator<Item = u32> {
        let is_root = |&slot: &u32| self.has_children(slot) && self.parent(slot).is_none();
        (0..self.links.len() as u32).filter(is_root).flat_map(|root| self.subtree(root))
    }

    /// The slot itself, then its ancestors, nearest first.
    pub(crate) fn path(&self, slot: u32) -> impl Iterator<Item = u32> {
        successors(Some(slot), |&slot| self.parent(slot))
    }

    /// The slot itself, then its descendants, in tree order: each parent just before its subtree.
    pub(crate) fn subtree(&self, root: u32) -> impl Iterator<Item = u32> {
        successors(Some(root), move |&slot| self.after(slot, root, true))
    }

    /// What follows `slot` in the tree order of `root`'s subtree, with or without its own descendants.
    pub(crate) fn after(&self, slot: u32, root: u32, descend: bool) -> Option<u32> {
        let child = some(self.link(slot).first_child).filter(|_| descend);
        child.or_else(|| {
            self.path(slot).take_while(|&up| up != root).find_map(|up| self.next_sibling(up))
        })
    }

    /// The tree order of two slots in one tree.
    pub(crate) fn compare(&self, mut a: u32, mut b: u32) -> Ordering {
        let mut by_depth = Ordering::Equal;
        if self.parent(a) != self.parent(b) {
            let (depth_a, depth_b) = (self.path(a).count(), self.path(b).count());
            let lift = |slot, depth: usize| {
                self.path(slot).nth(depth - depth_a.min(depth_b)).unwrap_or(slot)
            };
            (a, b, by_depth) = (lift(a, depth_a), lift(b, depth_b), depth_a.cmp(&depth_b));
        }
        while self.parent(a) != self.parent(b) {
            (a, b) = (self.link(a).parent, self.link(b).parent);
        }
        self.link(a).order.cmp(&self.link(b).order).then(by_depth)
    }

    /// Makes a slot a root. It keeps its children.
    pub(crate) fn unlink(&mut self, slot: u32) {
        let Link { parent, first_child, previous, next, .. } = *self.link(slot);
        if parent == NONE {
            return;
        }
        let first = self.link(parent).first_child;
        self.link_mut(some(next).unwrap_or(first)).previous = previous;
        match first == slot {
            true => self.link_mut(parent).first_child = next,
            false => self.link_mut(previous).next = next,
        }
        *self.link_mut(slot) = Link { first_child, ..Link::ALONE };
    }

    /// Makes a root a child of `parent`, just before the child `next`, or else last.
    pub(crate) fn link_under(&mut self, slot: u32, parent: u32, next: Option<u32>) {
        let first = some(self.link(parent).first_child);
        let previous = next.or(first).map_or(slot, |following| self.link(following).previous);
        let link = self.link_mut(slot);
        (link.parent, link.previous, link.next) = (parent, previous, next.unwrap_or(NONE));
        self.link_mut(next.or(first).unwrap_or(slot)).previous = slot;
        match next == first {
            true => self.link_mut(parent).first_child = slot,
            false => self.link_mut(previous).next = slot,
        }
        let before = Some(self.link(previous).order).filter(|_| next != first);
        let order = match (before, next.map(|next| self.link(next).order)) {
            (None, None) => Some(u32::MAX / 2),
            (Some(before), None) => before.checked_add(GAP),
            (None, Some(after)) => after.checked_sub(GAP),
            (Some(before), Some(after)) => Some(before.midpoint(after)).filter(|&it| it != before),
        };
        match order {
            Some(order) => self.link_mut(slot).order = order,
            None => self.renumber(parent),
        }
    }

    /// Spreads the children's numbers evenly, with room at both ends.
    fn renumber(&mut self, parent: u32) {
        let count = self.children(parent).count() as u32;
        let gap = (u32::MAX / 2 / count).max(1);
        let (mut child, mut order) = (self.link(parent).first_child, (u32::MAX - gap * count) / 2);
        while child != NONE {
            self.link_mut(child).order = order;
            (child, order) = (self.link(child).next, order + gap);
        }
    }

    /// Panics unless the invariant holds.
    pub(crate) fn validate(&self, is_alive: impl Fn(u32) -> bool) {
        let linked = (0..self.links.len() as u32).filter(|&slot| self.is_linked(slot));
        let mut children = 0;
        for slot in linked.clone() {
            assert!(is_alive(slot), "a link to a dead entity");
            let all: Vec<u32> = self.children(slot).collect();
            assert!(all.is_sorted_by(|&a, &b| self.link(a).order < self.link(b).order));
            for (&child, &previous) in all.iter().zip(all.last().into_iter().chain(&all)) {
                assert_eq!((self.link(child).parent, self.link(child).previous), (slot, previous));
            }
            children += all.len();
        }
        assert_eq!(children, linked.filter_map(|slot| self.parent(slot)).count());
    }
}
