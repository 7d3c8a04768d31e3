//! The component model: hierarchy, tags, scenes, lifecycle hooks, bindings and disposal.
//!
//! Storage moves the data. Around each operation that concerns it, the model *settles*: it compares
//! what is active now with what bindings and hooks were last told, and tells them the difference.
//!
//! A component type is *managed* if it has hooks or bindings, or a binding can match it. An entity with
//! no managed component, relative or tag never comes here.
//!
//! An operation fires hooks, but leaves their commands waiting, since those take the whole world. The
//! world applies them before its call returns.

mod attributes;
mod binding;
mod disposal;
mod entity_map;
mod hierarchy;
mod hook_commands;
mod hooks;
mod operations;
mod propagate;
mod scenes;
mod settle;
mod tags;
mod update;

use std::any::TypeId;
use std::sync::Arc;

pub(crate) use attributes::{AddedBy, Attributes};
pub use binding::{
    Binding, BindingList, BindingOptions, BindingState, Source, Through, ThroughMut,
};
pub(crate) use entity_map::EntityMap;
pub use hierarchy::Hierarchy;
pub(crate) use hook_commands::HookCommands;
pub use hooks::{Hook, Hooks};
pub(crate) use propagate::propagation;
use rustc_hash::FxHashSet;
pub(crate) use scenes::Scenes;
pub use tags::Name;
pub use update::Update;

use crate::access::{Core, SystemType};
use crate::base::bits::Bits;
use crate::storage::{ComponentId, ComponentType, Storage, Table, TableId, TypeTraits};
use crate::system::RowCode;

/// What the model knows of a component type. Its bitsets are by entity slot.
struct ComponentInfo {
    name: Arc<str>,
    /// Sorts by name, and is different for each type.
    sort_key: Arc<str>,
    traits: TypeTraits,
    hooks: Option<hooks::CallHook>,
    requires: Vec<ComponentId>,
    /// The longest chain of requirements below it.
    depth: usize,
    /// The rules of its own bindings.
    rules: Vec<usize>,
    /// The rules that can match it.
    matched_by: Vec<usize>,
    /// The entities on which this component has heard `activated`, and not `deactivated` since.
    activated: Bits,
    /// Where a type with bindings is switched off. Its column's bit cannot tell, being also set while
    /// it is not attached.
    switched_off: Bits,
}

impl ComponentInfo {
    fn is_managed(&self) -> bool {
        self.hooks.is_some() || !self.rules.is_empty() || !self.matched_by.is_empty()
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
    pub(crate) code: SystemType,
    pub(crate) system: fn() -> RowCode,
}

/// The state of the component model. Each method takes the core, or the storage, that it belongs to.
#[derive(Default)]
pub(crate) struct Model {
    /// By component.
    types: Vec<ComponentInfo>,
    /// The number of known types while none is managed, else `usize::MAX`, so that `is_plain` is one
    /// comparison.
    plain_types: usize,
    /// By table: its managed components, in the order of set-up.
    managed: Vec<Vec<ComponentId>>,
    rules: Vec<binding::Rule>,
    /// The types and traits that systems read through bindings.
    read_through: FxHashSet<TypeId>,
    /// By name.
    pub(crate) updaters: Vec<Updater>,
    /// Which children, and members of scenes that are left, are switched off themselves. A row's bit
    /// cannot tell that of them. For any other entity this bit means nothing.
    switched_off: Bits,
    pub(crate) scenes: Scenes,
    /// How often a command could not give an entity its parent, which was gone, and so left it without any.
    pub(crate) orphans: u64,
    pub(crate) tags: tags::Tags,
    pub(crate) disposals: disposal::Disposals,
    pub(crate) hook_commands: HookCommands,
    /// While a saved world is rebuilt, no hook is called.
    pub(crate) hooks_off: bool,
}

impl Model {
    fn info(&self, component: ComponentId) -> &ComponentInfo {
        &self.types[component.index()]
    }

    /// Whether no component type is managed.
    #[inline]
    fn is_plain(&self, storage: &Storage) -> bool {
        self.plain_types == storage.registry.len()
    }

    /// Whether a table has a managed component.
    #[inline]
    pub(crate) fn manages(&mut self, core: &mut Core, table: TableId) -> bool {
        !self.is_plain(&core.storage) && !self.managed_in(core, table).is_empty()
    }

    #[inline(never)]
    fn managed_in(&mut self, core: &mut Core, table: TableId) -> &[ComponentId] {
        self.sync_with_storage(core);
        &self.managed[table.index()]
    }

    /// Looks at the component types and tables that storage has met since the last call.
    #[inline]
    pub(crate) fn sync_with_storage(&mut self, core: &mut Core) {
        if self.types.len() != core.storage.registry.len() {
            self.add_new_types(core);
        }
        while let Some(table) = core.storage.tables.get(self.managed.len()) {
            self.add_table(table);
        }
    }

    #[cold]
    fn add_table(&mut self, table: &Table) {
        let mut managed: Vec<_> =
            table.components().filter(|&it| self.info(it).is_managed()).collect();
        managed.sort_by_key(|&component| self.info(component).order());
        self.managed.push(managed);
    }

    #[cold]
    fn add_new_types(&mut self, core: &mut Core) {
        let (first_new, mut bindings) = (self.types.len(), Vec::new());
        // Looking at a type's requirements may register more types.
        while let Some(component) = core.storage.registry.ids().nth(self.types.len()) {
            let requires = core.storage.registry.required_by(component);
            let ComponentType { name, declaration, ops, .. } =
                core.storage.registry.component(component);
            let (name, path, mut traits) =
                (Arc::<str>::from(&**name), (declaration.path)(), (ops.traits)());
            let sort_key = Arc::<str>::from(format!("{name} {path}"));
            if let Some(update::MakeSystem(system)) = traits.take_extensions().last() {
                let updater = Updater {
                    name: format!("{name}::update").into(),
                    sort_key: sort_key.clone(),
                    code: SystemType(declaration.id, path),
                    system,
                };
                let position = self.updaters.partition_point(|other| other.sort_key <= sort_key);
                self.updaters.insert(position, updater);
            }
            if traits.readable_as().any(|target| self.read_through.contains(&target)) {
                // The systems that read through such bindings now have another column to claim.
                core.end_epoch();
            }
            bindings.extend(traits.take_extensions().map(|spec| (component, spec)));
            let hooks = traits.take_extensions().last();
            let (depth, rules, matched_by, activated, switched_off) = Default::default();
            self.types.push(ComponentInfo {
                name,
                sort_key,
                traits,
                hooks,
                requires,
                depth,
                rules,
                matched_by,
                activated,
                switched_off,
            });
        }
        self.measure_depths(first_new);
        self.add_new_rules(&core.storage, first_new, bindings);
        self.managed.clear();
        let is_any_managed = self.types.iter().any(ComponentInfo::is_managed);
        self.plain_types = if is_any_managed { usize::MAX } else { self.types.len() };
    }

    /// A chain is no longer than the number of new types. One with a cycle is refused before any use.
    fn measure_depths(&mut self, first_new: usize) {
        for _ in first_new..self.types.len() {
            for info in first_new..self.types.len() {
                let below = self.types[info].requires.iter().map(|&it| self.info(it).depth + 1);
                self.types[info].depth = below.max().unwrap_or(0);
            }
        }
    }
}
