//! Types whose encoding always has the same size, so that many of them make an array of records.

use std::ops::RangeBounds;

use super::{Encoder, Range, Shape};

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
    pub bytes: std::ops::Range<usize>,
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

impl Slot {
    /// The positions of the records in which an edit has changed it to what it may not be.
    pub(crate) fn breaches<'a>(
        &self,
        records: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Vec<usize> {
        macro_rules! read_as {
            ($type:ty) => {
                self.breaches_by(records, |bytes| <$type>::from_le_bytes(bytes) as f64)
            };
        }
        match self.item {
            _ if !self.runtime && self.range.is_none() => Vec::new(),
            Shape::F32 => read_as!(f32),
            Shape::F64 => self.breaches_by(records, f64::from_le_bytes),
            Shape::Integer { signed: true, bytes: 1 } => read_as!(i8),
            Shape::Integer { signed: true, bytes: 2 } => read_as!(i16),
            Shape::Integer { signed: true, bytes: 4 } => read_as!(i32),
            Shape::Integer { signed: true, .. } => read_as!(i64),
            Shape::Integer { bytes: 2, .. } => read_as!(u16),
            Shape::Integer { bytes: 4, .. } => read_as!(u32),
            Shape::Integer { bytes: 8, .. } => read_as!(u64),
            _ => read_as!(u8),
        }
    }

    fn breaches_by<'a, const N: usize>(
        &self,
        records: impl Iterator<Item = (&'a [u8], &'a [u8])>,
        number: impl Fn([u8; N]) -> f64,
    ) -> Vec<usize> {
        let (allowed, own) = (self.range.filter(|_| !self.runtime), &self.bytes);
        let is_breach = |&(_, (old, new)): &(usize, (&[u8], &[u8]))| {
            let mut items = new[own.clone()].as_chunks().0.iter();
            !allowed.is_some_and(|range| items.all(|&item| range.contains(&number(item))))
                && old[own.clone()] != new[own.clone()]
        };
        records.enumerate().filter(is_breach).map(|(at, _)| at).collect()
    }
}
