//! Pairing the rows that a system visits.
//!
//! Partners are drawn by each entity's *place* in the order of keys, so the order of rows cannot show.
//! Finding the places takes a sort, which is repeated only when the selected keys have changed or moved.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::access::{Selection, WorldCell};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones};
use crate::base::{Key, Rng, Sorter, Threads, pair_up};
use crate::storage::{Storage, Table, TableId};

/// Rows that are worth a task.
const TASK_ROWS: usize = 8 * BLOCK_ROWS;

/// The rows of the system's tables are numbered in one sequence of whole blocks.
#[derive(Default)]
pub struct Matching {
    /// Each table that can have selected rows, with the number of its first.
    tables: Vec<(TableId, usize)>,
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
        if self.look(rows, world.storage(), threads) {
            self.find_places(threads);
        }
        self.partners.resize(self.keys.len(), 0);
        pair_up(&mut self.partners, rng, threads, world.is_baseline_only());
    }

    /// Notes each block's keys and selected rows, and returns whether any differ from the last time.
    fn look(&mut self, selection: &Selection, storage: &Storage, threads: Threads) -> bool {
        self.tables.clear();
        let rows = selection.candidates().iter().fold(0, |first, &table| {
            self.tables.push((table, first));
            first + storage.table(table).blocks() * BLOCK_ROWS
        });
        let differs = AtomicBool::new(self.blocks.len() != rows / BLOCK_ROWS);
        let unseen = SeenBlock { selected: [0; BLOCK_WORDS], keys: [Key(0); BLOCK_ROWS] };
        self.blocks.resize(rows / BLOCK_ROWS, unseen);
        let size = threads.chunk_size(self.blocks.len(), TASK_ROWS / BLOCK_ROWS);
        threads.for_each_chunk(&mut self.blocks, size, &|first, blocks| {
            for (seen, row) in blocks.iter_mut().zip((first * BLOCK_ROWS..).step_by(BLOCK_ROWS)) {
                let (table, first) = self.tables[self.tables.partition_point(|it| it.1 <= row) - 1];
                let (table, row) = (storage.table(table), row - first);
                let keys = &table.keys()[row..table.len().min(row + BLOCK_ROWS)];
                let selected = selection.block_words(table, row / BLOCK_ROWS);
                let changes = keys.iter().zip(&seen.keys).fold(0, |any, (a, b)| any | a.0 ^ b.0);
                if changes != 0 || seen.selected != selected {
                    seen.selected = selected;
                    seen.keys[..keys.len()].copy_from_slice(keys);
                    differs.store(true, Relaxed);
                }
            }
        });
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
        threads.for_each_part(&mut sorted, 0..blocks.len(), &|at| starts[at], &|at, part| {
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
        threads.for_each_chunk(keys, TASK_ROWS, &|first, keys| {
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
        TableMatching { places: &self.places[first..], keys: &self.keys, partners: &self.partners }
    }
}

impl TableMatching<'_> {
    /// The key of a selected row's partner, if it has one.
    #[inline(always)]
    pub(super) fn partner(self, row: usize) -> Option<Key> {
        let place = self.places[row].load(Relaxed);
        let partner = self.partners[place as usize];
        (partner != place).then(|| self.keys[partner as usize])
    }
}
