//! The compact encoding: values one after another, with no names and no padding.
//!
//! `docs/checkpoints.md` specifies it. Invariant: every item of a list takes at least one byte, so a
//! decoder can check a length against the bytes that are left.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::{Enclosing, Fields, Shape};
use crate::base::{Entity, Key, share};

/// How deeply lists, maps and boxes may nest.
pub(crate) const MOST_DEPTH: usize = 128;

/// Why a value could not be read or written, and where in it.
#[derive(Debug)]
pub struct Fault(Box<(Vec<String>, String)>);

impl Fault {
    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self::at(Vec::new(), cause)
    }

    #[cold]
    pub(crate) fn at(path: Vec<String>, cause: impl Display) -> Self {
        Self(Box::new((path, cause.to_string())))
    }

    /// The bytes are not what the shape says.
    #[cold]
    pub fn malformed() -> Self {
        Self::new("the data does not have the shape that it declares")
    }

    #[cold]
    pub(crate) fn too_deep() -> Self {
        Self::new(format_args!("values are nested more than {MOST_DEPTH} deep"))
    }

    pub(crate) fn path(&self) -> &[String] {
        &self.0.0
    }

    pub(crate) fn cause(&self) -> &str {
        &self.0.1
    }

    /// As in "`Health.points`: expected a number".
    pub(crate) fn within(&self, name: &str) -> String {
        let path: String = self.path().iter().flat_map(|step| [".", step]).collect();
        format!("`{name}{path}`: {}", self.cause())
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cause())
    }
}

impl std::error::Error for Fault {}

type KeyOf<'a> = &'a (dyn Fn(Entity) -> Option<Key> + Sync);

/// Where values are encoded.
#[derive(Default)]
pub struct Encoder<'a> {
    pub(crate) bytes: Vec<u8>,
    /// For a hash, a reference is its target's key, a variant its name, and all NaNs are one.
    hashing: Option<KeyOf<'a>>,
    depth: usize,
    fault: Option<Fault>,
}

impl<'a> Encoder<'a> {
    pub(crate) fn for_hashing(key_of: KeyOf<'a>) -> Self {
        Self { hashing: Some(key_of), ..Self::default() }
    }

    /// The bytes of whatever `encode` writes.
    pub(crate) fn run(encode: impl FnOnce(&mut Self)) -> Result<Vec<u8>, Fault> {
        let mut out = Self::default();
        encode(&mut out);
        out.check().map(|()| out.bytes)
    }

    /// Whether all since the last call can be decoded again.
    pub(crate) fn check(&mut self) -> Result<(), Fault> {
        self.fault.take().map_or(Ok(()), Err)
    }

    pub(super) fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    #[inline]
    pub(super) fn is_hashing(&self) -> bool {
        self.hashing.is_some()
    }

    #[inline]
    pub(super) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Seven bits to a byte, lowest first.
    #[inline]
    pub fn count(&mut self, mut count: usize) {
        while count >= 0x80 {
            self.bytes.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.bytes.push(count as u8);
    }

    #[inline]
    pub(super) fn counted(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.raw(bytes);
    }

    #[inline]
    pub(super) fn entity(&mut self, entity: Entity) {
        match self.hashing {
            Some(key_of) => key_of(entity).encode(self),
            None => entity.to_bits().encode(self),
        }
    }

    /// Begins an enum.
    #[inline]
    pub fn variant(&mut self, position: usize, name: &str) {
        if self.is_hashing() { self.counted(name.as_bytes()) } else { self.count(position) }
    }

    #[inline]
    pub(super) fn nested(&mut self, encode: impl FnOnce(&mut Self)) {
        if self.depth == MOST_DEPTH && !self.is_hashing() {
            return self.fail(Fault::too_deep());
        }
        self.depth += 1;
        encode(self);
        self.depth -= 1;
    }

    /// Writes a list.
    #[inline]
    pub fn list<I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &mut self,
        items: I,
        mut encode: impl FnMut(I::Item, &mut Self),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        self.nested(|out| {
            for item in items {
                let start = out.bytes.len();
                encode(item, out);
                out.end_item(start);
            }
        });
    }

    #[inline]
    pub(super) fn end_item(&mut self, start: usize) {
        if self.bytes.len() == start {
            self.bytes.push(0);
        }
    }
}

/// The references that a copy of some entities has in place of theirs.
#[derive(Default)]
pub(crate) struct Renaming {
    pub(crate) entities: FxHashMap<Entity, Entity>,
    pub(crate) keys: FxHashMap<Key, Key>,
}

/// Where values are decoded from.
#[derive(Clone)]
pub struct Decoder<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) renaming: Option<&'a Renaming>,
    depth: usize,
    /// Which of how many equal shares of the [`numbers`](Self::numbers) the bytes have.
    pub(crate) share: (usize, usize),
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, renaming: None, depth: 0, share: (0, 1) }
    }

    pub(crate) fn renaming(bytes: &'a [u8], renaming: &'a Renaming) -> Self {
        Self { renaming: Some(renaming), ..Self::new(bytes) }
    }

    /// What `decode` makes of the bytes, which it must use up.
    pub(crate) fn run<T>(
        bytes: &'a [u8],
        decode: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut input = Self::new(bytes);
        let decoded = decode(&mut input)?;
        if input.bytes.is_empty() { Ok(decoded) } else { Err(Fault::malformed()) }
    }

    /// How many bytes are left.
    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub(super) fn raw<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (taken, rest) = self.bytes.split_first_chunk().ok_or_else(Fault::malformed)?;
        self.bytes = rest;
        Ok(*taken)
    }

    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.bytes.split_off(..len).ok_or_else(Fault::malformed)
    }

    /// A length, or the position of a variant.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Fault> {
        let mut count = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let [byte] = self.raw()?;
            count |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(count);
            }
        }
        Err(Fault::malformed())
    }

    /// A list of numbers that ranks can divide among them: all of it, or the share that was asked for.
    pub fn numbers(&mut self) -> Result<Vec<f64>, Fault> {
        let (len, (part, parts)) = (self.count()?, self.share);
        len.checked_mul(part + 1).ok_or_else(Fault::malformed)?;
        let own = share(len, part, parts).len().saturating_mul(size_of::<f64>());
        Ok(self.take(own)?.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect())
    }

    #[inline]
    pub(super) fn text(&mut self) -> Result<&'a str, Fault> {
        let len = self.count()?;
        str::from_utf8(self.take(len)?).map_err(|_| Fault::malformed())
    }

    #[inline]
    pub(super) fn nested<T>(
        &mut self,
        decode: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.depth == MOST_DEPTH {
            return Err(Fault::too_deep());
        }
        self.depth += 1;
        let decoded = decode(self);
        self.depth -= 1;
        decoded
    }

    #[inline]
    pub(super) fn list<T>(
        &mut self,
        mut decode: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let len = self.count()?;
        self.nested(|input| {
            let mut items = Vec::with_capacity(len.min(input.bytes.len() / size_of::<T>().max(1)));
            for _ in 0..len {
                let left = input.bytes.len();
                items.push(decode(input)?);
                if input.bytes.len() == left {
                    input.raw::<1>()?;
                }
            }
            Ok(items)
        })
    }
}

/// Values that are encoded already. It is a `Vec<u8>` that is copied in one go.
#[derive(Clone, Default)]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl Fields for Bytes {
    fn shape(enclosing: &mut Enclosing) -> Shape {
        Vec::<u8>::shape(enclosing)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        out.counted(&self.0);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        let len = input.count()?;
        Ok(Self(input.take(len)?.to_vec()))
    }
}
