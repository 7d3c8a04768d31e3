//! Wolves, sheep and grass on a periodic grid.
//!
//! Each step, every animal walks to a neighbouring cell and loses 1 energy. Sheep claim the grass
//! in their cell, and each wolf one of the sheep in its own. Claims are settled by lot, and the winner
//! is sent a meal. Then an animal without energy dies, and any other may split its energy with a
//! newborn.

use throng::glam::{DVec2, DVec3, UVec2};
use throng::prelude::*;
use throng_sim::space::{Claims, Grid, Occupants};
use throng_sim::{Bounds, Division, Error, Metric, Model, Result, Setup, parameters};

parameters! {
    /// Wolves, sheep and grass that regrows, on a periodic grid.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct WolfSheep {
        /// Animals per cell at the start, which sets the side of the grid
        #[range(0.001..=100.0)]
        pub density: f64 = 0.3,
        /// The share of the animals at the start that are wolves
        #[range(0.0..=1.0)]
        pub wolves: f64 = 0.2,
        /// The energy that a sheep gains from grass
        #[range(0.0..=1000.0)]
        #[changeable]
        pub sheep_gain: f64 = 5.0,
        /// The energy that a wolf gains from a sheep
        #[range(0.0..=1000.0)]
        #[changeable]
        pub wolf_gain: f64 = 13.0,
        /// The chance that a sheep gives birth in a step
        #[range(0.0..=1.0)]
        #[changeable]
        pub sheep_birth: f64 = 0.2,
        /// The chance that a wolf gives birth in a step
        #[range(0.0..=1.0)]
        #[changeable]
        pub wolf_birth: f64 = 0.1,
        /// The steps until grass can be eaten again
        #[range(1..=1_000_000)]
        #[changeable]
        pub regrowth: u32 = 10,
    }
}

#[derive(Component, Clone)]
struct GridPosition(UVec2);

impl GridPosition {
    fn centre(&self) -> DVec2 {
        self.0.as_dvec2() + 0.5
    }
}

#[derive(Component, Clone)]
#[component(listens(Meal))]
struct Energy(f64);

#[derive(Component, Clone)]
struct Sheep;

#[derive(Component, Clone)]
struct Wolf;

#[derive(Component, Clone)]
struct Grass {
    steps_to_grow: u32,
}

#[derive(Event)]
struct Meal {
    energy: f64,
}

/// The grid, with the sheep in each cell.
#[derive(Resource, Clone)]
struct Pasture(Occupants);

/// The sheep's claims on cells.
#[derive(Resource, Clone, Default)]
struct Grazing(Claims);

/// The wolves' claims on sheep.
#[derive(Resource, Clone, Default)]
struct Hunts(Claims);

type All<'a, Species> = Query<'a, (Key, &'static GridPosition), With<Species>>;

#[system]
fn walk(cell: &mut GridPosition, energy: &mut Energy, pasture: Res<Pasture>, mut rng: Rng) {
    cell.0 = pasture.0.grid().random_step(cell.0, &mut rng);
    energy.0 -= 1.0;
}

fn locate(sheep: All<Sheep>, mut pasture: ResMut<Pasture>, step: Step) -> Result<()> {
    pasture.0.rebuild_with_halo(&sheep, step, |(key, cell)| (key, cell.0, ()))
}

fn graze(
    sheep: All<Sheep>,
    pasture: Res<Pasture>,
    mut grazing: ResMut<Grazing>,
    rng: Rng,
) -> Result<()> {
    let grid = pasture.0.grid();
    grazing.0.settle_at(&sheep, &rng, |(key, cell)| Some((key, grid.number(cell.0), cell.centre())))
}

fn hunt(
    wolves: All<Wolf>,
    pasture: Res<Pasture>,
    mut hunts: ResMut<Hunts>,
    rng: Rng,
) -> Result<()> {
    let pasture = &pasture.0;
    hunts.0.settle_at(&wolves, &rng, |(wolf, cell)| {
        let (sheep, ()) = pasture.any_of(cell.0, &mut rng.fork(wolf.0))?;
        Some((wolf, sheep.0, cell.centre()))
    })
}

#[system]
fn grow(
    cell: &GridPosition,
    grass: &mut Grass,
    (pasture, grazing): (Res<Pasture>, Res<Grazing>),
    model: Res<WolfSheep>,
    mut meals: Sender<Meal>,
) {
    grass.steps_to_grow = grass.steps_to_grow.saturating_sub(1);
    if grass.steps_to_grow == 0
        && let Some(sheep) = grazing.0.winner(pasture.0.grid().number(cell.0))
    {
        meals.send(sheep, Meal { energy: model.sheep_gain });
        grass.steps_to_grow = model.regrowth;
    }
}

#[system]
fn fall_prey(
    (sheep, key, _): (Entity, Key, With<Sheep>),
    hunts: Res<Hunts>,
    model: Res<WolfSheep>,
    mut meals: Sender<Meal>,
    mut commands: Commands,
) {
    if let Some(wolf) = hunts.0.winner(key.0) {
        meals.send(wolf, Meal { energy: model.wolf_gain });
        commands.despawn(sheep);
    }
}

fn eat(meal: On<Meal>, energy: &mut Energy) {
    energy.0 += meal.energy;
}

fn starve(animal: Entity, energy: &Energy, mut commands: Commands) {
    if energy.0 <= 0.0 {
        commands.despawn(animal);
    }
}

#[system]
fn breed(
    (cell, energy, wolf): (&GridPosition, &mut Energy, Option<&Wolf>),
    model: Res<WolfSheep>,
    mut rng: Rng,
    mut commands: Commands,
) {
    let chance = if wolf.is_some() { model.wolf_birth } else { model.sheep_birth };
    if energy.0 > 0.0 && rng.chance(chance) {
        energy.0 /= 2.0;
        match wolf {
            Some(Wolf) => commands.spawn((cell.clone(), energy.clone(), Wolf)),
            None => commands.spawn((cell.clone(), energy.clone(), Sheep)),
        };
    }
}

fn count_sheep(world: &mut World) -> Result<u64> {
    Ok(world.query::<&Sheep>()?.total_count())
}

fn count_wolves(world: &mut World) -> Result<u64> {
    Ok(world.query::<&Wolf>()?.total_count())
}

fn count_grown_grass(world: &mut World) -> Result<u64> {
    let own = world.query::<&Grass>()?.iter().filter(|grass| grass.steps_to_grow == 0).count();
    Ok(world.ranks().gather("the grass", own as u64)?.into_iter().sum())
}

impl Model for WolfSheep {
    const NAME: &str = "wolf-sheep";
    const ABOUT: &str = "Wolves, sheep and grass that regrows, on a periodic grid";
    const ENTITIES: u64 = 30_000;
    const STEPS: Option<u64> = Some(500);
    const METRICS: &[Metric] = &[
        Metric::count("sheep", count_sheep),
        Metric::count("wolves", count_wolves),
        Metric::count("grass", count_grown_grass),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let animals = setup.entities();
        let wolves = (animals as f64 * self.wolves).round() as u64;
        let side = (animals as f64 / self.density).sqrt().ceil() as u32;
        let grid = Grid::new(UVec2::splat(side), [true; 2])?;

        let (rng, ranks) = (world.rng("pasture"), world.ranks().clone());
        let keys = |from: u64, to| ranks.own_keys(to).skip(ranks.own_keys(from).count());
        let animal = |key: Key, gain: f64| {
            let mut rng = rng.fork(key.0);
            let cell = grid.cell(rng.below(grid.cell_count()));
            (key, GridPosition(cell), Energy(1.0 + 2.0 * gain * rng.uniform()))
        };
        setup.populate(world, keys(0, wolves).map(|key| (animal(key, self.wolf_gain), Wolf)))?;
        setup.populate(
            world,
            keys(wolves, animals).map(|key| (animal(key, self.sheep_gain), Sheep)),
        )?;
        setup.populate(
            world,
            keys(animals, animals + grid.cell_count()).map(|key| {
                let mut rng = rng.fork(key.0);
                let wait = if rng.chance(0.5) { 0 } else { 1 + rng.below(self.regrowth.into()) };
                (
                    key,
                    GridPosition(grid.cell(key.0 - animals)),
                    Grass { steps_to_grow: wait as u32 },
                )
            }),
        )?;

        world.insert_resource(Pasture(Occupants::new(grid)));
        world.insert_resource(Grazing::default());
        world.insert_resource(Hunts::default());
        world.insert_resource(self.clone());
        Ok(())
    }

    /// Without bounds, the grid reaches as far as its entities do.
    fn adopt(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        let cells = world.query::<&GridPosition>()?;
        let reach = cells.iter().fold(UVec2::ZERO, |most, cell| most.max(cell.0));
        let size = bounds.map_or(UVec2::ZERO, |bounds| bounds.high.truncate().as_uvec2());
        let grid = Grid::new(size.max(reach.saturating_add(UVec2::ONE)), [true; 2])?;
        world.insert_resource(Pasture(Occupants::new(grid)));
        Ok(())
    }

    fn edited(&self, world: &mut World, _: Option<Entity>) -> Result<()> {
        let grid = world.resource::<Pasture>()?.0.grid();
        match world.query::<&GridPosition>()?.iter().find(|cell| !grid.contains(cell.0)) {
            Some(GridPosition(cell)) => {
                Err(Error::Usage(format!("the cell {cell} lies outside a grid of {}", grid.size())))
            }
            None => Ok(()),
        }
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        let high = world.resource::<Pasture>().ok()?.0.grid().size().as_dvec2().extend(0.0);
        Some(Bounds { low: DVec3::ZERO, high, periodic: [true, true, false] })
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .each(walk)
            .system(locate)
            .system(graze)
            .system(hunt)
            .each(grow)
            .each(fall_prey)
            .on(eat)
            .stage("survivors")
            .each(starve)
            .each(breed)
    }

    /// An animal walks one cell, and eats there.
    fn division(&self) -> Option<Division> {
        Some(Division::by_space(1.0, GridPosition::centre))
    }

    /// Each cell is an entity too, and may come to feed an animal.
    fn bytes_per_entity(&self) -> u64 {
        (300.0 + 300.0 / self.density) as u64
    }
}
