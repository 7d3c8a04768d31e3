//! Telling bindings and hooks what an operation has changed.
//!
//! Hooks are fired by comparing what is active with what each component last heard, so `activated` and
//! `deactivated` alternate whatever the cause, and a change that undoes itself fires nothing.

use rustc_hash::FxHashSet;

use super::Model;
use super::binding::{Resolution, Rule};
use super::hooks::HookKind;
use crate::access::Core;
use crate::base::Entity;
use crate::storage::{ComponentRef, Storage};

/// The managed components that one operation concerns.
#[derive(Default)]
pub(super) struct PendingChanges {
    /// Those that may have changed, in the order of set-up.
    touched: Vec<ComponentRef>,
    /// Those that are about to be removed, and so no longer count as active.
    leaving: FxHashSet<ComponentRef>,
    /// Those that have a new value.
    added: Vec<ComponentRef>,
    /// Whether those come from a scene.
    pub(super) loaded: bool,
    resolution: Resolution,
}

impl Model {
    /// An entity's managed components, in the order of set-up.
    pub(super) fn parts(
        &self,
        storage: &Storage,
        entity: Entity,
    ) -> impl DoubleEndedIterator<Item = ComponentRef> + use<'_> {
        let table = storage.entities.slot(entity.index()).location.table;
        self.managed[table.index()].iter().map(move |&component| ComponentRef { entity, component })
    }
}

impl PendingChanges {
    pub(super) fn touch(&mut self, part: ComponentRef) {
        self.touched.push(part);
    }

    pub(super) fn touch_entity(&mut self, model: &Model, storage: &Storage, entity: Entity) {
        self.touched.extend(model.parts(storage, entity));
    }

    pub(super) fn touch_subtree(&mut self, model: &Model, storage: &Storage, root: Entity) {
        for slot in storage.tree.subtree(root.index()) {
            self.touch_entity(model, storage, storage.entities.at(slot));
        }
    }

    /// Notes a component that has just been added or overwritten.
    pub(super) fn add(&mut self, model: &mut Model, storage: &Storage, part: ComponentRef) {
        model.open_bindings(storage, part);
        self.touched.push(part);
        self.added.push(part);
    }

    /// Takes the touched components out of the lists of some rules, before their place in those changes.
    pub(super) fn withdraw(
        &mut self,
        model: &mut Model,
        storage: &Storage,
        from: impl Fn(&Rule) -> bool,
    ) {
        self.resolution.withdraw(model, storage, &self.touched, from);
    }

    /// Fires the last hooks of components that are about to be `removed`, or else overwritten. Bindings to an
    /// overwritten one stay as they are.
    pub(super) fn tear_down(
        model: &mut Model,
        core: &mut Core,
        parts: &[ComponentRef],
        removed: impl Fn(ComponentRef) -> bool,
    ) {
        let leaving = parts.iter().copied().filter(|&part| removed(part)).collect();
        let mut changes = Self { touched: parts.to_vec(), leaving, ..Self::default() };
        let ending: FxHashSet<ComponentRef> = parts.iter().copied().collect();
        let concerned = changes.resolve(model, &mut core.storage);
        fire_deactivated(model, core, &concerned, |storage, part| {
            ending.contains(&part) || !is_part_active(storage, part, &changes.leaving)
        });
        model.write_bindings(
            &mut core.storage,
            concerned.iter().copied().filter(|part| !ending.contains(part)),
        );
        for &part in in_set_up_order(model, parts.to_vec()).iter().rev() {
            model.fire(core, part, HookKind::Removing);
        }
        for &part in parts.iter().filter(|&&part| removed(part)) {
            model.close_bindings(part);
        }
    }

    /// Resolves bindings, and fires the hooks that are due.
    pub(super) fn settle(&mut self, model: &mut Model, core: &mut Core) {
        if self.touched.is_empty() {
            return;
        }
        let concerned = self.resolve(model, &mut core.storage);
        fire_deactivated(model, core, &concerned, |storage, part| {
            !is_part_active(storage, part, &self.leaving)
        });
        model.write_bindings(&mut core.storage, concerned.iter().copied());
        let added = in_set_up_order(model, std::mem::take(&mut self.added));
        added.iter().for_each(|&part| model.fire(core, part, HookKind::Added));
        added
            .iter()
            .filter(|_| self.loaded)
            .for_each(|&part| model.fire(core, part, HookKind::Loaded));
        let is_due = |&part: &ComponentRef| {
            let info = model.info(part.component);
            info.hooks.is_some()
                && !info.activated.get(part.slot())
                && is_part_active(&core.storage, part, &self.leaving)
        };
        for part in in_set_up_order(model, concerned.into_iter().filter(is_due).collect()) {
            model.types[part.component.index()].activated.replace(part.slot(), true);
            model.fire(core, part, HookKind::Activated);
        }
    }

    /// Attaches and detaches. Returns the touched components, then by key those that bind to them.
    fn resolve(&mut self, model: &mut Model, storage: &mut Storage) -> Vec<ComponentRef> {
        let mut concerned = std::mem::take(&mut self.touched);
        if !model.rules.is_empty() {
            let mut others = self.resolution.run(model, storage, &concerned, &self.leaving);
            others
                .sort_by_key(|part| (storage.key(part.entity), model.info(part.component).order()));
            let mut seen = FxHashSet::default();
            concerned.append(&mut others);
            concerned
                .retain(|&it| seen.insert(it) && storage.part(it.entity, it.component).is_some());
        }
        concerned
    }
}

fn fire_deactivated(
    model: &mut Model,
    core: &mut Core,
    concerned: &[ComponentRef],
    is_inactive: impl Fn(&Storage, ComponentRef) -> bool,
) {
    let is_due = |&part: &ComponentRef| {
        model.info(part.component).activated.get(part.slot()) && is_inactive(&core.storage, part)
    };
    for part in
        in_set_up_order(model, concerned.iter().copied().filter(is_due).collect()).into_iter().rev()
    {
        model.types[part.component.index()].activated.replace(part.slot(), false);
        model.fire(core, part, HookKind::Deactivated);
    }
}

/// Keeps those that have hooks in their order, but pulls what each depends on ahead of it.
pub(super) fn in_set_up_order(model: &Model, mut parts: Vec<ComponentRef>) -> Vec<ComponentRef> {
    parts.retain(|part| model.info(part.component).hooks.is_some());
    if parts.len() < 2 || model.rules.is_empty() {
        return parts;
    }
    let wanted: FxHashSet<ComponentRef> = parts.iter().copied().collect();
    let (mut ordered, mut entered) = (Vec::with_capacity(parts.len()), FxHashSet::default());
    // Each part is on the stack twice: to be entered, and below its dependencies to be put out.
    let mut stack: Vec<(ComponentRef, bool)> =
        parts.into_iter().rev().map(|part| (part, false)).collect();
    while let Some((part, is_ready)) = stack.pop() {
        if is_ready {
            ordered.extend(wanted.get(&part));
        } else if entered.insert(part) {
            stack.push((part, true));
            let info = model.info(part.component);
            let bound = info
                .rules
                .iter()
                .filter_map(|&rule| model.rules[rule].required_target(part.entity));
            let required =
                info.requires.iter().map(|&component| ComponentRef { component, ..part });
            stack.extend(
                bound.filter(|it| wanted.contains(it)).chain(required).rev().map(|it| (it, false)),
            );
        }
    }
    ordered
}

/// Whether a component exists, is not leaving, and neither it nor its row is switched off.
pub(super) fn is_part_active(
    storage: &Storage,
    part: ComponentRef,
    leaving: &FxHashSet<ComponentRef>,
) -> bool {
    let found = storage.part(part.entity, part.component);
    found.is_some_and(|(table, column, row)| !table.disabled.get(row) && !column.disabled.get(row))
        && !leaving.contains(&part)
}
