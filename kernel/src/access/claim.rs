//! What a system reads and writes, and when two such claims conflict.

use super::{Core, RowSet};
use crate::storage::{AnyResource, ComponentId, EventId, ResourceId};

/// A part of the world that systems contend for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// A component's columns, with the views of their changes.
    Column(ComponentId),
    Resource(ResourceId),
    /// Sending writes it, and handling reads it.
    Channel(EventId),
    /// The listening bits of an event.
    Listening(EventId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Only the row that a row system is called for.
    ReadOwn,
    /// Any row, or something that has no rows.
    ReadAny,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub(crate) place: Place,
    pub(crate) mode: Mode,
    /// Which of its system's row sets it keeps to, if any.
    pub(super) rows: Option<usize>,
}

impl Claim {
    pub(super) fn anywhere(place: Place, mode: Mode) -> Self {
        Self { place, mode, rows: None }
    }

    /// Whether one row system must finish all its rows before the other starts on any, if they share some.
    pub(crate) fn prevents_fusion(self, other: Self) -> bool {
        let modes = [self.mode, other.mode];
        self.place == other.place && modes.contains(&Mode::Write) && modes.contains(&Mode::ReadAny)
    }

    /// What the claim does, to follow a system's name in a sentence.
    pub(crate) fn describe(self, core: &Core) -> String {
        let registry = &core.storage.registry;
        let name = match self.place {
            Place::Column(component) => &registry.component(component).name,
            Place::Resource(resource) => core.resources.name(resource),
            Place::Channel(event) | Place::Listening(event) => registry.event_name(event),
        };
        match (self.place, self.mode) {
            (Place::Channel(_), Mode::Write) => format!("sends `{name}`"),
            (Place::Listening(event), Mode::Write) => {
                match registry.event(event).deciding_component() {
                    Some(_) => format!("changes who listens to `{name}`"),
                    None => format!("mutes or unmutes `{name}`"),
                }
            }
            (Place::Channel(_) | Place::Listening(_), _) => format!("handles `{name}`"),
            (_, Mode::Write) => format!("writes `{name}`"),
            (Place::Column(_), Mode::ReadAny) => format!("reads `{name}` of any entity"),
            _ => format!("reads `{name}`"),
        }
    }
}

/// What is done to a resource when a step begins.
pub(crate) type Reset = fn(&mut dyn AnyResource);

/// All that a schedule needs to know of a system's signature.
#[derive(Default)]
pub(crate) struct Access {
    pub(crate) claims: Vec<Claim>,
    pub(super) row_sets: Vec<RowSet>,
    /// The components whose last step's values it reads.
    pub(crate) previous: Vec<ComponentId>,
    /// The components with states that it writes.
    pub(crate) states: Vec<ComponentId>,
    /// The resources that it sets through `Sum`.
    pub(crate) sums: Vec<ResourceId>,
    /// The resources that it adds to through `Tally`.
    pub(crate) tallies: Vec<(ResourceId, Reset)>,
    /// The resources that it both reads and adds to.
    pub(super) contributions: Vec<ResourceId>,
    /// A parameter that it cannot take on several ranks.
    pub(crate) undividable: Option<&'static str>,
    pub(crate) issues_commands: bool,
    pub(crate) has_query: bool,
    /// It handles a bubbling event, and so runs in rounds.
    pub(crate) bubbles: bool,
}

impl Access {
    /// The rows that one of its claims keeps to, if it does.
    pub(crate) fn rows_of(&self, claim: Claim) -> Option<&RowSet> {
        claim.rows.map(|rows| &self.row_sets[rows])
    }

    /// Adds what one of its run conditions reads.
    pub(crate) fn include(&mut self, condition: Self) {
        let renumber =
            |claim: Claim| Claim { rows: claim.rows.map(|it| it + self.row_sets.len()), ..claim };
        self.claims.extend(condition.claims.into_iter().map(renumber));
        self.row_sets.extend(condition.row_sets);
        self.previous.extend(condition.previous);
        self.undividable = self.undividable.or(condition.undividable);
    }
}
