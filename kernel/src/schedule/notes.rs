//! Finding what a schedule does that is allowed, but is seldom meant.

use super::node::Node;
use crate::access::{Claim, Core, Mode, Place};

/// Takes the nodes in the order in which they take effect.
pub(super) fn add_notes(nodes: &[Node], core: &Core) {
    for (position, node) in nodes.iter().enumerate() {
        note_replaced_sums(&nodes[..position], node, core);
        note_missed_writes(&nodes[..position], node, core);
    }
}

fn note_replaced_sums(earlier: &[Node], node: &Node, core: &Core) {
    for sum in &node.access.sums {
        if let Some(first) = earlier.iter().rfind(|it| it.access.sums.contains(sum)) {
            let (first, second, name) = (&first.name, &node.name, core.resources.name(*sum));
            core.notes.add(format!(
                "systems `{first}` and `{second}` both take `Sum<{name}>`, so the second replaces the \
                 first's total; to add to one total, make `{name}` a tally and take `Tally<{name}>`"
            ));
        }
    }
}

fn note_missed_writes(earlier: &[Node], node: &Node, core: &Core) {
    for &component in &node.access.previous {
        let known = core.storage.registry.component(component);
        let is_write = |it: &Claim| (it.place, it.mode) == (Place::Column(component), Mode::Write);
        let mut since_copy =
            earlier.iter().rev().take_while(|it| it.remembers != Some(known.declaration.id));
        if let Some(writer) = since_copy.find(|it| it.access.claims.iter().any(is_write)) {
            let (reader, writer, name) = (&node.name, &writer.name, &known.name);
            core.notes.add(format!(
                "system `{reader}` reads `Previous<{name}>`, which lacks what `{writer}` wrote earlier \
                 in the step; to include that, put `.remember::<{name}>()` between them"
            ));
        }
    }
}
