//! The component model: hierarchy, tags, lifecycle hooks, bindings and disposal.
//!
//! Storage moves the data. Around each operation that concerns it, the model *settles*: it compares
//! what is active now with what bindings and hooks were last told, and tells them the difference.
//!
//! A component type is *managed* if it has hooks or bindings, or a binding can match it. An entity with
//! no managed component, relative or tag never comes here.

mod arrival;
mod behaviour;
mod binding;
mod disposal;
mod hierarchy;
mod hooks;
mod operations;
mod propagate;
mod settle;
mod tags;
mod update;

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use arrival::{Occasion, Standing};
pub(crate) use behaviour::Behaviour;
pub use behaviour::{Description, Fallback};
pub use binding::{
    Binding, BindingList, BindingOptions, BindingState, Source, Through, ThroughMut,
};
pub use hierarchy::Hierarchy;
pub use hooks::{Hook, Hooks};
pub(crate) use propagate::propagation;
pub use tags::Name;
pub use update::Update;

use crate::storage::bits::Bits;
use crate::storage::{ComponentId, TableId};
use crate::system::RowCode;
use crate::world::{Code, Epoch};
use crate::{Entity, World};

/// One component of one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub(crate) entity: Entity,
    pub(crate) component: ComponentId,
}

impl Part {
    fn slot(self) -> usize {
        self.entity.index() as usize
    }
}

/// What the model knows of a component type. Its bitsets are by entity slot.
struct Kind {
    name: Arc<str>,
    /// Sorts by name, and is different for each type.
    sort_key: Arc<str>,
    behaviour: Behaviour,
    requires: Vec<ComponentId>,
    /// The longest chain of requirements below it.
    depth: usize,
    /// The rules of its own bindings.
    rules: Vec<usize>,
    /// The rules that can match it.
    matched_by: Vec<usize>,
    /// Whose hooks last heard `activated`.
    activated: Bits,
    /// Its own switch, if it has bindings: its column's bit then also says that it is not attached.
    switched_off: Bits,
}

impl Kind {
    fn is_managed(&self) -> bool {
        self.behaviour.hooks.is_some() || !self.rules.is_empty() || !self.matched_by.is_empty()
    }

    /// Components are set up in this order, and torn down in its reverse.
    fn order(&self) -> (usize, &str) {
        (self.depth, &self.sort_key)
    }
}

/// A component type that updates itself.
pub(crate) struct Updater {
    pub(crate) name: Arc<str>,
    sort_key: Arc<str>,
    pub(crate) code: Code,
    pub(crate) system: fn() -> RowCode,
}

#[derive(Default)]
pub(crate) struct Model {
    /// By component.
    kinds: Vec<Kind>,
    /// How many types are known, if none of them is managed; else `usize::MAX`.
    plain_kinds: usize,
    /// By table: its managed components, in the order of set-up.
    managed: Vec<Vec<ComponentId>>,
    rules: Vec<binding::Rule>,
    /// The types and traits that systems read through bindings.
    read_through: FxHashSet<TypeId>,
    /// By name.
    pub(crate) updaters: Vec<Updater>,
    /// An entity's own switch, if it has a parent: its row's bit then also follows its ancestors.
    switched_off: Bits,
    tags: tags::Tags,
    pub(crate) disposals: disposal::Disposals,
    hook_commands: hooks::HookCommands,
    /// While a saved world is rebuilt, no hook is called.
    pub(crate) muffled: bool,
    /// The last batch of managed entities, which their hooks may have moved from their table.
    spawned: Vec<Entity>,
}

impl Model {
    fn kind(&self, component: ComponentId) -> &Kind {
        &self.kinds[component.index()]
    }
}

impl World {
    /// Whether no component type is managed.
    #[inline]
    fn is_plain(&self) -> bool {
        self.model.plain_kinds == self.storage.registry.len()
    }

    /// Whether a table has a managed component.
    #[inline]
    pub(crate) fn manages(&mut self, table: TableId) -> bool {
        !self.is_plain() && !self.managed_in(table).is_empty()
    }

    #[inline(never)]
    fn managed_in(&mut self, table: TableId) -> &[ComponentId] {
        self.catch_up();
        &self.model.managed[table.index()]
    }

    /// Takes in the component types and tables that storage has met since the last call.
    #[inline]
    pub(crate) fn catch_up(&mut self) {
        if self.model.kinds.len() != self.storage.registry.len() {
            self.take_in_kinds();
        }
        while let Some(table) = self.storage.tables.get(self.model.managed.len()) {
            let model = &mut self.model;
            let mut managed: Vec<_> =
                table.components().filter(|&it| model.kind(it).is_managed()).collect();
            managed.sort_by_key(|&component| model.kind(component).order());
            model.managed.push(managed);
        }
    }

    #[cold]
    fn take_in_kinds(&mut self) {
        let first_new = self.model.kinds.len();
        // Looking at a type's requirements may register more types.
        while let Some(component) = self.storage.registry.ids().nth(self.model.kinds.len()) {
            let requires = self.storage.registry.required_by(component);
            let described = self.storage.registry.component(component);
            let (name, behaviour) =
                (Arc::<str>::from(&*described.name), (described.ops.behaviour)());
            let sort_key = Arc::<str>::from(format!("{name} {}", (described.declaration.path)()));
            if let Some(system) = behaviour.update {
                let updater = Updater {
                    name: format!("{name}::update").into(),
                    sort_key: sort_key.clone(),
                    code: Code(behaviour.id, (described.declaration.path)()),
                    system,
                };
                let position =
                    self.model.updaters.partition_point(|other| other.sort_key <= sort_key);
                self.model.updaters.insert(position, updater);
            }
            if behaviour.readable_as().any(|target| self.model.read_through.contains(&target)) {
                // The systems that read through such bindings now have another column to claim.
                self.epoch = Epoch::new();
            }
            let (rules, matched_by, activated, switched_off) = Default::default();
            self.model.kinds.push(Kind {
                name,
                sort_key,
                behaviour,
                requires,
                depth: 0,
                rules,
                matched_by,
                activated,
                switched_off,
            });
        }
        self.model.measure_depths(first_new);
        self.take_in_rules(first_new);
        let model = &mut self.model;
        model.managed.clear();
        model.plain_kinds =
            if model.kinds.iter().any(Kind::is_managed) { usize::MAX } else { model.kinds.len() };
    }
}

impl Model {
    /// A chain is no longer than the number of new types. One with a cycle is refused before any use.
    fn measure_depths(&mut self, first_new: usize) {
        for _ in first_new..self.kinds.len() {
            for kind in first_new..self.kinds.len() {
                let below = self.kinds[kind].requires.iter().map(|&it| self.kind(it).depth + 1);
                self.kinds[kind].depth = below.max().unwrap_or(0);
            }
        }
    }
}
