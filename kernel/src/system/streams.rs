//! The random streams of a list of calls, worked out ahead of them.
//!
//! A handler's stream takes four rounds of hashing, which is more than most handlers do themselves. One
//! loop over all calls does that in vector instructions.

use crate::base::{Rng, Wide, vectorised};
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
        self.keys.resize(self.streams.len(), 0);
        self.calls.resize(self.streams.len(), 0);
        let (all_keys, calls) = (&mut self.keys[..len], &mut self.calls[..len]);
        let mut same = [0];
        let calls = vectorised(
            wide.is_none(),
            #[inline(always)]
            || {
                keys.write_to(all_keys, first, rows);
                match earlier? {
                    (round, PerCall::Same(count)) => {
                        same[0] = round | u64::from(count);
                        Some(&same[..])
                    }
                    (round, PerCall::Each(counts)) => {
                        calls
                            .iter_mut()
                            .zip(counts)
                            .for_each(|(call, &count)| *call = round | u64::from(count));
                        Some(&*calls)
                    }
                }
            },
        );
        system.fork_all(&mut self.streams, all_keys, calls, wide);
        &self.streams
    }
}
