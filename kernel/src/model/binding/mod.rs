//! Bindings: fields that stay pointed at other components.
//!
//! A *binder* is a component that has a binding field, and an *offer* is a component that such a field
//! could point at. Each binding field of a component type has a [`Rule`], which knows its offers. When
//! those change, a [`Resolution`] finds the binders concerned and attaches or detaches them.

mod field;
mod resolution;
mod rule;
mod sorted_list;
mod through;

use std::fmt;

pub(super) use field::BindingSpec;
pub use field::{Binding, BindingList, BindingOptions, Source};
pub(super) use resolution::Resolution;
pub(super) use rule::Rule;
pub use through::{Through, ThroughMut};

use super::Model;
use super::settle::is_part_active;
use crate::base::Entity;
use crate::storage::{ComponentId, ComponentRef, Storage};

/// One binding field of a component, and what it points at. It displays as what it looks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingState {
    /// The component that has the binding.
    pub component: String,
    /// The binding's field.
    pub field: &'static str,
    /// What it looks for, and where.
    pub wanted: String,
    /// Whether the component is attached only while it has a target.
    pub required: bool,
    /// The entities that have its targets, in order.
    pub targets: Vec<Entity>,
}

impl fmt::Display for BindingState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.required { "needs" } else { "looks for" };
        write!(f, "`{}.{}` {verb} {}", self.component, self.field, self.wanted)
    }
}

impl Model {
    /// Those of a component that the entity has.
    pub(crate) fn binding_states(
        &self,
        storage: &Storage,
        entity: Entity,
        component: ComponentId,
    ) -> Vec<BindingState> {
        let rules = self.rules.iter().filter(|rule| rule.binder == component);
        rules.map(|rule| self.binding_state(storage, entity, rule)).collect()
    }

    fn binding_state(&self, storage: &Storage, entity: Entity, rule: &Rule) -> BindingState {
        BindingState {
            component: self.info(rule.binder).name.to_string(),
            field: rule.spec.name,
            wanted: rule.spec.describe(),
            required: rule.spec.options.required,
            targets: match rule.spec.is_list {
                true => rule.list(entity).map(|part| part.entity).collect(),
                false => rule.first(storage, entity).map(|part| part.entity).into_iter().collect(),
            },
        }
    }

    /// The entity's required bindings that have no target, and so keep their components from being attached.
    pub(crate) fn unresolved(&self, storage: &Storage, entity: Entity) -> Vec<BindingState> {
        let Some(at) = storage.entities.locate(entity) else { return Vec::new() };
        let mut rules: Vec<&Rule> = self.rules.iter().collect();
        rules.retain(|rule| storage.table(at.table).column(rule.binder).is_some());
        rules.retain(|rule| !rule.is_satisfied(storage, entity));
        rules.sort_by_key(|rule| self.info(rule.binder).order());
        rules.into_iter().map(|rule| self.binding_state(storage, entity, rule)).collect()
    }

    /// Makes rules of the new types' `bindings`, and matches all rules with all types.
    pub(super) fn add_new_rules(
        &mut self,
        storage: &Storage,
        first_new_type: usize,
        bindings: Vec<(ComponentId, BindingSpec)>,
    ) {
        let first_new_rule = self.rules.len();
        for (binder, spec) in bindings {
            self.types[binder.index()].rules.push(self.rules.len());
            self.rules.push(Rule::new(binder, spec));
        }
        for (number, rule) in self.rules.iter_mut().enumerate() {
            let known = if number < first_new_rule { first_new_type } else { 0 };
            for (component, info) in storage.registry.ids().zip(&mut self.types).skip(known) {
                if info.traits.readable_as().any(|target| target == rule.spec.target) {
                    info.matched_by.push(number);
                    rule.add_target(component, info.sort_key.clone(), !info.rules.is_empty());
                }
            }
        }
        (first_new_rule..self.rules.len()).for_each(|rule| self.make_first_offers(storage, rule));
    }

    /// Offers a new rule what exists already. Nothing is bound by it yet.
    fn make_first_offers(&mut self, storage: &Storage, number: usize) {
        let targets: Vec<_> = self.rules[number].target_components().collect();
        for table in &storage.tables {
            for &component in targets.iter().filter(|&&component| table.column(component).is_some())
            {
                for part in
                    table.entities().iter().map(|&entity| ComponentRef { entity, component })
                {
                    self.tell_rules_of_scenes(storage, &[part]);
                    let on_offer = is_part_active(storage, part, &Default::default())
                        && self.rules[number].accepts(&self.tags, part.entity);
                    self.rules[number].set_offer(storage, part, on_offer);
                }
            }
        }
    }

    /// Starts keeping the bindings of a component that was added or overwritten.
    pub(super) fn open_bindings(&mut self, storage: &Storage, part: ComponentRef) {
        for &rule in &self.types[part.component.index()].rules {
            self.rules[rule].open(storage, part.entity);
        }
    }

    /// Stops keeping those of one that is being removed.
    pub(super) fn close_bindings(&mut self, part: ComponentRef) {
        let info = &mut self.types[part.component.index()];
        info.switched_off.replace(part.slot(), false);
        info.rules.iter().for_each(|&rule| self.rules[rule].close(part.entity));
    }

    /// Brings the binding fields of some components up to date.
    pub(super) fn write_bindings(
        &mut self,
        storage: &mut Storage,
        parts: impl Iterator<Item = ComponentRef>,
    ) {
        for part in parts {
            for &rule in &self.types[part.component.index()].rules {
                self.rules[rule].write(storage, rule, part.entity);
            }
        }
    }
}
