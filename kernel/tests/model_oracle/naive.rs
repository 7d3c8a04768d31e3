//! The component model's rules, with everything worked out from scratch whenever it is asked for.

use std::collections::{BTreeMap, BTreeSet};

use throng::__private::Source;
use throng::prelude::*;

use crate::components::{BINDERS, Heard, PLAIN, REQUIRER, kinds, options};

/// A number stands for a kind of component.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Spawn(usize),
    Despawn(Entity),
    Dispose(Entity),
    Insert(Entity, usize),
    Remove(Entity, usize),
    DisposeComponent(Entity, usize),
    Enable(Entity, bool),
    EnableComponent(Entity, usize, bool),
    SetParent(Entity, Option<Entity>),
    PlaceBefore(Entity, Entity),
    Tag(Entity, bool),
    SetKey(Entity, Key),
    Duplicate(Entity),
    /// Scenes go by number, in the order of loading.
    Load(usize, Layout),
    Enter(usize, bool),
    Unload(usize),
    AddToScene(Entity, usize),
    SpawnTemplate,
}

/// A scene of three entities, and of a template with a child.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) entities: [usize; 3],
    pub(crate) template: [usize; 2],
    pub(crate) second_is_child: bool,
    pub(crate) third_is_disabled: bool,
    pub(crate) is_entered: bool,
}

type Part = (Entity, usize);

#[derive(Clone, Default)]
struct Record {
    parent: Option<Entity>,
    children: Vec<Entity>,
    disabled: bool,
    /// Its own, which it keeps wherever it is moved.
    scene: Option<usize>,
    tagged: bool,
    key: Option<Key>,
    /// With each one's own switch.
    components: BTreeMap<usize, bool>,
}

#[derive(Default)]
pub(crate) struct Naive {
    entities: BTreeMap<Entity, Record>,
    generations: Vec<u64>,
    scenes: BTreeMap<usize, Layout>,
    disposed_entities: BTreeSet<Entity>,
    disposed_parts: BTreeSet<Part>,
    /// What the hooks have said: the components that exist, and whether each is active.
    told: BTreeMap<Part, bool>,
    /// The lives that should have begun, and the updates that should have run, since the last comparison.
    added: Vec<Part>,
    /// Bindings decide the order among those of several entities.
    added_several: bool,
    updated: Vec<Part>,
    clicks: Vec<(&'static str, Entity)>,
    pub(crate) ignores_tags: bool,
    pub(crate) ignores_scenes: bool,
}

impl Naive {
    pub(crate) fn living(&self) -> Vec<Entity> {
        self.entities.keys().copied().collect()
    }

    pub(crate) fn scenes(&self) -> Vec<usize> {
        self.scenes.keys().copied().collect()
    }

    /// The entity and its descendants.
    fn subtree(&self, entity: Entity) -> Vec<Entity> {
        [vec![entity], self.descendants(entity)].concat()
    }

    /// The keys of copies are random.
    pub(crate) fn can_predict_a_copy(&self, entity: Entity) -> bool {
        self.subtree(entity).iter().all(|it| self.entities[it].key.is_none())
    }

    fn scene_of(&self, entity: Entity) -> Option<usize> {
        [vec![entity], self.ancestors(entity)]
            .concat()
            .iter()
            .find_map(|it| self.entities[it].scene)
    }

    fn record(&mut self, entity: Entity) -> &mut Record {
        self.entities.get_mut(&entity).unwrap()
    }

    fn ancestors(&self, entity: Entity) -> Vec<Entity> {
        std::iter::successors(self.entities[&entity].parent, |it| self.entities[it].parent)
            .collect()
    }

    fn descendants(&self, entity: Entity) -> Vec<Entity> {
        let with_subtree = |&child: &Entity| [vec![child], self.descendants(child)].concat();
        self.entities[&entity].children.iter().flat_map(with_subtree).collect()
    }

    fn is_active(&self, entity: Entity) -> bool {
        let is_on =
            |it: &Record| !it.disabled && it.scene.is_none_or(|it| self.scenes[&it].is_entered);
        self.ancestors(entity).iter().chain([&entity]).all(|it| is_on(&self.entities[it]))
    }

    fn targets(&self, (entity, kind): Part, active: &BTreeSet<Part>) -> Vec<Part> {
        let (options, record) = (options(kind), &self.entities[&entity]);
        let mut places = match (options.source, options.recursive) {
            (Source::Owner, _) => vec![entity],
            (Source::World | Source::Scene, _) => self.living(),
            (Source::Children, true) => self.descendants(entity),
            (Source::Children, false) => record.children.clone(),
            (Source::Parents, true) => self.ancestors(entity),
            (Source::Parents, false) => record.parent.into_iter().collect(),
        };
        match options.source {
            Source::World | Source::Scene => {
                places.sort_by_key(|it| self.entities[it].key.unwrap_or(Key(it.to_bits())))
            }
            Source::Children | Source::Parents if options.include_owner => places.insert(0, entity),
            _ => {}
        }
        if options.source == Source::Scene && !self.ignores_scenes {
            places.retain(|&it| self.scene_of(it) == self.scene_of(entity));
        }
        places.retain(|it| self.entities[it].tagged || !options.tagged || self.ignores_tags);
        let matches = places.into_iter().flat_map(|place| {
            let mut parts: Vec<Part> =
                active.range((place, 0)..=(place, usize::MAX)).copied().collect();
            parts.retain(|&(_, kind)| kind == PLAIN[0] || !options.is_exact);
            parts.sort_by_key(|&(_, kind)| kinds()[kind].name);
            parts
        });
        matches.take(if options.is_list { usize::MAX } else { 1 }).collect()
    }

    fn is_unresolved(&self, part: Part, active: &BTreeSet<Part>) -> bool {
        part.1 < BINDERS && options(part.1).required && self.targets(part, active).is_empty()
    }

    /// All that is enabled, less whatever lacks a target, until nothing does.
    fn active_parts(&self) -> BTreeSet<Part> {
        let entities = self.entities.iter().filter(|&(&entity, _)| self.is_active(entity));
        let enabled = entities.flat_map(|(&entity, it)| {
            it.components.iter().filter(|it| *it.1).map(move |it| (entity, *it.0))
        });
        let mut active: BTreeSet<Part> = enabled.collect();
        while let Some(&part) = active.iter().find(|&&part| self.is_unresolved(part, &active)) {
            active.remove(&part);
        }
        active
    }

    fn insert(&mut self, entity: Entity, kind: usize) {
        if kind == REQUIRER && !self.entities[&entity].components.contains_key(&PLAIN[0]) {
            self.insert(entity, PLAIN[0]);
        }
        self.record(entity).components.entry(kind).or_insert(true);
        self.disposed_parts.remove(&(entity, kind));
        self.added.push((entity, kind));
    }

    fn spawn(&mut self, kind: usize, scene: Option<usize>) -> Entity {
        let entity = self.next_id();
        self.entities.insert(entity, Record { scene, ..Record::default() });
        self.insert(entity, kind);
        self.added_several |= scene.is_some();
        entity
    }

    /// Copies a subtree, and returns the copy of its root, which has no parent.
    fn copy(&mut self, original: Entity) -> Entity {
        let (copy, record) = (self.next_id(), self.entities[&original].clone());
        self.added.extend(record.components.keys().map(|&kind| (copy, kind)));
        self.entities.insert(copy, Record { parent: None, children: Vec::new(), ..record });
        for child in record.children {
            let child = self.copy(child);
            self.relink(child, Some(copy), None);
        }
        copy
    }

    fn relink(&mut self, entity: Entity, parent: Option<Entity>, next: Option<Entity>) {
        if let Some(old) = std::mem::replace(&mut self.record(entity).parent, parent) {
            self.record(old).children.retain(|&child| child != entity);
        }
        if let Some(children) = parent.map(|parent| &mut self.record(parent).children) {
            children.insert(
                children.iter().position(|&it| Some(it) == next).unwrap_or(children.len()),
                entity,
            );
        }
    }

    /// The lowest free slot, in its next generation.
    fn next_id(&mut self) -> Entity {
        let slot =
            (0..).find(|&slot| self.entities.keys().all(|it| it.index() as usize != slot)).unwrap();
        self.generations.resize(self.generations.len().max(slot + 1), 0);
        self.generations[slot] += 1;
        Entity::from_bits(self.generations[slot] << 32 | slot as u64).unwrap()
    }

    /// Whether the operation would be accepted.
    pub(crate) fn allows(&self, operation: Operation) -> bool {
        let has = |entity, kind| self.entities[&entity].components.contains_key(&kind);
        let is_within = |inner, outer| inner == outer || self.ancestors(inner).contains(&outer);
        match operation {
            Operation::Remove(entity, kind) => !(kind == PLAIN[0] && has(entity, REQUIRER)),
            Operation::EnableComponent(entity, kind, _) => has(entity, kind),
            Operation::SetParent(entity, Some(parent)) => !is_within(parent, entity),
            Operation::PlaceBefore(entity, sibling) => {
                self.entities[&sibling].parent.is_some_and(|it| !is_within(it, entity))
            }
            Operation::SetKey(entity, key) => {
                self.entities.iter().all(|(&id, it)| id == entity || it.key != Some(key))
            }
            Operation::SpawnTemplate => !self.scenes.is_empty(),
            _ => true,
        }
    }

    pub(crate) fn apply(&mut self, operation: Operation) {
        match operation {
            Operation::Spawn(kind) => _ = self.spawn(kind, None),
            Operation::Despawn(entity) => {
                self.relink(entity, None, None);
                self.descendants(entity)
                    .iter()
                    .chain([&entity])
                    .for_each(|it| _ = self.entities.remove(it));
            }
            Operation::Dispose(entity) => _ = self.disposed_entities.insert(entity),
            Operation::Insert(entity, kind) => self.insert(entity, kind),
            Operation::Remove(entity, kind) => {
                self.record(entity).components.remove(&kind);
                self.disposed_parts.remove(&(entity, kind));
            }
            Operation::DisposeComponent(entity, kind) => {
                let has = self.entities[&entity].components.contains_key(&kind);
                self.disposed_parts.extend(has.then_some((entity, kind)));
            }
            Operation::Enable(entity, on) => self.record(entity).disabled = !on,
            Operation::EnableComponent(entity, kind, on) => {
                _ = self.record(entity).components.insert(kind, on)
            }
            Operation::SetParent(entity, parent) => self.relink(entity, parent, None),
            Operation::PlaceBefore(entity, sibling) if entity == sibling => {}
            Operation::PlaceBefore(entity, sibling) => {
                self.relink(entity, self.entities[&sibling].parent, Some(sibling))
            }
            Operation::Tag(entity, on) => self.record(entity).tagged = on,
            Operation::SetKey(entity, key) => self.record(entity).key = Some(key),
            Operation::Duplicate(entity) => {
                let (copy, parent) = (self.copy(entity), self.entities[&entity].parent);
                let siblings = parent.iter().flat_map(|it| &self.entities[it].children);
                let next = siblings.copied().skip_while(|&it| it != entity).nth(1);
                self.relink(copy, parent, next);
                self.added_several = true;
            }
            Operation::Load(scene, layout) => {
                self.scenes.insert(scene, layout);
                let [first, second, third] = layout.entities.map(|it| self.spawn(it, Some(scene)));
                self.relink(second, layout.second_is_child.then_some(first), None);
                self.record(third).disabled = layout.third_is_disabled;
            }
            Operation::Enter(scene, on) => self.scenes.get_mut(&scene).unwrap().is_entered = on,
            Operation::Unload(scene) => {
                while let Some((&it, _)) = self.entities.iter().find(|it| it.1.scene == Some(scene))
                {
                    self.apply(Operation::Despawn(it));
                }
                self.scenes.remove(&scene);
            }
            Operation::AddToScene(entity, scene) => {
                self.subtree(entity).into_iter().for_each(|it| self.record(it).scene = Some(scene));
            }
            Operation::SpawnTemplate => {
                let (&scene, layout) = self.scenes.iter().max_by_key(|it| it.1.is_entered).unwrap();
                let [root, child] = layout.template.map(|kind| self.spawn(kind, Some(scene)));
                self.relink(child, Some(root), None);
            }
        }
    }

    /// Expects an event to go up from `target` through the entities with an active plain component.
    pub(crate) fn click(&mut self, target: Entity) {
        let active = self.active_parts();
        for entity in [vec![target], self.ancestors(target)].concat() {
            if PLAIN.iter().any(|&kind| active.contains(&(entity, kind))) {
                self.clicks.push(("click", entity));
                if self.entities[&entity].tagged {
                    return;
                }
            }
        }
        self.clicks.push(("click at the world", target));
    }

    /// A step: the updates, then a command on a short-lived entity, then the disposals.
    pub(crate) fn step(&mut self, operation: Operation) {
        self.updated = self.active_parts().into_iter().filter(|part| part.1 == REQUIRER).collect();
        self.next_id();
        self.apply(operation);
        for entity in std::mem::take(&mut self.disposed_entities) {
            if self.entities.contains_key(&entity) {
                self.apply(Operation::Despawn(entity));
            }
        }
        for (entity, kind) in std::mem::take(&mut self.disposed_parts) {
            self.entities.get_mut(&entity).map(|record| record.components.remove(&kind));
        }
    }

    /// Checks the order of one direct call's hooks. A requirer comes after what it requires. A child comes
    /// after its parent, unless a binding may pull it ahead. Teardown goes the other way. No kind of hook
    /// fires again after the next kind has begun.
    pub(crate) fn check_order(&self, hooks: &[Heard]) -> Result<(), String> {
        let pulls = |&(_, _, kind): &Heard| kind < BINDERS;
        let in_tree_order = !hooks.iter().any(pulls);
        for (position, earlier) in hooks.iter().enumerate() {
            let is_overdue = |later: &&Heard| {
                matches!((earlier.0, later.0), ("removing", "deactivated") | ("activated", "added"))
            };
            if let Some(later) = hooks[position + 1..].iter().find(is_overdue) {
                return Err(format!("{earlier:?} came before {later:?}"));
            }
            for later in hooks[position + 1..].iter().filter(|later| later.0 == earlier.0) {
                let is_set_up = matches!(earlier.0, "added" | "activated");
                let (first, second) = if is_set_up { (earlier, later) } else { (later, earlier) };
                let needs = (first.1, first.2, second.2) == (second.1, REQUIRER, PLAIN[0]);
                let descends = self.entities.contains_key(&first.1)
                    && self.ancestors(first.1).contains(&second.1);
                if needs || (descends && in_tree_order) {
                    return Err(format!("{earlier:?} came before {later:?}"));
                }
            }
        }
        Ok(())
    }

    /// Checks that each hook may follow the last one of its component.
    fn hear(&mut self, hooks: Vec<Heard>) -> Result<(), String> {
        let (mut added, mut updated, mut clicks) = (Vec::new(), Vec::new(), Vec::new());
        for (hook, entity, kind) in hooks {
            let part = (entity, kind);
            match (hook, self.told.get(&part)) {
                ("added", None) => {
                    added.extend(self.told.insert(part, false).is_none().then_some(part))
                }
                ("activated", Some(false)) | ("deactivated", Some(true)) => {
                    _ = self.told.insert(part, hook == "activated")
                }
                ("removing", Some(false)) => _ = self.told.remove(&part),
                ("click" | "click at the world", _) => clicks.push((hook, entity)),
                ("update", Some(true)) => updated.push(part),
                (_, state) => return Err(format!("{hook} for {part:?} in the state {state:?}")),
            }
        }
        updated.sort();
        if std::mem::take(&mut self.added_several) {
            added.sort();
            self.added.sort();
        }
        same("added", added, std::mem::take(&mut self.added))?;
        same("an event's way", clicks, std::mem::take(&mut self.clicks))?;
        same("updated", updated, std::mem::take(&mut self.updated))
    }

    pub(crate) fn compare(&mut self, world: &World, hooks: Vec<Heard>) -> Result<(), String> {
        self.hear(hooks)?;
        let (active, hierarchy) = (self.active_parts(), world.hierarchy());
        same("entities", world.len(), self.entities.len())?;
        let scenes: BTreeMap<_, usize> =
            world.scenes().map(|(id, name)| (id, name.parse().unwrap())).collect();
        same(
            "scenes",
            Vec::from_iter(scenes.iter().map(|(&id, &it)| (it, world.is_scene_entered(id)))),
            Vec::from_iter(self.scenes.iter().map(|(&it, layout)| (it, layout.is_entered))),
        )?;
        let mut parts = BTreeMap::new();
        for (&entity, record) in &self.entities {
            same(
                "relatives",
                (hierarchy.parent(entity), hierarchy.descendants(entity).collect()),
                (record.parent, self.descendants(entity)),
            )?;
            same("its scene", world.scene_of(entity).map(|id| scenes[&id]), self.scene_of(entity))?;
            let flags = [
                world.is_enabled(entity),
                world.is_active(entity),
                hierarchy.has_tag(entity, "marked"),
            ];
            same(
                "an entity's flags",
                flags,
                [!record.disabled, self.is_active(entity), record.tagged],
            )?;
            let unresolved = record
                .components
                .keys()
                .filter(|&&kind| self.is_unresolved((entity, kind), &active));
            same("unresolved bindings", world.unresolved(entity).len(), unresolved.count())?;
            for (&kind, &enabled) in &record.components {
                let (part, calls) = ((entity, kind), &kinds()[kind]);
                parts.insert(part, active.contains(&part));
                same(
                    "a component's flags",
                    (part, (calls.state)(world, entity)),
                    (part, (enabled, parts[&part])),
                )?;
                let targets = if kind < BINDERS { self.targets(part, &active) } else { Vec::new() };
                same(
                    "targets",
                    (part, (calls.get)(world, entity).map(|it| it.targets(world))),
                    (part, Some(targets)),
                )?;
            }
        }
        same("what hooks were told", &self.told, &parts)
    }
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, real: T, expected: T) -> Result<(), String> {
    if real == expected { Ok(()) } else { Err(format!("{what}: {real:?}, not {expected:?}")) }
}
