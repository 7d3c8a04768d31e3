//! A condition on rows, evaluated 64 rows at a time.
//!
//! Filters and required components compile to this one small tree, so the code that finds rows is not
//! generic. A disabled component counts as absent, wherever switches are heeded.

use crate::base::bits::{RowBits, and, not};
use crate::storage::{ComponentId, EventId, StateSet, Table, ViewId};

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    With(ComponentId),
    Without(ComponentId),
    /// The row has the component, in one of these states.
    InState(ComponentId, StateSet),
    /// The row is marked in a reader's view.
    Marked(ViewId),
    /// A component of the row declares the event, active or not.
    Declares(EventId),
    Listens(EventId),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

/// How much of a table a predicate can hold for. Each is a subset of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    Nothing,
    /// Some of the rows that are marked in the predicate's views.
    Marked,
    Part,
    Whole,
}

impl Predicate {
    /// `switches` says whether any row of the table may be switched off.
    pub(super) fn extent(&self, table: &Table, switches: bool) -> Extent {
        let has = |component| table.column(component).is_some();
        let extent = |part: &Self| part.extent(table, switches);
        match *self {
            Self::With(component) | Self::Without(component) if has(component) && switches => {
                Extent::Part
            }
            Self::With(component) if has(component) => Extent::Whole,
            Self::Without(component) if !has(component) => Extent::Whole,
            Self::InState(component, _) if has(component) => Extent::Part,
            Self::Marked(view) if has(view.component) => Extent::Marked,
            Self::Declares(event) if table.declares(event).is_some() => Extent::Whole,
            Self::Listens(event) if table.declares(event).is_some() => Extent::Part,
            Self::All(ref parts) => parts.iter().map(extent).min().unwrap_or(Extent::Whole),
            Self::Any(ref parts) => parts.iter().map(extent).max().unwrap_or(Extent::Nothing),
            _ => Extent::Nothing,
        }
    }

    /// What is left of it in a table in which nothing is switched off.
    pub(super) fn simplified(&self, table: &Table) -> Self {
        let without = |parts: &[Self], neutral, join: fn(Vec<Self>) -> Self| {
            let parts = parts.iter().filter(|part| part.extent(table, false) != neutral);
            let mut parts: Vec<_> = parts.map(|part| part.simplified(table)).collect();
            if parts.len() == 1 { parts.remove(0) } else { join(parts) }
        };
        match self {
            _ if self.extent(table, false) == Extent::Nothing => Self::Any(Vec::new()),
            Self::All(parts) => without(parts, Extent::Whole, Self::All),
            Self::Any(parts) => without(parts, Extent::Nothing, Self::Any),
            _ => self.clone(),
        }
    }

    /// The rows for which it holds, in `N` words of one block. Bits past the last row mean nothing.
    #[inline]
    pub(super) fn words<const N: usize>(
        &self,
        table: &Table,
        first: usize,
        switches: bool,
    ) -> [u64; N] {
        let active = |component| match table.column(component) {
            Some(column) if switches => not(column.disabled.words(first)),
            Some(_) => [!0; N],
            None => [0; N],
        };
        match *self {
            Self::With(component) => active(component),
            Self::Without(component) => not(active(component)),
            Self::InState(component, states) => table
                .column(component)
                .map_or([0; N], |it| and(it.states.words(states, first), active(component))),
            Self::Marked(id) => {
                table.view(id).map_or([0; N], |view| and(view.words(first), active(id.component)))
            }
            Self::Declares(event) => [if table.declares(event).is_some() { !0 } else { 0 }; N],
            Self::Listens(event) => {
                table.declares(event).map_or([0; N], |it| table.listeners(it, first))
            }
            Self::All(ref parts) => Self::all(parts, table, first, switches),
            Self::Any(ref parts) => Self::any(parts, table, first, switches),
        }
    }

    /// The rows for which it holds, if one bitset tells and no switches are heeded.
    pub(super) fn sole_bits<'a>(&self, table: &'a Table) -> Option<RowBits<'a>> {
        match *self {
            Self::InState(component, states) => table.column(component)?.states.sole_bits(states),
            Self::Listens(event) => table.listener_bits(table.declares(event)?),
            _ => None,
        }
    }

    fn all<const N: usize>(
        parts: &[Self],
        table: &Table,
        first: usize,
        switches: bool,
    ) -> [u64; N] {
        parts.iter().fold([!0; N], |all, part| and(all, part.words(table, first, switches)))
    }

    fn any<const N: usize>(
        parts: &[Self],
        table: &Table,
        first: usize,
        switches: bool,
    ) -> [u64; N] {
        let fails = |part: &Self| not(part.words(table, first, switches));
        not(parts.iter().fold([!0; N], |none, part| and(none, fails(part))))
    }

    /// Whether every row for which it holds has a component for which `excluded` is true.
    pub(crate) fn requires(&self, excluded: &impl Fn(ComponentId) -> bool) -> bool {
        match *self {
            Self::With(component)
            | Self::InState(component, _)
            | Self::Marked(ViewId { component, .. }) => excluded(component),
            Self::All(ref parts) => parts.iter().any(|part| part.requires(excluded)),
            Self::Any(ref parts) => parts.iter().all(|part| part.requires(excluded)),
            Self::Without(_) | Self::Declares(_) | Self::Listens(_) => false,
        }
    }

    /// Whether it holds for no row that has the component.
    pub(crate) fn excludes(&self, component: ComponentId) -> bool {
        match *self {
            Self::Without(excluded) => excluded == component,
            Self::All(ref parts) => parts.iter().any(|part| part.excludes(component)),
            Self::Any(ref parts) => parts.iter().all(|part| part.excludes(component)),
            _ => false,
        }
    }

    /// The states of a component that a row can be in if it holds.
    pub(super) fn states_of(&self, component: ComponentId) -> StateSet {
        match *self {
            Self::InState(own, states) if own == component => states,
            Self::All(ref parts) => parts.iter().fold(!0, |all, it| all & it.states_of(component)),
            Self::Any(ref parts) => parts.iter().fold(0, |any, it| any | it.states_of(component)),
            _ => !0,
        }
    }

    /// What is left of it if every row counts as changed.
    pub(super) fn without_views(&self) -> Self {
        match self {
            Self::Marked(view) => Self::With(view.component),
            Self::All(parts) => Self::All(parts.iter().map(Self::without_views).collect()),
            Self::Any(parts) => Self::Any(parts.iter().map(Self::without_views).collect()),
            _ => self.clone(),
        }
    }

    pub(super) fn collect_views(&self, views: &mut Vec<ViewId>) {
        match self {
            Self::Marked(view) => views.push(*view),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|it| it.collect_views(views))
            }
            _ => {}
        }
    }
}
