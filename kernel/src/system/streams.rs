//! The random streams of a list of calls, worked out ahead of them.
//!
//! A handler's stream takes four rounds of hashing, which is more than most handlers do themselves. One
//! loop over all calls does that in vector instructions.

use crate::base::{Key, Rng, Wide, vectorised};
use crate::events::PerCall;
use crate::storage::BlockKeys;

/// Lists are padded to whole vectors of this many streams, so that no loop ends on single ones.
const LANES: usize = 8;
/// A shorter run of rows works its streams out itself.
const LEAST_RUN: usize = 4 * LANES;

/// It keeps its memory from one list to the next.
#[derive(Default)]
pub(crate) struct Streams {
    streams: Vec<Rng>,
    keys: Vec<Key>,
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
        if rows.is_empty() {
            return &[];
        }
        let len = rows.len().next_multiple_of(LANES);
        self.streams.resize(self.streams.len().max(len), system.clone());
        self.keys.resize(self.streams.len(), Key(0));
        self.calls.resize(self.streams.len(), 0);
        let (all_keys, calls) = (&mut self.keys[..len], &mut self.calls[..len]);
        let calls = vectorised(
            wide.is_none(),
            #[inline(always)]
            || {
                keys.write_to(all_keys, first, rows);
                let (round, earlier) = earlier?;
                let (counts, len) = match &earlier {
                    PerCall::Same(count) => (std::slice::from_ref(count), 1),
                    PerCall::Each(counts) => (*counts, len),
                };
                calls.iter_mut().zip(counts).for_each(|(call, &it)| *call = round | u64::from(it));
                Some(&calls[..len])
            },
        );
        system.fork_all(&mut self.streams, all_keys, calls, wide);
        &self.streams
    }

    /// The same for a run of rows with these `keys`, and the number of a handler's `call`. There are none unless
    /// that is so quick that a system which seldom draws loses little by it.
    #[inline]
    pub(super) fn derive_for_run(
        &mut self,
        system: Option<Rng>,
        keys: &[Key],
        call: Option<u64>,
        wide: Option<Wide>,
    ) -> Option<&[Rng]> {
        let system =
            system.filter(|_| keys.len() >= LEAST_RUN && wide.is_some_and(Wide::has_avx512))?;
        self.streams.resize(self.streams.len().max(keys.len()), system.clone());
        system.fork_all(&mut self.streams, keys, call.as_ref().map(std::slice::from_ref), wide);
        Some(&self.streams)
    }
}
