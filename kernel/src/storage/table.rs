//! A table: the entities that have one set of component types, with a dense column for each type.
//!
//! Invariants: every column has room for `capacity` rows and holds a value in the first `len`;
//! no flag is set past `len`. No user code (`Drop`, `Clone`) runs while they are broken.
#![allow(unsafe_code)]

use std::slice;

use super::Declaration;
use super::buffer::{Buffer, grow_list};
use super::change_set::ChangeSet;
use super::registry::{ComponentId, ComponentType, EventId, Registry};
use super::requirements::Missing;
use super::states::{StateIndex, StateSet};
use super::watch::{Change, ViewId, Watchers};
use crate::base::bits::{BLOCK_ROWS, Bits, RowBits, and, not};
use crate::base::{Entity, Error, Key, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableId(pub(super) u32);

impl TableId {
    /// The table of the entities that have no component.
    pub(crate) const EMPTY: Self = Self(0);
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// [`BLOCK_ROWS`] consecutive rows of a table, or fewer at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Block {
    pub(crate) table: TableId,
    pub(crate) index: u32,
}

pub(crate) struct Column {
    pub(crate) component: ComponentId,
    pub(crate) buffer: Buffer,
    drop: Option<unsafe fn(*mut u8, usize)>,
    pub(crate) declaration: &'static Declaration,
    /// The rows in which this component is disabled.
    pub(crate) disabled: Bits,
    /// A view for each reader, by [`Change`], in the order of the component's [`Watchers`]. In a column
    /// with states, one more view of changes follows: that of its index.
    pub(super) views: [Vec<ChangeSet>; 2],
    pub(crate) states: StateIndex,
}

impl Column {
    #[inline]
    pub(crate) fn views(&self, change: Change) -> &[ChangeSet] {
        &self.views[change as usize]
    }

    #[inline]
    pub(super) fn all_views(&self) -> impl Iterator<Item = &ChangeSet> {
        self.views[0].iter().chain(&self.views[1])
    }

    /// The views in which a row is marked when it gets the component.
    #[inline]
    pub(super) fn views_of_additions(&self) -> impl Iterator<Item = &ChangeSet> {
        self.all_views().filter(|view| !view.ignores_additions)
    }

    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        self.views[0].len() + self.views[1].len() != 0
    }

    #[inline]
    pub(super) fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    /// Fills cell `row` from cell `last`, and leaves its old value there if that needs dropping.
    ///
    /// # Safety
    /// Both rows exist.
    #[inline]
    pub(super) unsafe fn leave_behind(&mut self, row: usize, last: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.drop {
                Some(_) => self.buffer.swap(row, last),
                None => self.buffer.copy_cells([(last, row)].into_iter()),
            }
        }
    }

    /// # Safety
    /// The `count` cells from `row` on hold values that are no longer part of the table.
    #[inline]
    pub(super) unsafe fn drop_values(&mut self, row: usize, count: usize) {
        if let Some(drop) = self.drop {
            // SAFETY: `drop` is for this column's type, and the caller gives the values up.
            unsafe { drop(self.buffer.cell(row), count) }
        }
    }
}

/// An event that some components of a table declare.
pub(crate) struct Declared {
    pub(crate) event: EventId,
    /// The columns that declare it, each with its states that do, unless the whole component does.
    pub(crate) columns: Vec<(usize, Option<StateSet>)>,
    /// Whether any of those has such states. No row is muted then.
    pub(crate) follows_state: bool,
    pub(crate) muted: Bits,
}

impl Declared {
    /// Whether it depends on the state in a column.
    pub(super) fn follows(&self, column: usize) -> bool {
        self.columns.iter().any(|&(position, states)| position == column && states.is_some())
    }
}

pub(crate) struct Table {
    pub(crate) id: TableId,
    pub(super) entities: Vec<Entity>,
    capacity: usize,
    /// Sorted by component, so that `Key`'s comes first.
    pub(crate) columns: Box<[Column]>,
    /// Each component's position in `columns`, or a number past their end.
    positions: Box<[u32]>,
    /// The rows whose entity is disabled.
    pub(crate) disabled: Bits,
    /// How many entities and components are disabled. While it is zero, nobody reads those bits.
    pub(super) switched_off: usize,
    /// Whether any column may have views.
    pub(super) watched: bool,
    /// Whether any column's values need dropping.
    pub(super) needs_drop: bool,
    /// Sorted by event.
    pub(crate) declared: Box<[Declared]>,
    /// How many rows have left for other tables. It serves profiles, and is no part of the state.
    pub(crate) moved_out: u64,
}

impl Table {
    /// `components` is sorted.
    pub(super) fn new(
        id: TableId,
        components: &[ComponentId],
        registry: &Registry,
        watchers: &Watchers,
    ) -> Self {
        let column = |&component| {
            let &ComponentType { ops, declaration, .. } = registry.component(component);
            let (states, mut views) =
                (StateIndex::new(ops.states.len()), watchers.new_views(component));
            views[Change::Changed as usize].extend(states.is_in_use().then(ChangeSet::default));
            let (buffer, disabled) = (Buffer::new(ops.layout), Bits::default());
            Column { component, buffer, drop: ops.drop, declaration, disabled, views, states }
        };
        let mut positions = vec![u32::MAX; components.last().map_or(0, |last| last.index() + 1)];
        let mut declarations = Vec::new();
        for (position, &component) in components.iter().enumerate() {
            positions[component.index()] = position as u32;
            let ComponentType { listens, ops, .. } = registry.component(component);
            let states = |event| ops.states_that_hear(registry.event(event));
            declarations.extend(listens.iter().map(|&event| (event, (position, states(event)))));
        }
        declarations.sort_unstable();
        let declared = declarations.chunk_by(|a, b| a.0 == b.0).map(|same| Declared {
            event: same[0].0,
            columns: same.iter().map(|&(_, column)| column).collect(),
            follows_state: same.iter().any(|(_, (_, states))| states.is_some()),
            muted: Bits::default(),
        });
        let columns: Box<[Column]> = components.iter().map(column).collect();
        Self {
            id,
            watched: columns.iter().any(Column::is_watched),
            needs_drop: columns.iter().any(Column::needs_drop),
            entities: Vec::new(),
            capacity: 0,
            columns,
            positions: positions.into(),
            disabled: Bits::default(),
            switched_off: 0,
            declared: declared.collect(),
            moved_out: 0,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub(crate) fn blocks(&self) -> usize {
        self.len().div_ceil(BLOCK_ROWS)
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    #[inline]
    pub(crate) fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.columns.iter().map(|column| column.component)
    }

    #[inline]
    pub(crate) fn is_keyed(&self) -> bool {
        self.columns.first().is_some_and(|column| column.component == ComponentId::KEY)
    }

    /// Each row's key: its `Key` component, or else its id.
    #[inline]
    pub(crate) fn keys(&self) -> &[Key] {
        let first = match self.is_keyed() {
            true => self.columns[0].buffer.start().cast_const().cast(),
            false => self.entities.as_ptr().cast(),
        };
        // SAFETY: `Key` and `Entity` both wrap a `u64` transparently, either column has `len`
        // values, and neither is written through `&Table`, since `Key` is immutable.
        unsafe { slice::from_raw_parts(first, self.len()) }
    }

    #[inline]
    pub(crate) fn column(&self, component: ComponentId) -> Option<&Column> {
        self.columns.get(*self.positions.get(component.index())? as usize)
    }

    /// A component's position in `columns`, or a number past their end.
    pub(super) fn position(&self, component: ComponentId) -> u32 {
        self.positions.get(component.index()).copied().unwrap_or(u32::MAX)
    }

    #[inline]
    pub(super) fn column_mut(&mut self, component: ComponentId) -> Option<&mut Column> {
        self.columns.get_mut(*self.positions.get(component.index())? as usize)
    }

    #[inline]
    pub(crate) fn view(&self, id: ViewId) -> Option<&ChangeSet> {
        Some(&self.column(id.component)?.views(id.change)[id.position])
    }

    #[inline]
    pub(crate) fn any_switched_off(&self) -> bool {
        self.switched_off != 0
    }

    #[inline]
    pub(crate) fn declares(&self, event: EventId) -> Option<&Declared> {
        let found = self.declared.binary_search_by_key(&event, |declared| declared.event);
        found.ok().map(|position| &self.declared[position])
    }

    /// Of `N` words of rows, those that hear an event. Bits past the last row mean nothing.
    #[inline]
    pub(crate) fn listeners<const N: usize>(&self, declared: &Declared, first: usize) -> [u64; N] {
        if let (&[(at, Some(states))], false) = (&declared.columns[..], self.any_switched_off()) {
            return self.columns[at].states.words(states, first);
        } else if declared.follows_state {
            return self.listeners_by(declared, first, |it, states| it.states.words(states, first));
        }
        let unmuted = not(declared.muted.words(first));
        if !self.any_switched_off() {
            return unmuted;
        }
        let disabled =
            declared.columns.iter().map(|&(at, _)| self.columns[at].disabled.words(first));
        and(and(unmuted, not(disabled.fold([!0; N], and))), not(self.disabled.words(first)))
    }

    /// The rows that hear an event, if one bitset tells.
    #[inline]
    pub(crate) fn listener_bits<'a>(&'a self, declared: &'a Declared) -> Option<RowBits<'a>> {
        match declared.columns[..] {
            _ if self.any_switched_off() => None,
            [(at, Some(states))] => self.columns[at].states.sole_bits(states),
            _ => (!declared.follows_state).then(|| RowBits::clear_in(&declared.muted)),
        }
    }

    /// The same for an event that follows a state. `rows_in` gives a column's rows that are in some states.
    #[inline]
    pub(crate) fn listeners_by<const N: usize>(
        &self,
        declared: &Declared,
        first: usize,
        rows_in: impl Fn(&Column, StateSet) -> [u64; N],
    ) -> [u64; N] {
        let deaf = declared.columns.iter().map(|&(at, states)| {
            let column = &self.columns[at];
            let rows = states.map_or([!0; N], |states| rows_in(column, states));
            not(and(rows, not(column.disabled.words(first))))
        });
        and(not(deaf.fold([!0; N], and)), not(self.disabled.words(first)))
    }

    #[inline]
    pub(crate) fn is_listening(&self, declared: &Declared, row: usize) -> bool {
        self.listeners::<1>(declared, row / 64)[0] >> (row % 64) & 1 != 0
    }

    /// Makes room for `count` more rows. Cells past `len` keep their bytes.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize) -> Result<()> {
        if count <= self.capacity - self.len() {
            return Ok(());
        }
        self.grow(count).ok_or(Error::OutOfMemory(count))
    }

    #[cold]
    fn grow(&mut self, count: usize) -> Option<()> {
        let needed = self.len().checked_add(count).filter(|&rows| rows <= u32::MAX as usize)?;
        // A population that only wavers about its first size then never has to be copied.
        let capacity = (needed + needed / 16).max(2 * self.capacity).max(8);
        grow_list(&mut self.entities, capacity)?;
        // Rows often move to a table that was made just before or after theirs.
        for (number, column) in (13 * self.id.index()..).zip(&mut self.columns) {
            column.buffer.grow(capacity, number)?;
            column.views.iter_mut().flatten().for_each(|view| view.grow(capacity));
            column.states.0.iter_mut().for_each(|state| state.grow(capacity));
        }
        self.declared.iter_mut().for_each(|declared| declared.muted.grow(capacity));
        self.capacity = capacity;
        Some(())
    }

    /// Fills `count` cells past the end with the default of a required component.
    ///
    /// # Safety
    /// The table has room for them, and they are vacant.
    pub(super) unsafe fn write_defaults(&mut self, missing: Missing, count: usize) {
        let column = self.column(missing.component).expect("the edit's target has the column");
        // SAFETY: the column is of the requirement's type; the rest is the caller's promise.
        unsafe { (missing.requirement.write_defaults)(column.buffer.cell(self.len()), count) }
    }

    /// Switches a row's entity, or one of its components. `None` if it has no such component.
    #[inline]
    pub(super) fn set_disabled(
        &mut self,
        row: usize,
        component: Option<ComponentId>,
        disabled: bool,
    ) -> Option<()> {
        let bits = match component {
            Some(component) => &mut self.column_mut(component)?.disabled,
            None => &mut self.disabled,
        };
        let was = bits.replace(row, disabled);
        self.switched_off = self.switched_off + usize::from(disabled) - usize::from(was);
        Some(())
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        for column in &mut self.columns {
            // SAFETY: the first `len` cells hold values, and the table ends here. If one panics, the
            // later columns leak theirs.
            unsafe { column.drop_values(0, self.entities.len()) }
        }
    }
}
