//! The jobs that touch few rows, or flip a flag: indices and bitsets.

use std::hint::black_box;

use glam::Vec3;
use rayon::prelude::*;
use throng_track::{Changes, Clock, Events, Laps, Tally, digest, scattered};

use super::Table;

struct Bits(Vec<u64>);

impl Bits {
    fn new(len: usize) -> Self {
        Self(vec![0; len.div_ceil(64)])
    }

    fn get(&self, index: usize) -> bool {
        self.0[index / 64] & (1 << (index % 64)) != 0
    }

    fn set(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn unset(&mut self, index: usize) {
        self.0[index / 64] &= !(1 << (index % 64));
    }

    fn ones(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).flat_map(|word| self.ones_in(word))
    }

    fn ones_in(&self, word: usize) -> impl Iterator<Item = usize> + use<> {
        let mut bits = self.0[word];
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(64 * word + bit)
        })
    }
}

fn handles(entities: usize) -> Vec<usize> {
    black_box((0..entities).collect())
}

fn listeners(job: Events) -> Bits {
    let mut listeners = Bits::new(job.entities);
    scattered(job.entities, job.listeners).into_iter().for_each(|row| listeners.set(row));
    listeners
}

pub(super) fn changes(job: Changes, clock: Clock) {
    let mut laps = job.laps(&handles(job.entities));
    let mut rows = Bits::new(job.entities);
    let mut words = Bits::new(rows.0.len());
    let mut step = |positions: &mut [Vec3]| -> u64 {
        let readers = 0..job.readers;
        let Some(laps) = &mut laps else {
            let block = |block: &mut [Vec3]| -> u64 {
                block.iter_mut().for_each(|position| position.x += 1.0);
                readers.clone().map(|_| block.iter().copied().map(Tally::of).sum::<u64>()).sum()
            };
            return positions.par_chunks_mut(1024).map(block).sum();
        };
        let written = laps.advance();
        if written.is_empty() {
            return 0;
        }
        for &mut row in written {
            positions[row].x += 1.0;
            rows.set(row);
            words.set(row / 64);
        }
        let changed = readers.flat_map(|_| words.ones()).flat_map(|word| rows.ones_in(word));
        let sum = changed.map(|row| Tally::of(positions[row])).sum();
        words.ones().for_each(|word| rows.0[word] = 0);
        words.0.fill(0);
        sum
    };
    let mut table = Table::new(0..job.entities);
    step(&mut table.positions);
    clock.time(
        (table, 0_u64),
        |(table, sum)| *sum = sum.wrapping_add(step(&mut table.positions)),
        |(table, sum)| table.checksum().wrapping_add(*sum),
    );
}

pub(super) fn send(job: Events, clock: Clock) {
    let listeners = listeners(job);
    let mut laps = Laps::random(&handles(job.entities), job.events);
    let mut queue = vec![(0, 0.0); job.events];
    let send = |table: &mut Table| {
        let mut len = 0;
        for &mut row in laps.advance() {
            queue[len] = (row as u32, Events::PAYLOAD);
            len += usize::from(listeners.get(row));
        }
        queue[..len].iter().for_each(|&(row, amount)| table.masses[row as usize] += amount);
    };
    clock.time(Table::new(0..job.entities), send, |table| table.checksum());
}

pub(super) fn publish(job: Events, clock: Clock) {
    let listeners = listeners(job);
    let publish =
        |table: &mut Table| listeners.ones().for_each(|row| table.masses[row] += Events::PAYLOAD);
    clock.time(Table::new(0..job.entities), publish, |table| table.checksum());
}

pub(super) fn toggle(entities: usize, clock: Clock) {
    flicker(entities, |_| {}, false, clock);
}

pub(super) fn add_remove(entities: usize, clock: Clock) {
    let mut charges = vec![0.0_f32; entities];
    let charges = black_box(&mut charges[..]);
    flicker(entities, |row| charges[row] = 1.0, true, clock);
}

/// Times setting every bit and clearing it again. A query sees the rows whose bit is `visible`.
fn flicker(entities: usize, mut on_set: impl FnMut(usize), visible: bool, clock: Clock) {
    let (table, handles) = (Table::new(0..entities), handles(entities));
    let run = |bits: &mut Bits| {
        for &row in &handles {
            bits.set(row);
            on_set(row);
        }
        handles.iter().for_each(|&row| bits.unset(row));
    };
    clock.time(Bits::new(entities), run, |bits| {
        handles.iter().step_by(3).for_each(|&row| bits.set(row));
        digest((0..entities).filter(|&row| bits.get(row) == visible).map(|row| table.body(row)))
    });
}

pub(super) fn lookup(entities: usize, reads: usize, clock: Clock) {
    let table = Table::new(0..entities);
    let mut laps = Laps::random(&handles(entities), reads);
    let read = |&row: &usize| Tally::of(table.positions[row]);
    clock.time(0, |sum| *sum += laps.advance().iter().map(read).sum::<u64>(), |sum| *sum);
}
