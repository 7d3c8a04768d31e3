//! Deciding which components are attached.
//!
//! A component is attached if each of its required bindings has an active target, and only an attached
//! component is active. Of the sets that satisfy this circle, the largest counts, so components that
//! require each other attach together. It is found in two sweeps that start at what changed: the first
//! attaches all that might now hold, and the second detaches until all that is left does.

use std::mem;

use rustc_hash::FxHashSet;

use super::Rule;
use crate::model::Part;
use crate::model::tags::Tags;
use crate::{Entity, World};

#[derive(Default)]
pub(crate) struct Resolution {
    /// Rules, and entities whose offers to them changed, for which binders are yet to be found.
    changed: Vec<(usize, Entity)>,
    /// The binders that were found, and are yet to be looked at.
    found: Vec<Part>,
}

impl Resolution {
    /// Takes components off offer to some rules. `run` will offer them again.
    pub(crate) fn withdraw(
        &mut self,
        world: &mut World,
        parts: &[Part],
        from: impl Fn(&Rule) -> bool,
    ) {
        for &part in parts {
            self.set_offers(world, part, |_, rule| from(rule).then_some(false));
        }
        self.find_binders(world);
    }

    /// Returns every binder whose bindings may have changed, some more than once.
    pub(crate) fn run(
        &mut self,
        world: &mut World,
        touched: &[Part],
        leaving: &FxHashSet<Part>,
    ) -> Vec<Part> {
        let mut concerned = mem::take(&mut self.found);
        self.sweep(world, touched, &mut concerned, leaving, |world, part| {
            world.might_attach(part, leaving)
        });
        self.sweep(world, touched, &mut concerned, leaving, |world, part| {
            let mut rules =
                world.model.kind(part.component).rules.iter().map(|&it| &world.model.rules[it]);
            let fails = |rule: &Rule| !rule.is_satisfied(&world.storage, part.entity);
            (world.is_part_active(part, leaving) && rules.any(fails)).then_some(false)
        });
        concerned
    }

    /// Lets `decide` attach or detach each component, then each that binds to one that changed, and so on.
    fn sweep(
        &mut self,
        world: &mut World,
        touched: &[Part],
        concerned: &mut Vec<Part>,
        leaving: &FxHashSet<Part>,
        decide: impl Fn(&World, Part) -> Option<bool>,
    ) {
        let mut wave = [touched, concerned].concat();
        while !wave.is_empty() {
            for part in wave {
                if let Some(attached) = decide(world, part) {
                    world.set_attached(part, attached);
                }
                let active = world.is_part_active(part, leaving);
                self.set_offers(world, part, |tags, rule| {
                    Some(active && rule.accepts(tags, part.entity))
                });
            }
            self.find_binders(world);
            wave = mem::take(&mut self.found);
            concerned.extend(&wave);
        }
    }

    /// `offer` says for each rule that matches the component whether it is on offer, or `None` to leave it.
    fn set_offers(
        &mut self,
        world: &mut World,
        part: Part,
        offer: impl Fn(&Tags, &Rule) -> Option<bool>,
    ) {
        let model = &mut world.model;
        for &number in &model.kinds[part.component.index()].matched_by {
            let rule = &mut model.rules[number];
            if offer(&model.tags, rule).is_some_and(|on| rule.set_offer(&world.storage, part, on)) {
                self.changed.push((number, part.entity));
            }
        }
    }

    fn find_binders(&mut self, world: &World) {
        self.changed.sort_unstable();
        for changes in self.changed.chunk_by(|a, b| a.0 == b.0) {
            let entities = changes.iter().map(|&(_, entity)| entity);
            world.model.rules[changes[0].0].find_binders(&world.storage, entities, &mut self.found);
        }
        self.changed.clear();
    }
}

impl World {
    /// For a component with bindings: whether the first sweep should take it as attached.
    fn might_attach(&self, part: Part, leaving: &FxHashSet<Part>) -> Option<bool> {
        let kind = Some(self.model.kind(part.component)).filter(|kind| !kind.rules.is_empty())?;
        let is_enabled = self.is_active(part.entity)
            && !kind.switched_off.get(part.slot())
            && !leaving.contains(&part);
        let might_hold = |&rule: &usize| {
            let rule = &self.model.rules[rule];
            rule.matches_binders || rule.is_satisfied(&self.storage, part.entity)
        };
        Some(
            is_enabled && (self.is_part_active(part, leaving) || kind.rules.iter().all(might_hold)),
        )
    }

    fn set_attached(&mut self, part: Part, attached: bool) {
        let at = self.storage.entities.slot(part.entity.index()).location;
        self.storage.set_enabled(at, Some(part.component), attached);
    }
}
