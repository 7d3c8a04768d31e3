//! Finding the earlier systems of a stage that a pass must wait for.
//!
//! Two claims on one place conflict if either writes, unless each keeps to rows that the other's filters
//! exclude. Systems are given by `sequence`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::node::Node;
use super::plan::Obstacle;
use crate::access::{Claim, Mode, Place, RowSet};
use crate::storage::ComponentId;

/// A system, and one of its claims.
type Claimed = (usize, Claim);

pub(super) fn claims(node: &Node) -> impl Iterator<Item = Claimed> + Clone {
    node.access.claims.iter().map(|&claim| (node.sequence, claim))
}

fn rows_of(nodes: &[Node], (sequence, claim): Claimed) -> Option<&RowSet> {
    nodes[sequence].access.rows_of(claim)
}

fn are_apart(nodes: &[Node], a: Claimed, b: Claimed) -> bool {
    rows_of(nodes, a).zip(rows_of(nodes, b)).is_some_and(|(a, b)| a.is_apart_from(b))
}

pub(super) fn prevents_fusion(nodes: &[Node], a: Claimed, b: Claimed) -> bool {
    a.1.prevents_fusion(b.1) && !are_apart(nodes, a, b)
}

pub(super) struct Conflicts<'a> {
    nodes: &'a [Node],
    /// The stage's first system.
    first: usize,
    /// By place, and whether it is written. A claim is left out once a later write covers its rows, since
    /// whoever would wait for the claim waits for that write.
    earlier: FxHashMap<(Place, bool), Vec<Claimed>>,
    /// The components that two passes write, which only their filters keep apart.
    pub(super) written_apart: Vec<ComponentId>,
}

impl<'a> Conflicts<'a> {
    pub(super) fn new(nodes: &'a [Node], first: usize) -> Self {
        Self { nodes, first, earlier: FxHashMap::default(), written_apart: Vec::new() }
    }

    /// Adds the next pass, and returns the systems that it waits for, each with a reason.
    pub(super) fn add(&mut self, pass: Range<usize>) -> Vec<(usize, Obstacle)> {
        let (nodes, mut awaited) = (self.nodes, Vec::new());
        let members = &nodes[pass.clone()];
        for node in members {
            let earlier = node.follows.iter().filter(|it| (self.first..pass.start).contains(it));
            awaited
                .extend(earlier.map(|&earlier| {
                    (earlier, Obstacle::Ordered { earlier, later: node.sequence })
                }));
        }
        for later @ (_, Claim { place, mode, .. }) in members.iter().flat_map(claims) {
            let writes = mode == Mode::Write;
            let rivals = [true, false].into_iter().filter(|&other_writes| writes || other_writes);
            for &earlier in rivals.filter_map(|it| self.earlier.get(&(place, it))).flatten() {
                if !are_apart(nodes, earlier, later) {
                    awaited.push((earlier.0, Obstacle::Conflict { earlier, later }));
                } else if let Place::Column(component) = place
                    && writes
                    && earlier.1.mode == Mode::Write
                    && !self.written_apart.contains(&component)
                {
                    self.written_apart.push(component);
                }
            }
        }
        members.iter().flat_map(claims).for_each(|claimed| self.remember(claimed));
        awaited
    }

    fn remember(&mut self, claimed @ (_, Claim { place, mode, .. }): Claimed) {
        let (nodes, writes) = (self.nodes, mode == Mode::Write);
        let rows = rows_of(nodes, claimed);
        for covered in [true, false].into_iter().filter(|_| writes) {
            if let Some(earlier) = self.earlier.get_mut(&(place, covered)) {
                earlier.retain(|&it| rows.is_some() && rows != rows_of(nodes, it));
            }
        }
        self.earlier.entry((place, writes)).or_default().push(claimed);
    }
}
