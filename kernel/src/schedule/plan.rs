//! From systems in order to what can happen at once.
//!
//! Neighbouring row systems are fused into a *pass*; any other system is a pass by itself. Each pass
//! goes into the first *wave* that comes after all the earlier passes it conflicts with. The waves of a
//! stage run one after another, and the passes of a wave side by side.
//!
//! Invariant: of two passes in one wave, neither writes anything that the other claims.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::node::{Body, Node, sort_nodes};
use crate::access::{Claim, Mode, Place};
use crate::storage::ComponentId;
use crate::system::Worklist;

/// Every system of a pass is offered every block of it, so this bounds what unrelated ones waste.
pub(super) const MOST_FUSED: usize = 32;

#[derive(Default)]
pub(super) struct Layout {
    pub(super) stages: Vec<Stage>,
    /// The components whose last step's values some system reads.
    pub(super) previous: Vec<ComponentId>,
}

/// Systems between two points at which commands are applied. An exclusive one is alone in its stage.
pub(super) struct Stage {
    pub(super) waves: Vec<Vec<Pass>>,
    /// The nodes that issue commands, by `sequence`.
    pub(super) issuers: Vec<usize>,
}

pub(super) struct Pass {
    /// The passes of a wave lie next to each other among the nodes.
    pub(super) nodes: Range<usize>,
    pub(super) work: Worklist,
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
        let is_exclusive = |node: &Node| matches!(node.body, Body::Exclusive(_));
        let mut layout = Self::default();
        let mut positions = vec![0; nodes.len()];
        let mut placed = 0;
        for stage in
            nodes.chunk_by(|a, b| a.stage == b.stage && !is_exclusive(a) && !is_exclusive(b))
        {
            let mut waves = into_waves(nodes, into_passes(stage, fuse));
            for pass in waves.iter_mut().flatten() {
                let sequences = pass.nodes.clone();
                pass.nodes = placed..placed + sequences.len();
                sequences
                    .zip(pass.nodes.clone())
                    .for_each(|(sequence, position)| positions[sequence] = position);
                placed = pass.nodes.end;
            }
            let issuers = stage.iter().filter(|node| node.access.issues_commands);
            layout
                .stages
                .push(Stage { waves, issuers: issuers.map(|it| positions[it.sequence]).collect() });
        }
        sort_nodes(nodes, &|node| (positions[node.sequence], 0));
        layout.previous.extend(nodes.iter().flat_map(|node| &node.access.previous));
        layout.previous.sort_unstable();
        layout.previous.dedup();
        layout
    }
}

fn claims(node: &Node) -> impl Iterator<Item = (usize, Claim)> + Clone {
    node.access.claims.iter().map(|&claim| (node.sequence, claim))
}

/// Fuses what it can. Each pass's `nodes` is a range of `sequence` numbers, not yet of positions.
fn into_passes(stage: &[Node], fuse: bool) -> Vec<Pass> {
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
                    let later = claims(node).find(|later| later.1.prevents_fusion(earlier.1))?;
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
            work: Worklist::default(),
            not_fused,
            waits: None,
        });
    }
    passes
}

fn into_waves(nodes: &[Node], passes: Vec<Pass>) -> Vec<Vec<Pass>> {
    // For each place, and whether it is written: the latest wave that does so, and by which claim.
    let mut latest: FxHashMap<(Place, bool), (usize, (usize, Claim))> = FxHashMap::default();
    let mut wave_of: FxHashMap<usize, usize> = FxHashMap::default();
    let mut waves: Vec<Vec<Pass>> = Vec::new();
    for mut pass in passes {
        let members = &nodes[pass.nodes.clone()];
        let conflicts = members.iter().flat_map(claims).flat_map(|later| {
            let Claim { place, mode } = later.1;
            let rivals = [
                latest.get(&(place, true)),
                latest.get(&(place, false)).filter(|_| mode == Mode::Write),
            ];
            rivals
                .into_iter()
                .flatten()
                .map(move |&(wave, earlier)| (wave, Obstacle::Conflict { earlier, later }))
        });
        let orders = members
            .iter()
            .flat_map(|node| node.follows.iter().map(|&earlier| (earlier, node.sequence)));
        let orders = orders.filter_map(|(earlier, later)| {
            Some((*wave_of.get(&earlier)?, Obstacle::Ordered { earlier, later }))
        });
        let last = orders.chain(conflicts).max_by_key(|&(wave, _)| wave);
        let wave = last.map_or(0, |(wave, _)| wave + 1);
        pass.waits = last.map(|(_, obstacle)| obstacle);

        for claim in members.iter().flat_map(claims) {
            let entry =
                latest.entry((claim.1.place, claim.1.mode == Mode::Write)).or_insert((wave, claim));
            if entry.0 <= wave {
                *entry = (wave, claim);
            }
        }
        wave_of.extend(pass.nodes.clone().map(|sequence| (sequence, wave)));
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(pass);
    }
    waves
}

pub(super) fn pass_name(members: &[Node]) -> String {
    members.iter().map(|node| &*node.name).collect::<Vec<_>>().join(" + ")
}
