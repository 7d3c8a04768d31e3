//! Running a stage on one of several ranks.
//!
//! Invariant: its passes run one after another, so that all ranks come to their exchanges in the same
//! order. Each pass still uses all threads.

use super::Schedule;
use super::node::{Body, Node};
use super::plan::Stage;
use super::run::Runner;
use crate::access::{Core, Mode, Place};
use crate::base::{Error, Result};
use crate::ranks::{self, Reach};
use crate::storage::EventId;
use crate::world::World;

impl Runner<'_> {
    /// Runs the passes of a stage that is not exclusive, and carries their events between the ranks.
    #[cold]
    pub(super) fn run_divided(
        &self,
        stage: &mut Stage,
        nodes: &mut [Node],
        world: &mut World,
    ) -> Result<()> {
        // Whether rows may have asked for timers since the last exchange.
        let mut have_rows_sent = false;
        let end = stage.passes.iter().map(|pass| pass.nodes.end).max().unwrap_or(0);
        world.state.core.captures.begin_run();
        for pass in &mut stage.passes {
            let core = &mut world.state.core;
            let handled = distinct_events(&nodes[pass.nodes.clone()], Mode::ReadAny);
            let needed = Vec::from_iter(handled.into_iter().filter(|&it| is_unsent(core, it)));
            if !needed.is_empty() {
                let leaving = leaving(core, &needed, &nodes[pass.nodes.start..end]);
                ranks::carry(core, &leaving)?;
                have_rows_sent = false;
            }

            let members = &mut nodes[pass.nodes.clone()];
            let is_general = matches!(members[0].body, Body::General(_));
            let sent = distinct_events(members, Mode::Write).into_iter();
            let sent = Vec::from_iter(sent.map(|it| (it, core.channels.open(it).next_batch())));
            core.division.is_common = is_general && !members[0].access.has_query;
            core.captures.set_divided(!core.division.is_common);
            let outcome = self.pass_alone(pass, members, world);
            let core = &mut world.state.core;
            core.captures.set_divided(false);
            outcome?;
            for (event, first) in sent {
                let channel = core.channels.open(event);
                if !is_general {
                    have_rows_sent |= channel.next_batch() > first;
                    channel.hold_back(first);
                } else if !have_rows_sent || (channel.reader_count() > 0 && !is_unsent(core, event))
                {
                    // No rank holds earlier requests that would have to come first.
                    ranks::file_timers_of(core, event)?;
                }
            }
        }

        let core = &mut world.state.core;
        core.captures.begin_run();
        if have_rows_sent {
            let leaving = leaving(core, &[], &[]);
            ranks::carry(core, &leaving)
        } else {
            ranks::hold_by_key(core);
            ranks::file_timers(core)
        }
    }
}

impl Schedule {
    /// How many handlers of an event are sure to run before any entity is born in a step.
    #[cold]
    pub(super) fn prompt_handlers(&self, event: EventId) -> usize {
        let mut count = 0;
        for stage in &self.layout.stages {
            let nodes = || stage.passes.iter().flat_map(|pass| &self.nodes[pass.nodes.clone()]);
            count += certain_handlers(nodes(), event);
            let is_exclusive = nodes().any(|node| matches!(node.body, Body::Exclusive(_)));
            if is_exclusive || !stage.issuers.is_empty() {
                break;
            }
        }
        count
    }
}

/// How many of the nodes handle an event, and have no run condition.
fn certain_handlers<'a>(nodes: impl Iterator<Item = &'a Node>, event: EventId) -> usize {
    let certain = nodes.filter(|node| node.conditions.is_empty());
    certain.filter(|node| events(node, Mode::ReadAny).any(|it| it == event)).count()
}

fn is_unsent(core: &Core, event: EventId) -> bool {
    core.channels.is_open(event) && !core.read(event).outbox.unsent.is_empty()
}

/// The events that travel when some are `needed`, and these nodes of the stage are `left`.
fn leaving(core: &Core, needed: &[EventId], left: &[Node]) -> Vec<(EventId, Reach)> {
    if core.division.is_by_key {
        let unsent = core.storage.registry.events().filter(|it| is_unsent(core, it.0));
        return unsent.map(|(event, _)| (event, Reach::Recipient)).collect();
    }
    // No entity moves or is born within a stage.
    let reach = |event| {
        let are_all = certain_handlers(left.iter(), event) == core.read(event).reader_count();
        if are_all { Reach::Recipient } else { Reach::Everywhere }
    };
    needed.iter().map(|&event| (event, reach(event))).collect()
}

fn distinct_events(nodes: &[Node], mode: Mode) -> Vec<EventId> {
    let mut all = Vec::from_iter(nodes.iter().flat_map(|node| events(node, mode)));
    all.sort_unstable_by_key(|event| event.index());
    all.dedup();
    all
}

/// Refuses a system whose results would depend on the division.
pub(super) fn check(node: &Node, world: &World) -> Result<()> {
    let in_turn = matches!(node.body, Body::InTurn(_)).then(|| "run in turn".into());
    if let Some(what) = in_turn.or(node.access.undividable.map(|it| format!("take `{it}`"))) {
        let name = &node.name;
        return Err(Error::Invalid(format!("on several ranks, system `{name}` cannot {what}")));
    }
    for event in
        events(node, Mode::Write).map(|event| world.state.core.storage.registry.event(event))
    {
        ranks::check_travels(event)?;
        if matches!(node.body, Body::General(_)) && node.access.has_query {
            return Err(Error::Invalid(format!(
                "on several ranks, system `{}` cannot both take a query and send `{}`; \
                 send it from a row system",
                node.name,
                event.name()
            )));
        }
    }
    Ok(())
}

/// The events that a node sends, or handles.
fn events(node: &Node, mode: Mode) -> impl Iterator<Item = EventId> {
    node.access.claims.iter().filter_map(move |claim| match claim.place {
        Place::Channel(event) if claim.mode == mode => Some(event),
        _ => None,
    })
}
