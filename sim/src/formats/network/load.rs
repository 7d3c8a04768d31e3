//! What one rank has read of a file so far, and the network that all ranks then make of it.
//!
//! Invariant: all ranks fail with the same fault, which is the first in the file.

use std::cell::OnceCell;
use std::path::Path;

use rayon::prelude::*;
use throng::Ranks;
use throng_common::numbers::bytes;

use super::collector::{Collected, Ends, Findings};
use super::declaration::{self, Declaration};
use super::plan::{Plan, Shape};
use super::tokens::{Edges, NAME_BYTES, Tokens};
use super::{Network, Remark, doubts, no_edges};
use crate::io::{Result, memory};

/// What an edge takes at most: while it is sorted, or with a model's copy of both its ends.
const EDGE_BYTES: u64 = 32;
/// Asking how much memory there is takes longer than reading this much.
const FEW_BYTES: u64 = 1 << 20;

pub(super) struct Load<'a> {
    name: &'a Path,
    ranks: &'a Ranks,
    /// The memory that this rank had at the start.
    room: OnceCell<u64>,
    pub(super) tokens: Tokens,
    pub(super) notes: Vec<Remark>,
    edges: Edges,
    edge_count: u64,
    findings: Findings,
}

impl<'a> Load<'a> {
    pub(super) fn new(name: &'a Path, ranks: &'a Ranks, room: Option<u64>) -> Self {
        Self {
            name,
            ranks,
            room: room.map(OnceCell::from).unwrap_or_default(),
            tokens: Tokens::new(),
            notes: Vec::new(),
            edges: Edges::new(),
            edge_count: 0,
            findings: Findings::default(),
        }
    }

    /// Whether this rank reads the `nth` block.
    pub(super) fn is_own(&self, nth: usize) -> bool {
        nth % self.ranks.count() == self.ranks.number()
    }

    pub(super) fn add(&mut self, blocks: Vec<Collected>) -> Result<(), Remark> {
        let (edges, mut findings): (Edges, Vec<_>) = blocks.into_iter().unzip();
        self.edge_count += edges.iter().map(|edges| edges.len() as u64).sum::<u64>();
        self.edges.extend(edges);
        findings.push(std::mem::take(&mut self.findings));
        self.findings =
            findings.into_par_iter().with_min_len(4).reduce(Findings::default, Findings::merge);
        self.check_room(0)
    }

    /// Refuses to go on unless what has been read fits into memory, with `more` bytes beside it.
    pub(super) fn check_room(&self, more: u64) -> Result<(), Remark> {
        let needed = more.saturating_add(EDGE_BYTES * self.edge_count + self.tokens.bytes());
        if needed < FEW_BYTES || needed <= *self.room.get_or_init(memory::available) {
            return Ok(());
        }
        let room = bytes(*self.room.get_or_init(memory::available) as f64);
        Err(Remark::on_file(format!(
            "this network needs more than the {room} of memory that is available"
        )))
    }

    /// It is collective.
    pub(super) fn finish(mut self, plan: Result<Plan, Remark>) -> Result<Network> {
        let (name, ranks) = (self.name, self.ranks);
        let plan = agreed(plan, name, ranks)?;
        let findings = ranks.gather("what was read", std::mem::take(&mut self.findings))?;
        let found = findings.into_iter().fold(Findings::default(), Findings::merge);
        check_whole(&plan, &found).map_err(|fault| fault.error(name))?;

        let first_edge = plan.first_edge.as_ref();
        let uses = first_edge.map(|it| it.uses(&self.tokens, &self.edges, ranks)).transpose()?;
        let is_renamed = match &plan.declaration {
            Some(declaration) => self.believe(declaration, found.rows)?,
            None => false,
        };
        let Self { tokens, mut edges, mut notes, .. } = self;
        let (ids, names) = tokens.into_nodes(&mut edges);
        if !is_renamed {
            agreed(doubts::on_ids(&ids, &names, found.tight_comments, &mut notes), name, ranks)?;
        }
        drop(names);
        let network = match ranks.are_several() {
            true => Network::shared(ranks, ids, edges)?,
            false => Network::whole(ids, edges),
        };
        if network.node_count == 0 {
            return Err(no_edges().error(name));
        }

        let on_first = first_edge
            .zip(uses)
            .and_then(|(it, uses)| it.note(uses, found.rows, network.node_count));
        notes.extend(
            [on_first.or(plan.possible_header), found.ignored, found.stray, found.respelled]
                .into_iter()
                .flatten(),
        );
        let mut notes = ranks.gather("the notes", notes)?.concat();
        notes.sort_by_key(|note| note.line);
        let notes: indexmap::IndexSet<_> = notes.iter().map(|note| note.note(name)).collect();
        Ok(Network { notes: notes.into_iter().collect(), ..network })
    }

    /// Returns whether some ids are not the file's.
    fn believe(&mut self, declaration: &Declaration, rows: u64) -> Result<bool> {
        let ranges = declaration::ranges(&self.edges, self.ranks)?;
        let outcome = declaration.check_rows(rows).and_then(|note| {
            self.notes.extend(note);
            self.check_room(
                (declaration.nodes() / self.ranks.count() as u64).saturating_mul(NAME_BYTES),
            )?;
            declaration.apply(ranges, (&self.tokens, &mut self.edges), self.ranks, &mut self.notes)
        });
        agreed(outcome, self.name, self.ranks)
    }
}

/// The faults that show only when all has been read.
fn check_whole(plan: &Plan, found: &Findings) -> Result<(), Remark> {
    match &plan.shape {
        Shape::Edges(Ends { columns, rival: Some(rival), .. }) => {
            rival.check(*columns, &found.overlaps)
        }
        Shape::Matrix(matrix) => matrix.check(found.rows).map_err(Remark::on_file),
        _ => Ok(()),
    }
}

/// This rank's outcome, unless any rank has a fault. It is collective.
fn agreed<T>(outcome: Result<T, Remark>, name: &Path, ranks: &Ranks) -> Result<T> {
    let faults = ranks.gather("a fault in the file", outcome.as_ref().err().cloned())?;
    let first = faults.into_iter().flatten().min_by_key(|fault| fault.line.unwrap_or(usize::MAX));
    first.map_or(outcome, Err).map_err(|fault| fault.error(name))
}
