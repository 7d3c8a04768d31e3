//! Types whose encoding always has the same size, so that many of them make an array of records.

use std::ops::{Bound, RangeBounds};

use super::{Encoder, Range, Shape};
use crate::base::vectorised;

/// Some positions in a record.
type Offsets = std::ops::Range<usize>;

/// Where the leaves of such a type lie in its encoding.
pub struct Flat {
    /// The bytes of one value.
    pub size: usize,
    /// One for each leaf, in their order.
    pub slots: Vec<Slot>,
}

/// A number, a truth or a variant without fields, or an array of them.
pub struct Slot {
    /// Its bytes in the encoding.
    pub bytes: Offsets,
    /// Its type, or that of an array's items.
    pub item: Shape,
    /// An array's length.
    pub len: Option<usize>,
    range: Option<Range>,
    runtime: bool,
}

impl Flat {
    /// It is `None` if a value's size can vary, or if the type holds a reference.
    pub fn of(shape: &Shape) -> Option<Self> {
        let mut flat = Self { size: 0, slots: Vec::new() };
        flat.add(shape, None, false).map(|()| flat)
    }

    fn add(&mut self, shape: &Shape, range: Option<Range>, runtime: bool) -> Option<()> {
        let (item, len) = match shape {
            Shape::Record(record) => {
                return record.fields.iter().try_for_each(|field| {
                    self.size += usize::from(field.runtime);
                    self.add(&field.shape, field.range.or(range), runtime || field.runtime)
                });
            }
            &Shape::List { ref item, len: Some(len) } => {
                self.size += Encoder::run(|out| out.count(len)).ok()?.len();
                (&**item, Some(len))
            }
            _ => (shape, None),
        };
        let start = self.size;
        self.size += size_of_item(item)? * len.unwrap_or(1);
        let range = range.map(|it| if let Shape::F32 = item { it.rounded_to_f32() } else { it });
        self.slots.push(Slot { bytes: start..self.size, item: item.clone(), len, range, runtime });
        Some(())
    }
}

fn size_of_item(item: &Shape) -> Option<usize> {
    match item {
        Shape::Bool => Some(1),
        &Shape::Integer { bytes: bytes @ ..=8, .. } => Some(bytes.into()),
        Shape::F32 => Some(4),
        Shape::F64 => Some(8),
        Shape::Enum(choice) if choice.variants.len() <= 0x80 => {
            choice.variants.iter().all(|variant| variant.fields.is_empty()).then_some(1)
        }
        _ => None,
    }
}

/// Has `$work` compiled for each common value of `$size`, since the copy of a record is then a move or two.
macro_rules! with_known_size {
    ($size:ident, $work:block) => {
        with_known_size!($size, $work, 1 2 4 8 12 16 24 32)
    };
    ($size:ident, $work:block, $($known:literal)+) => {
        match $size {
            $($known => {
                let $size: usize = $known;
                $work
            })+
            _ => $work,
        }
    };
}
pub(crate) use with_known_size;

/// Has `$work` compiled for each type of item, with `$number` as the function that reads one.
macro_rules! with_reader {
    ($slot:expr, |$number:ident| $work:expr) => {
        with_reader!($slot, $number, $work,
            Shape::F32 => f32,
            Shape::F64 => f64,
            Shape::Integer { signed: true, bytes: 1 } => i8,
            Shape::Integer { signed: true, bytes: 2 } => i16,
            Shape::Integer { signed: true, bytes: 4 } => i32,
            Shape::Integer { signed: true, .. } => i64,
            Shape::Integer { bytes: 2, .. } => u16,
            Shape::Integer { bytes: 4, .. } => u32,
            Shape::Integer { bytes: 8, .. } => u64,
            _ => u8
        )
    };
    ($slot:expr, $number:ident, $work:expr, $($item:pat => $type:ty),+) => {
        match $slot.item {
            $($item => {
                let $number = |bytes| <$type>::from_le_bytes(bytes) as f64;
                $work
            })+
        }
    };
}

/// A leaf of a record that an edit has changed to what it may not be.
pub(crate) struct Breach {
    pub(crate) record: usize,
    pub(crate) slot: usize,
    /// A table marks its gaps so. Otherwise the leaf is out of its range, or is run-time only.
    pub(crate) is_new_nan: bool,
}

/// Comparing two arrays of records, which are the same but for the bytes that were `written` in each.
impl Flat {
    /// A bit for each record, which is set if it differs.
    pub(crate) fn differing(&self, old: &[u8], new: &[u8], written: &Offsets) -> Vec<u64> {
        let (size, start, width) = (self.size, written.start, written.len());
        let mut words = vec![0; new.len().div_ceil(64 * size)];
        let groups = old.chunks(64 * size).zip(new.chunks(64 * size));
        vectorised(
            false,
            #[inline(always)]
            || {
                for (word, pair) in words.iter_mut().zip(groups) {
                    *word = with_known_size!(width, {
                        match width == size {
                            true => differing_word(pair, width, 0..width),
                            false => differing_word(pair, size, start..start + width),
                        }
                    });
                }
            },
        );
        words
    }

    pub(crate) fn breaches(&self, old: &[u8], new: &[u8], written: &Offsets) -> Vec<Breach> {
        // The records of a vector are one array of its items, which is checked in vector instructions.
        let first = &self.slots[0];
        let is_uniform = self.slots.len() * first.bytes.len() == self.size
            && self.slots.iter().all(|it| it.is_like(first));
        let is_fine = |slot: &Slot| match is_uniform {
            true => with_reader!(slot, |number| slot.allows_all(new, number)),
            false => with_reader!(slot, |number| slot.allows_each(self.size, old, new, number)),
        };
        let is_written = |it: &&Slot| it.bytes.start < written.end && written.start < it.bytes.end;
        let checked = self.slots.iter().filter(is_written);
        if checked
            .take(if is_uniform { 1 } else { usize::MAX })
            .all(|slot| slot.allows_anything() || is_fine(slot))
        {
            return Vec::new();
        }
        let records = old.chunks_exact(self.size).zip(new.chunks_exact(self.size));
        let of_record = |(record, (old, new))| {
            self.slots.iter().enumerate().filter_map(move |(slot, it)| {
                let is_new_nan = with_reader!(it, |number| it.breach(old, new, number))?;
                Some(Breach { record, slot, is_new_nan })
            })
        };
        records.enumerate().flat_map(of_record).collect()
    }
}

/// A bit for each of up to 64 records of a `size`, which is set if some of its `bytes` differ.
#[inline(always)]
fn differing_word((old, new): (&[u8], &[u8]), size: usize, bytes: Offsets) -> u64 {
    let mut word = 0;
    for (bit, (old, new)) in old.chunks_exact(size).zip(new.chunks_exact(size)).enumerate() {
        word |= u64::from(differs(&old[bytes.clone()], &new[bytes.clone()])) << bit;
    }
    word
}

/// Short records are compared as whole numbers, since only then are several compared at once.
#[inline(always)]
fn differs(old: &[u8], new: &[u8]) -> bool {
    if let (Some(&old), Some(&new)) = (old.as_array(), new.as_array()) {
        return u64::from_ne_bytes(old) != u64::from_ne_bytes(new);
    }
    let ((old_words, []), ..16) = (old.as_chunks(), old.len()) else { return old != new };
    let words = old_words.iter().zip(new.as_chunks().0);
    words.fold(0, |all, (&old, &new)| all | u32::from_ne_bytes(old) ^ u32::from_ne_bytes(new)) != 0
}

impl Slot {
    fn is_like(&self, other: &Self) -> bool {
        let is_same_type = match (&self.item, &other.item) {
            (Shape::F32, Shape::F32) | (Shape::F64, Shape::F64) => true,
            (Shape::Integer { signed: a, .. }, Shape::Integer { signed: b, .. }) => a == b,
            _ => false,
        };
        is_same_type && self.bytes.len() == other.bytes.len() && self.range == other.range
    }

    fn allows_anything(&self) -> bool {
        !self.runtime && self.range.is_none() && !matches!(self.item, Shape::F32 | Shape::F64)
    }

    /// Whether a number is in its range, and no NaN. That takes no branch.
    fn test(&self) -> impl Fn(f64) -> bool + Copy {
        let end = |bound: Option<Bound<&f64>>, within: fn(f64) -> f64, none| match bound {
            Some(Bound::Included(&end)) => end,
            Some(Bound::Excluded(&end)) => within(end),
            _ => none,
        };
        let range = self.range.as_ref();
        let least = end(range.map(Range::start_bound), f64::next_up, f64::NEG_INFINITY);
        let most = end(range.map(Range::end_bound), f64::next_down, f64::INFINITY);
        move |number| (least <= number) & (number <= most)
    }

    fn allows_all<const N: usize>(&self, items: &[u8], number: impl Fn([u8; N]) -> f64) -> bool {
        let (items, test) = (items.as_chunks().0, self.test());
        vectorised(
            false,
            #[inline(always)]
            || match self.range {
                Some(_) => {
                    items.iter().fold(0, |wrong, &it| wrong | u64::from(!test(number(it)))) == 0
                }
                // This test needs no conversion of the item.
                None => {
                    items.iter().fold(0, |wrong, &it| wrong | u32::from(number(it).is_nan())) == 0
                }
            },
        )
    }

    /// The same for its own items in records of some size.
    fn allows_each<const N: usize>(
        &self,
        size: usize,
        old: &[u8],
        new: &[u8],
        number: impl Fn([u8; N]) -> f64,
    ) -> bool {
        let test = self.test();
        self.bytes.clone().step_by(N).all(|start| {
            let item =
                |record: &[u8]| *record[start..].first_chunk::<N>().expect("it lies in there");
            let [old, mut new] = [old, new].map(|all| all.chunks_exact(size).map(item));
            if self.runtime { old.eq(new) } else { new.all(|item| test(number(item))) }
        })
    }

    /// If an edit of one record has broken its rules: whether by a new NaN.
    fn breach<const N: usize>(
        &self,
        old: &[u8],
        new: &[u8],
        number: impl Fn([u8; N]) -> f64,
    ) -> Option<bool> {
        let [old, new] = [old, new].map(|record| record[self.bytes.clone()].as_chunks().0);
        let is_nan = |&item: &[u8; N]| number(item).is_nan();
        let is_new_nan = old.iter().zip(new).any(|(old, new)| is_nan(new) && !is_nan(old));
        let is_outside = |range: Range| new.iter().any(|&item| !range.contains(&number(item)));
        let is_breach = is_new_nan || self.runtime || self.range.is_some_and(is_outside);
        (old != new && is_breach).then_some(is_new_nan)
    }
}
