//! Lists as the bytes that travel between ranks.
//!
//! A message is a list of pieces, each a list of items, so that all threads can work on it.

use super::Threads;
use super::fields::{Bytes, Decoder, Encoder, Fault, Fields};

/// The items of a list that one task encodes or decodes.
pub(super) const TASK_ITEMS: usize = 2048;

/// Packs lists of a type. Code that knows the type to be [`Fields`] makes it, and other code can use it.
pub struct Packer<T> {
    encode: fn(&[T]) -> Result<Vec<u8>, Fault>,
    decode: fn(&[u8]) -> Result<Vec<T>, Fault>,
}

impl<T: Fields> Default for Packer<T> {
    fn default() -> Self {
        Self {
            encode: |piece| Encoder::run(|out| out.list(piece, T::encode)),
            decode: |bytes| Decoder::run(bytes, Vec::decode),
        }
    }
}

impl<T: Send + Sync> Packer<T> {
    pub(super) fn pack(&self, list: &[T]) -> Result<Vec<u8>, Fault> {
        let pieces = Vec::from_iter(list.chunks(TASK_ITEMS));
        let pieces = map(pieces, list.len() > TASK_ITEMS, &|it| (self.encode)(it).map(Bytes))?;
        Encoder::run(|out| {
            out.bytes.reserve(pieces.iter().map(|piece| piece.0.len() + 10).sum::<usize>() + 10);
            out.list(pieces, |piece, out| piece.encode(out));
        })
    }

    pub(super) fn unpack(&self, bytes: Vec<u8>) -> Result<Vec<T>, Fault> {
        let pieces = Decoder::run(&bytes, Vec::<Bytes>::decode)?;
        drop(bytes);
        let is_long = pieces.len() > 1;
        let pieces = map(pieces, is_long, &|piece| (self.decode)(&piece.0))?;
        let mut list = Vec::with_capacity(pieces.iter().map(Vec::len).sum());
        pieces.into_iter().for_each(|piece| list.extend(piece));
        Ok(list)
    }
}

/// Changes each item, on all threads if the work `is_long`.
pub(crate) fn map<A: Send, B: Send>(
    items: Vec<A>,
    is_long: bool,
    change: &(dyn Fn(A) -> Result<B, Fault> + Sync),
) -> Result<Vec<B>, Fault> {
    if !is_long {
        return items.into_iter().map(change).collect();
    }
    let mut slots = Vec::from_iter(items.into_iter().map(|item| (Some(item), None)));
    Threads::of_current_pool().for_each(&mut slots, 0, &|_, (a, b)| *b = a.take().map(change));
    slots.into_iter().filter_map(|(_, changed)| changed).collect()
}
