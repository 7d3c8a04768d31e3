//! The way from the rows of a component to the rising order of their keys, and back.
//!
//! The rows are cut into *pieces*, one for each task. A row's *place* is the number of rows with a smaller key.
//! Invariant: an order is that of the rows as they lay when it was made. Used later, it gives wrong values.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::base::bits::{BLOCK_ROWS, ones};
use crate::base::fields::with_known_size;
use crate::base::{Key, prefetch};
use crate::storage::{Block, Storage, Table};

/// The rows of a task, whose values stay in the cache.
pub(super) const PIECE_ROWS: usize = 8 * BLOCK_ROWS;
/// A [`KeySet`] may have so many bits for each row. Keys that lie further apart are sorted.
const MOST_BITS_PER_ROW: u64 = 64;

/// A loop over scattered rows asks for the one so far ahead, so that the waits for memory overlap.
const AHEAD: usize = 24;

/// Some bytes of a record, and an array that has those of each row, in the order of the keys.
pub type Strand<Array> = (Range<usize>, Array);

/// Some rows of one table, from a multiple of [`PIECE_ROWS`] on.
pub(super) struct Piece<'a> {
    pub(super) table: &'a Table,
    pub(super) rows: Range<usize>,
    /// The rows of all pieces before it.
    pub(super) start: usize,
}

impl<'a> Piece<'a> {
    pub(super) fn all(tables: impl Iterator<Item = &'a Table>) -> Vec<Self> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for table in tables {
            pieces.extend((0..table.len()).step_by(PIECE_ROWS).map(|row| Self {
                table,
                rows: row..table.len().min(row + PIECE_ROWS),
                start: start + row,
            }));
            start += table.len();
        }
        pieces
    }

    pub(super) fn keys(&self) -> &'a [Key] {
        &self.table.keys()[self.rows.clone()]
    }

    /// Whether its keys are known to count up by one, without reading them.
    pub(super) fn is_consecutive(&self, storage: &Storage) -> bool {
        let mut rows = self.rows.clone().step_by(BLOCK_ROWS);
        rows.all(|row| {
            let block = Block { table: self.table.id, index: (row / BLOCK_ROWS) as u32 };
            let (keys, ahead) = (storage.block_keys(block, true), (row - self.rows.start) as u64);
            keys.are_consecutive() && self.keys()[0].0.checked_add(ahead) == Some(keys.get(row).0)
        })
    }
}

/// Where each row of a component comes in the order of the keys.
pub struct KeyOrder {
    len: usize,
    /// For each piece, the place of each row. There are none if the rows are in order.
    places: Option<Vec<Vec<u32>>>,
    /// It is there if the places come from it.
    keys: Option<KeySet>,
    /// For each place, the number of its piece times [`PIECE_ROWS`], plus its row in there. Only reading needs it.
    sources: OnceLock<Vec<AtomicU32>>,
}

impl KeyOrder {
    pub(super) fn of(pieces: &[Piece<'_>], storage: &Storage) -> Self {
        assert!(u32::try_from(pieces.len() * PIECE_ROWS).is_ok(), "there are too many rows");
        let len = pieces.iter().map(|piece| piece.rows.len()).sum();
        let is_sorted = pieces.is_sorted_by(|a, b| a.keys().last() < b.keys().first())
            && pieces.par_iter().all(|it| it.is_consecutive(storage) || it.keys().is_sorted());
        let keys = if is_sorted { None } else { KeySet::of(pieces, len) };
        let places = (!is_sorted).then(|| match &keys {
            Some(set) => pieces.par_iter().map(|piece| set.places(piece.keys())).collect(),
            None => places_by_sorting(pieces),
        });
        Self { len, places, keys, sources: OnceLock::new() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.len
    }

    /// The records of the `nth` piece, which are its `old` ones but for what the strands give.
    pub(super) fn pick(
        &self,
        (nth, piece): (usize, &Piece<'_>),
        old: &[u8],
        strands: &[Strand<&[u8]>],
    ) -> Vec<u8> {
        let (count, size) = (piece.rows.len(), old.len() / piece.rows.len());
        let mut new = match (strands, &self.places) {
            ([(bytes, all)], None) if bytes.len() == size => {
                return all[piece.start * size..][..old.len()].to_vec();
            }
            _ => old.to_vec(),
        };
        for (bytes, all) in strands {
            let (start, width, records) = (bytes.start, bytes.len(), new.chunks_exact_mut(size));
            let Some(places) = self.places.as_ref().map(|all| &all[nth][..]) else {
                let own = &all[piece.start * width..][..count * width];
                with_known_size!(width, {
                    for (record, item) in records.zip(own.chunks_exact(width)) {
                        record[start..][..width].copy_from_slice(item);
                    }
                });
                continue;
            };
            with_known_size!(width, {
                for (row, (record, &place)) in records.zip(places).enumerate() {
                    if let Some(&later) = places.get(row + AHEAD) {
                        prefetch(all.as_ptr().wrapping_add(later as usize * width));
                    }
                    record[start..][..width]
                        .copy_from_slice(&all[place as usize * width..][..width]);
                }
            });
        }
        new
    }

    /// Fills the strands from the `records` of each piece, which have some `size`.
    pub(super) fn fill<'a>(
        &self,
        pieces: &[Piece<'_>],
        size: usize,
        records: impl Fn(&Piece<'_>) -> Cow<'a, [u8]> + Sync + Send,
        strands: Vec<Strand<&mut [u8]>>,
    ) {
        let Some(sources) = self.sources() else {
            let shares = share_out(strands, pieces.iter().map(|piece| piece.rows.len()));
            return shares.into_par_iter().zip(pieces).for_each(|(strands, piece)| {
                let records = records(piece);
                strands.into_iter().for_each(|strand| copy_strand(&records, size, strand));
            });
        };
        let records: Vec<_> = pieces.par_iter().map(records).collect();
        let records = Vec::from_iter(records.iter().map(|it| &**it));
        let shares = share_out(strands, sources.chunks(PIECE_ROWS).map(<[_]>::len));
        shares.into_par_iter().zip(sources.par_chunks(PIECE_ROWS)).for_each(
            |(strands, sources)| {
                strands
                    .into_iter()
                    .for_each(|strand| gather_strand(&records, size, sources, strand));
            },
        );
    }

    pub(super) fn fill_keys(&self, pieces: &[Piece<'_>], all: &mut [u64]) {
        let Some(places) = &self.places else {
            let shares = share_out(vec![(0..1, all)], pieces.iter().map(|piece| piece.rows.len()));
            return shares.into_par_iter().zip(pieces).for_each(|(mut own, piece)| {
                own[0].1.iter_mut().zip(piece.keys()).for_each(|(own, key)| *own = key.0);
            });
        };
        match &self.keys {
            Some(set) => set.list(all),
            None => {
                let keys = pieces.iter().flat_map(Piece::keys).zip(places.iter().flatten());
                keys.for_each(|(key, &place)| all[place as usize] = key.0);
            }
        }
    }

    /// There are none if the rows are in order.
    fn sources(&self) -> Option<&[AtomicU32]> {
        let places = self.places.as_ref()?;
        Some(self.sources.get_or_init(|| {
            let sources = Vec::from_iter((0..self.len).map(|_| AtomicU32::new(0)));
            places.par_iter().enumerate().for_each(|(nth, places)| {
                let sources = &sources[..];
                for (row, &place) in places.iter().enumerate() {
                    if let Some(&later) = places.get(row + AHEAD) {
                        prefetch(sources.as_ptr().wrapping_add(later as usize));
                    }
                    sources[place as usize].store((nth * PIECE_ROWS + row) as u32, Relaxed);
                }
            });
            sources
        }))
    }
}

/// Cuts the strands into shares of so many rows each.
fn share_out<T>(
    mut strands: Vec<Strand<&mut [T]>>,
    counts: impl Iterator<Item = usize>,
) -> Vec<Vec<Strand<&mut [T]>>> {
    let mut shares = Vec::new();
    for count in counts {
        shares.push(Vec::from_iter(strands.iter_mut().map(|(bytes, rest)| {
            let own = rest.split_off_mut(..count * bytes.len());
            (bytes.clone(), own.expect("there is room for each row"))
        })));
    }
    shares
}

fn copy_strand(records: &[u8], size: usize, (bytes, items): Strand<&mut [u8]>) {
    let (start, width) = (bytes.start, bytes.len());
    if width == size {
        return items.copy_from_slice(records);
    }
    with_known_size!(width, {
        for (item, record) in items.chunks_exact_mut(width).zip(records.chunks_exact(size)) {
            item.copy_from_slice(&record[start..][..width]);
        }
    });
}

/// There are `records` for each piece, and a source for each item.
fn gather_strand(
    records: &[&[u8]],
    size: usize,
    sources: &[AtomicU32],
    (bytes, items): Strand<&mut [u8]>,
) {
    let (start, width) = (bytes.start, bytes.len());
    let find = |source: &AtomicU32| {
        let source = source.load(Relaxed) as usize;
        (records[source / PIECE_ROWS], source % PIECE_ROWS * size + start)
    };
    with_known_size!(width, {
        for (at, (item, source)) in items.chunks_exact_mut(width).zip(sources).enumerate() {
            if let Some((piece, offset)) = sources.get(at + AHEAD).map(find) {
                prefetch(piece.as_ptr().wrapping_add(offset));
            }
            let (piece, offset) = find(source);
            item.copy_from_slice(&piece[offset..][..width]);
        }
    });
}

/// A bit for each key that there could be, so that a key's place is found by counting.
///
/// The halves of a key have a range each, since an id that serves as a key has its generation in the upper one.
struct KeySet {
    least: [u32; 2],
    /// How many values the lower half can have.
    width: u64,
    /// Each with the number of bits that are set before it. There are none if all would be set.
    words: Vec<(u64, u32)>,
}

fn halves(Key(key): Key) -> [u32; 2] {
    [key as u32, (key >> 32) as u32]
}

impl KeySet {
    fn of(pieces: &[Piece<'_>], len: usize) -> Option<Self> {
        type Ends = [[u32; 2]; 2];
        let join = |[least, most]: Ends, [low, high]: Ends| {
            [[0, 1].map(|it| least[it].min(low[it])), [0, 1].map(|it| most[it].max(high[it]))]
        };
        let of_piece = |piece: &Piece<'_>| {
            let ends = piece.keys().iter().map(|&key| [halves(key); 2]);
            ends.fold([[u32::MAX; 2], [0; 2]], join)
        };
        let [least, most] = pieces.par_iter().map(of_piece).reduce_with(join)?;
        let [width, height] = [0, 1].map(|it| u64::from(most[it] - least[it]) + 1);
        let bits = width.checked_mul(height).filter(|&it| it <= MOST_BITS_PER_ROW * len as u64)?;
        let mut set = Self { least, width, words: Vec::new() };
        if bits != len as u64 {
            let mut words = vec![0_u64; bits.div_ceil(64) as usize];
            let bits = pieces.iter().flat_map(Piece::keys).map(|&key| set.bit(key));
            bits.for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
            let count = |total: &mut u32, word: u64| {
                let before = *total;
                *total += word.count_ones();
                Some((word, before))
            };
            set.words = words.into_iter().scan(0, count).collect();
        }
        Some(set)
    }

    #[inline]
    fn bit(&self, key: Key) -> usize {
        let ([low, high], [least_low, least_high]) = (halves(key), self.least);
        (u64::from(high - least_high) * self.width + u64::from(low - least_low)) as usize
    }

    /// Fills `all` with the keys, from the least on.
    fn list(&self, all: &mut [u64]) {
        // The bit and the key at which the present value of the upper half begins.
        let (mut first_bit, mut first_key) =
            (0, u64::from(self.least[1]) << 32 | u64::from(self.least[0]));
        let mut key_of = |bit: usize| {
            while bit as u64 - first_bit >= self.width {
                (first_bit, first_key) = (first_bit + self.width, first_key + (1 << 32));
            }
            first_key + (bit as u64 - first_bit)
        };
        if self.words.is_empty() {
            return all.iter_mut().enumerate().for_each(|(bit, key)| *key = key_of(bit));
        }
        for (nth, &(word, before)) in self.words.iter().enumerate() {
            let own = all[before as usize..].iter_mut();
            ones(word).zip(own).for_each(|(bit, key)| *key = key_of(64 * nth + bit));
        }
    }

    fn places(&self, keys: &[Key]) -> Vec<u32> {
        let bits = keys.iter().map(|&key| self.bit(key));
        if self.words.is_empty() {
            return bits.map(|bit| bit as u32).collect();
        }
        let place = |bit: usize| {
            let (word, before) = self.words[bit / 64];
            before + (word & !(!0 << (bit % 64))).count_ones()
        };
        bits.map(place).collect()
    }
}

fn places_by_sorting(pieces: &[Piece<'_>]) -> Vec<Vec<u32>> {
    let mut rows = Vec::with_capacity(pieces.iter().map(|piece| piece.rows.len()).sum());
    for (nth, piece) in (0_u32..).zip(pieces) {
        rows.extend(piece.keys().iter().zip(0_u32..).map(|(&key, row)| (key, nth, row)));
    }
    rows.par_sort_unstable_by_key(|&(key, ..)| key);
    let mut places = Vec::from_iter(pieces.iter().map(|piece| vec![0; piece.rows.len()]));
    for (place, (_, nth, row)) in (0..).zip(rows) {
        places[nth as usize][row as usize] = place;
    }
    places
}
