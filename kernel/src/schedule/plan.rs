//! From systems in order to what can happen at once.
//!
//! Neighbouring row systems are fused into a *pass*; any other system is a pass by itself. A pass waits
//! for the earlier ones that it conflicts with, and for no other. Its *wave* is one more than the last
//! of theirs.
//!
//! Invariant: if a pass writes anything that another claims, and their filters do not keep them apart,
//! then the later one waits for the earlier, directly or through others.

use std::ops::Range;

use super::conflicts::{Conflicts, claims, prevents_fusion};
use super::graph::Graph;
use super::node::{Body, Node, sort_nodes};
use crate::access::{Claim, Reset};
use crate::base::SyncCell;
use crate::storage::{Change, ComponentId, ResourceId, Storage};
use crate::system::Worklist;

/// Every system of a pass is offered every block of it, so this bounds what unrelated ones waste.
pub(super) const MOST_FUSED: usize = 32;
/// Running a graph recurses along its paths, so a stage with more waves than this has several in turn.
const WAVES_IN_GRAPH: usize = 32;

#[derive(Default)]
pub(super) struct Layout {
    pub(super) stages: Vec<Stage>,
    /// The components whose last step's values some system reads.
    pub(super) previous: Vec<ComponentId>,
    /// The resources that systems add to, and how each starts a step.
    pub(super) tallies: Vec<(ResourceId, Reset)>,
}

/// Systems between two points at which commands are applied. An exclusive one is alone in its stage, and
/// so is one that runs in turn.
pub(super) struct Stage {
    /// By wave.
    pub(super) passes: Vec<Pass>,
    /// Each has some of the passes, and says which of those wait for which.
    pub(super) graphs: Vec<Graph>,
    /// The components that two passes may write at once, each in its own rows.
    written_apart: Vec<ComponentId>,
    /// The nodes that issue commands, by `sequence`.
    pub(super) issuers: Vec<usize>,
}

pub(super) struct Pass {
    pub(super) nodes: Range<usize>,
    /// From 0.
    pub(super) wave: usize,
    pub(super) work: SyncCell<Worklist>,
    pub(super) not_fused: Option<Obstacle>,
    pub(super) waits: Option<Obstacle>,
}

/// Why a system is kept apart from an earlier one. Systems are given by `sequence`.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Conflict { earlier: (usize, Claim), later: (usize, Claim) },
    Ordered { earlier: usize, later: usize },
    Between(usize),
    Bubbles(usize),
    Full,
    FusionOff,
}

impl Layout {
    /// Takes the nodes by `sequence`, and sorts them by stage and wave.
    pub(super) fn new(nodes: &mut [Node], fuse: bool) -> Self {
        let mut layout = Self::default();
        let mut positions = vec![0; nodes.len()];
        let mut placed = 0;
        for stage in
            nodes.chunk_by(|a, b| a.stage == b.stage && !a.body.is_alone() && !b.body.is_alone())
        {
            let mut planned = Stage::new(nodes, into_passes(nodes, stage, fuse));
            for pass in &mut planned.passes {
                let sequences = pass.nodes.clone();
                pass.nodes = placed..placed + sequences.len();
                sequences
                    .zip(pass.nodes.clone())
                    .for_each(|(sequence, position)| positions[sequence] = position);
                placed = pass.nodes.end;
            }
            let issuers = stage.iter().filter(|node| node.access.issues_commands);
            planned.issuers.extend(issuers.map(|it| positions[it.sequence]));
            layout.stages.push(planned);
        }
        sort_nodes(nodes, &|node| (positions[node.sequence], 0));
        layout.previous.extend(nodes.iter().flat_map(|node| &node.access.previous));
        layout.previous.sort_unstable();
        layout.previous.dedup();
        layout.tallies.extend(nodes.iter().flat_map(|node| &node.access.tallies));
        layout
    }
}

/// Fuses what it can. Each pass's `nodes` is a range of `sequence` numbers, not yet of positions.
fn into_passes(nodes: &[Node], stage: &[Node], fuse: bool) -> Vec<Pass> {
    let is_rows = |node: &Node| matches!(node.body, Body::Rows(..));
    let mut passes: Vec<Pass> = Vec::new();
    let mut any_rows = false;
    for (position, node) in stage.iter().enumerate() {
        let mut not_fused = None;
        if let Some(pass) = passes.last_mut().filter(|_| any_rows && is_rows(node)) {
            let members = &stage[position - pass.nodes.len()..position];
            not_fused = match members {
                _ if !fuse => Some(Obstacle::FusionOff),
                [other] if !is_rows(other) => Some(Obstacle::Between(other.sequence)),
                _ if node.access.bubbles => Some(Obstacle::Bubbles(node.sequence)),
                [other] if other.access.bubbles => Some(Obstacle::Bubbles(other.sequence)),
                _ if members.len() == MOST_FUSED => Some(Obstacle::Full),
                _ => members.iter().rev().flat_map(claims).find_map(|earlier| {
                    let later =
                        claims(node).find(|later| prevents_fusion(nodes, earlier, *later))?;
                    Some(Obstacle::Conflict { earlier, later })
                }),
            };
            if not_fused.is_none() {
                pass.nodes.end += 1;
                continue;
            }
        }
        any_rows |= is_rows(node);
        passes.push(Pass {
            nodes: node.sequence..node.sequence + 1,
            wave: 0,
            work: SyncCell::default(),
            not_fused,
            waits: None,
        });
    }
    passes
}

impl Stage {
    /// Takes the passes in the order in which they take effect.
    fn new(nodes: &[Node], mut passes: Vec<Pass>) -> Self {
        let (mut conflicts, mut awaited) =
            (Conflicts::new(nodes, passes[0].nodes.start), Vec::new());
        for at in 0..passes.len() {
            let pass_of = |sequence| passes.partition_point(|pass| pass.nodes.end <= sequence);
            let obstacles = conflicts.add(passes[at].nodes.clone());
            let earlier: Vec<_> =
                obstacles.iter().map(|&(sequence, _)| pass_of(sequence)).collect();
            let last = earlier.iter().zip(obstacles).max_by_key(|&(&pass, _)| passes[pass].wave);
            if let Some((&pass, (_, obstacle))) = last {
                (passes[at].wave, passes[at].waits) = (passes[pass].wave + 1, Some(obstacle));
            }
            awaited.push(earlier);
        }

        let mut by_wave: Vec<(usize, usize)> = passes.iter().map(|it| it.wave).zip(0..).collect();
        by_wave.sort_unstable();
        let position = |pass: usize| by_wave.partition_point(|&it| it < (passes[pass].wave, pass));
        let graphs =
            by_wave.chunk_by(|a, b| a.0 / WAVES_IN_GRAPH == b.0 / WAVES_IN_GRAPH).map(|some| {
                let awaited =
                    some.iter().map(|&(_, pass)| awaited[pass].iter().map(|&it| position(it)));
                Graph::new(position(some[0].1), awaited)
            });
        let graphs = graphs.collect();
        let mut passes: Vec<_> = passes.into_iter().map(Some).collect();
        let passes = by_wave.iter().filter_map(|&(_, pass)| passes[pass].take()).collect();
        Self { passes, graphs, written_apart: conflicts.written_apart, issuers: Vec::new() }
    }

    /// Whether two passes that write different rows could still mark changes in one word. Their rows lie
    /// in one table only where a component that tells them apart is switched off.
    #[inline]
    pub(super) fn may_share_marks(&self, storage: &Storage) -> bool {
        self.written_apart.iter().any(|&component| {
            let tables = storage.tables.iter().filter(|table| table.any_switched_off());
            let mut columns = tables.filter_map(|table| table.column(component));
            columns.any(|column| !column.views(Change::Changed).is_empty())
        })
    }
}

pub(super) fn pass_name(members: &[Node]) -> String {
    members.iter().map(|node| &*node.name).collect::<Vec<_>>().join(" + ")
}
