//! Deciding which components are attached.
//!
//! A component is attached if each of its required bindings has an active target, and only an attached
//! component is active. Of the sets that satisfy this circle, the largest counts, so components that
//! require each other attach together. It is found in two sweeps that start at what changed: the first
//! attaches all that might now hold, and the second detaches until all that is left does.

use std::mem;

use rustc_hash::FxHashSet;

use super::Rule;
use crate::base::Entity;
use crate::model::Model;
use crate::model::settle::is_part_active;
use crate::model::tags::Tags;
use crate::storage::{ComponentRef, Storage};

#[derive(Default)]
pub(crate) struct Resolution {
    /// Rules, and entities whose offers to them changed, for which binders are yet to be found.
    changed: Vec<(usize, Entity)>,
    /// The binders that were found, and are yet to be looked at.
    found: Vec<ComponentRef>,
}

impl Resolution {
    /// Takes components off offer to some rules. `run` will offer them again.
    pub(crate) fn withdraw(
        &mut self,
        model: &mut Model,
        storage: &Storage,
        parts: &[ComponentRef],
        from: impl Fn(&Rule) -> bool,
    ) {
        for &part in parts {
            self.set_offers(model, storage, part, |_, rule| from(rule).then_some(false));
        }
        self.find_binders(model, storage);
    }

    /// Returns every binder whose bindings may have changed, some more than once.
    pub(crate) fn run(
        &mut self,
        model: &mut Model,
        storage: &mut Storage,
        touched: &[ComponentRef],
        leaving: &FxHashSet<ComponentRef>,
    ) -> Vec<ComponentRef> {
        model.tell_rules_of_scenes(storage, touched);
        let mut concerned = mem::take(&mut self.found);
        self.sweep(model, storage, touched, &mut concerned, leaving, |model, storage, part| {
            model.might_attach(storage, part, leaving)
        });
        self.sweep(model, storage, touched, &mut concerned, leaving, |model, storage, part| {
            let mut rules = model.info(part.component).rules.iter().map(|&it| &model.rules[it]);
            let fails = |rule: &Rule| !rule.is_satisfied(storage, part.entity);
            (is_part_active(storage, part, leaving) && rules.any(fails)).then_some(false)
        });
        concerned
    }

    /// Lets `decide` attach or detach each component, then each that binds to one that changed, and so on.
    fn sweep(
        &mut self,
        model: &mut Model,
        storage: &mut Storage,
        touched: &[ComponentRef],
        concerned: &mut Vec<ComponentRef>,
        leaving: &FxHashSet<ComponentRef>,
        decide: impl Fn(&Model, &Storage, ComponentRef) -> Option<bool>,
    ) {
        let mut wave = [touched, concerned].concat();
        while !wave.is_empty() {
            for part in wave {
                if let Some(attached) = decide(model, storage, part) {
                    let at = storage.entities.slot(part.entity.index()).location;
                    storage.set_enabled(at, Some(part.component), attached);
                }
                let active = is_part_active(storage, part, leaving);
                self.set_offers(model, storage, part, |tags, rule| {
                    Some(active && rule.accepts(tags, part.entity))
                });
            }
            self.find_binders(model, storage);
            wave = mem::take(&mut self.found);
            concerned.extend(&wave);
        }
    }

    /// `offer` says for each rule that matches the component whether it is on offer, or `None` to leave it.
    fn set_offers(
        &mut self,
        model: &mut Model,
        storage: &Storage,
        part: ComponentRef,
        offer: impl Fn(&Tags, &Rule) -> Option<bool>,
    ) {
        for &number in &model.types[part.component.index()].matched_by {
            let rule = &mut model.rules[number];
            if offer(&model.tags, rule).is_some_and(|on| rule.set_offer(storage, part, on)) {
                self.changed.push((number, part.entity));
            }
        }
    }

    fn find_binders(&mut self, model: &Model, storage: &Storage) {
        self.changed.sort_unstable();
        for changes in self.changed.chunk_by(|a, b| a.0 == b.0) {
            let entities = changes.iter().map(|&(_, entity)| entity);
            model.rules[changes[0].0].find_binders(storage, entities, &mut self.found);
        }
        self.changed.clear();
    }
}

impl Model {
    /// Tells the rules whose source is the scene where these components are now.
    pub(super) fn tell_rules_of_scenes(&mut self, storage: &Storage, parts: &[ComponentRef]) {
        let mut last = None;
        for &ComponentRef { entity, component } in parts {
            let info = &self.types[component.index()];
            for &rule in info.rules.iter().chain(&info.matched_by) {
                if self.rules[rule].follows_scenes() {
                    let scene = self.scenes.of(storage, entity, last);
                    last = Some((entity, scene));
                    self.rules[rule].set_scene(entity, scene);
                }
            }
        }
    }

    /// For a component with bindings: whether the first sweep should take it as attached.
    fn might_attach(
        &self,
        storage: &Storage,
        part: ComponentRef,
        leaving: &FxHashSet<ComponentRef>,
    ) -> Option<bool> {
        let info = Some(self.info(part.component)).filter(|info| !info.rules.is_empty())?;
        let is_enabled = storage.is_active(part.entity)
            && !info.switched_off.get(part.slot())
            && !leaving.contains(&part);
        let might_hold = |&rule: &usize| {
            let rule = &self.rules[rule];
            rule.matches_binders || rule.is_satisfied(storage, part.entity)
        };
        Some(
            is_enabled
                && (is_part_active(storage, part, leaving) || info.rules.iter().all(might_hold)),
        )
    }
}
