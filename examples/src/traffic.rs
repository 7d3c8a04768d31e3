//! Cars on a network of one-way roads, with a traffic light at the end of each.
//!
//! A car drives to the end of its road, waits for green, and picks a way on. A road that has room
//! lets in one car a step, by lot.

use throng::prelude::*;
use throng_sim::space::Claims;
use throng_sim::{Error, Metric, Model, Network, Result, Setup, parameters};

parameters! {
    /// Cars in a town that is a periodic grid, or the network of an edge list.
    #[derive(Resource, Clone)]
    pub struct Traffic {
        /// The cars that fit on a road
        #[range(1..=1000)]
        pub capacity: u32 = 10,
        /// The share of that room which is taken; it sets the size of the grid, or the cars of a network
        #[range(0.001..=1.0)]
        pub load: f64 = 0.3,
        /// The steps that it takes to drive along a road
        #[range(1..=1000)]
        pub length: u32 = 5,
        /// The steps for which a light stays green
        #[range(1..)]
        pub green: u64 = 4,
    }
}

/// A one-way road.
#[derive(Component, Clone)]
#[component(listens(Entered, Left))]
pub struct Road {
    /// The cars that are on it.
    pub cars: u32,
    exits: Vec<Entity>,
}

/// The roads into one crossing take turns. It is this one's while `turn` is 0.
#[derive(Component, Clone)]
#[component(listens(Switch))]
struct Light {
    turn: u32,
    turns: u32,
}

/// A car.
#[derive(Component, Clone)]
pub struct Car {
    /// The road that it is on.
    pub road: Entity,
    to_go: u32,
    wants: Option<Entity>,
}

#[derive(Event)]
struct Entered;

#[derive(Event)]
struct Left;

#[derive(Event)]
struct Switch;

/// Who may enter each road.
#[derive(Resource, Clone, Default)]
struct Gaps(Claims);

/// How many cars drove in the last step.
#[derive(Resource, Clone, Default)]
struct Moving(f64);

impl From<f64> for Moving {
    fn from(cars: f64) -> Self {
        Self(cars)
    }
}

fn signal(mut switches: Sender<Switch>) {
    switches.publish(Switch);
}

fn switch(_: On<Switch>, light: &mut Light) {
    light.turn = (light.turn + 1) % light.turns;
}

fn drive(car: &mut Car, roads: Query<(&Road, &Light)>, mut rng: Rng, mut moving: Sum<Moving>) {
    if car.to_go > 0 {
        car.to_go -= 1;
        moving += 1.0;
    }
    if car.to_go == 0
        && let Some((road, Light { turn: 0, .. })) = roads.get(car.road)
    {
        car.wants = rng.choose(&road.exits).copied();
    }
}

fn give_way(
    cars: Query<(Key, &Car)>,
    roads: Query<&Road>,
    traffic: Res<Traffic>,
    mut gaps: ResMut<Gaps>,
    rng: Rng,
) {
    gaps.0.settle(&cars, &rng, |(key, car)| {
        let next = car.wants?;
        (roads.get(next)?.cars < traffic.capacity).then_some((key, next.to_bits()))
    });
}

fn cross(
    key: Key,
    car: &mut Car,
    gaps: Res<Gaps>,
    traffic: Res<Traffic>,
    mut entered: Sender<Entered>,
    mut left: Sender<Left>,
) {
    if let Some(next) = car.wants.take()
        && gaps.0.winner(next.to_bits()) == Some(key)
    {
        left.send(car.road, Left);
        entered.send(next, Entered);
        (car.road, car.to_go) = (next, traffic.length);
    }
}

fn enter(_: On<Entered>, road: &mut Road) {
    road.cars += 1;
}

fn leave(_: On<Left>, road: &mut Road) {
    road.cars -= 1;
}

fn full_roads(world: &mut World) -> Result<u64> {
    let capacity = world.resource::<Traffic>()?.capacity;
    Ok(world.query::<&Road>()?.iter().filter(|road| road.cars == capacity).count() as u64)
}

/// For each crossing, those to which a road leads from it.
type Map = Vec<Vec<usize>>;

fn grid(side: usize) -> Map {
    let crossing = |x, y| y % side * side + x % side;
    let places = (0..side * side).map(|at| (at % side, at / side));
    places.map(|(x, y)| vec![crossing(x + 1, y), crossing(x, y + 1)]).collect()
}

fn both_ways(network: &Network) -> Map {
    let ends = |node| network.neighbours(node).iter().map(|&end| end as usize).collect();
    (0..network.node_count()).map(ends).collect()
}

/// Returns the roads, which are empty.
fn build_roads(world: &mut World, map: &Map) -> Result<Vec<Entity>> {
    let mut leaving = Vec::new();
    for ends in map {
        leaving.push(world.spawn_batch(ends.iter().map(|_| ()))?.to_vec());
    }
    let mut entering = vec![Vec::new(); map.len()];
    for (&end, &road) in map.iter().flatten().zip(leaving.iter().flatten()) {
        entering[end].push(road);
    }
    for (roads, exits) in entering.iter().zip(&leaving) {
        for (turn, &road) in (0..).zip(roads) {
            let light = Light { turn, turns: roads.len() as u32 };
            world.insert(road, (Road { cars: 0, exits: exits.clone() }, light))?;
        }
    }
    Ok(leaving.concat())
}

impl Model for Traffic {
    const NAME: &str = "traffic";
    const ABOUT: &str = "Cars that queue at traffic lights";
    const METRICS: &[Metric] = &[
        Metric::count("moving", |world| Ok(world.resource::<Moving>()?.0 as u64)),
        Metric::count("full_roads", full_roads).costly(),
    ];
    const STEPS: Option<u64> = Some(300);
    const INPUT: Option<&str> = Some("an edge list of two-way roads");

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let per_road = self.load * f64::from(self.capacity);
        let (map, cars) = match setup.read_network()? {
            Some(network) => {
                (both_ways(&network), (2.0 * network.edge_count() as f64 * per_road) as usize)
            }
            None => {
                let crossings = setup.entities() as f64 / per_road / 2.0;
                (grid(crossings.sqrt().ceil() as usize), setup.entities() as usize)
            }
        };
        if cars == 0 {
            return Err(Error::Usage("the network holds no car at this `load`; raise it".into()));
        }

        let mut rng = world.rng("start");
        for road in build_roads(world, &map)?.into_iter().cycle().take(cars) {
            let to_go = 1 + rng.below(self.length.into()) as u32;
            world.spawn(Car { road, to_go, wants: None })?;
            world.get_mut::<Road>(road).expect("it was just built").cars += 1;
        }
        world.insert_resource(self.clone());
        world.insert_resource(Gaps::default());
        world.insert_resource(Moving::default());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let lights = Schedule::new().system(signal).every(self.green).on(switch);
        lights.each(drive).system(give_way).each(cross).on(enter).on(leave)
    }
}
