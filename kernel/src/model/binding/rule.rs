//! One binding field of one component type: what is on offer to it, and what each binder has of that.
//!
//! A component is *on offer* while it is active, of a matching type, and on an entity with the tag.
//! The offers of the whole world, or of one scene, are one list that all binders there share. Invariant: a
//! binder's list of descendants holds exactly the offers within its reach, in tree order.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::field::{BindingOptions, BindingSpec, Resolved, Source};
use super::sorted_list::SortedList;
use crate::base::bits::Bits;
use crate::base::{Entity, Key};
use crate::model::tags::Tags;
use crate::storage::{ComponentId, ComponentRef, Storage};

/// A component type that the rule matches.
struct Target {
    component: ComponentId,
    sort_key: Arc<str>,
    /// By entity slot.
    on_offer: Bits,
}

type SharedList = BTreeMap<(Key, Arc<str>, Entity), ComponentId>;

pub(crate) struct Rule {
    pub(super) binder: ComponentId,
    pub(super) spec: BindingSpec,
    /// By name.
    targets: Vec<Target>,
    /// Whether any of them has bindings itself, and so may be waiting for this binder to attach.
    pub(super) matches_binders: bool,
    /// By scene, or all under `None` if the source is the world. None of the lists is empty.
    shared: BTreeMap<Option<u32>, SharedList>,
    /// If the source is the scene, by entity slot: that of each binder and offer. It changes only while
    /// the entity's offers are withdrawn.
    scenes: Vec<Option<u32>>,
    /// For a binding to children, and for any other list but the shared one.
    lists: FxHashMap<Entity, SortedList<ComponentRef>>,
    /// By entity slot: whether the binder's field has been filled in, and a single one's target.
    written: Vec<Option<Option<ComponentRef>>>,
    /// The last search through ancestors: one of them, and the first offer at or above it. The next
    /// search mostly starts just below, so the binders of a deep subtree do not each go all the way up.
    shortcut: Mutex<Option<(Entity, Option<ComponentRef>)>>,
}

impl Rule {
    pub(super) fn new(binder: ComponentId, spec: BindingSpec) -> Self {
        let (targets, matches_binders, shared, scenes, lists, written, shortcut) =
            Default::default();
        Self { binder, spec, targets, matches_binders, shared, scenes, lists, written, shortcut }
    }

    fn options(&self) -> BindingOptions {
        self.spec.options
    }

    pub(crate) fn follows_tree(&self) -> bool {
        matches!(self.options().source, Source::Children | Source::Parents | Source::Scene)
    }

    pub(crate) fn follows_keys(&self) -> bool {
        matches!(self.options().source, Source::World | Source::Scene)
    }

    pub(crate) fn follows_scenes(&self) -> bool {
        self.options().source == Source::Scene
    }

    fn scene(&self, entity: Entity) -> Option<u32> {
        self.scenes.get(entity.index() as usize).copied().flatten()
    }

    pub(super) fn set_scene(&mut self, entity: Entity, scene: Option<u32>) {
        if self.scene(entity) != scene {
            let slot = entity.index() as usize;
            self.scenes.resize(self.scenes.len().max(slot + 1), None);
            self.scenes[slot] = scene;
        }
    }

    pub(super) fn add_target(
        &mut self,
        component: ComponentId,
        sort_key: Arc<str>,
        is_binder: bool,
    ) {
        let position = self.targets.partition_point(|other| other.sort_key <= sort_key);
        self.targets.insert(position, Target { component, sort_key, on_offer: Bits::default() });
        self.matches_binders |= is_binder;
    }

    pub(super) fn target_components(&self) -> impl Iterator<Item = ComponentId> {
        self.targets.iter().map(|target| target.component)
    }

    pub(super) fn accepts(&self, tags: &Tags, entity: Entity) -> bool {
        self.options().tag.is_none_or(|tag| tags.has(entity, tag))
    }

    fn offers_at(&self, storage: &Storage, slot: u32) -> impl Iterator<Item = ComponentRef> {
        let targets = self.targets.iter().filter(move |target| target.on_offer.get(slot as usize));
        targets.map(move |target| ComponentRef {
            entity: storage.entities.at(slot),
            component: target.component,
        })
    }

    /// The way up from a slot, as far as the rule reaches: to its targets, or from its binders.
    fn upwards<'a>(&self, storage: &'a Storage, slot: u32) -> impl Iterator<Item = u32> + use<'a> {
        let BindingOptions { source, include_owner, recursive, .. } = self.options();
        let (skipped, end) = match source {
            Source::Owner => (0, 1),
            _ => (usize::from(!include_owner), if recursive { usize::MAX } else { 2 }),
        };
        storage.tree.path(slot).take(end).skip(skipped)
    }

    /// The targets of a binding to the owner or to parents.
    fn search_upwards(
        &self,
        storage: &Storage,
        binder: Entity,
    ) -> impl Iterator<Item = ComponentRef> {
        self.upwards(storage, binder.index()).flat_map(move |slot| self.offers_at(storage, slot))
    }

    /// A binder's list, as last written.
    pub(super) fn list(&self, binder: Entity) -> impl Iterator<Item = ComponentRef> {
        let shared = self
            .shared
            .get(&self.scene(binder))
            .into_iter()
            .flatten()
            .map(|(&(_, _, entity), &component)| ComponentRef { entity, component });
        shared.chain(self.lists.get(&binder).into_iter().flat_map(SortedList::iter))
    }

    pub(super) fn first(&self, storage: &Storage, binder: Entity) -> Option<ComponentRef> {
        match self.options().source {
            Source::Parents if self.options().recursive => {
                let own = self.offers_at(storage, binder.index()).next();
                own.filter(|_| self.options().include_owner)
                    .or_else(|| self.first_from(storage, storage.parent(binder)?))
            }
            Source::Owner | Source::Parents => self.search_upwards(storage, binder).next(),
            Source::World | Source::Scene | Source::Children => self.list(binder).next(),
        }
    }

    /// The first offer at or above an entity.
    fn first_from(&self, storage: &Storage, start: Entity) -> Option<ComponentRef> {
        let mut shortcut = self.shortcut.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = |slot| match *shortcut {
            Some((known, first)) if known == storage.entities.at(slot) => Some(first),
            _ => self.offers_at(storage, slot).next().map(Some),
        };
        let first = storage.tree.path(start.index()).find_map(answer).flatten();
        shortcut.insert((start, first)).1
    }

    /// Notes that an entity has a new parent.
    pub(crate) fn moved(&mut self, storage: &Storage, entity: Entity) {
        let known = *self.shortcut.get_mut().unwrap_or_else(PoisonError::into_inner);
        if storage.tree.has_children(entity.index())
            || known.is_some_and(|(known, _)| known == entity)
        {
            self.shortcut = Mutex::default();
        }
    }

    pub(super) fn is_satisfied(&self, storage: &Storage, binder: Entity) -> bool {
        !self.options().required || self.first(storage, binder).is_some()
    }

    /// What a required single binding was last set to.
    pub(crate) fn required_target(&self, binder: Entity) -> Option<ComponentRef> {
        self.written.get(binder.index() as usize)?.flatten().filter(|_| self.options().required)
    }

    /// Puts a component on offer or takes it off. Returns whether that can matter to a binder.
    pub(super) fn set_offer(&mut self, storage: &Storage, part: ComponentRef, on: bool) -> bool {
        let position = |targets: &[Target], of| targets.iter().position(|it| it.component == of);
        let target =
            position(&self.targets, part.component).expect("the rule matches the component");
        if self.targets[target].on_offer.replace(part.slot(), on) == on {
            return false;
        }
        self.shortcut = Mutex::default();
        match self.options().source {
            Source::World | Source::Scene => {
                let key = storage.key(part.entity).expect("the entity exists");
                let entry = (key, self.targets[target].sort_key.clone(), part.entity);
                let scene = self.scene(part.entity);
                let shared = self.shared.entry(scene).or_default();
                shared.remove(&entry);
                let is_first = shared.first_key_value().is_none_or(|(first, _)| entry < *first);
                let matters = shared.is_empty() || (is_first && !self.spec.is_list);
                shared.extend(on.then_some((entry, part.component)));
                if shared.is_empty() {
                    self.shared.remove(&scene);
                }
                return matters;
            }
            Source::Children if !self.lists.is_empty() => {
                for slot in self.upwards(storage, part.entity.index()) {
                    let Some(list) = self.lists.get_mut(&storage.entities.at(slot)) else {
                        continue;
                    };
                    list.set(part, on, |a, b| {
                        let by_name = || {
                            position(&self.targets, a.component)
                                .cmp(&position(&self.targets, b.component))
                        };
                        storage.tree.compare(a.entity.index(), b.entity.index()).then_with(by_name)
                    });
                }
            }
            _ => {}
        }
        true
    }

    /// Adds the binders that can reach any of the entities whose offers `changed`, some more than once.
    pub(super) fn find_binders(
        &self,
        storage: &Storage,
        changed: impl Iterator<Item = Entity>,
        found: &mut Vec<ComponentRef>,
    ) {
        let mut consider = |entity| {
            found.extend(
                storage
                    .part(entity, self.binder)
                    .map(|_| ComponentRef { entity, component: self.binder }),
            );
        };
        match self.options().source {
            Source::World | Source::Scene => {
                let tables =
                    storage.tables.iter().filter(|table| table.column(self.binder).is_some());
                tables.flat_map(|table| table.entities()).copied().for_each(consider);
            }
            Source::Children if self.lists.is_empty() => {}
            Source::Owner | Source::Children => {
                let mut passed = FxHashSet::default();
                for entity in changed {
                    // Whoever passed a slot before has also seen all above it, if the rule goes that far.
                    let is_new = |&slot: &u32| !self.options().recursive || passed.insert(slot);
                    let slots = self.upwards(storage, entity.index()).take_while(is_new);
                    slots.for_each(|slot| consider(storage.entities.at(slot)));
                }
            }
            Source::Parents => {
                let mut opened = FxHashSet::default();
                for entity in changed {
                    self.for_each_below(storage, entity.index(), &mut opened, |slot| {
                        consider(storage.entities.at(slot))
                    });
                }
            }
        }
    }

    /// Visits the slots from which a binding to parents can reach `root`, unless they lie below one
    /// that was `opened` before.
    fn for_each_below(
        &self,
        storage: &Storage,
        root: u32,
        opened: &mut FxHashSet<u32>,
        mut visit: impl FnMut(u32),
    ) {
        let BindingOptions { include_owner, recursive, .. } = self.options();
        let mut next = Some(root);
        while let Some(slot) = next {
            if slot != root || include_owner {
                visit(slot);
            }
            // A nearer offer hides this one from a single binding.
            let shines_through =
                || self.spec.is_list || self.offers_at(storage, slot).next().is_none();
            let descend = storage.tree.has_children(slot)
                && (slot == root || (recursive && shines_through()));
            next = storage.tree.after(slot, root, descend && opened.insert(slot));
        }
    }

    /// Starts keeping a binder's list, if it is new, and notes that its field is yet to be written.
    pub(super) fn open(&mut self, storage: &Storage, binder: Entity) {
        let slot = binder.index();
        self.written.resize(self.written.len().max(slot as usize + 1), None);
        self.written[slot as usize] = None;
        let BindingOptions { source, include_owner, recursive, .. } = self.options();
        if source == Source::Children && !self.lists.contains_key(&binder) {
            let reach = std::iter::successors(Some(slot), |&at| {
                storage.tree.after(at, slot, recursive || at == slot)
            });
            let offers = reach
                .skip(usize::from(!include_owner))
                .flat_map(|slot| self.offers_at(storage, slot));
            self.lists.insert(binder, SortedList::new(offers.collect()));
        }
    }

    pub(super) fn close(&mut self, binder: Entity) {
        self.lists.remove(&binder);
        self.written[binder.index() as usize] = None;
    }

    /// Brings a binder's field, and its list, up to date. This is rule number `number`.
    pub(super) fn write(&mut self, storage: &mut Storage, number: usize, binder: Entity) {
        let is_list = self.spec.is_list;
        if is_list && matches!(self.options().source, Source::Owner | Source::Parents) {
            self.lists
                .insert(binder, SortedList::new(self.search_upwards(storage, binder).collect()));
        }
        let first = if is_list { None } else { self.first(storage, binder) };
        if self.written[binder.index() as usize].replace(first) != Some(first) {
            (self.spec.write)(storage, binder, Resolved { first, list: (number, binder) });
        }
    }
}
