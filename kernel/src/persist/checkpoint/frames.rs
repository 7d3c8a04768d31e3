//! The container of a checkpoint: a signature, a version, and frames with checksums.
//!
//! The version and each length are followed by their complement, so that a flipped bit is never taken
//! for a newer format or a file cut short. Each checksum is seeded by the one before, so frames cannot
//! change places.

use std::io::{self, Read, Write};
use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::base::{Error, Result};

const SIGNATURE: [u8; 8] = *b"\x89THRONG\n";
const VERSION: u64 = 2;
/// How many bytes of a frame are read at a time, if only a part of it is wanted.
const PIECE_BYTES: usize = 1 << 16;

pub(super) struct FrameWriter<W> {
    out: W,
    checksum: u64,
}

impl<W: Write> FrameWriter<W> {
    pub(super) fn begin(mut out: W) -> io::Result<Self> {
        out.write_all(&[SIGNATURE, VERSION.to_le_bytes(), (!VERSION).to_le_bytes()].concat())?;
        Ok(Self { out, checksum: 0 })
    }

    pub(super) fn write(&mut self, payload: &[u8]) -> io::Result<()> {
        self.checksum = xxh3_64_with_seed(payload, self.checksum);
        let len = payload.len() as u64;
        self.out.write_all([len, !len, self.checksum].map(u64::to_le_bytes).as_flattened())?;
        self.out.write_all(payload)
    }

    pub(super) fn end(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub(super) struct FrameReader<R> {
    input: R,
    pub(super) version: u64,
    position: u64,
    len: u64,
    checksum: u64,
    payload: Vec<u8>,
}

impl<R: Read> FrameReader<R> {
    /// `len` is how many bytes there are.
    pub(super) fn begin(input: R, len: u64) -> Result<Self> {
        let mut frames =
            Self { input, version: 0, position: 0, len, checksum: 0, payload: Vec::new() };
        let start = frames.bytes(len.min(SIGNATURE.len() as u64))?;
        if start.is_empty() {
            return Err(Error::Checkpoint("the file is empty".into()));
        } else if !SIGNATURE.starts_with(start) {
            return Err(Error::Checkpoint(
                "the file is not a Throng checkpoint, or its first bytes are damaged".into(),
            ));
        }
        match frames.guarded_number()? {
            version @ 1..=VERSION => Ok(Self { version, ..frames }),
            version => Err(Error::Checkpoint(format!(
                "the checkpoint has the newer format {version}, and this program reads up to {VERSION}; upgrade Throng"
            ))),
        }
    }

    /// Frees the room that the longest frame so far has taken.
    pub(super) fn release(&mut self) {
        self.payload = Vec::new();
    }

    pub(super) fn bytes_left(&self) -> u64 {
        self.len - self.position
    }

    pub(super) fn truncated(&self) -> Error {
        Error::Checkpoint(format!(
            "the checkpoint is truncated: it ends too early, after {} bytes",
            self.len
        ))
    }

    fn damaged(from: u64, to: u64) -> Error {
        Error::Checkpoint(format!(
            "the checkpoint is damaged: the checksum of bytes {from} to {to} is wrong"
        ))
    }

    fn bytes(&mut self, len: u64) -> Result<&[u8]> {
        if len > self.bytes_left() {
            return Err(self.truncated());
        }
        if self.payload.len() < len as usize {
            self.payload.resize(len as usize, 0);
        }
        self.input.read_exact(&mut self.payload[..len as usize])?;
        self.position += len;
        Ok(&self.payload[..len as usize])
    }

    fn number(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(*self.bytes(8)?.as_array().expect("eight bytes")))
    }

    fn guarded_number(&mut self) -> Result<u64> {
        let (start, number) = (self.position, self.number()?);
        if self.number()? == !number {
            Ok(number)
        } else {
            Err(Self::damaged(start, self.position))
        }
    }

    pub(super) fn next(&mut self) -> Result<&[u8]> {
        let (start, len, seed) = (self.position, self.guarded_number()?, self.checksum);
        let checksum = self.number()?;
        self.checksum = checksum;
        let end = self.position.saturating_add(len);
        let payload = self.bytes(len)?;
        if xxh3_64_with_seed(payload, seed) == checksum {
            Ok(payload)
        } else {
            Err(Self::damaged(start, end))
        }
    }

    /// Checks the next frame, and returns some ranges of it without holding it whole. They are in rising
    /// order, and `choose` gives them from the frame's first bytes and its length.
    pub(super) fn next_in_part(
        &mut self,
        choose: impl FnOnce(&[u8], usize) -> Vec<Range<usize>>,
    ) -> Result<Vec<u8>> {
        let (start, len) = (self.position, self.guarded_number()?);
        let mut hasher = Xxh3::with_seed(self.checksum);
        self.checksum = self.number()?;
        if len > self.bytes_left() {
            return Err(self.truncated());
        }
        let (len, mut done) = (len as usize, 0);
        let mut piece = self.bytes(PIECE_BYTES.min(len) as u64)?;
        let ranges = choose(piece, len);
        let mut kept = Vec::with_capacity(ranges.iter().map(Range::len).sum());
        while !piece.is_empty() {
            hasher.update(piece);
            let within = |at: usize| at.saturating_sub(done).min(piece.len());
            ranges.iter().for_each(|it| kept.extend(&piece[within(it.start)..within(it.end)]));
            done += piece.len();
            piece = self.bytes(PIECE_BYTES.min(len - done) as u64)?;
        }
        match hasher.digest() == self.checksum {
            true => Ok(kept),
            false => Err(Self::damaged(start, self.position)),
        }
    }

    pub(super) fn skip(&mut self) -> Result<()> {
        self.next_in_part(|_, _| Vec::new()).map(drop)
    }

    pub(super) fn end(&self) -> Result<()> {
        match self.bytes_left() {
            0 => Ok(()),
            extra => Err(Error::Checkpoint(format!(
                "the checkpoint is damaged: {extra} bytes follow its end"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skipped_frame_is_checked_and_never_held_whole() {
        let (mut file, long) = (Vec::new(), vec![7; 3 * PIECE_BYTES + 1]);
        let mut writer = FrameWriter::begin(&mut file).unwrap();
        [&b"first"[..], &long, b"", b"last"].iter().for_each(|it| writer.write(it).unwrap());
        let last = |file: &[u8]| {
            let mut frames = FrameReader::begin(file, file.len() as u64)?;
            (0..3).try_for_each(|_| frames.skip())?;
            assert!(frames.payload.len() <= PIECE_BYTES);
            frames.next().map(Vec::from)
        };
        assert_eq!(last(&file).unwrap(), b"last");
        file[1000] ^= 1;
        assert!(last(&file).unwrap_err().to_string().contains("damaged"));
    }

    #[test]
    fn ranges_of_a_frame_are_kept_across_its_pieces() {
        let long = Vec::from_iter((0..3 * PIECE_BYTES).map(|at| (at % 251) as u8));
        let mut file = Vec::new();
        FrameWriter::begin(&mut file).unwrap().write(&long).unwrap();
        let mut frames = FrameReader::begin(&file[..], file.len() as u64).unwrap();
        let kept = frames.next_in_part(|first, len| vec![0..5, first.len() - 3..len - 9]).unwrap();
        assert_eq!(kept, [&long[..5], &long[PIECE_BYTES - 3..long.len() - 9]].concat());
        assert!(frames.payload.len() <= PIECE_BYTES);
    }
}
