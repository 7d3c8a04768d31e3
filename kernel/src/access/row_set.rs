//! The rows that a query or a row system's own parameters reach, as far as their declarations tell.

use super::Predicate;

#[derive(Default, PartialEq)]
pub(crate) struct RowSet {
    pub(super) required: Vec<Predicate>,
    pub(super) include_disabled: bool,
}

impl RowSet {
    pub(super) fn predicate(&self) -> Predicate {
        Predicate::All(self.required.clone())
    }

    /// Whether no row of any world is in both.
    pub(crate) fn is_apart_from(&self, other: &Self) -> bool {
        self.requires_what_is_excluded_by(other) || other.requires_what_is_excluded_by(self)
    }

    /// Whether each of its rows has a component that no row of `other` has.
    fn requires_what_is_excluded_by(&self, other: &Self) -> bool {
        // A disabled component satisfies both a `With` that includes the disabled and a plain `Without`.
        let agree_on_absence = other.include_disabled || !self.include_disabled;
        let is_excluded = |component| other.required.iter().any(|it| it.excludes(component));
        agree_on_absence && self.required.iter().any(|it| it.requires(&is_excluded))
    }
}
