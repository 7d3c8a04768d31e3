//! What one rank has read of a file so far, and the network that all ranks then make of it.
//!
//! Invariant: all ranks fail with the same fault, which is the first in the file.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use throng::Ranks;
use throng_common::numbers::{bytes, counted};

use super::collector::{Collected, Ends, Findings};
use super::declaration::{self, Declaration};
use super::ids::Ids;
use super::lists::Lists;
use super::plan::{Plan, Shape};
use super::reading::Reading;
use super::tokens::{Edges, NAME_BYTES, Tokens};
use super::{Network, Remark, both_ways, doubts, no_edges};
use crate::io::{Result, memory};

/// What an edge takes at most: while it is sorted, or with a model's copy of both its ends.
const EDGE_BYTES: u64 = 32;
/// The same for each number that an edge carries.
const NUMBER_BYTES: u64 = 96;
/// Asking how much memory there is takes longer than reading this much.
const FEW_BYTES: u64 = 1 << 20;

pub(super) struct Load<'a> {
    name: &'a Path,
    ranks: &'a Ranks,
    reading: &'a Reading,
    /// The memory that this rank had at the start.
    room: OnceCell<u64>,
    pub(super) tokens: Tokens,
    pub(super) notes: Vec<Remark>,
    edges: Edges,
    numbers: Vec<f64>,
    edge_count: u64,
    findings: Findings,
}

impl<'a> Load<'a> {
    pub(super) fn new(
        name: &'a Path,
        ranks: &'a Ranks,
        room: Option<u64>,
        reading: &'a Reading,
    ) -> Self {
        Self {
            name,
            ranks,
            reading,
            room: room.map(OnceCell::from).unwrap_or_default(),
            tokens: Tokens::new(),
            notes: Vec::new(),
            edges: Edges::new(),
            numbers: Vec::new(),
            edge_count: 0,
            findings: Findings::default(),
        }
    }

    /// Whether this rank reads the `nth` block.
    pub(super) fn is_own(&self, nth: usize) -> bool {
        nth % self.ranks.count() == self.ranks.number()
    }

    pub(super) fn add(&mut self, blocks: Vec<Collected>) -> Result<(), Remark> {
        let ((edges, numbers), mut findings): ((Edges, Vec<_>), Vec<_>) =
            blocks.into_iter().unzip();
        self.numbers.extend(numbers.into_iter().flatten());
        self.edge_count += edges.iter().map(|edges| edges.len() as u64).sum::<u64>();
        self.edges.extend(edges);
        findings.push(std::mem::take(&mut self.findings));
        self.findings =
            findings.into_par_iter().with_min_len(4).reduce(Findings::default, Findings::merge);
        self.check_room(0)
    }

    /// Refuses to go on unless what has been read fits into memory, with `more` bytes beside it.
    pub(super) fn check_room(&self, more: u64) -> Result<(), Remark> {
        let edges = EDGE_BYTES * self.edge_count + NUMBER_BYTES * self.numbers.len() as u64;
        let needed = more.saturating_add(edges + self.tokens.bytes());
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
        let Self { tokens, mut edges, numbers, mut notes, reading, .. } = self;
        let (ids, names) = tokens.into_nodes(&mut edges);
        if !is_renamed {
            agreed(doubts::on_ids(&ids, &names, found.tight_comments, &mut notes), name, ranks)?;
        }
        drop(names);
        let is_symmetric = plan.declaration.as_ref().is_some_and(|it| it.is_symmetric);
        let is_directed = reading.is_directed && !is_symmetric;
        let network = match ranks.are_several() {
            true => Network::shared(ranks, ids, (edges, &numbers), is_directed)?,
            false => Network { ranks: ranks.clone(), ..build(ids, (edges, &numbers), is_directed) },
        };
        if network.node_count == 0 {
            return Err(no_edges().error(name));
        }

        // In an undirected file, it is usual to list each edge from both its ends.
        if is_directed && !reading.wanted.is_empty() {
            let listed = ranks.gather("the edges listed", numbers.len() / reading.wanted.len())?;
            if let repeats @ 1.. = listed.iter().sum::<usize>().saturating_sub(network.edge_count) {
                let count = counted(repeats as u64, "edge repeats", "edges repeat");
                let note = format!("{count} another with the same numbers; such edges count once");
                notes.push(Remark::on_file(note));
            }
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
        Ok(Network {
            columns: reading.wanted.clone(),
            notes: notes.into_iter().collect(),
            ..network
        })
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

fn build(ids: Ids, (edges, numbers): (Edges, &[f64]), is_directed: bool) -> Network {
    let lists = |edges: Edges, ways: Range<usize>| {
        let arcs = |edge| both_ways(edge).take(ways.end).skip(ways.start);
        match numbers {
            [] if !is_directed => Lists::new(ids.len(), edges, both_ways),
            [] => Lists::new(ids.len(), edges, arcs),
            _ => Lists::with_numbers(ids.len(), (&edges, numbers), arcs),
        }
    };
    let reverse = is_directed.then(|| lists(edges.clone(), 1..2));
    let lists = lists(edges, if is_directed { 0..1 } else { 0..2 });
    Network::whole(ids, lists, reverse)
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
pub(super) fn agreed<T>(outcome: Result<T, Remark>, name: &Path, ranks: &Ranks) -> Result<T> {
    let faults = ranks.gather("a fault in the file", outcome.as_ref().err().cloned())?;
    let first = faults.into_iter().flatten().min_by_key(|fault| fault.line.unwrap_or(usize::MAX));
    first.map_or(outcome, Err).map_err(|fault| fault.error(name))
}
