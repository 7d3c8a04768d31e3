//! From items to entities: an instance also has the children of its template that it does not list.

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Item, Templates};
use crate::base::Result;

/// How many values the instances of one scene may inherit.
const MOST_INHERITED: usize = 1 << 26;
/// What an inherited entity counts as.
const ENTITY_WEIGHT: usize = 16;

/// An entity of a scene. It has an item, a template, or both.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub(super) item: Option<&'a Item>,
    pub(super) template: Option<&'a Item>,
    /// Its position among the instances.
    pub(super) parent: Option<usize>,
}

/// In tree order.
pub(super) fn expand<'a>(
    items: &'a [Item],
    templates: &Templates<'a>,
) -> Result<Vec<Instance<'a>>> {
    let mut listed = FxHashMap::<Option<u64>, Vec<&Item>>::default();
    items.iter().for_each(|item| listed.entry(item.parent).or_default().push(item));
    let instance = |item: &'a Item, parent| Instance {
        item: Some(item),
        template: item.template.and_then(|id| templates.get(id)),
        parent,
    };

    let mut stack: Vec<_> =
        listed.remove(&None).into_iter().flatten().rev().map(|root| instance(root, None)).collect();
    let (mut all, mut inherited, mut last_item) = (Vec::new(), 0, None);
    while let Some(current @ Instance { item, template, .. }) = stack.pop() {
        let parent = Some(all.len());
        all.push(current);
        last_item = item.or(last_item);
        let own = item.and_then(|item| listed.remove(&Some(item.id))).unwrap_or_default();
        let mut children: Vec<_> = own.into_iter().map(|child| instance(child, parent)).collect();
        if let Some(template) = template {
            let offered = templates.children(template.id);
            inherited += ENTITY_WEIGHT
                + offered.len()
                + template.parts.iter().map(|(_, it)| it.value.weight()).sum::<usize>();
            if let Some(item) = last_item.filter(|_| inherited > MOST_INHERITED) {
                return Err(item.refuse(
                    item.line,
                    format_args!(
                        "instances inherit more than the limit of {MOST_INHERITED} values"
                    ),
                ));
            }
            let dropped: FxHashSet<u64> =
                item.iter().flat_map(|item| &item.without.1).copied().collect();
            children = inherit(
                children,
                offered.iter().copied().filter(|child| !dropped.contains(&child.id)),
                parent,
            );
        }
        stack.extend(children.into_iter().rev());
    }
    Ok(all)
}

/// If the file lists an instance of each child that is `offered`, its order holds. Else the template's
/// order does, and the other children follow.
fn inherit<'a>(
    listed: Vec<Instance<'a>>,
    offered: impl Iterator<Item = &'a Item> + Clone,
    parent: Option<usize>,
) -> Vec<Instance<'a>> {
    let firsts = listed
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(position, child)| Some((child.template?.id, position)));
    let firsts: FxHashMap<u64, usize> = firsts.collect();
    if offered.clone().all(|child| firsts.contains_key(&child.id)) {
        return listed;
    }
    let mut listed: Vec<_> = listed.into_iter().map(Some).collect();
    let take = |child: &'a Item| {
        let given = firsts.get(&child.id).and_then(|&position| listed[position].take());
        given.unwrap_or(Instance { item: None, template: Some(child), parent })
    };
    let mut children: Vec<_> = offered.map(take).collect();
    children.extend(listed.into_iter().flatten());
    children
}

/// Finds what the id of a template's entity means within each instance of that template.
pub(super) struct Scopes {
    /// For each entity: the top of the instance that it is part of.
    tops: Vec<usize>,
    members: FxHashMap<(usize, u64), usize>,
}

impl Scopes {
    pub(super) fn new(instances: &[Instance<'_>]) -> Self {
        let mut scopes =
            Self { tops: Vec::with_capacity(instances.len()), members: FxHashMap::default() };
        for (position, Instance { template, parent, .. }) in instances.iter().enumerate() {
            let continues = |&parent: &usize| {
                template.is_none_or(|it| {
                    it.parent.is_some() && it.parent == instances[parent].template.map(|it| it.id)
                })
            };
            let top = parent.filter(continues).map_or(position, |parent| scopes.tops[parent]);
            scopes.tops.push(top);
            template.inspect(|template| {
                _ = scopes.members.entry((top, template.id)).or_insert(position)
            });
        }
        scopes
    }

    pub(super) fn find(&self, from: usize, id: u64) -> Option<usize> {
        self.members.get(&(self.tops[from], id)).copied()
    }
}
