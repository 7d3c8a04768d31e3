//! The random streams of a list of calls, worked out ahead of them.
//!
//! A handler's stream takes four rounds of hashing, which is more than most handlers do themselves. One
//! loop over all calls does that in vector instructions.

use crate::base::{Rng, Wide};
use crate::events::PerCall;
use crate::storage::BlockKeys;

/// Lists are padded to whole vectors of this many streams, so that no loop ends on single ones.
const LANES: usize = 8;

/// It keeps its memory from one list to the next.
#[derive(Default)]
pub(super) struct Streams {
    streams: Vec<Rng>,
    keys: Vec<u64>,
    calls: Vec<u64>,
}

impl Streams {
    /// Forks a system's stream by the key of each of some `rows`, which are counted from `first`. A handler's
    /// are forked again, by the round of bubbling and the number of the entity's earlier calls.
    ///
    /// There is a stream for each row, and perhaps some more.
    pub(super) fn derive(
        &mut self,
        system: &Rng,
        (keys, first, rows): (BlockKeys<'_>, usize, &[u16]),
        earlier: Option<(u64, PerCall<'_, u32>)>,
        wide: Option<Wide>,
    ) -> &[Rng] {
        let len = rows.len().next_multiple_of(LANES);
        self.streams.resize(self.streams.len().max(len), system.clone());
        self.keys.clear();
        keys.append_to(&mut self.keys, first, rows);
        self.keys.resize(len, 0);
        self.calls.clear();
        match earlier {
            None => {}
            Some((round, PerCall::Same(count))) => self.calls.push(round | u64::from(count)),
            Some((round, PerCall::Each(counts))) => {
                self.calls.extend(counts.iter().map(|&count| round | u64::from(count)));
                self.calls.resize(len, 0);
            }
        }
        system.fork_all(&mut self.streams, &self.keys, earlier.map(|_| &self.calls[..]), wide);
        &self.streams
    }
}
