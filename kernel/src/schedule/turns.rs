//! Running a system whose entities take turns, with each turn's commands applied before the next.

use super::node::{Body, Node};
use super::run::Runner;
use crate::base::{Entity, Phase, Result};
use crate::persist::State;
use crate::world::World;

/// The entities that still wait for their turn, once the order is drawn.
pub(super) type Waiting = Option<Vec<Entity>>;

impl Runner<'_> {
    /// It leaves some `waiting` if a command ends the epoch. The system must then be bound anew, and go on.
    pub(super) fn turns(
        &self,
        node: &mut Node,
        waiting: &mut Waiting,
        world: &mut World,
    ) -> Result<()> {
        if waiting.is_none() && !self.is_due_alone(node, world) {
            return Ok(());
        }
        let (_phase, start) = (Phase::Systems.enter(), self.start());
        let turns = self.take_turns(node, waiting, world).map_err(|cause| node.failure(cause))?;
        self.record(start, node, "", turns);
        Ok(())
    }

    fn take_turns(
        &self,
        node: &mut Node,
        waiting: &mut Waiting,
        world: &mut World,
    ) -> Result<usize> {
        let Node { body: Body::InTurn(system), commands: queue, name, sequence, .. } = node else {
            unreachable!("the caller has checked")
        };
        let _watch = self.panics.watch(name, (*sequence, 0), None);
        let mut order = match waiting.take() {
            Some(order) => order,
            None => self.lend(world, |world| system.draw_order(world, self.threads)),
        };
        let mut turns = 0;
        loop {
            let is_over = order.is_empty();
            turns += self.lend(world, |world| system.take_turns(world, &mut order));
            if is_over {
                return Ok(turns);
            }
            if let Some((queue, commands)) = queue.as_mut().zip(system.commands()) {
                queue.apply_as_issued(world, commands)?;
            }
            let State { core, model, .. } = &mut world.state;
            core.storage.reindex_all(self.threads);
            model.sync_with_storage(core);
            if core.epoch != self.epoch {
                *waiting = Some(order);
                return Ok(turns);
            }
        }
    }
}
