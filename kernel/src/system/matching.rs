//! Pairing the rows that a system visits.
//!
//! Partners are drawn by each entity's *place* in the order of keys, so the order of rows cannot show.
//! Where the keys are consecutive, as those of a fixed population are, a key tells its place. Otherwise
//! finding the places takes a sort, which is repeated only when the selected keys have changed or moved.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use crate::access::{Selection, WorldCell};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones};
use crate::base::{Key, Rng, Sorter, Threads, pair_up};
use crate::storage::{Block, Storage, Table, TableId};

const TASK_BLOCKS: usize = 8;

/// The blocks of the system's tables are numbered in one sequence, and so are their rows.
#[derive(Default)]
pub struct Matching {
    /// Each table that can have selected rows, with the number of its first block.
    tables: Vec<(TableId, usize)>,
    /// The lowest key, if they are consecutive. The three lists are then not used.
    first_key: Option<u64>,
    /// What `places` and `keys` were worked out from.
    blocks: Vec<SeenBlock>,
    /// By row. Those of the rows that are not selected mean nothing.
    places: Vec<AtomicU32>,
    /// By place.
    keys: Vec<Key>,
    /// By place, the partner's.
    partners: Vec<u32>,
}

#[derive(Clone)]
struct SeenBlock {
    selected: [u64; BLOCK_WORDS],
    keys: [Key; BLOCK_ROWS],
}

/// A matching, as the rows of one table see it.
#[derive(Clone, Copy)]
pub struct TableMatching<'a> {
    first_key: Option<u64>,
    places: &'a [AtomicU32],
    keys: &'a [Key],
    partners: &'a [u32],
}

impl Matching {
    pub(super) fn draw(
        &mut self,
        rows: &Selection,
        rng: Rng,
        world: WorldCell<'_>,
        threads: Threads,
    ) {
        let storage = world.storage();
        self.tables.clear();
        let blocks = rows.candidates().iter().fold(0, |first, &table| {
            self.tables.push((table, first));
            first + storage.table(table).blocks()
        });
        if self.blocks.is_empty() || self.look(blocks, rows, storage, threads) {
            let (count, first_key) = self.count_keys(blocks, rows, storage, threads);
            self.partners.resize(count, 0);
            self.first_key = first_key;
            if first_key.is_some() {
                self.blocks.clear();
            } else {
                self.look(blocks, rows, storage, threads);
                self.find_places(threads);
            }
        }
        pair_up(&mut self.partners, rng, threads, world.is_baseline_only());
    }

    /// How many rows are selected, and the lowest of their keys if those are consecutive.
    fn count_keys(
        &self,
        blocks: usize,
        rows: &Selection,
        storage: &Storage,
        threads: Threads,
    ) -> (usize, Option<u64>) {
        let [count, lowest, highest] = [0, u64::MAX, 0].map(AtomicU64::new);
        threads.for_each_range(blocks, TASK_BLOCKS, &|numbers| {
            let (mut found, mut ends) = (0, (u64::MAX, 0));
            let widen = |(low, high): (u64, u64), key: Key| (low.min(key.0), high.max(key.0));
            for block in numbers.map(|number| block_of(&self.tables, number)) {
                let (table, first) =
                    (storage.table(block.table), block.index as usize * BLOCK_ROWS);
                let keys = storage.block_keys(block, true);
                for run in rows.runs(table, first..table.len().min(first + BLOCK_ROWS)) {
                    found += run.len() as u64;
                    ends = match keys.are_consecutive() {
                        true => widen(widen(ends, keys.get(run.start)), keys.get(run.end - 1)),
                        false => keys.all[run].iter().copied().fold(ends, widen),
                    };
                }
            }
            count.fetch_add(found, Relaxed);
            lowest.fetch_min(ends.0, Relaxed);
            highest.fetch_max(ends.1, Relaxed);
        });
        let [count, lowest, highest] = [count, lowest, highest].map(AtomicU64::into_inner);
        (count as usize, Some(lowest).filter(|_| count == 0 || highest - lowest == count - 1))
    }

    /// Notes each block's keys and selected rows, and returns whether any differ from the last time.
    fn look(
        &mut self,
        blocks: usize,
        rows: &Selection,
        storage: &Storage,
        threads: Threads,
    ) -> bool {
        let differs = AtomicBool::new(self.blocks.len() != blocks);
        let unseen = SeenBlock { selected: [0; BLOCK_WORDS], keys: [Key(0); BLOCK_ROWS] };
        self.blocks.resize(blocks, unseen);
        threads.for_each_chunk(
            &mut self.blocks,
            threads.chunk_size(blocks, TASK_BLOCKS),
            &|first, some| {
                for (seen, block) in
                    some.iter_mut().zip((first..).map(|it| block_of(&self.tables, it)))
                {
                    let (table, first) =
                        (storage.table(block.table), block.index as usize * BLOCK_ROWS);
                    let keys = &table.keys()[first..table.len().min(first + BLOCK_ROWS)];
                    let selected = rows.block_words(table, block.index as usize);
                    let changes =
                        keys.iter().zip(&seen.keys).fold(0, |any, (a, b)| any | a.0 ^ b.0);
                    if changes != 0 || seen.selected != selected {
                        seen.selected = selected;
                        seen.keys[..keys.len()].copy_from_slice(keys);
                        differs.store(true, Relaxed);
                    }
                }
            },
        );
        differs.into_inner()
    }

    fn find_places(&mut self, threads: Threads) {
        let Self { blocks, places, keys, .. } = self;
        let mut starts = vec![0];
        for block in &*blocks {
            let selected: u32 = block.selected.iter().map(|word| word.count_ones()).sum();
            starts.push(starts[starts.len() - 1] + selected as usize);
        }
        // Each selected row's key, above its number.
        let mut sorted = vec![0; starts[blocks.len()]];
        threads.for_each_part(&mut sorted, blocks.len(), &|at| starts[at], &|at, part| {
            let SeenBlock { selected, keys } = &blocks[at];
            let rows =
                (0..BLOCK_WORDS).flat_map(|at| ones(selected[at]).map(move |bit| 64 * at + bit));
            for (entry, row) in part.iter_mut().zip(rows) {
                *entry = u128::from(keys[row].0) << 64 | (at * BLOCK_ROWS + row) as u128;
            }
        });
        Sorter::default().sort(&mut sorted, threads);
        places.resize_with(blocks.len() * BLOCK_ROWS, AtomicU32::default);
        keys.resize(sorted.len(), Key(0));
        threads.for_each_chunk(keys, TASK_BLOCKS * BLOCK_ROWS, &|first, keys| {
            for ((key, &entry), place) in keys.iter_mut().zip(&sorted[first..]).zip(first as u32..)
            {
                *key = Key((entry >> 64) as u64);
                places[entry as u64 as usize].store(place, Relaxed);
            }
        });
    }

    #[inline]
    pub(super) fn of(&self, table: &Table) -> TableMatching<'_> {
        let at = self.tables.binary_search_by_key(&table.id, |&(id, _)| id);
        let first = self.tables[at.expect("the system visits only its own tables")].1;
        let places = self.places.get(first * BLOCK_ROWS..).unwrap_or_default();
        TableMatching {
            first_key: self.first_key,
            places,
            keys: &self.keys,
            partners: &self.partners,
        }
    }
}

fn block_of(tables: &[(TableId, usize)], number: usize) -> Block {
    let (table, first) = tables[tables.partition_point(|&(_, first)| first <= number) - 1];
    Block { table, index: (number - first) as u32 }
}

impl TableMatching<'_> {
    /// The key of a selected row's partner, if it has one.
    #[inline(always)]
    pub(super) fn partner(self, row: usize, own: Key) -> Option<Key> {
        let partner = match self.first_key {
            Some(first) => Key(first + u64::from(self.partners[(own.0 - first) as usize])),
            None => self.keys[self.partners[self.places[row].load(Relaxed) as usize] as usize],
        };
        (partner != own).then_some(partner)
    }
}
