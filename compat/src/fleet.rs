//! Ships with masts and sails: the hierarchy, hooks, requirements, bindings, updates and bubbling.

use throng::prelude::*;

use crate::Result;
use crate::expected::assert_as_released;

/// Where a part is, seen from its parent.
#[derive(Component, Clone, Default)]
struct Offset(Vec2);

/// Where a part is at sea.
#[derive(Component, Clone, Default)]
struct AtSea(Vec2);

trait Drive {
    fn force(&self) -> f32;
}

#[derive(Component, Clone, Default)]
#[component(requires(Offset, AtSea), listens(Leak))]
struct Hull {
    #[bind(source = Children, required = false)]
    drives: BindingList<dyn Drive>,
    #[bind(source = World, tag = "flagship", required = false)]
    flagship: Binding<AtSea>,
    #[bind]
    offset: Binding<Offset>,
    water: f32,
}

#[derive(Component, Clone, Default)]
#[component(requires(Offset, AtSea), implements(Drive))]
struct Sail {
    #[bind(source = Parents)]
    hull: Binding<Hull>,
    area: f32,
}

#[derive(Component, Clone)]
#[component(implements(Drive))]
struct Oar(f32);

#[derive(Component, Clone)]
#[component(requires(Offset, AtSea), listens(Leak))]
struct Pump(u32);

#[derive(Event)]
#[event(bubbles)]
struct Leak(f32);

/// The hooks that have fired, and the leaks that nobody stopped, in their order.
#[derive(Resource, Clone, Default)]
struct Logbook(Vec<String>);

impl Drive for Sail {
    fn force(&self) -> f32 {
        self.area
    }
}

impl Drive for Oar {
    fn force(&self) -> f32 {
        self.0
    }
}

impl Update for Oar {
    type Params<'a> = Rng;

    fn update(&mut self, mut rng: Self::Params<'_>) {
        self.0 = rng.between(0.0, 1.0);
    }
}

fn log(mut hook: Hook, what: &'static str) {
    let (entity, depth) = (hook.entity, hook.hierarchy().ancestors(hook.entity).count());
    let keeper = hook.resource::<Keeper>().unwrap().0;
    hook.commands.queue(keeper, move |world, _| {
        world.resource_mut::<Logbook>()?.0.push(format!("{what} {} at {depth}", entity.index()));
        Ok(())
    });
}

/// An entity that outlives all others, to which hooks address their commands.
#[derive(Resource, Clone)]
struct Keeper(Entity);

impl Hooks for Sail {
    fn added(&mut self, hook: Hook) {
        self.area = hook.rng("cloth").between(1.0, 2.0);
        log(hook, "added");
    }

    fn activated(&mut self, hook: Hook) {
        log(hook, "activated");
    }

    fn deactivated(&mut self, hook: Hook) {
        self.area *= 0.5;
        log(hook, "deactivated");
    }

    fn removing(&mut self, hook: Hook) {
        log(hook, "removing");
    }
}

fn sail(
    hull: &Hull,
    drives: Through<dyn Drive>,
    at_sea: Through<AtSea>,
    mut own: ThroughMut<Offset>,
) {
    let force = drives.iter(&hull.drives).fold(0.0, |sum, (_, drive)| 0.5 * sum + drive.force());
    let course = at_sea.get(&hull.flagship).map_or(Vec2::Y, |it| Vec2::X + 0.01 * it.0);
    own.get_mut(&hull.offset).unwrap().0 += course * force / (1.0 + hull.water);
}

fn tear(entity: Entity, _: With<Sail>, mut rng: Rng, mut leaks: Sender<Leak>) {
    leaks.send(entity, Leak(rng.between(0.0, 1.0)));
}

fn pump(leak: On<Leak>, pump: &mut Pump) {
    if leak.0 < 0.5 {
        pump.0 += 1;
        leak.stop();
    }
}

fn flood(leak: On<Leak>, hull: &mut Hull) {
    hull.water = 0.5 * hull.water + leak.0;
}

fn report(leaks: Bubbled<Leak>, mut logbook: ResMut<Logbook>) {
    let line = |(target, _): (Option<Entity>, _)| format!("leak {:?}", target.map(Entity::index));
    logbook.0.extend(leaks.iter().map(line));
}

fn refit(
    masts: Query<Entity, (With<Pump>, IncludeDisabled)>,
    hulls: Query<Entity, With<Hull>>,
    tree: Hierarchy,
    step: Step,
    mut rng: Rng,
    mut commands: Commands,
) {
    let (masts, hulls): (Vec<_>, Vec<_>) = (masts.iter().collect(), hulls.iter().collect());
    let (mast, hull) = (*rng.choose(&masts).unwrap(), *rng.choose(&hulls).unwrap());
    match step.0 % 8 {
        0 => commands.set_parent(mast, hull),
        1 => commands.set_enabled(mast, !tree.is_active(mast)),
        2 => commands.remove_parent(mast),
        3 => commands.set_tag(hull, "flagship", true),
        4 => commands.dispose(hull),
        5 => commands.dispose_component::<Sail>(tree.children(mast).next().unwrap()),
        6 => commands.place_before(mast, tree.children(hull).next().unwrap()),
        _ => {
            let sail = commands.spawn(Sail::default());
            commands.set_parent(sail, mast);
        }
    }
}

fn voyage() -> Result<Vec<String>> {
    let mut world = World::with_seed(3);
    let keeper = world.spawn(Name::from("keeper"))?;
    world.insert_resource(Keeper(keeper));
    world.insert_resource(Logbook::default());
    for ship in ["Auk", "Brant", "Coot", "Dunlin", "Eider"] {
        let hull = world.spawn((Name::from(ship), Hull::default()))?;
        let oar = world.spawn(Oar(0.0))?;
        world.set_parent(oar, hull)?;
        for x in [-1.0, 1.0] {
            let mast = world.spawn((Pump(0), Offset(Vec2::new(x, 0.0))))?;
            let sail = world.spawn(Sail::default())?;
            world.set_parent(sail, mast)?;
            assert_eq!(world.unresolved(sail).len(), 1);
            world.set_parent(mast, hull)?;
            assert!(world.is_component_active::<Sail>(sail));
            assert!(world.on_parent::<Pump>(sail).is_some());
        }
        assert!(world.remove::<Offset>(hull).is_err(), "the hull requires it");
    }
    let coot = world.find_named("Coot").unwrap();
    world.set_tag(coot, "flagship", true)?;

    let mut schedule = Schedule::new()
        .each(sail)
        .propagate(|parent: Option<&AtSea>, own: &Offset| {
            AtSea(parent.map_or(own.0, |parent| parent.0 + own.0))
        })
        .each(tear)
        .on(pump)
        .on(flood)
        .system(report)
        .system(refit);
    let mut lines = Vec::new();
    for _ in 0..16 {
        schedule.step(&mut world)?;
        world.validate();
        let tree = world.hierarchy();
        let flagships = tree.tagged("flagship").flat_map(|ship| tree.descendants(ship));
        let parts: Vec<_> = flagships.map(Entity::index).collect();
        lines.push(format!("step {}: {:016x}, {parts:?}", world.steps(), world.state_hash()));
        lines.push(std::mem::take(&mut world.resource_mut::<Logbook>()?.0).join(", "));
    }
    Ok(lines)
}

#[test]
fn the_component_model_gives_the_released_states_and_order_of_hooks() -> Result {
    assert_as_released("fleet", voyage)
}
