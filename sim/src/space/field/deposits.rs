//! Adding to a field from all rows at once.
//!
//! Each task lists its deposits. They are then sorted into *strips* of cells, each of which one thread adds up.
//! Invariant: a cell's deposits are added as whole multiples of a unit that follows from the largest of them, so
//! their order cannot show.

use std::cell::RefCell;
use std::ops::Deref;

use throng::__private::{Contribution, Gathers, Grouped, Threads};
use throng::Ranks;

use super::{Field, Vector};
use crate::io::Result;

const LEAST_STRIP: usize = 2048;
const MOST_STRIPS: usize = 1024;
/// How many bits below the last of a cell's largest deposit still count.
const GUARD_BITS: u32 = 40;

/// A row system's parameter that reads the [`Field`] in the resource `R`, and adds to it. It dereferences to a
/// [`Depositor`], and `Field` has an example.
///
/// What the system deposits is there when it ends. Until then it reads the field as it was.
pub type Deposit<'a, R> = Contribution<'a, R, Field>;

/// What a [`Deposit`] can do. It dereferences to the [`Field`], which has an example.
pub struct Depositor<'a> {
    field: &'a Field,
    deposits: &'a mut Vec<(u32, f64)>,
}

impl Depositor<'_> {
    /// Adds an amount to the cell in which a point lies. It may be negative, and panics unless it is finite.
    ///
    /// [`Field`] has an example.
    #[inline(always)]
    #[track_caller]
    pub fn add(&mut self, point: impl Vector, amount: f64) {
        assert!(amount.is_finite(), "{amount} cannot be deposited");
        self.deposits.push((self.field.cell_of(point) as u32, amount));
    }
}

impl Deref for Depositor<'_> {
    type Target = Field;

    #[inline(always)]
    fn deref(&self) -> &Field {
        self.field
    }
}

/// One task's cells and amounts.
#[derive(Default)]
pub struct Deposits {
    listed: Vec<(u32, f64)>,
    by_strip: Grouped<(u32, f64)>,
}

/// What a cell has been given so far.
#[derive(Clone, Copy, Default)]
struct Sum {
    units: i128,
    /// That of the largest amount, as an `f64` has it.
    exponent: u32,
}

thread_local! {
    /// For the cells of one strip. All are 0 between two uses.
    static SUMS: RefCell<Vec<Sum>> = const { RefCell::new(Vec::new()) };
}

impl Gathers for Field {
    const PARAMETER: &str = "Deposit";
    type Part = Deposits;
    type Lent<'a> = Depositor<'a>;

    #[inline(always)]
    fn lend<'a>(&'a self, part: &'a mut Deposits) -> Depositor<'a> {
        Depositor { field: self, deposits: &mut part.listed }
    }

    fn gather(&mut self, parts: &mut [Deposits], ranks: &Ranks) {
        if !ranks.are_several() {
            return self.add_all(parts);
        }
        // After a failure, the next call that can fail does.
        let listed = self.trade(parts, ranks).unwrap_or_default();
        match parts {
            [] => self.add_all(&mut [Deposits { listed, ..Deposits::default() }]),
            [first, ..] => {
                first.listed.extend(listed);
                self.add_all(parts);
            }
        }
    }
}

impl Field {
    /// Sends each deposit to all other ranks that hold its cell, which then all add up the same. It returns
    /// theirs. Those, and the ones left in the `parts`, name their cells by where this rank holds them.
    fn trade(&self, parts: &mut [Deposits], ranks: &Ranks) -> Result<Vec<(u32, f64)>> {
        let Some(share) = &self.share else {
            let own = parts.iter_mut().flat_map(|part| part.listed.drain(..));
            return Ok(ranks.concatenate("the deposits", own.collect())?);
        };
        let (rank, slab) = (ranks.number(), self.slab());
        let own = share.own(rank);
        let inner = own.start + share.margin..own.end.saturating_sub(share.margin);
        let place = |rank, cell: u32| {
            let place = share.place(rank, cell as usize / slab)?;
            Some((place * slab + cell as usize % slab) as u32)
        };
        let mut tasks = Vec::from_iter(parts.iter_mut().map(|part| (&mut part.listed, Vec::new())));
        Threads::of_current_pool().for_each(&mut tasks, 0, &|_, (listed, leaving)| {
            listed.retain_mut(|(cell, amount)| {
                if !inner.contains(&(*cell as usize / slab)) {
                    let others = (0..ranks.count()).filter(|&other| other != rank);
                    leaving
                        .extend(others.filter_map(|it| Some((it, (place(it, *cell)?, *amount)))));
                }
                place(rank, *cell).map(|place| *cell = place).is_some()
            });
        });
        let mut outgoing = vec![Vec::new(); ranks.count()];
        tasks.into_iter().flat_map(|it| it.1).for_each(|(to, deposit)| outgoing[to].push(deposit));
        Ok(ranks.exchange("the deposits", outgoing)?.concat())
    }

    fn add_all(&mut self, parts: &mut [Deposits]) {
        let count: usize = parts.iter().map(|part| part.listed.len()).sum();
        if count == 0 {
            return;
        }
        let strip = self.values.len().div_ceil(MOST_STRIPS).max(LEAST_STRIP).next_power_of_two();
        let (threads, strips) = (Threads::of_current_pool(), self.values.len().div_ceil(strip));
        let (_, divisible) = threads.shares(count / LEAST_STRIP);
        threads.for_each(parts, 0, &|_, Deposits { listed, by_strip }| {
            by_strip.assign(listed.iter().map(|(cell, _)| (cell >> strip.ilog2()) as u16));
            by_strip.sort(strips, |at| listed[at]);
            listed.clear();
        });
        drop(divisible);
        threads.for_each_chunk(&mut self.values, strip, &|first, cells| {
            let deposits = parts.iter().flat_map(|part| part.by_strip.of(first / strip));
            let deposits = deposits.map(|&(cell, amount)| (cell as usize - first, amount));
            SUMS.with_borrow_mut(|sums| {
                sums.resize(sums.len().max(strip), Sum::default());
                add_up(cells, deposits, sums);
            });
        });
    }
}

fn add_up(
    cells: &mut [f64],
    deposits: impl Iterator<Item = (usize, f64)> + Clone,
    sums: &mut [Sum],
) {
    let exponent = |amount: f64| (amount.to_bits() >> 52) as u32 & 0x7ff;
    deposits
        .clone()
        .for_each(|(cell, it)| sums[cell].exponent = sums[cell].exponent.max(exponent(it)));
    deposits.clone().for_each(|(cell, amount)| {
        // A subnormal amount counts as 0.
        let digits =
            (amount.to_bits() & ((1 << 52) - 1) | 1 << 52) * u64::from(exponent(amount) != 0);
        let units =
            (i128::from(digits) << GUARD_BITS) >> (sums[cell].exponent - exponent(amount)).min(127);
        sums[cell].units += if amount < 0.0 { -units } else { units };
    });
    deposits.for_each(|(cell, _)| {
        let Sum { units, exponent } = std::mem::take(&mut sums[cell]);
        if units != 0 {
            let largest_power = f64::from_bits(u64::from(exponent) << 52);
            cells[cell] += units as f64 / (1_u128 << (52 + GUARD_BITS)) as f64 * largest_power;
        }
    });
}
