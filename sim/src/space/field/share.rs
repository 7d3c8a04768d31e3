//! A field of which each rank holds a part.
//!
//! It is cut between its slabs, where the ranks' bricks are. A rank *owns* some slabs, and holds a *margin* of
//! its neighbours' on either side, so that its entities can read as far as they reach.
//! Invariant: between two calls, each cell that a rank holds has its owner's value.

use std::any::Any;
use std::ops::{Deref, DerefMut, Range};

use rayon::prelude::*;
use throng::__private::{Decoder, Enclosing, Encoder, Fault, Spread};
use throng::{Fields, Ranks, Shape};

use super::{Field, SUMMED_CELLS};
use crate::io::Result;
use crate::space::Bricks;

/// The slabs that a margin has beyond the entities' reach: a gradient reads two, and a cut may lie within one.
const SPARE_SLABS: usize = 3;
/// How many cells a rank sends in a round, when more than margins travel.
const ROUND_CELLS: usize = 1 << 18;

/// Some cells in a row, with the number of the first.
pub(crate) type Piece<Cells> = (usize, Cells);

/// The values that a rank holds. In a file they are a list of those that it owns.
#[derive(Clone, Default)]
pub(super) struct Held {
    all: Vec<f64>,
    /// `None` if it owns all.
    own: Option<Range<usize>>,
}

/// Which slabs each rank has.
#[derive(Clone)]
pub(super) struct Share {
    pub(super) ranks: Ranks,
    /// The first that each rank owns, and then how many there are.
    starts: Vec<usize>,
    pub(super) margin: usize,
    is_periodic: bool,
}

impl Share {
    fn slabs(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub(super) fn own(&self, rank: usize) -> Range<usize> {
        self.starts[rank]..self.starts[rank + 1]
    }

    /// The first slab that a rank holds, and how many. They may go on past a periodic face.
    pub(super) fn window(&self, rank: usize) -> (usize, usize) {
        let (own, slabs) = (self.own(rank), self.slabs());
        match own.len() + 2 * self.margin {
            count if self.is_periodic && count < slabs => {
                ((own.start + slabs - self.margin) % slabs, count)
            }
            _ if self.is_periodic => (0, slabs),
            _ => {
                let first = own.start.saturating_sub(self.margin);
                (first, slabs.min(own.end + self.margin) - first)
            }
        }
    }

    /// Where a slab is among those that a rank holds.
    pub(super) fn place(&self, rank: usize, slab: usize) -> Option<usize> {
        let (first, count) = self.window(rank);
        Some((slab + self.slabs() - first) % self.slabs()).filter(|&place| place < count)
    }

    /// The cells that a rank holds, if a slab has so many.
    fn held(&self, rank: usize, slab: usize) -> [Range<usize>; 2] {
        let (first, count) = self.window(rank);
        let end = self.slabs().min(first + count);
        [first * slab..end * slab, 0..(first + count - end) * slab]
    }
}

impl Field {
    /// The axis along which it can be cut.
    pub(crate) fn last_axis(&self) -> usize {
        self.axes - 1
    }

    pub(super) fn slab_count(&self) -> usize {
        self.size[self.last_axis()] as usize
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.size().iter().fold(1, |count, &size| count.saturating_mul(size as usize))
    }

    /// How many cells a slab has.
    pub(super) fn slab(&self) -> usize {
        self.cell_count() / self.slab_count()
    }

    /// The cells that this rank owns, or has read from a checkpoint.
    pub(crate) fn own_values(&self) -> &[f64] {
        self.values.own()
    }

    /// Takes the values that it has read from a checkpoint, and leaves it none.
    pub(crate) fn take_values(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.values).all
    }

    /// Whether each rank holds only a part.
    pub(crate) fn is_divided(&self) -> bool {
        self.share.is_some()
    }

    /// `None` unless the bricks are slabs along its last axis.
    pub(super) fn share_in(&self, bricks: &Bricks, ranks: &Ranks) -> Option<Share> {
        let (axis, slabs) = (self.last_axis(), self.slab_count());
        let in_slabs = |length: f64| length * self.cells_per_length[axis];
        let start =
            |edge: &f64| (in_slabs(edge - self.space.low()[axis]).round() as usize).min(slabs);
        let mut starts = Vec::from_iter(bricks.slab_edges(axis)?.iter().map(start));
        (starts[0], starts[ranks.count()]) = (0, slabs);
        let margin = (in_slabs(bricks.reach()).ceil() as usize).min(slabs) + SPARE_SLABS;
        Some(Share {
            ranks: ranks.clone(),
            starts,
            margin,
            is_periodic: self.space.is_periodic(axis),
        })
    }

    /// Moves its cuts to those of the bricks. It is collective.
    pub(crate) fn follow(&mut self, bricks: &Bricks, ranks: &Ranks) -> Result<()> {
        let Some(new) = self.share_in(bricks, ranks) else { return Ok(()) };
        match &self.share {
            Some(old) if (&old.starts, old.margin) == (&new.starts, new.margin) => Ok(()),
            Some(_) => self.cut_anew(new),
            None => {
                let whole = std::mem::take(&mut self.values).all;
                let held = new.held(ranks.number(), self.slab());
                self.hold(Some(new));
                overlaps(&[(0, &whole)], &held).for_each(|piece| self.put(piece));
                Ok(())
            }
        }
    }

    /// Follows a change of its box. It is collective.
    pub(super) fn refit(&mut self) -> Result<()> {
        let is_periodic = self.space.is_periodic(self.last_axis());
        let new = self.share.clone().map(|old| Share { is_periodic, ..old });
        new.map_or(Ok(()), |new| self.cut_anew(new))
    }

    fn cut_anew(&mut self, new: Share) -> Result<()> {
        let (start, old, ranks) =
            (self.own_start(), std::mem::take(&mut self.values), new.ranks.clone());
        self.put_together(Some(new), &ranks, &[(start, old.own())])
    }

    /// Takes its values from `pieces`, of which each cell is in one on one rank. It is collective.
    pub(crate) fn assemble(
        &mut self,
        bricks: Option<&Bricks>,
        ranks: &Ranks,
        pieces: &[Piece<&[f64]>],
    ) -> Result<()> {
        self.put_together(bricks.and_then(|it| self.share_in(it, ranks)), ranks, pieces)
    }

    fn put_together(
        &mut self,
        share: Option<Share>,
        ranks: &Ranks,
        pieces: &[Piece<&[f64]>],
    ) -> Result<()> {
        let (slab, cells) = (self.slab(), self.cell_count());
        let held = |rank| share.as_ref().map_or([0..cells, 0..0], |it| it.held(rank, slab));
        self.hold(share.clone());
        overlaps(pieces, &held(ranks.number())).for_each(|piece| self.put(piece));
        let small = pieces.iter().flat_map(|&(start, cells)| {
            (start..).step_by(ROUND_CELLS).zip(cells.chunks(ROUND_CELLS))
        });
        let small = Vec::from_iter(small);
        for round in 0..ranks.reduce("the size of a field's pieces", small.len(), usize::max)? {
            let incoming = offer(ranks, small.get(round..=round).unwrap_or_default(), held)?;
            incoming.into_iter().for_each(|(start, cells)| self.put((start, &cells)));
        }
        Ok(())
    }

    /// Makes it zeros, in this rank's slabs or else in all.
    pub(super) fn hold(&mut self, share: Option<Share>) {
        let (slab, slabs) = (self.slab(), self.slab_count());
        let (first, count) = share.as_ref().map_or((0, slabs), |it| it.window(it.ranks.number()));
        let own = share.as_ref().map(|it| {
            let own = it.own(it.ranks.number());
            let start = (own.start + slabs - first) % slabs;
            start * slab..(start + own.len()) * slab
        });
        self.values = Held { all: vec![0.0; count * slab], own };
        (self.first_cell, self.inner[self.axes - 1]) =
            (first * slab, count.saturating_sub(3) as u32);
        (self.first, self.held, self.share) = (first as u32, count as u32, share);
    }

    fn put(&mut self, (start, cells): Piece<&[f64]>) {
        let total = self.cell_count();
        let at = (start + total - self.first_cell) % total;
        self.values[at..][..cells.len()].copy_from_slice(cells);
    }

    fn own_start(&self) -> usize {
        self.share.as_ref().map_or(0, |it| it.own(it.ranks.number()).start * self.slab())
    }

    /// Gives the margins their owners' values. It is collective.
    pub(super) fn refresh(&mut self) -> Result<()> {
        let Some(share) = &self.share else { return Ok(()) };
        let own = [(self.own_start(), self.values.own())];
        let incoming = offer(&share.ranks, &own, |rank| share.held(rank, self.slab()))?;
        incoming.into_iter().for_each(|(start, cells)| self.put((start, &cells)));
        Ok(())
    }

    /// A cell that all ranks change alike. Those that do not hold it change a copy. It is collective.
    #[cold]
    pub(super) fn shared_cell(&mut self, cell: usize) -> &mut f64 {
        let (share, slab) = (self.share.as_ref().expect("it is divided"), self.slab());
        let at = share.place(share.ranks.number(), cell / slab).map(|it| it * slab + cell % slab);
        // Ranks that come to different cells fail by the topic. The next call that can fail does.
        let topic = format!("`at_mut` of a field's cell {cell}");
        let value = share.ranks.reduce(&topic, at.map(|at| self.values[at]), Option::or);
        self.borrowed = value.ok().flatten().unwrap_or_default();
        at.map_or(&mut self.borrowed, |at| &mut self.values[at])
    }

    /// The sum of each run of [`SUMMED_CELLS`]. The rank that owns a run's first cell adds it up.
    pub(super) fn sums_of_runs(&self, share: &Share) -> Result<Vec<f64>> {
        let (start, own) = (self.own_start(), self.values.own());
        let rest_of_last_run = |rank| {
            let [start, end] =
                [share.own(rank).start, share.own(rank).end].map(|it| it * self.slab());
            let has_run = start.next_multiple_of(SUMMED_CELLS) < end;
            [end..if has_run { end.next_multiple_of(SUMMED_CELLS) } else { end }, 0..0]
        };
        let rest = offer(&share.ranks, &[(start, own)], rest_of_last_run)?;
        let runs = own.get(start.next_multiple_of(SUMMED_CELLS) - start..).unwrap_or_default();
        let sum = |run: &[f64]| {
            let rest = rest.iter().flat_map(|(_, cells)| cells);
            run.iter().chain(rest.take(SUMMED_CELLS - run.len())).sum()
        };
        Ok(share
            .ranks
            .concatenate("a field's total", runs.par_chunks(SUMMED_CELLS).map(sum).collect())?)
    }

    /// A resource's one field, if that is a field of which each rank holds a part.
    pub(crate) fn spread(field: &dyn Any) -> Option<&dyn Spread> {
        field.downcast_ref::<Self>().filter(|it| it.is_divided()).map(|it| it as _)
    }
}

impl Spread for Field {
    fn encode_whole(&self, out: &mut Encoder<'_>, flush: &mut dyn FnMut(&mut Encoder<'_>)) {
        let ranks = &self.share.as_ref().expect("it is divided").ranks;
        let (own, cells) = ([(self.own_start(), self.values.own())], self.cell_count());
        (self.space, self.axes, self.size).encode(out);
        out.count(cells);
        for start in (0..cells).step_by(ROUND_CELLS) {
            let wanted = |rank| [start..if rank == 0 { start + ROUND_CELLS } else { start }, 0..0];
            // After a failure, the next call that can fail does.
            let Ok(others) = offer(ranks, &own, wanted) else { return };
            let (wanted, others) = (wanted(ranks.number()), others.iter().map(|(_, it)| &it[..]));
            let pieces = overlaps(&own, &wanted).map(|(_, cells)| cells).chain(others);
            pieces.flatten().for_each(|value| value.encode(out));
            flush(out);
        }
    }
}

/// Sends each other rank what it has `wanted` of the `pieces`, and returns what they send, by rank.
fn offer(
    ranks: &Ranks,
    pieces: &[Piece<&[f64]>],
    wanted: impl Fn(usize) -> [Range<usize>; 2],
) -> Result<Vec<Piece<Vec<f64>>>> {
    let copies = |rank| {
        let wanted = if rank == ranks.number() { [0..0, 0..0] } else { wanted(rank) };
        overlaps(pieces, &wanted).map(|(start, cells)| (start, cells.to_vec())).collect()
    };
    let incoming = ranks.exchange("a field's cells", (0..ranks.count()).map(copies).collect())?;
    Ok(incoming.into_iter().flatten().collect())
}

fn overlaps<'a>(
    pieces: &[Piece<&'a [f64]>],
    wanted: &[Range<usize>; 2],
) -> impl Iterator<Item = Piece<&'a [f64]>> {
    pieces.iter().flat_map(move |&(start, cells)| {
        wanted.iter().filter_map(move |wanted| {
            let (from, to) = (wanted.start.max(start), wanted.end.min(start + cells.len()));
            (from < to).then(|| (from, &cells[from - start..to - start]))
        })
    })
}

impl Held {
    pub(super) fn whole(all: Vec<f64>) -> Self {
        Self { all, own: None }
    }

    fn own(&self) -> &[f64] {
        self.own.clone().map_or(&self.all, |own| &self.all[own])
    }
}

impl Deref for Held {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.all
    }
}

impl DerefMut for Held {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.all
    }
}

impl Fields for Held {
    fn shape(enclosing: &mut Enclosing) -> Shape {
        Vec::<f64>::shape(enclosing)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        out.list(self.own(), f64::encode);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        input.numbers().map(Self::whole)
    }
}
