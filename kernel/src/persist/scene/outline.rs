//! How the items of a list are related, without their components. Items go by their position in the list.
//!
//! Invariant: ids are unique, and the parents form a forest.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::item::{Item, Templates, two_parents};
use super::positions::{Ids, Links, MOST_POSITIONS};
use crate::base::Result;
use crate::base::bits::Bits;

/// Finds the item at a position again, so that an error can name it.
pub(super) type Fetch<'a> = &'a dyn Fn(usize) -> Result<Item>;

/// What the items so far have said.
#[derive(Default)]
pub(super) struct Draft {
    ids: Ids,
    parents: Vec<(usize, u64)>,
    children: Vec<(usize, Vec<u64>)>,
    outline: Outline,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub(super) ids: Ids,
    pub(super) parents: Links,
    first_children: Links,
    next_siblings: Links,
    /// To positions among the templates.
    pub(super) templates: Links,
    /// The ids of those children of its template that an item does not inherit.
    pub(super) dropped: FxHashMap<usize, Vec<u64>>,
}

impl Draft {
    pub(super) fn add(&mut self, item: &Item, templates: &Templates<'_>) -> Result<()> {
        let position = self.ids.len();
        if position == MOST_POSITIONS {
            return Err(item.refuse(item.line, "a world has no room for so many entities"));
        }
        self.ids.push(item.id);
        self.parents.extend(item.parent.map(|parent| (position, parent)));
        if !item.children.is_empty() {
            self.children.push((position, item.children.clone()));
        }
        self.outline.templates.set(position, item.template.and_then(|id| templates.position(id)));
        if !item.without.1.is_empty() {
            self.outline.dropped.insert(position, item.without.1.clone());
        }
        Ok(())
    }

    /// Siblings keep the order of the list, unless their parent lists them.
    pub(super) fn finish(self, templates: &Templates<'_>, fetch: Fetch<'_>) -> Result<Outline> {
        let Self { ids, parents, children, mut outline } = self;
        let refuse = |position, cause: &str| {
            fetch(position).map_or_else(|error| error, |item| item.refuse(item.line, cause))
        };
        let ids = ids.indexed();
        if let Some(repeat) = ids.repeats().min() {
            let first = fetch(ids.find(ids.at(repeat)).expect("it is in the list"))?.line;
            return Err(refuse(repeat, &format!("the item on line {first} has the same id")));
        }
        let find = |position, id, role| {
            let missing = || refuse(position, &format!("its {role} {id} is not in the same list"));
            ids.find(id).ok_or_else(missing)
        };

        let mut last_children = Links::default();
        for (parent, listed) in children {
            for id in listed {
                let child = find(parent, id, "child")?;
                let own = parents.binary_search_by_key(&child, |it| it.0).ok();
                let earlier = outline.parents.get(child).map(|it| ids.at(it));
                let other = earlier.or(own.map(|it| parents[it].1));
                if let Some(other) = other.filter(|&it| it != ids.at(parent)) {
                    return Err(refuse(child, &two_parents(other, ids.at(parent))));
                }
                outline.link(child, parent, &mut last_children);
            }
        }
        // 0 stands for no parent, unless it is an item's id.
        for (child, id) in parents.into_iter().filter(|&(_, id)| id != 0 || ids.find(0).is_some()) {
            outline.link(child, find(child, id, "parent")?, &mut last_children);
        }
        outline.ids = ids;

        if let Some(position) = outline.in_a_cycle() {
            return Err(refuse(position, "it is its own ancestor"));
        }
        let clash = outline.in_tree_order().find(|&it| templates.get(outline.ids.at(it)).is_some());
        clash.map_or(Ok(outline), |position| Err(refuse(position, "a template has the same id")))
    }
}

impl Outline {
    pub(super) fn of(items: &[Item], templates: &Templates<'_>) -> Result<Self> {
        let mut draft = Draft::default();
        items.iter().try_for_each(|item| draft.add(item, templates))?;
        draft.finish(templates, &|position| Ok(items[position].clone()))
    }

    /// Makes an item the last child of another, unless it is its child already.
    fn link(&mut self, child: usize, parent: usize, last_children: &mut Links) {
        if self.parents.get(child).is_none() {
            self.parents.set(child, Some(parent));
            match last_children.get(parent) {
                Some(last) => self.next_siblings.set(last, Some(child)),
                None => self.first_children.set(parent, Some(child)),
            }
            last_children.set(parent, Some(child));
        }
    }

    /// Whatever no root reaches leads up into a cycle.
    fn in_a_cycle(&self) -> Option<usize> {
        let mut reached = Bits::default();
        self.in_tree_order().for_each(|position| _ = reached.replace(position, true));
        let unreached = (0..self.ids.len()).find(|&position| !reached.get(position));
        successors(unreached, |&position| self.parents.get(position)).nth(self.ids.len())
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.ids.len()).filter(|&position| self.parents.get(position).is_none())
    }

    pub(super) fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        successors(self.first_children.get(parent), |&child| self.next_siblings.get(child))
    }

    pub(super) fn in_tree_order(&self) -> impl Iterator<Item = usize> {
        let after = |&position: &usize| {
            let mut way_up = successors(Some(position), |&it| self.parents.get(it));
            let next = || way_up.find_map(|it| self.next_siblings.get(it));
            self.first_children.get(position).or_else(next)
        };
        self.roots().flat_map(move |root| successors(Some(root), after))
    }

    /// The item at a position, with its parent in the one form that is written.
    pub(super) fn placed(&self, position: usize, item: Item) -> Item {
        let parent = self.parents.get(position).map(|parent| self.ids.at(parent));
        Item { parent, children: Vec::new(), ..item }
    }
}

/// Checks how items are related, and puts them in tree order.
pub(super) fn arrange(mut items: Vec<Item>, templates: &Templates<'_>) -> Result<Vec<Item>> {
    let outline = Outline::of(&items, templates)?;
    let placed = |position| outline.placed(position, std::mem::take(&mut items[position]));
    Ok(outline.in_tree_order().map(placed).collect())
}
