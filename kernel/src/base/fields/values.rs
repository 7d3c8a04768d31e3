//! A vector whose type only it knows.

use std::any::{Any, TypeId};

use super::{Decoder, Encoder, Fault, Fields};

pub(crate) trait Values: Any + Send + Sync {
    /// An empty vector of the same type.
    fn another(&self) -> Box<dyn Values>;
    fn item_type(&self) -> TypeId;
    fn len(&self) -> usize;
    fn clear(&mut self);
    /// Keeps the values whose flag is set.
    fn retain(&mut self, flags: &[bool]);
    fn start(&self) -> *const u8;
    /// Empties it without dropping the values.
    fn forget(&mut self);
    fn encode(&self, out: &mut Encoder<'_>);
    fn encode_one(&self, index: usize, out: &mut Encoder<'_>);
    /// Appends `count` values.
    fn decode(&mut self, input: &mut Decoder<'_>, count: usize) -> Result<(), Fault>;
}

impl dyn Values {
    pub(crate) fn typed<T: 'static>(&mut self) -> &mut Vec<T> {
        (self as &mut dyn Any).downcast_mut().expect("the values were made for this type")
    }

    /// Takes the last value.
    pub(crate) fn pop<T: 'static>(&mut self) -> T {
        self.typed().pop().expect("a value was decoded")
    }
}

impl<T: Fields + Send + Sync> Values for Vec<T> {
    fn another(&self) -> Box<dyn Values> {
        Box::new(Self::new())
    }

    fn item_type(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn len(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        self.clear();
    }

    fn retain(&mut self, flags: &[bool]) {
        retain_flagged(self, flags);
    }

    fn start(&self) -> *const u8 {
        self.as_ptr().cast()
    }

    fn forget(&mut self) {
        self.drain(..).for_each(std::mem::forget);
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        self.iter().for_each(|value| value.encode(out));
    }

    fn encode_one(&self, index: usize, out: &mut Encoder<'_>) {
        self[index].encode(out);
    }

    fn decode(&mut self, input: &mut Decoder<'_>, count: usize) -> Result<(), Fault> {
        // A local copy stays in registers, where the original is stored after each field.
        let mut rest = input.clone();
        for _ in 0..count {
            self.push(T::decode(&mut rest)?);
        }
        *input = rest;
        Ok(())
    }
}

/// Keeps the items whose flag is set.
pub(crate) fn retain_flagged<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    items.retain(|_| flags.next() == Some(&true));
}
