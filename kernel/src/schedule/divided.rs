//! Running a stage on one of several ranks.
//!
//! Invariant: its passes run one after another, so that all ranks come to their exchanges in the same
//! order. Each pass still uses all threads.

use super::node::{Body, Node};
use super::plan::Stage;
use super::run::Runner;
use crate::access::{Mode, Place};
use crate::base::{Error, Result};
use crate::ranks::OutgoingEvents;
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
        let mut outgoing = OutgoingEvents::default();
        for pass in &mut stage.passes {
            let members = &mut nodes[pass.nodes.clone()];
            if members.iter().flat_map(|it| events(it, Mode::ReadAny)).any(|it| outgoing.holds(it))
            {
                outgoing.deliver(&mut world.state.core)?;
            }
            let rows = members.iter().filter(|node| matches!(node.body, Body::Rows(..)));
            let mut sent = Vec::new();
            for event in rows.flat_map(|node| events(node, Mode::Write)) {
                if sent.iter().all(|&(other, _)| other != event) {
                    sent.push((event, world.state.core.channels.open(event).next_batch()));
                }
            }
            self.pass_alone(pass, members, world)?;
            for (event, first) in sent {
                outgoing.hold(event, first..world.state.core.channels.open(event).next_batch());
            }
        }
        outgoing.deliver(&mut world.state.core)
    }
}

/// Fails if a divided world has timers, which stay on the rank that set them.
pub(super) fn check_timers(world: &mut World) -> Result<()> {
    let Some(event) = world.state.core.channels.with_timers() else { return Ok(()) };
    let name = world.state.core.storage.registry.event_name(event);
    Err(Error::Invalid(format!("on several ranks, `{name}` cannot be sent for a later step")))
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
        OutgoingEvents::check(event)?;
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
