//! The container of a checkpoint: a signature, a version, and frames with checksums.
//!
//! The version and each length are followed by their complement, so that a flipped bit is never taken
//! for a newer format or a file cut short. Each checksum is seeded by the one before, so frames cannot
//! change places.

use std::io::{self, Read, Write};

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::base::{Error, Result};

const SIGNATURE: [u8; 8] = *b"\x89THRONG\n";
const VERSION: u64 = 2;
/// How many bytes of a frame that is passed over are in memory at a time.
const SKIPPED_BYTES: u64 = 1 << 16;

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

    /// Checks the next frame without holding it whole.
    pub(super) fn skip(&mut self) -> Result<()> {
        let (start, len) = (self.position, self.guarded_number()?);
        let mut hasher = Xxh3::with_seed(self.checksum);
        self.checksum = self.number()?;
        let end = self.position.saturating_add(len);
        while self.position < end {
            hasher.update(self.bytes(SKIPPED_BYTES.min(end - self.position))?);
        }
        if hasher.digest() == self.checksum { Ok(()) } else { Err(Self::damaged(start, end)) }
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
        let (mut file, long) = (Vec::new(), vec![7; 3 * SKIPPED_BYTES as usize + 1]);
        let mut writer = FrameWriter::begin(&mut file).unwrap();
        [&b"first"[..], &long, b"", b"last"].iter().for_each(|it| writer.write(it).unwrap());
        let last = |file: &[u8]| {
            let mut frames = FrameReader::begin(file, file.len() as u64)?;
            (0..3).try_for_each(|_| frames.skip())?;
            assert!(frames.payload.len() <= SKIPPED_BYTES as usize);
            frames.next().map(Vec::from)
        };
        assert_eq!(last(&file).unwrap(), b"last");
        file[1000] ^= 1;
        assert!(last(&file).unwrap_err().to_string().contains("damaged"));
    }
}
