//! Checking the hierarchy of a file's items, and putting them in tree order.

use rustc_hash::FxHashMap;

use super::Item;
use crate::base::Result;

/// Siblings keep the order of the file, unless their parent lists them.
pub(super) fn arrange(mut items: Vec<Item>) -> Result<Vec<Item>> {
    let mut positions = FxHashMap::default();
    for (position, item) in items.iter().enumerate() {
        if let Some(first) = positions.insert(item.id, position) {
            return Err(item.refuse(
                item.line,
                format_args!("the item on line {} has the same id", items[first].line),
            ));
        }
    }
    let find = |item: &Item, id, role| {
        positions.get(&id).copied().ok_or_else(|| {
            item.refuse(item.line, format_args!("its {role} {id} is not in the same list"))
        })
    };

    // The last list is that of the roots.
    let (mut children, mut is_listed) =
        (vec![Vec::new(); items.len() + 1], vec![false; items.len()]);
    for parent in 0..items.len() {
        for id in std::mem::take(&mut items[parent].children) {
            let (child, parent_id) = (find(&items[parent], id, "child")?, items[parent].id);
            items[child]
                .set_parent(parent_id)
                .map_err(|cause| items[child].refuse(items[child].line, cause))?;
            children[parent]
                .extend((!std::mem::replace(&mut is_listed[child], true)).then_some(child));
        }
    }
    let roots = items.len();
    for (position, item) in
        items.iter_mut().enumerate().filter(|&(position, _)| !is_listed[position])
    {
        item.parent = item.parent.filter(|&id| id != 0 || positions.contains_key(&0));
        children[item.parent.map_or(Ok(roots), |id| find(item, id, "parent"))?].push(position);
    }

    let (mut left, mut ordered): (Vec<_>, _) = (items.into_iter().map(Some).collect(), Vec::new());
    let mut stack: Vec<usize> = children[roots].iter().rev().copied().collect();
    while let Some(position) = stack.pop() {
        ordered.extend(left[position].take());
        stack.extend(children[position].iter().rev());
    }
    // Whatever no root reaches leads up into a cycle.
    let up = |item: &&Item| left[positions[&item.parent?]].as_ref();
    match std::iter::successors(left.iter().flatten().next(), up).nth(roots) {
        Some(item) => Err(item.refuse(item.line, "it is its own ancestor")),
        None => Ok(ordered),
    }
}
