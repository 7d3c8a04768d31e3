//! Changing an edge at both its ends, which may be on two ranks. `throng-sim` has the components that list edges.
//!
//! The changes that a stage's commands ask for wait until all its other commands are applied, so that it is settled
//! who exists. Then those who are gone lose their edges, and the rest follow by system, near end and issuing.
//! Invariant: that is so in one process too, and no change waits between two stages.

use std::any::TypeId;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::World;
use crate::base::fields::{Bytes, Decoder, Encoder, Fault, Fields};
use crate::base::{Busy, Entity, Error, Key, Result, name_of};
use crate::model::Hook;
use crate::ranks::{EdgeChange, EndChange, carry_edges};
use crate::storage::Component;

/// How one type of component lists edges.
pub trait EdgeEnd: 'static {
    /// That type.
    type Component: Component;
    /// What each edge carries.
    type Data: Fields + Copy;
    /// What lists them at their other ends.
    type Reverse: EdgeEnd<Data = Self::Data>;

    /// Puts one edge with this `data`, or none, in place of all that lead to a key.
    fn set(world: &mut World, at: Entity, to: Key, data: Option<Self::Data>) -> Result<()>;
}

/// An [`EdgeEnd`] as a value. Each must be submitted to the inventory.
pub struct EdgeType {
    component: TypeId,
    set: fn(&mut World, Entity, &EndChange) -> Result<()>,
}

inventory::collect!(EdgeType);

impl EdgeType {
    /// That of `E`.
    pub const fn of<E: EdgeEnd>() -> Self {
        Self {
            component: TypeId::of::<E::Component>(),
            set: |world, at, change| {
                let data = change.data.as_ref().map(|it| Decoder::run(&it.0, E::Data::decode));
                E::set(world, at, change.to, data.transpose().map_err(unfit::<E>)?)
            },
        }
    }
}

#[derive(Default)]
pub(super) struct WaitingEdges {
    /// Each with its near end, unless that is gone.
    changes: Vec<(Option<Entity>, EdgeChange)>,
    /// Whether a stage's commands are being applied, and which of its systems issued them, from 0.
    applying: Busy,
    issuer: u32,
    /// The last step in which the ranks asked each other for changes.
    asked: u64,
}

/// They are for `throng-sim`.
#[doc(hidden)]
impl World {
    /// Sets or removes an edge at both its ends. To the entity's own key, or nobody's, it only removes.
    pub fn change_edge<E: EdgeEnd>(
        &mut self,
        from: Entity,
        to: Key,
        data: Option<E::Data>,
    ) -> Result<()> {
        let own = self.key(from).ok_or(Error::Dead(from))?;
        if !self.puts_edges_off() {
            let other = self.find(to).filter(|&other| other != from);
            E::set(self, from, to, other.and(data))?;
            return other.map_or(Ok(()), |other| E::Reverse::set(self, other, own, data));
        }
        let data = data.map(|it| Encoder::run(|out| it.encode(out)).map(Bytes));
        let far = EndChange {
            order: (self.edges.issuer + 1, own, self.edges.changes.len()),
            at: to,
            to: own,
            layer: tag::<E::Reverse>(),
            data: data.transpose().map_err(unfit::<E>)?,
        };
        self.edges.changes.push((Some(from), EdgeChange { far, near_layer: Some(tag::<E>()) }));
        Ok(())
    }

    /// Makes the changes that a set-up has left waiting, and finds out whether more can come. It is collective.
    pub fn expect_edges(&mut self) -> Result<()> {
        if !self.ranks().are_several() {
            return Ok(());
        }
        let registry = &self.storage().registry;
        let is_layer = |id| inventory::iter::<EdgeType>().any(|it| it.component == id);
        let knows_any = !self.edges.changes.is_empty()
            || registry.ids().any(|id| is_layer(registry.component(id).declaration.id));
        self.state.core.division.has_layers =
            self.ranks().any("whether there are layers", knows_any)?;
        self.change_edges_if_any()
    }
}

impl Hook<'_> {
    /// For `throng-sim`: takes the edges to the entity away from those who have these keys.
    #[doc(hidden)]
    pub fn drop_edges<E: EdgeEnd>(&mut self, others: Vec<Key>) {
        let own = self.key();
        self.commands.push_for_world(move |world: &mut World| {
            others.into_iter().try_for_each(|at| world.drop_end::<E::Reverse>(at, own))
        });
    }
}

impl World {
    /// Ends a stage: `apply` applies the commands of each of its `issuers`. It is collective.
    #[inline]
    pub(crate) fn apply_commands_of(
        &mut self,
        issuers: &[usize],
        mut apply: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let applying = self.edges.applying.enter();
        let applied = issuers.iter().zip(0..).try_for_each(|(&node, issuer)| {
            self.edges.issuer = issuer;
            apply(self, node)
        });
        drop(applying);
        self.edges.issuer = 0;
        // After a failure, one process still keeps both ends of its edges in step.
        if applied.is_err() && self.ranks().are_several() {
            return applied;
        }
        applied.and(self.end_stage())
    }

    /// Moves new entities to their ranks, and changes the edges. It is collective.
    #[inline]
    pub(crate) fn end_stage(&mut self) -> Result<()> {
        if self.has_layers() || !self.edges.changes.is_empty() {
            return self.change_edges();
        }
        self.move_new_entities_to_their_ranks()
    }

    /// On several ranks, makes the changes that the disposals of a step have caused. It is collective.
    pub(crate) fn end_edges_of_step(&mut self) -> Result<()> {
        if self.edges.asked == self.steps() {
            self.change_edges_if_any()?;
        }
        self.check_no_edges_wait()
    }

    /// Fails if edges were changed on one of several ranks, and the others cannot be told.
    pub(crate) fn check_no_edges_wait(&self) -> Result<()> {
        if self.edges.changes.is_empty() || !self.ranks().are_several() {
            return Ok(());
        }
        Err(Error::Invalid(
            "on several ranks, edges change only in the set-up and in systems, and only if an entity \
             or a system has a layer from the start"
                .into(),
        ))
    }

    #[inline]
    fn has_layers(&self) -> bool {
        self.state.core.division.has_layers
    }

    fn puts_edges_off(&self) -> bool {
        self.edges.applying.is_entered() || self.ranks().are_several()
    }

    fn drop_end<E: EdgeEnd>(&mut self, at: Key, to: Key) -> Result<()> {
        if !self.puts_edges_off() {
            return self.find(at).map_or(Ok(()), |at| E::set(self, at, to, None));
        }
        let order = (0, to, self.edges.changes.len());
        let far = EndChange { order, at, to, layer: tag::<E>(), data: None };
        self.edges.changes.push((None, EdgeChange { far, near_layer: None }));
        Ok(())
    }

    fn change_edges_if_any(&mut self) -> Result<()> {
        let has_any = !self.edges.changes.is_empty();
        if self.has_layers() && self.ranks().any("the last changes of edges", has_any)? {
            self.change_edges()?;
        }
        Ok(())
    }

    /// Hooks that fire meanwhile may ask for more.
    #[cold]
    fn change_edges(&mut self) -> Result<()> {
        if !self.has_layers() {
            self.check_no_edges_wait()?;
        }
        self.edges.asked = self.steps();
        let types = inventory::iter::<EdgeType>().map(|it| (tag_of(it.component), it.set));
        let types = FxHashMap::from_iter(types);
        loop {
            let changes = std::mem::take(&mut self.edges.changes).into_iter();
            let alive = changes.filter(|(near, _)| near.is_none_or(|near| self.contains(near)));
            let changes = Vec::from_iter(alive.map(|(_, change)| change));
            self.move_new_entities_to_their_ranks()?;
            if !self.ranks().any("whether edges change", !changes.is_empty())? {
                return Ok(());
            }
            for end in carry_edges(&self.state.core, changes)? {
                if let Some(at) = self.find(end.at) {
                    types[&end.layer](self, at, &end)?;
                }
            }
        }
    }
}

fn tag<E: EdgeEnd>() -> u64 {
    tag_of(TypeId::of::<E::Component>())
}

/// All ranks run one program, and no file holds a tag.
fn tag_of(component: TypeId) -> u64 {
    FxBuildHasher.hash_one(component)
}

fn unfit<E: EdgeEnd>(fault: Fault) -> Error {
    Error::Value(fault.within(&name_of::<E::Component>()))
}
