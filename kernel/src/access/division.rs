//! How a world is divided, of which this process may hold only a part.

use std::any::Any;
use std::sync::Arc;

use crate::base::fields::Encoder;
use crate::base::{ExactSum, Ranks};

/// What `throng-sim` says of a world in which entities move between the ranks.
#[derive(Clone)]
pub struct Territory {
    /// The ranks whose entities this one's are most likely to write to.
    pub adjacent: Vec<usize>,
    /// Where the cuts lie. It means nothing to the kernel.
    pub layout: Arc<dyn Any + Send + Sync>,
    /// Tells the one field of a resource that each rank holds a part of.
    pub spread: fn(&dyn Any) -> Option<&dyn Spread>,
}

/// A value of which each rank holds a part.
pub trait Spread {
    /// Encodes the whole on the first rank, and calls `flush` whenever it has added some. It is collective.
    fn encode_whole(&self, out: &mut Encoder<'_>, flush: &mut dyn FnMut(&mut Encoder<'_>));
}

/// By default, one process holds all.
#[derive(Default)]
pub(crate) struct Division {
    pub(crate) ranks: Ranks,
    /// Whether there are several ranks, and each entity stays on the one that owns its key.
    pub(crate) is_by_key: bool,
    pub(crate) territory: Option<Territory>,
    /// Whether the running system sees no entity, and so does the same on every rank.
    pub(crate) is_common: bool,
    /// Whether there are several ranks, and any knows a layer of edges. Only then do they ask each other for changes.
    pub(crate) has_layers: bool,
    /// How often entities have come to this rank or left it.
    pub(crate) moves: u64,
}

/// Each of these is collective.
impl Division {
    pub(crate) fn sum(&self, own: ExactSum) -> f64 {
        self.ranks.merged("a sum", own, ExactSum::merge).value()
    }

    pub(crate) fn count(&self, own: u64) -> u64 {
        self.ranks.merged("a count", own, u64::wrapping_add)
    }
}
