//! A model of one's own on `throng-sim`: parameters, a network, every tool of space, and a recorder.

use std::fs;
use std::process::ExitCode;

use throng::glam::{DVec2, UVec2};
use throng::prelude::*;
use throng_sim::space::{
    Anchor, Claims, Grid, Listed, Neighbours, Occupants, Rebuild, Space, VerletLists,
};
use throng_sim::{
    Bounds, Catalog, Metric, Model, Network, Options, Parameters, Recorder, Setup, Simulation,
    parameters,
};

use crate::Result;
use crate::expected::{assert_as_released, in_this_crate};

const SIDE: u32 = 12;

parameters! {
    #[derive(Resource, Clone)]
    struct Market {
        /// How far a trader sees
        #[range(0.0..=5.0)]
        sight: f64 = 1.0,
        /// The coins that each starts with
        #[range(0..=100)]
        coins: u32 = 5,
        /// Whether traders keep their distance
        shy: bool = false,
    }
}

#[derive(Component, Clone)]
struct Pitch(DVec2);

#[derive(Component, Clone)]
#[component(listens(Coin))]
struct Purse {
    coins: u32,
    owner: String,
}

#[derive(Component, Clone)]
struct Partners(Vec<Key>);

#[derive(Event)]
struct Coin;

#[derive(Resource, Clone)]
struct Square {
    crowd: Neighbours<DVec2, u32>,
    pairs: VerletLists<DVec2>,
    stalls: Occupants,
    sales: Claims,
}

fn stall(position: &Pitch) -> UVec2 {
    position.0.as_uvec2() % SIDE
}

fn list(
    mut traders: Query<Listed<&Pitch>>,
    mut square: ResMut<Square>,
    step: Step,
) -> throng_sim::Result<()> {
    square.pairs.update(&mut traders, step, |position| (position.0, ()))
}

fn look(
    traders: Query<(Key, &Pitch, &Purse)>,
    mut square: ResMut<Square>,
    step: Step,
    rng: Rng,
) -> throng_sim::Result<()> {
    let Square { crowd, stalls, sales, .. } = &mut *square;
    let grid = stalls.grid();
    sales.settle(&traders, &rng, |(key, at, _)| Some((key, grid.number(stall(at)))));
    stalls.rebuild(&traders, step, |(key, at, _)| (key, stall(at), ()))?;
    crowd.rebuild(&traders, step, |(key, at, purse)| (key, at.0, purse.coins))
}

fn trade(
    key: Key,
    at: &Pitch,
    purse: &mut Purse,
    partners: &Partners,
    square: Res<Square>,
    mut rng: Rng,
    mut coins: Sender<Coin>,
) {
    let grid = square.stalls.grid();
    if square.sales.winner(grid.number(stall(at))) == Some(key) && purse.coins > 0 {
        let next_door = square.stalls.any_of(grid.random_step(stall(at), &mut rng), &mut rng);
        let payee = next_door.map_or(*rng.choose(&partners.0).unwrap(), |(other, ())| other);
        purse.coins -= 1;
        coins.send(payee, Coin);
    }
}

#[system]
fn walk(trader: Entity, key: Key, at: &mut Pitch, square: Res<Square>, model: Res<Market>) {
    let mut way = DVec2::ZERO;
    for other in square.crowd.others(key, at.0) {
        way = 0.9 * way + 0.01 * f64::from(other.data) * other.offset;
    }
    if model.shy {
        way -= square.pairs.sum(trader, |pair| pair.offset / (1.0 + pair.distance_squared));
    }
    at.0 = square.crowd.space().wrap(at.0 + 0.2 * way);
}

fn sort(world: &mut World) -> throng_sim::Result<()> {
    let cells = world.resource::<Square>()?.crowd.cells();
    cells.sort_rows(world, |position: &Pitch| position.0)
}

impl Model for Market {
    const NAME: &str = "market";
    const ABOUT: &str = "Traders who pay their neighbours and their partners";
    const STEPS: Option<u64> = Some(10);
    const INPUT: Option<&str> = Some("Who trades with whom");
    const METRICS: &[Metric] = &[
        Metric::count("broke", |world| {
            Ok(world.query::<&Purse>()?.iter().filter(|purse| purse.coins == 0).count() as u64)
        }),
        Metric::real("east", |world| Ok(world.query::<&Pitch>()?.sum(|at| at.0.x))).costly(),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> throng_sim::Result<()> {
        let network = setup.read_network()?.unwrap();
        let mut rng = world.rng("places");
        world.spawn_batch((0..network.node_count()).map(|node| {
            let at = Pitch(DVec2::new(rng.uniform(), rng.uniform()) * f64::from(SIDE));
            let purse = Purse { coins: self.coins, owner: network.id(node).into() };
            let partners = network.neighbours(node).iter().map(|&other| Key(other.into()));
            (Key(node.into()), at, purse, Partners(partners.collect()), Anchor::default())
        }))?;
        let space = Space::periodic(DVec2::ZERO, DVec2::splat(SIDE.into()))?;
        world.insert_resource(Square {
            crowd: Neighbours::new(space, self.sight)?,
            pairs: VerletLists::new(space, 1.0, 0.4, Rebuild::WhenNeeded)?,
            stalls: Occupants::new(Grid::new(UVec2::splat(SIDE), [true, false])?),
            sales: Claims::default(),
        });
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .exclusive(sort)
            .every(4)
            .system(list)
            .system(look)
            .each(trade)
            .on(|_: On<Coin>, purse: &mut Purse| purse.coins += 1)
            .each(walk)
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Square>().ok()?.crowd.space().into())
    }
}

/// The two ways in which a binary offers a model need only compile.
const _: [fn() -> ExitCode; 2] =
    [throng_sim::main::<Market>, || Catalog::new().with::<Market>().main()];

fn market_day() -> Result<Vec<String>> {
    let mut model = Market::default();
    model.set("sight", "1.5")?;
    model.set("coins", "2")?;
    model.set("shy", "true")?;
    assert_eq!(model.set("sight", "6").unwrap_err().exit_status(), 2);
    let options = Options::new().seed(8).input(in_this_crate("outbreak/contacts.csv"));
    let mut simulation = Simulation::new(model, &options)?;

    let (folder, mut lines) = (tempfile::tempdir()?, Vec::new());
    while !simulation.is_finished()? {
        simulation.step()?;
        if simulation.world.steps() == 5 {
            simulation.save_checkpoint(folder.path().join("noon"))?;
            simulation = Simulation::resume(folder.path().join("noon"))?;
        }
        let (broke, east) = (simulation.metric("broke")?, simulation.metric("east")?);
        lines.push(format!("{:016x}, {broke} broke, east {east}", simulation.world.state_hash()));
    }
    for name in ["evening.csv", "evening.xyz"] {
        let file = folder.path().join(name);
        let mut recorder = Recorder::create(&file, &simulation, &["Pitch", "Purse"])?;
        recorder.record(&simulation)?;
        recorder.finish()?;
        lines.extend(fs::read_to_string(file)?.lines().take(12).map(String::from));
    }
    Ok(lines)
}

#[test]
fn a_model_of_ones_own_gives_the_released_states_and_recordings() -> Result {
    assert_as_released("market", market_day)
}

#[test]
fn edge_lists_give_the_released_numbering_of_nodes() -> Result {
    let files = [
        "# who met whom\n30 10\n10\t20\n20 10\n5 5\n",
        "\u{feff}source,target\r\n\"Lee, Jo\",Zoë\r\nZoë,Al\r\n",
        "from;to;weight\nb;a;0.5\nc;a;2\n",
    ];
    assert_as_released("networks", || {
        let mut lines = Vec::new();
        for file in files {
            let network = Network::from_reader(file.as_bytes(), "edges")?;
            lines.push(format!("{} nodes, {} edges", network.node_count(), network.edge_count()));
            for node in 0..network.node_count() {
                assert_eq!(network.find(network.id(node))?, node);
                lines.push(format!("{}: {:?}", network.id(node), network.neighbours(node)));
            }
        }
        Ok(lines)
    })
}
