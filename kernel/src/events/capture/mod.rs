//! Copies of the events and the rows of logs that somebody has asked for, until they are taken.
//!
//! They are no part of the world's state: nothing hashes or saves them, and no system can read them.
//! Invariant: their order follows from the schedule and the keys, and never from the threads.

mod divided;

use std::any::TypeId;
use std::sync::{Arc, Mutex, PoisonError};

use super::Address;
use crate::base::fields::{Decoder, Encoder, Fault, Fields, Leaf, Scalar, Shape};
use crate::base::{Error, Key, Result, name_of};
use crate::storage::Storage;

/// An event that was sent, or a row that was written to a [`Log`](crate::Log).
///
/// [`World::capture`](crate::World::capture) has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Captured<T> {
    /// The step in which that happened. Between two steps, it is the earlier.
    pub step: u64,
    /// The entity that the system was running for. A general system and the world have none.
    pub sender: Option<Key>,
    /// A log's row has none, nor has an event that was published or sent to a dead entity.
    pub recipient: Option<Key>,
    /// For a timer, the step for which it was set.
    pub due: Option<u64>,
    /// The event or the row.
    pub value: T,
}

/// A type whose values can be recorded as rows of a table.
pub struct RowType {
    pub(crate) id: TypeId,
    /// What files call it.
    pub name: String,
    /// Whether it is that of a log.
    pub is_log: bool,
    shape: Shape,
}

impl RowType {
    pub(crate) fn new(id: TypeId, name: String, shape: Shape) -> Self {
        Self { id, name, is_log: false, shape }
    }

    /// Its columns.
    pub fn leaves(&self) -> Vec<Leaf> {
        self.shape.leaves()
    }

    /// Whether `other` stands for the same type.
    pub fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }

    pub(crate) fn read_leaves(
        &self,
        bytes: &[u8],
        visit: &mut dyn FnMut(Scalar<'_>),
    ) -> Result<()> {
        self.shape.read_leaves(&mut Decoder::new(bytes), visit).map_err(|fault| self.error(&fault))
    }

    pub(crate) fn error(&self, fault: &Fault) -> Error {
        Error::Invalid(format!("a value of `{}` cannot be recorded: {fault}", self.name))
    }
}

pub(crate) fn row_name<T: Fields>() -> String {
    T::NAMING.name.map_or_else(name_of::<T>, String::from)
}

#[derive(Default)]
pub(crate) struct Captures {
    wanted: Vec<String>,
    wants_all_logs: bool,
    /// The types of events and logs that the world has met.
    known: Vec<Known>,
    /// How many parameters of systems have been given a tap.
    taps: u64,
    /// How often the world itself has begun a part. That comes between two stages, so after all earlier parts.
    phase: u64,
    parts: Mutex<Vec<Part>>,
    /// The count of taps when the systems were last bound.
    earlier_taps: u64,
    /// On several ranks: what is running.
    run: Run,
}

/// The passes of a stage, or the time between two stages. All ranks count the same.
#[derive(Clone, Copy, Default, PartialEq)]
struct Run {
    number: u64,
    /// Whether the running system sees entities, so that each rank has rows of its own.
    is_divided: bool,
}

struct Known {
    id: TypeId,
    is_log: bool,
    name: fn() -> String,
    shape: fn() -> Shape,
    /// It is `None` unless the type is wanted.
    row_type: Option<Arc<RowType>>,
}

impl Known {
    fn describe(&self) -> RowType {
        RowType { is_log: self.is_log, ..RowType::new(self.id, (self.name)(), (self.shape)()) }
    }
}

/// Where one parameter of a system puts its rows.
#[derive(Clone, Copy)]
pub struct Tap {
    known: usize,
    /// Systems are bound in the schedule's order, so this rises with that. It is 0 for the world.
    order: u64,
    /// The same among the taps of one binding, so that all ranks have the same.
    place: u64,
    /// Whether the order of its rows is that of their writing, as in a system that runs in turn.
    is_serial: bool,
}

/// What one task has put out through one tap.
#[derive(Default)]
pub struct Rows {
    heads: Vec<Head>,
    values: Encoder<'static>,
}

#[derive(Fields)]
struct Head {
    sender: Option<Key>,
    recipient: Option<Key>,
    delay: u64,
    /// Where its value's bytes start.
    start: usize,
}

struct Part {
    row_type: Arc<RowType>,
    step: u64,
    phase: u64,
    run: Run,
    tap: Tap,
    rows: Rows,
}

/// Adds to some [`Rows`].
pub struct RowWriter<'a> {
    rows: &'a mut Rows,
    storage: &'a Storage,
    sender: Option<Key>,
}

impl RowWriter<'_> {
    /// A writer of the same rows, for one entity.
    #[inline(always)]
    pub(crate) fn of(&mut self, sender: Key) -> RowWriter<'_> {
        RowWriter { rows: self.rows, storage: self.storage, sender: Some(sender) }
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> RowWriter<'_> {
        RowWriter { rows: self.rows, storage: self.storage, sender: self.sender }
    }

    #[inline(always)]
    pub(crate) fn into_of(self, sender: Key) -> Self {
        Self { sender: Some(sender), ..self }
    }

    /// It passes its parts on one by one, so that a writer which is not used can stay in registers.
    #[inline(always)]
    pub(crate) fn write(&mut self, to: Address, delay: u64, value: &impl Fields) {
        self.rows.write(self.storage, self.sender, to, delay, &|out| value.encode(out));
    }
}

impl Rows {
    #[cold]
    #[inline(never)]
    fn write(
        &mut self,
        storage: &Storage,
        sender: Option<Key>,
        to: Address,
        delay: u64,
        encode: &dyn Fn(&mut Encoder<'_>),
    ) {
        let recipient = match to {
            Address::Entity(entity) => storage.key(entity),
            Address::Key(key) => Some(key),
            Address::Listeners => None,
        };
        self.heads.push(Head { sender, recipient, delay, start: self.values.bytes.len() });
        encode(&mut self.values);
    }
}

impl Captures {
    /// From now on it keeps the types with these names, or without names those of all logs.
    pub(crate) fn want(&mut self, names: &[String]) {
        self.wanted.extend_from_slice(names);
        self.wants_all_logs |= names.is_empty();
        (0..self.known.len()).for_each(|at| self.decide(at));
    }

    #[inline]
    pub(crate) fn wants_any(&self) -> bool {
        self.wants_all_logs || !self.wanted.is_empty()
    }

    fn decide(&mut self, at: usize) {
        let known = &mut self.known[at];
        let is_named = !self.wanted.is_empty() && self.wanted.contains(&(known.name)());
        if known.row_type.is_none() && (is_named || (self.wants_all_logs && known.is_log)) {
            known.row_type = Some(known.describe().into());
        }
    }

    /// Returns its position among the known types.
    pub(crate) fn meet<T: Fields>(&mut self, is_log: bool) -> usize {
        let (name, shape) = (row_name::<T>, Shape::of::<T>);
        self.find_or_add(Known { id: TypeId::of::<T>(), is_log, name, shape, row_type: None })
    }

    fn find_or_add(&mut self, new: Known) -> usize {
        let found = self.known.iter().position(|it| (it.id, it.is_log) == (new.id, new.is_log));
        found.unwrap_or_else(|| {
            self.known.push(new);
            self.decide(self.known.len() - 1);
            self.known.len() - 1
        })
    }

    pub(crate) fn known(&self) -> Vec<RowType> {
        self.known.iter().map(Known::describe).collect()
    }

    pub(crate) fn tap<T: Fields>(&mut self, is_log: bool, is_serial: bool) -> Tap {
        self.taps += 1;
        let (order, place) = (self.taps, self.taps - self.earlier_taps);
        Tap { known: self.meet::<T>(is_log), order, place, is_serial }
    }

    /// Comes before a schedule's systems are bound.
    pub(crate) fn begin_binding(&mut self) {
        self.earlier_taps = self.taps;
    }

    /// On several ranks, comes before and after the passes of each stage.
    pub(crate) fn begin_run(&mut self) {
        self.run.number += 1;
    }

    pub(crate) fn set_divided(&mut self, is_divided: bool) {
        self.run.is_divided = is_divided;
    }

    /// It is `None` unless the tap's type is wanted.
    #[inline]
    pub(crate) fn writer<'a>(
        &self,
        tap: Tap,
        rows: &'a mut Rows,
        storage: &'a Storage,
    ) -> Option<RowWriter<'a>> {
        self.known[tap.known].row_type.is_some().then_some(RowWriter {
            rows,
            storage,
            sender: None,
        })
    }

    /// Takes a task's rows. The tasks of a system come in the order of their entities.
    #[inline]
    pub(crate) fn collect(&self, tap: Tap, rows: &mut Rows, step: u64) {
        if !rows.heads.is_empty() {
            self.add_part(tap, std::mem::take(rows), step);
        }
    }

    #[inline(never)]
    fn add_part(&self, tap: Tap, rows: Rows, step: u64) {
        let row_type =
            self.known[tap.known].row_type.clone().expect("only what is wanted is written");
        let part = Part { row_type, step, phase: self.phase, run: self.run, tap, rows };
        self.parts.lock().unwrap_or_else(PoisonError::into_inner).push(part);
    }

    /// For what the world itself sends or logs. It is `None` unless that type is wanted.
    pub(crate) fn own_writer<'a>(
        &'a mut self,
        known: usize,
        step: u64,
        storage: &'a Storage,
    ) -> Option<RowWriter<'a>> {
        self.known[known].row_type.as_ref()?;
        let own = (known, 0, step, self.run);
        let is_own = |part: &Part| (part.tap.known, part.tap.order, part.step, part.run) == own;
        if !self.parts().last().is_some_and(is_own) {
            self.phase += 1;
            self.add_part(
                Tap { known, order: 0, place: 0, is_serial: true },
                Rows::default(),
                step,
            );
        }
        Some(RowWriter { rows: &mut self.parts().last_mut()?.rows, storage, sender: None })
    }

    fn parts(&mut self) -> &mut Vec<Part> {
        self.parts.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn clear(&mut self) {
        self.parts().clear();
    }

    /// The rows of one type, or of all.
    pub(crate) fn take(&mut self, only: Option<TypeId>) -> Result<CapturedRows> {
        self.take_parts(only).map(CapturedRows::of)
    }

    fn take_parts(&mut self, only: Option<TypeId>) -> Result<Vec<Part>> {
        let is_taken = |part: &mut Part| only.is_none_or(|id| part.row_type.id == id);
        let mut parts = Vec::from_iter(self.parts().extract_if(.., is_taken));
        for Part { rows, row_type, .. } in &mut parts {
            rows.values.check().map_err(|fault| row_type.error(&fault))?;
        }
        Ok(parts)
    }
}

/// What a world had captured, in its order, and without its types.
pub struct CapturedRows {
    parts: Vec<Part>,
    /// A part, and a row of it.
    order: Vec<(usize, usize)>,
}

impl CapturedRows {
    fn of(mut parts: Vec<Part>) -> Self {
        let run = |part: &Part| (part.phase, part.step, part.tap.order);
        parts.sort_by_key(run);
        let (mut order, mut first) = (Vec::new(), 0);
        for of_run in parts.chunk_by(|a, b| run(a) == run(b)) {
            let start = order.len();
            for (part, Part { rows, .. }) in (first..).zip(of_run) {
                order.extend((0..rows.heads.len()).map(|row| (part, row)));
            }
            if !of_run[0].tap.is_serial {
                order[start..].sort_by_key(|&(part, row)| parts[part].rows.heads[row].sender);
            }
            first += of_run.len();
        }
        Self { parts, order }
    }

    /// How many rows there are.
    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// One row, with its type in place of its value.
    pub fn get(&self, row: usize) -> Captured<&RowType> {
        let (part, row) = self.order[row];
        let Part { ref row_type, step, ref rows, .. } = self.parts[part];
        let Head { sender, recipient, delay, .. } = rows.heads[row];
        let due = (delay > 0).then(|| step.saturating_add(delay));
        Captured { step, sender, recipient, due, value: row_type }
    }

    /// Visits each leaf of a row's value.
    pub fn read_leaves(&self, row: usize, visit: &mut dyn FnMut(Scalar<'_>)) -> Result<()> {
        self.get(row).value.read_leaves(self.bytes_from(row), visit)
    }

    /// The row must be a `T`.
    pub(crate) fn decode<T: Fields>(&self, row: usize) -> Result<Captured<T>> {
        let Captured { step, sender, recipient, due, value: row_type } = self.get(row);
        let value =
            T::decode(&mut Decoder::new(self.bytes_from(row))).map_err(|it| row_type.error(&it))?;
        Ok(Captured { step, sender, recipient, due, value })
    }

    fn bytes_from(&self, row: usize) -> &[u8] {
        let (part, row) = self.order[row];
        let Rows { heads, values } = &self.parts[part].rows;
        &values.bytes[heads[row].start..]
    }
}
