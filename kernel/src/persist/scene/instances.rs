//! From items to entities: an instance also has the children of its template that it does not list.

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Item, Templates};
use super::outline::{Fetch, Outline};
use super::positions::{Links, MOST_POSITIONS};
use crate::base::Result;

/// How many values the instances of one scene may inherit, besides what each item may.
const MOST_INHERITED: usize = 1 << 26;
const INHERITED_PER_ITEM: usize = 256;
/// What an inherited entity counts as.
const ENTITY_WEIGHT: usize = 16;

/// The entities of a scene, which go by their position in tree order. Each has an item, a template, or both.
#[derive(Default)]
pub(crate) struct Instances {
    len: usize,
    /// To positions among the items, and back.
    pub(super) items: Links<true>,
    pub(super) of_items: Links<true>,
    pub(super) parents: Links,
    templates: Links,
    /// To the top of the instance of a template that each is part of.
    tops: Links<true>,
    /// From a top and a template to the first entity below that top that has the template.
    members: FxHashMap<(u32, u32), u32>,
}

/// An entity that has yet to get its position. Many may wait, so it is small.
#[derive(Clone, Copy)]
struct Waiting {
    item: Option<u32>,
    template: Option<u32>,
    parent: Option<u32>,
}

impl Instances {
    pub(super) fn of(
        outline: &Outline,
        templates: &Templates<'_>,
        fetch: Fetch<'_>,
    ) -> Result<Self> {
        let listed = |item: usize, parent| Waiting {
            item: Some(item as u32),
            template: outline.templates.get(item).map(|it| it as u32),
            parent,
        };
        let (mut all, mut stack, mut roots) = (Self::default(), Vec::new(), outline.roots());
        let (mut inherited, mut last_item) = (0usize, 0);
        while let Some(next) = stack.pop().or_else(|| roots.next().map(|root| listed(root, None))) {
            let [item, template, parent] =
                [next.item, next.template, next.parent].map(|it| it.map(|it| it as usize));
            let (own, first_child) = (Some(all.len as u32), stack.len());
            all.push(item, template, parent, templates);
            if let Some(item) = item {
                (last_item, inherited) = (item, inherited.saturating_sub(INHERITED_PER_ITEM));
                stack.extend(outline.children(item).map(|child| listed(child, own)));
            }
            if let Some(template) = template.map(|it| templates.at(it)) {
                let offered = templates.children(template.id);
                inherited += ENTITY_WEIGHT
                    + offered.len()
                    + template.parts.iter().map(|(_, it)| it.value.weight()).sum::<usize>();
                let dropped = item.and_then(|item| outline.dropped.get(&item));
                let dropped: FxHashSet<u64> = dropped.into_iter().flatten().copied().collect();
                let offered = offered.iter().filter(|child| !dropped.contains(&child.id));
                let offered = offered.filter_map(|it| Some(templates.position(it.id)? as u32));
                let children = inherit(stack.split_off(first_child), offered, own);
                stack.extend(children);
            }
            if inherited > MOST_INHERITED || all.len + stack.len() >= MOST_POSITIONS {
                let item = fetch(last_item)?;
                let cause =
                    format!("instances inherit more than the limit of {MOST_INHERITED} values");
                return Err(item.refuse(item.line, cause));
            }
            stack[first_child..].reverse();
        }
        Ok(all)
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds the next in tree order.
    pub(super) fn push(
        &mut self,
        item: Option<usize>,
        template: Option<usize>,
        parent: Option<usize>,
        templates: &Templates<'_>,
    ) {
        let position = self.len;
        self.len += 1;
        self.items.set(position, item);
        item.inspect(|&item| self.of_items.set(item, Some(position)));
        self.parents.set(position, parent);
        self.templates.set(position, template);
        let continues = |&parent: &usize| {
            template.map(|it| templates.at(it)).is_none_or(|it| {
                it.parent.is_some() && it.parent == self.template(parent, templates).map(|it| it.id)
            })
        };
        if let Some(top) = parent.filter(continues).and_then(|parent| self.tops.get(parent)) {
            self.tops.set(position, Some(top));
            if let Some(template) = template {
                self.members.entry((top as u32, template as u32)).or_insert(position as u32);
            }
        }
    }

    pub(super) fn template<'a>(
        &self,
        position: usize,
        templates: &Templates<'a>,
    ) -> Option<&'a Item> {
        self.templates.get(position).map(|it| templates.at(it))
    }

    /// What a template's entity, by its position among those, means within the instance that `from` is part of.
    pub(super) fn member(&self, from: usize, template: usize) -> Option<usize> {
        let top = self.tops.get(from)?;
        let below = || self.members.get(&(top as u32, template as u32)).map(|&it| it as usize);
        (self.templates.get(top) == Some(template)).then_some(top).or_else(below)
    }
}

/// If the file lists an instance of each child that is `offered`, its order holds. Else the template's
/// order does, and the other children follow.
fn inherit(
    listed: Vec<Waiting>,
    offered: impl Iterator<Item = u32> + Clone,
    parent: Option<u32>,
) -> Vec<Waiting> {
    let firsts =
        listed.iter().enumerate().rev().filter_map(|(position, it)| Some((it.template?, position)));
    let firsts: FxHashMap<u32, usize> = firsts.collect();
    if offered.clone().all(|child| firsts.contains_key(&child)) {
        return listed;
    }
    let mut listed: Vec<_> = listed.into_iter().map(Some).collect();
    let take = |child| {
        let given = firsts.get(&child).and_then(|&position| listed[position].take());
        given.unwrap_or(Waiting { item: None, template: Some(child), parent })
    };
    let mut children: Vec<_> = offered.map(take).collect();
    children.extend(listed.into_iter().flatten());
    children
}
