//! The entries of each cell of a crowd, in tiles that vector instructions take at once.
//!
//! All cells share one list of tiles, so a search goes through those of its cells in a single loop. The end of a
//! loop for each cell is what the processor could not guess.
//!
//! Invariant: a cell's entries fill its room from the start. A slot without an entry has no position in its tile.

use std::hint::select_unpredictable;
use std::ops::Range;

use throng::__private::{Decoder, Enclosing, Encoder, Fault};
use throng::{Fields, Key, Shape};

use super::lanes::LANES;
use super::{Real, Vector};

pub(super) type Entry<V, T> = (Key, V, T);

/// The most tiles that are visited in a single loop.
const AT_ONCE: usize = 63;

/// A cell's part of the tiles.
#[derive(Clone, Copy, Default)]
struct Room {
    first: u32,
    /// How many of its tiles have entries.
    used: u32,
    /// How many tiles it has, which is none or a power of two.
    size: u32,
    entries: u32,
}

impl Room {
    #[inline(always)]
    fn slots(self) -> Range<usize> {
        self.first as usize * LANES..self.first as usize * LANES + self.entries as usize
    }
}

/// The entries of some slots, with each axis by itself.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Tile<V: Vector, T> {
    keys: [Key; LANES],
    axes: [[V::Real; LANES]; 3],
    data: [T; LANES],
}

impl<V: Vector, T: Copy> Tile<V, T> {
    fn vacant(filler: T) -> Self {
        let axes = [[V::Real::from_f64(f64::NAN); LANES]; 3];
        Self { keys: [Key(0); LANES], axes, data: [filler; LANES] }
    }

    /// The position of a vacant slot is not a number.
    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> Entry<V, T> {
        (self.keys[lane], V::from_fn(|axis| self.axes[axis][lane]), self.data[lane])
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, (key, position, data): Entry<V, T>) {
        (self.keys[lane], self.data[lane]) = (key, data);
        (0..V::AXES).for_each(|axis| self.axes[axis][lane] = position[axis]);
    }
}

/// In a file it is a list of entries for each cell.
#[derive(Clone)]
pub(super) struct Tiles<V: Vector, T> {
    tiles: Vec<Tile<V, T>>,
    /// By cell, and an empty one that stands for those which do not exist.
    rooms: Vec<Room>,
    /// By the logarithm of their size: the first tiles of the rooms that no cell has.
    free: Vec<Vec<u32>>,
}

impl<V: Vector, T: Copy> Tiles<V, T> {
    pub(super) fn new(cells: usize) -> Self {
        let (rooms, free) =
            (vec![Room::default(); cells + 1], vec![Vec::new(); u32::BITS as usize]);
        Self { rooms, free, tiles: Vec::new() }
    }

    pub(super) fn cell_count(&self) -> usize {
        self.rooms.len() - 1
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: usize) -> Entry<V, T> {
        self.tiles[slot / LANES].get(slot % LANES)
    }

    pub(super) fn entries_of(&self, cell: u64) -> impl Iterator<Item = Entry<V, T>> {
        self.room(cell).slots().map(|slot| self.get(slot))
    }

    #[inline(always)]
    fn room(&self, cell: u64) -> Room {
        self.rooms[(cell as usize).min(self.cell_count())]
    }

    /// The numbers of a cell's tiles that have entries.
    #[inline(always)]
    pub(super) fn numbers_of(&self, cell: u64) -> Range<usize> {
        let Room { first, used, .. } = self.room(cell);
        first as usize..first as usize + used as usize
    }

    #[inline(always)]
    pub(super) fn tile(&self, number: usize) -> &Tile<V, T> {
        &self.tiles[number]
    }

    /// Visits the tiles of some cells in order.
    #[inline(always)]
    pub(super) fn for_each(&self, cells: &[u64], mut visit: impl FnMut(&Tile<V, T>)) {
        // For each place in the order at which a cell begins, one more than its first tile.
        let (mut jumps, mut count) = ([0; AT_ONCE + 1], 0);
        for &cell in cells {
            let Room { first, used, .. } = self.room(cell);
            jumps[count % (AT_ONCE + 1)] = first + 1;
            count += used as usize;
        }
        if count <= AT_ONCE {
            let mut next = 0;
            for &jump in &jumps[..count] {
                next = select_unpredictable(jump == 0, next + 1, jump);
                visit(&self.tiles[next as usize - 1]);
            }
        } else {
            for &cell in cells {
                for tile in &self.tiles[self.numbers_of(cell)] {
                    visit(tile);
                }
            }
        }
    }

    /// It tests a whole tile before it branches. A vacant slot may have the key too, but comes after all others.
    #[inline(always)]
    pub(super) fn slot_of(&self, key: Key, cell: usize) -> Option<usize> {
        let room = self.rooms[cell];
        let tiles = &self.tiles[room.first as usize..][..room.used as usize];
        for (tile, first) in tiles.iter().zip(room.slots().step_by(LANES)) {
            let found = (0..LANES)
                .fold(0_u32, |found, lane| found | u32::from(tile.keys[lane] == key) << lane);
            if found != 0 {
                let slot = first + found.trailing_zeros() as usize;
                return (slot < room.slots().end).then_some(slot);
            }
        }
        None
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: usize, entry: Entry<V, T>) {
        self.tiles[slot / LANES].set(slot % LANES, entry);
    }

    #[inline]
    pub(super) fn push(&mut self, cell: usize, entry: Entry<V, T>) {
        let Room { size, entries, .. } = self.rooms[cell];
        if entries == size * LANES as u32 {
            self.rehouse(cell, (2 * size).max(1), entry.2);
        }
        self.set(self.rooms[cell].slots().end, entry);
        self.set_count(cell, entries + 1);
    }

    #[inline(always)]
    fn set_count(&mut self, cell: usize, entries: u32) {
        let room = &mut self.rooms[cell];
        (room.entries, room.used) = (entries, entries.div_ceil(LANES as u32));
    }

    /// Fills the slot with the cell's last entry.
    #[inline]
    pub(super) fn remove(&mut self, cell: usize, slot: usize) -> T {
        self.set_count(cell, self.rooms[cell].entries - 1);
        let (room, (.., data)) = (self.rooms[cell], self.get(slot));
        self.set(slot, self.get(room.slots().end));
        self.set(room.slots().end, Tile::<V, T>::vacant(data).get(0));
        if 4 * room.used < room.size {
            self.rehouse(cell, if room.used == 0 { 0 } else { room.size / 2 }, data);
        }
        data
    }

    /// Moves a cell's entries to a room of another size. Vacant slots get the `filler`.
    #[inline(never)]
    fn rehouse(&mut self, cell: usize, size: u32, filler: T) {
        let old = self.rooms[cell];
        let first = size.checked_ilog2().map_or(0, |class| {
            self.free[class as usize].pop().unwrap_or_else(|| {
                let end = self.tiles.len() + size as usize;
                assert!(end < 1 << 29, "a crowd has fewer than 2³¹ slots");
                self.tiles.resize(end, Tile::vacant(filler));
                end as u32 - size
            })
        });
        (0..old.used)
            .for_each(|nth| self.tiles.swap((old.first + nth) as usize, (first + nth) as usize));
        if let Some(class) = old.size.checked_ilog2() {
            self.free[class as usize].push(old.first);
        }
        self.rooms[cell] = Room { first, size, ..old };
    }
}

impl<V: Vector, T: Fields + Copy> Fields for Tiles<V, T> {
    fn shape(enclosing: &mut Enclosing) -> Shape {
        Vec::<Vec<Entry<V, T>>>::shape(enclosing)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        let cells = 0..self.cell_count() as u64;
        Vec::from_iter(cells.map(|cell| Vec::from_iter(self.entries_of(cell)))).encode(out);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        let cells = Vec::<Vec<Entry<V, T>>>::decode(input)?;
        let mut tiles = Self::new(cells.len());
        for (cell, entries) in cells.into_iter().enumerate() {
            entries.into_iter().for_each(|entry| tiles.push(cell, entry));
        }
        Ok(tiles)
    }
}
