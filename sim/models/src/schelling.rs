//! Two groups on a bounded grid, whose members move house until enough of their neighbours are like them.
//!
//! They take turns, in a new random order each step. One who is not happy moves to any empty cell at once.

use throng::glam::{DVec2, UVec2};
use throng::prelude::*;
use throng_sim::space::{Grid, Lattice, Space};
use throng_sim::{Bounds, Error, Metric, Model, Result, Setup, parameters};

parameters! {
    /// Two groups on a grid, whose members move until enough neighbours are like them.
    /// The [crate] has an example.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Schelling {
        /// The share of cells that are lived in, which sets the side of the grid
        #[range(0.001..=1.0)]
        pub density: f64 = 0.8,
        /// How many cells away a neighbour may live, along each axis
        #[range(0..=100)]
        #[changeable]
        pub radius: u32 = 2,
        /// How many neighbours of its own group make a resident happy
        #[changeable]
        pub alike: usize = 8,
    }
}

#[derive(Component, Clone)]
#[component(name = "SchellingPosition")]
struct HomePosition(UVec2);

#[derive(Component, Clone)]
#[component(name = "SchellingResident")]
struct Resident {
    group: u8,
    /// At its last turn.
    #[field(default = false)]
    is_happy: bool,
}

/// Which group lives in each cell.
#[derive(Resource, Clone)]
struct Homes(Lattice<u8>);

fn settle(
    me: &mut Resident,
    HomePosition(home): &mut HomePosition,
    mut homes: ResMut<Homes>,
    model: Res<Schelling>,
    mut rng: Rng,
) {
    let alike = homes.0.within(*home, model.radius).filter(|&group| group == me.group).count();
    me.is_happy = alike >= model.alike;
    if !me.is_happy
        && let Some(empty) = homes.0.any_empty(&mut rng)
    {
        homes.0.relocate(home, empty);
    }
}

impl Model for Schelling {
    const NAME: &str = "schelling";
    const ABOUT: &str =
        "Two groups on a grid, who move in turn until their neighbours are like them";
    const ENTITIES: u64 = 8000;
    const STEPS: Option<u64> = Some(20);
    const METRICS: &[Metric] = &[Metric::count("happy", |world| {
        Ok(world.query::<&Resident>()?.iter().filter(|it| it.is_happy).count() as u64)
    })];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let side = (setup.entities() as f64 / self.density).sqrt().ceil();
        let grid = Grid::new(UVec2::splat(side as u32), [false; 2])?;
        let (mut homes, mut rng) = (Lattice::new(grid)?, world.rng("homes"));
        let residents = (0..setup.entities()).map(|key| {
            let (home, group) = (homes.any_empty(&mut rng).expect("there is room"), key as u8 % 2);
            homes.put(home, group);
            (Key(key), HomePosition(home), Resident { group, is_happy: false })
        });
        setup.populate(world, residents)?;
        world.insert_resource(Homes(homes));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn adopt(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        let size =
            bounds.or(self.bounds(world)).map_or(UVec2::ZERO, |it| it.high.truncate().as_uvec2());
        let mut homes = Lattice::new(Grid::new(size, [false; 2])?)?;
        for (HomePosition(home), resident) in world.query::<(&HomePosition, &Resident)>()? {
            if !homes.grid().contains(*home) || homes.put(*home, resident.group).is_some() {
                return Err(Error::Usage(format!(
                    "the home {home} is shared, or outside a grid of {size}"
                )));
            }
        }
        world.insert_resource(Homes(homes));
        Ok(())
    }

    /// A newcomer gets an empty cell.
    fn edited(&self, world: &mut World, made: Option<Entity>) -> Result<()> {
        let empty = world.resource::<Homes>()?.0.any_empty(&mut world.rng("newcomers"));
        if let Some((empty, home)) = empty.zip(made.and_then(|it| world.get_mut(it))) {
            *home = HomePosition(empty);
        }
        self.adopt(world, None)
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        let size = world.resource::<Homes>().ok()?.0.grid().size();
        Space::bounded(DVec2::ZERO, size.as_dvec2()).ok().map(Bounds::from)
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each_in_turn(settle)
    }

    fn bytes_per_entity(&self) -> u64 {
        130 + (14.0 / self.density) as u64
    }
}
