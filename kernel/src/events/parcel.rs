//! Events of one type and batch, packed for another rank.
//!
//! A key is given by its difference from the one before, and a run of events to one key names it once.
//! Where order cannot show, the events are sorted by key first, and those that can be combined are.

use super::{Address, EventBuffer, EventIndex};
use crate::base::fields::{Bytes, Decoder, Encoder, Fault, Fields};
use crate::base::{Key, Result};
use crate::storage::{Declaration, Role};

#[derive(Fields)]
pub(crate) struct Parcel {
    /// For each run: its length and whether it has a key, and then that key.
    runs: Bytes,
    /// One for each event, or none at all.
    senders: Bytes,
    payloads: Bytes,
}

/// Makes a [`Parcel`], one event after another.
#[derive(Default)]
pub(crate) struct Packer {
    /// The recipient of the last events, and how many they are.
    run: (Option<Key>, usize),
    runs: Keys,
    senders: Keys,
    payloads: Encoder<'static>,
}

#[derive(Default)]
struct Keys {
    out: Encoder<'static>,
    last: u64,
}

impl Keys {
    fn put(&mut self, Key(key): Key) {
        let step = key.wrapping_sub(std::mem::replace(&mut self.last, key)).cast_signed();
        self.out.count((step << 1 ^ step >> 63) as usize);
    }
}

fn next_key(input: &mut Decoder<'_>, last: &mut u64) -> Result<Key, Fault> {
    let folded = input.count()? as u64;
    *last = last.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg());
    Ok(Key(*last))
}

impl Packer {
    /// Adds an event to a key, or else to all listeners. Either all have a sender, or none.
    pub(crate) fn put(
        &mut self,
        sender: Option<Key>,
        to: Option<Key>,
        payload: impl FnOnce(&mut Encoder<'_>),
    ) {
        self.address(to, 1);
        sender.into_iter().for_each(|sender| self.senders.put(sender));
        payload(&mut self.payloads);
    }

    fn address(&mut self, to: Option<Key>, count: usize) {
        if to != self.run.0 {
            self.end_run();
        }
        self.run = (to, self.run.1 + count);
    }

    fn end_run(&mut self) {
        if let (to, count @ 1..) = std::mem::take(&mut self.run) {
            self.runs.out.count(count << 1 | usize::from(to.is_some()));
            to.into_iter().for_each(|key| self.runs.put(key));
        }
    }

    pub(crate) fn close(mut self) -> Result<Parcel, Fault> {
        self.end_run();
        self.payloads.check()?;
        let [runs, senders, payloads] =
            [self.runs.out, self.senders.out, self.payloads].map(|out| Bytes(out.bytes));
        Ok(Parcel { runs, senders, payloads })
    }
}

impl Parcel {
    /// Packs some of the events that rows have sent to keys, or published.
    pub(crate) fn of_rows(
        declaration: &Declaration,
        buffers: &[EventBuffer],
        events: impl Iterator<Item = EventIndex>,
    ) -> Result<Self, Fault> {
        let place = |it: EventIndex| (&buffers[it.buffer as usize], it.index as usize);
        let to = |it: EventIndex| match it.address(buffers) {
            Address::Key(key) => Some(key),
            _ => None,
        };
        let (mut packer, mut events) =
            (Packer::default(), Vec::from_iter(events.map(|it| (to(it), it))));
        let mut condense = None;
        if buffers.iter().all(|buffer| buffer.senders.is_empty()) {
            events.sort_unstable_by_key(|&(to, _)| to);
            if let Role::Event { condense: own, .. } = declaration.role {
                condense = own;
            }
        }
        let mut values = Vec::new();
        for alike in events.chunk_by(|a, b| a.0 == b.0) {
            let places = alike.iter().map(|&(_, event)| place(event));
            let condensed = condense.filter(|_| alike.len() > 1).and_then(|condense| {
                values.clear();
                values.extend(places.clone().map(|(buffer, index)| (buffer.payloads(), index)));
                condense(&values, &mut packer.payloads)
            });
            match condensed {
                Some(count) => packer.address(alike[0].0, count),
                None => places.for_each(|(buffer, index)| {
                    let sender = buffer.senders.get(index).copied();
                    packer.put(sender, alike[0].0, |out| buffer.encode_payload(index, out));
                }),
            }
        }
        packer.close()
    }

    pub(crate) fn open(&self, declaration: &Declaration) -> Result<EventBuffer, Fault> {
        let mut buffer = EventBuffer::holding((declaration.values)());
        let (mut input, mut last) = (Decoder::new(&self.runs.0), 0);
        while !input.is_empty() {
            let run = input.count()?;
            let to = (run & 1 == 1).then(|| next_key(&mut input, &mut last)).transpose()?;
            (0..run >> 1)
                .for_each(|_| buffer.addresses.push(to.map_or(Address::Listeners, Address::Key)));
        }
        let (mut input, mut last) = (Decoder::new(&self.senders.0), 0);
        while !input.is_empty() {
            buffer.senders.push(next_key(&mut input, &mut last)?);
        }
        buffer.decode_payloads(&self.payloads.0).map(|()| buffer)
    }
}
