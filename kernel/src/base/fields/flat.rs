//! Types whose encoding always has the same size, so that many of them make an array of records.

use std::ops::RangeBounds;

use super::to_value::{signed, unsigned};
use super::{Decoder, Encoder, Fault, Fields, Range, Shape};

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
    /// Whether there is any edit that it does not allow.
    pub(crate) fn has_rule(&self) -> bool {
        self.runtime || self.range.is_some()
    }

    /// Whether an edit may turn the `old` encoding of a whole value into the `new`.
    pub(crate) fn allows(&self, old: &[u8], new: &[u8]) -> bool {
        let (old, new) = (&old[self.bytes.clone()], &new[self.bytes.clone()]);
        let input = &mut Decoder::new(new);
        let mut is_within = |range: Range| self.number(input).is_ok_and(|it| range.contains(&it));
        let items = 0..self.len.unwrap_or(1);
        (!self.runtime && self.range.is_none_or(|it| items.into_iter().all(|_| is_within(it))))
            || old == new
    }

    #[inline]
    fn number(&self, input: &mut Decoder<'_>) -> Result<f64, Fault> {
        match self.item {
            Shape::Integer { signed: true, bytes } => Ok(signed(input, bytes)? as f64),
            Shape::Integer { bytes, .. } => Ok(unsigned(input, bytes)? as f64),
            Shape::F32 => f32::decode(input).map(f64::from),
            Shape::F64 => f64::decode(input),
            _ => Err(Fault::malformed()),
        }
    }
}
