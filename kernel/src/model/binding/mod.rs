//! Bindings: fields that stay pointed at other components.
//!
//! Each binding field of a component type has a [`Rule`], which knows the components on offer to it.
//! When offers change, a [`Resolution`] finds the binders concerned and attaches or detaches them.

mod field;
mod resolution;
mod rule;
mod sorted_list;
mod through;

use std::fmt;

pub use field::{Binding, BindingList, BindingOptions, Source};
pub(super) use field::{BindingField, Declaration};
pub(super) use resolution::Resolution;
pub(super) use rule::Rule;
pub use through::{Through, ThroughMut};

use super::Part;
use crate::storage::ComponentId;
use crate::{Entity, World};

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

impl World {
    /// Those of a component that the entity has.
    pub(crate) fn binding_states(
        &self,
        entity: Entity,
        component: ComponentId,
    ) -> Vec<BindingState> {
        let rules = self.model.rules.iter().filter(|rule| rule.binder == component);
        rules.map(|rule| self.binding_state(entity, rule)).collect()
    }

    fn binding_state(&self, entity: Entity, rule: &Rule) -> BindingState {
        BindingState {
            component: self.model.kind(rule.binder).name.to_string(),
            field: rule.declaration.name,
            wanted: rule.declaration.describe(),
            required: rule.declaration.options.required,
            targets: match rule.declaration.is_list {
                true => rule.list(entity).map(|part| part.entity).collect(),
                false => {
                    rule.first(&self.storage, entity).map(|part| part.entity).into_iter().collect()
                }
            },
        }
    }

    /// The entity's required bindings that have no target, and so keep their components from being attached.
    pub fn unresolved(&self, entity: Entity) -> Vec<BindingState> {
        let Some(at) = self.storage.entities.locate(entity) else { return Vec::new() };
        let mut rules: Vec<&Rule> = self.model.rules.iter().collect();
        rules.retain(|rule| self.storage.table(at.table).column(rule.binder).is_some());
        rules.retain(|rule| !rule.is_satisfied(&self.storage, entity));
        rules.sort_by_key(|rule| self.model.kind(rule.binder).order());
        rules.into_iter().map(|rule| self.binding_state(entity, rule)).collect()
    }

    /// Makes rules of the new types' bindings, and matches all rules with all types.
    pub(super) fn take_in_rules(&mut self, first_new_kind: usize) {
        let (storage, model) = (&self.storage, &mut self.model);
        let first_new_rule = model.rules.len();
        for (binder, kind) in storage.registry.ids().zip(&mut model.kinds).skip(first_new_kind) {
            for declaration in std::mem::take(&mut kind.behaviour.bindings) {
                kind.rules.push(model.rules.len());
                model.rules.push(Rule::new(binder, declaration));
            }
        }
        for (number, rule) in model.rules.iter_mut().enumerate() {
            let known = if number < first_new_rule { first_new_kind } else { 0 };
            for (component, kind) in storage.registry.ids().zip(&mut model.kinds).skip(known) {
                if kind.behaviour.readable_as().any(|target| target == rule.declaration.target) {
                    kind.matched_by.push(number);
                    rule.add_target(component, kind.sort_key.clone(), !kind.rules.is_empty());
                }
            }
        }
        (first_new_rule..model.rules.len()).for_each(|rule| self.make_first_offers(rule));
    }

    /// Offers a new rule what exists already. Nothing is bound by it yet.
    fn make_first_offers(&mut self, number: usize) {
        let targets: Vec<_> = self.model.rules[number].target_components().collect();
        for table in &self.storage.tables {
            for &component in targets.iter().filter(|&&component| table.column(component).is_some())
            {
                for part in table.entities().iter().map(|&entity| Part { entity, component }) {
                    let on_offer = self.is_part_active(part, &Default::default())
                        && self.model.rules[number].accepts(&self.model.tags, part.entity);
                    self.model.rules[number].set_offer(&self.storage, part, on_offer);
                }
            }
        }
    }

    /// Starts keeping the bindings of a component that was added or overwritten.
    pub(super) fn open_bindings(&mut self, part: Part) {
        for &rule in &self.model.kinds[part.component.index()].rules {
            self.model.rules[rule].open(&self.storage, part.entity);
        }
    }

    /// Stops keeping those of one that is being removed.
    pub(super) fn close_bindings(&mut self, part: Part) {
        let kind = &mut self.model.kinds[part.component.index()];
        kind.switched_off.replace(part.slot(), false);
        kind.rules.iter().for_each(|&rule| self.model.rules[rule].close(part.entity));
    }

    /// Brings the binding fields of some components up to date.
    pub(super) fn write_bindings(&mut self, parts: impl Iterator<Item = Part>) {
        for part in parts {
            for &rule in &self.model.kinds[part.component.index()].rules {
                self.model.rules[rule].write(&mut self.storage, rule, part.entity);
            }
        }
    }
}
