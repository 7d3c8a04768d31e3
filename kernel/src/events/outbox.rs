//! What a channel of a divided world holds back for other ranks.

use rustc_hash::FxHashMap;

use super::{Address, EventBuffer};
use crate::base::fields::{Bytes, Encoder, Fault, Fields};
use crate::base::{Entity, Key, Result};

#[derive(Default)]
pub(crate) struct Outbox {
    /// The batches that rows have sent, and that have not travelled. All ranks list the same.
    pub(crate) unsent: Vec<u64>,
    /// It is empty between two stages.
    pub(crate) timers: Vec<HeldTimer>,
    /// Where entities move: for a recipient, the rank that last set it a timer, and the step of its latest one.
    /// It only tells where to look first, so nothing saves it.
    pub(crate) last_setters: FxHashMap<Key, (u32, u64)>,
    /// Whether the world itself has set or cancelled a timer that is another rank's.
    pub(crate) has_strays: bool,
}

/// A request to a calendar, which may be another rank's.
#[derive(Clone, Fields)]
pub(crate) struct HeldTimer {
    /// It tells the run of the system that asked.
    pub(crate) batch: u64,
    /// Without one, all ranks have this request.
    pub(crate) sender: Option<Key>,
    pub(crate) recipient: Key,
    pub(crate) addressee: Addressee,
    /// `None` cancels.
    pub(crate) due: Option<u64>,
    pub(crate) payload: Bytes,
}

/// Who gets a timer that is filed under a key.
#[derive(Clone, Copy, Fields)]
pub(crate) enum Addressee {
    /// Whoever has the key when it is due.
    Key,
    /// The entity that has it now.
    Holder,
    /// An entity that had it once.
    Gone,
}

impl Addressee {
    pub(super) fn of(address: Address, is_alive: &dyn Fn(Entity) -> bool) -> Self {
        match address {
            Address::Entity(entity) if is_alive(entity) => Self::Holder,
            Address::Entity(_) => Self::Gone,
            _ => Self::Key,
        }
    }
}

impl HeldTimer {
    /// The request that would set a timer of a calendar again.
    pub(crate) fn waiting(
        due: u64,
        recipient: Key,
        (events, index): (&EventBuffer, usize),
        is_alive: &dyn Fn(Entity) -> bool,
    ) -> Result<Self, Fault> {
        let addressee = Addressee::of(events.address(index), is_alive);
        let payload = Bytes(Encoder::run(|out| events.encode_payload(index, out))?);
        Ok(Self { batch: 0, sender: None, recipient, addressee, due: Some(due), payload })
    }
}
