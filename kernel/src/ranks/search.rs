//! Finding the rank that has a key, where entities move between ranks.
//!
//! No directory is kept, since every birth and death would have to be reported to it. The adjacent ranks are
//! asked first, and all others only for the keys that none of those has.

use rustc_hash::FxHashMap;

use crate::access::Core;
use crate::base::{Key, Result};

/// The rank of each of the `keys` that another one has. It is collective.
pub(super) fn locate(core: &Core, mut keys: Vec<Key>) -> Result<FxHashMap<Key, usize>> {
    let (ranks, mut found) = (&core.division.ranks, FxHashMap::default());
    let mut answer = |asked: Vec<Vec<Key>>, keys: &mut Vec<Key>| -> Result<()> {
        let is_here = |key: &Key| core.storage.find(*key).is_some();
        let own = asked.into_iter().map(|keys| keys.into_iter().filter(is_here).collect());
        for (rank, theirs) in ranks.exchange("the keys' ranks", own.collect())?.iter().enumerate() {
            found.extend(theirs.iter().map(|&key| (key, rank)));
        }
        keys.retain(|key| !found.contains_key(key));
        Ok(())
    };
    keys.sort_unstable();
    keys.dedup();

    let mut questions = ranks.lists();
    let adjacent = core.division.territory.iter().flat_map(|it| &it.adjacent);
    adjacent.for_each(|&rank| questions[rank] = keys.clone());
    if let (asked, true) = ranks.exchange_any("a search for keys", questions)? {
        answer(asked, &mut keys)?;
    }
    let own = Vec::from_iter((!keys.is_empty()).then(|| (ranks.number(), keys.clone())));
    let left = ranks.concatenate("a wide search for keys", own)?;
    if !left.is_empty() {
        let mut asked = ranks.lists();
        left.into_iter().for_each(|(rank, keys)| asked[rank] = keys);
        answer(asked, &mut keys)?;
    }
    Ok(found)
}
