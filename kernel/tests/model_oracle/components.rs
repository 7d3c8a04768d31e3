//! The kinds of component: a binder for each combination of options, two plain ones, and a requirer.

use std::sync::LazyLock;
use std::sync::Mutex;

use throng::__private::Source;
use throng::Schema;
use throng::prelude::*;

/// 11 places to look in × required × exact or trait × tag × one or a list.
pub(crate) const BINDERS: usize = 176;
/// An exact binding is to the first.
pub(crate) const PLAIN: [usize; 2] = [BINDERS, BINDERS + 1];
/// It requires the first plain kind.
pub(crate) const REQUIRER: usize = BINDERS + 2;

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) source: Source,
    pub(crate) include_owner: bool,
    pub(crate) recursive: bool,
    pub(crate) required: bool,
    pub(crate) tagged: bool,
    pub(crate) is_list: bool,
    pub(crate) is_exact: bool,
}

pub(crate) const fn options(kind: usize) -> Options {
    let (place, flags) = (kind % 11, kind / 11);
    let source = match place {
        0..4 => Source::Children,
        4..8 => Source::Parents,
        8 => Source::Owner,
        9 => Source::World,
        _ => Source::Scene,
    };
    Options {
        source,
        include_owner: place & 1 != 0,
        recursive: place & 2 != 0,
        required: flags & 1 != 0,
        tagged: flags & 2 != 0,
        is_list: flags & 4 != 0,
        is_exact: flags & 8 != 0,
    }
}

/// Every kind has this trait, so binders bind to each other, and in circles.
pub(crate) trait Any: 'static {
    fn kind(&self) -> usize;

    /// The entities and kinds that it is bound to.
    fn targets(&self, _: &World) -> Vec<(Entity, usize)> {
        Vec::new()
    }
}

/// A hook's name, entity and kind.
pub(crate) type Heard = (&'static str, Entity, usize);

/// A step may fire hooks on another thread, so the tests take turns.
static HOOKS: Mutex<Vec<Heard>> = Mutex::new(Vec::new());
pub(crate) static TURN: Mutex<()> = Mutex::new(());

pub(crate) fn take_hooks() -> Vec<Heard> {
    std::mem::take(&mut HOOKS.lock().unwrap())
}

macro_rules! logs_hooks {
    ($Type:ident) => {
        impl<const KIND: usize> Hooks for $Type<KIND> {
            logs_hooks!(@ added activated deactivated removing);
        }
    };
    (@ $($hook:ident)+) => {$(
        fn $hook(&mut self, hook: Hook) {
            HOOKS.lock().unwrap().push((stringify!($hook), hook.entity, KIND));
        }
    )+};
}

macro_rules! binder {
    ($Name:ident($Field:ty), |$field:ident, $through:ident| $targets:expr) => {
        #[derive(Component, Clone, Default)]
        #[component(implements(Any))]
        struct $Name<const KIND: usize>(
            #[bind(
                                                source = options(KIND).source,
                                                include_owner = options(KIND).include_owner,
                                                recursive = options(KIND).recursive,
                                                required = options(KIND).required,
                                                tag = options(KIND).tagged.then_some("marked"),
                                            )]
            $Field,
        );

        impl<const KIND: usize> Any for $Name<KIND> {
            fn kind(&self) -> usize {
                KIND
            }

            fn targets(&self, world: &World) -> Vec<(Entity, usize)> {
                let ($field, $through) = (&self.0, world.through());
                $targets.map(|(entity, target)| (entity, target.kind())).collect()
            }
        }

        logs_hooks!($Name);
    };
}

type First = Plain<{ PLAIN[0] }>;

binder!(One(Binding<dyn Any>), |one, through| one
    .entity()
    .into_iter()
    .map(|it| (it, &through[one])));
binder!(Many(BindingList<dyn Any>), |list, through| through.iter(list));
binder!(OneExact(Binding<First>), |one, through| one
    .entity()
    .into_iter()
    .map(|it| (it, &through[one])));
binder!(ManyExact(BindingList<First>), |list, through| through.iter(list));

#[derive(Component, Clone, Default)]
#[component(implements(Any), listens(Click))]
struct Plain<const KIND: usize>;

#[derive(Component, Clone, Default)]
#[component(implements(Any), requires(First))]
struct Requirer<const KIND: usize>;

macro_rules! unbound {
    ($($Type:ident),+) => {$(
        impl<const KIND: usize> Any for $Type<KIND> {
            fn kind(&self) -> usize {
                KIND
            }
        }

        logs_hooks!($Type);
    )+};
}

unbound!(Plain, Requirer);
throng::instances!(Component: First, Plain<{ PLAIN[1] }>, Requirer<REQUIRER>);

impl<const KIND: usize> Update for Requirer<KIND> {
    type Params<'a> = Entity;

    fn update(&mut self, entity: Entity) {
        HOOKS.lock().unwrap().push(("update", entity, KIND));
    }
}

/// It is stopped by the first entity with the tag.
#[derive(Event)]
#[event(bubbles)]
pub(crate) struct Click;

pub(crate) fn press(click: On<Click>, entity: Entity, hierarchy: Hierarchy) {
    HOOKS.lock().unwrap().push(("click", entity, 0));
    if hierarchy.has_tag(entity, "marked") {
        click.stop();
    }
}

pub(crate) fn fall_back(clicks: Bubbled<Click>) {
    HOOKS
        .lock()
        .unwrap()
        .extend(clicks.iter().map(|(target, _)| ("click at the world", target.unwrap(), 0)));
}

/// The world's calls for one component type.
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// As an entry of a scene's item.
    pub(crate) in_a_scene: fn() -> String,
    pub(crate) spawn: fn(&mut World) -> throng::Result<Entity>,
    pub(crate) insert: fn(&mut World, Entity) -> throng::Result<()>,
    pub(crate) remove: fn(&mut World, Entity) -> throng::Result<()>,
    pub(crate) dispose: fn(&mut World, Entity) -> throng::Result<()>,
    pub(crate) enable: fn(&mut World, Entity, bool) -> throng::Result<()>,
    pub(crate) get: fn(&World, Entity) -> Option<&dyn Any>,
    /// Whether it is enabled, and whether it is active.
    pub(crate) state: fn(&World, Entity) -> (bool, bool),
}

fn kind<C: Component + Default + Any>() -> Kind {
    Kind {
        name: std::any::type_name::<C>(),
        in_a_scene: || format!("{:?}: null", Schema::of::<C>().name()),
        spawn: |world| world.spawn(C::default()),
        insert: |world, entity| world.insert(entity, C::default()),
        remove: World::remove::<C>,
        dispose: World::dispose_component::<C>,
        enable: World::set_component_enabled::<C>,
        get: |world, entity| world.get::<C>(entity).map(|it| it as _),
        state: |world, entity| {
            (world.is_component_enabled::<C>(entity), world.is_component_active::<C>(entity))
        },
    }
}

pub(crate) fn kinds() -> &'static [Kind] {
    macro_rules! binders {
        ($($Type:ident: $($flags:literal)+;)+) => { [$($(binders!(@ $Type $flags 0 1 2 3 4 5 6 7 8 9 10)),+),+] };
        (@ $Type:ident $flags:literal $($place:literal)+) => {{
            throng::instances!(Component: $($Type<{ 11 * $flags + $place }>),+);
            [$(kind::<$Type<{ 11 * $flags + $place }>>()),+]
        }};
    }
    static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
        let binders =
            binders!(One: 0 1 2 3; Many: 4 5 6 7; OneExact: 8 9 10 11; ManyExact: 12 13 14 15;);
        let others = [kind::<First>(), kind::<Plain<{ PLAIN[1] }>>(), kind::<Requirer<REQUIRER>>()];
        binders.into_iter().flatten().chain(others).collect()
    });
    &KINDS
}
