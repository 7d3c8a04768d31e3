//! Bringing the changes of edges to the ranks that have their ends.
//!
//! A change goes to the rank of its far end, which knows whether anybody has that key, and from there back to
//! the near end. One process takes the same way, with no message.
//! Invariant: both ends get the changes of their edge in the same order, in which no rank's number has a part.

use super::search::locate;
use crate::access::Core;
use crate::base::fields::{Bytes, Fields};
use crate::base::{Key, Result};

/// A change of one edge.
#[derive(Fields)]
pub(crate) struct EdgeChange {
    /// Its `to` is the near end.
    pub(crate) far: EndChange,
    /// The layer at the near end, unless that end is gone.
    pub(crate) near_layer: Option<u64>,
}

/// A change of the edge that one entity has to a key.
#[derive(Clone, Fields)]
pub(crate) struct EndChange {
    /// The issuing system, the near end, and how many changes its rank had before.
    pub(crate) order: (u32, Key, usize),
    pub(crate) at: Key,
    pub(crate) to: Key,
    pub(crate) layer: u64,
    /// `None` removes the edge.
    pub(crate) data: Option<Bytes>,
}

/// What all ranks' changes mean for this one's entities, in order. It is collective.
pub(crate) fn carry_edges(core: &Core, changes: Vec<EdgeChange>) -> Result<Vec<EndChange>> {
    let (ranks, is_by_key) = (&core.division.ranks, core.division.is_by_key);
    let is_here = |key: Key| core.storage.find(key).is_some();
    let absent = changes.iter().map(|it| it.far.at).filter(|&key| !is_here(key));
    let found = match ranks.are_several() && !is_by_key {
        true => locate(core, absent.collect())?,
        false => Default::default(),
    };
    let rank_of = |key: Key, otherwise: usize| if is_by_key { ranks.home(key) } else { otherwise };

    let mut outgoing = ranks.lists();
    for change in changes {
        let holder = found.get(&change.far.at).copied().unwrap_or(ranks.number());
        outgoing[rank_of(change.far.at, holder)].push(change);
    }
    let (mut ends, mut back) = (Vec::new(), ranks.lists());
    for (origin, changes) in
        ranks.exchange("the edges' far ends", outgoing)?.into_iter().enumerate()
    {
        for EdgeChange { far, near_layer } in changes {
            let exists = far.at != far.to && is_here(far.at);
            back[rank_of(far.to, origin)].extend(near_layer.map(|layer| {
                let data = far.data.clone().filter(|_| exists);
                EndChange { order: far.order, at: far.to, to: far.at, layer, data }
            }));
            ends.extend(exists.then_some(far));
        }
    }
    ends.extend(ranks.exchange("the edges' near ends", back)?.into_iter().flatten());
    ends.sort_by_key(|end| end.order);
    Ok(ends)
}
