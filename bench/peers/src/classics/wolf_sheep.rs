//! All sheep act in turn, then all wolves, and then the grass grows. The grid is bounded.

use throng::glam::UVec2;
use throng::prelude::*;
use throng_sim::space::{Grid, Piles};
use throng_sim::{Metric, Model, Result, Setup, parameters};

parameters! {
    #[derive(Resource, Clone)]
    pub(super) struct WolfSheep {
        /// How many wolves there are at first. The sheep are the --entities
        wolves: u64 = 40,
        /// The side of the grid
        side: u32 = 25,
        /// The steps until grass has grown again
        regrowth: u32 = 20,
        /// The chance that a sheep breeds in a step
        sheep_birth: f64 = 0.2,
        /// The same for a wolf
        wolf_birth: f64 = 0.1,
        /// The energy of grass
        sheep_gain: f64 = 5.0,
        /// The energy of a sheep
        wolf_gain: f64 = 13.0,
    }
}

#[derive(Component, Clone, Copy)]
struct Grazer {
    cell: UVec2,
    energy: f64,
}

#[derive(Component, Clone, Copy)]
struct Hunter {
    cell: UVec2,
    energy: f64,
}

#[derive(Resource, Clone)]
struct Land {
    sheep: Piles<Entity>,
    /// For each cell, the steps until its grass is grown.
    grass: Vec<u32>,
}

fn arrive(world: &mut World, sheep: Entity) -> throng::Result<()> {
    let (key, cell) =
        world.key(sheep).zip(world.get::<Grazer>(sheep).map(|it| it.cell)).expect("it lives");
    world.resource_mut::<Land>().map(|land| land.sheep.put(key, cell, sheep))
}

fn graze(
    me: Entity,
    key: Key,
    sheep: &mut Grazer,
    mut land: ResMut<Land>,
    model: Res<WolfSheep>,
    mut rng: Rng,
    mut commands: Commands,
) {
    let grid = land.sheep.grid();
    let to = grid.random_step(sheep.cell, &mut rng);
    land.sheep.relocate(key, &mut sheep.cell, to);
    sheep.energy -= 1.0;
    if let wait @ 0 = &mut land.grass[grid.number(to) as usize] {
        (*wait, sheep.energy) = (model.regrowth, sheep.energy + model.sheep_gain);
    }
    if sheep.energy < 1.0 {
        land.sheep.take(key, to);
        commands.despawn(me);
    } else if rng.chance(model.sheep_birth) {
        sheep.energy /= 2.0;
        let lamb = commands.spawn(*sheep);
        commands.queue(lamb, arrive);
    }
}

fn hunt(
    me: Entity,
    wolf: &mut Hunter,
    mut land: ResMut<Land>,
    model: Res<WolfSheep>,
    mut rng: Rng,
    mut commands: Commands,
) {
    wolf.cell = land.sheep.grid().random_step(wolf.cell, &mut rng);
    wolf.energy -= 1.0;
    if let Some(&(key, prey)) = rng.choose(land.sheep.of(wolf.cell)) {
        land.sheep.take(key, wolf.cell);
        commands.despawn(prey);
        wolf.energy += model.wolf_gain;
    }
    if wolf.energy < 0.0 {
        commands.despawn(me);
    } else if rng.chance(model.wolf_birth) {
        wolf.energy /= 2.0;
        commands.spawn(*wolf);
    }
}

fn grow(mut land: ResMut<Land>) {
    land.grass.iter_mut().for_each(|wait| *wait = wait.saturating_sub(1));
}

impl Model for WolfSheep {
    const NAME: &str = "wolf-sheep-in-turn";
    const ABOUT: &str = "Wolves, sheep and grass, in turn";
    const STEPS: Option<u64> = Some(100);
    const METRICS: &[Metric] = &[
        Metric::count("sheep", |world| Ok(world.count::<Grazer>())),
        Metric::count("wolves", |world| Ok(world.count::<Hunter>())),
        Metric::count("grass", |world| {
            Ok(world.resource::<Land>()?.grass.iter().filter(|&&wait| wait == 0).count() as u64)
        }),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let (grid, mut rng) = (Grid::new(UVec2::splat(self.side), [false; 2])?, world.rng("land"));
        let wait = |_| if rng.chance(0.5) { 0 } else { 1 + rng.below(self.regrowth.into()) as u32 };
        let grass = (0..grid.cell_count()).map(wait).collect();
        world.insert_resource(Land { sheep: Piles::new(grid)?, grass });
        world.insert_resource(self.clone());
        let mut animal = |gain: f64| {
            (grid.cell(rng.below(grid.cell_count())), 1.0 + (2.0 * gain - 1.0) * rng.uniform())
        };
        let wolves = (0..self.wolves).map(|_| animal(self.wolf_gain));
        world.spawn_batch(wolves.map(|(cell, energy)| Hunter { cell, energy }))?;
        let sheep = (0..setup.entities()).map(|_| animal(self.sheep_gain));
        let sheep =
            world.spawn_batch(sheep.map(|(cell, energy)| Grazer { cell, energy }))?.to_vec();
        Ok(sheep.into_iter().try_for_each(|it| arrive(world, it))?)
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each_in_turn(graze).each_in_turn(hunt).system(grow)
    }
}
