//! Telling bindings and hooks what an operation has changed.
//!
//! Hooks are fired by comparing what is active with what each component last heard, so `activated` and
//! `deactivated` alternate whatever the cause, and a change that undoes itself fires nothing.

use rustc_hash::FxHashSet;

use super::Part;
use super::binding::{Resolution, Rule};
use super::hooks::Moment;
use crate::{Entity, Result, World};

/// The managed components that one operation concerns.
#[derive(Default)]
pub(super) struct Settlement {
    /// Those that may have changed, in the order of set-up.
    touched: Vec<Part>,
    /// Those that are about to be removed, and so no longer count as active.
    leaving: FxHashSet<Part>,
    /// Those that have a new value.
    added: Vec<Part>,
    /// Whether those come from a scene.
    pub(super) loaded: bool,
    resolution: Resolution,
}

impl World {
    /// An entity's managed components, in the order of set-up.
    pub(super) fn parts(&self, entity: Entity) -> impl DoubleEndedIterator<Item = Part> {
        let table = self.storage.entities.slot(entity.index()).location.table;
        self.model.managed[table.index()].iter().map(move |&component| Part { entity, component })
    }

    /// Whether a component exists, is not leaving, and neither it nor its row is switched off.
    pub(super) fn is_part_active(&self, part: Part, leaving: &FxHashSet<Part>) -> bool {
        let found = self.storage.part(part.entity, part.component);
        found.is_some_and(|(table, column, row)| {
            !table.disabled.get(row) && !column.disabled.get(row)
        }) && !leaving.contains(&part)
    }

    /// Settles, and applies the commands of the hooks.
    pub(super) fn conclude(&mut self, mut settlement: Settlement) -> Result<()> {
        settlement.settle(self);
        self.apply_hook_commands()
    }
}

impl Settlement {
    pub(super) fn touch(&mut self, part: Part) {
        self.touched.push(part);
    }

    pub(super) fn touch_entity(&mut self, world: &World, entity: Entity) {
        self.touched.extend(world.parts(entity));
    }

    pub(super) fn touch_subtree(&mut self, world: &World, root: Entity) {
        for slot in world.storage.tree.subtree(root.index()) {
            self.touch_entity(world, world.storage.entities.at(slot));
        }
    }

    /// Notes a component that has just been added or overwritten.
    pub(super) fn add(&mut self, world: &mut World, part: Part) {
        world.open_bindings(part);
        self.touched.push(part);
        self.added.push(part);
    }

    /// Hides the touched components from some rules, whose order they are about to change their place in.
    pub(super) fn withdraw(&mut self, world: &mut World, from: impl Fn(&Rule) -> bool) {
        self.resolution.withdraw(world, &self.touched, from);
    }

    /// Ends the lives of components that are about to be `removed`, or else overwritten. Bindings to an
    /// overwritten one stay as they are.
    pub(super) fn tear_down(world: &mut World, parts: &[Part], removed: impl Fn(Part) -> bool) {
        let leaving = parts.iter().copied().filter(|&part| removed(part)).collect();
        let mut settlement = Self { touched: parts.to_vec(), leaving, ..Self::default() };
        let ending: FxHashSet<Part> = parts.iter().copied().collect();
        let concerned = settlement.resolve(world);
        fire_deactivated(world, &concerned, |world, part| {
            ending.contains(&part) || !world.is_part_active(part, &settlement.leaving)
        });
        world.write_bindings(concerned.iter().copied().filter(|part| !ending.contains(part)));
        for &part in in_set_up_order(world, parts.to_vec()).iter().rev() {
            world.fire(part, Moment::Removing);
        }
        for &part in parts.iter().filter(|&&part| removed(part)) {
            world.close_bindings(part);
        }
    }

    fn settle(&mut self, world: &mut World) {
        if self.touched.is_empty() {
            return;
        }
        let concerned = self.resolve(world);
        fire_deactivated(world, &concerned, |world, part| {
            !world.is_part_active(part, &self.leaving)
        });
        world.write_bindings(concerned.iter().copied());
        let added = in_set_up_order(world, std::mem::take(&mut self.added));
        added.iter().for_each(|&part| world.fire(part, Moment::Added));
        added.iter().filter(|_| self.loaded).for_each(|&part| world.fire(part, Moment::Loaded));
        let is_due = |&part: &Part| {
            let kind = world.model.kind(part.component);
            kind.behaviour.hooks.is_some()
                && !kind.activated.get(part.slot())
                && world.is_part_active(part, &self.leaving)
        };
        for part in in_set_up_order(world, concerned.into_iter().filter(is_due).collect()) {
            world.model.kinds[part.component.index()].activated.replace(part.slot(), true);
            world.fire(part, Moment::Activated);
        }
    }

    /// Attaches and detaches. Returns the touched components, then by key those that bind to them.
    fn resolve(&mut self, world: &mut World) -> Vec<Part> {
        let mut concerned = std::mem::take(&mut self.touched);
        if !world.model.rules.is_empty() {
            let mut others = self.resolution.run(world, &concerned, &self.leaving);
            others.sort_by_key(|part| {
                (world.key(part.entity), world.model.kind(part.component).order())
            });
            let mut seen = FxHashSet::default();
            concerned.append(&mut others);
            concerned.retain(|&it| {
                seen.insert(it) && world.storage.part(it.entity, it.component).is_some()
            });
        }
        concerned
    }
}

fn fire_deactivated(
    world: &mut World,
    concerned: &[Part],
    is_inactive: impl Fn(&World, Part) -> bool,
) {
    let is_due = |&part: &Part| {
        world.model.kind(part.component).activated.get(part.slot()) && is_inactive(world, part)
    };
    for part in
        in_set_up_order(world, concerned.iter().copied().filter(is_due).collect()).into_iter().rev()
    {
        world.model.kinds[part.component.index()].activated.replace(part.slot(), false);
        world.fire(part, Moment::Deactivated);
    }
}

/// Keeps those that have hooks in their order, but pulls what each depends on ahead of it.
pub(super) fn in_set_up_order(world: &World, mut parts: Vec<Part>) -> Vec<Part> {
    parts.retain(|part| world.model.kind(part.component).behaviour.hooks.is_some());
    if parts.len() < 2 || world.model.rules.is_empty() {
        return parts;
    }
    let wanted: FxHashSet<Part> = parts.iter().copied().collect();
    let (mut ordered, mut entered) = (Vec::with_capacity(parts.len()), FxHashSet::default());
    // Each part is on the stack twice: to be entered, and below its dependencies to be put out.
    let mut stack: Vec<(Part, bool)> = parts.into_iter().rev().map(|part| (part, false)).collect();
    while let Some((part, is_ready)) = stack.pop() {
        if is_ready {
            ordered.extend(wanted.get(&part));
        } else if entered.insert(part) {
            stack.push((part, true));
            let kind = world.model.kind(part.component);
            let bound = kind
                .rules
                .iter()
                .filter_map(|&rule| world.model.rules[rule].required_target(part.entity));
            let required = kind.requires.iter().map(|&component| Part { component, ..part });
            stack.extend(
                bound.filter(|it| wanted.contains(it)).chain(required).rev().map(|it| (it, false)),
            );
        }
    }
    ordered
}
