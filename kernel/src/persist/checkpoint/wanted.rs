//! How much of a checkpoint's resources a rank reads.
//!
//! Invariant: the bytes of the other ranks' shares are checked as they pass, and never held.

use std::any::TypeId;
use std::borrow::Cow;
use std::io::Read;

use super::frames::FrameReader;
use super::types::Match;
use crate::base::fields::{Decoder, Fault, Values};
use crate::base::{Result, share};
use crate::persist::Schema;
use crate::persist::rebuild::inconsistent;
use crate::storage::Role;

/// The share that has no number of any list.
const NO_SHARE: (usize, usize) = (0, usize::MAX);

/// What is read of a checkpoint's resources.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// None of them.
    Nothing,
    /// All of each.
    All,
    /// All, but for those whose one field has this type. Its encoding ends with [numbers](Decoder::numbers),
    /// of which they keep one of some equal shares.
    Share(TypeId, (usize, usize)),
}

/// What has been read of one resource.
pub(super) enum Frame<'a> {
    Whole(Cow<'a, [u8]>),
    Share(&'static Schema, Box<dyn Values>),
}

impl Wanted {
    pub(super) fn read<'a>(
        self,
        saved: &Match,
        frames: &'a mut FrameReader<impl Read>,
    ) -> Result<Frame<'a>> {
        let (Self::Share(holder, (part, parts)), Some(schema), true) =
            (self, saved.schema, saved.is_unchanged)
        else {
            return Ok(Frame::Whole(frames.next()?.into()));
        };
        let mut start = None;
        let bytes = frames.next_in_part(|first, len| {
            start = start_of_numbers(schema, holder, first);
            let start = start.unwrap_or(len);
            let own = share((len - start) / size_of::<f64>(), part, parts);
            let [from, to] = [own.start, own.end].map(|it| start + it * size_of::<f64>());
            vec![0..start, from..to]
        })?;
        if start.is_none() {
            return Ok(Frame::Whole(bytes.into()));
        }
        let values = Decoder::run(&bytes, |input| decode(schema, input, (part, parts)));
        Ok(Frame::Share(schema, values.map_err(|_| inconsistent("fields"))?))
    }
}

/// Where they are among the `first` bytes of a resource, if its one field is a `holder`.
fn start_of_numbers(schema: &Schema, holder: TypeId, first: &[u8]) -> Option<usize> {
    let Role::Resource(boxed) = schema.declaration.role else { return None };
    let mut input = Decoder::new(first);
    let resource = boxed(&mut *decode(schema, &mut input, NO_SHARE).ok()?);
    (resource.field()?.type_id() == holder).then(|| first.len() - input.len())
}

fn decode(
    schema: &Schema,
    input: &mut Decoder<'_>,
    share: (usize, usize),
) -> Result<Box<dyn Values>, Fault> {
    let mut values = (schema.declaration.values)();
    input.share = share;
    values.decode(input, 1).map(|()| values)
}
